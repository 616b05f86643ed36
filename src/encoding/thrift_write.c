/* The compact protocol's field headers, lists and scalars. */
#include "encoding/thrift_write.h"

enum wire_type {
    WIRE_TRUE = 1,
    WIRE_FALSE = 2,
    WIRE_I8 = 3,
    WIRE_I32 = 5,
    WIRE_I64 = 6,
    WIRE_DOUBLE = 7,
    WIRE_BINARY = 8,
    WIRE_LIST = 9,
    WIRE_STRUCT = 12
};

static void put_header(struct bg_thrift_writer *writer, int id, enum wire_type type)
{
    int delta = id - writer->last_ids[writer->depth];
    if (delta > 0 && delta <= 15) {
        bg_buf_append_byte(writer->out, (uint8_t)((unsigned)delta << 4 | type));
    } else {
        bg_buf_append_byte(writer->out, (uint8_t)type);
        bg_buf_append_zigzag(writer->out, id);
    }
    writer->last_ids[writer->depth] = id;
}

void bg_thrift_put_bool(struct bg_thrift_writer *writer, int id, bool value)
{
    put_header(writer, id, value ? WIRE_TRUE : WIRE_FALSE);
}

void bg_thrift_put_i8(struct bg_thrift_writer *writer, int id, int8_t value)
{
    put_header(writer, id, WIRE_I8);
    bg_buf_append_byte(writer->out, (uint8_t)value);
}

void bg_thrift_put_i32(struct bg_thrift_writer *writer, int id, int32_t value)
{
    put_header(writer, id, WIRE_I32);
    bg_thrift_add_int(writer, value);
}

void bg_thrift_put_i64(struct bg_thrift_writer *writer, int id, int64_t value)
{
    put_header(writer, id, WIRE_I64);
    bg_thrift_add_int(writer, value);
}

void bg_thrift_put_double(struct bg_thrift_writer *writer, int id, double value)
{
    put_header(writer, id, WIRE_DOUBLE);
    bg_buf_append(writer->out, &value, sizeof value);
}

void bg_thrift_put_binary(struct bg_thrift_writer *writer, int id, struct bg_str value)
{
    put_header(writer, id, WIRE_BINARY);
    bg_thrift_add_binary(writer, value);
}

void bg_thrift_put_empty_struct(struct bg_thrift_writer *writer, int id)
{
    bg_thrift_put_struct(writer, id);
    bg_thrift_put_stop(writer);
}

void bg_thrift_put_encoded_struct(struct bg_thrift_writer *writer, int id, struct bg_str bytes)
{
    put_header(writer, id, WIRE_STRUCT);
    bg_buf_append_str(writer->out, bytes);
}

void bg_thrift_put_struct(struct bg_thrift_writer *writer, int id)
{
    put_header(writer, id, WIRE_STRUCT);
    bg_thrift_add_struct(writer);
}

void bg_thrift_put_list(struct bg_thrift_writer *writer, int id, enum bg_thrift_items items,
                        size_t count)
{
    put_header(writer, id, WIRE_LIST);
    bg_buf_append_byte(writer->out, (uint8_t)(BG_MIN(count, 15) << 4 | items));
    if (count >= 15) {
        bg_buf_append_varint(writer->out, count);
    }
}

void bg_thrift_add_bool(struct bg_thrift_writer *writer, bool value)
{
    bg_buf_append_byte(writer->out, value ? WIRE_TRUE : WIRE_FALSE);
}

void bg_thrift_add_int(struct bg_thrift_writer *writer, int64_t value)
{
    bg_buf_append_zigzag(writer->out, value);
}

void bg_thrift_add_binary(struct bg_thrift_writer *writer, struct bg_str value)
{
    bg_buf_append_varint(writer->out, value.len);
    bg_buf_append_str(writer->out, value);
}

void bg_thrift_add_struct(struct bg_thrift_writer *writer)
{
    writer->last_ids[++writer->depth] = 0;
}

void bg_thrift_put_stop(struct bg_thrift_writer *writer)
{
    bg_buf_append_byte(writer->out, 0);
    writer->depth--;
}
