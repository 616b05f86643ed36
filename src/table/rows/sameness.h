/* What it takes to find the same rows in other files, by their values. */
#ifndef BG_TABLE_ROWS_SAMENESS_H
#define BG_TABLE_ROWS_SAMENESS_H

#include "scan/changes/delta.h"

/* All the columns but cells, which a mere rewrite may fill in. */
BG_NODISCARD bergy_status bg_compared_columns(const struct bg_metadata *table,
                                              const bergy_schema *schema, struct bg_arena *arena,
                                              const struct bg_type **out, bergy_error *err);

/*
 * Gives a filter, on some of the columns of `within`, that the side's rows pass. With it the rest
 * of a table need not be read. It also restricts the side's tasks to lists of positions.
 */
BG_NODISCARD bergy_status bg_filter_for_rows(struct bg_delta_side *side,
                                             const struct bg_type *within,
                                             const bergy_runtime *runtime, struct bg_arena *arena,
                                             const struct bg_filter **out, bergy_error *err);

#endif
