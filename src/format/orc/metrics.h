/* A file's Iceberg metrics from its statistics, for files that others wrote. */
#ifndef BG_ORC_METRICS_H
#define BG_ORC_METRICS_H

#include "format/metrics.h"
#include "format/orc/plan.h"

/* As bg_table_file_metrics. */
BG_NODISCARD bergy_status orc_metrics(const struct orc_file *file, const struct bg_type *type,
                                      const struct bg_name_mapping *mapping, struct bg_arena *arena,
                                      struct bg_file_metrics *out, bergy_error *err);

#endif
