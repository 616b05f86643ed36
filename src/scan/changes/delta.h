/*
 * A delta is how the rows of two snapshots differ, as tasks to read. It is found in three steps,
 * each of which narrows it: by files, by deletes, and by rows.
 */
#ifndef BG_SCAN_CHANGES_DELTA_H
#define BG_SCAN_CHANGES_DELTA_H

#include "scan/read/stream.h"

enum bg_side {
    BG_BEFORE, /* Its rows are the deleted ones. */
    BG_AFTER,
    BG_SIDE_COUNT
};

/* Some rows of some files. */
struct bg_delta_side {
    struct bg_plan *plan;
    struct bg_roaring *rows;   /* For each of the plan's tasks: room for its `only`. */
    struct bg_roaring *paired; /* Likewise, or NULL: gets the rows that are cancelled. */
};

/* Start zeroed. The plans are the delta's own, and the steps alter their tasks. */
struct bg_delta {
    struct bg_arena arena;
    struct bg_delta_side sides[BG_SIDE_COUNT];
    size_t kept_count; /* The first tasks of each side are the same files, under other deletes. */
    /* The data and delete files that are on one side alone. */
    const struct bg_found *changed[BG_SIDE_COUNT];
};

/* Plans the files that the snapshot removed, added or may have changed the deletes of. */
BG_NODISCARD bergy_status bg_delta_find_files(struct bg_delta *delta, const struct bg_plan *scan,
                                              const struct bg_snapshot *snapshot,
                                              const bergy_runtime *runtime, bergy_error *err);

/* The same for any two snapshots. NULL stands for an empty table. */
BG_NODISCARD bergy_status bg_delta_find_files_between(
    struct bg_delta *delta, const struct bg_plan *scan, const struct bg_snapshot *before,
    const struct bg_snapshot *after, const bergy_runtime *runtime, bergy_error *err);

struct bg_additions {
    /* False if the snapshot also removed a file, or added one that bears on the past. */
    bool are_all;
    size_t data_files;
    uint64_t delete_rows; /* In its delete files, and at least one for each. */
};

/* Counts the files that the snapshot added. It reads only the manifests that its parent lacks. */
BG_NODISCARD bergy_status bg_delta_find_additions(const struct bg_plan *scan,
                                                  const struct bg_snapshot *snapshot,
                                                  const bergy_runtime *runtime,
                                                  struct bg_additions *out, bergy_error *err);

/* Makes a plan with no tasks, and with the scan's schema and filter. */
BG_NODISCARD bergy_status bg_delta_plan_new(const struct bg_plan *scan, struct bg_plan **out,
                                            bergy_error *err);

/*
 * Restricts each kept file's task to the rows that are live on its own side and not on the other.
 */
BG_NODISCARD bergy_status bg_delta_compare_deletes(struct bg_delta *delta,
                                                   const bergy_runtime *runtime, bergy_error *err);

/* Takes out each pair of rows, one from each side, that are equal in all the columns of `type`. */
BG_NODISCARD bergy_status bg_delta_cancel(struct bg_delta_side *before, struct bg_delta_side *after,
                                          const struct bg_type *type, const bergy_runtime *runtime,
                                          bergy_error *err);

/* Makes the task give its `rows`, which must be alive, and no others. */
BG_INLINE void bg_delta_restrict(struct bg_delta_side *side, size_t index)
{
    struct bg_task *task = &side->plan->tasks[index];
    *task = (struct bg_task){ .file = task->file,
                              .residual = task->residual,
                              .only = &side->rows[index] };
}

/* Takes positions out of a task that has been restricted. */
BG_NODISCARD bergy_status bg_delta_take_out(struct bg_delta_side *side, size_t index,
                                            const struct bg_roaring *positions, bergy_error *err);

/* Whether the task may give a row. */
BG_INLINE bool bg_delta_is_open(const struct bg_task *task)
{
    return task->only == NULL || bg_roaring_next(task->only, 0) != BG_ROARING_END;
}

/* Whether any of the side's tasks may. */
bool bg_delta_has_rows(const struct bg_delta_side *side);

/*
 * Streams the tasks that may. `indices`, unless NULL, gets the index of each in the plan, as
 * size_t.
 */
BG_NODISCARD bergy_status bg_delta_read(const struct bg_delta_side *side,
                                        const struct bg_stream_options *options,
                                        struct bg_buf *indices, struct bg_source **out,
                                        bergy_error *err);

/* `task` is an index in the side's plan. The batch's last column holds the rows' positions. */
typedef bergy_status bg_delta_visitor(void *context, const struct bg_column *batch, size_t task,
                                      bergy_error *err);

/* Reads the columns of `type`, and hands each batch to `visit` on the caller's thread. */
BG_NODISCARD bergy_status bg_delta_visit(const struct bg_delta_side *side,
                                         const struct bg_type *type, const bergy_runtime *runtime,
                                         bg_delta_visitor *visit, void *context, bergy_error *err);

BG_INLINE const uint64_t *bg_delta_positions(const struct bg_column *batch)
{
    return BG_BUF_ITEMS(&batch->children[batch->child_count - 1].values, const uint64_t);
}

/*
 * Makes a side, with `paired`, from copies of the plan's tasks. It borrows the positions that they
 * point to. Dispose of it also after a failure.
 */
BG_NODISCARD bergy_status bg_delta_side_init(struct bg_delta_side *side, const struct bg_plan *plan,
                                             bergy_error *err);

/* Makes a side of the rows of `plan` that pair off with rows of `other`, by the columns of `type`.
 */
BG_NODISCARD bergy_status bg_delta_find_common(const struct bg_plan *plan,
                                               const struct bg_plan *other,
                                               const struct bg_type *type,
                                               const bergy_runtime *runtime,
                                               struct bg_delta_side *out, bergy_error *err);

void bg_delta_side_dispose(struct bg_delta_side *side);
void bg_delta_dispose(struct bg_delta *delta);

#endif
