/*
 * Authenticating to a REST catalog. OAuth 2 uses the client credentials grant (RFC 6749, section
 * 4.4), and fetches a new token before the old one expires.
 */
#include "catalog/rest/auth.h"

#include "base/properties.h"
#include "encoding/base64.h"
#include "io/auth/fetch.h"
#include "io/http/url.h"
#include "io/settings.h"

static const char *setting(const struct bg_rest_auth *auth, const char *names)
{
    return bg_setting(auth->properties, "rest", names);
}

static bool same(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static bergy_status set_up_basic(struct bg_rest_auth *auth, struct bg_arena *arena,
                                 bergy_error *err)
{
    const char *user = setting(auth, "rest.auth.basic.username auth.basic.username");
    const char *password = setting(auth, "rest.auth.basic.password auth.basic.password");
    struct bg_buf pair = { 0 };
    struct bg_buf header = { 0 };

    if (user == NULL || password == NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "set rest.auth.basic.username and rest.auth.basic.password");
    }
    bg_buf_printf(&pair, "%s:%s", user, password);
    bg_buf_append_text(&header, "Basic ");
    bg_base64_encode(&header, bg_buf_view(&pair));
    bg_buf_dispose_into(&pair, &header);
    auth->basic = bg_arena_take(arena, &header);
    return bg_allocated(auth->basic, err);
}

static bergy_status set_up_sigv4(struct bg_rest_auth *auth, struct bg_arena *arena,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    auth->aws.properties = auth->properties;
    auth->aws.service = "rest";
    auth->aws.http = auth->http;
    auth->region = setting(auth, "rest.signing-region rest.sigv4-region");
    if (auth->region == NULL) {
        BG_TRY(bg_aws_region(&auth->aws, arena, &auth->region, err));
    }
    if (auth->region == NULL) {
        rc = bg_fail(err, BERGY_INVALID, "signing needs a region: set rest.signing-region");
    }
done:
    return rc;
}

static bergy_status set_up_tokens(struct bg_rest_auth *auth, const char *uri, bool is_off,
                                  struct bg_arena *arena, bergy_error *err)
{
    const char *url =
        setting(auth, "oauth2-server-uri rest.authorization-url auth.oauth2.token_url");
    const char *token = is_off ? NULL : setting(auth, "token");
    const char *credential = is_off ? NULL : setting(auth, "credential auth.oauth2.client_secret");

    url = url != NULL ? url : "v1/oauth/tokens";
    if (bg_url_split(url).scheme.len == 0) {
        url = bg_arena_printf(arena, "%s/%s", uri, url + (url[0] == '/'));
    }
    if (!same(url, auth->token_url) || !same(token, auth->token) ||
        !same(credential, auth->credential)) {
        bg_lease_dispose(&auth->lease);
        auth->has_tried_token = false;
    }
    auth->token_url = url;
    auth->token = token;
    auth->credential = credential;
    return bg_allocated(url, err);
}

/* The kind of authentication that goes with a signature. */
static bergy_status find_delegate(const struct bg_rest_auth *auth, struct bg_str *type,
                                  bergy_error *err)
{
    const char *given = setting(auth, "rest.auth.sigv4.delegate-auth-type");

    *type = bg_str_c(given != NULL ? given : "oauth2");
    if (!bg_has_word("oauth2 basic none noop", *type)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "rest.auth.sigv4.delegate-auth-type must be oauth2, basic or none");
    }
    return BERGY_OK;
}

bergy_status bg_rest_auth_set_up(struct bg_rest_auth *auth, bergy_properties properties,
                                 const char *uri, struct bg_http *http, struct bg_arena *arena,
                                 bergy_error *err)
{
    const char *given = bg_setting(properties, "", "rest.auth.type auth.type");
    struct bg_str type = bg_str_c(given != NULL ? given : "oauth2");
    bool signs = bg_str_is_fold(type, "sigv4");
    bergy_status rc;

    if (!bg_has_word("oauth2 sigv4 basic none noop", type)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "rest.auth.type is '%s', but must be oauth2, sigv4, basic or none", given);
    }
    auth->properties = properties;
    auth->http = http;
    auth->basic = auth->region = NULL;
    BG_TRY(signs ? find_delegate(auth, &type, err) : BERGY_OK);
    BG_TRY(bg_setting_bool(properties, "", "rest.sigv4-enabled", &signs, err));
    BG_TRY(set_up_tokens(auth, uri, !bg_str_is_fold(type, "oauth2"), arena, err));
    BG_TRY(bg_str_is_fold(type, "basic") ? set_up_basic(auth, arena, err) : BERGY_OK);
    BG_TRY(signs ? set_up_sigv4(auth, arena, err) : BERGY_OK);
done:
    return rc;
}

/* A credential is `id:secret`, or a secret alone. */
static void add_credential(const struct bg_rest_auth *auth, struct bg_arena *arena,
                           struct bg_buf *form)
{
    const char *id = setting(auth, "auth.oauth2.client_id");
    const char *secret = auth->credential;
    const char *colon = strchr(secret, ':');

