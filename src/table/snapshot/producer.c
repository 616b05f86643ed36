/* From a change to manifests, a manifest list and a snapshot (table spec, "Snapshots"). */
#include "table/snapshot/producer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "metadata/rewritten.h"
#include "table/snapshot/inherit.h"
#include "table/snapshot/merge_manifests.h"
#include "table/snapshot/once.h"
#include "table/snapshot/summary.h"

bergy_status bg_branch_head(const struct bg_metadata *metadata, const char *branch,
                            const struct bg_snapshot **out, bergy_error *err)
{
    const struct bg_snapshot_ref *ref = bg_metadata_ref(metadata, branch);
    *out = metadata->snapshot;
    if (ref != NULL && ref->is_tag) {
        return bg_fail(err, BERGY_INVALID, "'%s' is a tag, and only a branch can be written to",
                       branch);
    }
    return ref != NULL ? bg_metadata_find_snapshot(metadata, ref->snapshot_id, out, err) : BERGY_OK;
}

/* A manifest holds one spec and one kind of content, so the files are taken a group at a time. */
static bergy_status write_added(struct bg_change *change, struct bg_attempt attempt,
                                bergy_error *err)
{
    const struct bg_metadata *metadata = attempt.metadata;
    struct bg_change_files added = bg_change_files_of(&change->added);
    struct bg_buf manifests = { 0 };
    struct bg_manifest_run run = { .attempt = &attempt, .out = &manifests };
    size_t written = 0;
    bergy_status rc;

    attempt.arena = &change->arena;
    BG_TRY(bg_manifest_target_bytes(metadata, &run.target_bytes, err));
    for (size_t group = 0; written < added.count && group < metadata->spec_count * 2; group++) {
        for (size_t i = 0; i < added.count; i++) {
            const struct bg_data_file *file = added.items[i];
            if (file->spec_id == metadata->specs[group / 2].id &&
                (file->content != BG_CONTENT_DATA) == group % 2) {
                struct bg_manifest_entry entry = { BG_ENTRY_ADDED, change->snapshot_id, *file };
                BG_TRY(bg_manifest_run_write(&run, &entry, err));
                written++;
            }
        }
    }
    if (written < added.count) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "a file has a partition spec that the table lacks"));
    }
    BG_TRY(bg_manifest_run_finish(&run, err));
    change->added_manifests.count = BG_BUF_COUNT(&manifests, struct bg_manifest);
    change->added_manifests.items = bg_arena_take(&change->arena, &manifests);
    BG_TRY(bg_allocated(change->added_manifests.items, err));
    change->has_added_manifests = true;
done:
    bg_manifest_run_dispose(&run);
    bg_buf_dispose(&manifests);
    return rc;
}

static const char *name_operation(const struct bg_change *change)
{
    struct bg_change_files added = bg_change_files_of(&change->added);
    size_t added_data = bg_change_files_data_count(added);
    if (change->operation != NULL) {
        return change->operation;
    }
    if (added_data == added.count && change->removed.len == 0) {
        return "append";
    }
    return added_data == 0 ? "delete" : "overwrite";
}

static void count_manifests(struct bg_manifest_list parent, struct bg_manifest_list manifests,
                            struct bg_summary_facts *facts)
{
    size_t live = 0;
    for (size_t i = 0; i < parent.count; i++) {
        live += bg_manifest_may_have_live_files(&parent.items[i]);
    }
    for (size_t i = 0; i < manifests.count; i++) {
        facts->manifests_created += manifests.items[i].sequence_number == BG_UNSET;
    }
    facts->manifests_kept = manifests.count - facts->manifests_created;
    facts->manifests_replaced = live - facts->manifests_kept;
}

static struct bg_snapshot start_snapshot(const struct bg_change *change,
                                         const struct bg_metadata *metadata,
                                         const struct bg_snapshot *parent)
{
    int64_t now = bg_now_ms();
    /* In format 1 only its time tells whether a key came after a snapshot. */
    int64_t gap_ms = bg_once_is_in(change->properties) ? 1 : 0;
    return (struct bg_snapshot){
        .id = change->snapshot_id,
        .parent_id = parent != NULL ? parent->id : BG_NO_SNAPSHOT,
        .sequence_number = bg_format_has(metadata->format_version, BG_SEQUENCE_NUMBERS)
                               ? metadata->last_sequence_number + 1
                               : 0,
        /* Another writer's clock may be ahead of ours. */
        .timestamp_ms = parent != NULL ? BG_MAX(now, parent->timestamp_ms + gap_ms) : now,
        .first_row_id = bg_format_has(metadata->format_version, BG_ROW_LINEAGE)
                            ? metadata->next_row_id
                            : BG_UNSET,
        .added_rows = BG_UNSET,
        .schema_id = metadata->schema->id,
        .operation = name_operation(change),
    };
}

