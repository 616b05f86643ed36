/* The getters and the counts of references that only C callers use. */
#include "support/tables.h"

static void fields_tell_their_sizes(void **state)
{
    const bergy_schema *schema = test_schema("d decimal(9, 2), s struct<f: fixed(3)>");
    const bergy_field *decimal = bergy_schema_find_id(schema, 1);
    const bergy_field *fixed = bergy_schema_find_id(schema, 3);

    (void)state;
    assert_int_equal(bergy_field_size(decimal), 9);
    assert_int_equal(bergy_field_scale(decimal), 2);
    assert_string_equal(bergy_field_name(fixed), "f");
    assert_int_equal(bergy_field_size(fixed), 3);
    assert_int_equal(bergy_field_size(bergy_schema_find_id(schema, 2)), 0);
    assert_null(bergy_schema_find_id(schema, 4));
}

static void text_that_is_not_utf8_is_no_schema(void **state)
{
    bergy_schema *schema = NULL;

    (void)state;
    assert_fails(bergy_schema_parse("a\xFF int", &schema, &test_error), BERGY_INVALID, "UTF-8");
    assert_fails(bergy_schema_parse("a int comment '\xFF'", &schema, &test_error), BERGY_INVALID,
                 "the comment of column 'a' is not UTF-8");
}

static void a_table_has_its_schemas_and_refs(void **state)
{
    bergy_schema_edit edit = { sizeof edit, BERGY_SCHEMA_ADD_COLUMN, .name = "b", .type = "int" };
    bergy_ref ref = BERGY_INIT(bergy_ref);

    (void)state;
    test_create((struct test_definition){ .columns = "a int" });
    int64_t id = test_append("[[1]]");
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_update_schema(transaction, &edit, 1, NULL, &test_error));
    const bergy_table *table = test_finish(transaction);
    assert_null(bergy_schema_find(bergy_table_schema_at(table, 0), "b", false));
    assert_non_null(bergy_schema_find(bergy_table_schema_at(table, 1), "b", false));
    assert_null(bergy_table_schema_at(table, 2));
    assert_true(bergy_table_find_ref(table, "main", &ref));
    assert_int_equal(ref.snapshot_id, id);
    assert_false(bergy_table_find_ref(table, "other", &ref));
}

static void constants_match_all_rows_or_none(void **state)
{
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);

    (void)state;
    test_create((struct test_definition){ .columns = "a int" });
    test_append("[[1],[null]]");
    for (int value = 0; value < 2; value++) {
        bergy_expr *constant = NULL;
        assert_ok(bergy_expr_constant(value, &constant, &test_error));
        options.filter = constant;
        assert_string_equal(test_scan_with(test_latest(), options), value ? "[[1],[null]]" : "[]");
        bergy_expr_release(constant);
    }
}

static void a_retained_handle_outlives_its_maker(void **state)
{
    const bergy_view_query query = { "spark", "SELECT 1" };
    bergy_view_definition definition = { sizeof definition, test_schema("i int"), &query,
                                         .query_count = 1 };
    bergy_catalog *catalog = bergy_catalog_retain(test_catalog());
    bergy_view *view = NULL;

    test_close_catalog(state);
    assert_ok(
        bergy_catalog_create_view(catalog, test_name("db.v"), &definition, &view, &test_error));
    bergy_view *kept = bergy_view_retain(view);
    bergy_view_release(view);
    bergy_catalog_release(catalog);
    assert_string_equal(bergy_view_version_sql(bergy_view_current_version(kept), "spark"),
                        query.sql);
    bergy_view_release(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_tell_their_sizes),
        cmocka_unit_test(text_that_is_not_utf8_is_no_schema),
        TABLE_TEST(a_table_has_its_schemas_and_refs),
        TABLE_TEST(constants_match_all_rows_or_none),
        TABLE_TEST(a_retained_handle_outlives_its_maker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
