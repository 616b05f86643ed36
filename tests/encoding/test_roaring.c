#include "base/bits.h"
#include "encoding/roaring.h"
#include "support/check.h"

#define MODEL_BITS ((size_t)6 * 65536)

/* The model straddles the border between two 32-bit bitmaps. */
static const uint64_t BASE = (UINT64_C(1) << 32) - 65536;

struct model {
    struct bg_roaring set;
    uint8_t bits[MODEL_BITS / 8 + 8];
};

/* Gives each container its own mix of scattered values and runs, in random order. */
static void fill(struct model *model, uint64_t *random)
{
    static const size_t COUNTS[] = { 0, 1, 40, 1500, 3500, 9000 };
    for (size_t start = 0; start < MODEL_BITS; start += 65536) {
        size_t count = COUNTS[test_random(random) % BG_COUNT(COUNTS)];
        size_t longest = test_random(random) % 2 ? 1 : 1 + 30000 / (count + 1);
        for (; count > 0; count--) {
            size_t at = start + test_random(random) % 65536;
            for (size_t len = 1 + test_random(random) % longest; len-- > 0 && at < MODEL_BITS;) {
                assert_ok(bg_roaring_add(&model->set, BASE + at, &test_error));
                bg_bit_put(model->bits, at++, true);
            }
        }
    }
}

static void check(const struct bg_roaring *set, const uint8_t *bits, uint64_t *random)
{
    static uint8_t keep[MODEL_BITS / 8 + 8];
    uint64_t position = bg_roaring_next(set, 0);
    for (size_t i = 0; i < MODEL_BITS; i++) {
        if (bg_bit_get(bits, i)) {
            assert_int_equal(position, BASE + i);
            position = bg_roaring_next(set, position + 1);
        }
    }
    assert_int_equal(position, BG_ROARING_END);
    assert_int_equal(bg_roaring_cardinality(set), bg_bits_count(bits, 0, MODEL_BITS));

    size_t first = test_random(random) % MODEL_BITS;
    size_t count = test_random(random) % (MODEL_BITS - first);
    memset(keep, 0xFF, sizeof keep);
    bg_roaring_mask(set, BASE + first, count, keep);
    for (size_t i = 0; i < MODEL_BITS; i++) {
        if (bg_bit_get(keep, i) == (i < count && bg_bit_get(bits, first + i))) {
            fail_msg("bit %zu of the mask is wrong", i);
        }
    }
    for (size_t i = first % 97; i < MODEL_BITS; i += 97) {
        assert_int_equal(bg_roaring_contains(set, BASE + i), bg_bit_get(bits, i));
    }
}

static void random_sets_agree_with_a_plain_bitmap(void **state)
{
    (void)state;
    static struct model a;
    static struct model b;
    uint64_t random = 7;
    for (int round = 0; round < 12; round++) {
        struct bg_roaring copy = { 0 };
        struct bg_buf bytes = { 0 };
        struct bg_buf again = { 0 };
        a = b = (struct model){ 0 };
        fill(&a, &random);
        fill(&b, &random);
        check(&a.set, a.bits, &random);
        assert_ok(bg_roaring_union(&a.set, &b.set, &test_error));
        bg_bits_or(a.bits, b.bits, MODEL_BITS);
        check(&a.set, a.bits, &random);

        bg_roaring_write(&bytes, &a.set);
        assert_ok(bg_roaring_read(&copy, bg_buf_view(&bytes), &test_error));
        check(&copy, a.bits, &random);
        bg_roaring_write(&again, &copy);
        assert_true(bg_str_equal(bg_buf_view(&bytes), bg_buf_view(&again)));
        bg_buf_dispose(&bytes);
        bg_buf_dispose(&again);
        bg_roaring_dispose(&copy);
        bg_roaring_dispose(&a.set);
        bg_roaring_dispose(&b.set);
    }
}

/* One bitmap of two containers: the array {1, 5}, and the runs 10..19 and 30..39. */
static const uint8_t SOUND[] = { 1,    0, 0, 0, 0, 0,  0, 0, 0, 0,  0,  0, 0x3B,
                                 0x30, 1, 0, 2, 0, 0,  1, 0, 1, 0,  19, 0, 1,
                                 0,    5, 0, 2, 0, 10, 0, 9, 0, 30, 0,  9, 0 };

static bergy_status read_changed(size_t index, uint8_t byte, size_t len)
{
    uint8_t bytes[sizeof SOUND + 1] = { 0 };
    struct bg_roaring set = { 0 };
    memcpy(bytes, SOUND, sizeof SOUND);
    bytes[index] = byte;
    bergy_status rc = bg_roaring_read(&set, bg_str_of(bytes, len), &test_error);
    bg_roaring_dispose(&set);
    return rc;
}

static void faults_in_order_and_count_are_refused(void **state)
{
    (void)state;
    assert_ok(read_changed(0, 1, sizeof SOUND));
    assert_fails(read_changed(11, 0x80, sizeof SOUND), BERGY_CORRUPT, "negative");
    assert_fails(read_changed(12, 0, sizeof SOUND), BERGY_CORRUPT, "Roaring");
    assert_fails(read_changed(21, 0, sizeof SOUND), BERGY_CORRUPT, "keys out of order");
    assert_fails(read_changed(23, 18, sizeof SOUND), BERGY_CORRUPT, "miscounts");
    assert_fails(read_changed(27, 1, sizeof SOUND), BERGY_CORRUPT, "values out of order");
    assert_fails(read_changed(35, 19, sizeof SOUND), BERGY_CORRUPT, "values out of order");
    assert_fails(read_changed(0, 1, sizeof SOUND + 1), BERGY_CORRUPT, "after its end");
    for (size_t len = 0; len < sizeof SOUND; len++) {
        assert_fails(read_changed(0, 1, len), BERGY_CORRUPT, "cut short");
    }
    for (size_t i = 0; i < sizeof SOUND * 256; i++) {
        bergy_status rc = read_changed(i / 256, (uint8_t)i, sizeof SOUND);
        assert_true(rc == BERGY_OK || rc == BERGY_CORRUPT);
    }
}

static bergy_status build_and_join(void *context)
{
    struct bg_roaring a = { 0 };
    struct bg_roaring b = { 0 };
    bergy_error *err = context;
    bergy_status rc;

    BG_TRY(bg_roaring_read(&a, bg_str_of(SOUND, sizeof SOUND), err));
    for (uint64_t i = 0; i < 3000; i++) {
        BG_TRY(bg_roaring_add(&b, 2 * i + (i % 10 == 0 ? 200000 : 0), err));
    }
    BG_TRY(bg_roaring_union(&a, &b, err));
done:
    bg_roaring_dispose(&a);
    bg_roaring_dispose(&b);
    return rc;
}

static void allocations_may_fail(void **state)
{
    (void)state;
    test_each_allocation_fault(build_and_join, &test_error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sets_agree_with_a_plain_bitmap),
        cmocka_unit_test(faults_in_order_and_count_are_refused),
        cmocka_unit_test(allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
