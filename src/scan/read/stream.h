/* Tasks to batches: decoded on many threads, and delivered in order with bounded memory. */
#ifndef BG_SCAN_READ_STREAM_H
#define BG_SCAN_READ_STREAM_H

#include "format/read.h"
#include "scan/plan/plan.h"

struct bg_stream_options {
    /* Columns of the plan's schema, and metadata columns. It must outlive the source. */
    const struct bg_type *type;
    const bergy_runtime *runtime; /* Resolved; copied. */
    bool has_limit;
    uint64_t limit;
    size_t batch_rows;   /* 0 for BG_BATCH_ROWS. */
    bool keeps_all;      /* The caller keeps every batch, so reading may run far ahead. */
    bergy_layout layout; /* Set only if it exports the batches so, and does nothing else. */
    bool checks_rows;    /* Against the files' metrics: see bg_plan_load_metrics. */
    struct bg_read_counts *counts; /* May be NULL. */
};

/* Retains the plan and copies the tasks, whose pointers must outlive the source. */
BG_NODISCARD bergy_status bg_stream_open(const struct bg_plan *plan, const struct bg_task *tasks,
                                         size_t task_count, const struct bg_stream_options *options,
                                         struct bg_source **out, bergy_error *err);

/* The index, among those tasks, of the one that the source's last batch came from. */
size_t bg_stream_last_task(const struct bg_source *source);

#endif
