/* Reading the columns that a computed condition needs, and dropping them again. */
#include "scan/read/computed.h"

#include "base/alloc.h"
#include "column/select.h"
#include "expr/evaluate.h"
#include "scan/read/columns.h"

static void collect_tested(const struct bg_filter *residual, struct bg_buf *ids)
{
    if (residual->has_computed && residual->op == BG_AND) {
        for (size_t i = 0; i < residual->count; i++) {
            collect_tested(residual->children[i], ids);
        }
    } else if (residual->has_computed) {
        bg_filter_field_ids(residual, ids);
    }
}

bergy_status bg_columns_with_tested(const struct bg_plan *plan, const struct bg_task *tasks,
                                    size_t task_count, const struct bg_type *output,
                                    struct bg_arena *arena, const struct bg_type **out,
                                    bergy_error *err)
{
    struct bg_buf tested = { 0 };
    bergy_status rc;

    *out = output;
    for (size_t i = 0; i < task_count; i++) {
        collect_tested(tasks[i].residual, &tested);
    }
    BG_TRY(bg_buf_status(&tested, err));
    if (tested.len > 0) {
        const int32_t *ids = BG_BUF_ITEMS(&tested, int32_t);
        size_t count = BG_BUF_COUNT(&tested, int32_t);
        /*
         * The tested columns come first. So a list is whole if it is tested, and a field is found
         * before one of `_partition` that has the same id.
         */
        *out =
            bg_struct_union(bg_type_select(plan->schema->type, ids, count, arena), output, arena);
        *out = bg_struct_union(*out, bg_metadata_columns_among(plan->metadata, ids, count, arena),
                               arena);
        BG_TRY(bg_allocated(*out, err));
    }
done:
    bg_buf_dispose(&tested);
    return rc;
}

/* Keeps the fields that `type` has, at every depth. */
static bergy_status narrow(struct bg_column *column, const struct bg_type *type, bergy_error *err)
{
    if (column->type == type || !bg_type_is_nested(type)) {
        column->type = type;
        return BERGY_OK;
    }
    struct bg_column kept = { .children = bg_alloc(type->field_count + 1, sizeof *kept.children) };
    bergy_status rc;

    BG_TRY(bg_allocated(kept.children, err));
    kept.child_count = type->field_count;
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = bg_type_child_by_id(column->type, type->fields[i].id);
        kept.children[i] = bg_column_move(&column->children[field - column->type->fields]);
        BG_TRY(narrow(&kept.children[i], type->fields[i].type, err));
    }
    struct bg_column others = { .children = column->children, .child_count = column->child_count };
    column->type = type;
    column->children = kept.children;
    column->child_count = kept.child_count;
    kept = others;
done:
    bg_column_dispose(&kept);
    return rc;
}

bergy_status bg_keep_matching(const struct bg_filter *filter, const struct bg_type *output,
                              struct bg_column *batch, bergy_error *err)
{
    struct bg_buf keep = { 0 };
    bergy_status rc;

    if (filter->op == BG_TRUE) {
        return narrow(batch, output, err);
    }
    BG_TRY(bg_filter_evaluate(filter, batch, &keep, err));
    BG_TRY(narrow(batch, output, err));
    BG_TRY(bg_column_keep(batch, keep.data, err));
done:
    bg_buf_dispose(&keep);
    return rc;
}
