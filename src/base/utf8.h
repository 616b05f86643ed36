/* UTF-8, strictly: no overlong forms, no surrogates, nothing past U+10FFFF. */
#ifndef BG_UTF8_H
#define BG_UTF8_H

#include "base/str.h"

/* Decodes the first character and returns its length, or 0 if the text is empty or malformed. */
size_t bg_utf8_decode(struct bg_str text, uint32_t *code_point);

/* Writes a valid code point and returns its length. */
size_t bg_utf8_encode(uint32_t code_point, uint8_t out[4]);

/* Returns how many leading bytes are well-formed. Quick on ASCII. */
size_t bg_utf8_valid_prefix(struct bg_str text);

BG_INLINE bool bg_utf8_is_valid(struct bg_str text)
{
    return bg_utf8_valid_prefix(text) == text.len;
}

BG_INLINE bool bg_utf8_is_continuation(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Returns the first `count` characters. */
struct bg_str bg_utf8_truncate(struct bg_str text, size_t count);

#endif
