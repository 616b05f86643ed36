/* What all the writes share. */
#include "table/rows/edit.h"

#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "column/arrow.h"
#include "table/commit/conflict.h"
#include "table/evolve/untyped.h"
#include "table/snapshot/once.h"
#include "table/snapshot/producer.h"
#include "table/snapshot/summary.h"

/* Does nothing if `value` is NULL. */
static bergy_status add_to_summary(struct bg_change *change, const char *name, const char *value,
                                   bergy_error *err)
{
    bergy_properties more = { &(bergy_property){ name, value }, 1 };
    return value != NULL ? bg_properties_merge(change->properties, more, &change->arena,
                                               &change->properties, err)
                         : BERGY_OK;
}

static bergy_status take_key(struct bg_edit *edit, const char *key, bergy_error *err)
{
    struct bg_change *change = &edit->change;
    struct bg_once_use use;
    bergy_status rc;

    BG_TRY(bg_once_find(edit->metadata, change->branch, key, &use, err));
    /* To skip it would lose the second half of a load whose steps were all given one key. */
    if (use.snapshot_id != BG_NO_SNAPSHOT &&
        bg_transaction_made(edit->transaction, use.snapshot_id)) {
        return bg_fail(err, BERGY_INVALID,
                       "an earlier step of the transaction has the key '%s': give each its own",
                       key);
    }
    change->once = bg_arena_strdup(&change->arena, key);
    BG_TRY(bg_allocated(change->once, err));
    BG_TRY(add_to_summary(change, BG_ONCE_KEY, key, err));
    edit->report.is_repeat = use.is_used;
    edit->report.snapshot_id = use.snapshot_id;
    rc = use.is_used ? BERGY_EXISTS : BERGY_OK;
done:
    return rc;
}

/* The transaction's own steps are no change, so this looks at the table as it began. */
static bergy_status require_unchanged(struct bg_edit *edit, int64_t since, bergy_error *err)
{
    const struct bg_metadata *origin = edit->transaction->origin->state.metadata;
    const struct bg_snapshot *snapshot = NULL;
    bergy_status rc = bg_metadata_find_snapshot(origin, since, &snapshot, err);

    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot tell whether branch '%s' is unchanged", edit->change.branch);
        return rc;
    }
    edit->change.unchanged_since = since;
    return bg_check_rows_unchanged(&edit->change, edit->io, NULL, origin, err);
}

bergy_status bg_edit_begin(struct bg_edit *edit, bergy_transaction *transaction,
                           const bergy_change_options *options, bergy_error *err)
{
    struct bg_change *change = &edit->change;
    const struct bg_snapshot *head = NULL;
    bergy_status rc;

    *edit = (struct bg_edit){ .transaction = transaction,
                              .io = transaction->origin->state.io,
                              .metadata = bg_transaction_metadata(transaction),
                              .runtime = &transaction->runtime,
                              .report = { sizeof edit->report, .snapshot_id = BG_NO_SNAPSHOT } };
    BG_TRY(bg_transaction_enter(transaction, &edit->start, err));
    BG_TRY(bg_options_copy(options, &edit->options, sizeof edit->options, err));
    BG_TRY(BG_CHECK(BG_PAIRS(edit->options.snapshot_properties),
                    BG_LIST(edit->options.latest_by, edit->options.latest_by_count)));
    change->branch = bg_arena_strdup(
        &change->arena, edit->options.branch != NULL ? edit->options.branch : BG_MAIN_BRANCH);
    BG_TRY(bg_allocated(change->branch, err));
    BG_TRY(bg_branch_head(edit->metadata, change->branch, &head, err));
    BG_TRY(bg_properties_merge(edit->options.snapshot_properties, (bergy_properties){ 0 },
                               &change->arena, &change->properties, err));
    if (bergy_properties_get(change->properties, "operation") != NULL) {
        return bg_fail(err, BERGY_INVALID, "the snapshot property 'operation' cannot be set");
    }
    BG_TRY(edit->options.once != NULL ? take_key(edit, edit->options.once, err) : BERGY_OK);
    if (edit->options.if_unchanged_since != 0) {
        BG_TRY(require_unchanged(edit, edit->options.if_unchanged_since, err));
    }
done:
    return rc;
}

