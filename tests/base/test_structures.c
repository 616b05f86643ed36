/* Bitmaps, the hash table and the thread pool. */
#include <stdatomic.h>

#include "base/bits.h"
#include "base/keyset.h"
#include "base/pool.h"
#include "support/check.h"

#define BITS 512

static void ranges_of_bits_agree_with_single_ones(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (int round = 0; round < 2000; round++) {
        uint64_t words[2][BITS / 64];
        for (size_t i = 0; i < BITS / 32; i++) {
            words[i % 2][i / 2] = test_random(&seed);
            words[i % 2][i / 2] &= test_random(&seed);
        }
        uint8_t *from = (uint8_t *)words[0];
        uint8_t *to = (uint8_t *)words[1];
        uint8_t before[BITS / 8];
        size_t count = test_random(&seed) % 300;
        size_t source = test_random(&seed) % (BITS - count);
        size_t target = test_random(&seed) % (BITS - count);
        size_t set = 0;
        size_t first = target + count;
        memcpy(before, to, sizeof before);
        bg_bits_copy(to, target, from, source, count);
        for (size_t i = 0; i < BITS; i++) {
            bool inside = i >= target && i < target + count;
            bool bit = inside ? bg_bit_get(from, source + i - target) : bg_bit_get(before, i);
            assert_int_equal(bg_bit_get(to, i), bit);
            first = inside && bit && set++ == 0 ? i : first;
        }
        assert_int_equal(bg_bits_count(to, target, count), set);
        assert_int_equal(bg_bits_next(to, target, target + count, true), first);
    }
}

static void keys_are_numbered_as_they_arrive(void **state)
{
    struct bg_keyset set = { 0 };
    (void)state;
    for (uint32_t i = 0; i < 20000; i++) {
        uint32_t key = i % 10000;
        size_t number = 0;
        assert_ok(bg_keyset_add(&set, bg_str_of(&key, sizeof key), &number, &test_error));
        assert_int_equal(number, key);
    }
    assert_int_equal(set.count, 10000);
    assert_false(bg_keyset_has(&set, bg_str_of("\0\0\0", 3)));
    bg_keyset_dispose(&set);
}

static bergy_status add_index(void *context, size_t index, size_t worker, bergy_error *err)
{
    (void)worker;
    atomic_fetch_add((atomic_size_t *)context, index);
    return index >= 100 ? bg_fail(err, BERGY_LIMIT, "index %zu.", index) : BERGY_OK;
}

static bergy_status run_inner_loop(void *context, size_t index, size_t worker, bergy_error *err)
{
    (void)index;
    (void)worker;
    return bg_parallel_for(100, 4, add_index, context, err);
}

static void loops_nest_and_report_their_first_failure(void **state)
{
    atomic_size_t sum = 0;
    (void)state;
    assert_ok(bg_parallel_for(50, 4, run_inner_loop, &sum, &test_error));
    assert_int_equal(sum, 50 * 4950);
    assert_fails(bg_parallel_for(1000, 4, add_index, &sum, &test_error), BERGY_LIMIT, "index 100.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_of_bits_agree_with_single_ones),
        cmocka_unit_test(keys_are_numbered_as_they_arrive),
        cmocka_unit_test(loops_nest_and_report_their_first_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
