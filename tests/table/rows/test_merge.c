/* What the calls for MERGE and UPDATE refuse, and what they count. */
#include "support/tables.h"

#define COLUMNS "id int not null, n int"
#define OLD_ROWS "[[1,10],[2,20],[3,30]]"

static const bergy_assignment by_id = { .column = "id" };

static bergy_transaction *begin_with_rows(void)
{
    test_create((struct test_definition){ .columns = COLUMNS });
    test_append(OLD_ROWS);
    return test_begin();
}

/* Whatever comes of it, the stream must have been released. */
static bergy_status try_merge(bergy_transaction *transaction, bergy_merge merge)
{
    struct ArrowArrayStream *rows = test_stream(COLUMNS, "[[1,null],[2,2],[4,4],[5,5],[6,null]]");
    bergy_status status = bergy_transaction_merge(transaction, rows, &merge, NULL, &test_error);
    assert_null(rows->release);
    return status;
}

static bergy_status try_clause(bergy_transaction *transaction, bergy_clause clause)
{
    return try_merge(transaction, (bergy_merge){ sizeof(bergy_merge), &by_id, 1,
                                                 .clauses = &(const bergy_clause *){ &clause },
                                                 .clause_count = 1 });
}

static void each_clause_counts_the_rows_that_took_it(void **state)
{
    static const char *const texts[] = {
        "not matched and new.n is null then do nothing",
        "matched and new.n is null then delete",
        "not matched then insert *",
        "matched then update set n = old.n + new.n",
        "not matched by source and n > 99 then delete",
    };
    const uint64_t expected[] = { 1, 1, 2, 1, 0 };
    uint64_t counts[] = { 9, 9, 9, 9, 9 };
    bergy_clause *clauses[BG_COUNT(texts)];
    bergy_transaction *transaction = begin_with_rows();

    (void)state;
    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        assert_ok(bergy_clause_parse(texts[i], &clauses[i], &test_error));
    }
    assert_ok(try_merge(transaction, (bergy_merge){ sizeof(bergy_merge), &by_id, 1,
                                                    .clauses = (const bergy_clause *const *)clauses,
                                                    BG_COUNT(clauses), "old", "new", counts }));
    assert_memory_equal(counts, expected, sizeof counts);
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), "[[2,22],[3,30],[4,4],[5,5]]");
    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        bergy_clause_free(clauses[i]);
    }
}

static void malformed_clauses_are_refused(void **state)
{
    const uint64_t size = sizeof(bergy_clause);
    const bergy_assignment set = { "n", test_filter("true") };
    const char *const n = "n";
    const struct {
        bergy_clause clause;
        const char *words;
    } cases[] = {
        { { 0, BERGY_WHEN_MATCHED, .then = BERGY_THEN_DELETE }, "struct_size" },
        { { size, .then = BERGY_THEN_DELETE }, "is not set" },
        { { size, .when = BERGY_WHEN_MATCHED }, "is not set" },
        { { size, BERGY_WHEN_MATCHED, .then = BERGY_THEN_INSERT }, "can be inserted" },
        { { size, BERGY_WHEN_NOT_MATCHED, .then = BERGY_THEN_DELETE }, "can be inserted" },
        { { size, BERGY_WHEN_NOT_MATCHED_BY_SOURCE, .then = BERGY_THEN_UPDATE }, "must assign" },
        { { size, BERGY_WHEN_MATCHED, BERGY_THEN_DELETE, .assignments = &set, 1 }, "no use for" },
        { { size, BERGY_WHEN_MATCHED, BERGY_THEN_DELETE, .except = &n, 1 }, "no use for" },
        { { size, BERGY_WHEN_MATCHED, BERGY_THEN_UPDATE, .assignment_count = 1 }, "assignments" },
        { { size, BERGY_WHEN_MATCHED, BERGY_THEN_UPDATE, .assignments = &by_id, 1 }, "value" },
        { { size, BERGY_WHEN_MATCHED, BERGY_THEN_UPDATE, .except_count = 1 }, "except" },
    };
    bergy_transaction *transaction = begin_with_rows();

    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_fails(try_clause(transaction, cases[i].clause), BERGY_INVALID, cases[i].words);
    }
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), OLD_ROWS);
}

static void malformed_statements_are_refused(void **state)
{
    const uint64_t size = sizeof(bergy_merge);
    const bergy_clause clause = { sizeof clause, BERGY_WHEN_MATCHED, .then = BERGY_THEN_DELETE };
    const bergy_clause *const clauses[] = { &clause, &clause, NULL };
    const bergy_assignment keys[] = { by_id, by_id, { 0 } };
    const struct {
        bergy_merge merge;
        const char *words;
    } cases[] = {
        { { 0, keys, 1, .clauses = clauses, 1 }, "struct_size" },
        { { size, keys, 1, .clauses = clauses, 0 }, "at least one clause" },
        { { size, keys, 1, .clauses = clauses, 2 }, "clause 2: no row can reach it" },
        { { size, keys, 1, .clauses = clauses, 3 }, "clauses" },
        { { size, NULL, 1, .clauses = clauses, 1 }, "key" },
        { { size, NULL, 0, .clauses = clauses, 1 }, "no identifier fields" },
        { { size, keys, 2, .clauses = clauses, 1 }, "twice" },
        { { size, keys, 3, .clauses = clauses, 1 }, "column" },
        { { size, keys, 1, .clauses = clauses, 1, .input_alias = "T" }, "the same alias" },
    };
    bergy_transaction *transaction = begin_with_rows();

    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_fails(try_merge(transaction, cases[i].merge), BERGY_INVALID, cases[i].words);
    }
    assert_fails(bergy_transaction_update_rows(transaction, NULL, 0, NULL, NULL, &test_error),
                 BERGY_INVALID, "a column to set");
    assert_fails(bergy_transaction_update_rows(transaction, keys, 1, NULL, NULL, &test_error),
                 BERGY_INVALID, "value");
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), OLD_ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(each_clause_counts_the_rows_that_took_it),
        TABLE_TEST(malformed_clauses_are_refused),
        TABLE_TEST(malformed_statements_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
