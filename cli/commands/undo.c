/* The command that undoes one snapshot. */
#include <inttypes.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/results.h"
#include "output/text.h"

static const char *describe_revert(struct cli *cli, const bergy_change_report *report)
{
    const char *place = format_text(cli, "%s%s", cli->operands[0], on_branch(cli, false));
    const char *restored = counted(cli, report->rows_inserted, "row");
    const char *deleted = counted(cli, report->rows_deleted, "row");

    if (report->snapshot_id == BERGY_NO_SNAPSHOT) {
        return format_text(cli, "%s: no rows changed", place);
    }
    return flag_given(cli, "dry-run")
               ? format_text(cli, "%s: would restore %s and delete %s", place, restored, deleted)
               : format_text(cli, "%s: restored %s, deleted %s, snapshot %" PRId64, place, restored,
                             deleted, report->snapshot_id);
}

static bergy_status run_revert(struct cli *cli)
{
    bergy_change_report report = BERGY_INIT(bergy_change_report);
    bergy_change_options options = BERGY_INIT(bergy_change_options);
    bool is_dry = flag_given(cli, "dry-run");
    bergy_transaction *transaction;
    int64_t snapshot_id = 0;

    if (!flag_given(cli, "snapshot")) {
        return misuse(cli, "'revert' needs --snapshot ID");
    }
    options.branch = branch_of(cli);
    options.report = &report;
    TRY(flag_pairs(cli, "snapshot-property", &options.snapshot_properties));
    TRY(flag_snapshot_id(cli, "snapshot", &snapshot_id));
    TRY(begin_on(cli, cli->operands[0], &transaction));
    TRY(bergy_transaction_revert(transaction, snapshot_id, &options, &cli->err));
    /* A transaction that is freed without a commit removes the files that it wrote. */
    TRY(is_dry ? BERGY_OK : commit_transaction(cli, transaction));
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[0]) },
        { "branch", text_cell(branch_of(cli)) },
        { "dry_run", bool_cell(is_dry) },
        { "reverted_snapshot_id", id_cell(snapshot_id) },
        { "snapshot_id", id_cell(is_dry ? BERGY_NO_SNAPSHOT : report.snapshot_id) },
        { "rows_inserted", count_cell(report.rows_inserted) },
        { "rows_deleted", count_cell(report.rows_deleted) },
        { "files_added", count_cell(report.files_added) },
        { "files_removed", count_cell(report.files_removed) },
        { "bytes_added", bytes_cell(report.bytes_added) },
    };
    print_outcome(cli, describe_revert(cli, &report), entries, COUNT(entries));
    return BERGY_OK;
}

static const struct flag revert_flags[] = {
    { .name = "snapshot", "ID", "the snapshot to undo" },
    { .name = "branch", "NAME", "the branch that has it (default: main)" },
    { .name = "snapshot-property", "KEY=VALUE", "add to the snapshot's summary", .repeats = true },
    { .name = "dry-run", NULL, "do the work and count the rows, but commit nothing" },
    { 0 },
};

const struct command undo_commands[] = {
    {
        .name = "revert",
        .operands = "TABLE --snapshot ID",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "undo one snapshot, and keep those after it",
        .details = "A new snapshot deletes the rows that it inserted, and restores those that it\n"
                   "deleted. It is refused if a later commit has changed the same rows.",
        .examples = "bergy revert sales.orders --snapshot 4183020680887155442",
        .flags = { revert_flags },
        .run = run_revert,
    },
    { 0 },
};
