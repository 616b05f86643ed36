/* The value of each column of the metadata tables. */
#include "scan/inspect/cells.h"

#include "base/utf8.h"
#include "column/build.h"
#include "encoding/base64.h"
#include "metadata/manifest_fields.h"

#define WKB_HEADER_BYTES 5
#define MAX_POINT_BYTES 32

static struct bg_value number(int64_t value)
{
    return (struct bg_value){ .i = value };
}

static struct bg_value number_unless(int64_t value, int64_t absent)
{
    return (struct bg_value){ .is_null = value == absent, .i = value };
}

static struct bg_value micros(int64_t millis)
{
    return number(BG_MAX(BG_MIN(millis, INT64_MAX / 1000), INT64_MIN / 1000) * 1000);
}

/* Null if it is not UTF-8, which Arrow's readers take on trust. */
static struct bg_value text_of(struct bg_str text)
{
    return (struct bg_value){ .is_null = !bg_utf8_is_valid(text), .s = text };
}

static struct bg_value text(const char *text)
{
    return text != NULL ? (struct bg_value){ .s = bg_str_c(text) } : BG_NULL_VALUE;
}

static struct bg_value bytes_unless_empty(struct bg_str bytes)
{
    return (struct bg_value){ .is_null = bytes.len == 0, .s = bytes };
}

static bergy_status put(struct bg_column *column, struct bg_value value, bergy_error *err)
{
    return bg_column_append(column, &value, err);
}

static bergy_status put_pair(struct bg_column *map, struct bg_value key, struct bg_value value,
                             bergy_error *err)
{
    bergy_status rc = put(&map->children[0], key, err);
    return rc == BERGY_OK ? put(&map->children[1], value, err) : rc;
}

static struct bg_value snapshot_value(enum bg_cell cell, const struct bg_snapshot *snapshot)
{
    switch (snapshot != NULL ? cell : BG_CELL_END) {
    case BG_CELL_PARENT_ID:
        return number_unless(snapshot->parent_id, BG_NO_SNAPSHOT);
    case BG_CELL_OPERATION:
        return text(snapshot->operation);
    case BG_CELL_MANIFEST_LIST:
        return text(snapshot->manifest_list != NULL ? snapshot->manifest_list : "");
    case BG_CELL_LATEST_SNAPSHOT_ID:
        return number(snapshot->id);
    case BG_CELL_LATEST_SCHEMA_ID:
        return number_unless(snapshot->schema_id, BG_UNSET);
    case BG_CELL_LATEST_SEQUENCE_NUMBER:
        return number(snapshot->sequence_number);
    default:
        return BG_NULL_VALUE;
    }
}

static struct bg_value history_value(enum bg_cell cell, const struct bg_subject *subject)
{
    switch (cell) {
    case BG_CELL_COMMITTED_AT:
    case BG_CELL_MADE_CURRENT_AT:
    case BG_CELL_TIMESTAMP:
        return micros(subject->timestamp_ms);
    case BG_CELL_SNAPSHOT_ID:
        return number(subject->snapshot_id);
    case BG_CELL_IS_CURRENT_ANCESTOR:
        return number(subject->is_current_ancestor);
    case BG_CELL_METADATA_FILE:
        return text(subject->metadata_file != NULL ? subject->metadata_file : "");
    case BG_CELL_REF_NAME:
        return text(subject->ref->name);
    case BG_CELL_REF_TYPE:
        return text(subject->ref->is_tag ? "TAG" : "BRANCH");
    case BG_CELL_MAX_REF_AGE:
        return number_unless(subject->ref->max_ref_age_ms, 0);
    case BG_CELL_MIN_SNAPSHOTS:
        return number_unless(subject->ref->min_snapshots_to_keep, 0);
    case BG_CELL_MAX_SNAPSHOT_AGE:
        return number_unless(subject->ref->max_snapshot_age_ms, 0);
    default:
        return snapshot_value(cell, subject->snapshot);
    }
}

