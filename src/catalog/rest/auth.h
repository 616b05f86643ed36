/* How a client proves itself to a REST catalog: a token, OAuth 2, a password, or SigV4. */
#ifndef BG_REST_AUTH_H
#define BG_REST_AUTH_H

#include "io/auth/aws.h"

/* Start zeroed. Threads may share it once it is set up. */
struct bg_rest_auth {
    bergy_properties properties;
    struct bg_http *http;
    const char *token_url;
    const char *basic; /* The whole header, or NULL. */
    const char *token, *credential;
    struct bg_lease lease;
    bool has_tried_token; /* Guarded by the lease. */
    const char *region;   /* NULL unless it signs. */
    struct bg_aws aws;
};

/* Borrows all its arguments. When called again, it keeps a token that is still the right one. */
BG_NODISCARD bergy_status bg_rest_auth_set_up(struct bg_rest_auth *auth,
                                              bergy_properties properties, const char *uri,
                                              struct bg_http *http, struct bg_arena *arena,
                                              bergy_error *err);

/*
 * Fetches an access token by the client's credential, or else in exchange for its token (RFC 8693).
 * It must have one of them. `is_final` asks our own server for one that cannot be exchanged.
 */
BG_NODISCARD bergy_status bg_rest_auth_new_token(const struct bg_rest_auth *auth, bool is_final,
                                                 struct bg_arena *arena, struct bg_credentials *out,
                                                 bergy_error *err);

/* What one request was sent with. */
struct bg_rest_ticket {
    const char *table_token; /* Set by the caller, if the table has a token of its own. */
    uint64_t serial, aws_serial;
};

BG_NODISCARD bergy_status bg_rest_auth_sign(struct bg_rest_auth *auth,
                                            struct bg_rest_ticket *ticket,
                                            struct bg_http_message *message, bergy_error *err);

/*
 * Forgets the credentials that the server refused. Returns whether another try would use different
 * ones.
 */
bool bg_rest_auth_renew(struct bg_rest_auth *auth, struct bg_rest_ticket *ticket, int status);

void bg_rest_auth_dispose(struct bg_rest_auth *auth);

#endif
