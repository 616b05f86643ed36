/* What a run of snapshots did. */
#ifndef BG_SCAN_PLAN_HISTORY_H
#define BG_SCAN_PLAN_HISTORY_H

#include "bergy/expr.h"
#include "expr/filter.h"
#include "metadata/manifest_list.h"
#include "metadata/table_metadata.h"

/* Oldest first. It lives in an arena. */
struct bg_history {
    const struct bg_snapshot **snapshots;
    size_t count;
};

/*
 * The ancestors of `last` (which may be NULL), itself included, that came after `after_id`, or all
 * of them for BG_NO_SNAPSHOT. BERGY_INVALID if that is no ancestor, or expiry has cut the line.
 */
BG_NODISCARD bergy_status bg_history_between(const struct bg_metadata *metadata, int64_t after_id,
                                             const struct bg_snapshot *last, struct bg_arena *arena,
                                             struct bg_history *out, bergy_error *err);

/*
 * BERGY_INVALID if the files that those snapshots added or removed cannot all be read with
 * `schema`, because a column was rewritten. With `appends_only`, other snapshots do not count.
 */
BG_NODISCARD bergy_status bg_history_check_fits(const struct bg_metadata *metadata,
                                                struct bg_history history,
                                                const bergy_schema *schema, bool appends_only,
                                                bergy_error *err);

/* The manifests that were written by those of the snapshots that `counts` accepts; NULL for all. */
BG_NODISCARD bergy_status bg_history_manifests(struct bg_history history, bergy_io *io,
                                               bool (*counts)(const struct bg_snapshot *snapshot),
                                               struct bg_arena *arena, struct bg_manifest_list *out,
                                               bergy_error *err);

/*
 * A schema that can hold the rows of any snapshot: a column that became required on the way is
 * optional in it. Gives `schema` itself if there is none.
 */
BG_NODISCARD bergy_status bg_history_schema(const struct bg_metadata *metadata,
                                            const bergy_schema *schema, struct bg_arena *arena,
                                            const bergy_schema **out, bergy_error *err);

/* Whether the entry records a file that was added by the snapshot which wrote its manifest. */
BG_INLINE bool bg_entry_is_new(const struct bg_manifest *manifest,
                               const struct bg_manifest_entry *entry)
{
    return entry->status == BG_ENTRY_ADDED && entry->snapshot_id == manifest->added_snapshot_id;
}

BG_INLINE bool bg_snapshot_did(const struct bg_snapshot *snapshot, const char *operation)
{
    return snapshot->operation != NULL && strcmp(snapshot->operation, operation) == 0;
}

/* Binds to that schema: a rollback can bring nulls back to a column that has become required. */
BG_NODISCARD bergy_status bg_history_bind(const struct bg_metadata *metadata,
                                          const bergy_schema *schema, const bergy_expr *expr,
                                          bool ignore_case, struct bg_arena *arena,
                                          const struct bg_filter **out, bergy_error *err);

#endif
