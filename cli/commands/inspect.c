/* The commands that give a table's metadata and its changes as rows. */
#include <string.h>

#include "actions/plan.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/results.h"
#include "output/rows.h"

#define MAX_KINDS 64

static const struct flag inspect_flags[] = {
    { .name = "row-filter", "FILTER", "only the files that may hold the table's matching rows" },
    { .name = "snapshot", "ID", "the table as of this snapshot" },
    { .name = "as-of", "TIME", "as of an ISO time (UTC by default), or milliseconds" },
    { .name = "ref", "NAME", "as of this branch or tag" },
    { 0 },
};

static const struct flag range_flags[] = {
    { .name = "from", "ID", "after this snapshot (default: the table's start)" },
    { .name = "to", "ID", "up to and including this snapshot (default: the head)" },
    { .name = "as-of", "TIME", "up to an ISO time (UTC by default), or milliseconds" },
    { .name = "ref", "NAME", "up to this branch or tag" },
    { 0 },
};

static bergy_status check_kind(struct cli *cli, const char *kind)
{
    const char *kinds[MAX_KINDS];
    size_t count = 0;
    for (; count < MAX_KINDS && bergy_inspect_kind(count) != NULL; count++) {
        kinds[count] = bergy_inspect_kind(count);
        if (strcmp(kinds[count], kind) == 0) {
            return BERGY_OK;
        }
    }
    return misuse(cli, "there is no metadata table '%s'%s", kind,
                  suggestion(cli, kind, kinds, count));
}

static bergy_status run_inspect(struct cli *cli)
{
    bergy_scan_options options;
    const bergy_expr *row_filter = NULL;
    const bergy_table *table;
    TRY(check_kind(cli, cli->operands[1]));
    TRY(check_output_flags(cli));
    TRY(flag_filter(cli, "row-filter", &row_filter));
    TRY(open_scan(cli, &table, &options));
    struct ArrowArrayStream *rows = new_stream(cli);
    TRY(bergy_table_inspect(table, cli->operands[1], row_filter, &options, rows, &cli->err));
    return write_or_count(cli, table, rows);
}

static bergy_status run_changes(struct cli *cli)
{
    bergy_scan_options options;
    int64_t from = BERGY_NO_SNAPSHOT;
    const bergy_table *table;
    TRY(check_output_flags(cli));
    TRY(flags_exclude(cli, (const char *[]){ "to", "as-of", "ref", NULL }));
    TRY(open_scan(cli, &table, &options));
    TRY(flag_snapshot(cli, table, "from", &from));
    TRY(flag_snapshot(cli, table, "to", &options.snapshot_id));
    struct ArrowArrayStream *rows = new_stream(cli);
    TRY(bergy_table_changes(table, from, &options, rows, &cli->err));
    return write_or_count(cli, table, rows);
}

const struct command inspect_commands[] = {
    {
        .name = "changes",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "print the rows that were deleted and inserted between two snapshots",
        .details = "Each row ends with _change_type, _change_ordinal and _commit_snapshot_id.\n"
                   "Rows that a rewrite only carried over are left out.",
        .examples = "bergy changes sales.orders --from 5781947118336215154\n"
                    "bergy changes sales.orders --where \"id = 42\"",
        .flags = { range_flags, select_flags, filter_flags, output_flags },
        .run = run_changes,
    },
    {
        .name = "inspect",
        .operands = "TABLE KIND",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "print a metadata table",
        .details =
            "KIND is snapshots, history, metadata_log_entries, refs, manifests, partitions,\n"
            "entries, files, data_files, delete_files, position_deletes, all_manifests,\n"
            "all_entries, all_files, all_data_files or all_delete_files.",
        .examples =
            "bergy inspect sales.orders partitions\n"
            "bergy inspect sales.orders files --select file_path --where \"record_count < 100\"",
        .flags = { select_flags, filter_flags, inspect_flags, output_flags },
        .run = run_inspect,
    },
    { 0 },
};
