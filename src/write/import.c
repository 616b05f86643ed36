/* The footer answers where it can; a column is read only where its statistics prove too little. */
#include "write/import.h"

#include "column/declared.h"
#include "column/validate.h"
#include "format/parquet/reader.h"
#include "schema/crs.h"
#include "schema/type_text.h"
#include "write/import_candidate.h"

static bergy_status check_shapes(const bergy_field *stored, const bergy_field *column,
                                 bergy_error *err)
{
    const struct bg_type *from = stored->type;
    bergy_status rc = BERGY_OK;

    if (column == NULL || !bg_type_is_geo(column->type) || from->kind == BERGY_KIND_BINARY ||
        from->kind == BERGY_KIND_UNKNOWN) {
        return BERGY_OK;
    }
    if (from->kind != column->type->kind || bg_type_edges(from) != bg_type_edges(column->type)) {
        rc = bg_fail(err, BERGY_INVALID,
                     "it is not WKB with the edges of the table's %s; append "
                     "the file instead",
                     bg_type_label(column->type).text);
    } else {
        rc = bg_crs_check(from, column->type, err);
    }
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "column '%s'", stored->name);
    }
    return rc;
}

static bool name_has_moved(const struct bg_type *siblings, int32_t id, const char *name)
{
    const bergy_field *field = siblings != NULL && siblings->kind == BERGY_KIND_STRUCT
                                   ? bg_type_child_by_name(siblings, bg_str_c(name), false)
                                   : NULL;
    return field != NULL && field->id != id;
}

/* Shapes are checked where their boxes are found. */
static bool may_not_fit(const struct bg_type *stored, const struct bg_type *type)
{
    if (bg_type_is_nested(type) || bg_type_is_geo(type) || stored->kind == BERGY_KIND_UNKNOWN) {
        return false;
    }
    return type->kind == BERGY_KIND_TIME || type->kind == BERGY_KIND_VARIANT ||
           !bg_type_can_promote(stored, type, 2);
}

/* A column that the table would not see, or would take for another, is rows lost silently. */
static bergy_status check_columns(struct bg_candidate *file, const struct bg_type *stored,
                                  const struct bg_type *current,
                                  const struct bg_name_mapping *mapping, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; bg_type_is_nested(stored) && i < stored->field_count; i++) {
        const bergy_field *field = &stored->fields[i];
        const struct bg_name_mapping *mapped =
            bg_name_mapping_child(mapping, bg_str_c(field->name));
        int32_t id = file->info->has_field_ids
                         ? field->id
                         : (mapped != NULL ? mapped->field_id : BG_NO_FIELD_ID);
        if (id > BG_MAX_FIELD_ID) {
            return bg_fail(err, BERGY_INVALID, "its column '%s' is another table's metadata",
                           field->name);
        }
        if (id == BG_NO_FIELD_ID) {
            return bg_fail(err, BERGY_INVALID, "the table has no column '%s'", field->name);
        }
        if (file->info->has_field_ids && stored->kind == BERGY_KIND_STRUCT &&
            !bg_ever_had_name(file->import->table, id, bg_str_c(field->name))) {
            return bg_fail(err, BERGY_INVALID,
                           "its column '%s' has field id %d, which is not that column's in the "
                           "table; append the file instead",
                           field->name, id);
        }
        if (name_has_moved(current, id, field->name)) {
            return bg_fail(
                err, BERGY_INVALID,
                "its '%s' is an earlier column of that name, and not the table's present "
                "one; append the file instead",
                field->name);
        }
        const bergy_field *column = bergy_schema_find_id(file->import->table->schema, id);
        if (column != NULL && may_not_fit(field->type, column->type)) {
            bg_buf_append(&file->doubtful, &id, sizeof id);
        }
        BG_TRY(check_shapes(field, column, err));
        file->has_unmarked_shapes |=
            column != NULL && bg_type_is_geo(column->type) && !file->info->has_shape_types;
        BG_TRY(bg_keyset_add(&file->present, bg_str_of(&id, sizeof id), NULL, err));
        BG_TRY(check_columns(file, field->type, column != NULL ? column->type : NULL, mapped, err));
    }
done:
    return rc;
}

static bergy_status admit_declared(void *context, const struct bg_column *column, bergy_error *err)
{
    size_t row;
    bergy_status rc = bg_column_check_declared(column, &row, err);
    for (size_t i = 0; rc == BERGY_OK && i < column->child_count; i++) {
        rc = admit_declared(context, &column->children[i], err);
    }
    return rc;
}

