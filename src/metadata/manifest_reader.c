/*
 * Reading manifests: a file's Avro schema is compiled to a flat list of steps, one for each field.
 */
#include "base/alloc.h"
#include "format/avro/container.h"
#include "format/avro/value.h"
#include "io/kept.h"
#include "metadata/file_check.h"
#include "metadata/manifest.h"
#include "metadata/manifest_metrics.h"
#include "metadata/manifest_patch.h"

struct step {
    enum bg_entry_field which;
    enum bg_avro_field_kind kind;
    struct bg_avro_field field;
};

/* How one stored partition field is read. */
struct partition_step {
    struct bg_value *value; /* NULL if it is skipped. */
    struct bg_avro_conversion conversion;
};

/* The fields of an entry that are not collections, by bg_entry_field. */
struct raw_entry {
    int64_t numbers[BG_FIELD_OTHER]; /* BG_UNSET for null. */
    struct bg_str strings[BG_FIELD_OTHER];
};

struct bg_manifest_reader {
    struct bg_input *input;
    struct bg_avro_file file;

    /* The plan, which lasts while manifests have the same schema. */
    struct bg_buf schema_text;
    struct bg_arena schema_arena;
    struct bg_buf steps;
    const struct bg_avro_type *stored_entry;
    const struct bg_avro_type *stored_partition; /* May be NULL. */
    bool stores_sequence_numbers;

    /* The open manifest. */
    struct bg_manifest manifest; /* Only its numbers are used. */
    bool with_deleted;
    int64_t next_row_id;
    int64_t entries_read;
    struct bg_buf partition_steps;
    bool fixeds_have_lengths; /* In the current block. */
    struct bg_metrics_decoder metrics;

    /* The current entry. */
    struct bg_cursor stored;
    struct raw_entry raw;
    struct bg_manifest_entry entry;
    struct bg_buf partition, path, referenced_path, split_offsets, equality_ids;
};

bergy_status bg_manifest_reader_new(struct bg_manifest_reader **out, bergy_error *err)
{
    *out = BG_NEW(struct bg_manifest_reader);
    return bg_allocated(*out, err);
}

void bg_manifest_reader_free(struct bg_manifest_reader *reader)
{
    if (reader == NULL) {
        return;
    }
    struct bg_buf *buffers[] = {
        &reader->schema_text,   &reader->steps,       &reader->partition_steps,
        &reader->partition,     &reader->path,        &reader->referenced_path,
        &reader->split_offsets, &reader->equality_ids
    };
    for (size_t i = 0; i < BG_COUNT(buffers); i++) {
        bg_buf_dispose(buffers[i]);
    }
    bg_input_close(reader->input);
    bg_avro_file_dispose(&reader->file);
    bg_arena_dispose(&reader->schema_arena);
    bg_metrics_decoder_dispose(&reader->metrics);
    bg_free(reader);
}

/* Adds the steps of a record whose known fields are numbered from `first`. */
static bergy_status compile_record(struct bg_manifest_reader *reader,
                                   const struct bg_known_record *known, enum bg_entry_field first,
                                   const struct bg_avro_type *record, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_known_check(known, record, err));
    for (size_t i = 0; i < record->field_count; i++) {
        struct step step = { BG_FIELD_OTHER, BG_AVRO_FIELD_RECORDS, record->fields[i] };
        size_t index = bg_known_index(known, &step.field);
        if (index < known->field_count) {
            step.which = (enum bg_entry_field)(first + index);
            step.kind = known->fields[index].kind;
        }
        bg_buf_append(&reader->steps, &step, sizeof step);
        if (step.which == BG_FIELD_DATA_FILE) {
            BG_TRY(compile_record(reader, &bg_data_file_fields, BG_FIELD_CONTENT, step.field.type,
                                  err));
        } else if (step.which == BG_FIELD_PARTITION) {
            reader->stored_partition = step.field.type;
        } else if (step.which == BG_FIELD_SEQUENCE_NUMBER) {
            reader->stores_sequence_numbers = true;
        }
    }
    BG_TRY(bg_buf_status(&reader->steps, err));
done:
    return rc;
}

