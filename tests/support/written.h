/* Tables in a memory store that can be made to fail, and reading back what was written to them. */
#ifndef TEST_WRITTEN_H
#define TEST_WRITTEN_H

#include <stdatomic.h>

#include "metadata/data_file.h"
#include "metadata/table_metadata.h"
#include "support/rows.h"

#define TEST_TABLE_LOCATION "memory://lake/db/t"

/* NULL or 0 leaves a part out. */
struct test_table_text {
    const char *columns, *spec, *order;
    bergy_property properties[4];
    int32_t format_version;
};

struct test_table {
    struct bg_metadata *metadata;
    bergy_io *io;
    bergy_io *inner;
    atomic_long calls;      /* To create, write or finish a file. */
    long failing_call;      /* From 1. */
    atomic_long open_files; /* For writing. */
    atomic_long most_open_files;
};

struct test_table *test_table_new(struct test_table_text text);
void test_table_free(struct test_table *table);

/* Every file in the store. */
size_t test_stored_files(struct test_table *table);

/* Removes a file, even if the one allocation that is due to fail comes now. */
void test_remove_stored(struct test_table *table, const char *location);

/* Checks a Parquet file against its record, adds its rows to `rows`, and counts its row groups. */
size_t test_read_written(struct test_table *table, const struct bg_data_file *file,
                         struct bg_column *rows);

/* The same rows as text. */
const char *test_written_rows(struct test_table *table, const struct bg_data_file *file,
                              const struct bg_type *type);

#endif
