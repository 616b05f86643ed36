/* Computed conditions in filters: what still prunes, and what is left for rows. */
#include "bergy/filter.h"
#include "expr/filters.h"

#define COLUMNS "id int, n long, f float, s string, day date, ts timestamp, tz timestamptz"

static const struct bg_filter *bound_at_noon(const bergy_schema *schema, const char *text)
{
    struct bg_names names = { .schemas = { schema },
                              .aliases = { "t" },
                              .ignore_case = true,
                              .now_us = INT64_C(43200000000) * 21 };
    const struct bg_filter *filter;
    bergy_expr *expr;
    assert_ok(bergy_expr_parse(text, &expr, &test_error));
    assert_ok(bg_formula_bind_filter(expr, &names, test_arena(), &filter, &test_error));
    bergy_expr_release(expr);
    return filter;
}

static void constants_become_tests(void **state)
{
    static const char *const cases[][2] = {
        { "t.ID = 5 + 1", "id = 6" },
        { "5 / 2 > id", "id <= 2" },
        { "id in (1 + 1, 3000000000, 2.5)", "id = 2" },
        { "not (f < 1 + 1)", "f >= 2.0 OR f IS NAN" },
        { "tz > now() - interval 7 day", "tz > '1970-01-04T12:00:00+00:00'" },
        { "ts > now()", "ts > '1970-01-11T12:00:00'" },
        { "day >= now()", "day > '1970-01-11'" },
        { "day between current_date - 1 and current_date",
          "day >= '1970-01-10' AND day <= '1970-01-11'" },
        { "current_date > '2000-01-01' or id = 1", "id = 1" },
        { "s like 'a' || '%'", "s STARTS WITH 'a'" },
        { "id not in (1, null)", "FALSE" },
        { "s like 'a%b'", "s STARTS WITH 'a' AND s LIKE 'a%b'" },
        { "s not like 'a%b'", "NOT (s LIKE 'a%b')" },
        { "id between 1 and T.N", "id >= 1 AND id BETWEEN 1 AND n" },
        /* These casts change values, so the column's own bounds say nothing. */
        { "n::int = 1", "CAST(n AS int) = 1" },
        { "ts::date = current_date", "CAST(ts AS date) = CAST('1970-01-11' AS date)" },
        { "n = 9007199254740992 / 1", "n = (9007199254740992 / 1)" },
    };
    const bergy_schema *schema = test_schema(COLUMNS);
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_string_equal(shown(schema, bound_at_noon(schema, cases[i][0])), cases[i][1]);
    }
}

static void a_filter_splits_into_two_parts(void **state)
{
    const bergy_schema *schema = test_schema(COLUMNS);
    const struct bg_filter *filter =
        bound(schema, "id > 1 and (s = 'a' and n > id or s = 'b') and (f = 1 or n = id)");
    (void)state;
    assert_string_equal(shown(schema, bg_filter_simple_part(filter, test_arena())),
                        "id > 1 AND (s = 'a' OR s = 'b')");
    assert_string_equal(shown(schema, bg_filter_computed_part(filter, test_arena())),
                        "((s = 'a' AND n > id) OR s = 'b') AND (f = 1.0 OR n = id)");
}

static void the_walker_shows_a_computed_node(void **state)
{
    const bergy_schema *schema = test_schema(COLUMNS);
    bergy_filter *filter;
    bergy_expr *expr;
    char *text;

    (void)state;
    assert_ok(bergy_expr_parse("id = 1 and not (_partition.x = n)", &expr, &test_error));
    assert_ok(bergy_expr_bind(expr, schema, false, &filter, &test_error));
    bergy_expr_release(expr);
    const bergy_filter *term = bergy_filter_term(filter, 1);
    assert_int_equal(bergy_filter_node(term), BERGY_NODE_COMPUTED);
    assert_int_equal(bergy_filter_op(term), 0);
    assert_null(bergy_filter_term(term, 0));
    assert_ok(bergy_filter_to_expr(term, schema, &expr, &test_error));
    assert_ok(bergy_expr_to_text(expr, &text, &test_error));
    assert_string_equal(text, "NOT (_partition.x = n)");
    bergy_free(text);
    bergy_expr_release(expr);
    bergy_filter_free(filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_become_tests),
        cmocka_unit_test(a_filter_splits_into_two_parts),
        cmocka_unit_test(the_walker_shows_a_computed_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