static bergy_status compile(struct bg_manifest_reader *reader, bergy_error *err)
{
    struct bg_str text = bg_avro_file_header(&reader->file, "avro.schema");
    bergy_status rc;

    if (text.len > 0 && bg_str_equal(text, bg_buf_view(&reader->schema_text))) {
        return BERGY_OK;
    }
    reader->schema_text.len = reader->steps.len = 0;
    reader->stored_partition = NULL;
    reader->stores_sequence_numbers = false;
    for (size_t i = 0; i < BG_FIELD_OTHER; i++) {
        reader->raw.numbers[i] = BG_UNSET;
        reader->raw.strings[i] = (struct bg_str){ 0 };
    }
    bg_arena_reset(&reader->schema_arena);
    BG_TRY(bg_avro_file_schema(&reader->file, &reader->schema_arena, &reader->stored_entry, err));
    BG_TRY(compile_record(reader, &bg_entry_fields, BG_FIELD_STATUS, reader->stored_entry, err));
    bg_buf_append_str(&reader->schema_text, text);
    BG_TRY(bg_buf_status(&reader->schema_text, err));
done:
    return rc;
}

/* The index of the stored field that holds `field`, or their count. `likely` is tried first. */
static size_t find_stored(const struct bg_avro_type *stored, const bergy_field *field,
                          size_t likely)
{
    if (likely < stored->field_count &&
        bg_field_is(&stored->fields[likely], field->id, field->name)) {
        return likely;
    }
    size_t index = 0;
    while (index < stored->field_count &&
           !bg_field_is(&stored->fields[index], field->id, field->name)) {
        index++;
    }
    return index;
}

/*
 * Whether partition values must be matched by position. Format 1 did not require a tuple's ids to
 * match the spec's.
 */
static bool is_positional(const struct bg_avro_type *stored, const struct bg_type *type)
{
    for (size_t i = 0; stored->field_count == type->field_count && i < type->field_count; i++) {
        if (find_stored(stored, &type->fields[i], i) == stored->field_count) {
            return true;
        }
    }
    return false;
}

static bergy_status match_partition(struct bg_manifest_reader *reader, const struct bg_type *type,
                                    bergy_error *err)
{
    static const struct bg_avro_type NO_FIELDS = { .kind = BG_AVRO_RECORD };
    const struct bg_avro_type *stored =
        reader->stored_partition != NULL ? reader->stored_partition : &NO_FIELDS;
    bool by_position = is_positional(stored, type);
    bergy_status rc;

    reader->partition_steps.len = 0;
    bg_buf_append_repeated(&reader->partition_steps, 0,
                           stored->field_count * sizeof(struct partition_step));
    BG_TRY(bg_buf_status(&reader->partition_steps, err));
    BG_TRY(bg_buf_resize(&reader->partition, type->field_count * sizeof(struct bg_value), err));
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        struct bg_value *value = &BG_BUF_ITEMS(&reader->partition, struct bg_value)[i];
        size_t index = by_position ? i : find_stored(stored, field, i);
        *value = BG_NULL_VALUE;
        if (index < stored->field_count) {
            BG_BUF_ITEMS(&reader->partition_steps, struct partition_step)
            [index] =
                (struct partition_step){ value, bg_avro_conversion_of(stored->fields[index].type,
                                                                      field->type) };
        } else if (field->type->kind != BERGY_KIND_UNKNOWN) {
            return bg_fail(err, BERGY_CORRUPT, "it lacks the partition field '%s' of spec %d",
                           field->name, reader->manifest.spec_id);
        }
    }
done:
    return rc;
}

bergy_status bg_manifest_reader_open(struct bg_manifest_reader *reader, bergy_io *io,
                                     const struct bg_manifest *manifest,
                                     const struct bg_manifest_request *request, bergy_error *err)
{
    static const struct bg_type NO_PARTITION = { .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT };
    const struct bg_type *type =
        request->partition_type != NULL ? request->partition_type : &NO_PARTITION;
    bergy_status rc;

    bg_input_close(reader->input);
    reader->input = NULL;
    reader->manifest = *manifest;
    reader->with_deleted = request->with_deleted;
    reader->next_row_id = manifest->first_row_id;
    reader->entries_read = 0;
    if (manifest->key_metadata.len > 0) {
        BG_TRY(bg_fail(err, BERGY_UNSUPPORTED, "it is encrypted"));
    }
    BG_TRY(bg_kept_open(request->kept, io, manifest->path, &reader->input, err));
    BG_TRY(bg_avro_file_open(&reader->file, reader->input, err));
    BG_TRY(bg_check_size(reader->input, manifest->size_bytes, manifest->is_measured, err));
    BG_TRY(compile(reader, err));
    BG_TRY(match_partition(reader, type, err));
    BG_TRY(bg_metrics_decoder_prepare(&reader->metrics, request, err));
    reader->entry.file = (struct bg_data_file){
        .spec_id = manifest->spec_id,
        .partition_type = type,
        .partition = BG_BUF_ITEMS(&reader->partition, struct bg_value),
    };
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read the manifest %s", manifest->path);
    }
    return rc;
}

