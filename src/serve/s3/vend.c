/* Vending credentials: AssumeRole with a session policy, by the STS API Reference and MinIO's. */
#include "serve/s3/vend.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/properties.h"
#include "encoding/json.h"
#include "io/auth/aws_sources.h"
#include "io/http/url.h"

#define SETTINGS_KEY "s3"
#define SETTINGS_LIFE_MS (INT64_C(24) * 3600 * 1000)
#define STS_PAUSE_US (INT64_C(60) * 1000000)
/* MinIO wants a well-formed role, and ignores it. */
#define ANY_ROLE "arn:minio:iam:::role/bergy"

static void destroy_s3(struct bg_ref *ref)
{
    struct bg_own_s3 *s3 = (struct bg_own_s3 *)ref;

    bg_lease_dispose(&s3->aws.lease);
    bg_arena_dispose(&s3->arena);
    bg_free(s3);
}

static bergy_status configure(const struct bg_serve *serve, struct bg_own_s3 *s3, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_aws_region(&s3->aws, &s3->arena, &s3->region, err));
    s3->region = s3->region != NULL ? s3->region : "us-east-1";
    BG_TRY(bg_aws_endpoint(&s3->aws, "s3", "s3.endpoint", &s3->arena, &s3->endpoint, err));
    if (s3->endpoint != NULL && bg_url_split(s3->endpoint).scheme.len == 0) {
        s3->endpoint = bg_arena_printf(&s3->arena, "https://%s", s3->endpoint);
        BG_TRY(bg_allocated(s3->endpoint, err));
    }
    if (s3->endpoint == NULL && serve->options.vend_role_arn == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_aws_endpoint(&s3->aws, "sts", "bergy.sts.endpoint", &s3->arena, &s3->sts_url, err));
    /* Other stores have STS at their own address. Their keys must not be sent to AWS. */
    if (s3->sts_url == NULL && s3->endpoint != NULL &&
        strstr(s3->endpoint, ".amazonaws.com") == NULL) {
        s3->sts_url = s3->endpoint;
    } else if (s3->sts_url == NULL && serve->options.vend_role_arn != NULL) {
        s3->sts_url = bg_arena_printf(&s3->arena, "https://sts.%s.%s/", s3->region,
                                      bg_aws_domain(s3->region));
        BG_TRY(bg_allocated(s3->sts_url, err));
    }
done:
    return rc;
}

bergy_status bg_own_s3_get(struct bg_serve *serve, struct bg_own_s3 **out, bergy_error *err)
{
    *out = (struct bg_own_s3 *)bg_cache_get(&serve->access, bg_str_c(SETTINGS_KEY));
    if (*out != NULL) {
        return BERGY_OK;
    }
    struct bg_own_s3 *s3 = BG_NEW(struct bg_own_s3);
    if (s3 == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&s3->ref, destroy_s3);
    s3->aws = (struct bg_aws){ bergy_io_properties(bergy_catalog_io(serve->catalog)), "s3",
                               .http = serve->http };
    bergy_status rc = configure(serve, s3, err);
    if (rc != BERGY_OK) {
        bg_ref_release(&s3->ref);
        return bg_error_recast(err, rc, rc, BERGY_IO);
    }
    bg_cache_put(&serve->access, bg_str_c(SETTINGS_KEY), &s3->ref, sizeof *s3, SETTINGS_LIFE_MS);
    *out = s3;
    return BERGY_OK;
}

bergy_status bg_own_s3_credentials(struct bg_own_s3 *s3, struct bg_arena *arena,
                                   struct bg_credentials *out, bergy_error *err)
{
    bergy_status rc =
        bg_lease_get(&s3->aws.lease, bg_aws_find_credentials, &s3->aws, arena, out, err);
    return rc == BERGY_OK ? rc : bg_error_recast(err, rc, rc, BERGY_IO);
}

bool bg_own_s3_is_path_style(const struct bg_own_s3 *s3)
{
    const char *in_host = bg_property_text(s3->aws.properties, "s3.force-virtual-addressing", "");
    const char *usual = bg_str_is_fold(bg_str_c(in_host), "true") ? "false" : "true";

    return bg_str_is_fold(
        bg_str_c(bg_property_text(s3->aws.properties, "s3.path-style-access", usual)), "true");
}

