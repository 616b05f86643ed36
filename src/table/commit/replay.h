/* A transaction on its way into the table, and moving it on top of others' commits. */
#ifndef BG_TABLE_COMMIT_REPLAY_H
#define BG_TABLE_COMMIT_REPLAY_H

#include "catalog/owner/intent.h"
#include "catalog/retry.h"
#include "table/commit/transaction.h"

struct bg_commit {
    bergy_transaction *transaction;
    struct bg_step *steps;
    size_t step_count;
    struct bg_backoff retry, status_check;
    struct bg_table_state base;          /* What the transaction's updates now stand on. */
    struct bg_requirements guards;       /* The requirements that must still hold of that base. */
    struct bg_requirements requirements; /* Of the present attempt. */
    struct bg_intent intent; /* Keeps cleanups from deleting the files of the present attempt. */
    bergy_table *result;
    /* Set while a commit of ours may be in the table, so that no file may be deleted. */
    bool may_have_landed;
    bool is_alone; /* No other table is in the commit, so it may turn out to be a repeat. */
};

BG_NODISCARD bergy_status bg_commit_collect_guards(struct bg_commit *commit, bergy_error *err);

BG_NODISCARD bergy_status bg_commit_reload(const struct bg_commit *commit,
                                           struct bg_table_state *out, bergy_error *err);

/* Ids are random, so a table that has one of our snapshots, or our new UUID, has our commit. */
bool bg_commit_is_in(const struct bg_commit *commit, const struct bg_metadata *metadata);

/*
 * Loads the table, and either finds our commit or all its keys in it, which fills the result, or
 * moves the transaction on top of it.
 */
BG_NODISCARD bergy_status bg_commit_catch_up(struct bg_commit *commit, bool may_replay,
                                             bergy_error *err);

/* Whether any of the updates makes or moves a branch. */
static inline bool bg_moves_branch(const struct bg_updates *updates)
{
    bool moves = false;
    for (size_t i = 0; i < bg_updates_count(updates); i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        moves |= update->action == BG_SET_REF && !update->ref->is_tag;
    }
    return moves;
}

#endif
