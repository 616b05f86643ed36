/* Defining tables, and moving an external one to another version. */
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "io/location.h"
#include "lake/holder.h"
#include "lake/managed.h"
#include "lake/pinned.h"
#include "lake/remote.h"
#include "lake/resolve.h"
#include "table/commit/direct.h"

/* Points the entry at the file that `location` stands for. Sets its source's id if it has none. */
static bergy_status pin(bergy_lake_entry *entry, const bergy_catalog *catalog, const char *location,
                        bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    bergy_table *source = NULL;
    bergy_status rc;

    BG_TRY(bg_location_absolute(location, &absolute, err));
    location = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    const char *query = strchr(location, '?');
    if (query != NULL && strchr(query, '=') != NULL && bg_location_local_path(location) == NULL) {
        BG_TRY(bg_fail(err, BERGY_INVALID,
                       "the location has parameters, which may hold a secret: give credentials "
                       "in the catalog's configuration"));
    }
    BG_TRY(bergy_table_open(bergy_catalog_io(catalog), location, &source, err));
    bergy_property file = { BG_METADATA_LOCATION, source->state.metadata->file_location };
    BG_TRY(bg_properties_merge(entry->format, (bergy_properties){ &file, 1 }, &entry->arena,
                               &entry->format, err));
    if (entry->source_id == NULL) {
        entry->source_id = bg_arena_strdup(&entry->arena, bg_source_id(source));
        BG_TRY(bg_allocated(entry->source_id, err));
    }
done:
    bergy_table_release(source);
    bg_buf_dispose(&absolute);
    return rc;
}

static bergy_status check_external_keys(bergy_properties format, bergy_error *err)
{
    for (size_t i = 0; i < format.count; i++) {
        const char *key = format.items[i].key;
        if (strcmp(key, BG_METADATA_LOCATION) != 0 && strcmp(key, BG_SCHEMA_ON_READ) != 0) {
            return bg_fail(err, BERGY_INVALID,
                           "an external table has no format property '%s': it takes "
                           "'" BG_METADATA_LOCATION "' and '" BG_SCHEMA_ON_READ "'",
                           key);
        }
    }
    if (bg_property_text(format, BG_METADATA_LOCATION, "")[0] == '\0') {
        return bg_fail(err, BERGY_INVALID,
                       "an external table needs the format property '" BG_METADATA_LOCATION "'");
    }
    return BERGY_OK;
}

static bergy_status draft_external(const bergy_lake_definition *definition,
                                   const bergy_catalog *catalog, bergy_lake_entry *entry,
                                   bergy_error *err)
{
    bool is_on_read = false;
    bergy_status rc;

    BG_TRY(bg_properties_merge((bergy_properties){ 0 }, definition->format_properties,
                               &entry->arena, &entry->format, err));
    BG_TRY(check_external_keys(entry->format, err));
    BG_TRY(bg_property_bool(entry->format, BG_SCHEMA_ON_READ, &is_on_read, err));
    if (is_on_read != (definition->schema != NULL)) {
        return bg_fail(err, BERGY_INVALID,
                       is_on_read ? "with " BG_SCHEMA_ON_READ "=true a schema is needed"
                                  : "an external table takes a schema only with "
                                    "the format property " BG_SCHEMA_ON_READ "=true");
    }
    if (definition->remote.count > 0) {
        return bg_fail(err, BERGY_INVALID, "only a federated table has a remote name");
    }
    entry->read_schema = definition->schema;
    BG_TRY(pin(entry, catalog, bergy_properties_get(entry->format, BG_METADATA_LOCATION), err));
done:
    return rc;
}

static bergy_status draft_federated(const bergy_lake_definition *definition, bergy_identifier name,
                                    bergy_lake_entry *entry, bergy_error *err)
{
    if (definition->schema != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "a federated table takes no schema: it has its source's");
    }
    entry->remote = definition->remote.count > 0 ? definition->remote : name;
    return bg_remote_settle(definition->format_properties, &entry->arena, &entry->format, err);
}

