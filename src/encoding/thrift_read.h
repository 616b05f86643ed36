/*
 * Reading Thrift's compact protocol. Faults fail the cursor, so check it once at the end.
 *
 * As Thrift prescribes, a value of another type than the one asked for is skipped as if it were
 * absent: forks of a format have given the same field number to different things.
 */
#ifndef BG_THRIFT_READ_H
#define BG_THRIFT_READ_H

#include "base/cursor.h"

#define BG_THRIFT_MAX_DEPTH 64

/* A field of a struct, or the items of a list. Start each struct with a zeroed one. */
struct bg_thrift_field {
    int32_t id;
    uint8_t type;
    bool is_item;
};

/* Moves to the struct's next field, whose value must then be read or skipped. False at the end. */
bool bg_thrift_next(struct bg_cursor *in, struct bg_thrift_field *field);

void bg_thrift_skip(struct bg_cursor *in, struct bg_thrift_field field);

int64_t bg_thrift_i64(struct bg_cursor *in, struct bg_thrift_field field, int64_t fallback);
int32_t bg_thrift_i32(struct bg_cursor *in, struct bg_thrift_field field, int32_t fallback);
bool bg_thrift_bool(struct bg_cursor *in, struct bg_thrift_field field, bool fallback);
double bg_thrift_double(struct bg_cursor *in, struct bg_thrift_field field, double fallback);

/* Borrows from the input. `data` is NULL only if the value is of another type. */
struct bg_str bg_thrift_binary(struct bg_cursor *in, struct bg_thrift_field field);

/* True if the value is a struct, whose fields come next. */
bool bg_thrift_enter(struct bg_cursor *in, struct bg_thrift_field field);

/* The member that a union holds, or 0. What is in that member is skipped. */
int32_t bg_thrift_union_member(struct bg_cursor *in, struct bg_thrift_field field);

/*
 * Returns a list's length, and in `item` what to read each with. Fails unless the input has
 * `min_item_bytes` left for each, so the length is safe to allocate by.
 */
size_t bg_thrift_list(struct bg_cursor *in, struct bg_thrift_field field, size_t min_item_bytes,
                      struct bg_thrift_field *item);

#endif
