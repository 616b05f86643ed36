/* Repetition and definition levels, from the offsets and validity on the way to a leaf. */
#ifndef BG_PARQUET_WRITE_LEVELS_H
#define BG_PARQUET_WRITE_LEVELS_H

#include "format/parquet/write/values.h"

/* Each list on the way expands one pair of arrays into the other. */
struct pqw_level_buffers {
    struct bg_buf definitions[2], repetitions[2];
};

void pqw_level_buffers_dispose(struct pqw_level_buffers *buffers);

/* The rows of one page, and the values that they hold. */
struct pqw_rows {
    const struct pqw_leaf *leaf;
    const struct bg_column *batch;
    size_t start, end;
    const struct pqw_values *values;
};

struct pqw_level_sizes {
    size_t count;
    size_t repetition_bytes, definition_bytes;
};

/*
 * Appends the levels that the leaf has, each kind after its length if `with_lengths`, as in v1
 * pages. A null in a required field is BERGY_INVALID.
 */
BG_NODISCARD bergy_status pqw_levels_write(const struct pqw_rows *rows, bool with_lengths,
                                           struct pqw_level_buffers *buffers, struct bg_buf *out,
                                           struct pqw_level_sizes *sizes, bergy_error *err);

#endif
