/* Reverting a snapshot, and picking one whose rows must be found again. */
#include <inttypes.h>

#include "support/tables.h"

#define ON_READ "write.delete.mode=merge-on-read write.merge.mode=merge-on-read"

static const struct {
    int32_t format_version;
    const char *properties;
} layouts[] = { { 1, NULL }, { 2, NULL }, { 2, ON_READ }, { 3, NULL }, { 3, ON_READ } };

#define EACH_LAYOUT(i) for (size_t i = 0; (i) < BG_COUNT(layouts); (i)++)

static void create(size_t layout, const char *columns)
{
    test_create((struct test_definition){ columns, .properties = layouts[layout].properties,
                                          .format_version = layouts[layout].format_version });
}

static int64_t upsert_on(const char *branch, const char *rows)
{
    bergy_change_report report = BERGY_INIT(bergy_change_report);
    bergy_change_options options = { sizeof options, .branch = branch, .report = &report };
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_upsert(transaction, test_stream_for(transaction, rows),
                                       &(const char *){ "id" }, 1, &options, &test_error));
    test_finish(transaction);
    return report.snapshot_id;
}

static void compact(void)
{
    bergy_compaction_options options = { sizeof options, .rewrite_all = 1 };
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_compact(transaction, &options, NULL, &test_error));
    test_finish(transaction);
}

static bergy_transaction *begin_revert(int64_t id)
{
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_revert(transaction, id, NULL, &test_error));
    return transaction;
}

static int64_t revert(int64_t id)
{
    return bergy_snapshot_id(bergy_table_current_snapshot(test_finish(begin_revert(id))));
}

static const char *about(int64_t id, const char *words)
{
    return bg_arena_printf(test_arena(), "snapshot %" PRId64 " has %s", id, words);
}

#define assert_refused(id, status, words)                                                          \
    assert_fails(bergy_transaction_revert(test_begin(), id, NULL, &test_error), status, words)
#define assert_conflict(transaction)                                                               \
    assert_fails(bergy_transaction_commit(transaction, NULL, &test_error), BERGY_CONFLICT, NULL)

static void other_rows_of_the_same_files_may_have_changed(void **state)
{
    (void)state;
    EACH_LAYOUT(layout)
    {
        create(layout, "id int, v int");
        test_append("[[1,1],[2,2],[3,3],[4,4]]");
        int64_t bad = upsert_on(NULL, "[[1,10],[5,50]]");
        upsert_on(NULL, "[[2,20]]");
        compact();
        test_delete("id = 3");
        revert(bad);
        assert_string_equal(test_scan(NULL, NULL), "[[1,1],[2,20],[4,4]]");
    }
}

static void a_refusal_names_the_commit_and_the_row(void **state)
{
    (void)state;
    EACH_LAYOUT(layout)
    {
        create(layout, "id int, v int");
        test_append("[[1,1],[2,2]]");
        int64_t first = upsert_on(NULL, "[[1,10]]");
        int64_t second = upsert_on(NULL, "[[1,100]]");
        upsert_on(NULL, "[[2,20]]");
        assert_refused(first, BERGY_CONFLICT,
                       about(second, "since changed or deleted the same row: id = 1, v = 10"));
        revert(second);
        revert(first);
        assert_string_equal(test_scan(NULL, NULL), "[[1,1],[2,20]]");
    }
}

static void a_load_that_ran_twice_is_undone_once(void **state)
{
    (void)state;
    EACH_LAYOUT(layout)
    {
        create(layout, "id int");
        test_append("[[1],[1],[2]]");
        int64_t again = test_append("[[1],[1],[2]]");
        compact();
        int64_t undone = revert(again);
        assert_string_equal(test_scan(NULL, NULL), "[[1],[1],[2]]");
        assert_refused(again, BERGY_EXISTS, about(undone, "reverted it already"));
        revert(undone);
        assert_string_equal(test_scan(NULL, NULL), "[[1],[1],[1],[1],[2],[2]]");
        revert(again);
        assert_string_equal(test_scan(NULL, NULL), "[[1],[1],[2]]");
    }
}

static void the_last_of_equal_rows_is_not_taken_on_a_guess(void **state)
{
    (void)state;
    create(1, "id int");
    test_append("[[1]]");
    int64_t again = test_append("[[1]]");
    test_delete("id = 1");
    test_append("[[1]]");
    assert_refused(again, BERGY_CONFLICT, "the same row: id = 1");
}

