/**
 * Changing a table. A transaction is a list of steps that become one catalog commit.
 *
 * Each step sees those before it. A step that fails leaves the transaction as it was, and a write
 * that changes no row adds no snapshot, unless it has snapshot properties to record. Rows are
 * matched to the table's columns by name, and each `rows` stream is taken over and released, also
 * on failure. A column of the type `unknown` takes the type of the first rows that have one for it.
 * A transaction belongs to one thread at a time.
 */
#ifndef BERGY_TRANSACTION_H
#define BERGY_TRANSACTION_H

#include "bergy/data_file.h"
#include "bergy/expr.h"

BERGY_BEGIN_DECLS

typedef struct bergy_transaction bergy_transaction;

/** Zero or NULL in any field after `struct_size` selects the default. */
typedef struct bergy_transaction_options {
    uint64_t struct_size;
    /** Retries of a commit that lost a race, unless the table sets `commit.retry.num-retries`. */
    uint64_t default_retries; /**< Default: 4. */
    /** Copied. Its callback is called from the transaction's steps and its commit. */
    const bergy_runtime *runtime;
    /**
     * Allow no retry, whatever the table sets. The steps are still applied on top of what others
     * have committed so far. Only a commit that lands during the attempt is then BERGY_CONFLICT.
     */
    uint64_t no_retries;
} bergy_transaction_options;

/**
 * Starts from the table as the handle has it.
 *
 * @param options May be NULL.
 * @param out     Owned; see bergy_transaction_free().
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_transaction_begin(const bergy_table *table, const bergy_transaction_options *options,
                        bergy_transaction **out, bergy_error *err);

/**
 * Starts on a new table, which appears, with all that the steps put in it, at the commit.
 *
 * @param out Owned; see bergy_transaction_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_create(
    bergy_catalog *catalog, bergy_identifier name, const bergy_table_definition *definition,
    const bergy_transaction_options *options, bergy_transaction **out, bergy_error *err);

/** Lends a read-only view of the table after the steps so far, until the next call. */
BERGY_API const bergy_table *bergy_transaction_table(const bergy_transaction *transaction);

/**
 * Commits. If others have committed meanwhile and their changes do not conflict, the steps are
 * applied on top of theirs, reusing the data files. Afterwards the transaction takes no more steps.
 *
 * @param out The table after the commit; owned. May be NULL.
 * @return BERGY_CONFLICT if nothing changed because of another commit; BERGY_COMMIT_UNKNOWN if it
 *         cannot be told whether the commit landed, in which case every file is kept.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_commit(bergy_transaction *transaction,
                                                                bergy_table **out,
                                                                bergy_error *err);

/**
 * Commits transactions on different tables of one catalog: all of them, or none. Of the built-in
 * catalogs, the SQL ones and REST can do that for more than one.
 *
 * @param out Room for `count` tables, which are owned. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_commit_all(
    bergy_transaction *const *transactions, size_t count, bergy_table **out, bergy_error *err);

/**
 * Whether the commit succeeded by doing nothing, because another writer had meanwhile used the
 * `once` keys of all its steps. Their reports are then void; see bergy_table_find_once(). If that
 * covers only some of the steps, the commit is BERGY_CONFLICT instead.
 */
BERGY_API bool bergy_transaction_was_repeat(const bergy_transaction *transaction);

/**
 * For a caller that starts a transaction again after a conflict: sleeps as the table's
 * `commit.retry.*` say.
 *
 * @param options  May be NULL.
 * @param restarts How many times the caller has started again so far.
 * @return BERGY_LIMIT, at once, if those settings allow no further try.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_table_wait_to_restart(const bergy_table *table, const bergy_transaction_options *options,
                            uint64_t restarts, bergy_error *err);

/**
 * Frees the transaction. Unless it was or may have been committed, the files that it wrote are
 * removed.
 */
BERGY_API void bergy_transaction_free(bergy_transaction *transaction);

/** What a write did. Start from BERGY_INIT. */
typedef struct bergy_change_report {
    uint64_t struct_size;
    int64_t snapshot_id; /**< BERGY_NO_SNAPSHOT if none was made. */
    uint64_t rows_inserted;
    uint64_t rows_updated;
    /** Not counting what equality deletes remove, which is not known until it is read. */
    uint64_t rows_deleted;
    uint64_t files_added, files_removed, bytes_added; /**< Data and delete files. */
    /**
     * How many added files store shapes without Parquet's geometry type, as GeoParquet 1 does. Some
     * engines need that type.
     */
    uint64_t files_with_unmarked_shapes;
    /**
     * Nothing was done, since the write's `once` key has been used. `snapshot_id` is then that of
     * the first write, or BERGY_NO_SNAPSHOT if it has expired.
     */
    uint64_t is_repeat;
} bergy_change_report;