struct bg_str bg_s3_path_of(struct bg_served_folder folder)
{
    struct bg_str scheme = bg_str_c("s3://");
    return bg_str_starts_with(folder.place, scheme) ? bg_str_from(folder.place, scheme.len)
                                                    : bg_str_c("");
}

/* Opens a statement. `actions` is JSON, and `ending` follows the path in the resource. */
static void begin_statement(struct bg_buf *out, const char *effect, const char *actions,
                            const char *partition, struct bg_str path, const char *ending)
{
    struct bg_buf resource = { 0 };

    bg_buf_printf(&resource, "arn:%s:s3:::", partition);
    bg_buf_append_str(&resource, path);
    bg_buf_append_text(&resource, ending);
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "Effect", effect);
    bg_json_begin_value(out, "Action");
    bg_buf_printf(out, "[%s]", actions);
    bg_json_put_str(out, "Resource", bg_buf_view(&resource));
    bg_buf_dispose_into(&resource, out);
}

static void put_listing(struct bg_buf *out, const char *partition, struct bg_str path)
{
    const uint8_t *slash = memchr(path.data, '/', path.len);
    struct bg_str bucket =
        bg_str_of(path.data, slash != NULL ? (size_t)(slash - path.data) : path.len);
    struct bg_buf prefix = { 0 };

    bg_buf_append_str(&prefix, bg_str_from(path, BG_MIN(bucket.len + 1, path.len)));
    bg_buf_append_text(&prefix, slash != NULL ? "/*" : "*");
    begin_statement(out, "Allow", "\"s3:ListBucket\"", partition, bucket, "");
    bg_json_begin_object(out, "Condition");
    bg_json_begin_object(out, "StringLike");
    bg_json_put_str(out, "s3:prefix", bg_buf_view(&prefix));
    bg_json_end_object(out);
    bg_json_end_object(out);
    bg_json_end_object(out);
    begin_statement(out, "Allow", "\"s3:GetBucketLocation\"", partition, bucket, "");
    bg_json_end_object(out);
    bg_buf_dispose_into(&prefix, out);
}

/* A client that could write a metadata file could make that name another table's folder. */
static void put_folder(struct bg_buf *out, const char *partition, struct bg_str path,
                       bool may_write)
{
    begin_statement(out, "Allow",
                    may_write ? "\"s3:GetObject\",\"s3:PutObject\",\"s3:PutObjectTagging\","
                                "\"s3:DeleteObject\",\"s3:AbortMultipartUpload\""
                              : "\"s3:GetObject\"",
                    partition, path, "/*");
    bg_json_end_object(out);
    if (may_write) {
        begin_statement(out, "Deny", "\"s3:PutObject\"", partition, path, "/*metadata.json*");
        bg_json_end_object(out);
    }
    put_listing(out, partition, path);
}

/* A bucket that is encrypted with a KMS key needs that too, but only on S3's behalf. */
static void put_kms(struct bg_buf *out)
{
    bg_json_begin_value(out, NULL);
    bg_buf_append_text(
        out, "{\"Effect\":\"Allow\",\"Action\":[\"kms:Decrypt\",\"kms:GenerateDataKey\"],"
             "\"Resource\":\"*\",\"Condition\":{\"StringLike\":{\"kms:ViaService\":\"s3.*\"}}}");
}

/* False if a folder's name holds a character that is a wildcard or a variable in a policy. */
static bool put_policy(struct bg_buf *out, const struct bg_own_s3 *s3,
                       const struct bg_s3_scope *scope)
{
    const char *partition = strncmp(s3->region, "cn-", 3) == 0       ? "aws-cn"
                            : strncmp(s3->region, "us-gov-", 7) == 0 ? "aws-us-gov"
                                                                     : "aws";

    bg_buf_append_text(out, "{\"Version\":\"2012-10-17\",\"Statement\":[");
    for (size_t i = 0; i < bg_folder_count(scope->folders); i++) {
        struct bg_served_folder folder = bg_folder_at(scope->folders, i);
        if (bg_s3_path_of(folder).len == 0) {
            continue;
        }
        if (strpbrk(folder.location, "*?$") != NULL) {
            return false;
        }
        put_folder(out, partition, bg_s3_path_of(folder), scope->may_write);
    }
    if (strstr(s3->sts_url, ".amazonaws.com") != NULL) {
        put_kms(out);
    }
    bg_buf_append_text(out, "]}");
    return true;
}

