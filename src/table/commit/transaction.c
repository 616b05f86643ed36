/* Beginning a transaction, adding steps to it, and abandoning it. */
#include "table/commit/transaction.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/invariant.h"
#include "base/options.h"
#include "base/properties.h"
#include "table/snapshot/once.h"
#include "table/snapshot/producer.h"

#define DEFAULT_RETRIES 4

static size_t step_count(const bergy_transaction *transaction)
{
    return BG_BUF_COUNT(&transaction->steps, struct bg_step);
}

const bergy_table *bergy_transaction_table(const bergy_transaction *transaction)
{
    return transaction != NULL ? transaction->view : NULL;
}

bergy_status bergy_transaction_begin(const bergy_table *table,
                                     const bergy_transaction_options *options,
                                     bergy_transaction **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_transaction *transaction = BG_NEW(bergy_transaction);
    bergy_transaction_options resolved;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(transaction, err));
    transaction->origin = bergy_table_retain(table);
    transaction->manifests = BG_KEPT_INPUTS_INIT;
    BG_TRY(bg_table_check_writable(table, err));
    BG_TRY(bg_options_copy(options, &resolved, sizeof resolved, err));
    BG_TRY(bg_runtime_resolve(resolved.runtime, &transaction->runtime, err));
    transaction->default_retries = resolved.default_retries > 0
                                       ? BG_MIN(resolved.default_retries, INT32_MAX)
                                       : DEFAULT_RETRIES;
    transaction->no_retries = resolved.no_retries != 0;
    transaction->first_own_row_id = table->state.metadata->next_row_id;
    BG_TRY(bg_table_new(NULL, bg_table_shown_name(table), &transaction->view, err));
    transaction->view->state = bg_table_state_retain(&table->state);
    *out = transaction;
    transaction = NULL;
done:
    bergy_transaction_free(transaction);
    return rc;
}

static struct bg_step *step_at(const bergy_transaction *transaction, size_t index)
{
    return BG_BUF_ITEMS(&transaction->steps, struct bg_step) + index;
}

static void drop_steps_from(bergy_transaction *transaction, size_t count)
{
    for (size_t i = step_count(transaction); i > count; i--) {
        struct bg_step *step = step_at(transaction, i - 1);
        if (step->change != NULL) {
            bg_change_dispose(step->change);
        }
        bg_updates_dispose(&step->updates);
        bg_metadata_release(step->checked);
        if (step->before != NULL) {
            bergy_table_release(transaction->view);
            transaction->view = step->before;
        }
    }
    transaction->steps.len = count * sizeof(struct bg_step);
}

void bergy_transaction_free(bergy_transaction *transaction)
{
    if (transaction == NULL) {
        return;
    }
    bg_ledger_discard_from(&transaction->ledger, transaction->origin->state.io, 0);
    bg_ledger_dispose(&transaction->ledger);
    drop_steps_from(transaction, 0);
    bg_kept_dispose(&transaction->manifests);
    bg_buf_dispose(&transaction->steps);
    bg_updates_dispose(&transaction->updates);
    bg_requirements_dispose(&transaction->guards);
    bergy_table_release(transaction->view);
    bergy_table_release(transaction->origin);
    bg_arena_dispose(&transaction->arena);
    bg_free(transaction);
}

bergy_status bg_transaction_check_open(const bergy_transaction *transaction, bergy_error *err)
{
    return transaction->is_over
               ? bg_fail(err, BERGY_INVALID, "the transaction is over: begin another")
               : BERGY_OK;
}

bergy_status bg_transaction_enter(bergy_transaction *transaction, struct bg_savepoint *out,
                                  bergy_error *err)
{
    *out = (struct bg_savepoint){ step_count(transaction), bg_updates_count(&transaction->updates),
                                  transaction->guards.items.len, transaction->ledger.paths.count };
    transaction->depth++;
    return bg_transaction_check_open(transaction, err);
}

static void undo(bergy_transaction *transaction, const struct bg_savepoint *start)
{
    BG_ASSERT(start->step_count == step_count(transaction) ||
              step_at(transaction, start->step_count)->before != NULL);
    drop_steps_from(transaction, start->step_count);
    bg_updates_truncate(&transaction->updates, start->update_count);
    transaction->guards.items.len = start->guards_len;
    transaction->steps.failure = transaction->guards.items.failure = BERGY_OK;
    bg_ledger_discard_from(&transaction->ledger, transaction->origin->state.io,
                           start->ledger_count);
}

bergy_status bg_transaction_leave(bergy_transaction *transaction, const struct bg_savepoint *start,
                                  bergy_status status)
{
    BG_ASSERT(transaction->depth > 0 && start->step_count <= step_count(transaction));
    if (status != BERGY_OK) {
        undo(transaction, start);
    }
    transaction->depth--;
    for (size_t i = start->step_count; transaction->depth == 0 && i < step_count(transaction);
         i++) {
        bergy_table_release(step_at(transaction, i)->before);
        step_at(transaction, i)->before = NULL;
    }
    return status;
}

void bg_transaction_mark_keyed(bergy_transaction *transaction, const struct bg_savepoint *start)
{
    for (size_t i = start->step_count; i < step_count(transaction); i++) {
        step_at(transaction, i)->is_keyed = true;
    }
}

