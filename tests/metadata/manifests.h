/* Manifests written and shown in a line, for the tests of this folder. */
#ifndef TEST_MANIFESTS_H
#define TEST_MANIFESTS_H

#include "expr/filters.h"
#include "metadata/manifest_list.h"
#include "support/avro.h"

static inline struct bg_manifest_setup setup_of(int32_t format_version, const char *columns,
                                                const char *partition_by)
{
    const bergy_schema *schema = test_schema(columns);
    struct bg_spec *spec = BG_ARENA_NEW(test_arena(), struct bg_spec);
    assert_ok(bg_spec_parse(partition_by, schema, test_arena(), spec, &test_error));
    return (struct bg_manifest_setup){
        .format_version = format_version,
        .snapshot_id = 77,
        .schema = schema,
        .spec = spec,
        .partition_type = bg_spec_partition_type(spec, &schema, 1, test_arena()),
    };
}

/* `values` has the text of each partition value, or NULL for a null. */
static inline struct bg_data_file file_of(const struct bg_manifest_setup *setup, const char *path,
                                          int64_t rows, const char *const *values)
{
    const struct bg_type *type = setup->partition_type;
    struct bg_value *tuple = BG_ARENA_ARRAY(test_arena(), struct bg_value, type->field_count);
    struct bg_data_file file = BG_DATA_FILE_INIT;
    for (size_t i = 0; i < type->field_count; i++) {
        tuple[i] = value_of(type->fields[i].type, values != NULL ? values[i] : NULL);
    }
    file.path = path;
    file.partition_type = type;
    file.partition = tuple;
    file.metrics.record_count = rows;
    return file;
}

static inline struct bg_manifest_writer *new_writer(const struct bg_manifest_setup *setup)
{
    struct bg_manifest_writer *writer = NULL;
    assert_ok(bg_manifest_writer_new(test_io(), test_new_location(), setup, &writer, &test_error));
    return writer;
}

static inline struct bg_manifest finish(struct bg_manifest_writer *writer)
{
    struct bg_manifest manifest;
    assert_ok(bg_manifest_writer_finish(writer, test_arena(), &manifest, &test_error));
    bg_manifest_writer_free(writer);
    return manifest;
}

static inline struct bg_manifest manifest_of(const struct bg_manifest_setup *setup,
                                             const struct bg_data_file *files, size_t count)
{
    struct bg_manifest_writer *writer = new_writer(setup);
    for (size_t i = 0; i < count; i++) {
        assert_ok(bg_manifest_write_added(writer, &files[i], &test_error));
    }
    return finish(writer);
}

struct entries {
    struct bg_manifest_entry *items;
    size_t count;
};

static inline bergy_status read_entries(bergy_io *io, const struct bg_manifest *manifest,
                                        struct bg_manifest_request request, struct bg_arena *arena,
                                        struct entries *out)
{
    struct bg_manifest_reader *reader = NULL;
    const struct bg_manifest_entry *entry = NULL;
    struct bg_buf items = { 0 };
    bergy_status rc;

    *out = (struct entries){ 0 };
    BG_TRY(bg_manifest_reader_new(&reader, &test_error));
    BG_TRY(bg_manifest_reader_open(reader, io, manifest, &request, &test_error));
    while ((rc = bg_manifest_reader_next(reader, &entry, &test_error)) == BERGY_OK && entry) {
        struct bg_manifest_entry copy = *entry;
        BG_TRY(bg_data_file_copy(&entry->file, true, arena, &copy.file, &test_error));
        bg_buf_append(&items, &copy, sizeof copy);
    }
    BG_TRY(rc);
    out->count = BG_BUF_COUNT(&items, struct bg_manifest_entry);
    out->items = bg_arena_take(arena, &items);
    BG_TRY(bg_allocated(out->items, &test_error));
done:
    bg_buf_dispose(&items);
    bg_manifest_reader_free(reader);
    return rc;
}

static inline struct bg_manifest_request everything(const struct bg_type *partition_type)
{
    return (struct bg_manifest_request){ .partition_type = partition_type,
                                         .metrics = BG_METRICS_ALL,
                                         .with_deleted = true };
}

static inline struct entries entries_of(const struct bg_manifest *manifest,
                                        const struct bg_type *partition_type)
{
    struct entries entries;
    assert_ok(
        read_entries(test_io(), manifest, everything(partition_type), test_arena(), &entries));
    return entries;
}

static inline void append_hex(struct bg_buf *out, bool present, struct bg_str bytes)
{
    bg_buf_append_text(out, present ? " x" : " -");
    for (size_t i = 0; present && i < bytes.len; i++) {
        bg_buf_printf(out, "%02X", bytes.data[i]);
    }
}

/* All that a record says, apart from what is inherited. */
static inline const char *file_text(const struct bg_data_file *file)
{
    const struct bg_file_metrics *metrics = &file->metrics;
    struct bg_buf out = { 0 };
    bg_buf_printf(&out, "%s %d %d %lld %lld order %d of %s at %lld+%lld", file->path, file->content,
                  file->format, (long long)metrics->record_count, (long long)metrics->size_bytes,
                  file->content == BG_CONTENT_POSITION_DELETES ? -1 : file->sort_order_id,
                  file->referenced_data_file != NULL ? file->referenced_data_file : "-",
                  (long long)file->content_offset, (long long)file->content_size_bytes);
    append_hex(&out, true, file->key_metadata);
    for (size_t i = 0; i < file->partition_type->field_count; i++) {
        bg_value_to_json(&out, NULL, file->partition_type->fields[i].type, &file->partition[i]);
    }
    for (size_t i = 0; i < metrics->split_count; i++) {
        bg_buf_printf(&out, " split %lld", (long long)metrics->split_offsets[i]);
    }
    for (size_t i = 0; i < file->equality_id_count; i++) {
        bg_buf_printf(&out, " key %d", file->equality_ids[i]);
    }
    for (size_t i = 0; i < metrics->column_count; i++) {
        const struct bg_column_metrics *column = &metrics->columns[i];
        bg_buf_printf(&out, "; %d: %lld %lld %lld %lld", column->field_id,
                      (long long)column->size_bytes, (long long)column->value_count,
                      (long long)column->null_count, (long long)column->nan_count);
        append_hex(&out, column->has_lower, column->lower);
        append_hex(&out, column->has_upper, column->upper);
    }
    return test_text(&out);
}

#endif
