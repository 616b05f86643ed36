/* Identifiers, namespaces and the names of tables, on each built-in catalog. */
#include "support/metadata.h"

#define NONE ((bergy_properties){ 0 })
#define PROPERTY(key, value) ((bergy_properties){ &(bergy_property){ key, value }, 1 })

static int open_embedded(void **state)
{
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    options.local_folder = test_folder();
    return (int)bergy_catalog_open(&options, (bergy_catalog **)state, &test_error);
}

static int open_memory(void **state)
{
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    options.properties = PROPERTY("type", "memory");
    options.ignore_configuration = 1;
    return (int)bergy_catalog_open(&options, (bergy_catalog **)state, &test_error);
}

static int release(void **state)
{
    bergy_catalog_release(*state);
    return 0;
}

static bergy_status collect(void *context, bergy_identifier name, bergy_error *err)
{
    bg_identifier_format(context, name);
    bg_buf_append_byte(context, ';');
    return bg_buf_status(context, err);
}

static const char *namespaces(bergy_catalog *catalog, const char *parent)
{
    struct bg_buf text = { 0 };
    assert_ok(
        bergy_catalog_list_namespaces(catalog, test_name(parent), collect, &text, &test_error));
    return test_text(&text);
}

static const char *tables(bergy_catalog *catalog, const char *parent)
{
    struct bg_buf text = { 0 };
    assert_ok(bergy_catalog_list_tables(catalog, test_name(parent), collect, &text, &test_error));
    return test_text(&text);
}

static void create(bergy_catalog *catalog, const char *name)
{
    assert_ok(bergy_catalog_create_namespace(catalog, test_name(name), NONE, &test_error));
}

static bool exists(bergy_catalog *catalog, const char *name)
{
    bool found = false;
    assert_ok(bergy_catalog_namespace_exists(catalog, test_name(name), &found, &test_error));
    return found;
}

static const char *properties(bergy_catalog *catalog, const char *name)
{
    bergy_properties *found = NULL;
    struct bg_buf text = { 0 };

    assert_ok(bergy_catalog_namespace_properties(catalog, test_name(name), &found, &test_error));
    for (size_t i = 0; i < found->count; i++) {
        bg_buf_printf(&text, "%s=%s;", found->items[i].key, found->items[i].value);
    }
    bergy_free(found);
    return test_text(&text);
}

static void identifiers_take_quotes(void **state)
{
    static const char *const bad[] = { "a..b", ".a", "a.", "\"a", "\"a\"b", "\"\"", "a.\xFF" };
    bergy_identifier name = test_name("a b.\"c.\"\"d\".`e``.f`");
    bergy_identifier *parsed = NULL;
    char *text = NULL;

    (void)state;
    assert_int_equal(name.count, 3);
    assert_string_equal(name.parts[0], "a b");
    assert_string_equal(name.parts[1], "c.\"d");
    assert_string_equal(name.parts[2], "e`.f");
    assert_ok(bergy_identifier_to_text(name, &text, &test_error));
    assert_string_equal(text, "a b.\"c.\"\"d\".\"e`.f\"");
    bergy_free(text);
    assert_int_equal(test_name("").count, 0);
    for (size_t i = 0; i < BG_COUNT(bad); i++) {
        assert_fails(bergy_identifier_parse(bad[i], &parsed, &test_error), BERGY_INVALID, "name");
    }
}

static void namespaces_nest_on_dot_boundaries(void **state)
{
    bergy_catalog *catalog = *state;

    assert_string_equal(namespaces(catalog, ""), "");
    create(catalog, "axb.c");
    create(catalog, "ab");
    create(catalog, "a.b.c");
    create(catalog, "a.d");
    assert_string_equal(namespaces(catalog, ""), "a;ab;axb;");
    assert_string_equal(namespaces(catalog, "a"), "a.b;a.d;");
    assert_true(exists(catalog, "a.b"));
    assert_false(exists(catalog, "a_b") || exists(catalog, "a%") || exists(catalog, "A"));
    assert_fails(bergy_catalog_create_namespace(catalog, test_name("ab"), NONE, &test_error),
                 BERGY_EXISTS, "namespace 'ab' already exists");
    assert_fails(bergy_catalog_create_namespace(catalog, test_name("`x.y`"), NONE, &test_error),
                 BERGY_INVALID, "dot");
    assert_fails(bergy_catalog_drop_namespace(catalog, test_name("a"), &test_error),
                 BERGY_NOT_EMPTY, "'a' is not empty");
    assert_ok(bergy_catalog_drop_namespace(catalog, test_name("a.d"), &test_error));
    assert_fails(bergy_catalog_drop_namespace(catalog, test_name("axbb.c"), &test_error),
                 BERGY_NO_SUCH_NAMESPACE, "did you mean 'axb.c'?");
    assert_string_equal(namespaces(catalog, "a"), "a.b;");
}