static struct bg_value manifest_value(enum bg_cell cell, const struct bg_subject *subject)
{
    const struct bg_manifest *manifest = subject->manifest;
    int count = (int)cell - BG_CELL_EXISTING_DATA_FILES;
    switch (cell) {
    case BG_CELL_MANIFEST_CONTENT:
        return number(manifest->content);
    case BG_CELL_MANIFEST_PATH:
        return text(manifest->path);
    case BG_CELL_MANIFEST_LENGTH:
        return number(manifest->size_bytes);
    case BG_CELL_MANIFEST_SPEC_ID:
        return number(manifest->spec_id);
    case BG_CELL_ADDED_SNAPSHOT_ID:
        return number(manifest->added_snapshot_id);
    case BG_CELL_REFERENCE_SNAPSHOT_ID:
        return number(subject->snapshot->id);
    case BG_CELL_MANIFEST_KEY:
        return bytes_unless_empty(manifest->key_metadata);
    default:
        return number(count / BG_ENTRY_STATUS_COUNT == (int)manifest->content
                          ? manifest->file_counts[count % BG_ENTRY_STATUS_COUNT]
                          : 0);
    }
}

static struct bg_value totals_value(enum bg_cell cell, const struct bg_partition_totals *totals)
{
    const struct bg_snapshot *updater = totals->updated_by;
    int count = (int)cell - BG_CELL_DATA_RECORDS;
    switch (cell) {
    case BG_CELL_DATA_BYTES:
        return number((int64_t)totals->data_bytes);
    case BG_CELL_UPDATED_AT:
        return updater != NULL ? micros(updater->timestamp_ms) : BG_NULL_VALUE;
    case BG_CELL_UPDATED_SNAPSHOT_ID:
        return updater != NULL ? number(updater->id) : BG_NULL_VALUE;
    default:
        return number((int64_t)(count % 2 == 0 ? totals->records : totals->files)[count / 2]);
    }
}

static struct bg_value file_value(enum bg_cell cell, const struct bg_subject *subject)
{
    const struct bg_data_file *file = subject->file;
    switch (cell) {
    case BG_CELL_TARGET_PATH:
        return (struct bg_value){ .s = subject->target_path };
    case BG_CELL_POSITION:
        return number(subject->position);
    case BG_CELL_STATUS:
        return number(subject->status);
    case BG_CELL_SEQUENCE_NUMBER:
        return number(file->data_sequence_number);
    case BG_CELL_FILE_SEQUENCE_NUMBER:
        return number(file->file_sequence_number);
    case BG_CELL_CONTENT:
        return number(file->content);
    case BG_CELL_FORMAT:
    case BG_CELL_FORMAT_CODE:
        return text(bg_file_format_names[file->format]);
    case BG_CELL_SPEC_ID:
        return number(file->spec_id);
    case BG_CELL_RECORD_COUNT:
        return number(file->metrics.record_count);
    case BG_CELL_FILE_SIZE:
        return number(file->metrics.size_bytes);
    case BG_CELL_FILE_KEY:
        return bytes_unless_empty(file->key_metadata);
    case BG_CELL_SORT_ORDER_ID:
        return number_unless(file->sort_order_id, BG_UNSET);
    case BG_CELL_CONTENT_OFFSET:
        return number_unless(file->content_offset, BG_UNSET);
    case BG_CELL_CONTENT_SIZE:
        return number_unless(file->content_size_bytes, BG_UNSET);
    default:
        return text(file->path);
    }
}

static struct bg_value simple_value(enum bg_cell cell, const struct bg_subject *subject)
{
    if (cell < BG_CELL_MANIFEST_CONTENT) {
        return history_value(cell, subject);
    }
    if (cell < BG_CELL_DATA_RECORDS) {
        return manifest_value(cell, subject);
    }
    return cell < BG_CELL_TARGET_PATH ? totals_value(cell, subject->totals)
                                      : file_value(cell, subject);
}

