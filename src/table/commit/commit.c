/* Committing transactions: replaying them on the latest tables until the catalog takes them. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "base/clock.h"
#include "base/invariant.h"
#include "base/options.h"
#include "base/properties.h"
#include "catalog/lost_lock.h"
#include "catalog/owner/heads.h"
#include "catalog/owner/lifecycle.h"
#include "table/commit/admit.h"
#include "table/commit/repeat.h"
#include "table/commit/replay.h"
#include "table/commit/send.h"

/* A negative setting counts as 0, as it does in PyIceberg, which lets a table have one. */
static bergy_status read_backoff(bergy_properties properties, const char *const keys[4],
                                 struct bg_backoff *out, bergy_error *err)
{
    int64_t *values[] = { &out->retries, &out->wait_ms, &out->max_wait_ms, &out->total_ms };
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < BG_COUNT(values) && rc == BERGY_OK; i++) {
        rc = bg_property_int(properties, keys[i], INT32_MIN, INT64_MAX / 4, values[i], err);
        *values[i] = BG_MAX(*values[i], 0);
    }
    return rc;
}

/*
 * The settings come from the table after the transaction. So a bad value is refused when it is set,
 * and a transaction that mends one can commit.
 */
static bergy_status read_retry_policy(const bergy_transaction *transaction, struct bg_backoff *out,
                                      bergy_error *err)
{
    static const char *const keys[] = { "commit.retry.num-retries", "commit.retry.min-wait-ms",
                                        "commit.retry.max-wait-ms",
                                        "commit.retry.total-timeout-ms" };
    *out = (struct bg_backoff){ (int64_t)transaction->default_retries, 100, 60000, 1800000 };
    bergy_status rc =
        read_backoff(bg_transaction_metadata(transaction)->properties, keys, out, err);
    out->retries = transaction->no_retries ? 0 : out->retries;
    return rc;
}

static bergy_status read_policies(struct bg_commit *commit, bergy_error *err)
{
    static const char *const check[] = { "commit.status-check.num-retries",
                                         "commit.status-check.min-wait-ms",
                                         "commit.status-check.max-wait-ms",
                                         "commit.status-check.total-timeout-ms" };
    bergy_properties properties = bg_transaction_metadata(commit->transaction)->properties;
    commit->status_check = (struct bg_backoff){ 3, 1000, 60000, 1800000 };
    bergy_status rc = read_retry_policy(commit->transaction, &commit->retry, err);
    return rc == BERGY_OK ? read_backoff(properties, check, &commit->status_check, err) : rc;
}

bergy_status bergy_table_wait_to_restart(const bergy_table *table,
                                         const bergy_transaction_options *options,
                                         uint64_t restarts, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table));
    bergy_transaction *transaction = NULL;
    struct bg_backoff backoff;
    bergy_status rc;

    BG_TRY(bergy_transaction_begin(table, options, &transaction, err));
    BG_TRY(read_retry_policy(transaction, &backoff, err));
    for (uint64_t i = 0; i < restarts && bg_backoff_allows(&backoff); i++) {
        bg_backoff_spend(&backoff, BG_MIN(backoff.wait_ms, backoff.max_wait_ms));
    }
    rc = bg_backoff_allows(&backoff)
             ? bg_backoff_wait(&backoff, &transaction->runtime, err)
             : bg_fail(err, BERGY_LIMIT, "the table's commit.retry settings allow no further try");
done:
    bergy_transaction_free(transaction);
    return rc;
}

/* Finding our commit proves that it landed; not finding it proves nothing. */
static void look_for_commit(struct bg_commit *commit)
{
    for (;;) {
        struct bg_table_state latest = { 0 };
        if (bg_commit_reload(commit, &latest, NULL) == BERGY_OK &&
            bg_commit_is_in(commit, latest.metadata)) {
            commit->result->state = latest;
            return;
        }
        bg_table_state_dispose(&latest);
        if (!bg_backoff_allows(&commit->status_check) ||
            bg_backoff_wait(&commit->status_check, &commit->transaction->runtime, NULL) !=
                BERGY_OK) {
            return;
        }
    }
}

