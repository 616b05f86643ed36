/* The check of UTF-8 a block at a time, against decoding each character. */
#include "support/check.h"

#include "base/utf8.h"

static size_t decoded_prefix(struct bg_str text, size_t at)
{
    uint32_t code_point;
    for (size_t len; (len = bg_utf8_decode(bg_str_from(text, at), &code_point)) > 0;) {
        at += len;
    }
    return at;
}

static void every_pair_of_bytes_is_judged_alike_across_blocks(void **state)
{
    static const uint8_t tails[][2] = {
        { 'a', 'a' }, { 0x80, 'a' }, { 0xBF, 0x80 }, { 0xC2, 0xA0 }
    };
    static const size_t places[] = { 0, 29, 30, 31, 45, 62, 63, 93, 94, 95 };
    uint8_t bytes[100];
    struct bg_str text = bg_str_of(bytes, sizeof bytes);
    uint64_t seed = 1;
    (void)state;
    for (size_t trial = 0; trial < 65536 * BG_COUNT(tails); trial++) {
        size_t at = places[test_random(&seed) % BG_COUNT(places)];
        memset(bytes, 'a', sizeof bytes);
        memcpy(bytes + at, &trial, 2);
        memcpy(bytes + at + 2, tails[trial >> 16], 2);
        assert_int_equal(bg_utf8_valid_prefix(text), decoded_prefix(text, at));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_bytes_is_judged_alike_across_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