static bergy_status put_summary(struct bg_column *map, const struct bg_snapshot *snapshot,
                                bergy_error *err)
{
    bergy_status rc;

    if (snapshot->summary.count == 0) {
        return put(map, BG_NULL_VALUE, err);
    }
    for (size_t i = 0; i < snapshot->summary.count; i++) {
        const bergy_property *pair = &snapshot->summary.items[i];
        if (strcmp(pair->key, "operation") != 0) {
            BG_TRY(put_pair(map, text(pair->key), text(pair->value), err));
        }
    }
    BG_TRY(bg_column_finish_row(map, err));
done:
    return rc;
}

/* Adds the text of a bound of the manifest's partition field `index`. */
static bergy_status put_partition_bound(struct bg_column *column, const struct bg_subject *subject,
                                        size_t index, bool is_upper, bergy_error *err)
{
    const struct bg_partition_summary *summary = &subject->manifest->summaries[index];
    const struct bg_spec *spec = bg_metadata_spec(subject->metadata, subject->manifest->spec_id);
    struct bg_buf spelt = { 0 };
    struct bg_value bound;
    bergy_status rc;

    if (spec == NULL || index >= spec->field_count ||
        !(is_upper ? summary->has_upper : summary->has_lower)) {
        return put(column, BG_NULL_VALUE, err);
    }
    const struct bg_type *type =
        bg_metadata_partition_type(subject->metadata, spec->id)->fields[index].type;
    if (!bg_value_decode(type, is_upper ? summary->upper : summary->lower, &bound)) {
        return put(column, BG_NULL_VALUE, err);
    }
    if (type->kind == BERGY_KIND_BINARY || type->kind == BERGY_KIND_FIXED) {
        bg_base64_encode(&spelt, bound.s);
    } else {
        bg_transform_format(&spelt, spec->fields[index].transform, type, &bound);
    }
    BG_TRY(bg_buf_status(&spelt, err));
    BG_TRY(put(column, text_of(bg_buf_view(&spelt)), err));
done:
    bg_buf_dispose(&spelt);
    return rc;
}

static bergy_status put_partition_summaries(struct bg_column *list,
                                            const struct bg_subject *subject, bergy_error *err)
{
    const struct bg_manifest *manifest = subject->manifest;
    struct bg_column *element = &list->children[0];
    bergy_status rc;

    for (size_t i = 0; manifest->summaries != NULL && i < manifest->summary_count; i++) {
        const struct bg_partition_summary *summary = &manifest->summaries[i];
        for (size_t c = 0; c < element->child_count; c++) {
            int32_t cell = element->type->fields[c].id;
            struct bg_column *column = &element->children[c];
            if (cell == BG_CELL_CONTAINS_NULL) {
                BG_TRY(put(column, number(summary->contains_null), err));
            } else if (cell == BG_CELL_CONTAINS_NAN) {
                BG_TRY(put(column,
                           summary->knows_nan ? number(summary->contains_nan) : BG_NULL_VALUE,
                           err));
            } else {
                BG_TRY(put_partition_bound(column, subject, i, cell == BG_CELL_SUMMARY_UPPER, err));
            }
        }
        BG_TRY(bg_column_finish_row(element, err));
    }
    BG_TRY(bg_column_finish_row(list, err));
done:
    return rc;
}

static bergy_status put_partition(struct bg_column *column, const struct bg_subject *subject,
                                  bergy_error *err)
{
    const struct bg_type *own = subject->file->partition_type;
    bergy_status rc;

    for (size_t i = 0; i < column->child_count; i++) {
        const bergy_field *shown =
            &subject->layout->partition->fields[column->type->fields[i].id - BG_CELL_LAST - 1];
        const bergy_field *field = bg_type_child_by_id(own, shown->id);
        bool known = field != NULL && field->type->kind != BERGY_KIND_UNKNOWN &&
                     field->type->kind == shown->type->kind;
        BG_TRY(put(&column->children[i],
                   known ? subject->file->partition[field - own->fields] : BG_NULL_VALUE, err));
    }
    BG_TRY(bg_column_finish_row(column, err));
done:
    return rc;
}

