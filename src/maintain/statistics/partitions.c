/* The file of each partition's totals (table spec, "Partition Statistics File"). */
#include <stdlib.h>

#include "base/options.h"
#include "column/build.h"
#include "format/file_write.h"
#include "maintain/statistics/job.h"
#include "metadata/manifest_list.h"
#include "scan/read/columns.h"

/* The file's field ids, which are also in the order of its columns. */
enum total {
    PARTITION = 1,
    SPEC_ID,
    DATA_RECORDS,
    DATA_FILES,
    DATA_BYTES,
    POSITION_RECORDS,
    POSITION_FILES,
    EQUALITY_RECORDS,
    EQUALITY_FILES,
    /* Left null. Java keeps this value as it is when it brings the other totals up to date. */
    LIVE_RECORDS,
    UPDATED_AT,
    UPDATED_BY,
    VECTORS, /* From format 3. */
    TOTAL_END
};

static const struct {
    const char *name;
    bergy_kind kind;
} columns[TOTAL_END] = {
    [PARTITION] = { "partition", BERGY_KIND_STRUCT },
    [SPEC_ID] = { "spec_id", BERGY_KIND_INT },
    [DATA_RECORDS] = { "data_record_count", BERGY_KIND_LONG },
    [DATA_FILES] = { "data_file_count", BERGY_KIND_INT },
    [DATA_BYTES] = { "total_data_file_size_in_bytes", BERGY_KIND_LONG },
    [POSITION_RECORDS] = { "position_delete_record_count", BERGY_KIND_LONG },
    [POSITION_FILES] = { "position_delete_file_count", BERGY_KIND_INT },
    [EQUALITY_RECORDS] = { "equality_delete_record_count", BERGY_KIND_LONG },
    [EQUALITY_FILES] = { "equality_delete_file_count", BERGY_KIND_INT },
    [LIVE_RECORDS] = { "total_record_count", BERGY_KIND_LONG },
    [UPDATED_AT] = { "last_updated_at", BERGY_KIND_LONG },
    [UPDATED_BY] = { "last_updated_snapshot_id", BERGY_KIND_LONG },
    [VECTORS] = { "dv_count", BERGY_KIND_INT },
};

/* One partition of one spec. */
struct row {
    const struct bg_type *type; /* Of `partition`. It is here since qsort passes no context. */
    struct bg_value *partition;
    uint64_t totals[TOTAL_END];
    bool has_update;
};

struct tally {
    struct bg_statistics_job *job;
    const struct bg_type *type;
    struct bg_keyset keys; /* Numbered as the rows are. */
    struct bg_buf key, rows;
};

/* A field whose source is gone has no type, and Java leaves it out too. */
bergy_status bg_partition_totals_type(struct bg_statistics_job *job, const struct bg_type **out,
                                      bergy_error *err)
{
    const struct bg_type *all = bg_unified_partition_type(job->metadata, &job->arena);
    bergy_field *fields =
        all != NULL ? BG_ARENA_ARRAY(&job->arena, bergy_field, all->field_count) : NULL;
    size_t count = 0;

    for (size_t i = 0; fields != NULL && i < all->field_count; i++) {
        if (all->fields[i].type->kind != BERGY_KIND_UNKNOWN) {
            fields[count++] = all->fields[i];
        }
    }
    *out = fields != NULL ? bg_type_nested(&job->arena, BERGY_KIND_STRUCT, fields, count) : NULL;
    return bg_allocated(*out, err);
}

static bergy_status add_row(struct tally *tally, const struct bg_data_file *file, bergy_error *err)
{
    struct bg_arena *arena = &tally->job->arena;
    const struct bg_type *own = file->partition_type;
    struct row row = { .type = tally->type,
                       .partition =
                           BG_ARENA_ARRAY(arena, struct bg_value, tally->type->field_count),
                       .totals[SPEC_ID] = (uint64_t)file->spec_id };
    bergy_status rc;

    BG_TRY(bg_allocated(row.partition, err));
    for (size_t i = 0; i < tally->type->field_count; i++) {
        const bergy_field *shown = &tally->type->fields[i];
        const bergy_field *field = bg_type_child_by_id(own, shown->id);
        bool is_known = field != NULL && field->type->kind == shown->type->kind;
        row.partition[i] = is_known ? file->partition[field - own->fields] : BG_NULL_VALUE;
        BG_TRY(bg_value_keep(shown->type, &row.partition[i], arena, err));
    }
    bg_buf_append(&tally->rows, &row, sizeof row);
    rc = bg_buf_status(&tally->rows, err);
done:
    return rc;
}

