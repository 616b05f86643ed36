/* Finding the rows that a diff deletes and inserts, and the columns to compare them by. */
#include "table/history/diff.h"

#include "scan/plan/history.h"
#include "scan/read/columns.h"
#include "table/rows/sameness.h"

static bergy_status choose_types(struct bg_diff *diff, bergy_error *err)
{
    const struct bg_metadata *table = diff->edit->metadata;
    const struct bg_snapshot *parent = bg_metadata_parent(table, diff->source);
    const bergy_schema *schema = table->schema;
    bergy_status rc;

    BG_TRY(bg_history_schema(table, schema, diff->arena, &diff->schema, err));
    BG_TRY(bg_compared_columns(table, diff->schema, diff->arena, &diff->values, err));
    if (schema->identifier_count > 0) {
        diff->key = bg_type_select(diff->schema->type, schema->identifier_ids,
                                   schema->identifier_count, diff->arena);
        BG_TRY(bg_allocated(diff->key, err));
    }
    /* Rows have ids from the first commit after an upgrade to format 3. */
    if ((parent != NULL ? parent : diff->source)->first_row_id != BG_UNSET) {
        diff->values_and_id =
            bg_struct_with_metadata(diff->values, &(int32_t){ BG_ID_ROW_ID }, 1, diff->arena);
        diff->id =
            bg_struct_with_metadata(&bg_no_columns, &(int32_t){ BG_ID_ROW_ID }, 1, diff->arena);
        BG_TRY(bg_allocated(diff->values_and_id, err));
        BG_TRY(bg_allocated(diff->id, err));
    }
done:
    return rc;
}

/* Cancels equal rows in copies of both sides. Dispose of those also after a failure. */
static bergy_status cancel_copies(const struct bg_delta_side sides[BG_SIDE_COUNT],
                                  const struct bg_type *type, const bergy_runtime *runtime,
                                  struct bg_delta_side out[BG_SIDE_COUNT], bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_delta_side_init(&out[BG_BEFORE], sides[BG_BEFORE].plan, err));
    BG_TRY(bg_delta_side_init(&out[BG_AFTER], sides[BG_AFTER].plan, err));
    BG_TRY(bg_delta_cancel(&out[BG_BEFORE], &out[BG_AFTER], type, runtime, err));
done:
    return rc;
}

/*
 * A row that was written again with a new id and the same values has not changed, as it would not
 * have in a table without ids. Updated rows are first set aside: one may have taken on the values
 * that another had.
 */
static bergy_status cancel_renumbered(struct bg_diff *diff, bergy_error *err)
{
    const bergy_runtime *runtime = diff->edit->runtime;
    struct bg_delta_side *sides = diff->delta.sides;
    struct bg_delta_side by_id[BG_SIDE_COUNT] = { 0 };
    struct bg_delta_side by_value[BG_SIDE_COUNT] = { 0 };
    bergy_status rc;

    BG_TRY(cancel_copies(sides, diff->id, runtime, by_id, err));
    BG_TRY(cancel_copies(by_id, diff->values, runtime, by_value, err));
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        for (size_t i = 0; i < sides[side].plan->task_count; i++) {
            BG_TRY(bg_delta_take_out(&sides[side], i, &by_value[side].paired[i], err));
        }
    }
done:
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        bg_delta_side_dispose(&by_value[side]);
        bg_delta_side_dispose(&by_id[side]);
    }
    return rc;
}

/* Finds the rows that the source changed, without those that it only carried to another file. */
bergy_status bg_diff_find_rows(struct bg_diff *diff, bergy_error *err)
{
    const struct bg_edit *edit = diff->edit;
    struct bg_delta_side *sides = diff->delta.sides;
    struct bg_plan *scan = NULL;
    bergy_status rc;

    diff->deletes = &sides[diff->direction == BG_FORWARD ? BG_BEFORE : BG_AFTER];
    diff->inserts = &sides[diff->direction == BG_FORWARD ? BG_AFTER : BG_BEFORE];
    BG_TRY(choose_types(diff, err));
    BG_TRY(bg_plan_new(edit->io, edit->metadata, &scan, err));
    scan->schema = diff->schema;
    scan->with_metrics = true;
    BG_TRY(bg_delta_find_files(&diff->delta, scan, diff->source, edit->runtime, err));
    BG_TRY(bg_delta_compare_deletes(&diff->delta, edit->runtime, err));
    BG_TRY(bg_delta_cancel(&sides[BG_BEFORE], &sides[BG_AFTER],
                           diff->values_and_id != NULL ? diff->values_and_id : diff->values,
                           edit->runtime, err));
    BG_TRY(diff->id != NULL ? cancel_renumbered(diff, err) : BERGY_OK);
done:
    bg_plan_release(scan);
    return rc;
}
