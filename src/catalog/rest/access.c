/*
 * Vended credentials and remote signing (OpenAPI description: StorageCredential,
 * RemoteSigningConfig and RemoteSignRequest).
 */
#include "catalog/rest/access.h"

#include "base/alloc.h"
#include "base/properties.h"
#include "catalog/identifier.h"
#include "io/http/url.h"
#include "io/setting_keys.h"
#include "io/settings.h"

#define CREDENTIALS_ROUTE "GET" BG_REST_TABLE "/credentials"
#define REFRESH_ADDRESSES                                                                          \
    "client.refresh-credentials-endpoint gcs.oauth2.refresh-credentials-endpoint "                 \
    "adls.refresh-credentials-endpoint"

static void destroy(void *context)
{
    struct bg_rest_access *access = context;

    bg_ref_release(&access->rest->ref);
    bg_arena_dispose(&access->arena);
    bg_free(access);
}

static struct bg_rest_call start_call(const struct bg_rest_access *access)
{
    return (struct bg_rest_call){ .rest = access->rest,
                                  .ticket = { .table_token = bg_rest_table_token(
                                                  access->rest, access->properties) } };
}

/* With `with_config`, the answer's `config` serves the locations that no credential covers. */
static bergy_status read_vended(const struct bg_json *answer, bool with_config,
                                struct bg_arena *arena, struct bg_vended_list *out,
                                bergy_error *err)
{
    const struct bg_json *list = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_kind(answer, "storage-credentials", BG_OPTIONAL, BG_JSON_ARRAY, &list, err));
    size_t count = list != NULL ? list->count : 0;
    struct bg_vended *items = BG_ARENA_ARRAY(arena, struct bg_vended, count + 1);
    list = list != NULL ? bg_json_copy(list, arena) : NULL;
    BG_TRY(bg_allocated(count > 0 && list == NULL ? NULL : items, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_json_get_text(&list->items[i], "prefix", BG_REQUIRED, &items[i].prefix, err));
        BG_TRY(bg_json_get_properties(&list->items[i], "config", arena, &items[i].config, err));
    }
    items[count].prefix = "";
    if (with_config) {
        BG_TRY(bg_json_get_properties(answer, "config", arena, &items[count].config, err));
    }
    *out = (struct bg_vended_list){ items, count + with_config };
done:
    return rc;
}

/* A server with no route for credentials gives new ones with each load of the table. */
void bg_rest_aim_at_renewal(struct bg_rest_call *call, const struct bg_rest_access *access)
{
    const char *address = bg_setting(access->properties, "", REFRESH_ADDRESSES);

    if (address != NULL) {
        bg_rest_aim_at(call, "GET", NULL, address);
    } else if (bg_rest_offers(access->rest, CREDENTIALS_ROUTE)) {
        bg_rest_aim(call, CREDENTIALS_ROUTE, access->table);
    } else {
        bg_rest_aim(call, "GET" BG_REST_TABLE, access->table);
    }
    if (access->plan_id != NULL) {
        bg_url_add_parameter(&call->url, "planId", access->plan_id);
    }
}

static bergy_status refresh(void *context, struct bg_arena *arena, struct bg_vended_list *out,
                            bergy_error *err)
{
    const struct bg_rest_access *access = context;
    struct bg_rest_call call = start_call(access);
    bergy_status rc;

    bg_rest_aim_at_renewal(&call, access);
    BG_TRY(bg_rest_send(&call, err));
    bg_arena_adopt(arena, &call.arena);
    BG_TRY(read_vended(call.answer, true, arena, out, err));
done:
    rc = bg_rest_end(&call, rc, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the catalog did not renew the table's credentials");
    }
    return rc == BERGY_OK || rc == BERGY_NO_MEMORY ? rc : bg_error_recast(err, rc, rc, BERGY_IO);
}

/* Sets the headers of a MultiValuedMap, each with its values joined. Accepts NULL. */
static void set_headers(struct bg_http_message *message, const struct bg_json *map)
{
    for (size_t i = 0; bg_json_is(map, BG_JSON_OBJECT) && i < map->count; i++) {
        const struct bg_json *values = &map->members[i].value;
        struct bg_buf text = { 0 };
        for (size_t at = 0; values->kind == BG_JSON_ARRAY && at < values->count; at++) {
            if (values->items[at].kind == BG_JSON_STRING) {
                bg_buf_printf(&text, "%s%s", at > 0 ? "," : "", values->items[at].text);
            }
        }
        bg_http_set_header(message, (const char *)map->members[i].key.data,
                           bg_arena_take(&message->arena, &text));
    }
}

static void put_sign_request(struct bg_buf *out, const struct bg_rest_access *access,
                             const char *region, const struct bg_http_message *message)
{
    const struct bg_json *properties = bg_json_get(access->signing, "properties");
    bergy_properties headers = bg_http_headers(message);

    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "region", region);
    bg_json_put_text(out, "uri", message->url);
    bg_json_put_text(out, "method", message->method);
    bg_json_begin_object(out, "headers");
    for (size_t i = 0; i < headers.count; i++) {
        bg_json_begin_array(out, headers.items[i].key);
        bg_json_put_text(out, NULL, headers.items[i].value);
        bg_json_end_array(out);
    }
    bg_json_end_object(out);
    if (properties != NULL) {
        bg_json_put(out, "properties", properties);
    }
    /* Only the body of a bulk delete tells which files the request touches. */
    if (bg_str_is(bg_url_split(message->url).query, "delete=")) {
        bg_json_put_str(out, "body", message->body);
    }
    bg_json_end_object(out);
}

