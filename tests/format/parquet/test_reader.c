/* Reading our own files: projection across schema changes, filters, deletes and skipping. */
#include "base/cpu.h"
#include "base/hash.h"
#include "column/select.h"
#include "column/spread.h"
#include "expr/evaluate.h"
#include "format/parquet/read/decode/rle.h"
#include "format/parquet/reading.h"
#include "format/parquet/written.h"
#include "support/edge_rows.h"

#define PAGE_ROWS "write.parquet.page-row-limit"
#define GROUP_ROWS "write.parquet.row-group-limit"

static struct bg_str write_batch(const bergy_schema *schema, const struct bg_column *rows,
                                 bergy_properties properties)
{
    struct writing writing = {
        .schema = schema, .properties = properties, .rows = rows, .threads = 1
    };
    assert_ok(write_file(&writing));
    struct bg_str bytes = bg_buf_view(&writing.file);
    bytes.data = bg_arena_copy(test_arena(), bytes.data, bytes.len);
    writing_dispose(&writing);
    return bytes;
}

static struct bg_str write_rows(const char *columns, const char *text)
{
    const bergy_schema *schema = test_schema(columns);
    struct bg_column rows = test_batch(schema->type, text);
    struct bg_str bytes = write_batch(schema, &rows, NO_PROPERTIES);
    bg_column_dispose(&rows);
    return bytes;
}

static void values_are_widened_and_literals_never_narrowed(void **state)
{
    (void)state;
    struct bg_str file = write_rows("i int, f float, d date", "[[-1, 0.1, \"1970-01-02\"]]");
    const char *wide = "i long, f double, d timestamp";
    const char *row = "[[-1,0.10000000149011612,\"1970-01-02T00:00:00\"]]";

    assert_string_equal(read_rows(file, request_for(wide, "i < 2147483648")), row);
    assert_string_equal(read_rows(file, request_for(wide, "i = 4294967295")), "[]");
    assert_string_equal(read_rows(file, request_for(wide, "f > 0.1")), row);
    assert_string_equal(read_rows(file, request_for(wide, "d < '1970-01-02T00:00:01'")), row);
    assert_fails(try_read(file, request_for("i string", NULL), NULL), BERGY_INVALID,
                 "column i: it holds int, which cannot be read as string");
}

static void values_follow_ids_and_not_names(void **state)
{
    (void)state;
    struct bg_str file = write_rows("a int, b int", "[[1, 2], [3, 4]]");
    assert_string_equal(read_rows(file, request_for("b int, a int", "b = 3")), "[[3,4]]");
}

/* A default in a schema's text is only for writing; this makes it the initial one too. */
static struct bg_read_request with_defaults(const char *columns, const char *where)
{
    struct bg_read_request request = request_for(columns, where);
    for (size_t i = 0; i < request.projection->field_count; i++) {
        bergy_field *field = (bergy_field *)&request.projection->fields[i];
        field->initial_default = field->write_default;
    }
    return request;
}

static void an_absent_column_is_its_constant_or_its_default(void **state)
{
    (void)state;
    struct bg_str file = write_rows("a int", "[[1], [null]]");
    const char *columns = "a int default 9, c int default 7, n int";
    struct bg_constant constants[] = { { 1, { .i = 4 } }, { 2, { .i = 0 } } };

    assert_string_equal(read_rows(file, with_defaults(columns, "c = 7 and n is null")),
                        "[[1,7,null],[null,7,null]]");
    assert_string_equal(read_rows(file, with_defaults(columns, "c is null or n = 1")), "[]");
    struct bg_read_request request = with_defaults(columns, "c = 0 and a = 1");
    request.constants = constants;
    request.constant_count = BG_COUNT(constants);
    assert_string_equal(read_rows(file, request), "[[1,0,null]]");
    assert_fails(try_read(file, request_for("a int, r int not null", NULL), NULL), BERGY_INVALID,
                 "the required column r is missing");
    assert_fails(try_read(file, request_for("a int not null", NULL), NULL), BERGY_INVALID,
                 "the required column a holds a null");
}

