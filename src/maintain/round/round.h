/* A round: each job that is due in one table, in order. */
#ifndef BG_MAINTAIN_ROUND_ROUND_H
#define BG_MAINTAIN_ROUND_ROUND_H

#include "maintain/round/shift.h"

/*
 * Runs a round on a table that was just loaded, and tells the shift how it went. It fails only if
 * the shift must end. `out`, which may be NULL, gets the table afterwards.
 */
BG_NODISCARD bergy_status bg_round_run(struct bg_shift *shift, const bergy_table *table,
                                       bergy_table **out, bergy_error *err);

#endif
