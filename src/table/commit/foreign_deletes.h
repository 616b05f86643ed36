/* The position deletes that another writer's commit adds. */
#ifndef BG_TABLE_COMMIT_FOREIGN_DELETES_H
#define BG_TABLE_COMMIT_FOREIGN_DELETES_H

#include "table/commit/direct.h"

/*
 * The one data file that a delete file with its metrics names, or an empty text. Ask only about a
 * file that was just written: it heeds DuckDB's bounds, which no copy of a table brings up to date.
 */
struct bg_str bg_new_delete_target(const struct bg_data_file *file);

/*
 * BERGY_INVALID if the commit lists a delete under another partition than its data file's, where by
 * the spec it deletes nothing. DuckDB does that to the files of an earlier partition spec, and
 * shows the rows as deleted until a compaction brings them back.
 */
BG_NODISCARD bergy_status bg_check_deletes_apply(const struct bg_direct_commit *commit,
                                                 bergy_error *err);

#endif
