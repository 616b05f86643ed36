/* From the public scan options to a plan. */
#ifndef BG_TABLE_READ_SCAN_H
#define BG_TABLE_READ_SCAN_H

#include "bergy/scan.h"
#include "io/io.h"
#include "scan/read/read_schema.h"
#include "table/table.h"

#define BG_MAX_BATCH_ROWS ((uint64_t)1 << 24)

struct bergy_plan {
    struct bg_plan *plan; /* This struct lives in its arena. */
    const bergy_schema *schema;
    /* NULL unless `schema` and `stream.type` are of a read schema. */
    const struct bg_read_schema *read_schema;
    bergy_runtime runtime;
    struct bg_stream_options stream;
    bergy_layout layout;
    struct bg_io_counts planning; /* What was read to make it. */
};

/*
 * Takes in the options, chooses the snapshot and the schema, and binds the filter and the columns,
 * but finds no tasks. `options` gets a full copy of `given`. `spans_history` is for rows of many
 * snapshots.
 */
BG_NODISCARD bergy_status bg_scan_prepare(const bergy_table *table, const bergy_scan_options *given,
                                          bool spans_history, bergy_scan_options *options,
                                          bergy_plan **out, bergy_error *err);

/* Sets the columns that a new plan returns. */
BG_NODISCARD bergy_status bg_choose_columns(bergy_plan *handle, const char *const *columns,
                                            size_t count, bool ignore_case, bergy_error *err);

/* Fills the empty `out` with the plan's tasks of these numbers, or with all if `tasks` is NULL. */
BG_NODISCARD bergy_status bg_choose_tasks(const struct bg_plan *plan, const size_t *tasks,
                                          size_t task_count, struct bg_buf *out, bergy_error *err);

/* Starts to read all of the plan's rows. The plan must outlive the source. */
BG_NODISCARD bergy_status bg_plan_open_rows(const bergy_plan *plan, struct bg_source **out,
                                            bergy_error *err);

#endif
