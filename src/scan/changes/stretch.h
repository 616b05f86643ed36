/*
 * A stretch is a line of snapshots that only add files, as a stream of upserts does. To compare
 * each with its parent would read all the earlier files again and again. Instead the last one is
 * planned and read once, to find which snapshot deleted each row.
 */
#ifndef BG_SCAN_CHANGES_STRETCH_H
#define BG_SCAN_CHANGES_STRETCH_H

#include "scan/changes/delta.h"
#include "scan/plan/history.h"

struct bg_stretch;

/*
 * Looks for a stretch at the start of `history`. `*count` gets how many snapshots it covers, at
 * least one. `*out` is NULL if they are better compared one by one.
 */
BG_NODISCARD bergy_status bg_stretch_open(const struct bg_plan *scan, struct bg_history history,
                                          const bergy_runtime *runtime, struct bg_stretch **out,
                                          size_t *count, bergy_error *err);

/*
 * Fills a zeroed delta as its first two steps would. Call it for each snapshot in turn. The delta
 * borrows from the stretch, until the next call.
 */
BG_NODISCARD bergy_status bg_stretch_delta(struct bg_stretch *stretch,
                                           const struct bg_snapshot *snapshot,
                                           struct bg_delta *delta, bergy_error *err);

/* Accepts NULL. */
void bg_stretch_free(struct bg_stretch *stretch);

#endif
