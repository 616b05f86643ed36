#include "write/paths.h"

#include "support/written.h"

#define ENABLED "write.object-storage.enabled", "true"

/* The place of a file whose partition values are all `value`, with the UUID made "u". */
static const char *locate(struct test_table_text text, const char *value)
{
    text.columns = "p string, q string, r string, s string";
    text.spec = text.spec != NULL ? text.spec : "p";
    struct test_table *table = test_table_new(text);
    struct bg_value one = { .s = bg_str_c(value) };
    struct bg_value tuple[] = { one, one, one, one };
    struct bg_data_file file = { .partition_type = table->metadata->partition_type,
                                 .partition = tuple };
    struct bg_paths paths;

    assert_ok(bg_paths_init(&paths, table->metadata, &test_error));
    memcpy(paths.uuid, "u", 2);
    const char *location = bg_paths_locate(&paths, &file, 3, 1, test_arena());
    test_table_free(table);
    return location;
}

#define LOCATE(value, ...) locate((struct test_table_text){ __VA_ARGS__ }, value)

static void the_data_path_moves_files(void **state)
{
    (void)state;
    assert_string_equal(LOCATE("a", .spec = ""), "memory://lake/db/t/data/00003-1-u.parquet");
    assert_string_equal(LOCATE("../a", .properties = { { "write.data.path", "s3://b/x/" } }),
                        "s3://b/x/p=..%2Fa/00003-1-u.parquet");
    assert_string_equal(LOCATE("a", .properties = { { "write.folder-storage.path", "s3://old" } }),
                        "s3://old/p=a/00003-1-u.parquet");
}

/* The bits are those that PyIceberg computes for these names. */
static void the_object_storage_layout_spreads_files(void **state)
{
    (void)state;
    assert_string_equal(LOCATE("a", .properties = { { ENABLED } }),
                        "memory://lake/db/t/data/0011/1000/0001/00100100/p=a/00003-1-u.parquet");
    assert_string_equal(LOCATE("a", .properties = { { ENABLED }, { "write.data.path", "s3://b" } }),
                        "s3://b/0011/1000/0001/00100100/db/t/p=a/00003-1-u.parquet");
    assert_string_equal(
        LOCATE("a", .properties = { { ENABLED },
                                    { "write.object-storage.partitioned-paths", "false" } }),
        "memory://lake/db/t/data/1010/1001/0010/10101010-00003-1-u.parquet");
}

static void long_folders_are_cut_between_characters(void **state)
{
    struct bg_buf text = { 0 };
    (void)state;
    for (int i = 0; i < 300; i++) {
        bg_buf_append_text(&text, "€");
    }
    const char *value = test_text(&text);
    const char *location = LOCATE(value, .spec = "p");
    const char *folder = strstr(location, "/p=") + 1;
    const char *end = strchr(folder, '/');
    assert_in_range(end - folder, 100, 255);
    assert_memory_equal(end - 18, "%E2%82%AC-", 10);
    assert_string_not_equal(location, LOCATE(value + 3, .spec = "p"));
    assert_in_range(strlen(LOCATE(value, .spec = "p, q, r, s")), 300, 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_data_path_moves_files),
        cmocka_unit_test(the_object_storage_layout_spreads_files),
        cmocka_unit_test(long_folders_are_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
