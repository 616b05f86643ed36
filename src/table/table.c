/* Getting a table handle: by name, from a file, or from a commit. */
#include "table/table.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/hint.h"
#include "catalog/copies.h"
#include "io/io.h"
#include "io/location.h"
#include "metadata/locate.h"
#include "table/commit/relocate.h"

static void destroy(struct bg_ref *ref)
{
    bergy_table *table = (bergy_table *)ref;
    bg_table_state_dispose(&table->state);
    bergy_catalog_release(table->catalog);
    bergy_catalog_release(table->alias != NULL ? table->alias->catalog : NULL);
    bg_arena_dispose(&table->arena);
    bg_free(table);
}

bergy_status bg_table_new(bergy_catalog *catalog, bergy_identifier name, bergy_table **out,
                          bergy_error *err)
{
    bergy_table *table = BG_NEW(bergy_table);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(table, err));
    bg_ref_init(&table->ref, destroy);
    table->catalog = catalog != NULL ? bergy_catalog_retain(catalog) : NULL;
    BG_TRY(bg_identifier_check(name, 0, err));
    BG_TRY(bg_identifier_copy(name, &table->arena, &table->name, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    return rc;
}

bergy_status bg_table_set_alias(bergy_table *table, const struct bg_alias *alias, bergy_error *err)
{
    struct bg_alias *copy = bg_arena_copy(&table->arena, alias, sizeof *alias);
    bergy_status rc;

    BG_TRY(bg_allocated(copy, err));
    BG_TRY(bg_identifier_copy(alias->name, &table->arena, &copy->name, err));
    if (alias->read_schema != NULL) {
        BG_TRY(bg_schema_renumber(alias->read_schema, &table->arena, &copy->read_schema, err));
    }
    bergy_catalog_retain(copy->catalog);
    bergy_catalog_release(table->alias != NULL ? table->alias->catalog : NULL);
    table->alias = copy;
done:
    return rc;
}

bergy_status bg_table_new_version(const bergy_table *table, bergy_table **out, bergy_error *err)
{
    bergy_table *version = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_table_new(table->catalog, table->name, &version, err));
    BG_TRY(table->alias != NULL ? bg_table_set_alias(version, table->alias, err) : BERGY_OK);
    version->is_sealed = table->is_sealed;
    bg_table_give(&version, out);
done:
    bergy_table_release(version);
    return rc;
}

bergy_table *bergy_table_retain(const bergy_table *table)
{
    return (bergy_table *)bg_ref_retain((struct bg_ref *)table);
}

void bergy_table_release(bergy_table *table)
{
    bg_ref_release((struct bg_ref *)table);
}

bergy_status bg_table_check_writable(const bergy_table *table, bergy_error *err)
{
    if (table->is_sealed) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the table is external, so it is read-only: change its source where that is "
                       "kept, and then run %s",
                       bg_hint(BG_HINT_LAKE_REFRESH).text);
    }
    if (table->catalog == NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the table was not loaded from a catalog, so it is read-only; register it "
                       "in one to change it");
    }
    if (table->state.metadata->is_encrypted) {
        return bg_fail(err, BERGY_UNSUPPORTED, "the table is encrypted, which bergy cannot write");
    }
    return BERGY_OK;
}

bergy_status bg_table_find(bergy_catalog *catalog, bergy_identifier name, bergy_table **out,
                           bergy_error *err)
{
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_table_new(catalog, name, &table, err));
    BG_TRY(bg_catalog_find(catalog, name, &table->state, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    return rc;
}

static bergy_status reload(const bergy_table *old, bergy_table **out, bergy_error *err)
{
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_table_new_version(old, &table, err));
    BG_TRY(bg_catalog_load(old->catalog, old->name, old->state.metadata, &table->state, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    return rc;
}

bergy_status bergy_catalog_register_table(bergy_catalog *catalog, bergy_identifier name,
                                          const char *location, bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name), BG_ARG(location), BG_OUT(out));
    struct bg_buf absolute = { 0 };
    struct bg_buf file = { 0 };
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_catalog_check_new_name(catalog, BERGY_NAME_TABLE, name, err));
    BG_TRY(bg_table_new(catalog, name, &table, err));
    BG_TRY(bg_location_absolute(location, &absolute, err));
    /* A catalog's server may be able to read a file that we cannot. */
    if (bg_str_ends_with(bg_buf_view(&absolute), bg_str_c(".json"))) {
        bg_buf_append_str(&file, bg_buf_view(&absolute));
    } else {
        BG_TRY(bg_metadata_locate(bergy_catalog_io(catalog), bg_buf_text(&absolute), &file, err));
    }
    BG_TRY(bg_buf_status(&file, err));
    BG_TRY(bg_register_relocated(catalog, name, bg_buf_text(&file), &table->state, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    bg_buf_dispose(&file);
    bg_buf_dispose(&absolute);
    return rc;
}

bergy_status bergy_table_open(bergy_io *io, const char *location, bergy_table **out,
                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(location), BG_OUT(out));
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_table_new(NULL, (bergy_identifier){ 0 }, &table, err));
    table->opened_from = bg_arena_strdup(&table->arena, location);
    BG_TRY(bg_allocated(table->opened_from, err));
    BG_TRY(bg_io_or_default(io, &table->state.io, err));
    BG_TRY(bg_metadata_read_current(table->state.io, location, &table->state.metadata, err));
    BG_TRY(bg_state_follow_move(&table->state, NULL, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    return rc;
}

bergy_status bergy_catalog_open_folder(bergy_catalog *catalog, const char *folder, bergy_io *io,
                                       bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_ARG(folder), BG_OUT(out));
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_table_new(NULL, (bergy_identifier){ 0 }, &table, err));
    BG_TRY(bg_catalog_find_by_folder(catalog, folder, io != NULL ? io : bergy_catalog_io(catalog),
                                     &table->state, err));
    *out = bergy_table_retain(table);
