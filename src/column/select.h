/* Choosing rows. Each call appends to `out`, which has the same layout as `from`. */
#ifndef BG_SELECT_H
#define BG_SELECT_H

#include "column/column.h"

/* Appends the rows at these indices, in this order. */
BG_NODISCARD bergy_status bg_column_take(struct bg_column *out, const struct bg_column *from,
                                         const uint32_t *rows, size_t count, bergy_error *err);

/* Appends the rows whose bit is set. */
BG_NODISCARD bergy_status bg_column_filter(struct bg_column *out, const struct bg_column *from,
                                           const uint8_t *keep, bergy_error *err);

/* Replaces the column by its rows whose bit is set. Costs nothing if all are. */
BG_NODISCARD bergy_status bg_column_keep(struct bg_column *column, const uint8_t *keep,
                                         bergy_error *err);

#endif
