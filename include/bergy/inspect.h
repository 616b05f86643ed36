/**
 * A table's past and its make-up, as rows: the metadata tables and the change feed.
 *
 * Streams are owned, follow Arrow's rules, and outlive the table. A stream belongs to one thread at
 * a time, in the process that made it. After a failure, `*out` is zeroed.
 */
#ifndef BERGY_INSPECT_H
#define BERGY_INSPECT_H

#include "bergy/scan.h"

BERGY_BEGIN_DECLS

/** The names of the metadata tables, counting from 0; NULL past the last. They are static. */
BERGY_API const char *bergy_inspect_kind(size_t index);

/**
 * Streams the metadata table `kind`, such as "snapshots" or "files"; an unknown name is
 * BERGY_INVALID. `options` may be NULL, and may not set `appended_after`. Its `columns` and
 * `filter` name the metadata table's own columns. A snapshot, a time or a ref is BERGY_INVALID for
 * the kinds that cover all snapshots.
 *
 * `row_filter`, which may be NULL, is on the columns of the table itself. It leaves out the files
 * that can neither hold nor delete a matching row, and is BERGY_INVALID for the kinds that read no
 * manifest entries.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_inspect(
    const bergy_table *table, const char *kind, const bergy_expr *row_filter,
    const bergy_scan_options *options, struct ArrowArrayStream *out, bergy_error *err);

/**
 * Streams the rows that were deleted and inserted after the snapshot `from_snapshot_id` (0 or
 * BERGY_NO_SNAPSHOT for the table's start), up to and including the one that `options` chooses,
 * of which it must be an ancestor. `options` may be NULL, and may not set `appended_after`.
 *
 * Rows come snapshot by snapshot, oldest first, and a snapshot's deletes before its inserts. The
 * chosen columns are followed by `_change_type` ("DELETE" or "INSERT"), `_change_ordinal` (the
 * snapshot's place in the range, from 0, not counting `replace` snapshots) and
 * `_commit_snapshot_id`. A row that a snapshot both removed and added, equal in all the table's
 * columns (and in `_row_id`, if that is chosen), is no change.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_changes(const bergy_table *table,
                                                           int64_t from_snapshot_id,
                                                           const bergy_scan_options *options,
                                                           struct ArrowArrayStream *out,
                                                           bergy_error *err);

BERGY_END_DECLS

#endif
