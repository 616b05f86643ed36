/* The steps of applying a snapshot's rows again: find them, check them, delete and insert. */
#include "table/history/diff.h"

#include "base/options.h"
#include "column/build.h"
#include "metadata/rewritten.h"
#include "scan/plan/history.h"
#include "scan/read/columns.h"
#include "table/rows/removal.h"
#include "table/rows/sameness.h"
#include "table/snapshot/producer.h"

/* The last two columns are the lineage. A row keeps its id, and gets this commit's sequence number.
 */
static bergy_status renew_lineage(const struct bg_diff *diff, struct bg_column *batch,
                                  bergy_error *err)
{
    struct bg_column *lineage = &batch->children[batch->child_count - 2];
    struct bg_column old[2] = { bg_column_move(&lineage[0]), bg_column_move(&lineage[1]) };
    bergy_status rc;

    BG_TRY(bg_column_init(&lineage[0], old[0].type, err));
    BG_TRY(bg_column_init(&lineage[1], old[1].type, err));
    for (size_t row = 0; row < batch->length; row++) {
        struct bg_value id = bg_column_value(&old[0], row);
        id.is_null = id.is_null || diff->values_and_id == NULL || id.i < 0 ||
                     bg_roaring_contains(&diff->lost_ids, (uint64_t)id.i);
        BG_TRY(bg_column_append(&lineage[0], &id, err));
    }
    BG_TRY(bg_column_append_nulls(&lineage[1], batch->length, err));
done:
    bg_column_dispose(&old[0]);
    bg_column_dispose(&old[1]);
    return rc;
}

/* Close `*out` also after a failure. A null in a column that is now required fails as it is read.
 */
static bergy_status open_inserts(struct bg_diff *diff, const struct bg_type *type,
                                 struct bg_source **out, bergy_error *err)
{
    struct bg_edit *edit = diff->edit;
    struct bg_plan *plan = diff->inserts->plan;
    struct bg_stream_options options = { .type =
                                             bg_struct_union(diff->schema->type, type, diff->arena),
                                         .runtime = edit->runtime,
                                         .checks_rows = true };
    bergy_status rc;

    BG_TRY(bg_allocated(options.type, err));
    for (struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        struct bg_task listed = *task;
        BG_TRY(bg_task_without_new_row_ids(edit->transaction, &listed, diff->arena, task, err));
    }
    BG_TRY(bg_delta_read(diff->inserts, &options, NULL, out, err));
    if (diff->schema != edit->metadata->schema) {
        BG_TRY(bg_rows_fit(out, type, &edit->options, err));
    }
done:
    return rc;
}

/*
 * The rows go into new files, even where an old file holds just them. When the snapshot that
 * removed a file expires, the Java library may delete it without looking whether it is back.
 */
static bergy_status insert_rows(struct bg_diff *diff, bergy_error *err)
{
    struct bg_edit *edit = diff->edit;
    const struct bg_type *type = bg_lineage_type(edit->metadata, diff->arena);
    bool has_lineage = bg_format_has(edit->metadata->format_version, BG_ROW_LINEAGE);
    struct bg_source *source = NULL;
    struct bg_writer *writer = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(type, err));
    BG_TRY(open_inserts(diff, type, &source, err));
    BG_TRY(bg_edit_open_writer(edit, type, &writer, err));
    BG_TRY(bg_source_next(source, &batch, err));
    while (batch.length > 0) {
        edit->report.rows_inserted += batch.length;
        BG_TRY(has_lineage ? renew_lineage(diff, &batch, err) : BERGY_OK);
        BG_TRY(bg_writer_push(writer, &batch, err));
        BG_TRY(bg_runtime_report(edit->runtime,
                                 &(bergy_progress){ .rows = edit->report.rows_inserted }, err));
        BG_TRY(bg_source_next(source, &batch, err));
    }
    BG_TRY(bg_edit_finish_writer(edit, writer, err));
done:
    bg_column_dispose(&batch);
    bg_writer_close(writer);
    bg_source_close(source);
    return rc;
}