/* An idle change is a step too if the commit must check that there is still nothing to do. */
static bergy_status add_step(struct bg_edit *edit, bergy_error *err)
{
    struct bg_change *change = &edit->change;
    bergy_change_report *report = &edit->report;
    bool has_notes =
        edit->options.snapshot_properties.count > 0 || bg_once_is_in(change->properties);
    bool is_idle =
        report->is_repeat || (report->files_added + report->files_removed == 0 && !has_notes);
    bool is_keyed = change->once != NULL;

    if (is_idle && !is_keyed && !change->refuses_new_rows && change->unchanged_since == 0) {
        return BERGY_OK;
    }
    change->is_idle = is_idle;
    bergy_status rc = bg_transaction_add_change(edit->transaction, change, err);
    if (!is_idle) {
        report->snapshot_id = change->snapshot_id;
    }
    if (is_keyed) {
        bg_transaction_mark_keyed(edit->transaction, &edit->start);
    }
    return rc;
}

bergy_status bg_edit_end(struct bg_edit *edit, bergy_status status, bergy_error *err)
{
    struct bg_change_files added = bg_change_files_of(&edit->change.added);
    bergy_change_report *report = &edit->report;

    report->files_added = added.count;
    report->files_removed = bg_change_files_of(&edit->change.removed).count;
    for (size_t i = 0; i < added.count; i++) {
        report->bytes_added += (uint64_t)bg_data_file_own_bytes(added.items[i]);
    }
    if (status == BERGY_OK || report->is_repeat) {
        status = add_step(edit, err);
    }
    if (status == BERGY_NOT_FOUND && edit->change.branch != NULL &&
        bg_transaction_start_has_expired(edit->transaction, edit->change.branch)) {
        status =
            bg_fail(err, BERGY_CONFLICT,
                    "the snapshot that the write began from has expired: load the table again");
    }
    if (status == BERGY_OK && edit->options.report != NULL) {
        bg_report_copy(report, edit->options.report);
    }
    bg_change_dispose(&edit->change);
    return bg_transaction_leave(edit->transaction, &edit->start, status);
}

/* Notes under `given` the key that the snapshot gave its branch, and under `taken` one it took. */
static bergy_status pass_keys(struct bg_edit *edit, const struct bg_snapshot *snapshot,
                              const char *given, const char *taken, bergy_error *err)
{
    bergy_properties summary = snapshot->summary;
    const char *key =
        bg_property_text(summary, BG_ONCE_RESTORES, bergy_properties_get(summary, BG_ONCE_KEY));
    bergy_status rc = add_to_summary(&edit->change, given, key, err);
    return rc == BERGY_OK ? add_to_summary(&edit->change, taken,
                                           bergy_properties_get(summary, BG_ONCE_FORGETS), err)
                          : rc;
}

bergy_status bg_edit_forget_once(struct bg_edit *edit, const struct bg_snapshot *snapshot,
                                 bergy_error *err)
{
    return pass_keys(edit, snapshot, BG_ONCE_FORGETS, BG_ONCE_RESTORES, err);
}

bergy_status bg_edit_carry_once(struct bg_edit *edit, const struct bg_snapshot *snapshot,
                                bergy_error *err)
{
    return pass_keys(edit, snapshot, BG_ONCE_RESTORES, BG_ONCE_FORGETS, err);
}

bergy_status bg_edit_update(struct bg_edit *edit, const struct bg_updates *updates,
                            bergy_error *err)
{
    bergy_status rc = bg_transaction_add_updates(edit->transaction, updates, err);
    edit->metadata = bg_transaction_metadata(edit->transaction);
    return rc;
}

bergy_status bg_edit_plan(struct bg_edit *edit, const struct bg_filter *filter,
                          struct bg_plan **out, bergy_error *err)
{
    bergy_status rc;

