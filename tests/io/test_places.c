/* Which locations name one file. */
#include "io/place.h"
#include "support/tables.h"

static const char *place(const char *location, const char *schemes, const char *authorities)
{
    struct bg_place_rules rules = { NULL, test_properties(schemes), test_properties(authorities) };
    struct bg_buf out = { 0 };

    assert_ok(bergy_io_new((bergy_properties){ 0 }, &rules.io, &test_error));
    assert_ok(bg_place_of(&rules, location, &out, &test_error));
    bergy_io_release(rules.io);
    return test_text(&out);
}

static void spellings_of_one_file_have_one_place(void **state)
{
    static const char *const cases[][2] = {
        { "/t/f", "file:///t/f" },
        { "file:/t/f", "file:///t/f" },
        { "file:///t//./x/../f", "file:///t/f" },
        { "s3a://b/t/f", "s3://b/t/f" },
        { "S3N://b/t/", "s3://b/t" },
        { "hdfs://node:8020/t/a%20b", "hdfs://node:8020/t/a%20b" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_string_equal(place(cases[i][0], NULL, NULL), cases[i][1]);
    }
    assert_string_equal(place("oss://old/t", "cos,oss=s3a", "old,older=new"), "s3://new/t");
}

static void a_folder_does_not_hold_its_longer_namesake(void **state)
{
    (void)state;
    assert_true(bg_place_is_within(bg_str_c("s3://b/orders/f"), bg_str_c("s3://b/orders")));
    assert_false(bg_place_is_within(bg_str_c("s3://b/orders_v2/f"), bg_str_c("s3://b/orders")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_file_have_one_place),
        cmocka_unit_test(a_folder_does_not_hold_its_longer_namesake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
