/* The command that undoes one snapshot. */
#include "actions/change.h"
#include "commands/commands.h"

static bergy_status revert_step(struct cli *cli, struct change *change)
{
    int64_t snapshot_id = change->detail.cell.number;

    /* A branch is looked up only once: after a lost race it would be at the winner's snapshot. */
    if (change->detail.name == NULL) {
        TRY(flag_snapshot(cli, change->table, "snapshot", &snapshot_id));
    }
    change->detail = (struct named_cell){ "reverted_snapshot_id", id_cell(snapshot_id) };
    return bergy_transaction_revert(change->transaction, snapshot_id, &change->options, &cli->err);
}

static bergy_status run_revert(struct cli *cli)
{
    if (!flag_given(cli, "snapshot")) {
        return misuse(cli, "'revert' needs --snapshot ID");
    }
    return run_change(cli, CHANGE_READS_NOTHING, revert_step);
}

static const struct flag revert_flags[] = {
    { .name = "snapshot", "ID", "the snapshot to undo, or a branch or tag that is at it" },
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
        .flags = { revert_flags, commit_flags },
        .run = run_revert,
    },
    { 0 },
};
