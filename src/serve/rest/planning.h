/* Planning a scan as a PlanTableScanRequest asks. */
#ifndef BG_SERVE_PLANNING_H
#define BG_SERVE_PLANNING_H

#include "serve/request.h"
#include "table/read/scan.h"

/* It never changes, and threads may share it. */
struct bg_served_plan {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_plan *plan;
    const struct bg_json *asked; /* The request. */
    struct bg_keyset fields;     /* As in struct bg_task_page. */
};

/*
 * `asked` is copied. `head_id` is the snapshot that stands for the table's current one, so that a
 * plan can be made again; or 0 for the one that is current now.
 */
BG_NODISCARD bergy_status bg_served_plan_new(struct bg_request *request,
                                             const struct bg_json *asked, int64_t head_id,
                                             struct bg_served_plan **out, bergy_error *err);

#endif
