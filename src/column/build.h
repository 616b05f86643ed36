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

/*
 * For those kernels too, before they add the validity. The first makes room for `count` more
 * offsets and points `*out` at the last one so far, where the new rows begin. The second makes room
 * for `count` more values of a boolean or fixed-width column. Neither changes the length.
 */
BG_NODISCARD bergy_status bg_column_extend_offsets(struct bg_column *column, size_t count,
                                                   int32_t **out, bergy_error *err);
BG_NODISCARD bergy_status bg_column_extend_values(struct bg_column *column, size_t count,
                                                  bergy_error *err);

/* BERGY_LIMIT if offsets cannot reach `end`. */
BG_NODISCARD bergy_status bg_column_check_offset(size_t end, bergy_error *err);

/*
 * Makes null the rows whose bit in `valid` is clear, with all that the layout asks for below them.
 * `valid` must not be the column's own validity.
 */
BG_NODISCARD bergy_status bg_column_mask(struct bg_column *column, const uint8_t *valid,
                                         bergy_error *err);

/*
 * For a list or map whose nulls may still span elements. The first fills the empty `out` with a bit
 * for each element, clear under a null, unless there is no such element. The second removes them.
 */
BG_NODISCARD bergy_status bg_column_live_elements(const struct bg_column *list, struct bg_buf *out,
                                                  bergy_error *err);
BG_NODISCARD bergy_status bg_column_drop_null_spans(struct bg_column *list, bergy_error *err);

/* Makes a struct's children null where it is, for code that built them apart. */
BG_NODISCARD bergy_status bg_column_push_down_nulls(struct bg_column *column, bergy_error *err);

#endif
