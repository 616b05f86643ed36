/* A page's values: found in a batch, rid of their nulls, and written plain. */
#ifndef BG_PARQUET_WRITE_VALUES_H
#define BG_PARQUET_WRITE_VALUES_H

#include "column/column.h"
#include "format/parquet/write/leaves.h"

/* The slots of a leaf's column that some rows of a batch reach. */
struct pqw_span {
    const struct bg_column *column;
    size_t start, end;
    size_t lists; /* How many lists and maps lie on the way. */
};

struct pqw_span pqw_span_of(const struct pqw_leaf *leaf, const struct bg_column *batch,
                            size_t start_row, size_t end_row);

/* About how many bytes the span takes when written plain. */
size_t pqw_span_bytes(const struct pqw_leaf *leaf, struct pqw_span span);

/* Values with no nulls among them. They point into the batch or into the buffers below. */
struct pqw_values {
    size_t count;
    const uint8_t *validity; /* A bit for each slot of the span, if some but not all are null. */
    const uint8_t *data;     /* Numbers as in the file, a bitmap, or the bytes of strings. */
    size_t data_len;         /* For strings: how much of `data` may be read. */
    const int32_t *starts, *ends;
    const uint8_t *decimals; /* Wide decimals, also as native 128-bit numbers. */
};

struct pqw_value_buffers {
    struct bg_buf validity, rows, data, offsets, decimals;
};

void pqw_value_buffers_dispose(struct pqw_value_buffers *buffers);

BG_NODISCARD bergy_status pqw_values_gather(const struct pqw_leaf *leaf, struct pqw_span span,
                                            struct pqw_value_buffers *buffers,
                                            struct pqw_values *out, bergy_error *err);

/* Appends the PLAIN encoding. */
void pqw_values_write_plain(const struct pqw_leaf *leaf, const struct pqw_values *values,
                            struct bg_buf *out);

BG_INLINE struct bg_str pqw_values_str(const struct pqw_values *values, size_t index)
{
    int32_t start = values->starts[index];
    return bg_str_of(values->data + start, (size_t)(values->ends[index] - start));
}

/* How many leading strings can be read in whole words, `reach` bytes on from `positions`. */
BG_INLINE size_t pqw_values_with_room(const struct pqw_values *values, const int32_t *positions,
                                      size_t reach)
{
    size_t count = values->count;
    while (count > 0 && (size_t)positions[count - 1] + reach > values->data_len) {
        count--;
    }
    return count;
}

#endif
