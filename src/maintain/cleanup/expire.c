/*
 * Expiring snapshots. The files to keep are traced twice. The first time is before the commit, so
 * that a damaged table does not lose the older snapshots that could mend it. The second is
 * afterwards, to include what others have committed meanwhile.
 */
#include "base/arguments.h"
#include "base/clock.h"
#include "base/options.h"
#include "catalog/replace.h"
#include "maintain/cleanup/retention.h"
#include "maintain/cleanup/stale_versions.h"
#include "maintain/common.h"
#include "metadata/old_versions.h"
#include "table/evolve/evolve.h"

struct expiry {
    struct bg_sweep sweep;
    struct bg_file_set kept, freed;
};

/* A branch that only grows meanwhile is no conflict, so writers cannot starve an expiry. */
static bergy_status add_step(bergy_transaction *transaction, const bergy_expiry_options *policy,
                             bergy_cleanup_report *report, bergy_error *err)
{
    const struct bg_metadata *table = bg_transaction_metadata(transaction);
    struct bg_arena arena = { 0 };
    struct bg_retention retention;
    struct bg_updates updates = { 0 };
    int64_t *ids = BG_ARENA_ARRAY(&arena, int64_t, table->snapshot_count);
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(ids, err));
    BG_TRY(bg_verdict_check_collects(table, err));
    BG_TRY(bg_retention_decide(table, policy, bg_now_ms(), &arena, &retention, err));
    for (size_t i = 0; i < table->ref_count; i++) {
        if (!retention.keeps_ref[i]) {
            bg_guard_ref(transaction, table->refs[i].name);
            bg_updates_add(&updates,
                           (struct bg_update){ BG_REMOVE_REF, .text = table->refs[i].name });
        }
    }
    report->refs_expired = bg_updates_count(&updates);
    /*
     * The transaction's own snapshots never expire. Its commit is recognised by them, and their
     * files are not final yet.
     */
    for (size_t i = 0; i < table->snapshot_count; i++) {
        if (!retention.keeps_snapshot[i] &&
            !bg_transaction_made(transaction, table->snapshots[i].id)) {
            ids[count++] = table->snapshots[i].id;
        }
    }
    report->snapshots_expired = count;
    if (count > 0) {
        bg_updates_add(&updates, (struct bg_update){ BG_REMOVE_SNAPSHOTS, .ids = { ids, count } });
    }
    BG_TRY(bg_transaction_add_updates(transaction, &updates, err));
done:
    bg_updates_dispose(&updates);
    bg_arena_dispose(&arena);
    return rc;
}

static bool is_any(const void *context, int64_t snapshot_id)
{
    (void)context, (void)snapshot_id;
    return true;
}

static bool is_expired(const void *context, int64_t snapshot_id)
{
    const bergy_transaction *transaction = context;
    return !bg_transaction_made(transaction, snapshot_id) &&
           bg_metadata_snapshot(bg_transaction_metadata(transaction), snapshot_id) == NULL;
}

/*
 * The version whose log counts. What leaves the log in the expiry's own commit is left to that
 * commit if it prunes, and to a later expiry if a server keeps the log.
 */
static const struct bg_metadata *logged_after(const struct expiry *expiry,
                                              const struct bg_metadata *after)
{
    const bergy_table *table = expiry->sweep.table;
    return bg_catalog_replaces(table->catalog) && !bg_commits_prune(after) ? after
                                                                           : table->state.metadata;
}

/* Finds the files that `after` needs, and those that only the expired snapshots did. */
static bergy_status trace_files(struct expiry *expiry, const bergy_transaction *transaction,
                                const struct bg_metadata *after, bergy_error *err)
{
    struct bg_reach reach = bg_sweep_reach(&expiry->sweep);
    bergy_status rc;

    reach.context = transaction;
    reach.counts = is_any;
    BG_TRY(bg_reach_files(&reach, after, &expiry->kept, err));
    reach.counts = is_expired;
    reach.besides = &expiry->kept;
    reach.forgives = true;
    BG_TRY(bg_reach_files(&reach, transaction->origin->state.metadata, &expiry->freed, err));
    BG_TRY(
        bg_stale_versions_find(&expiry->sweep, logged_after(expiry, after), &expiry->freed, err));
    BG_TRY(
        bg_proof_protect(&expiry->sweep.proof, &reach, after, &expiry->kept, &expiry->freed, err));
done:
    return rc;
}

