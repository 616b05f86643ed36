/* The spec's examples of runs, and a file of pyarrow's under damage and a lack of memory. */
#include "compute/compute.h"
#include "format/orc/integers.h"
#include "format/orc/reader.h"
#include "support/avro.h"
#include "support/edge_rows.h"
#include "support/tables.h"

#define SAMPLE "format/orc/sample.orc"
#define BYTES(text) bg_str_of(text, sizeof(text) - 1)

typedef size_t (*run_decoder)(struct bg_cursor *in, bool is_signed, int64_t *out);

static const char *decoded(run_decoder decode, struct bg_str bytes, bool is_signed)
{
    struct bg_buf stored = { 0 };
    struct bg_buf text = { 0 };
    int64_t values[512];

    bg_buf_append_str(&stored, bytes);
    struct bg_cursor in = bg_cursor_of(bg_buf_view(&stored));
    size_t count = decode(&in, is_signed, values);
    for (size_t i = 0; !in.failed && i < count; i++) {
        bg_buf_printf(&text, i > 0 ? " %ld" : "%ld", (long)values[i]);
    }
    assert_int_equal(bg_cursor_left(&in), 0);
    bg_buf_dispose(&stored);
    return test_text(&text);
}

static void runs_of_the_spec(void **state)
{
    (void)state;
    assert_string_equal(decoded(orc_decode_run_v1, BYTES("\x01\xff\x64"), false), "100 99 98 97");
    assert_string_equal(decoded(orc_decode_run_v1, BYTES("\xfd\x02\x03\x06"), true), "1 -2 3");
    assert_string_equal(decoded(orc_decode_run_v2, BYTES("\x08\x27\x10"), false),
                        "10000 10000 10000");
    assert_string_equal(
        decoded(orc_decode_run_v2, BYTES("\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef"), false),
        "23713 43806 57005 48879");
    assert_string_equal(
        decoded(orc_decode_run_v2, BYTES("\xc6\x09\x02\x02\x22\x42\x42\x46"), false),
        "2 3 5 7 11 13 17 19 23 29");
    assert_string_equal(
        decoded(orc_decode_run_v2,
                BYTES("\x8e\x13\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\x64\x6e"
                      "\x78\x82\x8c\x96\xa0\xaa\xb4\xbe\xfc\xe8"),
                false),
        "2030 2000 2020 1000000 2040 2050 2060 2070 2080 2090 2100 2110 2120 2130 2140 2150 2160 "
        "2170 2180 2190");
}

static void a_run_that_is_cut_short_or_patched_outside_itself_fails(void **state)
{
    (void)state;
    assert_string_equal(decoded(orc_decode_run_v2, BYTES("\x5e\x03\x5c\xa1"), false), "");
    assert_string_equal(
        decoded(orc_decode_run_v2, BYTES("\x8e\x01\x2b\x21\x07\xd0\x1e\x00\xfc\xe8"), false), "");
}

struct reading {
    const char *location;
    struct bg_read_request request;
    size_t rows;
};

static bergy_status count_rows(void *context, const struct bg_column *batch, bergy_error *err)
{
    (void)err;
    ((struct reading *)context)->rows += batch->length;
    return BERGY_OK;
}

/* As a table's file, with its metrics, and then as a bare one. */
static bergy_status read_both_ways(void *context)
{
    struct reading *reading = context;
    struct bg_table_file file = { 0 };
    struct bg_arena arena = { 0 };
    struct bg_file_metrics metrics;
    struct bg_source *source = NULL;
    bergy_error *err = &test_error;
    bergy_status rc;

    reading->rows = 0;
    BG_TRY(bg_table_file_open(&file, BG_FORMAT_ORC, test_io(), reading->location, 0, err));
    BG_TRY(bg_table_file_metrics(&file, reading->request.projection, NULL, &arena, &metrics, err));
    BG_TRY(bg_table_file_prepare(&file, &reading->request, err));
    for (size_t i = 0; i < file.part_count; i++) {
        BG_TRY(bg_table_file_part(&file, i, &source, err));
        BG_TRY(bg_source_visit(source, count_rows, reading, err));
        bg_source_close(source);
        source = NULL;
    }
    BG_TRY(bg_orc_source(bg_input_retain(file.input), 1, &source, err));
    BG_TRY(bg_source_visit(source, count_rows, reading, err));
done:
    bg_source_close(source);
    bg_table_file_close(&file);
    bg_arena_dispose(&arena);
    return rc;
}

/* The filter skips the first row group, and leaves a part of the second. */
static struct reading filtered_sample(void)
{
    const bergy_schema *schema = test_schema(TEST_ORDERED_COLUMNS ", " TEST_NESTED_COLUMNS);
    struct reading reading = { .location = test_source_path(SAMPLE),
                               .request = { schema->type, .filter_fields = schema->type } };

    assert_ok(bg_expr_bind(test_filter("l > 4 AND s = 'a'"), schema, false, test_arena(),
                           &reading.request.filter, &test_error));
    return reading;
}

static void each_allocation_may_fail(void **state)
{
    struct reading reading = filtered_sample();

    (void)state;
    assert_ok(read_both_ways(&reading));
    assert_int_equal(reading.rows, 2 + 9);
    test_each_allocation_fault(read_both_ways, &reading);
}

/* ORC has no checksums, so most damage only changes values. The sanitizers watch the rest. */
static void damage_is_refused_or_read_within_bounds(void **state)
{
    struct reading reading = filtered_sample();
    struct bg_str sound = test_file_bytes(reading.location);
    uint64_t random = 1;
    size_t refused = 0;

    (void)state;
    for (size_t i = 0; i < 2000; i++) {
        reading.location = test_damaged_file(sound, &random);
        bergy_status status = read_both_ways(&reading);
        assert_false(bg_is_inconclusive(status));
        refused += status != BERGY_OK;
    }
    assert_true(refused > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_of_the_spec),
        cmocka_unit_test(a_run_that_is_cut_short_or_patched_outside_itself_fails),
        TABLE_TEST(each_allocation_may_fail),
        TABLE_TEST(damage_is_refused_or_read_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