static bergy_status put_numbers(struct bg_column *list, enum bg_cell cell,
                                const struct bg_data_file *file, bergy_error *err)
{
    bool are_ids = cell == BG_CELL_EQUALITY_IDS;
    size_t count = are_ids ? file->equality_id_count : file->metrics.split_count;
    bergy_status rc;

    for (size_t i = 0; i < count; i++) {
        BG_TRY(put(&list->children[0],
                   number(are_ids ? file->equality_ids[i] : file->metrics.split_offsets[i]), err));
    }
    BG_TRY(count > 0 ? bg_column_finish_row(list, err) : put(list, BG_NULL_VALUE, err));
done:
    return rc;
}

/* `column` may be NULL. Bounds are left as bytes. */
static struct bg_value metric_value(const struct bg_column_metrics *column, enum bg_metric metric)
{
    switch (column != NULL ? metric : BG_METRIC_COUNT) {
    case BG_METRIC_SIZE:
        return number_unless(column->size_bytes, BG_UNSET);
    case BG_METRIC_VALUES:
        return number_unless(column->value_count, BG_UNSET);
    case BG_METRIC_NULLS:
        return number_unless(column->null_count, BG_UNSET);
    case BG_METRIC_NANS:
        return number_unless(column->nan_count, BG_UNSET);
    case BG_METRIC_LOWER:
        return (struct bg_value){ .is_null = !column->has_lower, .s = column->lower };
    case BG_METRIC_UPPER:
        return (struct bg_value){ .is_null = !column->has_upper, .s = column->upper };
    default:
        return BG_NULL_VALUE;
    }
}

static bergy_status put_metric_map(struct bg_column *map, enum bg_metric metric,
                                   const struct bg_file_metrics *metrics, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < metrics->column_count; i++) {
        struct bg_value value = metric_value(&metrics->columns[i], metric);
        if (!value.is_null) {
            BG_TRY(put_pair(map, number(metrics->columns[i].field_id), value, err));
        }
    }
    BG_TRY(bg_column_finish_row(map, err));
done:
    return rc;
}

/* A geospatial bound is the bare coordinates of a corner, which the column holds as a WKB point. */
static bergy_status put_corner(struct bg_column *column, struct bg_str corner, bergy_error *err)
{
    static const int32_t point_codes[] = { [2] = 1, [3] = 1001, [4] = 3001 };
    uint8_t point[WKB_HEADER_BYTES + MAX_POINT_BYTES] = { 1 };
    if (corner.len % sizeof(double) != 0 || corner.len < 2 * sizeof(double) ||
        corner.len > MAX_POINT_BYTES) {
        return put(column, BG_NULL_VALUE, err);
    }
    bg_store_i32(point + 1, point_codes[corner.len / sizeof(double)]);
    bg_copy(point + WKB_HEADER_BYTES, corner.data, corner.len);
    return put(column, (struct bg_value){ .s = bg_str_of(point, WKB_HEADER_BYTES + corner.len) },
               err);
}

/* A bound that is no value of its type, as one that was cut short may be, is shown as null. */
static bergy_status put_bound(struct bg_column *column, struct bg_str bytes, bergy_error *err)
{
    const struct bg_type *type = column->type;
    struct bg_value value;
    if (bg_type_is_geo(type)) {
        return put_corner(column, bytes, err);
    }
    if (!bg_type_is_primitive(type) || type->kind == BERGY_KIND_UNKNOWN ||
        (type->rep == BG_REP_FIXED && bytes.len != (size_t)type->width) ||
        !bg_value_decode(type, bytes, &value)) {
        return put(column, BG_NULL_VALUE, err);
    }
    return put(column, type->kind == BERGY_KIND_STRING ? text_of(value.s) : value, err);
}

