/* The public scan calls. */
#include "table/read/scan.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "base/hint.h"
#include "base/options.h"
#include "column/arrow.h"
#include "compute/filter_handle.h"
#include "expr/tree.h"
#include "metadata/rewritten.h"
#include "scan/plan/history.h"
#include "scan/plan/server_plan.h"
#include "scan/read/columns.h"
#include "scan/read/count.h"

static bergy_status choose_snapshot(struct bg_plan *plan, const bergy_scan_options *options,
                                    bergy_error *err)
{
    const struct bg_metadata *metadata = plan->metadata;
    const struct bg_snapshot_ref *ref = NULL;
    bergy_status rc;

    if ((options->snapshot_id != 0) + (options->as_of_ms != 0) + (options->ref != NULL) > 1) {
        return bg_fail(err, BERGY_INVALID, "give only one of a snapshot, a time and a ref");
    }
    plan->snapshot = metadata->snapshot;
    if (options->snapshot_id != 0) {
        BG_TRY(bg_metadata_find_snapshot(metadata, options->snapshot_id, &plan->snapshot, err));
    } else if (options->as_of_ms != 0) {
        BG_TRY(bg_metadata_snapshot_as_of(metadata, options->as_of_ms, &plan->snapshot, err));
    } else if (options->ref != NULL && strcmp(options->ref, BG_MAIN_BRANCH) != 0) {
        BG_TRY(bg_metadata_find_ref(metadata, options->ref, &ref, err));
        BG_TRY(bg_metadata_find_snapshot(metadata, ref->snapshot_id, &plan->snapshot, err));
    } else {
        return BERGY_OK;
    }
    if (ref == NULL || ref->is_tag) {
        plan->schema = bg_metadata_snapshot_schema(metadata, plan->snapshot);
    }
done:
    return rc;
}

/* A part of the identifier fields identifies no row. */
static bool keeps_key(const bergy_schema *whole, const struct bg_type *chosen)
{
    for (size_t i = 0; i < whole->identifier_count; i++) {
        if (bg_type_find(chosen, whole->identifier_ids[i], NULL) == NULL) {
            return false;
        }
    }
    return true;
}

bergy_status bg_choose_columns(bergy_plan *handle, const char *const *columns, size_t count,
                               bool ignore_case, bergy_error *err)
{
    struct bg_plan *plan = handle->plan;
    const bergy_schema *whole =
        handle->read_schema != NULL ? handle->read_schema->schema : plan->schema;
    bergy_status rc;

    handle->schema = whole;
    BG_TRY(bg_select_columns(plan->metadata, whole, columns, count, ignore_case, &plan->arena,
                             &handle->stream.type, err));
    if (handle->stream.type != whole->type) {
        size_t keys = keeps_key(whole, handle->stream.type) ? whole->identifier_count : 0;
        BG_TRY(bg_schema_new(whole->id, handle->stream.type, whole->identifier_ids, keys,
                             &plan->arena, &handle->schema, err));
    }
done:
    return rc;
}

static bergy_status describe_output(bergy_plan *handle, const bergy_scan_options *options,
                                    bergy_error *err)
{
    bergy_status rc;

    handle->layout = (bergy_layout)options->layout;
    handle->stream = (struct bg_stream_options){
        .runtime = &handle->runtime,
        .has_limit = options->has_limit != 0,
        .limit = options->limit,
        .batch_rows = BG_MIN(options->batch_rows, BG_MAX_BATCH_ROWS),
    };
    BG_TRY(bg_layout_check(handle->layout, err));
    BG_TRY(bg_runtime_resolve(options->runtime, &handle->runtime, err));
    BG_TRY(bg_choose_columns(handle, options->columns, options->column_count, options->ignore_case,
                             err));
done:
    return rc;
}

