/* The commands that rewrite a table's data files, delete files and manifests. */
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

#define USUAL_MAX_COMMITS 10

static const char *const strategies[] = { "binpack", "sort", "zorder", "hilbert" };

static bergy_status read_strategy(struct cli *cli, bergy_compaction_options *out)
{
    const char *name = flag_text(cli, "strategy");
    const char *cluster_by = flag_text(cli, "cluster-by");
    out->sort_by = flag_text(cli, "sort-by");
    if (cluster_by != NULL) {
        bool is_alone = name == NULL && out->sort_by == NULL;
        out->strategy = BERGY_STRATEGY_HILBERT;
        out->sort_by = cluster_by;
        return is_alone ? BERGY_OK
                        : misuse(cli, "--cluster-by takes no --strategy and no --sort-by");
    }
    out->strategy = out->sort_by != NULL ? BERGY_STRATEGY_SORT : BERGY_STRATEGY_BIN_PACK;
    for (size_t i = 0; name != NULL && i < COUNT(strategies); i++) {
        if (strcmp(name, strategies[i]) == 0) {
            out->strategy = i;
            return BERGY_OK;
        }
    }
    return name == NULL
               ? BERGY_OK
               : misuse(cli, "--strategy needs binpack, sort, zorder or hilbert, not '%s'%s", name,
                        suggestion(cli, name, strategies, COUNT(strategies)));
}

static void free_plan(void *plan)
{
    bergy_compaction_free(plan);
}

static bergy_status read_options(struct cli *cli, bergy_compaction_options *out)
{
    *out = (bergy_compaction_options){
        .struct_size = sizeof *out,
        .branch = flag_text(cli, "branch"),
        .rewrite_all = flag_given(cli, "rewrite-all"),
        .max_commits = flag_given(cli, "partial-progress") ? USUAL_MAX_COMMITS : 0,
        .runtime = &cli->runtime,
        .tiered = flag_given(cli, "tiered"),
    };
    TRY(read_strategy(cli, out));
    TRY(flag_filter(cli, "where", &out->filter));
    TRY(flag_bytes(cli, "target-size", &out->target_file_bytes));
    TRY(flag_bytes(cli, "min-file-size", &out->min_file_bytes));
    TRY(flag_bytes(cli, "max-file-size", &out->max_file_bytes));
    TRY(flag_bytes(cli, "max-group-size", &out->max_group_bytes));
    TRY(flag_positive_count(cli, "min-input-files", &out->min_input_files));
    TRY(flag_positive_count(cli, "min-delete-files", &out->min_delete_files));
    TRY(flag_positive_count(cli, "max-commits", &out->max_commits));
    TRY(flag_positive_number(cli, "min-deleted-ratio", &out->min_deleted_ratio));
    return flag_positive_number(cli, "min-overlap", &out->min_overlap);
}

static bergy_status make_plan(struct cli *cli, bool changes, bergy_compaction **out)
{
    bergy_compaction_options options;
    const bergy_table *table;
    TRY(read_options(cli, &options));
    TRY((changes ? load_table : open_table)(cli, cli->operands[0], &table));
    TRY(bergy_compaction_plan(table, &options, out, &cli->err));
    defer(cli, free_plan, *out);
    return BERGY_OK;
}

static bergy_status list_group(struct listing *listing, const bergy_compaction_group *group,
                               const char *overlap)
{
    struct cell cells[] = {
        text_cell(group->partition),
        text_cell(group->reason),
        count_cell(group->files),
        bytes_cell(group->bytes),
        count_cell(group->delete_files),
        count_cell(group->deleted_rows),
        overlap ? json_cell(overlap) : text_cell(NULL),
        count_cell(group->expected_files),
        bytes_cell(group->expected_bytes),
    };
    return listing_row(listing, cells);
}

static const char *files_text(struct cli *cli, uint64_t count, const char *noun, uint64_t bytes)
{
    char size[BERGY_NUMBER_TEXT_SIZE];
    bergy_format_bytes(bytes, size, sizeof size);
    return format_text(cli, "%s (%s)", counted(cli, count, noun), size);
}

static bergy_status run_analyze(struct cli *cli)
{
    static const char *const names[] = { "partition", "reason",         "files",
                                         "size",      "delete_files",   "deleted_rows",
                                         "overlap",   "expected_files", "expected_size" };
    bergy_compaction_group group = BERGY_INIT(bergy_compaction_group);
    bergy_compaction_group sum = { 0 };
    bergy_compaction *plan;
    TRY(make_plan(cli, false, &plan));
    struct listing *listing = listing_new(cli, names, COUNT(names));
    for (size_t i = 0; bergy_compaction_group_at(plan, i, &group); i++) {
        TRY(list_group(listing, &group,
                       group.overlap > 0 ? format_text(cli, "%.1f", group.overlap) : NULL));
        sum.files += group.files;
        sum.bytes += group.bytes;
        sum.expected_files += group.expected_files;
        sum.expected_bytes += group.expected_bytes;
    }
    listing_finish(listing);
    if (sum.files == 0 && !cli->json) {
        report_note("Nothing is worth compacting.");
    } else if (!cli->json) {
        report_note("%s would become about %s.", files_text(cli, sum.files, "file", sum.bytes),
                    files_text(cli, sum.expected_files, "file", sum.expected_bytes));
    }
    return BERGY_OK;
}

