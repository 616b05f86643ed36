/* Signing a request, by the steps of "Create a signed AWS API request" in the IAM User Guide. */
#include "io/auth/sigv4.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "io/auth/crypto.h"
#include "io/http/url.h"

#define HEX_SIZE (2 * BG_SHA256_BYTES + 1)
#define STAMP_SIZE 80

static void to_hex(const uint8_t digest[BG_SHA256_BYTES], char out[HEX_SIZE])
{
    for (size_t i = 0; i < BG_SHA256_BYTES; i++) {
        bg_hex_put(out + 2 * i, digest[i]);
    }
    out[HEX_SIZE - 1] = '\0';
}

static bergy_status hash_to_hex(struct bg_str bytes, char out[HEX_SIZE], bergy_error *err)
{
    uint8_t digest[BG_SHA256_BYTES] = { 0 };
    bergy_status rc = bg_sha256(bytes, digest, err);
    to_hex(digest, out);
    return rc;
}

static int by_name_and_value(const void *a, const void *b)
{
    const bergy_property *left = a;
    const bergy_property *right = b;
    int order = strcmp(left->key, right->key);
    return order != 0 ? order : strcmp(left->value, right->value);
}

/* Empties both buffers into a pair in `pairs`. */
static void add_pair(struct bg_buf *pairs, struct bg_buf *name, struct bg_buf *value,
                     struct bg_arena *arena)
{
    bergy_property pair = { bg_arena_take(arena, name), bg_arena_take(arena, value) };
    if (pair.key == NULL || pair.value == NULL) {
        pairs->failure = BERGY_NO_MEMORY;
    }
    bg_buf_append(pairs, &pair, sizeof pair);
}

static bergy_properties sorted(struct bg_buf *pairs)
{
    size_t count = BG_BUF_COUNT(pairs, bergy_property);
    if (count > 1) {
        qsort(pairs->data, count, sizeof(bergy_property), by_name_and_value);
    }
    return (bergy_properties){ BG_BUF_ITEMS(pairs, bergy_property), count };
}

static void append_reescaped(struct bg_buf *out, struct bg_str text)
{
    struct bg_buf plain = { 0 };
    bg_url_append_unescaped(&plain, text, false);
    bg_url_append_escaped(out, bg_buf_view(&plain));
    bg_buf_dispose_into(&plain, out);
}

static void append_query(struct bg_buf *out, struct bg_str query, struct bg_arena *arena)
{
    struct bg_buf pairs = { 0 };
    for (struct bg_str name, value; bg_url_next_parameter(&query, &name, &value);) {
        struct bg_buf parts[2] = { { 0 } };
        append_reescaped(&parts[0], name);
        append_reescaped(&parts[1], value);
        add_pair(&pairs, &parts[0], &parts[1], arena);
    }
    bergy_properties list = sorted(&pairs);
    for (size_t i = 0; i < list.count; i++) {
        bg_buf_printf(out, "%s%s=%s", i > 0 ? "&" : "", list.items[i].key, list.items[i].value);
    }
    bg_buf_dispose_into(&pairs, out);
}

static void append_headers(struct bg_buf *out, struct bg_buf *names,
                           struct bg_http_message *message)
{
    bergy_properties headers = bg_http_headers(message);
    struct bg_buf pairs = { 0 };
    for (size_t i = 0; i < headers.count; i++) {
        struct bg_buf parts[2] = { { 0 } };
        struct bg_str value = bg_str_trim(bg_str_c(headers.items[i].value));
        for (const char *at = headers.items[i].key; *at != '\0'; at++) {
            bg_buf_append_byte(&parts[0], (uint8_t)bg_to_lower(*at));
        }
        for (size_t at = 0; at < value.len; at++) {
            if (value.data[at] != ' ' || value.data[at - 1] != ' ') {
                bg_buf_append_byte(&parts[1], value.data[at]);
            }
        }
        add_pair(&pairs, &parts[0], &parts[1], &message->arena);
    }
    bergy_properties list = sorted(&pairs);
    for (size_t i = 0; i < list.count; i++) {
        const bergy_property *header = &list.items[i];
        /*
         * Authorization is about to be replaced, and proxies rewrite User-Agent, so neither is
         * signed.
         */
        if (strcmp(header->key, "authorization") != 0 && strcmp(header->key, "user-agent") != 0) {
            bg_buf_printf(out, "%s:%s\n", header->key, header->value);
            bg_buf_printf(names, "%s%s", names->len > 0 ? ";" : "", header->key);
        }
    }
    bg_buf_dispose_into(&pairs, out);
}

