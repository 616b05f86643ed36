/* Gathering all that deletes a data file's rows into one set of positions, and writing that. */
#include "maintain/rewrite/deletes.h"

#include "base/arguments.h"
#include "base/pool.h"
#include "maintain/common.h"
#include "maintain/verify/file.h"
#include "scan/deletes/cache.h"
#include "scan/plan/file_metrics.h"
#include "scan/read/columns.h"
#include "scan/read/stream.h"
#include "table/rows/edit.h"
#include "table/snapshot/dead_deletes.h"
#include "table/snapshot/summary.h"
#include "write/deletes.h"

struct merger {
    struct bg_edit edit;
    struct bg_plan *plan;
    struct bg_findings findings;
    /* struct bg_task: first those with equality deletes, whose rows must be read, then the rest. */
    struct bg_buf tasks;
    size_t keyed_count;
    struct bg_roaring *positions; /* For each task. */
    /* For each task with equality deletes: the position after its last live row so far. */
    int64_t *next;
    struct bg_keyset staying; /* The delete files that are still needed. */
};

static size_t own_delete_count(const struct bg_task *task)
{
    return bg_delete_group_reach(task->deletes[BG_SCOPE_FILE], task->file->data_sequence_number);
}

/*
 * Position deletes that a partition shares are judged together, since such a file can go only when
 * no data file needs it.
 */
bool bg_deletes_need_rewriting(const struct bg_task *task, int32_t format_version)
{
    const struct bg_delete_group *shared = task->deletes[BG_SCOPE_PARTITION_POSITIONS];
    size_t own = own_delete_count(task);

    if (bg_format_has(format_version, BG_DELETION_VECTORS) && (shared != NULL || own > 0)) {
        return shared != NULL || bg_task_has_key_deletes(task) ||
               task->deletes[BG_SCOPE_FILE]->files[0]->format != BG_FORMAT_PUFFIN;
    }
    return bg_task_has_key_deletes(task) || own > 1 || (shared != NULL && shared->count > 1);
}

static bergy_status find_files(struct merger *merger, const struct bg_snapshot *head,
                               bergy_error *err)
{
    struct bg_edit *edit = &merger->edit;
    struct bg_manifest_list manifests;
    bergy_status rc;

    BG_TRY(bg_plan_new(edit->io, edit->metadata, &merger->plan, err));
    struct bg_plan *plan = merger->plan;
    plan->kept = &edit->transaction->manifests;
    struct bg_walk walk = bg_plan_walk(plan, edit->runtime);
    plan->snapshot = head;
    BG_TRY(bg_snapshot_manifests(head, edit->io, &plan->arena, &manifests, err));
    BG_TRY(bg_walk_manifests(&walk, manifests, &plan->arena, &merger->findings, err));
    BG_TRY(bg_plan_fill_from(plan, &merger->findings, err));
done:
    return rc;
}

static bergy_status choose_tasks(struct merger *merger, bool keyed, bergy_error *err)
{
    const struct bg_plan *plan = merger->plan;
    bergy_status rc = BERGY_OK;

    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (bg_task_has_key_deletes(task) != keyed) {
            continue;
        }
        if (bg_deletes_need_rewriting(task, plan->metadata->format_version)) {
            bg_buf_append(&merger->tasks, task, sizeof *task);
            merger->keyed_count += keyed;
            continue;
        }
        for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
            BG_TRY(bg_mark_deletes(&merger->staying, task->deletes[scope], task->file, err));
        }
    }
    rc = bg_buf_status(&merger->tasks, err);
done:
    return rc;
}

static bergy_status add_range(struct bg_roaring *set, int64_t start, int64_t end, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (int64_t position = start; position < end && rc == BERGY_OK; position++) {
        rc = bg_roaring_add(set, (uint64_t)position, err);
    }
    return rc;
}

static bergy_status note_gaps(const struct bg_column *batch, struct bg_roaring *set, int64_t *next,
                              bergy_error *err)
{
    const int64_t *survivors = BG_BUF_ITEMS(&bg_column_find(batch, BG_ID_POS)->values, int64_t);
    bergy_status rc = BERGY_OK;
    for (size_t row = 0; row < batch->length && rc == BERGY_OK; row++) {
        rc = add_range(set, *next, survivors[row], err);
        *next = survivors[row] + 1;
    }
    return rc;
}

