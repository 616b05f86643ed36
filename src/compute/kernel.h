/* What kernels are made of. Each is a loop over rows, into which these are inlined. */
#ifndef BG_COMPUTE_KERNEL_H
#define BG_COMPUTE_KERNEL_H

#include "column/build.h"

/*
 * Makes the zeroed `out` a column of `length` rows, null where any of `args` is, with room for its
 * values or offsets. Booleans start as false.
 */
BG_NODISCARD bergy_status bg_result_start(const struct bg_type *type, size_t length,
                                          const struct bg_column *args, size_t count,
                                          struct bg_column *out, bergy_error *err);

/* Says that `operation` has no result in the type of `out` for a row, whose values it shows. */
BG_NODISCARD bergy_status bg_fail_overflow(const char *operation, const struct bg_column *args,
                                           size_t count, size_t row, const struct bg_column *out,
                                           bergy_error *err);

/* Changes a decimal's scale, rounding halves away from zero. False if 38 digits cannot hold it. */
bool bg_decimal_round(bg_i128 *unscaled, int32_t from_scale, int32_t to_scale);

/* A boolean, an integer, a date, a time, or a decimal's digits. */
BG_INLINE bg_i128 bg_exact_at(const struct bg_column *column, enum bg_rep rep, size_t row)
{
    switch (rep) {
    case BG_REP_BOOL:
        return bg_bit_get(column->values.data, row);
    case BG_REP_I32:
        return bg_load_i32(column->values.data + row * 4);
    case BG_REP_I64:
        return bg_load_i64(column->values.data + row * 8);
    default:
        return bg_load_i128(column->values.data + row * 16);
    }
}

BG_INLINE void bg_exact_put(struct bg_column *column, enum bg_rep rep, size_t row, bg_i128 value)
{
    switch (rep) {
    case BG_REP_BOOL:
        bg_bit_put(column->values.data, row, value != 0);
        break;
    case BG_REP_I32:
        bg_store_i32(column->values.data + row * 4, (int32_t)value);
        break;
    case BG_REP_I64:
        bg_store_i64(column->values.data + row * 8, (int64_t)value);
        break;
    default:
        bg_store_i128(column->values.data + row * 16, value);
    }
}

BG_INLINE int64_t bg_long_at(const struct bg_column *column, size_t row)
{
    return (int64_t)bg_exact_at(column, column->type->rep, row);
}

BG_INLINE double bg_real_at(const struct bg_column *column, enum bg_rep rep, size_t row)
{
    return rep == BG_REP_F32 ? bg_load_f32(column->values.data + row * 4)
                             : bg_load_f64(column->values.data + row * 8);
}

BG_INLINE void bg_real_put(struct bg_column *column, enum bg_rep rep, size_t row, double value)
{
    if (rep == BG_REP_F32) {
        bg_store_f32(column->values.data + row * 4, (float)value);
    } else {
        bg_store_f64(column->values.data + row * 8, value);
    }
}

BG_INLINE struct bg_str bg_bytes_at(const struct bg_column *column, size_t row)
{
    size_t width = (size_t)column->type->width;
    return column->type->rep == BG_REP_BYTES ? bg_column_str(column, row)
                                             : bg_str_of(column->values.data + row * width, width);
}

/* Appends one row's text to `out`. */
typedef void (*bg_text_maker)(const void *context, const struct bg_column *args, size_t row,
                              struct bg_buf *out);

/* Fills a string or binary result. */
BG_NODISCARD BG_INLINE bergy_status bg_make_texts(bg_text_maker make, const void *context,
                                                  const struct bg_column *args,
                                                  struct bg_column *out, bergy_error *err)
{
    int32_t *offsets = BG_BUF_ITEMS(&out->offsets, int32_t);
    for (size_t row = 0; row < out->length && out->values.len <= BG_MAX_OFFSET; row++) {
        if (!bg_column_is_null(out, row)) {
            make(context, args, row, &out->values);
        }
        offsets[row + 1] = (int32_t)out->values.len;
    }
    bergy_status rc = bg_buf_status(&out->values, err);
    return rc == BERGY_OK ? bg_column_check_offset(out->values.len, err) : rc;
}

#endif
