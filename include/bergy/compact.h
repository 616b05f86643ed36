/**
 * Rewriting a table's data files, delete files and manifests. None of it changes a row or deletes a
 * file that a snapshot has, and all of it may run while others write: see docs/maintenance.md.
 *
 * Zero or NULL in any option selects the default, as does NULL for a whole struct. Each `report`
 * starts from BERGY_INIT.
 */
#ifndef BERGY_COMPACT_H
#define BERGY_COMPACT_H

#include "bergy/transaction.h"

BERGY_BEGIN_DECLS

typedef enum bergy_strategy {
    /** Joins small files and splits large ones. Rows are arranged as in any write to the table. */
    BERGY_STRATEGY_BIN_PACK = 0,
    /** These three also rewrite the partitions whose files overlap. */
    BERGY_STRATEGY_SORT = 1,
    BERGY_STRATEGY_Z_ORDER = 2,
    BERGY_STRATEGY_HILBERT = 3
} bergy_strategy;

typedef struct bergy_compaction_options {
    uint64_t struct_size;
    uint64_t strategy; /**< A bergy_strategy. */
    /**
     * As in bergy_table_definition. Default: the table's sort order, or else its clustering column.
     * A curve takes up to 8 columns; BERGY_STRATEGY_HILBERT also takes one geometry or geography.
     */
    const char *sort_by;
    /** Only files that may hold a matching row are rewritten, and they are rewritten whole. */
    const bergy_expr *filter;
    const char *branch;         /**< Default: `main`. */
    uint64_t target_file_bytes; /**< Default: `write.target-file-size-bytes`. */
    uint64_t min_file_bytes;    /**< A smaller file is a candidate. Default: 75% of the target. */
    /** A larger file is a candidate. Default: 180% of the target. */
    uint64_t max_file_bytes;
    /** The fewest small files that are worth joining. Default: 5. */
    uint64_t min_input_files;
    /** A data file to which this many delete files apply is rewritten. Default: 10. */
    uint64_t min_delete_files;
    /** A data file with this share of its rows deleted is rewritten. Default: 0.3. */
    double min_deleted_ratio;
    /**
     * A partition is sorted again if its `overlap` (see bergy_compaction_group) reaches this.
     * Default: 1.5 for one column, and 2^n for a curve through n columns.
     */
    double min_overlap;
    uint64_t rewrite_all;     /**< Ignore the thresholds. */
    uint64_t max_group_bytes; /**< Default: 100 GiB. */
    /** Above 1, groups are committed as they finish, and a conflict loses only its own commit. */
    uint64_t max_commits;
    /** Copied, and used again by bergy_compaction_run() and bergy_compaction_commit(). */
    const bergy_runtime *runtime;
    /**
     * Choose files as bergy_table_maintain() does, so that compacting often stays cheap: rows are
     * joined only with as many others, and a large file is not rewritten for its number of delete
     * files or for its partition spec. `rewrite_all` overrides this.
     */
    uint64_t tiered;
} bergy_compaction_options;

/** A plan: groups of files that can be rewritten apart. It never changes. */
typedef struct bergy_compaction bergy_compaction;

/**
 * Plans on the table as the handle has it, which may be read-only. Reads only metadata.
 *
 * @param out Owned; see bergy_compaction_free(). It keeps `table` alive.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_compaction_plan(const bergy_table *table, const bergy_compaction_options *options,
                      bergy_compaction **out, bergy_error *err);

BERGY_API void bergy_compaction_free(bergy_compaction *plan);

/** Files that are rewritten together. The texts are borrowed from the plan. */
typedef struct bergy_compaction_group {
    uint64_t struct_size;
    /** Such as `region=eu`. NULL for files that move from older specs to the current one. */
    const char *partition;
    const char *reason; /**< Such as "small files". */
    uint64_t files, bytes, rows;
    uint64_t delete_files;                                 /**< Those that apply to its files. */
    uint64_t expected_files, expected_bytes, deleted_rows; /**< Estimates. */
    /**
     * How much the partition's files overlap: the number of files whose bounds hold a point, on
     * average. It is at most 1 for files that do not overlap, and 0 in bin-packing.
     */
    double overlap;
} bergy_compaction_group;

