/*
 * Tables in a memory catalog, driven through the public calls. Rows are text, as in rows.h. The
 * handles that these return are released by test_close_catalog(), a cmocka teardown.
 */
#ifndef TEST_TABLES_H
#define TEST_TABLES_H

#include "bergy/bergy.h"
#include "bergy/sys/catalog.h"
#include "support/metadata.h"
#include "support/rows.h"
#include "table/table.h"

/* NULL or 0 leaves a part out. Properties are as in "a=1 b=2". */
struct test_definition {
    const char *columns, *partition_by, *sort_by, *properties;
    int32_t format_version;
};

/* Opens it if need be, with the namespace `db`. */
bergy_catalog *test_catalog(void);
int test_close_catalog(void **state);

/* Closes it, and until the next closing uses the catalog in a folder, with `name` for `db.t`. */
bergy_catalog *test_use_folder(const char *folder, const char *name);

#define TABLE_TEST(test) cmocka_unit_test_teardown(test, test_close_catalog)

/* If set, it stands in for the catalog's next swap, which it may do with test_swap(). */
extern bergy_status (*test_next_swap)(bergy_error *err);
bergy_status test_swap(bergy_error *err);

bergy_properties test_properties(const char *text);
bergy_table_definition test_define(struct test_definition definition);

/* Creates `db.t`, in place of any earlier one, and makes it the subject of the calls below. */
const bergy_table *test_create(struct test_definition definition);
const bergy_table *test_latest(void);
bergy_transaction *test_begin(void);
bergy_transaction *test_begin_with(const bergy_runtime *runtime);
const bergy_table *test_finish(bergy_transaction *transaction);

/* Frees every transaction that has been begun. */
void test_abandon_all(void);

/* For the calls that take over a stream. */
struct ArrowArrayStream *test_stream(const char *columns, const char *rows);

/* The same of one batch, which it takes over. */
struct ArrowArrayStream *test_stream_of(struct bg_column batch);

/* The same, in the columns that the transaction's table has. */
struct ArrowArrayStream *test_stream_for(const bergy_transaction *transaction, const char *rows);
const bergy_expr *test_filter(const char *text);

/* Each is a commit of its own, and returns its snapshot's id. */
int64_t test_append(const char *rows);
int64_t test_delete(const char *filter);

/* Takes over a stream, and gives its rows in the order of their text. */
const char *test_sorted_rows(struct ArrowArrayStream *stream);

/* Options for columns such as "id,_pos" (NULL for all) and a filter (NULL for none). */
bergy_scan_options test_scan_options(const char *columns, const char *filter);
const char *test_scan_with(const bergy_table *table, bergy_scan_options options);

/* These read the latest table, and sort the rows. */
const char *test_scan(const char *columns, const char *filter);
const char *test_inspect(const char *kind, const char *columns);

/* How many files of the table's folder have `part` in their location. */
size_t test_count_files(const char *part);

#endif
