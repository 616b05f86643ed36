/* The steps that every kind of rebase has. */
#include "table/rebase/rebase.h"

#include "scan/plan/history.h"
#include "table/rebase/manifests.h"
#include "table/rebase/work.h"
#include "table/snapshot/producer.h"

static bergy_status restate_files(struct bg_rebase *rebase, bergy_error *err)
{
    const struct bg_metadata *table = rebase->edit.metadata;
    struct bg_change *change = &rebase->edit.change;
    bergy_status rc;

    bg_buf_append(&change->tables, (const void *)&table, sizeof table);
    BG_TRY(bg_buf_status(&change->tables, err));
    bg_metadata_retain(table);
    rebase->were_added.count = bg_change_files_of(&change->added).count;
    rebase->were_added.items = bg_arena_copy(&rebase->arena, change->added.data, change->added.len);
    BG_TRY(bg_allocated(rebase->were_added.items, err));
    BG_TRY(bg_history_schema(table, table->schema, &rebase->arena, &rebase->schema, err));
    BG_TRY(bg_find_stale_files(rebase, err));
    BG_TRY(change->rebase == BG_REBASE_ROWS         ? bg_rebase_write(rebase, err)
           : change->rebase == BG_REBASE_COMPACTION ? bg_rebase_compaction(rebase, err)
                                                    : bg_rebase_deletes(rebase, err));
    BG_TRY(bg_settle_lists(rebase, err));
    change->has_added_manifests = false;
done:
    return rc;
}

static bergy_status rebase_files(struct bg_change *change, bergy_transaction *transaction,
                                 const struct bg_attempt *attempt, const struct bg_snapshot *parent,
                                 bergy_error *err)
{
    struct bg_rebase rebase = { .edit = { .transaction = transaction,
                                          .io = attempt->io,
                                          .metadata = attempt->metadata,
                                          .runtime = attempt->runtime,
                                          .change = *change },
                                .parent = parent };
    bergy_status rc = restate_files(&rebase, err);

    *change = rebase.edit.change;
    for (size_t i = 0; i < rebase.stale_count; i++) {
        bg_roaring_dispose(&rebase.stale[i].own_positions);
        bg_roaring_dispose(&rebase.stale[i].new_positions);
    }
    bg_index_dispose(&rebase.own);
    bg_index_dispose(&rebase.now);
    bg_index_dispose(&rebase.before);
    bg_arena_dispose(&rebase.arena);
    return rc;
}

bergy_status bg_rebase_change(struct bg_change *change, bergy_transaction *transaction,
                              bergy_io *io, const struct bg_metadata *table, bergy_error *err)
{
    struct bg_attempt attempt = bg_transaction_attempt(transaction, io, table);
    const struct bg_snapshot *parent = NULL;
    bergy_status rc;

    if (change->removed.len + change->targets.len + change->replaced_manifests.count == 0) {
        return BERGY_OK;
    }
    /* A copy's first commit gives every file another path. */
    if (change->rebase == BG_REBASE_NEVER || bg_transaction_base(transaction)->move != NULL) {
        return bg_fail(err, BERGY_CONFLICT,
                       "another commit has removed or rewritten files, or deleted rows from them");
    }
    attempt.arena = &change->arena;
    attempt.snapshot_id = change->snapshot_id;
    BG_TRY(bg_change_parent(change, table, &parent, err));
    BG_TRY(change->rebase == BG_REBASE_MANIFESTS
               ? bg_rebase_manifests(change, &attempt, parent, err)
               : rebase_files(change, transaction, &attempt, parent, err));
    BG_TRY(bg_change_set_basis(change, parent, err));
done:
    if (rc == BERGY_NOT_FOUND) {
        bg_error_prefix(err, "other commits have come first, and what they replaced has expired");
    }
    return bg_error_recast(err, rc, BERGY_NOT_FOUND, BERGY_CONFLICT);
}
