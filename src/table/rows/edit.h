/*
 * An edit is one public write while it runs: its options, the change that it gathers, and its
 * report.
 */
#ifndef BG_TABLE_ROWS_EDIT_H
#define BG_TABLE_ROWS_EDIT_H

#include "column/cast.h"
#include "scan/plan/plan.h"
#include "table/commit/transaction.h"
#include "write/writer.h"

struct bg_edit {
    bergy_transaction *transaction;
    struct bg_savepoint start;
    bergy_change_options options;
    bergy_io *io;
    const struct bg_metadata *metadata;
    const bergy_runtime *runtime;
    bool merges_on_read;
    struct bg_change change;
    bergy_change_report report;
};

/*
 * Always follow it with bg_edit_end, also after a failure. A write that repeats its `once` key
 * fails here, so that the caller skips its work, and bg_edit_end turns that into a success.
 */
BG_NODISCARD bergy_status bg_edit_begin(struct bg_edit *edit, bergy_transaction *transaction,
                                        const bergy_change_options *options, bergy_error *err);

/* If `status` is BERGY_OK, makes the change a step; otherwise undoes the edit. */
BG_NODISCARD bergy_status bg_edit_end(struct bg_edit *edit, bergy_status status, bergy_error *err);

/* For an edit that undoes `snapshot`: lets a write with that snapshot's `once` key run again. */
BG_NODISCARD bergy_status bg_edit_forget_once(struct bg_edit *edit,
                                              const struct bg_snapshot *snapshot, bergy_error *err);

/* For an edit that makes the change of `snapshot` again: the branch gets its `once` key too. */
BG_NODISCARD bergy_status bg_edit_carry_once(struct bg_edit *edit,
                                             const struct bg_snapshot *snapshot, bergy_error *err);

/* Adds a step of fixed updates ahead of the change, and looks at the table again. */
BG_NODISCARD bergy_status bg_edit_update(struct bg_edit *edit, const struct bg_updates *updates,
                                         bergy_error *err);

/*
 * Plans the branch's head, to find the rows that are to be changed. `filter` becomes the change's
 * scope, and must live in the change's arena. The tasks can be read without their residuals.
 */
BG_NODISCARD bergy_status bg_edit_plan(struct bg_edit *edit, const struct bg_filter *filter,
                                       struct bg_plan **out, bergy_error *err);

/* How the table wants batches of `type` written. */
static inline struct bg_writer_options bg_table_writer_options(const struct bg_metadata *metadata,
                                                               const struct bg_type *type)
{
    const struct bg_sort_order *order = metadata->sort_order;
    return (struct bg_writer_options){ .type = type,
                                       .sort_order = order->field_count > 0 ? order : NULL };
}

/* Opens a writer of batches of `type`, in the table's current spec and sort order. */
BG_NODISCARD bergy_status bg_edit_open_writer(const struct bg_edit *edit,
                                              const struct bg_type *type, struct bg_writer **out,
                                              bergy_error *err);

/* Finishes a writer, and adds its files. */
BG_NODISCARD bergy_status bg_edit_finish_writer(struct bg_edit *edit, struct bg_writer *writer,
                                                bergy_error *err);

/* Adds files that were just written, whose records are in the change's arena; or deletes them. */
BG_NODISCARD bergy_status bg_edit_adopt(struct bg_edit *edit, const struct bg_data_file *files,
                                        size_t count, bergy_error *err);

/* Writes the caller's rows as new data files. The stream is released, also on failure. */
BG_NODISCARD bergy_status bg_edit_insert(struct bg_edit *edit, struct ArrowArrayStream *rows,
                                         bergy_error *err);

/*
 * As bg_rows_import, for rows that are to enter the table. The table's columns of the type
 * `unknown` take the input's types. Close `*out` also after a failure.
 */
BG_NODISCARD bergy_status bg_edit_import(struct bg_edit *edit, struct ArrowArrayStream *rows,
                                         struct bg_source **out, bergy_error *err);

/* Says whether a top-level column of the input is one that the edit will write. */
struct bg_column_choice {
    bool (*is_written)(const void *context, const bergy_schema *input, const bergy_field *column);
    const void *context;
};

/*
 * If the options say `evolve`, makes room in the table for the columns of `rows`, or for those that
 * `choice` picks if it is not NULL. No row is read.
 */
BG_NODISCARD bergy_status bg_edit_evolve(struct bg_edit *edit, struct ArrowArrayStream *rows,
                                         const struct bg_column_choice *choice, bergy_error *err);

static inline struct bg_cast_options bg_rows_cast_options(const bergy_change_options *options)
{
    return (struct bg_cast_options){ .truncate_timestamps = options->truncate_timestamps != 0,
                                     .refuses_codes = options->drop_leading_zeros == 0 };
}

/* Replaces `*source` by one whose rows are fitted to `type`, or after a failure by NULL. */
BG_NODISCARD bergy_status bg_rows_fit(struct bg_source **source, const struct bg_type *type,
                                      const bergy_change_options *options, bergy_error *err);

/* Pushes every batch of `source` to `writer`, reporting progress, and adds to `*rows`. */
BG_NODISCARD bergy_status bg_rows_pump(struct bg_source *source, struct bg_writer *writer,
                                       const bergy_runtime *runtime, uint64_t *rows,
                                       bergy_error *err);

/* Releases a stream that nothing has taken over yet. Accepts NULL. */
static inline void bg_rows_release(struct ArrowArrayStream *rows)
{
    if (rows != NULL && rows->release != NULL) {
        rows->release(rows);
    }
}

#endif
