/*
 * Turning equality deletes into positions, in bounded memory. Each file is read once, however many
 * keys there are.
 */
#ifndef BG_SCAN_DELETES_MATCHES_H
#define BG_SCAN_DELETES_MATCHES_H

#include "scan/plan/plan.h"

/*
 * Gets a deleted row, and the sequence number of the earliest delete that removes it. Rows come in
 * any order. One may come again: with the same number, or for other key columns or another scope.
 */
typedef bergy_status bg_match_visitor(void *context, size_t task, uint64_t position,
                                      int64_t sequence_number, bergy_error *err);

struct bg_matching {
    const struct bg_plan *plan;
    const struct bg_task *tasks;
    size_t task_count;
    const struct bg_delete_group *only; /* If set, the tasks' other deletes are passed over. */
    size_t budget_bytes;
    bool checks_rows;             /* The keys, against their files' metrics. */
    const bergy_runtime *runtime; /* May be NULL. Its callback can cancel. */
    bg_match_visitor *visit;
    void *context;
};

/* Works on the caller's thread. It may leave out rows that fail their task's residual. */
BG_NODISCARD bergy_status bg_match_key_deletes(const struct bg_matching *matching,
                                               bergy_error *err);

#endif
