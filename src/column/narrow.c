/* Making columns narrow. */
#include "column/narrow.h"

#include "base/alloc.h"
#include "base/keyset.h"
#include "column/build.h"
#include "column/views.h"

#define WIDE_BYTES 16

bool bg_type_is_narrowed(const struct bg_type *type, bergy_layout layout)
{
    if (type->kind == BERGY_KIND_DECIMAL) {
        return (layout & BERGY_LAYOUT_DECIMAL64) != 0 && type->precision <= BG_DECIMAL64_DIGITS;
    }
    return (layout & BG_LAYOUT_CODED) != 0 && bg_type_takes_views(type);
}

void bg_narrow_decimals(const uint8_t *wide, size_t count, uint8_t *out)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        bg_store_u64(out + i * sizeof(uint64_t), bg_load_u64(wide + i * WIDE_BYTES));
    }
}

void bg_narrow_number(size_t first, size_t count, uint8_t *out)
{
    for (size_t i = 0; i < count; i++) {
        bg_store_i32(out + i * sizeof(int32_t), (int32_t)(first + i));
    }
}

bergy_status bg_column_to_narrow(struct bg_column *column, bergy_error *err)
{
    struct bg_buf values = { 0 };
    bergy_status rc;

    column->narrow = BG_NEW(struct bg_narrow);
    BG_TRY(bg_allocated(column->narrow, err));
    if (column->length > 0) {
        BG_TRY(bg_buf_resize(&values, column->length * bg_narrow_width(column->type), err));
    }
    if (column->type->kind == BERGY_KIND_DECIMAL) {
        bg_narrow_decimals(column->values.data, column->length, values.data);
        bg_buf_dispose(&column->values);
    } else {
        bg_narrow_number(0, column->length, values.data);
        column->narrow->words = (struct bg_column){ .type = bg_type_of(column->type->kind),
                                                    .length = column->length,
                                                    .offsets = column->offsets,
                                                    .values = column->values,
                                                    .owner = bg_ref_retain(column->owner) };
        column->offsets = (struct bg_buf){ 0 };
    }
    column->values = values;
    values = (struct bg_buf){ 0 };
done:
    bg_buf_dispose(&values);
    return rc;
}

bergy_status bg_narrow_make_distinct(struct bg_column *column, bergy_error *err)
{
    struct bg_narrow *narrow = column->narrow;
    int32_t *indices = BG_BUF_ITEMS(&column->values, int32_t);
    struct bg_keyset seen = { 0 };
    struct bg_column words = { 0 };
    bergy_status rc;

    if (narrow->stored_count == narrow->words.length) {
        return BERGY_OK;
    }
    BG_TRY(bg_column_init(&words, narrow->words.type, err));
    for (size_t row = 0; row < column->length; row++) {
        size_t index = 0;
        if (!bg_column_is_null(column, row)) {
            size_t word = (size_t)indices[row];
            BG_TRY(bg_keyset_add(&seen, bg_column_str(&narrow->words, word), &index, err));
            BG_TRY(bg_column_append_rows(&words, &narrow->words, word, seen.count - words.length,
                                         err));
        }
        indices[row] = (int32_t)index;
    }
    bg_column_dispose(&narrow->words);
    *narrow = (struct bg_narrow){ .words = bg_column_move(&words) };
done:
    bg_column_dispose(&words);
    bg_keyset_dispose(&seen);
    return rc;
}
