/* A file's record as JSON (REST catalog spec, "ContentFile"). */
#include <stdlib.h>

#include "metadata/manifest_fields.h"
#include "metadata/portable.h"

static const char *const CONTENTS[] = { "data", "position-deletes", "equality-deletes" };
/* As older servers spell them. */
static const char *const OLD_CONTENTS[] = { "DATA", "POSITION_DELETES", "EQUALITY_DELETES" };

enum metric {
    SIZES,
    VALUES,
    NULLS,
    NANS,
    LOWER,
    UPPER,
    METRIC_COUNT
};

static const char *const METRIC_KEYS[] = { "column-sizes",     "value-counts", "null-value-counts",
                                           "nan-value-counts", "lower-bounds", "upper-bounds" };

static int64_t *count_of(struct bg_column_metrics *column, enum metric metric)
{
    int64_t *counts[] = { &column->size_bytes, &column->value_count, &column->null_count,
                          &column->nan_count };
    return counts[metric];
}

static bool knows(struct bg_column_metrics *column, enum metric metric)
{
    if (metric >= LOWER) {
        return metric == LOWER ? column->has_lower : column->has_upper;
    }
    return *count_of(column, metric) >= 0;
}

/* A partition value of an unknown transform is kept as the bytes that were stored. */
static const struct bg_type *value_type(const struct bg_type *partition_type, size_t index)
{
    const struct bg_type *type = partition_type->fields[index].type;
    return type->kind == BERGY_KIND_UNKNOWN ? bg_type_of(BERGY_KIND_BINARY) : type;
}

static void put_bytes(struct bg_buf *out, const char *key, struct bg_str bytes)
{
    bg_value_to_json(out, key, bg_type_of(BERGY_KIND_BINARY), &(struct bg_value){ .s = bytes });
}

static void put_if_set(struct bg_buf *out, const char *key, int64_t value)
{
    if (value != BG_UNSET) {
        bg_json_put_int(out, key, value);
    }
}

static void put_metric(struct bg_buf *out, const struct bg_file_metrics *metrics,
                       enum metric metric)
{
    struct bg_column_metrics *end = metrics->columns + metrics->column_count;

    bg_json_begin_object(out, METRIC_KEYS[metric]);
    bg_json_begin_array(out, "keys");
    for (struct bg_column_metrics *column = metrics->columns; column < end; column++) {
        put_if_set(out, NULL, knows(column, metric) ? column->field_id : BG_UNSET);
    }
    bg_json_end_array(out);
    bg_json_begin_array(out, "values");
    for (struct bg_column_metrics *column = metrics->columns; column < end; column++) {
        if (knows(column, metric) && metric >= LOWER) {
            put_bytes(out, NULL, metric == LOWER ? column->lower : column->upper);
        } else if (knows(column, metric)) {
            bg_json_put_int(out, NULL, *count_of(column, metric));
        }
    }
    bg_json_end_array(out);
    bg_json_end_object(out);
}

static void put_lists(struct bg_buf *out, const struct bg_data_file *file)
{
    bg_json_begin_array(out, "partition");
    for (size_t i = 0; i < file->partition_type->field_count; i++) {
        bg_value_to_json(out, NULL, value_type(file->partition_type, i), &file->partition[i]);
    }
    bg_json_end_array(out);
    bg_json_begin_array(out, "split-offsets");
    for (size_t i = 0; i < file->metrics.split_count; i++) {
        bg_json_put_int(out, NULL, file->metrics.split_offsets[i]);
    }
    bg_json_end_array(out);
    if (file->equality_id_count > 0) {
        bg_json_begin_array(out, "equality-ids");
        for (size_t i = 0; i < file->equality_id_count; i++) {
            bg_json_put_int(out, NULL, file->equality_ids[i]);
        }
        bg_json_end_array(out);
    }
}

void bg_data_file_to_json(struct bg_buf *out, const char *key, const struct bg_data_file *file)
{
    bg_json_begin_object(out, key);
    bg_json_put_text(out, "content", CONTENTS[file->content]);
    bg_json_put_text(out, "file-path", file->path);
    bg_json_put_text(out, "file-format", bg_formats[file->format].name);
    bg_json_put_int(out, "spec-id", file->spec_id);
    bg_json_put_int(out, "file-size-in-bytes", file->metrics.size_bytes);
    bg_json_put_int(out, "record-count", file->metrics.record_count);
    put_lists(out, file);
    for (int metric = 0; file->metrics.column_count > 0 && metric < METRIC_COUNT; metric++) {
        put_metric(out, &file->metrics, (enum metric)metric);
    }
    /*
     * The key is a secret, so it is not written. That there is one is enough for the reader to
     * refuse the file.
     */
    if (file->key_metadata.len > 0) {
        bg_json_put_text(out, "key-metadata", "00");
    }
    if (file->referenced_data_file != NULL) {
        bg_json_put_text(out, "referenced-data-file", file->referenced_data_file);
    }
    put_if_set(out, "sort-order-id", file->sort_order_id);
    put_if_set(out, "first-row-id", file->first_row_id);
    put_if_set(out, "content-offset", file->content_offset);
    put_if_set(out, "content-size-in-bytes", file->content_size_bytes);
    put_if_set(out, "data-sequence-number", file->data_sequence_number);
    put_if_set(out, "file-sequence-number", file->file_sequence_number);
    bg_json_end_object(out);
}

