/*
 * Exact tests through GEOS. It is given only X and Y, and no empty member, since some versions
 * crash on those. Before 3.13 it fails on a collection whose members overlap, so a collection is
 * tested member by member. To see whether a collection contains a shape, each of its polygons is
 * tried first. The union of all members comes last, because its new vertices are rounded.
 */
#include "geo/exact.h"

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include "base/alloc.h"
#include "base/library.h"

#define GEOS_FUNCTIONS(X)                                                                          \
    X(GEOS_init_r)                                                                                 \
    X(GEOS_finish_r)                                                                               \
    X(GEOSContext_setErrorMessageHandler_r)                                                        \
    X(GEOSGeomFromWKB_buf_r)                                                                       \
    X(GEOSGeom_createPointFromXY_r)                                                                \
    X(GEOSGeom_destroy_r)                                                                          \
    X(GEOSGeomTypeId_r)                                                                            \
    X(GEOSGetNumGeometries_r)                                                                      \
    X(GEOSGetGeometryN_r)                                                                          \
    X(GEOSUnaryUnion_r)                                                                            \
    X(GEOSPrepare_r)                                                                               \
    X(GEOSPreparedGeom_destroy_r)                                                                  \
    X(GEOSPreparedIntersects_r)                                                                    \
    X(GEOSPreparedContains_r)                                                                      \
    X(GEOSPreparedCovers_r)                                                                        \
    X(GEOSPreparedCoveredBy_r)                                                                     \
    X(GEOSPreparedWithin_r)                                                                        \
    X(GEOSPreparedDistanceWithin_r)

BG_LIBRARY_DECLARE(bg_geos, GEOS_FUNCTIONS);
BG_LIBRARY_DEFINE(bg_geos, GEOS_FUNCTIONS, "libgeos-c1v5", BG_OS_LIBRARY("geos_c", "1"))

#define GEOS_FAILED 2

struct bg_exact {
    GEOSContextHandle_t context;
    GEOSGeometry *shape, *united;
    const GEOSPreparedGeometry **parts;
    size_t part_count;
    enum bg_shape_relation relation;
    double distance;
    struct bg_buf plain;
    bergy_error failure;
};

/* A shape as one level of points, lines and polygons. */
struct flattening {
    struct bg_buf *out;
    bool is_started, is_collection;
    uint32_t members, rings;
    size_t rings_at;
};

static void flatten_header(void *context, const struct bg_wkb_header *header, size_t count)
{
    struct flattening *flat = context;
    (void)count;
    if (!flat->is_started && header->shape > BG_POLYGON) {
        flat->is_collection = true;
        bg_wkb_put_header(flat->out, &(struct bg_wkb_header){ .shape = header->shape });
        bg_wkb_put_count(flat->out, 0);
    }
    flat->is_started = true;
    flat->rings = 0;
}

static void flatten_run(void *context, const struct bg_wkb_run *run)
{
    struct flattening *flat = context;
    enum bg_shape_kind shape = run->header.shape;

    if (bg_wkb_run_is_empty(run) || (run->ring > 0 && flat->rings == 0)) {
        return;
    }
    if (run->ring == 0) {
        flat->members++;
        bg_wkb_put_header(flat->out, &(struct bg_wkb_header){ .shape = shape });
        flat->rings_at = flat->out->len;
        bg_buf_append_repeated(flat->out, 0, shape == BG_POLYGON ? sizeof flat->rings : 0);
    }
    if (shape == BG_POLYGON) {
        bg_wkb_patch(flat->out, flat->rings_at, ++flat->rings);
    }
    if (shape != BG_POINT) {
        bg_wkb_put_count(flat->out, run->count);
    }
    for (size_t i = 0; i < run->count; i++) {
        bg_wkb_put_coordinate(flat->out, bg_wkb_coordinate(run, i, 0));
        bg_wkb_put_coordinate(flat->out, bg_wkb_coordinate(run, i, 1));
    }
}

static void note_failure(const char *message, void *context)
{
    bg_error_set(context, BERGY_INVALID, "GEOS cannot test a shape: %s", message);
}

