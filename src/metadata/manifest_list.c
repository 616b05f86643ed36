#include "metadata/manifest_list.h"

#include "base/number.h"
#include "format/avro/container.h"
#include "metadata/avro_fields.h"
#include "metadata/table_metadata.h"

/* Indices into LIST_FIELDS, which are in the order in which we write them. */
enum {
    PATH,
    LENGTH,
    SPEC_ID,
    CONTENT,
    SEQUENCE_NUMBER,
    MIN_SEQUENCE_NUMBER,
    SNAPSHOT_ID,
    FILE_COUNTS,
    ROW_COUNTS = FILE_COUNTS + BG_ENTRY_STATUS_COUNT,
    PARTITIONS = ROW_COUNTS + BG_ENTRY_STATUS_COUNT,
    KEY_METADATA,
    FIRST_ROW_ID,
    LIST_FIELD_COUNT
};

static const struct bg_known_field LIST_FIELDS[LIST_FIELD_COUNT] = {
    { 500, "manifest_path", BG_SHAPE_STRING, BG_ALWAYS, BG_ALWAYS, 0 },
    { 501, "manifest_length", BG_SHAPE_LONG, BG_ALWAYS, BG_ALWAYS, 0 },
    { 502, "partition_spec_id", BG_SHAPE_INT, BG_ALWAYS, BG_ALWAYS, 0 },
    { 517, "content", BG_SHAPE_INT, BG_FROM_V2, BG_FROM_V2, 0 },
    { 515, "sequence_number", BG_SHAPE_LONG, BG_FROM_V2, BG_FROM_V2, 0 },
    { 516, "min_sequence_number", BG_SHAPE_LONG, BG_FROM_V2, BG_FROM_V2, 0 },
    { 503, "added_snapshot_id", BG_SHAPE_LONG, BG_ALWAYS, BG_ALWAYS, 0 },
    { 504, "added_files_count", BG_SHAPE_INT, BG_ALWAYS, BG_FROM_V2, 0 },
    { 505, "existing_files_count", BG_SHAPE_INT, BG_ALWAYS, BG_FROM_V2, 0 },
    { 506, "deleted_files_count", BG_SHAPE_INT, BG_ALWAYS, BG_FROM_V2, 0 },
    { 512, "added_rows_count", BG_SHAPE_LONG, BG_ALWAYS, BG_FROM_V2, 0 },
    { 513, "existing_rows_count", BG_SHAPE_LONG, BG_ALWAYS, BG_FROM_V2, 0 },
    { 514, "deleted_rows_count", BG_SHAPE_LONG, BG_ALWAYS, BG_FROM_V2, 0 },
    { 507, "partitions", BG_SHAPE_RECORDS, BG_ALWAYS, 0, 508 },
    { 519, "key_metadata", BG_SHAPE_BYTES, BG_ALWAYS, 0, 0 },
    { 520, "first_row_id", BG_SHAPE_LONG, BG_IN_V3, 0, 0 },
};

static const enum bg_entry_status COUNT_ORDER[] = { BG_ENTRY_ADDED, BG_ENTRY_EXISTING,
                                                    BG_ENTRY_DELETED };

enum {
    CONTAINS_NULL,
    CONTAINS_NAN,
    LOWER_BOUND,
    UPPER_BOUND,
    SUMMARY_FIELD_COUNT
};

static const struct bg_known_field SUMMARY_FIELDS[SUMMARY_FIELD_COUNT] = {
    { 509, "contains_null", BG_SHAPE_BOOLEAN, BG_ALWAYS, BG_ALWAYS, 0 },
    { 518, "contains_nan", BG_SHAPE_BOOLEAN, BG_ALWAYS, 0, 0 },
    { 510, "lower_bound", BG_SHAPE_BYTES, BG_ALWAYS, 0, 0 },
    { 511, "upper_bound", BG_SHAPE_BYTES, BG_ALWAYS, 0, 0 },
};

static const struct bg_known_record LIST = { "manifest_file", LIST_FIELDS, LIST_FIELD_COUNT };
static const struct bg_known_record SUMMARY = { "r508", SUMMARY_FIELDS, SUMMARY_FIELD_COUNT };

/* A record's fields, by their index among the known ones. Null is BG_UNSET, or no `data`. */
struct raw_record {
    int64_t numbers[LIST_FIELD_COUNT];
    struct bg_str strings[LIST_FIELD_COUNT];
    const struct bg_avro_type *summaries_type; /* Their bytes are among the strings. */
};

