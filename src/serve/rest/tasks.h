/* A plan's tasks as the spec's ScanTasks. */
#ifndef BG_SERVE_TASKS_H
#define BG_SERVE_TASKS_H

#include "scan/plan/plan.h"

struct bg_task_page {
    const struct bg_plan *plan;
    const struct bg_json *filter;   /* The request's, which is each task's residual. May be NULL. */
    const struct bg_keyset *fields; /* The int32_t ids of the columns whose metrics are wanted. */
    size_t start;
    size_t end; /* Set by the call: the first task that found no room. */
};

/* Adds "file-scan-tasks" and "delete-files" to an open object. It takes at least one task. */
BG_NODISCARD bergy_status bg_task_page_put(struct bg_buf *out, struct bg_task_page *page,
                                           bergy_error *err);

#endif
