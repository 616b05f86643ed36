/* Floats of 16 to 20 digits, which take integer arithmetic, against the C library. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "support/check.h"

static void parsing_rounds_as_strtod_does(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (int round = 0; round < 100000; round++) {
        uint64_t digits = test_random(&seed) >> test_random(&seed) % 40;
        int exponent = (int)(test_random(&seed) % 48) - 30;
        if (round % 4 == 0) {
            /* Halfway between two doubles, or one unit to either side. */
            digits = (test_random(&seed) >> 10 | UINT64_C(1) << 53 | 1) * 125 +
                     test_random(&seed) % 3 - 1;
            exponent = -3;
        }
        char text[48];
        double wide;
        float narrow;
        (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
        assert_true(bg_parse_double(bg_str_c(text), &wide) && wide == strtod(text, NULL));
        assert_true(bg_parse_float(bg_str_c(text), &narrow) && narrow == strtof(text, NULL));
    }
}

static void printing_gives_the_digits_of_printf(void **state)
{
    uint64_t seed = 2;
    (void)state;
    for (int round = 0; round < 30000; round++) {
        double power = pow(10, (double)(test_random(&seed) % 18) - 3);
        double value = round % 100 == 0
                           ? nextafter(power, 0)
                           : power * (1 + (double)(test_random(&seed) >> 11) * 0x1p-50);
        char expected[320];
        int count = 15;
        do {
            (void)snprintf(expected, sizeof expected, "%.*g", count++, value);
        } while (strtod(expected, NULL) != value);
        struct bg_buf text = { 0 };
        bg_format_double(&text, value);
        if (strchr(expected, '.') != NULL && strchr(expected, 'e') == NULL) {
            assert_string_equal(bg_buf_text(&text), expected);
        }
        assert_true(strtod(bg_buf_text(&text), NULL) == value);
        bg_buf_dispose(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parsing_rounds_as_strtod_does),
        cmocka_unit_test(printing_gives_the_digits_of_printf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
