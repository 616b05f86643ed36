/* The kernels behind every numeric comparison: is a value in a closed range? */
#ifndef BG_RANGE_H
#define BG_RANGE_H

#include "schema/value.h"

/*
 * Sets the bit of each of `count` values from `low` to `high`, leaving the other bits as they are.
 * `rep` is from BG_REP_I32 to BG_REP_I128 and holds both limits. NaN lies in no range.
 */
void bg_mark_range(enum bg_rep rep, const uint8_t *values, size_t count, const struct bg_value *low,
                   const struct bg_value *high, uint8_t *bits);

#endif
