/* Giving some rows of a column other values. */
#ifndef BG_COLUMN_REPLACE_H
#define BG_COLUMN_REPLACE_H

#include "column/column.h"

/* Row `row` of a column takes the value of row `from` of another. */
struct bg_swap {
    uint32_t row, from;
};

/* `values` has the column's layout. The swaps come in ascending order of `row`, each row once. */
BG_NODISCARD bergy_status bg_column_replace(struct bg_column *column,
                                            const struct bg_column *values,
                                            const struct bg_swap *swaps, size_t count,
                                            bergy_error *err);

/*
 * Likewise, but only whether the rows are null. The children of a struct must have their new values
 * already.
 */
BG_NODISCARD bergy_status bg_column_replace_nulls(struct bg_column *column,
                                                  const struct bg_column *values,
                                                  const struct bg_swap *swaps, size_t count,
                                                  bergy_error *err);

#endif
