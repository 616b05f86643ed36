/* The columns that are read from a file, and the way from them to those that a scan returns. */
#ifndef BG_SCAN_READ_PROJECTION_H
#define BG_SCAN_READ_PROJECTION_H

#include "column/column.h"
#include "scan/plan/plan.h"

struct bg_scan_columns {
    const struct bg_type *output;
    const struct bg_type *tested; /* The output, and what computed conditions read besides. */
    /* Those of them that files store, in order, then what the metadata columns are made from. */
    const struct bg_type *stored;
    const struct bg_type *keys; /* Of all the tasks' equality deletes. */
};

BG_NODISCARD bergy_status bg_scan_columns_new(const struct bg_plan *plan,
                                              const struct bg_task *tasks, size_t task_count,
                                              const struct bg_type *output, struct bg_arena *arena,
                                              struct bg_scan_columns *out, bergy_error *err);

/* Replaces a batch of the stored type, which was read from `file`, by one of the tested type. */
BG_NODISCARD bergy_status bg_scan_columns_finish(const struct bg_scan_columns *columns,
                                                 const struct bg_data_file *file,
                                                 struct bg_column *batch, bergy_error *err);

#endif
