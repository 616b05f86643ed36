/* Rewriting a column, in the cases that only the C calls can bring about. */
#include <inttypes.h>

#include "support/tables.h"

#define ON_READ "write.delete.mode=merge-on-read"

static const char *const key[] = { "v" };

static bergy_transaction *begin_rewrite(const char *column, const char *type)
{
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_rewrite_column(transaction, column, type, NULL, NULL, &test_error));
    return transaction;
}

static bergy_transaction *begin_key_delete(const char *rows)
{
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_row_delta(transaction, NULL, test_stream_for(transaction, rows),
                                          key, 1, NULL, &test_error));
    return transaction;
}

static void deletes_are_applied_and_dropped(void **state)
{
    (void)state;
    for (int32_t version = 2; version <= 3; version++) {
        test_create((struct test_definition){ "id int, v string", .properties = ON_READ,
                                              .format_version = version });
        test_append("[[1,\"10\"],[2,\"bad\"],[3,\"worse\"],[4,\"40\"]]");
        test_delete("id = 2");
        test_finish(begin_key_delete("[[0,\"worse\"]]"));
        const char *ids = test_scan(version == 3 ? "id,_row_id" : "id", NULL);

        test_finish(begin_rewrite("v", "long"));
        assert_string_equal(test_scan(NULL, NULL), "[[1,10],[4,40]]");
        assert_string_equal(test_scan(version == 3 ? "id,_row_id" : "id", NULL), ids);
        assert_string_equal(test_inspect("delete_files", "content"), "[]");
    }
    assert_string_equal(test_scan("_last_updated_sequence_number", NULL), "[[4],[4]]");
}

static void a_failure_leaves_the_transaction_as_it_was(void **state)
{
    (void)state;
    test_create((struct test_definition){ "id int, v string", .format_version = 3 });
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_append(transaction, test_stream_for(transaction, "[[1,\"x\"]]"),
                                       NULL, &test_error));
    assert_fails(
        bergy_transaction_rewrite_column(transaction, "v", "long", NULL, NULL, &test_error),
        BERGY_INVALID, "x");
    assert_ok(
        bergy_transaction_rewrite_column(transaction, "id", "string", NULL, NULL, &test_error));
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), "[[\"1\",\"x\"]]");
}

static void a_table_with_no_rows_can_be_rewritten(void **state)
{
    (void)state;
    test_create((struct test_definition){ .columns = "id int, v string" });
    test_finish(begin_rewrite("v", "long"));
    test_append("[[1,10]]");
    test_delete("true");
    test_finish(begin_rewrite("v", "string"));
    test_append("[[2,\"2026-01-31\"]]");
    assert_string_equal(test_scan(NULL, NULL), "[[2,\"2026-01-31\"]]");
}

static void racing_deletes_by_key_conflict(void **state)
{
    (void)state;
    test_create((struct test_definition){ .columns = "id int, v string" });
    test_append("[[1,\"10\"]]");
    bergy_transaction *deleting = begin_key_delete("[[1,\"10\"]]");
    test_finish(begin_rewrite("v", "long"));
    assert_fails(bergy_transaction_commit(deleting, NULL, &test_error), BERGY_CONFLICT,
                 "another type");
}

static void files_written_earlier_are_refused(void **state)
{
    (void)state;
    bergy_data_files *files = NULL;
    const bergy_table *table = test_create((struct test_definition){ .columns = "v string" });
    assert_ok(bergy_data_files_write(table, test_stream("v string", "[[\"1\"]]"), NULL, NULL,
                                     &files, &test_error));
    test_finish(begin_rewrite("v", "long"));

    const bergy_data_file *file = bergy_data_files_at(files, 0);
    bergy_file_swap swap = { sizeof swap, .add_files = &file, .add_file_count = 1 };
    assert_fails(bergy_transaction_swap_files(test_begin(), &swap, NULL, &test_error),
                 BERGY_CONFLICT, "rewritten");
    bergy_data_files_free(files);
}

/* The record of the rewrite is hidden while the file is added, since no engine looks at it. */
static void a_late_file_of_another_engine_is_not_read_as_null(void **state)
{
    (void)state;
    bergy_data_files *files = NULL;
    const bergy_table *table =
        test_create((struct test_definition){ .columns = "id int, v string" });
    test_append("[[1,\"10\"]]");
    assert_ok(bergy_data_files_write(table, test_stream("id int, v string", "[[2,\"20\"]]"), NULL,
                                     NULL, &files, &test_error));
    test_finish(begin_rewrite("v", "long"));

    const bergy_data_file *file = bergy_data_files_at(files, 0);
    bergy_file_swap swap = { sizeof swap, .add_files = &file, .add_file_count = 1 };
    const char *record = "bergy.rewritten.3";
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_set_properties(transaction, (bergy_properties){ 0 }, &record, 1,
                                               &test_error));
    assert_ok(bergy_transaction_swap_files(transaction, &swap, NULL, &test_error));
    assert_ok(bergy_transaction_set_properties(transaction, test_properties("bergy.rewritten.3=2"),
                                               NULL, 0, &test_error));
    int64_t late = bergy_snapshot_id(bergy_table_current_snapshot(test_finish(transaction)));
    bergy_data_files_free(files);

    bergy_compaction_options options = { sizeof options, .rewrite_all = 1 };
    assert_fails(bergy_transaction_compact(test_begin(), &options, NULL, &test_error),
                 BERGY_INVALID, "before a rewrite");
    assert_string_equal(test_scan("id", NULL), "[[1],[2]]");
    transaction = test_begin();
    assert_ok(bergy_transaction_revert(transaction, late, NULL, &test_error));
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), "[[1,10]]");
}

static void a_rollback_by_another_engine_is_noticed(void **state)
{
    (void)state;
    test_create((struct test_definition){ .columns = "v string" });
    int64_t first = test_append("[[\"1\"]]");
    test_finish(begin_rewrite("v", "long"));
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_update(
        transaction,
        bg_arena_printf(test_arena(),
                        "[{\"action\":\"set-snapshot-ref\",\"ref-name\":\"main\","
                        "\"type\":\"branch\",\"snapshot-id\":%" PRId64 "}]",
                        first),
        &test_error));
    const bergy_table *table = test_finish(transaction);

    struct ArrowArrayStream rows;
    assert_fails(bergy_table_scan(table, NULL, &rows, &test_error), BERGY_INVALID, "Another tool");
    transaction = test_begin();
    assert_fails(bergy_transaction_append(transaction, test_stream_for(transaction, "[[2]]"), NULL,
                                          &test_error),
                 BERGY_INVALID, "Another tool");
    assert_ok(bergy_transaction_rollback(transaction, NULL, first, &test_error));
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), "[[\"1\"]]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(deletes_are_applied_and_dropped),
        TABLE_TEST(a_failure_leaves_the_transaction_as_it_was),
        TABLE_TEST(a_table_with_no_rows_can_be_rewritten),
        TABLE_TEST(racing_deletes_by_key_conflict),
        TABLE_TEST(files_written_earlier_are_refused),
        TABLE_TEST(a_late_file_of_another_engine_is_not_read_as_null),
        TABLE_TEST(a_rollback_by_another_engine_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
