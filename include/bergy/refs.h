/**
 * History: branches, tags, rollback, fast-forward, cherry-pick and revert. bergy_table_ref_at()
 * lists refs.
 *
 * Each call is one step of a transaction, and keeps nothing that it is given. A ref or snapshot
 * that does not exist is BERGY_NOT_FOUND, and a change that breaks a rule BERGY_INVALID. If another
 * writer moves the same ref meanwhile, the commit is BERGY_CONFLICT.
 */
#ifndef BERGY_REFS_H
#define BERGY_REFS_H

#include "bergy/transaction.h"

BERGY_BEGIN_DECLS

/**
 * Gives the id that a user's text stands for: a snapshot's id, or the name of a branch or tag. A
 * number is an id, unless the table has no such snapshot and does have a ref of that name. Whether
 * the table has the id is left to the call that takes it. This one is no step of a transaction.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_resolve_snapshot(const bergy_table *table,
                                                                    const char *name,
                                                                    int64_t *snapshot_id,
                                                                    bergy_error *err);

/**
 * Creates a branch or a tag. A `snapshot_id` of 0 or BERGY_NO_SNAPSHOT is the head of `main`, which
 * itself is never a tag.
 *
 * @param replace If the name is taken by a ref of the same kind, moves it to any snapshot, and does
 *                not fail with BERGY_EXISTS. A retention setting of 0 then stays as it was, and
 *                one of -1 is removed.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_set_ref(bergy_transaction *transaction,
                                                                 const bergy_ref *ref, bool replace,
                                                                 bergy_error *err);

/** Removes a ref of the given kind, other than `main`. Its snapshots stay until they expire. */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_remove_ref(bergy_transaction *transaction,
                                                                    const char *name, bool is_tag,
                                                                    bergy_error *err);

/**
 * Moves a branch back to one of its ancestors. For any other, see bergy_transaction_set_ref().
 *
 * @param branch NULL is `main`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_rollback(bergy_transaction *transaction,
                                                                  const char *branch,
                                                                  int64_t snapshot_id,
                                                                  bergy_error *err);

/**
 * Moves a branch back to its latest ancestor that was made at or before `timestamp_ms`.
 *
 * @param branch NULL is `main`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_rollback_to_time(
    bergy_transaction *transaction, const char *branch, int64_t timestamp_ms, bergy_error *err);

/**
 * Moves a branch, or creates it, at the ref `to`, which must descend from the branch's head.
 *
 * @param branch NULL is `main`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_fast_forward(
    bergy_transaction *transaction, const char *branch, const char *to, bergy_error *err);

/**
 * Brings one snapshot's change to a branch. If its parent is the head, the branch moves to it.
 * Otherwise it is made again, with `source-snapshot-id` and `published-wap-id` in its summary. An
 * append, or an overwrite of partitions that have not changed since, shares its files. Any other
 * snapshot's rows are deleted and inserted again, wherever the branch now stores them.
 *
 * @param options Of these, `branch`, `snapshot_properties` and `report` count. May be NULL.
 * @return BERGY_EXISTS if the branch has the snapshot, a pick of it, or its `wap.id` already;
 *         BERGY_CONFLICT if the branch has changed the same partitions or rows.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_transaction_cherry_pick(bergy_transaction *transaction, int64_t snapshot_id,
                              const bergy_change_options *options, bergy_error *err);

/**
 * Undoes one of a branch's snapshots by a new one, and keeps those after it: the rows that it
 * inserted are deleted, and those that it deleted come back, with their row ids. The new snapshot
 * has `reverted-snapshot-id` in its summary. At the commit, only another writer's changes that may
 * concern those rows or their files are a conflict.
 *
 * @param options Of these, `branch`, `snapshot_properties` and `report` count. May be NULL.
 * @return BERGY_CONFLICT if a later commit has changed the same rows; BERGY_EXISTS if it has been
 *         reverted already; BERGY_INVALID if it is no ancestor of the branch's head, or snapshots
 *         that are needed have expired.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_revert(bergy_transaction *transaction,
                                                                int64_t snapshot_id,
                                                                const bergy_change_options *options,
                                                                bergy_error *err);

BERGY_END_DECLS

#endif
