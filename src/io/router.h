/* Inside a `bergy_io`: which back end serves a location, and under what name. */
#ifndef BG_ROUTER_H
#define BG_ROUTER_H

#include "base/arena.h"
#include "base/ref.h"
#include "bergy/sys/storage.h"
#include "io/cloud/cloud.h"
#include "io/fence.h"
#include "io/move.h"

struct bg_mount {
    const struct bg_mount *older;
    const char *scheme;
    bergy_storage storage;
    void *context;
};

struct bergy_io {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_properties properties;
    const struct bg_mount *mounts;
    const struct bg_relocation *relocations;
    const struct bg_move *move; /* May be NULL. Such a handle uses its base's object stores. */
    struct bg_fence *fence;     /* Likewise. A move lies on top of a fence, and never under one. */
    /* For a handle with a grant, a move or a fence: whose mounts and relocations it falls back on.
     */
    bergy_io *base;
    struct bg_cloud cloud; /* The object stores, for schemes that no mount takes. */
    struct bg_mount cloud_mount;
    struct bg_traffic traffic;
};

/* The handle under any move and fence, which has the object stores and counts the traffic. */
bergy_io *bg_io_bare(const bergy_io *io);

/* Finds the back end, and appends to `actual` the location to hand it. */
BG_NODISCARD bergy_status bg_io_route(const bergy_io *io, const char *location,
                                      const struct bg_mount **mount, struct bg_buf *actual,
                                      bergy_error *err);

#endif
