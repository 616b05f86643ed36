/* Finding the change's files that differ between its basis and its new parent. */
#include "table/rebase/work.h"

#include "scan/deletes/cache.h"

/* Many data files may share a group of deletes, so each group is gone through once. */
struct comparison {
    struct bg_rebase *rebase;
    size_t
        *first_new; /* By group: 0 until it is known, then the index of its first new file + 1. */
    struct bg_buf key;
};

static bool is_new(struct comparison *self, const struct bg_data_file *file)
{
    self->key.len = 0;
    bg_data_file_identity(&self->key, file);
    return !bg_keyset_has(&self->rebase->before.files, bg_buf_view(&self->key));
}

static bool has_new_deletes(struct comparison *self, const struct bg_task *task, int scope)
{
    const struct bg_delete_group *group = task->deletes[scope];

    if (group == NULL) {
        return false;
    }
    if (self->first_new[group->number] == 0) {
        size_t i = 0;
        while (i < group->count && !is_new(self, group->files[i])) {
            i++;
        }
        self->first_new[group->number] = i + 1;
    }
    return self->first_new[group->number] <=
           bg_delete_group_reach(group, task->file->data_sequence_number);
}

static bergy_status compare_file(struct comparison *self, const struct bg_data_file *file,
                                 bergy_error *err)
{
    struct bg_rebase *rebase = self->rebase;
    struct bg_stale_file stale = { .before = bg_index_task(&rebase->before, file),
                                   .now = bg_index_task(&rebase->now, file),
                                   .own = bg_index_task(&rebase->own, file) };

    if (stale.before == NULL) {
        return bg_fail(err, BERGY_CONFLICT, "another commit has removed or rewritten %s",
                       file->path);
    }
    for (int scope = 0; stale.now != NULL && scope < BG_SCOPE_COUNT; scope++) {
        *(scope < BG_SCOPE_PARTITION_KEYS ? &stale.has_new_positions : &stale.has_new_keys) |=
            has_new_deletes(self, stale.now, scope);
    }
    if (stale.now == NULL || stale.has_new_positions || stale.has_new_keys) {
        rebase->stale[rebase->stale_count++] = stale;
    }
    return bg_buf_status(&self->key, err);
}

/* Leaves the task those of its file's own delete files that are new. */
static bergy_status keep_new_deletes(struct comparison *self, struct bg_task *task,
                                     bergy_error *err)
{
    const struct bg_delete_group *all = task->deletes[BG_SCOPE_FILE];
    struct bg_arena *arena = &self->rebase->arena;

    if (all == NULL) {
        return BERGY_OK;
    }
    struct bg_delete_group *kept = BG_ARENA_NEW(arena, struct bg_delete_group);
    const struct bg_data_file **files =
        BG_ARENA_ARRAY(arena, const struct bg_data_file *, all->count);
    if (kept == NULL || files == NULL) {
        return bg_no_memory(err);
    }
    *kept = (struct bg_delete_group){ .number = all->number, .files = files };
    for (size_t i = 0; i < all->count; i++) {
        files[kept->count] = all->files[i];
        kept->count += is_new(self, all->files[i]);
    }
    task->deletes[BG_SCOPE_FILE] = kept->count > 0 ? kept : NULL;
    return bg_buf_status(&self->key, err);
}

static const struct bg_task *deletes_of(const struct bg_stale_file *file, bool is_own)
{
    return is_own ? file->own : (file->has_new_positions ? file->now : NULL);
}

static bergy_status load_positions(struct comparison *self, bool is_own, bergy_error *err)
{
    struct bg_rebase *rebase = self->rebase;
    struct bg_task *tasks = BG_ARENA_ARRAY(&rebase->arena, struct bg_task, rebase->stale_count);
    struct bg_stale_file *end = rebase->stale + rebase->stale_count;
    struct bg_delete_cache *cache = NULL;
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(tasks, err));
    for (const struct bg_stale_file *file = rebase->stale; file < end; file++) {
        if (deletes_of(file, is_own) != NULL) {
            tasks[count] = *deletes_of(file, is_own);
            BG_TRY(keep_new_deletes(self, &tasks[count++], err));
        }
    }
    BG_TRY(bg_delete_cache_new((is_own ? &rebase->own : &rebase->now)->plan, tasks, count, &cache,
                               err));
    for (struct bg_stale_file *file = rebase->stale; file < end; file++) {
        if (deletes_of(file, is_own) != NULL) {
            BG_TRY(bg_delete_cache_positions(
                cache, tasks++, is_own ? &file->own_positions : &file->new_positions, err));
        }
    }
done:
    bg_delete_cache_free(cache);
    return rc;
}

static bergy_status compare_files(struct bg_rebase *rebase, bergy_error *err)
{
    const struct bg_change *change = &rebase->edit.change;
    struct bg_change_files lists[] = { bg_change_files_of(&change->removed),
                                       bg_change_files_of(&change->targets) };
    struct comparison self = {
        .rebase = rebase,
        .first_new = BG_ARENA_ARRAY(&rebase->arena, size_t, rebase->now.plan->delete_group_count),
    };
    bergy_status rc;

    rebase->stale =
        BG_ARENA_ARRAY(&rebase->arena, struct bg_stale_file, lists[0].count + lists[1].count);
    BG_TRY(bg_allocated(self.first_new, err));
    BG_TRY(bg_allocated(rebase->stale, err));
    for (const struct bg_change_files *list = lists; list < lists + BG_COUNT(lists); list++) {
        for (size_t i = 0; i < list->count; i++) {
            if (list->items[i]->content == BG_CONTENT_DATA) {
                BG_TRY(compare_file(&self, list->items[i], err));
            }
        }
    }
    BG_TRY(load_positions(&self, true, err));
    BG_TRY(load_positions(&self, false, err));
done:
    bg_buf_dispose(&self.key);
    return rc;
}

bergy_status bg_find_stale_files(struct bg_rebase *rebase, bergy_error *err)
{
    const struct bg_change *change = &rebase->edit.change;
    const struct bg_filter *scope = bg_change_file_scope(change);
    bergy_status rc;

    BG_TRY(bg_index_snapshot(rebase, &change->basis, change->scope_schema, scope, &rebase->before,
                             err));
    BG_TRY(
        bg_index_snapshot(rebase, rebase->parent, change->scope_schema, scope, &rebase->now, err));
    BG_TRY(bg_index_own_files(rebase, err));
    BG_TRY(compare_files(rebase, err));
done:
    return rc;
}
