/*
 * The spec's Idempotency-Key. A key is claimed by making a file in the warehouse, so it holds
 * across restarts and across the servers of one catalog. The answer goes in a second file beside
 * it.
 */
#ifndef BG_SERVE_IDEMPOTENCY_H
#define BG_SERVE_IDEMPOTENCY_H

#include "serve/request.h"

#define BG_REQUEST_KEY_LIFETIME "PT10M"

/* Start zeroed. */
struct bg_request_key {
    const char *claim; /* The file's location, if this request has claimed its key. */
    bool is_repeat;    /* An earlier request had the key, and this one has been answered as that. */
};

/* Does nothing for a request without a key. */
BG_NODISCARD bergy_status bg_request_key_claim(struct bg_request *request,
                                               struct bg_request_key *key, bergy_error *err);

/* Stores the request's answer, or frees its key for another try. */
void bg_request_key_finish(struct bg_request *request, const struct bg_request_key *key);

/* Deletes the files of keys that have had their time. */
void bg_request_keys_sweep(struct bg_serve *serve);

#endif
