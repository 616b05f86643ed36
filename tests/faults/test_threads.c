/* Threads share a catalog, a table and a plan, on enough rows that the pool takes part in each
 * step. */
#include <pthread.h>

#include "support/edge_rows.h"
#include "support/tables.h"

#define USERS 3
#define ROWS 24000
#define COUNTED_ROWS 10000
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

struct counter {
    pthread_t thread;
    bergy_catalog *catalog;
    bergy_identifier name;
    const bergy_clause *clause;
    struct ArrowArrayStream *rows; /* For a merge. NULL for an update. */
    bergy_error err;
};

static bergy_status increment(const struct counter *counter, bergy_error *err)
{
    const bergy_transaction_options options = { .struct_size = sizeof options,
                                                .runtime = &runtime };
    const bergy_merge merge = { sizeof merge, &(bergy_assignment){ .column = "id" }, 1,
                                .clauses = &counter->clause, .clause_count = 1 };
    bergy_transaction *transaction = NULL;
    bergy_table *table = NULL;
    bergy_status rc;

    BG_TRY(bergy_catalog_load_table(counter->catalog, counter->name, &table, err));
    BG_TRY(bergy_transaction_begin(table, &options, &transaction, err));
    BG_TRY(counter->rows != NULL
               ? bergy_transaction_merge(transaction, counter->rows, &merge, NULL, err)
               : bergy_transaction_update_rows(transaction, counter->clause->assignments, 1, NULL,
                                               NULL, err));
    rc = bergy_transaction_commit(transaction, NULL, err);
done:
    bergy_transaction_free(transaction);
    bergy_table_release(table);
    return rc;
}

static void *run_counter(void *context)
{
    struct counter *counter = context;
    counter->err.status = increment(counter, &counter->err);
    return NULL;
}

/* Each thread adds one to every row, or is told of a conflict. Returns how many have added. */
static int race_to_increment(const bergy_clause *clause, const char *ids)
{
    struct counter counters[USERS + 1];
    int landed = 0;

    for (size_t i = 0; i < BG_COUNT(counters); i++) {
        counters[i] = (struct counter){ .catalog = test_catalog(),
                                        test_name("db.t"),
                                        clause,
                                        i % 2 == 0 ? test_stream("id int", ids) : NULL };
    }
    for (size_t i = 0; i < BG_COUNT(counters); i++) {
        assert_int_equal(pthread_create(&counters[i].thread, NULL, run_counter, &counters[i]), 0);
    }
    for (size_t i = 0; i < BG_COUNT(counters); i++) {
        pthread_join(counters[i].thread, NULL);
    }
    for (size_t i = 0; i < BG_COUNT(counters); i++) {
        if (counters[i].err.status != BERGY_CONFLICT) {
            assert_ok(bg_error_copy(&test_error, &counters[i].err));
            landed++;
        }
    }
    assert_true(landed > 0);
    return landed;
}

static void no_increment_is_lost_among_threads(void **state)
{
    const char *const modes[] = { "copy-on-write", "merge-on-read" };
    struct bg_buf ids = { 0 };
    bergy_clause *clause = NULL;

    (void)state;
    for (int id = 0; id < COUNTED_ROWS; id++) {
        bg_buf_printf(&ids, "%s[%d]%s", id == 0 ? "[" : ",", id, id + 1 == COUNTED_ROWS ? "]" : "");
    }
    const char *rows = test_text(&ids);
    assert_ok(bergy_clause_parse_assignments("n = coalesce(t.n, 0) + 1", &clause, &test_error));
    for (int layout = 0; layout < 4; layout++) {
        int total = 0;
        test_create((struct test_definition){
            "id int, n long", "bucket(2, id)", NULL,
            bg_arena_printf(test_arena(),
                            "write.merge.mode=%s write.update.mode=%s commit.retry.min-wait-ms=1 "
                            "write.merge.isolation-level=snapshot",
                            modes[layout % 2], modes[layout > 0]),
            2 + layout / 2 });
        assert_ok(bergy_table_append(test_latest(), test_stream("id int", rows), NULL, &runtime,
                                     NULL, &test_error));
        for (int round = 0; round < 3; round++) {
            total += race_to_increment(clause, rows);
        }
        assert_int_equal(count_rows(bg_arena_printf(test_arena(), "n = %d", total)), COUNTED_ROWS);
        assert_int_equal(count_rows(NULL), COUNTED_ROWS);
    }
    bergy_clause_free(clause);
}

int main(void)
{
    const struct CMUnitTest tests[] = { TABLE_TEST(no_row_is_lost_among_threads),
                                        TABLE_TEST(no_increment_is_lost_among_threads) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