/* Gives the last field of a struct another id and a default, so that the file lacks it. */
static void replace_last_field(const struct bg_type *type, const char *default_value)
{
    bergy_field *field = (bergy_field *)&type->fields[type->field_count - 1];
    field->id += 100;
    assert_ok(
        bg_json_parse(bg_str_c(default_value), test_arena(), &field->initial_default, &test_error));
}

static void nulls_and_empties_survive_when_the_only_child_is_missing(void **state)
{
    (void)state;
    const char *columns = "s struct<a: int>, l list<struct<b: int>>";
    const char *rows = "[[null,null],[[null],[]],[[1],[null]],[[2],[[null],[3]]]]";
    struct bg_str file = write_rows(columns, rows);
    struct bg_read_request request = request_for(columns, NULL);
    const bergy_field *fields = request.projection->fields;

    assert_string_equal(read_rows(file, request), rows);
    replace_last_field(fields[0].type, "7");
    replace_last_field(fields[1].type->fields[0].type, "8");
    assert_string_equal(read_rows(file, request),
                        "[[null,null],[[7],[]],[[7],[null]],[[7],[[8],[8]]]]");
    const bergy_field *added = fields[0].type->fields;
    request.filter = bg_leaf_new(BG_IS_NULL, added->id, added->type, NULL, 0, test_arena());
    assert_string_equal(read_rows(file, request), "[[null,null]]");
}

static void a_constant_can_lie_in_a_struct_that_the_file_lacks(void **state)
{
    (void)state;
    struct bg_read_request request = request_for("a int, s struct<p: int, q: int>", "s.p = 5");
    request.constants = &(struct bg_constant){ 3, { .i = 5 } };
    request.constant_count = 1;
    assert_string_equal(read_rows(write_rows("a int", "[[1]]"), request), "[[1,[5,null]]]");
}

/* `id` counts from 0, `even` is a shuffle of even numbers, and `tag` is "a" or "z". */
static struct bg_str write_counted(size_t count, bergy_properties properties)
{
    const bergy_schema *schema = test_schema("id long, even long, tag string");
    struct bg_column rows;

    assert_ok(bg_column_init(&rows, schema->type, &test_error));
    for (size_t i = 0; i < count; i++) {
        struct bg_value values[] = { { .i = (int64_t)i },
                                     { .i = (int64_t)(i * 7919 % count * 2) },
                                     { .s = bg_str_c(i % 3 == 0 ? "a" : "z") } };
        for (size_t c = 0; c < BG_COUNT(values); c++) {
            assert_ok(bg_column_append(&rows.children[c], &values[c], &test_error));
        }
        assert_ok(bg_column_finish_row(&rows, &test_error));
    }
    struct bg_str bytes = write_batch(schema, &rows, properties);
    bg_column_dispose(&rows);
    return bytes;
}

static bool is_deleted(uint64_t position, uint64_t one_in)
{
    return bg_hash_u64(position) % one_in == 0;
}

static void mask_randomly(const void *context, uint64_t first, size_t count, uint8_t *keep)
{
    for (size_t i = 0; i < count; i++) {
        if (is_deleted(first + i, *(const uint64_t *)context)) {
            bg_bit_put(keep, i, false);
        }
    }
}

static void mask_one(const void *context, uint64_t first, size_t count, uint8_t *keep)
{
    uint64_t position = *(const uint64_t *)context;
    if (position >= first && position < first + count) {
        bg_bit_put(keep, position - first, false);
    }
}

static void positions_count_from_the_files_first_row(void **state)
{
    (void)state;
    struct bg_str file = write_counted(300, PROPERTIES({ GROUP_ROWS, "100" }, { PAGE_ROWS, "10" }));
    struct bg_read_request request = request_for("id long", "id in (100, 101, 155, 299)");
    bergy_field position = {
        BG_ID_POS, true, "_pos", bg_type_of(BERGY_KIND_LONG), NULL, NULL, NULL
    };

    request.projection = bg_type_nested(test_arena(), BERGY_KIND_STRUCT, &position, 1);
    request.mask_deleted = mask_one;
    request.mask_context = &(uint64_t){ 101 };
    assert_string_equal(read_rows(file, request), "[[100],[155],[299]]");
    request.projection = bg_type_nested(test_arena(), BERGY_KIND_STRUCT, &position, 0);
    assert_string_equal(read_rows(file, request), "[[],[],[]]");
}

