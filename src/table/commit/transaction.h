/*
 * Inside a transaction: its steps, and the metadata that they lead to.
 *
 * There are two kinds of step. Fixed updates, such as a new schema, hold only while what they touch
 * is as it was when the transaction began. A change, such as an append, has its snapshot made anew
 * on each attempt to commit. Each step's updates are applied once, to the result of the step
 * before.
 */
#ifndef BG_TABLE_COMMIT_TRANSACTION_H
#define BG_TABLE_COMMIT_TRANSACTION_H

#include "bergy/transaction.h"
#include "io/kept.h"
#include "metadata/update/requirement.h"
#include "table/commit/ledger.h"
#include "table/snapshot/change.h"
#include "table/snapshot/manifests.h"
#include "table/table.h"

struct bg_step {
    struct bg_updates updates; /* Empty for a change. */
    struct bg_change *change;  /* Owned; NULL for fixed updates. */
    /*
     * The metadata that the step first led to. Its schemas and specs stay valid, but its lists of
     * snapshots do not.
     */
    const struct bg_metadata *layout;
    /* The table before the step, for undoing it. NULL once the call that made it has returned. */
    bergy_table *before;
    /* The table that the change was last checked against, retained; NULL for the origin. */
    struct bg_metadata *checked;
    bool is_outdated; /* The files that the change removes or targets may have changed. */
    bool is_keyed;    /* It was made by a write that has a `once` key. */
};

struct bergy_transaction {
    struct bg_arena arena;
    bergy_runtime runtime;
    uint64_t default_retries;
    bool no_retries;
    bergy_table *origin; /* As it began; for a new table, as it was staged. */
    bergy_table *view;   /* After the steps so far, and read-only. */
    bool creates;
    bool found_files; /* The new table's folder held files before the table wrote any. */
    bool is_over, has_committed;
    bool has_placeholder; /* A step's snapshot is yet to be made, by a replay. */
    /* Row ids from this one on are given by the steps, and a replay may change them. */
    int64_t first_own_row_id;
    bool was_repeat; /* The commit found that another writer had used all its keys. */
    /* A step has checked the rows of every branch, so a new one is a conflict. */
    bool refuses_new_branches;
    size_t depth;              /* How many public calls are under way, one within another. */
    struct bg_buf steps;       /* struct bg_step */
    struct bg_updates updates; /* Of all the steps. */
    /* Requirements on the origin, besides those that the updates imply. */
    struct bg_requirements guards;
    struct bg_ledger ledger;
    struct bg_kept_inputs manifests; /* Planning, and each attempt, go through the same ones. */
};

/*
 * The table after the steps so far. Its snapshots and refs last until the public call returns, and
 * all else that it holds as long as the transaction.
 */
static inline const struct bg_metadata *bg_transaction_metadata(
    const bergy_transaction *transaction)
{
    return transaction->view->state.metadata;
}

/* What the updates are applied to: NULL for a new table. */
static inline const struct bg_metadata *bg_transaction_base(const bergy_transaction *transaction)
{
    return transaction->creates ? NULL : transaction->origin->state.metadata;
}

/* Whether a step has made the snapshot, which a replay may then give other numbers. */
static inline bool bg_transaction_made(const bergy_transaction *transaction, int64_t snapshot_id)
{
    return bg_metadata_snapshot(transaction->origin->state.metadata, snapshot_id) == NULL;
}

/* For making a snapshot of the transaction's on `metadata`. It has no arena or snapshot id yet. */
static inline struct bg_attempt bg_transaction_attempt(bergy_transaction *transaction, bergy_io *io,
                                                       const struct bg_metadata *metadata)
{
    return (struct bg_attempt){ io, metadata, &transaction->runtime, &transaction->ledger,
                                .kept = &transaction->manifests };
}

/* Whether the head that `branch` had when the transaction began has since expired. */
bool bg_transaction_start_has_expired(const bergy_transaction *transaction, const char *branch);

/* Fails if the transaction is over. */
BG_NODISCARD bergy_status bg_transaction_check_open(const bergy_transaction *transaction,
                                                    bergy_error *err);

/* A point to return to, so that a public call of several steps does all of them or none. */
struct bg_savepoint {
    size_t step_count, update_count, guards_len, ledger_count;
};

/* Starts a public call. Fails if the transaction is over. Always follow it with the next one. */
BG_NODISCARD bergy_status bg_transaction_enter(bergy_transaction *transaction,
                                               struct bg_savepoint *out, bergy_error *err);

/*
 * Ends a public call. Unless `status` is BERGY_OK, undoes its steps and deletes its files. Returns
 * `status`.
 */
bergy_status bg_transaction_leave(bergy_transaction *transaction, const struct bg_savepoint *start,
                                  bergy_status status);

/* Marks the steps since `start` as those of a write that has a `once` key. */
void bg_transaction_mark_keyed(bergy_transaction *transaction, const struct bg_savepoint *start);

/* Adds a step of fixed updates. */
BG_NODISCARD bergy_status bg_transaction_add_updates(bergy_transaction *transaction,
                                                     const struct bg_updates *updates,
                                                     bergy_error *err);

/* Makes the change's snapshot. On success it has moved into the transaction, and is left zeroed. */
BG_NODISCARD bergy_status bg_transaction_add_change(bergy_transaction *transaction,
                                                    struct bg_change *change, bergy_error *err);

#endif
