/* The one retry loop: replaying a transaction on the latest table until the catalog takes it. */
#include "base/alloc.h"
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
    struct bg_buf requirements;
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

/* Commits that land together or not at all. The first one's retry settings count. */
struct batch {
    struct commit *commits;
    struct bg_table_change *changes;
    size_t count;
    bool creates;
    bool is_accepted;
};

static bergy_status describe_change(struct commit *commit, struct bg_table_change *out,
                                    bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    struct bg_str updates = bg_buf_view(&transaction->updates);
    struct bg_buf *requirements = &commit->requirements;
    bergy_status rc;

    requirements->len = 0;
    BG_TRY(bg_runtime_report(&transaction->runtime, &(bergy_progress){ 0 }, err));
    BG_TRY(bg_require_for_updates(requirements, commit->base.metadata, updates, err));
    if (!transaction->creates) {
        bg_list_extend(requirements, bg_buf_view(&transaction->guards));
        require_as_checked(commit, requirements);
    }
    BG_TRY(bg_buf_status(requirements, err));
    *out = (struct bg_table_change){ transaction->origin->name, &commit->base,
                                     bg_buf_view(requirements), updates };
done:
    return rc;
}

static bergy_status send(struct batch *batch, bergy_error *err)
{
    struct commit *first = batch->commits;
    bergy_catalog *catalog = first->transaction->origin->catalog;
    const struct bg_table_change *changes = batch->changes;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->count; i++) {
        BG_TRY(describe_change(&batch->commits[i], &batch->changes[i], err));
    }
    rc = batch->count > 1
             ? bg_catalog_commit_many(catalog, changes, batch->count, err)
             : bg_catalog_commit(catalog, changes->name, &first->base, changes->requirements,
                                 changes->updates, &first->result->state, err);
    batch->is_accepted = rc == BERGY_OK;
    /* A conflict may be with our own commit, if something on the way sent it twice. */
    for (size_t i = 0; i < batch->count; i++) {
        batch->commits[i].may_have_landed =
            rc == BERGY_COMMIT_UNKNOWN || rc == BERGY_CONFLICT || rc == BERGY_EXISTS;
    }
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

static bergy_status catch_all_up(struct batch *batch, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->count && rc == BERGY_OK && !has_landed(batch); i++) {
        if (!batch->commits[i].transaction->creates) {
            rc = catch_up(&batch->commits[i], true, err);
        }
    }
    return rc;
}

/* If even looking fails, the files stay, and a refusal cannot be told from our own first try. */
static bergy_status look_back(struct batch *batch, bergy_status failure, bergy_error *err)
{
    for (size_t i = 0; i < batch->count && !has_landed(batch); i++) {
        struct commit *commit = &batch->commits[i];
        if (failure == BERGY_COMMIT_UNKNOWN) {
            look_for_commit(commit);
        } else if (commit->may_have_landed && catch_up(commit, false, NULL) == BERGY_IO) {
            bg_error_append(err, "; the commit may have landed all the same");
            return bg_error_recast(err, failure, failure, BERGY_COMMIT_UNKNOWN);
        }
    }
    return failure;
}

static bergy_status run_attempts(struct batch *batch, bergy_error *err)
{
    struct commit *first = batch->commits;
    bergy_status rc;

    BG_TRY(catch_all_up(batch, err));
    while (!has_landed(batch)) {
        rc = send(batch, err);
        if (rc != BERGY_CONFLICT || batch->creates || !may_retry(&first->retry)) {
            break;
        }
        BG_TRY(wait_to_retry(&first->retry, &first->transaction->runtime, err));
        BG_TRY(catch_all_up(batch, err));
    }
done:
    rc = look_back(batch, rc, err);
    /* Where the commit was only found afterwards, it is not known which attempt's files it uses. */
    for (size_t i = 0; i < batch->count && has_landed(batch); i++) {
        batch->commits[i].may_have_landed = !batch->is_accepted;
    }
    return has_landed(batch) ? BERGY_OK : rc;
}

static bergy_status start_commit(struct commit *commit, bergy_transaction *transaction,
                                 bergy_error *err)
{
    const bergy_table *origin = transaction->origin;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    transaction->is_over = true;
    *commit = (struct commit){
        .transaction = transaction,
        .steps = BG_BUF_ITEMS(&transaction->steps, struct bg_step),
        .step_count = BG_BUF_COUNT(&transaction->steps, struct bg_step),
        .base = { bg_metadata_retain(bg_transaction_base(transaction)),
                  bergy_io_retain(origin->state.io) },
    };
    BG_TRY(read_policies(commit, err));
    BG_TRY(bg_table_new_version(origin, &commit->result, err));
    BG_TRY(transaction->creates ? BERGY_OK : collect_guards(commit, err));
done:
    return rc;
}

