/*
 * A diff is the rows to delete and to insert, while bg_reapply works on them. Rows are never held
 * in memory: a set of rows is a set of positions in files, which are read as often as needed.
 */
#ifndef BG_TABLE_HISTORY_DIFF_H
#define BG_TABLE_HISTORY_DIFF_H

#include "scan/changes/delta.h"
#include "table/history/reapply.h"

struct bg_diff {
    struct bg_edit *edit;
    struct bg_arena *arena; /* The change's. */
    const struct bg_snapshot *source;
    enum bg_direction direction;
    /* The snapshot that the diff fits exactly, and the one that it is for. Either may be NULL. */
    const struct bg_snapshot *base, *head;

    const bergy_schema *schema;   /* Today's columns, optional where they once were. */
    const struct bg_type *values; /* The columns by which rows are compared. */
    /* The row id alone, and after the values. Both are NULL if the rows have no ids. */
    const struct bg_type *id, *values_and_id;
    const struct bg_type *key; /* The identifier fields; NULL if there are none. */

    struct bg_delta delta; /* What the source changed. */
    /* Its two sides. A row leaves `deletes` once it is found in the head. */
    struct bg_delta_side *deletes, *inserts;
    /* Every row that the diff deletes, or could collide with, passes this filter. */
    const struct bg_filter *scope;

    struct bg_plan *plan;     /* Of the head. */
    struct bg_keyset paths;   /* Of the plan's files. */
    size_t *task_of_path;     /* By their number in `paths`. */
    struct bg_roaring *found; /* For each of the plan's tasks: the rows to delete. */
    /* The ids of rows that were found under another id, and so may now belong to other rows. */
    struct bg_roaring lost_ids;
};

/* diff_rows.c: sets the members from `schema` to `inserts`. */
BG_NODISCARD bergy_status bg_diff_find_rows(struct bg_diff *diff, bergy_error *err);

/* diff_conflicts.c: fails if the head differs from the base in a row that the diff is about. */
BG_NODISCARD bergy_status bg_diff_check_conflicts(struct bg_diff *diff, bergy_error *err);

/* diff_conflicts.c: always fails, and says who removed the rows that are left in `deletes`. */
BG_NODISCARD bergy_status bg_diff_blame_missing(struct bg_diff *diff, bergy_error *err);

/* diff_deletes.c: plans the head within `scope`. */
BG_NODISCARD bergy_status bg_diff_plan_head(struct bg_diff *diff, bergy_error *err);

/* diff_deletes.c: if `deletes` is whole files that the head has untouched, drops those files. */
BG_NODISCARD bergy_status bg_diff_drop_files(struct bg_diff *diff, bool *is_done, bergy_error *err);

/* diff_deletes.c: finds the rows that are sure to be the same ones, by their place or their id. */
BG_NODISCARD bergy_status bg_diff_find_same_rows(struct bg_diff *diff, bergy_error *err);

/* diff_deletes.c: finds an equal row for each of the others, where there is one. */
BG_NODISCARD bergy_status bg_diff_find_equal_rows(struct bg_diff *diff, bergy_error *err);

/* diff_deletes.c: deletes the rows that were found. */
BG_NODISCARD bergy_status bg_diff_delete(struct bg_diff *diff, bergy_error *err);

/* diff_deletes.c: frees what bg_diff_plan_head and the searches made. */
void bg_diff_forget_head(struct bg_diff *diff);

#endif
