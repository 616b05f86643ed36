/* Deciding which statistics a snapshot lacks, and committing them. */
#include "base/arguments.h"
#include "base/properties.h"
#include "maintain/common.h"
#include "maintain/statistics/job.h"
#include "maintain/statistics/upkeep.h"

#define KEY_ENABLED "bergy.maintain.statistics.enabled"
#define KEY_DISTINCT_VALUES "bergy.maintain.statistics.distinct-values"
#define KEY_COLUMNS "bergy.maintain.statistics.columns"
#define KEY_PARTITIONS "bergy.maintain.statistics.partitions"

static bergy_status split_columns(struct bg_statistics_job *job, const char *list, bergy_error *err)
{
    const char **names = BG_ARENA_ARRAY(&job->arena, const char *, strlen(list) / 2 + 1);
    bergy_status rc;

    BG_TRY(bg_allocated(names, err));
    job->options.columns = names;
    while (*list != '\0') {
        size_t len = strcspn(list, ",");
        struct bg_str name = bg_str_trim(bg_str_of(list, len));
        if (name.len > 0) {
            names[job->options.column_count] = bg_arena_copy(&job->arena, name.data, name.len);
            BG_TRY(bg_allocated(names[job->options.column_count++], err));
        }
        list += len + (list[len] == ',');
    }
done:
    return rc;
}

/* Sets the job's options to what the table asks for. */
static bergy_status read_properties(struct bg_statistics_job *job, bergy_error *err)
{
    bergy_properties properties = job->metadata->properties;
    bool wants_all = false;
    bergy_status rc;

    BG_TRY(split_columns(job, bg_property_text(properties, KEY_COLUMNS, ""), err));
    BG_TRY(bg_property_bool(properties, KEY_ENABLED, &wants_all, err));
    bool distinct_values = wants_all || job->options.column_count > 0;
    bool partitions = wants_all;
    BG_TRY(bg_property_bool(properties, KEY_DISTINCT_VALUES, &distinct_values, err));
    BG_TRY(bg_property_bool(properties, KEY_PARTITIONS, &partitions, err));
    job->options.distinct_values = distinct_values;
    job->options.partitions = partitions;
    job->options.drop_earlier = true;
done:
    return rc;
}

/* Sets a caller's defaults, and refuses what cannot be done. */
static bergy_status settle_options(struct bg_statistics_job *job, bergy_error *err)
{
    bergy_statistics_options *options = &job->options;
    const struct bg_type *type = NULL;
    bergy_status rc;

    BG_TRY(bg_partition_totals_type(job, &type, err));
    if (options->partitions && type->field_count == 0) {
        return bg_fail(err, BERGY_INVALID, "the table has no partitions to have statistics of");
    }
    if (!options->distinct_values && !options->partitions) {
        options->distinct_values = options->partitions = true;
    }
    options->distinct_values |= options->column_count > 0;
done:
    return rc;
}

static bergy_status find_due(struct bg_statistics_job *job, struct bg_statistics_due *out,
                             bergy_error *err)
{
    const struct bg_metadata *metadata = job->metadata;
    const struct bg_type *type = NULL;
    bergy_status rc = BERGY_OK;

    *out = (struct bg_statistics_due){ 0 };
    job->snapshot = metadata->snapshot;
    if (job->options.snapshot_id != 0) {
        BG_TRY(bg_metadata_find_snapshot(metadata, job->options.snapshot_id, &job->snapshot, err));
    }
    if (job->snapshot != NULL && job->options.distinct_values) {
        BG_TRY(bg_sketches_are_due(job, &out->distinct_values, err));
    }
    if (job->snapshot != NULL && job->options.partitions) {
        BG_TRY(bg_partition_totals_type(job, &type, err));
        out->partitions = type->field_count > 0 && (job->options.from_scratch ||
                                                    bg_statistics_of(bg_partition_files(metadata),
                                                                     job->snapshot->id) == NULL);
    }
done:
    return rc;
}

bergy_status bg_statistics_find_due(const struct bg_metadata *metadata,
                                    struct bg_statistics_due *out, bergy_error *err)
{
    struct bg_statistics_job job = { .metadata = metadata };
    bergy_status rc;

    *out = (struct bg_statistics_due){ 0 };
    BG_TRY(read_properties(&job, err));
    rc = find_due(&job, out, err);
    if (rc == BERGY_INVALID && job.options.column_count > 0) {
        bg_error_append(err, " (" KEY_COLUMNS " is '%s')",
                        bg_property_text(metadata->properties, KEY_COLUMNS, ""));
    }
done:
    bg_arena_dispose(&job.arena);
    return rc;
}