static void read_record(struct bg_cursor *cursor, const struct bg_known_record *known,
                        const struct bg_avro_type *record, struct raw_record *out)
{
    for (size_t i = 0; i < known->field_count; i++) {
        out->numbers[i] = BG_UNSET;
        out->strings[i] = (struct bg_str){ 0 };
    }
    for (size_t i = 0; i < record->field_count; i++) {
        const struct bg_avro_field *field = &record->fields[i];
        if (!bg_avro_present(cursor, field)) {
            continue;
        }
        const uint8_t *start = cursor->at;
        size_t index = bg_known_index(known, field);
        if (index == known->field_count) {
            bg_avro_skip(cursor, field->type);
        } else if (bg_avro_is_integer(field->type)) {
            out->numbers[index] = bg_avro_long(cursor);
        } else if (bg_avro_is_bytes(field->type)) {
            out->strings[index] = bg_avro_bytes(cursor);
        } else if (field->type->kind == BG_AVRO_BOOLEAN) {
            out->numbers[index] = bg_cursor_u8(cursor);
        } else {
            bg_avro_skip(cursor, field->type);
            out->strings[index] = bg_str_of(start, (size_t)(cursor->at - start));
            out->summaries_type = field->type;
        }
    }
}

static bergy_status keep(struct bg_arena *arena, struct bg_str *str, bergy_error *err)
{
    str->data = bg_arena_copy(arena, str->data, str->len);
    return bg_allocated(str->data, err);
}

static bergy_status read_summaries(struct bg_str bytes, const struct bg_avro_type *array,
                                   struct bg_arena *arena, struct bg_manifest *out,
                                   bergy_error *err)
{
    struct bg_buf summaries = { 0 };
    struct raw_record raw;
    struct bg_avro_items items;
    bergy_status rc;

    BG_TRY(bg_known_check(&SUMMARY, array->fields[0].type, err));
    BG_TRY(keep(arena, &bytes, err));
    struct bg_cursor cursor = bg_cursor_of(bytes);
    while ((items = bg_avro_next_items(&cursor, array)).count > 0) {
        for (; items.count > 0; items.count--) {
            if (!bg_avro_present(&cursor, &array->fields[0])) {
                goto done; /* One unknown summary leaves them all unknown. */
            }
            read_record(&cursor, &SUMMARY, array->fields[0].type, &raw);
            struct bg_partition_summary summary = {
                .contains_null = raw.numbers[CONTAINS_NULL] != 0,
                .knows_nan = raw.numbers[CONTAINS_NAN] != BG_UNSET,
                .contains_nan = raw.numbers[CONTAINS_NAN] > 0,
                .has_lower = raw.strings[LOWER_BOUND].data != NULL,
                .has_upper = raw.strings[UPPER_BOUND].data != NULL,
                .lower = raw.strings[LOWER_BOUND],
                .upper = raw.strings[UPPER_BOUND],
            };
            bg_buf_append(&summaries, &summary, sizeof summary);
        }
    }
    if (cursor.failed) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "a partition summary is malformed"));
    }
    out->summary_count = BG_BUF_COUNT(&summaries, struct bg_partition_summary);
    out->summaries = bg_arena_take(arena, &summaries);
    BG_TRY(bg_allocated(out->summaries, err));
done:
    bg_buf_dispose(&summaries);
    return rc;
}

static bergy_status describe(const struct raw_record *raw, struct bg_arena *arena,
                             struct bg_manifest *out, bergy_error *err)
{
    const int64_t *numbers = raw->numbers;
    struct bg_str path = raw->strings[PATH];
    int64_t content = numbers[CONTENT] == BG_UNSET ? BG_MANIFEST_DATA : numbers[CONTENT];
    bergy_status rc;