static bergy_status failure(const struct bg_exact *exact, bergy_error *err)
{
    return exact->failure.status != BERGY_OK ? bg_error_copy(err, &exact->failure)
                                             : bg_no_memory(err);
}

/* NULL on failure. */
static GEOSGeometry *read_shape(struct bg_exact *exact, struct bg_str wkb)
{
    static const struct bg_wkb_visitor visitor = { .begin = flatten_header, .run = flatten_run };
    struct flattening flat = { .out = &exact->plain };
    double x, y;

    if (bg_wkb_plain_point(wkb, &x, &y)) {
        return bg_geos.GEOSGeom_createPointFromXY_r(exact->context, x, y);
    }
    exact->plain.len = 0;
    bg_wkb_walk(wkb, &visitor, &flat);
    if (flat.is_collection) {
        bg_wkb_patch(&exact->plain, BG_WKB_HEADER_BYTES, flat.members);
    }
    return exact->plain.failure == BERGY_OK
               ? bg_geos.GEOSGeomFromWKB_buf_r(exact->context, exact->plain.data, exact->plain.len)
               : NULL;
}

static bool is_collection(const struct bg_exact *exact, const GEOSGeometry *shape)
{
    return bg_geos.GEOSGeomTypeId_r(exact->context, shape) == GEOS_GEOMETRYCOLLECTION;
}

static int count_parts(const struct bg_exact *exact, const GEOSGeometry *shape)
{
    return is_collection(exact, shape) ? bg_geos.GEOSGetNumGeometries_r(exact->context, shape) : 1;
}

static const GEOSGeometry *part_of(const struct bg_exact *exact, const GEOSGeometry *shape,
                                   int index)
{
    return is_collection(exact, shape) ? bg_geos.GEOSGetGeometryN_r(exact->context, shape, index)
                                       : shape;
}

static bool is_polygon(const struct bg_exact *exact, const GEOSGeometry *shape)
{
    return bg_geos.GEOSGeomTypeId_r(exact->context, shape) == GEOS_POLYGON;
}

static bool add_part(struct bg_exact *exact, const GEOSGeometry *part)
{
    const GEOSPreparedGeometry *prepared =
        part != NULL ? bg_geos.GEOSPrepare_r(exact->context, part) : NULL;
    exact->parts[exact->part_count] = prepared;
    exact->part_count += prepared != NULL;
    return prepared != NULL;
}

static bergy_status prepare(struct bg_exact *exact, struct bg_str wkb, bergy_error *err)
{
    exact->shape = read_shape(exact, wkb);
    if (exact->shape == NULL) {
        return failure(exact, err);
    }
    bool is_united = exact->relation == BG_WITHIN && is_collection(exact, exact->shape);
    int count = count_parts(exact, exact->shape);
    exact->parts = bg_alloc((size_t)count + 1, sizeof(const GEOSPreparedGeometry *));
    bool is_ready = exact->parts != NULL;
    for (int i = 0; i < count && is_ready; i++) {
        const GEOSGeometry *part = part_of(exact, exact->shape, i);
        is_ready = (is_united && !is_polygon(exact, part)) || add_part(exact, part);
    }
    if (is_ready && is_united) {
        exact->united = bg_geos.GEOSUnaryUnion_r(exact->context, exact->shape);
        is_ready = add_part(exact, exact->united);
    }
    return is_ready ? BERGY_OK : failure(exact, err);
}

bergy_status bg_exact_new(enum bg_shape_relation relation, struct bg_str shape, double distance,
                          struct bg_exact **out, bergy_error *err)
{
    struct bg_exact *exact = BG_NEW(struct bg_exact);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(exact, err));
    BG_TRY(bg_geos_load(err));
    exact->relation = relation;
    exact->distance = distance;
    exact->context = bg_geos.GEOS_init_r();
    BG_TRY(bg_allocated(exact->context, err));
    bg_geos.GEOSContext_setErrorMessageHandler_r(exact->context, note_failure, &exact->failure);
    BG_TRY(prepare(exact, shape, err));
    *out = exact;
    exact = NULL;
done:
    bg_exact_free(exact);
    return rc;
}

/* The functions below answer as GEOS does: 0, 1 or GEOS_FAILED. */

