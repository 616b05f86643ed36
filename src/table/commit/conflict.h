/*
 * Whether a change still holds after others have committed (table spec, "Commit Conflict
 * Resolution").
 */
#ifndef BG_TABLE_COMMIT_CONFLICT_H
#define BG_TABLE_COMMIT_CONFLICT_H

#include "table/snapshot/change.h"

/*
 * Looks at every commit that came to `branch` between `before`, which the change is known to
 * fit, and `now`. Deletes in its files set `*is_outdated` if it can be rebased, and are otherwise a
 * conflict. That its files are still live is checked when its snapshot is made.
 */
BG_NODISCARD bergy_status bg_check_conflicts(struct bg_change *change, const char *branch,
                                             bergy_io *io, const struct bg_metadata *before,
                                             const struct bg_metadata *now,
                                             const bergy_runtime *runtime, bool *is_outdated,
                                             bergy_error *err);

/*
 * BERGY_CONFLICT if the change's branch has had its rows changed after `unchanged_since`, and
 * BERGY_INVALID if that is not in its history. `checked` has passed this check, or is NULL.
 */
BG_NODISCARD bergy_status bg_check_rows_unchanged(const struct bg_change *change, bergy_io *io,
                                                  const struct bg_metadata *checked,
                                                  const struct bg_metadata *now, bergy_error *err);

/* Whether the added files, which were written for the schema `then`, still suit the one `now`. */
BG_NODISCARD bergy_status bg_check_schema_drift(const struct bg_change *change,
                                                const bergy_schema *then, const bergy_schema *now,
                                                bergy_error *err);

#endif
