/* Remote signing: the spec's RemoteSignRequest and RemoteSignResult. */
#include "serve/s3/access.h"
#include "serve/s3/review.h"

#define MAX_HEADERS 100
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

/* The signature is over lines of text, to which no value may add one. */
static bool is_one_line(struct bg_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] < ' ' || text.data[i] == 0x7F) {
            return false;
        }
    }
    return true;
}

static bool is_word(struct bg_str text)
{
    return text.len > 0 && strspn((const char *)text.data, WORD_CHARACTERS) == text.len;
}

static bergy_status read_header(struct bg_request *request, const struct bg_json_member *member,
                                bergy_property *out, bergy_error *err)
{
    bool is_valid = is_word(member->key) && member->value.kind == BG_JSON_ARRAY;
    struct bg_buf text = { 0 };

    for (size_t i = 0; is_valid && i < member->value.count; i++) {
        const struct bg_json *value = &member->value.items[i];
        is_valid = value->kind == BG_JSON_STRING && is_one_line(bg_json_str(value));
        bg_buf_printf(&text, "%s%s", i > 0 ? "," : "", is_valid ? value->text : "");
    }
    *out =
        (bergy_property){ (const char *)member->key.data, bg_arena_take(&request->arena, &text) };
    return is_valid ? bg_allocated(out->value, err)
                    : bg_fail(err, BERGY_INVALID, "a header to sign is malformed");
}

static bergy_status read_request(struct bg_request *request, struct bg_s3_request *out,
                                 bergy_error *err)
{
    const struct bg_json *json = request->json;
    const struct bg_json *map = NULL;
    const char *provider = "s3";
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_text(json, "method", BG_REQUIRED, &out->method, err));
    BG_TRY_ASKED(bg_json_get_text(json, "uri", BG_REQUIRED, &out->url, err));
    BG_TRY_ASKED(bg_json_get_text(json, "region", BG_REQUIRED, &out->region, err));
    BG_TRY_ASKED(bg_json_get_text(json, "body", BG_OPTIONAL, &out->body, err));
    BG_TRY_ASKED(bg_json_get_text(json, "provider", BG_OPTIONAL, &provider, err));
    BG_TRY_ASKED(bg_json_get_kind(json, "headers", BG_REQUIRED, BG_JSON_OBJECT, &map, err));
    if (strcmp(provider, "s3") != 0 || !is_word(bg_str_c(out->region)) ||
        !is_one_line(bg_str_c(out->url)) || strpbrk(out->url, "# ") != NULL ||
        map->count > MAX_HEADERS) {
        return bg_fail(err, BERGY_INVALID, "the request to sign is malformed, or is not for S3");
    }
    bergy_property *headers = BG_ARENA_ARRAY(&request->arena, bergy_property, map->count);
    BG_TRY(bg_allocated(headers, err));
    for (size_t i = 0; i < map->count; i++) {
        BG_TRY(read_header(request, &map->members[i], &headers[i], err));
    }
    out->headers = (bergy_properties){ headers, map->count };
done:
    return rc;
}

/* Clients and proxies change the other headers after signing. */
static bool is_signed(const char *name)
{
    return (strlen(name) > 6 && bg_str_is_fold(bg_str_of(name, 6), "x-amz-")) ||
           bg_has_word("content-md5 if-none-match", bg_str_c(name));
}

/*
 * It signs with credentials that are limited to the table where it can get them. A store that lets
 * a client add a header afterwards then still keeps it inside.
 */
static bergy_status sign(struct bg_request *request, struct bg_access *access,
                         const struct bg_s3_request *asked, bool covers_body,
                         struct bg_http_message *message, bergy_error *err)
{
    const char *hash = bg_http_find_header(asked->headers, "x-amz-content-sha256");
    struct bg_credentials credentials;
    bergy_status rc;

    BG_TRY(bg_vend(request->serve, access->s3, &access->scope, &request->arena, &credentials, err));
    BG_TRY(credentials.id == NULL
               ? bg_own_s3_credentials(access->s3, &request->arena, &credentials, err)
               : BERGY_OK);
    *message = (struct bg_http_message){ .method = asked->method, .url = asked->url };
    for (size_t i = 0; i < asked->headers.count; i++) {
        if (is_signed(asked->headers.items[i].key)) {
            bg_http_set_header(message, asked->headers.items[i].key, asked->headers.items[i].value);
        }
    }
    if (covers_body) {
        message->body = bg_str_c(asked->body);
        return bg_sigv4_sign(message, &credentials, asked->region, "s3", err);
    }
    rc = bg_sigv4_sign_hashed(message, hash != NULL ? hash : "UNSIGNED-PAYLOAD", &credentials,
                              asked->region, "s3", err);
done:
    return rc;
}

static void put_header(struct bg_buf *out, bergy_property header)
{
    bg_json_begin_array(out, header.key);
    bg_json_put_text(out, NULL, header.value);
    bg_json_end_array(out);
}

static void put_result(struct bg_buf *out, const struct bg_s3_request *asked,
                       bergy_properties signed_headers)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "uri", asked->url);
    bg_json_begin_object(out, "headers");
    for (size_t i = 0; i < asked->headers.count; i++) {
        if (bg_http_find_header(signed_headers, asked->headers.items[i].key) == NULL) {
            put_header(out, asked->headers.items[i]);
        }
    }
    for (size_t i = 0; i < signed_headers.count; i++) {
        put_header(out, signed_headers.items[i]);
    }
    bg_json_end_object(out);
    bg_json_end_object(out);
}

bergy_status bg_serve_sign(struct bg_request *request, bergy_error *err)
{
    struct bg_s3_request asked = { 0 };
    struct bg_http_message message = { 0 };
    struct bg_access access = { 0 };
    bool reads_body = false;
    bergy_status rc;

    BG_TRY(read_request(request, &asked, err));
    BG_TRY(bg_access_find(request, &access, err));
    if (access.s3 == NULL) {
        BG_TRY(bg_fail(err, BERGY_DENIED, "the server signs nothing for this table"));
    }
    BG_TRY(bg_s3_review(access.s3, &access.scope, &asked, &request->arena, &reads_body, err));
    BG_TRY(sign(request, &access, &asked, reads_body, &message, err));
    put_result(&request->answer.own, &asked, bg_http_headers(&message));
done:
    bg_buf_dispose(&message.headers);
    bg_arena_dispose(&message.arena);
    bg_access_dispose(&access);
    return rc;
}
