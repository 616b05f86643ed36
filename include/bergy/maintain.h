/**
 * Looking after tables with nobody tending them: each call does the maintenance that is due, by
 * each table's own properties, and nothing else. See docs/maintain.md.
 *
 * The calls may run while others write, and while others maintain the same tables.
 */
#ifndef BERGY_MAINTAIN_H
#define BERGY_MAINTAIN_H

#include "bergy/table.h"

BERGY_BEGIN_DECLS

/** How a job ended. A table's outcome is the highest of its jobs'. */
typedef enum bergy_outcome {
    BERGY_OUTCOME_NOT_DUE = 0,
    /** It is turned off, or is not this table's to do. */
    BERGY_OUTCOME_PASSED_OVER = 1,
    /** In a dry run: it would be done. */
    BERGY_OUTCOME_DONE = 2,
    /** Time ran out, or another program came first. What is left stays due for the next call. */
    BERGY_OUTCOME_PUT_OFF = 3,
    BERGY_OUTCOME_FAILED = 4
} bergy_outcome;

/** One job on one table. The figures count what was done, also if the job then failed. */
typedef struct bergy_job_report {
    uint64_t struct_size;
    /** "compaction", "deletes", "manifests", "statistics", "expiry" or "orphans". */
    const char *job;
    uint64_t outcome;    /**< A bergy_outcome. */
    const char *message; /**< Why it was passed over, put off or failed; otherwise NULL. */
    uint64_t commits;    /**< 0 in a dry run. */
    /** Of the files that were replaced, and of their successors, which a dry run estimates. */
    uint64_t files_before, bytes_before, files_after, bytes_after;
    uint64_t snapshots_expired, refs_expired;
    uint64_t files_deleted, bytes_deleted;
} bergy_job_report;

/** What was done for one name. It lasts, with all that it points to, for the visitor's call. */
typedef struct bergy_maintenance_report {
    uint64_t struct_size;
    /** A table's; or that of a view that was named, or of a namespace that could not be listed. */
    bergy_identifier name;
    uint64_t outcome; /**< A bergy_outcome. */
    /** For people: what was done, and what was not and why, such as "nothing is due". */
    const char *summary;
    /** Every job, in the order of running. There are none if the table was not looked into. */
    const bergy_job_report *const *jobs;
    size_t job_count;
} bergy_maintenance_report;

/** Zero or NULL selects the default, as does NULL for the whole. */
typedef struct bergy_maintain_options {
    uint64_t struct_size;
    /** Change nothing, but report what is due in each table as it stands. */
    uint64_t dry_run;
    /**
     * Stop after this long, and put off the rest, which is no failure. What has been committed
     * stays. Default: no limit.
     */
    uint64_t time_limit_ms;
    /**
     * Is told of each table when its turn is over, on the caller's thread. `err` is never NULL, and
     * any status but BERGY_OK ends the call.
     */
    bergy_status (*visit)(void *context, const bergy_maintenance_report *report, bergy_error *err);
    void *context;
    /** One job runs at a time, so these are the threads and the memory of the whole call. */
    const bergy_runtime *runtime;
} bergy_maintain_options;

/**
 * Does what is due in the table as the catalog has it now. It goes on after a job fails.
 *
 * @param out The table afterwards; owned. May be NULL.
 * @return The status of the first job that failed.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_maintain(const bergy_table *table,
                                                            const bergy_maintain_options *options,
                                                            bergy_table **out, bergy_error *err);

/**
 * Does the same for these tables, and for all tables in and below these namespaces. With no names,
 * it takes the whole catalog. It goes on after a table fails.
 *
 * Tables are taken in the order of their names. Under a time limit they are taken at random, so
 * that a slow one cannot keep the same others waiting at every call.
 *
 * @return The first failure that was reported. BERGY_NOT_FOUND if the catalog does not exist.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_maintain(bergy_catalog *catalog,
                                                              const bergy_identifier *names,
                                                              size_t name_count,
                                                              const bergy_maintain_options *options,
                                                              bergy_error *err);

BERGY_END_DECLS

#endif
