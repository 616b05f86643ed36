/*
 * Deleting and updating a table's rows: by dropping files, rewriting them, or writing position
 * deletes. The rows are marked first, and then each file that has marks is dealt with once.
 */
#ifndef BG_TABLE_ROWS_REMOVAL_H
#define BG_TABLE_ROWS_REMOVAL_H

#include "table/rows/edit.h"
#include "table/rows/patches.h"

/* What becomes of the rows of one data file. */
struct bg_file_marks {
    struct bg_task task;
    bool is_dropped;
    struct bg_roaring deleted, updated;
    struct bg_roaring passed; /* The rows that bg_removal_visit leaves out. */
};

/* Start zeroed. */
struct bg_removal {
    struct bg_edit *edit;
    struct bg_plan *plan;
    struct bg_arena arena;
    struct bg_file_marks *files;
    size_t file_count;
};

/* The tasks are those of a plan from bg_edit_plan. Dispose of the removal also after a failure. */
BG_NODISCARD bergy_status bg_removal_init(struct bg_removal *removal, struct bg_edit *edit,
                                          struct bg_plan *plan, const struct bg_task *tasks,
                                          size_t task_count, bergy_error *err);

/*
 * Drops the files that the plan's filter is proven to match whole, unless they have rows to pass
 * over, and adds their rows to `*rows`.
 */
BG_NODISCARD bergy_status bg_removal_drop_whole_files(struct bg_removal *removal, uint64_t *rows,
                                                      bergy_error *err);

/* The type of some columns of the table, with each row's position and the index of its file. */
const struct bg_type *bg_found_type(const struct bg_type *columns, struct bg_arena *arena);

/*
 * Gives `sink` the rows of the files that are not dropped, in order and on the caller's thread.
 * `type` is from bg_found_type. A `filter` that is not NULL takes the place of the plan's.
 */
BG_NODISCARD bergy_status bg_removal_visit(const struct bg_removal *removal,
                                           const struct bg_type *type,
                                           const struct bg_filter *filter, struct bg_sink sink,
                                           bergy_error *err);

/*
 * Carries out the marks, as the edit's mode says. `patches` has the values of the updated rows, and
 * may be NULL if there are none. Rows are written by `*writer`, whose type is bg_lineage_type; it
 * is opened if it is NULL, and the caller finishes it.
 */
BG_NODISCARD bergy_status bg_removal_finish(struct bg_removal *removal, struct bg_patches *patches,
                                            struct bg_writer **writer, bergy_error *err);

void bg_removal_dispose(struct bg_removal *removal);

/* Chooses, among the rows that the tasks give, those to remove. */
struct bg_matcher {
    const struct bg_type *type; /* The columns that it needs. */
    /* Writes a bit for each row, in whole words. Batches come in order, on the caller's thread. */
    bergy_status (*match)(void *context, const struct bg_column *batch, uint8_t *hits,
                          bergy_error *err);
    void *context;
};

/* Reads `write.<kind>.mode` and `write.<kind>.isolation-level`, for delete, update or merge. */
BG_NODISCARD bergy_status bg_edit_read_mode(struct bg_edit *edit, const char *kind,
                                            bergy_error *err);

/*
 * Removes every row that the tasks give, or with a matcher those that it chooses, and counts them
 * in the report's `rows_deleted`. The tasks are those of a plan from bg_edit_plan.
 */
BG_NODISCARD bergy_status bg_edit_remove_rows(struct bg_edit *edit, struct bg_plan *plan,
                                              const struct bg_task *tasks, size_t task_count,
                                              const struct bg_matcher *matcher, bergy_error *err);

/*
 * The table's columns, and from format 3 the two that carry row lineage. NULL if memory is short.
 */
const struct bg_type *bg_lineage_type(const struct bg_metadata *table, struct bg_arena *arena);

/*
 * A copy of the task whose rows inherit no row id if this transaction gave them theirs. A retry
 * numbers those rows anew, so their present ids must not be written into a file.
 */
BG_NODISCARD bergy_status bg_task_without_new_row_ids(const bergy_transaction *transaction,
                                                      const struct bg_task *task,
                                                      struct bg_arena *arena, struct bg_task *out,
                                                      bergy_error *err);

#endif
