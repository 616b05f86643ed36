/* A compaction's plan. */
#ifndef BG_MAINTAIN_COMPACT_PLAN_H
#define BG_MAINTAIN_COMPACT_PLAN_H

#include "base/clock.h"
#include "maintain/compact/rewriter.h"
#include "table/table.h"

struct bg_file_group {
    bergy_compaction_group facts;
    const struct bg_task *tasks; /* Whole files, oldest first; as many as `facts.files`. */
};

struct bergy_compaction {
    struct bg_arena arena;
    char id[BG_UUID_TEXT_SIZE];
    bergy_table *table;
    bergy_compaction_options options; /* With the defaults filled in. */
    bergy_runtime runtime;
    struct bg_arrangement arrangement;
    struct bg_plan *files;
    const double *deleted_shares;
    struct bg_buf groups; /* struct bg_file_group */
};

BG_INLINE size_t bg_group_count(const bergy_compaction *plan)
{
    return BG_BUF_COUNT(&plan->groups, struct bg_file_group);
}

BG_INLINE const struct bg_file_group *bg_group_at(const bergy_compaction *plan, size_t index)
{
    return BG_BUF_ITEMS(&plan->groups, struct bg_file_group) + index;
}

/* A plan that is only to be shown and never run, so its files' metrics are not read. */
BG_NODISCARD bergy_status bg_compaction_outline(const bergy_table *table,
                                                const bergy_compaction_options *options,
                                                bergy_compaction **out, bergy_error *err);

/* Makes an outline fit to run. */
BG_NODISCARD bergy_status bg_compaction_prepare(bergy_compaction *plan, bergy_error *err);

/* The sums of the groups' figures. */
bergy_compaction_group bg_compaction_totals(const bergy_compaction *plan);

/* Fills the plan's groups from its files. */
BG_NODISCARD bergy_status bg_form_groups(bergy_compaction *plan, bergy_error *err);

/* A group's new files. */
struct bg_group_result {
    size_t group;
    struct bg_data_file *files;
    size_t count;
};

void bg_discard_groups(const bergy_compaction *plan, const struct bg_group_result *results,
                       size_t count);

/*
 * Adds the results to the transaction as one step, and adds to the report. With `owns_files` the
 * transaction takes over the files.
 */
BG_NODISCARD bergy_status bg_add_groups(const bergy_compaction *plan,
                                        const struct bg_group_result *results, size_t count,
                                        bool owns_files, bergy_transaction *transaction,
                                        bergy_rewrite_report *report, bergy_error *err);

/*
 * Commits results as one snapshot, on top of whatever has come since the plan, and adds to the
 * report. `*table` becomes the result. With `owns_files`, a commit that surely failed removes them.
 */
BG_NODISCARD bergy_status bg_commit_groups(const bergy_compaction *plan,
                                           const struct bg_group_result *results, size_t count,
                                           bool owns_files, bergy_rewrite_report *report,
                                           bergy_table **table, bergy_error *err);

#endif
