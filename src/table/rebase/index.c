/* Indexing the files of two snapshots, and finding those of the change that differ between them. */
#include "table/rebase/work.h"

static bergy_status index_findings(struct bg_file_index *index, const struct bg_findings *findings,
                                   bergy_error *err)
{
    size_t task = 0;
    bergy_status rc;

    BG_TRY(bg_plan_fill_from(index->plan, findings, err));
    index->tasks = BG_ARENA_ARRAY(&index->plan->arena, size_t, findings->count);
    BG_TRY(bg_allocated(index->tasks, err));
    for (const struct bg_found *found = findings->first; found != NULL; found = found->next) {
        const struct bg_data_file *file = &found->entry.file;
        size_t number = index->files.count;
        BG_TRY(bg_add_identity(&index->files, file, err));
        if (file->content == BG_CONTENT_DATA && index->files.count == number) {
            return bg_fail(err, BERGY_CONFLICT,
                           "other commits have come first, and the table lists %s twice",
                           file->path);
        }
        if (file->content == BG_CONTENT_DATA) {
            index->tasks[number] = task++;
        }
    }
done:
    return rc;
}

bergy_status bg_index_snapshot(const struct bg_rebase *rebase, const struct bg_snapshot *snapshot,
                               const bergy_schema *schema, const struct bg_filter *filter,
                               struct bg_file_index *out, bergy_error *err)
{
    const struct bg_edit *edit = &rebase->edit;
    struct bg_manifest_list manifests;
    struct bg_findings findings;
    bergy_status rc;

    BG_TRY(bg_plan_new(edit->io, edit->metadata, &out->plan, err));
    struct bg_plan *plan = out->plan;
    plan->snapshot = snapshot;
    plan->schema = rebase->schema;
    plan->with_all_deletes = true;
    struct bg_walk walk = bg_plan_walk(plan, edit->runtime);
    walk.filter = filter != NULL ? filter : walk.filter;
    walk.schema = filter != NULL ? schema : walk.schema;
    BG_TRY(bg_snapshot_manifests(snapshot, edit->io, &plan->arena, &manifests, err));
    BG_TRY(bg_walk_manifests(&walk, manifests, &plan->arena, &findings, err));
    BG_TRY(index_findings(out, &findings, err));
done:
    return rc;
}

/* The change's files have no sequence numbers yet. These make its position deletes apply. */
static bergy_status add_own(struct bg_findings *findings, const struct bg_buf *list,
                            struct bg_arena *arena, bergy_error *err)
{
    struct bg_change_files files = bg_change_files_of(list);

    for (size_t i = files.count; i-- > 0;) {
        struct bg_found *found = BG_ARENA_NEW(arena, struct bg_found);
        if (found == NULL) {
            return bg_no_memory(err);
        }
        *found = (struct bg_found){ .entry.file = *files.items[i],
                                    .residual = &bg_filter_true,
                                    .next = findings->first };
        struct bg_data_file *file = &found->entry.file;
        file->data_sequence_number =
            file->content == BG_CONTENT_DATA ? BG_MAX(file->data_sequence_number, 0) : INT64_MAX;
        findings->first = found;
        findings->count++;
    }
    return BERGY_OK;
}

static bergy_status index_own_files(struct bg_rebase *rebase, bergy_error *err)
{
    const struct bg_edit *edit = &rebase->edit;
    struct bg_findings findings = { 0 };
    bergy_status rc;

    BG_TRY(bg_plan_new(edit->io, edit->metadata, &rebase->own.plan, err));
    rebase->own.plan->schema = rebase->schema;
    rebase->own.plan->with_metrics = true;
    BG_TRY(add_own(&findings, &edit->change.targets, &rebase->own.plan->arena, err));
    BG_TRY(add_own(&findings, &edit->change.added, &rebase->own.plan->arena, err));
    BG_TRY(index_findings(&rebase->own, &findings, err));
done:
    return rc;
}

const struct bg_task *bg_index_task(const struct bg_file_index *index,
                                    const struct bg_data_file *file)
{
    size_t number = bg_keyset_find(&index->files, bg_str_c(file->path));
    return number != BG_KEY_ABSENT ? &index->plan->tasks[index->tasks[number]] : NULL;
}

void bg_index_dispose(struct bg_file_index *index)
{
    bg_keyset_dispose(&index->files);
    bg_plan_release(index->plan);
}

/* Many data files may share a group of deletes, so each group is gone through once. */
struct comparison {
    struct bg_rebase *rebase;
    size_t
        *first_new; /* By group: 0 until it is known, then the index of its first new file + 1. */
    struct bg_buf key;
};

static bool has_new_deletes(struct comparison *self, const struct bg_task *task, int scope)
{
    const struct bg_delete_group *group = task->deletes[scope];

    if (group == NULL) {
        return false;
    }
    if (self->first_new[group->number] == 0) {
        size_t i = 0;
        for (; i < group->count; i++) {
            self->key.len = 0;
            bg_data_file_identity(&self->key, group->files[i]);
            if (!bg_keyset_has(&self->rebase->before.files, bg_buf_view(&self->key))) {
                break;
            }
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
    BG_TRY(index_own_files(rebase, err));
    BG_TRY(compare_files(rebase, err));
done:
    return rc;
}
