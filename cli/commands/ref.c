/* The commands about branches and tags, and those that move a branch. */
#include <inttypes.h>
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/results.h"

static int64_t snapshot_of(const bergy_table *table, const char *name)
{
    bergy_ref ref = BERGY_INIT(bergy_ref);
    return bergy_table_find_ref(table, name, &ref) ? ref.snapshot_id : BERGY_NO_SNAPSHOT;
}

typedef bergy_status (*ref_step)(struct cli *cli, bergy_transaction *transaction);

/* Says where the ref was too, which is all that is needed to undo the command. */
static bergy_status change_ref(struct cli *cli, const char *name, ref_step step)
{
    bergy_transaction *transaction;
    TRY(begin_on(cli, cli->operands[0], &transaction));
    int64_t before = snapshot_of(bergy_transaction_table(transaction), name);
    TRY(step(cli, transaction));
    int64_t after = snapshot_of(bergy_transaction_table(transaction), name);
    TRY(commit_transaction(cli, transaction));
    const char *text =
        after != BERGY_NO_SNAPSHOT
            ? format_text(cli, "%s: %s is at snapshot %" PRId64, cli->operands[0], name, after)
            : format_text(cli, "%s: %s is deleted", cli->operands[0], name);
    if (before != BERGY_NO_SNAPSHOT && before != after) {
        text = format_text(cli, "%s, and was at %" PRId64, text, before);
    }
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[0]) },
        { "ref", text_cell(name) },
        { "snapshot_id", id_cell(after) },
        { "previous_snapshot_id", id_cell(before) },
    };
    print_outcome(cli, text, entries, COUNT(entries));
    return BERGY_OK;
}

static bool is_about_tag(const struct cli *cli)
{
    return strncmp(cli->command->name, "tag", strlen("tag")) == 0;
}

static bergy_status flag_age(struct cli *cli, const char *name, int64_t *out)
{
    TRY(flag_duration_ms(cli, name, out));
    return flag_given(cli, name) && *out == 0 ? misuse(cli, "--%s must be more than 0", name)
                                              : BERGY_OK;
}

static bergy_status create_step(struct cli *cli, bergy_transaction *transaction)
{
    bergy_ref ref = BERGY_INIT(bergy_ref);
    const char *from = flag_text(cli, "ref");
    uint64_t keep = 0;
    ref.name = cli->operands[1];
    ref.is_tag = is_about_tag(cli);
    TRY(flags_exclude(cli, (const char *[]){ "snapshot", "ref", NULL }));
    TRY(flag_snapshot(cli, bergy_transaction_table(transaction), "snapshot", &ref.snapshot_id));
    TRY(flag_age(cli, "max-ref-age", &ref.max_ref_age_ms));
    TRY(flag_age(cli, "max-snapshot-age", &ref.max_snapshot_age_ms));
    TRY(flag_count(cli, "min-snapshots", &keep));
    if (flag_given(cli, "min-snapshots") && keep == 0) {
        return misuse(cli, "--min-snapshots must be 1 or more");
    }
    ref.min_snapshots_to_keep = (int64_t)keep;
    if (from != NULL) {
        ref.snapshot_id = snapshot_of(bergy_transaction_table(transaction), from);
    }
    /* To the library that id means the head of main. */
    if (ref.snapshot_id == BERGY_NO_SNAPSHOT) {
        return fail(cli, BERGY_NOT_FOUND, "the table has no %s '%s'",
                    from != NULL ? "branch or tag" : "snapshot", from != NULL ? from : "-1");
    }
    bergy_status status =
        bergy_transaction_set_ref(transaction, &ref, flag_given(cli, "replace"), &cli->err);
    return status == BERGY_EXISTS
               ? fail(cli, status, "%s\nTo move it, add --replace.", cli->err.message)
               : status;
}

static bergy_status run_create(struct cli *cli)
{
    return change_ref(cli, cli->operands[1], create_step);
}

static bergy_status delete_step(struct cli *cli, bergy_transaction *transaction)
{
    return bergy_transaction_remove_ref(transaction, cli->operands[1], is_about_tag(cli),
                                        &cli->err);
}

static bergy_status run_delete(struct cli *cli)
{
    return change_ref(cli, cli->operands[1], delete_step);
}

static bergy_status rollback_step(struct cli *cli, bergy_transaction *transaction)
{
    int64_t value = 0;
    if (flag_given(cli, "as-of")) {
        TRY(flag_certain_time_ms(cli, "as-of", &value));
        return bergy_transaction_rollback_to_time(transaction, branch_of(cli), value, &cli->err);
    }
    TRY(flag_snapshot(cli, bergy_transaction_table(transaction), "snapshot", &value));
    return bergy_transaction_rollback(transaction, branch_of(cli), value, &cli->err);
}

static bergy_status run_rollback(struct cli *cli)
{
    if (flag_given(cli, "snapshot") == flag_given(cli, "as-of")) {
        return misuse(cli, "'rollback' needs either --snapshot ID or --as-of TIME");
    }
    return change_ref(cli, branch_of(cli), rollback_step);
}

static bergy_status fast_forward_step(struct cli *cli, bergy_transaction *transaction)
{
    return bergy_transaction_fast_forward(transaction, cli->operands[1], cli->operands[2],
                                          &cli->err);
}

static bergy_status run_fast_forward(struct cli *cli)
{
    return change_ref(cli, cli->operands[1], fast_forward_step);
}

