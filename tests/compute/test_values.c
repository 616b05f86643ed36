/* Values: their types, their conversion to a target, names in two relations, and failures. */
#include "compute/compute.h"
#include "schema/type_text.h"
#include "support/rows.h"

#define TABLE                                                                                      \
    "id int, n long, total decimal(10, 2), x double, name string, day date, "                      \
    "place struct<city: string, zip: int>, tags list<string>"
#define TABLE_ROWS                                                                                 \
    "[[1, 0, \"12.35\", 2.5, \"Añn\", \"2024-01-31\", [\"Oslo\", 1], [\"a\"]],"                   \
    " [2, 4, \"-0.05\", \"NaN\", \"7\", \"1969-12-31\", null, []],"                                \
    " [3, null, null, null, null, null, [null, 3], null]]"
#define INPUT                                                                                      \
    "op string, place struct<zip: long, city: string>, id long, x double, tags list<string>"
#define INPUT_ROWS                                                                                 \
    "[[\"U\", [1, \"Oslo\"], 10, 2.5, [\"a\"]], [\"D\", [2, \"Rome\"], 20, \"NaN\", [null]],"      \
    " [null, null, null, 0.0, null]]"

static struct bg_names names_of_both(void)
{
    return (struct bg_names){ .schemas = { test_schema(TABLE), test_schema(INPUT) },
                              .aliases = { "t", "s" },
                              .now_us = INT64_C(86400000000) * 3 + 5 };
}

/* `*out` gets the type and the rows, as in "int [1,2]". `target` may be NULL. */
static bergy_status compute(const char *text, const char *target, const char **out)
{
    struct bg_names names = names_of_both();
    struct bg_column table = test_batch(names.schemas[BG_TABLE]->type, TABLE_ROWS);
    struct bg_column input = test_batch(names.schemas[BG_INPUT]->type, INPUT_ROWS);
    const struct bg_formula *formula = NULL;
    const struct bg_type *type = NULL;
    struct bg_column values = { 0 };
    bergy_expr *expr = NULL;
    bergy_status rc;

    if (target != NULL) {
        type = test_schema(bg_arena_printf(test_arena(), "c %s", target))->type->fields->type;
    }
    assert_ok(bergy_expr_parse_value(text, &expr, &test_error));
    rc = bg_formula_bind(expr, &names, type, test_arena(), &formula, &test_error);
    bergy_expr_release(expr);
    BG_TRY(rc);
    BG_TRY(bg_formula_evaluate(formula, &(struct bg_joined){ { &table, &input }, 3 }, &values,
                               &test_error));
    assert_ptr_equal(values.type, type != NULL ? type : bg_formula_type(formula));
    *out =
        bg_arena_printf(test_arena(), "%s %s", bg_type_label(values.type).text, test_rows(&values));
done:
    bg_column_dispose(&values);
    bg_column_dispose(&table);
    bg_column_dispose(&input);
    return rc;
}

