/* How much of a file's metrics its manifest keeps: the `write.metadata.metrics.*` properties. */
#ifndef BG_METRICS_MODE_H
#define BG_METRICS_MODE_H

#include "format/metrics.h"
#include "schema/spec.h"

/* A mode for each field of one schema. Immutable. */
struct bg_metrics_modes;

/*
 * A bad value is BERGY_INVALID and names its property; a property for a column that the schema
 * lacks is ignored. Columns that `order` (which may be NULL) sorts by keep their bounds unless
 * their own property says otherwise. The result lives in `arena` and borrows `schema`.
 */
BG_NODISCARD bergy_status bg_metrics_modes_new(const bergy_schema *schema,
                                               const struct bg_sort_order *order,
                                               bergy_properties properties, struct bg_arena *arena,
                                               const struct bg_metrics_modes **out,
                                               bergy_error *err);

/*
 * Drops and shortens the metrics in place, with new bounds in `arena`. Fields that the schema lacks
 * are dropped.
 */
BG_NODISCARD bergy_status bg_metrics_modes_apply(const struct bg_metrics_modes *modes,
                                                 struct bg_file_metrics *metrics,
                                                 struct bg_arena *arena, bergy_error *err);

#endif
