/* Feeding the sketches: from an ancestor's, and then from the rows that those have not seen. */
#include "maintain/statistics/columns.h"

#include "base/options.h"
#include "base/pool.h"
#include "base/properties.h"
#include "scan/plan/history.h"
#include "scan/read/stream.h"
#include "write/batches.h"

struct bg_sketched_column *bg_sketch_column_of(struct bg_sketched_columns columns,
                                               const struct bg_blob *blob)
{
    bool is_sketch = blob->field_id_count == 1 && strcmp(blob->type, BG_BLOB_THETA) == 0;

    for (size_t i = 0; is_sketch && i < columns.count; i++) {
        if (columns.items[i].field->id == blob->field_ids[0]) {
            return &columns.items[i];
        }
    }
    return NULL;
}

struct feeding {
    struct bg_sketched_column **columns;
    struct bg_column batch;
};

/* A value is hashed in its binary form (table spec, Appendix D). */
static bergy_status feed_column(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct feeding *feeding = context;
    const struct bg_sketched_column *sketched = feeding->columns[index];
    const struct bg_column *column = bg_column_find(&feeding->batch, sketched->field->id);
    const struct bg_type *type = sketched->field->type;
    bool is_as_stored = type->width > 0 && type->rep != BG_REP_I128;
    size_t width = (size_t)type->width;
    struct bg_buf bytes = { 0 };

    (void)worker;
    for (size_t row = 0; row < column->length; row++) {
        if (bg_column_is_null(column, row)) {
            continue;
        }
        if (is_as_stored) {
            bg_theta_add(sketched->sketch, bg_str_of(column->values.data + row * width, width));
        } else if (type->rep == BG_REP_BYTES) {
            bg_theta_add(sketched->sketch, bg_column_str(column, row));
        } else {
            struct bg_value value = bg_column_value(column, row);
            bytes.len = 0;
            bg_value_encode(&bytes, type, &value);
            bg_theta_add(sketched->sketch, bg_buf_view(&bytes));
        }
    }
    bergy_status rc = bg_buf_status(&bytes, err);
    bg_buf_dispose(&bytes);
    return rc;
}

/* Gives the plan's rows to the `count` columns whose `is_merged` is as given. */
static bergy_status feed(struct bg_statistics_job *job, const struct bg_plan *plan,
                         struct bg_sketched_columns columns, bool is_merged, bergy_error *err)
{
    struct feeding feeding = {
        BG_ARENA_ARRAY(&job->arena, struct bg_sketched_column *, columns.count), { 0 }
    };
    int32_t *ids = BG_ARENA_ARRAY(&job->arena, int32_t, columns.count);
    struct bg_stream_options options = { .runtime = job->runtime };
    struct bg_source *source = NULL;
    size_t count = 0;
    bergy_status rc;

    BG_TRY(feeding.columns != NULL && ids != NULL ? BERGY_OK : bg_no_memory(err));
    for (size_t i = 0; i < columns.count; i++) {
        if (columns.items[i].is_merged == is_merged) {
            feeding.columns[count] = &columns.items[i];
            ids[count++] = columns.items[i].field->id;
        }
    }
    options.type = bg_type_select(plan->schema->type, ids, count, &job->arena);
    BG_TRY(bg_allocated(options.type, err));
    BG_TRY(bg_stream_open(plan, plan->tasks, plan->task_count, &options, &source, err));
    BG_TRY(bg_source_next(source, &feeding.batch, err));
    while (feeding.batch.length > 0) {
        size_t threads = bg_threads_for_rows(job->runtime->threads, feeding.batch.length);
        job->report.rows_read += feeding.batch.length;
        BG_TRY(bg_parallel_for(count, threads, feed_column, &feeding, err));
        BG_TRY(bg_source_next(source, &feeding.batch, err));
    }
done:
    bg_column_dispose(&feeding.batch);
    bg_source_close(source);
    return rc;
}

static bergy_status new_plan(const struct bg_statistics_job *job, struct bg_plan **out,
                             bergy_error *err)
{
    bergy_status rc = bg_plan_new(job->io, job->metadata, out, err);
    if (rc == BERGY_OK) {
        (*out)->snapshot = job->snapshot;
        (*out)->schema = bg_metadata_snapshot_schema(job->metadata, job->snapshot);
    }
    return rc;
}

