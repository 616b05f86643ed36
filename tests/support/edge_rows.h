/* Seeded random rows that favour the values where ordering, hashing and transforms go wrong. */
#ifndef TEST_EDGE_ROWS_H
#define TEST_EDGE_ROWS_H

#include "support/rows.h"

/* A column of every primitive type that can be ordered. */
#define TEST_ORDERED_COLUMNS                                                                       \
    "b boolean, i int, l long, f float, d double, small decimal(9, 2), big decimal(38, 4), "       \
    "day date, t time, ts timestamp, tz timestamptz, ns timestamp_ns, s string, bin binary, "      \
    "u uuid, fx fixed(3)"

#define TEST_NESTED_COLUMNS                                                                        \
    "st struct<a: int, inner: struct<x: string>>, li list<list<boolean>>, m map<string, double>"

/*
 * Each column draws from `variety` values, so that a small one gives many ties. A fifth of optional
 * values are null, with junk beneath. The caller disposes of the batch.
 */
struct bg_column test_edge_batch(const struct bg_type *type, size_t rows, uint64_t variety,
                                 uint64_t *seed);

/* Compares two rows as a sort order says, one value at a time. */
struct bg_sort_order;
int test_compare_rows(const struct bg_sort_order *order, const struct bg_column *batch, size_t a,
                      size_t b);

#endif
