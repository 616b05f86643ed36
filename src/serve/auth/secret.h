/*
 * Clients' secrets, and the access tokens that are given for them.
 *
 * A secret is 256 random bits, so a quick hash protects it. Its *proof* is its SHA-256, and what is
 * stored is the proof's SHA-256. An access token holds the proof, an expiry, and a MAC of both
 * under the client's stored salt. So every server can check one and none has to keep it. Who reads
 * the catalog's database lacks the proof, and who steals a token lacks the salt to prolong it.
 * A *final* token, which a client asks for to hand to workers, cannot be exchanged for the next.
 */
#ifndef BG_SERVE_SECRET_H
#define BG_SERVE_SECRET_H

#include "io/auth/crypto.h"

/* 32 bytes in hex, with a NUL. */
struct bg_digest {
    char text[2 * BG_SHA256_BYTES + 1];
};

BG_NODISCARD bergy_status bg_digest_of(struct bg_str bytes, struct bg_digest *out,
                                       bergy_error *err);
BG_NODISCARD bergy_status bg_digest_random(struct bg_digest *out, bergy_error *err);

/* What a secret or an access token shows. */
struct bg_presented {
    struct bg_digest proof, hash;
    bool is_access_token, is_final;
    int64_t expires_ms;
    struct bg_digest mac;
};

/* Appends a new secret. */
BG_NODISCARD bergy_status bg_secret_new(struct bg_buf *out, bergy_error *err);

/* Any text that is no access token is taken for a secret. */
BG_NODISCARD bergy_status bg_secret_read(const char *text, struct bg_presented *out,
                                         bergy_error *err);

/* Appends an access token. */
BG_NODISCARD bergy_status bg_access_token_new(const struct bg_digest *proof, const char *salt,
                                              int64_t expires_ms, bool is_final, struct bg_buf *out,
                                              bergy_error *err);

/* Whether we made it for the client with this salt. It may have expired. */
BG_NODISCARD bergy_status bg_access_token_is_genuine(const struct bg_presented *token,
                                                     const char *salt, bool *out, bergy_error *err);

#endif