static bergy_status cherry_pick_step(struct cli *cli, bergy_transaction *transaction)
{
    bergy_change_options options = BERGY_INIT(bergy_change_options);
    int64_t snapshot_id = 0;
    options.branch = branch_of(cli);
    TRY(flag_snapshot(cli, bergy_transaction_table(transaction), "snapshot", &snapshot_id));
    bergy_status status =
        bergy_transaction_cherry_pick(transaction, snapshot_id, &options, &cli->err);
    cli->does_conflict_last = status != BERGY_OK;
    return status;
}

static bergy_status run_cherry_pick(struct cli *cli)
{
    if (!flag_given(cli, "snapshot")) {
        return misuse(cli, "'cherry-pick' needs --snapshot ID");
    }
    return change_ref(cli, branch_of(cli), cherry_pick_step);
}

static struct cell setting_cell(int64_t value)
{
    return value > 0 ? id_cell(value) : text_cell(NULL);
}

static bergy_status run_refs(struct cli *cli)
{
    static const char *const names[] = { "name",
                                         "type",
                                         "snapshot_id",
                                         "max_ref_age_ms",
                                         "max_snapshot_age_ms",
                                         "min_snapshots_to_keep" };
    const bergy_table *table;
    bergy_ref ref = BERGY_INIT(bergy_ref);
    TRY(open_table(cli, cli->operands[0], &table));
    struct listing *listing = listing_new(cli, names, COUNT(names));
    for (size_t i = 0; bergy_table_ref_at(table, i, &ref); i++) {
        struct cell cells[] = {
            text_cell(ref.name),
            text_cell(ref.is_tag ? "tag" : "branch"),
            id_cell(ref.snapshot_id),
            setting_cell(ref.max_ref_age_ms),
            setting_cell(ref.max_snapshot_age_ms),
            setting_cell(ref.min_snapshots_to_keep),
        };
        TRY(listing_row(listing, cells));
    }
    listing_finish(listing);
    return BERGY_OK;
}

static const struct flag ref_flags[] = {
    { .name = "snapshot", "ID", "at this snapshot (default: the head of main)" },
    { .name = "ref", "NAME", "where this branch or tag is" },
    { .name = "replace", NULL, "move it if it exists, keeping the settings not given" },
    { .name = "max-ref-age",
      "AGE",
      "expiry removes it once its snapshot is this old, such as 90d" },
    { 0 },
};

static const struct flag retention_flags[] = {
    { .name = "max-snapshot-age", "AGE", "expiry keeps its snapshots for this long, such as 7d" },
    { .name = "min-snapshots", "N", "expiry keeps at least this many of its snapshots" },
    { 0 },
};

static const struct flag rollback_flags[] = {
    { .name = "snapshot", "ID", "to this ancestor" },
    { .name = "as-of", "TIME", "to the latest ancestor made by then" },
    { .name = "branch", "NAME", "the branch to move (default: main)" },
    { 0 },
};

static const struct flag pick_flags[] = {
    { .name = "snapshot", "ID", "the snapshot to pick" },
    { .name = "branch", "NAME", "the branch that gets it (default: main)" },
    { 0 },
};

const struct command ref_commands[] = {
    {
        .name = "refs",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "list a table's branches and tags",
        .examples = "bergy refs sales.orders",
        .run = run_refs,
    },
    {
        .name = "branch create",
        .operands = "TABLE NAME",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "start a branch, or move one to any snapshot",
        .examples = "bergy branch create sales.orders audit --max-ref-age 7d",
        .flags = { ref_flags, retention_flags },
        .run = run_create,
    },
    {
        .name = "branch delete",
        .operands = "TABLE NAME",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "remove a branch; its snapshots stay until they expire",
        .examples = "bergy branch delete sales.orders audit",
        .run = run_delete,
    },
    {
        .name = "tag create",
        .operands = "TABLE NAME",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "name a snapshot, and keep it from expiring",
        .examples = "bergy tag create sales.orders end-of-2025",
        .flags = { ref_flags },
        .run = run_create,
    },
    {
        .name = "tag delete",
        .operands = "TABLE NAME",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "remove a tag; its snapshot stays until it expires",
        .examples = "bergy tag delete sales.orders end-of-2025",
        .run = run_delete,
    },
    {
        .name = "rollback",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "take a branch back to an earlier snapshot",
        .details =
            "The schema stays as it is, and later snapshots stay until they expire. To undo it,\n"
            "or go to any other snapshot: bergy branch create TABLE main --replace --snapshot ID",
        .examples = "bergy rollback sales.orders --as-of 2026-03-01T09:30:00Z",
        .flags = { rollback_flags },
        .run = run_rollback,
    },
    {
        .name = "fast-forward",
        .operands = "TABLE BRANCH TO",
        .min_operands = 3,
        .max_operands = 3,
        .summary = "move a branch up to a ref that descends from it",
        .examples = "bergy fast-forward sales.orders main audit",
        .run = run_fast_forward,
    },
    {
        .name = "cherry-pick",
        .operands = "TABLE --snapshot ID",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "bring one snapshot's change to a branch",
        .details =
            "It is refused if the branch has since changed the same rows, or the partitions of a\n"
            "dynamic overwrite. No snapshot is picked twice.",
        .examples = "bergy cherry-pick sales.orders --snapshot 4183020680887155442",
        .flags = { pick_flags },
        .run = run_cherry_pick,
    },
    { 0 },
};
