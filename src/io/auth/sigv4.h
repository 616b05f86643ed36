/* AWS Signature Version 4, in headers, for any service. */
#ifndef BG_SIGV4_H
#define BG_SIGV4_H

#include "io/auth/lease.h"
#include "io/http/http.h"

/*
 * Signs the body and every header. `service` is the signing name: "s3", "glue", "execute-api". An
 * Authorization header that is already there becomes Original-Authorization, as in Java's client.
 */
BG_NODISCARD bergy_status bg_sigv4_sign(struct bg_http_message *message,
                                        const struct bg_credentials *credentials,
                                        const char *region, const char *service, bergy_error *err);

/* The same for a body that is not at hand. `body_hash` is in hex, or is "UNSIGNED-PAYLOAD". */
BG_NODISCARD bergy_status bg_sigv4_sign_hashed(struct bg_http_message *message,
                                               const char *body_hash,
                                               const struct bg_credentials *credentials,
                                               const char *region, const char *service,
                                               bergy_error *err);

#endif
