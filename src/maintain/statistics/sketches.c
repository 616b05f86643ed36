/* The Puffin file of a snapshot's distinct-value sketches (table spec, "Table Statistics"). */
#include <inttypes.h>

#include "maintain/statistics/columns.h"

static bool can_sketch(const struct bg_schema_entry *entry)
{
    const struct bg_type *type = entry->field->type;
    return !entry->repeated && bg_type_is_primitive(type) && !bg_type_is_geo(type) &&
           type->kind != BERGY_KIND_UNKNOWN;
}

/* By the table's metadata alone. `file` may be NULL. */
static bool has_sketch(const struct bg_statistics_file *file, int32_t field_id)
{
    const struct bg_json *blobs = file != NULL ? bg_json_get(file->json, "blob-metadata") : NULL;

    for (size_t i = 0; bg_json_is(blobs, BG_JSON_ARRAY) && i < blobs->count; i++) {
        const struct bg_json *fields = bg_json_get(&blobs->items[i], "fields");
        const char *type = bg_json_find_text(&blobs->items[i], "type");
        int64_t id = 0;
        if (bg_json_is(fields, BG_JSON_ARRAY) && fields->count == 1 &&
            bg_json_to_int(fields->items, &id) && id == field_id && type != NULL &&
            strcmp(type, BG_BLOB_THETA) == 0) {
            return true;
        }
    }
    return false;
}

/* The head is asked by today's names, which it may not have had when it was made. */
static bergy_status find_named(const struct bg_statistics_job *job, const char *name, int32_t *id,
                               bergy_error *err)
{
    const bergy_schema *schema = job->options.snapshot_id == 0
                                     ? job->metadata->schema
                                     : bg_metadata_snapshot_schema(job->metadata, job->snapshot);
    const bergy_field *field = NULL;
    bergy_status rc;

    BG_TRY(bg_schema_lookup(schema, name, false, &field, err));
    *id = field->id;
    if (!can_sketch(bg_schema_entry(schema, field->id))) {
        rc = bg_fail(err, BERGY_INVALID,
                     "column '%s' can have no sketch: that needs a primitive type other than a "
                     "shape, outside lists and maps",
                     name);
    }
done:
    return rc;
}

/* Those that the options ask for, and that the snapshot has no sketch of. */
static bergy_status choose_columns(struct bg_statistics_job *job, struct bg_sketched_columns *out,
                                   bergy_error *err)
{
    const bergy_statistics_options *options = &job->options;
    const bergy_schema *schema = bg_metadata_snapshot_schema(job->metadata, job->snapshot);
    const struct bg_statistics_file *own =
        options->from_scratch ? NULL
                              : bg_statistics_of(bg_sketch_files(job->metadata), job->snapshot->id);
    size_t count = options->column_count > 0 ? options->column_count : schema->type->field_count;
    bool *is_taken = BG_ARENA_ARRAY(&job->arena, bool, schema->entry_count);
    bergy_status rc;

    *out =
        (struct bg_sketched_columns){ BG_ARENA_ARRAY(&job->arena, struct bg_sketched_column, count),
                                      0 };
    BG_TRY(out->items != NULL && is_taken != NULL ? BERGY_OK : bg_no_memory(err));
    for (size_t i = 0; i < count; i++) {
        int32_t id = options->column_count == 0 ? schema->type->fields[i].id : 0;
        BG_TRY(options->column_count > 0 ? find_named(job, options->columns[i], &id, err)
                                         : BERGY_OK);
        const struct bg_schema_entry *entry = bg_schema_entry(schema, id);
        if (entry != NULL && can_sketch(entry) && !is_taken[entry - schema->entries] &&
            !has_sketch(own, id)) {
            is_taken[entry - schema->entries] = true;
            out->items[out->count++].field = entry->field;
        }
    }
done:
    return rc;
}

bergy_status bg_sketches_are_due(struct bg_statistics_job *job, bool *out, bergy_error *err)
{
    struct bg_sketched_columns columns;
    bergy_status rc = choose_columns(job, &columns, err);

    *out = rc == BERGY_OK && columns.count > 0;
    return rc;
}

struct sketch_file {
    struct bg_puffin_writer *writer;
    struct bg_buf blobs; /* The inside of the array "blob-metadata". */
    struct bg_buf bytes; /* Of the blob in hand. */
    int64_t footer_offset;
};

