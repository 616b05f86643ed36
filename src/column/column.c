/* The life of a column: making, viewing, sharing and disposing of it. */
#include "column/column.h"

#include "base/alloc.h"
#include "column/narrow.h"
#include "column/views.h"

static bergy_status add_children(struct bg_column *column, size_t count, bergy_error *err)
{
    if (count == 0) {
        return BERGY_OK;
    }
    column->children = bg_alloc(count, sizeof *column->children);
    column->child_count = column->children != NULL ? count : 0;
    return bg_allocated(column->children, err);
}

bergy_status bg_column_init(struct bg_column *column, const struct bg_type *type, bergy_error *err)
{
    bergy_status rc;

    *column = (struct bg_column){ .type = type };
    BG_TRY(add_children(column, type->field_count, err));
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_column_init(&column->children[i], type->fields[i].type, err));
    }
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(column);
    }
    return rc;
}

void bg_column_dispose(struct bg_column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        bg_column_dispose(&column->children[i]);
    }
    bg_free(column->children);
    bg_buf_dispose(&column->validity);
    bg_buf_dispose(&column->offsets);
    bg_buf_dispose(&column->values);
    bg_ref_release(column->owner);
    if (column->views != NULL) {
        bg_buf_dispose(&column->views->views);
        bg_buf_dispose(&column->views->words);
        bg_free(column->views);
    }
    if (column->narrow != NULL) {
        bg_column_dispose(&column->narrow->words);
        bg_free(column->narrow);
    }
    *column = (struct bg_column){ 0 };
}

static void clear_buffer(struct bg_buf *buf)
{
    *buf =
        (struct bg_buf){ .data = buf->capacity > 0 ? buf->data : NULL, .capacity = buf->capacity };
}

void bg_column_clear(struct bg_column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        bg_column_clear(&column->children[i]);
    }
    clear_buffer(&column->validity);
    clear_buffer(&column->offsets);
    clear_buffer(&column->values);
    bg_ref_release(column->owner);
    column->owner = NULL;
    column->length = 0;
    column->null_count = 0;
}

size_t bg_column_range_bytes(const struct bg_column *column, size_t start, size_t rows)
{
    if (rows == 0 || column->type->rep == BG_REP_NONE) {
        return 0;
    }
    size_t total = rows * (column->narrow != NULL ? bg_narrow_width(column->type)
                                                  : (size_t)column->type->width);
    total += column->null_count > 0 ? bg_bits_bytes(rows) : 0;
    total += column->type->rep == BG_REP_BOOL ? bg_bits_bytes(rows) : 0;
    if (column->narrow != NULL) {
        total += bg_column_bytes(&column->narrow->words);
    } else if (column->views != NULL) {
        total += rows * BG_VIEW_BYTES + column->values.len + column->views->words.len;
    } else if (bg_type_has_offsets(column->type)) {
        const int32_t *offsets = bg_column_offsets(column) + start;
        total += rows * sizeof(int32_t);
        start = (size_t)offsets[0];
        rows = (size_t)(offsets[rows] - offsets[0]);
        total += column->type->rep == BG_REP_BYTES ? rows : 0;
    }
    for (size_t i = 0; i < column->child_count; i++) {
        total += bg_column_range_bytes(&column->children[i], start, rows);
    }
    return total;
}

size_t bg_column_bytes(const struct bg_column *column)
{
    return bg_column_range_bytes(column, 0, column->length);
}

struct bg_value bg_column_value(const struct bg_column *column, size_t row)
{
    if (bg_column_is_null(column, row)) {
        return BG_NULL_VALUE;
    }
    const uint8_t *values = column->values.data;
    size_t width = (size_t)column->type->width;
    switch (column->type->rep) {
    case BG_REP_BOOL:
        return (struct bg_value){ .i = bg_bit_get(values, row) };
    case BG_REP_I32:
        return (struct bg_value){ .i = bg_load_i32(values + row * width) };
    case BG_REP_I64:
        return (struct bg_value){ .i = bg_load_i64(values + row * width) };
    case BG_REP_F32:
        return (struct bg_value){ .f = bg_load_f32(values + row * width) };
    case BG_REP_F64:
        return (struct bg_value){ .f = bg_load_f64(values + row * width) };
    case BG_REP_I128:
        return (struct bg_value){ .d = bg_load_i128(values + row * width) };
    case BG_REP_FIXED:
        return (struct bg_value){ .s = width > 0 ? bg_str_of(values + row * width, width)
                                                 : bg_str_c("") };
    case BG_REP_BYTES:
        return (struct bg_value){ .s = bg_column_str(column, row) };
    default:
        return BG_NULL_VALUE;
    }
}

