/* Sets of row positions, and their 64-bit "portable" form (RoaringFormatSpec). */
#ifndef BG_ROARING_H
#define BG_ROARING_H

#include "base/buf.h"

#define BG_ROARING_END UINT64_MAX

/*
 * Holds positions below 2^63. A zeroed set is empty. Many threads may read one that none is
 * changing. After a failure it can only be disposed of.
 */
struct bg_roaring {
    struct bg_buf containers;
};

/* Quickest in ascending order. */
BG_NODISCARD bergy_status bg_roaring_add(struct bg_roaring *set, uint64_t position,
                                         bergy_error *err);

/* Adds all that `other`, a different set, holds. */
BG_NODISCARD bergy_status bg_roaring_union(struct bg_roaring *set, const struct bg_roaring *other,
                                           bergy_error *err);

/* Adds to `out`, a third set, what `set` holds and `other` does not. */
BG_NODISCARD bergy_status bg_roaring_difference(const struct bg_roaring *set,
                                                const struct bg_roaring *other,
                                                struct bg_roaring *out, bergy_error *err);

uint64_t bg_roaring_cardinality(const struct bg_roaring *set);
bool bg_roaring_contains(const struct bg_roaring *set, uint64_t position);

/* The lowest position that is not below `from`, or BG_ROARING_END. */
uint64_t bg_roaring_next(const struct bg_roaring *set, uint64_t from);

/*
 * Clears bit i of `keep`, a bitmap as in base/bits.h, wherever the set holds `first` + i, for i
 * below `count`.
 */
void bg_roaring_mask(const struct bg_roaring *set, uint64_t first, size_t count, uint8_t *keep);

/* Fills an empty set from exactly these bytes. Any fault in order or count is BERGY_CORRUPT. */
BG_NODISCARD bergy_status bg_roaring_read(struct bg_roaring *set, struct bg_str bytes,
                                          bergy_error *err);

/* Appends the smallest form, which depends only on the positions. */
void bg_roaring_write(struct bg_buf *out, const struct bg_roaring *set);

void bg_roaring_dispose(struct bg_roaring *set);

#endif
