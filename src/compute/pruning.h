/* Finding the tests of single columns that a computed condition implies. */
#ifndef BG_COMPUTE_PRUNING_H
#define BG_COMPUTE_PRUNING_H

#include "compute/formula.h"

/*
 * Gives a filter with no computed leaf that matches every row for which the condition is `wanted`.
 * If it may match other rows too, `*is_exact` is cleared.
 */
BG_NODISCARD bergy_status bg_implied_filter(const struct bg_builder *b, const bergy_schema *schema,
                                            const struct bg_formula *condition, bool wanted,
                                            const struct bg_filter **out, bool *is_exact);

#endif