static struct bg_read_counts *count_read(struct bg_str file, const char *where, const char *rows)
{
    struct bg_read_request request = request_for("id long, even long, tag string", where);
    request.counts = BG_ARENA_NEW(test_arena(), struct bg_read_counts);
    assert_string_equal(read_rows(file, request), rows);
    return request.counts;
}

static void each_kind_of_index_skips_something(void **state)
{
    (void)state;
    struct bg_str file = write_counted(
        40000, PROPERTIES({ GROUP_ROWS, "20000" }, { PAGE_ROWS, "200" },
                          { "write.parquet.compression-codec", "none" },
                          { "write.parquet.dict-encoding-enabled.column.id", "false" },
                          { "write.parquet.dict-encoding-enabled.column.even", "false" },
                          { "write.parquet.bloom-filter-enabled.column.even", "true" }));

    struct bg_read_counts *by_bounds = count_read(file, "id = 20001", "[[20001,55838,\"a\"]]");
    assert_int_equal(by_bounds->row_groups_skipped, 1);
    assert_true(by_bounds->bytes_read < file.len / 40);
    assert_int_equal(count_read(file, "even = 40001", "[]")->row_groups_skipped, 2);
    assert_int_equal(count_read(file, "even = 15838", "[[1,15838,\"z\"]]")->row_groups_skipped, 1);
    assert_int_equal(count_read(file, "tag = 'm'", "[]")->row_groups_skipped, 2);
}

static const char *expected_rows(const struct bg_column *rows,
                                 const struct bg_read_request *request)
{
    struct bg_buf keep = { 0 };
    struct bg_column kept;

    assert_ok(bg_filter_evaluate(request->filter, rows, &keep, &test_error));
    if (request->mask_deleted != NULL) {
        request->mask_deleted(request->mask_context, 0, rows->length, keep.data);
    }
    assert_ok(bg_column_init(&kept, request->projection, &test_error));
    for (size_t i = 0; i < kept.child_count; i++) {
        const struct bg_column *from = bg_column_find(rows, kept.type->fields[i].id);
        assert_ok(bg_column_filter(&kept.children[i], from, keep.data, &test_error));
    }
    kept.length = bg_bits_count(keep.data, 0, rows->length);
    const char *text = test_rows(&kept);
    bg_column_dispose(&kept);
    bg_buf_dispose(&keep);
    return text;
}

static const char *one_of(uint64_t *seed, const char *a, const char *b, const char *c)
{
    return (const char *[]){ a, b, c }[test_random(seed) % 3];
}

static struct bg_str write_randomly(const bergy_schema *schema, const struct bg_column *rows,
                                    uint64_t *seed)
{
    bergy_property properties[] = {
        { PAGE_ROWS, one_of(seed, "7", "100", "20000") },
        { GROUP_ROWS, one_of(seed, "150", "1000", "100000") },
        { "write.parquet.page-version", one_of(seed, "v1", "v2", "v1") },
        { "write.parquet.dict-size-bytes", one_of(seed, "1", "300", "100000") },
        { "write.parquet.compression-codec", one_of(seed, "none", "zstd", "snappy") },
        { "write.parquet.bloom-filter-max-bytes", "1024" },
    };
    struct bg_buf all = { 0 };

    bg_buf_append(&all, properties, sizeof properties);
    for (size_t i = 0; i < schema->type->field_count; i++) {
        bergy_property bloom = { bg_arena_printf(test_arena(),
                                                 "write.parquet.bloom-filter-enabled.column.%s",
                                                 schema->type->fields[i].name),
                                 one_of(seed, "true", "true", "false") };
        bg_buf_append(&all, &bloom, sizeof bloom);
    }
    struct bg_str file = write_batch(schema, rows,
                                     (bergy_properties){ BG_BUF_ITEMS(&all, bergy_property),
                                                         BG_BUF_COUNT(&all, bergy_property) });
    bg_buf_dispose(&all);
    return file;
}

