/* Changing a column's type by writing every branch's rows again, and undoing that. */
#include "table/evolve/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arguments.h"
#include "base/clock.h"
#include "base/properties.h"
#include "scan/plan/file_metrics.h"
#include "scan/read/columns.h"
#include "scan/read/stream.h"
#include "table/evolve/retype.h"
#include "table/evolve/versions.h"
#include "table/rows/removal.h"
#include "table/snapshot/producer.h"

/* The part of the memory budget that reading gets, as in a compaction. Writing gets the rest. */
#define READER_SHARE 4

struct rewrite {
    const struct bg_metadata *before; /* The table as the call found it. */
    const char *column;
    const bergy_schema *schema;     /* What the old files are read with. */
    const struct bg_retype *retype; /* NULL if they hold the wanted version already. */
};

static bergy_status plan_all(const struct bg_edit *edit, const struct rewrite *rewrite,
                             const struct bg_snapshot *snapshot, struct bg_plan **out,
                             bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_plan_new(edit->io, rewrite->before, out, err));
    (*out)->snapshot = snapshot;
    (*out)->schema = rewrite->schema;
    BG_TRY(bg_plan_fill(*out, edit->runtime, err));
done:
    return rc;
}

static int by_age(const void *a, const void *b)
{
    const struct bg_task *x = *(const struct bg_task *const *)a;
    const struct bg_task *y = *(const struct bg_task *const *)b;
    int64_t p = x->file->data_sequence_number;
    int64_t q = y->file->data_sequence_number;
    return p != q ? (p > q) - (p < q) : (x > y) - (x < y);
}

/* The files in the order of their commits, so that rows stay in the order in which they came. */
static bergy_status list_tasks(struct bg_edit *edit, struct bg_plan *plan, struct bg_task **out,
                               bergy_error *err)
{
    const struct bg_task **order =
        BG_ARENA_ARRAY(&plan->arena, const struct bg_task *, plan->task_count);
    bergy_status rc = BERGY_OK;

    *out = BG_ARENA_ARRAY(&plan->arena, struct bg_task, plan->task_count);
    if (order == NULL || *out == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < plan->task_count; i++) {
        order[i] = &plan->tasks[i];
    }
    qsort((void *)order, plan->task_count, sizeof *order, by_age);
    for (size_t i = 0; i < plan->task_count && rc == BERGY_OK; i++) {
        rc = bg_task_without_new_row_ids(edit->transaction, order[i], &plan->arena, *out + i, err);
    }
    return rc == BERGY_OK ? bg_plan_load_metrics(plan, *out, plan->task_count, edit->runtime, err)
                          : rc;
}

/* A row keeps its id. Its values change, so it inherits this commit's sequence number. */
static const struct bg_type *with_row_id(const struct bg_edit *edit, const bergy_schema *schema,
                                         struct bg_arena *arena)
{
    return bg_struct_with_metadata(schema->type, &(int32_t){ BG_ID_ROW_ID },
                                   bg_format_has(edit->metadata->format_version, BG_ROW_LINEAGE),
                                   arena);
}

static bergy_status copy_rows(struct bg_edit *edit, const struct rewrite *rewrite,
                              struct bg_plan *plan, bergy_error *err)
{
    const struct bg_type *type = with_row_id(edit, edit->metadata->schema, &plan->arena);
    bergy_runtime reading = *edit->runtime;
    bergy_runtime writing = *edit->runtime;
    struct bg_stream_options options = { .type = with_row_id(edit, rewrite->schema, &plan->arena),
                                         .runtime = &reading,
                                         .checks_rows = true };
    struct bg_writer_options layout = bg_table_writer_options(edit->metadata, type);
    struct bg_task *tasks = NULL;
    struct bg_source *source = NULL;
    struct bg_writer *writer = NULL;
    bergy_status rc;

    reading.memory_budget_bytes = reading.memory_budget_bytes / READER_SHARE + 1;
    writing.memory_budget_bytes -= writing.memory_budget_bytes / READER_SHARE;
    BG_TRY(bg_allocated(type != NULL ? options.type : NULL, err));
    BG_TRY(list_tasks(edit, plan, &tasks, err));
    BG_TRY(bg_stream_open(plan, tasks, plan->task_count, &options, &source, err));
    BG_TRY(rewrite->retype != NULL ? bg_source_retype(&source, type, rewrite->retype, err)
                                   : BERGY_OK);
    BG_TRY(bg_writer_open(edit->io, edit->metadata, &writing, &layout, &writer, err));
    BG_TRY(bg_rows_pump(source, writer, edit->runtime, &edit->report.rows_updated, err));
    BG_TRY(bg_edit_finish_writer(edit, writer, err));
done:
    bg_writer_close(writer);
    bg_source_close(source);
    return rc;
}

