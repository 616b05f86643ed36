/* Values of a fixed width are replaced where they lie. Other columns are built again, run by run.
 */
#include "column/replace.h"

#include "column/build.h"

bergy_status bg_column_replace_nulls(struct bg_column *column, const struct bg_column *values,
                                     const struct bg_swap *swaps, size_t count, bergy_error *err)
{
    struct bg_buf valid = { 0 };
    bergy_status rc;

    if (column->null_count == 0 && values->null_count == 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_buf_resize(&valid, bg_bits_bytes(column->length), err));
    memset(valid.data, 0xFF, valid.len);
    if (column->null_count > 0) {
        bg_bits_and(valid.data, column->validity.data, column->length);
    }
    for (size_t i = 0; i < count; i++) {
        bg_bit_put(valid.data, swaps[i].row, !bg_column_is_null(values, swaps[i].from));
    }
    column->null_count = 0;
    rc = bg_column_mask(column, valid.data, err);
done:
    bg_buf_dispose(&valid);
    return rc;
}

static bergy_status replace_in_place(struct bg_column *column, const struct bg_column *values,
                                     const struct bg_swap *swaps, size_t count, bergy_error *err)
{
    size_t width = (size_t)column->type->width;
    bergy_status rc;

    /* This copies a buffer that is only borrowed. */
    BG_TRY(bg_buf_resize(&column->values, column->values.len, err));
    for (size_t i = 0; i < count; i++) {
        bg_copy(column->values.data + swaps[i].row * width,
                values->values.data + swaps[i].from * width, width);
    }
    rc = bg_column_replace_nulls(column, values, swaps, count, err);
done:
    return rc;
}

/* How many of the swaps go on from the first without a gap on either side. */
static size_t run_length(const struct bg_swap *swaps, size_t count)
{
    size_t length = 1;
    while (length < count && swaps[length].row == swaps->row + length &&
           swaps[length].from == swaps->from + length) {
        length++;
    }
    return length;
}

static bergy_status rebuild(struct bg_column *column, const struct bg_column *values,
                            const struct bg_swap *swaps, size_t count, bergy_error *err)
{
    struct bg_column built = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_init(&built, column->type, err));
    for (size_t i = 0, run; i < count; i += run) {
        run = run_length(swaps + i, count - i);
        BG_TRY(
            bg_column_append_rows(&built, column, built.length, swaps[i].row - built.length, err));
        BG_TRY(bg_column_append_rows(&built, values, swaps[i].from, run, err));
    }
    BG_TRY(bg_column_append_rows(&built, column, built.length, column->length - built.length, err));
    bg_column_dispose(column);
    *column = bg_column_move(&built);
done:
    bg_column_dispose(&built);
    return rc;
}

bergy_status bg_column_replace(struct bg_column *column, const struct bg_column *values,
                               const struct bg_swap *swaps, size_t count, bergy_error *err)
{
    return column->type->width > 0 ? replace_in_place(column, values, swaps, count, err)
                                   : rebuild(column, values, swaps, count, err);
}