struct bg_str bg_manifest_reader_header(const struct bg_manifest_reader *reader, const char *key)
{
    return bg_avro_file_header(&reader->file, key);
}

struct bg_stored_entry bg_manifest_reader_stored(const struct bg_manifest_reader *reader)
{
    return (struct bg_stored_entry){ &reader->file, reader->stored_entry, reader->stored,
                                     reader->fixeds_have_lengths };
}

static bool is_plain_fixed(const struct bg_avro_type *type)
{
    return type->kind == BG_AVRO_FIXED && type->logical[0] == '\0';
}

/*
 * Java 1.12 puts a length before a partition value of the type fixed, against Avro's spec. Nothing
 * in the header says so. It shows only in that the block which starts here cannot be read as its
 * schema declares.
 */
static bool fixeds_have_lengths(const struct bg_manifest_reader *reader)
{
    const struct bg_avro_type *partition = reader->stored_partition;
    struct bg_cursor cursor = reader->file.block;
    bool has_fixed = false;

    for (size_t i = 0; partition != NULL && i < partition->field_count; i++) {
        has_fixed |= is_plain_fixed(partition->fields[i].type);
    }
    for (uint64_t i = 0; has_fixed && i <= reader->file.records_left && !cursor.failed; i++) {
        bg_avro_skip(&cursor, reader->stored_entry);
    }
    return has_fixed && (cursor.failed || bg_cursor_left(&cursor) > 0);
}

static bergy_status read_partition(struct bg_manifest_reader *reader, bergy_error *err)
{
    struct bg_cursor *cursor = &reader->file.block;
    struct partition_step *steps = BG_BUF_ITEMS(&reader->partition_steps, struct partition_step);

    for (size_t i = 0; i < reader->stored_partition->field_count; i++) {
        const struct bg_avro_field *field = &reader->stored_partition->fields[i];
        struct partition_step *step = &steps[i];
        if (!bg_avro_present(cursor, field)) {
            if (step->value != NULL) {
                *step->value = BG_NULL_VALUE;
            }
        } else if (reader->fixeds_have_lengths && is_plain_fixed(field->type) &&
                   bg_avro_long(cursor) != field->type->size) {
            bg_cursor_fail(cursor);
        } else if (step->value == NULL) {
            bg_avro_skip(cursor, field->type);
        } else if (!step->conversion.is_possible) {
            /*
             * A mismatch fails only once a value is not null, since writers disagree on the type of
             * a void field.
             */
            bergy_status rc =
                bg_avro_fail_mismatch(field->type, step->conversion.to, BERGY_CORRUPT, err);
            bg_error_prefix(err, "partition field '%s'", field->name);
            return rc;
        } else if (!bg_avro_read_value(cursor, &step->conversion, step->value)) {
            return bg_fail(err, BERGY_CORRUPT, "a value of the partition field '%s' is malformed",
                           field->name);
        }
    }
    return BERGY_OK;
}

/* Appends a list's numbers to `out`, as int64_t or as int32_t. */
static void read_numbers(struct bg_cursor *cursor, const struct bg_avro_type *array, bool are_long,
                         struct bg_buf *out)
{
    struct bg_avro_items items;
    while ((items = bg_avro_next_items(cursor, array)).count > 0) {
        for (; items.count > 0; items.count--) {
            bool is_present = bg_avro_present(cursor, &array->fields[0]);
            int64_t number = bg_avro_long(cursor);
            if (!is_present || (!are_long && number != (int32_t)number)) {
                bg_cursor_fail(cursor);
            }
            bg_buf_append(out, &number, are_long ? sizeof(int64_t) : sizeof(int32_t));
        }
    }
}

