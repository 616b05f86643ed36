/* What the Parquet writer stores, the reader returns: with every setting, type and nesting. */
#include <math.h>

#include "base/number.h"
#include "compute/compute.h"
#include "format/parquet/reader.h"
#include "written.h"

#define PREFIX "write.parquet."
#define PICK(seed, array) ((array)[test_random(seed) % BG_COUNT(array)])

static struct bg_parquet_file *open_written(const struct writing *writing)
{
    struct bg_parquet_file *file;
    struct bg_input *input;
    bergy_io *io;

    assert_ok(bergy_io_new(NO_PROPERTIES, &io, &test_error));
    assert_ok(bg_io_write_all(io, "memory://written", bg_buf_view(&writing->file), &test_error));
    assert_ok(bg_input_open(io, "memory://written", &input, &test_error));
    assert_ok(bg_parquet_open(input, &file, &test_error));
    bergy_io_release(io);
    return file;
}

static const char *read_rows(const struct bg_parquet_file *file,
                             const struct bg_read_request *request)
{
    struct bg_parquet_read *read;
    struct bg_column batch = { 0 };
    struct bg_column rows;

    assert_ok(bg_column_init(&rows, request->projection, &test_error));
    assert_ok(bg_parquet_prepare(file, request, &read, &test_error));
    for (size_t group = 0; group < bg_parquet_info(file)->group_count; group++) {
        struct bg_source *source;
        assert_ok(bg_parquet_read_group(read, group, &source, &test_error));
        while (source != NULL) {
            assert_ok(bg_source_next(source, &batch, &test_error));
            if (batch.length == 0) {
                break;
            }
            assert_ok(bg_column_append_rows(&rows, &batch, 0, batch.length, &test_error));
        }
        bg_source_close(source);
    }
    const char *text = test_rows(&rows);
    bg_column_dispose(&rows);
    bg_parquet_read_free(read);
    return text;
}

/* Row by row, with none of the writer's kernels. */
static void check_bounds(const struct bg_column *column, const struct bg_column_metrics *metrics)
{
    const struct bg_type *type = column->type;
    struct bg_value min = BG_NULL_VALUE;
    struct bg_value max = BG_NULL_VALUE;
    struct bg_value bound;

    for (size_t row = 0; row < column->length; row++) {
        struct bg_value value = bg_column_value(column, row);
        if (!value.is_null && !bg_value_is_nan(type, &value)) {
            min = min.is_null || bg_value_compare(type, &value, &min) < 0 ? value : min;
            max = bg_value_compare(type, &value, &max) > 0 ? value : max;
        }
    }
    assert_int_equal(metrics->value_count, column->length);
    assert_int_equal(metrics->null_count, column->null_count);
    assert_int_equal(metrics->has_lower, !min.is_null);
    if (!min.is_null) {
        assert_true(bg_value_decode(type, metrics->lower, &bound));
        assert_int_equal(bg_value_compare(type, &bound, &min), 0);
        assert_true(bg_value_decode(type, metrics->upper, &bound));
        assert_int_equal(bg_value_compare(type, &bound, &max), 0);
    }
}

static void check_round_trip(struct writing *writing)
{
    assert_ok(write_file(writing));
    struct bg_parquet_file *file = open_written(writing);
    const struct bg_parquet_info *info = bg_parquet_info(file);
    struct bg_read_request request = { .projection = writing->schema->type };

    assert_string_equal(read_rows(file, &request), test_rows(writing->rows));
    assert_string_equal(bergy_properties_get(info->key_values, "origin"), "test");
    assert_non_null(bergy_properties_get(info->key_values, "iceberg.schema"));
    assert_int_equal(info->group_count, writing->metrics.split_count);
    for (size_t i = 0; i < info->group_count; i++) {
        assert_int_equal(info->groups[i].offset, writing->metrics.split_offsets[i]);
    }
    for (size_t i = 0; i < writing->metrics.column_count; i++) {
        const struct bg_column_metrics *metrics = &writing->metrics.columns[i];
        const struct bg_column *column = bg_column_find(writing->rows, metrics->field_id);
        if (column != NULL && bg_type_is_primitive(column->type) && !bg_type_is_geo(column->type)) {
            check_bounds(column, metrics);
        }
    }
    bg_parquet_close(file);
    writing_dispose(writing);
}