/* The step's own `updates` stay the caller's if this fails. */
static bergy_status add_step(bergy_transaction *transaction, struct bg_step step,
                             const struct bg_updates *updates, bergy_error *err)
{
    const bergy_table *origin = transaction->origin;
    bool makes_table = transaction->creates && step_count(transaction) == 0;
    bergy_table *result = NULL;
    bergy_status rc;

    BG_TRY(bg_buf_status(&transaction->guards.items, err));
    BG_TRY(bg_table_new(NULL, bg_table_shown_name(origin), &result, err));
    result->state.io = bergy_io_retain(origin->state.io);
    BG_TRY(bg_updates_apply_more(bg_transaction_base(transaction),
                                 makes_table ? NULL : bg_transaction_metadata(transaction), updates,
                                 &result->state.metadata, err));
    bg_updates_extend(&transaction->updates, updates);
    BG_TRY(bg_buf_status(&transaction->updates.items, err));
    step.layout = result->state.metadata;
    step.before = transaction->view;
    bg_buf_append(&transaction->steps, &step, sizeof step);
    BG_TRY(bg_buf_status(&transaction->steps, err));
    transaction->view = result;
    result = NULL;
done:
    bergy_table_release(result);
    return rc;
}

bergy_status bg_transaction_add_updates(bergy_transaction *transaction,
                                        const struct bg_updates *updates, bergy_error *err)
{
    struct bg_step step = { 0 };

    bg_updates_extend(&step.updates, updates);
    bergy_status rc = bg_once_follow_refs(bg_transaction_metadata(transaction), &step.updates, err);
    rc = rc == BERGY_OK ? add_step(transaction, step, &step.updates, err) : rc;
    if (rc != BERGY_OK) {
        bg_updates_dispose(&step.updates);
    }
    return rc;
}

static const char *find_root_branch(const bergy_transaction *transaction,
                                    const struct bg_change *change)
{
    int64_t parent_id = change->first_parent_id;
    bool is_ours = parent_id != BG_NO_SNAPSHOT && bg_transaction_made(transaction, parent_id);

    for (size_t i = step_count(transaction); is_ours && i > 0; i--) {
        const struct bg_change *earlier = step_at(transaction, i - 1)->change;
        if (earlier != NULL && earlier->snapshot_id == parent_id) {
            return earlier->root_branch;
        }
    }
    return change->branch;
}

bool bg_transaction_start_has_expired(const bergy_transaction *transaction, const char *branch)
{
    const struct bg_snapshot *start = NULL;
    return !transaction->creates &&
           bg_branch_head(bg_transaction_base(transaction), branch, &start, NULL) == BERGY_OK &&
           start != NULL && bg_table_has_expired(transaction->origin, start->id);
}

/* An append needs nothing of its parent, so if that is gone it waits for the commit's replay. */
static bergy_status produce(bergy_transaction *transaction, struct bg_change *change,
                            struct bg_updates *updates, bergy_error *err)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    bergy_status rc = bg_produce_snapshot(
        change, bg_transaction_attempt(transaction, transaction->origin->state.io, metadata),
        updates, err);

    if (rc == BERGY_NOT_FOUND && change->has_added_manifests && bg_change_is_blind(change) &&
        change->replaced_manifests.count == 0 && change->first_parent_id != BG_NO_SNAPSHOT &&
        bg_transaction_start_has_expired(transaction, change->branch)) {
        transaction->has_placeholder = true;
        rc = bg_produce_placeholder(change, metadata, updates, err);
    }
    return rc;
}

bergy_status bg_transaction_add_change(bergy_transaction *transaction, struct bg_change *change,
                                       bergy_error *err)
{
    struct bg_step step = { .change = BG_ARENA_NEW(&transaction->arena, struct bg_change) };
    struct bg_updates updates = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(step.change, err));
    BG_TRY(produce(transaction, change, &updates, err));
    change->root_branch = find_root_branch(transaction, change);
    BG_TRY(add_step(transaction, step, &updates, err));
    *step.change = *change;
    *change = (struct bg_change){ .snapshot_id = change->snapshot_id };
done:
    bg_updates_dispose(&updates);
    return rc;
}

bergy_status bergy_transaction_update(bergy_transaction *transaction, const char *updates,
                                      bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(updates));
    struct bg_savepoint start;
    struct bg_updates list = { 0 };
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_updates_add_json(&list, bg_str_c(updates), err));
    BG_TRY(bg_transaction_add_updates(transaction, &list, err));
done:
    bg_updates_dispose(&list);
    return bg_transaction_leave(transaction, &start, rc);
}

bergy_status bergy_transaction_set_properties(bergy_transaction *transaction,
                                              bergy_properties updates, const char *const *removals,
                                              size_t removal_count, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_PAIRS(updates), BG_LIST(removals, removal_count));
    struct bg_savepoint start;
    struct bg_updates list = { 0 };
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(
        bg_properties_merge(updates, (bergy_properties){ 0 }, &transaction->arena, &updates, err));
    BG_TRY(bg_properties_check_removals(updates, removals, removal_count, err));
    if (removal_count > 0) {
        bg_update_remove_properties(&list, removals, removal_count);
    }
    if (updates.count > 0) {
        bg_update_set_properties(&list, updates);
    }
    BG_TRY(bg_transaction_add_updates(transaction, &list, err));
done:
    bg_updates_dispose(&list);
    return bg_transaction_leave(transaction, &start, rc);
}