/* A catalog that takes several tables' commits does not answer with the tables. */
static bergy_status load_results(struct batch *batch, bool has_committed, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->count && rc == BERGY_OK; i++) {
        struct commit *commit = &batch->commits[i];
        if (commit->result->state.metadata == NULL) {
            rc = reload(commit, &commit->result->state, err);
        }
    }
    if (rc != BERGY_OK && has_committed) {
        bg_error_prefix(err, "the catalog accepted the commit, but its result cannot be read");
        rc = bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN);
    }
    return rc;
}

static void end_commit(struct commit *commit, bool has_committed)
{
    bergy_transaction *transaction = commit->transaction;

    if (transaction == NULL) {
        return;
    }
    if (!commit->may_have_landed && has_committed) {
        bg_ledger_discard_unused(&transaction->ledger, commit->base.io);
    } else if (!commit->may_have_landed) {
        bg_ledger_discard_from(&transaction->ledger, commit->base.io, 0);
    }
    bg_ledger_dispose(&transaction->ledger);
    bergy_table_release(commit->result);
    bg_table_state_dispose(&commit->base);
    bg_buf_dispose(&commit->requirements);
    bg_buf_dispose(&commit->guards);
}

static bergy_status commit_batch(struct batch *batch, bergy_transaction *const *transactions,
                                 bergy_table **out, bergy_error *err)
{
    bool has_updates = false;
    bool has_committed = false;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->count; i++) {
        BG_TRY(start_commit(&batch->commits[i], transactions[i], err));
        has_updates |= transactions[i]->updates.len > 0;
        batch->creates |= transactions[i]->creates;
    }
    BG_TRY(has_updates ? run_attempts(batch, err) : BERGY_OK);
    has_committed = has_updates;
    BG_TRY(load_results(batch, has_committed, err));
done:
    if (rc == BERGY_CONFLICT) {
        bg_error_prefix(err, "nothing was committed to %s%s",
                        bg_identifier_label(transactions[0]->origin->name).text,
                        batch->count > 1 ? " or the other tables" : "");
    }
    for (size_t i = 0; i < batch->count; i++) {
        bg_table_give(&batch->commits[i].result, rc == BERGY_OK && out != NULL ? &out[i] : NULL);
        end_commit(&batch->commits[i], has_committed);
    }
    return rc;
}

bergy_status bergy_transaction_commit(bergy_transaction *transaction, bergy_table **out,
                                      bergy_error *err)
{
    struct commit commit = { 0 };
    struct bg_table_change change;

    bg_table_give(&commit.result, out);
    return commit_batch(&(struct batch){ .commits = &commit, .changes = &change, .count = 1 },
                        &transaction, out, err);
}

static bergy_status check_batch(bergy_transaction *const *transactions, size_t count,
                                bergy_error *err)
{
    struct bg_keyset names = { 0 };
    struct bg_buf name = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0, index = 0; i < count; i++) {
        const bergy_table *table = transactions[i]->origin;
        name.len = 0;
        bg_identifier_format(&name, table->name);
        BG_TRY(bg_buf_status(&name, err));
        BG_TRY(bg_keyset_add(&names, bg_buf_view(&name), &index, err));
        if (index != i || table->catalog != transactions[0]->origin->catalog) {
            BG_TRY(bg_fail(err, BERGY_INVALID,
                           "the transactions must be on different tables of one catalog"));
        }
    }
done:
    bg_buf_dispose(&name);
    bg_keyset_dispose(&names);
    return rc;
}

bergy_status bergy_transaction_commit_all(bergy_transaction *const *transactions, size_t count,
                                          bergy_table **out, bergy_error *err)
{
    struct batch batch = { .commits = bg_alloc(count + 1, sizeof *batch.commits),
                           .changes = bg_alloc(count + 1, sizeof *batch.changes),
                           .count = count };
    bergy_status rc;

    for (size_t i = 0; out != NULL && i < count; i++) {
        out[i] = NULL;
    }
    BG_TRY(bg_allocated(batch.commits, err));
    BG_TRY(bg_allocated(batch.changes, err));
    BG_TRY(check_batch(transactions, count, err));
    BG_TRY(commit_batch(&batch, transactions, out, err));
done:
    bg_free(batch.changes);
    bg_free(batch.commits);
    return rc;
}