    if (id == NULL && colon != NULL) {
        id = bg_arena_copy(arena, secret, (size_t)(colon - secret));
        form->failure = id == NULL ? BERGY_NO_MEMORY : form->failure;
        secret = colon + 1;
    }
    bg_form_add(form, "grant_type", "client_credentials");
    if (id != NULL) {
        bg_form_add(form, "client_id", id);
    }
    bg_form_add(form, "client_secret", secret);
}

static void fill_form(const struct bg_rest_auth *auth, struct bg_arena *arena, struct bg_buf *form)
{
    static const char *const optional[] = { "audience", "resource" };
    const char *scope = setting(auth, "scope auth.oauth2.scope");

    if (auth->credential != NULL) {
        add_credential(auth, arena, form);
    } else {
        bg_form_add(form, "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
        bg_form_add(form, "subject_token", auth->token);
        bg_form_add(form, "subject_token_type", "urn:ietf:params:oauth:token-type:access_token");
    }
    bg_form_add(form, "scope", scope != NULL ? scope : "catalog");
    for (size_t i = 0; i < BG_COUNT(optional); i++) {
        const char *value = setting(auth, optional[i]);
        if (value != NULL) {
            bg_form_add(form, optional[i], value);
        }
    }
}

bergy_status bg_rest_auth_new_token(const struct bg_rest_auth *auth, bool is_final,
                                    struct bg_arena *arena, struct bg_credentials *out,
                                    bergy_error *err)
{
    struct bg_buf form = { 0 };
    bergy_properties headers;
    bergy_status rc;

    fill_form(auth, arena, &form);
    if (is_final) {
        bg_form_add(&form, "bergy_final", "true");
    }
    BG_TRY(bg_buf_status(&form, err));
    struct bg_http_request request = bg_form_request(auth->token_url, &form);
    /* Some catalogs find the realm in a header, at their own token endpoint too. */
    BG_TRY(bg_properties_under(auth->properties, "header.", arena, &headers, err));
    BG_TRY(bg_properties_merge(headers, request.headers, arena, &request.headers, err));
    if (auth->credential == NULL) {
        bergy_property bearer = { "Authorization",
                                  bg_arena_printf(arena, "Bearer %s", auth->token) };
        BG_TRY(bg_allocated(bearer.value, err));
        BG_TRY(bg_properties_merge(request.headers, (bergy_properties){ &bearer, 1 }, arena,
                                   &request.headers, err));
    }
    BG_TRY(bg_fetch_token(auth->http, &request, arena, out, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "authentication failed: cannot get a token");
    }
    bg_buf_dispose(&form);
    return rc;
}

/* A token from the settings is used first. A new one is fetched only once the server refuses it. */
static bergy_status fetch_token(void *context, struct bg_arena *arena, struct bg_credentials *out,
                                bergy_error *err)
{
    struct bg_rest_auth *auth = context;

    if (auth->credential == NULL || (auth->token != NULL && !auth->has_tried_token)) {
        auth->has_tried_token = true;
        out->token = auth->token;
        return BERGY_OK;
    }
    return bg_rest_auth_new_token(auth, false, arena, out, err);
}

bergy_status bg_rest_auth_sign(struct bg_rest_auth *auth, struct bg_rest_ticket *ticket,
                               struct bg_http_message *message, bergy_error *err)
{
    struct bg_credentials credentials = { .token = ticket->table_token };
    const char *name = setting(auth, "rest.signing-name rest.sigv4-service");
    bergy_status rc = BERGY_OK;

    if (credentials.token == NULL) {
        BG_TRY(bg_lease_get(&auth->lease, fetch_token, auth, &message->arena, &credentials, err));
        ticket->serial = credentials.serial;
    }
    if (credentials.token != NULL) {
        bg_http_set_bearer(message, credentials.token);
    } else if (auth->basic != NULL) {
        bg_http_set_header(message, "Authorization", auth->basic);
    }
    if (auth->region != NULL) {
        BG_TRY(bg_aws_sign(&auth->aws, auth->region, name != NULL ? name : "execute-api", message,
                           &ticket->aws_serial, err));
    }
done:
    return rc;
}

bool bg_rest_auth_renew(struct bg_rest_auth *auth, struct bg_rest_ticket *ticket, int status)
{
    bool has_expired = status == 401 || status == 419;

    if (has_expired && ticket->table_token != NULL) {
        ticket->table_token = NULL;
        return true;
    }
    if (has_expired && auth->credential != NULL) {
        bg_lease_revoke(&auth->lease, ticket->serial);
        return true;
    }
    if (status == 403 && auth->region != NULL) {
        bg_lease_revoke(&auth->aws.lease, ticket->aws_serial);
        return true;
    }
    return false;
}

void bg_rest_auth_dispose(struct bg_rest_auth *auth)
{
    bg_lease_dispose(&auth->lease);
    bg_lease_dispose(&auth->aws.lease);
}
