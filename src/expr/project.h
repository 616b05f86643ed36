/* What a filter on rows says of partitions (table spec, "Scan Planning"). */
#ifndef BG_PROJECT_H
#define BG_PROJECT_H

#include "expr/filter.h"
#include "schema/spec.h"

/* One filter seen through one spec. Make it once for each spec; threads may share it. */
struct bg_projection {
    const struct bg_filter *filter;
    const struct bg_spec *spec;
    /* Over partition field ids, for summaries: false only where no row can match. */
    const struct bg_filter *inclusive;
    const struct bg_projected_leaf *leaves;
    size_t leaf_count;
};

/* Borrows `filter` and `spec`. */
BG_NODISCARD bergy_status bg_filter_project(const struct bg_filter *filter,
                                            const struct bg_spec *spec, struct bg_arena *arena,
                                            struct bg_projection *out, bergy_error *err);

/* Which of a file's rows match one leaf of the filter. `tuple` is its stored partition. */
enum bg_match bg_projection_match_leaf(const struct bg_projection *projection,
                                       const struct bg_value *tuple, const struct bg_filter *leaf);

#endif
