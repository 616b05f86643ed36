/*
 * Reviewing a request before it is signed, by the S3 API Reference. Parameters and headers choose
 * among S3's many operations, so only those that table clients need are let through.
 */
#include "serve/s3/review.h"

#include "encoding/xml.h"
#include "io/http/url.h"
#include "io/place.h"

#define OBJECT_PARAMETERS "x-id partNumber uploadId uploads tagging"
#define LIST_PARAMETERS                                                                            \
    "x-id list-type prefix delimiter continuation-token encoding-type max-keys start-after "       \
    "marker fetch-owner"
#define AMAZON_HEADERS                                                                             \
    "x-amz-api-version x-amz-content-sha256 x-amz-date x-amz-decoded-content-length "              \
    "x-amz-expected-bucket-owner x-amz-mp-object-size x-amz-request-payer "                        \
    "x-amz-sdk-checksum-algorithm x-amz-storage-class x-amz-tagging x-amz-te x-amz-trailer "       \
    "x-amz-user-agent"

struct review {
    const struct bg_s3_scope *scope;
    struct bg_arena *arena;
    struct bg_str bucket;
    struct bg_str key; /* Still escaped. */
    struct bg_str query;
};

#define deny(err, ...) bg_fail(err, BERGY_DENIED, __VA_ARGS__)

static bool starts_with_fold(const char *text, const char *start)
{
    return strlen(text) >= strlen(start) && bg_str_is_fold(bg_str_of(text, strlen(start)), start);
}

static bergy_status check_headers(bergy_properties headers, bergy_error *err)
{
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = headers.items[i].key;
        bool is_special = starts_with_fold(name, "x-amz-") || starts_with_fold(name, "x-minio-");
        if (is_special && !bg_has_word(AMAZON_HEADERS, bg_str_c(name)) &&
            !starts_with_fold(name, "x-amz-checksum-") &&
            !starts_with_fold(name, "x-amz-server-side-encryption")) {
            return deny(err, "it has the header %.100s", name);
        }
    }
    return BERGY_OK;
}

static bergy_status check_parameters(struct bg_str query, const char *allowed, bergy_error *err)
{
    for (struct bg_str name, value; bg_url_next_parameter(&query, &name, &value);) {
        if (!bg_has_word(allowed, name)) {
            return deny(err, "it has the parameter '%.*s'", BG_STR_ARG(name));
        }
    }
    return BERGY_OK;
}

/* How often the query has the parameter. `*out` gets its last value. */
static size_t find_parameter(struct bg_str query, const char *wanted, struct bg_str *out)
{
    size_t count = 0;

    for (struct bg_str name, value; bg_url_next_parameter(&query, &name, &value);) {
        if (bg_str_is(name, wanted)) {
            count++;
            *out = value;
        }
    }
    return count;
}

/* The bucket stands either before the store's host, or first in the path. */
static bool split_at(struct review *review, struct bg_url url, const char *store)
{
    struct bg_url known = bg_url_split(store);
    struct bg_str root =
        bg_str_of(known.path.data, known.path.len - bg_str_ends_with(known.path, bg_str_c("/")));

    if (!bg_str_ends_with(url.host, known.host) || !bg_str_starts_with(url.path, root) ||
        (url.path.len > root.len && url.path.data[root.len] != '/')) {
        return false;
    }
    review->key = bg_str_from(url.path, BG_MIN(root.len + 1, url.path.len));
    if (url.host.len > known.host.len) {
        review->bucket = bg_str_of(url.host.data, url.host.len - known.host.len - 1);
        return url.host.data[review->bucket.len] == '.';
    }
    const uint8_t *slash =
        review->key.len > 0 ? memchr(review->key.data, '/', review->key.len) : NULL;
    review->bucket = bg_str_of(review->key.data, slash != NULL ? (size_t)(slash - review->key.data)
                                                               : review->key.len);
    review->key = bg_str_from(review->key, BG_MIN(review->bucket.len + 1, review->key.len));
    return true;
}

static bergy_status split(struct review *review, const struct bg_own_s3 *s3,
                          const struct bg_s3_request *request, bergy_error *err)
{
    const char *domain = bg_aws_domain(request->region);
    const char *regional =
        bg_arena_printf(review->arena, "https://s3.%s.%s", request->region, domain);
    const char *global = bg_arena_printf(review->arena, "https://s3.%s", domain);
    struct bg_url url = bg_url_split(request->url);

    if (regional == NULL || global == NULL) {
        return bg_no_memory(err);
    }
    review->query = url.query;
    bool is_ours = s3->endpoint != NULL
                       ? split_at(review, url, s3->endpoint)
                       : split_at(review, url, regional) || split_at(review, url, global);
    /* A store that takes no buckets in its host would find one in the path. */
    if (is_ours && s3->endpoint != NULL && bg_own_s3_is_path_style(s3)) {
        is_ours = url.host.len == bg_url_split(s3->endpoint).host.len;
    }
    return is_ours ? BERGY_OK : deny(err, "it is not for the server's store");
}

