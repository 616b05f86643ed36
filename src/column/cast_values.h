/* Converting a column of one type that is not nested to another. Private to the cast. */
#ifndef BG_CAST_VALUES_H
#define BG_CAST_VALUES_H

#include "column/cast.h"
#include "column/convert.h"

/* BERGY_INVALID, saying why, if no value of `from` can become one of `to`. */
BG_NODISCARD bergy_status bg_cast_check(const struct bg_type *from, const struct bg_type *to,
                                        bergy_error *err);

/*
 * Replaces the column by its values in the type `to`, which passed that check. A value that does
 * not fit is quoted in the message, and its row is put in `*bad_row`.
 */
BG_NODISCARD bergy_status bg_cast_values(struct bg_column *column, const struct bg_type *to,
                                         const struct bg_cast_options *options, size_t *bad_row,
                                         bergy_error *err);

#endif