static bergy_status write_blob(struct sketch_file *file, const struct bg_blob *blob,
                               bergy_error *err)
{
    struct bg_buf *out = &file->blobs;
    struct bg_blob_range range;
    bergy_status rc;

    BG_TRY(bg_buf_status(&file->bytes, err));
    BG_TRY(bg_puffin_write_blob(file->writer, blob, bg_buf_view(&file->bytes), &range, err));
    file->footer_offset = range.offset + range.size_bytes;
    bg_json_begin_object(out, NULL);
    bg_puffin_describe_blob(out, blob);
    bg_json_end_object(out);
    rc = bg_buf_status(out, err);
done:
    return rc;
}

static bergy_status write_sketch(struct bg_statistics_job *job, struct sketch_file *file,
                                 const struct bg_sketched_column *column, bergy_error *err)
{
    file->bytes.len = 0;
    uint64_t estimate = bg_theta_finish(column->sketch, &file->bytes);
    const bergy_property ndv = { "ndv", bg_arena_printf(&job->arena, "%" PRIu64, estimate) };
    const struct bg_blob blob = { .type = BG_BLOB_THETA,
                                  .field_ids = &column->field->id,
                                  .field_id_count = 1,
                                  .snapshot_id = job->snapshot->id,
                                  .sequence_number = job->snapshot->sequence_number,
                                  .codec = "zstd",
                                  .properties = { &ndv, 1 } };
    return ndv.value != NULL ? write_blob(file, &blob, err) : bg_no_memory(err);
}

/* A snapshot has only one file, so the new one takes over the old one's other blobs. */
static bergy_status carry_blobs(struct bg_statistics_job *job, struct sketch_file *file,
                                struct bg_sketched_columns columns, bergy_error *err)
{
    const struct bg_statistics_file *old =
        bg_statistics_of(bg_sketch_files(job->metadata), job->snapshot->id);
    struct bg_puffin_footer footer = { 0 };
    struct bg_input *input = NULL;
    bergy_status rc;

    if (old == NULL || job->options.from_scratch) {
        return BERGY_OK;
    }
    BG_TRY(bg_input_open(job->io, old->location, &input, err));
    BG_TRY(bg_puffin_read_footer(input, &job->arena, &footer, err));
    for (size_t i = 0; i < footer.blob_count; i++) {
        if (bg_sketch_column_of(columns, &footer.blobs[i]) == NULL) {
            file->bytes.len = 0;
            BG_TRY(bg_puffin_read_blob(input, &footer.blobs[i], &file->bytes, err));
            BG_TRY(write_blob(file, &footer.blobs[i], err));
        }
    }
done:
    bg_input_close(input);
    return bg_statistics_forgive(rc);
}

bergy_status bg_sketches_write(struct bg_statistics_job *job, bergy_error *err)
{
    struct bg_sketched_columns columns;
    struct sketch_file file = { 0 };
    const char *location = NULL;
    int64_t size_bytes = 0;
    bergy_status rc;

    BG_TRY(choose_columns(job, &columns, err));
    BG_TRY(bg_sketches_fill(job, columns, err));
    BG_TRY(bg_statistics_locate(job, "", "stats", &location, err));
    BG_TRY(bg_puffin_writer_new(job->io, location, &file.writer, err));
    BG_TRY(carry_blobs(job, &file, columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        BG_TRY(write_sketch(job, &file, &columns.items[i], err));
    }
    BG_TRY(bg_puffin_writer_finish(file.writer, false, &size_bytes, err));
    bg_statistics_begin_update(job, "statistics", location, size_bytes);
    bg_json_put_int(&job->updates, "file-footer-size-in-bytes", size_bytes - file.footer_offset);
    bg_json_begin_array(&job->updates, "blob-metadata");
    bg_buf_append_str(&job->updates, bg_buf_view(&file.blobs));
    bg_json_end_array(&job->updates);
    bg_statistics_end_update(job);
    job->report.columns = columns.count;
done:
    bg_puffin_writer_free(file.writer);
    bg_buf_dispose(&file.blobs);
    bg_buf_dispose(&file.bytes);
    return rc;
}