static void count_file(uint64_t *totals, const struct bg_data_file *file)
{
    uint64_t records = (uint64_t)file->metrics.record_count;

    if (file->content == BG_CONTENT_DATA) {
        totals[DATA_RECORDS] += records;
        totals[DATA_FILES]++;
        totals[DATA_BYTES] += (uint64_t)file->metrics.size_bytes;
    } else if (file->content == BG_CONTENT_POSITION_DELETES) {
        totals[POSITION_RECORDS] += records;
        totals[file->format == BG_FORMAT_PUFFIN ? VECTORS : POSITION_FILES]++;
    } else {
        totals[EQUALITY_RECORDS] += records;
        totals[EQUALITY_FILES]++;
    }
}

/* The entry of a file that was taken out counts for nothing, but is an update of its partition. */
static bergy_status count_entry(struct tally *tally, const struct bg_manifest_entry *entry,
                                bergy_error *err)
{
    const struct bg_snapshot *by = bg_metadata_snapshot(tally->job->metadata, entry->snapshot_id);
    size_t index = 0;
    bergy_status rc;

    tally->key.len = 0;
    bg_data_file_partition_key(&tally->key, &entry->file);
    BG_TRY(bg_buf_status(&tally->key, err));
    BG_TRY(bg_keyset_add(&tally->keys, bg_buf_view(&tally->key), &index, err));
    BG_TRY(index == BG_BUF_COUNT(&tally->rows, struct row) ? add_row(tally, &entry->file, err)
                                                           : BERGY_OK);
    struct row *row = BG_BUF_ITEMS(&tally->rows, struct row) + index;
    if (entry->status != BG_ENTRY_DELETED) {
        count_file(row->totals, &entry->file);
    }
    if (by != NULL && (!row->has_update || (int64_t)row->totals[UPDATED_AT] < by->timestamp_ms)) {
        row->has_update = true;
        row->totals[UPDATED_AT] = (uint64_t)by->timestamp_ms;
        row->totals[UPDATED_BY] = (uint64_t)by->id;
    }
done:
    return rc;
}

static bergy_status count_manifest(struct tally *tally, struct bg_manifest_reader *reader,
                                   const struct bg_manifest *manifest, bergy_error *err)
{
    struct bg_statistics_job *job = tally->job;
    const struct bg_manifest_request request = { .partition_type = bg_metadata_partition_type(
                                                     job->metadata, manifest->spec_id),
                                                 .with_deleted = true };
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    if (request.partition_type == NULL) {
        return bg_fail(err, BERGY_CORRUPT, "%s has the partition spec %d, which the table lacks",
                       manifest->path, manifest->spec_id);
    }
    BG_TRY(bg_stay_alive(job->runtime, 0, err));
    BG_TRY(bg_manifest_reader_open(reader, job->io, manifest, &request, err));
    BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    while (entry != NULL) {
        BG_TRY(count_entry(tally, entry, err));
        BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    }
done:
    return rc;
}

static int compare_rows(const void *one, const void *other)
{
    const struct row *a = one;
    const struct row *b = other;
    int order = 0;

    for (size_t i = 0; order == 0 && i < a->type->field_count; i++) {
        order = bg_value_compare(a->type->fields[i].type, &a->partition[i], &b->partition[i]);
    }
    return order != 0 ? order
                      : (a->totals[SPEC_ID] > b->totals[SPEC_ID]) -
                            (a->totals[SPEC_ID] < b->totals[SPEC_ID]);
}

static bergy_status count_snapshot(struct tally *tally, bergy_error *err)
{
    struct bg_statistics_job *job = tally->job;
    struct bg_manifest_reader *reader = NULL;
    struct bg_manifest_list manifests;
    bergy_status rc;

    BG_TRY(bg_snapshot_manifests(job->snapshot, job->io, &job->arena, &manifests, err));
    BG_TRY(bg_manifest_reader_new(&reader, err));
    for (size_t i = 0; i < manifests.count; i++) {
        BG_TRY(count_manifest(tally, reader, &manifests.items[i], err));
    }
    if (tally->keys.count > 0) {
        qsort(tally->rows.data, tally->keys.count, sizeof(struct row), compare_rows);
    }
done:
    bg_manifest_reader_free(reader);
    return rc;
}

