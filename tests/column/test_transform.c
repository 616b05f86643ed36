#include "column/transform.h"

#include "column/build.h"
#include "column/select.h"
#include "support/edge_rows.h"

static bergy_status apply(const char *column, const char *transform, const char *rows,
                          const char **text)
{
    struct bg_column batch = test_batch(test_schema(column)->type, rows);
    struct bg_column out = { 0 };
    bergy_status rc =
        bg_column_transform(&batch.children[0], bg_transform_parse(transform), &out, &test_error);
    *text = rc == BERGY_OK ? test_rows(&out) : NULL;
    bg_column_dispose(&out);
    bg_column_dispose(&batch);
    return rc;
}

static void expect(const char *column, const char *transform, const char *rows, const char *result)
{
    const char *text;
    assert_ok(apply(column, transform, rows, &text));
    assert_string_equal(text, result);
}

static void times_floor_in_utc(void **state)
{
    const char *last = "[[\"1969-12-31T23:59:59.999999\"],[null]]";
    (void)state;
    expect("x timestamp", "year", last, "[-1,null]");
    expect("x timestamp", "month", last, "[-1,null]");
    expect("x timestamp", "day", last, "[\"1969-12-31\",null]");
    expect("x timestamp_ns", "hour", last, "[-1,null]");
    expect("x timestamptz", "day", "[[\"2024-01-01T01:00:00+02:00\"]]", "[\"2023-12-31\"]");
    expect("x date", "month", "[[\"2024-02-29\"],[\"2024-03-01\"]]", "[649,650]");
}

static void buckets_match_the_spec(void **state)
{
    (void)state;
    expect("x int", "bucket[2147483647]", "[[34]]", "[2017239379]");
    expect("x long", "bucket[2147483647]", "[[34]]", "[2017239379]");
    expect("x decimal(4, 2)", "bucket[16]", "[[\"14.20\"],[\"-1.28\"]]", "[3,13]");
    expect("x string", "bucket[16]", "[[\"é\"]]", "[7]");
    expect("x timestamp_ns", "bucket[2147483647]", "[[\"2017-11-16T22:31:08.000001001\"]]",
           "[940286838]");
}

static void truncation_rounds_down_and_counts_characters(void **state)
{
    const char *text;
    (void)state;
    expect("x int", "truncate[10]", "[[-1],[19]]", "[-10,10]");
    expect("x decimal(4, 2)", "truncate[50]", "[[\"-0.01\"]]", "[\"-0.50\"]");
    expect("x string", "truncate[2]", "[[\"héllo\"],[null],[\"\"]]", "[\"hé\",null,\"\"]");
    assert_fails(apply("x int", "truncate[10]", "[[-2147483648]]", &text), BERGY_INVALID,
                 "truncate[10] of -2147483648");
    assert_fails(apply("x int", "zorder", "[[1]]", &text), BERGY_UNSUPPORTED, "zorder");
}

/* Rows whose result does not fit must fail the column, and the rest must match. */
static void check_against_scalar(struct bg_column *column, struct bg_transform transform)
{
    struct bg_buf fitting = { 0 };
    struct bg_column kept;
    struct bg_column out = { 0 };
    struct bg_value expected;

    for (uint32_t row = 0; row < column->length; row++) {
        struct bg_value value = bg_column_value(column, row);
        if (value.is_null || bg_transform_apply(transform, column->type, &value, &expected)) {
            bg_buf_append(&fitting, &row, sizeof row);
        }
    }
    size_t count = BG_BUF_COUNT(&fitting, uint32_t);
    assert_int_equal(bg_column_transform(column, transform, &out, &test_error),
                     count < column->length ? BERGY_INVALID : BERGY_OK);
    bg_column_dispose(&out);
    assert_ok(bg_column_init(&kept, column->type, &test_error));
    assert_ok(bg_column_take(&kept, column, BG_BUF_ITEMS(&fitting, uint32_t), count, &test_error));
    assert_ok(bg_column_transform(&kept, transform, &out, &test_error));
    assert_int_equal(out.length, count);
    for (size_t row = 0; row < count; row++) {
        struct bg_value value = bg_column_value(&kept, row);
        struct bg_value actual = bg_column_value(&out, row);
        expected = BG_NULL_VALUE;
        assert_true(value.is_null || bg_transform_apply(transform, kept.type, &value, &expected));
        assert_int_equal(bg_value_compare(out.type, &actual, &expected), 0);
    }
    bg_column_dispose(&out);
    bg_column_dispose(&kept);
    bg_buf_dispose(&fitting);
}

static void kernels_agree_with_the_scalar_transforms(void **state)
{
    static const char *const names[] = {
        "identity",    "void",        "bucket[1]",    "bucket[7]", "bucket[2147483647]",
        "truncate[1]", "truncate[3]", "truncate[64]", "year",      "month",
        "day",         "hour",
    };
    uint64_t seed = 1;
    struct bg_column batch =
        test_edge_batch(test_schema(TEST_ORDERED_COLUMNS)->type, 3001, UINT32_MAX, &seed);
    (void)state;
    for (size_t i = 0; i < batch.child_count; i++) {
        for (size_t j = 0; j < BG_COUNT(names); j++) {
            if (bg_transform_accepts(bg_transform_parse(names[j]), batch.children[i].type)) {
                check_against_scalar(&batch.children[i], bg_transform_parse(names[j]));
            }
        }
    }
    bg_column_dispose(&batch);
}

static void every_day_of_an_era_has_its_month(void **state)
{
    struct bg_column days;
    (void)state;
    assert_ok(bg_column_init(&days, bg_type_of(BERGY_KIND_DATE), &test_error));
    for (struct bg_value day = { .i = -74000 }; day.i < 74000; day.i++) {
        assert_ok(bg_column_append(&days, &day, &test_error));
    }
    check_against_scalar(&days, bg_transform_parse("month"));
    bg_column_dispose(&days);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_floor_in_utc),
        cmocka_unit_test(buckets_match_the_spec),
        cmocka_unit_test(truncation_rounds_down_and_counts_characters),
        cmocka_unit_test(kernels_agree_with_the_scalar_transforms),
        cmocka_unit_test(every_day_of_an_era_has_its_month),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
