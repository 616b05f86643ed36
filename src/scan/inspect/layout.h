/*
 * The columns of the metadata tables. A column's field id says what it holds, so that any selection
 * of columns, at any depth, can be filled without computing the others.
 */
#ifndef BG_INSPECT_LAYOUT_H
#define BG_INSPECT_LAYOUT_H

#include "metadata/table_metadata.h"

/* Far above the table's own ids, which `position_deletes` keeps in its `row`. */
enum bg_cell {
    BG_CELL_END = 0,
    BG_CELL_FIRST = 2000000000,
    /* Of a snapshot, a ref or a line of a log. */
    BG_CELL_COMMITTED_AT,
    BG_CELL_MADE_CURRENT_AT,
    BG_CELL_TIMESTAMP,
    BG_CELL_SNAPSHOT_ID,
    BG_CELL_PARENT_ID,
    BG_CELL_OPERATION,
    BG_CELL_MANIFEST_LIST,
    BG_CELL_SUMMARY,
    BG_CELL_IS_CURRENT_ANCESTOR,
    BG_CELL_METADATA_FILE,
    BG_CELL_LATEST_SNAPSHOT_ID,
    BG_CELL_LATEST_SCHEMA_ID,
    BG_CELL_LATEST_SEQUENCE_NUMBER,
    BG_CELL_REF_NAME,
    BG_CELL_REF_TYPE,
    BG_CELL_MAX_REF_AGE,
    BG_CELL_MIN_SNAPSHOTS,
    BG_CELL_MAX_SNAPSHOT_AGE,
    /* Of a manifest. */
    BG_CELL_MANIFEST_CONTENT,
    BG_CELL_MANIFEST_PATH,
    BG_CELL_MANIFEST_LENGTH,
    BG_CELL_MANIFEST_SPEC_ID,
    BG_CELL_ADDED_SNAPSHOT_ID,
    BG_CELL_EXISTING_DATA_FILES, /* These six go by bg_manifest_content, then bg_entry_status. */
    BG_CELL_ADDED_DATA_FILES,
    BG_CELL_DELETED_DATA_FILES,
    BG_CELL_EXISTING_DELETE_FILES,
    BG_CELL_ADDED_DELETE_FILES,
    BG_CELL_DELETED_DELETE_FILES,
    BG_CELL_SUMMARIES,
    BG_CELL_CONTAINS_NULL,
    BG_CELL_CONTAINS_NAN,
    BG_CELL_SUMMARY_LOWER,
    BG_CELL_SUMMARY_UPPER,
    BG_CELL_REFERENCE_SNAPSHOT_ID,
    BG_CELL_MANIFEST_KEY,
    /* Of a partition. */
    BG_CELL_DATA_RECORDS, /* These six go by bg_content. */
    BG_CELL_DATA_FILES,
    BG_CELL_POSITION_RECORDS,
    BG_CELL_POSITION_FILES,
    BG_CELL_EQUALITY_RECORDS,
    BG_CELL_EQUALITY_FILES,
    BG_CELL_DATA_BYTES,
    BG_CELL_UPDATED_AT,
    BG_CELL_UPDATED_SNAPSHOT_ID,
    /* Of a position delete. */
    BG_CELL_TARGET_PATH,
    BG_CELL_POSITION,
    BG_CELL_ROW,
    /* Of an entry and its file. */
    BG_CELL_STATUS,
    BG_CELL_SEQUENCE_NUMBER,
    BG_CELL_FILE_SEQUENCE_NUMBER,
    BG_CELL_DATA_FILE,
    BG_CELL_CONTENT,
    BG_CELL_FILE_PATH,
    BG_CELL_DELETE_FILE_PATH,
    BG_CELL_FORMAT,
    BG_CELL_FORMAT_CODE,
    BG_CELL_SPEC_ID,
    BG_CELL_PARTITION,
    BG_CELL_RECORD_COUNT,
    BG_CELL_FILE_SIZE,
    BG_CELL_FILE_KEY,
    BG_CELL_SPLIT_OFFSETS,
    BG_CELL_EQUALITY_IDS,
    BG_CELL_SORT_ORDER_ID,
    BG_CELL_CONTENT_OFFSET,
    BG_CELL_CONTENT_SIZE,
    BG_CELL_COLUMN_SIZES, /* These six go by bg_metric. */
    BG_CELL_VALUE_COUNTS,
    BG_CELL_NULL_COUNTS,
    BG_CELL_NAN_COUNTS,
    BG_CELL_LOWER_BOUNDS,
    BG_CELL_UPPER_BOUNDS,
    BG_CELL_READABLE_METRICS,
    BG_CELL_LAST = BG_CELL_READABLE_METRICS
};

enum bg_metric {
    BG_METRIC_SIZE,
    BG_METRIC_VALUES,
    BG_METRIC_NULLS,
    BG_METRIC_NANS,
    BG_METRIC_LOWER,
    BG_METRIC_UPPER,
    BG_METRIC_COUNT
};

/* Each of the table's columns has this many ids in `readable_metrics`: one a metric, then its own.
 */
#define BG_READABLE_IDS (BG_METRIC_COUNT + 1)

struct bg_layout {
    const struct bg_type *partition; /* With the table's ids. The column's follow BG_CELL_LAST. */
    int32_t first_readable_id;
    const bergy_schema *schema;
};

/* The columns of each table, up to BG_CELL_END. */
extern const enum bg_cell bg_snapshot_cells[], bg_history_cells[], bg_metadata_log_cells[],
    bg_ref_cells[], bg_manifest_cells[], bg_all_manifest_cells[], bg_partition_cells[],
    bg_entry_cells[], bg_file_cells[], bg_position_cells[];

/* `partition` is the struct of the partition fields to show. */
BG_NODISCARD bergy_status bg_layout_new(const struct bg_metadata *metadata,
                                        const enum bg_cell *cells, const struct bg_type *partition,
                                        struct bg_arena *arena, struct bg_layout *out,
                                        bergy_error *err);

#endif
