/* The columns' metrics of a few files of a plan, which has left them out to save memory. */
#ifndef BG_RECALL_H
#define BG_RECALL_H

#include "scan/plan.h"

/*
 * Reads the manifests again, and gives the tasks' data and delete files their metrics, so that a
 * rewrite can check their rows. No other thread may be using the plan, and it must still have the
 * filter that it was filled with. `runtime` is resolved.
 */
BG_NODISCARD bergy_status bg_plan_recall_metrics(struct bg_plan *plan, const struct bg_task *tasks,
                                                 size_t task_count, const bergy_runtime *runtime,
                                                 bergy_error *err);

#endif
