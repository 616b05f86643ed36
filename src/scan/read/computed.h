/*
 * The computed parts of a filter in a scan. A file's reader tests the simple parts and applies the
 * deletes. What it lets through is read in more columns, tested, and cut down to the scan's own.
 */
#ifndef BG_SCAN_READ_COMPUTED_H
#define BG_SCAN_READ_COMPUTED_H

#include "column/column.h"
#include "scan/plan/plan.h"

/* The output's columns and those that the tasks' computed parts test; `output` if there are none.
 */
BG_NODISCARD bergy_status bg_columns_with_tested(const struct bg_plan *plan,
                                                 const struct bg_task *tasks, size_t task_count,
                                                 const struct bg_type *output,
                                                 struct bg_arena *arena, const struct bg_type **out,
                                                 bergy_error *err);

/* Replaces a batch of those columns by its rows that match `filter`, in the type `output`. */
BG_NODISCARD bergy_status bg_keep_matching(const struct bg_filter *filter,
                                           const struct bg_type *output, struct bg_column *batch,
                                           bergy_error *err);

#endif