static void check_text(const char *columns, const char *rows)
{
    const bergy_schema *schema = test_schema(columns);
    struct bg_column batch = test_batch(schema->type, rows);
    struct writing writing = { .schema = schema, .rows = &batch };

    check_round_trip(&writing);
    bg_column_dispose(&batch);
}

static void nulls_and_empties_stay_apart(void **state)
{
    (void)state;
    check_text("l list<int>", "[[null], [[]], [[null]]]");
    check_text("s struct<a int, b string>", "[[null], [[null, null]]]");
    check_text("m map<string, list<int>>",
               "[[null], [[]], [[[\"a\", null], [\"b\", []], [\"c\", [null]]]]]");
}

static void an_unknown_leaf_is_kept_where_its_parent_needs_one(void **state)
{
    (void)state;
    check_text("u unknown, l list<unknown>, m map<int, unknown>, s struct<a unknown, b unknown>",
               "[[null, null, null, null], [null, [], [], [null, null]],"
               " [null, [null, null], [[1, null]], null]]");
    check_text("u unknown", "[[null], [null]]");
}

static void the_file_states_each_type_and_id(void **state)
{
    const bergy_schema *schema = test_schema(
        "a boolean, b int not null, c long, d float, e double, f decimal(9,2), g decimal(18,0), "
        "h decimal(38,38), i date, j time, k timestamp, l timestamptz, m timestamp_ns, "
        "n timestamptz_ns, o string, p uuid, q fixed[3], r binary, s geometry, "
        "t geometry(EPSG:3857), u geography(EPSG:4269, karney), v variant, w list<int not null>, "
        "x map<string, struct<\"a.b\" int>>");
    struct bg_column batch = test_batch(schema->type, "[]");
    struct writing writing = { .schema = schema, .rows = &batch };

    (void)state;
    assert_ok(write_file(&writing));
    struct bg_parquet_file *file = open_written(&writing);
    assert_true(bg_type_equal(bg_parquet_info(file)->type, schema->type));
    bg_parquet_close(file);
    writing_dispose(&writing);
    bg_column_dispose(&batch);
}

static void append_random_type(struct bg_buf *out, uint64_t *seed, int depth)
{
    static const char *const primitives[] = {
        "boolean",       "int",           "long",           "float",  "double",   "decimal(9,2)",
        "decimal(18,0)", "decimal(19,4)", "decimal(38,10)", "date",   "uuid",     "timestamptz",
        "string",        "string",        "fixed[30]",      "binary", "geometry", "variant",
    };
    static const char *const presence[] = { "", "", " not null" };
    uint64_t shape = depth < 3 ? test_random(seed) % 7 : 6;

    if (shape < 3) {
        static const char *const openings[] = { "list<", "map<int, ", "struct<x " };
        bg_buf_append_text(out, openings[shape]);
        append_random_type(out, seed, depth + 1);
        if (shape == 2) {
            bg_buf_append_text(out, ", y ");
            append_random_type(out, seed, depth + 1);
        }
        bg_buf_append_text(out, ">");
    } else {
        bg_buf_append_text(out, PICK(seed, primitives));
    }
    bg_buf_append_text(out, PICK(seed, presence));
}

/* How one column's values are drawn. */
struct habit {
    uint64_t seed;
    uint64_t distinct;
    uint64_t null_percent;
    uint64_t change_percent; /* How often a value differs from the one before. */
    bool is_spread;          /* Over the type's whole range, and not close together. */
    uint64_t last;
};

