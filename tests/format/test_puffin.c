#include "base/number.h"
#include "base/properties.h"
#include "encoding/json.h"
#include "format/puffin.h"
#include "support/avro.h"

static int64_t number_of(const struct bg_json *object, const char *key)
{
    int64_t number = 0;
    assert_non_null(bg_json_get(object, key));
    assert_true(bg_parse_int(bg_json_str(bg_json_get(object, key)), &number));
    return number;
}

/* Also disposes of the set. */
static void check_positions(struct bg_roaring *set, const struct bg_json *expected)
{
    const struct bg_json *list = bg_json_get(expected, "positions");
    int64_t wanted = 0;
    uint64_t sum = 0;
    size_t count = 0;
    for (uint64_t at = bg_roaring_next(set, 0); at != BG_ROARING_END;
         at = bg_roaring_next(set, at + 1)) {
        assert_true(list == NULL ||
                    (count < list->count && bg_json_to_int(&list->items[count], &wanted) &&
                     at == (uint64_t)wanted));
        sum += at;
        count++;
    }
    assert_int_equal(count, number_of(expected, "cardinality"));
    assert_int_equal(count, bg_roaring_cardinality(set));
    assert_true(list != NULL || sum == (uint64_t)number_of(expected, "sum"));
    bg_roaring_dispose(set);
}

static void check_blob(struct bg_input *input, const struct bg_blob *blob,
                       const struct bg_json *described, const struct bg_json *content)
{
    struct bg_roaring set = { 0 };
    struct bg_buf bytes = { 0 };
    struct bg_buf hex = { 0 };

    assert_string_equal(blob->type, bg_json_get(described, "type")->text);
    assert_int_equal(blob->field_id_count, bg_json_get(described, "fields")->count);
    assert_int_equal(blob->snapshot_id, number_of(described, "snapshot-id"));
    assert_int_equal(blob->sequence_number, number_of(described, "sequence-number"));
    if (strcmp(blob->type, BG_BLOB_DELETION_VECTOR) == 0) {
        assert_ok(bg_deletion_vector_read(input, blob->range, &set, &test_error));
        check_positions(&set, content);
        return;
    }
    assert_ok(bg_puffin_read_blob(input, blob, &bytes, &test_error));
    for (size_t i = 0; i < bytes.len; i++) {
        bg_buf_printf(&hex, "%02x", bytes.data[i]);
    }
    assert_string_equal(test_text(&hex), bg_json_get(content, "hex")->text);
    bg_buf_dispose(&bytes);
}

static void check_puffin(const char *path, const struct bg_json *expected)
{
    const struct bg_json *blobs = bg_json_get(bg_json_get(expected, "footer"), "blobs");
    struct bg_input *input = NULL;
    struct bg_puffin_footer footer;

    assert_ok(bg_input_open(test_io(), path, &input, &test_error));
    assert_ok(bg_puffin_read_footer(input, test_arena(), &footer, &test_error));
    assert_int_equal(footer.blob_count, blobs->count);
    for (size_t i = 0; i < footer.blob_count; i++) {
        check_blob(input, &footer.blobs[i], &blobs->items[i],
                   &bg_json_get(expected, "blobs")->items[i]);
    }
    bg_input_close(input);
}

static void samples_read_as_their_index_says(void **state)
{
    (void)state;
    const struct bg_json *index = NULL;
    size_t checked = 0;
    assert_ok(bg_json_parse(test_file_bytes(test_corpus_path("metadata/index.json")), test_arena(),
                            &index, &test_error));
    for (const struct bg_json *item = index->items; item < index->items + index->count; item++) {
        struct bg_str kind = bg_json_str(bg_json_get(item, "kind"));
        const struct bg_json *expected = bg_json_get(item, "expected");
        const char *path = test_corpus_path(
            bg_arena_printf(test_arena(), "metadata/%s", bg_json_get(item, "file")->text));
        struct bg_roaring set = { 0 };
        if (bg_str_is(kind, "puffin")) {
            check_puffin(path, expected);
        } else if (bg_str_is(kind, "dv-blob")) {
            assert_ok(bg_deletion_vector_decode(test_file_bytes(path), &set, &test_error));
            check_positions(&set, expected);
        } else if (bg_str_is(kind, "roaring64") && expected != NULL) {
            assert_ok(bg_roaring_read(&set, test_file_bytes(path), &test_error));
            check_positions(&set, expected);
        } else if (bg_str_is(kind, "roaring64")) {
            assert_fails(bg_roaring_read(&set, test_file_bytes(path), &test_error), BERGY_CORRUPT,
                         "negative");
        } else {
            continue;
        }
        checked++;
    }
    assert_int_equal(checked, 14);
}

static void vectors_are_written_byte_for_byte_as_java_writes_them(void **state)
{
    (void)state;
    static const char *const NAMES[] = { "empty", "small-alternating-values",
                                         "small-and-large-values", "all-container-types" };
    struct bg_str blobs[BG_COUNT(NAMES)];
    struct bg_blob_range ranges[BG_COUNT(NAMES)];
    struct bg_puffin_writer *writer = NULL;
    const char *location = test_new_location();
    int64_t size = 0;

    for (size_t i = 0; i < BG_COUNT(NAMES); i++) {
        blobs[i] = test_file_bytes(test_corpus_path(
            bg_arena_printf(test_arena(), "metadata/dv-blob/%s-position-index.bin", NAMES[i])));
    }
    assert_ok(bg_puffin_writer_new(test_io(), location, &writer, &test_error));
    for (size_t i = 0; i < BG_COUNT(NAMES); i++) {
        struct bg_roaring set = { 0 };
        assert_ok(bg_deletion_vector_decode(blobs[i], &set, &test_error));
        assert_ok(bg_puffin_write_deletion_vector(writer, NAMES[i], &set, &ranges[i], &test_error));
        bg_roaring_dispose(&set);
    }
    assert_ok(bg_puffin_writer_finish(writer, false, &size, &test_error));
    bg_puffin_writer_free(writer);
    struct bg_str file = test_file_bytes(location);
    assert_int_equal(size, file.len);
    for (size_t i = 0; i < BG_COUNT(NAMES); i++) {
        assert_int_equal(ranges[i].size_bytes, blobs[i].len);
        assert_memory_equal(file.data + ranges[i].offset, blobs[i].data, blobs[i].len);
    }
}

