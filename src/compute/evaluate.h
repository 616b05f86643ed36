/* Evaluating a condition on some of a batch's rows. Private to src/compute. */
#ifndef BG_COMPUTE_EVALUATE_H
#define BG_COMPUTE_EVALUATE_H

#include "compute/compute.h"

/*
 * As bg_formula_test, but the bits are set where the condition is `wanted`, and only among the rows
 * whose bit in `live` is set. No other row is looked at. NULL stands for all rows.
 */
BG_NODISCARD bergy_status bg_formula_select(const struct bg_formula *formula, bool wanted,
                                            const struct bg_joined *rows, const uint8_t *live,
                                            struct bg_buf *out, bergy_error *err);

#endif
