/* The columns that get a sketch, and filling their sketches from rows or from earlier sketches. */
#ifndef BG_MAINTAIN_STATISTICS_COLUMNS_H
#define BG_MAINTAIN_STATISTICS_COLUMNS_H

#include "format/puffin.h"
#include "maintain/statistics/job.h"
#include "maintain/statistics/theta.h"

#define BG_BLOB_THETA "apache-datasketches-theta-v1"

struct bg_sketched_column {
    const bergy_field *field; /* As the snapshot's schema has it. */
    struct bg_theta *sketch;  /* In the job's arena, once it is filled. */
    bool is_merged;           /* It began as an ancestor's sketch. */
};

struct bg_sketched_columns {
    struct bg_sketched_column *items;
    size_t count;
};

/* Fills each column's sketch, reading as few rows as the ancestors' statistics allow. */
BG_NODISCARD bergy_status bg_sketches_fill(struct bg_statistics_job *job,
                                           struct bg_sketched_columns columns, bergy_error *err);

/* The column whose sketch the blob is, or NULL. */
struct bg_sketched_column *bg_sketch_column_of(struct bg_sketched_columns columns,
                                               const struct bg_blob *blob);

/* Statistics that are missing or damaged can be made again, so they are no failure. */
BG_INLINE bergy_status bg_statistics_forgive(bergy_status status)
{
    return bg_is_inconclusive(status) || status == BERGY_CANCELLED ? status : BERGY_OK;
}

#endif