static void print_rewrite(struct cli *cli, const char *noun, const bergy_rewrite_report *report)
{
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[0]) },
        { "snapshot_id", id_cell(report->snapshot_id) },
        { "commits", count_cell(report->commits) },
        { "files_before", count_cell(report->files_before) },
        { "bytes_before", bytes_cell(report->bytes_before) },
        { "files_after", count_cell(report->files_after) },
        { "bytes_after", bytes_cell(report->bytes_after) },
        { "delete_files_removed", count_cell(report->delete_files_removed) },
        { "groups_failed", count_cell(report->groups_failed) },
    };
    const char *sentence = format_text(cli, "No %s is worth rewriting", noun);
    if (report->commits > 0) {
        sentence = format_text(cli, "Rewrote %s into %s",
                               files_text(cli, report->files_before, noun, report->bytes_before),
                               files_text(cli, report->files_after, noun, report->bytes_after));
    }
    if (report->delete_files_removed > 0) {
        sentence = format_text(cli, "%s, and dropped %s", sentence,
                               counted(cli, report->delete_files_removed, "delete file"));
    }
    print_outcome(cli, format_text(cli, "%s%s", sentence, on_branch(cli, false)), entries,
                  COUNT(entries));
}

static bergy_status run_compaction(struct cli *cli)
{
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    bergy_compaction *plan;
    TRY(make_plan(cli, true, &plan));
    bergy_status status = bergy_compaction_run(plan, &report, NULL, &cli->err);
    cli->is_partly_done = report.commits > 0;
    TRY(status);
    print_rewrite(cli, "data file", &report);
    if (report.groups_failed > 0) {
        report_note("Others changed the files of %s meanwhile; run again to compact those.",
                    counted(cli, report.groups_failed, "group"));
    }
    return BERGY_OK;
}

static bergy_status rewrite(struct cli *cli, const char *noun,
                            __typeof__(bergy_table_rewrite_deletes) *call)
{
    bergy_rewrite_options options = { sizeof options, flag_text(cli, "branch"), 0, &cli->runtime };
    bergy_rewrite_report report = BERGY_INIT(bergy_rewrite_report);
    const bergy_table *table;
    TRY(flag_bytes(cli, "target-size", &options.target_bytes));
    TRY(load_table(cli, cli->operands[0], &table));
    TRY(call(table, &options, &report, NULL, &cli->err));
    print_rewrite(cli, noun, &report);
    return BERGY_OK;
}

static bergy_status run_rewrite_deletes(struct cli *cli)
{
    return rewrite(cli, "delete file", bergy_table_rewrite_deletes);
}

static bergy_status run_rewrite_manifests(struct cli *cli)
{
    return rewrite(cli, "manifest", bergy_table_rewrite_manifests);
}

static const struct flag plan_flags[] = {
    { .name = "strategy", "NAME", "binpack (the default), sort, zorder or hilbert" },
    { .name = "sort-by", "COLUMNS", "what to sort or cluster by (default: the table's order)" },
    { .name = "cluster-by", "COLUMNS", "short for --strategy hilbert --sort-by COLUMNS" },
    { .name = "where", "FILTER", "only files that may hold a matching row" },
    { .name = "target-size", "SIZE", "of new files (default: write.target-file-size-bytes)" },
    { .name = "min-file-size", "SIZE", "join smaller files (default: 75% of the target)" },
    { .name = "max-file-size", "SIZE", "split larger files (default: 180% of the target)" },
    { .name = "min-input-files", "N", "so many small files are worth joining (default: 5)" },
    { .name = "min-delete-files", "N", "rewrite a file that has so many (default: 10)" },
    { .name = "min-deleted-ratio", "SHARE", "or this share of its rows deleted (default: 0.3)" },
    { .name = "min-overlap", "FILES", "sort a partition where a point lies in so many files" },
    { .name = "rewrite-all", NULL, "ignore these thresholds" },
    { .name = "tiered", NULL, "join files only with as many rows again, as 'maintain' does" },
    { .name = "max-group-size", "SIZE", "of the files rewritten together (default: 100GiB)" },
    { 0 },
};

static const struct flag progress_flags[] = {
    { .name = "partial-progress", NULL, "commit groups as they finish" },
    { .name = "max-commits", "N", "the same, in at most N commits (default: 10)" },
    { 0 },
};

static const struct flag which_branch_flags[] = {
    { .name = "branch", "NAME", "work on this branch, and not on main" },
    { 0 },
};

static const struct flag manifest_flags[] = {
    { .name = "target-size", "SIZE", "of each (default: commit.manifest.target-size-bytes)" },
    { 0 },
};

const struct command compact_commands[] = {
    {
        .name = "compact analyze",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "show what a compaction would rewrite, and the gain",
        .details = "A group with no partition moves from older specs to the current one.",
        .examples =
            "bergy compact analyze sales.orders\n"
            "bergy compact analyze sales.orders --strategy zorder --sort-by 'region, total'",
        .flags = { plan_flags, which_branch_flags },
        .run = run_analyze,
    },
    {
        .name = "compact run",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "rewrite data files: fewer, in order, and without deleted rows",
        .details = "The old files stay until their snapshots expire.",
        .examples = "bergy compact run sales.orders --where \"ordered_at < '2026-03-01'\"\n"
                    "bergy compact run sales.orders --sort-by 'customer_id' --partial-progress\n"
                    "bergy compact run geo.roads --cluster-by geometry",
        .flags = { plan_flags, progress_flags, which_branch_flags },
        .run = run_compaction,
    },
    {
        .name = "rewrite-deletes",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "merge delete files, and turn equality deletes into positions",
        .examples = "bergy rewrite-deletes sales.orders",
        .flags = { which_branch_flags },
        .run = run_rewrite_deletes,
    },
    {
        .name = "rewrite-manifests",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "merge manifests, in the order of their partitions",
        .examples = "bergy rewrite-manifests sales.orders",
        .flags = { manifest_flags, which_branch_flags },
        .run = run_rewrite_manifests,
    },
    { 0 },
};
