/* The flags that choose a scan's columns, rows and snapshot, and planning by them. */
#include "actions/plan.h"

#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"

const struct flag select_flags[] = {
    { .name = "select", "COL,COL", "the columns, in order (default: all)", .repeats = true },
    { .name = "limit", "N", "at most this many rows" },
    { 0 },
};

const struct flag filter_flags[] = {
    { .name = "where", "FILTER", "only what matches this SQL condition" },
    { .name = "ignore-case", NULL, "match column names in any letter case" },
    { .name = "no-pruning", NULL, "test every row, and trust no statistic" },
    { 0 },
};

const struct flag snapshot_flags[] = {
    { .name = "snapshot", "ID", "the table as of this snapshot" },
    { .name = "as-of", "TIME", "as of an ISO time (UTC by default), or milliseconds" },
    { .name = "ref", "NAME", "as of this branch or tag" },
    { .name = "appended-after", "ID", "only what appends have added since this snapshot" },
    { 0 },
};

static bergy_status read_scan_options(struct cli *cli, bergy_scan_options *out)
{
    struct texts columns;
    *out = (bergy_scan_options)BERGY_INIT(bergy_scan_options);
    TRY(flags_exclude(cli, (const char *[]){ "snapshot", "as-of", "ref", NULL }));
    TRY(flag_columns(cli, "select", &columns));
    TRY(flag_count(cli, "limit", &out->limit));
    TRY(flag_time_ms(cli, "as-of", &out->as_of_ms));
    TRY(flag_filter(cli, "where", &out->filter));
    out->columns = columns.count > 0 ? columns.items : NULL;
    out->column_count = columns.count;
    out->has_limit = flag_given(cli, "limit");
    out->ignore_case = flag_given(cli, "ignore-case");
    out->no_pruning = flag_given(cli, "no-pruning");
    out->ref = flag_text(cli, "ref");
    out->runtime = &cli->runtime;
    return BERGY_OK;
}

bergy_status open_scan(struct cli *cli, const bergy_table **table, bergy_scan_options *options)
{
    TRY(read_scan_options(cli, options));
    /* A script gives 0 when it has found no snapshot, and that needs no table to be refused. */
    if (flag_given(cli, "snapshot") && strcmp(flag_text(cli, "snapshot"), "0") == 0) {
        return misuse(cli, "--snapshot needs a snapshot's id, as 'bergy log' shows, not '0'");
    }
    TRY(open_table(cli, cli->operands[0], table));
    TRY(flag_snapshot(cli, *table, "snapshot", &options->snapshot_id));
    return flag_snapshot(cli, *table, "appended-after", &options->appended_after);
}

static void release_plan(void *plan)
{
    bergy_plan_free(plan);
}

bergy_status plan_scan(struct cli *cli, const bergy_table **table, const bergy_plan **out)
{
    bergy_scan_options options;
    const bergy_table *opened = NULL;
    bergy_plan *plan;
    TRY(open_scan(cli, &opened, &options));
    TRY(bergy_table_plan(opened, &options, &plan, &cli->err));
    defer(cli, release_plan, plan);
    if (table != NULL) {
        *table = opened;
    }
    *out = plan;
    return BERGY_OK;
}