static void a_namespace_outlives_its_properties(void **state)
{
    bergy_catalog *catalog = *state;
    bergy_identifier name = test_name("n");
    const char *keys[] = { "owner", "absent" };

    assert_ok(bergy_catalog_create_namespace(catalog, name, PROPERTY("owner", "o'x"), &test_error));
    assert_string_equal(properties(catalog, "n"), "owner=o'x;");
    assert_fails(
        bergy_catalog_update_namespace(catalog, name, PROPERTY("owner", ""), keys, 2, &test_error),
        BERGY_INVALID, "both");
    assert_ok(
        bergy_catalog_update_namespace(catalog, name, PROPERTY("owner", ""), NULL, 0, &test_error));
    assert_string_equal(properties(catalog, "n"), "owner=;");
    assert_ok(bergy_catalog_update_namespace(catalog, name, NONE, keys, 2, &test_error));
    assert_string_equal(properties(catalog, "n"), "");
}

static void tables_are_renamed_dropped_and_registered(void **state)
{
    bergy_catalog *catalog = *state;
    struct bg_table_state loaded;
    bool found = true;

    create(catalog, "sales");
    create(catalog, "old");
    const struct bg_metadata *first = test_create_table(catalog, "sales.orders", NONE);
    test_create_table(catalog, "sales.`a.b`", NONE);
    assert_string_equal(tables(catalog, "sales"), "sales.\"a.b\";sales.orders;");
    assert_fails(bg_catalog_load(catalog, test_name("sales.order"), NULL, &loaded, &test_error),
                 BERGY_NO_SUCH_TABLE, "no table 'sales.order'; did you mean 'sales.orders'?");
    assert_fails(bg_catalog_load(catalog, test_name("zzz.order"), NULL, &loaded, &test_error),
                 BERGY_NO_SUCH_TABLE, "no namespace 'zzz'");
    bergy_identifier name = test_name("sales.orders");
    assert_fails(bergy_catalog_rename_table(catalog, name, test_name("sales.`a.b`"), &test_error),
                 BERGY_EXISTS, "a.b");
    assert_fails(bergy_catalog_rename_table(catalog, name, test_name("odl.t"), &test_error),
                 BERGY_NO_SUCH_NAMESPACE, "no namespace 'odl'");
    assert_ok(bergy_catalog_rename_table(catalog, name, test_name("old.t"), &test_error));
    assert_ok(bergy_catalog_table_exists(catalog, name, &found, &test_error));
    assert_false(found);
    assert_fails(bergy_catalog_drop_namespace(catalog, test_name("old"), &test_error),
                 BERGY_NOT_EMPTY, "old");
    assert_ok(bergy_catalog_drop_table(catalog, test_name("old.t"), &test_error));
    assert_fails(bergy_catalog_drop_table(catalog, test_name("old.t"), &test_error),
                 BERGY_NO_SUCH_TABLE, "old.t");
    assert_ok(bg_catalog_register(catalog, name, first->location, &loaded, &test_error));
    assert_string_equal(loaded.metadata->file_location, first->file_location);
    bg_table_state_dispose(&loaded);
    assert_fails(bg_catalog_register(catalog, name, first->file_location, &loaded, &test_error),
                 BERGY_EXISTS, "sales.orders");
}

static void a_table_owns_its_folder(void **state)
{
    bergy_catalog *catalog = *state;

    create(catalog, "a.b");
    const char *first = test_create_table(catalog, "a.b.t", NONE)->location;
    assert_true(bg_str_ends_with(bg_str_c(first), bg_str_c("/warehouse/a.b/t")));
    assert_ok(bergy_catalog_rename_table(catalog, test_name("a.b.t"), test_name("a.b.u"), NULL));
    const char *second = test_create_table(catalog, "a.b.t", NONE)->location;
    assert_int_equal(strlen(second), strlen(first) + 37);
    assert_non_null(strstr(test_create_table(catalog, "a.b.`../../x`", NONE)->location,
                           "/warehouse/a.b/..%2F..%2Fx"));
    assert_non_null(
        strstr(test_create_table(catalog, "a.b.`..`", NONE)->location, "/warehouse/a.b/%2E%2E"));
    assert_ok(bergy_catalog_create_namespace(catalog, test_name("c"),
                                             PROPERTY("location", "memory://c/"), &test_error));
    assert_string_equal(test_create_table(catalog, "c.t", NONE)->location, "memory://c/t");
}

#define ON_BOTH(test)                                                                              \
    cmocka_unit_test_setup_teardown(test, open_embedded, release),                                 \
        cmocka_unit_test_setup_teardown(test, open_memory, release)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identifiers_take_quotes),
        ON_BOTH(namespaces_nest_on_dot_boundaries),
        ON_BOTH(a_namespace_outlives_its_properties),
        ON_BOTH(tables_are_renamed_dropped_and_registered),
        ON_BOTH(a_table_owns_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
