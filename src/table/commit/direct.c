/*
 * Committing a caller's own updates. They cannot be made anew, so a requirement that fails ends the
 * commit.
 */
#include "table/commit/direct.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/options.h"
#include "catalog/retry.h"
#include "table/commit/admit.h"
#include "table/commit/send.h"

struct batch {
    struct bg_direct_commit *commits;
    struct bg_table_change *changes;
    size_t count;
    bergy_runtime runtime;
};

bergy_status bg_direct_commit_read(struct bg_direct_commit *commit, const char *requirements,
                                   const char *updates, bergy_error *err)
{
    bergy_status rc = bg_requirements_add_json(
        &commit->requirements, bg_str_c(requirements != NULL ? requirements : ""), err);
    return rc == BERGY_OK ? bg_updates_add_json(&commit->updates,
                                                bg_str_c(updates != NULL ? updates : ""), err)
                          : rc;
}

/*
 * A copy's metadata is published as a whole, on the exact version that was loaded. So each attempt
 * loads the latest.
 */
static bergy_status reload_copy(struct bg_direct_commit *commit, struct bg_table_change *change,
                                bergy_error *err)
{
    const bergy_table *table = commit->table;
    const struct bg_metadata *then = table->state.metadata;
    bergy_status rc = BERGY_OK;

    if (then != NULL && then->move != NULL) {
        bg_table_state_dispose(&commit->latest);
        BG_TRY(bg_catalog_load(table->catalog, table->name, then, &commit->latest, err));
        BG_TRY(bg_check_no_old_paths(then, commit->latest.metadata, NULL, &commit->updates, err));
        change->known = &commit->latest;
    }
done:
    return rc;
}

static bergy_status attempt(void *context, bool *lost_swap, bergy_error *err)
{
    struct batch *batch = context;
    bergy_status rc;

    *lost_swap = false;
    for (size_t i = 0; i < batch->count; i++) {
        BG_TRY(reload_copy(&batch->commits[i], &batch->changes[i], err));
    }
    rc = bg_tables_send(batch->commits->table->catalog, batch->changes, batch->count,
                        &batch->runtime, NULL, lost_swap, err);
done:
    return rc;
}

static bergy_status prepare(struct bg_direct_commit *commit, struct bg_table_change *out,
                            bergy_error *err)
{
    const bergy_table *table = commit->table;
    bergy_status rc;

    if (table->state.metadata != NULL) {
        BG_TRY(bg_table_check_writable(table, err));
        /* Whatever else is required, it must still be the same table. */
        bg_require_for_updates(&commit->requirements, table->state.metadata,
                               &(struct bg_updates){ 0 });
    }
    BG_TRY(bg_admit_updates(table, &commit->updates, commit->trusts_writer ? NULL : &commit->intent,
                            err));
    BG_TRY(bg_table_new_version(table, &commit->result, err));
    *out = (struct bg_table_change){ table->name, &table->state, &commit->requirements,
                                     &commit->updates, &commit->result->state };
done:
    return rc;
}

bergy_status bg_direct_commit_run(struct bg_direct_commit *commits, size_t count, bergy_error *err)
{
    struct batch batch = { commits, bg_alloc(count, sizeof *batch.changes), count, { 0 } };
    struct bg_keyset names = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(batch.changes, err));
    BG_TRY(bg_runtime_resolve(NULL, &batch.runtime, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_check_joins_commit(commits[i].table, commits->table, &names, err));
        BG_TRY(prepare(&commits[i], &batch.changes[i], err));
    }
    BG_TRY(bg_retry_commit(&(struct bg_retry){ .attempt = attempt, .context = &batch }, err));
    BG_TRY(bg_tables_load_results(commits->table->catalog, batch.changes, count, err));
done:
    bg_keyset_dispose(&names);
    bg_free(batch.changes);
    return rc;
}

void bg_direct_commit_dispose(struct bg_direct_commit *commit)
{
    bg_intent_withdraw(&commit->intent);
    bg_table_state_dispose(&commit->latest);
    bg_requirements_dispose(&commit->requirements);
    bg_updates_dispose(&commit->updates);
    bergy_table_release(commit->result);
    bergy_table_release(commit->table);
}

bergy_status bergy_table_commit(const bergy_table *table, const char *requirements,
                                const char *updates, bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(updates), BG_MAYBE_OUT(out));
    struct bg_direct_commit commit = { .table = bergy_table_retain(table) };
    bergy_status rc;

    bg_table_give(&commit.result, out);
    BG_TRY(bg_direct_commit_read(&commit, requirements, updates, err));
    BG_TRY(bg_direct_commit_run(&commit, 1, err));
    bg_table_give(&commit.result, out);
done:
    bg_direct_commit_dispose(&commit);
    return rc;
}
