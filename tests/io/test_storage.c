/* What the local disk and memory must both do. */
#include "io/io.h"
#include "io/location.h"
#include "support/check.h"

static bergy_io *io;
static const char *root;

static const char *at(const char *path)
{
    return bg_arena_printf(test_arena(), "%s/%s", root, path);
}

static bool exists(const char *path)
{
    bool found = false;
    assert_ok(bg_io_exists(io, at(path), &found, &test_error));
    return found;
}

static bergy_status note_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    (void)err;
    bg_buf_printf(context, "%s;", file->location + strlen(root));
    return BERGY_OK;
}

static void locations_are_literal_and_folders_end_at_a_slash(void **state)
{
    struct bg_buf listed = { 0 };
    (void)state;
    assert_ok(bg_io_write_all(io, at("orders/p=a%2Fb+c/f"), bg_str_c("1"), &test_error));
    assert_ok(bg_io_write_all(io, at("orders_v2/f"), bg_str_c("2"), &test_error));
    assert_false(exists("orders/p=a/b+c/f"));
    assert_ok(bg_io_list(io, at("orders"), note_file, &listed, &test_error));
    assert_ok(bg_io_list(io, at("absent"), note_file, &listed, &test_error));
    assert_string_equal(test_text(&listed), "/orders/p=a%2Fb+c/f;");
}

static void a_file_is_whole_or_absent_and_never_replaced(void **state)
{
    struct bg_output *output = NULL;
    struct bg_input *input = NULL;
    char bytes[4] = { 0 };
    (void)state;
    assert_ok(bg_output_create(io, at("f"), &output, &test_error));
    assert_ok(bg_output_write(output, bg_str_c("half"), &test_error));
    bg_output_close(output);
    assert_false(exists("f"));
    assert_ok(bg_io_write_all(io, at("f"), bg_str_c("abcdef"), &test_error));
    assert_fails(bg_io_write_all(io, at("f"), bg_str_c("x"), &test_error), BERGY_EXISTS, "");
    assert_ok(bg_input_open(io, at("f"), &input, &test_error));
    assert_ok(bg_input_read(input, 3, bytes, 3, &test_error));
    assert_string_equal(bytes, "def");
    assert_fails(bg_input_read(input, 4, bytes, 3, &test_error), BERGY_CORRUPT, "");
    bg_input_close(input);
    assert_ok(bg_io_remove(io, at("f"), &test_error));
    assert_ok(bg_io_remove(io, at("f"), &test_error));
    assert_fails(bg_input_open(io, at("f"), &input, &test_error), BERGY_NOT_FOUND, at("f"));
}

static void no_name_leads_out_of_its_folder(void **state)
{
    static const char *const cases[][2] = { { "a/b c", "a%2Fb+c" },
                                            { "#?é", "%23%3F%C3%A9" },
                                            { "../x", "..%2Fx" } };
    struct bg_buf out = { 0 };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        bg_location_append_escaped(&out, bg_str_c(cases[i][0]));
        assert_string_equal(test_text(&out), cases[i][1]);
    }
    bg_location_append_escaped(&out, bg_str_c(".."));
    assert_string_not_equal(test_text(&out), "..");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locations_are_literal_and_folders_end_at_a_slash),
        cmocka_unit_test(a_file_is_whole_or_absent_and_never_replaced),
        cmocka_unit_test(no_name_leads_out_of_its_folder),
    };
    const char *roots[] = { "memory://bucket", test_folder(),
                            bg_arena_printf(test_arena(), "file://%s", test_folder()) };
    int failures = bergy_io_new((bergy_properties){ 0 }, &io, NULL) != BERGY_OK;
    for (size_t i = 0; i < BG_COUNT(roots); i++) {
        root = roots[i];
        failures += cmocka_run_group_tests_name(root, tests, NULL, NULL);
    }
    bergy_io_release(io);
    return failures;
}
