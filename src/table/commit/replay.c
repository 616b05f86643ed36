/*
 * Replaying a transaction. Each step is checked against what was committed meanwhile, and its
 * snapshot is made anew.
 */
#include "table/commit/replay.h"

#include "metadata/rewritten.h"
#include "table/commit/conflict.h"
#include "table/commit/relocate.h"
#include "table/commit/repeat.h"
#include "table/rebase/rebase.h"
#include "table/snapshot/producer.h"

/* How often a replay starts again, when what it builds on expires under it. */
#define MAX_RELOADS 8

bergy_status bg_commit_collect_guards(struct bg_commit *commit, bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    struct bg_updates fixed = { 0 };

    for (size_t i = 0; i < commit->step_count; i++) {
        bg_updates_extend(&fixed, &commit->steps[i].updates);
    }
    bg_require_for_updates(&commit->guards, bg_transaction_base(transaction), &fixed);
    bg_requirements_extend(&commit->guards, &transaction->guards);
    bg_updates_dispose(&fixed);
    return bg_buf_status(&commit->guards.items, err);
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

/*
 * Checks the root branch too, since what others have committed there will become an ancestor of the
 * step's snapshot.
 */
static bergy_status check_step(const struct bg_commit *commit, struct bg_step *step,
                               bergy_error *err)
{
    const bergy_transaction *transaction = commit->transaction;
    const char *branches[] = { step->change->branch, step->change->root_branch };
    size_t count = strcmp(branches[0], branches[1]) == 0 ? 1 : 2;
    const struct bg_metadata *before =
        step->checked != NULL ? step->checked : bg_transaction_base(transaction);
    bergy_status rc;

    BG_TRY(bg_check_rows_unchanged(step->change, commit->base.io, step->checked,
                                   commit->base.metadata, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_check_conflicts(step->change, branches[i], commit->base.io, before,
                                  commit->base.metadata, &transaction->runtime, &step->is_outdated,
                                  err));
    }
    bg_metadata_release(step->checked);
    step->checked = bg_metadata_retain(commit->base.metadata);
done:
    return rc;
}

/* A rebase changes the files that later steps stand on, so those are outdated in their turn. */
static bergy_status rebase_step(struct bg_commit *commit, struct bg_step *step,
                                const struct bg_metadata *working, bergy_error *err)
{
    for (struct bg_step *later = step + 1; later < commit->steps + commit->step_count; later++) {
        later->is_outdated = true;
    }
    step->is_outdated = false;
    return bg_rebase_change(step->change, commit->transaction, commit->base.io, working, err);
}

/* Only making the snapshot shows that a file which the change needs is gone. */
static bergy_status produce_step(struct bg_commit *commit, struct bg_step *step,
                                 const struct bg_metadata *working, struct bg_updates *updates,
                                 bergy_error *err)
{
    struct bg_attempt attempt =
        bg_transaction_attempt(commit->transaction, commit->base.io, working);
    bergy_status rc;

    if (!step->is_outdated) {
        rc = bg_produce_snapshot(step->change, attempt, updates, err);
        if (rc != BERGY_CONFLICT || step->change->rebase == BG_REBASE_NEVER) {
            return rc;
        }
    }
    BG_TRY(rebase_step(commit, step, working, err));
    BG_TRY(bg_produce_snapshot(step->change, attempt, updates, err));
done:
    return rc;
}

static bergy_status check_not_rewritten(const struct bg_step *step, const struct bg_metadata *now,
                                        bergy_error *err)
{
    bool has_rows = step->change != NULL ? !step->change->is_idle : bg_moves_branch(&step->updates);
    const bergy_field *column =
        has_rows ? bg_find_rewritten(now, now->schema->type, step->layout->schema->type) : NULL;

    return column != NULL
               ? bg_fail(err, BERGY_CONFLICT,
                         "column '%s' has meanwhile been replaced by one of another type",
                         column->name)
               : BERGY_OK;
}

static bergy_status replay_step(struct bg_commit *commit, struct bg_step *step,
                                struct bg_metadata **working, bergy_error *err)
{
    bergy_transaction *transaction = commit->transaction;
    struct bg_updates updates = { 0 };
    struct bg_metadata *next = NULL;
    bergy_status rc;

    BG_TRY(bg_check_no_old_paths(bg_transaction_base(transaction), commit->base.metadata,
                                 step->change, &step->updates, err));
    BG_TRY(check_not_rewritten(step, *working, err));
    if (step->change != NULL) {
        BG_TRY(bg_check_key_unchanged(step->change, *working, err));
        BG_TRY(check_step(commit, step, err));
        BG_TRY(bg_check_schema_drift(step->change, step->layout->schema, (*working)->schema, err));
        BG_TRY(produce_step(commit, step, *working, &updates, err));
    }
    bg_updates_extend(&updates, &step->updates);
    BG_TRY(bg_updates_apply_more(commit->base.metadata, *working, &updates, &next, err));
    bg_metadata_release(*working);
    *working = next;
    BG_TRY(check_specs(step->layout, next, err));
    bg_updates_extend(&transaction->updates, &updates);
    BG_TRY(bg_buf_status(&transaction->updates.items, err));
done:
    bg_updates_dispose(&updates);
    /* The step was valid when it was made, so only another commit can have spoilt it. */
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CONFLICT);
}

