/*
 * Importing one file. Its record comes from its footer. Reading it once then shows that a scan can,
 * and that the footer is true.
 */
#include "write/import.h"

#include "base/options.h"
#include "column/declared.h"
#include "column/validate.h"
#include "io/expand.h"
#include "io/location.h"
#include "scan/read/metrics_check.h"
#include "schema/shape.h"
#include "write/import_candidate.h"

bergy_status bg_import_list(bergy_io *io, const char *const *paths, size_t count,
                            struct bg_arena *arena, struct bg_buf *out, bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    struct bg_buf found = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < count; i++) {
        absolute.len = found.len = 0;
        BG_TRY(bg_location_absolute(paths[i], &absolute, err));
        struct bg_import_path path = { .given = bg_arena_strdup(arena, bg_buf_text(&absolute)) };
        BG_TRY(bg_allocated(path.given, err));
        BG_TRY(bg_io_expand(io, path.given, arena, &found, err));
        for (size_t j = 0; j < BG_BUF_COUNT(&found, bergy_file_info); j++) {
            path.location = BG_BUF_ITEMS(&found, bergy_file_info)[j].location;
            bg_buf_append(out, &path, sizeof path);
        }
    }
    rc = bg_buf_status(out, err);
done:
    bg_buf_dispose(&absolute);
    bg_buf_dispose(&found);
    return rc;
}

static bergy_status check_declared(const struct bg_column *column, bergy_error *err)
{
    size_t row;
    bergy_status rc = bg_column_check_declared(column, &row, err);
    for (size_t i = 0; rc == BERGY_OK && i < column->child_count; i++) {
        rc = check_declared(&column->children[i], err);
        if (rc != BERGY_OK && column->type->kind == BERGY_KIND_STRUCT) {
            bg_error_prefix(err, "column '%s'", column->type->fields[i].name);
        }
    }
    return rc;
}

struct row_check {
    const struct bg_candidate *file;
    struct bg_metrics_check metrics_check;
    int64_t rows_before;
};

static bergy_status check_batch(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct row_check *check = context;
    bergy_status rc;

    BG_TRY(bg_stay_alive(check->file->import->runtime, check->file->worker, err));
    BG_TRY(bg_column_validate(batch, err));
    BG_TRY(check_declared(batch, err));
    BG_TRY(bg_metrics_check_add(&check->metrics_check, batch, check->rows_before, err));
    check->rows_before += (int64_t)batch->length;
done:
    return rc;
}

/*
 * Lists the identity partition values, but only of columns that the file lacks. Those that it has
 * must be read, to be checked.
 */
static void list_constants(const struct bg_candidate *file, struct bg_buf *out)
{
    const struct bg_spec *spec = file->import->table->spec;

    for (size_t i = 0; i < spec->field_count; i++) {
        struct bg_constant constant = { spec->fields[i].source_id, file->record->partition[i] };
        if (spec->fields[i].transform.kind == BG_IDENTITY && !constant.value.is_null &&
            !bg_candidate_has(file, constant.field_id)) {
            bg_buf_append(out, &constant, sizeof constant);
        }
    }
}

/*
 * One value that its column cannot hold, or one damaged page, would make every scan of the table
 * fail. Preparing to read finds a required column that is missing, even if the rows are trusted.
 */
static bergy_status check_rows(struct bg_candidate *file, bergy_error *err)
{
    const struct bg_import *import = file->import;
    struct bg_read_request request = { .projection = import->table->schema->type,
                                       .filter_fields = import->table->schema->type,
                                       .name_mapping = import->mapping,
                                       .threads = import->threads_for_file,
                                       .is_import = true };
    struct row_check check = { .file = file };
    struct bg_source *part = NULL;
    struct bg_buf constants = { 0 };
    bergy_status rc;

    list_constants(file, &constants);
    BG_TRY(bg_buf_status(&constants, err));
    request.constants = BG_BUF_ITEMS(&constants, struct bg_constant);
    request.constant_count = BG_BUF_COUNT(&constants, struct bg_constant);
    BG_TRY(bg_table_file_prepare(&file->opened, &request, err));
    if (import->trusts_rows) {
        goto done;
    }
    BG_TRY(bg_metrics_check_init(&check.metrics_check, file->record, err));
    for (size_t i = 0; i < file->opened.part_count; i++) {
        BG_TRY(bg_table_file_part(&file->opened, i, &part, err));
        BG_TRY(bg_source_visit(part, check_batch, &check, err));
        bg_source_close(part);
        part = NULL;
    }
done:
    bg_metrics_check_dispose(&check.metrics_check);
    bg_source_close(part);
    bg_buf_dispose(&constants);
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
}