static void values_have_their_types(void **state)
{
    static const char *const cases[][2] = {
        { "t.id + s.id", "long [11,22,null]" },
        { "t.id / 2", "double [0.5,1.0,1.5]" },
        { "-t.id // 2", "int [0,-1,-1]" },
        { "total * 1.1", "decimal(12, 3) [\"13.585\",\"-0.055\",null]" },
        { "round(total, 1)", "decimal(10, 1) [\"12.4\",\"-0.1\",null]" },
        { "case when n != 0 then t.id // n else -1 end", "long [-1,0,-1]" },
        { "coalesce(t.id, 1 // 0)", "int [1,2,3]" },
        { "case op when 'U' then name when 'D' then 'gone' end", "string [\"Añn\",\"gone\",null]" },
        { "try_cast(name as int)", "int [null,7,null]" },
        { "try_cast(name as uuid)", "uuid [null,null,null]" },
        { "upper(name) || t.id", "string [\"AÑN1\",\"72\",null]" },
        { "day + interval 1 month",
          "timestamp [\"2024-02-29T00:00:00\",\"1970-01-31T00:00:00\",null]" },
        { "current_date - day", "long [-19750,4,null]" },
        { "t.x = s.x", "boolean [true,false,null]" },
        { "t.x is distinct from s.x", "boolean [false,false,true]" },
        { "t.place is distinct from s.place", "boolean [false,true,true]" },
        { "t.tags is distinct from s.tags", "boolean [false,true,false]" },
        { "n > 1 or t.place.zip = 3", "boolean [false,true,true]" },
        { "n > 1 and op = 'D'", "boolean [false,true,null]" },
        { "t.id in (1, null)", "boolean [true,null,null]" },
        { "null is null", "boolean [true,true,true]" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        const char *result = "";
        assert_ok(compute(cases[i][0], NULL, &result));
        assert_string_equal(result, cases[i][1]);
    }
}

static void values_are_assigned(void **state)
{
    static const char *const cases[][3] = {
        { "total * 1.1", "decimal(10, 2)", "[\"13.59\",\"-0.06\",null]" },
        { "s.id", "int", "[10,20,null]" },
        { "total", "string", "[\"12.35\",\"-0.05\",null]" },
        { "now()", "date", "[\"1970-01-04\",\"1970-01-04\",\"1970-01-04\"]" },
        { "null", "list<int>", "[null,null,null]" },
        { "s.place", "struct<city: string, zip: int>", "[[\"Oslo\",1],[\"Rome\",2],null]" },
        { "coalesce(s.place, t.place)", "struct<city: string, zip: int, more: int>",
          "[[\"Oslo\",1,null],[\"Rome\",2,null],[null,3,null]]" },
        { "case when op = 'D' then s.tags else t.tags end", "list<string>",
          "[[\"a\"],[null],null]" },
        { "case when n = 0 then 'POINT (1 2)' end", "geometry", "[\"POINT (1 2)\",null,null]" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        const char *result = "";
        assert_ok(compute(cases[i][0], cases[i][1], &result));
        assert_string_equal(strstr(result, " [") + 1, cases[i][2]);
    }
}

static void failures_say_why(void **state)
{
    static const char *const cases[][3] = {
        { "id", NULL, "write t.id or s.id" },
        { "s.name", NULL, "in the input: there is no column 'name'" },
        { "name = eu", NULL, "single quotes" },
        { "lowr(name)", NULL, "did you mean 'lower'" },
        { "lower(n)", NULL, "lower takes text, but was given long" },
        { "name < n", NULL, "string and long do not mix" },
        { "t.place = s.place", NULL, "IS DISTINCT FROM" },
        { "interval 1 day", NULL, "can only be added" },
        { "t.id // n", NULL, "divides by zero" },
        { "t.id + 2147483647", NULL, "1 + 2147483647 overflows the type int" },
        { "total * 100", "decimal(5, 2)", "1235.00 does not fit the type decimal(5, 2)" },
        { "name", "long", "'Añn' is not a valid long" },
        { "name", "varchar(2)", "Añn" },
        { "'soon'", "date", "'soon' is not a valid date" },
        { "day", "int", "date cannot be converted to int" },
        { "s.place", "struct<zip: int>", "city" },
        { "t.place", "struct<city: string not null, zip: int>", "required" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        const char *result;
        assert_fails(compute(cases[i][0], cases[i][1], &result), BERGY_INVALID, cases[i][2]);
    }
}

static void a_clause_sees_only_its_relations(void **state)
{
    struct bg_names names = names_of_both();
    const struct bg_formula *formula;
    struct bg_buf ids = { 0 };
    bergy_expr *expr;

    (void)state;
    assert_ok(bergy_expr_parse("t.id + n > s.id and t.id < 5", &expr, &test_error));
    assert_ok(bg_formula_bind_condition(expr, &names, test_arena(), &formula, &test_error));
    bg_formula_field_ids(formula, BG_TABLE, &ids);
    assert_int_equal(ids.len, 2 * sizeof(int32_t));
    assert_memory_equal(ids.data, ((int32_t[]){ 1, 2 }), ids.len);
    names.schemas[BG_INPUT] = NULL;
    assert_fails(bg_formula_bind_condition(expr, &names, test_arena(), &formula, &test_error),
                 BERGY_INVALID, "this clause cannot see 's.id'");
    bergy_expr_release(expr);
    bg_buf_dispose(&ids);
}

static const char *nested(const char *before, size_t count, const char *after)
{
    const char *text = "n";
    for (size_t i = 0; i < count; i++) {
        text = bg_arena_printf(test_arena(), "%s%s%s", before, text, after);
    }
    return text;
}

static void depth_and_work_are_limited(void **state)
{
    const char *result = "";
    bergy_expr *expr;

    (void)state;
    assert_ok(compute(nested("abs(", 200, ")"), NULL, &result));
    assert_string_equal(result, "long [0,4,null]");
    assert_fails(bergy_expr_parse_value(nested("abs(", 201, ")"), &expr, &test_error), BERGY_LIMIT,
                 "200");
    assert_fails(bergy_expr_parse_value(nested("", 201, " + 1"), &expr, &test_error), BERGY_LIMIT,
                 "200");
    assert_fails(bergy_expr_parse_value(nested("- ", 201, ""), &expr, &test_error), BERGY_LIMIT,
                 "200");
    assert_fails(compute(nested("nullif(", 60, ", 1)"), NULL, &result), BERGY_LIMIT, "steps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_have_their_types),
        cmocka_unit_test(values_are_assigned),
        cmocka_unit_test(failures_say_why),
        cmocka_unit_test(a_clause_sees_only_its_relations),
        cmocka_unit_test(depth_and_work_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
