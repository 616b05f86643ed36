/* Appending values, nulls and runs of rows to a column. */
#include "column/build.h"

bergy_status bg_column_check_offset(size_t end, bergy_error *err)
{
    if (end > BG_MAX_OFFSET) {
        return bg_fail(err, BERGY_LIMIT,
                       "one column of a batch would pass the limit of %zu bytes or elements",
                       BG_MAX_OFFSET);
    }
    return BERGY_OK;
}

/* Makes a bitmap that holds `have` bits the buffer's own, with room for `count` more. */
static bergy_status extend_bits(struct bg_buf *bits, size_t have, size_t count, bergy_error *err)
{
    bits->len = bg_bits_bytes(have);
    return bg_buf_resize(bits, bg_bits_bytes(have + count), err);
}

/* As extend_bits, for a validity that may not count yet. */
static bergy_status extend_validity(struct bg_column *column, size_t count, bergy_error *err)
{
    if (column->null_count > 0) {
        return extend_bits(&column->validity, column->length, count, err);
    }
    bergy_status rc = extend_bits(&column->validity, 0, column->length + count, err);
    if (rc == BERGY_OK) {
        bg_bits_fill(column->validity.data, 0, column->length, true);
    }
    return rc;
}

bergy_status bg_column_append_validity(struct bg_column *column, const uint8_t *bits, size_t start,
                                       size_t count, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    size_t nulls = bits != NULL ? count - bg_bits_count(bits, start, count) : 0;

    if (column->type->rep == BG_REP_NONE) {
        nulls = count;
    } else if (nulls > 0) {
        BG_TRY(extend_validity(column, count, err));
        bg_bits_copy(column->validity.data, column->length, bits, start, count);
    } else if (column->null_count > 0) {
        BG_TRY(extend_validity(column, count, err));
        bg_bits_fill(column->validity.data, column->length, count, true);
    }
    column->length += count;
    column->null_count += nulls;
done:
    return rc;
}

bergy_status bg_column_extend_offsets(struct bg_column *column, size_t count, int32_t **out,
                                      bergy_error *err)
{
    size_t rows = column->length;
    column->offsets.len = rows > 0 ? (rows + 1) * sizeof(int32_t) : 0;
    bergy_status rc = bg_buf_resize(&column->offsets, (rows + count + 1) * sizeof(int32_t), err);
    if (rc != BERGY_OK) {
        return rc;
    }
    *out = BG_BUF_ITEMS(&column->offsets, int32_t) + rows;
    if (rows == 0) {
        **out = 0;
    }
    if (column->type->rep == BG_REP_BYTES) {
        column->values.len = (size_t)(*out)[0];
    }
    return BERGY_OK;
}

bergy_status bg_column_extend_values(struct bg_column *column, size_t count, bergy_error *err)
{
    size_t width = (size_t)column->type->width;
    if (column->type->rep == BG_REP_BOOL) {
        return extend_bits(&column->values, column->length, count, err);
    }
    column->values.len = column->length * width;
    size_t len;
    if (__builtin_mul_overflow(column->length + count, width, &len)) {
        len = SIZE_MAX;
    }
    return bg_buf_resize(&column->values, len, err);
}

static bergy_status append_empty_values(struct bg_column *column, size_t count, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    size_t width = (size_t)column->type->width;

    if (bg_type_has_offsets(column->type)) {
        int32_t *offsets;
        BG_TRY(bg_column_extend_offsets(column, count, &offsets, err));
        for (size_t i = 1; i <= count; i++) {
            offsets[i] = offsets[0];
        }
    } else if (column->type->rep == BG_REP_STRUCT) {
        for (size_t i = 0; i < column->child_count; i++) {
            BG_TRY(bg_column_append_nulls(&column->children[i], count, err));
        }
    } else if (column->type->rep == BG_REP_BOOL) {
        BG_TRY(bg_column_extend_values(column, count, err));
        bg_bits_fill(column->values.data, column->length, count, false);
    } else {
        BG_TRY(bg_column_extend_values(column, count, err));
        memset(column->values.data + column->length * width, 0, count * width);
    }
done:
    return rc;
}

bergy_status bg_column_append_nulls(struct bg_column *column, size_t count, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (count > 0 && column->type->rep != BG_REP_NONE) {
        BG_TRY(append_empty_values(column, count, err));
        BG_TRY(extend_validity(column, count, err));
        bg_bits_fill(column->validity.data, column->length, count, false);
    }
    column->length += count;
    column->null_count += count;
done:
    return rc;
}

/* Fills `count` items from the first, doubling what is copied each time. */
static void repeat_first(uint8_t *items, size_t width, size_t count)
{
    for (size_t have = 1; have < count; have *= 2) {
        memcpy(items + have * width, items, BG_MIN(have, count - have) * width);
    }
}

static bergy_status append_bytes(struct bg_column *column, struct bg_str value, size_t count,
                                 bergy_error *err)
{
    bergy_status rc;
    int32_t *offsets;

    BG_TRY(bg_column_extend_offsets(column, count, &offsets, err));
    BG_TRY(bg_column_check_offset(value.len, err));
    size_t start = (size_t)offsets[0];
    BG_TRY(bg_column_check_offset(start + value.len * count, err));
    BG_TRY(bg_buf_resize(&column->values, start + value.len * count, err));
    bg_copy(column->values.data + start, value.data, value.len);
    repeat_first(column->values.data + start, value.len, count);
    for (size_t i = 1; i <= count; i++) {
        offsets[i] = (int32_t)(start + i * value.len);
    }
done:
    return rc;
}

