/* What a table adds to reading a file: its name mapping, and the checks against the record. */
#include "scan/read/file_reader.h"

#include "metadata/file_check.h"
#include "metadata/rewritten.h"
#include "scan/read/computed.h"
#include "scan/read/metrics_check.h"

/* With neither ids nor a mapping every column would read as null, and nothing would say so. */
static bergy_status choose_mapping(struct bg_file_reader *reader, const struct bg_metadata *table,
                                   const struct bg_data_file *file, bergy_error *err)
{
    const struct bg_name_mapping **mapping = &reader->request.name_mapping;
    bergy_status rc = bg_metadata_name_mapping(table, mapping, err);
    if (reader->opened.has_field_ids) {
        return BERGY_OK;
    }
    if (rc == BERGY_OK && *mapping == NULL && reader->opened.needs_mapping) {
        return bg_fail(err, BERGY_CORRUPT,
                       "%s has no field ids, and the table has no " BG_NAME_MAPPING_PROPERTY
                       " property to supply them",
                       file->path);
    }
    return rc;
}

/* Another engine may begin a write before a column is rewritten, and commit it afterwards. */
static bergy_status check_versions(const struct bg_file_reader *reader,
                                   const struct bg_metadata *table, bergy_error *err)
{
    const struct bg_read_request *request = &reader->request;
    const struct bg_type *read[] = { request->projection,
                                     request->filter != NULL ? request->filter_fields : NULL };
    struct bg_arena arena = { 0 };
    struct bg_stored_columns stored;
    bergy_status rc;

    if (reader->file->content != BG_CONTENT_DATA || !bg_formats[reader->file->format].has_footer ||
        !bg_has_rewritten(table)) {
        return BERGY_OK;
    }
    BG_TRY(bg_table_file_columns(&reader->opened, &arena, &stored, err));
    for (size_t i = 0; i < BG_COUNT(read); i++) {
        const bergy_field *column =
            read[i] != NULL ? bg_find_rewritten(table, read[i], stored.type) : NULL;
        if (column != NULL) {
            BG_TRY(bg_fail(err, BERGY_INVALID,
                           "%s has column '%s' in the type that it had before a rewrite; revert "
                           "the snapshot that added the file, and load its rows again",
                           reader->file->path, column->name));
        }
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_file_blame(const struct bg_data_file *file, bergy_status status, bergy_error *err)
{
    if (status == BERGY_CORRUPT) {
        bg_error_prefix(err, "%s", file->path);
    }
    return status;
}

/* A file without a footer has no count of its rows, so those are checked at its end. */
static bergy_status check_record(const struct bg_file_reader *reader, bergy_error *err)
{
    const struct bg_data_file *file = reader->file;
    bergy_status rc = BERGY_OK;

    if (bg_formats[file->format].has_footer) {
        BG_TRY(bg_check_row_count(file, reader->opened.row_count, err));
    }
    BG_TRY(bg_check_size(reader->opened.input, file->metrics.size_bytes, file->metrics.is_measured,
                         err));
done:
    return bg_file_blame(file, rc, err);
}

bergy_status bg_file_reader_open(struct bg_file_reader *reader, bergy_io *io,
                                 const struct bg_metadata *table, const struct bg_data_file *file,
                                 const struct bg_read_request *request, bergy_error *err)
{
    bergy_status rc;

    if (file->key_metadata.len > 0) {
        return bg_fail(err, BERGY_UNSUPPORTED, "%s is encrypted, which bergy cannot read",
                       file->path);
    }
    BG_TRY(bg_table_file_open(&reader->opened, file->format, io, file->path,
                              (uint64_t)file->metrics.size_bytes, err));
    reader->file = file;
    reader->request = *request;
    reader->part_count = reader->opened.part_count;
    BG_TRY(check_record(reader, err));
    BG_TRY(table != NULL ? choose_mapping(reader, table, file, err) : BERGY_OK);
    BG_TRY(table != NULL ? check_versions(reader, table, err) : BERGY_OK);
    BG_TRY(bg_table_file_prepare(&reader->opened, &reader->request, err));
done:
    return rc;
}

void bg_file_reader_narrow(struct bg_file_reader *reader, size_t first, size_t end)
{
    end = end > 0 ? BG_MIN(end, reader->part_count) : reader->part_count;
    reader->first_part = BG_MIN(first, end);
    reader->part_count = end - reader->first_part;
}

size_t bg_file_reader_skip(const struct bg_file_reader *reader, size_t part)
{
    while (part < reader->part_count &&
           bg_table_file_skips(&reader->opened, reader->first_part + part)) {
        part++;
    }
    return BG_MIN(part, reader->part_count);
}

bergy_status bg_file_reader_part(const struct bg_file_reader *reader, size_t part,
                                 struct bg_source **out, bergy_error *err)
{
    return bg_table_file_part(&reader->opened, reader->first_part + part, out, err);
}

bergy_status bg_file_reader_next(const struct bg_file_reader *reader, struct bg_source *part,
                                 struct bg_column *batch, bergy_error *err)
{
    bergy_status rc = bg_source_next(part, batch, err);
    const bergy_progress *read = &part->progress;

    if (rc == BERGY_OK && batch->length == 0 && !bg_formats[reader->file->format].has_footer &&
        read->bytes == read->total_bytes) {
        rc = bg_file_blame(reader->file, bg_check_row_count(reader->file, read->rows, err), err);
    }
    return rc;
}

void bg_file_reader_close(struct bg_file_reader *reader)
{
    bg_table_file_close(&reader->opened);
    *reader = (struct bg_file_reader){ 0 };
}

bergy_status bg_file_reader_visit(const struct bg_file_reader *reader, bool checks_rows,
                                  bg_batch_visitor visit, void *context, bergy_error *err)
{
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    struct bg_metrics_check metrics_check = { 0 };
    bergy_status rc;

    BG_TRY(checks_rows ? bg_metrics_check_init(&metrics_check, reader->file, err) : BERGY_OK);
    for (size_t part = 0; part < reader->part_count; part++) {
        BG_TRY(bg_file_reader_part(reader, part, &source, err));
        while (source != NULL) {
            BG_TRY(bg_file_reader_next(reader, source, &batch, err));
            if (batch.length > 0) {
                BG_TRY(bg_file_blame(reader->file,
                                     bg_metrics_check_add(&metrics_check, &batch, BG_UNSET, err),
                                     err));
                BG_TRY(visit(context, &batch, err));
            } else {
                bg_source_close(source);
                source = NULL;
            }
        }
    }
done:
    bg_metrics_check_dispose(&metrics_check);
    bg_column_dispose(&batch);
    bg_source_close(source);
    return rc;
}

bergy_status bg_file_visit(bergy_io *io, const struct bg_metadata *table,
                           const struct bg_data_file *file, const struct bg_read_request *request,
                           bg_batch_visitor visit, void *context, bergy_error *err)
{
    struct bg_file_reader reader = { 0 };
    bergy_status rc;

    BG_TRY(bg_file_reader_open(&reader, io, table, file, request, err));
    BG_TRY(bg_file_reader_visit(&reader, file->content != BG_CONTENT_DATA, visit, context, err));
done:
    bg_file_reader_close(&reader);
    return rc;
}

static size_t list_constants(const struct bg_spec *spec, const struct bg_data_file *file,
                             struct bg_constant *constants)
{
    size_t count = 0;
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind == BG_IDENTITY &&
            file->partition_type->fields[i].type->kind != BERGY_KIND_UNKNOWN) {
            constants[count++] =
                (struct bg_constant){ spec->fields[i].source_id, file->partition[i] };
        }
    }
    return count;
}

bergy_status bg_task_request(const struct bg_plan *plan, const struct bg_task *task,
                             struct bg_arena *arena, struct bg_read_request *out, bergy_error *err)
{
    const struct bg_spec *spec = bg_metadata_spec(plan->metadata, task->file->spec_id);
    struct bg_constant *constants = BG_ARENA_ARRAY(arena, struct bg_constant, spec->field_count);
    const struct bg_filter *simple = bg_filter_simple_part(task->residual, arena);

    if (constants == NULL || simple == NULL) {
        return bg_no_memory(err);
    }
    *out = (struct bg_read_request){ .filter = simple->op != BG_TRUE ? simple : NULL,
                                     .filter_fields = plan->schema->type,
                                     .constants = constants,
                                     .constant_count = list_constants(spec, task->file, constants),
                                     .no_pruning = plan->no_pruning };
    return BERGY_OK;
}