const struct bg_column *bg_column_find(const struct bg_column *batch, int32_t field_id)
{
    if (batch->children == NULL || batch->type->kind != BERGY_KIND_STRUCT) {
        return NULL;
    }
    const bergy_field *own = bg_type_child_by_id(batch->type, field_id);
    const struct bg_column *found =
        own != NULL ? &batch->children[own - batch->type->fields] : NULL;
    for (size_t i = 0; found == NULL && i < batch->child_count; i++) {
        found = bg_column_find(&batch->children[i], field_id);
    }
    return found;
}

/* Bits are copied, since a view could start in the middle of a word. */
static bergy_status slice_bits(const struct bg_buf *bits, size_t start, size_t count,
                               struct bg_buf *out, bergy_error *err)
{
    bergy_status rc = bg_buf_resize(out, bg_bits_bytes(count), err);
    if (rc == BERGY_OK) {
        bg_bits_copy(out->data, 0, bits->data, start, count);
    }
    return rc;
}

/* Gives `out` its offsets, and turns the range of rows into that of their elements. */
static bergy_status slice_list(const struct bg_column *column, size_t *start, size_t *count,
                               struct bg_column *out, bergy_error *err)
{
    const int32_t *from = bg_column_offsets(column) + *start;
    size_t rows = *count;
    int32_t first = from[0];
    *start = (size_t)first;
    *count = (size_t)(from[rows] - first);
    if (first == 0) {
        out->offsets = bg_buf_borrow(from, (rows + 1) * sizeof *from);
        return BERGY_OK;
    }
    int32_t *to = bg_buf_extend(&out->offsets, (rows + 1) * sizeof *to);
    for (size_t i = 0; to != NULL && i <= rows; i++) {
        to[i] = from[i] - first;
    }
    return bg_buf_status(&out->offsets, err);
}

static bergy_status slice_buffers(const struct bg_column *column, size_t *start, size_t *count,
                                  struct bg_column *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    enum bg_rep rep = column->type->rep;
    size_t width = (size_t)column->type->width;

    if (rep == BG_REP_NONE) {
        out->null_count = *count;
    } else if (column->null_count > 0) {
        out->null_count = *count - bg_bits_count(column->validity.data, *start, *count);
        BG_TRY(slice_bits(&column->validity, *start, *count, &out->validity, err));
    }
    if (rep == BG_REP_BOOL) {
        BG_TRY(slice_bits(&column->values, *start, *count, &out->values, err));
    } else if (rep == BG_REP_BYTES) {
        const int32_t *offsets = bg_column_offsets(column) + *start;
        out->offsets = bg_buf_borrow(offsets, (*count + 1) * sizeof *offsets);
        out->values = bg_buf_borrow(column->values.data, (size_t)offsets[*count]);
    } else if (rep == BG_REP_LIST || rep == BG_REP_MAP) {
        BG_TRY(slice_list(column, start, count, out, err));
    } else if (width > 0) {
        out->values = bg_buf_borrow(column->values.data + *start * width, *count * width);
    }
done:
    return rc;
}

bergy_status bg_column_slice(const struct bg_column *column, size_t start, size_t count,
                             struct bg_column *out, bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_column){ .type = column->type, .length = count };
    BG_TRY(add_children(out, column->child_count, err));
    if (count > 0) {
        out->owner = bg_ref_retain(column->owner);
        BG_TRY(slice_buffers(column, &start, &count, out, err));
    }
    for (size_t i = 0; i < out->child_count; i++) {
        BG_TRY(bg_column_slice(&column->children[i], start, count, &out->children[i], err));
    }
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(out);
    }
    return rc;
}

bergy_status bg_column_borrow_child(struct bg_column *parent, size_t index,
                                    const struct bg_column *from, bergy_error *err)
{
    bg_column_dispose(&parent->children[index]);
    return bg_column_slice(from, 0, from->length, &parent->children[index], err);
}

/* Holds the buffers and the earlier owner of one column, without its children. */
struct shared {
    struct bg_ref ref;
    struct bg_column held;
};

static void destroy_shared(struct bg_ref *ref)
{
    struct shared *shared = (struct shared *)ref;
    bg_column_dispose(&shared->held);
    bg_free(shared);
}

bergy_status bg_column_share(struct bg_column *column, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_column_share(&column->children[i], err));
    }
    if (column->validity.capacity + column->offsets.capacity + column->values.capacity > 0) {
        struct shared *shared = BG_NEW(struct shared);
        BG_TRY(bg_allocated(shared, err));
        bg_ref_init(&shared->ref, destroy_shared);
        shared->held = *column;
        shared->held.children = NULL;
        shared->held.child_count = 0;
        column->validity.capacity = 0;
        column->offsets.capacity = 0;
        column->values.capacity = 0;
        column->owner = &shared->ref;
    }
done:
    return rc;
}
