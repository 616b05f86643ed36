/* Numbers, dates and hashes, against the C library and published values. */
#include <time.h>

#include "base/calendar.h"
#include "base/hash.h"
#include "base/number.h"
#include "support/check.h"

static void integers_are_exact_to_their_limits(void **state)
{
    static const char *const refused[] = {
        "", "-", "9223372036854775808", "-9223372036854775809", "1 ", "1.0"
    };
    int64_t value = 0;
    (void)state;
    assert_true(bg_parse_int(bg_str_c("9007199254740993"), &value) && value == 9007199254740993);
    assert_true(bg_parse_int(bg_str_c("-9223372036854775808"), &value) && value == INT64_MIN);
    for (size_t i = 0; i < BG_COUNT(refused); i++) {
        assert_false(bg_parse_int(bg_str_c(refused[i]), &value));
    }
}

static void a_decimal_changes_scale_only_without_loss(void **state)
{
    struct bg_buf text = { 0 };
    bg_i128 unscaled = 0;
    int32_t scale = 0;
    (void)state;
    assert_true(bg_parse_decimal(bg_str_c("-0.050"), &unscaled, &scale));
    assert_false(bg_decimal_rescale(&(bg_i128){ unscaled }, scale, 1));
    assert_false(bg_decimal_rescale(&(bg_i128){ 1 }, 0, 38));
    assert_true(bg_decimal_rescale(&unscaled, scale, 2));
    bg_format_decimal(&text, unscaled, 2);
    assert_string_equal(test_text(&text), "-0.05");
}

static void timestamps_are_spelled_as_the_c_library_does(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (int i = 0; i < 5000; i++) {
        time_t seconds = (time_t)(test_random(&seed) % 280000000000) - 30000000000;
        struct bg_buf text = { 0 };
        struct bg_moment moment;
        struct tm parts;
        char expected[32];
        int64_t micros = 0;
        bool exact = false;
        assert_true(strftime(expected, sizeof expected, "%FT%T", gmtime_r(&seconds, &parts)) > 0);
        bg_format_timestamp(&text, seconds * 1000000, 1000000);
        assert_string_equal(bg_buf_text(&text), expected);
        assert_true(bg_parse_moment(bg_str_c(expected), &moment));
        assert_true(bg_moment_to_units(&moment, 1000000, &micros, &exact) && exact);
        assert_int_equal(micros, seconds * 1000000);
        bg_buf_dispose(&text);
    }
}

static void a_fraction_is_scaled_and_an_impossible_date_refused(void **state)
{
    struct bg_moment moment;
    (void)state;
    assert_true(bg_parse_moment(bg_str_c("00:00:00.1234567"), &moment));
    assert_int_equal(moment.nanos_of_day, 123456700);
    assert_false(bg_parse_moment(bg_str_c("1900-02-29"), &moment));
    assert_false(bg_parse_moment(bg_str_c("2026-01-01T25:00"), &moment));
}

static void the_hashes_of_file_formats_give_the_published_values(void **state)
{
    (void)state;
    assert_int_equal(bg_murmur3(bg_str_c("iceberg")), 1210000089);
    assert_int_equal((int32_t)bg_murmur3(bg_str_of("\0\1\2\3", 4)), -188683207);
    assert_int_equal(bg_xxh64(bg_str_c("")), UINT64_C(0xEF46DB3751D8E999));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_exact_to_their_limits),
        cmocka_unit_test(a_decimal_changes_scale_only_without_loss),
        cmocka_unit_test(timestamps_are_spelled_as_the_c_library_does),
        cmocka_unit_test(a_fraction_is_scaled_and_an_impossible_date_refused),
        cmocka_unit_test(the_hashes_of_file_formats_give_the_published_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