bergy_status bg_scan_prepare(const bergy_table *table, const bergy_scan_options *given,
                             bool spans_history, bergy_scan_options *options, bergy_plan **out,
                             bergy_error *err)
{
    struct bg_plan *plan = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_options_copy(given, options, sizeof *options, err));
    BG_TRY(BG_CHECK(BG_LIST(options->columns, options->column_count)));
    BG_TRY(bg_plan_new(table->state.io, table->state.metadata, &plan, err));
    bergy_plan *handle = BG_ARENA_NEW(&plan->arena, bergy_plan);
    BG_TRY(bg_allocated(handle, err));
    handle->plan = plan;
    plan->no_pruning = options->no_pruning != 0;
    BG_TRY(choose_snapshot(plan, options, err));
    if (plan->schema == plan->metadata->schema) {
        BG_TRY(bg_check_head_fits(plan->metadata, plan->snapshot, err));
    }
    if (spans_history || options->appended_after != 0) {
        BG_TRY(bg_history_schema(plan->metadata, plan->schema, &plan->arena, &plan->schema, err));
    }
    if (bg_table_read_schema(table) != NULL) {
        BG_TRY(bg_read_schema_new(bg_table_read_schema(table), options->filter,
                                  options->ignore_case, plan, &handle->read_schema, err));
    } else {
        BG_TRY(bg_history_bind(plan->metadata, plan->schema, options->filter, options->ignore_case,
                               &plan->arena, &plan->filter, err));
    }
    BG_TRY(describe_output(handle, options, err));
    *out = handle;
    plan = NULL;
done:
    bg_plan_release(plan);
    return rc;
}

static struct bg_io_counts traffic_since(const bergy_io *io, struct bg_io_counts before)
{
    struct bg_io_counts now = bg_io_read_counts(io);
    return (struct bg_io_counts){ now.requests - before.requests, now.bytes - before.bytes };
}

static bergy_status show_moved(struct bg_plan *plan, const struct bg_data_file *file,
                               bergy_error *err)
{
    return file->moved_path != NULL ? BERGY_OK
                                    : bg_move_find(plan->metadata->move, file->path, &plan->arena,
                                                   &((struct bg_data_file *)file)->moved_path, err);
}

/*
 * Gives each of a copy's files its present path, so that a caller who opens or deletes it does not
 * reach the original's.
 */
static bergy_status show_moves(struct bg_plan *plan, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; plan->metadata->move != NULL && i < plan->task_count; i++) {
        const struct bg_data_file *deletes = NULL;
        BG_TRY(show_moved(plan, plan->tasks[i].file, err));
        for (size_t j = 0; (deletes = bg_task_delete_file(&plan->tasks[i], j)) != NULL; j++) {
            BG_TRY(show_moved(plan, deletes, err));
        }
    }
done:
    return rc;
}

/*
 * A file that an expiry has deleted would look like damage. Only a catalog can tell the two apart:
 * a table that is read from one metadata file never sees a later version.
 */
static void explain_missing_file(const bergy_table *table, int64_t snapshot_id, bergy_error *err)
{
    bergy_table *latest = NULL;

    if (table->alias != NULL && !table->alias->is_federated) {
        bg_error_prefix(err, "snapshot %" PRId64 " may have expired in the source (see %s)",
                        snapshot_id, bg_hint(BG_HINT_LAKE_REFRESH).text);
    } else if (bergy_table_refresh(table, &latest, NULL) == BERGY_OK &&
               bg_metadata_snapshot(latest->state.metadata, snapshot_id) == NULL) {
        bg_error_prefix(err, "snapshot %" PRId64 " has expired, so refresh the table", snapshot_id);
    } else if (latest != NULL && table->catalog == NULL && table->alias == NULL) {
        bg_error_prefix(err,
                        "snapshot %" PRId64 " may have expired, if the table has a later version",
                        snapshot_id);
    }
    bergy_table_release(latest);
}

static bergy_status fill(bergy_plan *handle, const bergy_table *table,
                         const bergy_scan_options *options, bergy_error *err)
{
    /* This is how a caller asks for the columns alone, which needs no file. */
    if (options->filter != NULL && bg_expr_is(options->filter, BG_FALSE)) {
        return bg_plan_fill_from(handle->plan, &(struct bg_findings){ 0 }, err);
    }
    /*
     * A server cannot plan a transaction's own view, whose snapshots it lacks, nor a range that has
     * no start.
     */
    if (table->catalog != NULL && options->appended_after != BG_NO_SNAPSHOT &&
        bg_catalog_plans_scans(table->state.io)) {
        return bg_plan_fill_served(handle->plan, table->catalog, table->name,
                                   options->appended_after, &handle->runtime, err);
    }
    if (options->appended_after != 0) {
        return bg_plan_fill_appended(handle->plan, options->appended_after, &handle->runtime, err);
    }
    return bg_plan_fill(handle->plan, &handle->runtime, err);
}

