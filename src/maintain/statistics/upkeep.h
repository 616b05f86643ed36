/* Keeping the statistics that a table's `bergy.maintain.statistics.*` properties ask for. */
#ifndef BG_MAINTAIN_STATISTICS_UPKEEP_H
#define BG_MAINTAIN_STATISTICS_UPKEEP_H

#include "bergy/statistics.h"
#include "metadata/table_metadata.h"

/* The kinds that the table asks for, and that the head of `main` lacks. */
struct bg_statistics_due {
    bool distinct_values, partitions;
};

/* Reads no file. BERGY_INVALID for a malformed property. */
BG_NODISCARD bergy_status bg_statistics_find_due(const struct bg_metadata *metadata,
                                                 struct bg_statistics_due *out, bergy_error *err);

/*
 * Computes what is due, in place of the statistics that it supersedes. Call it after compaction and
 * before expiry, which would take away the sketches to build on. `report` may be NULL.
 */
BG_NODISCARD bergy_status bg_statistics_keep(const bergy_table *table, const bergy_runtime *runtime,
                                             bergy_statistics_report *report, bergy_error *err);

#endif