static void append_primitive(struct bg_column *column, struct habit *habit)
{
    static const double special[] = { NAN, -0.0, 0.0, INFINITY, -INFINITY };
    const struct bg_type *type = column->type;
    struct bg_value value = { 0 };
    char text[100];

    if (test_random(&habit->seed) % 100 < habit->change_percent) {
        habit->last = test_random(&habit->seed) % habit->distinct;
    }
    uint64_t mixer = habit->last + 1;
    uint64_t noise = test_random(&mixer);
    int64_t number = (int64_t)(habit->is_spread ? noise : habit->last - 3);
    for (size_t i = 0; i < sizeof text; i++) {
        text[i] = (char)(habit->is_spread && i < 70 ? 'z' : 'a' + (noise >> (i % 60)) % 3);
    }
    if (type->rep == BG_REP_BOOL) {
        value.i = number & 1;
    } else if (type->rep == BG_REP_I32 || type->rep == BG_REP_I64) {
        value.i = type->rep == BG_REP_I32 ? (int32_t)number : number;
    } else if (bg_type_is_float(type)) {
        value.f = noise % 8 == 0 ? special[noise / 8 % BG_COUNT(special)] : (float)number;
    } else if (type->rep == BG_REP_I128) {
        value.d = (bg_i128)number * (habit->is_spread ? number + 1 : 1) * (number % 2 ? -1 : 1) %
                  bg_power_of_ten(type->precision);
    } else {
        size_t longest = habit->is_spread ? sizeof text : habit->distinct % 30;
        value.s = bg_str_of(text, type->width > 0 ? (size_t)type->width : noise % (longest + 1));
    }
    assert_ok(bg_column_append(column, &value, &test_error));
}

static void append_random(struct bg_column *column, bool required, struct habit *habit)
{
    static const size_t lengths[] = { 0, 0, 1, 1, 2, 10 };
    const struct bg_type *type = column->type;

    if (!required && test_random(&habit->seed) % 100 < habit->null_percent) {
        assert_ok(bg_column_append_nulls(column, 1, &test_error));
    } else if (bg_type_is_primitive(type)) {
        append_primitive(column, habit);
    } else {
        size_t length = type->rep == BG_REP_STRUCT ? 1 : PICK(&habit->seed, lengths);
        for (size_t i = 0; i < length * type->field_count; i++) {
            size_t child = i % type->field_count;
            append_random(&column->children[child], type->fields[child].required, habit);
        }
        assert_ok(bg_column_finish_row(column, &test_error));
    }
}

static struct bg_column random_rows(const bergy_schema *schema, size_t count, uint64_t *seed)
{
    static const uint64_t distincts[] = { 1, 7, 24, 209, 1000000 };
    static const uint64_t nulls[] = { 0, 0, 1, 40, 99, 100 };
    static const uint64_t changes[] = { 100, 100, 3 };
    struct habit habits[8];
    struct bg_column rows;

    for (size_t i = 0; i < BG_COUNT(habits); i++) {
        habits[i] = (struct habit){ .seed = test_random(seed) };
        habits[i].distinct = PICK(seed, distincts);
        habits[i].null_percent = PICK(seed, nulls);
        habits[i].change_percent = PICK(seed, changes);
        habits[i].is_spread = test_random(seed) % 3 == 0;
    }
    assert_ok(bg_column_init(&rows, schema->type, &test_error));
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < rows.child_count; i++) {
            append_random(&rows.children[i], schema->type->fields[i].required,
                          &habits[i % BG_COUNT(habits)]);
        }
        assert_ok(bg_column_finish_row(&rows, &test_error));
    }
    return rows;
}

