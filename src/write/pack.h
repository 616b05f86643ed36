/*
 * Rows as a compact block of bytes, for holding or spilling them. Packing runs at the speed of a
 * copy and only narrows integers. Blocks never outlive the process, so they are not validated.
 */
#ifndef BG_PACK_H
#define BG_PACK_H

#include "column/column.h"

/* Appends a block of these rows to `out`. */
void bg_pack_rows(struct bg_buf *out, const struct bg_column *batch, size_t start, size_t count);

/* Moves the first of `blocks` to the end of `batch`, which has the layout that was packed. */
BG_NODISCARD bergy_status bg_unpack_rows(struct bg_column *batch, struct bg_str *blocks,
                                         bergy_error *err);

#endif
