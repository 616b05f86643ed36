/* Base64 (RFC 4648, section 4), with padding. */
#include "encoding/base64.h"

void bg_base64_encode(struct bg_buf *out, struct bg_str bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t len = BG_MIN(bytes.len - at, 3);
        uint8_t group[4] = { 0 };
        memcpy(group, bytes.data + at, len);
        uint32_t bits = bg_load_u32_be(group);
        for (size_t i = 0; i < 4; i++) {
            bg_buf_append_byte(out,
                               (uint8_t)(i <= len ? alphabet[bits >> (26 - 6 * i) & 63] : '='));
        }
    }
}
