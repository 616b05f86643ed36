/* Sending requests to a REST catalog and reading its errors, by the OpenAPI description. */
#include "catalog/rest/client.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/properties.h"
#include "catalog/identifier.h"
#include "io/auth/fetch.h"
#include "io/grant.h"
#include "io/http/url.h"
#include "io/location.h"
#include "io/setting_keys.h"
#include "io/settings.h"

#define MAX_RENEWALS 2
#define DELEGATION "X-Iceberg-Access-Delegation"

bool bg_rest_offers(const struct bg_rest *rest, const char *route)
{
    const char *views = bg_property_text(rest->properties, "view-endpoints-supported", "");

    for (size_t i = 0; rest->endpoints != NULL && i < rest->endpoints->count; i++) {
        const struct bg_json *endpoint = &rest->endpoints->items[i];
        if (endpoint->kind == BG_JSON_STRING && strcmp(endpoint->text, route) == 0) {
            return true;
        }
    }
    /*
     * A server that lists no endpoints has only the spec's default routes, and none that came
     * later.
     */
    return rest->endpoints == NULL && strstr(route, "{table}/") == NULL &&
           strstr(route, "register-view") == NULL &&
           (strstr(route, "/views") == NULL || bg_str_is_fold(bg_str_c(views), "true"));
}

/* Escapes a segment of dots alone, which a proxy would take for `.` or `..`. */
static void append_segment(struct bg_buf *out, const char *text)
{
    if (text[strspn(text, ".")] != '\0') {
        bg_url_append_escaped(out, bg_str_c(text));
        return;
    }
    for (; *text != '\0'; text++) {
        bg_buf_append_text(out, "%2E");
    }
}

void bg_rest_append_namespace(struct bg_buf *out, const struct bg_rest *rest, bergy_identifier name)
{
    const char *separator = bg_property_text(rest->properties, "namespace-separator", "%1F");

    for (size_t i = 0; i < name.count; i++) {
        bg_buf_append_text(out, i > 0 ? separator : "");
        append_segment(out, name.parts[i]);
    }
}

static void append_value(struct bg_rest_call *call, struct bg_str variable, bergy_identifier name,
                         bool has_last)
{
    if (bg_str_is(variable, "prefix")) {
        const char *prefix = bg_property_text(call->rest->properties, "prefix", "");
        struct bg_str text = bg_location_trim(prefix + strspn(prefix, "/"));
        call->url.len -= text.len == 0 && call->url.len > 0;
        bg_buf_append_str(&call->url, text);
    } else if (bg_str_is(variable, "namespace")) {
        bg_rest_append_namespace(&call->url, call->rest,
                                 has_last ? bg_identifier_parent(name) : name);
    } else if (bg_has_word("table view", variable)) {
        append_segment(&call->url, bg_identifier_last(name));
    }
}

void bg_rest_aim(struct bg_rest_call *call, const char *route, bergy_identifier name)
{
    bool has_last = strstr(route, "{table}") != NULL || strstr(route, "{view}") != NULL;
    size_t method_len = strcspn(route, " ");

    call->absent_route = bg_rest_offers(call->rest, route) ? NULL : route;
    call->is_rootless = strstr(route, "{namespace}") != NULL && name.count <= (size_t)has_last;
    (void)snprintf(call->method, sizeof call->method, "%.*s", (int)method_len, route);
    bg_buf_append_text(&call->url, call->rest->uri);
    for (const char *at = route + method_len + 1; *at != '\0' && !call->is_rootless; at++) {
        if (*at == '{') {
            size_t len = strcspn(at, "}");
            append_value(call, bg_str_of(at + 1, len - 1), name, has_last);
            at += len;
        } else {
            bg_buf_append_byte(&call->url, (uint8_t)*at);
        }
    }
}

void bg_rest_aim_at(struct bg_rest_call *call, const char *method, const char *base,
                    const char *address)
{
    (void)snprintf(call->method, sizeof call->method, "%s", method);
    if (bg_url_split(address).scheme.len == 0) {
        bg_buf_append_str(&call->url, bg_location_trim(base != NULL ? base : call->rest->uri));
        bg_buf_append_text(&call->url, address[0] == '/' ? "" : "/");
    }
    bg_buf_append_text(&call->url, address);
}

const char *bg_rest_table_token(const struct bg_rest *rest, bergy_properties table)
{
    const char *token = bg_setting(table, "", "token");
    const char *own = bg_setting(rest->properties, "", "token");
    return token != NULL && (own == NULL || strcmp(own, token) != 0) ? token : NULL;
}