struct survey {
    int32_t field_id;
    size_t rows_before;
    struct bg_extent extent;
};

static bergy_status survey_shapes(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct survey *survey = context;
    const struct bg_column *column = bg_column_find(batch, survey->field_id);

    for (size_t row = 0; row < column->length; row++) {
        bool is_foreign;
        if (bg_column_is_null(column, row)) {
            continue;
        }
        if (bg_shape_check(column->type, bg_column_str(column, row), &is_foreign, err) !=
            BERGY_OK) {
            bg_error_prefix(err, "row %zu: the WKB is not a valid %s",
                            survey->rows_before + row + 1, bg_kind_name(column->type->kind));
            return BERGY_INVALID;
        }
        bg_extent_add(&survey->extent, bg_column_str(column, row), bg_type_edges(column->type));
    }
    survey->rows_before += column->length;
    return BERGY_OK;
}

static bergy_status find_missing_boxes(const struct bg_candidate *file, bergy_error *err)
{
    const struct bg_file_metrics *metrics = &file->record->metrics;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < metrics->column_count; i++) {
        struct bg_column_metrics *column = &metrics->columns[i];
        const bergy_field *field =
            bergy_schema_find_id(file->import->table->schema, column->field_id);
        struct survey survey = { .field_id = field->id };
        if (bg_type_is_geo(field->type) && !column->has_lower) {
            BG_TRY(bg_candidate_read(file, field->id, survey_shapes, &survey, err));
            BG_TRY(bg_metrics_set_extent(column, &survey.extent, field->type, file->arena, err));
        }
    }
done:
    return rc;
}

bergy_status bg_import_file(const struct bg_import *import, const struct bg_import_path *path,
                            size_t worker, struct bg_arena *arena, struct bg_data_file *out,
                            struct bg_import_notes *notes, bergy_error *err)
{
    const char *location = path->location;
    const struct bg_metadata *table = import->table;
    struct bg_value *tuple = BG_ARENA_ARRAY(arena, struct bg_value, table->spec->field_count);
    struct bg_candidate file = {
        .import = import, .given = path->given, .worker = worker, .arena = arena, .record = out
    };
    bool is_open = false;
    bergy_status rc;

    *out = BG_DATA_FILE_INIT;
    out->path = bg_arena_strdup(arena, location);
    out->spec_id = table->spec->id;
    out->partition_type = table->partition_type;
    out->partition = tuple;
    BG_TRY(bg_allocated(tuple != NULL ? out->path : NULL, err));
    BG_TRY(bg_table_file_open_import(&file.opened, import->io, location, err));
    is_open = true;
    out->format = file.opened.format;
    BG_TRY(bg_table_file_check_import(&file.opened, err));
    BG_TRY(bg_table_file_columns(&file.opened, &file.scratch, &file.stored, err));
    BG_TRY(bg_candidate_columns(&file, err));
    *notes = file.notes;
    BG_TRY(bg_table_file_metrics(&file.opened, table->schema->type, import->mapping, arena,
                                 &out->metrics, err));
    BG_TRY(bg_candidate_partition(&file, tuple, err));
    BG_TRY(check_rows(&file, err));
    BG_TRY(find_missing_boxes(&file, err));
    BG_TRY(bg_metrics_modes_apply(import->modes, &out->metrics, arena, err));
done:
    if (rc != BERGY_OK && is_open) {
        bg_error_prefix(err, "cannot add %s", location);
    }
    bg_keyset_dispose(&file.present);
    bg_buf_dispose(&file.folders);
    bg_arena_dispose(&file.scratch);
    bg_table_file_close(&file.opened);
    return rc;
}
