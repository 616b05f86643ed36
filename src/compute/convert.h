/* SQL's CAST, which rounds. The cast of column/cast.h, which loads use, never changes a value. */
#ifndef BG_COMPUTE_CONVERT_H
#define BG_COMPUTE_CONVERT_H

#include "column/column.h"

/* BERGY_INVALID, saying why, if no value of `from` can become one of `to`. */
BG_NODISCARD bergy_status bg_convert_check(const struct bg_type *from, const struct bg_type *to,
                                           bergy_error *err);

/*
 * Replaces a column that has rows by its values in the type `to`, which passed that check. A value
 * that cannot be converted becomes null if `is_try`, and is otherwise BERGY_INVALID, quoting it.
 */
BG_NODISCARD bergy_status bg_convert(struct bg_column *column, const struct bg_type *to,
                                     bool is_try, bergy_error *err);

#endif
