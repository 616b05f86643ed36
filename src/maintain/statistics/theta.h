/*
 * Theta sketches of distinct values, in the compact form of Apache DataSketches (serial version 3).
 *
 * A sketch keeps the hashes that lie below a threshold, theta. It lowers theta when it has too
 * many, and estimates the count from their density. So two sketches can be joined without the rows.
 */
#ifndef BG_MAINTAIN_STATISTICS_THETA_H
#define BG_MAINTAIN_STATISTICS_THETA_H

#include "base/buf.h"

/* As DataSketches' default: counts up to this are exact, and others have an error near 1.6%. */
#define BG_THETA_ENTRIES ((size_t)4096)

/* One thread at a time. */
struct bg_theta {
    uint64_t theta;
    size_t count;
    uint64_t slots[2 * BG_THETA_ENTRIES]; /* A hash table, in which 0 is empty. */
};

void bg_theta_init(struct bg_theta *sketch);

/* Empty bytes are not counted, as in DataSketches. */
void bg_theta_add(struct bg_theta *sketch, struct bg_str bytes);

/* Adds a stored sketch. Returns false, and changes nothing, unless it has our form and seed. */
bool bg_theta_merge(struct bg_theta *sketch, struct bg_str stored);

/* Appends the stored form, and returns the estimate. The sketch takes no more values. */
uint64_t bg_theta_finish(struct bg_theta *sketch, struct bg_buf *out);

#endif