static bergy_status check_no_new_branch(const struct bg_metadata *before,
                                        const struct bg_metadata *now, bergy_error *err)
{
    for (size_t i = 0; i < now->ref_count; i++) {
        if (!now->refs[i].is_tag && bg_metadata_ref(before, now->refs[i].name) == NULL) {
            return bg_fail(err, BERGY_CONFLICT, "branch '%s' has meanwhile been created",
                           now->refs[i].name);
        }
    }
    return BERGY_OK;
}

/* A conflict here is a real one, which no retry would mend. */
static bergy_status replay(struct bg_commit *commit, bergy_error *err)
{
    bergy_transaction *transaction = commit->transaction;
    struct bg_metadata *working = bg_metadata_retain(commit->base.metadata);
    bergy_status rc;

    bg_updates_truncate(&transaction->updates, 0);
    transaction->ledger.attempt++;
    transaction->first_own_row_id = working->next_row_id;
    BG_TRY(bg_requirements_check(&commit->guards, working, err));
    if (transaction->refuses_new_branches) {
        BG_TRY(check_no_new_branch(bg_transaction_base(transaction), working, err));
    }
    if (working->format_version != bg_transaction_base(transaction)->format_version) {
        BG_TRY(bg_fail(err, BERGY_CONFLICT, "the table has meanwhile moved to format %d",
                       working->format_version));
    }
    for (size_t i = 0; i < commit->step_count; i++) {
        BG_TRY(replay_step(commit, &commit->steps[i], &working, err));
    }
    transaction->has_placeholder = false;
done:
    bg_metadata_release(working);
    return rc;
}

bergy_status bg_commit_reload(const struct bg_commit *commit, struct bg_table_state *out,
                              bergy_error *err)
{
    const bergy_table *origin = commit->transaction->origin;
    return bg_catalog_load(origin->catalog, origin->name, commit->base.metadata, out, err);
}

bool bg_commit_is_in(const struct bg_commit *commit, const struct bg_metadata *metadata)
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

static bergy_status catch_up_once(struct bg_commit *commit, bool may_replay, bool must_replay,
                                  bergy_error *err)
{
    struct bg_table_state latest = { 0 };
    bergy_status rc;

    BG_TRY(bg_commit_reload(commit, &latest, err));
    if (bg_commit_is_in(commit, latest.metadata)) {
        commit->result->state = latest;
        return BERGY_OK;
    }
    commit->may_have_landed = false;
    bool has_moved = latest.metadata != commit->base.metadata;
    bg_table_state_dispose(&commit->base);
    commit->base = latest;
    if (has_moved && commit->is_alone) {
        BG_TRY(bg_transaction_is_repeat(commit->transaction, latest.metadata,
                                        &commit->transaction->was_repeat, err));
    }
    if (commit->transaction->was_repeat) {
        commit->result->state = bg_table_state_retain(&latest);
        return BERGY_OK;
    }
    BG_TRY((has_moved || must_replay) && may_replay ? replay(commit, err) : BERGY_OK);
done:
    return rc;
}

bergy_status bg_commit_catch_up(struct bg_commit *commit, bool may_replay, bergy_error *err)
{
    bergy_status rc = catch_up_once(commit, may_replay, commit->transaction->has_placeholder, err);

    for (int i = 0; rc == BERGY_NOT_FOUND && may_replay && i < MAX_RELOADS; i++) {
        rc = catch_up_once(commit, true, true, err);
    }
    return rc;
}