static bergy_status read_fields(struct bg_manifest_reader *reader, bergy_error *err)
{
    struct bg_cursor *cursor = &reader->file.block;
    const struct step *step = BG_BUF_ITEMS(&reader->steps, const struct step);
    const struct step *end = step + BG_BUF_COUNT(&reader->steps, struct step);
    bergy_status rc;

    reader->split_offsets.len = reader->equality_ids.len = 0;
    bg_metrics_decoder_begin(&reader->metrics);
    for (; step < end; step++) {
        bool is_present = bg_avro_present(cursor, &step->field);
        if (step->kind == BG_AVRO_FIELD_INT || step->kind == BG_AVRO_FIELD_LONG) {
            reader->raw.numbers[step->which] = is_present ? bg_avro_long(cursor) : BG_UNSET;
        } else if (step->kind == BG_AVRO_FIELD_BYTES || step->kind == BG_AVRO_FIELD_STRING) {
            reader->raw.strings[step->which] =
                is_present ? bg_avro_bytes(cursor) : (struct bg_str){ 0 };
        } else if (!is_present) {
            /* Only the tuple of an unpartitioned file may be a null record. */
            if (step->kind == BG_AVRO_FIELD_RECORD && step->field.type->field_count > 0) {
                bg_cursor_fail(cursor);
            }
        } else if (step->kind == BG_AVRO_FIELD_COUNTS || step->kind == BG_AVRO_FIELD_BOUNDS) {
            bg_metrics_decoder_read(&reader->metrics, cursor, step->which, step->field.type);
        } else if (step->which == BG_FIELD_PARTITION) {
            BG_TRY(read_partition(reader, err));
        } else if (step->which == BG_FIELD_SPLIT_OFFSETS) {
            read_numbers(cursor, step->field.type, true, &reader->split_offsets);
        } else if (step->which == BG_FIELD_EQUALITY_IDS) {
            read_numbers(cursor, step->field.type, false, &reader->equality_ids);
        } else if (step->which == BG_FIELD_OTHER) {
            bg_avro_skip(cursor, step->field.type);
        }
    }
    BG_TRY(bg_avro_file_check(&reader->file, err));
done:
    return rc;
}

static bergy_status keep_path(struct bg_str path, struct bg_buf *buf, const char **out,
                              bergy_error *err)
{
    *out = NULL;
    if (path.len == 0) {
        return BERGY_OK;
    }
    if (memchr(path.data, 0, path.len) != NULL) {
        return bg_fail(err, BERGY_CORRUPT, "a path holds a NUL byte");
    }
    buf->len = 0;
    bg_buf_append_str(buf, path);
    bg_buf_append_byte(buf, 0);
    *out = (const char *)buf->data;
    return bg_buf_status(buf, err);
}

static bergy_status parse_format(struct bg_str name, enum bg_file_format *out, bergy_error *err)
{
    if (bg_str_is(name, "PARQUET")) {
        *out = BG_FORMAT_PARQUET;
        return BERGY_OK;
    }
    if (bg_format_named(name, out)) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_UNSUPPORTED, "the file format '%.*s' is not supported",
                   BG_STR_ARG(name));
}

static bergy_status check_content(const struct bg_manifest_reader *reader, int64_t content,
                                  bergy_error *err)
{
    bool is_delete =
        content == BG_CONTENT_POSITION_DELETES || content == BG_CONTENT_EQUALITY_DELETES;
    if (reader->manifest.content == BG_MANIFEST_DATA ? content != BG_CONTENT_DATA : !is_delete) {
        return bg_fail(err, BERGY_CORRUPT, "a file of content %lld is in a manifest of %s files",
                       (long long)content,
                       reader->manifest.content == BG_MANIFEST_DATA ? "data" : "delete");
    }
    if (content == BG_CONTENT_EQUALITY_DELETES && reader->equality_ids.len == 0) {
        return bg_fail(err, BERGY_CORRUPT, "an equality delete file has no equality ids");
    }
    return BERGY_OK;
}

static bergy_status describe_file(struct bg_manifest_reader *reader, bergy_error *err)
{
    const int64_t *numbers = reader->raw.numbers;
    const struct bg_str *strings = reader->raw.strings;
    struct bg_data_file *file = &reader->entry.file;
    int64_t content =
        numbers[BG_FIELD_CONTENT] == BG_UNSET ? BG_CONTENT_DATA : numbers[BG_FIELD_CONTENT];
    int64_t order_id = numbers[BG_FIELD_SORT_ORDER_ID];
    bergy_status rc;

    BG_TRY(bg_buf_status(&reader->split_offsets, err));
    BG_TRY(bg_buf_status(&reader->equality_ids, err));
    BG_TRY(bg_metrics_decoder_end(&reader->metrics, &file->metrics, err));
    BG_TRY(check_content(reader, content, err));
    BG_TRY(parse_format(strings[BG_FIELD_FORMAT], &file->format, err));
    BG_TRY(keep_path(strings[BG_FIELD_PATH], &reader->path, &file->path, err));
    BG_TRY(keep_path(strings[BG_FIELD_REFERENCED_FILE], &reader->referenced_path,
                     &file->referenced_data_file, err));
    if (file->path == NULL) {
        return bg_fail(err, BERGY_CORRUPT, "a file has no path");
    }
    file->content = (enum bg_content)content;
    file->metrics.record_count = BG_MAX(numbers[BG_FIELD_RECORD_COUNT], BG_UNSET);
    file->metrics.size_bytes = BG_MAX(numbers[BG_FIELD_FILE_SIZE], BG_UNSET);
    file->metrics.is_measured =
        reader->file.seal == BG_AVRO_MEASURED && reader->entry.status != BG_ENTRY_DELETED;
    file->metrics.split_offsets = BG_BUF_ITEMS(&reader->split_offsets, int64_t);
    file->metrics.split_count = BG_BUF_COUNT(&reader->split_offsets, int64_t);
    file->key_metadata = strings[BG_FIELD_KEY_METADATA];
    file->equality_ids = BG_BUF_ITEMS(&reader->equality_ids, int32_t);
    file->equality_id_count = BG_BUF_COUNT(&reader->equality_ids, int32_t);
    file->sort_order_id = order_id >= 0 && order_id <= INT32_MAX ? (int32_t)order_id : BG_UNSET;
    file->content_offset = numbers[BG_FIELD_CONTENT_OFFSET];
    file->content_size_bytes = numbers[BG_FIELD_CONTENT_SIZE];
done:
    return rc;
}

