/* Choosing files so that compacting again and again writes each row only O(log n) times. */
#ifndef BG_MAINTAIN_COMPACT_TIERS_H
#define BG_MAINTAIN_COMPACT_TIERS_H

#include "maintain/compact/reasons.h"

/*
 * Revises the reasons that the files have on their own: chooses those to sort for their overlap,
 * and lets off the small ones that are too large for their company.
 */
BG_NODISCARD bergy_status bg_apply_tiers(const bergy_compaction *plan,
                                         struct bg_file_choice *choice, bergy_error *err);

#endif