static bergy_status store_value(const struct bg_type *type, const struct bg_value *value,
                                uint8_t *to, bergy_error *err)
{
    switch (type->rep) {
    case BG_REP_I32:
        bg_store_i32(to, (int32_t)value->i);
        return BERGY_OK;
    case BG_REP_I64:
        bg_store_i64(to, value->i);
        return BERGY_OK;
    case BG_REP_F32:
        bg_store_f32(to, (float)value->f);
        return BERGY_OK;
    case BG_REP_F64:
        bg_store_f64(to, value->f);
        return BERGY_OK;
    case BG_REP_I128:
        bg_store_i128(to, value->d);
        return BERGY_OK;
    case BG_REP_FIXED:
        if (value->s.len != (size_t)type->width) {
            return bg_fail(err, BERGY_INVALID, "a value of %zu bytes does not fit a column of %d",
                           value->s.len, type->width);
        }
        bg_copy(to, value->s.data, value->s.len);
        return BERGY_OK;
    default:
        return bg_fail(err, BERGY_INVALID, "a single value does not fit a column of this type");
    }
}

bergy_status bg_column_append_repeated(struct bg_column *column, const struct bg_value *value,
                                       size_t count, bergy_error *err)
{
    bergy_status rc;
    size_t width = (size_t)column->type->width;

    if (value->is_null || count == 0) {
        return bg_column_append_nulls(column, count, err);
    }
    if (column->type->rep == BG_REP_BYTES) {
        BG_TRY(append_bytes(column, value->s, count, err));
    } else if (column->type->rep == BG_REP_BOOL) {
        BG_TRY(bg_column_extend_values(column, count, err));
        bg_bits_fill(column->values.data, column->length, count, value->i != 0);
    } else {
        BG_TRY(bg_column_extend_values(column, count, err));
        uint8_t *to = column->values.data + column->length * width;
        BG_TRY(store_value(column->type, value, to, err));
        repeat_first(to, width, count);
    }
    BG_TRY(bg_column_append_validity(column, NULL, 0, count, err));
done:
    return rc;
}

bergy_status bg_column_append(struct bg_column *column, const struct bg_value *value,
                              bergy_error *err)
{
    return bg_column_append_repeated(column, value, 1, err);
}

bergy_status bg_column_finish_row(struct bg_column *column, bergy_error *err)
{
    bergy_status rc;

    if (column->type->rep != BG_REP_STRUCT) {
        int32_t *offsets;
        BG_TRY(bg_column_check_offset(column->children[0].length, err));
        BG_TRY(bg_column_extend_offsets(column, 1, &offsets, err));
        offsets[1] = (int32_t)column->children[0].length;
    }
    BG_TRY(bg_column_append_validity(column, NULL, 0, 1, err));
done:
    return rc;
}

/* Appends the rows' offsets, and turns their range into that of their bytes or elements. */
static bergy_status append_offsets(struct bg_column *column, const struct bg_column *from,
                                   size_t *start, size_t *count, bergy_error *err)
{
    bergy_status rc;
    const int32_t *source = bg_column_offsets(from) + *start;
    size_t rows = *count;
    int32_t *offsets;

    *start = (size_t)source[0];
    *count = (size_t)(source[rows] - source[0]);
    BG_TRY(bg_column_extend_offsets(column, rows, &offsets, err));
    BG_TRY(bg_column_check_offset((size_t)offsets[0] + *count, err));
    int32_t shift = offsets[0] - source[0];
    for (size_t i = 1; i <= rows; i++) {
        offsets[i] = source[i] + shift;
    }
done:
    return rc;
}

bergy_status bg_column_append_rows(struct bg_column *column, const struct bg_column *from,
                                   size_t start, size_t count, bergy_error *err)
{
    bergy_status rc;
    size_t width = (size_t)column->type->width;
    size_t inner_start = start;
    size_t inner_count = count;

    if (count == 0 || from->null_count == from->length) {
        return bg_column_append_nulls(column, count, err);
    }
    if (bg_type_has_offsets(column->type)) {
        BG_TRY(append_offsets(column, from, &inner_start, &inner_count, err));
    }
    if (column->type->rep == BG_REP_BYTES && inner_count > 0) {
        bg_buf_append(&column->values, from->values.data + inner_start, inner_count);
        BG_TRY(bg_buf_status(&column->values, err));
    } else if (column->type->rep == BG_REP_BOOL) {
        BG_TRY(bg_column_extend_values(column, count, err));
        bg_bits_copy(column->values.data, column->length, from->values.data, start, count);
    } else if (width > 0) {
        BG_TRY(bg_column_extend_values(column, count, err));
        memcpy(column->values.data + column->length * width, from->values.data + start * width,
               count * width);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_column_append_rows(&column->children[i], &from->children[i], inner_start,
                                     inner_count, err));
    }
    BG_TRY(bg_column_append_validity(column, from->null_count > 0 ? from->validity.data : NULL,
                                     start, count, err));
done:
    return rc;
}
