/*
 * The checks that admit a commit. Every commit passes them just before it is sent, however it was
 * made.
 */
#ifndef BG_TABLE_COMMIT_ADMIT_H
#define BG_TABLE_COMMIT_ADMIT_H

#include "table/commit/replay.h"

/*
 * For updates that the caller wrote. The caller withdraws the intent once they have been sent. With
 * no intent, the files that they add are neither declared nor looked for.
 */
BG_NODISCARD bergy_status bg_admit_updates(const bergy_table *table,
                                           const struct bg_updates *updates,
                                           struct bg_intent *intent, bergy_error *err);

/*
 * Call it once for a transaction. It asks for the verdict, and records loans for the files that it
 * imports.
 */
BG_NODISCARD bergy_status bg_admit_transaction(const bergy_transaction *transaction,
                                               bergy_error *err);

/*
 * Call it on each attempt. It declares the intent to add the new files. BERGY_NOT_FOUND if one is
 * gone, or a cleanup is deleting it.
 */
BG_NODISCARD bergy_status bg_admit_attempt(struct bg_commit *commit, bergy_error *err);

#endif
