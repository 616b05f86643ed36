/* A finished file's totals as Iceberg's metrics. */
#ifndef BG_PARQUET_WRITE_FILE_METRICS_H
#define BG_PARQUET_WRITE_FILE_METRICS_H

#include "format/metrics.h"
#include "format/parquet/write/footer.h"

/* One leaf's sums over all row groups. */
struct pqw_column_totals {
    struct pqw_totals totals;
    uint64_t stored_bytes;
};

/* Sets the columns and the split offsets, in `arena`. */
BG_NODISCARD bergy_status pqw_file_metrics(const struct pq_settings *settings,
                                           const struct pqw_column_totals *columns,
                                           const struct pqw_footer *footer, struct bg_arena *arena,
                                           struct bg_file_metrics *metrics, bergy_error *err);

#endif