    edit->change.scope = filter;
    edit->change.scope_schema = edit->metadata->schema;
    BG_TRY(bg_plan_new(edit->io, edit->metadata, out, err));
    (*out)->kept = &edit->transaction->manifests;
    (*out)->filter = filter;
    (*out)->with_all_deletes = true;
    BG_TRY(bg_branch_head(edit->metadata, edit->change.branch, &(*out)->snapshot, err));
    BG_TRY(bg_plan_fill(*out, edit->runtime, err));
done:
    return rc;
}

bergy_status bg_edit_open_writer(const struct bg_edit *edit, const struct bg_type *type,
                                 struct bg_writer **out, bergy_error *err)
{
    struct bg_writer_options options = bg_table_writer_options(edit->metadata, type);
    return bg_writer_open(edit->io, edit->metadata, edit->runtime, &options, out, err);
}

bergy_status bg_edit_adopt(struct bg_edit *edit, const struct bg_data_file *files, size_t count,
                           bergy_error *err)
{
    bergy_status rc;

    for (const struct bg_data_file *file = files; file < files + count; file++) {
        BG_TRY(bg_ledger_add(&edit->transaction->ledger, file->path, BG_LEDGER_DATA, err));
        bg_buf_append(&edit->change.added, &file, sizeof file);
    }
    BG_TRY(bg_buf_status(&edit->change.added, err));
done:
    for (size_t i = 0; rc != BERGY_OK && i < count; i++) {
        bg_io_discard(edit->io, files[i].path);
    }
    return rc;
}

bergy_status bg_edit_finish_writer(struct bg_edit *edit, struct bg_writer *writer, bergy_error *err)
{
    struct bg_data_file *files = NULL;
    size_t count = 0;
    bergy_status rc = bg_writer_finish(writer, &edit->change.arena, &files, &count, err);
    return rc == BERGY_OK && count > 0 ? bg_edit_adopt(edit, files, count, err) : rc;
}

bergy_status bg_edit_import(struct bg_edit *edit, struct ArrowArrayStream *rows,
                            struct bg_source **out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_source_from_arrow(rows, edit->runtime->threads, out, err));
    BG_TRY(bg_promote_untyped(edit->transaction, (*out)->type, err));
    edit->metadata = bg_transaction_metadata(edit->transaction);
done:
    return rc;
}

bergy_status bg_rows_fit(struct bg_source **source, const struct bg_type *type,
                         const bergy_change_options *options, bergy_error *err)
{
    struct bg_cast_options cast = bg_rows_cast_options(options);
    return bg_source_cast(*source, type, &cast, source, err);
}

bergy_status bg_rows_pump(struct bg_source *source, struct bg_writer *writer,
                          const bergy_runtime *runtime, uint64_t *rows, bergy_error *err)
{
    struct bg_column batch = { 0 };
    bergy_status rc;

    for (;;) {
        BG_TRY(bg_source_next(source, &batch, err));
        if (batch.length == 0) {
            break;
        }
        *rows += batch.length;
        BG_TRY(bg_writer_push(writer, &batch, err));
        bergy_progress progress = source->progress;
        progress.rows = *rows;
        BG_TRY(bg_runtime_report(runtime, &progress, err));
    }
done:
    bg_column_dispose(&batch);
    return rc;
}

bergy_status bg_edit_insert(struct bg_edit *edit, struct ArrowArrayStream *rows, bergy_error *err)
{
    struct bg_source *source = NULL;
    struct bg_writer *writer = NULL;
    bergy_status rc;

    BG_TRY(bg_edit_import(edit, rows, &source, err));
    const struct bg_type *type = edit->metadata->schema->type;
    BG_TRY(bg_rows_fit(&source, type, &edit->options, err));
    BG_TRY(bg_edit_open_writer(edit, type, &writer, err));
    BG_TRY(bg_rows_pump(source, writer, edit->runtime, &edit->report.rows_inserted, err));
    BG_TRY(bg_edit_finish_writer(edit, writer, err));
done:
    bg_writer_close(writer);
    bg_source_close(source);
    return rc;
}