static bergy_status sign(void *context, struct bg_http_message *message, bergy_error *err)
{
    struct bg_rest_call *call = context;

    for (size_t i = 0; i < call->headers.count; i++) {
        bg_http_set_header(message, call->headers.items[i].key, call->headers.items[i].value);
    }
    if (call->body.len > 0) {
        bg_http_set_header(message, "Content-Type", "application/json");
    }
    return bg_rest_auth_sign(&call->rest->auth, &call->ticket, message, err);
}

static bool review(void *context, const struct bg_http_response *response)
{
    struct bg_rest_call *call = context;
    bool renews = call->renewals < MAX_RENEWALS &&
                  bg_rest_auth_renew(&call->rest->auth, &call->ticket, response->status);

    call->renewals += renews;
    return renews;
}

static bergy_status status_of(const struct bg_rest_call *call, int code, const char *type)
{
    bool is_namespaces = strstr(type, "NoSuchNamespace") != NULL;
    bool is_tables = strstr(type, "NoSuchTable") != NULL || strstr(type, "NoSuchView") != NULL;

    if (code >= 400 && code < 500 && strstr(type, "NamespaceNotEmpty") != NULL) {
        return BERGY_NOT_EMPTY;
    }
    if (code == 404 && (is_namespaces || is_tables)) {
        return is_namespaces ? BERGY_NO_SUCH_NAMESPACE : BERGY_NO_SUCH_TABLE;
    }
    /*
     * NotFoundException means that the table's metadata file is gone, and not that the name is
     * free.
     */
    if (code == 404 && call->if_missing != BERGY_OK && strcmp(type, "NotFoundException") != 0) {
        return call->if_missing;
    }
    if (code == 409 && call->if_conflict != BERGY_OK) {
        return strstr(type, "AlreadyExists") != NULL ? BERGY_EXISTS : call->if_conflict;
    }
    if (code == 406) {
        return BERGY_UNSUPPORTED;
    }
    return code == 400 || code == 422 ? BERGY_INVALID : bg_http_failure(code);
}

static bergy_status read_failure(struct bg_rest_call *call, const struct bg_http_response *response,
                                 bergy_error *err)
{
    const struct bg_json *json = NULL;
    bool is_json =
        bg_json_parse(bg_buf_view(&response->body), &call->arena, &json, NULL) == BERGY_OK;
    const char *type = bg_json_find_text(bg_json_get(is_json ? json : NULL, "error"), "type");
    int code = response->status;
    bergy_status status = status_of(call, code, type != NULL ? type : "");

    bg_http_describe(response, status, err);
    if (status == BERGY_DENIED && code != 403 && call->rest->lacks_login) {
        bg_error_prefix(err, "this worker's grant has run out, and it has no login: run the job "
                             "again, or for a long one set " BG_SHARE_LOGIN "=true in the catalog");
    } else if (status == BERGY_DENIED) {
        bg_error_prefix(err, code == 403 ? "access is denied" : "authentication failed");
    }
    return status;
}

bergy_status bg_rest_send(struct bg_rest_call *call, bergy_error *err)
{
    struct bg_http_request request = { .method = call->method,
                                       .url = bg_buf_text(&call->url),
                                       .headers = call->rest->headers,
                                       .body = bg_buf_view(&call->body),
                                       .is_repeatable = !call->changes,
                                       .sign = sign,
                                       .review = review,
                                       .context = call };
    struct bg_http_response response = { 0 };
    bergy_status rc;

    if (call->absent_route != NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED, "the server does not offer %s", call->absent_route);
    }
    if (call->is_rootless) {
        return bg_fail(
            err, call->if_missing == BERGY_NO_SUCH_TABLE ? BERGY_NO_SUCH_TABLE : BERGY_INVALID,
            "on a REST catalog a name needs a namespace");
    }
    BG_TRY(bg_buf_status(&call->url, err));
    BG_TRY(bg_buf_status(&call->body, err));
    rc = bg_http_send(call->rest->http, &request, &response, err);
    /* A server that refuses the caller has not looked at the request. */
    response.deliveries -= BG_MIN(call->renewals, response.deliveries);
    call->was_resent = response.deliveries > 1;
    if (rc == BERGY_OK && !bg_http_is_success(&response)) {
        rc = read_failure(call, &response, err);
    } else if (rc == BERGY_OK && response.body.len > 0) {
        rc = bg_json_parse(bg_buf_view(&response.body), &call->arena, &call->answer, err);
    }
    /* A conflict stays one, because a commit then looks whether it met its own first attempt. */
    if (rc != BERGY_OK && rc != BERGY_CONFLICT && call->changes &&
        bg_http_may_have_acted(&response)) {
        rc = bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN);
    }
done:
    bg_http_response_dispose(&response);
    return rc;
}