struct vended {
    struct bg_ref ref;
    struct bg_arena arena;
    struct bg_credentials credentials;
};

static void destroy_vended(struct bg_ref *ref)
{
    struct vended *vended = (struct vended *)ref;

    bg_arena_dispose(&vended->arena);
    bg_free(vended);
}

static bergy_status ask_sts(struct bg_serve *serve, struct bg_own_s3 *s3, const char *client,
                            const char *policy, struct vended *out, bergy_error *err)
{
    const char *arn = serve->options.vend_role_arn;
    struct bg_arena arena = { 0 };
    struct bg_aws_role role = { s3->sts_url,
                                s3->region,
                                arn != NULL ? arn : ANY_ROLE,
                                .session_name = bg_arena_printf(&arena, "bergy-%.58s", client),
                                .duration_seconds = "3600",
                                .policy = policy };
    bergy_status rc;

    BG_TRY(bg_allocated(role.session_name, err));
    BG_TRY(bg_own_s3_credentials(s3, &arena, &role.caller, err));
    BG_TRY(bg_aws_assume_role(serve->http, &role, &out->arena, &out->credentials, err));
    if (out->credentials.token == NULL ||
        strcmp(out->credentials.secret, role.caller.secret) == 0) {
        rc = bg_fail(err, BERGY_IO, "STS gave credentials that are not temporary");
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

/* Leaves `*out` NULL for a store that seems to have no STS. Its requests are signed instead. */
static bergy_status fetch(struct bg_serve *serve, struct bg_own_s3 *s3, const char *client,
                          const char *policy, struct vended **out, bergy_error *err)
{
    struct vended *vended = BG_NEW(struct vended);

    if (vended == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&vended->ref, destroy_vended);
    bergy_status rc = ask_sts(serve, s3, client, policy, vended, err);
    if (rc == BERGY_OK) {
        s3->sts_has_worked = true;
        *out = vended;
        return BERGY_OK;
    }
    bg_ref_release(&vended->ref);
    if (rc == BERGY_NO_MEMORY || s3->sts_has_worked || serve->options.vend_role_arn != NULL) {
        return bg_error_recast(err, rc, rc, BERGY_IO);
    }
    s3->sts_paused_until_us = bg_steady_us() + STS_PAUSE_US;
    bg_error_prefix(err, "clients get remote signing, and no credentials");
    bg_serve_log_own(serve, "vend", (bergy_identifier){ 0 }, true, err->message);
    return BERGY_OK;
}

static bergy_status copy_out(const struct bg_credentials *from, struct bg_arena *arena,
                             struct bg_credentials *out, bergy_error *err)
{
    *out = (struct bg_credentials){ bg_arena_strdup(arena, from->id),
                                    bg_arena_strdup(arena, from->secret),
                                    bg_arena_strdup(arena, from->token),
                                    .expires_ms = from->expires_ms };
    return bg_allocated(out->id != NULL && out->secret != NULL ? out->token : NULL, err);
}

bergy_status bg_vend(struct bg_serve *serve, struct bg_own_s3 *s3, const struct bg_s3_scope *scope,
                     struct bg_arena *arena, struct bg_credentials *out, bergy_error *err)
{
    struct vended *vended = NULL;
    struct bg_buf key = { 0 };
    bergy_status rc = BERGY_OK;

    *out = (struct bg_credentials){ 0 };
    bg_buf_printf(&key, "%s ", scope->client);
    size_t policy_at = key.len;
    if (s3->sts_url == NULL || bg_steady_us() < s3->sts_paused_until_us ||
        !put_policy(&key, s3, scope)) {
        goto done;
    }
    const char *text = bg_buf_text(&key);
    BG_TRY(bg_buf_status(&key, err));
    vended = (struct vended *)bg_cache_get(&serve->access, bg_buf_view(&key));
    if (vended == NULL) {
        BG_TRY(fetch(serve, s3, scope->client, text + policy_at, &vended, err));
        if (vended != NULL) {
            bg_cache_put(&serve->access, bg_buf_view(&key), &vended->ref, vended->arena.total_bytes,
                         (vended->credentials.expires_ms - bg_now_ms()) / 4);
        }
    }
    BG_TRY(vended != NULL ? copy_out(&vended->credentials, arena, out, err) : BERGY_OK);
done:
    bg_ref_release((struct bg_ref *)vended);
    bg_buf_dispose(&key);
    return rc;
}
