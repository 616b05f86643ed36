/* Reading the wire format of Protocol Buffers. A fault fails the cursor. */
#ifndef BG_PROTOBUF_H
#define BG_PROTOBUF_H

#include "base/cursor.h"

struct bg_proto_field {
    uint64_t number;
    uint64_t value;      /* A varint, or the bits of a fixed number. */
    struct bg_str bytes; /* Text, a message or packed numbers. Its `data` is NULL for a number. */
};

/* False at the message's end, and at a fault. */
static inline bool bg_proto_next(struct bg_cursor *in, struct bg_proto_field *out)
{
    if (bg_cursor_left(in) == 0) {
        return false;
    }
    uint64_t key = bg_cursor_varint(in);
    *out = (struct bg_proto_field){ .number = key >> 3 };
    switch (key & 7) {
    case 0:
        out->value = bg_cursor_varint(in);
        break;
    case 1:
        out->value = bg_cursor_u64(in);
        break;
    case 2:
        out->bytes = bg_cursor_take(in, bg_cursor_varint(in));
        break;
    case 5:
        out->value = bg_cursor_u32(in);
        break;
    default:
        bg_cursor_fail(in);
    }
    return !in->failed;
}

/* Finds the field's occurrence of this index, from 0. If there is none, `*out` is zeroed. */
static inline bool bg_proto_find_nth(struct bg_str message, uint64_t number, size_t index,
                                     struct bg_proto_field *out)
{
    for (struct bg_cursor in = bg_cursor_of(message); bg_proto_next(&in, out);) {
        if (out->number == number && index-- == 0) {
            return true;
        }
    }
    *out = (struct bg_proto_field){ 0 };
    return false;
}

static inline bool bg_proto_find(struct bg_str message, uint64_t number, struct bg_proto_field *out)
{
    return bg_proto_find_nth(message, number, 0, out);
}

/* The field, or a zeroed one. */
static inline struct bg_proto_field bg_proto_get(struct bg_str message, uint64_t number)
{
    struct bg_proto_field field;
    bg_proto_find(message, number, &field);
    return field;
}

/* Whether the message can be read to its end. What its fields hold is not looked into. */
static inline bool bg_proto_is_whole(struct bg_str message)
{
    struct bg_cursor in = bg_cursor_of(message);
    for (struct bg_proto_field field; bg_proto_next(&in, &field);) {
    }
    return !in.failed;
}

static inline size_t bg_proto_count(struct bg_str message, uint64_t number)
{
    struct bg_proto_field field;
    size_t count = 0;
    for (struct bg_cursor in = bg_cursor_of(message); bg_proto_next(&in, &field);) {
        count += field.number == number;
    }
    return count;
}

/* The varints of a repeated field, whether packed or not. Set the first two. */
struct bg_proto_numbers {
    struct bg_cursor message;
    uint64_t number;
    struct bg_cursor packed;
};

static inline bool bg_proto_next_number(struct bg_proto_numbers *numbers, uint64_t *out)
{
    while (numbers->packed.at == numbers->packed.end) {
        struct bg_proto_field field;
        if (!bg_proto_next(&numbers->message, &field)) {
            return false;
        }
        if (field.number == numbers->number && field.bytes.data == NULL) {
            *out = field.value;
            return true;
        }
        if (field.number == numbers->number) {
            numbers->packed = bg_cursor_of(field.bytes);
        }
    }
    *out = bg_cursor_varint(&numbers->packed);
    return !numbers->packed.failed;
}

#endif
