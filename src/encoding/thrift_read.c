/* Thrift's compact protocol (doc/specs/thrift-compact-protocol.md in Apache Thrift). */
#include "encoding/thrift_read.h"

enum {
    TYPE_STOP,
    TYPE_TRUE,
    TYPE_FALSE,
    TYPE_BYTE,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_DOUBLE,
    TYPE_BINARY,
    TYPE_LIST,
    TYPE_SET,
    TYPE_MAP,
    TYPE_STRUCT,
    TYPE_UUID
};

#define LONG_LIST 15

bool bg_thrift_next(struct bg_cursor *in, struct bg_thrift_field *field)
{
    uint8_t header = bg_cursor_u8(in);
    field->type = header & 0x0F;
    if (field->type == TYPE_STOP) {
        return false;
    }
    int64_t id = header >> 4 != 0 ? field->id + (header >> 4) : bg_cursor_zigzag(in);
    if (id < INT16_MIN || id > INT16_MAX) {
        bg_cursor_fail(in);
        return false;
    }
    field->id = (int32_t)id;
    return !in->failed;
}

static struct bg_thrift_field item_of(unsigned type)
{
    return (struct bg_thrift_field){ .type = (uint8_t)(type & 0x0F), .is_item = true };
}

static size_t read_list_header(struct bg_cursor *in, size_t min_item_bytes,
                               struct bg_thrift_field *item)
{
    uint8_t header = bg_cursor_u8(in);
    uint64_t count = header >> 4 == LONG_LIST ? bg_cursor_varint(in) : (uint64_t)(header >> 4);
    *item = item_of(header);
    if (count > bg_cursor_left(in) / min_item_bytes) {
        bg_cursor_fail(in);
        return 0;
    }
    return count;
}

static void skip(struct bg_cursor *in, struct bg_thrift_field field, int depth);

static void skip_container(struct bg_cursor *in, uint8_t type, int depth)
{
    struct bg_thrift_field inner = { 0 };
    if (depth >= BG_THRIFT_MAX_DEPTH) {
        bg_cursor_fail(in);
    } else if (type == TYPE_STRUCT) {
        while (bg_thrift_next(in, &inner)) {
            skip(in, inner, depth + 1);
        }
    } else if (type == TYPE_MAP) {
        uint64_t count = bg_cursor_varint(in);
        uint8_t types = count > 0 ? bg_cursor_u8(in) : 0;
        for (; count > 0 && !in->failed; count--) {
            skip(in, item_of(types >> 4), depth + 1);
            skip(in, item_of(types), depth + 1);
        }
    } else {
        for (size_t count = read_list_header(in, 1, &inner); count > 0 && !in->failed; count--) {
            skip(in, inner, depth + 1);
        }
    }
}

static void skip(struct bg_cursor *in, struct bg_thrift_field field, int depth)
{
    switch (field.type) {
    case TYPE_TRUE:
    case TYPE_FALSE:
        bg_cursor_take(in, field.is_item);
        break;
    case TYPE_BYTE:
        bg_cursor_take(in, 1);
        break;
    case TYPE_I16:
    case TYPE_I32:
    case TYPE_I64:
        bg_cursor_varint(in);
        break;
    case TYPE_DOUBLE:
        bg_cursor_take(in, 8);
        break;
    case TYPE_UUID:
        bg_cursor_take(in, 16);
        break;
    case TYPE_BINARY:
        bg_cursor_take(in, bg_cursor_varint(in));
        break;
    case TYPE_LIST:
    case TYPE_SET:
    case TYPE_MAP:
    case TYPE_STRUCT:
        skip_container(in, field.type, depth);
        break;
    default:
        bg_cursor_fail(in);
    }
}

void bg_thrift_skip(struct bg_cursor *in, struct bg_thrift_field field)
{
    skip(in, field, 0);
}

/* Skips the value unless its type lies in the range. */
static bool expect(struct bg_cursor *in, struct bg_thrift_field field, int first, int last)
{
    bool found = field.type >= first && field.type <= last;
    if (!found) {
        skip(in, field, 0);
    }
    return found;
}

int64_t bg_thrift_i64(struct bg_cursor *in, struct bg_thrift_field field, int64_t fallback)
{
    if (!expect(in, field, TYPE_BYTE, TYPE_I64)) {
        return fallback;
    }
    return field.type == TYPE_BYTE ? (int8_t)bg_cursor_u8(in) : bg_cursor_zigzag(in);
}

int32_t bg_thrift_i32(struct bg_cursor *in, struct bg_thrift_field field, int32_t fallback)
{
    int64_t value = bg_thrift_i64(in, field, fallback);
    if (value < INT32_MIN || value > INT32_MAX) {
        bg_cursor_fail(in);
        return fallback;
    }
    return (int32_t)value;
}

bool bg_thrift_bool(struct bg_cursor *in, struct bg_thrift_field field, bool fallback)
{
    if (!expect(in, field, TYPE_TRUE, TYPE_FALSE)) {
        return fallback;
    }
    return (field.is_item ? bg_cursor_u8(in) : field.type) == TYPE_TRUE;
}

double bg_thrift_double(struct bg_cursor *in, struct bg_thrift_field field, double fallback)
{
    if (!expect(in, field, TYPE_DOUBLE, TYPE_DOUBLE)) {
        return fallback;
    }
    uint64_t bits = bg_cursor_u64(in);
    return bg_load_f64(&bits);
}

struct bg_str bg_thrift_binary(struct bg_cursor *in, struct bg_thrift_field field)
{
    if (!expect(in, field, TYPE_BINARY, TYPE_BINARY)) {
        return bg_str_of(NULL, 0);
    }
    return bg_cursor_take(in, bg_cursor_varint(in));
}

bool bg_thrift_enter(struct bg_cursor *in, struct bg_thrift_field field)
{
    return expect(in, field, TYPE_STRUCT, TYPE_STRUCT);
}

int32_t bg_thrift_union_member(struct bg_cursor *in, struct bg_thrift_field field)
{
    int32_t member = 0;
    if (bg_thrift_enter(in, field)) {
        for (struct bg_thrift_field inner = { 0 }; bg_thrift_next(in, &inner);) {
            member = inner.id;
            skip(in, inner, 0);
        }
    }
    return member;
}

size_t bg_thrift_list(struct bg_cursor *in, struct bg_thrift_field field, size_t min_item_bytes,
                      struct bg_thrift_field *item)
{
    *item = item_of(TYPE_STOP);
    return expect(in, field, TYPE_LIST, TYPE_SET) ? read_list_header(in, min_item_bytes, item) : 0;
}