/* The note makes a snapshot even of a branch with no rows, whose head must have the new schema. */
static bergy_status describe(struct bg_edit *edit, const char *column, bergy_error *err)
{
    struct bg_change *change = &edit->change;
    bergy_properties note = { &(bergy_property){ BG_REWRITTEN_KEY, column }, 1 };
    bergy_status rc =
        bg_properties_merge(change->properties, note, &change->arena, &change->properties, err);

    edit->options.snapshot_properties = change->properties;
    change->operation = "overwrite";
    change->replaces_column = true;
    change->drops_dead_deletes = true;
    return rc;
}

/* Replaces the files of `head` by new ones with the rows of `rows`. */
static bergy_status replace_files(struct bg_edit *edit, const struct rewrite *rewrite,
                                  const struct bg_snapshot *head, const struct bg_snapshot *rows,
                                  bergy_error *err)
{
    struct bg_plan *plan = NULL;
    bergy_status rc;

    edit->metadata = bg_transaction_metadata(edit->transaction);
    BG_TRY(describe(edit, rewrite->column, err));
    BG_TRY(plan_all(edit, rewrite, head, &plan, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        BG_TRY(bg_change_list(&edit->change, &edit->change.removed, plan->tasks[i].file, err));
    }
    if (rows != head) {
        bg_plan_release(plan);
        plan = NULL;
        BG_TRY(plan_all(edit, rewrite, rows, &plan, err));
    }
    BG_TRY(copy_rows(edit, rewrite, plan, err));
done:
    bg_plan_release(plan);
    return rc;
}

bergy_status bg_undo_rewrite(struct bg_edit *edit, const struct bg_snapshot *rewrite,
                             const char *column, bergy_error *err)
{
    const struct bg_metadata *before = edit->metadata;
    const struct bg_snapshot *parent = bg_metadata_parent(before, rewrite);
    const struct bg_snapshot *head = NULL;
    bergy_status rc;

    BG_TRY(bg_branch_head(before, edit->change.branch, &head, err));
    BG_TRY(bg_restore_columns(edit->transaction, edit->change.branch, parent, err));
    struct rewrite back = { before, column,
                            .schema = bg_transaction_metadata(edit->transaction)->schema };
    BG_TRY(replace_files(edit, &back, head, parent, err));
done:
    return rc;
}

/* Another branch that was at the same snapshot as `ref`, and has been rewritten; or NULL. */
static const struct bg_snapshot_ref *find_twin(const struct bg_metadata *before,
                                               const struct bg_metadata *now,
                                               const struct bg_snapshot_ref *ref)
{
    for (size_t i = 0; i < before->ref_count; i++) {
        const struct bg_snapshot_ref *twin = bg_metadata_ref(now, before->refs[i].name);
        if (before->refs[i].snapshot_id == ref->snapshot_id &&
            twin->snapshot_id != ref->snapshot_id) {
            return twin;
        }
    }
    return NULL;
}

static bergy_status rewrite_branch(bergy_transaction *transaction, const struct rewrite *rewrite,
                                   const struct bg_snapshot_ref *ref, bergy_error *err)
{
    const struct bg_metadata *now = bg_transaction_metadata(transaction);
    const struct bg_snapshot_ref *twin = find_twin(rewrite->before, now, ref);
    const struct bg_snapshot *head = bg_metadata_snapshot(rewrite->before, ref->snapshot_id);
    bergy_change_options options = { sizeof options, .branch = ref->name };
    struct bg_updates updates = { 0 };
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, &options, err));
    if (twin != NULL) {
        bg_update_move_branch(&updates, now, ref->name, twin->snapshot_id);
        BG_TRY(bg_edit_update(&edit, &updates, err));
    } else {
        BG_TRY(replace_files(&edit, rewrite, head, head, err));
    }
done:
    bg_updates_dispose(&updates);
    rc = bg_edit_end(&edit, rc, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "on branch '%s'", ref->name);
    }
    return rc;
}

/* Every branch is read with the current schema, so none may be left with the old version. */
static bergy_status rewrite_other_branches(bergy_transaction *transaction,
                                           const struct rewrite *rewrite, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < rewrite->before->ref_count && rc == BERGY_OK; i++) {
        const struct bg_snapshot_ref *ref = &rewrite->before->refs[i];
        const struct bg_metadata *now = bg_transaction_metadata(transaction);
        if (!ref->is_tag && bg_metadata_ref(now, ref->name)->snapshot_id == ref->snapshot_id) {
            rc = rewrite_branch(transaction, rewrite, ref, err);
        }
    }
    return rc;
}

static bergy_status check_history(const struct bg_metadata *table, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < table->snapshot_count; i++) {
        if (bg_metadata_schema(table, table->snapshots[i].schema_id) == NULL) {
            return bg_fail(err, BERGY_INVALID,
                           "snapshot %" PRId64 " does not record its schema, so it would lose the "
                           "column's values; compact the table, and expire that snapshot first",
                           table->snapshots[i].id);
        }
    }
    for (size_t i = 0; i < table->ref_count && rc == BERGY_OK; i++) {
        const struct bg_snapshot *head = bg_metadata_snapshot(table, table->refs[i].snapshot_id);
        rc = table->refs[i].is_tag ? BERGY_OK : bg_check_head_fits(table, head, err);
    }
    return rc;
}