/* `key` is literal. With `may_be_folder`, the folder's own name with its slash passes too. */
static bergy_status check_key(const struct review *review, struct bg_str key, bool may_be_folder,
                              bergy_error *err)
{
    struct bg_buf location = { 0 };
    struct bg_buf place = { 0 };
    bool is_inside = false;
    bergy_status rc;

    bg_buf_append_text(&location, "s3://");
    bg_buf_append_str(&location, review->bucket);
    bg_buf_append_byte(&location, '/');
    bg_buf_append_str(&location, key);
    const char *text = bg_buf_text(&location);
    BG_TRY(bg_buf_status(&location, err));
    BG_TRY(bg_fence_place(text, &place, err));
    for (size_t i = 0; i < bg_folder_count(review->scope->folders); i++) {
        struct bg_str folder = bg_folder_at(review->scope->folders, i).place;
        is_inside |= bg_place_is_within(bg_buf_view(&place), folder) &&
                     (place.len > folder.len || (may_be_folder && location.len > folder.len));
    }
    rc = is_inside ? BERGY_OK : deny(err, "%s lies outside the table's own folders", text);
done:
    bg_buf_dispose(&location);
    bg_buf_dispose(&place);
    return rc;
}

/* NULL if memory is short. */
static const char *unescape(const struct review *review, struct bg_str text)
{
    struct bg_buf plain = { 0 };

    bg_url_append_unescaped(&plain, text, false);
    return bg_arena_take(review->arena, &plain);
}

static bergy_status review_object(const struct review *review, const char *method, bergy_error *err)
{
    const char *key = unescape(review, review->key);
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    bool writes = strcmp(method, "PUT") == 0 || strcmp(method, "POST") == 0;
    bergy_status rc;

    BG_TRY(bg_allocated(key, err));
    BG_TRY(check_parameters(review->query, OBJECT_PARAMETERS, err));
    BG_TRY(check_key(review, bg_str_c(key), false, err));
    if (!reads && !writes && strcmp(method, "DELETE") != 0) {
        rc = deny(err, "S3 has no such method");
    } else if (!reads && !review->scope->may_write) {
        rc = deny(err, "the caller may only read the table");
    } else if (writes && strstr(key, "metadata.json") != NULL) {
        rc = deny(err, "only the server writes metadata files");
    }
done:
    return rc;
}

static bergy_status review_listing(const struct review *review, bergy_error *err)
{
    struct bg_str escaped = { 0 };
    bergy_status rc;

    BG_TRY(check_parameters(review->query, LIST_PARAMETERS, err));
    if (find_parameter(review->query, "prefix", &escaped) != 1) {
        return deny(err, "a listing needs one prefix");
    }
    const char *prefix = unescape(review, escaped);
    BG_TRY(bg_allocated(prefix, err));
    BG_TRY(check_key(review, bg_str_c(prefix), true, err));
done:
    return rc;
}

/* Every element is looked at, however a store's parser would choose among them. */
static bergy_status check_keys(const struct review *review, const struct bg_xml *root,
                               bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (const struct bg_xml *item = root->first_child; item != NULL; item = item->next) {
        if (strcmp(item->name, "Object") != 0 &&
            (strcmp(item->name, "Quiet") != 0 || item->first_child != NULL)) {
            return deny(err, "its body has the element %.100s", item->name);
        }
        for (const struct bg_xml *part = item->first_child; part != NULL; part = part->next) {
            BG_TRY(strcmp(part->name, "Key") == 0 && part->first_child == NULL
                       ? check_key(review, bg_str_c(part->text), false, err)
                       : deny(err, "its body has the element %.100s", part->name));
        }
    }
done:
    return rc;
}

static bergy_status review_deletion(const struct review *review, const char *body, bergy_error *err)
{
    const struct bg_xml *root = NULL;
    bergy_status rc;

    BG_TRY(check_parameters(review->query, "x-id delete", err));
    if (!review->scope->may_write || body == NULL) {
        return deny(err, body != NULL ? "the caller may only read the table"
                                      : "a deletion needs its body");
    }
    rc = bg_xml_parse(bg_str_c(body), review->arena, &root, err);
    BG_TRY(bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_DENIED));
    BG_TRY(check_keys(review, root, err));
done:
    return rc;
}

bergy_status bg_s3_review(const struct bg_own_s3 *s3, const struct bg_s3_scope *scope,
                          const struct bg_s3_request *request, struct bg_arena *arena,
                          bool *reads_body, bergy_error *err)
{
    struct review review = { .scope = scope, .arena = arena };
    bergy_status rc;

    *reads_body = false;
    BG_TRY(split(&review, s3, request, err));
    BG_TRY(check_headers(request->headers, err));
    if (review.key.len > 0) {
        rc = review_object(&review, request->method, err);
    } else if (strcmp(request->method, "GET") == 0) {
        rc = review_listing(&review, err);
    } else if (strcmp(request->method, "POST") == 0 &&
               find_parameter(review.query, "delete", &(struct bg_str){ 0 }) == 1) {
        *reads_body = true;
        rc = review_deletion(&review, request->body, err);
    } else {
        rc = deny(err, "it is for the whole bucket");
    }
done:
    if (rc == BERGY_DENIED) {
        bg_error_prefix(err, "the request was not signed");
    }
    return rc;
}
