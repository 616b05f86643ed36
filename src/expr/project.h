/* What a filter on rows says of partitions (table spec, "Scan Planning"). */
#ifndef BG_PROJECT_H
#define BG_PROJECT_H

#include "expr/filter.h"
#include "schema/spec.h"

/* One filter seen through one spec. Make it once for each spec; threads may share it. */
struct bg_projection {
    const struct bg_filter *filter;
    const struct bg_spec *spec;
    /* These two test the spec's partition field ids, and suit manifest summaries. */
    const struct bg_filter *inclusive; /* False only for partitions in which no row can match. */
    const struct bg_filter *strict;    /* True only for partitions in which every row must. */
    const struct bg_projected_leaf *leaves;
    size_t leaf_count;
};

/* Borrows `filter` and `spec`. */
BG_NODISCARD bergy_status bg_filter_project(const struct bg_filter *filter,
                                            const struct bg_spec *spec, struct bg_arena *arena,
                                            struct bg_projection *out, bergy_error *err);

/* Below, `tuple` is a file's partition: one stored value for each of the spec's fields. */

/* Which of the file's rows match the filter. */
enum bg_match bg_projection_match(const struct bg_projection *projection,
                                  const struct bg_value *tuple);

/* Which of them match one leaf of the filter or of a residual, for a judge that knows more. */
enum bg_match bg_projection_match_leaf(const struct bg_projection *projection,
                                       const struct bg_value *tuple, const struct bg_filter *leaf);

/* What is left to test on the file's rows. NULL when memory is short. */
const struct bg_filter *bg_projection_residual(const struct bg_projection *projection,
                                               const struct bg_value *tuple,
                                               struct bg_arena *arena);

#endif