/** Options of a write. Zero or NULL selects the default, as does NULL for the whole. */
typedef struct bergy_change_options {
    uint64_t struct_size;
    /** Default: `main`. A branch that does not exist starts from the head of `main`. */
    const char *branch;
    /** Added to the snapshot's summary. */
    bergy_properties snapshot_properties;
    /** Floor timestamps to the column's unit, where losing a digit would be an error. */
    uint32_t truncate_timestamps;
    /** Match the names in a filter or a key without regard to case. */
    uint32_t ignore_case;
    /**
     * For an upsert. `no_updates` leaves the table's matching rows as they are, and `no_inserts`
     * drops the input's rows that have no match.
     */
    uint32_t no_updates, no_inserts;
    /** For adding files: do not check whether the table already has them. */
    uint64_t no_duplicate_check;
    /** Filled on success. */
    bergy_change_report *report;
    /** For adding files: trust their footers, and do not read their rows to see that a scan can. */
    uint64_t no_row_check;
    /** Let text such as 007, in rows or in an added file's folder, into a column of numbers. */
    uint64_t drop_leading_zeros;
    /**
     * A key of 1 to 1024 bytes. If a write with this key is in the branch's history, this one does
     * nothing and reads no input. Otherwise it makes a snapshot, even if it changes no row. Each
     * step of a transaction needs a key of its own. See also bergy_transaction_was_repeat().
     */
    const char *once;
    /**
     * A snapshot's id. The write, or its commit, is BERGY_CONFLICT if others have changed any rows
     * of the branch since then. A compaction is no change. A snapshot that the table lacks is
     * BERGY_NOT_FOUND, and one that is not in the branch's history BERGY_INVALID.
     */
    int64_t if_unchanged_since;
    /**
     * For an append, an overwrite, an upsert or a merge: first add the input's new columns to the
     * table, and widen those that are too narrow for it. A merge adds only those that it writes.
     */
    uint64_t evolve;
    /**
     * For an upsert or a merge: columns of the input. Of its rows with one key, only the row with
     * the greatest values counts, or the last of those. A null is the least.
     */
    const char *const *latest_by;
    size_t latest_by_count;
} bergy_change_options;

/**
 * Tells whether a write with this `once` key would be a repeat.
 *
 * @param branch NULL is `main`.
 * @param found  Gets `is_repeat` and `snapshot_id`, and zeros for the rest.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_find_once(const bergy_table *table,
                                                             const char *branch, const char *key,
                                                             bergy_change_report *found,
                                                             bergy_error *err);

BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_append(bergy_transaction *transaction,
                                                                struct ArrowArrayStream *rows,
                                                                const bergy_change_options *options,
                                                                bergy_error *err);

/**
 * Begins, appends and commits.
 *
 * @param out The table after the commit; owned. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_append(const bergy_table *table,
                                                          struct ArrowArrayStream *rows,
                                                          const bergy_change_options *options,
                                                          const bergy_runtime *runtime,
                                                          bergy_table **out, bergy_error *err);

/**
 * Removes exactly the rows that a scan with `filter` returns: whole files where it can, and the
 * rest as `write.delete.mode` says. `write.delete.isolation-level` decides whether rows that
 * another writer adds meanwhile, and that may match, are a conflict (the default) or stay.
 *
 * @return BERGY_INVALID for bergy_literal_naive_us() or `_ns()` beside a column with a zone, as
 *         in the filter of an overwrite or a swap.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_delete(bergy_transaction *transaction,
                                                                const bergy_expr *filter,
                                                                const bergy_change_options *options,
                                                                bergy_error *err);

/**
 * Deletes as bergy_transaction_delete() does, everything if `filter` is NULL, and adds `rows`, in
 * one snapshot.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_overwrite(
    bergy_transaction *transaction, struct ArrowArrayStream *rows, const bergy_expr *filter,
    const bergy_change_options *options, bergy_error *err);

/**
 * Replaces each partition of the current spec that `rows` touch, in files of older specs too.
 *
 * @return BERGY_INVALID if the spec has no partitions, or has a bucket.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_overwrite_partitions(
    bergy_transaction *transaction, struct ArrowArrayStream *rows,
    const bergy_change_options *options, bergy_error *err);

/**
 * Updates the rows whose key is in `rows`, and adds the others, as `write.merge.mode` and
 * `write.merge.isolation-level` say. In a key, null equals null. An updated row keeps its values in
 * the columns and struct fields that the input lacks. For other cases, see merge.h.
 *
 * A key that the input has twice is BERGY_INVALID, unless `latest_by` is set. So is a key of the
 * input that the table has twice, unless `no_updates` is set.
 *
 * @param key Column names. With none, the schema's identifier fields.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_upsert(
    bergy_transaction *transaction, struct ArrowArrayStream *rows, const char *const *key,
    size_t key_count, const bergy_change_options *options, bergy_error *err);

/**
 * For change-data capture, from format 2: without reading the table, deletes each earlier row whose
 * key is in `deletes`, and adds `rows`. A null key that could also be a null struct is refused.
 *
 * @param rows    May be NULL.
 * @param deletes Has the key's columns, and its others are ignored. Taken over too. May be NULL.
 * @param key     As for an upsert.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_row_delta(
    bergy_transaction *transaction, struct ArrowArrayStream *rows, struct ArrowArrayStream *deletes,
    const char *const *key, size_t key_count, const bergy_change_options *options,
    bergy_error *err);

/** Records of data files that are in no snapshot yet. They never change. */
typedef struct bergy_data_files bergy_data_files;

