/*
 * Fences. A storage handle with a fence reaches only the places that the fence admits, whatever a
 * table's metadata names and wherever a link leads.
 */
#ifndef BG_IO_FENCE_H
#define BG_IO_FENCE_H

#include "base/buf.h"
#include "base/ref.h"
#include "bergy/io.h"

enum bg_io_use {
    BG_IO_READS,
    BG_IO_CHANGES
};

struct bg_fence {
    struct bg_ref ref;
    /* Gets what bg_fence_place gives, on any thread. BERGY_DENIED keeps the handle out. */
    bergy_status (*admit)(struct bg_fence *fence, struct bg_str place, enum bg_io_use use,
                          bergy_error *err);
};

/*
 * Replaces what `out` holds by the place (see place.h) that the storage would really reach, even
 * if no file is there yet. BERGY_DENIED for a location where that cannot be told.
 */
BG_NODISCARD bergy_status bg_fence_place(const char *location, struct bg_buf *out,
                                         bergy_error *err);

BG_NODISCARD bergy_status bg_fence_check(struct bg_fence *fence, const char *location,
                                         enum bg_io_use use, bergy_error *err);

/* A handle like `base`, with this fence in place of any that it has. It retains both. */
BG_NODISCARD bergy_status bg_io_with_fence(bergy_io *base, struct bg_fence *fence, bergy_io **out,
                                           bergy_error *err);

/* Lends the handle's fence, or gives NULL. */
struct bg_fence *bg_io_fence(const bergy_io *io);

#endif
