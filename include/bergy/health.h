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
    /** Those that a deep verification could not decode, such as ORC files. They are no faults. */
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

/** `command` is a line for a shell, and `reason` a sentence. */
typedef bergy_status (*bergy_advice_visitor)(void *context, const char *command, const char *reason,
                                             bergy_error *err);

/** Visits the maintenance that is worth running, in the order to run it. `runtime` may be NULL. */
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
