/* Spatial tests, on boxes and on shapes. An empty shape passes none. */
#ifndef BG_GEO_QUERY_H
#define BG_GEO_QUERY_H

#include "geo/exact.h"
#include "geo/extent.h"

/* Immutable once bg_query_prepare has passed it. */
struct bg_query {
    enum bg_shape_relation relation;
    enum bg_edges edges;
    /* Every shape that passes meets it. The caller sets it only for BG_ENVELOPE_INTERSECTS. */
    struct bg_box box;
    struct bg_str shape; /* Borrowed, well-formed WKB, for the other relations. */
    double distance;     /* In the units of the coordinates, or in metres on a sphere. */

    bool is_empty;
    bool is_point, is_rectangle; /* Points are tested against these without GEOS. */
    double x, y;                 /* Of a point. */
};

/* Fills in the rest. BERGY_UNSUPPORTED for a test that would have to take a sphere for a plane. */
BG_NODISCARD bergy_status bg_query_prepare(struct bg_query *query, bergy_error *err);

/* Whether a shape that lies within these bounds might pass. */
bool bg_query_may_pass(const struct bg_query *query, struct bg_box bounds);

/* Settles most tests of plain points by the box alone. False if it takes bg_query_test to tell. */
BG_INLINE bool bg_query_test_quickly(const struct bg_query *query, struct bg_str wkb, bool *out)
{
    double x, y;
    /* On a sphere, a box holds a point at 180 if it holds the one at -180. */
    if (!bg_wkb_plain_point(wkb, &x, &y) || query->is_empty ||
        (query->edges != BG_PLANAR && !(fabs(x) < 180 && fabs(y) <= 90))) {
        return false;
    }
    *out = bg_box_holds(query->box, x, y);
    return !*out || query->relation == BG_ENVELOPE_INTERSECTS;
}

/* Tests one shape. `*exact` starts as NULL, serves a run of calls, and is the caller's to free. */
BG_NODISCARD bergy_status bg_query_test(const struct bg_query *query, struct bg_exact **exact,
                                        struct bg_str wkb, bool *out, bergy_error *err);

#endif