struct sample {
    const char *location;
    bool compress_footer;
    struct bg_buf contents; /* What was read back, as text. */
};

static bergy_status write_sample(const struct sample *sample, bergy_error *err)
{
    static const char *const CODECS[] = { NULL, "lz4", "zstd" };
    struct bg_puffin_writer *writer = NULL;
    struct bg_roaring set = { 0 };
    struct bg_blob_range range;
    int64_t size = 0;
    bergy_status rc;

    BG_TRY(bg_puffin_writer_new(test_io(), sample->location, &writer, err));
    for (size_t i = 0; i < BG_COUNT(CODECS); i++) {
        const struct bg_blob blob = { .type = "text", .codec = CODECS[i] };
        BG_TRY(bg_puffin_write_blob(writer, &blob, bg_str_c("abc "), &range, err));
        BG_TRY(bg_roaring_add(&set, i + 1, err));
        BG_TRY(bg_puffin_write_deletion_vector(writer, i == 0 ? "A" : "B", &set, &range, err));
    }
    BG_TRY(bg_puffin_writer_finish(writer, sample->compress_footer, &size, err));
done:
    bg_roaring_dispose(&set);
    bg_puffin_writer_free(writer);
    return rc;
}

static bergy_status read_sample(struct sample *sample, bergy_error *err)
{
    struct bg_input *input = NULL;
    struct bg_arena arena = { 0 };
    struct bg_roaring set = { 0 };
    struct bg_puffin_footer footer;
    bergy_status rc;

    bg_buf_dispose(&sample->contents);
    BG_TRY(bg_input_open(test_io(), sample->location, &input, err));
    BG_TRY(bg_puffin_read_footer(input, &arena, &footer, err));
    for (const struct bg_blob *blob = footer.blobs; blob < footer.blobs + footer.blob_count;
         blob++) {
        if (strcmp(blob->type, BG_BLOB_DELETION_VECTOR) != 0) {
            BG_TRY(bg_puffin_read_blob(input, blob, &sample->contents, err));
            continue;
        }
        bg_roaring_dispose(&set);
        BG_TRY(bg_deletion_vector_read(input, blob->range, &set, err));
        bg_buf_printf(&sample->contents, "%s:%s=%d ",
                      bg_property_text(blob->properties, "referenced-data-file", ""),
                      bg_property_text(blob->properties, "cardinality", ""),
                      (int)bg_roaring_cardinality(&set));
    }
done:
    bg_roaring_dispose(&set);
    bg_arena_dispose(&arena);
    bg_input_close(input);
    return rc;
}

static bergy_status write_and_read(void *context)
{
    struct sample *sample = context;
    sample->location = test_new_location();
    bergy_status rc = write_sample(sample, &test_error);
    return rc == BERGY_OK ? read_sample(sample, &test_error) : rc;
}

static void blobs_and_vectors_share_a_file(void **state)
{
    (void)state;
    for (int compress = 0; compress < 2; compress++) {
        struct sample sample = { test_new_location(), compress, { 0 } };
        assert_ok(write_and_read(&sample));
        assert_string_equal(test_text(&sample.contents), "abc A:1=1 abc B:2=2 abc B:3=3 ");
        test_each_allocation_fault(write_and_read, &sample);
        bg_buf_dispose(&sample.contents);
    }
}

static void damage_never_changes_a_vector_unnoticed(void **state)
{
    (void)state;
    struct bg_str sound = test_file_bytes(
        test_corpus_path("metadata/dv-blob/small-and-large-values-position-index.bin"));
    for (size_t bit = 0; bit < sound.len * 8; bit++) {
        struct bg_roaring set = { 0 };
        uint8_t *bytes = bg_arena_copy(test_arena(), sound.data, sound.len);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_fails(bg_deletion_vector_decode(bg_str_of(bytes, sound.len), &set, &test_error),
                     BERGY_CORRUPT, "deletion vector");
    }
}

static void damaged_files_are_refused_by_name(void **state)
{
    (void)state;
    uint64_t random = 3;
    for (int compress = 0; compress < 2; compress++) {
        struct sample sample = { test_new_location(), compress, { 0 } };
        assert_ok(write_sample(&sample, &test_error));
        struct bg_str sound = test_file_bytes(sample.location);
        for (int i = 0; i < 1500; i++) {
            sample.location = test_damaged_file(sound, &random);
            if (read_sample(&sample, &test_error) != BERGY_OK) {
                assert_non_null(strstr(test_error.message, sample.location));
            }
            bg_io_discard(test_io(), sample.location);
        }
        bg_buf_dispose(&sample.contents);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_read_as_their_index_says),
        cmocka_unit_test(vectors_are_written_byte_for_byte_as_java_writes_them),
        cmocka_unit_test(blobs_and_vectors_share_a_file),
        cmocka_unit_test(damage_never_changes_a_vector_unnoticed),
        cmocka_unit_test(damaged_files_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
