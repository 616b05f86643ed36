/*
 * A request with a key runs at most once. If its server dies before storing the answer, a repeat is
 * told that the outcome is unknown: running a commit again would fail its requirements, and the
 * client would then delete the files of a commit that may have landed.
 */
#include "serve/rest/idempotency.h"

#include "base/clock.h"
#include "base/hash.h"
#include "catalog/owner/notes.h"
#include "io/io.h"

#define FOLDER "/requests"
#define KEEP_MS (15 * 60 * 1000) /* The lifetime, and some for clocks that differ. */
#define WAIT_MS 2000
#define POLL_MS 50
#define ABANDONED_MS 120000

static bergy_io *io_of(const struct bg_request *request)
{
    return bergy_catalog_io(request->serve->catalog);
}

/* Each client has keys of its own, so that none can learn or block another's answer. */
static bergy_status locate(struct bg_request *request, const char *given, const char **out,
                           bergy_error *err)
{
    char text[BG_UUID_TEXT_SIZE];
    uint8_t uuid[16];

    if (!bg_uuid_parse(bg_str_c(given), uuid)) {
        return bg_fail(err, BERGY_INVALID, "the Idempotency-Key is not a UUID");
    }
    bg_uuid_format(uuid, text);
    *out = bg_arena_printf(&request->arena, "%s" FOLDER "/%s-%s", request->serve->own_folder, text,
                           bg_caller_name(&request->caller));
    return bg_allocated(*out, err);
}

static int64_t fingerprint(const struct bg_request *request)
{
    uint64_t parts[] = { bg_xxh64(bg_str_c(request->method)), bg_xxh64(bg_str_c(request->target)),
                         bg_xxh64(bg_buf_view(&request->body)) };
    return (int64_t)(bg_xxh64(bg_str_of(parts, sizeof parts)) >> 1);
}

/* `*out` is NULL if the file is absent, or is still being written. */
static bergy_status read_json(struct bg_request *request, const char *location,
                              const struct bg_json **out, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bergy_status rc = bg_allocated(location, err);

    *out = NULL;
    BG_TRY(rc);
    BG_TRY(bg_io_read_all(io_of(request), location, 2 * BG_SERVE_MAX_BODY_BYTES, &text, err));
    BG_TRY(bg_json_parse(bg_buf_view(&text), &request->arena, out, err));
done:
    bg_buf_dispose(&text);
    return rc == BERGY_NOT_FOUND || rc == BERGY_CORRUPT ? BERGY_OK : rc;
}

static const char *answer_location(struct bg_request *request, const char *claim)
{
    return bg_arena_printf(&request->arena, "%s+answer", claim);
}

static bergy_status give_again(struct bg_request *request, const struct bg_json *stored,
                               bergy_error *err)
{
    const struct bg_json *body = bg_json_get(stored, "body");
    int32_t status = 0;
    bergy_status rc;

    BG_TRY(bg_json_get_i32(stored, "status", BG_REQUIRED, &status, err));
    BG_TRY(status >= 200 && status < 500 ? BERGY_OK : bg_fail(err, BERGY_CORRUPT, "it is damaged"));
    bg_buf_append_text(&request->remarks, "a repeat, which changed nothing");
    if (status < 300 && request->route->replay != NULL) {
        return request->route->replay(request, err);
    }
    request->answer.status = status;
    if (body != NULL) {
        bg_json_put(&request->answer.own, NULL, body);
    }
done:
    return rc;
}

static bergy_status repeat(struct bg_request *request, const char *claim, bergy_error *err)
{
    const struct bg_json *first = NULL;
    const struct bg_json *stored = NULL;
    int64_t asked = fingerprint(request);
    int64_t claimed_ms = bg_now_ms();
    bergy_status rc;

    BG_TRY(read_json(request, claim, &first, err));
    bg_json_to_int(bg_json_get(first, "request"), &asked);
    bg_json_to_int(bg_json_get(first, "time-ms"), &claimed_ms);
    if (asked != fingerprint(request)) {
        return bg_refuse(request, 422, "UnprocessableEntityException", err,
                         "the Idempotency-Key was already used for another request");
    }
    for (int waited_ms = 0; stored == NULL && waited_ms < WAIT_MS; waited_ms += POLL_MS) {
        bg_sleep_ms(waited_ms > 0 ? POLL_MS : 0);
        BG_TRY(read_json(request, answer_location(request, claim), &stored, err));
    }
    if (stored == NULL) {
        return bg_fail(
            err, claimed_ms < bg_now_ms() - ABANDONED_MS ? BERGY_COMMIT_UNKNOWN : BERGY_CANCELLED,
            "the first request with this Idempotency-Key has not ended, and may have "
            "taken effect");
    }
    BG_TRY(give_again(request, stored, err));
done:
    /* The first request may have landed, so no failure here may read as its refusal. */
    if (rc != BERGY_OK) {
        request->answer.error_type = NULL;
        bg_error_prefix(err, "cannot repeat the first answer");
    }
    return rc == BERGY_OK ? rc : bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN);
}