static void random_schemas_survive_random_settings(void **state)
{
    static const char *const choices[][4] = {
        { PREFIX "compression-codec", "zstd", "snappy", "uncompressed" },
        { PREFIX "page-version", "v1", "v1", "v2" },
        { PREFIX "page-row-limit", "37", "400", "20000" },
        { PREFIX "page-size-bytes", "1000", "1048576", "1048576" },
        { PREFIX "dict-size-bytes", "64", "1500", "2097152" },
        { PREFIX "row-group-limit", "500", "1048576", "1048576" },
    };
    static const size_t counts[] = { 1, 65, 700, 1300 };
    static const size_t batches[] = { 0, 0, 9, 333 };

    (void)state;
    for (uint64_t round = 1; round <= 120; round++) {
        uint64_t seed = round;
        bergy_property properties[BG_COUNT(choices)];
        struct bg_buf columns = { 0 };
        for (size_t i = 0; i < BG_COUNT(choices); i++) {
            properties[i] =
                (bergy_property){ choices[i][0], choices[i][1 + test_random(&seed) % 3] };
        }
        for (size_t i = 0; i < 3; i++) {
            bg_buf_printf(&columns, "%sc%zu ", i > 0 ? ", " : "", i);
            append_random_type(&columns, &seed, 0);
        }
        const bergy_schema *schema = test_schema(test_text(&columns));
        struct bg_column rows = random_rows(schema, PICK(&seed, counts), &seed);
        struct writing writing = { schema,
                                   { properties, BG_COUNT(properties) },
                                   &rows,
                                   .batch_rows = PICK(&seed, batches),
                                   .threads = 2 };
        check_round_trip(&writing);
        bg_column_dispose(&rows);
    }
}

static void every_codec_reads_back_in_both_page_versions(void **state)
{
    static const char *const codecs[] = {
        "zstd", "snappy", "gzip", "lz4", "brotli", "UNCOMPRESSED"
    };
    const bergy_schema *schema = test_schema("a long, b list<string>, c boolean, d double");
    uint64_t seed = 5;
    struct bg_column rows = random_rows(schema, 500, &seed);

    (void)state;
    for (size_t i = 0; i < 2 * BG_COUNT(codecs); i++) {
        struct writing writing = { schema,
                                   PROPERTIES({ PREFIX "compression-codec", codecs[i / 2] },
                                              { PREFIX "page-version", i % 2 ? "v2" : "v1" }),
                                   &rows, .threads = 1 };
        check_round_trip(&writing);
    }
    bg_column_dispose(&rows);
}

/* The range creeps, then leaps to both ends of the type, so the dictionary changes its table. */
static void a_dictionary_follows_a_widening_range(void **state)
{
    const bergy_schema *schema = test_schema("n long not null");
    struct bg_column rows;
    struct writing writing = { schema, PROPERTIES({ PREFIX "page-row-limit", "1000" }), &rows,
                               .threads = 1 };

    (void)state;
    assert_ok(bg_column_init(&rows, schema->type, &test_error));
    for (int64_t i = 0; i < 30000; i++) {
        int64_t offset = i / 1000 * 200 + i % 50;
        struct bg_value value = { .i = i < 20000 || i % 2 ? INT64_MAX - offset
                                                          : INT64_MIN + offset };
        assert_ok(bg_column_append(&rows.children[0], &value, &test_error));
        assert_ok(bg_column_finish_row(&rows, &test_error));
    }
    check_round_trip(&writing);
    bg_column_dispose(&rows);
}

/* The rows that match, which must be the same without pruning. Counts what was pruned. */
static const char *matching_rows(const struct writing *writing, const char *where,
                                 struct bg_read_counts *counts)
{
    struct bg_parquet_file *file = open_written(writing);
    struct bg_read_request request = { .projection = writing->schema->type,
                                       .filter_fields = writing->schema->type,
                                       .no_pruning = true };
    bergy_expr *expr;

    assert_ok(bergy_expr_parse(where, &expr, &test_error));
    assert_ok(
        bg_expr_bind(expr, writing->schema, false, test_arena(), &request.filter, &test_error));
    const char *rows = read_rows(file, &request);
    request.no_pruning = false;
    request.counts = counts;
    assert_string_equal(read_rows(file, &request), rows);
    bergy_expr_release(expr);
    bg_parquet_close(file);
    return rows;
}

