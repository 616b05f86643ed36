/*
 * Applying the rows that one snapshot changed to a branch whose files may differ: forward for a
 * cherry-pick, and backward for a revert.
 */
#ifndef BG_TABLE_HISTORY_REAPPLY_H
#define BG_TABLE_HISTORY_REAPPLY_H

#include "base/number.h"
#include "base/properties.h"
#include "table/rows/edit.h"

#define BG_SOURCE_KEY "source-snapshot-id"
#define BG_REVERTED_KEY "reverted-snapshot-id"

enum bg_direction {
    BG_FORWARD,
    BG_BACKWARD
};

/* BERGY_INVALID if a column has been rewritten since the snapshot, or by it. */
BG_NODISCARD bergy_status bg_check_reapplicable(const struct bg_metadata *table,
                                                const struct bg_snapshot *source, bergy_error *err);

/* Fills the edit's change. BERGY_CONFLICT if the branch has changed the same rows. */
BG_NODISCARD bergy_status bg_reapply(struct bg_edit *edit, const struct bg_snapshot *source,
                                     enum bg_direction direction, bergy_error *err);

/* The snapshot that an entry of the summary names, or `fallback`. */
static inline int64_t bg_summary_snapshot_id(const struct bg_snapshot *snapshot, const char *key,
                                             int64_t fallback)
{
    int64_t id = 0;
    return bg_parse_int(bg_str_c(bg_property_text(snapshot->summary, key, "")), &id) ? id
                                                                                     : fallback;
}

/* The snapshot that it is a pick of, or else itself. */
static inline int64_t bg_original_id(const struct bg_snapshot *snapshot)
{
    return bg_summary_snapshot_id(snapshot, BG_SOURCE_KEY, snapshot->id);
}

#endif
