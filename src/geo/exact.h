/* Exact planar tests of many shapes against one, through GEOS, which is loaded on first use. */
#ifndef BG_GEO_EXACT_H
#define BG_GEO_EXACT_H

#include "geo/wkb.h"

/* How a row's shape must relate to the query's. All but the first are tested by GEOS. */
enum bg_shape_relation {
    BG_ENVELOPE_INTERSECTS,
    BG_INTERSECTS,
    BG_WITHIN,
    BG_CONTAINS,
    BG_DISTANCE_WITHIN
};

/* One thread at a time: GEOS builds a prepared shape's indexes as it needs them. */
struct bg_exact;

/* `shape` is well-formed and not empty. BERGY_INVALID if GEOS refuses it. */
BG_NODISCARD bergy_status bg_exact_new(enum bg_shape_relation relation, struct bg_str shape,
                                       double distance, struct bg_exact **out, bergy_error *err);

/* The same holds for `wkb`. */
BG_NODISCARD bergy_status bg_exact_test(struct bg_exact *exact, struct bg_str wkb, bool *out,
                                        bergy_error *err);

/* Accepts NULL. */
void bg_exact_free(struct bg_exact *exact);

#endif
