/* A connection to a REST catalog: its settings, its routes, and what its answers mean. */
#ifndef BG_REST_CLIENT_H
#define BG_REST_CLIENT_H

#include "base/ref.h"
#include "bergy/catalog.h"
#include "catalog/rest/auth.h"
#include "encoding/json.h"

#define BG_REST_NAMESPACES " /v1/{prefix}/namespaces"
#define BG_REST_NAMESPACE BG_REST_NAMESPACES "/{namespace}"
#define BG_REST_TABLE BG_REST_NAMESPACE "/tables/{table}"
#define BG_REST_VIEW BG_REST_NAMESPACE "/views/{view}"

/* The setting that lets workers have the catalog's login. */
#define BG_SHARE_LOGIN "bergy.share-login"

/* Never changes once it is open. A table's storage may keep it alive after its catalog has gone. */
struct bg_rest {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_properties properties; /* The server's defaults, then the client's, then its overrides. */
    bergy_properties headers;
    const char *uri;                 /* With no slash at its end. */
    const struct bg_json *endpoints; /* NULL if the server names none. */
    struct bg_http *http;
    struct bg_rest_auth auth;
    bergy_io *io;     /* The catalog's, with those properties. */
    bool lacks_login; /* A worker's, whose token cannot be replaced once it has expired. */
};

BG_NODISCARD bergy_status bg_rest_open(bergy_properties properties, bergy_io *io,
                                       struct bg_rest **out, bergy_error *err);

/* For a worker, which is given whole addresses. It asks the server nothing, and has no `io`. */
BG_NODISCARD bergy_status bg_rest_new(bergy_properties properties, struct bg_rest **out,
                                      bergy_error *err);

/* Whether the server has a route, such as "GET /v1/{prefix}/namespaces". */
bool bg_rest_offers(const struct bg_rest *rest, const char *route);

/*
 * One request. Set `rest` and any of the members after it. Then call bg_rest_aim, add to `url` and
 * `body`, send the call, and dispose of it.
 */
struct bg_rest_call {
    struct bg_rest *rest;
    bool changes; /* Such a call is never repeated, and a lost answer is BERGY_COMMIT_UNKNOWN. */
    bergy_status if_missing, if_conflict; /* For 404 and 409 where the error's type does not say. */
    struct bg_rest_ticket ticket;
    bergy_properties headers;

    char method[8];
    const char *absent_route;
    bool is_rootless; /* The route has a namespace, and the name has none. */
    struct bg_buf url, body;
    struct bg_arena arena;
    size_t renewals;
    bool was_resent;              /* After an attempt that the server may have acted on. */
    const struct bg_json *answer; /* NULL if it had no body. */
};

/* `name` is a table's or a view's if the route has one, and otherwise a namespace's. */
void bg_rest_aim(struct bg_rest_call *call, const char *route, bergy_identifier name);

/* For an address that the server gave, whole or relative to `base`; NULL is the catalog's. */
void bg_rest_aim_at(struct bg_rest_call *call, const char *method, const char *base,
                    const char *address);

void bg_rest_append_namespace(struct bg_buf *out, const struct bg_rest *rest,
                              bergy_identifier name);

/* The token in a table's properties, unless it is the catalog's own; or NULL. */
const char *bg_rest_table_token(const struct bg_rest *rest, bergy_properties table);

BG_NODISCARD bergy_status bg_rest_send(struct bg_rest_call *call, bergy_error *err);

/*
 * Disposes of the call, and returns `status`. A malformed answer is reported as the server's fault.
 */
bergy_status bg_rest_end(struct bg_rest_call *call, bergy_status status, bergy_error *err);

#endif