bergy_status bg_request_key_claim(struct bg_request *request, struct bg_request_key *key,
                                  bergy_error *err)
{
    const char *given = bg_request_header(request, "Idempotency-Key");
    struct bg_buf text = { 0 };
    const char *claim = NULL;
    bergy_status rc;

    if (given == NULL || request->serve->own_folder == NULL) {
        return BERGY_OK;
    }
    BG_TRY(locate(request, given, &claim, err));
    bg_json_begin_object(&text, NULL);
    bg_json_put_int(&text, "request", fingerprint(request));
    bg_json_put_int(&text, "time-ms", bg_now_ms());
    bg_json_put_int(&text, "nonce", (int64_t)(bg_random_u64() >> 1));
    bg_json_end_object(&text);
    BG_TRY(bg_buf_status(&text, err));
    request->serve->has_request_keys = true;
    rc = bg_io_put_new(io_of(request), claim, bg_buf_view(&text), err);
    key->claim = rc == BERGY_OK ? claim : NULL;
    key->is_repeat = rc == BERGY_EXISTS;
    if (key->is_repeat) {
        rc = repeat(request, claim, err);
    } else if (rc != BERGY_OK) {
        rc = bg_error_recast(err, rc, rc, BERGY_IO);
    }
done:
    bg_buf_dispose(&text);
    return rc;
}

void bg_request_key_finish(struct bg_request *request, const struct bg_request_key *key)
{
    const struct bg_answer *answer = &request->answer;
    struct bg_buf text = { 0 };

    if (key->claim == NULL || answer->status >= 500) {
        if (key->claim != NULL && strcmp(answer->error_type, "CommitStateUnknownException") != 0) {
            bg_io_discard(io_of(request), key->claim);
        }
        return;
    }
    bg_json_begin_object(&text, NULL);
    bg_json_put_int(&text, "status", answer->status);
    /* An answer with a table in it may hold credentials, and is made anew. */
    if (answer->own.len > 0 && (answer->status >= 300 || request->route->replay == NULL)) {
        bg_json_begin_value(&text, "body");
        bg_buf_append_str(&text, bg_buf_view(&answer->own));
    }
    bg_json_end_object(&text);
    const char *location = answer_location(request, key->claim);
    if (location != NULL && text.failure == BERGY_OK) {
        bergy_status ignored = bg_note_write(io_of(request), location, bg_buf_view(&text), NULL);
        (void)ignored;
    }
    bg_buf_dispose(&text);
}

static bergy_status delete_if_old(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct bg_serve *serve = context;

    if (file->modified_ms < bg_now_ms() - KEEP_MS) {
        bg_io_discard(bergy_catalog_io(serve->catalog), file->location);
    } else {
        serve->has_request_keys = true;
    }
    return serve->is_stopping ? bg_fail(err, BERGY_CANCELLED, "the server is stopping") : BERGY_OK;
}

void bg_request_keys_sweep(struct bg_serve *serve)
{
    struct bg_buf folder = { 0 };

    if (!atomic_exchange(&serve->has_request_keys, false)) {
        return;
    }
    bg_buf_printf(&folder, "%s" FOLDER, serve->own_folder);
    const char *location = bg_buf_text(&folder);
    if (folder.failure != BERGY_OK || bg_io_list(bergy_catalog_io(serve->catalog), location,
                                                 delete_if_old, serve, NULL) != BERGY_OK) {
        serve->has_request_keys = true;
    }
    bg_buf_dispose(&folder);
}
