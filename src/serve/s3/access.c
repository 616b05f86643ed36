/* The spec's `config`, StorageCredential and RemoteSigningConfig, for S3. */
#include "serve/s3/access.h"

#include <inttypes.h>

#include "base/properties.h"
#include "io/http/url.h"
#include "serve/guard/placement.h"

#define STAGED_LIFE_MS 60000
#define DROPPED_LIFE_MS 600000

/* The server's keys are for its own storage. A federated table's, or an upstream grant, are not. */
static bool is_ours_to_give(const struct bg_serve *serve, const bergy_table *table)
{
    bergy_properties own = bergy_io_properties(bergy_catalog_io(serve->catalog));

    return (table == NULL || bergy_io_properties(table->state.io).items == own.items) &&
           !bg_str_is_fold(bg_str_c(bg_property_text(own, "s3.anonymous", "")), "true");
}

/* `table` is NULL for one that is staged. Leaves `out->s3` NULL if there is nothing to give. */
static bergy_status open_access(struct bg_request *request, const bergy_table *table,
                                const struct bg_folder_list *folders, struct bg_access *out,
                                bergy_error *err)
{
    bool is_on_s3 = false;

    out->scope = (struct bg_s3_scope){
        bg_caller_name(&request->caller), folders,
        .may_write = !request->serve->options.read_only && (table == NULL || !table->is_sealed) &&
                     bg_caller_may(&request->caller, BERGY_RIGHT_WRITE, request->space)
    };
    for (size_t i = 0; i < bg_folder_count(folders); i++) {
        is_on_s3 |= bg_s3_path_of(bg_folder_at(folders, i)).len > 0;
    }
    return is_on_s3 && is_ours_to_give(request->serve, table)
               ? bg_own_s3_get(request->serve, &out->s3, err)
               : BERGY_OK;
}

void bg_access_dispose(struct bg_access *access)
{
    bg_served_table_release(access->served);
    bg_buf_dispose(&access->staged.items);
    bg_ref_release((struct bg_ref *)access->s3);
}

/* A staged table is in no catalog, so its routes carry its folders. They are judged at each use. */
static void put_route(struct bg_buf *out, const char *key, const struct bg_request *request,
                      const char *ending, const struct bg_folder_list *staged)
{
    struct bg_buf path = { 0 };

    bg_buf_append_text(&path, "v1/namespaces/");
    for (size_t i = 0; i < request->space.count; i++) {
        bg_buf_append_text(&path, i > 0 ? "%1F" : "");
        bg_url_append_escaped(&path, bg_str_c(request->space.parts[i]));
    }
    bg_buf_append_text(&path, "/tables/");
    bg_url_append_escaped(&path, bg_str_c(bg_identifier_last(request->name)));
    bg_buf_append_text(&path, ending);
    for (size_t i = 0; staged != NULL && i < bg_folder_count(staged); i++) {
        bg_url_add_parameter(&path, "staged", bg_folder_at(staged, i).location);
    }
    bg_json_put_str(out, key, bg_buf_view(&path));
    bg_buf_dispose_into(&path, out);
}

/* Only what is no secret. A customer's own key for encryption is one. */
static void put_settings(struct bg_buf *out, const struct bg_own_s3 *s3)
{
    bergy_properties own = s3->aws.properties;
    const char *encryption = bg_property_text(own, "s3.sse.type", "");
    const char *key = bergy_properties_get(own, "s3.sse.key");

    bg_json_put_text(out, "client.region", s3->region);
    bg_json_put_text(out, "s3.region", s3->region);
    if (s3->endpoint != NULL) {
        bg_json_put_text(out, "s3.endpoint", s3->endpoint);
        bg_json_put_text(out, "s3.path-style-access",
                         bg_own_s3_is_path_style(s3) ? "true" : "false");
    }
    if (bg_has_word("s3 kms dsse-kms", bg_str_c(encryption))) {
        bg_json_put_text(out, "s3.sse.type", encryption);
    }
    if (bg_has_word("kms dsse-kms", bg_str_c(encryption)) && key != NULL) {
        bg_json_put_text(out, "s3.sse.key", key);
    }
}