static void forget_files(struct expiry *expiry)
{
    bg_file_set_dispose(&expiry->kept);
    bg_file_set_dispose(&expiry->freed);
}

/* Replaces `*transaction` by one that expires what is due in the sweep's version of the table. */
static bergy_status decide(struct expiry *expiry, const bergy_expiry_options *policy,
                           bergy_transaction **transaction, bergy_cleanup_report *report,
                           bergy_error *err)
{
    bergy_transaction_free(*transaction);
    bergy_status rc =
        bg_maintain_begin(expiry->sweep.table, &expiry->sweep.runtime, transaction, err);
    return rc == BERGY_OK ? add_step(*transaction, policy, report, err) : rc;
}

/*
 * With no snapshot due, there may still be old metadata files to free. Nobody has asked for those,
 * so a table whose cleanup is refused keeps them without a word.
 */
static bergy_status trace_stale_versions(struct expiry *expiry,
                                         const bergy_transaction *transaction, bergy_error *err)
{
    struct bg_sweep *sweep = &expiry->sweep;
    bergy_status rc;

    BG_TRY(bg_sweep_examine(sweep, NULL, err));
    BG_TRY(bg_stale_versions_find(sweep, sweep->table->state.metadata, &expiry->freed, err));
    if (expiry->freed.places.count > 0) {
        BG_TRY(trace_files(expiry, transaction, sweep->table->state.metadata, err));
    }
done:
    if (rc != BERGY_OK) {
        forget_files(expiry);
    }
    return rc == BERGY_INVALID || rc == BERGY_DENIED ? BERGY_OK : rc;
}

/* `*after` stays NULL if nothing was committed. */
static bergy_status run_round(struct expiry *expiry, const bergy_expiry_options *policy,
                              bergy_table **after, bergy_error *err)
{
    bergy_cleanup_report due = expiry->sweep.report;
    bergy_transaction *transaction = NULL;
    bergy_status rc;

    forget_files(expiry);
    BG_TRY(decide(expiry, policy, &transaction, &due, err));
    if (due.snapshots_expired > 0 && !policy->keep_files) {
        /* Examining the folder loads the table again, so the decision is made anew. */
        BG_TRY(bg_sweep_examine(&expiry->sweep, NULL, err));
        BG_TRY(decide(expiry, policy, &transaction, &due, err));
        BG_TRY(trace_files(expiry, transaction, bg_transaction_metadata(transaction), err));
    } else if (!policy->keep_files &&
               bg_may_have_stale_versions(expiry->sweep.table->state.metadata)) {
        BG_TRY(trace_stale_versions(expiry, transaction, err));
    }
    if (due.snapshots_expired + due.refs_expired > 0 && !expiry->sweep.options.dry_run) {
        BG_TRY(bergy_transaction_commit(transaction, after, err));
    }
    expiry->sweep.report = due;
done:
    bergy_transaction_free(transaction);
    return rc;
}

static bergy_status delete_freed(struct expiry *expiry, bergy_error *err)
{
    struct bg_sweep *sweep = &expiry->sweep;
    bergy_status rc;

    for (size_t i = 0; i < expiry->freed.places.count; i++) {
        BG_TRY(bg_sweep_offer(sweep, bg_keyset_key(&expiry->freed.places, i),
                              bg_file_set_at(&expiry->freed, i), BG_NO_CONSENT, NULL, err));
    }
    BG_TRY(bg_sweep_confirm(sweep, &expiry->kept, err));
    BG_TRY(bg_sweep_delete(sweep, err));
    if (!sweep->options.dry_run) {
        bg_proof_end_loans(&sweep->proof, sweep->table->state.metadata, &expiry->freed);
    }
done:
    return rc;
}

/* Another expiry may have deleted a manifest that this one was about to read. */
static bool is_worth_a_round(bergy_status status)
{
    return status == BERGY_CONFLICT || status == BERGY_NOT_FOUND;
}

