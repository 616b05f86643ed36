/* Making a compaction's plan: its options, and the files that it may choose from. */
#include "maintain/compact/plan.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "maintain/common.h"
#include "maintain/compact/deleted_share.h"
#include "maintain/compact/overlap.h"
#include "scan/plan/file_metrics.h"
#include "scan/read/columns.h"

#define MAX_TARGET_BYTES (INT64_MAX / 2)

/*
 * With a target this small, a file ends before any page is compressed, and so comes out at about
 * half the target. Such a file must not count as small, or it would be rewritten for ever.
 */
#define TINY_TARGET_BYTES (256 * BG_KIB)

static uint64_t or_else(uint64_t given, uint64_t usual)
{
    return given > 0 ? given : usual;
}

static bergy_status fill_defaults(bergy_compaction *plan, bergy_error *err)
{
    bergy_compaction_options *options = &plan->options;
    int64_t usual_target = 512 * BG_MIB;
    bergy_status rc;

    BG_TRY(bg_property_int(plan->table->state.metadata->properties, "write.target-file-size-bytes",
                           1, INT64_MAX, &usual_target, err));
    uint64_t target = or_else(options->target_file_bytes, (uint64_t)usual_target);
    options->target_file_bytes = target = BG_MIN(target, MAX_TARGET_BYTES);
    options->min_file_bytes = or_else(
        options->min_file_bytes, target < TINY_TARGET_BYTES ? target / 3 : target - target / 4);
    options->max_file_bytes = or_else(options->max_file_bytes, target * 2 - target / 5);
    options->min_input_files = or_else(options->min_input_files, 5);
    options->min_delete_files = or_else(options->min_delete_files, 10);
    options->max_group_bytes = or_else(options->max_group_bytes, 100 * BG_GIB);
    options->max_commits = or_else(options->max_commits, 1);
    options->tiered = options->tiered && !options->rewrite_all;
    if (options->min_file_bytes > target || options->max_file_bytes < target) {
        return bg_fail(err, BERGY_INVALID,
                       "the target file size must lie between the least and the greatest");
    }
    if (!(options->min_deleted_ratio >= 0 && options->min_deleted_ratio <= 1)) {
        return bg_fail(err, BERGY_INVALID, "the share of deleted rows must lie between 0 and 1");
    }
    if (options->min_overlap != 0 && !(options->min_overlap > 1)) {
        return bg_fail(err, BERGY_INVALID, "the overlap is a number of files, and must be above 1");
    }
    if (options->min_overlap != 0 && options->strategy == BERGY_STRATEGY_BIN_PACK) {
        return bg_fail(err, BERGY_INVALID, "bin-packing ignores overlap: choose another strategy");
    }
    if (options->min_deleted_ratio == 0) {
        options->min_deleted_ratio = 0.3;
    }
    if (options->min_overlap == 0) {
        options->min_overlap = bg_usual_overlap_limit(&plan->arrangement);
    }
done:
    return rc;
}

static bergy_status find_files(bergy_compaction *plan, bergy_error *err)
{
    const struct bg_metadata *metadata = plan->table->state.metadata;
    bergy_status rc;

    BG_TRY(bg_plan_new(plan->table->state.io, metadata, &plan->files, err));
    struct bg_plan *files = plan->files;
    files->with_all_deletes = true;
    files->with_metrics = plan->options.strategy != BERGY_STRATEGY_BIN_PACK;
    BG_TRY(bg_maintain_head(metadata, plan->options.branch, &files->snapshot, err));
    BG_TRY(bg_table_filter_bind(metadata, metadata->schema, plan->options.filter, false,
                                &files->arena, &files->filter, err));
    BG_TRY(bg_plan_fill(files, &plan->runtime, err));
    BG_TRY(bg_deleted_shares(files, &plan->arena, &plan->deleted_shares, err));
    /* The filter chooses files, never rows. */
    for (size_t i = 0; i < files->task_count; i++) {
        files->tasks[i].residual = &bg_filter_true;
    }
done:
    return rc;
}