    if (path.len == 0 || memchr(path.data, 0, path.len) != NULL || numbers[SPEC_ID] < 0 ||
        numbers[SPEC_ID] > INT32_MAX || content < 0 || content > BG_MANIFEST_DELETES) {
        return bg_fail(err, BERGY_CORRUPT, "a manifest's path, spec id or content is malformed");
    }
    BG_TRY(keep(arena, &path, err));
    *out = (struct bg_manifest){
        .path = (const char *)path.data,
        .size_bytes = numbers[LENGTH],
        .spec_id = (int32_t)numbers[SPEC_ID],
        .content = (enum bg_manifest_content)content,
        .added_snapshot_id = numbers[SNAPSHOT_ID],
        .sequence_number = BG_MAX(numbers[SEQUENCE_NUMBER], 0),
        .min_sequence_number = BG_MAX(numbers[MIN_SEQUENCE_NUMBER], 0),
        .key_metadata = raw->strings[KEY_METADATA],
        .first_row_id = BG_MAX(numbers[FIRST_ROW_ID], BG_UNSET),
    };
    for (size_t i = 0; i < BG_ENTRY_STATUS_COUNT; i++) {
        int64_t files = numbers[FILE_COUNTS + i];
        out->file_counts[COUNT_ORDER[i]] = files >= 0 && files <= INT32_MAX ? files : BG_UNSET;
        out->row_counts[COUNT_ORDER[i]] = BG_MAX(numbers[ROW_COUNTS + i], BG_UNSET);
    }
    BG_TRY(keep(arena, &out->key_metadata, err));
    if (raw->strings[PARTITIONS].data != NULL) {
        BG_TRY(read_summaries(raw->strings[PARTITIONS], raw->summaries_type, arena, out, err));
    }
done:
    return rc;
}

bergy_status bg_manifest_list_read(bergy_io *io, const char *location, struct bg_arena *arena,
                                   struct bg_manifest_list *out, bergy_error *err)
{
    struct bg_input *input = NULL;
    struct bg_avro_file file = { 0 };
    struct bg_arena schema_arena = { 0 };
    struct bg_buf manifests = { 0 };
    const struct bg_avro_type *schema = NULL;
    struct raw_record raw = { 0 };
    struct bg_manifest manifest;
    bool found = false;
    bergy_status rc;

    *out = (struct bg_manifest_list){ 0 };
    BG_TRY(bg_input_open(io, location, &input, err));
    BG_TRY(bg_avro_file_open(&file, input, err));
    BG_TRY(bg_avro_file_schema(&file, &schema_arena, &schema, err));
    BG_TRY(bg_known_check(&LIST, schema, err));
    BG_TRY(bg_avro_file_next(&file, &found, err));
    while (found) {
        read_record(&file.block, &LIST, schema, &raw);
        BG_TRY(bg_avro_file_check(&file, err));
        BG_TRY(describe(&raw, arena, &manifest, err));
        bg_buf_append(&manifests, &manifest, sizeof manifest);
        BG_TRY(bg_avro_file_next(&file, &found, err));
    }
    size_t count = BG_BUF_COUNT(&manifests, struct bg_manifest);
    out->items = bg_arena_take(arena, &manifests);
    BG_TRY(bg_allocated(out->items, err));
    out->count = count;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read the manifest list %s", location);
    }
    bg_buf_dispose(&manifests);
    bg_arena_dispose(&schema_arena);
    bg_avro_file_dispose(&file);
    bg_input_close(input);
    return rc;
}

/*
 * Reads a manifest to learn its counts, the snapshot that added it if its entries tell, and the
 * spec id in its header if `spec_id` is not NULL.
 */
static bergy_status survey(bergy_io *io, struct bg_manifest *manifest, int64_t *spec_id,
                           bergy_error *err)
{
    struct bg_manifest_reader *reader = NULL;
    const struct bg_manifest_request request = { .with_deleted = true };
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    BG_TRY(bg_manifest_reader_new(&reader, err));
    BG_TRY(bg_manifest_reader_open(reader, io, manifest, &request, err));
    struct bg_str id = bg_manifest_reader_header(reader, "partition-spec-id");
    if (spec_id != NULL && id.len > 0 &&
        (!bg_parse_int(id, spec_id) || *spec_id < 0 || *spec_id > INT32_MAX)) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "the manifest %s has a malformed partition-spec-id",
                       manifest->path));
    }
    memset(manifest->file_counts, 0, sizeof manifest->file_counts);
    memset(manifest->row_counts, 0, sizeof manifest->row_counts);
    BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    while (entry != NULL) {
        int64_t *rows = &manifest->row_counts[entry->status];
        manifest->file_counts[entry->status]++;
        if (__builtin_add_overflow(*rows, BG_MAX(entry->file.metrics.record_count, 0), rows)) {
            BG_TRY(bg_fail(err, BERGY_CORRUPT, "the manifest %s has too many rows to count",
                           manifest->path));
        }
        if (entry->status != BG_ENTRY_EXISTING) {
            manifest->added_snapshot_id = entry->snapshot_id;
        }
        BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    }
done:
    bg_manifest_reader_free(reader);
    return rc;
}

