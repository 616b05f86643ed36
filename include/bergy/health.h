/**
 * Looking a table over: for damage, and for maintenance that is due. These calls change nothing, so
 * a read-only table will do, and they see the table as the handle has it. A callback is called on
 * the caller's thread; its `err` is never NULL, and any status but BERGY_OK ends the call.
 */
#ifndef BERGY_HEALTH_H
#define BERGY_HEALTH_H

#include "bergy/table.h"

BERGY_BEGIN_DECLS

/** Something that is wrong with a table. Its texts last for the call that it is passed to. */
typedef struct bergy_fault {
    uint64_t struct_size;
    int64_t snapshot_id;  /**< The oldest that has the fault. */
    const char *location; /**< The file at fault. */
    const char *message;
} bergy_fault;

/** Zero or NULL selects the default, as does NULL for the whole. */
typedef struct bergy_verify_options {
    uint64_t struct_size;
    /** Also decode every file, which tests its checksums, and compare its rows with its entry. */
    uint64_t deep;
    int64_t snapshot_id; /**< Verify only this one. Default: all. */
    bergy_status (*visit)(void *context, const bergy_fault *fault, bergy_error *err);
    void *context;
    const bergy_runtime *runtime;
} bergy_verify_options;

/** Start from BERGY_INIT. */
typedef struct bergy_verify_report {
    uint64_t struct_size;
    uint64_t faults;
    /**
     * The newest snapshot whose rows can be trusted, from the main branch's history if that has
     * one; or BERGY_NO_SNAPSHOT. A wrong summary or statistics file harms no row.
     */
    int64_t newest_sound_snapshot_id;
    uint64_t snapshots, manifests;
    uint64_t files, bytes; /**< Data and delete files. */
    /** Those that a deep verification could not decode, such as files in LZO. They are no faults.
     */
    uint64_t files_not_decoded;
} bergy_verify_report;

/**
 * Checks that every file which a snapshot needs is there with its size, and that counts, sequence
 * numbers and summaries agree. Faults are reported, and are no failure of the call.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_verify(const bergy_table *table,
                                                          const bergy_verify_options *options,
                                                          bergy_verify_report *report,
                                                          bergy_error *err);

/** The rows that a scan of a snapshot gives: its records, less those that deletes remove. */
typedef struct bergy_row_count {
    uint64_t struct_size;
    int64_t snapshot_id;
    int64_t rows;      /**< -1 if there is not even an estimate. */
    uint64_t is_exact; /**< Zero for an estimate. */
} bergy_row_count;

/** Zero or NULL selects the default, as does NULL for the whole. */
typedef struct bergy_row_count_options {
    uint64_t struct_size;
    int64_t snapshot_id; /**< The first to visit. Default: the head of `main`. */
    uint64_t limit;      /**< The most snapshots to visit. Default: all. */
    bergy_status (*visit)(void *context, const bergy_row_count *count, bergy_error *err);
    void *context;
    const bergy_runtime *runtime;
} bergy_row_count_options;

/**
 * Visits a snapshot and then its ancestors, with the live rows of each.
 *
 * Where there are deletes it reads files, but only a fixed amount in all. The snapshots that this
 * does not reach, or that cannot be read, get an estimate. bergy_plan_count() is always exact.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_count_rows(
    const bergy_table *table, const bergy_row_count_options *options, bergy_error *err);

/** Start from BERGY_INIT. */
typedef struct bergy_metadata_size {
    uint64_t struct_size;
    uint64_t metadata_files, metadata_file_bytes;
    uint64_t manifest_lists, manifest_list_bytes;
    uint64_t manifests, manifest_bytes;
} bergy_metadata_size;

/**
 * Counts what lies in the table's metadata folder, also the files that it no longer needs.
 *
 * @return BERGY_UNSUPPORTED if the storage cannot list.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_measure_metadata(const bergy_table *table,
                                                                    const bergy_runtime *runtime,
                                                                    bergy_metadata_size *out,
                                                                    bergy_error *err);

/**
 * BERGY_INVALID, with the reason, if the table's kind or properties make bergy_table_maintain()
 * leave all of it alone. Such a table gets no advice.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_check_maintained(const bergy_table *table,
                                                                    bergy_error *err);

/** `command` is a line for a shell, and `reason` a sentence. */
typedef bergy_status (*bergy_advice_visitor)(void *context, const char *command, const char *reason,
                                             bergy_error *err);

/**
 * Visits the jobs that bergy_table_maintain() would find due, in the order to run them. The search
 * for orphans is never among them. `runtime` may be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_advise(const bergy_table *table,
                                                          const bergy_runtime *runtime,
                                                          bergy_advice_visitor visit, void *context,
                                                          bergy_error *err);

/** Gives a self-contained page on the table's health, with that advice, for bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_report_html(const bergy_table *table,
                                                               const bergy_runtime *runtime,
                                                               char **out, bergy_error *err);

BERGY_END_DECLS

#endif
