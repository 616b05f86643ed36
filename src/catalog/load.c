/* From a back end's reply to a table's state. */
#include "catalog/copies.h"
#include "catalog/handle.h"
#include "io/fence.h"

/* How often a load starts again because a commit deleted the file that it was about to read. */
#define MAX_LOAD_ATTEMPTS 10

void bergy_table_reply_set(bergy_table_reply *reply, const char *metadata_location,
                           const char *metadata_json, size_t metadata_len, bergy_io *io)
{
    if (reply == NULL) {
        return;
    }
    bg_reply_dispose(reply);
    if (metadata_location != NULL) {
        bg_buf_append(&reply->location, metadata_location, strlen(metadata_location) + 1);
    }
    if (metadata_json != NULL) {
        bg_buf_append(&reply->json, metadata_json, metadata_len);
    }
    reply->io = io != NULL ? bergy_io_retain(io) : NULL;
}

void bg_reply_dispose(bergy_table_reply *reply)
{
    bg_buf_dispose(&reply->location);
    bg_buf_dispose(&reply->json);
    bergy_io_release(reply->io);
    *reply = (bergy_table_reply){ 0 };
}

void bg_reply_take_location(bergy_table_reply *reply, struct bg_buf *out)
{
    bg_buf_append_text(out, bg_buf_text(&reply->location));
    bg_buf_dispose_into(&reply->location, out);
    bg_reply_dispose(reply);
}

void bg_table_state_dispose(struct bg_table_state *state)
{
    bg_metadata_release(state->metadata);
    bergy_io_release(state->io);
    *state = (struct bg_table_state){ 0 };
}

/* The storage that a back end gives for one table gets the fence of the catalog's own. */
static bergy_status choose_io(const bergy_catalog *catalog, const bergy_table_reply *reply,
                              bergy_io **out, bergy_error *err)
{
    struct bg_fence *fence = bg_io_fence(catalog->io);

    if (fence != NULL && reply->io != NULL) {
        return bg_io_with_fence(reply->io, fence, out, err);
    }
    *out = bergy_io_retain(reply->io != NULL ? reply->io : catalog->io);
    return BERGY_OK;
}

bergy_status bg_reply_to_state(bergy_catalog *catalog, bergy_table_reply *reply,
                               const struct bg_metadata *known, struct bg_table_state *out,
                               bergy_error *err)
{
    const char *location = (const char *)reply->location.data;
    bergy_io *io = NULL;
    bergy_status rc;

    BG_TRY(choose_io(catalog, reply, &io, err));
    BG_TRY(bg_buf_status(&reply->location, err));
    BG_TRY(bg_buf_status(&reply->json, err));
    if (reply->json.len > 0) {
        BG_TRY(bg_metadata_parse(bg_buf_view(&reply->json), location, &out->metadata, err));
    } else if (location == NULL) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "the catalog has no metadata location for the table"));
    } else if (known != NULL && known->file_location != NULL &&
               strcmp(known->file_location, location) == 0) {
        out->metadata = bg_metadata_retain(known);
    } else {
        BG_TRY(bg_metadata_read(io, location, &out->metadata, err));
    }
    BG_TRY(bg_state_set_io(out, io, err));
    BG_TRY(out->metadata != known ? bg_state_follow_move(out, &catalog->site, err) : BERGY_OK);
done:
    if (rc != BERGY_OK) {
        bg_table_state_dispose(out);
    }
    bergy_io_release(io);
    return rc;
}

bergy_status bg_reply_accept(bergy_catalog *catalog, bergy_table_reply *reply,
                             struct bg_table_state *out, bergy_error *err)
{
    bergy_error cause;

    if (bg_reply_to_state(catalog, reply, NULL, out, &cause) == BERGY_OK) {
        return BERGY_OK;
    }
    return bg_fail_unreadable_result(&cause, err);
}

static bergy_status check_same_table(bergy_identifier name, const struct bg_metadata *known,
                                     const struct bg_metadata *found, bergy_error *err)
{
    if (known == NULL || known->uuid == NULL || found->uuid == NULL ||
        bg_str_is_fold(bg_str_c(known->uuid), found->uuid)) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_NO_SUCH_TABLE,
                   "table '%s' was dropped and made again: its UUID is %s, not %s",
                   bg_identifier_label(name).text, found->uuid, known->uuid);
}

