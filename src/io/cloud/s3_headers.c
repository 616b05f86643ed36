/* The headers by which S3 encrypts, tags and stores a file, from Java's and PyIceberg's keys. */
#include "base/properties.h"
#include "io/cloud/bucket.h"
#include "io/http/url.h"
#include "io/settings.h"

#define SSE "x-amz-server-side-encryption"
#define MAX_HEADERS 8

static const struct scheme {
    const char *type;      /* As s3.sse.type has it. */
    const char *algorithm; /* As the header has it, and so s3.server-side-encryption. */
    bool is_kms;
} SCHEMES[] = {
    { "none", NULL, false },
    { "custom", NULL, false },
    { "s3", "AES256", false },
    { "kms", "aws:kms", true },
    { "dsse-kms", "aws:kms:dsse", true },
};

static const char *setting(const struct bg_bucket *bucket, const char *names)
{
    return bg_setting(bucket->properties, "s3", names);
}

/* The one that both spellings allow. Each may be NULL. */
static bergy_status find_scheme(const char *type, const char *algorithm, const struct scheme **out,
                                bergy_error *err)
{
    for (*out = SCHEMES; *out < SCHEMES + BG_COUNT(SCHEMES); ++*out) {
        if ((type == NULL || bg_has_word((*out)->type, bg_str_c(type))) &&
            (algorithm == NULL || bg_has_word((*out)->algorithm, bg_str_c(algorithm)))) {
            return BERGY_OK;
        }
    }
    if (algorithm == NULL) {
        return bg_fail(err, BERGY_INVALID, "s3.sse.type must be none, s3, kms, dsse-kms or custom");
    }
    return bg_fail(err, BERGY_INVALID,
                   "s3.server-side-encryption must be AES256, aws:kms or aws:kms:dsse%s",
                   type != NULL ? ", and agree with s3.sse.type" : "");
}

/* A key that would not be used is refused. `*key` may come out NULL. */
static bergy_status find_encryption(const struct bg_bucket *bucket, const struct scheme **scheme,
                                    const char **key, bergy_error *err)
{
    const char *type = setting(bucket, "s3.sse.type");
    const char *algorithm = setting(bucket, "s3.server-side-encryption");
    const char *kms_key = setting(bucket, "s3.sse-kms-key-id");
    bool is_unsaid = type == NULL && algorithm == NULL;
    bergy_status rc;

    *key = setting(bucket, "s3.sse.key s3.sse-kms-key-id");
    if (is_unsaid && kms_key == NULL && *key != NULL) {
        return bg_fail(err, BERGY_INVALID, "s3.sse.key needs s3.sse.type: kms, dsse-kms or custom");
    }
    BG_TRY(find_scheme(is_unsaid && kms_key != NULL ? "kms" : type, algorithm, scheme, err));
    if (kms_key != NULL && (!(*scheme)->is_kms || strcmp(kms_key, *key) != 0)) {
        rc = bg_fail(err, BERGY_INVALID,
                     "s3.sse-kms-key-id needs encryption by KMS, and no other key in s3.sse.key");
    }
done:
    return rc;
}

/* `*out` is NULL if there are none. */
static bergy_status format_tags(struct bg_bucket *bucket, const char **out, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bergy_properties tags;
    bergy_status rc;

    BG_TRY(bg_properties_under(bucket->properties, "s3.write.tags.", &bucket->arena, &tags, err));
    for (size_t i = 0; i < tags.count; i++) {
        bg_buf_append_text(&text, i > 0 ? "&" : "");
        bg_url_append_escaped(&text, bg_str_c(tags.items[i].key));
        bg_buf_append_byte(&text, '=');
        bg_url_append_escaped(&text, bg_str_c(tags.items[i].value));
    }
    if (tags.count > 0) {
        *out = bg_arena_take(&bucket->arena, &text);
        BG_TRY(bg_allocated(*out, err));
    }
done:
    bg_buf_dispose(&text);
    return rc;
}

static void add(bergy_properties *headers, const char *name, const char *value)
{
    if (value != NULL) {
        ((bergy_property *)headers->items)[headers->count++] = (bergy_property){ name, value };
    }
}

/* A customer's own key goes with reads and parts too, so those headers lead the list. */
bergy_status bg_s3_choose_headers(struct bg_bucket *bucket, bergy_error *err)
{
    bergy_properties headers = { BG_ARENA_ARRAY(&bucket->arena, bergy_property, MAX_HEADERS), 0 };
    const struct scheme *scheme = NULL;
    const char *key = NULL;
    const char *tags = NULL;
    bergy_status rc;

    BG_TRY(bg_allocated(headers.items, err));
    BG_TRY(find_encryption(bucket, &scheme, &key, err));
    BG_TRY(format_tags(bucket, &tags, err));
    if (strcmp(scheme->type, "custom") == 0) {
        add(&headers, SSE "-customer-algorithm", "AES256");
        add(&headers, SSE "-customer-key", key);
        add(&headers, SSE "-customer-key-MD5", setting(bucket, "s3.sse.md5"));
    }
    bucket->read_headers = headers;
    add(&headers, SSE, scheme->algorithm);
    add(&headers, SSE "-aws-kms-key-id", scheme->is_kms ? key : NULL);
    add(&headers, "x-amz-acl", setting(bucket, "s3.acl"));
    add(&headers, "x-amz-storage-class", setting(bucket, "s3.write.storage-class"));
    add(&headers, "x-amz-tagging", tags);
    bucket->write_headers = headers;
done:
    return rc;
}