static bergy_status write_list(const struct bg_attempt *attempt, struct bg_manifest_list manifests,
                               struct bg_snapshot *snapshot, bergy_error *err)
{
    struct bg_manifest_list_setup setup = {
        .format_version = attempt->metadata->format_version,
        .snapshot_id = snapshot->id,
        .parent_snapshot_id = snapshot->parent_id,
        .sequence_number = snapshot->sequence_number,
        .first_row_id = snapshot->first_row_id,
        .properties = attempt->metadata->properties,
    };
    char prefix[64];
    int64_t assigned_rows = 0;
    bergy_status rc;

    (void)snprintf(prefix, sizeof prefix, "snap-%" PRId64 "-%u-", snapshot->id,
                   attempt->ledger->attempt + 1);
    BG_TRY(bg_attempt_new_path(attempt, prefix, ".avro", &snapshot->manifest_list, err));
    BG_TRY(bg_manifest_list_write(attempt->io, snapshot->manifest_list, &setup, manifests,
                                  &assigned_rows, err));
    snapshot->added_rows =
        bg_format_has(setup.format_version, BG_ROW_LINEAGE) ? assigned_rows : BG_UNSET;
    bg_ledger_use(attempt->ledger, snapshot->manifest_list);
    for (size_t i = 0; i < manifests.count; i++) {
        bg_ledger_use(attempt->ledger, manifests.items[i].path);
    }
done:
    return rc;
}

static bergy_status write_snapshot(const struct bg_change *change, const struct bg_attempt *attempt,
                                   const struct bg_snapshot *parent, struct bg_snapshot *out,
                                   bergy_error *err)
{
    struct bg_summary_facts facts = { .metadata = attempt->metadata,
                                      .parent = parent,
                                      .added = bg_change_files_of(&change->added),
                                      .extra = change->properties };
    struct bg_manifest_list inherited;
    struct bg_buf manifests = { 0 };
    struct bg_buf removed = { 0 };
    bergy_status rc;

    *out = start_snapshot(change, attempt->metadata, parent);
    bg_buf_append(&manifests, change->added_manifests.items,
                  change->added_manifests.count * sizeof(struct bg_manifest));
    BG_TRY(bg_snapshot_manifests(parent, attempt->io, attempt->arena, &inherited, err));
    BG_TRY(bg_inherit_manifests(attempt, change, inherited, &manifests, &removed, err));
    if (change->replaced_manifests.count == 0) {
        BG_TRY(bg_merge_manifests(attempt, &manifests, err));
    }
    facts.removed = bg_change_files_of(&removed);
    count_manifests(inherited, bg_manifest_list_of(&manifests), &facts);
    BG_TRY(bg_summary_make(&facts, attempt->arena, &out->summary, err));
    BG_TRY(write_list(attempt, bg_manifest_list_of(&manifests), out, err));
done:
    bg_buf_dispose(&manifests);
    bg_buf_dispose(&removed);
    return rc;
}

/* A file that was written before a rewrite, and is added after it, would lose that column. */
static bergy_status check_versions(const struct bg_change *change,
                                   const struct bg_metadata *metadata, bergy_error *err)
{
    struct bg_change_files added = bg_change_files_of(&change->added);

    for (size_t i = 0; i < added.count; i++) {
        const struct bg_data_file *file = added.items[i];
        for (size_t c = 0; c < file->metrics.column_count; c++) {
            const bergy_field *column =
                bg_other_version(metadata, metadata->schema, file->metrics.columns[c].field_id);
            if (column != NULL) {
                return bg_fail(
                    err, BERGY_CONFLICT,
                    "column '%s' has been rewritten in another type since %s was written",
                    column->name, file->path);
            }
        }
    }
    return BERGY_OK;
}

