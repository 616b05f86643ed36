/* Parsing the clauses of MERGE and the assignments of UPDATE. */
#include "bergy/merge.h"
#include "expr/tree.h"
#include "support/check.h"

/* As "when then [condition] column=value -exception". Frees the clause. */
static const char *summary(bergy_clause *clause)
{
    struct bg_buf text = { 0 };
    bg_buf_printf(&text, "%d %d", (int)clause->when, (int)clause->then);
    if (clause->condition != NULL) {
        bg_buf_append_text(&text, " if ");
        assert_ok(bg_expr_format(&text, clause->condition, &test_error));
    }
    for (size_t i = 0; i < clause->assignment_count; i++) {
        bg_buf_printf(&text, " %s=", clause->assignments[i].column);
        assert_ok(bg_expr_format(&text, clause->assignments[i].value, &test_error));
    }
    for (size_t i = 0; i < clause->except_count; i++) {
        bg_buf_printf(&text, " -%s", clause->except[i]);
    }
    bergy_clause_free(clause);
    return test_text(&text);
}

static void clauses_are_read(void **state)
{
    static const char *const cases[][2] = {
        { "matched and s.op = 'D' then delete", "1 2 if s.op = 'D'" },
        { "WHEN MATCHED AND s.ok THEN DO NOTHING", "1 4 if s.ok = TRUE" },
        { "matched then update set t.qty = t.qty+s.qty, \"a b\".c = x = 1",
          "1 1 t.qty=t.qty + s.qty a b.c=x = 1" },
        { "matched then update set * except (a, b)", "1 1 -a -b" },
        { "not matched by target then insert * exclude (a)", "2 3 -a" },
        { "not matched then insert (id, n) values (s.id, null)", "2 3 id=s.id n=NULL" },
        { "not matched by source and a or b then update set n = 0",
          "3 1 if a = TRUE OR b = TRUE n=0" },
    };
    bergy_clause *clause;
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_ok(bergy_clause_parse(cases[i][0], &clause, &test_error));
        assert_string_equal(summary(clause), cases[i][1]);
    }
    assert_ok(bergy_clause_parse_assignments("a = a * 1.1, b = flag", &clause, &test_error));
    assert_string_equal(summary(clause), "1 1 a=a * 1.1 b=flag");
}

static void what_sql_lacks_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "", "expected MATCHED" },
        { "matched then insert *", "only NOT MATCHED can insert" },
        { "not matched by source then insert *", "only NOT MATCHED can insert" },
        { "not matched then delete", "NOT MATCHED BY SOURCE" },
        { "matched by source then delete", "only NOT MATCHED takes" },
        { "not matched by source then update set *", "no row of the input" },
        { "not matched then insert (a, b) values (1)", "one value for each" },
        { "not matched then insert values (1)", "the columns in parentheses" },
        { "matched then update set a = 1 b = 2", "a = 1 <HERE>b" },
        { "matched and a = 1 delete", "expected AND or THEN" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        bergy_clause *clause;
        assert_fails(bergy_clause_parse(cases[i][0], &clause, &test_error), BERGY_INVALID,
                     cases[i][1]);
        assert_null(clause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clauses_are_read),
        cmocka_unit_test(what_sql_lacks_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