static int64_t inherit_sequence_number(const struct bg_manifest_reader *reader, int64_t stored)
{
    if (stored >= 0) {
        return stored;
    }
    if (reader->entry.status == BG_ENTRY_ADDED) {
        return reader->manifest.sequence_number;
    }
    bool is_from_format_1 =
        !reader->stores_sequence_numbers || reader->manifest.sequence_number == 0;
    return is_from_format_1 ? 0 : BG_UNSET;
}

static bergy_status inherit(struct bg_manifest_reader *reader, bergy_error *err)
{
    const int64_t *numbers = reader->raw.numbers;
    struct bg_manifest_entry *entry = &reader->entry;
    struct bg_data_file *file = &entry->file;

    entry->snapshot_id = numbers[BG_FIELD_SNAPSHOT_ID] != BG_UNSET
                             ? numbers[BG_FIELD_SNAPSHOT_ID]
                             : reader->manifest.added_snapshot_id;
    file->data_sequence_number = inherit_sequence_number(reader, numbers[BG_FIELD_SEQUENCE_NUMBER]);
    file->file_sequence_number =
        inherit_sequence_number(reader, numbers[BG_FIELD_FILE_SEQUENCE_NUMBER]);
    if (entry->status == BG_ENTRY_EXISTING && file->data_sequence_number == BG_UNSET) {
        return bg_fail(err, BERGY_CORRUPT, "the existing file %s has no sequence number",
                       file->path);
    }
    bool is_data = file->content == BG_CONTENT_DATA;
    file->first_row_id = is_data ? BG_MAX(numbers[BG_FIELD_FIRST_ROW_ID], BG_UNSET) : BG_UNSET;
    /* The manifest list reserves row ids for live rows alone, so a deleted entry takes none. */
    if (is_data && file->first_row_id == BG_UNSET && reader->next_row_id >= 0 &&
        entry->status != BG_ENTRY_DELETED) {
        file->first_row_id = reader->next_row_id;
        if (file->metrics.record_count < 0 ||
            __builtin_add_overflow(file->first_row_id, file->metrics.record_count,
                                   &reader->next_row_id)) {
            return bg_fail(err, BERGY_CORRUPT, "the rows of %s cannot be numbered", file->path);
        }
    }
    return BERGY_OK;
}

bergy_status bg_manifest_reader_next(struct bg_manifest_reader *reader,
                                     const struct bg_manifest_entry **out, bergy_error *err)
{
    int64_t status = BG_ENTRY_DELETED;
    bool found = false;
    bergy_status rc;

    *out = NULL;
    do {
        bool starts_block = reader->file.records_left == 0;
        BG_TRY(bg_avro_file_next(&reader->file, &found, err));
        if (!found) {
            rc = bg_check_entry_count(&reader->manifest, reader->input, reader->entries_read, err);
            goto done;
        }
        if (starts_block) {
            reader->fixeds_have_lengths = fixeds_have_lengths(reader);
        }
        reader->stored = reader->file.block;
        BG_TRY(read_fields(reader, err));
        reader->entries_read++;
        status = reader->raw.numbers[BG_FIELD_STATUS];
    } while (status == BG_ENTRY_DELETED && !reader->with_deleted);
    if (status < 0 || status >= BG_ENTRY_STATUS_COUNT) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "an entry has the status %lld", (long long)status));
    }
    reader->entry.status = (enum bg_entry_status)status;
    BG_TRY(describe_file(reader, err));
    BG_TRY(inherit(reader, err));
    *out = &reader->entry;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read the manifest %s", bg_input_location(reader->input));
    }
    return rc;
}
