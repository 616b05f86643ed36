/*
 * Random histories against a plain model. For a longer search, or to repeat a failure, give the
 * first seed and the number of seeds as arguments, and perhaps a pattern for the test's name.
 */
#include <stdlib.h>
#include <unistd.h>

#include "table/model/sharing.h"

#define ROUNDS 20
#define TURNS 8

static uint64_t first_seed = 1;
static uint64_t seed_count = 40;
static uint64_t sharing_seed_count = 16;

/* No history here has a crash, and waiting for the disk would take most of the time. */
__attribute__((visibility("default"))) int fsync(int fd)
{
    (void)fd;
    return 0;
}

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    return fsync(fildes);
}

static void random_histories_agree_with_the_model(void **state)
{
    struct run_counts counts = { 0 };
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        run_model(seed, ROUNDS, &counts);
    }
    print_message("%zu commits, %zu snapshots; stale commits: %zu landed, %zu conflicted\n",
                  counts.commits, counts.snapshots, counts.races_won, counts.races_lost);
    print_message("%zu rewrites; stale compactions: %zu landed, %zu conflicted; %zu expired\n",
                  counts.rewrites, counts.stale_compactions_won, counts.stale_compactions_lost,
                  counts.snapshots_expired);
    if (seed_count >= 10) {
        assert_true(counts.stale_compactions_won > 0 && counts.stale_compactions_lost > 0);
        assert_true(counts.rewrites >= seed_count && counts.snapshots_expired >= seed_count);
        assert_true(counts.snapshots >= seed_count * ROUNDS / 2);
        assert_true(counts.races_won > 0 && counts.races_lost > 0);
    }
}

static void check_each_happened(const struct event *events)
{
    for (const struct event *event = events; event->name != NULL; event++) {
        print_message("%s: %zu\n", event->name, event->count);
        assert_true(event->count > 0 || sharing_seed_count < 16);
    }
}

static void no_table_loses_a_row_through_another(void **state)
{
    struct run_counts counts = { 0 };
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + sharing_seed_count; seed++) {
        run_sharing_model(seed, TURNS, &counts);
    }
    print_message("%zu commits, %zu snapshots expired, %zu cleanups refused\n", counts.commits,
                  counts.snapshots_expired, counts.cleanups_refused);
    check_each_happened(sharing_events);
    check_each_happened(cleanup_events);
    assert_true(counts.cleanups_refused > 0 || sharing_seed_count < 16);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_histories_agree_with_the_model, end_run),
        cmocka_unit_test_teardown(no_table_loses_a_row_through_another, end_run),
    };
    if (argc >= 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = sharing_seed_count = strtoull(argv[2], NULL, 10);
    }
    if (argc == 4) {
        cmocka_set_test_filter(argv[3]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
