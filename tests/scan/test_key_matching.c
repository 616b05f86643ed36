/* Matching equality deletes to positions, for a small budget and for changes, short of memory. */
#include <errno.h>

#include "support/tables.h"

#define COLUMNS "id int"

static const bergy_runtime tight = { .struct_size = sizeof tight,
                                     .threads = 1,
                                     .memory_budget_bytes = 1 };
static const bergy_runtime roomy = { .struct_size = sizeof roomy, .threads = 1 };

static void upsert(const char *rows, const char *deleted)
{
    bergy_transaction *transaction = test_begin();

    assert_ok(bergy_transaction_row_delta(transaction, test_stream(COLUMNS, rows),
                                          test_stream(COLUMNS, deleted), &(const char *){ "id" }, 1,
                                          NULL, &test_error));
    test_finish(transaction);
}

static const bergy_table *make_table(void)
{
    test_create(
        (struct test_definition){ COLUMNS, .properties = "write.delete.mode=merge-on-read" });
    test_append("[[1],[2],[3],[4]]");
    upsert("[[5]]", "[[1],[5]]");
    test_delete("id = 2");
    upsert("[[6]]", "[[2],[5]]");
    return test_latest();
}

static bergy_status count_live_rows(void *table)
{
    bergy_scan_options options = { .struct_size = sizeof options, .runtime = &tight };
    uint64_t count = 0;
    bergy_plan *plan = NULL;
    bergy_status rc = bergy_table_plan(table, &options, &plan, &test_error);

    rc = rc == BERGY_OK ? bergy_plan_count(plan, &count, &test_error) : rc;
    bergy_plan_free(plan);
    assert_true(rc != BERGY_OK || count == 3);
    return rc;
}

static bergy_status count_changes(void *table)
{
    bergy_scan_options options = { .struct_size = sizeof options, .runtime = &roomy };
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    int64_t count = 0;
    int failure = 0;
    bergy_status rc = bergy_table_changes(table, 0, &options, &stream, &test_error);

    if (rc != BERGY_OK) {
        return rc;
    }
    while ((failure = stream.get_next(&stream, &batch)) == 0 && batch.release != NULL) {
        count += batch.length;
        batch.release(&batch);
    }
    stream.release(&stream);
    assert_true(failure == ENOMEM || (failure == 0 && count == 4 + 2 + 1 + 2));
    return failure == 0 ? BERGY_OK : BERGY_NO_MEMORY;
}

static void a_scan_past_its_budget_is_right_or_fails(void **state)
{
    (void)state;
    test_each_allocation_fault(count_live_rows, (void *)make_table());
}

static void so_are_the_changes_of_a_line_of_upserts(void **state)
{
    (void)state;
    test_each_allocation_fault(count_changes, (void *)make_table());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(a_scan_past_its_budget_is_right_or_fails),
        TABLE_TEST(so_are_the_changes_of_a_line_of_upserts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
