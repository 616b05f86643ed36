/**
 * Sharing work between processes: a driver plans and commits, and workers read and write files.
 *
 * What crosses is JSON text that carries its format's version. It holds no credential, and of the
 * table's properties only those that reading and writing use. A worker needs no catalog, but only a
 * `bergy_io` that reaches the files. Every `out` is owned, and exported text is for bergy_free().
 */
#ifndef BERGY_TASK_H
#define BERGY_TASK_H

#include "bergy/scan.h"
#include "bergy/transaction.h"

BERGY_BEGIN_DECLS

/**
 * Gives a plan of the same rows in the same order, in which files larger than `target_bytes` are
 * cut, between row groups, into several tasks of about that size.
 *
 * @param out Owned; see bergy_plan_free(). It outlives `plan`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_plan_split(const bergy_plan *plan,
                                                        uint64_t target_bytes, bergy_plan **out,
                                                        bergy_error *err);

/**
 * Gives a plan of the same tasks that returns other columns, named as in bergy_scan_options.
 *
 * @param out Owned; see bergy_plan_free(). It outlives `plan`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_plan_select(const bergy_plan *plan,
                                                         const char *const *columns,
                                                         size_t column_count, bergy_plan **out,
                                                         bergy_error *err);

/**
 * How many bytes of its data file a task covers, with its share of the footer. It is 0 if `task` is
 * out of range.
 */
BERGY_API uint64_t bergy_plan_task_bytes(const bergy_plan *plan, size_t task);

/**
 * Gives the row groups that a task covers, counting from 0: from `first` up to, but not including,
 * `end`. An `end` of 0 is the file's end. Returns false if `task` is out of range.
 */
BERGY_API bool bergy_plan_task_row_groups(const bergy_plan *plan, size_t task, size_t *first,
                                          size_t *end);

/** Exports these tasks, or all if `tasks` is NULL, with the scan's columns, filter and limit. */
BERGY_API BERGY_NODISCARD bergy_status bergy_plan_export(const bergy_plan *plan,
                                                         const size_t *tasks, size_t task_count,
                                                         char **out, bergy_error *err);

/**
 * Makes a plan of the exported tasks. It knows no snapshot.
 *
 * @param io  Retained. NULL is the local disk.
 * @param out Owned; see bergy_plan_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_plan_import(const char *text, bergy_io *io,
                                                         const bergy_runtime *runtime,
                                                         bergy_plan **out, bergy_error *err);

/** Exports what bergy_data_files_write() needs of a table, or of a transaction's view of one. */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_export(const bergy_table *table, char **out,
                                                          bergy_error *err);

/**
 * Makes a read-only table from the text of bergy_table_export(). The table has no snapshots.
 *
 * @param io  Retained. NULL is the local disk.
 * @param out Owned; see bergy_table_release().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_import(const char *text, bergy_io *io,
                                                          bergy_table **out, bergy_error *err);

/** Exports the records of files that a worker wrote, for bergy_data_files_import(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_data_files_export(const bergy_data_files *files,
                                                               char **out, bergy_error *err);

/**
 * Gives records for bergy_transaction_swap_files(). BERGY_INVALID if they are another table's.
 *
 * @param out Owned; see bergy_data_files_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_data_files_import(const char *text,
                                                               const bergy_table *table,
                                                               bergy_data_files **out,
                                                               bergy_error *err);

/**
 * Exports what a REST catalog grants for a table's storage, or gives NULL if it grants nothing.
 * Unlike the other texts this one is secret, and it expires. It holds newly vended credentials, and
 * an access token for renewing them or for signing; docs/clusters.md has the whole list.
 *
 * @return BERGY_UNSUPPORTED if signing would need the catalog's own login, and the catalog's
 *         `bergy.share-login` is not true.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_export_grant(const bergy_io *io, char **out,
                                                             bergy_error *err);

/**
 * Gives storage that is `base` with that grant on top. It sends no request.
 *
 * @param base Retained. May be NULL, for no settings.
 * @param out  Owned; see bergy_io_release().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_import_grant(const char *text, bergy_io *base,
                                                             bergy_io **out, bergy_error *err);

BERGY_END_DECLS

#endif
