/* The one retry loop: replaying a transaction on the latest table until the catalog takes it. */
#include "base/clock.h"
#include "base/options.h"
#include "base/properties.h"
#include "table/conflict.h"
#include "table/producer.h"
#include "table/transaction.h"

#define SLEEP_SLICE_MS 50

/* A `commit.retry.*` or `commit.status-check.*` policy. */
struct backoff {
    int64_t retries, wait_ms, max_wait_ms, total_ms;
};

struct commit {
    bergy_transaction *transaction;
    struct bg_step *steps;
    size_t step_count;
    struct backoff retry, status_check;
    struct bg_table_state base; /* What the transaction's updates now stand on. */
    struct bg_buf guards;       /* What must still hold of it. */
    bergy_table *result;
    /* Set while a commit of ours may be in the table, so that no file may be deleted. */
    bool may_have_landed;
};

static bergy_status read_backoff(bergy_properties properties, const char *const keys[4],
                                 struct backoff *out, bergy_error *err)
{
    int64_t *values[] = { &out->retries, &out->wait_ms, &out->max_wait_ms, &out->total_ms };
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < BG_COUNT(values) && rc == BERGY_OK; i++) {
        rc = bg_property_int(properties, keys[i], 0, INT64_MAX / 4, values[i], err);
    }
    return rc;
}

static bergy_status read_policies(struct commit *commit, bergy_error *err)
{
    static const char *const retry[] = { "commit.retry.num-retries", "commit.retry.min-wait-ms",
                                         "commit.retry.max-wait-ms",
                                         "commit.retry.total-timeout-ms" };
    static const char *const check[] = { "commit.status-check.num-retries",
                                         "commit.status-check.min-wait-ms",
                                         "commit.status-check.max-wait-ms",
                                         "commit.status-check.total-timeout-ms" };
    /* The transaction's own values count, so that a bad one is refused and can always be mended. */
    bergy_properties properties = bg_transaction_metadata(commit->transaction)->properties;
    commit->retry =
        (struct backoff){ (int64_t)commit->transaction->default_retries, 100, 60000, 1800000 };
    commit->status_check = (struct backoff){ 3, 1000, 60000, 1800000 };
    bergy_status rc = read_backoff(properties, retry, &commit->retry, err);
    return rc == BERGY_OK ? read_backoff(properties, check, &commit->status_check, err) : rc;
}

static bool may_retry(const struct backoff *backoff)
{
    return backoff->retries > 0 && backoff->total_ms > 0;
}

/* Writers that collided wait for different times, or they would collide again. */
static bergy_status wait_to_retry(struct backoff *backoff, const bergy_runtime *runtime,
                                  bergy_error *err)
{
    int64_t usual = BG_MIN(backoff->wait_ms, backoff->max_wait_ms);
    int64_t left = usual / 2 + (int64_t)(bg_random_u64() % ((uint64_t)usual + 1));
    bergy_status rc = BERGY_OK;

    backoff->retries--;
    backoff->wait_ms = usual * 2;
    backoff->total_ms -= left;
    for (; left > 0 && rc == BERGY_OK; left -= SLEEP_SLICE_MS) {
        bg_sleep_ms(BG_MIN(left, SLEEP_SLICE_MS));
        rc = bg_runtime_report(runtime, &(bergy_progress){ 0 }, err);
    }
    return rc;
}

static bergy_status collect_guards(struct commit *commit, bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    struct bg_buf fixed = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < commit->step_count; i++) {
        bg_list_extend(&fixed, commit->steps[i].updates);
    }
    BG_TRY(bg_buf_status(&fixed, err));
    BG_TRY(bg_require_for_updates(&commit->guards, bg_transaction_base(transaction),
                                  bg_buf_view(&fixed), err));
    bg_list_extend(&commit->guards, bg_buf_view(&transaction->guards));
    BG_TRY(bg_buf_status(&commit->guards, err));
done:
    bg_buf_dispose(&fixed);
    return rc;
}

/* Files already written name their spec by id, so a spec that a step adds must keep its id. */
static bergy_status check_specs(const struct bg_metadata *first, const struct bg_metadata *again,
                                bergy_error *err)
{
    for (size_t i = 0; i < first->spec_count; i++) {
        const struct bg_spec *spec = bg_metadata_spec(again, first->specs[i].id);
        if (spec != NULL && !bg_spec_same(spec, &first->specs[i])) {
            return bg_fail(err, BERGY_CONFLICT,
                           "another commit has meanwhile added a partition spec");
        }
    }
    return BERGY_OK;
}

/* The branch of the transaction's earliest snapshot that the step descends from, or else its own.
 */
static const char *root_branch(const struct commit *commit, const struct bg_step *step)
{
    const struct bg_change *root = step->change;
    for (size_t i = (size_t)(step - commit->steps); i > 0; i--) {
        const struct bg_change *earlier = commit->steps[i - 1].change;
        root = earlier != NULL && earlier->snapshot_id == root->first_parent_id ? earlier : root;
    }
    return root->branch;
}

