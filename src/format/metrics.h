/* The statistics that Iceberg keeps for each column of a file ("Field-level Metrics"). */
#ifndef BG_METRICS_H
#define BG_METRICS_H

#include "schema/shape.h"
#include "schema/value.h"

/* Counts are -1 where they are not known. */
struct bg_column_metrics {
    int32_t field_id;
    bool has_lower, has_upper;
    int64_t size_bytes;
    int64_t value_count; /* With nulls and NaNs. */
    int64_t null_count;
    int64_t nan_count;
    struct bg_str lower, upper; /* In the form of bg_value_encode or bg_bounds_encode. */
};

/* For qsort: by field id. */
static inline int bg_column_metrics_compare(const void *left, const void *right)
{
    const struct bg_column_metrics *a = left;
    const struct bg_column_metrics *b = right;
    return (a->field_id > b->field_id) - (a->field_id < b->field_id);
}

/* Stores the bounds, in `arena`. Either is NULL if it is not known. */
BG_NODISCARD bergy_status bg_metrics_set_bounds(struct bg_column_metrics *column,
                                                const struct bg_type *type,
                                                const struct bg_value *lower,
                                                const struct bg_value *upper,
                                                struct bg_arena *arena, bergy_error *err);

/* Makes the extent's corners, if it has any, the bounds of a column of shapes. */
BG_NODISCARD bergy_status bg_metrics_set_extent(struct bg_column_metrics *column,
                                                const struct bg_extent *extent,
                                                const struct bg_type *type, struct bg_arena *arena,
                                                bergy_error *err);

/* What is known of a finished file. It lives in an arena. */
struct bg_file_metrics {
    int64_t record_count;
    int64_t size_bytes;
    struct bg_column_metrics *columns; /* Ordered by field id. */
    size_t column_count;
    const int64_t *split_offsets;
    size_t split_count;
    bool is_measured; /* By bergy, so the count and size are exact, as some writers' are not. */
};

#endif
