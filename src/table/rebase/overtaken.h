/*
 * Rebasing another writer's commit, which a compaction has overtaken. A catalog's server does it
 * for its clients, since some of them never try again.
 */
#ifndef BG_TABLE_REBASE_OVERTAKEN_H
#define BG_TABLE_REBASE_OVERTAKEN_H

#include "table/commit/direct.h"

/*
 * Whether the commit only adds a line of snapshots to a branch, and the branch has moved on from
 * the head that it requires, but only by snapshots that change no row.
 */
bool bg_is_overtaken(const struct bg_direct_commit *commit, const struct bg_metadata *table);

/*
 * Makes each snapshot of an overtaken commit again, with the same id and the same changes to rows,
 * on its table's head. After a failure the commit is as it was.
 */
BG_NODISCARD bergy_status bg_rebase_overtaken(struct bg_direct_commit *commit,
                                              const bergy_runtime *runtime, bergy_error *err);

#endif
