/* A finished file's totals as Iceberg's metrics. */
#ifndef BG_PARQUET_WRITE_FILE_METRICS_H
#define BG_PARQUET_WRITE_FILE_METRICS_H

#include "format/metrics.h"
#include "format/parquet/write/footer.h"

/* Sets the columns and the split offsets, in `arena`. */
BG_NODISCARD bergy_status pqw_file_metrics(const struct pq_settings *settings,
                                           const struct pqw_column_totals *columns,
                                           const struct pqw_footer *footer, struct bg_arena *arena,
                                           struct bg_file_metrics *metrics, bergy_error *err);

#endif