/** Fills `out`, which starts from BERGY_INIT, counting from 0. Returns false past the last. */
BERGY_API bool bergy_compaction_group_at(const bergy_compaction *plan, size_t index,
                                         bergy_compaction_group *out);

/** What was committed. It is filled also after a failure. */
typedef struct bergy_rewrite_report {
    uint64_t struct_size;
    int64_t snapshot_id; /**< The last that was made, or BERGY_NO_SNAPSHOT. */
    uint64_t commits;
    /** Of the data files, delete files or manifests that were replaced, and of their successors. */
    uint64_t files_before, bytes_before, files_after, bytes_after;
    /** For a compaction: delete files dropped, and groups given up because of conflicts. */
    uint64_t delete_files_removed, groups_failed;
} bergy_rewrite_report;

/**
 * Rewrites every group and commits. Files that are not committed are removed.
 *
 * @param out The table afterwards; owned. May be NULL.
 * @return BERGY_CONFLICT if nothing was committed, as when others have replaced all the files.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_compaction_run(const bergy_compaction *plan,
                                                            bergy_rewrite_report *report,
                                                            bergy_table **out, bergy_error *err);

/**
 * Exports one group as text, for a worker to pass to bergy_compaction_rewrite(). Those two calls
 * and bergy_compaction_commit() do the work of bergy_compaction_run() across processes. The texts
 * follow the rules of bergy/task.h.
 *
 * @param out Owned; see bergy_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_compaction_export(const bergy_compaction *plan,
                                                               size_t group, char **out,
                                                               bergy_error *err);

/**
 * Writes an exported group's new files, and commits nothing.
 *
 * @param io  NULL is the local disk.
 * @param out The result, for bergy_compaction_commit(). Owned; see bergy_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_compaction_rewrite(const char *group, bergy_io *io,
                                                                const bergy_runtime *runtime,
                                                                char **out, bergy_error *err);

/**
 * Commits the results of some or all of the plan's groups, as one snapshot. After a failure their
 * files stay, as orphans: they might be those of an earlier commit of the same results.
 *
 * @param out The table afterwards; owned. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_compaction_commit(const bergy_compaction *plan,
                                                               const char *const *results,
                                                               size_t result_count,
                                                               bergy_rewrite_report *report,
                                                               bergy_table **out, bergy_error *err);

typedef struct bergy_rewrite_options {
    uint64_t struct_size;
    const char *branch; /**< Default: `main`. */
    /** For manifests. Default: `commit.manifest.target-size-bytes`. */
    uint64_t target_bytes;
    const bergy_runtime *runtime; /**< Not for a step, which uses its transaction's. */
} bergy_rewrite_options;

/**
 * Gives each data file that has equality deletes, or several position delete files, one position
 * delete file in their place, or in format 3 a vector. Drops the delete files that apply to
 * nothing. Works on the table as the catalog has it now.
 *
 * @param out The table afterwards; owned. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_table_rewrite_deletes(const bergy_table *table, const bergy_rewrite_options *options,
                            bergy_rewrite_report *report, bergy_table **out, bergy_error *err);

/**
 * Writes the manifests anew, in the order of their files' partitions. Works on the table as the
 * catalog has it now.
 *
 * @param out The table afterwards; owned. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_table_rewrite_manifests(const bergy_table *table, const bergy_rewrite_options *options,
                              bergy_rewrite_report *report, bergy_table **out, bergy_error *err);

/**
 * The three rewrites as steps of a transaction. Each works on the table as the earlier steps have
 * left it, and makes at most one snapshot. The report's `commits` is 0.
 *
 * A step that rewrites what the same transaction has written conflicts more easily with other
 * writers. A compaction then conflicts with a commit that deletes by key, and a rewrite of deletes
 * with one that adds rows.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_transaction_compact(bergy_transaction *transaction, const bergy_compaction_options *options,
                          bergy_rewrite_report *report, bergy_error *err);
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_rewrite_deletes(
    bergy_transaction *transaction, const bergy_rewrite_options *options,
    bergy_rewrite_report *report, bergy_error *err);
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_rewrite_manifests(
    bergy_transaction *transaction, const bergy_rewrite_options *options,
    bergy_rewrite_report *report, bergy_error *err);

BERGY_END_DECLS

#endif
