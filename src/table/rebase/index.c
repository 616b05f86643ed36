/* Indexing the files of a snapshot, and those of the change. */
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
    plan->kept = &edit->transaction->manifests;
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

bergy_status bg_index_own_files(struct bg_rebase *rebase, bergy_error *err)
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
