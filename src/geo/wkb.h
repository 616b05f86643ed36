/*
 * Well-known binary (OGC Simple Features, 8.2). Everything here reads ISO WKB and PostGIS's
 * extended WKB, in either byte order, and trusts none of it.
 */
#ifndef BG_GEO_WKB_H
#define BG_GEO_WKB_H

#include "base/buf.h"
#include "base/cursor.h"
#include "geo/box.h"

#define BG_WKB_MAX_DEPTH 64
#define BG_WKB_TOO_DEEP "it is nested more than 64 deep"
#define BG_WKB_HEADER_BYTES 5
#define BG_WKB_POINT_BYTES 21

enum bg_shape_kind {
    BG_POINT = 1,
    BG_LINE_STRING,
    BG_POLYGON,
    BG_MULTI_POINT,
    BG_MULTI_LINE_STRING,
    BG_MULTI_POLYGON,
    BG_COLLECTION
};

struct bg_wkb_header {
    enum bg_shape_kind shape;
    bool has_z, has_m;
    bool is_big_endian;
    bool is_extended;
    int32_t srid; /* 0 if there is none. */
};

/* The coordinates of a point, a line string or one ring of a polygon. */
struct bg_wkb_run {
    struct bg_wkb_header header;
    const uint8_t *data;
    size_t count; /* Of points. An empty point has one, of NaNs. */
    size_t ring;  /* 0 is a polygon's shell. */
};

/* The shape's name as GeoJSON spells it. WKT's is the same in capitals. */
const char *bg_shape_name(enum bg_shape_kind shape);

BG_INLINE size_t bg_wkb_dimensions(const struct bg_wkb_header *header)
{
    return 2 + (size_t)header->has_z + (size_t)header->has_m;
}

BG_INLINE uint32_t bg_wkb_iso_code(const struct bg_wkb_header *header)
{
    return (uint32_t)header->shape + (header->has_z ? 1000U : 0) + (header->has_m ? 2000U : 0);
}

/* `axis` counts the dimensions that the run has. */
BG_INLINE double bg_wkb_coordinate(const struct bg_wkb_run *run, size_t point, size_t axis)
{
    const uint8_t *at = run->data + (point * bg_wkb_dimensions(&run->header) + axis) * 8;
    uint64_t bits = run->header.is_big_endian ? bg_load_u64_be(at) : bg_load_u64(at);
    return bg_load_f64(&bits);
}

BG_INLINE bool bg_wkb_run_is_empty(const struct bg_wkb_run *run)
{
    return run->count == 0 ||
           (run->header.shape == BG_POINT && isnan(bg_wkb_coordinate(run, 0, 0)) &&
            isnan(bg_wkb_coordinate(run, 0, 1)));
}

/* The fast path: whether this is a little-endian point of two dimensions, and where it is. */
BG_INLINE bool bg_wkb_plain_point(struct bg_str wkb, double *x, double *y)
{
    if (wkb.len != BG_WKB_POINT_BYTES || wkb.data[0] != 1 || bg_load_u32(wkb.data + 1) != 1) {
        return false;
    }
    *x = bg_load_f64(wkb.data + BG_WKB_HEADER_BYTES);
    *y = bg_load_f64(wkb.data + BG_WKB_HEADER_BYTES + 8);
    return true;
}

/* Any member may be NULL. `count` is of rings or members, and 1 for a point or line string. */
struct bg_wkb_visitor {
    void (*begin)(void *context, const struct bg_wkb_header *header, size_t count);
    void (*run)(void *context, const struct bg_wkb_run *run);
    void (*end)(void *context, const struct bg_wkb_header *header);
};

/* Each of these returns NULL, or a static text that says what is wrong with the value. */

/* Visits each geometry, nested ones too, up to the first fault. */
const char *bg_wkb_walk(struct bg_str wkb, const struct bg_wkb_visitor *visitor, void *context);

/* The planar box of all coordinates; empty if there are none. */
const char *bg_wkb_envelope(struct bg_str wkb, struct bg_box *out);

/* Appends the value as little-endian ISO WKB, which is never longer. */
const char *bg_wkb_append_iso(struct bg_buf *out, struct bg_str wkb);

struct bg_wkb_facts {
    bool is_foreign; /* Some part is big-endian or extended. */
    int32_t srid;
    struct bg_box envelope;
};

/* Also finds fault with what other readers refuse: an open ring, and a line of one point. */
const char *bg_wkb_check(struct bg_str wkb, struct bg_wkb_facts *out);

/* For building little-endian ISO WKB. */
BG_INLINE void bg_wkb_put_header(struct bg_buf *out, const struct bg_wkb_header *header)
{
    uint8_t bytes[BG_WKB_HEADER_BYTES] = { 1 };
    bg_store_u32(bytes + 1, bg_wkb_iso_code(header));
    bg_buf_append(out, bytes, sizeof bytes);
}

BG_INLINE void bg_wkb_put_count(struct bg_buf *out, size_t count)
{
    uint32_t narrow = (uint32_t)count;
    bg_buf_append(out, &narrow, sizeof narrow);
}

/* Sets a count or a type that was put before it was known. */
BG_INLINE void bg_wkb_patch(struct bg_buf *out, size_t offset, uint32_t value)
{
    if (out->failure == BERGY_OK) {
        bg_store_u32(out->data + offset, value);
    }
}

BG_INLINE void bg_wkb_put_coordinate(struct bg_buf *out, double value)
{
    bg_buf_append(out, &value, sizeof value);
}

#endif