void bg_rest_aim_at_signer(struct bg_rest_call *call, const struct bg_rest_access *access)
{
    const char *base = bg_setting(access->properties, "", "signer.uri s3.signer.uri");
    const char *path = bg_setting(access->properties, "", "signer.endpoint s3.signer.endpoint");

    if (base != NULL || path != NULL) {
        bg_rest_aim_at(call, "POST", base, path != NULL ? path : "v1/aws/s3/sign");
    } else {
        bg_rest_aim(call, "POST" BG_REST_TABLE "/sign", access->table);
        call->absent_route = NULL; /* A server that asks for signing has the route. */
    }
}

static bergy_status sign(void *context, const char *region, struct bg_http_message *message,
                         bergy_error *err)
{
    const struct bg_rest_access *access = context;
    struct bg_rest_call call = start_call(access);
    struct bg_http_message to_signer = { 0 };
    const char *url = NULL;
    bergy_status rc;

    bg_rest_aim_at_signer(&call, access);
    put_sign_request(&call.body, access, region, message);
    set_headers(&to_signer, bg_json_get(access->signing, "headers"));
    BG_TRY(bg_buf_status(&to_signer.headers, err));
    call.headers = bg_http_headers(&to_signer);
    BG_TRY(bg_rest_send(&call, err));
    BG_TRY(bg_json_get_text(call.answer, "uri", BG_REQUIRED, &url, err));
    set_headers(message, bg_json_get(call.answer, "headers"));
    message->url = bg_arena_strdup(&message->arena, url);
    BG_TRY(bg_allocated(message->url, err));
done:
    bg_buf_dispose(&to_signer.headers);
    bg_arena_dispose(&to_signer.arena);
    rc = bg_rest_end(&call, rc, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the catalog did not sign the request");
    }
    return rc == BERGY_OK || rc == BERGY_NO_MEMORY ? rc : bg_error_recast(err, rc, rc, BERGY_IO);
}

static bool holds_credentials(bergy_properties config)
{
    bool holds = bg_setting(config, "", "s3.access-key-id gcs.oauth2.token adls.token") != NULL;
    for (size_t i = 0; i < config.count; i++) {
        holds |= bg_str_starts_with(bg_str_c(config.items[i].key), bg_str_c("adls.sas-token"));
    }
    return holds;
}

/* Leaves the grant's `config` and `vended` empty, and `sign` unset, if nothing is granted. */
static bergy_status read_grant(struct bg_rest_access *access, bergy_io *base,
                               const struct bg_json *answer, struct bg_grant *grant,
                               bergy_error *err)
{
    const struct bg_json *signing = bg_json_get(answer, "remote-signing-config");
    const char *signer = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_properties(answer, "config", &access->arena, &grant->config, err));
    BG_TRY(bg_properties_merge(grant->config, (bergy_properties){ 0 }, &access->arena,
                               &grant->config, err));
    BG_TRY(bg_properties_merge(bergy_io_properties(base), grant->config, &access->arena,
                               &access->properties, err));
    BG_TRY(bg_settings_admit(grant->config, "rest", err));
    BG_TRY(read_vended(answer, false, &access->arena, &grant->vended, err));
    if (signing != NULL) {
        access->signing = bg_json_copy(signing, &access->arena);
        BG_TRY(bg_allocated(access->signing, err));
    }
    signer = bg_property_text(access->properties, "s3.signer", "");
    bool signs = signing != NULL || strcmp(signer, "S3V4RestSigner") == 0;
    BG_TRY(bg_setting_bool(access->properties, "", "s3.remote-signing-enabled", &signs, err));
    grant->sign = signs ? sign : NULL;
    grant->refresh = grant->vended.count > 0 || holds_credentials(grant->config) ? refresh : NULL;
done:
    return rc;
}

bergy_status bg_rest_access(struct bg_rest *rest, bergy_io *base, bergy_identifier table,
                            const char *plan_id, const struct bg_json *answer, bergy_io **out,
                            bergy_error *err)
{
    struct bg_rest_access *access = BG_NEW(struct bg_rest_access);
    struct bg_grant grant = { .destroy = destroy, .context = access };
    bergy_status rc;

    *out = NULL;
    if (access == NULL) {
        return bg_no_memory(err);
    }
    access->rest = (struct bg_rest *)bg_ref_retain(&rest->ref);
    BG_TRY(bg_identifier_copy(table, &access->arena, &access->table, err));
    if (plan_id != NULL) {
        access->plan_id = bg_arena_strdup(&access->arena, plan_id);
        BG_TRY(bg_allocated(access->plan_id, err));
    }
    BG_TRY(read_grant(access, base, answer, &grant, err));
    if (grant.config.count > 0 || grant.vended.count > 0 ||
        (grant.sign != NULL && plan_id == NULL)) {
        return bg_io_with_grant(base, &grant, out, err);
    }
    *out = bergy_io_retain(base);
done:
    destroy(access);
    return rc;
}

const struct bg_rest_access *bg_rest_access_of(const struct bg_grant *grant)
{
    return grant->refresh == refresh || grant->sign == sign ? grant->context : NULL;
}
