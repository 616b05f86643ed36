/* Partition and sort transforms over whole columns. */
#ifndef BG_COLUMN_TRANSFORM_H
#define BG_COLUMN_TRANSFORM_H

#include "column/column.h"
#include "schema/transform.h"

/*
 * Fills the zeroed `out` with bg_transform_apply of each row; it may be a view of `column`, and is
 * the caller's to dispose of, also after a failure. The transform must accept the column's type. A
 * result that does not fit its type is BERGY_INVALID, naming the value.
 */
BG_NODISCARD bergy_status bg_column_transform(const struct bg_column *column,
                                              struct bg_transform transform, struct bg_column *out,
                                              bergy_error *err);

#endif
