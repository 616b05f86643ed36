/*
 * Tiers have one rule: rows are rewritten only together with at least as many others. Their company
 * so doubles each time, and each file that is left alone is larger than all smaller ones together.
 *
 * The rule counts rows, since joining files keeps their number of rows but not of bytes. The file
 * that results therefore never makes another join due.
 */
#include "maintain/compact/tiers.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "maintain/compact/deleted_share.h"
#include "maintain/compact/overlap.h"

/* Files that the rule takes or leaves together: a stretch of `members`. */
struct run {
    size_t first, count;
    double rows;
    uint64_t bytes;
};

/* Each array has room for all of the partition's files. */
struct tiers {
    const bergy_compaction *plan;
    struct bg_choice *choice;
    const struct bg_task **members;
    struct run *runs;
    size_t run_count;
    struct bg_task *measured; /* Copies of the files whose overlap is measured next. */
};

static double live_rows(const struct tiers *tiers, const struct bg_task *task)
{
    return (1 - bg_task_position_share(task, tiers->plan->deleted_shares)) *
           (double)BG_MAX(task->file->metrics.record_count, 0);
}

static enum bg_reason *reason_of(const struct tiers *tiers, const struct bg_task *task)
{
    return &tiers->choice->reasons[task - tiers->choice->tasks];
}

static void add_run(struct tiers *tiers, size_t first, size_t count)
{
    struct run run = { .first = first, .count = count };
    for (size_t i = first; i < first + count; i++) {
        run.rows += live_rows(tiers, tiers->members[i]);
        run.bytes += (uint64_t)tiers->members[i]->file->metrics.size_bytes;
    }
    tiers->runs[tiers->run_count++] = run;
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    int order = (a->rows > b->rows) - (a->rows < b->rows);
    return order != 0 ? order : (a->first > b->first) - (a->first < b->first);
}

/*
 * Orders the runs from the smallest, and gives the most of them that keep to the rule and to
 * `max_bytes`. `other_rows` are rewritten with them in any case.
 */
static size_t count_joinable(struct tiers *tiers, double other_rows, uint64_t max_bytes)
{
    double rows = other_rows;
    uint64_t bytes = 0;
    size_t count = 0;

    qsort(tiers->runs, tiers->run_count, sizeof *tiers->runs, compare_runs);
    for (size_t i = 0; i < tiers->run_count && tiers->runs[i].bytes <= max_bytes - bytes; i++) {
        count = tiers->runs[i].rows <= rows ? i + 1 : count;
        rows += tiers->runs[i].rows;
        bytes += tiers->runs[i].bytes;
    }
    return count;
}

static bergy_status measure_overlap(const struct tiers *tiers, const struct run *runs,
                                    size_t run_count, double *out, bergy_error *err)
{
    size_t count = 0;

    for (const struct run *run = runs; run < runs + run_count; run++) {
        for (size_t i = run->first; i < run->first + run->count; i++) {
            tiers->measured[count++] = *tiers->members[i];
        }
    }
    *out = 0;
    return count > 1 ? bg_overlap(&tiers->plan->arrangement, tiers->plan->files->schema,
                                  tiers->measured, count, out, err)
                     : BERGY_OK;
}

static int compare_commits(const void *left, const void *right)
{
    const struct bg_task *a = *(const struct bg_task *const *)left;
    const struct bg_task *b = *(const struct bg_task *const *)right;
    int64_t first = a->file->file_sequence_number;
    int64_t second = b->file->file_sequence_number;
    return first != second ? (first > second) - (first < second) : (a > b) - (a < b);
}

/*
 * The files that one commit added are one run if they are in order. A compaction's are taken to be,
 * whatever their bounds: where those are cut short or missing, no sort would ever be good enough.
 */
