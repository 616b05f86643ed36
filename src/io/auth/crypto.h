/* The digests and signatures that clouds ask for, from libcrypto, which is loaded on first use. */
#ifndef BG_CRYPTO_H
#define BG_CRYPTO_H

#include "base/buf.h"

#define BG_SHA256_BYTES 32
#define BG_MD5_BYTES 16

BG_NODISCARD bergy_status bg_sha256(struct bg_str bytes, uint8_t out[BG_SHA256_BYTES],
                                    bergy_error *err);

/* `out` may be the key. */
BG_NODISCARD bergy_status bg_hmac_sha256(struct bg_str key, struct bg_str bytes,
                                         uint8_t out[BG_SHA256_BYTES], bergy_error *err);

/* Appends the digest in base64, as Content-MD5 has it. */
BG_NODISCARD bergy_status bg_md5_base64(struct bg_str bytes, struct bg_buf *out, bergy_error *err);

/* Appends the RSASSA-PKCS1-v1_5 signature over SHA-256, by a private key in PEM. */
BG_NODISCARD bergy_status bg_rsa_sign(const char *pem, struct bg_str bytes, struct bg_buf *out,
                                      bergy_error *err);

#endif
