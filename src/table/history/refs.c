/* Making, moving and removing branches and tags (table spec, "Snapshot References"). */
#include "bergy/refs.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "table/evolve/versions.h"

static const char *kind_of(bool is_tag)
{
    return is_tag ? "tag" : "branch";
}

static bergy_status check_kind(const struct bg_snapshot_ref *ref, bool is_tag, bergy_error *err)
{
    if (ref->is_tag != is_tag) {
        return bg_fail(err, BERGY_INVALID, "'%s' is a %s, not a %s", ref->name,
                       kind_of(ref->is_tag), kind_of(is_tag));
    }
    return BERGY_OK;
}

static bergy_status check_name(const char *name, bergy_error *err)
{
    return name == NULL || name[0] == '\0'
               ? bg_fail(err, BERGY_INVALID, "a branch or a tag needs a name")
               : BERGY_OK;
}

static bergy_status find_ref(const struct bg_metadata *metadata, const char *name, bool is_tag,
                             const struct bg_snapshot_ref **out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(check_name(name, err));
    BG_TRY(bg_metadata_find_ref(metadata, name, out, err));
    BG_TRY(check_kind(*out, is_tag, err));
done:
    return rc;
}

/* Adds the step, unless the ref is just so already. */
static bergy_status put_ref(bergy_transaction *transaction, const struct bg_snapshot_ref *ref,
                            bergy_error *err)
{
    const struct bg_snapshot_ref *old =
        bg_metadata_ref(bg_transaction_metadata(transaction), ref->name);
    struct bg_updates updates = { 0 };

    if (old != NULL && old->snapshot_id == ref->snapshot_id &&
        old->max_ref_age_ms == ref->max_ref_age_ms &&
        old->max_snapshot_age_ms == ref->max_snapshot_age_ms &&
        old->min_snapshots_to_keep == ref->min_snapshots_to_keep) {
        bg_guard_ref(transaction, ref->name);
        return BERGY_OK;
    }
    bg_updates_add(&updates, (struct bg_update){ BG_SET_REF, .ref = ref });
    bergy_status rc = bg_transaction_add_updates(transaction, &updates, err);
    bg_updates_dispose(&updates);
    return rc;
}

static bergy_status move_ref(bergy_transaction *transaction, struct bg_snapshot_ref ref,
                             int64_t snapshot_id, bergy_error *err)
{
    const struct bg_snapshot *target =
        bg_metadata_snapshot(bg_transaction_metadata(transaction), snapshot_id);
    bergy_status rc = ref.is_tag || target == NULL
                          ? BERGY_OK
                          : bg_restore_columns(transaction, ref.name, target, err);

    ref.snapshot_id = snapshot_id;
    return rc == BERGY_OK ? put_ref(transaction, &ref, err) : rc;
}

static int64_t setting(int64_t given, int64_t old)
{
    return given == 0 ? old : BG_MAX(given, 0);
}

static bergy_status take_retention(const bergy_ref *given, struct bg_snapshot_ref *ref,
                                   bergy_error *err)
{
    if (given->max_ref_age_ms < -1 || given->max_snapshot_age_ms < -1 ||
        given->min_snapshots_to_keep < -1 || given->min_snapshots_to_keep > INT32_MAX) {
        return bg_fail(err, BERGY_INVALID, "a retention setting of '%s' is out of range",
                       ref->name);
    }
    if (ref->is_tag && (given->max_snapshot_age_ms > 0 || given->min_snapshots_to_keep > 0)) {
        return bg_fail(err, BERGY_INVALID, "a tag keeps one snapshot: it has only its own age");
    }
    ref->max_ref_age_ms = setting(given->max_ref_age_ms, ref->max_ref_age_ms);
    ref->max_snapshot_age_ms = setting(given->max_snapshot_age_ms, ref->max_snapshot_age_ms);
    ref->min_snapshots_to_keep =
        (int32_t)setting(given->min_snapshots_to_keep, ref->min_snapshots_to_keep);
    return BERGY_OK;
}

static bergy_status find_target(const struct bg_metadata *metadata, int64_t snapshot_id,
                                const struct bg_snapshot **out, bergy_error *err)
{
    if (snapshot_id != 0 && snapshot_id != BG_NO_SNAPSHOT) {
        return bg_metadata_find_snapshot(metadata, snapshot_id, out, err);
    }
    *out = metadata->snapshot;
    return *out != NULL ? BERGY_OK
                        : bg_fail(err, BERGY_NOT_FOUND,
                                  "the table has no snapshot to name yet; a write to a new branch "
                                  "creates that branch");
}

