/*
 * A round of maintenance meets a failure at one allocation or call after another. It must tell of
 * the failure, lose no row, and leave to the next round whatever it did not do.
 */
#include "bergy/maintain.h"
#include "support/fragile.h"

#define COLUMNS "id int not null"
#define ROWS "[[10],[19],[20],[2],[3],[4],[5],[6],[7],[8],[9]]" /* Sorted as text. */
/* A round has thousands of these, and the jobs' own are all tried elsewhere. */
#define ALLOCATION_STEP 61
#define CALL_STEP 5

static bergy_runtime runtime = { .struct_size = sizeof runtime, .threads = 1 };
static bergy_catalog *catalog;

static bergy_table *load(void)
{
    bergy_table *table = NULL;
    assert_ok(bergy_catalog_load_table(catalog, test_name("db.t"), &table, &test_error));
    return table;
}

/* Two small files that overlap, a larger one with keys deleted from it, and history to expire. */
static void make_table(void)
{
    static const char *const batches[] = { "[[1],[2],[3],[4],[5],[6],[7],[8]]", "[[9],[20]]",
                                           "[[10],[19]]" };
    bergy_table_definition definition = test_define((struct test_definition){
        COLUMNS, .properties = "bergy.maintain.sort-by=id history.expire.max-snapshot-age-ms=0" });
    bergy_transaction *transaction = NULL;

    catalog = test_fragile_open();
    assert_ok(bergy_transaction_create(catalog, test_name("db.t"), &definition, NULL, &transaction,
                                       &test_error));
    for (size_t i = 0; i < BG_COUNT(batches); i++) {
        assert_ok(bergy_transaction_append(transaction, test_stream(COLUMNS, batches[i]), NULL,
                                           &test_error));
    }
    assert_ok(bergy_transaction_row_delta(transaction, NULL, test_stream(COLUMNS, "[[1]]"),
                                          &(const char *){ "id" }, 1, NULL, &test_error));
    assert_ok(bergy_transaction_commit(transaction, NULL, &test_error));
    bergy_transaction_free(transaction);
    test_fragile_save();
}

static bergy_status take_outcome(void *context, const bergy_maintenance_report *report,
                                 bergy_error *err)
{
    (void)err;
    *(uint64_t *)context = report->outcome;
    return BERGY_OK;
}

static void check_next_round_finishes(void)
{
    bergy_maintain_options options = { sizeof options, .runtime = &runtime };
    bergy_verify_options thorough = { sizeof thorough, .runtime = &runtime };
    bergy_verify_report verdict = BERGY_INIT(bergy_verify_report);
    bergy_table *table = load();
    bergy_table *after = NULL;

    assert_ok(bergy_table_maintain(table, &options, &after, &test_error));
    bergy_properties summary = bergy_snapshot_summary(bergy_table_current_snapshot(after));
    assert_string_equal(bergy_properties_get(summary, "total-data-files"), "2");
    assert_string_equal(bergy_properties_get(summary, "total-equality-deletes"), "0");
    assert_string_equal(test_scan_with(after, (bergy_scan_options){ sizeof(bergy_scan_options),
                                                                    .runtime = &runtime }),
                        ROWS);
    assert_ok(bergy_table_verify(after, &thorough, &verdict, &test_error));
    assert_int_equal(verdict.faults, 0);
    bergy_table_release(after);
    bergy_table_release(table);
}

static void sweep(enum test_fault fault, long step)
{
    bool has_failed = true;
    long failures = 0;

    make_table();
    for (long count = 0; has_failed; count += step) {
        uint64_t outcome = BERGY_OUTCOME_NOT_DUE;
        bergy_maintain_options options = { sizeof options, .visit = take_outcome,
                                           .context = &outcome, .runtime = &runtime };
        test_fragile_restore();
        bergy_table *table = load();
        test_fragile_arm(fault, count, false);
        bergy_status status = bergy_table_maintain(table, &options, NULL, &test_error);
        has_failed = test_fragile_disarm();
        bergy_table_release(table);
        assert_true(status == BERGY_OK
                        ? outcome == BERGY_OUTCOME_DONE || outcome == BERGY_OUTCOME_PUT_OFF
                        : has_failed);
        failures += status != BERGY_OK;
        check_next_round_finishes();
    }
    assert_true(failures > 10);
    bergy_catalog_release(catalog);
}

static void a_round_survives_failed_allocations(void **state)
{
    (void)state;
    sweep(TEST_NO_MEMORY, ALLOCATION_STEP);
}

static void a_round_survives_failed_calls_and_lost_replies(void **state)
{
    (void)state;
    sweep(TEST_REPLY_LOST, CALL_STEP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_round_survives_failed_allocations, test_close_catalog),
        cmocka_unit_test_teardown(a_round_survives_failed_calls_and_lost_replies,
                                  test_close_catalog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