static bool has_ref_at(const struct bg_metadata *metadata, int64_t snapshot_id)
{
    bool found = false;
    for (size_t i = 0; i < metadata->ref_count; i++) {
        found |= metadata->refs[i].snapshot_id == snapshot_id;
    }
    return found;
}

/*
 * Without this, a table that is tended every minute would list thousands of files in its metadata.
 * It also drops any file that was committed just after its snapshot expired, which nothing else
 * would.
 */
static void drop_earlier(struct bg_statistics_job *job, struct bg_statistics_files files,
                         const char *action)
{
    const struct bg_statistics_file *earlier = bg_statistics_before(job, files);

    for (size_t i = 0; job->options.drop_earlier && i < files.count; i++) {
        int64_t id = files.items[i].snapshot_id;
        if (&files.items[i] == earlier ? !has_ref_at(job->metadata, id)
                                       : bg_metadata_snapshot(job->metadata, id) == NULL) {
            bg_json_begin_object(&job->updates, NULL);
            bg_json_put_text(&job->updates, "action", action);
            bg_json_put_int(&job->updates, "snapshot-id", id);
            bg_json_end_object(&job->updates);
        }
    }
}

static bergy_status write_and_commit(struct bg_statistics_job *job, struct bg_statistics_due due,
                                     bergy_table **out, bergy_error *err)
{
    bergy_status rc;

    if (due.distinct_values) {
        BG_TRY(bg_sketches_write(job, err));
        drop_earlier(job, bg_sketch_files(job->metadata), "remove-statistics");
    }
    if (due.partitions) {
        BG_TRY(bg_partition_totals_write(job, err));
        drop_earlier(job, bg_partition_files(job->metadata), "remove-partition-statistics");
    }
    const char *updates = bg_buf_text(&job->updates);
    BG_TRY(bg_buf_status(&job->updates, err));
    BG_TRY(bergy_transaction_update(job->transaction, updates, err));
    BG_TRY(bergy_transaction_commit(job->transaction, out, err));
done:
    return rc;
}

/* `prepare` completes the options, once the job has the latest table. */
static bergy_status run_job(const bergy_table *table, bergy_statistics_options options,
                            bergy_status (*prepare)(struct bg_statistics_job *, bergy_error *),
                            bergy_statistics_report *report, bergy_table **out, bergy_error *err)
{
    const bergy_statistics_report nothing = { sizeof nothing, .snapshot_id = BG_NO_SNAPSHOT };
    struct bg_statistics_job job = { .options = options, .report = nothing };
    struct bg_statistics_due due;
    bergy_table *latest = NULL;
    bergy_table *after = NULL;
    bergy_status rc;

    BG_TRY(bg_table_check_writable(table, err));
    BG_TRY(bergy_table_refresh(table, &latest, err));
    BG_TRY(bg_maintain_begin(latest, options.runtime, &job.transaction, err));
    job.metadata = latest->state.metadata;
    job.io = latest->state.io;
    job.runtime = &job.transaction->runtime;
    BG_TRY(prepare(&job, err));
    BG_TRY(find_due(&job, &due, err));
    job.report.snapshot_id = job.snapshot != NULL ? job.snapshot->id : BG_NO_SNAPSHOT;
    if (due.distinct_values || due.partitions) {
        rc =
            bg_maintain_explain(table, job.snapshot, write_and_commit(&job, due, &after, err), err);
    }
done:
    if (report != NULL) {
        bg_report_copy(rc == BERGY_OK ? &job.report : &nothing, report);
    }
    if (out != NULL) {
        *out = rc == BERGY_OK ? bergy_table_retain(after != NULL ? after : latest) : NULL;
    }
    bergy_table_release(after);
    bergy_transaction_free(job.transaction);
    bergy_table_release(latest);
    bg_buf_dispose(&job.updates);
    bg_arena_dispose(&job.arena);
    return rc;
}

bergy_status bg_statistics_keep(const bergy_table *table, const bergy_runtime *runtime,
                                bergy_statistics_report *report, bergy_error *err)
{
    return run_job(table, (bergy_statistics_options){ .runtime = runtime }, read_properties, report,
                   NULL, err);
}

bergy_status bergy_table_compute_statistics(const bergy_table *table,
                                            const bergy_statistics_options *options,
                                            bergy_statistics_report *report, bergy_table **out,
                                            bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_MAYBE_OUT(out));
    bergy_statistics_options given;
    bergy_status rc;

    if (out != NULL) {
        *out = NULL;
    }
    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(BG_CHECK(BG_LIST(given.columns, given.column_count)));
    rc = run_job(table, given, settle_options, report, out, err);
done:
    return rc;
}
