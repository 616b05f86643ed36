/* From a snapshot and a filter to tasks. A plan never changes, and threads may share it. */
#ifndef BG_SCAN_PLAN_PLAN_H
#define BG_SCAN_PLAN_PLAN_H

#include "encoding/roaring.h"
#include "scan/deletes/index.h"

/* One data file to read. A caller may read altered copies of a plan's tasks. */
struct bg_task {
    const struct bg_data_file *file;
    const struct bg_filter *residual; /* What is left to test on its rows. */
    const struct bg_delete_group *deletes[BG_SCOPE_COUNT];
    /*
     * NULL in a plan. Positions to leave out besides the deleted ones, and the only ones to read.
     */
    const struct bg_roaring *excluded, *only;
    uint32_t first_part, end_part; /* The row groups to read. An end of 0 is the file's. */
};

struct bg_plan {
    struct bg_ref ref;
    struct bg_arena arena;
    struct bg_plan *origin; /* What it was derived from, and borrows from; may be NULL. */
    bergy_io *io;
    struct bg_kept_inputs *kept; /* Borrowed, for its manifests. May be NULL. */
    struct bg_metadata *metadata;
    const struct bg_snapshot *snapshot; /* May be NULL. */
    const bergy_schema *schema;         /* The table's, as the snapshot is read. */
    const struct bg_filter *filter;
    bool no_pruning;
    bool with_all_deletes; /* Needed to read the tasks without their residuals. */
    bool with_metrics;     /* Whether the tasks' files keep their columns' metrics. */
    bool is_served;        /* Made by the catalog's server, so its sequence numbers are made up. */
    struct bg_task *tasks;
    size_t task_count;
    size_t delete_group_count;
    size_t delete_file_count;
    struct bg_walk_counts counts;
};

/*
 * Makes a plan with no tasks for the current schema, matching every row. Set `snapshot`, and any
 * of `schema`, `filter` (which may live in the plan's arena) and the flags; then fill it.
 * BERGY_UNSUPPORTED for an encrypted table.
 */
BG_NODISCARD bergy_status bg_plan_new(bergy_io *io, const struct bg_metadata *metadata,
                                      struct bg_plan **out, bergy_error *err);

/* Makes a plan that is the same, and whose tasks the caller may replace. */
BG_NODISCARD bergy_status bg_plan_derive(const struct bg_plan *origin, struct bg_plan **out,
                                         bergy_error *err);

/* A walk with the plan's filter and flags. `runtime` is resolved. */
struct bg_walk bg_plan_walk(const struct bg_plan *plan, const bergy_runtime *runtime);

/* Finds the snapshot's files that may hold matching rows. `runtime` is resolved. */
BG_NODISCARD bergy_status bg_plan_fill(struct bg_plan *plan, const bergy_runtime *runtime,
                                       bergy_error *err);

/* Instead, finds those that appends added after an ancestor, with no deletes. */
BG_NODISCARD bergy_status bg_plan_fill_appended(struct bg_plan *plan, int64_t after_id,
                                                const bergy_runtime *runtime, bergy_error *err);

/* Instead, makes tasks of the caller's findings, which must last as long as the plan. */
BG_NODISCARD bergy_status bg_plan_fill_from(struct bg_plan *plan,
                                            const struct bg_findings *findings, bergy_error *err);

struct bg_plan *bg_plan_retain(const struct bg_plan *plan);
void bg_plan_release(struct bg_plan *plan);

BG_INLINE bool bg_task_has_key_deletes(const struct bg_task *task)
{
    return task->deletes[BG_SCOPE_PARTITION_KEYS] != NULL ||
           task->deletes[BG_SCOPE_TABLE_KEYS] != NULL;
}

BG_INLINE bool bg_task_has_deletes(const struct bg_task *task)
{
    return task->deletes[BG_SCOPE_FILE] != NULL ||
           task->deletes[BG_SCOPE_PARTITION_POSITIONS] != NULL || bg_task_has_key_deletes(task);
}

/* Whether the task gives every row of its file. */
BG_INLINE bool bg_task_is_whole(const struct bg_task *task)
{
    return task->residual->op == BG_TRUE && !bg_task_has_deletes(task) && task->excluded == NULL &&
           task->only == NULL && task->first_part == 0 && task->end_part == 0;
}

/* The delete files that apply to the task, counting from 0; NULL past the last. */
const struct bg_data_file *bg_task_delete_file(const struct bg_task *task, size_t index);

#endif