static void statistics_and_indexes_hide_no_row(void **state)
{
    static const char *const filters[] = {
        "f = 0",   "f IS NAN", "f != 1",   "f > 1",     "d < 0",  "d = 0.01",
        "s > 'z'", "s = 'é'",  "s < 'a '", "s IS NULL", "s = ''",
    };
    static const char *const limits[] = { PREFIX "page-row-limit", PREFIX "row-group-limit" };
    const bergy_schema *schema = test_schema("f double, d decimal(20,2), s string");
    struct bg_column rows = test_batch(
        schema->type, "[[-0.0, \"-0.01\", \"a\"], [-0.0, \"0.01\", \"é\"], [\"NaN\", null, null],"
                      " [\"NaN\", null, null], [1.0, \"5.00\", \"\"], [\"NaN\", \"7.00\", \"b\"],"
                      " [2.0, null, \"c\"]]");

    (void)state;
    for (size_t i = 0; i < BG_COUNT(limits); i++) {
        struct writing writing = { schema, PROPERTIES({ limits[i], "2" }), &rows, .threads = 1 };
        assert_ok(write_file(&writing));
        for (size_t j = 0; j < BG_COUNT(filters); j++) {
            assert_string_not_equal(matching_rows(&writing, filters[j], NULL), "[]");
        }
        writing_dispose(&writing);
    }
    bg_column_dispose(&rows);
}

static void shortened_bounds_still_cover_long_strings(void **state)
{
    const bergy_schema *schema = test_schema("s string");
    char text[1501] = { 0 };

    (void)state;
    memset(text, 'm', sizeof text - 1);
    struct bg_column rows = test_batch(
        schema->type, bg_arena_printf(test_arena(), "[[\"%sa\"], [\"%sz\"]]", text, text));
    struct writing writing = { schema, PROPERTIES({ PREFIX "page-row-limit", "1" }), &rows,
                               .threads = 1 };
    assert_ok(write_file(&writing));
    assert_string_equal(
        matching_rows(&writing, bg_arena_printf(test_arena(), "s = '%sz'", text), NULL),
        bg_arena_printf(test_arena(), "[[\"%sz\"]]", text));
    check_round_trip(&writing);
    bg_column_dispose(&rows);
}

/* The dictionary fills half way, so the filter must hold both its entries and the plain values. */
static void a_bloom_filter_has_every_value_and_rules_out_others(void **state)
{
    const bergy_schema *schema = test_schema("n long");
    struct bg_read_counts counts = { 0 };
    struct bg_column rows;
    struct writing writing = { schema,
                               PROPERTIES({ PREFIX "bloom-filter-enabled.column.n", "true" },
                                          { PREFIX "page-row-limit", "100" },
                                          { PREFIX "dict-size-bytes", "400" }),
                               &rows, .threads = 1 };

    (void)state;
    assert_ok(bg_column_init(&rows, schema->type, &test_error));
    for (int64_t i = 0; i < 200; i++) {
        struct bg_value value = { .i = i < 100 ? i % 20 * 10 : (i - 100) * 10 + 5 };
        assert_ok(bg_column_append(&rows.children[0], &value, &test_error));
        assert_ok(bg_column_finish_row(&rows, &test_error));
    }
    assert_ok(write_file(&writing));
    assert_true(writing.file.len < 2000);
    for (int n = 1; n < 1000; n++) {
        const char *where = bg_arena_printf(test_arena(), "n = %d", n);
        bool is_present = n % 10 == 5 || (n % 10 == 0 && n < 200);
        assert_int_equal(strcmp(matching_rows(&writing, where, &counts), "[]") != 0, is_present);
    }
    assert_in_range(counts.row_groups_skipped, 860, 880);
    writing_dispose(&writing);
    bg_column_dispose(&rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nulls_and_empties_stay_apart),
        cmocka_unit_test(an_unknown_leaf_is_kept_where_its_parent_needs_one),
        cmocka_unit_test(the_file_states_each_type_and_id),
        cmocka_unit_test(random_schemas_survive_random_settings),
        cmocka_unit_test(every_codec_reads_back_in_both_page_versions),
        cmocka_unit_test(a_dictionary_follows_a_widening_range),
        cmocka_unit_test(statistics_and_indexes_hide_no_row),
        cmocka_unit_test(shortened_bounds_still_cover_long_strings),
        cmocka_unit_test(a_bloom_filter_has_every_value_and_rules_out_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
