/* A stable sort of any number of rows in bounded memory. One thread at a time. */
#ifndef BG_WRITE_SORTER_H
#define BG_WRITE_SORTER_H

#include "io/spill.h"
#include "schema/spec.h"
#include "write/batches.h"

/* Set the first five members and zero the rest. */
struct bg_sorter {
    const struct bg_type *type;
    const struct bg_sort_order *order; /* May be NULL if there is a `cluster`. */
    const bergy_field *cluster;        /* Shapes whose Hilbert keys break ties; may be NULL. */
    size_t threads;
    size_t memory_bytes;

    struct bg_column rows, keys; /* Not yet sorted. */
    struct bg_buf indices;       /* uint32_t */
    struct bg_column sorted;
    struct bg_buf packed;
    struct bg_spill spill;
    struct bg_buf run_ends; /* uint64_t: where each sorted run ends in `spill`. */
};

/* After a failure of either, the sorter can only be disposed of. */
BG_NODISCARD bergy_status bg_sorter_add(struct bg_sorter *sorter, const struct bg_column *batch,
                                        bergy_error *err);

/* Gives every row to `sink`, in order, and leaves the sorter ready for other rows. */
BG_NODISCARD bergy_status bg_sorter_drain(struct bg_sorter *sorter, struct bg_sink sink,
                                          bergy_error *err);

void bg_sorter_dispose(struct bg_sorter *sorter);

#endif
