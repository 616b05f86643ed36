/* Schemas and batches written as text, so that a test can say what it means in a line. */
#ifndef TEST_ROWS_H
#define TEST_ROWS_H

#include "column/source.h"
#include "schema/schema.h"
#include "support/check.h"

/* From columns such as "id long not null, tags list<string>". It lives in test_arena(). */
const bergy_schema *test_schema(const char *columns);

/*
 * A batch from JSON such as `[[1, ["a", null]], [2, null]]`. Rows, structs and lists are arrays, a
 * map is an array of [key, value] pairs, and the rest is the spec's JSON. The caller disposes of
 * it.
 */
struct bg_column test_batch(const struct bg_type *type, const char *rows);

/* The rows in that form, with no spaces. Also checks the column's invariants. */
const char *test_rows(const struct bg_column *column);

/* A source that gives the rows in batches of `batch_rows`. */
struct bg_source *test_source(const struct bg_type *type, const char *rows, size_t batch_rows);

/* Every row of the source, which is then closed. */
const char *test_drain(struct bg_source *source);

#endif
