/* The one place where snapshots are made. */
#ifndef BG_TABLE_SNAPSHOT_PRODUCER_H
#define BG_TABLE_SNAPSHOT_PRODUCER_H

#include "metadata/update/update.h"
#include "table/snapshot/change.h"
#include "table/snapshot/manifests.h"

/*
 * The head of a branch, or of main if the branch does not exist yet; NULL for an empty table.
 * BERGY_INVALID for a tag.
 */
BG_NODISCARD bergy_status bg_branch_head(const struct bg_metadata *metadata, const char *branch,
                                         const struct bg_snapshot **out, bergy_error *err);

/* The snapshot that the change's is to follow in `metadata`, or NULL. */
BG_NODISCARD bergy_status bg_change_parent(const struct bg_change *change,
                                           const struct bg_metadata *metadata,
                                           const struct bg_snapshot **out, bergy_error *err);

/*
 * Writes the change's snapshot on top of its branch in the attempt's table, and appends the updates
 * that add it and move the branch. It may be called again with later metadata.
 */
BG_NODISCARD bergy_status bg_produce_snapshot(struct bg_change *change, struct bg_attempt attempt,
                                              struct bg_updates *updates, bergy_error *err);

/*
 * For a change that bg_produce_snapshot has failed on, because its parent's files have expired.
 * The snapshot names the parent's lost list, so it cannot be read, and must never be committed.
 */
BG_NODISCARD bergy_status bg_produce_placeholder(const struct bg_change *change,
                                                 const struct bg_metadata *metadata,
                                                 struct bg_updates *updates, bergy_error *err);

#endif
