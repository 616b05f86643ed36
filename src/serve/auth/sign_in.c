/*
 * Bearer tokens (RFC 6750), a browser's name and password (RFC 7617), and the two grants of the
 * spec's token endpoint (RFC 6749 and RFC 8693).
 */
#include "serve/auth/sign_in.h"

#include "base/clock.h"
#include "catalog/catalog.h"
#include "encoding/base64.h"
#include "serve/auth/secret.h"

#define TOKEN_LIFE_SECONDS 3600
#define EXCHANGE "urn:ietf:params:oauth:grant-type:token-exchange"

/* Either may be NULL. */
struct login {
    const char *name, *secret;
};

/* What follows the scheme in the Authorization header; NULL if it has another, or is absent. */
static const char *authorization(const struct bg_request *request, const char *scheme)
{
    const char *header = bg_request_header(request, "Authorization");
    size_t len = header != NULL ? strcspn(header, " ") : 0;

    return header != NULL && bg_str_is_fold(bg_str_of(header, len), scheme)
               ? header + len + strspn(header + len, " ")
               : NULL;
}

/* Leaves `*out` alone unless the header has that scheme, and is well formed. */
static bergy_status read_basic(struct bg_request *request, struct login *out, bergy_error *err)
{
    const char *encoded = authorization(request, "Basic");
    struct bg_buf decoded = { 0 };
    bool is_valid = encoded != NULL && bg_base64_decode(&decoded, bg_str_c(encoded));
    char *text = bg_arena_take(&request->arena, &decoded);
    char *colon = is_valid && text != NULL ? strchr(text, ':') : NULL;

    if (colon != NULL) {
        *colon = '\0';
        *out = (struct login){ text, colon + 1 };
    }
    return bg_allocated(text, err);
}

/* Sets the caller's client if the login is good. Otherwise `*problem` says why it is not. */
static bergy_status identify(struct bg_request *request, struct login login,
                             struct bg_presented *presented, const char **problem, bergy_error *err)
{
    bool is_genuine = true;
    bergy_status rc;

    *problem = "the server needs a bearer token, or a client's name and secret";
    if (login.secret == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_secret_read(login.secret, presented, err));
    const struct bg_client *client = bg_clients_find(request->caller.clients, presented->hash.text);
    if (client != NULL && presented->is_access_token) {
        BG_TRY(bg_access_token_is_genuine(presented, client->salt, &is_genuine, err));
    }
    if (client == NULL || !is_genuine ||
        (login.name != NULL && login.name[0] != '\0' &&
         strcmp(login.name, client->shown.name) != 0)) {
        *problem = "the token or the secret is wrong, or has been revoked";
    } else if (presented->is_access_token && presented->expires_ms <= bg_now_ms()) {
        *problem = "the access token has expired";
    } else {
        request->caller.client = client;
    }
done:
    return rc;
}

static bergy_status begin(struct bg_request *request, bergy_error *err)
{
    struct bg_serve *serve = request->serve;
    bergy_status rc = bg_roster_get(&serve->roster, serve->catalog, &request->caller.clients, err);

    /* Whatever the catalog's trouble is, it says nothing about this caller's rights. */
    if (rc != BERGY_OK) {
        return bg_error_recast(err, rc, rc, BERGY_IO);
    }
    request->caller.ignores_case = bg_catalog_folds_names(serve->catalog);
    request->caller.is_trusted = !serve->roster.authenticates;
    return BERGY_OK;
}

/* Only pages take a password, since a browser sends that with any request once it has it. */
bergy_status bg_sign_in(struct bg_request *request, bergy_error *err)
{
    bool is_page = request->route != NULL && (request->route->flags & BG_ROUTE_PAGE) != 0;
    struct login login = { .secret = authorization(request, "Bearer") };
    struct bg_presented presented;
    const char *problem = NULL;
    bergy_status rc;

    BG_TRY(begin(request, err));
    if (request->caller.is_trusted) {
        return BERGY_OK;
    }
    BG_TRY(is_page ? read_basic(request, &login, err) : BERGY_OK);
    BG_TRY(identify(request, login, &presented, &problem, err));
    if (request->caller.client == NULL) {
        bg_answer_add_header(request, "WWW-Authenticate",
                             is_page ? "Basic realm=\"bergy\", charset=\"UTF-8\""
                                     : "Bearer realm=\"bergy\"");
        rc = bg_refuse(request, 401, "NotAuthorizedException", err, "%s", problem);
    }
done:
    return rc;
}

/* This endpoint has OAuth's errors, and not the catalog's. */
static void put_oauth_error(struct bg_request *request, int status, const char *error,
                            const char *description)
{
    struct bg_buf *out = &request->answer.own;

    request->answer.status = status;
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "error", error);
    bg_json_put_text(out, "error_description", description);
    bg_json_end_object(out);
    bg_buf_append_text(&request->remarks, description);
}

static void put_token(struct bg_buf *out, struct bg_str token)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_str(out, "access_token", token);
    bg_json_put_text(out, "token_type", "bearer");
    bg_json_put_int(out, "expires_in", TOKEN_LIFE_SECONDS);
    bg_json_put_text(out, "issued_token_type", "urn:ietf:params:oauth:token-type:access_token");
    bg_json_end_object(out);
}

/* In an exchange, a client's own secret counts before the token, which may have expired. */
static bergy_status read_login(struct bg_request *request, bool is_exchange, struct login *out,
                               bergy_error *err)
{
    struct bg_str form = bg_buf_view(&request->body);
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, form, "client_id", &out->name, err));
    BG_TRY(bg_request_parameter(request, form, is_exchange ? "subject_token" : "client_secret",
                                &out->secret, err));
    BG_TRY(read_basic(request, out, err));
done:
    return rc;
}

bergy_status bg_serve_token(struct bg_request *request, bergy_error *err)
{
    struct login login = { 0 };
    struct bg_presented presented = { 0 };
    struct bg_buf token = { 0 };
    const char *grant = "";
    const char *wants_final = "";
    const char *problem = NULL;
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, bg_buf_view(&request->body), "grant_type", &grant, err));
    if (strcmp(grant, "client_credentials") != 0 && strcmp(grant, EXCHANGE) != 0) {
        put_oauth_error(request, 400, "unsupported_grant_type",
                        "the grant must be client_credentials, or a token exchange");
        return BERGY_OK;
    }
    BG_TRY(begin(request, err));
    /* An engine that insists on a credential still works with a server that needs none. */
    if (request->caller.is_trusted) {
        put_token(&request->answer.own, bg_str_c("anonymous"));
        return BERGY_OK;
    }
    BG_TRY(read_login(request, strcmp(grant, EXCHANGE) == 0, &login, err));
    BG_TRY(identify(request, login, &presented, &problem, err));
    if (request->caller.client == NULL) {
        put_oauth_error(request, 401, "invalid_client", problem);
        return BERGY_OK;
    }
    if (presented.is_final) {
        put_oauth_error(request, 400, "invalid_grant", "the token is final, and gives no other");
        return BERGY_OK;
    }
    BG_TRY(bg_request_parameter(request, bg_buf_view(&request->body), "bergy_final", &wants_final,
                                err));
    BG_TRY(bg_access_token_new(&presented.proof, request->caller.client->salt,
                               bg_now_ms() + (int64_t)TOKEN_LIFE_SECONDS * 1000,
                               strcmp(wants_final, "true") == 0, &token, err));
    put_token(&request->answer.own, bg_buf_view(&token));
done:
    bg_buf_dispose(&token);
    return rc;
}