/* Adds requirements for what the changes were checked against, even if no update touches it. */
static void require_as_checked(const struct bg_commit *commit, struct bg_requirements *out)
{
    for (size_t i = 0; i < commit->step_count; i++) {
        const struct bg_change *change = commit->steps[i].change;
        if (change != NULL && change->is_idle) {
            bg_require_ref(out, commit->base.metadata, change->branch);
        }
    }
    /* A branch's files suit only the schema that they were checked against. */
    if (bg_moves_branch(&commit->transaction->updates)) {
        bg_require_current_schema(out, commit->base.metadata);
    }
}

/* Commits that land together or not at all. The first one's retry settings count. */
struct batch {
    struct bg_commit *commits;
    struct bg_table_change *changes;
    size_t count;
    bool is_accepted;
    struct bg_turn turn; /* At the first table. */
};

static bergy_status describe_change(struct bg_commit *commit, bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    struct bg_requirements *requirements = &commit->requirements;
    bergy_status rc;

    bg_requirements_dispose(requirements);
    BG_TRY(bg_runtime_report(&transaction->runtime, &(bergy_progress){ 0 }, err));
    BG_TRY(bg_admit_attempt(commit, err));
    bg_require_for_updates(requirements, commit->base.metadata, &transaction->updates);
    if (!transaction->creates) {
        bg_requirements_extend(requirements, &transaction->guards);
        require_as_checked(commit, requirements);
    }
    BG_TRY(bg_buf_status(&requirements->items, err));
done:
    return rc;
}

static bool has_landed(const struct batch *batch)
{
    bool landed = batch->is_accepted;
    for (size_t i = 0; i < batch->count; i++) {
        landed |= batch->commits[i].result->state.metadata != NULL;
    }
    return landed;
}

static bergy_status catch_all_up(void *context, bergy_error *err)
{
    struct batch *batch = context;
    int64_t start_ms = bg_now_ms();
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->count && rc == BERGY_OK && !has_landed(batch); i++) {
        const bergy_transaction *transaction = batch->commits[i].transaction;
        bool is_empty = transaction->steps.len == 0 && transaction->guards.items.len == 0;
        if (!transaction->creates && (!is_empty || batch->count > 1)) {
            rc = bg_commit_catch_up(&batch->commits[i], true, err);
            rc = bg_blame_one_of(batch->count, transaction->origin->name, rc, err);
        }
    }
    batch->turn.work_ms = bg_now_ms() - start_ms;
    return rc;
}

/* Where other commits are waiting for their turns, this one goes to the back of the queue. */
static bergy_status describe_changes(struct batch *batch, bergy_error *err)
{
    struct bg_commit *first = batch->commits;
    bergy_status rc;

    BG_TRY(describe_change(first, err));
    if (first->intent.saw_queue && !batch->turn.is_taken) {
        BG_TRY(bg_turn_take(&batch->turn, &first->transaction->runtime, err));
        BG_TRY(catch_all_up(batch, err));
        BG_TRY(has_landed(batch) ? BERGY_OK : describe_change(first, err));
    }
    for (size_t i = 1; i < batch->count && !has_landed(batch); i++) {
        BG_TRY(describe_change(&batch->commits[i], err));
    }
done:
    /* A conflict that catching up has found is a real one, which no retry would mend. */
    first->retry.retries = rc == BERGY_CONFLICT ? 0 : first->retry.retries;
    return rc;
}

static bergy_status attempt(void *context, bool *lost_swap, bergy_error *err)
{
    struct batch *batch = context;
    bergy_transaction *first = batch->commits->transaction;
    bergy_status rc = BERGY_OK;

    BG_TRY(has_landed(batch) || *lost_swap ? BERGY_OK : describe_changes(batch, err));
    if (has_landed(batch)) {
        return BERGY_OK;
    }
    rc = bg_tables_send(first->origin->catalog, batch->changes, batch->count, &first->runtime,
                        &first->ledger, lost_swap, err);
    /*
     * A copy's relocation cannot be sent again as it is, since it was made from one particular
     * version.
     */
    *lost_swap = *lost_swap && !bg_state_is_copy(&batch->commits->base);
    batch->is_accepted = rc == BERGY_OK;
    /* A conflict may be with our own commit, if something on the way sent it twice. */
    for (size_t i = 0; i < batch->count; i++) {
        batch->commits[i].may_have_landed =
            rc == BERGY_COMMIT_UNKNOWN || rc == BERGY_CONFLICT || rc == BERGY_EXISTS;
    }
done:
    return rc;
}

