/* Writing Thrift's compact protocol. Failures stay in the buffer: see bg_buf_status. */
#ifndef BG_THRIFT_WRITE_H
#define BG_THRIFT_WRITE_H

#include "base/buf.h"

/* Nesting follows from the code that writes, never from data. */
#define BG_THRIFT_WRITE_DEPTH 12

/* Set `out` and zero the rest. */
struct bg_thrift_writer {
    struct bg_buf *out;
    size_t depth;
    int last_ids[BG_THRIFT_WRITE_DEPTH];
};

/* What a list holds. */
enum bg_thrift_items {
    BG_THRIFT_OF_BOOL = 1,
    BG_THRIFT_OF_I32 = 5,
    BG_THRIFT_OF_I64 = 6,
    BG_THRIFT_OF_BINARY = 8,
    BG_THRIFT_OF_STRUCT = 12
};

/* Fields of the struct that is open. */
void bg_thrift_put_bool(struct bg_thrift_writer *writer, int id, bool value);
void bg_thrift_put_i8(struct bg_thrift_writer *writer, int id, int8_t value);
void bg_thrift_put_i32(struct bg_thrift_writer *writer, int id, int32_t value);
void bg_thrift_put_i64(struct bg_thrift_writer *writer, int id, int64_t value);
void bg_thrift_put_double(struct bg_thrift_writer *writer, int id, double value);
void bg_thrift_put_binary(struct bg_thrift_writer *writer, int id, struct bg_str value);
void bg_thrift_put_empty_struct(struct bg_thrift_writer *writer, int id);

/* A struct that another writer has written whole. */
void bg_thrift_put_encoded_struct(struct bg_thrift_writer *writer, int id, struct bg_str bytes);

/* Opens a struct as a field. */
void bg_thrift_put_struct(struct bg_thrift_writer *writer, int id);

/* Starts a list, to which the caller adds exactly `count` items. */
void bg_thrift_put_list(struct bg_thrift_writer *writer, int id, enum bg_thrift_items items,
                        size_t count);

void bg_thrift_add_bool(struct bg_thrift_writer *writer, bool value);
void bg_thrift_add_int(struct bg_thrift_writer *writer, int64_t value);
void bg_thrift_add_binary(struct bg_thrift_writer *writer, struct bg_str value);

/* Opens a struct as a list's item, or as the outermost one. */
void bg_thrift_add_struct(struct bg_thrift_writer *writer);

/* Closes the struct that was opened last. */
void bg_thrift_put_stop(struct bg_thrift_writer *writer);

#endif