/* Sets the scope, and restricts the tasks of both sides to lists of positions. */
static bergy_status find_scope(struct bg_diff *diff, bergy_error *err)
{
    const bergy_runtime *runtime = diff->edit->runtime;
    const struct bg_filter *deleted = NULL;
    const struct bg_filter *inserted = NULL;
    bergy_status rc;

    BG_TRY(bg_filter_for_rows(diff->deletes, diff->values, runtime, diff->arena, &deleted, err));
    /* A row with the key of an inserted one collides with it, whatever its other values are. */
    BG_TRY(bg_filter_for_rows(diff->inserts, diff->key != NULL ? diff->key : diff->values, runtime,
                              diff->arena, &inserted, err));
    diff->scope = bg_filter_join(BG_OR, deleted, inserted, diff->arena);
    BG_TRY(bg_allocated(diff->scope, err));
done:
    return rc;
}

static bergy_status apply_rows(struct bg_diff *diff, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(find_scope(diff, err));
    BG_TRY(bg_diff_plan_head(diff, err));
    BG_TRY(bg_diff_find_same_rows(diff, err));
    BG_TRY(bg_diff_check_conflicts(diff, err));
    BG_TRY(bg_diff_find_equal_rows(diff, err));
    BG_TRY(bg_delta_has_rows(diff->deletes) ? bg_diff_blame_missing(diff, err) : BERGY_OK);
    BG_TRY(bg_diff_delete(diff, err));
    BG_TRY(bg_delta_has_rows(diff->inserts) ? insert_rows(diff, err) : BERGY_OK);
done:
    return rc;
}

static bergy_status apply(struct bg_diff *diff, bergy_error *err)
{
    struct bg_edit *edit = diff->edit;
    bool inserts = bg_delta_has_rows(diff->inserts);
    bool is_done = false;
    bergy_status rc;

    BG_TRY(bg_edit_read_mode(edit, inserts ? "merge" : "delete", err));
    /* Never an append: whoever follows the table's appends has seen a restored row before. */
    edit->change.operation = inserts ? "overwrite" : NULL;
    /* At any isolation level: two reverts at one moment must not both bring a row back. */
    edit->change.refuses_new_rows = inserts;
    edit->change.refuses_new_deletes = true;
    /* It may mean one of several equal rows, which could not be told apart in another file. */
    edit->change.rebase = BG_REBASE_NEVER;
    if (!inserts) {
        diff->scope = &bg_filter_true;
        BG_TRY(bg_diff_plan_head(diff, err));
        BG_TRY(bg_diff_drop_files(diff, &is_done, err));
    }
    BG_TRY(is_done ? BERGY_OK : apply_rows(diff, err));
done:
    return rc;
}

bergy_status bg_check_reapplicable(const struct bg_metadata *table,
                                   const struct bg_snapshot *source, bergy_error *err)
{
    bergy_status rc = bg_check_snapshot_fits(table, table->schema, source, err);
    return rc == BERGY_OK ? bg_check_snapshot_fits(table, table->schema,
                                                   bg_metadata_parent(table, source), err)
                          : rc;
}

bergy_status bg_reapply(struct bg_edit *edit, const struct bg_snapshot *source,
                        enum bg_direction direction, bergy_error *err)
{
    const struct bg_snapshot *parent = bg_metadata_parent(edit->metadata, source);
    struct bg_diff diff = { .edit = edit,
                            .arena = &edit->change.arena,
                            .source = source,
                            .direction = direction,
                            .base = direction == BG_FORWARD ? parent : source };
    bergy_status rc;

    if (bg_snapshot_did(source, "replace")) {
        return BERGY_OK;
    }
    /* An append removes nothing, so its own manifests tell all that it did. */
    if (parent == NULL && source->parent_id != BG_NO_SNAPSHOT &&
        !bg_snapshot_did(source, "append")) {
        return bg_fail(
            err, BERGY_INVALID,
            "the snapshot before it has expired, so it cannot be told which rows it changed");
    }
    BG_TRY(bg_branch_head(edit->metadata, edit->change.branch, &diff.head, err));
    BG_TRY(bg_diff_find_rows(&diff, err));
    BG_TRY(apply(&diff, err));
done:
    bg_roaring_dispose(&diff.lost_ids);
    bg_diff_forget_head(&diff);
    bg_delta_dispose(&diff.delta);
    return rc;
}
