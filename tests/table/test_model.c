/*
 * Random histories against a plain model. For a longer search, or to repeat a failure, give the
 * first seed and the number of seeds as arguments.
 */
#include <stdlib.h>

#include "table/model/generator.h"

#define ROUNDS 20

static uint64_t first_seed = 1;
static uint64_t seed_count = 40;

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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_histories_agree_with_the_model, end_run),
    };
    if (argc == 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = strtoull(argv[2], NULL, 10);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