static void any_request_gives_the_rows_that_were_written(void **state)
{
    (void)state;
    const bergy_schema *schema = test_schema(TEST_ORDERED_COLUMNS ", " TEST_NESTED_COLUMNS);
    const struct bg_type *type = schema->type;

    for (uint64_t round = 0; round < 24; round++) {
        uint64_t seed = round;
        uint64_t variety = (uint64_t[]){ 2, 20, 3000 }[round % 3];
        struct bg_column rows = test_edge_batch(type, round % 4 == 0 ? 5000 : 400, variety, &seed);
        struct bg_str file = write_randomly(schema, &rows, &seed);
        for (size_t i = 0; i < (round % 4 == 0 ? 8 : 30); i++) {
            uint64_t one_in = 2 + test_random(&seed) % 30;
            int32_t ids[4];
            for (size_t c = 0; c < BG_COUNT(ids); c++) {
                ids[c] = type->fields[test_random(&seed) % type->field_count].id;
            }
            struct bg_read_request request = {
                .projection =
                    i == 0 ? type : bg_type_select(type, ids, BG_COUNT(ids), test_arena()),
                .filter = i < 2 ? &bg_filter_true : random_filter(&rows, &seed),
                .filter_fields = type,
                .mask_deleted = i % 3 == 1 ? mask_randomly : NULL,
                .mask_context = &one_in,
                .batch_rows = (size_t[]){ 0, 0, 33, 2500 }[test_random(&seed) % 4],
                .threads = 1 + i % 2 * 2,
            };
            assert_string_equal(read_rows(file, request), expected_rows(&rows, &request));
        }
        bg_column_dispose(&rows);
    }
}

static void metrics_equal_the_writers(void **state)
{
    (void)state;
    const bergy_schema *schema = test_schema(TEST_ORDERED_COLUMNS ", st struct<a: int>");
    uint64_t seed = 1;
    struct bg_column rows = test_edge_batch(schema->type, 500, 50, &seed);
    struct writing writing = { .schema = schema,
                               .properties = PROPERTIES({ GROUP_ROWS, "200" }),
                               .rows = &rows,
                               .threads = 1 };
    struct bg_parquet_file *file = NULL;
    struct bg_file_metrics metrics;

    assert_ok(write_file(&writing));
    assert_ok(open_file(bg_buf_view(&writing.file), &file));
    assert_ok(bg_parquet_metrics(file, schema->type, NULL, test_arena(), &metrics, &test_error));
    assert_string_equal(bergy_properties_get(bg_parquet_info(file)->key_values, "origin"), "test");
    bg_parquet_close(file);
    assert_string_equal(describe_metrics(schema, &metrics),
                        describe_metrics(schema, &writing.metrics));
    assert_int_equal(metrics.split_count, 3);
    assert_memory_equal(metrics.split_offsets, writing.metrics.split_offsets, 3 * sizeof(int64_t));
    writing_dispose(&writing);
    bg_column_dispose(&rows);
}

static void a_dictionary_of_long_values_shortens_batches(void **state)
{
    (void)state;
    const bergy_schema *schema = test_schema("s binary");
    struct bg_value value = { .s = bg_str_of(bg_arena_alloc(test_arena(), 9000, 1), 9000) };
    struct bg_input *input = NULL;
    struct bg_source *source = NULL;
    struct bg_column batch;
    size_t total = 0;

    assert_ok(bg_column_init(&batch, schema->type, &test_error));
    assert_ok(bg_column_append_repeated(batch.children, &value, 9000, &test_error));
    batch.length = 9000;
    assert_ok(open_input(write_batch(schema, &batch, NO_PROPERTIES), &input));
    assert_ok(bg_parquet_source(input, 2, &source, &test_error));
    do {
        assert_ok(bg_source_next(source, &batch, &test_error));
        assert_true(batch.length == 0 || batch.children[0].values.len <= 64 * BG_MIB);
        total += batch.length;
    } while (batch.length > 0);
    assert_int_equal(total, 9000);
    assert_int_equal(source->progress.bytes, source->progress.total_bytes);
    bg_source_close(source);
}

struct attempt {
    struct bg_str file;
    struct bg_read_request request;
};