/* A sketch cannot forget a value, so it holds only while no row has been deleted or changed. */
static bool has_only_grown(const struct bg_statistics_job *job, int64_t ancestor_id)
{
    const struct bg_snapshot *snapshot = job->snapshot;

    while (snapshot->id != ancestor_id &&
           (bg_snapshot_did(snapshot, "append") || bg_snapshot_did(snapshot, "replace"))) {
        snapshot = bg_metadata_parent(job->metadata, snapshot);
    }
    return snapshot->id == ancestor_id;
}

/*
 * Whether the column's values had the same bytes in the earlier sketch. A promotion changes them,
 * and Spark hashes a UUID's text.
 */
static bool hashes_alike(const bergy_field *field, const bergy_schema *earlier,
                         const struct bg_puffin_footer *footer)
{
    const struct bg_schema_entry *entry = bg_schema_entry(earlier, field->id);
    struct bg_str creator = bg_str_c(bg_property_text(footer->properties, "created-by", ""));

    return entry != NULL && bg_type_equal(entry->field->type, field->type) &&
           (field->type->kind != BERGY_KIND_UUID || bg_str_starts_with(creator, bg_str_c("bergy")));
}

static bergy_status merge_file(struct bg_statistics_job *job, const struct bg_statistics_file *file,
                               struct bg_sketched_columns columns, bergy_error *err)
{
    const bergy_schema *earlier = bg_metadata_snapshot_schema(
        job->metadata, bg_metadata_snapshot(job->metadata, file->snapshot_id));
    struct bg_puffin_footer footer;
    struct bg_input *input = NULL;
    struct bg_buf bytes = { 0 };
    bergy_status rc;

    BG_TRY(bg_input_open(job->io, file->location, &input, err));
    BG_TRY(bg_puffin_read_footer(input, &job->arena, &footer, err));
    for (const struct bg_blob *blob = footer.blobs; blob < footer.blobs + footer.blob_count;
         blob++) {
        struct bg_sketched_column *column = bg_sketch_column_of(columns, blob);
        if (column != NULL && !column->is_merged && blob->snapshot_id == file->snapshot_id &&
            hashes_alike(column->field, earlier, &footer)) {
            bytes.len = 0;
            BG_TRY(bg_puffin_read_blob(input, blob, &bytes, err));
            column->is_merged = bg_theta_merge(column->sketch, bg_buf_view(&bytes));
            job->report.columns_merged += column->is_merged;
        }
    }
done:
    bg_buf_dispose(&bytes);
    bg_input_close(input);
    return bg_statistics_forgive(rc);
}

static bergy_status build_on_ancestor(struct bg_statistics_job *job,
                                      struct bg_sketched_columns columns, bergy_error *err)
{
    const struct bg_statistics_file *file =
        bg_statistics_before(job, bg_sketch_files(job->metadata));
    struct bg_plan *plan = NULL;
    bergy_status rc;

    if (file == NULL || !has_only_grown(job, file->snapshot_id)) {
        return BERGY_OK;
    }
    BG_TRY(new_plan(job, &plan, err));
    rc = bg_plan_fill_appended(plan, file->snapshot_id, job->runtime, err);
    if (rc != BERGY_OK) {
        /* As when a column has been written again since, so that the appended files do not fit. */
        rc = bg_statistics_forgive(rc);
        goto done;
    }
    BG_TRY(merge_file(job, file, columns, err));
    BG_TRY(job->report.columns_merged > 0 ? feed(job, plan, columns, true, err) : BERGY_OK);
done:
    bg_plan_release(plan);
    return rc;
}

bergy_status bg_sketches_fill(struct bg_statistics_job *job, struct bg_sketched_columns columns,
                              bergy_error *err)
{
    struct bg_plan *plan = NULL;
    bergy_status rc;

    for (size_t i = 0; i < columns.count; i++) {
        columns.items[i].sketch = BG_ARENA_NEW(&job->arena, struct bg_theta);
        BG_TRY(bg_allocated(columns.items[i].sketch, err));
        bg_theta_init(columns.items[i].sketch);
    }
    BG_TRY(job->options.from_scratch ? BERGY_OK : build_on_ancestor(job, columns, err));
    if (job->report.columns_merged < columns.count) {
        BG_TRY(new_plan(job, &plan, err));
        BG_TRY(bg_plan_fill(plan, job->runtime, err));
        BG_TRY(feed(job, plan, columns, false, err));
    }
done:
    bg_plan_release(plan);
    return rc;
}
