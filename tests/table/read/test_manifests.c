/* Manifests and transforms. tests/python/package/test_pyiceberg_names.py checks their values. */
#include "support/tables.h"

static void a_manifests_entries_outlive_its_list(void **state)
{
    bergy_manifest manifest = BERGY_INIT(bergy_manifest);
    bergy_manifest_entry entry = BERGY_INIT(bergy_manifest_entry);
    bergy_stored_metrics metrics = BERGY_INIT(bergy_stored_metrics);
    bergy_manifests *manifests = NULL;
    bergy_manifest_entries *entries = NULL;

    (void)state;
    test_create((struct test_definition){ .columns = "id long", .partition_by = "bucket(1, id)" });
    int64_t id = test_append("[[7],[9]]");
    assert_int_equal(bergy_table_manifests(test_latest(), 5, &manifests, NULL), BERGY_NOT_FOUND);
    assert_ok(bergy_table_manifests(test_latest(), id, &manifests, &test_error));
    assert_true(bergy_manifests_at(manifests, 0, &manifest));
    assert_int_equal(manifest.added_rows, 2);
    assert_false(bergy_manifests_at(manifests, 1, &manifest));
    assert_int_equal(bergy_manifests_read(manifests, 1, &entries, NULL), BERGY_INVALID);
    assert_ok(bergy_manifests_read(manifests, 0, &entries, &test_error));
    bergy_manifests_free(manifests);

    assert_true(bergy_manifest_entries_at(entries, 0, &entry));
    assert_int_equal(entry.status, BERGY_ENTRY_ADDED);
    assert_int_equal(entry.snapshot_id, id);
    assert_false(bergy_data_file_partition(entry.file, 0).is_null);
    assert_true(bergy_data_file_metrics_at(entry.file, 0, &metrics));
    assert_int_equal(metrics.upper_len, 8);
    assert_memory_equal(metrics.upper, "\x09\0\0\0\0\0\0", 8);
    assert_false(bergy_data_file_metrics_at(entry.file, 1, &metrics));
    assert_false(bergy_manifest_entries_at(entries, 1, &entry));
    bergy_manifest_entries_free(entries);
}

/* The numbers are those of the table spec's Appendix B. */
static void values_are_transformed(void **state)
{
    bergy_value text = { .kind = BERGY_KIND_STRING, .data = "iceberg", .len = 7 };
    bergy_value result;
    int32_t hash = 0;

    (void)state;
    assert_ok(bergy_value_hash(&text, &hash, &test_error));
    assert_int_equal(hash, 1210000089);
    assert_ok(bergy_transform_apply("truncate[3]", &text, &result, &test_error));
    assert_int_equal(result.len, 3);
    assert_int_equal(bergy_transform_apply("day", &text, &result, NULL), BERGY_INVALID);
    for (int kind = BERGY_KIND_VARIANT; kind <= BERGY_KIND_MAP + 1; kind++) {
        text.kind = (bergy_kind)kind;
        assert_false(bergy_transform_accepts("identity", text.kind));
        assert_int_equal(bergy_transform_apply("void", &text, &result, NULL), BERGY_INVALID);
    }
}

static void rows_are_transformed(void **state)
{
    static const char *const cases[][2] = { { "identity", "[[-1],[34]]" },
                                            { "truncate[10]", "[[-10],[30]]" },
                                            { "void", "[[null],[null]]" } };
    struct ArrowArrayStream out;

    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_ok(bergy_transform_apply_rows(cases[i][0], test_stream("n long", "[[-1],[34]]"),
                                             &out, &test_error));
        assert_string_equal(test_sorted_rows(&out), cases[i][1]);
    }
    assert_int_equal(bergy_transform_apply_rows("day", test_stream("n long", "[[1]]"), &out, NULL),
                     BERGY_INVALID);
}

static void a_checker_tries_edits_in_turn(void **state)
{
    bergy_schema_edit add = { sizeof add, BERGY_SCHEMA_ADD_COLUMN, .name = "n", .type = "int" };
    bergy_schema_edit drop = { sizeof drop, BERGY_SCHEMA_DROP_COLUMN, .column = "n" };
    bergy_schema_checker *checker = NULL;

    (void)state;
    assert_ok(bergy_schema_checker_new(test_create((struct test_definition){ .columns = "id int" }),
                                       &checker, &test_error));
    assert_ok(bergy_schema_checker_edit(checker, &add, NULL, &test_error));
    assert_ok(bergy_schema_checker_edit(checker, &drop, NULL, &test_error));
    assert_int_equal(bergy_schema_checker_edit(checker, &drop, NULL, NULL), BERGY_INVALID);
    assert_int_equal(bergy_schema_checker_edit(checker, &add, NULL, NULL), BERGY_INVALID);
    bergy_schema_checker_free(checker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(a_manifests_entries_outlive_its_list),
        TABLE_TEST(values_are_transformed),
        TABLE_TEST(rows_are_transformed),
        TABLE_TEST(a_checker_tries_edits_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