bergy_status bergy_table_plan(const bergy_table *table, const bergy_scan_options *options,
                              bergy_plan **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_scan_options resolved;
    bergy_plan *handle = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_scan_prepare(table, options, false, &resolved, &handle, err));
    handle->plan->with_metrics = resolved.with_metrics != 0;
    struct bg_io_counts before = bg_io_read_counts(table->state.io);
    BG_TRY(fill(handle, table, &resolved, err));
    BG_TRY(show_moves(handle->plan, err));
    handle->planning = traffic_since(table->state.io, before);
    *out = handle;
    handle = NULL;
done:
    if (rc == BERGY_NOT_FOUND && handle != NULL && handle->plan->snapshot != NULL) {
        explain_missing_file(table, handle->plan->snapshot->id, err);
    }
    bergy_plan_free(handle);
    return rc;
}

void bergy_plan_free(bergy_plan *plan)
{
    if (plan != NULL) {
        bg_plan_release(plan->plan);
    }
}

const bergy_schema *bergy_plan_schema(const bergy_plan *plan)
{
    return plan != NULL ? plan->schema : NULL;
}

const bergy_schema *bergy_plan_stored_schema(const bergy_plan *plan)
{
    return plan != NULL ? plan->plan->schema : NULL;
}

const bergy_snapshot *bergy_plan_snapshot(const bergy_plan *plan)
{
    return plan != NULL ? bg_snapshot_handle(plan->plan->snapshot) : NULL;
}

size_t bergy_plan_task_count(const bergy_plan *plan)
{
    return plan != NULL ? plan->plan->task_count : 0;
}

const bergy_data_file *bergy_plan_file(const bergy_plan *plan, size_t task)
{
    return plan != NULL && task < plan->plan->task_count
               ? bg_data_file_handle(plan->plan->tasks[task].file)
               : NULL;
}

const bergy_data_file *bergy_plan_delete_file(const bergy_plan *plan, size_t task, size_t index)
{
    return plan != NULL && task < plan->plan->task_count
               ? bg_data_file_handle(bg_task_delete_file(&plan->plan->tasks[task], index))
               : NULL;
}

static bergy_status no_such_task(const struct bg_plan *plan, size_t task, bergy_error *err)
{
    return bg_fail(err, BERGY_INVALID, "there is no task %zu in a plan of %zu", task,
                   plan->task_count);
}

/* Whether rows must be cast to the read schema before the filter can be finished. */
static bool filters_after_cast(const bergy_plan *plan)
{
    return plan->read_schema != NULL && plan->read_schema->residual->op != BG_TRUE;
}

bergy_status bergy_plan_residual(const bergy_plan *plan, size_t task, const bergy_filter **out,
                                 bergy_error *err)
{
    BG_REQUIRE(BG_ARG(plan), BG_OUT(out));
    *out = NULL;
    if (task >= plan->plan->task_count) {
        return no_such_task(plan->plan, task, err);
    }
    if (filters_after_cast(plan)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the filter tests values that the external table casts as it reads, so "
                       "it cannot be tested on the stored ones");
    }
    *out = bg_filter_handle(plan->plan->tasks[task].residual);
    return BERGY_OK;
}

bergy_status bg_choose_tasks(const struct bg_plan *plan, const size_t *tasks, size_t task_count,
                             struct bg_buf *out, bergy_error *err)
{
    if (tasks == NULL) {
        *out = bg_buf_borrow(plan->tasks, plan->task_count * sizeof(struct bg_task));
    }
    for (size_t i = 0; tasks != NULL && i < task_count; i++) {
        if (tasks[i] >= plan->task_count) {
            return no_such_task(plan, tasks[i], err);
        }
        bg_buf_append(out, &plan->tasks[tasks[i]], sizeof(struct bg_task));
    }
    return bg_buf_status(out, err);
}

struct task_opener {
    struct bg_row_opener base;
    const struct bg_task *tasks;
    size_t count;
};

static bergy_status open_stored(const struct bg_row_opener *base,
                                const struct bg_stream_options *options, struct bg_source **out,
                                bergy_error *err)
{
    const struct task_opener *self = (const struct task_opener *)base;
    return bg_stream_open(base->plan, self->tasks, self->count, options, out, err);
}

static bergy_status open_rows(const bergy_plan *plan, const struct bg_task *tasks, size_t count,
                              const struct bg_stream_options *options, struct bg_source **out,
                              bergy_error *err)
{
    struct task_opener opener = { { open_stored, plan->plan }, tasks, count };
    return bg_read_schema_open(plan->read_schema, &opener.base, options, out, err);
}

