/* Sets of rows: listing them, finding them again in other files, and deleting them there. */
#include "table/rebase/work.h"

#include "scan/read/columns.h"
#include "table/rows/removal.h"
#include "table/rows/sameness.h"

bergy_status bg_side_of_none(struct bg_delta_side *side, const struct bg_plan *plan,
                             bergy_error *err)
{
    static const struct bg_roaring no_rows = { 0 };
    bergy_status rc = bg_delta_side_init(side, plan, err);

    for (size_t i = 0; rc == BERGY_OK && i < plan->task_count; i++) {
        side->plan->tasks[i].only = &no_rows;
    }
    return rc;
}

static size_t index_of(const struct bg_delta_side *side, const struct bg_task *task)
{
    return (size_t)(task - side->plan->origin->tasks);
}

void bg_side_open(struct bg_delta_side *side, const struct bg_task *task,
                  const struct bg_roaring *only)
{
    struct bg_task *copy = &side->plan->tasks[index_of(side, task)];
    copy->residual = &bg_filter_true;
    copy->only = only;
}

struct bg_roaring *bg_side_rows(const struct bg_delta_side *side, const struct bg_task *task)
{
    return &side->rows[index_of(side, task)];
}

static bergy_status list_batch(void *context, const struct bg_column *batch, size_t task,
                               bergy_error *err)
{
    const struct bg_delta_side *side = context;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; rc == BERGY_OK && row < batch->length; row++) {
        rc = bg_roaring_add(&side->rows[task], bg_delta_positions(batch)[row], err);
    }
    return rc;
}

bergy_status bg_side_list(struct bg_delta_side *side, const bergy_runtime *runtime,
                          bergy_error *err)
{
    bergy_status rc = bg_delta_visit(side, &bg_no_columns, runtime, list_batch, side, err);

    for (size_t i = 0; i < side->plan->task_count; i++) {
        bg_delta_restrict(side, i);
    }
    return rc;
}

bergy_status bg_rebase_filter(struct bg_rebase *rebase, struct bg_delta_side *wanted,
                              const struct bg_filter **out, bergy_error *err)
{
    const struct bg_edit *edit = &rebase->edit;
    const struct bg_type *values = NULL;
    bergy_status rc;

    BG_TRY(bg_compared_columns(edit->metadata, rebase->schema, &rebase->arena, &values, err));
    BG_TRY(bg_filter_for_rows(wanted, values, edit->runtime, &rebase->arena, out, err));
done:
    return rc;
}

/* Makes the change delete these rows, which it takes over: a set for each task. */
static bergy_status take_rows(struct bg_rebase *rebase, struct bg_plan *plan,
                              struct bg_roaring *rows, bergy_error *err)
{
    struct bg_edit *edit = &rebase->edit;
    struct bg_removal removal = { 0 };
    struct bg_writer *writer = NULL;
    bergy_status rc;

    edit->merges_on_read = edit->change.merges_on_read;
    BG_TRY(bg_removal_init(&removal, edit, plan, plan->tasks, plan->task_count, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        const struct bg_data_file *file = plan->tasks[i].file;
        uint64_t count = bg_roaring_cardinality(&rows[i]);
        if (count > 0 && count == (uint64_t)file->metrics.record_count) {
            BG_TRY(bg_change_list(&edit->change, &edit->change.removed, file, err));
        } else {
            removal.files[i].deleted = rows[i];
            rows[i] = (struct bg_roaring){ 0 };
        }
    }
    BG_TRY(bg_removal_finish(&removal, NULL, &writer, err));
    BG_TRY(writer != NULL ? bg_edit_finish_writer(edit, writer, err) : BERGY_OK);
done:
    bg_writer_close(writer);
    bg_removal_dispose(&removal);
    return rc;
}

static const struct bg_task *first_open(const struct bg_delta_side *side, bool needs_no_ids)
{
    const struct bg_plan *plan = side->plan;

    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (bg_delta_is_open(task) && (!needs_no_ids || task->file->first_row_id == BG_UNSET)) {
            return task;
        }
    }
    return NULL;
}

bergy_status bg_take_same_rows(struct bg_rebase *rebase, struct bg_delta_side *wanted,
                               struct bg_delta_side *others, bergy_error *err)
{
    static const int32_t lineage[] = { BG_ID_ROW_ID, BG_ID_LAST_UPDATED_SEQUENCE_NUMBER };
    const struct bg_edit *edit = &rebase->edit;
    const struct bg_type *type = NULL;
    bergy_status rc;

    BG_TRY(bg_compared_columns(edit->metadata, rebase->schema, &rebase->arena, &type, err));
    if (first_open(wanted, true) == NULL) {
        type = bg_struct_with_metadata(type, lineage, BG_COUNT(lineage), &rebase->arena);
        BG_TRY(bg_allocated(type, err));
    }
    BG_TRY(bg_delta_cancel(wanted, others, type, edit->runtime, err));
    const struct bg_task *missing = first_open(wanted, false);
    if (missing != NULL) {
        return bg_fail(err, BERGY_CONFLICT,
                       "another commit has removed or rewritten %s, and changed rows in it",
                       missing->file->path);
    }
    BG_TRY(take_rows(rebase, others->plan->origin, others->paired, err));
done:
    return rc;
}

bergy_status bg_write_vectors_again(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_delta_side deleted = { 0 };
    bergy_status rc;

    BG_TRY(bg_side_of_none(&deleted, rebase->now.plan, err));
    for (size_t i = 0; i < rebase->stale_count; i++) {
        const struct bg_stale_file *file = &rebase->stale[i];
        if (bg_needs_new_vector(rebase, file)) {
            BG_TRY(bg_roaring_union(bg_side_rows(&deleted, file->now), &file->own_positions, err));
        }
    }
    BG_TRY(take_rows(rebase, rebase->now.plan, deleted.rows, err));
done:
    bg_delta_side_dispose(&deleted);
    return rc;
}
