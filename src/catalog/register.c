/*
 * Giving a name to a table that exists, and taking it away. Both are noted in the table's record.
 */
#include "base/arguments.h"
#include "catalog/copies.h"
#include "catalog/metastore.h"
#include "catalog/owner/lifecycle.h"
#include "io/location.h"
#include "metadata/locate.h"

static bergy_status locate(bergy_io *io, const char *location, struct bg_buf *out, bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    bergy_status rc;

    BG_TRY(bg_location_absolute(location, &absolute, err));
    const char *text = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    BG_TRY(bg_metadata_locate(io, text, out, err));
    bg_buf_text(out);
    BG_TRY(bg_buf_status(out, err));
done:
    bg_buf_dispose(&absolute);
    return rc;
}

/* A catalog's server may be able to read a file that we cannot: `out` then has no metadata. */
static bergy_status read_table(bergy_catalog *catalog, const char *file, struct bg_table_state *out,
                               bergy_error *err)
{
    bergy_status rc = bg_metadata_read(catalog->io, file, &out->metadata, err);

    out->io = bergy_io_retain(catalog->io);
    if (rc == BERGY_OK) {
        return bg_state_follow_move(out, &catalog->site, err);
    }
    return rc != BERGY_NO_MEMORY && catalog->backend.register_table != NULL ? BERGY_OK : rc;
}

static bergy_status send_name(bergy_catalog *catalog, bergy_identifier name, const char *file,
                              struct bg_table_state *out, bergy_error *err)
{
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc = BG_CALL(catalog, register_table, &cause, name, file, &reply);

    BG_TRY(bg_catalog_explain(catalog, rc, &cause, BERGY_NAME_TABLE, name, err));
    BG_TRY(bg_reply_accept(catalog, &reply, out, err));
done:
    bg_reply_dispose(&reply);
    return rc;
}

static bergy_status register_file(bergy_catalog *catalog, bergy_identifier name,
                                  const struct bg_metadata *old, const char *metadata_location,
                                  bool is_new, struct bg_table_state *out, bergy_error *err)
{
    struct bg_table_state table = { 0 };
    struct bg_keyset added = { 0 };
    struct bg_buf file = { 0 };
    bergy_status rc;

    *out = (struct bg_table_state){ 0 };
    BG_TRY(bg_identifier_check(name, 1, err));
    BG_TRY(locate(catalog->io, metadata_location, &file, err));
    BG_TRY(read_table(catalog, bg_buf_text(&file), &table, err));
    if (table.metadata != NULL) {
        BG_TRY(bg_record_before_register(catalog, name, &table, is_new, &added, err));
    }
    if (catalog->backend.register_table == NULL) {
        BG_TRY(bg_metastore_register(catalog, name, old, table.metadata, err));
        *out = table;
        table = (struct bg_table_state){ 0 };
    } else {
        BG_TRY(send_name(catalog, name, bg_buf_text(&file), out, err));
    }
    /* Try the record again: the storage that the server has now granted may reach it. */
    if (table.io != NULL && added.count == 0) {
        bergy_status ignored = bg_record_before_register(catalog, name, out, is_new, &added, NULL);
        (void)ignored;
    }
done:
    if (rc != BERGY_OK && rc != BERGY_COMMIT_UNKNOWN) {
        bg_record_undo_register(catalog->io, &added);
    }
    bg_table_state_dispose(&table);
    bg_keyset_dispose(&added);
    bg_buf_dispose(&file);
    return rc;
}

bergy_status bg_catalog_register(bergy_catalog *catalog, bergy_identifier name,
                                 const char *metadata_location, struct bg_table_state *out,
                                 bergy_error *err)
{
    return register_file(catalog, name, NULL, metadata_location, false, out, err);
}

bergy_status bg_catalog_register_new(bergy_catalog *catalog, bergy_identifier name,
                                     const char *metadata_location, struct bg_table_state *out,
                                     bergy_error *err)
{
    return register_file(catalog, name, NULL, metadata_location, true, out, err);
}

bergy_status bg_catalog_register_over(bergy_catalog *catalog, bergy_identifier name,
                                      const struct bg_table_state *old,
                                      const char *metadata_location, struct bg_table_state *out,
                                      bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_table_state){ 0 };
    if (catalog->backend.register_table != NULL || catalog->backend.swap_table == NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "catalog '%s' cannot register over a table: drop that first", catalog->name);
    }
    BG_TRY(register_file(catalog, name, old->metadata, metadata_location, false, out, err));
    if (strcmp(old->metadata->location, out->metadata->location) != 0) {
        bg_record_after_drop(catalog, name, old);
    }
done:
    return rc;
}

static bergy_status unregister(bergy_catalog *catalog, bergy_identifier name, bergy_error *err)
{
    struct bg_table_state table;
    /* A table whose metadata cannot be read can be dropped all the same. */
    bool is_loaded = bg_catalog_find(catalog, name, &table, NULL) == BERGY_OK;
    bergy_status rc = is_loaded ? bg_record_check_drop(catalog, name, &table, err) : BERGY_OK;

    rc = rc == BERGY_OK ? bg_catalog_drop_table(catalog, name, err) : rc;
    if (rc == BERGY_OK && is_loaded) {
        bg_record_after_drop(catalog, name, &table);
    }
    bg_table_state_dispose(&table);
    return rc;
}

bergy_status bergy_catalog_drop_table(bergy_catalog *catalog, bergy_identifier name,
                                      bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_NAME(name));
    bergy_status rc = bg_catalog_check_name(catalog, BERGY_NAME_TABLE, name, err);

    if (rc != BERGY_OK) {
        return rc;
    }
    rc = catalog->wrapper != NULL ? catalog->wrapper->drop_table(catalog->inner, name, err)
                                  : unregister(catalog, name, err);
    return bg_catalog_suggest(catalog, rc, BERGY_NAME_TABLE, name, err);
}
