/*
 * Committing a compaction's groups. The transaction begins at the plan's snapshot, so it is checked
 * against every commit since. The new files keep that snapshot's sequence number, so later equality
 * deletes still reach their rows.
 *
 * There is one exception. A snapshot that the same transaction has made gets another number if the
 * commit is replayed. Files that are compacted from it are therefore numbered as new ones, and an
 * equality delete by another commit is a conflict.
 */
#include "base/properties.h"
#include "maintain/common.h"
#include "maintain/compact/plan.h"
#include "table/rows/edit.h"
#include "write/spatial.h"

static bergy_status list_files(const bergy_compaction *plan, const struct bg_group_result *result,
                               struct bg_change *change, bergy_rewrite_report *report,
                               bergy_error *err)
{
    const struct bg_file_group *group = bg_group_at(plan, result->group);
    bool has_numbers =
        change->keeps_sequence_number &&
        bg_format_has(plan->table->state.metadata->format_version, BG_SEQUENCE_NUMBERS);
    bergy_status rc = BERGY_OK;

    change->moves_rows |= bg_rows_may_move(plan->files->metadata, group->tasks->file);
    report->files_before += group->facts.files;
    report->bytes_before += group->facts.bytes;
    for (size_t i = 0; i < group->facts.files; i++) {
        BG_TRY(bg_change_list(change, &change->removed, group->tasks[i].file, err));
    }
    for (size_t i = 0; i < result->count; i++) {
        struct bg_data_file file = result->files[i];
        file.data_sequence_number = has_numbers ? plan->files->snapshot->sequence_number : BG_UNSET;
        report->files_after++;
        report->bytes_after += (uint64_t)file.metrics.size_bytes;
        BG_TRY(bg_change_list(change, &change->added, &file, err));
    }
done:
    return rc;
}

static bergy_status add_change(const bergy_compaction *plan, const struct bg_group_result *results,
                               size_t count, bergy_transaction *transaction,
                               bergy_rewrite_report *report, bergy_error *err)
{
    bergy_change_options options = { sizeof options, .branch = plan->options.branch };
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, &options, err));
    edit.change.operation = "replace";
    edit.change.keeps_sequence_number =
        !bg_transaction_made(transaction, plan->files->snapshot->id);
    edit.change.drops_dead_deletes = true;
    edit.change.rebase = BG_REBASE_COMPACTION;
    for (size_t i = 0; i < count; i++) {
        BG_TRY(list_files(plan, &results[i], &edit.change, report, err));
    }
done:
    rc = bg_edit_end(&edit, rc, err);
    report->snapshot_id = edit.report.snapshot_id;
    return rc;
}

static uint64_t removed_delete_files(const bergy_table *table, int64_t snapshot_id)
{
    const struct bg_snapshot *snapshot = bg_metadata_snapshot(table->state.metadata, snapshot_id);
    int64_t count = 0;
    bool is_known = snapshot != NULL && bg_property_int(snapshot->summary, "removed-delete-files",
                                                        0, INT64_MAX, &count, NULL) == BERGY_OK;
    return is_known ? (uint64_t)count : 0;
}

static bergy_status enter_in_ledger(bergy_transaction *transaction,
                                    const struct bg_group_result *results, size_t count,
                                    bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (const struct bg_group_result *result = results; result < results + count; result++) {
        for (size_t i = 0; i < result->count && rc == BERGY_OK; i++) {
            rc = bg_ledger_add(&transaction->ledger, result->files[i].path, BG_LEDGER_DATA, err);
        }
    }
    return rc;
}

void bg_discard_groups(const bergy_compaction *plan, const struct bg_group_result *results,
                       size_t count)
{
    for (const struct bg_group_result *result = results; result < results + count; result++) {
        for (size_t i = 0; i < result->count; i++) {
            bg_io_discard(plan->table->state.io, result->files[i].path);
        }
    }
}

bergy_status bg_add_groups(const bergy_compaction *plan, const struct bg_group_result *results,
                           size_t count, bool owns_files, bergy_transaction *transaction,
                           bergy_rewrite_report *report, bergy_error *err)
{
    bergy_status rc = owns_files ? enter_in_ledger(transaction, results, count, err) : BERGY_OK;

    if (rc != BERGY_OK) {
        bg_discard_groups(plan, results, count);
        return rc;
    }
    BG_TRY(add_change(plan, results, count, transaction, report, err));
    report->delete_files_removed +=
        removed_delete_files(bergy_transaction_table(transaction), report->snapshot_id);
done:
    return rc;
}

bergy_status bg_commit_groups(const bergy_compaction *plan, const struct bg_group_result *results,
                              size_t count, bool owns_files, bergy_rewrite_report *report,
                              bergy_table **table, bergy_error *err)
{
    bergy_rewrite_report grown = *report;
    bergy_transaction *transaction = NULL;
    bergy_table *after = NULL;
    bergy_status rc = bg_maintain_begin(plan->table, &plan->runtime, &transaction, err);

    if (rc != BERGY_OK) {
        bg_discard_groups(plan, results, owns_files ? count : 0);
        return rc;
    }
    BG_TRY(bg_add_groups(plan, results, count, owns_files, transaction, &grown, err));
    BG_TRY(bergy_transaction_commit(transaction, &after, err));
    grown.commits++;
    /* Counted from the snapshot that landed, since a replay may have dropped other delete files. */
    grown.delete_files_removed =
        report->delete_files_removed + removed_delete_files(after, grown.snapshot_id);
    *report = grown;
    bergy_table_release(*table);
    *table = after;
done:
    bergy_transaction_free(transaction);
    return bg_maintain_explain(plan->table, plan->files->snapshot, rc, err);
}