/* What others have put under that earliest snapshot comes to lie under the step too. */
static bergy_status check_step(const struct commit *commit, const struct bg_step *step,
                               bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    const char *branches[] = { step->change->branch, root_branch(commit, step) };
    size_t count = strcmp(branches[0], branches[1]) == 0 ? 1 : 2;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < count && rc == BERGY_OK; i++) {
        rc = bg_check_conflicts(step->change, branches[i], commit->base.io,
                                bg_transaction_base(transaction), commit->base.metadata,
                                &transaction->runtime, err);
    }
    return rc;
}

static bergy_status replay_step(struct commit *commit, const struct bg_step *step,
                                struct bg_metadata **working, bergy_error *err)
{
    bergy_transaction *transaction = commit->transaction;
    struct bg_metadata *next = NULL;
    bergy_status rc;

    if (step->change != NULL) {
        BG_TRY(check_step(commit, step, err));
        BG_TRY(bg_check_schema_drift(step->change, step->result->state.metadata->schema,
                                     (*working)->schema, err));
        BG_TRY(bg_produce_snapshot(step->change, commit->base.io, *working, &transaction->runtime,
                                   &transaction->ledger, &transaction->updates, err));
    }
    bg_list_extend(&transaction->updates, step->updates);
    BG_TRY(bg_buf_status(&transaction->updates, err));
    BG_TRY(bg_updates_apply(commit->base.metadata, bg_buf_view(&transaction->updates), &next, err));
    bg_metadata_release(*working);
    *working = next;
    BG_TRY(check_specs(step->result->state.metadata, next, err));
done:
    /* The step was valid when it was made, so only another commit can have spoilt it. */
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CONFLICT);
}

/* A conflict here is a real one, which no retry would mend. */
static bergy_status replay(struct commit *commit, bergy_error *err)
{
    bergy_transaction *transaction = commit->transaction;
    struct bg_metadata *working = bg_metadata_retain(commit->base.metadata);
    bergy_status rc;

    transaction->updates.len = 0;
    transaction->ledger.attempt++;
    BG_TRY(bg_requirements_check(working, bg_buf_view(&commit->guards), err));
    if (working->format_version != bg_transaction_base(transaction)->format_version) {
        BG_TRY(bg_fail(err, BERGY_CONFLICT, "the table has meanwhile moved to format %d",
                       working->format_version));
    }
    for (size_t i = 0; i < commit->step_count; i++) {
        BG_TRY(replay_step(commit, &commit->steps[i], &working, err));
    }
done:
    bg_metadata_release(working);
    return rc;
}

static bergy_status reload(const struct commit *commit, struct bg_table_state *out,
                           bergy_error *err)
{
    const bergy_table *origin = commit->transaction->origin;
    return bg_catalog_load(origin->catalog, origin->name, commit->base.metadata, out, err);
}

/* Ids are random, so a table that has one of our snapshots, or our new UUID, has our commit. */
static bool holds_our_commit(const struct commit *commit, const struct bg_metadata *metadata)
{
    bool found = commit->transaction->creates && metadata->uuid != NULL &&
                 strcmp(metadata->uuid, commit->transaction->origin->state.metadata->uuid) == 0;
    for (size_t i = 0; i < commit->step_count; i++) {
        const struct bg_change *change = commit->steps[i].change;
        found |= change != NULL && !change->is_idle &&
                 bg_metadata_snapshot(metadata, change->snapshot_id) != NULL;
    }
    return found;
}

/*
 * Loads the table, and either finds our commit in it, which fills the result, or moves the
 * transaction on top of it.
 */
static bergy_status catch_up(struct commit *commit, bool may_replay, bergy_error *err)
{
    struct bg_table_state latest = { 0 };
    bergy_status rc;

    BG_TRY(reload(commit, &latest, err));
    if (holds_our_commit(commit, latest.metadata)) {
        commit->result->state = latest;
        return BERGY_OK;
    }
    commit->may_have_landed = false;
    bool has_moved = latest.metadata != commit->base.metadata;
    bg_table_state_dispose(&commit->base);
    commit->base = latest;
    BG_TRY(has_moved && may_replay ? replay(commit, err) : BERGY_OK);
done:
    return rc;
}

/* Finding our commit proves that it landed; not finding it proves nothing. */
static void look_for_commit(struct commit *commit)
{
    for (;;) {
        struct bg_table_state latest = { 0 };
        if (reload(commit, &latest, NULL) == BERGY_OK &&
            holds_our_commit(commit, latest.metadata)) {
            commit->result->state = latest;
            return;
        }
        bg_table_state_dispose(&latest);
        if (!may_retry(&commit->status_check) ||
            wait_to_retry(&commit->status_check, &commit->transaction->runtime, NULL) != BERGY_OK) {
            return;
        }
    }
}