static void put_keys(struct bg_buf *out, const struct bg_credentials *credentials)
{
    bg_json_put_text(out, "s3.access-key-id", credentials->id);
    bg_json_put_text(out, "s3.secret-access-key", credentials->secret);
    bg_json_put_text(out, "s3.session-token", credentials->token);
    bg_json_begin_value(out, "s3.session-token-expires-at-ms");
    bg_buf_printf(out, "\"%" PRId64 "\"", credentials->expires_ms);
}

/* Java's client takes one entry alone when it renews, so several folders share the prefix "s3". */
static void put_credentials(struct bg_buf *out, const struct bg_access *access,
                            const struct bg_credentials *credentials)
{
    const struct bg_folder_list *folders = access->scope.folders;

    bg_json_begin_array(out, "storage-credentials");
    if (credentials->id != NULL) {
        bg_json_begin_object(out, NULL);
        bg_json_put_text(out, "prefix",
                         bg_folder_count(folders) == 1 ? bg_folder_at(folders, 0).location : "s3");
        bg_json_begin_object(out, "config");
        put_settings(out, access->s3);
        put_keys(out, credentials);
        bg_json_end_object(out);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

/* PyIceberg signs only through fsspec. */
static void put_signing(struct bg_buf *out, const struct bg_request *request,
                        const struct bg_folder_list *staged)
{
    bg_json_put_text(out, "s3.remote-signing-enabled", "true");
    bg_json_put_text(out, "s3.signer", "S3V4RestSigner");
    put_route(out, "s3.signer.endpoint", request, "/sign", staged);
    put_route(out, "signer.endpoint", request, "/sign", staged);
    bg_json_put_text(out, "py-io-impl", "pyiceberg.io.fsspec.FsspecFileIO");
}

/* Credentials cost no request for each file, so they are given unless only signing is asked for. */
static bool wants_only_signing(const struct bg_request *request)
{
    const char *asked = bg_request_header(request, "X-Iceberg-Access-Delegation");
    return asked != NULL && strstr(asked, "remote-signing") != NULL &&
           strstr(asked, "vended-credentials") == NULL;
}

bergy_status bg_access_put(struct bg_request *request, const bergy_table *table,
                           const struct bg_folder_list *folders, struct bg_buf *out,
                           bergy_error *err)
{
    const struct bg_folder_list *staged =
        table->state.metadata->file_location == NULL ? folders : NULL;
    struct bg_credentials credentials = { 0 };
    struct bg_access access = { 0 };
    bergy_status rc;

    BG_TRY(open_access(request, table, folders, &access, err));
    if (access.s3 != NULL && !wants_only_signing(request)) {
        BG_TRY(
            bg_vend(request->serve, access.s3, &access.scope, &request->arena, &credentials, err));
    }
    bg_json_begin_object(out, "config");
    if (access.s3 != NULL) {
        put_settings(out, access.s3);
    }
    if (credentials.id != NULL) {
        put_keys(out, &credentials);
        put_route(out, "client.refresh-credentials-endpoint", request, "/credentials", staged);
    } else if (access.s3 != NULL) {
        put_signing(out, request, staged);
    }
    bg_json_end_object(out);
    if (credentials.id != NULL) {
        put_credentials(out, &access, &credentials);
    }
    BG_TRY(bg_buf_status(out, err));
done:
    bg_access_dispose(&access);
    return rc;
}

static bergy_status add_staged(struct bg_request *request, struct bg_str escaped, bool is_judged,
                               struct bg_folder_list *out, bergy_error *err)
{
    struct bg_served_folder folder;
    const char *location = NULL;
    bergy_status rc;

    BG_TRY(bg_request_unescape(request, escaped, true, &location, err));
    if (!is_judged) {
        return bg_place_folder(request, request->name, location, out, err);
    }
    if (location[0] != '\0') {
        BG_TRY(bg_served_folder_of(location, &request->arena, &folder, err));
        bg_folders_add(out, folder);
        BG_TRY(bg_buf_status(&out->items, err));
    }
done:
    return rc;
}

/* Judging a folder takes listings, which are too slow for each request that is signed. */
static bergy_status find_staged(struct bg_request *request, struct bg_folder_list *out,
                                bergy_error *err)
{
    struct bg_serve *serve = request->serve;
    const char *key = bg_arena_printf(&request->arena, "%s %s", bg_caller_name(&request->caller),
                                      request->target);
    struct bg_ref *verdict = key != NULL ? bg_cache_get(&serve->access, bg_str_c(key)) : NULL;
    struct bg_str query = request->query;
    bergy_status rc;

    BG_TRY(bg_allocated(key, err));
    for (struct bg_str name, value; bg_url_next_parameter(&query, &name, &value);) {
        BG_TRY(bg_str_is(name, "staged") ? add_staged(request, value, verdict != NULL, out, err)
                                         : BERGY_OK);
    }
    if (verdict == NULL) {
        bg_cache_put(&serve->access, bg_str_c(key), &serve->roots->fence.ref, 0, STAGED_LIFE_MS);
    }
done:
    bg_ref_release(verdict);
    return rc;
}

/* No name starts with that byte, which is not UTF-8. */
static const char *dropped_key(struct bg_request *request)
{
    struct bg_buf key = { 0 };

    bg_buf_printf(&key, "\xFF%s:", bg_caller_name(&request->caller));
    bg_identifier_format(&key, request->name);
    return bg_arena_take(&request->arena, &key);
}

bergy_status bg_access_drop_table(struct bg_request *request, bergy_error *err)
{
    struct bg_serve *serve = request->serve;
    struct bg_served_table *served = NULL;
    const char *key = dropped_key(request);
    bool is_on_s3 = false;

    for (size_t i = 0; i < serve->roots->count; i++) {
        is_on_s3 |= bg_s3_path_of(serve->roots->items[i]).len > 0;
    }
    bool is_loaded =
        is_on_s3 && key != NULL &&
        bg_request_load(request, request->name, BERGY_RIGHT_WRITE, &served, err) == BERGY_OK;
    bergy_status rc = bergy_catalog_drop_table(serve->catalog, request->name, err);
    if (rc == BERGY_OK && is_loaded && served->table->alias == NULL) {
        bg_cache_put(&serve->tables, bg_str_c(key), &served->ref, bg_served_table_bytes(served),
                     DROPPED_LIFE_MS);
    }
    bg_served_table_release(served);
    return rc;
}

bergy_status bg_access_find(struct bg_request *request, struct bg_access *out, bergy_error *err)
{
    const char *staged = NULL;
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, request->query, "staged", &staged, err));
    rc = bg_request_load(request, request->name, BERGY_RIGHT_READ, &out->served, err);
    const char *key = rc == BERGY_NO_SUCH_TABLE && staged == NULL ? dropped_key(request) : NULL;
    if (key != NULL) {
        out->served =
            (struct bg_served_table *)bg_cache_get(&request->serve->tables, bg_str_c(key));
        rc = out->served != NULL ? BERGY_OK : rc;
    }
    if (rc == BERGY_OK) {
        return open_access(request, out->served->table, &out->served->own, out, err);
    }
    if (rc == BERGY_NO_SUCH_TABLE && staged != NULL && !request->serve->options.read_only) {
        BG_TRY(bg_request_need(request, BERGY_RIGHT_WRITE, request->space, err));
        BG_TRY(find_staged(request, &out->staged, err));
        BG_TRY(open_access(request, NULL, &out->staged, out, err));
    }
done:
    return rc;
}

bergy_status bg_serve_credentials(struct bg_request *request, bergy_error *err)
{
    struct bg_credentials credentials = { 0 };
    struct bg_access access = { 0 };
    bergy_status rc;

    BG_TRY(bg_access_find(request, &access, err));
    if (access.s3 != NULL) {
        BG_TRY(
            bg_vend(request->serve, access.s3, &access.scope, &request->arena, &credentials, err));
    }
    bg_json_begin_object(&request->answer.own, NULL);
    put_credentials(&request->answer.own, &access, &credentials);
    bg_json_end_object(&request->answer.own);
done:
    bg_access_dispose(&access);
    return rc;
}
