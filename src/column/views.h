/*
 * Strings and binaries as Arrow's views (columnar format, "Variable-size Binary View Layout").
 *
 * Views exist only on the way out. A column that has them has no offsets, and can only be measured,
 * exported or disposed of.
 */
#ifndef BG_VIEWS_H
#define BG_VIEWS_H

#include "column/column.h"

#define BG_VIEW_BYTES 16
/* A value up to this long lies in its view. */
#define BG_VIEW_INLINE_BYTES 12

/* Where longer values lie, as views number the buffers. */
enum bg_view_buffer {
    BG_VIEW_VALUES, /* The column's own. */
    BG_VIEW_WORDS,
    BG_VIEW_BUFFERS
};

struct bg_views {
    struct bg_buf views; /* One for each row. Under a null it is any valid view. */
    struct bg_buf words; /* The bytes of a dictionary, which many rows share. */
};

BG_INLINE bool bg_type_takes_views(const struct bg_type *type)
{
    return (type->kind == BERGY_KIND_STRING || type->kind == BERGY_KIND_BINARY) &&
           type->export_as == BG_EXPORT_USUAL;
}

/* Writes the views of `count` values. `bytes` must have a buffer's slack after the last. */
void bg_views_write(const uint8_t *bytes, const int32_t *offsets, size_t count,
                    enum bg_view_buffer buffer, uint8_t *out);

/* Replaces the offsets of a column, which may have no rows, by views. */
BG_NODISCARD bergy_status bg_column_to_views(struct bg_column *column, bergy_error *err);

#endif
