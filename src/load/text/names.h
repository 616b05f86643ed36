/* Column names, found exactly or else loosely: "Order Date" and "orderDate" find order_date. */
#ifndef BG_TEXT_NAMES_H
#define BG_TEXT_NAMES_H

#include "base/keyset.h"

/* Numbered in the order that they were added. A zeroed set is empty. */
struct bg_header_names {
    struct bg_keyset exact;
    struct bg_keyset loose;
    struct bg_buf owners; /* size_t for each loose key: its name, or BG_KEY_ABSENT for several. */
};

/* Finds or adds exactly this name. `index` may be NULL. */
BG_NODISCARD bergy_status bg_names_add(struct bg_header_names *names, struct bg_str name,
                                       size_t *index, bergy_error *err);

/* The number of the name, or of the only one like it; otherwise BG_KEY_ABSENT. */
size_t bg_names_find(const struct bg_header_names *names, struct bg_str name);

/*
 * Pairs each of `others` with a different one of `names`, exact matches first. Fills `out` with a
 * size_t for each of `others`, which is BG_KEY_ABSENT where there is no partner.
 */
BG_NODISCARD bergy_status bg_names_pair(const struct bg_header_names *names,
                                        const struct bg_keyset *others, struct bg_buf *out,
                                        bergy_error *err);
void bg_names_dispose(struct bg_header_names *names);

#endif