/* What the changes were checked against must stay so, also where no update touches it. */
static void require_as_checked(const struct commit *commit, struct bg_buf *out)
{
    bool adds_files = false;
    for (size_t i = 0; i < commit->step_count; i++) {
        const struct bg_change *change = commit->steps[i].change;
        adds_files |= change != NULL && change->added.len > 0;
        if (change != NULL && change->is_idle) {
            const struct bg_snapshot_ref *ref =
                bg_metadata_ref(commit->base.metadata, change->branch);
            bg_require_ref(out, change->branch, ref != NULL ? ref->snapshot_id : BG_NO_SNAPSHOT);
        }
    }
    if (adds_files) {
        bg_require_current_schema(out, commit->base.metadata->schema->id);
    }
}

static bergy_status send(struct commit *commit, bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    struct bg_str updates = bg_buf_view(&transaction->updates);
    struct bg_buf requirements = { 0 };
    bergy_status rc;

    BG_TRY(bg_runtime_report(&transaction->runtime, &(bergy_progress){ 0 }, err));
    BG_TRY(bg_require_for_updates(&requirements, commit->base.metadata, updates, err));
    if (!transaction->creates) {
        bg_list_extend(&requirements, bg_buf_view(&transaction->guards));
        require_as_checked(commit, &requirements);
    }
    BG_TRY(bg_buf_status(&requirements, err));
    rc = bg_catalog_commit(transaction->origin->catalog, transaction->origin->name,
                           commit->base.metadata, bg_buf_view(&requirements), updates,
                           &commit->result->state, err);
    /* A conflict may be with our own commit, if something on the way sent it twice. */
    commit->may_have_landed =
        rc == BERGY_COMMIT_UNKNOWN || rc == BERGY_CONFLICT || rc == BERGY_EXISTS;
done:
    bg_buf_dispose(&requirements);
    return rc;
}

static bool has_landed(const struct commit *commit)
{
    return commit->result->state.metadata != NULL;
}

static bergy_status run_attempts(struct commit *commit, bergy_error *err)
{
    bool creates = commit->transaction->creates;
    bergy_status rc = BERGY_OK;

    if (!creates) {
        BG_TRY(collect_guards(commit, err));
        BG_TRY(catch_up(commit, true, err));
    }
    while (!has_landed(commit)) {
        rc = send(commit, err);
        if (rc != BERGY_CONFLICT || creates || !may_retry(&commit->retry)) {
            break;
        }
        BG_TRY(wait_to_retry(&commit->retry, &commit->transaction->runtime, err));
        BG_TRY(catch_up(commit, true, err));
    }
done:
    if (rc == BERGY_COMMIT_UNKNOWN) {
        look_for_commit(commit);
    } else if (commit->may_have_landed && !has_landed(commit)) {
        /* If even this fails, the files stay. */
        bergy_status ignored = catch_up(commit, false, NULL);
        (void)ignored;
    }
    return has_landed(commit) ? BERGY_OK : rc;
}

bergy_status bergy_transaction_commit(bergy_transaction *transaction, bergy_table **out,
                                      bergy_error *err)
{
    const bergy_table *origin = transaction->origin;
    struct commit commit = {
        .transaction = transaction,
        .steps = BG_BUF_ITEMS(&transaction->steps, struct bg_step),
        .step_count = BG_BUF_COUNT(&transaction->steps, struct bg_step),
        .base = { bg_metadata_retain(bg_transaction_base(transaction)),
                  bergy_io_retain(origin->state.io) },
    };
    struct bg_savepoint start;
    bergy_status rc;

    bg_table_give(&commit.result, out);
    BG_TRY(bg_transaction_enter(transaction, &start, err));
    transaction->is_over = true;
    BG_TRY(read_policies(&commit, err));
    BG_TRY(bg_table_new(origin->catalog, origin->name, &commit.result, err));
    if (transaction->updates.len == 0) {
        BG_TRY(reload(&commit, &commit.result->state, err));
    } else {
        BG_TRY(run_attempts(&commit, err));
    }
    /* Where the commit was only found afterwards, it is not known which attempt's files it uses. */
    if (!commit.may_have_landed) {
        bg_ledger_discard_unused(&transaction->ledger, commit.base.io);
    }
    bg_table_give(&commit.result, out);
done:
    if (rc != BERGY_OK && !commit.may_have_landed) {
        bg_ledger_discard_from(&transaction->ledger, commit.base.io, 0);
    }
    if (rc == BERGY_CONFLICT) {
        bg_error_prefix(err, "nothing was committed to %s", bg_identifier_label(origin->name).text);
    }
    bg_ledger_dispose(&transaction->ledger);
    bergy_table_release(commit.result);
    bg_table_state_dispose(&commit.base);
    bg_buf_dispose(&commit.guards);
    return rc;
}