static bergy_status define(bergy_catalog *catalog, bergy_identifier name,
                           const bergy_lake_definition *definition, bergy_table **out,
                           bergy_error *err)
{
    bergy_lake_entry entry = { .kind = (bergy_lake_kind)definition->kind };
    bergy_properties properties;
    bergy_table *table = NULL;
    bergy_status rc;

    if (definition->primary_key != NULL || definition->sort_by != NULL ||
        definition->distribute_by != NULL || definition->buckets > 0 ||
        definition->properties.count > 0) {
        return bg_fail(err, BERGY_INVALID, "only a managed table takes keys and table properties");
    }
    BG_TRY(bg_catalog_check_new_name(catalog, BERGY_NAME_TABLE, name, err));
    BG_TRY(bg_holder_check_name(catalog, name, err));
    BG_TRY(entry.kind == BERGY_LAKE_EXTERNAL ? draft_external(definition, catalog, &entry, err)
                                             : draft_federated(definition, name, &entry, err));
    BG_TRY(bg_entry_open(&entry, catalog, name, &table, err));
    BG_TRY(bg_entry_write(&entry, &properties, err));
    BG_TRY(bg_holder_add(catalog, name, properties,
                         entry.kind == BERGY_LAKE_EXTERNAL ? table : NULL, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    bg_arena_dispose(&entry.arena);
    return rc;
}

bergy_status bergy_lake_create(bergy_catalog *catalog, bergy_identifier name,
                               const bergy_lake_definition *definition, bergy_table **out,
                               bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_ARG(definition), BG_OUT(out));
    bergy_lake_definition given;
    bergy_status rc = bg_options_copy(definition, &given, sizeof given, err);

    *out = NULL;
    if (rc != BERGY_OK) {
        return rc;
    }
    BG_REQUIRE(BG_PAIRS(given.format_properties), BG_NAME(given.remote),
               BG_PAIRS(given.properties));
    if (given.kind > BERGY_LAKE_FEDERATED) {
        return bg_fail(err, BERGY_INVALID, "%llu is no kind of table",
                       (unsigned long long)given.kind);
    }
    return (given.kind <= BERGY_LAKE_MANAGED ? bg_managed_create : define)(catalog, name, &given,
                                                                           out, err);
}

static bergy_status refuse_refresh(bergy_catalog *catalog, bergy_identifier name, bergy_error *err)
{
    bergy_lake_entry *entry = NULL;
    bergy_status rc = bergy_lake_describe(catalog, name, &entry, err);

    if (rc == BERGY_OK) {
        rc = bg_fail(err, BERGY_INVALID,
                     "table '%s' is %s, so it is always current: only an external one is refreshed",
                     bg_identifier_label(name).text, bg_lake_kind_name(entry->kind));
    }
    bergy_lake_entry_free(entry);
    return rc;
}

static bergy_status store_location(const bergy_table *holder, const char *location,
                                   bergy_error *err)
{
    bergy_property property = { BG_LAKE_PIN_PROPERTY, location };
    struct bg_direct_commit commit = { .table = bergy_table_retain(holder) };

    bg_update_set_properties(&commit.updates, (bergy_properties){ &property, 1 });
    bergy_status rc = bg_direct_commit_run(&commit, 1, err);
    bg_direct_commit_dispose(&commit);
    return rc;
}

bergy_status bergy_lake_refresh(bergy_catalog *catalog, bergy_identifier name, const char *location,
                                bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_OUT(out));
    bergy_lake_entry entry = { 0 };
    bergy_table *holder = NULL;
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_holder_find(catalog, name, &holder, err));
    BG_TRY(holder != NULL ? bg_entry_read(holder, &entry, err) : BERGY_OK);
    if (entry.kind != BERGY_LAKE_EXTERNAL) {
        rc = refuse_refresh(catalog, name, err);
        goto done;
    }
    const char *old = bergy_properties_get(entry.format, BG_METADATA_LOCATION);
    if (location == NULL) {
        const char *slash = strrchr(old, '/');
        location = bg_arena_copy(&entry.arena, old, slash != NULL ? (size_t)(slash - old) : 0);
        BG_TRY(bg_allocated(location, err));
    }
    BG_TRY(pin(&entry, catalog, location, err));
    BG_TRY(bg_entry_open(&entry, catalog, name, &table, err));
    location = bergy_properties_get(entry.format, BG_METADATA_LOCATION);
    BG_TRY(bg_pinned_save(holder, table, err));
    BG_TRY(strcmp(location, old) != 0 ? store_location(holder, location, err) : BERGY_OK);
    if (strcmp(bg_location_name(location), bg_location_name(old)) != 0) {
        bg_pinned_discard(holder);
    }
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    bergy_table_release(holder);
    bg_arena_dispose(&entry.arena);
    return rc;
}