static bergy_status malformed(const char *key, bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "'%s' is malformed", key);
}

static int find_word(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bg_str_is_fold(bg_str_c(word), words[i])) {
            return (int)i;
        }
    }
    return -1;
}

static bergy_status read_kinds(const struct bg_json *json, struct bg_data_file *file,
                               bergy_error *err)
{
    const char *content = "";
    const char *format = "";
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "content", BG_REQUIRED, &content, err));
    BG_TRY(bg_json_get_text(json, "file-format", BG_REQUIRED, &format, err));
    int content_index = BG_MAX(find_word(content, CONTENTS, BG_COUNT(CONTENTS)),
                               find_word(content, OLD_CONTENTS, BG_COUNT(OLD_CONTENTS)));
    if (content_index < 0 || !bg_format_named(bg_str_c(format), &file->format)) {
        return malformed(content_index < 0 ? "content" : "file-format", err);
    }
    file->content = (enum bg_content)content_index;
done:
    return rc;
}

static bergy_status read_scalars(const struct bg_json *json, struct bg_data_file *file,
                                 bergy_error *err)
{
    const struct {
        const char *key;
        enum bg_presence presence;
        int64_t *value;
    } numbers[] = {
        { "file-size-in-bytes", BG_REQUIRED, &file->metrics.size_bytes },
        { "record-count", BG_REQUIRED, &file->metrics.record_count },
        { "first-row-id", BG_OPTIONAL, &file->first_row_id },
        { "content-offset", BG_OPTIONAL, &file->content_offset },
        { "content-size-in-bytes", BG_OPTIONAL, &file->content_size_bytes },
        { "data-sequence-number", BG_OPTIONAL, &file->data_sequence_number },
        { "file-sequence-number", BG_OPTIONAL, &file->file_sequence_number },
    };
    const char *key = "";
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "file-path", BG_REQUIRED, &file->path, err));
    BG_TRY(bg_json_get_i32(json, "spec-id", BG_REQUIRED, &file->spec_id, err));
    BG_TRY(bg_json_get_i32(json, "sort-order-id", BG_OPTIONAL, &file->sort_order_id, err));
    BG_TRY(bg_json_get_text(json, "referenced-data-file", BG_OPTIONAL, &file->referenced_data_file,
                            err));
    BG_TRY(bg_json_get_text(json, "key-metadata", BG_OPTIONAL, &key, err));
    file->key_metadata = bg_str_c(key);
    for (size_t i = 0; i < BG_COUNT(numbers); i++) {
        BG_TRY(bg_json_get_i64(json, numbers[i].key, numbers[i].presence, numbers[i].value, err));
        BG_TRY(*numbers[i].value < BG_UNSET ? malformed(numbers[i].key, err) : BERGY_OK);
    }
done:
    return rc;
}

/* A list in the spec's order, or from older servers an object by field id. */
static bergy_status read_partition(const struct bg_json *json, struct bg_arena *arena,
                                   struct bg_data_file *file, bergy_error *err)
{
    const struct bg_type *type = file->partition_type;
    struct bg_value *values = BG_ARENA_ARRAY(arena, struct bg_value, type->field_count);
    bool is_list = bg_json_is(json, BG_JSON_ARRAY) && json->count == type->field_count;
    bergy_status rc;

    BG_TRY(bg_allocated(values, err));
    file->partition = values;
    if (type->field_count > 0 && !is_list && !bg_json_is(json, BG_JSON_OBJECT)) {
        return malformed("partition", err);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const char *id = is_list ? "" : bg_arena_printf(arena, "%d", type->fields[i].id);
        BG_TRY(bg_allocated(id, err));
        BG_TRY(bg_value_from_json(value_type(type, i),
                                  is_list ? &json->items[i] : bg_json_get(json, id), arena,
                                  &values[i], err));
    }
done:
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CORRUPT);
}

static bergy_status read_numbers(const struct bg_json *json, const char *key, int64_t max,
                                 struct bg_arena *arena, int64_t **out, size_t *count,
                                 bergy_error *err)
{
    const struct bg_json *list = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_kind(json, key, BG_OPTIONAL, BG_JSON_ARRAY, &list, err));
    *count = list != NULL ? list->count : 0;
    *out = BG_ARENA_ARRAY(arena, int64_t, *count);
    BG_TRY(bg_allocated(*out, err));
    for (size_t i = 0; i < *count; i++) {
        if (!bg_json_to_int(&list->items[i], &(*out)[i]) || (*out)[i] < 0 || (*out)[i] > max) {
            return malformed(key, err);
        }
    }
done:
    return rc;
}

