/* The compact protocol's bytes, against those that its specification gives. */
#include "encoding/thrift_write.h"
#include "support/check.h"

static void check_bytes(struct bg_buf *out, const uint8_t *expected, size_t len)
{
    assert_ok(bg_buf_status(out, &test_error));
    assert_int_equal(out->len, len);
    assert_memory_equal(out->data, expected, len);
    bg_buf_dispose(out);
}

static void ids_are_deltas_where_they_fit_and_restart_in_each_struct(void **state)
{
    static const uint8_t expected[] = { 0x15, 0x01, 0xF1, 0x06, 0x40, 0xD8, 0x04, 0x1C, 0x23,
                                        0xFE, 0x00, 0x18, 0x02, 'h',  'i',  0x02, 0x04, 0x17,
                                        0,    0,    0,    0,    0,    0,    0xF0, 0x3F, 0x00 };
    struct bg_buf out = { 0 };
    struct bg_thrift_writer thrift = { .out = &out };

    (void)state;
    bg_thrift_add_struct(&thrift);
    bg_thrift_put_i32(&thrift, 1, -1);
    bg_thrift_put_bool(&thrift, 16, true);
    bg_thrift_put_i64(&thrift, 32, 300);
    bg_thrift_put_struct(&thrift, 33);
    bg_thrift_put_i8(&thrift, 2, -2);
    bg_thrift_put_stop(&thrift);
    bg_thrift_put_binary(&thrift, 34, bg_str_c("hi"));
    bg_thrift_put_bool(&thrift, 2, false);
    bg_thrift_put_double(&thrift, 3, 1.0);
    bg_thrift_put_stop(&thrift);
    check_bytes(&out, expected, sizeof expected);
}

static void a_list_of_fifteen_states_its_length_apart(void **state)
{
    static const uint8_t expected[] = { 0x19, 0x21, 0x01, 0x02, 0x19, 0xE6, 0x19, 0xF8, 0x0F };
    struct bg_buf out = { 0 };
    struct bg_thrift_writer thrift = { .out = &out };

    (void)state;
    bg_thrift_add_struct(&thrift);
    bg_thrift_put_list(&thrift, 1, BG_THRIFT_OF_BOOL, 2);
    bg_thrift_add_bool(&thrift, true);
    bg_thrift_add_bool(&thrift, false);
    bg_thrift_put_list(&thrift, 2, BG_THRIFT_OF_I64, 14);
    bg_thrift_put_list(&thrift, 3, BG_THRIFT_OF_BINARY, 15);
    check_bytes(&out, expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_deltas_where_they_fit_and_restart_in_each_struct),
        cmocka_unit_test(a_list_of_fifteen_states_its_length_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