/* Deletes the rows after the last live one. Some old entries do not record the file's row count. */
static bergy_status note_tail(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct merger *merger = context;
    const struct bg_task *task = BG_BUF_ITEMS(&merger->tasks, struct bg_task) + index;
    int64_t rows = 0;
    bergy_status rc;

    BG_TRY(bg_stay_alive(merger->edit.runtime, worker, err));
    BG_TRY(bg_count_file_rows(merger->edit.io, task->file, &rows, err));
    BG_TRY(add_range(&merger->positions[index], merger->next[index], rows, err));
done:
    return rc;
}

/* The deleted rows are those that a scan leaves out. */
static bergy_status scan_positions(struct merger *merger, bergy_error *err)
{
    struct bg_arena *arena = &merger->plan->arena;
    const struct bg_task *tasks = BG_BUF_ITEMS(&merger->tasks, struct bg_task);
    struct bg_stream_options options = {
        .type = bg_struct_with_metadata(bg_type_nested(arena, BERGY_KIND_STRUCT, NULL, 0),
                                        &(int32_t){ BG_ID_POS }, 1, arena),
        .runtime = merger->edit.runtime,
        .checks_rows = true,
    };
    int64_t *next = merger->next = BG_ARENA_ARRAY(arena, int64_t, merger->keyed_count);
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(options.type != NULL ? next : NULL, err));
    BG_TRY(bg_stream_open(merger->plan, tasks, merger->keyed_count, &options, &source, err));
    BG_TRY(bg_source_next(source, &batch, err));
    while (batch.length > 0) {
        size_t task = bg_stream_last_task(source);
        BG_TRY(note_gaps(&batch, &merger->positions[task], &next[task], err));
        BG_TRY(bg_source_next(source, &batch, err));
    }
    BG_TRY(bg_parallel_for(merger->keyed_count, options.runtime->threads, note_tail, merger, err));
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    return rc;
}

struct loading {
    struct bg_delete_cache *cache;
    const struct bg_task *tasks;
    struct bg_roaring *positions;
    const bergy_runtime *runtime;
};

static bergy_status load_one(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct loading *loading = context;
    bergy_status rc = bg_stay_alive(loading->runtime, worker, err);
    return rc == BERGY_OK ? bg_delete_cache_positions(loading->cache, &loading->tasks[index],
                                                      &loading->positions[index], err)
                          : rc;
}

static bergy_status load_positions(struct merger *merger, bergy_error *err)
{
    size_t count = BG_BUF_COUNT(&merger->tasks, struct bg_task) - merger->keyed_count;
    struct loading loading = {
        .tasks = BG_BUF_ITEMS(&merger->tasks, struct bg_task) + merger->keyed_count,
        .positions = merger->positions + merger->keyed_count,
        .runtime = merger->edit.runtime,
    };
    bergy_status rc;

    BG_TRY(bg_delete_cache_new(merger->plan, loading.tasks, count, &loading.cache, err));
    BG_TRY(bg_parallel_for(count, loading.runtime->threads, load_one, &loading, err));
done:
    bg_delete_cache_free(loading.cache);
    return rc;
}

/* Whether the file's one vector has all of the positions already. */
static bool has_them_all(const struct bg_task *task, const struct bg_roaring *positions)
{
    const struct bg_data_file *own =
        own_delete_count(task) == 1 ? task->deletes[BG_SCOPE_FILE]->files[0] : NULL;
    return own != NULL && own->format == BG_FORMAT_PUFFIN &&
           (uint64_t)own->metrics.record_count == bg_roaring_cardinality(positions);
}

static bergy_status write_positions(struct merger *merger, bergy_error *err)
{
    struct bg_edit *edit = &merger->edit;
    const struct bg_task *tasks = BG_BUF_ITEMS(&merger->tasks, struct bg_task);
    size_t count = BG_BUF_COUNT(&merger->tasks, struct bg_task);
    struct bg_deleted_rows *items =
        BG_ARENA_ARRAY(&merger->plan->arena, struct bg_deleted_rows, count);
    struct bg_data_file *files = NULL;
    size_t item_count = 0;
    size_t file_count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(items, err));
    for (size_t i = 0; i < count; i++) {
        const struct bg_task *task = &tasks[i];
        if (has_them_all(task, &merger->positions[i])) {
            BG_TRY(
                bg_mark_deletes(&merger->staying, task->deletes[BG_SCOPE_FILE], task->file, err));
        } else if (bg_roaring_cardinality(&merger->positions[i]) > 0) {
            BG_TRY(bg_change_list(&edit->change, &edit->change.targets, task->file, err));
            items[item_count++] = (struct bg_deleted_rows){ task->file, &merger->positions[i] };
        }
    }
    if (item_count > 0) {
        BG_TRY(bg_write_position_deletes(edit->io, edit->metadata, edit->runtime, items, item_count,
                                         &edit->change.arena, &files, &file_count, err));
        BG_TRY(bg_edit_adopt(edit, files, file_count, err));
    }