static bergy_status hash_request(struct bg_http_message *message, const char *service,
                                 const char *body_hash, struct bg_buf *names, char out[HEX_SIZE],
                                 bergy_error *err)
{
    struct bg_url url = bg_url_split(message->url);
    struct bg_buf text = { 0 };
    bergy_status rc;

    bg_buf_printf(&text, "%s\n%s", message->method, url.path.len > 0 ? "" : "/");
    /* Every service but S3 has the path escaped a second time. */
    if (strcmp(service, "s3") == 0) {
        bg_buf_append_str(&text, url.path);
    } else {
        bg_url_append_path(&text, url.path);
    }
    bg_buf_append_byte(&text, '\n');
    append_query(&text, url.query, &message->arena);
    bg_buf_append_byte(&text, '\n');
    append_headers(&text, names, message);
    bg_buf_printf(&text, "\n%s\n%s", bg_buf_text(names), body_hash);
    BG_TRY(bg_buf_status(names, err));
    BG_TRY(bg_buf_status(&text, err));
    rc = hash_to_hex(bg_buf_view(&text), out, err);
done:
    bg_buf_dispose(&text);
    return rc;
}

static void add_headers(struct bg_http_message *message, const struct bg_credentials *credentials,
                        const char *stamp, const char *body_hash)
{
    struct bg_url url = bg_url_split(message->url);
    struct bg_str usual_port = bg_str_c(bg_str_is_fold(url.scheme, "https") ? ":443" : ":80");
    const char *original = bg_http_find_header(bg_http_headers(message), "Authorization");
    url.host.len -= bg_str_ends_with(url.host, usual_port) ? usual_port.len : 0;
    bg_http_set_header(message, "Host",
                       bg_arena_copy(&message->arena, url.host.data, url.host.len));
    bg_http_set_header(message, "X-Amz-Date", stamp);
    bg_http_set_header(message, "X-Amz-Content-SHA256", body_hash);
    if (credentials->token != NULL) {
        bg_http_set_header(message, "X-Amz-Security-Token", credentials->token);
    }
    if (original != NULL) {
        bg_http_set_header(message, "Original-Authorization", original);
    }
}

static void format_stamp(char out[STAMP_SIZE])
{
    time_t seconds = bg_now_ms() / 1000;
    struct tm now;
    gmtime_r(&seconds, &now);
    (void)snprintf(out, STAMP_SIZE, "%04d%02d%02dT%02d%02d%02dZ", now.tm_year + 1900,
                   now.tm_mon + 1, now.tm_mday, now.tm_hour, now.tm_min, now.tm_sec);
}

bergy_status bg_sigv4_sign_hashed(struct bg_http_message *message, const char *body_hash,
                                  const struct bg_credentials *credentials, const char *region,
                                  const char *service, bergy_error *err)
{
    struct bg_arena *arena = &message->arena;
    struct bg_buf names = { 0 };
    uint8_t key[BG_SHA256_BYTES];
    char stamp[STAMP_SIZE];
    char hex[HEX_SIZE];
    bergy_status rc;

    format_stamp(stamp);
    add_headers(message, credentials, stamp, body_hash);
    BG_TRY(hash_request(message, service, body_hash, &names, hex, err));

    const char *scope = bg_arena_printf(arena, "%.8s/%s/%s/aws4_request", stamp, region, service);
    BG_TRY(bg_allocated(scope, err));
    const char *secret = bg_arena_printf(arena, "AWS4%s", credentials->secret);
    const char *text = bg_arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", stamp, scope, hex);
    BG_TRY(bg_allocated(secret, err));
    BG_TRY(bg_allocated(text, err));
    BG_TRY(bg_hmac_sha256(bg_str_c(secret), bg_str_of(stamp, 8), key, err));
    const char *steps[] = { region, service, "aws4_request", text };
    for (size_t i = 0; i < BG_COUNT(steps); i++) {
        BG_TRY(bg_hmac_sha256(bg_str_of(key, sizeof key), bg_str_c(steps[i]), key, err));
    }
    to_hex(key, hex);
    bg_http_set_header(
        message, "Authorization",
        bg_arena_printf(arena, "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                        credentials->id, scope, bg_buf_text(&names), hex));
    rc = bg_buf_status(&message->headers, err);
done:
    bg_buf_dispose(&names);
    return rc;
}

bergy_status bg_sigv4_sign(struct bg_http_message *message,
                           const struct bg_credentials *credentials, const char *region,
                           const char *service, bergy_error *err)
{
    char body_hash[HEX_SIZE];
    bergy_status rc = hash_to_hex(message->body, body_hash, err);

    return rc == BERGY_OK
               ? bg_sigv4_sign_hashed(message, body_hash, credentials, region, service, err)
               : rc;
}