bergy_status bergy_table_expire_snapshots(const bergy_table *table,
                                          const bergy_expiry_options *policy,
                                          const bergy_cleanup_options *options, bergy_table **out,
                                          bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_MAYBE_OUT(out));
    struct expiry expiry = { 0 };
    bergy_expiry_options resolved;
    bergy_table *after = NULL;
    bergy_status rc;

    bg_table_give(&after, out);
    BG_TRY(bg_sweep_begin(&expiry.sweep, table, options, NULL, err));
    BG_TRY(bg_options_copy(policy, &resolved, sizeof resolved, err));
    BG_TRY(BG_CHECK(BG_ARRAY(resolved.snapshot_ids, resolved.snapshot_id_count)));
    rc = run_round(&expiry, &resolved, &after, err);
    for (int round = 1; is_worth_a_round(rc) && round < BG_MAINTAIN_ROUNDS; round++) {
        BG_TRY(bg_sweep_refresh(&expiry.sweep, err));
        rc = run_round(&expiry, &resolved, &after, err);
    }
    if (rc == BERGY_OK && expiry.freed.places.count > 0) {
        rc = delete_freed(&expiry, err);
    }
    if (rc == BERGY_OK) {
        bg_table_give(after != NULL ? &after : &expiry.sweep.table, out);
    } else if (after != NULL) {
        bg_error_prefix(err, "the snapshots have expired, but files remain as orphans");
    }
done:
    forget_files(&expiry);
    bergy_table_release(after);
    return bg_sweep_end(&expiry.sweep, rc);
}

/*
 * Builds the proof for an expiry inside a caller's transaction. Before the commit, the files to
 * keep are those of the table as the steps have left it. Afterwards they are those of the table in
 * the catalog.
 */
static bergy_status prove(struct expiry *expiry, const bergy_transaction *transaction,
                          bergy_error *err)
{
    bergy_status rc;

    /* The commit would give the files new paths, and the expired snapshots name the old ones. */
    if (transaction->origin->state.metadata->move != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "the table is a copy: relocate it before a transaction expires its files");
    }
    BG_TRY(bg_sweep_examine(&expiry->sweep, NULL, err));
    BG_TRY(trace_files(expiry, transaction,
                       transaction->has_committed ? expiry->sweep.table->state.metadata
                                                  : bg_transaction_metadata(transaction),
                       err));
done:
    return rc;
}

bergy_status bergy_transaction_expire_snapshots(bergy_transaction *transaction,
                                                const bergy_expiry_options *policy,
                                                bergy_cleanup_report *report, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    bergy_cleanup_options options = { sizeof options, .runtime = &transaction->runtime };
    bergy_cleanup_report due = BERGY_INIT(bergy_cleanup_report);
    struct expiry expiry = { 0 };
    bergy_expiry_options resolved;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_options_copy(policy, &resolved, sizeof resolved, err));
    BG_TRY(BG_CHECK(BG_ARRAY(resolved.snapshot_ids, resolved.snapshot_id_count)));
    BG_TRY(add_step(transaction, &resolved, &due, err));
    if (due.snapshots_expired > 0 && !resolved.keep_files) {
        BG_TRY(bg_sweep_begin(&expiry.sweep, transaction->origin, &options, NULL, err));
        BG_TRY(prove(&expiry, transaction, err));
    }
    if (report != NULL) {
        bg_report_copy(&due, report);
    }
done:
    forget_files(&expiry);
    return bg_transaction_leave(transaction, &start, bg_sweep_end(&expiry.sweep, rc));
}

bergy_status bergy_transaction_delete_expired_files(const bergy_transaction *transaction,
                                                    const bergy_cleanup_options *options,
                                                    bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    const struct bg_metadata *before = transaction->origin->state.metadata;
    struct expiry expiry = { 0 };
    bergy_status rc;

    if (!transaction->has_committed) {
        return bg_fail(err, BERGY_INVALID, "the transaction has not committed");
    }
    BG_TRY(bg_sweep_begin(&expiry.sweep, transaction->origin, options, NULL, err));
    for (size_t i = 0; i < before->snapshot_count; i++) {
        expiry.sweep.report.snapshots_expired += is_expired(transaction, before->snapshots[i].id);
    }
    BG_TRY(expiry.sweep.report.snapshots_expired > 0 ? prove(&expiry, transaction, err) : BERGY_OK);
    BG_TRY(expiry.freed.places.count > 0 ? delete_freed(&expiry, err) : BERGY_OK);
done:
    forget_files(&expiry);
    return bg_sweep_end(&expiry.sweep, rc);
}