/*
 * Whether two loads of one table found the same version. If so the known metadata is kept, because
 * callers compare the pointers to see whether a table has changed.
 */
static bool is_same_state(const struct bg_metadata *known, const struct bg_metadata *found)
{
    return known != NULL && known->uuid != NULL && known->file_location != NULL &&
           found->file_location != NULL && known->last_updated_ms == found->last_updated_ms &&
           strcmp(known->file_location, found->file_location) == 0;
}

static bergy_status load(bergy_catalog *catalog, bergy_identifier name,
                         const struct bg_metadata *known, bool suggests, struct bg_table_state *out,
                         bergy_error *err)
{
    /*
     * Known metadata is reused by its file's name. That is safe only where we name the files, and
     * so know that no name is used twice.
     */
    const struct bg_metadata *reusable = catalog->backend.swap_table != NULL ? known : NULL;
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc;

    *out = (struct bg_table_state){ 0 };
    BG_TRY(bg_catalog_check_name(catalog, BERGY_NAME_TABLE, name, err));
    rc = BERGY_NOT_FOUND;
    for (int attempt = 0; attempt < MAX_LOAD_ATTEMPTS && rc == BERGY_NOT_FOUND; attempt++) {
        rc = BG_CALL(catalog, load_table, &cause, name, &reply);
        rc = rc == BERGY_NO_SUCH_NAMESPACE ? BERGY_NO_SUCH_TABLE : rc;
        BG_TRY(suggests ? bg_catalog_explain(catalog, rc, &cause, BERGY_NAME_TABLE, name, err)
                        : bg_catalog_word(catalog, rc, &cause, BERGY_NAME_TABLE, name, err));
        rc = bg_reply_to_state(catalog, &reply, reusable, out, err);
    }
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot load table '%s'", bg_identifier_label(name).text);
        goto done;
    }
    BG_TRY(check_same_table(name, known, out->metadata, err));
    if (is_same_state(known, out->metadata)) {
        struct bg_metadata *again = out->metadata;
        out->metadata = bg_metadata_retain(known);
        bg_metadata_release(again);
    }
done:
    if (rc != BERGY_OK) {
        bg_table_state_dispose(out);
    }
    bg_reply_dispose(&reply);
    return rc;
}

bergy_status bg_catalog_find(bergy_catalog *catalog, bergy_identifier name,
                             struct bg_table_state *out, bergy_error *err)
{
    return load(catalog, name, NULL, false, out, err);
}

bergy_status bg_catalog_load(bergy_catalog *catalog, bergy_identifier name,
                             const struct bg_metadata *known, struct bg_table_state *out,
                             bergy_error *err)
{
    return load(catalog, name, known, true, out, err);
}

bergy_status bg_catalog_find_file(bergy_catalog *catalog, bergy_identifier name, struct bg_buf *out,
                                  bergy_error *err)
{
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc = BG_CALL(catalog, load_table, &cause, name, &reply);

    bg_reply_take_location(&reply, out);
    rc = bg_catalog_word(catalog, rc, &cause, BERGY_NAME_TABLE, name, err);
    return rc == BERGY_OK ? bg_buf_status(out, err) : rc;
}

bool bg_catalog_plans_scans(const bergy_io *io)
{
    const char *mode = bergy_properties_get(bergy_io_properties(io), "scan-planning-mode");
    return mode != NULL && bg_str_is_fold(bg_str_c(mode), "server");
}

bergy_status bg_catalog_plan_scan(bergy_catalog *catalog, bergy_identifier name, bergy_io *io,
                                  const char *request, bergy_tasks_visitor visit, void *context,
                                  bergy_io **out, bergy_error *err)
{
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc =
        BG_CALL(catalog, plan_scan, &cause, name, io, request, visit, context, &reply);

    *out = rc == BERGY_OK ? bergy_io_retain(reply.io != NULL ? reply.io : io) : NULL;
    bg_reply_dispose(&reply);
    return bg_catalog_explain(catalog, rc, &cause, BERGY_NAME_TABLE, name, err);
}