/*
 * After a failure, looks whether the commit landed all the same. If the table cannot be loaded, the
 * outcome is unknown and the files stay, since the refusal may have been caused by our own first
 * try.
 */
static bergy_status look_back(struct batch *batch, bergy_status failure, bergy_error *err)
{
    if (bg_commit_lost_its_lock(failure, err)) {
        return failure;
    }
    for (size_t i = 0; i < batch->count && !has_landed(batch); i++) {
        struct bg_commit *commit = &batch->commits[i];
        if (failure == BERGY_COMMIT_UNKNOWN) {
            look_for_commit(commit);
        } else if (commit->may_have_landed &&
                   bg_is_inconclusive(bg_commit_catch_up(commit, false, NULL))) {
            bg_error_append(err, "; the commit may have landed all the same");
            return bg_error_recast(err, failure, failure, BERGY_COMMIT_UNKNOWN);
        }
    }
    return failure;
}

static bergy_status run_attempts(struct batch *batch, bergy_error *err)
{
    struct bg_commit *first = batch->commits;
    const struct bg_table_state *origin = &first->transaction->origin->state;
    struct bg_retry retry = {
        attempt, batch, catch_all_up, &first->retry, &first->transaction->runtime, &batch->turn
    };
    bergy_error own;
    bergy_status rc;

    err = err != NULL ? err : &own;
    batch->turn = (struct bg_turn){ .io = origin->io, .folder = origin->metadata->location };
    /* There is nothing to catch up with for a table that is not there yet. */
    if (batch->count == 1 && first->transaction->creates) {
        retry.catch_up = NULL;
        retry.turn = NULL;
    }
    BG_TRY(catch_all_up(batch, err));
    BG_TRY(bg_retry_commit(&retry, err));
done:
    bg_turn_end(&batch->turn);
    rc = look_back(batch, rc, err);
    /*
     * If the commit was only found afterwards, any attempt may be the one that landed, so no file
     * may be deleted.
     */
    for (size_t i = 0; i < batch->count && has_landed(batch); i++) {
        batch->commits[i].may_have_landed = !batch->is_accepted && !first->transaction->was_repeat;
    }
    return has_landed(batch) ? BERGY_OK : rc;
}

static bergy_status start_commit(struct bg_commit *commit, bergy_transaction *transaction,
                                 struct bg_table_change *change, bergy_error *err)
{
    const bergy_table *origin = transaction->origin;
    bergy_status rc;

    BG_TRY(bg_transaction_check_open(transaction, err));
    transaction->is_over = true;
    *commit = (struct bg_commit){
        .transaction = transaction,
        .steps = BG_BUF_ITEMS(&transaction->steps, struct bg_step),
        .step_count = BG_BUF_COUNT(&transaction->steps, struct bg_step),
        .base = { bg_metadata_retain(bg_transaction_base(transaction)),
                  bergy_io_retain(origin->state.io) },
    };
    BG_TRY(read_policies(commit, err));
    BG_TRY(bg_updates_count(&transaction->updates) > 0 ? bg_admit_transaction(transaction, err)
                                                       : BERGY_OK);
    BG_TRY(bg_table_new_version(origin, &commit->result, err));
    BG_TRY(transaction->creates ? BERGY_OK : bg_commit_collect_guards(commit, err));
    *change = (struct bg_table_change){ origin->name, &commit->base, &commit->requirements,
                                        &transaction->updates, &commit->result->state };
done:
    return rc;
}

/* For a transaction with nothing to send: checks that what it read still needs no change. */
static bergy_status check_unchanged(struct batch *batch, bergy_error *err)
{
    bergy_status rc = catch_all_up(batch, err);

    for (size_t i = 0; i < batch->count && rc == BERGY_OK; i++) {
        struct bg_commit *commit = &batch->commits[i];
        rc = bg_commit_reload(commit, &commit->result->state, err);
    }
    return rc;
}

