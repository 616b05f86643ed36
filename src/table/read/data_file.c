/* The public getters of data and delete files. */
#include "base/arguments.h"
#include "base/options.h"
#include "expr/stats.h"
#include "schema/value_handle.h"
#include "table/table.h"

const char *bergy_data_file_path(const bergy_data_file *file)
{
    if (file == NULL) {
        return NULL;
    }
    const struct bg_data_file *record = bg_data_file_of(file);
    return record->moved_path != NULL ? record->moved_path : record->path;
}

bergy_content bergy_data_file_content(const bergy_data_file *file)
{
    return file != NULL ? (bergy_content)bg_data_file_of(file)->content : BERGY_CONTENT_DATA;
}

const char *bergy_data_file_format(const bergy_data_file *file)
{
    static const char *const names[] = { "parquet", "avro", "orc", "puffin" };
    return file != NULL ? names[bg_data_file_of(file)->format] : NULL;
}

int64_t bergy_data_file_record_count(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->metrics.record_count : BG_UNSET;
}

int64_t bergy_data_file_size_bytes(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->metrics.size_bytes : BG_UNSET;
}

int64_t bergy_data_file_sequence_number(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->data_sequence_number : BG_UNSET;
}

int32_t bergy_data_file_spec_id(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->spec_id : BG_UNSET;
}

bergy_status bergy_data_file_partition_text(const bergy_data_file *file, const bergy_table *table,
                                            char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(file), BG_ARG(table), BG_OUT(out));
    const struct bg_data_file *record = bg_data_file_of(file);
    const struct bg_spec *spec = bg_metadata_spec(table->state.metadata, record->spec_id);
    struct bg_buf text = { 0 };

    *out = NULL;
    if (spec == NULL || spec->field_count != record->partition_type->field_count) {
        return bg_fail(err, BERGY_INVALID, "%s is not a file of this table", record->path);
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        bg_buf_printf(&text, "%s%s=", i > 0 ? "/" : "", spec->fields[i].name);
        bg_transform_format(&text, spec->fields[i].transform,
                            record->partition_type->fields[i].type, &record->partition[i]);
    }
    return bg_buf_finish_text(&text, out, err);
}

const char *bergy_data_file_recorded_path(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->path : NULL;
}

int32_t bergy_data_file_sort_order_id(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->sort_order_id : BG_UNSET;
}

int64_t bergy_data_file_first_row_id(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->first_row_id : BG_UNSET;
}

bergy_value bergy_data_file_partition(const bergy_data_file *file, size_t index)
{
    const struct bg_data_file *record = bg_data_file_of(file);
    if (file == NULL || index >= record->partition_type->field_count) {
        return BG_NO_VALUE;
    }
    return bg_value_handle(record->partition_type->fields[index].type, &record->partition[index]);
}

static void fill_bounds(const struct bg_column_metrics *column, const struct bg_type *type,
                        bergy_column_metrics *out)
{
    struct bg_value lower, upper;
    /* The bounds of shapes are corners, and not values of their type. */
    bool is_ordered = !bg_type_is_geo(type);
    bool has_lower =
        is_ordered && column->has_lower && bg_value_decode(type, column->lower, &lower);
    bool has_upper =
        is_ordered && column->has_upper && bg_value_decode(type, column->upper, &upper);

    if (bg_bounds_are_faulty(type, has_lower ? &lower : NULL, has_upper ? &upper : NULL)) {
        has_lower = has_upper = false;
    }
    out->lower = bg_value_handle(type, has_lower ? &lower : &BG_NULL_VALUE);
    out->upper = bg_value_handle(type, has_upper ? &upper : &BG_NULL_VALUE);
}

bool bergy_data_file_metrics(const bergy_data_file *file, const bergy_field *field,
                             bergy_column_metrics *out)
{
    const struct bg_data_file *record = bg_data_file_of(file);
    const struct bg_column_metrics *column =
        file != NULL && field != NULL ? bg_data_file_column(record, field->id) : NULL;
    struct bg_box box;

    if (column == NULL || out == NULL) {
        return false;
    }
    bergy_column_metrics filled = { .struct_size = sizeof filled,
                                    .size_bytes = column->size_bytes,
                                    .value_count = column->value_count,
                                    .null_count = column->null_count,
                                    .nan_count = column->nan_count };
    fill_bounds(column, field->type, &filled);
    if (bg_type_is_geo(field->type) && bg_file_box(record, field->id, &box)) {
        filled.has_box = 1;
        filled.xmin = box.xmin;
        filled.ymin = box.ymin;
        filled.xmax = box.xmax;
        filled.ymax = box.ymax;
    }
    bg_report_copy(&filled, out);
    return true;
}

static const void *bound_bytes(bool is_known, struct bg_str bound)
{
    if (!is_known) {
        return NULL;
    }
    return bound.len > 0 ? (const void *)bound.data : "";
}

bool bergy_data_file_metrics_at(const bergy_data_file *file, size_t index,
                                bergy_stored_metrics *out)
{
    const struct bg_data_file *record = bg_data_file_of(file);

    if (file == NULL || out == NULL || index >= record->metrics.column_count) {
        return false;
    }
    const struct bg_column_metrics *column = &record->metrics.columns[index];
    bergy_stored_metrics filled = { .struct_size = sizeof filled,
                                    .field_id = column->field_id,
                                    .size_bytes = column->size_bytes,
                                    .value_count = column->value_count,
                                    .null_count = column->null_count,
                                    .nan_count = column->nan_count,
                                    .lower = bound_bytes(column->has_lower, column->lower),
                                    .upper = bound_bytes(column->has_upper, column->upper),
                                    .lower_len = column->has_lower ? column->lower.len : 0,
                                    .upper_len = column->has_upper ? column->upper.len : 0 };
    bg_report_copy(&filled, out);
    return true;
}

int64_t bergy_data_file_split_offset(const bergy_data_file *file, size_t index)
{
    const struct bg_data_file *record = bg_data_file_of(file);
    return file != NULL && index < record->metrics.split_count
               ? record->metrics.split_offsets[index]
               : BG_UNSET;
}

int32_t bergy_data_file_equality_id(const bergy_data_file *file, size_t index)
{
    const struct bg_data_file *record = bg_data_file_of(file);
    return file != NULL && index < record->equality_id_count ? record->equality_ids[index]
                                                             : BG_UNSET;
}

const char *bergy_data_file_referenced_path(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->referenced_data_file : NULL;
}

int64_t bergy_data_file_content_offset(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->content_offset : BG_UNSET;
}

int64_t bergy_data_file_content_size_bytes(const bergy_data_file *file)
{
    return file != NULL ? bg_data_file_of(file)->content_size_bytes : BG_UNSET;
}
