/* Parsing, building and printing filters. */
#include <math.h>

#include "expr/filters.h"
#include "expr/tree.h"

/* Releases `expr`. */
static const char *text_of(bergy_expr *expr)
{
    char *text;
    assert_ok(bergy_expr_to_text(expr, &text, &test_error));
    const char *kept = bg_arena_strdup(test_arena(), text);
    bergy_free(text);
    bergy_expr_release(expr);
    return kept;
}

static bergy_expr *parsed(const char *text)
{
    bergy_expr *expr;
    assert_ok(bergy_expr_parse(text, &expr, &test_error));
    return expr;
}

static void reads_sql_and_pyiceberg_spellings(void **state)
{
    static const char *const cases[][2] = {
        { "a=1 or b==2 and not c<>3", "a = 1 OR (b = 2 AND NOT (c != 3))" },
        { "((a<1)) AND (b<=2 AND c>3)\n\tAND d>=4", "a < 1 AND b <= 2 AND c > 3 AND d >= 4" },
        { "5 < a and 'x' >= b and true = c", "a > 5 AND b <= 'x' AND c = TRUE" },
        { "a between 1.50 and 20 and b", "a >= 1.50 AND a <= 20 AND b = TRUE" },
        { "a not between -.5 and +2.", "NOT (a >= -.5 AND a <= +2.)" },
        { "a in (1,2) and b not in ('x')", "a IN (1, 2) AND b != 'x'" },
        { "a in () or b is nan or c is not NaN", "b IS NAN OR c IS NOT NAN" },
        { "a is not true", "NOT (a = TRUE AND a IS NOT NULL)" },
        { "a like 'tmp_%' or a not like 'x%'", "a STARTS WITH 'tmp_' OR a NOT STARTS WITH 'x'" },
        { "a like '5\\%' or a like '5\\%%'", "a = '5%' OR a STARTS WITH '5%'" },
        { "\"order date\" . `a\"b` = 'it''s'", "\"order date\".\"a\"\"b\" = 'it''s'" },
        { "größe.a$1 <> 'Zürich'", "größe.a$1 != 'Zürich'" },
        { "not not a is null", "a IS NULL" },
        { "not = 1 and not not is null", "\"not\" = 1 AND NOT (\"not\" IS NULL)" },
        { "not in (1,2) or not in = 1", "\"not\" IN (1, 2) OR NOT (\"in\" = 1)" },
        { "true = false and and = 1", "\"true\" = FALSE AND \"and\" = 1" },
        { "date >= date '2026-01-31'", "date >= DATE '2026-01-31'" },
        { "a = x'00Ff' or a = E'\\n\\x00\\\\'", "a = X'00ff' OR a = E'\\x0a\\x00\\\\'" },
        { "a < inf and -Infinity < a", "a < inf AND a > -Infinity" },
        { "a = 9007199254740993", "a = 9007199254740993" },
        { "1=1 and a = 1", "a = 1" },
        { "1 = 0 and a = 1", "FALSE" },
        { "a = 1 or not False", "TRUE" },
        { "a = 'C:\\' or b = 'y'", "a = 'C:\\' OR b = 'y'" },
        { "a-1*-b>=(c||'x')::int", "(a - (1 * (-b))) >= CAST(c || 'x' AS int)" },
        { "(a) = (1) and a like '%x'", "a = 1 AND a LIKE '%x'" },
        { "case = 1 and interval and end", "case = 1 AND interval = TRUE AND end = TRUE" },
        { "5 < null and (null) is null", "\"null\" > 5 AND (NULL) IS NULL" },
        { "case a when 1 then end end", "CASE a WHEN 1 THEN \"end\" END" },
        { "a = (null)", "a = (NULL)" },
        { "a is not distinct from b", "NOT (a IS DISTINCT FROM b)" },
        { "extract(year from a + interval 1 day) = b",
          "date_part('year', a + INTERVAL 1 day) = b" },
        { "a = 'x\\'y'", "a = 'x\\''y'" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_string_equal(text_of(parsed(cases[i][0])), cases[i][1]);
        assert_string_equal(text_of(parsed(cases[i][1])), cases[i][1]);
    }
}

static void errors_show_the_place(void **state)
{
    static const char *const cases[][2] = {
        { "é = 1 AND b >",
          "position 14: expected a value, such as 5 or 'text': é = 1 AND b ><HERE>" },
        { "", "position 1: expected a column" },
        { "a = 'x", "no closing quote: a = <HERE>'x" },
        { "a = NULL", "use IS NULL" },
        { "a in (1, nan)", "use IS NAN" },
        { "a > 2026-01-31", "single quotes: a > <HERE>2026" },
        { "(a = 1", "closing parenthesis" },
        { "a = 1)", "a = 1<HERE>)" },
        { "a = 1 and or", "expected a condition" },
        { "a = 1 -- why", "no comments" },
        { "a = x'abc'", "x'ab<HERE>c'" },
        { "a = date '2026-02-30'", "is not a date" },
        { "a = '\xff'", "not UTF-8" },
        { "case when a then 1", "END of CASE" },
        { "a = 1; drop", "position 6" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        bergy_expr *expr;
        assert_fails(bergy_expr_parse(cases[i][0], &expr, &test_error), BERGY_INVALID, cases[i][1]);
        assert_null(expr);
    }
}

static bergy_expr *test_of(const char *column, bergy_op op, const bergy_literal *literals,
                           size_t count)
{
    bergy_expr *expr;
    assert_ok(bergy_expr_predicate(column, op, literals, count, &expr, &test_error));
    return expr;
}

static void constructors_simplify_and_check(void **state)
{
    bergy_literal all[] = { bergy_literal_bool(true),      bergy_literal_integer(INT64_MIN),
                            bergy_literal_double(9.99),    bergy_literal_double(0x1p60),
                            bergy_literal_decimal("1.50"), bergy_literal_string("x"),
                            bergy_literal_bytes("\0", 1),  bergy_literal_date(-1),
                            bergy_literal_time_us(1),      bergy_literal_timestamp_us(-1),
                            bergy_literal_timestamp_ns(1) };
    bergy_literal bad[] = { bergy_literal_double(NAN),
                            bergy_literal_decimal("1,5"),
                            bergy_literal_time_us(-1),
                            bergy_literal_string("\xc3"),
                            { 0 } };
    bergy_expr *expr;
    (void)state;
    assert_string_equal(text_of(test_of("a", BERGY_OP_IN, all, BG_COUNT(all))),
                        "a IN (TRUE, -9223372036854775808, 9.99, 1152921504606846976, 1.50, 'x', "
                        "X'00', DATE '1969-12-31', TIME '00:00:00.000001', "
                        "TIMESTAMP '1969-12-31T23:59:59.999999', "
                        "TIMESTAMP '1970-01-01T00:00:00.000000001')");
    assert_string_equal(text_of(test_of("a", BERGY_OP_IN, NULL, 0)), "FALSE");
    assert_string_equal(text_of(test_of("a", BERGY_OP_NOT_IN, NULL, 0)), "TRUE");
    assert_string_equal(text_of(test_of("a", BERGY_OP_NOT_IN, all, 1)), "a != TRUE");
    assert_ok(bergy_expr_and(NULL, 0, &expr, &test_error));
    assert_string_equal(text_of(expr), "TRUE");
    assert_ok(bergy_expr_or(NULL, 0, &expr, &test_error));
    assert_string_equal(text_of(expr), "FALSE");
    assert_fails(bergy_expr_predicate("a", BERGY_OP_EQ, all, 2, &expr, &test_error), BERGY_INVALID,
                 "one literal");
    assert_fails(bergy_expr_predicate("a", BERGY_OP_EQ, bad, 1, &expr, &test_error), BERGY_INVALID,
                 "IS NAN");
    for (size_t i = 0; i < BG_COUNT(bad); i++) {
        assert_fails(bergy_expr_predicate("a", BERGY_OP_EQ, bad + i, 1, &expr, &test_error),
                     BERGY_INVALID, "column 'a'");
    }
}

static void long_chains_are_flat(void **state)
{
    const bergy_schema *schema = test_schema("a long");
    bergy_expr *chain = parsed("false");
    (void)state;
    for (int64_t i = 0; i < 100000; i++) {
        bergy_literal literal = bergy_literal_integer(i);
        bergy_expr *pair[] = { chain, test_of("a", BERGY_OP_EQ, &literal, 1) };
        assert_ok(bergy_expr_or(pair, 2, &chain, &test_error));
        bergy_expr_release(pair[0]);
        bergy_expr_release(pair[1]);
    }
    const struct bg_filter *filter = bound(schema, text_of(chain));
    assert_int_equal(filter->count, 100000);
    assert_int_equal(filter->children[99999]->values->i, 99999);
}

/* Joins a filter with itself, or with a test, until a limit stops it. */
static void grow_until_refused(bool alternate, const char *words)
{
    bergy_expr *test = parsed("a = 1");
    bergy_expr *expr = bergy_expr_retain(test);
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < 1000 && rc == BERGY_OK; i++) {
        bergy_expr *pair[] = { expr, alternate ? test : expr };
        rc = (alternate && i % 2 ? bergy_expr_or : bergy_expr_and)(pair, 2, &expr, &test_error);
        if (rc != BERGY_OK && alternate) {
            bergy_expr_release(parsed(text_of(bergy_expr_retain(pair[0]))));
        }
        bergy_expr_release(pair[0]);
    }
    assert_fails(rc, BERGY_LIMIT, words);
    bergy_expr_release(test);
}

static void nesting_and_size_are_limited(void **state)
{
    struct bg_buf text = { 0 };
    bergy_expr *expr;
    (void)state;
    bg_buf_append_repeated(&text, '(', 100000);
    assert_fails(bergy_expr_parse(test_text(&text), &expr, &test_error), BERGY_LIMIT, "200");
    grow_until_refused(true, "200 levels");
    grow_until_refused(false, "tests and literals");
}

static const char *random_text(uint64_t *seed, const char *const *pieces, size_t count, size_t most)
{
    struct bg_buf text = { 0 };
    for (size_t n = test_random(seed) % (most + 1); n > 0; n--) {
        bg_buf_append_text(&text, pieces[test_random(seed) % count]);
    }
    return test_text(&text);
}

static bergy_literal random_literal(uint64_t *seed, const char *text)
{
    int64_t bits = (int64_t)test_random(seed);
    double real = bg_load_f64(&bits);
    bergy_literal all[] = { bergy_literal_bool(bits & 1),
                            bergy_literal_integer(bits),
                            bergy_literal_double(isnan(real) ? INFINITY : real),
                            bergy_literal_double(-INFINITY),
                            bergy_literal_string(text),
                            bergy_literal_string(text),
                            bergy_literal_bytes(text, strlen(text) + 1),
                            bergy_literal_date((int32_t)bits),
                            bergy_literal_time_us(bits & 0xFFFFFFFFF),
                            bergy_literal_timestamp_us(bits),
                            bergy_literal_timestamp_ns(bits) };
    return all[test_random(seed) % BG_COUNT(all)];
}

static bergy_expr *random_expr(uint64_t *seed, int depth)
{
    static const char *const pieces[] = { "a", "not", "true", "inf", "x",    "e", ".", "'",  "\"",
                                          "`", "\\",  " ",    "é",   "date", "1", "%", "\n", "in" };
    bergy_expr *expr;
    uint64_t choice = depth > 0 ? test_random(seed) % 4 : 0;
    if (choice == 0) {
        bergy_op op = (bergy_op)(1 + test_random(seed) % BERGY_OP_NOT_STARTS_WITH);
        bergy_literal literals[3];
        for (size_t i = 0; i < 3; i++) {
            literals[i] = random_literal(seed, random_text(seed, pieces, BG_COUNT(pieces), 4));
        }
        size_t count = op == BERGY_OP_IN ? test_random(seed) % 4 : op >= BERGY_OP_LT;
        return test_of(random_text(seed, pieces, BG_COUNT(pieces), 2), op, literals, count);
    }
    bergy_expr *pair[] = { random_expr(seed, depth - 1), random_expr(seed, depth - 1) };
    assert_ok(choice == 1
                  ? bergy_expr_not(pair[0], &expr, &test_error)
                  : (choice == 2 ? bergy_expr_and : bergy_expr_or)(pair, 2, &expr, &test_error));
    bergy_expr_release(pair[0]);
    bergy_expr_release(pair[1]);
    return expr;
}

static void assert_same(const bergy_expr *a, const bergy_expr *b)
{
    assert_int_equal(a->is_not, b->is_not);
    assert_int_equal(a->op, b->op);
    assert_int_equal(a->form, b->form);
    if (a->is_not) {
        assert_same(a->terms[0], b->terms[0]);
    } else if (a->name != NULL) {
        assert_string_equal(a->name, b->name);
        assert_int_equal(a->count, b->count);
        for (size_t i = 0; i < a->count; i++) {
            assert_same(a->terms[i], b->terms[i]);
        }
    } else if (a->literals != NULL) {
        assert_string_equal(a->column != NULL ? a->column : "", b->column != NULL ? b->column : "");
        assert_int_equal(a->count, b->count);
        for (size_t i = 0; i < a->count; i++) {
            assert_int_equal(a->literals[i].kind, b->literals[i].kind);
            assert_true(bg_str_equal(a->literals[i].text, b->literals[i].text));
        }
    } else {
        struct bg_buf left = { 0 };
        struct bg_buf right = { 0 };
        assert_ok(bg_expr_chain(a, &left, &test_error));
        assert_ok(bg_expr_chain(b, &right, &test_error));
        assert_int_equal(left.len, right.len);
        for (size_t i = 0; i < BG_BUF_COUNT(&left, bergy_expr *); i++) {
            assert_same(BG_BUF_ITEMS(&left, bergy_expr *)[i],
                        BG_BUF_ITEMS(&right, bergy_expr *)[i]);
        }
        bg_buf_dispose(&left);
        bg_buf_dispose(&right);
    }
}

/* Releases `expr`. */
static void assert_parses_back(bergy_expr *expr)
{
    bergy_expr *again = parsed(text_of(bergy_expr_retain(expr)));
    assert_same(expr, again);
    bergy_expr_release(expr);
    bergy_expr_release(again);
}

static void printed_filters_parse_back(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (size_t i = 0; i < 3000; i++) {
        assert_parses_back(random_expr(&seed, 4));
    }
}

static void jumbled_text_is_read_or_refused(void **state)
{
    static const char *const pieces[] = { "a ",   "not ", "true ",    "is ",   "null ", "in ", "(",
                                          ")",    "=",    "1 ",       "'",     "\\'",   "e",   "x",
                                          "\"",   ".",    "and ",     "like ", "date ", "'%'", ",",
                                          "a=1 ", "or ",  "between ", "inf ",  "-",     "\xc3" };
    uint64_t seed = 2;
    size_t read = 0;
    (void)state;
    for (size_t i = 0; i < 50000; i++) {
        bergy_expr *expr;
        const char *text = random_text(&seed, pieces, BG_COUNT(pieces), 6);
        bergy_status rc = bergy_expr_parse(text, &expr, &test_error);
        if (rc == BERGY_OK) {
            assert_parses_back(expr);
            read++;
        } else {
            assert_fails(rc, BERGY_INVALID, "<HERE>");
        }
    }
    assert_true(read > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_sql_and_pyiceberg_spellings),
        cmocka_unit_test(errors_show_the_place),
        cmocka_unit_test(constructors_simplify_and_check),
        cmocka_unit_test(long_chains_are_flat),
        cmocka_unit_test(nesting_and_size_are_limited),
        cmocka_unit_test(printed_filters_parse_back),
        cmocka_unit_test(jumbled_text_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
