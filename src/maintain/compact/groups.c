/* Grouping the files that are worth rewriting, a partition at a time. */
#include <stdlib.h>

#include "base/alloc.h"
#include "maintain/common.h"
#include "maintain/compact/deleted_share.h"
#include "maintain/compact/reasons.h"
#include "table/snapshot/dead_deletes.h"

static const char *const reason_texts[] = {
    "",        "requested", "small files",       "large files", "deleted rows",
    "overlap", "ORC files", "old partition spec"
};

static uint64_t rounded(double number)
{
    return number > 0 ? (uint64_t)BG_MIN(number + 0.5, 0x1p63) : 0;
}

static bergy_status measure_group(const bergy_compaction *plan, struct bg_file_group *group,
                                  bergy_error *err)
{
    bergy_compaction_group *facts = &group->facts;
    uint64_t target = plan->options.target_file_bytes;
    struct bg_keyset deletes = { 0 };
    double deleted_rows = 0;
    double kept_bytes = 0;
    bergy_status rc = BERGY_OK;

    for (const struct bg_task *task = group->tasks; task < group->tasks + facts->files; task++) {
        double share = bg_task_deleted_share(task, plan->deleted_shares);
        facts->rows += (uint64_t)task->file->metrics.record_count;
        deleted_rows += share * (double)task->file->metrics.record_count;
        kept_bytes += (1 - share) * (double)task->file->metrics.size_bytes;
        for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
            BG_TRY(bg_mark_deletes(&deletes, task->deletes[scope], task->file, err));
        }
    }
    facts->delete_files = deletes.count;
    facts->deleted_rows = rounded(deleted_rows);
    facts->expected_bytes = rounded(kept_bytes);
    facts->expected_files = (facts->expected_bytes + target - 1) / target;
done:
    bg_keyset_dispose(&deletes);
    return rc;
}

static bool is_worth_it(const bergy_compaction *plan, const bergy_compaction_group *facts,
                        enum bg_reason reason)
{
    const bergy_compaction_options *options = &plan->options;
    bool gains =
        facts->expected_files < facts->files &&
        (facts->files >= options->min_input_files || facts->bytes > options->target_file_bytes);
    return reason != BG_REASON_SMALL || gains || options->rewrite_all;
}

static bergy_status name_partition(bergy_compaction *plan, const struct bg_data_file *file,
                                   const char **out, bergy_error *err)
{
    char *text = NULL;
    bergy_status rc;

    if (bg_is_of_old_spec(plan, file)) {
        return BERGY_OK;
    }
    BG_TRY(bergy_data_file_partition_text(bg_data_file_handle(file), plan->table, &text, err));
    *out = bg_arena_strdup(&plan->arena, text);
    BG_TRY(bg_allocated(*out, err));
done:
    bergy_free(text);
    return rc;
}

static bergy_status offer_group(bergy_compaction *plan, struct bg_file_group group,
                                enum bg_reason reason, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(measure_group(plan, &group, err));
    if (is_worth_it(plan, &group.facts, reason)) {
        group.facts.reason = reason_texts[reason];
        BG_TRY(name_partition(plan, group.tasks->file, &group.facts.partition, err));
        bg_buf_append(&plan->groups, &group, sizeof group);
        BG_TRY(bg_buf_status(&plan->groups, err));
    }
done:
    return rc;
}

/* The chosen tasks move to the front of `tasks`, which the groups then point into. */
static bergy_status group_partition(bergy_compaction *plan, struct bg_task *tasks, size_t count,
                                    bergy_error *err)
{
    struct bg_file_group group = { { .struct_size = sizeof group.facts }, tasks };
    enum bg_reason most = BG_NO_REASON;
    struct bg_file_choice choice = { tasks, count,
                                     .reasons = bg_alloc(count, sizeof *choice.reasons) };
    size_t chosen = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(choice.reasons, err));
    BG_TRY(bg_choose_files(plan, &choice, err));
    for (size_t i = 0; i < count; i++) {
        enum bg_reason reason = choice.reasons[i];
        uint64_t bytes = (uint64_t)tasks[i].file->metrics.size_bytes;
        if (reason == BG_NO_REASON) {
            continue;
        }
        if (group.facts.files > 0 && group.facts.bytes + bytes > plan->options.max_group_bytes) {
            BG_TRY(offer_group(plan, group, most, err));
            group = (struct bg_file_group){ { .struct_size = sizeof group.facts }, tasks + chosen };
            most = BG_NO_REASON;
        }
        tasks[chosen++] = tasks[i];
        group.facts.files++;
        group.facts.bytes += bytes;
        group.facts.overlap = choice.overlap;
        most = BG_MAX(most, reason);
    }
    BG_TRY(group.facts.files > 0 ? offer_group(plan, group, most, err) : BERGY_OK);
done:
    bg_free(choice.reasons);
    return rc;
}

struct entry {
    const struct bg_task *task;
    bool is_old;
};

/*
 * Files of older specs count as one partition, since their rows may belong to any. A tiered plan
 * leaves most of them where they are, and so judges each in the partition that it has.
 */
static int compare_partitions(const struct entry *a, const struct entry *b)
{
    if (a->is_old || b->is_old) {
        return b->is_old - a->is_old;
    }
    int32_t first = a->task->file->spec_id;
    int32_t second = b->task->file->spec_id;
    return first != second ? (first > second) - (first < second)
                           : bg_compare_partitions(a->task->file, b->task->file);
}

/* Rows stay in the order in which they came, which is often the order that queries ask for. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = compare_partitions(a, b);
    int64_t first = a->task->file->data_sequence_number;
    int64_t second = b->task->file->data_sequence_number;

    order = order != 0 ? order : (first > second) - (first < second);
    return order != 0 ? order : (a->task > b->task) - (a->task < b->task);
}

bergy_status bg_form_groups(bergy_compaction *plan, bergy_error *err)
{
    size_t count = plan->files->task_count;
    struct bg_task *tasks = BG_ARENA_ARRAY(&plan->arena, struct bg_task, count);
    struct entry *entries = bg_alloc(count + 1, sizeof *entries);
    bergy_status rc;

    BG_TRY(bg_allocated(tasks != NULL ? entries : NULL, err));
    for (size_t i = 0; i < count; i++) {
        const struct bg_task *task = &plan->files->tasks[i];
        entries[i] =
            (struct entry){ task, !plan->options.tiered && bg_is_of_old_spec(plan, task->file) };
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (; end < count && compare_partitions(&entries[start], &entries[end]) == 0; end++) {
            tasks[end] = *entries[end].task;
        }
        BG_TRY(group_partition(plan, tasks + start, end - start, err));
    }
done:
    bg_free(entries);
    return rc;
}
