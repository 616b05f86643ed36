/* Binding filters to schemas, and the rows that they then match. */
#include "expr/evaluate.h"
#include "expr/filters.h"
#include "expr/project.h"

#define COLUMNS                                                                                    \
    "id long not null, i int, l long, f float, d double, m decimal(9,2), big decimal(38,0), "      \
    "b boolean, s string, bin binary, fix fixed[2], u uuid, day date, t time, ts timestamp, "      \
    "tz timestamptz, ns timestamp_ns, nothing unknown, tags list<string>, g geometry, "            \
    "home struct<city string not null>"

static void literals_take_the_column_type_exactly(void **state)
{
    static const char *const cases[][2] = {
        { "i < 2147483648", "i IS NOT NULL" },
        { "not i < 2147483648", "FALSE" },
        { "i = 2147483648", "FALSE" },
        { "not i = 2147483648", "i IS NOT NULL" },
        { "i in (1, 4294967298)", "i = 1" },
        { "i not in (3, 1, 1.0, 2.5)", "i NOT IN (1, 3)" },
        { "i > -2147483648.5", "i IS NOT NULL" },
        { "i < 2.5", "i <= 2" },
        { "i >= -2.5", "i > -3" },
        { "i < -1e-999999999999999999999", "i <= -1" },
        { "i = 0e999999999999999999999", "i = 0" },
        { "i = '12e2' or i = 1200.000e-2", "i = 1200 OR i = 12" },
        { "id < 1e999 and id > -inf", "TRUE" },
        { "l < 2147483648", "l < 2147483648" },
        { "l = 9007199254740993", "l = 9007199254740993" },
        { "l >= -9223372036854775808", "l >= -9223372036854775808" },
        { "m > 1.005", "m > 1.00" },
        { "m = 1.005", "FALSE" },
        { "m = 1.5000000000000000000000000000000000000000000000", "m = 1.50" },
        { "m < 10000000", "m IS NOT NULL" },
        { "big = 99999999999999999999999999999999999999",
          "big = 99999999999999999999999999999999999999" },
        { "big >= 1e38", "FALSE" },
        { "f = 0.1 or f = 16777217", "f = 0.1 OR f = 16777216.0" },
        { "f < 1e39", "f <= 3.4028235e+38" },
        { "d > -1e999", "d > -Infinity" },
        { "d < 1. and d > .5 and d != +2", "d < 1.0 AND d > 0.5 AND d != 2.0" },
        { "not d < 5", "d >= 5.0 OR d IS NAN" },
        { "not (d = 5 or i <= 5)", "d != 5.0 AND i > 5" },
        { "d in (0.0, -0.0)", "d = 0.0" },
        { "i is nan or l is not nan", "l IS NOT NULL" },
        { "not b and b = 'false'", "b != TRUE AND b = FALSE" },
        { "bin starts with x'00' and fix = x'ABCD'", "bin STARTS WITH X'00' AND fix = X'abcd'" },
        { "u = x'f79c3e09677c4bbda4793f349cb785e7'", "u = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'" },
        { "day < '1969-12-31T12:00'", "day <= '1969-12-31'" },
        { "day = 1 or t > '12:00'", "day = '1970-01-02' OR t > '12:00:00'" },
        { "ts >= '2024-01-01T00:00:00.1234567'", "ts > '2024-01-01T00:00:00.123456'" },
        { "ts = '2024-01-01T00:00:00.1234567'", "FALSE" },
        { "ns = '2024-01-01 00:00:00.1234567'", "ns = '2024-01-01T00:00:00.123456700'" },
        { "ns < '9999-12-31'", "ns IS NOT NULL" },
        { "tz = '2024-01-01T01:00+02:00'", "tz = '2023-12-31T23:00:00+00:00'" },
        { "tz > date '2024-01-01'", "tz > '2024-01-01T00:00:00+00:00'" },
        { "nothing is null and not nothing is not null", "TRUE" },
        { "nothing = 1 or not nothing = 1", "FALSE" },
        { "id is null", "FALSE" },
        { "home.city is null or tags is null", "home.city IS NULL OR tags IS NULL" },
    };
    const bergy_schema *schema = test_schema(COLUMNS);
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_string_equal(shown(schema, bound(schema, cases[i][0])), cases[i][1]);
        assert_string_equal(shown(schema, bound(schema, cases[i][1])), cases[i][1]);
    }
}

static bergy_status check(const char *text, bool ignore_case)
{
    bergy_expr *expr;
    assert_ok(bergy_expr_parse(text, &expr, &test_error));
    bergy_status rc = bergy_expr_check(expr, test_schema(COLUMNS), ignore_case, &test_error);
    bergy_expr_release(expr);
    return rc;
}