static bergy_status describe_inline(bergy_io *io, const char *path, int64_t snapshot_id,
                                    struct bg_arena *arena, struct bg_manifest *out,
                                    bergy_error *err)
{
    struct bg_input *input = NULL;
    int64_t spec_id = 0;
    bergy_status rc;

    *out = (struct bg_manifest){ .path = bg_arena_strdup(arena, path),
                                 .added_snapshot_id = snapshot_id,
                                 .first_row_id = BG_UNSET };
    BG_TRY(bg_allocated(out->path, err));
    BG_TRY(bg_input_open(io, path, &input, err));
    out->size_bytes = (int64_t)bg_input_size(input);
    BG_TRY(survey(io, out, &spec_id, err));
    out->spec_id = (int32_t)spec_id;
done:
    bg_input_close(input);
    return rc;
}

bergy_status bg_snapshot_manifests(const struct bg_snapshot *snapshot, bergy_io *io,
                                   struct bg_arena *arena, struct bg_manifest_list *out,
                                   bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_manifest_list){ 0 };
    if (snapshot == NULL) {
        return BERGY_OK;
    }
    if (snapshot->key_id != NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED, "the manifest list of snapshot %lld is encrypted",
                       (long long)snapshot->id);
    }
    if (snapshot->manifest_list != NULL) {
        return bg_manifest_list_read(io, snapshot->manifest_list, arena, out, err);
    }
    struct bg_manifest *items = BG_ARENA_ARRAY(arena, struct bg_manifest, snapshot->manifest_count);
    BG_TRY(bg_allocated(items, err));
    for (size_t i = 0; i < snapshot->manifest_count; i++) {
        BG_TRY(describe_inline(io, snapshot->manifests[i], snapshot->id, arena, &items[i], err));
    }
    *out = (struct bg_manifest_list){ items, snapshot->manifest_count };
done:
    return rc;
}

static bergy_status open_list(struct bg_avro_writer *writer, bergy_io *io, const char *location,
                              const struct bg_manifest_list_setup *setup, bergy_error *err)
{
    enum {
        INNER,
        SCHEMA,
        SNAPSHOT,
        PARENT,
        VERSION,
        SEQUENCE,
        ROW_ID,
        TEXT_COUNT
    };
    struct bg_buf texts[TEXT_COUNT] = { 0 };
    bool has_parent = setup->parent_snapshot_id != BG_UNSET;
    bergy_status rc;

    bg_known_append_schema(&texts[INNER], &SUMMARY, setup->format_version, (struct bg_str){ 0 });
    bg_known_append_schema(&texts[SCHEMA], &LIST, setup->format_version,
                           bg_buf_view(&texts[INNER]));
    bg_format_int(&texts[SNAPSHOT], setup->snapshot_id);
    bg_format_int(&texts[PARENT], setup->parent_snapshot_id);
    bg_format_int(&texts[VERSION], setup->format_version);
    bg_format_int(&texts[SEQUENCE], setup->sequence_number);
    bg_format_int(&texts[ROW_ID], setup->first_row_id);
    /* Formats 2 and 3 each add one key. */
    const bergy_property header[] = {
        { "avro.schema", bg_buf_text(&texts[SCHEMA]) },
        { "snapshot-id", bg_buf_text(&texts[SNAPSHOT]) },
        { "parent-snapshot-id", has_parent ? bg_buf_text(&texts[PARENT]) : "null" },
        { "format-version", bg_buf_text(&texts[VERSION]) },
        { "sequence-number", bg_buf_text(&texts[SEQUENCE]) },
        { "first-row-id", bg_buf_text(&texts[ROW_ID]) },
    };
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        BG_TRY(bg_buf_status(&texts[i], err));
    }
    bergy_properties keys = { header, BG_COUNT(header) - (size_t)(3 - setup->format_version) };
    BG_TRY(bg_avro_writer_open(writer, io, location, keys, setup->properties, err));
done:
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        bg_buf_dispose(&texts[i]);
    }
    return rc;
}

static void put_summaries(struct bg_buf *out, const struct bg_manifest *manifest)
{
    if (!bg_avro_put_present(out, manifest->summaries != NULL)) {
        return;
    }
    if (manifest->summary_count > 0) {
        bg_buf_append_zigzag(out, (int64_t)manifest->summary_count);
    }
    for (size_t i = 0; i < manifest->summary_count; i++) {
        const struct bg_partition_summary *summary = &manifest->summaries[i];
        bg_buf_append_byte(out, summary->contains_null);
        if (bg_avro_put_present(out, summary->knows_nan)) {
            bg_buf_append_byte(out, summary->contains_nan);
        }
        bg_avro_put_optional_bytes(out, summary->has_lower, summary->lower);
        bg_avro_put_optional_bytes(out, summary->has_upper, summary->upper);
    }
    bg_buf_append_zigzag(out, 0);
}

