/*
 * Rebasing a rewrite of deletes. What it wrote for a file that is gone is dropped, and a vector
 * that it wrote takes in the positions that others have deleted since.
 */
#include "table/rebase/work.h"

/* A compaction's files keep an old sequence number, and so may need the old equality deletes. */
static bergy_status keep_keys_of_new_files(struct bg_rebase *rebase, bergy_error *err)
{
    const struct bg_plan *now = rebase->now.plan;
    size_t *reached = BG_ARENA_ARRAY(&rebase->arena, size_t, now->delete_group_count);
    struct bg_keyset needed = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(reached, err));
    for (const struct bg_task *task = now->tasks; task < now->tasks + now->task_count; task++) {
        bool is_new = bg_index_task(&rebase->before, task->file) == NULL;
        for (int scope = BG_SCOPE_PARTITION_KEYS; is_new && scope < BG_SCOPE_COUNT; scope++) {
            const struct bg_delete_group *group = task->deletes[scope];
            size_t reach = bg_delete_group_reach(group, task->file->data_sequence_number);
            while (group != NULL && reached[group->number] < reach) {
                BG_TRY(bg_add_identity(&needed, group->files[reached[group->number]++], err));
            }
        }
    }
    BG_TRY(bg_unlist(&rebase->edit.change, &needed, err));
done:
    bg_keyset_dispose(&needed);
    return rc;
}

bergy_status bg_rebase_deletes(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_change *change = &rebase->edit.change;
    bergy_status rc;

    change->merges_on_read = true;
    BG_TRY(bg_unlist_stale(rebase, err));
    BG_TRY(keep_keys_of_new_files(rebase, err));
    BG_TRY(bg_write_vectors_again(rebase, err));
    if (change->removed.len == 0) {
        rc = bg_fail(err, BERGY_CONFLICT, "other commits have meanwhile replaced the delete files");
    }
done:
    return rc;
}
