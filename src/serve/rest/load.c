/* Loading a table, with its ETag. */
#include "serve/rest/load.h"

#include <inttypes.h>

#include "base/hash.h"
#include "serve/rest/handlers.h"
#include "serve/s3/access.h"

/* It covers the credentials too, so that a client whose own are old is sent the new ones. */
static const char *add_tag(struct bg_request *request, const struct bg_served_table *served,
                           struct bg_str access, bool only_heads)
{
    uint64_t hash = bg_hash_combine(served->hash, bg_hash_bytes(access) + only_heads);
    const char *tag = bg_arena_printf(&request->arena, "\"%016" PRIx64 "\"", hash);

    bg_answer_add_header(request, "ETag", tag);
    return tag;
}

static void share_text(struct bg_request *request, struct bg_served_table *served)
{
    request->answer.keeper = bg_ref_retain(&served->ref);
    request->answer.shared = bg_buf_view(&served->text);
}

/* An engine could only read the stored columns, which are not what the table was defined to show.
 */
static bergy_status check_engines_can_read(struct bg_request *request, const bergy_table *table,
                                           bergy_error *err)
{
    const bergy_schema *defined = bg_table_read_schema(table);
    const bergy_schema *stored = NULL;
    bergy_status rc = defined != NULL ? bg_schema_renumber(table->state.metadata->schema,
                                                           &request->arena, &stored, err)
                                      : BERGY_OK;

    if (rc == BERGY_OK && defined != NULL && !bg_schema_same(defined, stored)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the external table is read through a schema of its own, which the REST "
                       "protocol cannot express: define one without schema_on_read");
    }
    return rc;
}

static bergy_status answer(struct bg_request *request, struct bg_served_table *served,
                           bool only_heads, const char *known_tags, bergy_error *err)
{
    struct bg_buf *out = &request->answer.own;
    struct bg_buf access = { 0 };
    bergy_status rc;

    BG_TRY(check_engines_can_read(request, served->table, err));
    BG_TRY(bg_access_put(request, served->table, &served->own, &access, err));
    const char *tag = add_tag(request, served, bg_buf_view(&access), only_heads);
    if (tag != NULL && known_tags != NULL &&
        (strstr(known_tags, tag) != NULL || strcmp(known_tags, "*") == 0)) {
        request->answer.status = 304;
        goto done;
    }
    if (only_heads) {
        bg_served_table_put(out, served->table, true);
    } else {
        share_text(request, served);
    }
    bg_buf_append_text(out, ",");
    bg_buf_append_str(out, bg_buf_view(&access));
    bg_json_end_object(out);
done:
    bg_buf_dispose(&access);
    return rc;
}

bergy_status bg_answer_loaded(struct bg_request *request, struct bg_served_table *served,
                              bergy_error *err)
{
    return answer(request, served, false, NULL, err);
}

/* Where there are no credentials, the tag is the one that a load would have. */
void bg_answer_committed(struct bg_request *request, struct bg_served_table *served)
{
    add_tag(request, served, bg_str_c(BG_NO_ACCESS), false);
    share_text(request, served);
    bg_json_end_object(&request->answer.own);
}

/* Java's client tells a lost metadata file from an absent table by this type and these words. */
static bergy_status refuse_lost_file(struct bg_request *request, bergy_error *err)
{
    struct bg_buf file = { 0 };

    request->answer.status = 404;
    request->answer.error_type = "NotFoundException";
    if (bg_catalog_find_file(request->serve->catalog, request->name, &file, NULL) == BERGY_OK) {
        bg_error_prefix(err, "Failed to open input stream for file: %s", bg_buf_text(&file));
    }
    bg_buf_dispose(&file);
    return BERGY_NOT_FOUND;
}

bergy_status bg_serve_load_table(struct bg_request *request, bergy_error *err)
{
    struct bg_served_table *served = NULL;
    const char *snapshots = "all";
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, request->query, "snapshots", &snapshots, err));
    if (!bg_has_word("all refs", bg_str_c(snapshots))) {
        return bg_fail(err, BERGY_INVALID, "the parameter snapshots must be all or refs");
    }
    rc = bg_request_load(request, request->name, BERGY_RIGHT_READ, &served, err);
    BG_TRY(rc == BERGY_NOT_FOUND ? refuse_lost_file(request, err) : rc);
    BG_TRY(answer(request, served, bg_str_is_fold(bg_str_c(snapshots), "refs"),
                  bg_request_header(request, "If-None-Match"), err));
done:
    bg_served_table_release(served);
    return rc;
}