static void put_counts(struct bg_buf *out, int32_t version, const int64_t *counts)
{
    for (size_t i = 0; i < BG_ENTRY_STATUS_COUNT; i++) {
        int64_t count = counts[COUNT_ORDER[i]];
        if (version >= 2 || bg_avro_put_present(out, count >= 0)) {
            bg_buf_append_zigzag(out, count);
        }
    }
}

static void put_manifest(struct bg_buf *out, int32_t version, const struct bg_manifest *manifest)
{
    bg_avro_put_bytes(out, bg_str_c(manifest->path));
    bg_buf_append_zigzag(out, manifest->size_bytes);
    bg_buf_append_zigzag(out, manifest->spec_id);
    if (version >= 2) {
        bg_buf_append_zigzag(out, manifest->content);
        bg_buf_append_zigzag(out, manifest->sequence_number);
        bg_buf_append_zigzag(out, manifest->min_sequence_number);
    }
    bg_buf_append_zigzag(out, manifest->added_snapshot_id);
    put_counts(out, version, manifest->file_counts);
    put_counts(out, version, manifest->row_counts);
    put_summaries(out, manifest);
    bg_avro_put_optional_bytes(out, manifest->key_metadata.len > 0, manifest->key_metadata);
    if (version >= 3) {
        bool has_ids = manifest->content == BG_MANIFEST_DATA;
        bg_avro_put_optional_long(out, has_ids, manifest->first_row_id);
    }
}

static bool knows_counts(const struct bg_manifest *manifest)
{
    for (size_t i = 0; i < BG_ENTRY_STATUS_COUNT; i++) {
        if (manifest->file_counts[i] < 0 || manifest->row_counts[i] < 0) {
            return false;
        }
    }
    return true;
}

/* Fills in what a manifest leaves to its list. */
static bergy_status complete(struct bg_manifest *manifest, bergy_io *io,
                             const struct bg_manifest_list_setup *setup, int64_t *next_row_id,
                             bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (setup->format_version == 1) {
        return manifest->content == BG_MANIFEST_DATA
                   ? BERGY_OK
                   : bg_fail(err, BERGY_INVALID, "format 1 has no delete files");
    }
    if (manifest->sequence_number == BG_UNSET) {
        manifest->sequence_number = setup->sequence_number;
    }
    if (manifest->min_sequence_number == BG_UNSET) {
        manifest->min_sequence_number = manifest->sequence_number;
    }
    if (!knows_counts(manifest)) {
        BG_TRY(survey(io, manifest, NULL, err));
    }
    if (setup->format_version >= 3 && manifest->content == BG_MANIFEST_DATA &&
        manifest->first_row_id == BG_UNSET) {
        const int64_t *rows = manifest->row_counts;
        manifest->first_row_id = *next_row_id;
        if (__builtin_add_overflow(*next_row_id, rows[BG_ENTRY_ADDED], next_row_id) ||
            __builtin_add_overflow(*next_row_id, rows[BG_ENTRY_EXISTING], next_row_id)) {
            return bg_fail(err, BERGY_LIMIT, "the table has run out of row ids");
        }
    }
done:
    return rc;
}

bergy_status bg_manifest_list_write(bergy_io *io, const char *location,
                                    const struct bg_manifest_list_setup *setup,
                                    struct bg_manifest_list manifests, int64_t *assigned_rows,
                                    bergy_error *err)
{
    struct bg_avro_writer writer = { 0 };
    int32_t version = setup->format_version;
    int64_t next_row_id = setup->first_row_id;
    bergy_status rc;

    *assigned_rows = 0;
    if (version < 1 || version > 3 || (version >= 2 && setup->sequence_number < 0) ||
        (version >= 3 && setup->first_row_id < 0)) {
        BG_TRY(bg_fail(err, BERGY_INVALID,
                       "the format version, sequence number or first row id is out of range"));
    }
    BG_TRY(open_list(&writer, io, location, setup, err));
    for (size_t i = 0; i < manifests.count; i++) {
        struct bg_manifest manifest = manifests.items[i];
        BG_TRY(complete(&manifest, io, setup, &next_row_id, err));
        put_manifest(&writer.block, version, &manifest);
        BG_TRY(bg_avro_writer_end_record(&writer, err));
    }
    BG_TRY(bg_avro_writer_finish(&writer, err));
    *assigned_rows = next_row_id - setup->first_row_id;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot write the manifest list %s", location);
    }
    bg_avro_writer_dispose(&writer);
    return rc;
}
