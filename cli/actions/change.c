/* Running a command that writes rows: rehearsing it, skipping a repeat, and starting again. */
#include "actions/change.h"

#include <inttypes.h>
#include <string.h>

#include "actions/connect.h"
#include "actions/define.h"
#include "actions/dry_run.h"
#include "output/console.h"
#include "output/text.h"

const struct flag commit_flags[] = {
    { .name = "branch", "NAME", "commit to this branch (default: main)" },
    { .name = "snapshot-property", "KEY=VALUE", "add to the snapshot's summary", .repeats = true },
    { .name = "once", "KEY", "do nothing if a write with this key has been made" },
    { .name = "if-unchanged-since", "SNAPSHOT", "fail if any rows have changed since then" },
    { .name = "dry-run", NULL, "show what would be read or changed, and commit nothing" },
    { 0 },
};

const struct flag may_create_flags[] = {
    { .name = "create", NULL, "make the namespace and the table if they are missing" },
    { 0 },
};

const struct flag load_flags[] = {
    { .name = "evolve", NULL, "add the input's new columns, and widen those too narrow for it" },
    { .name = "rejects", "FILE", "load the good rows, and write the others to FILE" },
    { 0 },
};

static bergy_status read_change(struct cli *cli, enum change_input kind, struct change *change)
{
    *change = (struct change){
        .table_name = cli->operands[0],
        .kind = kind,
        .files = { cli->operands + 1, cli->operand_count - 1 },
        .options = BERGY_INIT(bergy_change_options),
        .report = BERGY_INIT(bergy_change_report),
    };
    bergy_change_options *options = &change->options;
    struct texts latest_by;
    options->evolve = flag_given(cli, "evolve");
    options->branch = flag_text(cli, "branch");
    options->once = flag_text(cli, "once");
    options->truncate_timestamps = flag_given(cli, "truncate-timestamps");
    options->ignore_case = flag_given(cli, "ignore-case");
    options->no_updates = flag_given(cli, "no-updates");
    options->no_inserts = flag_given(cli, "no-inserts");
    options->no_duplicate_check = flag_given(cli, "no-duplicate-check");
    options->no_row_check = flag_given(cli, "no-row-check");
    options->drop_leading_zeros = flag_given(cli, "drop-leading-zeros");
    options->report = &change->report;
    TRY(flag_pairs(cli, "snapshot-property", &options->snapshot_properties));
    TRY(flag_columns(cli, "latest-by", &latest_by));
    options->latest_by = latest_by.items;
    options->latest_by_count = latest_by.count;
    TRY(flag_filter(cli, "where", &change->filter));
    return read_definition(cli, &change->definition);
}

static bool can_create(const struct command *command)
{
    for (size_t i = 0; i < MAX_FLAG_LISTS; i++) {
        if (command->flags[i] == may_create_flags) {
            return true;
        }
    }
    return false;
}

static bergy_status find_same_table(struct cli *cli, struct change *change)
{
    bergy_status status = load_table(cli, change->table_name, &change->table);
    if (is_missing(status)) {
        return fail(cli, status, "%s was dropped or renamed while the command ran",
                    change->table_name);
    }
    TRY(status);
    const char *uuid = bergy_table_uuid(change->table);
    return change->table_uuid[0] == '\0' || (uuid != NULL && strcmp(uuid, change->table_uuid) == 0)
               ? BERGY_OK
               : fail(cli, BERGY_NO_SUCH_TABLE,
                      "another table took the name %s while the command ran", change->table_name);
}

/* Leaves `change->table` NULL if the table is to be made. */
static bergy_status find_table(struct cli *cli, struct change *change)
{
    bergy_status status = load_table(cli, change->table_name, &change->table);
    if (status == BERGY_OK) {
        TRY(flag_snapshot(cli, change->table, "if-unchanged-since",
                          &change->options.if_unchanged_since));
        return check_definition(cli, change->table_name, change->table, &change->definition);
    }
    change->table = NULL;
    if (!is_missing(status) || !can_create(cli->command) || flag_given(cli, "if-unchanged-since")) {
        return status;
    }
    return flag_given(cli, "create")
               ? BERGY_OK
               : fail(cli, status, "%s\nTo make the table, add --create.", cli->err.message);
}

/* Looks at the table as it is now. The report then tells whether it has the key of --once. */
static bergy_status look(struct cli *cli, struct change *change)
{
    change->input = (struct input){ 0 };
    change->report = (bergy_change_report)BERGY_INIT(bergy_change_report);
    TRY(change->table_uuid != NULL ? find_same_table(cli, change) : find_table(cli, change));
    if (change->table == NULL || change->options.once == NULL) {
        return BERGY_OK;
    }
    return bergy_table_find_once(change->table, branch_of(cli), change->options.once,
                                 &change->report, &cli->err);
}

