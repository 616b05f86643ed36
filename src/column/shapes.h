/* Columns of WKB, or of GeoArrow coordinates, on their way into a geometry or geography column. */
#ifndef BG_COLUMN_SHAPES_H
#define BG_COLUMN_SHAPES_H

#include "column/column.h"
#include "geo/wkb.h"

/*
 * Checks each value, and makes the column one of `type` that holds little-endian ISO WKB. A value
 * at fault is BERGY_INVALID, and its row is put in `*bad_row`.
 */
BG_NODISCARD bergy_status bg_shapes_admit(struct bg_column *column, const struct bg_type *type,
                                          size_t *bad_row, bergy_error *err);

/* Whether the type is GeoArrow's for this shape: lists around a struct of x, y and perhaps z, m. */
bool bg_holds_coordinates(const struct bg_type *type, enum bg_shape_kind shape);

/* Replaces such a column by one of `type` that holds its shapes as WKB. */
BG_NODISCARD bergy_status bg_shapes_from_coordinates(struct bg_column *column,
                                                     enum bg_shape_kind shape,
                                                     const struct bg_type *type, bergy_error *err);

#endif
