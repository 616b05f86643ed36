/* What every commit must pass just before it is sent, however it was made. */
#ifndef BG_TABLE_ADMIT_H
#define BG_TABLE_ADMIT_H

#include "table/replay.h"

/* For updates that the caller wrote. */
BG_NODISCARD bergy_status bg_admit_updates(const bergy_table *table, struct bg_str updates,
                                           bergy_error *err);

/* Once for a transaction: asks for the verdict, and records the files that it did not write. */
BG_NODISCARD bergy_status bg_admit_transaction(struct bg_commit *commit, bergy_error *err);

/* On each attempt: BERGY_NOT_FOUND if a file that it adds is gone, as after a cleanup. */
BG_NODISCARD bergy_status bg_admit_attempt(const struct bg_commit *commit, bergy_error *err);

#endif