static bergy_status begin_change(struct cli *cli, struct change *change)
{
    if (change->table != NULL) {
        return begin_transaction(cli, change->table, &change->transaction);
    }
    bergy_table_definition definition = change->definition;
    bool keeps_files = change->kind == CHANGE_KEEPS_FILES;
    if (definition.schema == NULL || !keeps_files) {
        TRY(open_input(cli, change->files, definition.schema, NULL, NULL, &change->input));
    }
    if (definition.schema == NULL) {
        TRY(infer_schema(cli, change->input.rows, &definition));
    }
    TRY(keeps_files ? fit_to_files(cli, change->files, &definition) : BERGY_OK);
    return begin_creation(cli, change->table_name, &definition, &change->transaction);
}

bergy_status open_rows(struct cli *cli, struct change *change)
{
    if (change->input.rows == NULL) {
        const bergy_table *table = bergy_transaction_table(change->transaction);
        TRY(open_input(cli, change->files, bergy_table_schema(table), table, change->merge,
                       &change->input));
    }
    return BERGY_OK;
}

/* A dry run stops before the commit, and freeing its transaction removes what the step wrote. */
static bergy_status attempt(struct cli *cli, struct change *change, change_step step)
{
    TRY(begin_change(cli, change));
    change->had_branch = bergy_table_find_ref(bergy_transaction_table(change->transaction),
                                              branch_of(cli), &(bergy_ref)BERGY_INIT(bergy_ref));
    bergy_status status = step(cli, change);
    cli->does_conflict_last = status != BERGY_OK;
    if (status != BERGY_OK || flag_given(cli, "dry-run")) {
        return status;
    }
    TRY(commit_transaction(cli, change->transaction));
    if (!bergy_transaction_was_repeat(change->transaction)) {
        return BERGY_OK;
    }
    TRY(look(cli, change));
    return change->report.is_repeat
               ? BERGY_OK
               : fail(cli, BERGY_CONFLICT, "another writer used the key, and that was then undone");
}

/* Whether the attempt failed only because of another writer. Its status is then a conflict. */
static bool lost_race(struct cli *cli, const struct change *change, bergy_status status)
{
    const bergy_table *table;
    bergy_error err = cli->err;

    if (change->table != NULL || (status != BERGY_EXISTS && status != BERGY_CONFLICT)) {
        return status == BERGY_CONFLICT && !cli->does_conflict_last;
    }
    if (load_table(cli, change->table_name, &table) != BERGY_OK) {
        cli->err = err;
        return false;
    }
    fail(cli, BERGY_CONFLICT, "another writer created %s meanwhile", change->table_name);
    return true;
}

/* Why the command cannot be run a second time, or NULL if it can. */
static const char *bar_to_restart(struct cli *cli, const struct change *change)
{
    if (cli->pipe != NULL) {
        return NULL;
    }
    if (change->kind != CHANGE_READS_NOTHING && !can_read_again(change->files)) {
        return "its input is a pipe, which cannot be read twice";
    }
    if (change->input.plan.rejected_count > 0 && !can_read_again(flag_texts(cli, "rejects"))) {
        return "--rejects is no plain file, and would get its rows twice";
    }
    return NULL;
}

/*
 * After a lost race, looks at the table again. Succeeds if the winner had our key, or if it is time
 * for another attempt.
 */
static bergy_status recover(struct cli *cli, struct change *change, uint64_t restarts)
{
    const char *conflict = format_text(cli, "%s", cli->err.message);
    const char *bar = bar_to_restart(cli, change);
    bergy_transaction_options options = transaction_options(cli);
    bool lost_creation = change->table == NULL;

    TRY(look(cli, change));
    if (change->report.is_repeat) {
        return BERGY_OK;
    }
    cli->does_conflict_last = flag_given(cli, "if-unchanged-since");
    if (cli->does_conflict_last || change->table == NULL) {
        return fail(cli, BERGY_CONFLICT, "%s", conflict);
    }
    if (bar != NULL) {
        return fail(cli, BERGY_CONFLICT, "%s\nThe command could not start again by itself: %s.",
                    conflict, bar);
    }
    if (lost_creation) {
        return BERGY_OK;
    }
    bergy_status status = bergy_table_wait_to_restart(change->table, &options, restarts, &cli->err);
    if (status == BERGY_LIMIT) {
        return fail(cli, BERGY_CONFLICT, "%s\nThe command did not start again: %s.", conflict,
                    cli->err.message);
    }
    return status == BERGY_OK ? look(cli, change) : status;
}

static bergy_status run_attempts(struct cli *cli, struct change *change, change_step step)
{
    for (uint64_t restarts = 0; !change->report.is_repeat; restarts++) {
        bergy_status status = attempt(cli, change, step);
        if (status == BERGY_OK || !lost_race(cli, change, status)) {
            return status;
        }
        TRY(recover(cli, change, restarts));
    }
    return BERGY_OK;
}

