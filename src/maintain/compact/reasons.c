/* Judging files by a compaction's thresholds. */
#include "maintain/compact/reasons.h"

#include "maintain/compact/deleted_share.h"
#include "maintain/compact/overlap.h"
#include "maintain/compact/tiers.h"

static enum bg_reason reason_by_size(const bergy_compaction *plan, const struct bg_task *task)
{
    const bergy_compaction_options *options = &plan->options;
    uint64_t bytes = (uint64_t)task->file->metrics.size_bytes;

    if (bytes > options->max_file_bytes && task->file->metrics.record_count > 1) {
        return BG_REASON_LARGE;
    }
    if (bytes < options->min_file_bytes) {
        return BG_REASON_SMALL;
    }
    return options->rewrite_all ? BG_REASON_REQUESTED : BG_NO_REASON;
}

static enum bg_reason usual_reason(const bergy_compaction *plan, const struct bg_task *task,
                                   double overlap)
{
    const bergy_compaction_options *options = &plan->options;

    if (bg_is_of_old_spec(plan, task->file)) {
        return BG_REASON_OLD_SPEC;
    }
    if (task->file->format == BG_FORMAT_ORC) {
        return BG_REASON_ORC;
    }
    if (overlap >= options->min_overlap) {
        return BG_REASON_OVERLAP;
    }
    if (bg_task_delete_file_count(task) >= options->min_delete_files ||
        bg_task_deleted_share(task, plan->deleted_shares) >= options->min_deleted_ratio) {
        return BG_REASON_DELETES;
    }
    return reason_by_size(plan, task);
}

/*
 * Only rows that are surely deleted pay for writing the others again. Many delete files, or keys
 * that may match nothing, are cheaper to mend by rewriting the deletes.
 */
static enum bg_reason tiered_reason(const bergy_compaction *plan, const struct bg_task *task)
{
    return bg_task_position_share(task, plan->deleted_shares) >= plan->options.min_deleted_ratio
               ? BG_REASON_DELETES
               : reason_by_size(plan, task);
}

bergy_status bg_choose_files(bergy_compaction *plan, struct bg_file_choice *choice,
                             bergy_error *err)
{
    const struct bg_task *tasks = choice->tasks;
    bool is_tiered = plan->options.tiered;
    double overlap = 0;
    bergy_status rc = BERGY_OK;

    /* Tiers measure only the files that they might join. */
    if (!is_tiered && plan->options.strategy != BERGY_STRATEGY_BIN_PACK) {
        BG_TRY(bg_overlap(&plan->arrangement, plan->files->schema, tasks, choice->count, &overlap,
                          err));
    }
    for (size_t i = 0; i < choice->count; i++) {
        choice->reasons[i] =
            is_tiered ? tiered_reason(plan, &tasks[i]) : usual_reason(plan, &tasks[i], overlap);
    }
    choice->overlap = overlap;
    BG_TRY(is_tiered ? bg_apply_tiers(plan, choice, err) : BERGY_OK);
done:
    return rc;
}
