/* Following definitions. */
#include "lake/resolve.h"

#include "base/arguments.h"
#include "lake/holder.h"
#include "lake/pinned.h"
#include "lake/remote.h"
#include "scan/read/read_schema.h"

#define MAX_HOPS 16

/* The definitions that led here, the latest first. */
struct trail {
    const struct trail *before;
    bergy_identifier name;
    const bergy_table *holder; /* NULL for one that is not stored yet. */
};

static bergy_status load(bergy_catalog *catalog, bergy_identifier name, const struct trail *before,
                         bergy_table **out, bergy_error *err);

const char *bg_source_id(const bergy_table *table)
{
    const struct bg_metadata *metadata = table->state.metadata;
    return metadata->uuid != NULL ? metadata->uuid : metadata->location;
}

static bergy_status open_external(const bergy_lake_entry *entry, const bergy_catalog *catalog,
                                  const bergy_table *holder, bergy_table **out, bergy_error *err)
{
    const char *location = bergy_properties_get(entry->format, BG_METADATA_LOCATION);
    bergy_status rc;

    BG_TRY(bg_pinned_open(holder, bergy_catalog_io(catalog), location, out, err));
    (*out)->is_sealed = true;
    if (!bg_str_is_fold(bg_str_c(entry->source_id), bg_source_id(*out))) {
        return bg_fail(err, BERGY_INVALID, "%s is another table's: its UUID is %s, not %s",
                       location, bg_source_id(*out), entry->source_id);
    }
    if (entry->read_schema != NULL) {
        rc = bg_read_schema_check(entry->read_schema, (*out)->state.metadata->schema, err);
    }
done:
    return rc;
}

static bergy_status open_federated(const bergy_lake_entry *entry, const bergy_catalog *catalog,
                                   const struct trail *trail, bergy_table **out, bergy_error *err)
{
    bergy_catalog *remote = NULL;
    bergy_status rc = bg_remote_open(catalog, entry->format, &remote, err);

    rc = rc == BERGY_OK ? load(remote, entry->remote, trail, out, err) : rc;
    bergy_catalog_release(remote);
    return rc;
}

static bergy_status open_entry(const bergy_lake_entry *entry, bergy_catalog *catalog,
                               const struct trail *trail, bergy_table **out, bergy_error *err)
{
    struct bg_alias alias = { .catalog = catalog,
                              .name = trail->name,
                              .is_federated = entry->kind == BERGY_LAKE_FEDERATED,
                              .read_schema = entry->read_schema,
                              .load = bergy_catalog_load_table };
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(alias.is_federated ? open_federated(entry, catalog, trail, &table, err)
                              : open_external(entry, catalog, trail->holder, &table, err));
    if (table->alias != NULL) {
        alias.read_schema = table->alias->read_schema;
    }
    BG_TRY(bg_table_set_alias(table, &alias, err));
    bg_table_give(&table, out);
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "%s table '%s'", bg_lake_kind_name(entry->kind),
                        bg_identifier_label(trail->name).text);
    }
    bergy_table_release(table);
    return rc;
}

bergy_status bg_entry_open(const bergy_lake_entry *entry, bergy_catalog *catalog,
                           bergy_identifier name, bergy_table **out, bergy_error *err)
{
    return open_entry(entry, catalog, &(struct trail){ .name = name }, out, err);
}

static bergy_status check_trail(const struct trail *trail, bergy_error *err)
{
    size_t hops = 0;
    for (const struct trail *step = trail->before; step != NULL; step = step->before, hops++) {
        if (step->holder != NULL &&
            strcmp(bg_source_id(step->holder), bg_source_id(trail->holder)) == 0) {
            return bg_fail(err, BERGY_INVALID, "the definitions form a circle, back to '%s'",
                           bg_identifier_label(trail->name).text);
        }
    }
    return hops < MAX_HOPS
               ? BERGY_OK
               : bg_fail(err, BERGY_LIMIT, "more than %d definitions lead to one table", MAX_HOPS);
}

/*
 * A definition that leads back to itself is not stored yet, and so shows as a missing table. The
 * message then says that it would be a circle.
 */
static void explain_absence(bergy_catalog *catalog, bergy_identifier name,
                            const struct trail *trail, bergy_error *err)
{
    while (trail != NULL && trail->before != NULL) {
        trail = trail->before;
    }
    if (trail != NULL && trail->holder == NULL &&
        strcmp(bg_identifier_label(trail->name).text, bg_identifier_label(name).text) == 0) {
        bg_error_append(err, "; if that is the table being defined, this would be a circle");
    } else {
        bg_catalog_suggest_table(catalog, name, err);
    }
}

static bergy_status load(bergy_catalog *catalog, bergy_identifier name, const struct trail *before,
                         bergy_table **out, bergy_error *err)
{
    bergy_lake_entry entry = { 0 };
    bergy_table *holder = NULL;
    bergy_status rc = bg_table_find(catalog, name, out, err);

    if (rc != BERGY_NO_SUCH_TABLE) {
        return rc;
    }
    BG_TRY(bg_holder_find(catalog, name, &holder, err));
    if (holder == NULL) {
        explain_absence(catalog, name, before, err);
        return BERGY_NO_SUCH_TABLE;
    }
    struct trail trail = { before, name, holder };
    BG_TRY(check_trail(&trail, err));
    BG_TRY(bg_entry_read(holder, &entry, err));
    rc = open_entry(&entry, catalog, &trail, out, err);
    /* The name is taken, though its source is gone. */
    rc = bg_error_recast(err, rc, BERGY_NO_SUCH_TABLE, BERGY_NOT_FOUND);
done:
    bg_arena_dispose(&entry.arena);
    bergy_table_release(holder);
    return rc;
}

bergy_status bergy_catalog_load_table(bergy_catalog *catalog, bergy_identifier name,
                                      bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_OUT(out));
    return load(catalog, name, NULL, out, err);
}
