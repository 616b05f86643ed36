/* CAST among booleans, numbers, dates, times and text. Private to convert.c. */
#ifndef BG_COMPUTE_CONVERT_SCALARS_H
#define BG_COMPUTE_CONVERT_SCALARS_H

#include "column/column.h"

bool bg_converts_scalars(const struct bg_type *from, const struct bg_type *to);

/* As bg_convert, for such a pair of types. It does not check what a declared type adds. */
BG_NODISCARD bergy_status bg_convert_scalars(struct bg_column *column, const struct bg_type *to,
                                             bool is_try, bergy_error *err);

#endif