static void restored_rows_keep_their_ids(void **state)
{
    (void)state;
    for (size_t layout = 3; layout < BG_COUNT(layouts); layout++) {
        create(layout, "id int, v int");
        test_append("[[1,1],[2,2],[3,3]]");
        int64_t updated = upsert_on(NULL, "[[1,10]]");
        int64_t deleted = test_delete("id = 2");
        compact();
        revert(updated);
        revert(deleted);
        assert_string_equal(test_scan("id,v,_row_id,_last_updated_sequence_number", NULL),
                            "[[1,1,0,5],[2,2,1,6],[3,3,2,1]]");
    }
}

static void only_a_race_for_the_same_rows_is_a_conflict(void **state)
{
    (void)state;
    EACH_LAYOUT(layout)
    {
        create(layout, "id int, v int");
        test_append("[[1,1],[2,2]]");
        int64_t deleted = test_delete("id = 1");
        bergy_transaction *first = begin_revert(deleted);
        bergy_transaction *second = begin_revert(deleted);
        int64_t appended = test_append("[[8,8],[9,9]]");
        test_finish(first);
        assert_conflict(second);
        assert_string_equal(test_scan(NULL, NULL), "[[1,1],[2,2],[8,8],[9,9]]");

        bergy_transaction *late = begin_revert(appended);
        upsert_on(NULL, "[[8,80]]");
        assert_conflict(late);
    }
}

static void a_branch_is_picked_a_snapshot_at_a_time(void **state)
{
    (void)state;
    EACH_LAYOUT(layout)
    {
        create(layout, "id int, v int");
        test_append("[[1,1],[2,2]]");
        int64_t staged[3] = { upsert_on("audit", "[[3,3]]") };
        staged[1] = upsert_on("audit", "[[1,10],[3,30]]");
        staged[2] = upsert_on("audit", "[[3,300]]");
        compact();
        assert_fails(bergy_transaction_cherry_pick(test_begin(), staged[2], NULL, &test_error),
                     BERGY_CONFLICT, "pick the snapshots before it first");
        for (size_t i = 0; i < BG_COUNT(staged); i++) {
            bergy_transaction *transaction = test_begin();
            assert_ok(bergy_transaction_cherry_pick(transaction, staged[i], NULL, &test_error));
            test_finish(transaction);
            compact();
        }
        assert_string_equal(test_scan(NULL, NULL), "[[1,10],[2,2],[3,300]]");
        assert_refused(staged[1], BERGY_INVALID, "not in the known history of branch 'main'");
    }
}

static void rows_past_the_memory_budget_spill(void **state)
{
    const bergy_runtime runtime = { sizeof runtime, .memory_budget_bytes = 1 };
    bergy_transaction_options options = { sizeof options, .runtime = &runtime };
    bergy_transaction *transaction = NULL;
    struct bg_buf rows = { 0 };

    (void)state;
    create(1, "id int, v string");
    for (int i = 0; i < 6000; i++) {
        bg_buf_printf(&rows, "%c[%d,\"%0100d\"]", i == 0 ? '[' : ',', i % 3000, i % 3000);
    }
    bg_buf_append_text(&rows, "]");
    const char *text = test_text(&rows);
    test_append(text);
    const char *before = test_scan(NULL, NULL);
    int64_t again = test_append(text);
    compact();
    assert_ok(bergy_transaction_begin(test_latest(), &options, &transaction, &test_error));
    assert_ok(bergy_transaction_revert(transaction, again, NULL, &test_error));
    assert_ok(bergy_transaction_commit(transaction, NULL, &test_error));
    bergy_transaction_free(transaction);
    assert_string_equal(test_scan(NULL, NULL), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(other_rows_of_the_same_files_may_have_changed),
        TABLE_TEST(a_refusal_names_the_commit_and_the_row),
        TABLE_TEST(a_load_that_ran_twice_is_undone_once),
        TABLE_TEST(the_last_of_equal_rows_is_not_taken_on_a_guess),
        TABLE_TEST(restored_rows_keep_their_ids),
        TABLE_TEST(only_a_race_for_the_same_rows_is_a_conflict),
        TABLE_TEST(a_branch_is_picked_a_snapshot_at_a_time),
        TABLE_TEST(rows_past_the_memory_budget_spill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
