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
#include "io/location.h"
#include "maintain/compact/deleted_share.h"
#include "maintain/compact/overlap.h"

/* A page and a dictionary, at their usual sizes. */
#define UNCOMPRESSED_COLUMN_BYTES (3 * BG_MIB)

/* Files that the rule takes or leaves together: a stretch of `members`. */
struct run {
    size_t first, count;
    double rows;
    uint64_t bytes;
};

/* Each array has room for all of the partition's files. */
struct tiers {
    const bergy_compaction *plan;
    struct bg_file_choice *choice;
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

/* The UUID that ends the name of each file of one of our writes; empty for another name. */
static struct bg_str write_id(const struct bg_data_file *file)
{
    const char *name = bg_location_name(file->path);
    size_t len = strcspn(name, ".");
    size_t id_len = BG_UUID_TEXT_SIZE - 1;

    return len > id_len && bg_starts_with_uuid(name + len - id_len)
               ? bg_str_of(name + len - id_len, id_len)
               : bg_str_c("");
}

/* Format 1 does not number its commits, so there the names must tell. */
static int compare_origins(const struct bg_data_file *a, const struct bg_data_file *b)
{
    int64_t first = a->file_sequence_number;
    int64_t second = b->file_sequence_number;

    return first > 0 || second > 0 ? (first > second) - (first < second)
                                   : bg_str_compare(write_id(a), write_id(b));
}

static int compare_members(const void *left, const void *right)
{
    const struct bg_task *a = *(const struct bg_task *const *)left;
    const struct bg_task *b = *(const struct bg_task *const *)right;
    int order = compare_origins(a->file, b->file);
    return order != 0 ? order : (a > b) - (a < b);
}

/*
 * What a compaction has written is as good as another could make it, whatever its sizes and bounds.
 * To judge it by those could mean rewriting it for ever.
 */
static bool may_be_compacted(const struct tiers *tiers, const struct bg_data_file *file)
{
    return bg_format_has(tiers->plan->files->metadata->format_version, BG_SEQUENCE_NUMBERS)
               ? file->data_sequence_number < file->file_sequence_number
               : write_id(file).len > 0;
}

/* Decides whether the files that one commit has added make one run, or one each. */
typedef bergy_status (*run_test)(const struct tiers *tiers, const struct run *files, bool *out,
                                 bergy_error *err);

/* Bounds that are cut short, or missing, overlap however well the rows are sorted. */
static bergy_status are_sorted(const struct tiers *tiers, const struct run *files, bool *out,
                               bergy_error *err)
{
    double overlap = 0;
    bergy_status rc = may_be_compacted(tiers, tiers->members[files->first]->file)
                          ? BERGY_OK
                          : measure_overlap(tiers, files, 1, &overlap, err);

    *out = overlap < tiers->plan->options.min_overlap;
    return rc;
}

/* A writer counts the pages in hand uncompressed, so under a small target its files fall short. */
static bergy_status are_packed(const struct tiers *tiers, const struct run *files, bool *out,
                               bergy_error *err)
{
    const struct bg_data_file *file = tiers->members[files->first]->file;
    uint64_t shortfall = tiers->plan->files->schema->entry_count * UNCOMPRESSED_COLUMN_BYTES;

    (void)err;
    *out = may_be_compacted(tiers, file) &&
           (uint64_t)file->metrics.size_bytes + shortfall >= tiers->plan->options.min_file_bytes;
    return BERGY_OK;
}

/* Makes runs of the first `count` members. */
static bergy_status find_runs(struct tiers *tiers, size_t count, run_test are_one, bergy_error *err)
{
    const struct bg_task **members = tiers->members;
    bergy_status rc = BERGY_OK;

    tiers->run_count = 0;
    qsort(members, count, sizeof *members, compare_members);
    for (size_t start = 0, end = 0; start < count; start = end) {
        bool is_one = false;
        while (end < count && compare_origins(members[start]->file, members[end]->file) == 0) {
            end++;
        }
        BG_TRY(are_one(tiers, &(struct run){ .first = start, .count = end - start }, &is_one, err));
        for (size_t i = start, step = is_one ? end - start : 1; i < end; i += step) {
            add_run(tiers, i, step);
        }
    }
done:
    return rc;
}

static void give_reason(const struct tiers *tiers, const struct run *run, enum bg_reason reason)
{
    for (size_t i = run->first; i < run->first + run->count; i++) {
        tiers->choice->reasons[tiers->members[i] - tiers->choice->tasks] = reason;
    }
}

static bergy_status choose_overlapping(struct tiers *tiers, bergy_error *err)
{
    const bergy_compaction_options *options = &tiers->plan->options;
    struct bg_file_choice *choice = tiers->choice;
    double overlap = 0;
    bergy_status rc;

    for (size_t i = 0; i < choice->count; i++) {
        tiers->members[i] = &choice->tasks[i];
    }
    BG_TRY(find_runs(tiers, choice->count, are_sorted, err));
    size_t count = count_joinable(tiers, 0, options->max_group_bytes);
    BG_TRY(count > 1 ? measure_overlap(tiers, tiers->runs, count, &overlap, err) : BERGY_OK);
    for (size_t i = 0; overlap >= options->min_overlap && i < count; i++) {
        give_reason(tiers, &tiers->runs[i], BG_REASON_OVERLAP);
        choice->overlap = overlap;
    }
done:
    return rc;
}

static bergy_status judge_sizes(struct tiers *tiers, bergy_error *err)
{
    const struct bg_file_choice *choice = tiers->choice;
    double other_rows = 0;
    size_t count = 0;
    bergy_status rc;

    for (size_t i = 0; i < choice->count; i++) {
        const struct bg_task *task = &choice->tasks[i];
        if (choice->reasons[i] == BG_REASON_SMALL) {
            tiers->members[count++] = task;
        } else if (choice->reasons[i] == BG_REASON_LARGE && may_be_compacted(tiers, task->file)) {
            choice->reasons[i] = BG_NO_REASON;
        } else if (choice->reasons[i] != BG_NO_REASON) {
            other_rows += live_rows(tiers, task);
        }
    }
    BG_TRY(find_runs(tiers, count, are_packed, err));
    for (size_t i = count_joinable(tiers, other_rows, UINT64_MAX); i < tiers->run_count; i++) {
        give_reason(tiers, &tiers->runs[i], BG_NO_REASON);
    }
done:
    return rc;
}

bergy_status bg_apply_tiers(const bergy_compaction *plan, struct bg_file_choice *choice,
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
    BG_TRY(judge_sizes(&tiers, err));
done:
    bg_free(tiers.members);
    bg_free(tiers.runs);
    bg_free(tiers.measured);
    return rc;
}