static char meets(const struct bg_exact *exact, const GEOSPreparedGeometry *query,
                  const GEOSGeometry *row)
{
    char answer = 0;

    for (int i = 0; i < count_parts(exact, row) && answer == 0; i++) {
        const GEOSGeometry *part = part_of(exact, row, i);
        /* GEOS 3.11 measures from a prepared line to the edge of a polygon that it lies inside. */
        answer = bg_geos.GEOSPreparedIntersects_r(exact->context, query, part);
        if (answer == 0 && exact->distance > 0) {
            answer =
                bg_geos.GEOSPreparedDistanceWithin_r(exact->context, query, part, exact->distance);
        }
    }
    return answer;
}

/* One part must reach inside the container, and the others may lie on its boundary. */
static char query_contains(const struct bg_exact *exact, const GEOSPreparedGeometry *query,
                           const GEOSGeometry *row)
{
    int count = count_parts(exact, row);
    char answer = 0;

    for (int i = 0; i < count && answer == 0; i++) {
        answer = bg_geos.GEOSPreparedContains_r(exact->context, query, part_of(exact, row, i));
    }
    for (int i = 0; i < count && count > 1 && answer == 1; i++) {
        answer = bg_geos.GEOSPreparedCovers_r(exact->context, query, part_of(exact, row, i));
    }
    return answer;
}

static char contains_query(const struct bg_exact *exact, const GEOSGeometry *container)
{
    char answer = 0;

    for (size_t i = 0; i < exact->part_count && answer == 0; i++) {
        answer = bg_geos.GEOSPreparedWithin_r(exact->context, exact->parts[i], container);
    }
    for (size_t i = 0; i < exact->part_count && exact->part_count > 1 && answer == 1; i++) {
        answer = bg_geos.GEOSPreparedCoveredBy_r(exact->context, exact->parts[i], container);
    }
    return answer;
}

static char collection_contains_query(const struct bg_exact *exact, const GEOSGeometry *row)
{
    char answer = 0;

    for (int i = 0; i < count_parts(exact, row) && answer == 0; i++) {
        if (is_polygon(exact, part_of(exact, row, i))) {
            answer = contains_query(exact, part_of(exact, row, i));
        }
    }
    if (answer != 0) {
        return answer;
    }
    GEOSGeometry *united = bg_geos.GEOSUnaryUnion_r(exact->context, row);
    if (united == NULL) {
        return GEOS_FAILED;
    }
    answer = contains_query(exact, united);
    bg_geos.GEOSGeom_destroy_r(exact->context, united);
    return answer;
}

static char relate(const struct bg_exact *exact, const GEOSGeometry *row)
{
    char answer = 0;

    if (exact->relation == BG_CONTAINS) {
        return (is_collection(exact, row) ? collection_contains_query : contains_query)(exact, row);
    }
    for (size_t i = 0; i < exact->part_count && answer == 0; i++) {
        answer =
            (exact->relation == BG_WITHIN ? query_contains : meets)(exact, exact->parts[i], row);
    }
    return answer;
}

bergy_status bg_exact_test(struct bg_exact *exact, struct bg_str wkb, bool *out, bergy_error *err)
{
    GEOSGeometry *row = read_shape(exact, wkb);
    if (row == NULL) {
        return failure(exact, err);
    }
    char answer = relate(exact, row);
    bg_geos.GEOSGeom_destroy_r(exact->context, row);
    *out = answer == 1;
    return answer != GEOS_FAILED ? BERGY_OK : failure(exact, err);
}

void bg_exact_free(struct bg_exact *exact)
{
    if (exact == NULL) {
        return;
    }
    for (size_t i = 0; i < exact->part_count; i++) {
        bg_geos.GEOSPreparedGeom_destroy_r(exact->context, exact->parts[i]);
    }
    bg_free((void *)exact->parts);
    if (exact->united != NULL) {
        bg_geos.GEOSGeom_destroy_r(exact->context, exact->united);
    }
    if (exact->shape != NULL) {
        bg_geos.GEOSGeom_destroy_r(exact->context, exact->shape);
    }
    if (exact->context != NULL) {
        bg_geos.GEOS_finish_r(exact->context);
    }
    bg_buf_dispose(&exact->plain);
    bg_free(exact);
}
