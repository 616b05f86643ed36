/* What the stages of a write share: handing batches on, cutting them and reordering them. */
#ifndef BG_WRITE_BATCHES_H
#define BG_WRITE_BATCHES_H

#include "column/column.h"

/* The next stage. It borrows each batch for the call. An empty one is a sign of life. */
struct bg_sink {
    bergy_status (*write)(void *context, const struct bg_column *batch, bergy_error *err);
    void *context;
};

/* Counts rows from `start` that fit both limits: nearly as many as do, and at least one. */
size_t bg_rows_within(const struct bg_column *batch, size_t start, size_t max_rows,
                      size_t max_bytes);

/* Replaces the rows of `out` by those at these indices, a column on each thread. */
BG_NODISCARD bergy_status bg_batch_reorder(struct bg_column *out, const struct bg_column *from,
                                           const uint32_t *rows, size_t count, size_t threads,
                                           bergy_error *err);

/* `threads`, or 1 where so few rows are not worth waking a thread for. */
BG_INLINE size_t bg_threads_for_rows(size_t threads, size_t rows)
{
    return rows >= 2048 ? threads : 1;
}

#endif
