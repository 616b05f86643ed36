/* The bounds of many shapes (table spec, "Bounds for Geometry and Geography", and Appendix D). */
#ifndef BG_GEO_EXTENT_H
#define BG_GEO_EXTENT_H

#include "geo/wkb.h"

#define BG_MAX_CORNER_BYTES 32

enum bg_edges {
    BG_PLANAR,
    BG_SPHERICAL,
    BG_ELLIPSOIDAL
};

/* Z and M are NaN where no shape has them. */
struct bg_bounds {
    struct bg_box box;
    double zmin, zmax, mmin, mmax;
};

/* Start zeroed. The result does not depend on the order in which shapes are added. */
struct bg_extent {
    bool is_started;
    bool is_unsure;  /* Some shape has no bounds that can be relied on. */
    uint32_t shapes; /* For each type that occurs, the bit shape + 8 for Z + 16 for M. */
    struct bg_bounds bounds;
    /* On a sphere, how near the shapes come to longitude 0 from either side. */
    double west_max, east_min;
};

void bg_extent_add(struct bg_extent *extent, struct bg_str wkb, enum bg_edges edges);
void bg_extent_add_bounds(struct bg_extent *extent, const struct bg_bounds *bounds,
                          enum bg_edges edges);
void bg_extent_merge(struct bg_extent *extent, const struct bg_extent *other);

/* False if there are no bounds. Only those on a sphere may wrap. */
bool bg_extent_finish(const struct bg_extent *extent, enum bg_edges edges, struct bg_bounds *out);

/* Writes a manifest's two bounds, and returns the length of each. */
size_t bg_bounds_encode(const struct bg_bounds *bounds, uint8_t lower[BG_MAX_CORNER_BYTES],
                        uint8_t upper[BG_MAX_CORNER_BYTES]);

/* A writer that takes shapes for bytes gives the first 16 of the least and of the greatest. */
BG_INLINE bool bg_starts_like_wkb(struct bg_str corner)
{
    uint32_t code = bg_load_u32(corner.data + 1);
    return corner.data[0] == 1 && code < 4000 && code % 1000 - 1 < BG_COLLECTION;
}

/* Reads their X and Y. False if they are no box. */
BG_INLINE bool bg_bounds_decode(struct bg_str lower, struct bg_str upper, struct bg_box *out)
{
    if (lower.len != upper.len || (lower.len != 16 && lower.len != 24 && lower.len != 32)) {
        return false;
    }
    *out = (struct bg_box){ bg_load_f64(lower.data), bg_load_f64(lower.data + 8),
                            bg_load_f64(upper.data), bg_load_f64(upper.data + 8) };
    return bg_box_is_bounds(*out) && !(bg_starts_like_wkb(lower) && bg_starts_like_wkb(upper));
}

#endif