/**
 * Writes rows as the table's data files, and commits nothing. The files are the caller's to add to
 * a transaction, or to delete. Of `options`, only `truncate_timestamps` and
 * `drop_leading_zeros` count.
 *
 * @param out Owned; see bergy_data_files_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_data_files_write(
    const bergy_table *table, struct ArrowArrayStream *rows, const bergy_change_options *options,
    const bergy_runtime *runtime, bergy_data_files **out, bergy_error *err);

/** Counting from 0; NULL past the last. */
BERGY_API const bergy_data_file *bergy_data_files_at(const bergy_data_files *files, size_t index);

/** Frees the records, and deletes no file. */
BERGY_API void bergy_data_files_free(bergy_data_files *files);

/** Data files that leave and join a table in one snapshot. Any of the lists may be empty. */
typedef struct bergy_file_swap {
    uint64_t struct_size;
    /** Paths as the table records them. Each must be in the table. */
    const char *const *remove;
    size_t remove_count;
    /**
     * Existing Parquet or ORC files, or folders of them, which stay where they are and are never
     * deleted by the transaction. Each is read once, to see that a scan can, and must lie in one
     * partition. A column that it lacks may come from a folder such as `region=eu`. Its field ids
     * must be the table's; files without any give the table a name mapping.
     */
    const char *const *add_paths;
    size_t add_path_count;
    /** Records from bergy_data_files_write() or a plan, of this table. They are copied. */
    const bergy_data_file *const *add_files;
    size_t add_file_count;
    /** Rows to delete, as in an overwrite. Not together with `remove`. */
    const bergy_expr *remove_rows;
} bergy_file_swap;

/** BERGY_EXISTS if the table already has a file that is to be added. */
BERGY_API BERGY_NODISCARD bergy_status
bergy_transaction_swap_files(bergy_transaction *transaction, const bergy_file_swap *swap,
                             const bergy_change_options *options, bergy_error *err);

/**
 * Fits the schema of a new table to Parquet or ORC files, or folders of them, that are to be added
 * to it. Create the table with the two results, and with `keep_field_ids`.
 *
 * @param io           NULL is the local disk.
 * @param out          `schema` with the field ids that the files have under the same names. Owned;
 *                     see bergy_schema_free().
 * @param partition_by Identity partitions of those of its columns that the files' folders name, as
 *                     in `region=eu`. Owned; see bergy_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_schema_for_files(
    const bergy_schema *schema, const char *const *paths, size_t path_count, bergy_io *io,
    const bergy_runtime *runtime, bergy_schema **out, char **partition_by, bergy_error *err);

/** Sets and removes table properties. Removing one that is absent is no error. */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_set_properties(
    bergy_transaction *transaction, bergy_properties updates, const char *const *removals,
    size_t removal_count, bergy_error *err);

/**
 * Looks up the key of a table property that a user gave. BERGY_INVALID if it is not known, but is
 * very near to one that is, or starts with `bergy.` or `history.expire.`. The message is then a
 * notice for that user. Such a key stops only the calls of maintain.h.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_property_check_key(const char *key, bergy_error *err);

/** Adds a JSON array of the REST catalog spec's updates, with the requirements that they imply. */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_update(bergy_transaction *transaction,
                                                                const char *updates,
                                                                bergy_error *err);

BERGY_END_DECLS

#endif
