/*
 * Appends a file to the table `example.rows`, which it creates if need be, and counts the rows
 * that match a filter.
 *
 *     cc append_and_scan.c $(pkg-config --cflags --libs bergy) -o append_and_scan
 *     ./append_and_scan lake orders.csv 'total > 100'
 */
#include <bergy/bergy.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bergy_error err;

static void check(bergy_status status)
{
    if (status != BERGY_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

static bergy_table *create_table(bergy_catalog *catalog, bergy_identifier name,
                                 struct ArrowArrayStream *rows)
{
    struct ArrowSchema columns;
    bergy_schema *schema;
    if (rows->get_schema(rows, &columns) != 0) {
        fprintf(stderr, "%s\n", rows->get_last_error(rows));
        exit(1);
    }
    check(bergy_schema_from_arrow(&columns, 0, &schema, &err));
    columns.release(&columns);

    bergy_identifier parent = { name.parts, name.count - 1 };
    bergy_table_definition definition = BERGY_INIT(bergy_table_definition);
    bergy_table *table;
    definition.schema = schema;
    check(bergy_catalog_create_namespace(catalog, parent, (bergy_properties){ 0 }, &err));
    check(bergy_catalog_create_table(catalog, name, &definition, &table, &err));
    bergy_schema_free(schema);
    return table;
}

static int64_t count_matches(const bergy_table *table, const char *condition)
{
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);
    bergy_expr *filter;
    struct ArrowArrayStream rows;
    check(bergy_expr_parse(condition, &filter, &err));
    options.filter = filter;
    check(bergy_table_scan(table, &options, &rows, &err));
    bergy_expr_release(filter);

    int64_t count = 0;
    for (;;) {
        struct ArrowArray batch;
        check(bergy_stream_next(&rows, &batch, &err));
        if (batch.release == NULL) {
            break;
        }
        count += batch.length; /* Its columns are batch.children. */
        batch.release(&batch);
    }
    rows.release(&rows);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: append_and_scan CATALOG_FOLDER FILE FILTER\n");
        return 2;
    }
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_catalog *catalog;
    options.local_folder = argv[1];
    check(bergy_catalog_open(&options, &catalog, &err));

    /* Any Arrow stream would do in place of this one. */
    const char *file = argv[2];
    struct ArrowArrayStream rows;
    check(bergy_files_read(&file, 1, NULL, &rows, &err));

    bergy_identifier name = { (const char *[]){ "example", "rows" }, 2 };
    bergy_table *before;
    bergy_status status = bergy_catalog_load_table(catalog, name, &before, &err);
    if (status == BERGY_NO_SUCH_NAMESPACE || status == BERGY_NO_SUCH_TABLE) {
        before = create_table(catalog, name, &rows);
    } else {
        check(status);
    }

    /* A handle never changes: a commit gives a new one. */
    bergy_table *after;
    check(bergy_table_append(before, &rows, NULL, NULL, &after, &err));
    printf("%" PRId64 " rows match\n", count_matches(after, argv[3]));

    bergy_table_release(after);
    bergy_table_release(before);
    bergy_catalog_release(catalog);
    return 0;
}
