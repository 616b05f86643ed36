/* The two ways in which a source of credentials gets its text: from a file, or from a server. */
#ifndef BG_FETCH_H
#define BG_FETCH_H

#include "io/auth/lease.h"
#include "io/http/http.h"

/* Reads a local file of up to 1 MiB, less the white space around it. BERGY_NOT_FOUND if absent. */
BG_NODISCARD bergy_status bg_fetch_file(const char *path, struct bg_arena *arena, const char **out,
                                        bergy_error *err);

/*
 * Gives the body of a 2xx answer. Any other is BERGY_IO, in the server's own words where it has
 * some. `status`, which may be NULL, gets the HTTP status, or 0 if there was no answer.
 */
BG_NODISCARD bergy_status bg_fetch_url(struct bg_http *http, const struct bg_http_request *request,
                                       struct bg_arena *arena, const char **out, int *status,
                                       bergy_error *err);

/* Gives the token and the expiry of an OAuth 2 answer (RFC 6749, section 5.1). */
BG_NODISCARD bergy_status bg_fetch_token(struct bg_http *http,
                                         const struct bg_http_request *request,
                                         struct bg_arena *arena, struct bg_credentials *out,
                                         bergy_error *err);

/* A POST of a form that is safe to repeat. */
struct bg_http_request bg_form_request(const char *url, const struct bg_buf *form);

#endif
