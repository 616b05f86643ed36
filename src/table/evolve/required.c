/* Proving that a column has no nulls, so that it may become required. */
#include "base/hint.h"
#include "compute/compute.h"
#include "scan/read/count.h"
#include "table/evolve/evolve.h"

/*
 * Counts up to one row. Rows under a delete file count too: readers decode them before they drop
 * them, and may fail on a required value that is missing.
 */
static bergy_status find_row(const bergy_transaction *transaction, int64_t snapshot_id,
                             const bergy_expr *filter, uint64_t *found, bergy_error *err)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct bg_plan *plan = NULL;
    bergy_status rc;

    BG_TRY(bg_plan_new(transaction->origin->state.io, metadata, &plan, err));
    BG_TRY(bg_metadata_find_snapshot(metadata, snapshot_id, &plan->snapshot, err));
    BG_TRY(bg_expr_bind(filter, plan->schema, false, &plan->arena, &plan->filter, err));
    BG_TRY(bg_plan_fill(plan, &transaction->runtime, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        plan->tasks[i] =
            (struct bg_task){ .file = plan->tasks[i].file, .residual = plan->tasks[i].residual };
    }
    BG_TRY(
        bg_count_rows(plan, plan->tasks, plan->task_count, 1, &transaction->runtime, found, err));
done:
    bg_plan_release(plan);
    return rc;
}

/* Narrows `*filter` by a test of a field, unless no filter can name that field. */
static bergy_status narrow(const bergy_schema *schema, int32_t field_id, bergy_op op,
                           bergy_expr **filter, bergy_error *err)
{
    const struct bg_schema_entry *entry = bg_schema_entry(schema, field_id);
    struct bg_buf name = { 0 };
    bergy_expr *terms[2] = { *filter, NULL };
    bergy_expr *both = NULL;
    bergy_status rc;

    if (entry == NULL || entry->repeated) {
        return BERGY_OK;
    }
    bg_schema_format_name(&name, schema, field_id);
    const char *text = bg_buf_text(&name);
    BG_TRY(bg_buf_status(&name, err));
    if (bergy_schema_find(schema, text, false) == entry->field) {
        BG_TRY(bergy_expr_predicate(text, op, NULL, 0, &terms[1], err));
        BG_TRY(bergy_expr_and(terms, 2, &both, err));
        bergy_expr_release(*filter);
        *filter = both;
    }
done:
    bergy_expr_release(terms[1]);
    bg_buf_dispose(&name);
    return rc;
}

static bergy_status refuse(const struct bg_schema_entry *entry, bool is_new, const char *branch,
                           bergy_error *err)
{
    const char *problem = entry->repeated ? "may have nulls in it, inside a list or a map"
                                          : "has a file with nulls in it";
    return bg_fail(
        err, BERGY_INVALID,
        "column '%s' cannot be required: branch '%s' %s; or ask for incompatible changes (%s)",
        entry->field->name, branch,
        is_new ? "has rows with no value for it. Give it a default" : problem,
        bg_hint(BG_HINT_ALLOW_INCOMPATIBLE).text);
}

static bergy_status prove_field(const bergy_transaction *transaction,
                                const struct bg_schema_entry *entry, bergy_error *err)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    bergy_expr *lacking = NULL;
    bergy_status rc;

    BG_TRY(bergy_expr_constant(true, &lacking, err));
    BG_TRY(narrow(metadata->schema, entry->field->id, BERGY_OP_IS_NULL, &lacking, err));
    BG_TRY(narrow(metadata->schema, entry->parent_id, BERGY_OP_NOT_NULL, &lacking, err));
    for (size_t i = 0; i < metadata->ref_count; i++) {
        const struct bg_snapshot_ref *ref = &metadata->refs[i];
        uint64_t found = 0;
        BG_TRY(ref->is_tag ? BERGY_OK
                           : find_row(transaction, ref->snapshot_id, lacking, &found, err));
        if (found > 0) {
            bool is_new = bg_schema_entry(metadata->schema, entry->field->id) == NULL;
            BG_TRY(refuse(entry, is_new, ref->name, err));
        }
    }
done:
    bergy_expr_release(lacking);
    return rc;
}

void bg_guard_branches(bergy_transaction *transaction)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);

    for (size_t i = 0; i < metadata->ref_count; i++) {
        if (!metadata->refs[i].is_tag) {
            bg_guard_ref(transaction, metadata->refs[i].name);
        }
    }
    if (metadata->snapshot == NULL) {
        bg_guard_ref(transaction, BG_MAIN_BRANCH);
    }
    transaction->refuses_new_branches = true;
}

bergy_status bg_prove_required(bergy_transaction *transaction, const bergy_schema *schema,
                               bergy_error *err)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    bool has_proved = false;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < schema->entry_count; i++) {
        if (bg_schema_became_required(metadata->schema, &schema->entries[i])) {
            BG_TRY(prove_field(transaction, &schema->entries[i], err));
            has_proved = true;
        }
    }
    if (has_proved) {
        bg_guard_branches(transaction);
    }
done:
    return rc;
}

bergy_status bg_check_no_nulls(const bergy_schema *schema, const struct bg_data_file *file,
                               bergy_error *err)
{
    for (size_t i = 0; i < file->metrics.column_count; i++) {
        const struct bg_schema_entry *entry =
            bg_schema_entry(schema, file->metrics.columns[i].field_id);
        if (entry != NULL && !entry->nullable && !entry->repeated &&
            file->metrics.columns[i].null_count > 0) {
            return bg_fail(err, BERGY_INVALID, "%s has nulls in column '%s', which is now required",
                           file->path, entry->field->name);
        }
    }
    return BERGY_OK;
}