bergy_status bg_change_parent(const struct bg_change *change, const struct bg_metadata *metadata,
                              const struct bg_snapshot **out, bergy_error *err)
{
    if (change->first_parent_id == 0 || change->is_idle ||
        strcmp(change->branch, BG_MAIN_BRANCH) == 0 ||
        bg_metadata_ref(metadata, change->branch) != NULL) {
        return bg_branch_head(metadata, change->branch, out, err);
    }
    /* A new branch starts where the change was planned, however main has moved since. */
    *out = bg_metadata_snapshot(metadata, change->first_parent_id);
    return *out == NULL && change->first_parent_id != BG_NO_SNAPSHOT
               ? bg_fail(err, BERGY_CONFLICT,
                         "the snapshot that branch '%s' starts from has expired", change->branch)
               : BERGY_OK;
}

static bergy_status add_updates(const struct bg_change *change, const struct bg_metadata *metadata,
                                struct bg_snapshot *snapshot, struct bg_updates *updates,
                                bergy_error *err)
{
    bg_updates_add(updates, (struct bg_update){ BG_ADD_SNAPSHOT, .snapshot = snapshot });
    bg_update_move_branch(updates, metadata, change->branch, snapshot->id);
    /* A write with no key counts too: it may be the last to see that a key was rolled back. */
    return bg_once_is_in(change->properties) || bg_once_has_records(metadata)
               ? bg_once_record(metadata, change->branch, snapshot, updates, err)
               : BERGY_OK;
}

bergy_status bg_produce_snapshot(struct bg_change *change, struct bg_attempt attempt,
                                 struct bg_updates *updates, bergy_error *err)
{
    struct bg_arena scratch = { 0 };
    const struct bg_metadata *metadata = attempt.metadata;
    const struct bg_snapshot *parent = NULL;
    struct bg_snapshot snapshot;
    bergy_status rc;

    attempt.arena = &scratch;
    attempt.snapshot_id = change->snapshot_id;
    BG_TRY(bg_change_parent(change, metadata, &parent, err));
    if (change->first_parent_id == 0) {
        change->first_parent_id = parent != NULL ? parent->id : BG_NO_SNAPSHOT;
        BG_TRY(bg_change_set_basis(change, parent, err));
    }
    if (change->is_idle) {
        return BERGY_OK;
    }
    if (change->source_snapshot_id != 0 &&
        bg_metadata_snapshot(metadata, change->source_snapshot_id) == NULL) {
        return bg_fail(err, BERGY_CONFLICT, "snapshot %" PRId64 " has meanwhile expired",
                       change->source_snapshot_id);
    }
    if (change->snapshot_id == 0) {
        BG_TRY(check_versions(change, metadata, err));
        attempt.snapshot_id = change->snapshot_id = bg_metadata_new_snapshot_id(metadata);
    }
    BG_TRY(change->has_added_manifests ? BERGY_OK : write_added(change, attempt, err));
    BG_TRY(change->replaces_column ? BERGY_OK : bg_check_head_fits(metadata, parent, err));
    BG_TRY(write_snapshot(change, &attempt, parent, &snapshot, err));
    BG_TRY(add_updates(change, metadata, &snapshot, updates, err));
done:
    bg_arena_dispose(&scratch);
    return rc;
}

bergy_status bg_produce_placeholder(const struct bg_change *change,
                                    const struct bg_metadata *metadata, struct bg_updates *updates,
                                    bergy_error *err)
{
    struct bg_summary_facts facts = { .metadata = metadata,
                                      .added = bg_change_files_of(&change->added),
                                      .extra = change->properties };
    struct bg_arena scratch = { 0 };
    struct bg_snapshot snapshot;
    bergy_status rc;

    BG_TRY(bg_change_parent(change, metadata, &facts.parent, err));
    snapshot = start_snapshot(change, metadata, facts.parent);
    snapshot.added_rows = snapshot.first_row_id != BG_UNSET ? 0 : BG_UNSET;
    snapshot.manifest_list = facts.parent->manifest_list;
    BG_TRY(bg_summary_make(&facts, &scratch, &snapshot.summary, err));
    BG_TRY(add_updates(change, metadata, &snapshot, updates, err));
done:
    bg_arena_dispose(&scratch);
    return rc;
}
