/*
 * A rebase of data and delete files. It compares two snapshots directly, and reads no commit
 * between them.
 *
 * A row that has moved to another file is found by its values, and in format 3 by its lineage. That
 * works whichever engine moved it, and in whatever order. Of several equal rows any one will do.
 */
#ifndef BG_TABLE_REBASE_WORK_H
#define BG_TABLE_REBASE_WORK_H

#include "scan/changes/delta.h"
#include "table/rows/edit.h"

/* Data and delete files, as a plan that can be searched by file. Start zeroed. */
struct bg_file_index {
    struct bg_plan *plan;
    struct bg_keyset files; /* Keys of bg_data_file_identity. */
    size_t *tasks;          /* By the number of a data file's key: its task in the plan. */
};

/* A data file that the change removes or targets, and that is no longer as it was. */
struct bg_stale_file {
    const struct bg_task *before;
    const struct bg_task *now; /* NULL if it is gone. */
    const struct bg_task *own; /* With the change's own deletes. NULL if the change removes it. */
    bool has_new_positions, has_new_keys; /* The kinds of delete file that it has gained. */
    /* What our delete files and the new ones name. Either may repeat earlier deletes. */
    struct bg_roaring own_positions, new_positions;
};

struct bg_rebase {
    struct bg_edit edit; /* It holds the change meanwhile. */
    struct bg_arena arena;
    const bergy_schema *schema; /* Today's columns, optional where they once were. */
    const struct bg_snapshot *parent;
    struct bg_file_index before;       /* The change's basis. */
    struct bg_file_index now;          /* Its new parent. */
    struct bg_file_index own;          /* The files that it adds and targets. */
    struct bg_change_files were_added; /* What it added when the rebase began. */
    struct bg_stale_file *stale;
    size_t stale_count;
};

/* index.c: the snapshot's files that may pass `filter`, or all if that is NULL. */
BG_NODISCARD bergy_status bg_index_snapshot(const struct bg_rebase *rebase,
                                            const struct bg_snapshot *snapshot,
                                            const bergy_schema *schema,
                                            const struct bg_filter *filter,
                                            struct bg_file_index *out, bergy_error *err);

/* index.c: fills `own`. */
BG_NODISCARD bergy_status bg_index_own_files(struct bg_rebase *rebase, bergy_error *err);

/* stale.c: fills the three indices and the stale files, with their positions. */
BG_NODISCARD bergy_status bg_find_stale_files(struct bg_rebase *rebase, bergy_error *err);

/* index.c: the task of the data file, or NULL. */
const struct bg_task *bg_index_task(const struct bg_file_index *index,
                                    const struct bg_data_file *file);

void bg_index_dispose(struct bg_file_index *index);

/* rows.c: makes a side of the plan's files that gives no row, until a task is opened. */
BG_NODISCARD bergy_status bg_side_of_none(struct bg_delta_side *side, const struct bg_plan *plan,
                                          bergy_error *err);

/* rows.c: lets one of the plan's tasks give its live rows at `only`, or all if that is NULL. */
void bg_side_open(struct bg_delta_side *side, const struct bg_task *task,
                  const struct bg_roaring *only);

/* rows.c: the side's `rows` for one of the plan's tasks. */
struct bg_roaring *bg_side_rows(const struct bg_delta_side *side, const struct bg_task *task);

/* rows.c: puts the positions of the rows that the side gives in its `rows`, and restricts it. */
BG_NODISCARD bergy_status bg_side_list(struct bg_delta_side *side, const bergy_runtime *runtime,
                                       bergy_error *err);

/* rows.c: a filter that the listed rows pass. */
BG_NODISCARD bergy_status bg_rebase_filter(struct bg_rebase *rebase, struct bg_delta_side *wanted,
                                           const struct bg_filter **out, bergy_error *err);

/* rows.c: finds each of the listed rows among `others`, and makes the change delete it there. */
BG_NODISCARD bergy_status bg_take_same_rows(struct bg_rebase *rebase, struct bg_delta_side *wanted,
                                            struct bg_delta_side *others, bergy_error *err);

/* rows.c: joins each of the change's vectors with the one that its file has gained. */
BG_NODISCARD bergy_status bg_write_vectors_again(struct bg_rebase *rebase, bergy_error *err);

/* lists.c: takes files off the change's lists, and with a data file the deletes that name it. */
BG_NODISCARD bergy_status bg_unlist(struct bg_change *change, const struct bg_keyset *files,
                                    bergy_error *err);

/* lists.c: adds the file's identity to a set. */
BG_NODISCARD bergy_status bg_add_identity(struct bg_keyset *set, const struct bg_data_file *file,
                                          bergy_error *err);

/*
 * lists.c: unlists the stale files that are gone or need a new vector, and the delete files that
 * others have removed.
 */
BG_NODISCARD bergy_status bg_unlist_stale(struct bg_rebase *rebase, bergy_error *err);

/* lists.c: a file that the change both adds and removes never enters the table. */
BG_NODISCARD bergy_status bg_settle_lists(struct bg_rebase *rebase, bergy_error *err);

/* Whether the change's deletes for a file that is still there must be written again. */
BG_INLINE bool bg_needs_new_vector(const struct bg_rebase *rebase, const struct bg_stale_file *file)
{
    return file->now != NULL && file->own != NULL && file->has_new_positions &&
           bg_format_has(rebase->edit.metadata->format_version, BG_DELETION_VECTORS);
}

/* These kinds of rebase are each in the file of its name. */
BG_NODISCARD bergy_status bg_rebase_write(struct bg_rebase *rebase, bergy_error *err);
BG_NODISCARD bergy_status bg_rebase_compaction(struct bg_rebase *rebase, bergy_error *err);
BG_NODISCARD bergy_status bg_rebase_deletes(struct bg_rebase *rebase, bergy_error *err);

#endif
