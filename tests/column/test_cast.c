/* Fitting rows to a table's schema. */
#include "support/rows.h"

#include "column/cast.h"

static struct bg_cast_options options;

static bergy_status start(const char *from, const char *rows, const char *to,
                          struct bg_source **out)
{
    return bg_source_cast(test_source(test_schema(from)->type, rows, 2), test_schema(to)->type,
                          &options, out, &test_error);
}

static const char *cast(const char *from, const char *rows, const char *to)
{
    struct bg_source *source;
    assert_ok(start(from, rows, to, &source));
    return test_drain(source);
}

static bergy_status finish(struct bg_source *source)
{
    struct bg_column batch = { 0 };
    bergy_status rc;
    do {
        rc = bg_source_next(source, &batch, &test_error);
    } while (rc == BERGY_OK && batch.length > 0);
    bg_source_close(source);
    return rc;
}

static bergy_status attempt(const char *from, const char *rows, const char *to)
{
    struct bg_source *source;
    bergy_status rc = start(from, rows, to, &source);
    return rc == BERGY_OK ? finish(source) : rc;
}

#define UUID "\"00112233-4455-6677-8899-aabbccddeeff\""
#define UUID_HEX "\"00112233445566778899aabbccddeeff\""

static void values_are_kept_or_refused(void **state)
{
    /* A result that starts with '!' is words of the error. */
    static const char *const cases[][4] = {
        { "int", "-5", "long", "-5" },
        { "long", "-2147483648", "int", "-2147483648" },
        { "long", "2147483648", "int", "!2147483648 does not fit" },
        { "long", "9007199254740992", "double", "9007199254740992.0" },
        { "long", "9007199254740993", "double", "!9007199254740993 does not fit" },
        { "long", "9223372036854775807", "double", "!does not fit" },
        { "int", "16777217", "float", "!does not fit" },
        { "double", "3.0", "int", "3" },
        { "double", "3.5", "long", "!3.5 does not fit" },
        { "double", "9223372036854775808", "long", "!does not fit" },
        { "double", "\"NaN\"", "long", "!NaN does not fit" },
        { "double", "0.5", "float", "0.5" },
        { "double", "\"NaN\"", "float", "\"NaN\"" },
        { "double", "0.1", "float", "!0.1 does not fit" },
        { "double", "1e300", "float", "!does not fit" },
        { "float", "0.1", "double", "0.10000000149011612" },
        { "double", "0.1", "decimal(5,2)", "\"0.10\"" },
        { "double", "0.125", "decimal(5,2)", "!0.125 does not fit" },
        { "double", "\"Infinity\"", "decimal(5,2)", "!does not fit" },
        { "decimal(5,2)", "\"-0.10\"", "double", "-0.1" },
        { "decimal(30,2)", "\"12345678901234567890.12\"", "double", "!does not fit" },
        { "decimal(5,2)", "\"1.50\"", "decimal(2,1)", "\"1.5\"" },
        { "decimal(5,2)", "\"1.55\"", "decimal(5,1)", "!1.55 does not fit" },
        { "decimal(5,2)", "\"-10.00\"", "decimal(3,2)", "!-10.00 does not fit" },
        { "decimal(5,2)", "\"-9.99\"", "decimal(3,2)", "\"-9.99\"" },
        { "int", "999", "decimal(5,2)", "\"999.00\"" },
        { "int", "1000", "decimal(5,2)", "!does not fit" },
        { "decimal(20,0)", "\"9223372036854775807\"", "long", "9223372036854775807" },
        { "decimal(20,0)", "\"9223372036854775808\"", "long", "!9223372036854775808 does not" },
        { "date", "\"1969-12-31\"", "timestamp", "\"1969-12-31T00:00:00\"" },
        { "date", "\"2300-01-01\"", "timestamp_ns", "!2300-01-01 does not fit" },
        { "timestamp", "\"2024-01-02T00:00:00\"", "date", "\"2024-01-02\"" },
        { "timestamp", "\"2024-01-02T00:00:01\"", "date", "!time of day" },
        { "timestamp", "\"2300-01-01T00:00:00\"", "timestamp_ns", "!does not fit" },
        { "timestamp_ns", "\"2024-01-02T00:00:00.000001\"", "timestamp",
          "\"2024-01-02T00:00:00.000001\"" },
        { "timestamp_ns", "\"2024-01-02T00:00:00.000000001\"", "timestamp", "!nanoseconds" },
        { "timestamp", "null", "timestamptz", "!has no time zone" },
        { "timestamptz", "null", "timestamp_ns", "!has a time zone" },
        { "string", "\"hi\"", "binary", "\"6869\"" },
        { "binary", "\"6869\"", "string", "\"hi\"" },
        { "binary", "\"ff\"", "string", "!not UTF-8" },
        { "binary", UUID_HEX, "uuid", UUID },
        { "binary", "\"00\"", "uuid", "!length" },
        { "fixed[16]", UUID_HEX, "uuid", UUID },
        { "fixed[2]", "null", "fixed[3]", "!cannot be converted" },
        { "uuid", UUID, "string", UUID },
        { "string", UUID, "uuid", UUID },
        { "string", "\"hi\"", "fixed[2]", "\"6869\"" },
        { "string", "\"12\"", "int", "12" },
        { "string", "\"1x\"", "int", "!1x" },
        { "string", "\"{oops\"", "variant", "!{oops" },
        { "unknown", "null", "struct<a list<int>>", "null" },
        { "int", "1", "string", "!int cannot be converted to the table's string" },
        { "int", "1", "date", "!cannot be converted" },
        { "list<int>", "null", "map<int, int>", "!cannot be converted" },
        { "binary", "null", "geometry", "null" },
        { "geometry", "null", "geometry(srid:4326)", "null" },
        { "geometry", "null", "geometry(srid:3857)", "!reference systems differ" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        const char *from = bg_arena_printf(test_arena(), "c %s", cases[i][0]);
        const char *rows = bg_arena_printf(test_arena(), "[[null],[%s]]", cases[i][1]);
        const char *to = bg_arena_printf(test_arena(), "c %s", cases[i][2]);
        if (cases[i][3][0] == '!') {
            assert_fails(attempt(from, rows, to), BERGY_INVALID, cases[i][3] + 1);
        } else {
            assert_string_equal(cast(from, rows, to),
                                bg_arena_printf(test_arena(), "[[null],[%s]]", cases[i][3]));
        }
    }
}

static void nanoseconds_are_floored_on_request(void **state)
{
    (void)state;
    options.truncate_timestamps = true;
    const char *rows =
        cast("t timestamp_ns", "[[\"1969-12-31T23:59:59.999999999\"]]", "t timestamp");
    options.truncate_timestamps = false;
    assert_string_equal(rows, "[[\"1969-12-31T23:59:59.999999\"]]");
}

static void fields_match_by_name_at_every_depth(void **state)
{
    (void)state;
    assert_string_equal(
        cast("L list<struct<b int, A int>>, id int", "[[[[1,2],null],3]]",
             "id long, n int default 9, l list<struct<a long, c int default 5, b int>>"),
        "[[3,9,[[2,5,1],null]]]");
    assert_string_equal(cast("a int, A int", "[[1,2]]", "A int, a int"), "[[2,1]]");
    assert_fails(attempt("nmae int", "[]", "name int"), BERGY_INVALID, "did you mean 'name'");
    assert_fails(attempt("s struct<x int>", "[]", "s struct<y int>"), BERGY_INVALID, "'s.x'");
    assert_fails(attempt("id int, ID int", "[]", "id int"), BERGY_INVALID, "twice");
    assert_fails(attempt("ID int", "[]", "id int, Id int"), BERGY_INVALID, "could be");
    assert_fails(attempt("a int", "[]", "a int, b int not null"), BERGY_INVALID,
                 "lacks column 'b'");
}

static void empty_null_and_full_of_nulls_stay_apart(void **state)
{
    (void)state;
    assert_string_equal(cast("l list<int>, s struct<a int>",
                             "[[null,null],[[],[null]],[[null],[1]]]",
                             "l list<long>, s struct<a long, b int>"),
                        "[[null,null],[[],[null,null]],[[null],[1,null]]]");
}

static void required_is_checked_on_values_and_not_under_nulls(void **state)
{
    const char *from = "l list<struct<a int>>";
    const char *to = "l list<struct<a int not null>>";
    (void)state;
    assert_string_equal(cast(from, "[[[null,[1]]],[null]]", to), "[[[null,[1]]],[null]]");
    options.origin = "in.parquet";
    assert_fails(attempt(from, "[[[]],[[]],[[[1],[2],[3]]],[[null,[null]]]]", to), BERGY_INVALID,
                 "in.parquet: row 4: column 'l.element.a': the value is null");
    options.origin = NULL;
    assert_fails(attempt("a int not null", "[[null]]", "a int not null"), BERGY_INVALID,
                 "required");
    assert_fails(attempt("a unknown", "[[null]]", "a int not null"), BERGY_INVALID, "required");
}

static void json_text_becomes_a_variant(void **state)
{
    struct bg_source *source;
    (void)state;
    assert_ok(start("v string", "[[null],[\"null\"],[\"{\\\"a\\\":1}\"]]", "v variant", &source));
    assert_string_equal(test_drain(source),
                        "[[null],[[\"010000\",\"00\"]],[[\"0101000161\",\"02010000020c01\"]]]");
}

struct fixture {
    struct bg_source source;
    struct bg_column rows;
    const struct bg_type *to;
    bool given;
};

static bergy_status give_once(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct fixture *fixture = (struct fixture *)source;
    bool given = fixture->given;
    fixture->given = true;
    return given ? BERGY_OK : bg_column_slice(&fixture->rows, 0, fixture->rows.length, batch, err);
}

static void rewind_fixture(struct bg_source *source)
{
    ((struct fixture *)source)->given = false;
}

static bergy_status cast_fixture(void *context)
{
    struct fixture *fixture = context;
    struct bg_source *source;
    bergy_status rc = bg_source_cast(&fixture->source, fixture->to, NULL, &source, &test_error);
    return rc == BERGY_OK ? finish(source) : rc;
}

static void any_allocation_may_fail(void **state)
{
    const struct bg_type *from = test_schema("v string, s struct<a int>, d decimal(3,1)")->type;
    struct fixture fixture = {
        .source = { .type = from, .next = give_once, .close = rewind_fixture },
        .rows = test_batch(from, "[[\"{\\\"a\\\":[1e300]}\",[1],\"0.1\"],[null,null,null]]"),
        .to = test_schema("v variant, s struct<a long, b string default 'x'>, d double")->type,
    };
    (void)state;
    test_each_allocation_fault(cast_fixture, &fixture);
    bg_column_dispose(&fixture.rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_kept_or_refused),
        cmocka_unit_test(nanoseconds_are_floored_on_request),
        cmocka_unit_test(fields_match_by_name_at_every_depth),
        cmocka_unit_test(empty_null_and_full_of_nulls_stay_apart),
        cmocka_unit_test(required_is_checked_on_values_and_not_under_nulls),
        cmocka_unit_test(json_text_becomes_a_variant),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