done:
    bergy_table_release(table);
    return rc;
}

/* A format 1 table may have no UUID. */
static bool are_strangers(const bergy_table *one, const bergy_table *other)
{
    const char *ours = one->state.metadata->uuid;
    const char *theirs = other->state.metadata->uuid;
    return ours != NULL && theirs != NULL && !bg_str_is_fold(bg_str_c(ours), theirs);
}

/* A relocation gives a snapshot another manifest list, and saved text cannot follow the move. */
static bool has_head_of(const struct bg_metadata *table, const struct bg_metadata *version)
{
    const struct bg_snapshot *head = version->snapshot;
    const struct bg_snapshot *kept = head != NULL ? bg_metadata_snapshot(table, head->id) : NULL;

    return head == NULL ||
           (kept != NULL && kept->manifest_list != NULL && head->manifest_list != NULL &&
            strcmp(kept->manifest_list, head->manifest_list) == 0);
}

/* `json` may be NULL. */
static bergy_status read_version(const bergy_table *table, const char *location, const char *json,
                                 struct bg_metadata **out, bergy_error *err)
{
    bergy_status rc = bg_metadata_read(table->state.io, location, out, err);

    if (rc == BERGY_NOT_FOUND && json != NULL) {
        BG_TRY(bg_metadata_parse(bg_str_c(json), location, out, err));
        rc = has_head_of(table->state.metadata, *out)
                 ? BERGY_OK
                 : bg_fail(err, BERGY_NOT_FOUND, "%s is gone, and so is its snapshot", location);
    }
done:
    return rc;
}

static bergy_status at_version(const bergy_table *table, const char *metadata_location,
                               const char *json, bergy_table **out, bergy_error *err)
{
    const char *own = table->state.metadata->file_location;
    bergy_table *version = NULL;
    bergy_status rc;

    *out = NULL;
    if (own != NULL && strcmp(own, metadata_location) == 0) {
        *out = bergy_table_retain(table);
        return BERGY_OK;
    }
    BG_TRY(bg_table_new_version(table, &version, err));
    version->state.io = bergy_io_retain(table->state.io);
    BG_TRY(read_version(table, metadata_location, json, &version->state.metadata, err));
    BG_TRY(bg_state_follow_move(&version->state, bg_catalog_site(table->catalog), err));
    if (are_strangers(table, version)) {
        BG_TRY(bg_fail(err, BERGY_NO_SUCH_TABLE, "%s is another table's", metadata_location));
    }
    bg_table_give(&version, out);
done:
    bergy_table_release(version);
    return rc;
}

bergy_status bergy_table_at_version(const bergy_table *table, const char *metadata_location,
                                    bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(metadata_location), BG_OUT(out));
    return at_version(table, metadata_location, NULL, out, err);
}

bergy_status bergy_table_at_saved_version(const bergy_table *table, const char *metadata_location,
                                          const char *json, bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(metadata_location), BG_ARG(json), BG_OUT(out));
    return at_version(table, metadata_location, json, out, err);
}

bergy_status bergy_table_refresh(const bergy_table *table, bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    if (table->catalog != NULL) {
        return reload(table, out, err);
    }
    const struct bg_alias *alias = table->alias;
    if (table->opened_from == NULL && alias == NULL) {
        *out = bergy_table_retain(table);
        return BERGY_OK;
    }
    bergy_status rc = alias != NULL
                          ? alias->load(alias->catalog, alias->name, out, err)
                          : bergy_table_open(table->state.io, table->opened_from, out, err);
    if (rc == BERGY_OK && are_strangers(table, *out)) {
        bergy_table_release(*out);
        *out = NULL;
        return bg_fail(err, BERGY_NO_SUCH_TABLE, "%s now holds another table",
                       alias != NULL ? bg_identifier_label(alias->name).text : table->opened_from);
    }
    return rc;
}

bool bg_table_has_expired(const bergy_table *table, int64_t snapshot_id)
{
    bergy_table *latest = NULL;
    bool is_gone = bergy_table_refresh(table, &latest, NULL) == BERGY_OK &&
                   bg_metadata_snapshot(latest->state.metadata, snapshot_id) == NULL;

    bergy_table_release(latest);
    return is_gone;
}
