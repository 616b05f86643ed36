/* A geospatial table from C, while memory runs out at each allocation in turn. */
#include <stdio.h>

#include "bergy/bergy.h"
#include "support/check.h"

#define COLUMNS                                                                                    \
    "x double, y double, geometry geometry({\"type\":\"GeographicCRS\",\"name\":\"own\"})"

static const char *write_file(const char *name, const char *text)
{
    const char *path = bg_arena_printf(test_arena(), "%s/%s", test_folder(), name);
    FILE *file = fopen(path, "w");
    assert_true(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

static bergy_status create(bergy_catalog *catalog, bergy_table **out)
{
    static const char *const parts[] = { "db", "t" };
    bergy_table_definition definition = BERGY_INIT(bergy_table_definition);
    bergy_schema *schema = NULL;
    bergy_error *err = &test_error;
    bergy_status rc;

    BG_TRY(bergy_schema_parse(COLUMNS, &schema, err));
    definition.schema = schema;
    definition.partition_by = "cell(geometry, 1)";
    definition.cluster_by = "geometry";
    BG_TRY(bergy_catalog_create_namespace(catalog, (bergy_identifier){ parts, 1 },
                                          (bergy_properties){ 0 }, err));
    rc = bergy_catalog_create_table(catalog, (bergy_identifier){ parts, 2 }, &definition, out, err);
done:
    bergy_schema_free(schema);
    return rc;
}

static bergy_status count_near(const bergy_table *table, uint64_t *out)
{
    const bergy_literal arguments[] = { bergy_literal_string("LINESTRING (0 0, 0 9)"),
                                        bergy_literal_double(1.5) };
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);
    bergy_expr *filter = NULL;
    bergy_plan *plan = NULL;
    bergy_error *err = &test_error;
    bergy_status rc;

    BG_TRY(bergy_expr_predicate("geometry", BERGY_OP_ST_DWITHIN, arguments, 2, &filter, err));
    options.filter = filter;
    BG_TRY(bergy_table_plan(table, &options, &plan, err));
    rc = bergy_plan_count(plan, out, err);
done:
    bergy_plan_free(plan);
    bergy_expr_release(filter);
    return rc;
}

static bergy_status use_table(void *path)
{
    static const bergy_property settings[] = { { "type", "memory" },
                                               { "warehouse", "memory://w" } };
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_files_read_options reading = BERGY_INIT(bergy_files_read_options);
    bergy_catalog *catalog = NULL;
    bergy_table *empty = NULL;
    bergy_table *table = NULL;
    struct ArrowArrayStream rows;
    uint64_t count = 0;
    bergy_status rc;

    options.properties = (bergy_properties){ settings, BG_COUNT(settings) };
    options.ignore_configuration = true;
    BG_TRY(bergy_catalog_open(&options, &catalog, &test_error));
    BG_TRY(create(catalog, &empty));
    reading.schema = bergy_table_schema(empty);
    reading.geometry = "x,y";
    BG_TRY(bergy_files_read((const char *[]){ path }, 1, &reading, &rows, &test_error));
    BG_TRY(bergy_table_append(empty, &rows, NULL, NULL, &table, &test_error));
    BG_TRY(count_near(table, &count));
    assert_int_equal(count, 1);
done:
    bergy_table_release(table);
    bergy_table_release(empty);
    bergy_catalog_release(catalog);
    return rc;
}

static bergy_status convert_features(void *path)
{
    const char *to = bg_arena_printf(test_arena(), "%s.out.geojson", (const char *)path);
    struct ArrowArrayStream rows;
    uint64_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(to, &test_error));
    BG_TRY(bergy_files_read((const char *[]){ path }, 1, NULL, &rows, &test_error));
    BG_TRY(bergy_files_write(&rows, to, NULL, &count, &test_error));
    assert_int_equal(count, 1);
done:
    return rc;
}

static void test_a_table(void **state)
{
    (void)state;
    test_each_allocation_fault(use_table,
                               (void *)write_file("a.csv", "x,y\n1,2\n1.4,10\n-50,-5\n"));
}

static void test_features(void **state)
{
    const char *text = "{\"crs\":{\"properties\":{\"name\":\"EPSG:2056\"}},\"features\":["
                       "{\"type\":\"Feature\",\"properties\":{\"a\":\"POINT (1 2)\"},"
                       "\"geometry\":{\"type\":\"Point\",\"coordinates\":[1,2]}}],\"b\":1}";
    (void)state;
    test_each_allocation_fault(convert_features, (void *)write_file("a.geojson", text));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_a_table),
                                        cmocka_unit_test(test_features) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
