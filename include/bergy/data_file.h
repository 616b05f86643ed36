/** The record that a table keeps of a data or delete file. It is always lent by something else. */
#ifndef BERGY_DATA_FILE_H
#define BERGY_DATA_FILE_H

#include "bergy/table.h"
#include "bergy/value.h"

BERGY_BEGIN_DECLS

typedef struct bergy_data_file bergy_data_file;

typedef enum bergy_content {
    BERGY_CONTENT_DATA = 0,
    BERGY_CONTENT_POSITION_DELETES = 1, /**< A deletion vector, if the format is Puffin. */
    BERGY_CONTENT_EQUALITY_DELETES = 2
} bergy_content;

/** For a table whose folder was copied or moved, this is where the file is now. */
BERGY_API const char *bergy_data_file_path(const bergy_data_file *file);
BERGY_API bergy_content bergy_data_file_content(const bergy_data_file *file);

/** "parquet", "avro", "orc" or "puffin". */
BERGY_API const char *bergy_data_file_format(const bergy_data_file *file);

/** Its rows, counting those that other files delete. */
BERGY_API int64_t bergy_data_file_record_count(const bergy_data_file *file);
BERGY_API int64_t bergy_data_file_size_bytes(const bergy_data_file *file);
BERGY_API int32_t bergy_data_file_spec_id(const bergy_data_file *file);

/** Its data sequence number: 0 in format 1, and -1 before it is committed. */
BERGY_API int64_t bergy_data_file_sequence_number(const bergy_data_file *file);

/** Gives its partition in `table` for people, as `ts_day=2024-01-31/region=eu`; bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_data_file_partition_text(const bergy_data_file *file,
                                                                      const bergy_table *table,
                                                                      char **out, bergy_error *err);

/**
 * The path that the table's metadata and its position deletes know the file by. It differs from
 * bergy_data_file_path() only if the table's folder was copied or moved.
 */
BERGY_API const char *bergy_data_file_recorded_path(const bergy_data_file *file);

/** The order that its rows are in, for bergy_table_find_sort_order(); -1 if none is recorded. */
BERGY_API int32_t bergy_data_file_sort_order_id(const bergy_data_file *file);

/** The `_row_id` of its first row; -1 if it has none, as before format 3. */
BERGY_API int64_t bergy_data_file_first_row_id(const bergy_data_file *file);

/**
 * Its value for a field of its own spec, which may be older than the table's: see
 * bergy_table_find_spec(). Fields count from 0, and past the last the value is null.
 *
 * The value has the type that the transform gives for the column as it is today. A day is a date,
 * and a year, a month or an hour is an int that counts from 1970. If the transform or the column is
 * not known, the kind is BERGY_KIND_UNKNOWN, and only `is_null` is set.
 */
BERGY_API bergy_value bergy_data_file_partition(const bergy_data_file *file, size_t index);

/** What a file's writer recorded of one column. A count that it did not record is -1. */
typedef struct bergy_column_metrics {
    uint64_t struct_size;
    int64_t size_bytes;
    int64_t value_count; /**< With the nulls and the NaNs. */
    /** For a field of a struct, some writers do not count the rows where the struct is null. */
    int64_t null_count;
    int64_t nan_count;
    /**
     * Every value but null and NaN lies between these, or equals one. They need not be values of
     * the column: long strings are cut short. A bound is null if it is not known, and both are if
     * the writer crossed them or made one NaN.
     *
     * Do not prune by a UUID's bounds, since writers disagree on the order of UUIDs.
     */
    bergy_value lower, upper;
    /**
     * Not zero if the column has a bounding box, which shapes have in place of `lower` and `upper`.
     * If `xmin` is above `xmax`, the box crosses the antimeridian.
     */
    uint64_t has_box;
    double xmin, ymin, xmax, ymax;
} bergy_column_metrics;

/**
 * Fills `out`, which starts from BERGY_INIT. The bounds have the type of `field`, also if the file
 * was written before the column was promoted to it.
 *
 * @param field For a plan's file, a field of bergy_plan_stored_schema().
 * @return false if the file has no metrics for the column. A plan's files have none at all unless
 *         `with_metrics` was set in bergy_scan_options.
 */
BERGY_API bool bergy_data_file_metrics(const bergy_data_file *file, const bergy_field *field,
                                       bergy_column_metrics *out);

/** One column's metrics as the manifest stores them. A count that is not recorded is -1. */
typedef struct bergy_stored_metrics {
    uint64_t struct_size;
    int64_t field_id;
    int64_t size_bytes, value_count, null_count, nan_count;
    /** In the table spec's binary form, of the type that the column had then; NULL if unknown. */
    const void *lower, *upper;
    uint64_t lower_len, upper_len;
} bergy_stored_metrics;

/**
 * Goes through the columns that have metrics, dropped ones too, counting from 0. It fills `out`,
 * which starts from BERGY_INIT, and returns false past the last.
 */
BERGY_API bool bergy_data_file_metrics_at(const bergy_data_file *file, size_t index,
                                          bergy_stored_metrics *out);

/** Where its row groups start, counting from 0; -1 past the last. A writer may record none. */
BERGY_API int64_t bergy_data_file_split_offset(const bergy_data_file *file, size_t index);

/** The ids of the columns that equality deletes compare, counting from 0; -1 past the last. */
BERGY_API int32_t bergy_data_file_equality_id(const bergy_data_file *file, size_t index);

/** The recorded path of the one data file that position deletes are for; NULL if not known. */
BERGY_API const char *bergy_data_file_referenced_path(const bergy_data_file *file);

/** Where a deletion vector lies in its Puffin file; -1 for other files. */
BERGY_API int64_t bergy_data_file_content_offset(const bergy_data_file *file);
BERGY_API int64_t bergy_data_file_content_size_bytes(const bergy_data_file *file);

BERGY_END_DECLS

#endif