bergy_status bergy_transaction_set_ref(bergy_transaction *transaction, const bergy_ref *ref,
                                       bool replace, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(ref));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    const struct bg_snapshot *target = NULL;
    struct bg_savepoint start;
    bergy_ref given;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_options_copy(ref, &given, sizeof given, err));
    BG_TRY(check_name(given.name, err));
    struct bg_snapshot_ref next = { .name = given.name, .is_tag = given.is_tag != 0 };
    const struct bg_snapshot_ref *old = bg_metadata_ref(metadata, given.name);
    if (next.is_tag && strcmp(given.name, BG_MAIN_BRANCH) == 0) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "'main' is always a branch, and cannot be a tag"));
    }
    if (old != NULL && !replace) {
        BG_TRY(bg_fail(err, BERGY_EXISTS, "the table has a %s '%s' already, at snapshot %" PRId64,
                       kind_of(old->is_tag), old->name, old->snapshot_id));
    }
    if (old != NULL) {
        BG_TRY(check_kind(old, next.is_tag, err));
        next = *old;
    }
    BG_TRY(take_retention(&given, &next, err));
    BG_TRY(find_target(metadata, given.snapshot_id, &target, err));
    BG_TRY(move_ref(transaction, next, target->id, err));
done:
    return bg_transaction_leave(transaction, &start, rc);
}

bergy_status bergy_transaction_remove_ref(bergy_transaction *transaction, const char *name,
                                          bool is_tag, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(name));
    const struct bg_snapshot_ref *ref = NULL;
    struct bg_updates updates = { 0 };
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    if (strcmp(name, BG_MAIN_BRANCH) == 0) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "the branch 'main' cannot be removed"));
    }
    BG_TRY(find_ref(bg_transaction_metadata(transaction), name, is_tag, &ref, err));
    bg_updates_add(&updates, (struct bg_update){ BG_REMOVE_REF, .text = ref->name });
    BG_TRY(bg_transaction_add_updates(transaction, &updates, err));
done:
    bg_updates_dispose(&updates);
    return bg_transaction_leave(transaction, &start, rc);
}

bergy_status bergy_transaction_rollback(bergy_transaction *transaction, const char *branch,
                                        int64_t snapshot_id, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    const struct bg_snapshot_ref *ref = NULL;
    const struct bg_snapshot *target = NULL;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_metadata_find_snapshot(metadata, snapshot_id, &target, err));
    BG_TRY(find_ref(metadata, branch != NULL ? branch : BG_MAIN_BRANCH, false, &ref, err));
    if (!bg_metadata_is_ancestor(metadata, snapshot_id, ref->snapshot_id)) {
        BG_TRY(bg_fail(err, BERGY_INVALID,
                       "cannot roll back to snapshot %" PRId64
                       ": it is not an ancestor of '%s'. Replace the branch to move it there",
                       snapshot_id, ref->name));
    }
    BG_TRY(move_ref(transaction, *ref, snapshot_id, err));
done:
    return bg_transaction_leave(transaction, &start, rc);
}

bergy_status bergy_transaction_rollback_to_time(bergy_transaction *transaction, const char *branch,
                                                int64_t timestamp_ms, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    const struct bg_snapshot_ref *ref = NULL;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(find_ref(metadata, branch != NULL ? branch : BG_MAIN_BRANCH, false, &ref, err));
    const struct bg_snapshot *target = bg_metadata_snapshot(metadata, ref->snapshot_id);
    while (target != NULL && target->timestamp_ms > timestamp_ms) {
        target = bg_metadata_parent(metadata, target);
    }
    if (target == NULL) {
        BG_TRY(bg_fail(err, BERGY_NOT_FOUND, "branch '%s' has no snapshot that old", ref->name));
    }
    BG_TRY(move_ref(transaction, *ref, target->id, err));
done:
    return bg_transaction_leave(transaction, &start, rc);
}

bergy_status bergy_transaction_fast_forward(bergy_transaction *transaction, const char *branch,
                                            const char *to, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(to));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct bg_snapshot_ref moved = { .name = branch != NULL ? branch : BG_MAIN_BRANCH };
    const struct bg_snapshot_ref *old = bg_metadata_ref(metadata, moved.name);
    const struct bg_snapshot_ref *target = NULL;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(check_name(moved.name, err));
    BG_TRY(check_name(to, err));
    BG_TRY(bg_metadata_find_ref(metadata, to, &target, err));
    if (old != NULL) {
        BG_TRY(check_kind(old, false, err));
        if (!bg_metadata_is_ancestor(metadata, old->snapshot_id, target->snapshot_id)) {
            BG_TRY(bg_fail(err, BERGY_INVALID,
                           "cannot fast-forward '%s': it has commits that '%s' lacks. Cherry-pick "
                           "the snapshots instead",
                           old->name, to));
        }
        moved = *old;
    }
    /*
     * If the target is a snapshot of this transaction, a retry would make it anew on top of commits
     * that the caller has not seen. So its branch must not move.
     */
    if (bg_metadata_snapshot(transaction->origin->state.metadata, target->snapshot_id) == NULL) {
        bg_guard_ref(transaction, to);
    }
    BG_TRY(move_ref(transaction, moved, target->snapshot_id, err));
done:
    return bg_transaction_leave(transaction, &start, rc);
}
