/* The statistics that a table's properties ask for, and the stored form of sketches. */
#include "maintain/statistics/theta.h"
#include "maintain/statistics/upkeep.h"
#include "support/tables.h"

#define KEY "bergy.maintain.statistics."

static void create(const char *properties)
{
    test_create(
        (struct test_definition){ "id int, kind string", "kind", .properties = properties });
    test_append("[[1,\"a\"],[2,\"b\"]]");
}

static void assert_due(bool distinct_values, bool partitions)
{
    struct bg_statistics_due due;
    assert_ok(bg_statistics_find_due(test_latest()->state.metadata, &due, &test_error));
    assert_int_equal(due.distinct_values, distinct_values);
    assert_int_equal(due.partitions, partitions);
}

static bergy_statistics_report keep(void)
{
    bergy_statistics_report report = BERGY_INIT(bergy_statistics_report);
    assert_ok(bg_statistics_keep(test_latest(), NULL, &report, &test_error));
    return report;
}

static void only_what_is_asked_for_is_due(void **state)
{
    (void)state;
    create(NULL);
    assert_due(false, false);
    assert_int_equal(keep().files_written, 0);
    create(KEY "partitions=true");
    assert_due(false, true);
    create(KEY "columns=kind");
    assert_due(true, false);
    assert_int_equal(keep().columns, 1);
    assert_due(false, false);
}

static void new_statistics_replace_those_that_they_build_on(void **state)
{
    (void)state;
    create(KEY "distinct-values=true " KEY "partitions=true");
    assert_int_equal(keep().files_written, 2);
    test_append("[[3,\"a\"]]");
    assert_due(true, true);
    assert_int_equal(keep().rows_read, 1);
    assert_int_equal(test_latest()->state.metadata->statistics_count, 1);
    assert_int_equal(test_latest()->state.metadata->partition_statistics_count, 1);
}

static void a_sketch_that_is_cut_short_is_refused(void **state)
{
    static struct bg_theta sketch;
    struct bg_buf stored = { 0 };
    (void)state;
    bg_theta_init(&sketch);
    for (uint32_t value = 0; value < 20000; value++) {
        bg_theta_add(&sketch, bg_str_of(&value, sizeof value));
    }
    uint64_t estimate = bg_theta_finish(&sketch, &stored);
    assert_in_range(estimate, 19000, 21000);
    bg_theta_init(&sketch);
    for (size_t len = 0; len < stored.len; len += len < 40 ? 1 : 4001) {
        assert_false(bg_theta_merge(&sketch, bg_str_of(stored.data, len)));
    }
    assert_true(bg_theta_merge(&sketch, bg_buf_view(&stored)));
    assert_int_equal(bg_theta_finish(&sketch, &stored), estimate);
    bg_buf_dispose(&stored);
}

static bergy_status compute(void *table)
{
    return bergy_table_compute_statistics(table, NULL, NULL, NULL, &test_error);
}

static void running_out_of_memory_leaves_no_file(void **state)
{
    (void)state;
    create(NULL);
    assert_ok(compute((void *)test_latest()));
    test_append("[[3,\"a\"]]");
    test_each_allocation_fault(compute, (void *)test_latest());
    assert_int_equal(test_count_files(".stats"), 2);
    assert_int_equal(test_count_files("partition-stats-"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(only_what_is_asked_for_is_due),
        TABLE_TEST(new_statistics_replace_those_that_they_build_on),
        cmocka_unit_test(a_sketch_that_is_cut_short_is_refused),
        TABLE_TEST(running_out_of_memory_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