/* A step with no rows, on a table in memory, finds what is wrong with its key or filter. */
static bergy_status show_input(struct cli *cli, struct change *change, change_step step)
{
    struct dry_run *run;
    TRY(begin_dry_run(cli, change->table_name, change->files, change->table, change->definition,
                      &run));
    if (change->kind == CHANGE_READS_ROWS) {
        change->options.if_unchanged_since = 0;
        change->input.rows = new_stream(cli);
        TRY(bergy_table_scan(run->trial, NULL, change->input.rows, &cli->err));
        TRY(begin_transaction(cli, run->trial, &change->transaction));
        TRY(step(cli, change));
    }
    return finish_dry_run(cli, run);
}

/* Whether the write made a branch worth mentioning. Every table's first snapshot makes `main`. */
static bool made_branch(const struct cli *cli, const struct change *change)
{
    return !change->had_branch && change->report.snapshot_id != BERGY_NO_SNAPSHOT &&
           !change->report.is_repeat && strcmp(branch_of(cli), "main") != 0;
}

static const char *describe_repeat(struct cli *cli, const struct change *change)
{
    int64_t id = change->report.snapshot_id;
    return format_text(cli, "nothing to do: the key '%s' was used by %s", change->options.once,
                       id != BERGY_NO_SNAPSHOT ? format_text(cli, "snapshot %" PRId64, id)
                                               : "a snapshot that has expired");
}

static const char *describe_rows(struct cli *cli, const bergy_change_report *report)
{
    static const char *const verbs[][2] = { { "added", "would add" },
                                            { "updated", "would update" },
                                            { "deleted", "would delete" } };
    const uint64_t counts[] = { report->rows_inserted, report->rows_updated, report->rows_deleted };
    bool is_dry = flag_given(cli, "dry-run");
    const char *text = "";

    if (report->snapshot_id == BERGY_NO_SNAPSHOT) {
        return is_dry ? "no rows would change" : "no rows changed";
    }
    for (size_t i = 0; i < COUNT(counts); i++) {
        if (counts[i] > 0) {
            text = format_text(cli, "%s%s %s, ", text, verbs[i][is_dry],
                               counted(cli, counts[i], "row"));
        }
    }
    if (report->files_added + report->files_removed == 0) {
        text = is_dry ? "no rows would change, " : "no rows changed, ";
    }
    return is_dry ? format_text(cli, "%sbut nothing was committed", text)
                  : format_text(cli, "%ssnapshot %" PRId64, text, report->snapshot_id);
}

void print_change(struct cli *cli, const struct change *change)
{
    const bergy_change_report *report = &change->report;
    bool is_dry = flag_given(cli, "dry-run");
    bool has_snapshot = !is_dry || report->is_repeat;
    const char *text =
        format_text(cli, "%s%s:%s %s", change->table_name, on_branch(cli, made_branch(cli, change)),
                    change->table == NULL ? " created," : "",
                    report->is_repeat ? describe_repeat(cli, change) : describe_rows(cli, report));
    struct named_cell entries[] = {
        { "table", text_cell(change->table_name) },
        { "created", bool_cell(change->table == NULL) },
        { "branch", text_cell(branch_of(cli)) },
        { "branch_created", bool_cell(made_branch(cli, change)) },
        { "snapshot_id", id_cell(has_snapshot ? report->snapshot_id : BERGY_NO_SNAPSHOT) },
        { "rows_inserted", count_cell(report->rows_inserted) },
        { "rows_updated", count_cell(report->rows_updated) },
        { "rows_deleted", count_cell(report->rows_deleted) },
        { "rows_rejected", count_cell(change->input.plan.rejected_count) },
        { "files_added", count_cell(report->files_added) },
        { "files_removed", count_cell(report->files_removed) },
        { "bytes_added", bytes_cell(report->bytes_added) },
        { "is_repeat", bool_cell(report->is_repeat != 0) },
        { "dry_run", bool_cell(is_dry) },
        change->detail,
    };
    print_outcome(cli, text, entries, COUNT(entries) - (change->detail.name == NULL));
}

bergy_status prepare_change(struct cli *cli, enum change_input kind, struct change *change)
{
    TRY(read_change(cli, kind, change));
    return look(cli, change);
}

bergy_status make_change(struct cli *cli, enum change_input kind, change_step step,
                         const char *table_uuid, struct change *change)
{
    TRY(read_change(cli, kind, change));
    change->table_uuid = table_uuid;
    TRY(look(cli, change));
    return run_attempts(cli, change, step);
}

bergy_status run_change(struct cli *cli, enum change_input kind, change_step step)
{
    struct change change;
    TRY(prepare_change(cli, kind, &change));
    bool shows_input = kind == CHANGE_READS_ROWS || kind == CHANGE_KEEPS_FILES;
    if (flag_given(cli, "dry-run") && shows_input && !change.report.is_repeat) {
        return show_input(cli, &change, step);
    }
    TRY(run_attempts(cli, &change, step));
    report_input(&change.input);
    if (change.report.files_with_unmarked_shapes > 0) {
        report_note("warning: the shapes of %s lack Parquet's geometry type, so other engines may "
                    "not read them as geometry; 'append' would write them with it",
                    counted(cli, change.report.files_with_unmarked_shapes, "file"));
    }
    print_change(cli, &change);
    return BERGY_OK;
}