/* Writes the heads and records that a landed commit leaves in its tables' folders. */
static bergy_status finish_landed(struct batch *batch, bergy_error *err)
{
    bergy_catalog *catalog = batch->commits->transaction->origin->catalog;
    bergy_status rc;

    BG_TRY(bg_tables_load_results(catalog, batch->changes, batch->count, err));
    for (size_t i = 0; i < batch->count; i++) {
        const bergy_table *table = batch->commits[i].result;
        /* A commit that the catalog acknowledged already has its head. */
        if (!batch->is_accepted) {
            bg_head_advance(NULL, &table->state);
        }
        if (batch->commits[i].transaction->found_files &&
            table->state.metadata->snapshot_count > 0) {
            bg_record_mark_occupied(table->catalog, table->name, &table->state);
        }
    }
done:
    return rc;
}

static void end_commit(struct bg_commit *commit, bool has_committed)
{
    bergy_transaction *transaction = commit->transaction;

    if (transaction == NULL) {
        return;
    }
    /* Nothing is deleted from under a commit that is in the table. */
    BG_ASSERT(has_committed || commit->may_have_landed || commit->result == NULL ||
              commit->result->state.metadata == NULL ||
              !bg_commit_is_in(commit, commit->result->state.metadata));
    if (!commit->may_have_landed && has_committed) {
        bg_ledger_discard_unused(&transaction->ledger, commit->base.io);
    } else if (!commit->may_have_landed) {
        bg_ledger_discard_from(&transaction->ledger, commit->base.io, 0);
    }
    bg_intent_withdraw(&commit->intent);
    bg_ledger_dispose(&transaction->ledger);
    bergy_table_release(commit->result);
    bg_table_state_dispose(&commit->base);
    bg_requirements_dispose(&commit->requirements);
    bg_requirements_dispose(&commit->guards);
}

static bergy_status commit_batch(struct batch *batch, bergy_transaction *const *transactions,
                                 bergy_table **out, bergy_error *err)
{
    bool has_updates = false;
    bool has_committed = false;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->count; i++) {
        BG_TRY(start_commit(&batch->commits[i], transactions[i], &batch->changes[i], err));
        batch->commits[i].is_alone = batch->count == 1;
        has_updates |= bg_updates_count(&transactions[i]->updates) > 0;
    }
    BG_TRY(has_updates ? run_attempts(batch, err) : check_unchanged(batch, err));
    has_committed = has_updates && !transactions[0]->was_repeat;
    BG_TRY(has_committed ? finish_landed(batch, err) : BERGY_OK);
done:
    if (rc == BERGY_CONFLICT) {
        bg_error_prefix(err, "nothing was committed to %s",
                        batch->count > 1 ? "any of the tables"
                                         : bg_identifier_label(transactions[0]->origin->name).text);
    }
    if (rc == BERGY_COMMIT_UNKNOWN && batch->count == 1 &&
        bg_transaction_is_keyed(transactions[0])) {
        bg_error_append(err, "; it is safe to repeat the write with the same key");
    }
    for (size_t i = 0; i < batch->count; i++) {
        bg_table_give(&batch->commits[i].result, rc == BERGY_OK && out != NULL ? &out[i] : NULL);
        transactions[i]->has_committed |= rc == BERGY_OK;
        end_commit(&batch->commits[i], has_committed);
    }
    return rc;
}

bergy_status bergy_transaction_commit(bergy_transaction *transaction, bergy_table **out,
                                      bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_MAYBE_OUT(out));
    struct bg_commit commit = { 0 };
    struct bg_table_change change;

    bg_table_give(&commit.result, out);
    return commit_batch(&(struct batch){ .commits = &commit, .changes = &change, .count = 1 },
                        &transaction, out, err);
}

bergy_status bergy_transaction_commit_all(bergy_transaction *const *transactions, size_t count,
                                          bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_LIST(transactions, count), BG_MAYBE_OUTS(out, count));
    struct batch batch = { .commits = bg_alloc(count + 1, sizeof *batch.commits),
                           .changes = bg_alloc(count + 1, sizeof *batch.changes),
                           .count = count };
    struct bg_keyset names = { 0 };
    bergy_status rc;

    for (size_t i = 0; out != NULL && i < count; i++) {
        out[i] = NULL;
    }
    BG_TRY(bg_allocated(batch.commits, err));
    BG_TRY(bg_allocated(batch.changes, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(
            bg_check_joins_commit(transactions[i]->origin, transactions[0]->origin, &names, err));
    }
    BG_TRY(commit_batch(&batch, transactions, out, err));
done:
    bg_keyset_dispose(&names);
    bg_free(batch.changes);
    bg_free(batch.commits);
    return rc;
}
