/*
 * Rebasing a compaction. Its new files hold rows that others have since deleted from the old ones,
 * by position or with the whole file. Those rows are deleted from the new files, in the same
 * snapshot. Equality deletes need nothing, since the new files keep the old sequence number.
 */
#include "table/rebase/work.h"

#include "metadata/match.h"
#include "write/spatial.h"

/* The number that the new files carry, or BG_UNSET. */
static int64_t kept_number(const struct bg_rebase *rebase)
{
    for (size_t i = 0; i < rebase->were_added.count; i++) {
        if (rebase->were_added.items[i]->content == BG_CONTENT_DATA) {
            return rebase->were_added.items[i]->data_sequence_number;
        }
    }
    return BG_UNSET;
}

/*
 * The rows that later equality deletes name were copied all the same. They must be found if those
 * deletes are turned into positions, so the old files are read without them.
 */
static void ignore_later_keys(struct bg_task *task, int64_t number)
{
    for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
        struct bg_delete_group *group = (struct bg_delete_group *)task->deletes[scope];
        size_t later = bg_delete_group_reach(group, number);
        if (later > 0) {
            group->files += later;
            group->count -= later;
        }
        if (bg_delete_group_reach(group, task->file->data_sequence_number) == 0) {
            task->deletes[scope] = NULL;
        }
    }
}

static bergy_status check_stale_files(const struct bg_rebase *rebase, bergy_error *err)
{
    const struct bg_change *change = &rebase->edit.change;
    size_t gone = 0;

    for (size_t i = 0; i < rebase->were_added.count; i++) {
        if (bg_keyset_has(&rebase->now.files, bg_str_c(rebase->were_added.items[i]->path))) {
            return bg_fail(err, BERGY_CONFLICT, "another commit has already added %s",
                           rebase->were_added.items[i]->path);
        }
    }
    for (size_t i = 0; i < rebase->stale_count; i++) {
        const struct bg_stale_file *file = &rebase->stale[i];
        if (file->has_new_keys && !change->keeps_sequence_number) {
            return bg_fail(err, BERGY_CONFLICT, "another commit has meanwhile deleted rows of %s",
                           file->before->file->path);
        }
        gone += file->now == NULL;
    }
    return gone > 0 && gone == bg_change_files_data_count(bg_change_files_of(&change->removed))
               ? bg_fail(err, BERGY_CONFLICT,
                         "another commit has removed or rewritten all the files, such as %s",
                         rebase->stale->before->file->path)
               : BERGY_OK;
}

static bergy_status list_deleted(struct bg_rebase *rebase, struct bg_delta_side *deleted,
                                 bergy_error *err)
{
    struct bg_plan *before = rebase->before.plan;
    int64_t number = kept_number(rebase);
    bergy_status rc;

    for (size_t i = 0; number != BG_UNSET && i < before->task_count; i++) {
        ignore_later_keys(&before->tasks[i], number);
    }
    BG_TRY(bg_side_of_none(deleted, before, err));
    for (size_t i = 0; i < rebase->stale_count; i++) {
        const struct bg_stale_file *file = &rebase->stale[i];
        bg_side_open(deleted, file->before, file->now != NULL ? &file->new_positions : NULL);
    }
    BG_TRY(bg_side_list(deleted, rebase->edit.runtime, err));
done:
    return rc;
}

struct bounds {
    const struct bg_data_file *file;
    const bergy_schema *schema;
};

static enum bg_match judge_bounds(void *context, const struct bg_filter *leaf)
{
    const struct bounds *bounds = context;
    return bg_data_file_match(bounds->file, bounds->schema, leaf);
}

static bergy_status delete_from_new_files(struct bg_rebase *rebase, struct bg_delta_side *deleted,
                                          bergy_error *err)
{
    const struct bg_filter *filter = NULL;
    struct bg_delta_side copies = { 0 };
    bergy_status rc;

    BG_TRY(bg_rebase_filter(rebase, deleted, &filter, err));
    BG_TRY(bg_side_of_none(&copies, rebase->own.plan, err));
    for (size_t i = 0; i < copies.plan->task_count; i++) {
        struct bg_task *task = &copies.plan->tasks[i];
        struct bounds bounds = { task->file, rebase->schema };
        if (bg_filter_match(filter, judge_bounds, &bounds) != BG_MATCH_NONE) {
            task->residual = filter;
            task->only = NULL;
        }
    }
    BG_TRY(bg_take_same_rows(rebase, deleted, &copies, err));
done:
    bg_delta_side_dispose(&copies);
    return rc;
}

/* A file that was written in place of one of the new files stands where that one did. */
static void number_replacements(struct bg_rebase *rebase)
{
    struct bg_change *change = &rebase->edit.change;
    struct bg_change_files added = bg_change_files_of(&change->added);
    int64_t number = kept_number(rebase);

    for (size_t i = rebase->were_added.count; i < added.count; i++) {
        struct bg_data_file *file = (struct bg_data_file *)added.items[i];
        file->data_sequence_number = file->content == BG_CONTENT_DATA ? number : BG_UNSET;
    }
    for (size_t i = 0; !change->merges_on_read && i < rebase->were_added.count; i++) {
        change->moves_rows |= bg_rows_may_move(rebase->edit.metadata, added.items[i]);
    }
}

bergy_status bg_rebase_compaction(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_change *change = &rebase->edit.change;
    struct bg_delta_side deleted = { 0 };
    bergy_status rc;

    /* A table without delete files may have readers that know none, so it is not given any. */
    change->merges_on_read |=
        rebase->before.plan->delete_file_count + rebase->now.plan->delete_file_count > 0;
    BG_TRY(check_stale_files(rebase, err));
    BG_TRY(list_deleted(rebase, &deleted, err));
    BG_TRY(bg_unlist_stale(rebase, err));
    if (bg_delta_has_rows(&deleted)) {
        BG_TRY(delete_from_new_files(rebase, &deleted, err));
        number_replacements(rebase);
    }
done:
    bg_delta_side_dispose(&deleted);
    return rc;
}