static bergy_status put_readable(struct bg_column *readable, const struct bg_subject *subject,
                                 bergy_error *err)
{
    const bergy_field *sources = subject->metadata->schema->type->fields;
    int32_t first_id = subject->layout->first_readable_id;
    bergy_status rc;

    for (size_t i = 0; i < readable->child_count; i++) {
        struct bg_column *column = &readable->children[i];
        const struct bg_column_metrics *metrics = bg_data_file_column(
            subject->file, sources[(readable->type->fields[i].id - first_id) / BG_READABLE_IDS].id);
        for (size_t m = 0; m < column->child_count; m++) {
            enum bg_metric metric =
                (enum bg_metric)((column->type->fields[m].id - first_id) % BG_READABLE_IDS);
            struct bg_value value = metric_value(metrics, metric);
            BG_TRY(metric >= BG_METRIC_LOWER && !value.is_null
                       ? put_bound(&column->children[m], value.s, err)
                       : put(&column->children[m], value, err));
        }
        BG_TRY(bg_column_finish_row(column, err));
    }
    BG_TRY(bg_column_finish_row(readable, err));
done:
    return rc;
}

/* Copies a value to a column that may have only some of its fields. */
static bergy_status put_selected(struct bg_column *column, const struct bg_column *from, size_t row,
                                 bergy_error *err)
{
    bergy_status rc;

    if (from == NULL || bg_column_is_null(from, row)) {
        return put(column, BG_NULL_VALUE, err);
    }
    if (!bg_type_is_nested(from->type)) {
        return bg_column_append_rows(column, from, row, 1, err);
    }
    bool is_struct = from->type->kind == BERGY_KIND_STRUCT;
    size_t start = is_struct ? row : (size_t)bg_column_offsets(from)[row];
    size_t end = is_struct ? row + 1 : (size_t)bg_column_offsets(from)[row + 1];
    for (size_t i = 0; i < column->child_count; i++) {
        const bergy_field *field = bg_type_child_by_id(from->type, column->type->fields[i].id);
        for (size_t at = start; at < end; at++) {
            BG_TRY(put_selected(&column->children[i], &from->children[field - from->type->fields],
                                at, err));
        }
    }
    BG_TRY(bg_column_finish_row(column, err));
done:
    return rc;
}

static bergy_status put_cell(struct bg_column *column, enum bg_cell cell,
                             const struct bg_subject *subject, bergy_error *err)
{
    if (bg_type_is_primitive(column->type)) {
        return put(column, simple_value(cell, subject), err);
    }
    switch (cell) {
    case BG_CELL_SUMMARY:
        return put_summary(column, subject->snapshot, err);
    case BG_CELL_SUMMARIES:
        return put_partition_summaries(column, subject, err);
    case BG_CELL_ROW:
        return put_selected(column, subject->rows, subject->row, err);
    case BG_CELL_DATA_FILE:
        return bg_cells_append(column, subject, err);
    case BG_CELL_PARTITION:
        return put_partition(column, subject, err);
    case BG_CELL_SPLIT_OFFSETS:
    case BG_CELL_EQUALITY_IDS:
        return put_numbers(column, cell, subject->file, err);
    case BG_CELL_READABLE_METRICS:
        return put_readable(column, subject, err);
    default:
        return put_metric_map(column, (enum bg_metric)(cell - BG_CELL_COLUMN_SIZES),
                              &subject->file->metrics, err);
    }
}

bergy_status bg_cells_append(struct bg_column *batch, const struct bg_subject *subject,
                             bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < batch->child_count; i++) {
        BG_TRY(
            put_cell(&batch->children[i], (enum bg_cell)batch->type->fields[i].id, subject, err));
    }
    BG_TRY(bg_column_finish_row(batch, err));
done:
    return rc;
}
