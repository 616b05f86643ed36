/* Libraries that are loaded on first use. */
#include <zlib.h>

#include "base/library.h"
#include "support/check.h"

static void test_functions_are_found_in_the_first_file_that_loads(void **state)
{
    (void)state;
    __typeof__(adler32) *checksum = NULL;
    const struct bg_symbol symbols[] = { { "adler32", &checksum }, { NULL, NULL } };
    bergy_error outcome = { 0 };

    bg_library_open("zlib1g", (const char *[]){ "libabsent.so.1", "libz.so.1", NULL }, symbols,
                    &outcome);
    assert_int_equal(outcome.status, BERGY_OK);
    assert_int_equal(checksum(1, (const uint8_t *)"Wikipedia", 9), 0x11E60398);
}

static void test_a_missing_library_or_function_names_the_package(void **state)
{
    (void)state;
    void (*function)(void) = NULL;
    const struct bg_symbol symbols[] = { { "absent_function", &function }, { NULL, NULL } };

    bg_library_open("libabsent1", (const char *[]){ "libabsent.so.1", NULL }, symbols, &test_error);
    assert_fails(test_error.status, BERGY_UNSUPPORTED, "install the package libabsent1");
    bg_library_open("zlib1g", (const char *[]){ "libz.so.1", NULL }, symbols, &test_error);
    assert_fails(test_error.status, BERGY_UNSUPPORTED, "lacks absent_function");
}

#define ZLIB_FUNCTIONS(X) X(adler32) X(zlibVersion)
BG_LIBRARY_DECLARE(late_zlib, ZLIB_FUNCTIONS);
BG_LIBRARY_DEFINE(late_zlib, ZLIB_FUNCTIONS, "zlib1g", "libz.so.1")

static void test_a_table_of_functions_is_filled(void **state)
{
    (void)state;
    assert_ok(late_zlib_load(&test_error));
    assert_ok(late_zlib_load(NULL));
    assert_string_equal(late_zlib.zlibVersion(), zlibVersion());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_functions_are_found_in_the_first_file_that_loads),
        cmocka_unit_test(test_a_missing_library_or_function_names_the_package),
        cmocka_unit_test(test_a_table_of_functions_is_filled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
