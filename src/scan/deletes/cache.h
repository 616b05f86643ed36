/*
 * The delete files of some tasks. Each is read once, when the first task needs it, and forgotten
 * when the last is done. Threads may share the cache.
 */
#ifndef BG_SCAN_DELETES_CACHE_H
#define BG_SCAN_DELETES_CACHE_H

#include "scan/deletes/equality.h"

struct bg_delete_cache;

/* Borrows the plan and the tasks. */
BG_NODISCARD bergy_status bg_delete_cache_new(const struct bg_plan *plan,
                                              const struct bg_task *tasks, size_t task_count,
                                              struct bg_delete_cache **out, bergy_error *err);

/* Adds the positions that delete files remove from the task's file. Once for each task. */
BG_NODISCARD bergy_status bg_delete_cache_positions(struct bg_delete_cache *cache,
                                                    const struct bg_task *task,
                                                    struct bg_roaring *out, bergy_error *err);

/*
 * Bounds the memory that equality deletes take. Call it before any is loaded. With `checks_rows`,
 * keys that the cache reads from a data file are checked against its metrics.
 */
void bg_delete_cache_limit(struct bg_delete_cache *cache, uint64_t budget_bytes, bool checks_rows);

/*
 * Lends the equality deletes of one of a task's scopes, until bg_delete_cache_done. If they do not
 * fit the budget, `*out` is NULL and the rows that they delete are added to `positions` instead.
 * Once for each scope of each task, which must be one of the cache's own.
 */
BG_NODISCARD bergy_status bg_delete_cache_keys(struct bg_delete_cache *cache,
                                               const struct bg_task *task, int scope,
                                               const struct bg_key_deletes **out,
                                               struct bg_roaring *positions, bergy_error *err);

/* Says that a task has no more use for its equality deletes. */
void bg_delete_cache_done(struct bg_delete_cache *cache, const struct bg_task *task);

/* Accepts NULL. */
void bg_delete_cache_free(struct bg_delete_cache *cache);

#endif