static bergy_status read_lists(const struct bg_json *json, struct bg_arena *arena,
                               struct bg_data_file *file, bergy_error *err)
{
    int64_t *numbers = NULL;
    bergy_status rc;

    BG_TRY(read_numbers(json, "split-offsets", INT64_MAX, arena, &numbers,
                        &file->metrics.split_count, err));
    file->metrics.split_offsets = numbers;
    BG_TRY(read_numbers(json, "equality-ids", INT32_MAX, arena, &numbers, &file->equality_id_count,
                        err));
    int32_t *ids = BG_ARENA_ARRAY(arena, int32_t, file->equality_id_count);
    BG_TRY(bg_allocated(ids, err));
    for (size_t i = 0; i < file->equality_id_count; i++) {
        ids[i] = (int32_t)numbers[i];
    }
    file->equality_ids = ids;
done:
    return rc;
}

static bergy_status read_metric_value(const struct bg_json *json, enum metric metric,
                                      struct bg_arena *arena, struct bg_column_metrics *column,
                                      bergy_error *err)
{
    struct bg_value bound = BG_NULL_VALUE;
    if (metric < LOWER) {
        return bg_json_to_int(json, count_of(column, metric)) ? BERGY_OK
                                                              : malformed(METRIC_KEYS[metric], err);
    }
    bergy_status rc = bg_value_from_json(bg_type_of(BERGY_KIND_BINARY), json, arena, &bound, err);
    if (rc == BERGY_OK && !bound.is_null) {
        *(metric == LOWER ? &column->has_lower : &column->has_upper) = true;
        *(metric == LOWER ? &column->lower : &column->upper) = bound.s;
    }
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CORRUPT);
}

/* `ids` numbers the fields as `columns` does. */
static bergy_status read_metric(const struct bg_json *json, enum metric metric,
                                struct bg_arena *arena, struct bg_keyset *ids,
                                struct bg_buf *columns, bergy_error *err)
{
    const struct bg_json *values = bg_json_get(json, "values");
    int64_t *keys = NULL;
    size_t count = 0;
    bergy_status rc;

    BG_TRY(read_numbers(json, "keys", INT32_MAX, arena, &keys, &count, err));
    if (count > 0 && (!bg_json_is(values, BG_JSON_ARRAY) || values->count != count)) {
        return malformed(METRIC_KEYS[metric], err);
    }
    for (size_t i = 0; i < count; i++) {
        struct bg_column_metrics blank = { .field_id = (int32_t)keys[i],
                                           .size_bytes = BG_UNSET,
                                           .value_count = BG_UNSET,
                                           .null_count = BG_UNSET,
                                           .nan_count = BG_UNSET };
        size_t index = 0;
        BG_TRY(bg_keyset_add(ids, bg_str_of(&keys[i], sizeof keys[i]), &index, err));
        if (index == BG_BUF_COUNT(columns, struct bg_column_metrics)) {
            bg_buf_append(columns, &blank, sizeof blank);
        }
        BG_TRY(bg_buf_status(columns, err));
        BG_TRY(read_metric_value(&values->items[i], metric, arena,
                                 &BG_BUF_ITEMS(columns, struct bg_column_metrics)[index], err));
    }
done:
    return rc;
}

static bergy_status read_metrics(const struct bg_json *json, struct bg_arena *arena,
                                 struct bg_file_metrics *metrics, bergy_error *err)
{
    struct bg_keyset ids = { 0 };
    struct bg_buf columns = { 0 };
    bergy_status rc;

    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const struct bg_json *map = bg_json_get(json, METRIC_KEYS[metric]);
        BG_TRY(map != NULL ? read_metric(map, (enum metric)metric, arena, &ids, &columns, err)
                           : BERGY_OK);
    }
    metrics->column_count = ids.count;
    metrics->columns = bg_arena_take(arena, &columns);
    BG_TRY(bg_allocated(metrics->columns, err));
    qsort(metrics->columns, metrics->column_count, sizeof *metrics->columns,
          bg_column_metrics_compare);
done:
    bg_keyset_dispose(&ids);
    bg_buf_dispose(&columns);
    return rc;
}

bergy_status bg_data_file_from_json(const struct bg_json *json, const struct bg_metadata *table,
                                    struct bg_arena *arena, struct bg_data_file *out,
                                    bergy_error *err)
{
    bergy_status rc;

    *out = BG_DATA_FILE_INIT;
    BG_TRY(read_scalars(json, out, err));
    BG_TRY(read_kinds(json, out, err));
    out->partition_type = bg_metadata_partition_type(table, out->spec_id);
    if (out->partition_type == NULL) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "the table has no partition spec %d", out->spec_id));
    }
    BG_TRY(read_partition(bg_json_get(json, "partition"), arena, out, err));
    BG_TRY(read_lists(json, arena, out, err));
    BG_TRY(read_metrics(json, arena, &out->metrics, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the record of %s", out->path != NULL ? out->path : "a file");
    }
    return rc;
}
