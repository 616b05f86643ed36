/* What a table's metadata folder holds, whether the table still needs it or not. */
#ifndef BG_MAINTAIN_ROUND_CENSUS_H
#define BG_MAINTAIN_ROUND_CENSUS_H

#include "bergy/health.h"
#include "table/table.h"

struct bg_census {
    bergy_metadata_size size;
    uint64_t stale_files, stale_bytes; /* Metadata files from before those in the log. */
};

/* Lists the folder. `runtime` is resolved. */
BG_NODISCARD bergy_status bg_census_take(const bergy_table *table, const bergy_runtime *runtime,
                                         struct bg_census *out, bergy_error *err);

#endif