static bergy_status add_commit(struct tiers *tiers, size_t first, size_t count, bergy_error *err)
{
    const struct bg_data_file *file = tiers->members[first]->file;
    bool is_compacted = file->data_sequence_number < file->file_sequence_number;
    struct run whole = { .first = first, .count = count };
    double overlap = 0;
    bergy_status rc = is_compacted ? BERGY_OK : measure_overlap(tiers, &whole, 1, &overlap, err);
    size_t step = overlap < tiers->plan->options.min_overlap ? count : 1;

    for (size_t i = first; i < first + count; i += step) {
        add_run(tiers, i, step);
    }
    return rc;
}

/* Format 1 does not number its commits, so sorted files of full size could not be told again. */
static bergy_status find_sorted_runs(struct tiers *tiers, bergy_error *err)
{
    const struct bg_choice *choice = tiers->choice;
    bool has_numbers =
        bg_format_has(tiers->plan->files->metadata->format_version, BG_SEQUENCE_NUMBERS);
    size_t count = 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < choice->count; i++) {
        if (has_numbers || choice->reasons[i] == BG_REASON_SMALL) {
            tiers->members[count++] = &choice->tasks[i];
        }
    }
    qsort(tiers->members, count, sizeof *tiers->members, compare_commits);
    for (size_t start = 0, end = 0; start < count && rc == BERGY_OK; start = end) {
        int64_t commit = tiers->members[start]->file->file_sequence_number;
        while (end < count && tiers->members[end]->file->file_sequence_number == commit) {
            end++;
        }
        rc = add_commit(tiers, start, end - start, err);
    }
    return rc;
}

static bergy_status choose_overlapping(struct tiers *tiers, bergy_error *err)
{
    const bergy_compaction_options *options = &tiers->plan->options;
    double overlap = 0;
    bergy_status rc;

    BG_TRY(find_sorted_runs(tiers, err));
    size_t count = count_joinable(tiers, 0, options->max_group_bytes);
    BG_TRY(count > 1 ? measure_overlap(tiers, tiers->runs, count, &overlap, err) : BERGY_OK);
    for (size_t i = 0; overlap >= options->min_overlap && i < count; i++) {
        for (size_t j = 0; j < tiers->runs[i].count; j++) {
            *reason_of(tiers, tiers->members[tiers->runs[i].first + j]) = BG_REASON_OVERLAP;
        }
        tiers->choice->overlap = overlap;
    }
done:
    return rc;
}

static void let_off_the_largest(struct tiers *tiers)
{
    const struct bg_choice *choice = tiers->choice;
    double other_rows = 0;

    tiers->run_count = 0;
    for (size_t i = 0; i < choice->count; i++) {
        tiers->members[i] = &choice->tasks[i];
        if (choice->reasons[i] == BG_REASON_SMALL) {
            add_run(tiers, i, 1);
        } else if (choice->reasons[i] != BG_NO_REASON) {
            other_rows += live_rows(tiers, &choice->tasks[i]);
        }
    }
    for (size_t i = count_joinable(tiers, other_rows, UINT64_MAX); i < tiers->run_count; i++) {
        choice->reasons[tiers->runs[i].first] = BG_NO_REASON;
    }
}

bergy_status bg_apply_tiers(const bergy_compaction *plan, struct bg_choice *choice,
                            bergy_error *err)
{
    struct tiers tiers = { .plan = plan,
                           .choice = choice,
                           .members = bg_alloc(choice->count, sizeof *tiers.members),
                           .runs = bg_alloc(choice->count, sizeof *tiers.runs),
                           .measured = bg_alloc(choice->count, sizeof *tiers.measured) };
    bergy_status rc;

    BG_TRY(bg_allocated(tiers.members != NULL && tiers.runs != NULL ? tiers.measured : NULL, err));
    BG_TRY(plan->options.strategy != BERGY_STRATEGY_BIN_PACK ? choose_overlapping(&tiers, err)
                                                             : BERGY_OK);
    let_off_the_largest(&tiers);
done:
    bg_free(tiers.members);
    bg_free(tiers.runs);
    bg_free(tiers.measured);
    return rc;
}