bergy_status bg_plan_open_rows(const bergy_plan *plan, struct bg_source **out, bergy_error *err)
{
    return open_rows(plan, plan->plan->tasks, plan->plan->task_count, &plan->stream, out, err);
}

static bergy_status read_and_count(const bergy_plan *plan, const struct bg_stream_options *options,
                                   uint64_t *out, bergy_error *err)
{
    struct bg_source *source = NULL;
    bergy_status rc =
        open_rows(plan, plan->plan->tasks, plan->plan->task_count, options, &source, err);
    *out = 0;
    return rc == BERGY_OK ? bg_source_count(source, out, err) : rc;
}

/* For rows that go straight out to Arrow. */
static struct bg_stream_options export_options(const bergy_plan *plan)
{
    struct bg_stream_options options = plan->stream;
    options.layout = plan->read_schema == NULL ? plan->layout : BERGY_LAYOUT_DEFAULT;
    return options;
}

bergy_status bergy_plan_read(const bergy_plan *plan, const size_t *tasks, size_t task_count,
                             struct ArrowArrayStream *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(plan), BG_OUT(out));
    const struct bg_plan *inner = plan->plan;
    struct bg_stream_options options = export_options(plan);
    struct bg_buf chosen = { 0 };
    struct bg_source *source = NULL;
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    BG_TRY(bg_choose_tasks(inner, tasks, task_count, &chosen, err));
    BG_TRY(open_rows(plan, BG_BUF_ITEMS(&chosen, struct bg_task),
                     BG_BUF_COUNT(&chosen, struct bg_task), &options, &source, err));
    BG_TRY(bg_source_to_arrow(source, plan->layout, out, err));
done:
    bg_buf_dispose(&chosen);
    return rc;
}

bergy_status bergy_table_scan(const bergy_table *table, const bergy_scan_options *options,
                              struct ArrowArrayStream *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_plan *plan = NULL;
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    BG_TRY(bergy_table_plan(table, options, &plan, err));
    BG_TRY(bergy_plan_read(plan, NULL, 0, out, err));
done:
    bergy_plan_free(plan);
    return rc;
}

bergy_status bergy_plan_read_all(const bergy_plan *plan, bergy_batches *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(plan), BG_OUT(out));
    struct bg_stream_options options = export_options(plan);
    struct bg_source *source = NULL;
    bergy_status rc;

    *out = (bergy_batches){ 0 };
    options.keeps_all = true;
    BG_TRY(open_rows(plan, plan->plan->tasks, plan->plan->task_count, &options, &source, err));
    BG_TRY(bg_source_drain(source, plan->layout, out, err));
done:
    return rc;
}

bergy_status bergy_plan_count(const bergy_plan *plan, uint64_t *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(plan), BG_OUT(out));
    uint64_t limit = plan->stream.has_limit ? plan->stream.limit : UINT64_MAX;
    if (filters_after_cast(plan)) {
        struct bg_stream_options options = plan->stream;
        options.type = &bg_no_columns;
        return read_and_count(plan, &options, out, err);
    }
    return bg_count_rows(plan->plan, plan->plan->tasks, plan->plan->task_count, limit,
                         &plan->runtime, out, err);
}

bergy_status bergy_plan_explain(const bergy_plan *plan, bergy_scan_report *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(plan), BG_ARG(out));
    const struct bg_plan *inner = plan->plan;
    struct bg_read_counts counts = { 0 };
    struct bg_stream_options options = plan->stream;
    uint64_t rows = 0;
    bergy_status rc;

    options.counts = &counts;
    struct bg_io_counts before = bg_io_read_counts(inner->io);
    BG_TRY(read_and_count(plan, &options, &rows, err));
    struct bg_io_counts reading = traffic_since(inner->io, before);
    bergy_scan_report report = {
        .struct_size = sizeof report,
        .manifests_read = inner->counts.manifests_read,
        .manifests_skipped = inner->counts.manifests_skipped,
        .files_read = counts.files_read,
        .files_skipped = inner->counts.files_skipped + inner->task_count - counts.files_read,
        .delete_files = inner->delete_file_count,
        .row_groups_read = counts.row_groups_read,
        .row_groups_skipped = counts.row_groups_skipped,
        .bytes_read = counts.bytes_read,
        .bytes_skipped = counts.bytes_skipped + inner->counts.bytes_skipped,
        .rows = rows,
        .requests = plan->planning.requests + reading.requests,
        .bytes_fetched = plan->planning.bytes + reading.bytes,
    };
    bg_report_copy(&report, out);
done:
    return rc;
}
