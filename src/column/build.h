/*
 * Adding rows to a column that bg_column_init made. After a failure, the column can only be cleared
 * or disposed of. Passing BG_MAX_OFFSET is BERGY_LIMIT.
 */
#ifndef BG_BUILD_H
#define BG_BUILD_H

#include "column/column.h"

BG_NODISCARD bergy_status bg_column_append_nulls(struct bg_column *column, size_t count,
                                                 bergy_error *err);

/* Adds a value to a primitive column, or a null to any column. */
BG_NODISCARD bergy_status bg_column_append(struct bg_column *column, const struct bg_value *value,
                                           bergy_error *err);
BG_NODISCARD bergy_status bg_column_append_repeated(struct bg_column *column,
                                                    const struct bg_value *value, size_t count,
                                                    bergy_error *err);

/* Adds a struct, variant, list or map, made of what was just added to the children. */
BG_NODISCARD bergy_status bg_column_finish_row(struct bg_column *column, bergy_error *err);

/* Adds rows of a column that has the same layout. */
BG_NODISCARD bergy_status bg_column_append_rows(struct bg_column *column,
                                                const struct bg_column *from, size_t start,
                                                size_t count, bergy_error *err);

enum bg_default {
    BG_INITIAL_DEFAULT,
    BG_WRITE_DEFAULT
};

/* Adds the field's default, or null if it has none, `count` times. Nested defaults work too. */
BG_NODISCARD bergy_status bg_column_append_default(struct bg_column *column,
                                                   const bergy_field *field, enum bg_default which,
                                                   size_t count, bergy_error *err);

/*
 * For kernels that fill `values` and `offsets` themselves: adds `count` to the length, with the
 * validity of bits [start, start + count) of `bits`, or all valid if `bits` is NULL.
 */
BG_NODISCARD bergy_status bg_column_append_validity(struct bg_column *column, const uint8_t *bits,
                                                    size_t start, size_t count, bergy_error *err);

/* Makes a struct's children null where it is, for code that built them apart. */
BG_NODISCARD bergy_status bg_column_push_down_nulls(struct bg_column *column, bergy_error *err);

#endif
