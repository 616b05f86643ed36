/* The Hilbert curve: an order of the plane in which neighbours are near, and its grid of cells. */
#ifndef BG_GEO_HILBERT_H
#define BG_GEO_HILBERT_H

#include "base/str.h"
#include "geo/box.h"

#define BG_HILBERT_KEY_BYTES 12
#define BG_MAX_CELL_LEVEL 30

/*
 * Writes a key whose bytes order shapes by the centres of their envelopes. The curve needs no
 * extent: it resolves 2^-20 within 2^27 of the origin, which suits degrees, metres and feet alike.
 * Empty and malformed values come last.
 */
void bg_hilbert_key(struct bg_str wkb, uint8_t key[BG_HILBERT_KEY_BYTES]);

/*
 * Cuts `extent` into 2^level by 2^level cells, numbered along the curve, and gives the one that
 * holds the centre of the shape's envelope, or is nearest to it. -1 for an empty or malformed
 * value. A cell's number divided by 4 is that of its parent. Stored in tables: never change it.
 */
int64_t bg_hilbert_cell(struct bg_str wkb, struct bg_box extent, int32_t level);

#endif
