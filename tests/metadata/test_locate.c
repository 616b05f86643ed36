/* Finding the current metadata file in a table's folder. */
#include "io/io.h"
#include "io/location.h"
#include "metadata/locate.h"
#include "support/metadata.h"

static int open_io(void **state)
{
    return (int)bergy_io_new((bergy_properties){ 0 }, (bergy_io **)state, &test_error);
}

static int release_io(void **state)
{
    bergy_io_release(*state);
    return 0;
}

static void put(bergy_io *io, const char *name, const char *text)
{
    const char *location = bg_arena_printf(test_arena(), "memory://t/metadata/%s", name);
    assert_ok(bg_io_remove(io, location, &test_error));
    assert_ok(bg_io_write_all(io, location, bg_str_c(text), &test_error));
}

static void put_table(bergy_io *io, const char *name, int64_t updated_ms)
{
    struct bg_metadata *metadata = test_new_metadata(2, "a int", "");
    struct bg_buf text = { 0 };

    metadata->last_updated_ms = updated_ms;
    bg_metadata_to_json(&text, metadata);
    put(io, name, test_text(&text));
}

static const char *locate(bergy_io *io, const char *folder)
{
    struct bg_buf found = { 0 };
    assert_ok(bg_metadata_locate(io, folder, &found, &test_error));
    return bg_location_name(test_text(&found));
}

static void a_hint_is_only_a_hint(void **state)
{
    static const char *const hints[] = { "9",
                                         "9\r\n",
                                         "\357\273\27710",
                                         "",
                                         "77",
                                         "junk",
                                         "v9",
                                         "v9.metadata.json",
                                         "9223372036854775807" };

    put(*state, "v9.metadata.json", "");
    put(*state, "v10.gz.metadata.json", "");
    put(*state, "v11.metadata.json.gz", "");
    put(*state, "old/v12.metadata.json", "");
    put(*state, "v12.metadata.json.tmp", "");
    assert_string_equal(locate(*state, "memory://t"), "v11.metadata.json.gz");
    assert_string_equal(locate(*state, "memory://t/metadata/"), "v11.metadata.json.gz");
    for (size_t i = 0; i < BG_COUNT(hints); i++) {
        put(*state, "version-hint.text", hints[i]);
        assert_string_equal(locate(*state, "memory://t/"), "v11.metadata.json.gz");
    }
}

static void two_files_of_one_version_need_a_hint(void **state)
{
    struct bg_buf found = { 0 };

    assert_fails(bg_metadata_locate(*state, "memory://t", &found, &test_error), BERGY_NOT_FOUND,
                 "not a table");
    put(*state, "00003-a.metadata.json", "");
    put(*state, "00003-b.metadata.json", "");
    assert_fails(bg_metadata_locate(*state, "memory://t", &found, &test_error), BERGY_INVALID,
                 "name one of the files");
    put(*state, "version-hint.txt", "00003-b");
    assert_string_equal(locate(*state, "memory://t"), "00003-b.metadata.json");
}

static void a_dropped_table_does_not_pass_for_its_successor(void **state)
{
    struct bg_buf found = { 0 };

    put_table(*state, "00000-a.metadata.json", 10);
    put_table(*state, "00000-b.metadata.json", 15);
    put_table(*state, "00005-a.metadata.json", 20);
    assert_string_equal(locate(*state, "memory://t"), "00005-a.metadata.json");
    put_table(*state, "00000-c.metadata.json", 30);
    assert_fails(bg_metadata_locate(*state, "memory://t", &found, &test_error), BERGY_INVALID,
                 "00000-c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_hint_is_only_a_hint, open_io, release_io),
        cmocka_unit_test_setup_teardown(two_files_of_one_version_need_a_hint, open_io, release_io),
        cmocka_unit_test_setup_teardown(a_dropped_table_does_not_pass_for_its_successor, open_io,
                                        release_io),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
