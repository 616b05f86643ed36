/* The commands that add, replace and delete rows and files. */
#include "actions/change.h"
#include "actions/define.h"
#include "actions/follow.h"
#include "commands/commands.h"
#include "output/console.h"

static bergy_status append_step(struct cli *cli, struct change *change)
{
    TRY(open_rows(cli, change));
    return bergy_transaction_append(change->transaction, change->input.rows, &change->options,
                                    &cli->err);
}

static bergy_status run_append(struct cli *cli)
{
    return flag_given(cli, "commit-every") ? follow_input(cli, append_step)
                                           : run_change(cli, CHANGE_READS_ROWS, append_step);
}

static bergy_status overwrite_step(struct cli *cli, struct change *change)
{
    TRY(open_rows(cli, change));
    if (flag_given(cli, "dynamic")) {
        return bergy_transaction_overwrite_partitions(change->transaction, change->input.rows,
                                                      &change->options, &cli->err);
    }
    return bergy_transaction_overwrite(change->transaction, change->input.rows, change->filter,
                                       &change->options, &cli->err);
}

static bergy_status run_overwrite(struct cli *cli)
{
    TRY(flags_exclude(cli, (const char *[]){ "where", "dynamic", NULL }));
    return run_change(cli, CHANGE_READS_ROWS, overwrite_step);
}

static bergy_status delete_step(struct cli *cli, struct change *change)
{
    return bergy_transaction_delete(change->transaction, change->filter, &change->options,
                                    &cli->err);
}

static bergy_status run_delete(struct cli *cli)
{
    if (!flag_given(cli, "where")) {
        return misuse(cli, "'delete' needs --where FILTER; --where true deletes every row");
    }
    return run_change(cli, CHANGE_READS_NOTHING, delete_step);
}

static bergy_status report_folders(struct cli *cli, const struct change *change)
{
    const char *partition_by = NULL;
    const char *sort_by;
    if (change->table == NULL && change->definition.partition_by == NULL) {
        TRY(layout_texts(cli, bergy_transaction_table(change->transaction), &partition_by,
                         &sort_by));
    }
    if (partition_by != NULL) {
        report_note("note: the folders' names give the partition columns: %s", partition_by);
    }
    return BERGY_OK;
}

static bergy_status add_files_step(struct cli *cli, struct change *change)
{
    bergy_file_swap swap = BERGY_INIT(bergy_file_swap);
    struct texts replaced = flag_texts(cli, "replace");
    swap.remove = replaced.items;
    swap.remove_count = replaced.count;
    swap.add_paths = change->files.items;
    swap.add_path_count = change->files.count;
    TRY(report_folders(cli, change));
    return bergy_transaction_swap_files(change->transaction, &swap, &change->options, &cli->err);
}

static bergy_status run_add_files(struct cli *cli)
{
    return run_change(cli, CHANGE_KEEPS_FILES, add_files_step);
}

static bergy_status remove_files_step(struct cli *cli, struct change *change)
{
    bergy_file_swap swap = BERGY_INIT(bergy_file_swap);
    swap.remove = change->files.items;
    swap.remove_count = change->files.count;
    return bergy_transaction_swap_files(change->transaction, &swap, &change->options, &cli->err);
}

static bergy_status run_remove_files(struct cli *cli)
{
    return run_change(cli, CHANGE_READS_NOTHING, remove_files_step);
}

static const struct flag append_flags[] = {
    { .name = "commit-every", "TIME", "commit standard input's rows as they come: 5s" },
    { 0 },
};

static const struct flag overwrite_flags[] = {
    { .name = "where", "FILTER", "replace only the rows that match" },
    { .name = "dynamic", NULL, "replace only the partitions that the input has rows for" },
    { .name = "ignore-case", NULL, "match the filter's column names in any letter case" },
    { 0 },
};

static const struct flag delete_flags[] = {
    { .name = "where", "FILTER", "the rows to delete" },
    { .name = "ignore-case", NULL, "match the filter's column names in any letter case" },
    { 0 },
};

static const struct flag add_files_flags[] = {
    { .name = "replace", "PATH", "take this data file out in the same snapshot", .repeats = true },
    { .name = "no-duplicate-check", NULL, "do not check whether the table has a file already" },
    { .name = "no-row-check", NULL, "trust the footers, and do not read the rows" },
    { .name = "drop-leading-zeros", NULL, "let a folder such as month=01 give a number" },
    { 0 },
};

const struct command write_commands[] = {
    {
        .name = "append",
        .operands = "TABLE FILE...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "add the rows of files to a table",
        .details = ABOUT_FILES,
        .examples =
            "bergy append sales.orders orders.parquet --create --partition-by 'month(ordered_at)'\n"
            "bergy append sales.orders more.csv --date-order dmy",
        .flags = { append_flags, may_create_flags, definition_flags, commit_flags, load_flags,
                   input_flags },
        .run = run_append,
    },
    {
        .name = "overwrite",
        .operands = "TABLE FILE...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "replace a table's rows, or some of them",
        .details = ABOUT_FILES,
        .examples = "bergy overwrite sales.orders orders.parquet\n"
                    "bergy overwrite sales.orders eu.csv --where \"region = 'eu'\"\n"
                    "bergy overwrite sales.orders march.csv --dynamic",
        .flags = { overwrite_flags, may_create_flags, definition_flags, commit_flags, load_flags,
                   input_flags },
        .run = run_overwrite,
    },
    {
        .name = "delete",
        .operands = "TABLE --where FILTER",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "delete the rows that match a filter",
        .details = "These are exactly the rows that 'scan' shows for the same filter. Earlier\n"
                   "snapshots keep them.",
        .examples = "bergy delete sales.orders --where \"ordered_at < '2020-01-01'\"",
        .flags = { delete_flags, commit_flags },
        .run = run_delete,
    },
    {
        .name = "add-files",
        .operands = "TABLE FILE...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "take Parquet or ORC files into a table without copying them",
        .details = "FILE is a Parquet or ORC file, or a folder of them. The table then depends on\n"
                   "the files staying where they are. Each must lie within one partition.\n"
                   "Folders such as region=eu give partition columns.",
        .examples = "bergy add-files sales.archive exports/ --create",
        .flags = { add_files_flags, may_create_flags, definition_flags, commit_flags },
        .run = run_add_files,
    },
    {
        .name = "remove-files",
        .operands = "TABLE PATH...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "take data files, and so their rows, out of a table",
        .details = "PATH is as 'files' lists it. No file is deleted: earlier snapshots need them.",
        .examples = "bergy remove-files sales.archive /data/exports/2019.parquet",
        .flags = { commit_flags },
        .run = run_remove_files,
    },
    { 0 },
};
