/*
 * Bounded reading of untrusted bytes.
 *
 * Failure is sticky: a read past the end yields zeros, empties the cursor and sets `failed`. A
 * decoder can therefore read a whole record and check once, but must check inside any loop whose
 * count came from the input.
 */
#ifndef BG_CURSOR_H
#define BG_CURSOR_H

#include "base/bytes.h"
#include "base/str.h"

struct bg_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

BG_INLINE struct bg_cursor bg_cursor_of(struct bg_str bytes)
{
    const uint8_t *start = bytes.len > 0 ? bytes.data : (const uint8_t *)"";
    return (struct bg_cursor){ start, start + bytes.len, false };
}

BG_INLINE size_t bg_cursor_left(const struct bg_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

BG_INLINE struct bg_str bg_cursor_rest(const struct bg_cursor *cursor)
{
    return bg_str_of(cursor->at, bg_cursor_left(cursor));
}

BG_INLINE void bg_cursor_fail(struct bg_cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* Returns the next `len` bytes, or none if there are fewer. */
BG_INLINE struct bg_str bg_cursor_take(struct bg_cursor *cursor, uint64_t len)
{
    if (BG_UNLIKELY(len > bg_cursor_left(cursor))) {
        bg_cursor_fail(cursor);
        len = 0;
    }
    cursor->at += len;
    return bg_str_of(cursor->at - len, len);
}

/* Reads a little-endian number of up to 8 bytes. */
BG_INLINE uint64_t bg_cursor_uint(struct bg_cursor *cursor, size_t len)
{
    uint64_t value = 0;
    struct bg_str bytes = bg_cursor_take(cursor, len);
    if (bytes.len == len) {
        memcpy(&value, bytes.data, len);
    }
    return value;
}

BG_INLINE uint8_t bg_cursor_u8(struct bg_cursor *cursor)
{
    return (uint8_t)bg_cursor_uint(cursor, 1);
}

BG_INLINE uint16_t bg_cursor_u16(struct bg_cursor *cursor)
{
    return (uint16_t)bg_cursor_uint(cursor, 2);
}

BG_INLINE uint32_t bg_cursor_u32(struct bg_cursor *cursor)
{
    return (uint32_t)bg_cursor_uint(cursor, 4);
}

BG_INLINE uint64_t bg_cursor_u64(struct bg_cursor *cursor)
{
    return bg_cursor_uint(cursor, 8);
}

/* Unsigned LEB128 of at most ten bytes. */
BG_INLINE uint64_t bg_cursor_varint(struct bg_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    bg_cursor_fail(cursor);
    return 0;
}

BG_INLINE int64_t bg_cursor_zigzag(struct bg_cursor *cursor)
{
    uint64_t value = bg_cursor_varint(cursor);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* The next byte without consuming it, or -1 at the end. */
BG_INLINE int bg_cursor_peek(const struct bg_cursor *cursor)
{
    return cursor->at < cursor->end ? *cursor->at : -1;
}

/* Consumes the next byte if it is `expected`. */
BG_INLINE bool bg_cursor_accept(struct bg_cursor *cursor, int expected)
{
    bool found = bg_cursor_peek(cursor) == expected;
    cursor->at += found;
    return found;
}

BG_INLINE void bg_cursor_skip_space(struct bg_cursor *cursor)
{
    while (bg_is_space(bg_cursor_peek(cursor))) {
        cursor->at++;
    }
}

#endif
