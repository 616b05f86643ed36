/* Building batches of one plan from one row group. */
#ifndef BG_PARQUET_READ_BATCH_H
#define BG_PARQUET_READ_BATCH_H

#include "format/parquet/read/decode/decode.h"

/* Start zeroed. */
struct pqr_batcher {
    const struct pqr_plan *plan;
    uint64_t first_position; /* Of the group, in the file. */
    struct pqr_leaf *leaves; /* As the plan's. */
    struct pqr_job {
        int64_t bytes;
        size_t leaf;
    } * jobs;                   /* Largest first, so that threads finish together. */
    struct bg_column **columns; /* Of the current batch, by the fields' indices. */
    struct bg_column *shredded; /* The stored form of variants, likewise. */
};

BG_NODISCARD bergy_status pqr_batcher_init(struct pqr_batcher *batcher, const struct pqr_plan *plan,
                                           const struct bg_parquet_file *file, size_t group,
                                           struct bg_arena *arena, bergy_error *err);
void pqr_batcher_dispose(struct pqr_batcher *batcher);

/* Has stored columns decoded straight into the layout. Only before anything is read. */
void pqr_batcher_use_layout(struct pqr_batcher *batcher, bergy_layout layout);

/* Makes the zeroed `batch` the current one. It is the caller's, also after a failure. */
BG_NODISCARD bergy_status pqr_batcher_begin(struct pqr_batcher *batcher, struct bg_column *batch,
                                            bergy_error *err);

/* Adds the picked rows. There is a scratch for each thread. */
BG_NODISCARD bergy_status pqr_batcher_add(struct pqr_batcher *batcher, const struct pqr_rows *rows,
                                          struct pqr_scratch *scratches, size_t threads,
                                          bergy_error *err);

/* Fills in what the file lacks, and checks that the columns agree with each other. */
BG_NODISCARD bergy_status pqr_batcher_finish(struct pqr_batcher *batcher, bergy_error *err);

/* Appends the one value of a field that is a constant or a default. */
BG_NODISCARD bergy_status pqr_field_fill(const struct pqr_field *field, size_t count,
                                         struct bg_column *out, bergy_error *err);

#endif
