/* Threads share a catalog, a table and a plan, on enough rows that the pool takes part in each
 * step. */
#include <pthread.h>

#include "support/edge_rows.h"
#include "support/tables.h"

#define USERS 3
#define ROWS 24000
#define COLUMNS "i int, l long, s string, d double, li list<int>"

static const bergy_runtime runtime = { sizeof runtime, .threads = 4,
                                       .memory_budget_bytes = BG_MIB };

struct user {
    pthread_t thread;
    const bergy_table *table;
    const bergy_plan *plan;
    struct ArrowArrayStream *rows;
    uint64_t count;
    bergy_error err;
};

static bergy_status work(struct user *user, bergy_error *err)
{
    bergy_batches batches = { 0 };
    bergy_status rc;

    BG_TRY(bergy_table_append(user->table, user->rows, NULL, &runtime, NULL, err));
    BG_TRY(bergy_plan_read_all(user->plan, &batches, err));
    user->count = batches.row_count;
done:
    bergy_batches_dispose(&batches);
    return rc;
}

static void *run_user(void *context)
{
    struct user *user = context;
    user->err.status = work(user, &user->err);
    return NULL;
}

static struct ArrowArrayStream *many_rows(uint64_t seed)
{
    struct bg_column batch = test_edge_batch(test_schema(COLUMNS)->type, ROWS, 1000, &seed);
    return test_stream_of(batch);
}

static bergy_plan *plan_of(const bergy_table *table, const char *filter)
{
    bergy_scan_options options = test_scan_options(NULL, filter);
    bergy_plan *plan = NULL;

    options.runtime = &runtime;
    assert_ok(bergy_table_plan(table, &options, &plan, &test_error));
    return plan;
}

static uint64_t count_rows(const char *filter)
{
    bergy_plan *plan = plan_of(test_latest(), filter);
    uint64_t count = 0;

    assert_ok(bergy_plan_count(plan, &count, &test_error));
    bergy_plan_free(plan);
    return count;
}

static void share_one_table(void)
{
    struct user users[USERS];
    const bergy_table *table = test_latest();
    bergy_plan *plan = plan_of(table, "l > 0");
    uint64_t expected = count_rows("l > 0");

    for (size_t i = 0; i < USERS; i++) {
        users[i] = (struct user){ .table = table, .plan = plan, .rows = many_rows(i) };
    }
    for (size_t i = 0; i < USERS; i++) {
        assert_int_equal(pthread_create(&users[i].thread, NULL, run_user, &users[i]), 0);
    }
    for (size_t i = 0; i < USERS; i++) {
        pthread_join(users[i].thread, NULL);
        assert_ok(bg_error_copy(&test_error, &users[i].err));
        assert_int_equal(users[i].count, expected);
    }
    bergy_plan_free(plan);
}

static void maintain(void)
{
    bergy_compaction_options compaction = { sizeof compaction, BERGY_STRATEGY_Z_ORDER, "i, l",
                                            .rewrite_all = 1, .runtime = &runtime };
    bergy_expiry_options policy = { sizeof policy, .older_than_ms = INT64_MAX };
    bergy_cleanup_options cleanup = { sizeof cleanup, .concurrency = 4, .runtime = &runtime };
    bergy_verify_options verify = { sizeof verify, .deep = 1, .runtime = &runtime };
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    bergy_compaction *plan = NULL;

    assert_ok(bergy_compaction_plan(test_latest(), &compaction, &plan, &test_error));
    assert_ok(bergy_compaction_run(plan, NULL, NULL, &test_error));
    bergy_compaction_free(plan);
    assert_ok(bergy_table_expire_snapshots(test_latest(), &policy, &cleanup, NULL, &test_error));
    assert_ok(bergy_table_verify(test_latest(), &verify, &report, &test_error));
    assert_int_equal(report.faults, 0);
}

static void no_row_is_lost_among_threads(void **state)
{
    const char *layouts[][2] = { { NULL, NULL }, { "bucket(3, i)", "s" } };

    (void)state;
    for (size_t i = 0; i < BG_COUNT(layouts); i++) {
        test_create((struct test_definition){
            COLUMNS, layouts[i][0], layouts[i][1],
            "write.delete.mode=merge-on-read write.parquet.row-group-limit=10000 "
            "commit.retry.min-wait-ms=1",
            2 + (int32_t)i });
        assert_ok(
            bergy_table_append(test_latest(), many_rows(9), NULL, &runtime, NULL, &test_error));
        uint64_t kept = ROWS - count_rows("d < 0");
        test_delete("d < 0");
        share_one_table();
        maintain();
        assert_int_equal(count_rows(NULL), kept + (uint64_t)USERS * ROWS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { TABLE_TEST(no_row_is_lost_among_threads) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
