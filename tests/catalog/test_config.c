/* Where a catalog's settings come from. No test here connects to anything. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "catalog/config.h"
#include "support/metadata.h"

static bergy_catalog_options options;
static bergy_properties found;
static const char *found_name;
static const char *home;
static const char *here;

static int set_up(void **state)
{
    (void)state;
    home = test_folder();
    here = test_folder();
    options = (bergy_catalog_options)BERGY_INIT(bergy_catalog_options);
    return clearenv() || setenv("HOME", home, 1) || chdir(here);
}

static const char *put(const char *folder, const char *name, const char *text)
{
    const char *path = bg_arena_printf(test_arena(), "%s/%s", folder, name);
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}

static bergy_status resolve(void)
{
    return bg_config_resolve(&options, test_arena(), &found_name, &found, &test_error);
}

static const char *setting(const char *key)
{
    assert_ok(resolve());
    const char *value = bergy_properties_get(found, key);
    return value != NULL ? value : "absent";
}

static void each_source_beats_those_after_it(void **state)
{
    (void)state;
    assert_non_null(strstr(setting("uri"), "/iceberg_catalog.db"));
    assert_non_null(strstr(setting("warehouse"), here));
    put(home, ".iceberg-go.yaml", "catalog: {default: {uri: go, extra: 1}}");
    assert_string_equal(setting("uri"), "go");
    put(here, ".pyiceberg.yaml", "catalog: {default: {uri: py-here}}");
    assert_string_equal(setting("uri"), "py-here");
    put(home, ".pyiceberg.yaml", "catalog: {DEFAULT: {URI: py-home}}");
    assert_string_equal(setting("uri"), "py-home");
    assert_string_equal(setting("extra"), "absent");
    put(here, ".bergy.yaml", "catalog: {other: {uri: other}}");
    put(home, ".bergy.yaml", "catalog: {default: {uri: ours}}");
    assert_string_equal(setting("uri"), "ours");
    options.config_file = put(here, "my.yaml", "catalog: {default: {uri: mine, extra: 2}}");
    assert_string_equal(setting("uri"), "mine");
    setenv("PYICEBERG_CATALOG__DEFAULT__URI", "py-variable", 1);
    assert_string_equal(setting("uri"), "py-variable");
    setenv("BERGY_CATALOG__DEFAULT__URI", "our-variable", 1);
    assert_string_equal(setting("uri"), "our-variable");
    assert_string_equal(setting("extra"), "2");
    options.local_folder = "a?b/";
    assert_non_null(strstr(setting("uri"), "/a%3Fb/iceberg_catalog.db"));
    assert_string_equal(setting("extra"), "absent");
    options.local_folder = NULL;
    options.properties = (bergy_properties){ &(bergy_property){ "uri", "flag" }, 1 };
    assert_string_equal(setting("uri"), "flag");
}

static void names_and_keys_are_decoded(void **state)
{
    (void)state;
    put(home, ".bergy.yaml",
        "\xEF\xBB\xBF"
        "default-catalog: my_lake\r\nshared: &s {uri: u, region: a}\r\n"
        "catalog:\r\n  my_lake:\r\n    region: b\r\n    <<: *s\r\n    token:\r\n    scope: [x, "
        "y]\r\n"
        "    header:\r\n      X-Key: 0123 # a comment\r\n");
    setenv("BERGY_CATALOG__MY_LAKE__S3__ACCESS_KEY_ID", "id", 1);
    assert_string_equal(setting("s3.access-key-id"), "id");
    assert_string_equal(found_name, "my_lake");
    assert_string_equal(setting("header.X-Key"), "0123");
    assert_string_equal(setting("region"), "b");
    assert_string_equal(setting("scope"), "x,y");
    assert_string_equal(setting("token"), "absent");
    options.name = "mylake";
    assert_fails(resolve(), BERGY_INVALID, "did you mean");
}

static void a_bad_file_is_named_and_no_secret_is_shown(void **state)
{
    static const char *const cases[][2] = {
        { "catalog:\n  default:\n    token: 'secret\n", ".bergy.yaml: line 4" },
        { "catalog:\n  default: secret\n", "line 2: expected keys" },
        { "catalog:\n  default: &a {x: *a}\n", "too deep" },
        { "a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested" },
        { "# caf\xE9 secret\n", "UTF-8" },
    };
    bergy_catalog *catalog = NULL;

    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        put(home, ".bergy.yaml", cases[i][0]);
        assert_fails(resolve(), BERGY_INVALID, cases[i][1]);
        assert_null(strstr(test_error.message, "secret"));
    }
    put(home, ".bergy.yaml", "catalog: {default: {uri: 'jdbc:nodb://u:secret@/d'}}");
    assert_fails(bergy_catalog_open(NULL, &catalog, &test_error), BERGY_UNSUPPORTED, "'nodb'");
    assert_null(strstr(test_error.message, "secret"));
    options.config_file = "absent.yaml";
    assert_fails(resolve(), BERGY_NOT_FOUND, "absent.yaml");
}

static bergy_status open_and_release(void *context)
{
    bergy_catalog *catalog = NULL;
    bergy_status rc = bergy_catalog_open(context, &catalog, &test_error);
    bergy_catalog_release(catalog);
    return rc;
}

static void the_embedded_catalog_appears_with_its_first_namespace(void **state)
{
    bergy_catalog *catalog = NULL;

    (void)state;
    put(home, ".bergy.yaml", "catalog: {default: {a: {b: c}}}");
    test_each_allocation_fault(open_and_release, NULL);
    options.local_folder = "x/y%41";
    assert_ok(bergy_catalog_open(&options, &catalog, &test_error));
    assert_int_not_equal(access("iceberg_catalog.db", F_OK), 0);
    assert_int_not_equal(access("x", F_OK), 0);
    assert_ok(
        bergy_catalog_create_namespace(catalog, test_name("n"), options.properties, &test_error));
    assert_int_equal(access("x/y%41/iceberg_catalog.db", F_OK), 0);
    bergy_catalog_release(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_source_beats_those_after_it, set_up),
        cmocka_unit_test_setup(names_and_keys_are_decoded, set_up),
        cmocka_unit_test_setup(a_bad_file_is_named_and_no_secret_is_shown, set_up),
        cmocka_unit_test_setup(the_embedded_catalog_appears_with_its_first_namespace, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
