/* UTF-8 decoding, encoding and validation (RFC 3629). */
#include "base/utf8.h"

#include "base/bytes.h"

size_t bg_utf8_decode(struct bg_str text, uint32_t *code_point)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    *code_point = text.len > 0 ? text.data[0] : 0;
    if (*code_point < 0x80) {
        return text.len > 0;
    }
    size_t len = (size_t)__builtin_clz(~(*code_point << 24));
    if (len < 2 || len > 4 || len > text.len) {
        return 0;
    }
    uint32_t c = *code_point & (0x7FU >> len);
    for (size_t i = 1; i < len; i++) {
        if (!bg_utf8_is_continuation(text.data[i])) {
            return 0;
        }
        c = c << 6 | (text.data[i] & 0x3FU);
    }
    *code_point = c;
    return c >= smallest[len] && c <= 0x10FFFF && (c < 0xD800 || c > 0xDFFF) ? len : 0;
}

size_t bg_utf8_encode(uint32_t code_point, uint8_t out[4])
{
    static const uint8_t leads[] = { 0, 0, 0xC0, 0xE0, 0xF0 };
    size_t len = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = len - 1; i > 0; i--) {
        out[i] = (uint8_t)(0x80 | (code_point & 0x3F));
        code_point >>= 6;
    }
    out[0] = (uint8_t)(leads[len] | code_point);
    return len;
}

BG_INLINE bool is_ascii_32(const uint8_t *p)
{
    uint64_t any = bg_load_u64(p) | bg_load_u64(p + 8) | bg_load_u64(p + 16) | bg_load_u64(p + 24);
    return (any & UINT64_C(0x8080808080808080)) == 0;
}

size_t bg_utf8_valid_prefix(struct bg_str text)
{
    size_t at = 0;
    while (at < text.len) {
        while (at + 32 <= text.len && is_ascii_32(text.data + at)) {
            at += 32;
        }
        for (size_t end = BG_MIN(at + 32, text.len); at < end;) {
            uint32_t code_point;
            size_t len =
                text.data[at] < 0x80 ? 1 : bg_utf8_decode(bg_str_from(text, at), &code_point);
            if (len == 0) {
                return at;
            }
            at += len;
        }
    }
    return at;
}

struct bg_str bg_utf8_truncate(struct bg_str text, size_t count)
{
    for (size_t at = 0; at < text.len; at++) {
        if (!bg_utf8_is_continuation(text.data[at]) && count-- == 0) {
            return bg_str_of(text.data, at);
        }
    }
    return text;
}