static bergy_status make_schema(const struct tally *tally, const bergy_schema **out,
                                bergy_error *err)
{
    struct bg_arena *arena = &tally->job->arena;
    bool has_vectors = bg_format_has(tally->job->metadata->format_version, BG_DELETION_VECTORS);
    int32_t count = has_vectors ? VECTORS : UPDATED_BY;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, (size_t)count);

    for (int32_t id = PARTITION; fields != NULL && id <= count; id++) {
        fields[id - 1] = (bergy_field){
            .id = id,
            .required = id <= DATA_BYTES || (has_vectors && (id < LIVE_RECORDS || id == VECTORS)),
            .name = columns[id].name,
            .type = id == PARTITION ? tally->type : bg_type_of(columns[id].kind),
        };
    }
    const struct bg_type *type =
        fields != NULL ? bg_type_nested(arena, BERGY_KIND_STRUCT, fields, (size_t)count) : NULL;
    return type != NULL ? bg_schema_new(0, type, NULL, 0, arena, out, err) : bg_no_memory(err);
}

static bergy_status append_row(struct bg_column *batch, const struct row *row, bergy_error *err)
{
    struct bg_column *partition = &batch->children[0];
    bergy_status rc;

    for (size_t i = 0; i < partition->child_count; i++) {
        BG_TRY(bg_column_append(&partition->children[i], &row->partition[i], err));
    }
    BG_TRY(bg_column_finish_row(partition, err));
    for (size_t id = SPEC_ID; id <= batch->child_count; id++) {
        bool is_of_update = id == UPDATED_AT || id == UPDATED_BY;
        struct bg_value value = { .is_null =
                                      id == LIVE_RECORDS || (is_of_update && !row->has_update),
                                  .i = (int64_t)row->totals[id] };
        BG_TRY(bg_column_append(&batch->children[id - 1], &value, err));
    }
    rc = bg_column_finish_row(batch, err);
done:
    return rc;
}

static bergy_status write_rows(const struct tally *tally, struct bg_output *output,
                               bergy_error *err)
{
    struct bg_arena *arena = &tally->job->arena;
    const bergy_properties none = { 0 };
    const bergy_schema *schema = NULL;
    struct bg_file_settings settings;
    struct bg_file_metrics metrics;
    struct bg_file_writer writer = { 0 };
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(make_schema(tally, &schema, err));
    BG_TRY(bg_file_settings_init(&settings, BG_FORMAT_DEFAULT, schema, none, none, arena, err));
    BG_TRY(bg_file_writer_begin(&writer, &settings, 1, output, err));
    BG_TRY(bg_column_init(&batch, schema->type, err));
    for (size_t i = 0; i < tally->keys.count; i++) {
        BG_TRY(append_row(&batch, BG_BUF_ITEMS(&tally->rows, struct row) + i, err));
        if (batch.length == BG_BATCH_ROWS || i + 1 == tally->keys.count) {
            BG_TRY(bg_file_writer_write(&writer, &batch, err));
            bg_column_clear(&batch);
        }
    }
    BG_TRY(bg_file_writer_finish(&writer, arena, &metrics, err));
done:
    bg_file_writer_dispose(&writer);
    bg_column_dispose(&batch);
    return rc;
}

bergy_status bg_partition_totals_write(struct bg_statistics_job *job, bergy_error *err)
{
    struct tally tally = { .job = job };
    struct bg_output *output = NULL;
    const char *location = NULL;
    bergy_status rc;

    BG_TRY(bg_partition_totals_type(job, &tally.type, err));
    BG_TRY(count_snapshot(&tally, err));
    BG_TRY(bg_statistics_locate(job, "partition-stats-", bg_formats[BG_FORMAT_DEFAULT].name,
                                &location, err));
    BG_TRY(bg_output_create(job->io, location, &output, err));
    BG_TRY(write_rows(&tally, output, err));
    BG_TRY(bg_output_finish(output, err));
    bg_statistics_begin_update(job, "partition-statistics", location,
                               (int64_t)bg_output_size(output));
    bg_statistics_end_update(job);
    job->report.partitions = tally.keys.count;
done:
    bg_output_close(output);
    bg_keyset_dispose(&tally.keys);
    bg_buf_dispose(&tally.key);
    bg_buf_dispose(&tally.rows);
    return rc;
}