static void unsuitable_filters_are_explained(void **state)
{
    static const char *const cases[][2] = {
        { "home.ctiy = 'x'", "home.city" },
        { "HOME.City = 'x'", "HOME.City" },
        { "id is null and nope = 1", "nope" },
        { "s = 5", "column 's' of type string: it cannot be compared with 5" },
        { "i = 'five'", "'five' is not a number" },
        { "d = 'NaN'", "IS NAN" },
        { "b = 1", "TRUE or FALSE" },
        { "bin = 'ab'", "X'00ff'" },
        { "fix = x'00'", "lengths differ" },
        { "u = 'nope'", "nope" },
        { "day = '31/01/2026'", "2026-01-31" },
        { "t = '2026-01-31'", "12:30:00" },
        { "ts = '2024-01-01T00:00Z'", "no time zone" },
        { "i like '1%'", "prefix" },
        { "tags.element = 'x'", "inside a list" },
        { "home = 1", "only IS NULL" },
        { "g = x'00'", "use a spatial test" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_fails(check(cases[i][0], false), BERGY_INVALID, cases[i][1]);
    }
    assert_ok(check("HOME.City = 'x'", true));
}

/* A digit for each row: 1 where it matches. */
static const char *matches(const char *column, const char *rows, const char *text)
{
    const bergy_schema *schema = test_schema(column);
    struct bg_column batch = test_batch(schema->type, rows);
    struct bg_buf bits = { 0 };
    struct bg_buf digits = { 0 };
    assert_ok(bg_filter_evaluate(bound(schema, text), &batch, &bits, &test_error));
    for (size_t row = 0; row < batch.length; row++) {
        bg_buf_append_byte(&digits, bg_bit_get(bits.data, row) ? '1' : '0');
    }
    bg_buf_dispose(&bits);
    bg_column_dispose(&batch);
    return test_text(&digits);
}

static void null_matches_only_is_null(void **state)
{
    const char *rows = "[[1],[2],[null]]";
    (void)state;
    assert_string_equal(matches("x int", rows, "x = 2"), "010");
    assert_string_equal(matches("x int", rows, "not x = 2"), "100");
    assert_string_equal(matches("x int", rows, "x not in (5, 6)"), "110");
    assert_string_equal(matches("x int", rows, "x < 2147483648"), "110");
    assert_string_equal(matches("x int", rows, "x is null"), "001");
    assert_string_equal(matches("x boolean", "[[true],[false],[null]]", "x is not true"), "011");
    assert_string_equal(matches("x string", "[[\"a\"],[null]]", "x not like 'b%'"), "10");
    assert_string_equal(matches("s struct<x int not null>", "[[[1]],[null]]", "s.x is null"), "01");
    assert_string_equal(matches("x int", "[]", "x = 1 or x > 5"), "");
}

static void floats_compare_as_ieee_does(void **state)
{
    const char *rows = "[[1.0],[\"NaN\"],[null],[-0.0],[\"Infinity\"]]";
    (void)state;
    assert_string_equal(matches("x double", rows, "x < 5"), "10010");
    assert_string_equal(matches("x double", rows, "x >= 5"), "00001");
    assert_string_equal(matches("x double", rows, "not x < 5"), "01001");
    assert_string_equal(matches("x double", rows, "x != 1"), "01011");
    assert_string_equal(matches("x float", rows, "x = 0"), "00010");
    assert_string_equal(matches("x float", rows, "x < 1e39"), "10010");
    assert_string_equal(matches("x float", rows, "x is nan"), "01000");
    assert_string_equal(matches("x float", rows, "not x is nan"), "10011");
}

static void strings_compare_as_unsigned_bytes(void **state)
{
    const char *rows = "[[\"é\"],[\"z\"],[\"\"],[\"z\\u0000\"]]";
    (void)state;
    assert_string_equal(matches("x string", rows, "x > 'z'"), "1001");
    assert_string_equal(matches("x string", rows, "x = ''"), "0010");
    assert_string_equal(matches("x string", rows, "x = E'z\\x00'"), "0001");
}

struct whole_path {
    const bergy_schema *schema;
    struct bg_spec spec;
    struct bg_column batch;
};

static bergy_status use_a_filter(void *context)
{
    const struct whole_path *path = context;
    bergy_error *err = &test_error;
    bergy_literal literal = bergy_literal_string("x");
    bergy_expr *parts[3] = { 0 };
    struct bg_arena arena = { 0 };
    struct bg_buf out = { 0 };
    const struct bg_filter *filter;
    struct bg_projection projection;
    bergy_status rc;

    BG_TRY(bergy_expr_parse("not (a not between 1 and 5 or s like 'a\\'%') and "
                            "s in ('1','2','3','4','5','6','7','8','9')",
                            &parts[0], err));
    BG_TRY(bergy_expr_predicate("s", BERGY_OP_GT, &literal, 1, &parts[1], err));
    BG_TRY(bergy_expr_or(parts, 2, &parts[2], err));
    BG_TRY(bg_expr_bind(parts[2], path->schema, false, &arena, &filter, err));
    BG_TRY(bg_filter_project(filter, &path->spec, &arena, &projection, err));
    BG_TRY(bg_filter_format(&out, filter, path->schema, err));
    BG_TRY(bg_filter_evaluate(filter, &path->batch, &out, err));
done:
    for (size_t i = 0; i < 3; i++) {
        bergy_expr_release(parts[i]);
    }
    bg_arena_dispose(&arena);
    bg_buf_dispose(&out);
    return rc;
}

static void survives_allocation_faults(void **state)
{
    struct whole_path path = { .schema = test_schema("a int, s string") };
    (void)state;
    assert_ok(bg_spec_parse("truncate(2, a), bucket(64, s)", path.schema, test_arena(), &path.spec,
                            &test_error));
    path.batch = test_batch(path.schema->type, "[[2,\"1\"],[3,\"y\"]]");
    test_each_allocation_fault(use_a_filter, &path);
    bg_column_dispose(&path.batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_take_the_column_type_exactly),
        cmocka_unit_test(unsuitable_filters_are_explained),
        cmocka_unit_test(null_matches_only_is_null),
        cmocka_unit_test(floats_compare_as_ieee_does),
        cmocka_unit_test(strings_compare_as_unsigned_bytes),
        cmocka_unit_test(survives_allocation_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
