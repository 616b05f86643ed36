/* Making rows null after the fact, and restoring what the layout promises beneath a null. */
#include "column/build.h"
#include "column/select.h"

bergy_status bg_column_live_elements(const struct bg_column *list, struct bg_buf *out,
                                     bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    const int32_t *offsets = bg_column_offsets(list);
    size_t rows = list->null_count > 0 ? list->length : 0;

    for (size_t row = 0; (row = bg_bits_next(list->validity.data, row, rows, false)) < rows;
         row++) {
        size_t span = (size_t)(offsets[row + 1] - offsets[row]);
        if (span == 0) {
            continue;
        }
        if (out->len == 0) {
            BG_TRY(bg_buf_resize(out, bg_bits_bytes((size_t)offsets[rows]), err));
            memset(out->data, 0xFF, out->len);
        }
        bg_bits_fill(out->data, (size_t)offsets[row], span, false);
    }
done:
    return rc;
}

bergy_status bg_column_drop_null_spans(struct bg_column *list, bergy_error *err)
{
    struct bg_buf keep = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_live_elements(list, &keep, err));
    if (keep.data == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_buf_resize(&list->offsets, list->offsets.len, err));
    int32_t *offsets = BG_BUF_ITEMS(&list->offsets, int32_t);
    int32_t start = 0;
    for (size_t row = 0; row < list->length; row++) {
        int32_t span = offsets[row + 1] - start;
        start += span;
        offsets[row + 1] = offsets[row] + (bg_bit_get(list->validity.data, row) ? span : 0);
    }
    for (size_t i = 0; i < list->child_count; i++) {
        BG_TRY(bg_column_keep(&list->children[i], keep.data, err));
    }
done:
    bg_buf_dispose(&keep);
    return rc;
}

static bergy_status mask_validity(struct bg_column *column, const uint8_t *valid, bergy_error *err)
{
    size_t bytes = bg_bits_bytes(column->length);
    column->validity.len = column->null_count > 0 ? bytes : 0;
    bergy_status rc = bg_buf_resize(&column->validity, bytes, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    if (column->null_count > 0) {
        bg_bits_and(column->validity.data, valid, column->length);
    } else {
        memcpy(column->validity.data, valid, bytes);
    }
    column->null_count = column->length - bg_bits_count(column->validity.data, 0, column->length);
    return BERGY_OK;
}

bergy_status bg_column_mask(struct bg_column *column, const uint8_t *valid, bergy_error *err)
{
    bergy_status rc;
    size_t nulls_before = column->null_count;

    if (nulls_before == column->length) {
        return BERGY_OK;
    }
    BG_TRY(mask_validity(column, valid, err));
    if (column->null_count == nulls_before) {
        return BERGY_OK;
    }
    if (column->type->rep == BG_REP_STRUCT) {
        for (size_t i = 0; i < column->child_count; i++) {
            BG_TRY(bg_column_mask(&column->children[i], column->validity.data, err));
        }
    } else if (column->child_count > 0) {
        BG_TRY(bg_column_drop_null_spans(column, err));
    }
done:
    return rc;
}

bergy_status bg_column_push_down_nulls(struct bg_column *column, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_column_push_down_nulls(&column->children[i], err));
        if (column->null_count > 0 && column->type->rep == BG_REP_STRUCT) {
            BG_TRY(bg_column_mask(&column->children[i], column->validity.data, err));
        }
    }
done:
    return rc;
}