static bergy_status attempt_read(void *context)
{
    const struct attempt *attempt = context;
    return try_read(attempt->file, attempt->request, NULL);
}

static void every_allocation_may_fail(void **state)
{
    (void)state;
    const char *columns = "i int, s string, st struct<a: int>, l list<string>";
    struct attempt attempt = {
        write_rows(columns,
                   "[[1, \"a\", [1], [\"x\"]], [2, \"b\", null, []], [3, null, [4], null]]"),
        request_for(columns, "i != 2 and (s = 'a' or st.a = 4)")
    };
    test_each_allocation_fault(attempt_read, &attempt);
}

static void packed_values_of_every_width_unpack_alike(void **state)
{
    (void)state;
    enum {
        GROUPS = 20,
        COUNT = GROUPS * 8
    };
    uint32_t values[COUNT + PQ_RLE_OVERRUN];
    bool had_avx2 = bg_cpu_avx2();
    uint64_t seed = 7;

    for (unsigned width = 0; width <= 32; width++) {
        struct bg_buf run = { 0 };
        bg_buf_append_byte(&run, GROUPS * 2 + 1);
        for (unsigned i = 0; i < GROUPS * width; i++) {
            bg_buf_append_byte(&run, (uint8_t)test_random(&seed));
        }
        for (int vectors = 0; vectors < 2; vectors++) {
            struct pqr_rle rle = pqr_rle_of(bg_buf_view(&run), width);
            size_t skipped = test_random(&seed) % 20;
            bg_cpu_use_avx2(vectors);
            assert_true(pqr_rle_skip(&rle, skipped) && pqr_rle_read(&rle, COUNT - skipped, values));
            for (size_t bit = skipped * width; bit < (size_t)COUNT * width; bit++) {
                assert_int_equal(values[bit / width - skipped] >> (bit % width) & 1,
                                 bg_bit_get(run.data + 1, bit));
            }
            assert_false(pqr_rle_read(&rle, 1, values));
        }
        bg_buf_dispose(&run);
    }
    bg_cpu_use_avx2(had_avx2);
}

static void both_spreads_give_each_slot_the_next_value(void **state)
{
    (void)state;
    uint8_t dense[101 * 16];
    uint8_t values[sizeof dense];
    uint8_t validity[16] = { 0 };
    bool had_avx2 = bg_cpu_avx2();
    uint64_t seed = 3;

    for (size_t round = 0; round < 2000; round++) {
        size_t width = (size_t[]){ 1, 3, 4, 8, 16 }[round % 5];
        size_t slots = test_random(&seed) % 100;
        uint64_t nulls_in_ten = test_random(&seed) % 11;
        for (size_t i = 0; i < sizeof dense; i++) {
            dense[i] = (uint8_t)test_random(&seed);
            bg_bit_put(validity, i % 128, test_random(&seed) % 10 >= nulls_in_ten);
        }
        memcpy(values, dense, sizeof dense);
        bg_cpu_use_avx2(round % 2 == 0);
        bg_spread(values, width, bg_bits_count(validity, 0, slots), slots, validity);
        for (size_t i = 0; i < slots; i++) {
            assert_memory_equal(values + i * width, dense + bg_bits_count(validity, 0, i) * width,
                                width);
        }
    }
    bg_cpu_use_avx2(had_avx2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_widened_and_literals_never_narrowed),
        cmocka_unit_test(values_follow_ids_and_not_names),
        cmocka_unit_test(an_absent_column_is_its_constant_or_its_default),
        cmocka_unit_test(nulls_and_empties_survive_when_the_only_child_is_missing),
        cmocka_unit_test(a_constant_can_lie_in_a_struct_that_the_file_lacks),
        cmocka_unit_test(positions_count_from_the_files_first_row),
        cmocka_unit_test(each_kind_of_index_skips_something),
        cmocka_unit_test(any_request_gives_the_rows_that_were_written),
        cmocka_unit_test(metrics_equal_the_writers),
        cmocka_unit_test(a_dictionary_of_long_values_shortens_batches),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(packed_values_of_every_width_unpack_alike),
        cmocka_unit_test(both_spreads_give_each_slot_the_next_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
