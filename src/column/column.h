/*
 * Columns: Arrow arrays in one canonical layout, so that every kernel has one case for each type.
 * A batch of rows is a struct column with no nulls of its own. A zeroed column is empty.
 *
 * - There is no offset: row 0 is at the start of each buffer.
 * - `validity` counts only while `null_count` > 0, and then holds a bit for each row. An unknown
 *   column is the exception: all its rows are null and it has no buffers.
 * - Bitmaps (`validity`, and a boolean's `values`) can be read in whole 64-bit words. Other
 *   buffers may be borrowed from a foreign array, so nothing past their `len` may be touched.
 * - `offsets` holds length + 1 int32 values, unless the length is 0. For strings and binaries they
 *   index `values` and need not start at 0. For lists and maps they start at 0 and end at the
 *   children's length. A map's two children are its keys and its values.
 * - Under a null, a fixed-width value is junk, a string may span junk bytes, and a list or map
 *   spans nothing. Where a struct is null so are its children, required or not: the nulls of a
 *   nested field can be read without looking at its parents.
 */
#ifndef BG_COLUMN_H
#define BG_COLUMN_H

#include "base/bits.h"
#include "base/ref.h"
#include "schema/value.h"

/* Rows in a batch that the library makes. Batches from elsewhere may have any number. */
#define BG_BATCH_ROWS ((size_t)65536)

/* The most bytes, or list elements, that one column's offsets can span. */
#define BG_MAX_OFFSET ((size_t)INT32_MAX)

struct bg_column {
    const struct bg_type *type; /* Borrowed. */
    size_t length;
    size_t null_count;
    struct bg_buf validity;
    struct bg_buf offsets;
    struct bg_buf values;
    struct bg_column *children; /* One for each field of the type. */
    size_t child_count;
    struct bg_ref *owner;     /* Keeps this column's borrowed buffers alive; may be NULL. */
    struct bg_views *views;   /* NULL except on the way out: see views.h. */
    struct bg_narrow *narrow; /* Likewise: see narrow.h. */
};

/* Makes a column of no rows, with children. After a failure it is zeroed. */
BG_NODISCARD bergy_status bg_column_init(struct bg_column *column, const struct bg_type *type,
                                         bergy_error *err);

/* Does not look at the type, which may be gone. Leaves the column zeroed. */
void bg_column_dispose(struct bg_column *column);

/* Drops the rows, and keeps the children and the memory that the column owns. */
void bg_column_clear(struct bg_column *column);

BG_INLINE struct bg_column bg_column_move(struct bg_column *column)
{
    struct bg_column moved = *column;
    *column = (struct bg_column){ 0 };
    return moved;
}

/* Replaces a child of a struct by a view of all of `from`, as bg_column_slice makes it. */
BG_NODISCARD bergy_status bg_column_borrow_child(struct bg_column *parent, size_t index,
                                                 const struct bg_column *from, bergy_error *err);

/* The bytes that its rows occupy. */
size_t bg_column_bytes(const struct bg_column *column);
size_t bg_column_range_bytes(const struct bg_column *column, size_t start, size_t rows);

BG_INLINE bool bg_column_is_null(const struct bg_column *column, size_t row)
{
    return column->null_count > 0 &&
           (column->null_count == column->length || !bg_bit_get(column->validity.data, row));
}

BG_INLINE bool bg_type_has_offsets(const struct bg_type *type)
{
    return type->rep == BG_REP_BYTES || type->rep == BG_REP_LIST || type->rep == BG_REP_MAP;
}

BG_INLINE const int32_t *bg_column_offsets(const struct bg_column *column)
{
    return BG_BUF_ITEMS(&column->offsets, const int32_t);
}

/* A row of a BG_REP_BYTES column. */
BG_INLINE struct bg_str bg_column_str(const struct bg_column *column, size_t row)
{
    const int32_t *offsets = bg_column_offsets(column);
    size_t len = (size_t)(offsets[row + 1] - offsets[row]);
    return bg_str_of(len > 0 ? column->values.data + offsets[row] : (const uint8_t *)"", len);
}

/* A row of a primitive column. For cold paths: kernels work on whole buffers. */
struct bg_value bg_column_value(const struct bg_column *column, size_t row);

/* The field with this id, through structs alone; NULL if there is none. */
const struct bg_column *bg_column_find(const struct bg_column *batch, int32_t field_id);

/*
 * Makes `out` a view of some rows, without copying values. It is valid while `column` is unchanged,
 * or for as long as it likes if `column` went through bg_column_share first.
 */
BG_NODISCARD bergy_status bg_column_slice(const struct bg_column *column, size_t start,
                                          size_t count, struct bg_column *out, bergy_error *err);

/* Moves the column's own buffers to a shared owner, so that slices keep them alive. */
BG_NODISCARD bergy_status bg_column_share(struct bg_column *column, bergy_error *err);

#endif
