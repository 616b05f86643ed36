/* How much of each data file is deleted, as far as metadata tells. */
#ifndef BG_MAINTAIN_COMPACT_DELETED_SHARE_H
#define BG_MAINTAIN_COMPACT_DELETED_SHARE_H

#include "scan/plan/plan.h"

/*
 * Gives for each of the plan's groups of delete files the share of rows that it deletes. That is
 * exact for deletes that belong to one data file. Shared deletes are spread evenly, and each
 * equality key is taken to delete one row.
 */
BG_NODISCARD bergy_status bg_deleted_shares(const struct bg_plan *plan, struct bg_arena *arena,
                                            const double **out, bergy_error *err);

/* From 0 to 1. */
double bg_task_deleted_share(const struct bg_task *task, const double *shares);

/* The same by position deletes alone, which are sure to delete a row each. */
double bg_task_position_share(const struct bg_task *task, const double *shares);

size_t bg_task_delete_file_count(const struct bg_task *task);

#endif
