/* Making and reading secrets and access tokens. */
#include "serve/auth/secret.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/process.h"

/* The prefixes let a scanner for leaked secrets know them. */
#define SECRET_PREFIX "bergy_"
#define TOKEN_PREFIX "bergy_access_"
#define FINAL_MARK "_final"
#define DIGEST_LEN (sizeof(struct bg_digest) - 1)
#define EXPIRY_LEN 16

static void to_hex(const uint8_t bytes[BG_SHA256_BYTES], struct bg_digest *out)
{
    for (size_t i = 0; i < BG_SHA256_BYTES; i++) {
        bg_hex_put(out->text + 2 * i, bytes[i]);
    }
    out->text[DIGEST_LEN] = '\0';
}

bergy_status bg_digest_of(struct bg_str bytes, struct bg_digest *out, bergy_error *err)
{
    uint8_t digest[BG_SHA256_BYTES] = { 0 };
    bergy_status rc = bg_sha256(bytes, digest, err);

    to_hex(digest, out);
    return rc;
}

bergy_status bg_digest_random(struct bg_digest *out, bergy_error *err)
{
    uint64_t words[BG_SHA256_BYTES / sizeof(uint64_t)];

    for (size_t i = 0; i < BG_COUNT(words); i++) {
        if (!bg_os_random(&words[i])) {
            return bg_fail(err, BERGY_IO, "the system gives no random numbers");
        }
    }
    to_hex((const uint8_t *)words, out);
    return BERGY_OK;
}

bergy_status bg_secret_new(struct bg_buf *out, bergy_error *err)
{
    struct bg_digest random;
    bergy_status rc;

    BG_TRY(bg_digest_random(&random, err));
    bg_buf_printf(out, SECRET_PREFIX "%s", random.text);
    BG_TRY(bg_buf_status(out, err));
done:
    return rc;
}

static bool read_access_token(const char *text, struct bg_presented *out)
{
    char expiry[EXPIRY_LEN + 1] = { 0 };
    size_t len = 2 * DIGEST_LEN + EXPIRY_LEN;

    if (strncmp(text, TOKEN_PREFIX, strlen(TOKEN_PREFIX)) != 0) {
        return false;
    }
    text += strlen(TOKEN_PREFIX);
    if (strspn(text, "0123456789abcdef") != len ||
        (text[len] != '\0' && strcmp(text + len, FINAL_MARK) != 0)) {
        return false;
    }
    out->is_final = text[len] != '\0';
    memcpy(out->proof.text, text, DIGEST_LEN);
    memcpy(expiry, text + DIGEST_LEN, EXPIRY_LEN);
    memcpy(out->mac.text, text + DIGEST_LEN + EXPIRY_LEN, DIGEST_LEN);
    out->expires_ms = strtoll(expiry, NULL, 16);
    return true;
}

bergy_status bg_secret_read(const char *text, struct bg_presented *out, bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_presented){ 0 };
    out->is_access_token = read_access_token(text, out);
    BG_TRY(out->is_access_token ? BERGY_OK : bg_digest_of(bg_str_c(text), &out->proof, err));
    BG_TRY(bg_digest_of(bg_str_c(out->proof.text), &out->hash, err));
done:
    return rc;
}

static bergy_status mac_of(const struct bg_digest *proof, const char *salt, int64_t expires_ms,
                           bool is_final, struct bg_digest *out, bergy_error *err)
{
    char text[DIGEST_LEN + EXPIRY_LEN + sizeof FINAL_MARK];
    uint8_t mac[BG_SHA256_BYTES] = { 0 };

    (void)snprintf(text, sizeof text, "%s%016" PRIx64 "%s", proof->text, (uint64_t)expires_ms,
                   is_final ? FINAL_MARK : "");
    bergy_status rc = bg_hmac_sha256(bg_str_c(salt), bg_str_c(text), mac, err);
    to_hex(mac, out);
    return rc;
}

bergy_status bg_access_token_new(const struct bg_digest *proof, const char *salt,
                                 int64_t expires_ms, bool is_final, struct bg_buf *out,
                                 bergy_error *err)
{
    struct bg_digest mac;
    bergy_status rc = mac_of(proof, salt, expires_ms, is_final, &mac, err);

    bg_buf_printf(out, TOKEN_PREFIX "%s%016" PRIx64 "%s%s", proof->text, (uint64_t)expires_ms,
                  mac.text, is_final ? FINAL_MARK : "");
    return rc == BERGY_OK ? bg_buf_status(out, err) : rc;
}

bergy_status bg_access_token_is_genuine(const struct bg_presented *token, const char *salt,
                                        bool *out, bergy_error *err)
{
    struct bg_digest expected;
    bergy_status rc =
        mac_of(&token->proof, salt, token->expires_ms, token->is_final, &expected, err);
    int difference = 0;

    /* It takes as long wherever the two differ, so the time tells a forger nothing. */
    for (size_t i = 0; i < DIGEST_LEN; i++) {
        difference |= expected.text[i] ^ token->mac.text[i];
    }
    *out = rc == BERGY_OK && difference == 0;
    return rc;
}
