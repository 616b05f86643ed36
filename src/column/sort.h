/*
 * Sorting rows, in two steps: each row gets a key whose bytes compare as the rows do, and the keys
 * are sorted. Any other ordering, such as a space-filling curve, need only make its own keys.
 */
#ifndef BG_SORT_H
#define BG_SORT_H

#include "column/column.h"
#include "schema/spec.h"

/*
 * Appends each row's key to the binary column `keys`. Values order as in bg_value_compare. No key
 * is the start of a longer one. A batch that lacks a source field is BERGY_INVALID.
 */
BG_NODISCARD bergy_status bg_sort_keys_append(struct bg_column *keys, const struct bg_column *batch,
                                              const struct bg_sort_order *order, bergy_error *err);

/* What bg_sort_rows allocates for each row while it runs. */
#define BG_SORT_BYTES_PER_ROW 24

/*
 * Writes the row numbers of `keys` in ascending order of key; equal keys keep their order. No key
 * may be null, or the start of a longer one.
 */
BG_NODISCARD bergy_status bg_sort_rows(const struct bg_column *keys, size_t threads, uint32_t *rows,
                                       bergy_error *err);

#endif
