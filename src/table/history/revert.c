/* Undoing one snapshot of a branch, and keeping those after it. */
#include <inttypes.h>

#include "base/arguments.h"
#include "bergy/refs.h"
#include "scan/plan/history.h"
#include "table/evolve/rewrite.h"
#include "table/evolve/versions.h"
#include "table/history/reapply.h"
#include "table/snapshot/producer.h"

static bergy_status find_later(struct bg_edit *edit, int64_t snapshot_id, struct bg_history *out,
                               bergy_error *err)
{
    const struct bg_snapshot *head = NULL;
    bergy_status rc;

    BG_TRY(bg_branch_head(edit->metadata, edit->change.branch, &head, err));
    rc = bg_history_between(edit->metadata, snapshot_id, head, &edit->change.arena, out, err);
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "it is not in the known history of branch '%s'", edit->change.branch);
    }
done:
    return rc;
}

/* A revert that was picked from another branch names the original, and not the pick of it. */
static bergy_status add_ids(struct bg_keyset *ids, const struct bg_snapshot *snapshot,
                            bergy_error *err)
{
    int64_t original = bg_original_id(snapshot);
    bergy_status rc = bg_keyset_add(ids, bg_str_of(&snapshot->id, sizeof snapshot->id), NULL, err);
    return rc == BERGY_OK ? bg_keyset_add(ids, bg_str_of(&original, sizeof original), NULL, err)
                          : rc;
}

/* A revert of a revert makes the change again, after which it may be reverted anew. */
static bergy_status check_not_reverted(const struct bg_snapshot *source, struct bg_history later,
                                       bergy_error *err)
{
    /* The snapshots that make the change, and those that undo it. */
    struct bg_keyset ids[2] = { 0 };
    const struct bg_snapshot *undoing = NULL;
    bergy_status rc;

    BG_TRY(add_ids(&ids[0], source, err));
    for (size_t i = 0; i < later.count; i++) {
        const struct bg_snapshot *at = later.snapshots[i];
        int64_t target = bg_summary_snapshot_id(at, BG_REVERTED_KEY, BG_NO_SNAPSHOT);
        bool undoes = bg_keyset_has(&ids[0], bg_str_of(&target, sizeof target));
        if (undoes || bg_keyset_has(&ids[1], bg_str_of(&target, sizeof target))) {
            undoing = undoes ? at : NULL;
            BG_TRY(add_ids(&ids[undoes], at, err));
        }
    }
    if (undoing != NULL) {
        BG_TRY(bg_fail(err, BERGY_EXISTS, "snapshot %" PRId64 " has reverted it already",
                       undoing->id));
    }
done:
    bg_keyset_dispose(&ids[0]);
    bg_keyset_dispose(&ids[1]);
    return rc;
}

static bergy_status describe(struct bg_change *change, int64_t snapshot_id, bergy_error *err)
{
    bergy_property mark = { BG_REVERTED_KEY,
                            bg_arena_printf(&change->arena, "%" PRId64, snapshot_id) };
    return mark.value == NULL
               ? bg_no_memory(err)
               : bg_properties_merge(change->properties, (bergy_properties){ &mark, 1 },
                                     &change->arena, &change->properties, err);
}

/* Rows that were written after a column's rewrite have no value of its old type to go back to. */
static bergy_status check_no_later_rows(struct bg_history later, const char *column,
                                        bergy_error *err)
{
    for (size_t i = 0; i < later.count; i++) {
        if (!bg_snapshot_did(later.snapshots[i], "replace")) {
            return bg_fail(err, BERGY_CONFLICT,
                           "it rewrote column '%s', and snapshot %" PRId64
                           " has changed rows since; rewrite the column in its old type, or roll "
                           "back",
                           column, later.snapshots[i]->id);
        }
    }
    return BERGY_OK;
}

static bergy_status undo(struct bg_edit *edit, const struct bg_snapshot *source,
                         struct bg_history later, bergy_error *err)
{
    const struct bg_metadata *table = edit->metadata;
    const bergy_field *rewritten = bg_find_rewritten_since(
        table, bg_metadata_snapshot_schema(table, source), bg_metadata_parent(table, source));
    bergy_status rc;

    if (rewritten != NULL) {
        BG_TRY(check_no_later_rows(later, rewritten->name, err));
        return bg_undo_rewrite(edit, source, rewritten->name, err);
    }
    BG_TRY(bg_check_reapplicable(table, source, err));
    BG_TRY(bg_reapply(edit, source, BG_BACKWARD, err));
done:
    return rc;
}

bergy_status bergy_transaction_revert(bergy_transaction *transaction, int64_t snapshot_id,
                                      const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    const struct bg_snapshot *source = NULL;
    struct bg_history later = { 0 };
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_metadata_find_snapshot(edit.metadata, snapshot_id, &source, err));
    BG_TRY(find_later(&edit, snapshot_id, &later, err));
    BG_TRY(check_not_reverted(source, later, err));
    BG_TRY(undo(&edit, source, later, err));
    BG_TRY(describe(&edit.change, snapshot_id, err));
    BG_TRY(bg_edit_forget_once(&edit, source, err));
    /* On top of others' commits, a step of this transaction might change other rows than it did. */
    if (bg_transaction_made(transaction, snapshot_id)) {
        bg_guard_ref(transaction, edit.change.branch);
    }
done:
    rc = bg_edit_end(&edit, rc, err);
    if (rc != BERGY_OK && source != NULL) {
        bg_error_prefix(err, "cannot revert snapshot %" PRId64, snapshot_id);
    }
    return rc;
}
