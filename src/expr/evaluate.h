/* Filters on rows, a column at a time. Results are bitmaps with room for whole 64-bit words. */
#ifndef BG_EVALUATE_H
#define BG_EVALUATE_H

#include "column/column.h"
#include "expr/filter.h"

/* Writes a bit for each row of `column`, which has the leaf's type: set where the row matches. */
BG_NODISCARD bergy_status bg_leaf_evaluate(const struct bg_filter *leaf,
                                           const struct bg_column *column, uint8_t *out,
                                           bergy_error *err);

/* Sizes `out` and writes a bit for each row of `batch`, which holds every field that is tested. */
BG_NODISCARD bergy_status bg_filter_evaluate(const struct bg_filter *filter,
                                             const struct bg_column *batch, struct bg_buf *out,
                                             bergy_error *err);

#endif
