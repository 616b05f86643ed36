/* The command that computes statistics for query planners. */

#include <inttypes.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/results.h"
#include "output/text.h"

static const char *describe(struct cli *cli, const bergy_statistics_report *report)
{
    const char *text = "";

    if (report->snapshot_id == BERGY_NO_SNAPSHOT) {
        return "nothing to do: the table has no snapshot";
    }
    if (report->columns > 0) {
        text = format_text(cli, "sketched %s from %s%s, ", counted(cli, report->columns, "column"),
                           counted(cli, report->rows_read, "row"),
                           report->columns_merged > 0 ? " and earlier sketches" : "");
    }
    if (report->partitions > 0) {
        text = format_text(cli, "%stotalled %s, ", text,
                           counted(cli, report->partitions, "partition"));
    }
    return format_text(cli, "%s%s snapshot %" PRId64, text,
                       report->files_written > 0 ? "for" : "nothing to do for",
                       report->snapshot_id);
}

static bergy_status run_statistics(struct cli *cli)
{
    bergy_statistics_options options = BERGY_INIT(bergy_statistics_options);
    bergy_statistics_report report = BERGY_INIT(bergy_statistics_report);
    const char *name = cli->operands[0];
    const bergy_table *table;
    struct texts columns;

    TRY(flag_columns(cli, "columns", &columns));
    TRY(load_table(cli, name, &table));
    TRY(flag_snapshot(cli, table, "snapshot", &options.snapshot_id));
    options.columns = columns.items;
    options.column_count = columns.count;
    options.distinct_values = flag_given(cli, "distinct-values");
    options.partitions = flag_given(cli, "partitions");
    options.from_scratch = flag_given(cli, "from-scratch");
    options.runtime = &cli->runtime;
    TRY(bergy_table_compute_statistics(table, &options, &report, NULL, &cli->err));
    struct named_cell entries[] = {
        { "table", text_cell(name) },
        { "snapshot_id", id_cell(report.snapshot_id) },
        { "columns", count_cell(report.columns) },
        { "columns_merged", count_cell(report.columns_merged) },
        { "rows_read", count_cell(report.rows_read) },
        { "partitions", count_cell(report.partitions) },
        { "files_written", count_cell(report.files_written) },
    };
    print_outcome(cli, format_text(cli, "%s: %s", name, describe(cli, &report)), entries,
                  COUNT(entries));
    return BERGY_OK;
}

static const struct flag statistics_flags[] = {
    { .name = "distinct-values", NULL, "only the sketches of the columns' distinct values" },
    { .name = "partitions", NULL, "only the totals of the partitions" },
    { .name = "columns", "COL,COL", "the columns to sketch (default: all)" },
    { .name = "snapshot", "ID", "a snapshot, branch or tag (default: main)" },
    { .name = "from-scratch", NULL, "read every row, and use no earlier statistics" },
    { 0 },
};

const struct command statistics_commands[] = {
    {
        .name = "statistics",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "compute the statistics that Trino's and Spark's planners use",
        .details = "If rows have only been appended since the last time, it reads only those.",
        .examples = "bergy statistics sales.orders\n"
                    "bergy statistics sales.orders --distinct-values --columns id,region",
        .flags = { statistics_flags },
        .run = run_statistics,
    },
    { 0 },
};
