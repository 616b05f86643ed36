/* One task's rows: filtered, without the deleted ones, and in the scan's columns. */
#ifndef BG_SCAN_READ_TASK_READER_H
#define BG_SCAN_READ_TASK_READER_H

#include "scan/deletes/cache.h"
#include "scan/read/file_reader.h"
#include "scan/read/metrics_check.h"
#include "scan/read/projection.h"

/* What all the tasks of one read have in common. It outlives their readers. */
struct bg_read_setup {
    const struct bg_plan *plan;
    struct bg_scan_columns columns;
    struct bg_delete_cache *deletes;
    size_t batch_rows;
    size_t threads;
    bergy_layout layout;
    bool checks_rows;
    struct bg_read_counts *counts; /* May be NULL. */
};

/* Threads may share one, each with a part of its own from `file`. */
struct bg_task_reader {
    struct bg_ref ref;
    struct bg_file_reader file;
    const struct bg_read_setup *setup;
    const struct bg_task *task;
    struct bg_read_request request;
    struct bg_arena arena;
    const struct bg_filter *computed; /* What is left to test after the file's reader. */
    struct bg_roaring deleted;
    /* For the rows that it gives, and for the keys that it looks up. */
    struct bg_metrics_check given, judged;
    const struct bg_key_deletes *keys[BG_SCOPE_COUNT];
};

/* Opens the file and loads its deletes. Release the result through its `ref`. */
BG_NODISCARD bergy_status bg_task_reader_open(const struct bg_read_setup *setup,
                                              const struct bg_task *task,
                                              struct bg_task_reader **out, bergy_error *err);

/* Fills the zeroed `batch` from a part. It stays zeroed at the part's end, and after a failure. */
BG_NODISCARD bergy_status bg_task_reader_next(const struct bg_task_reader *reader,
                                              struct bg_source *part, struct bg_column *batch,
                                              bergy_error *err);

#endif
