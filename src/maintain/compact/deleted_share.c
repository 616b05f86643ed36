/* Estimating the deleted share: deleted rows over data rows, for each group of delete files. */
#include "maintain/compact/deleted_share.h"

struct tally {
    double data_rows, deleted_rows;
    size_t counted_files;
};

static void tally_group(struct tally *tally, const struct bg_delete_group *group,
                        const struct bg_data_file *file)
{
    size_t reach = bg_delete_group_reach(group, file->data_sequence_number);
    tally->data_rows += (double)file->metrics.record_count;
    for (; tally->counted_files < reach; tally->counted_files++) {
        tally->deleted_rows += (double)group->files[tally->counted_files]->metrics.record_count;
    }
}

bergy_status bg_deleted_shares(const struct bg_plan *plan, struct bg_arena *arena,
                               const double **out, bergy_error *err)
{
    struct tally *tallies = BG_ARENA_ARRAY(arena, struct tally, plan->delete_group_count);
    double *shares = BG_ARENA_ARRAY(arena, double, plan->delete_group_count);

    *out = shares;
    if (tallies == NULL || shares == NULL) {
        return bg_no_memory(err);
    }
    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
            const struct bg_delete_group *group = task->deletes[scope];
            if (group != NULL) {
                tally_group(&tallies[group->number], group, task->file);
            }
        }
    }
    for (size_t i = 0; i < plan->delete_group_count; i++) {
        shares[i] = tallies[i].data_rows > 0 ? tallies[i].deleted_rows / tallies[i].data_rows : 0;
    }
    return BERGY_OK;
}

static double share_before(const struct bg_task *task, const double *shares, int end_scope)
{
    double share = 0;
    for (int scope = 0; scope < end_scope; scope++) {
        share += task->deletes[scope] != NULL ? shares[task->deletes[scope]->number] : 0;
    }
    return share > 0 ? BG_MIN(share, 1) : 0;
}

double bg_task_deleted_share(const struct bg_task *task, const double *shares)
{
    return share_before(task, shares, BG_SCOPE_COUNT);
}

double bg_task_position_share(const struct bg_task *task, const double *shares)
{
    return share_before(task, shares, BG_SCOPE_PARTITION_KEYS);
}

size_t bg_task_delete_file_count(const struct bg_task *task)
{
    size_t count = 0;
    for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
        count += bg_delete_group_reach(task->deletes[scope], task->file->data_sequence_number);
    }
    return count;
}
