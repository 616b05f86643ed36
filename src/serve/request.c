/* Reading the parts of a request. */
#include "serve/request.h"

#include "base/utf8.h"
#include "io/http/http.h"
#include "io/http/url.h"
#include "metadata/metadata_parts.h"

#define SEPARATOR "\x1f"

void bg_request_dispose(struct bg_request *request)
{
    bg_caller_dispose(&request->caller);
    bg_ref_release(request->answer.keeper);
    bg_buf_dispose(&request->answer.headers);
    bg_buf_dispose(&request->answer.own);
    bg_buf_dispose(&request->remarks);
    bg_buf_dispose(&request->body);
    bg_arena_dispose(&request->arena);
}

const char *bg_request_header(const struct bg_request *request, const char *name)
{
    return bg_http_find_header(request->headers, name);
}

bergy_status bg_request_unescape(struct bg_request *request, struct bg_str text, bool plus_is_space,
                                 const char **out, bergy_error *err)
{
    struct bg_buf plain = { 0 };

    bg_url_append_unescaped(&plain, text, plus_is_space);
    bool is_valid = bg_utf8_is_valid(bg_buf_view(&plain));
    *out = bg_arena_take(&request->arena, &plain);
    return is_valid ? bg_allocated(*out, err)
                    : bg_fail(err, BERGY_INVALID, "the request's address is not UTF-8");
}

bergy_status bg_request_parameter(struct bg_request *request, struct bg_str query, const char *name,
                                  const char **out, bergy_error *err)
{
    for (struct bg_str key, value; bg_url_next_parameter(&query, &key, &value);) {
        if (bg_str_is(key, name)) {
            return bg_request_unescape(request, value, true, out, err);
        }
    }
    return BERGY_OK;
}

bergy_status bg_request_split_space(struct bg_request *request, const char *text,
                                    bergy_identifier *out, bergy_error *err)
{
    size_t count = text[0] != '\0';

    for (const char *at = text; *at != '\0'; at++) {
        count += *at == SEPARATOR[0];
    }
    const char **parts = BG_ARENA_ARRAY(&request->arena, const char *, count);
    char *copy = bg_arena_strdup(&request->arena, text);
    if (parts == NULL || copy == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        parts[i] = copy;
        copy += strcspn(copy, SEPARATOR);
        *copy++ = '\0';
    }
    *out = (bergy_identifier){ parts, count };
    return bg_identifier_check(*out, 0, err);
}

bergy_status bg_request_join(struct bg_request *request, bergy_identifier space, const char *last,
                             bergy_identifier *out, bergy_error *err)
{
    const char **parts = BG_ARENA_ARRAY(&request->arena, const char *, space.count + 1);

    if (parts == NULL) {
        return bg_no_memory(err);
    }
    bg_copy((void *)parts, (const void *)space.parts, space.count * sizeof *parts);
    parts[space.count] = last;
    *out = (bergy_identifier){ parts, space.count + 1 };
    return bg_identifier_check(*out, 1, err);
}

bergy_status bg_request_read_space(struct bg_request *request, const struct bg_json *object,
                                   const char *key, bergy_identifier *out, bergy_error *err)
{
    const struct bg_json *levels = NULL;
    bergy_identifier space;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_kind(object, key, BG_REQUIRED, BG_JSON_ARRAY, &levels, err));
    BG_TRY_ASKED(bg_texts_from_json(levels, key, &request->arena, &space.parts, &space.count, err));
    BG_TRY(bg_identifier_check(space, 0, err));
    for (size_t i = 0; i < space.count; i++) {
        /* No path could name such a namespace again. */
        if (strcspn(space.parts[i], SEPARATOR) != levels->items[i].count) {
            return bg_fail(err, BERGY_INVALID, "a namespace cannot hold the bytes 0x00 or 0x1F");
        }
    }
    *out = space;
done:
    return rc;
}

bergy_status bg_request_read_name(struct bg_request *request, const struct bg_json *object,
                                  const char *key, bergy_identifier *out, bergy_error *err)
{
    const struct bg_json *identifier = NULL;
    bergy_identifier space;
    const char *last = NULL;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_kind(object, key, BG_REQUIRED, BG_JSON_OBJECT, &identifier, err));
    BG_TRY(bg_request_read_space(request, identifier, "namespace", &space, err));
    BG_TRY_ASKED(bg_json_get_text(identifier, "name", BG_REQUIRED, &last, err));
    BG_TRY(bg_request_join(request, space, last, out, err));
done:
    return rc;
}

bergy_status bg_request_take_name(struct bg_request *request, bergy_error *err)
{
    const char *last = NULL;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_text(request->json, "name", BG_REQUIRED, &last, err));
    BG_TRY(bg_request_join(request, request->space, last, &request->name, err));
done:
    return rc;
}

bergy_status bg_request_member_text(struct bg_request *request, const struct bg_json *object,
                                    const char *key, enum bg_presence presence,
                                    enum bg_json_kind kind, const char **out, bergy_error *err)
{
    const struct bg_json *member = NULL;
    struct bg_buf text = { 0 };
    bergy_status rc;

    *out = NULL;
    BG_TRY_ASKED(bg_json_get_kind(object, key, presence, kind, &member, err));
    if (member != NULL) {
        bg_json_put(&text, NULL, member);
        *out = bg_arena_take(&request->arena, &text);
        BG_TRY(bg_allocated(*out, err));
    }
done:
    return rc;
}

void bg_answer_add_header(struct bg_request *request, const char *name, const char *value)
{
    struct bg_buf *headers = &request->answer.headers;

    headers->failure = value != NULL ? headers->failure : BERGY_NO_MEMORY;
    bg_buf_append(headers, &(bergy_property){ name, value }, sizeof(bergy_property));
}

bergy_status bg_request_need(const struct bg_request *request, bergy_right right,
                             bergy_identifier space, bergy_error *err)
{
    if (bg_caller_may(&request->caller, right, space)) {
        return BERGY_OK;
    }
    bg_error_set(err, BERGY_DENIED, "the client '%s' has no %s right in ",
                 bg_caller_name(&request->caller), bg_right_name(right));
    if (space.count > 0) {
        bg_error_append(err, "the namespace '%s'", bg_identifier_label(space).text);
    } else {
        bg_error_append(err, "the whole catalog");
    }
    return BERGY_DENIED;
}