static bergy_status bind_formula(const struct bg_edit *edit, const bergy_expr *expression,
                                 struct bg_arena *arena, struct bg_retype *retype, bergy_error *err)
{
    struct bg_names names = { .schemas = { [BG_TABLE] = edit->metadata->schema },
                              .ignore_case = edit->options.ignore_case != 0,
                              .now_us = bg_now_ms() * 1000 };

    if (bg_schema_entry(edit->metadata->schema, retype->from->id)->repeated) {
        return bg_fail(err, BERGY_INVALID, "an expression cannot reach into a list or a map");
    }
    return bg_formula_bind(expression, &names, NULL, arena, &retype->formula, err);
}

static bergy_status convert_defaults(const struct bg_retype *retype, bergy_field *field,
                                     struct bg_arena *arena, bergy_error *err)
{
    bergy_status rc = bg_retype_default(retype, &field->write_default, arena, err);

    if (rc != BERGY_OK) {
        bg_error_prefix(err, "its default must be changed or removed first");
        return rc;
    }
    /* Nobody can change this default. The rows that read it are about to get values of their own.
     */
    rc = bg_retype_default(retype, &field->initial_default, arena, err);
    field->initial_default = rc == BERGY_OK ? field->initial_default : NULL;
    return rc == BERGY_INVALID ? BERGY_OK : rc;
}

/* What the public call was given, and what it makes of that. */
struct request {
    bergy_schema_edit change;
    const bergy_expr *expression;
    struct bg_arena arena;
    bergy_field field;
    struct bg_retype retype;
    struct rewrite rewrite; /* Zeroed if a promotion was enough. */
};

static bergy_status prepare(const struct bg_edit *edit, struct request *request, bergy_error *err)
{
    struct bg_schema_draft draft = bg_draft_of(edit->metadata, &request->arena);
    struct bg_retype *retype = &request->retype;
    bergy_status rc;

    draft.options.ignore_case = edit->options.ignore_case != 0;
    retype->to = &request->field;
    retype->cast.truncate_timestamps = edit->options.truncate_timestamps != 0;
    retype->cast.refuses_codes = edit->options.drop_leading_zeros == 0;
    BG_TRY(bg_schema_draft_start(&draft, err));
    BG_TRY(
        bg_schema_draft_successor(&draft, &request->change, &retype->from, &request->field, err));
    if (request->expression != NULL) {
        BG_TRY(bind_formula(edit, request->expression, &request->arena, retype, err));
    }
    BG_TRY(bg_retype_check(retype, err));
    BG_TRY(convert_defaults(retype, &request->field, &request->arena, err));
    BG_TRY(check_history(edit->metadata, err));
done:
    bg_schema_draft_dispose(&draft);
    return rc;
}

static bergy_status change_type(struct bg_edit *edit, struct request *request, bergy_error *err)
{
    bergy_evolve_options options = { sizeof options,
                                     .ignore_case = edit->options.ignore_case != 0 };
    const struct bg_metadata *before = edit->metadata;
    const struct bg_snapshot *head = NULL;
    bergy_status rc;

    /* Whoever names a branch means to leave main alone. */
    if (strcmp(edit->change.branch, BG_MAIN_BRANCH) != 0) {
        return bg_fail(err, BERGY_INVALID,
                       "all branches share the columns, so it cannot be done on '%s' alone",
                       edit->change.branch);
    }
    if (request->expression == NULL) {
        rc = bergy_transaction_update_schema(edit->transaction, &request->change, 1, &options, err);
        if (rc != BERGY_INVALID) {
            return rc;
        }
    }
    BG_TRY(prepare(edit, request, err));
    request->rewrite =
        (struct rewrite){ before, request->change.column, before->schema, &request->retype };
    BG_TRY(bg_replace_column(edit->transaction, request->retype.from->id, &request->field, err));
    BG_TRY(bg_branch_head(before, edit->change.branch, &head, err));
    BG_TRY(head != NULL ? replace_files(edit, &request->rewrite, head, head, err) : BERGY_OK);
done:
    return rc;
}

bergy_status bergy_transaction_rewrite_column(bergy_transaction *transaction, const char *column,
                                              const char *type, const bergy_expr *expression,
                                              const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(column), BG_ARG(type));
    struct request request = {
        { sizeof request.change, BERGY_SCHEMA_SET_TYPE, .column = column, .type = type },
        .expression = expression,
    };
    struct bg_savepoint start;
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    rc = bg_edit_begin(&edit, transaction, options, err);
    rc = rc == BERGY_OK ? change_type(&edit, &request, err) : rc;
    BG_TRY(bg_edit_end(&edit, rc, err));
    if (request.rewrite.before != NULL) {
        BG_TRY(rewrite_other_branches(transaction, &request.rewrite, err));
    }
    if (edit.options.once != NULL) {
        bg_transaction_mark_keyed(transaction, &start);
    }
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot rewrite column '%.200s'", column);
    }
    bg_arena_dispose(&request.arena);
    return bg_transaction_leave(transaction, &start, rc);
}
