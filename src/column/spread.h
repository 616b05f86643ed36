/* Making room for nulls, which a file leaves out and a column does not. */
#ifndef BG_SPREAD_H
#define BG_SPREAD_H

#include "base/compiler.h"

/*
 * Moves `taken` values apart, in place, so that they fill the valid ones of `slots` slots. A null's
 * slot gets the value that follows, or what was at index `taken`. For offsets, that makes the null
 * empty.
 */
void bg_spread(uint8_t *values, size_t width, size_t taken, size_t slots, const uint8_t *validity);

#endif