static bergy_status check_declared(const struct bg_candidate *file, bergy_error *err)
{
    const bergy_schema *schema = file->import->table->schema;
    for (size_t i = 0; i < schema->entry_count; i++) {
        const bergy_field *field = schema->entries[i].field;
        bergy_status rc = field->type->sql != BG_SQL_NONE && bg_candidate_has(file, field->id)
                              ? bg_candidate_read(file, field->id, admit_declared, NULL, err)
                              : BERGY_OK;
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "column '%s'", field->name);
            return rc;
        }
    }
    return BERGY_OK;
}

static bergy_status admit_values(void *context, const struct bg_column *batch, bergy_error *err)
{
    (void)context;
    return bg_column_validate(batch, err);
}

/* One value that its column cannot hold would make every scan of the table fail. */
static bergy_status check_doubtful(const struct bg_candidate *file, bergy_error *err)
{
    bergy_status rc = bg_buf_status(&file->doubtful, err);

    for (size_t i = 0; i < BG_BUF_COUNT(&file->doubtful, int32_t) && rc == BERGY_OK; i++) {
        rc = bg_candidate_read(file, BG_BUF_ITEMS(&file->doubtful, int32_t)[i], admit_values, NULL,
                               err);
    }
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

static bool has_partition_value(const struct bg_candidate *file, int32_t id)
{
    const struct bg_spec *spec = file->import->table->spec;
    bool found = false;
    for (size_t i = 0; i < spec->field_count; i++) {
        found |= spec->fields[i].source_id == id && spec->fields[i].transform.kind == BG_IDENTITY &&
                 !file->record->partition[i].is_null;
    }
    return found;
}

/* The reader itself refuses a null, or no column, where the table requires a value. */
static bergy_status check_required(const struct bg_candidate *file, bergy_error *err)
{
    const bergy_schema *schema = file->import->table->schema;
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < schema->entry_count && rc == BERGY_OK; i++) {
        const bergy_field *field = schema->entries[i].field;
        const struct bg_column_metrics *metrics = bg_data_file_column(file->record, field->id);
        if (field->required && (metrics == NULL || metrics->null_count != 0) &&
            !has_partition_value(file, field->id)) {
            rc = bg_candidate_read(file, field->id, admit_values, NULL, err);
        }
    }
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
}

bergy_status bg_import_file(const struct bg_import *import, const char *location,
                            struct bg_arena *arena, struct bg_data_file *out,
                            struct bg_import_notes *notes, bergy_error *err)
{
    const struct bg_metadata *table = import->table;
    struct bg_value *tuple = BG_ARENA_ARRAY(arena, struct bg_value, table->spec->field_count);
    struct bg_candidate file = { .import = import, .arena = arena, .record = out };
    struct bg_parquet_file *parquet = NULL;
    struct bg_input *input = NULL;
    bergy_status rc;

    *out = BG_DATA_FILE_INIT;
    out->path = bg_arena_strdup(arena, location);
    out->spec_id = table->spec->id;
    out->partition_type = table->partition_type;
    out->partition = tuple;
    BG_TRY(bg_allocated(tuple != NULL ? out->path : NULL, err));
    BG_TRY(bg_input_open(import->io, location, &input, err));
    BG_TRY(bg_parquet_open(input, &parquet, err));
    file.info = bg_parquet_info(parquet);
    BG_TRY(check_columns(&file, file.info->type, table->schema->type, import->mapping, err));
    *notes = (struct bg_import_notes){ !file.info->has_field_ids, file.has_unmarked_shapes };
    BG_TRY(bg_parquet_metrics(parquet, table->schema->type, import->mapping, arena, &out->metrics,
                              err));
    BG_TRY(bg_candidate_partition(&file, tuple, err));
    BG_TRY(check_doubtful(&file, err));
    BG_TRY(check_required(&file, err));
    BG_TRY(check_declared(&file, err));
    BG_TRY(find_missing_boxes(&file, err));
    BG_TRY(bg_metrics_modes_apply(import->modes, &out->metrics, arena, err));
done:
    if (rc != BERGY_OK && parquet != NULL) {
        bg_error_prefix(err, "cannot add %s", location);
    }
    bg_keyset_dispose(&file.present);
    bg_buf_dispose(&file.doubtful);
    bg_parquet_close(parquet);
    return rc;
}
