/* Whether a request to S3 stays within a table's folders, and within what the caller may do there.
 */
#ifndef BG_SERVE_REVIEW_H
#define BG_SERVE_REVIEW_H

#include "serve/s3/vend.h"

struct bg_s3_request {
    const char *method, *url, *region;
    bergy_properties headers;
    const char *body; /* May be NULL. */
};

/*
 * BERGY_DENIED unless it does. `*reads_body` is set if the verdict rests on the body, which the
 * signature must then cover.
 */
BG_NODISCARD bergy_status bg_s3_review(const struct bg_own_s3 *s3, const struct bg_s3_scope *scope,
                                       const struct bg_s3_request *request, struct bg_arena *arena,
                                       bool *reads_body, bergy_error *err);

#endif