bergy_status bg_compaction_outline(const bergy_table *table,
                                   const bergy_compaction_options *options, bergy_compaction **out,
                                   bergy_error *err)
{
    bergy_compaction *plan = BG_NEW(bergy_compaction);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(plan, err));
    plan->table = bergy_table_retain(table);
    bg_uuid_new(plan->id);
    BG_TRY(bg_options_copy(options, &plan->options, sizeof plan->options, err));
    BG_TRY(bg_runtime_resolve(plan->options.runtime, &plan->runtime, err));
    const char *branch = plan->options.branch;
    plan->options.branch = bg_arena_strdup(&plan->arena, branch != NULL ? branch : BG_MAIN_BRANCH);
    BG_TRY(bg_allocated(plan->options.branch, err));
    BG_TRY(bg_arrangement_resolve(table->state.metadata, plan->options.strategy,
                                  plan->options.sort_by, &plan->arena, &plan->arrangement, err));
    BG_TRY(fill_defaults(plan, err));
    BG_TRY(find_files(plan, err));
    BG_TRY(bg_form_groups(plan, err));
    *out = plan;
    plan = NULL;
done:
    bergy_compaction_free(plan);
    return rc;
}

/* The old files will be deleted one day, so their rows are checked against their metrics. */
bergy_status bg_compaction_prepare(bergy_compaction *plan, bergy_error *err)
{
    struct bg_buf chosen = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < bg_group_count(plan); i++) {
        const struct bg_file_group *group = bg_group_at(plan, i);
        bg_buf_append(&chosen, group->tasks, group->facts.files * sizeof *group->tasks);
    }
    BG_TRY(bg_buf_status(&chosen, err));
    BG_TRY(bg_plan_load_metrics(plan->files, BG_BUF_ITEMS(&chosen, struct bg_task),
                                BG_BUF_COUNT(&chosen, struct bg_task), &plan->runtime, err));
    /*
     * The filter has chosen the files. An exported group would carry it along and drop rows by it.
     */
    plan->files->filter = &bg_filter_true;
done:
    bg_buf_dispose(&chosen);
    return rc;
}

bergy_status bergy_compaction_plan(const bergy_table *table,
                                   const bergy_compaction_options *options, bergy_compaction **out,
                                   bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_status rc;

    BG_TRY(bg_compaction_outline(table, options, out, err));
    BG_TRY(bg_compaction_prepare(*out, err));
done:
    if (rc != BERGY_OK) {
        bergy_compaction_free(*out);
        *out = NULL;
    }
    return rc;
}

void bergy_compaction_free(bergy_compaction *plan)
{
    if (plan != NULL) {
        bg_buf_dispose(&plan->groups);
        bg_plan_release(plan->files);
        bergy_table_release(plan->table);
        bg_arena_dispose(&plan->arena);
        bg_free(plan);
    }
}

bergy_compaction_group bg_compaction_totals(const bergy_compaction *plan)
{
    bergy_compaction_group sum = { 0 };
    for (size_t i = 0; i < bg_group_count(plan); i++) {
        const bergy_compaction_group *group = &bg_group_at(plan, i)->facts;
        sum.files += group->files;
        sum.bytes += group->bytes;
        sum.expected_files += group->expected_files;
        sum.expected_bytes += group->expected_bytes;
        sum.deleted_rows += group->deleted_rows;
        sum.overlap = BG_MAX(sum.overlap, group->overlap);
    }
    return sum;
}

bool bergy_compaction_group_at(const bergy_compaction *plan, size_t index,
                               bergy_compaction_group *out)
{
    if (plan == NULL || out == NULL || index >= bg_group_count(plan)) {
        return false;
    }
    bg_report_copy(&bg_group_at(plan, index)->facts, out);
    return true;
}