done:
    return rc;
}

static bergy_status rewrite_tasks(struct merger *merger, bergy_error *err)
{
    size_t count = BG_BUF_COUNT(&merger->tasks, struct bg_task);
    bergy_status rc;

    merger->positions = BG_ARENA_ARRAY(&merger->plan->arena, struct bg_roaring, count);
    BG_TRY(bg_allocated(merger->positions, err));
    BG_TRY(bg_plan_load_metrics(merger->plan, BG_BUF_ITEMS(&merger->tasks, struct bg_task), count,
                                merger->edit.runtime, err));
    BG_TRY(merger->keyed_count > 0 ? scan_positions(merger, err) : BERGY_OK);
    BG_TRY(load_positions(merger, err));
    BG_TRY(write_positions(merger, err));
done:
    for (size_t i = 0; merger->positions != NULL && i < count; i++) {
        bg_roaring_dispose(&merger->positions[i]);
    }
    return rc;
}

static bergy_status drop_the_rest(struct merger *merger, bergy_rewrite_report *report,
                                  bergy_error *err)
{
    struct bg_change *change = &merger->edit.change;
    bergy_status rc = BERGY_OK;

    for (const struct bg_found *found = merger->findings.first; found != NULL;
         found = found->next) {
        const struct bg_data_file *file = &found->entry.file;
        if (file->content != BG_CONTENT_DATA && !bg_deletes_are_marked(&merger->staying, file)) {
            BG_TRY(bg_change_list(change, &change->removed, file, err));
            report->files_before++;
            report->bytes_before += (uint64_t)bg_data_file_own_bytes(file);
        }
    }
done:
    return rc;
}

static bergy_status rewrite_deletes(bergy_transaction *transaction,
                                    const bergy_rewrite_options *options,
                                    const struct bg_snapshot *head, bergy_rewrite_report *report,
                                    bergy_error *err)
{
    bergy_change_options change_options = { sizeof change_options, .branch = options->branch };
    struct merger merger = { 0 };
    bergy_status rc;

    BG_TRY(bg_edit_begin(&merger.edit, transaction, &change_options, err));
    BG_TRY(find_files(&merger, head, err));
    BG_TRY(choose_tasks(&merger, true, err));
    BG_TRY(choose_tasks(&merger, false, err));
    BG_TRY(merger.tasks.len > 0 ? rewrite_tasks(&merger, err) : BERGY_OK);
    BG_TRY(drop_the_rest(&merger, report, err));
    /*
     * Converting equality deletes is committed as a "delete". A running compaction relies on later
     * equality deletes staying, so it must see their replacements. The Java library
     * looks for new position deletes only in snapshots whose operation deletes.
     */
    bool converts = merger.keyed_count > 0 && merger.edit.change.added.len > 0;
    merger.edit.change.rebase = BG_REBASE_DELETES;
    merger.edit.change.operation = converts ? "delete" : "replace";
    /*
     * Equality deletes that this transaction wrote would also have reached rows that others add
     * meanwhile. Once converted they would not, so new rows are a conflict.
     */
    merger.edit.change.refuses_new_rows = head != NULL &&
                                          bg_transaction_made(transaction, head->id) &&
                                          merger.edit.change.removed.len > 0;
done:
    rc = bg_edit_end(&merger.edit, rc, err);
    report->snapshot_id = merger.edit.report.snapshot_id;
    report->files_after = merger.edit.report.files_added;
    report->bytes_after = merger.edit.report.bytes_added;
    bg_keyset_dispose(&merger.staying);
    bg_buf_dispose(&merger.tasks);
    bg_plan_release(merger.plan);
    return rc;
}

bergy_status bergy_table_rewrite_deletes(const bergy_table *table,
                                         const bergy_rewrite_options *options,
                                         bergy_rewrite_report *report, bergy_table **out,
                                         bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_MAYBE_OUT(out));
    return bg_maintain_rewrite(table, rewrite_deletes, options, report, out, err);
}

bergy_status bergy_transaction_rewrite_deletes(bergy_transaction *transaction,
                                               const bergy_rewrite_options *options,
                                               bergy_rewrite_report *report, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    return bg_maintain_add_step(transaction, rewrite_deletes, options, report, err);
}
