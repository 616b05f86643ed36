/* Avro's binary encoding (Avro spec, "Binary Encoding"). A fault makes the cursor fail. */
#ifndef BG_AVRO_H
#define BG_AVRO_H

#include "base/cursor.h"
#include "encoding/avro_schema.h"

/* The most items in one block of an array, if they take no bytes. */
#define BG_AVRO_MAX_EMPTY_ITEMS (1 << 20)

#define BG_AVRO_EACH_BYTE UINT64_C(0x0101010101010101)
#define BG_AVRO_HIGH_BITS (BG_AVRO_EACH_BYTE * 0x80)

/* An int, a long or an enum's index. */
BG_INLINE int64_t bg_avro_long(struct bg_cursor *cursor)
{
    if (BG_UNLIKELY(bg_cursor_left(cursor) < 8)) {
        return bg_cursor_zigzag(cursor);
    }
    uint64_t word = bg_load_u64(cursor->at);
    if ((word & 0x80) == 0) {
        cursor->at++;
        word &= 0x7F;
    } else {
        uint64_t ends = ~word & BG_AVRO_HIGH_BITS;
        if (ends == 0) {
            return bg_cursor_zigzag(cursor);
        }
        cursor->at += (unsigned)__builtin_ctzll(ends) / 8 + 1;
        /* Keep the bytes up to the first end, then close the gaps between their 7-bit groups. */
        word &= (ends ^ (ends - 1)) & ~BG_AVRO_HIGH_BITS;
        word = (word & 0x00FF00FF00FF00FF) | (word & 0xFF00FF00FF00FF00) >> 1;
        word = (word & 0x0000FFFF0000FFFF) | (word & 0xFFFF0000FFFF0000) >> 2;
        word = (word & 0x00000000FFFFFFFF) | (word & 0xFFFFFFFF00000000) >> 4;
    }
    return (int64_t)((word >> 1) ^ (0 - (word & 1)));
}

/* Bytes or a string. */
BG_INLINE struct bg_str bg_avro_bytes(struct bg_cursor *cursor)
{
    return bg_cursor_take(cursor, (uint64_t)bg_avro_long(cursor));
}

/* Reads an optional field's tag. True if a value follows. */
BG_INLINE bool bg_avro_present(struct bg_cursor *cursor, const struct bg_avro_field *field)
{
    if (!field->is_optional) {
        return true;
    }
    uint8_t tag = bg_cursor_u8(cursor);
    if (BG_UNLIKELY(tag & ~2)) {
        bg_cursor_fail(cursor);
    }
    return tag == field->value_tag;
}

/* One block of an array or a map. */
struct bg_avro_items {
    size_t count;       /* 0 at the end, and after a fault. */
    const uint8_t *end; /* Where its items end, if the writer said; otherwise NULL. */
};

/* Starts a block. Its count is checked against the bytes that are left. */
BG_INLINE struct bg_avro_items bg_avro_next_items(struct bg_cursor *cursor,
                                                  const struct bg_avro_type *type)
{
    int64_t count = bg_avro_long(cursor);
    struct bg_avro_items items = { (size_t)count, NULL };
    if (count < 0) {
        uint64_t len = (uint64_t)bg_avro_long(cursor);
        if (len > bg_cursor_left(cursor)) {
            bg_cursor_fail(cursor);
        }
        items = cursor->failed ? (struct bg_avro_items){ 0 }
                               : (struct bg_avro_items){ 0 - items.count, cursor->at + len };
    }
    if (BG_UNLIKELY(items.count > bg_cursor_left(cursor))) {
        bool are_empty = !type->fields[0].is_optional && type->fields[0].type->is_empty;
        if (!are_empty || items.count > BG_AVRO_MAX_EMPTY_ITEMS) {
            bg_cursor_fail(cursor);
            items = (struct bg_avro_items){ 0 };
        }
    }
    return items;
}

/* Skips ints or longs, by counting the bytes that end one a word at a time. */
BG_INLINE void bg_avro_skip_longs(struct bg_cursor *cursor, size_t count)
{
    while (count > 0 && bg_cursor_left(cursor) >= 8) {
        uint64_t ends = (~bg_load_u64(cursor->at) & BG_AVRO_HIGH_BITS) >> 7;
        uint64_t totals = ends * BG_AVRO_EACH_BYTE; /* Each byte: the ends up to and in it. */
        if (totals >> 56 >= count) {
            uint64_t reached = (totals + (0x80 - count) * BG_AVRO_EACH_BYTE) & BG_AVRO_HIGH_BITS;
            cursor->at += (unsigned)__builtin_ctzll(reached) / 8 + 1;
            return;
        }
        count -= totals >> 56;
        cursor->at += 8;
    }
    for (; count > 0 && !cursor->failed; count--) {
        (void)bg_cursor_varint(cursor);
    }
}

/* Skips pairs of an int and bytes. */
BG_INLINE void bg_avro_skip_keyed_bytes(struct bg_cursor *cursor, size_t count)
{
    for (; count > 0; count--) {
        /* Mostly the key takes one byte, and so does a length, which is then below 64. */
        if (bg_cursor_left(cursor) >= 2 + 64 && (bg_load_u16(cursor->at) & 0x8180) == 0) {
            cursor->at += 2 + cursor->at[1] / 2;
        } else {
            (void)bg_avro_long(cursor);
            (void)bg_avro_bytes(cursor);
        }
    }
}

void bg_avro_skip(struct bg_cursor *cursor, const struct bg_avro_type *type);

BG_INLINE void bg_avro_skip_field(struct bg_cursor *cursor, const struct bg_avro_field *field)
{
    if (bg_avro_present(cursor, field)) {
        bg_avro_skip(cursor, field->type);
    }
}

BG_INLINE bool bg_avro_is_integer(const struct bg_avro_type *type)
{
    return type->kind == BG_AVRO_INT || type->kind == BG_AVRO_LONG;
}

/* Whether its values are a length and that many bytes. */
BG_INLINE bool bg_avro_is_bytes(const struct bg_avro_type *type)
{
    return type->kind == BG_AVRO_BYTES || type->kind == BG_AVRO_STRING;
}

/* Writing. Numbers go through bg_buf_append_zigzag; an optional field is ["null", type]. */
BG_INLINE void bg_avro_put_bytes(struct bg_buf *out, struct bg_str bytes)
{
    bg_buf_append_zigzag(out, (int64_t)bytes.len);
    bg_buf_append_str(out, bytes);
}

/* Writes an optional field's tag, and returns `present`. */
BG_INLINE bool bg_avro_put_present(struct bg_buf *out, bool present)
{
    bg_buf_append_byte(out, present ? 2 : 0);
    return present;
}

BG_INLINE void bg_avro_put_optional_long(struct bg_buf *out, bool present, int64_t value)
{
    if (bg_avro_put_present(out, present)) {
        bg_buf_append_zigzag(out, value);
    }
}

BG_INLINE void bg_avro_put_optional_bytes(struct bg_buf *out, bool present, struct bg_str bytes)
{
    if (bg_avro_put_present(out, present)) {
        bg_avro_put_bytes(out, bytes);
    }
}

#endif
