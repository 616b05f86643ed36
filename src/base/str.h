/* Borrowed runs of bytes, which may be text or binary and may hold NULs. */
#ifndef BG_STR_H
#define BG_STR_H

#include <string.h>

#include "base/compiler.h"

struct bg_str {
    const uint8_t *data;
    size_t len;
};

/* The arguments for "%.*s", cut short so that one long value cannot fill a message. */
#define BG_STR_ARG(str) (int)BG_MIN((str).len, 200), (str).len > 0 ? (const char *)(str).data : ""

BG_INLINE struct bg_str bg_str_of(const void *data, size_t len)
{
    return (struct bg_str){ data, len };
}

BG_INLINE struct bg_str bg_str_c(const char *text)
{
    return bg_str_of(text, strlen(text));
}

/* The bytes from `start` on; `start` must not pass the end. */
BG_INLINE struct bg_str bg_str_from(struct bg_str str, size_t start)
{
    return start > 0 ? bg_str_of(str.data + start, str.len - start) : str;
}

BG_INLINE bool bg_str_starts_with(struct bg_str str, struct bg_str prefix)
{
    return str.len >= prefix.len &&
           (prefix.len == 0 || memcmp(str.data, prefix.data, prefix.len) == 0);
}

BG_INLINE bool bg_str_equal(struct bg_str a, struct bg_str b)
{
    return a.len == b.len && bg_str_starts_with(a, b);
}

BG_INLINE bool bg_str_ends_with(struct bg_str str, struct bg_str suffix)
{
    return str.len >= suffix.len && bg_str_equal(bg_str_from(str, str.len - suffix.len), suffix);
}

BG_INLINE bool bg_str_is(struct bg_str str, const char *text)
{
    return bg_str_equal(str, bg_str_c(text));
}

/* Orders by unsigned bytes, then by length. */
BG_INLINE int bg_str_compare(struct bg_str a, struct bg_str b)
{
    size_t common = BG_MIN(a.len, b.len);
    int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

/* Character classes that ignore the process's locale. */
BG_INLINE bool bg_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

BG_INLINE bool bg_is_alpha(int c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

BG_INLINE bool bg_is_space(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

BG_INLINE int bg_to_lower(int c)
{
    return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

/* The value of a hexadecimal digit, or -1. */
BG_INLINE int bg_hex_digit(int c)
{
    c = bg_to_lower(c);
    if (bg_is_digit(c)) {
        return c - '0';
    }
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* The byte that the two hexadecimal digits at `at` spell, or -1. */
BG_INLINE int bg_hex_byte(struct bg_str text, size_t at)
{
    int high = at + 1 < text.len ? bg_hex_digit(text.data[at]) : -1;
    int low = high >= 0 ? bg_hex_digit(text.data[at + 1]) : -1;
    return low >= 0 ? high * 16 + low : -1;
}

/* Writes the byte's two lower-case hexadecimal digits, and returns what follows them. */
BG_INLINE char *bg_hex_put(char *out, uint8_t byte)
{
    out[0] = "0123456789abcdef"[byte >> 4];
    out[1] = "0123456789abcdef"[byte & 15];
    return out + 2;
}

/* The small form of a Latin, Greek or Cyrillic letter; any other code point is itself. */
uint32_t bg_fold_case(uint32_t c);

/* Equality without regard to case, in those alphabets. */
bool bg_str_equal_fold(struct bg_str a, struct bg_str b);

BG_INLINE bool bg_str_is_fold(struct bg_str str, const char *text)
{
    return bg_str_equal_fold(str, bg_str_c(text));
}

/* Whether `word` is one of `words`, which have spaces between them, in any case. Accepts NULL. */
bool bg_has_word(const char *words, struct bg_str word);

struct bg_str bg_str_trim(struct bg_str str);

/* Finds the likeliest intended name: start from { .name = typed }, offer each, then read `best`. */
struct bg_nearest {
    const char *name;
    const char *best;
    size_t distance;
};

void bg_nearest_offer(struct bg_nearest *nearest, const char *candidate);

#endif