bergy_status bg_rest_end(struct bg_rest_call *call, bergy_status status, bergy_error *err)
{
    if (status == BERGY_CORRUPT) {
        bg_error_prefix(err, "the server's answer is malformed");
    }
    bg_buf_dispose(&call->url);
    bg_buf_dispose(&call->body);
    bg_arena_dispose(&call->arena);
    return bg_error_recast(err, status, BERGY_CORRUPT, BERGY_IO);
}

static void destroy(struct bg_ref *ref)
{
    struct bg_rest *rest = (struct bg_rest *)ref;

    bergy_io_release(rest->io);
    bg_rest_auth_dispose(&rest->auth);
    bg_http_free(rest->http);
    bg_arena_dispose(&rest->arena);
    bg_free(rest);
}

static bergy_status apply_properties(struct bg_rest *rest, bergy_error *err)
{
    static const bergy_property usual[] = { { "Accept", "application/json" },
                                            { DELEGATION, "vended-credentials" } };
    struct bg_str uri = bg_location_trim(bg_property_text(rest->properties, "uri", ""));
    struct bg_http *http = NULL;
    bergy_properties headers;
    bergy_status rc;

    if (uri.len == 0) {
        return bg_fail(err, BERGY_INVALID, "a REST catalog needs a uri");
    }
    rest->uri = bg_arena_copy(&rest->arena, uri.data, uri.len);
    BG_TRY(bg_allocated(rest->uri, err));
    BG_TRY(bg_http_new(rest->properties, "rest", rest->http, &http, err));
    bg_http_free(rest->http);
    rest->http = http;
    BG_TRY(bg_properties_under(rest->properties, "header.", &rest->arena, &headers, err));
    BG_TRY(bg_properties_merge((bergy_properties){ usual, BG_COUNT(usual) }, headers, &rest->arena,
                               &rest->headers, err));
    BG_TRY(bg_rest_auth_set_up(&rest->auth, rest->properties, rest->uri, http, &rest->arena, err));
done:
    return rc;
}

static bergy_status fetch_config(struct bg_rest *rest, bergy_error *err)
{
    const char *warehouse = bg_setting(rest->properties, "", "warehouse");
    struct bg_rest_call call = { .rest = rest };
    bergy_properties defaults = { 0 };
    bergy_properties overrides = { 0 };
    bergy_status rc;

    bg_rest_aim_at(&call, "GET", NULL, "v1/config");
    if (warehouse != NULL) {
        bg_url_add_parameter(&call.url, "warehouse", warehouse);
    }
    BG_TRY(bg_rest_send(&call, err));
    bg_arena_adopt(&rest->arena, &call.arena);
    BG_TRY(bg_json_get_properties(call.answer, "defaults", &rest->arena, &defaults, err));
    BG_TRY(bg_json_get_properties(call.answer, "overrides", &rest->arena, &overrides, err));
    BG_TRY(bg_json_get_kind(call.answer, "endpoints", BG_OPTIONAL, BG_JSON_ARRAY, &rest->endpoints,
                            err));
    rest->endpoints =
        rest->endpoints != NULL && rest->endpoints->count > 0 ? rest->endpoints : NULL;
    BG_TRY(bg_properties_merge(defaults, rest->properties, &rest->arena, &rest->properties, err));
    BG_TRY(bg_properties_merge(rest->properties, overrides, &rest->arena, &rest->properties, err));
done:
    return bg_rest_end(&call, rc, err);
}

bergy_status bg_rest_new(bergy_properties properties, struct bg_rest **out, bergy_error *err)
{
    struct bg_rest *rest = BG_NEW(struct bg_rest);
    bergy_status rc;

    if (rest == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&rest->ref, destroy);
    BG_TRY(bg_properties_merge(properties, (bergy_properties){ 0 }, &rest->arena, &rest->properties,
                               err));
    BG_TRY(apply_properties(rest, err));
    *out = (struct bg_rest *)bg_ref_retain(&rest->ref);
done:
    bg_ref_release(&rest->ref);
    return rc;
}

bergy_status bg_rest_open(bergy_properties properties, bergy_io *io, struct bg_rest **out,
                          bergy_error *err)
{
    struct bg_rest *rest = NULL;
    bergy_status rc;

    BG_TRY(bg_rest_new(properties, &rest, err));
    BG_TRY(fetch_config(rest, err));
    BG_TRY(bg_settings_admit(rest->properties, "rest", err));
    BG_TRY(apply_properties(rest, err));
    BG_TRY(bg_io_with_grant(io, &(struct bg_grant){ .config = rest->properties }, &rest->io, err));
    *out = (struct bg_rest *)bg_ref_retain(&rest->ref);
done:
    bg_ref_release((struct bg_ref *)rest);
    return rc;
}
