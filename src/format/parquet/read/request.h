/* A request that has been matched to a file, as the readers of its row groups see it. */
#ifndef BG_PARQUET_READ_REQUEST_H
#define BG_PARQUET_READ_REQUEST_H

#include "format/parquet/read/plan.h"

struct bg_parquet_read {
    const struct bg_parquet_file *file;
    struct bg_read_request request; /* With its defaults filled in, and a filter. */
    struct pqr_matching matching;
    const struct pqr_plan *projected;
    const struct pqr_plan *tested; /* NULL if the filter is a constant. */
    const struct pqr_plan *keys;   /* NULL unless rows are deleted by key. */
    struct bg_arena arena;
};

/* Plans the fields that `filter` tests. */
BG_NODISCARD bergy_status pqr_plan_filter(const struct bg_parquet_read *read,
                                          const struct bg_filter *filter, struct bg_arena *arena,
                                          const struct pqr_plan **out, bergy_error *err);

#endif
