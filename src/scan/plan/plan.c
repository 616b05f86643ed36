/* Planning (table spec, "Scan Planning"). */
#include "scan/plan/plan.h"

#include "base/alloc.h"
#include "scan/plan/history.h"

static void destroy(struct bg_ref *ref)
{
    struct bg_plan *plan = (struct bg_plan *)ref;
    bg_arena_dispose(&plan->arena);
    bg_metadata_release(plan->metadata);
    bergy_io_release(plan->io);
    bg_plan_release(plan->origin);
    bg_free(plan);
}

bergy_status bg_plan_new(bergy_io *io, const struct bg_metadata *metadata, struct bg_plan **out,
                         bergy_error *err)
{
    *out = NULL;
    if (metadata->is_encrypted) {
        return bg_fail(err, BERGY_UNSUPPORTED, "the table is encrypted, which bergy cannot read");
    }
    struct bg_plan *plan = BG_NEW(struct bg_plan);
    if (plan == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&plan->ref, destroy);
    plan->io = bergy_io_retain(io);
    plan->metadata = bg_metadata_retain(metadata);
    plan->schema = metadata->schema;
    plan->filter = &bg_filter_true;
    *out = plan;
    return BERGY_OK;
}

bergy_status bg_plan_derive(const struct bg_plan *origin, struct bg_plan **out, bergy_error *err)
{
    bergy_status rc = bg_plan_new(origin->io, origin->metadata, out, err);
    if (rc == BERGY_OK) {
        size_t start = offsetof(struct bg_plan, io);
        memcpy((char *)*out + start, (const char *)origin + start, sizeof *origin - start);
        (*out)->origin = bg_plan_retain(origin);
    }
    return rc;
}

struct bg_plan *bg_plan_retain(const struct bg_plan *plan)
{
    return (struct bg_plan *)bg_ref_retain((struct bg_ref *)plan);
}

void bg_plan_release(struct bg_plan *plan)
{
    bg_ref_release((struct bg_ref *)plan);
}

bergy_status bg_plan_fill_from(struct bg_plan *plan, const struct bg_findings *findings,
                               bergy_error *err)
{
    struct bg_delete_index index = { 0 };
    bergy_status rc;

    plan->counts = findings->counts;
    plan->tasks = BG_ARENA_ARRAY(&plan->arena, struct bg_task, findings->count);
    BG_TRY(bg_allocated(plan->tasks, err));
    BG_TRY(bg_delete_index_build(&index, plan->metadata, findings->first, &plan->arena, err));
    plan->delete_group_count = index.keys.count;
    for (const struct bg_found *found = findings->first; found != NULL; found = found->next) {
        if (found->entry.file.content != BG_CONTENT_DATA) {
            plan->delete_file_count++;
            continue;
        }
        struct bg_task *task = &plan->tasks[plan->task_count++];
        task->file = &found->entry.file;
        task->residual = plan->no_pruning ? plan->filter : found->residual;
        BG_TRY(bg_delete_index_find(&index, task->file, task->deletes, err));
    }
done:
    bg_delete_index_dispose(&index);
    return rc;
}

struct bg_walk bg_plan_walk(const struct bg_plan *plan, const bergy_runtime *runtime)
{
    return (struct bg_walk){ .io = plan->io,
                             .kept = plan->kept,
                             .metadata = plan->metadata,
                             .runtime = runtime,
                             .filter = plan->no_pruning ? NULL : plan->filter,
                             .schema = plan->schema,
                             .with_all_deletes = plan->with_all_deletes,
                             .with_metrics = plan->with_metrics };
}

bergy_status bg_plan_fill(struct bg_plan *plan, const bergy_runtime *runtime, bergy_error *err)
{
    struct bg_walk walk = bg_plan_walk(plan, runtime);
    struct bg_arena scratch = { 0 };
    struct bg_manifest_list manifests;
    struct bg_findings findings;
    bergy_status rc;

    BG_TRY(bg_snapshot_manifests(plan->snapshot, plan->io, &scratch, &manifests, err));
    BG_TRY(bg_walk_manifests(&walk, manifests, &plan->arena, &findings, err));
    BG_TRY(bg_plan_fill_from(plan, &findings, err));
done:
    bg_arena_dispose(&scratch);
    return rc;
}

static bool is_append(const struct bg_snapshot *snapshot)
{
    return bg_snapshot_did(snapshot, "append");
}

static bool is_new_data(const void *context, const struct bg_manifest *manifest,
                        const struct bg_manifest_entry *entry)
{
    (void)context;
    return entry->file.content == BG_CONTENT_DATA && bg_entry_is_new(manifest, entry);
}

bergy_status bg_plan_fill_appended(struct bg_plan *plan, int64_t after_id,
                                   const bergy_runtime *runtime, bergy_error *err)
{
    struct bg_walk walk = bg_plan_walk(plan, runtime);
    struct bg_arena scratch = { 0 };
    struct bg_history history;
    struct bg_manifest_list manifests;
    struct bg_findings findings;
    bergy_status rc;

    walk.wants = is_new_data;
    BG_TRY(bg_history_between(plan->metadata, after_id, plan->snapshot, &scratch, &history, err));
    BG_TRY(bg_history_check_fits(plan->metadata, history, plan->schema, true, err));
    BG_TRY(bg_history_manifests(history, plan->io, is_append, &scratch, &manifests, err));
    BG_TRY(bg_walk_manifests(&walk, manifests, &plan->arena, &findings, err));
    BG_TRY(bg_plan_fill_from(plan, &findings, err));
done:
    bg_arena_dispose(&scratch);
    return rc;
}

const struct bg_data_file *bg_task_delete_file(const struct bg_task *task, size_t index)
{
    for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
        size_t reach =
            bg_delete_group_reach(task->deletes[scope], task->file->data_sequence_number);
        if (index < reach) {
            return task->deletes[scope]->files[index];
        }
        index -= reach;
    }
    return NULL;
}
