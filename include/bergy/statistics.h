/**
 * The statistics that query planners use: sketches of each column's distinct values, and totals for
 * each partition. They belong to one snapshot, and go when it expires. See docs/statistics.md.
 */
#ifndef BERGY_STATISTICS_H
#define BERGY_STATISTICS_H

#include "bergy/table.h"

BERGY_BEGIN_DECLS

/** Zero or NULL in any field after `struct_size` selects the default. */
typedef struct bergy_statistics_options {
    uint64_t struct_size;
    /** Which kinds to compute. With neither, both; but partitions only if the table has any. */
    uint32_t distinct_values, partitions;
    /** The columns to sketch. Default: each top-level one, but for nested, variant and shapes. */
    const char *const *columns;
    size_t column_count;
    int64_t snapshot_id; /**< Default: the head of `main`, as the catalog has it now. */
    /** Use no earlier statistics, and replace those that the snapshot has. */
    uint32_t from_scratch;
    /** Take out the nearest ancestor's statistics of the same kind, unless a ref is at it. */
    uint32_t drop_earlier;
    const bergy_runtime *runtime;
} bergy_statistics_options;

/** Start from BERGY_INIT. The counts are 0 for what was up to date. */
typedef struct bergy_statistics_report {
    uint64_t struct_size;
    int64_t snapshot_id;     /**< What they describe; BERGY_NO_SNAPSHOT for an empty table. */
    uint64_t columns;        /**< That got a sketch. */
    uint64_t columns_merged; /**< Those for which only the newly appended rows were read. */
    uint64_t rows_read;
    uint64_t partitions;
    uint64_t files_written; /**< If it is 0, nothing was committed. */
} bergy_statistics_report;

/**
 * Computes what the snapshot lacks, and commits it. That makes no snapshot, and conflicts with no
 * write.
 *
 * @param out The table afterwards; owned. May be NULL.
 * @return BERGY_INVALID if `partitions` is asked of a table that has never had any.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_compute_statistics(
    const bergy_table *table, const bergy_statistics_options *options,
    bergy_statistics_report *report, bergy_table **out, bergy_error *err);

BERGY_END_DECLS

#endif
