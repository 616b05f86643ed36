/* Making a snapshot's change again on another branch, with the Java library's marks in its summary.
 */
#include <inttypes.h>

#include "base/arguments.h"
#include "base/properties.h"
#include "bergy/refs.h"
#include "scan/plan/history.h"
#include "table/evolve/versions.h"
#include "table/history/reapply.h"
#include "table/snapshot/producer.h"

#define WAP_KEY "wap.id"
#define PUBLISHED_KEY "published-wap-id"
#define REPLACE_KEY "replace-partitions"

struct pick {
    struct bg_edit edit;
    const struct bg_snapshot *source;
    const struct bg_snapshot *head; /* May be NULL. */
    struct bg_arena scratch;
    struct bg_keyset partitions; /* Those that the source adds to or removes from. */
    struct bg_buf key;
};

static bool says(const struct bg_snapshot *snapshot, const char *key, const char *value)
{
    return strcmp(bg_property_text(snapshot->summary, key, ""), value) == 0;
}

/* Whether `at` follows snapshots that have expired, one of which may have come after `source`. */
static bool follows_gap(const struct bg_metadata *metadata, const struct bg_snapshot *at,
                        const struct bg_snapshot *source)
{
    if (at->parent_id == BG_NO_SNAPSHOT || at->parent_id == source->parent_id ||
        bg_metadata_parent(metadata, at) != NULL) {
        return false;
    }
    return at->sequence_number > 0 ? at->sequence_number - 1 > source->sequence_number
                                   : at->timestamp_ms > source->timestamp_ms;
}

static bergy_status check_not_picked(const struct pick *pick, bergy_error *err)
{
    const struct bg_snapshot *source = pick->source;
    const char *branch = pick->edit.change.branch;
    const char *wap_id = bg_property_text(source->summary, WAP_KEY, "");

    for (const struct bg_snapshot *at = pick->head; at != NULL;
         at = bg_metadata_parent(pick->edit.metadata, at)) {
        if (bg_original_id(at) == bg_original_id(source) || bg_original_id(at) == source->id ||
            at->id == bg_original_id(source)) {
            return bg_fail(err, BERGY_EXISTS, "branch '%s' has it already, as snapshot %" PRId64,
                           branch, at->id);
        }
        if (wap_id[0] != '\0' && (says(at, WAP_KEY, wap_id) || says(at, PUBLISHED_KEY, wap_id))) {
            return bg_fail(err, BERGY_EXISTS,
                           "snapshot %" PRId64 " has published its wap.id '%s' already", at->id,
                           wap_id);
        }
        if (follows_gap(pick->edit.metadata, at, source)) {
            return bg_fail(
                err, BERGY_INVALID,
                "snapshots of '%s' that came after it have expired, so it cannot be told "
                "whether one of them was a pick of it",
                branch);
        }
    }
    return BERGY_OK;
}

static bool is_change(const void *context, const struct bg_manifest *manifest,
                      const struct bg_manifest_entry *entry)
{
    (void)context;
    return entry->status != BG_ENTRY_EXISTING && entry->snapshot_id == manifest->added_snapshot_id;
}

/* Finds the files that the snapshots added and removed. */
static bergy_status find_changes(struct pick *pick, struct bg_history history, bool with_metrics,
                                 struct bg_findings *out, bergy_error *err)
{
    struct bg_walk walk = { .io = pick->edit.io,
                            .metadata = pick->edit.metadata,
                            .runtime = pick->edit.runtime,
                            .wants = is_change,
                            .with_deleted = true,
                            .with_metrics = with_metrics };
    struct bg_manifest_list manifests;
    bergy_status rc = bg_history_manifests(history, walk.io, NULL, &pick->scratch, &manifests, err);
    return rc == BERGY_OK ? bg_walk_manifests(&walk, manifests, &pick->scratch, out, err) : rc;
}

static bergy_status make_key(struct pick *pick, const struct bg_data_file *file, bergy_error *err)
{
    pick->key.len = 0;
    bg_data_file_partition_key(&pick->key, file);
    return bg_buf_status(&pick->key, err);
}

static bergy_status take_files(struct pick *pick, bergy_error *err)
{
    struct bg_change *change = &pick->edit.change;
    struct bg_findings findings;
    bergy_status rc;

    BG_TRY(find_changes(pick, (struct bg_history){ &pick->source, 1 }, true, &findings, err));
    for (const struct bg_found *found = findings.first; found != NULL; found = found->next) {
        struct bg_data_file file = found->entry.file;
        bool is_added = found->entry.status == BG_ENTRY_ADDED;
        if (file.content != BG_CONTENT_DATA && is_added) {
            return bg_fail(err, BERGY_INVALID, "it adds delete files");
        }
        if (file.content != BG_CONTENT_DATA) {
            continue;
        }
        if (is_added) {
            BG_TRY(bg_check_no_nulls(pick->edit.metadata->schema, &file, err));
            /*
             * The file is numbered anew. With its old sequence number, the branch's later deletes
             * would reach its rows.
             */
            file.data_sequence_number = file.file_sequence_number = file.first_row_id = BG_UNSET;
            pick->edit.report.rows_inserted += (uint64_t)file.metrics.record_count;
        } else {
            pick->edit.report.rows_deleted += (uint64_t)file.metrics.record_count;
        }
        BG_TRY(bg_change_list(change, is_added ? &change->added : &change->removed, &file, err));
        BG_TRY(make_key(pick, &file, err));
        BG_TRY(bg_keyset_add(&pick->partitions, bg_buf_view(&pick->key), NULL, err));
    }
done:
    return rc;
}

/* A file of another spec could hold rows of any partition. */
static bool has_other_spec(struct bg_change_files files, int32_t spec_id)
{
    return files.count > 0 && files.items[0]->spec_id != spec_id;
}

static bergy_status check_partitions_unchanged(struct pick *pick, bergy_error *err)
{
    const struct bg_change *change = &pick->edit.change;
    struct bg_history since;
    struct bg_findings findings;
    bergy_status rc = bg_history_between(pick->edit.metadata, pick->source->parent_id, pick->head,
                                         &pick->scratch, &since, err);

    if (rc == BERGY_INVALID) {
        return bg_fail(err, rc, "it replaces partitions, and its parent is no ancestor of '%s'",
                       change->branch);
    }
    BG_TRY(rc);
    BG_TRY(find_changes(pick, since, false, &findings, err));
    for (const struct bg_found *found = findings.first; found != NULL; found = found->next) {
        const struct bg_data_file *file = &found->entry.file;
        BG_TRY(make_key(pick, file, err));
        if (bg_keyset_has(&pick->partitions, bg_buf_view(&pick->key)) ||
            has_other_spec(bg_change_files_of(&change->added), file->spec_id)) {
            return bg_fail(err, BERGY_CONFLICT,
                           "snapshot %" PRId64 " has since changed a partition that it replaces",
                           found->entry.snapshot_id);
        }
    }
done:
    return rc;
}

static bergy_status describe(struct pick *pick, bool replaces, bergy_error *err)
{
    struct bg_change *change = &pick->edit.change;
    const char *wap_id = bg_property_text(pick->source->summary, WAP_KEY, "");
    const char *reverted = bergy_properties_get(pick->source->summary, BG_REVERTED_KEY);
    bergy_property items[4] = {
        { BG_SOURCE_KEY, bg_arena_printf(&pick->scratch, "%" PRId64, pick->source->id) },
    };
    size_t count = 1;

    if (items[0].value == NULL) {
        return bg_no_memory(err);
    }
    if (wap_id[0] != '\0') {
        items[count++] = (bergy_property){ PUBLISHED_KEY, wap_id };
    }
    if (reverted != NULL) {
        items[count++] = (bergy_property){ BG_REVERTED_KEY, reverted };
    }
    if (replaces) {
        items[count++] = (bergy_property){ REPLACE_KEY, "true" };
    }
    return bg_properties_merge(change->properties, (bergy_properties){ items, count },
                               &change->arena, &change->properties, err);
}

/* An append or an overwrite of partitions is made again from its own files. */
static bergy_status share_files(struct pick *pick, bool replaces, bergy_error *err)
{
    struct bg_change *change = &pick->edit.change;
    bergy_status rc;

    BG_TRY(take_files(pick, err));
    BG_TRY(replaces ? check_partitions_unchanged(pick, err) : BERGY_OK);
    change->operation = replaces ? "overwrite" : "append";
    change->refuses_duplicates = true;
    change->source_snapshot_id = pick->source->id;
done:
    return rc;
}

static bergy_status replay(struct pick *pick, bergy_error *err)
{
    bool replaces =
        bg_snapshot_did(pick->source, "overwrite") && says(pick->source, REPLACE_KEY, "true");
    bergy_status rc;

    BG_TRY(bg_check_reapplicable(pick->edit.metadata, pick->source, err));
    BG_TRY(replaces || bg_snapshot_did(pick->source, "append")
               ? share_files(pick, replaces, err)
               : bg_reapply(&pick->edit, pick->source, BG_FORWARD, err));
    BG_TRY(describe(pick, replaces, err));
    BG_TRY(bg_edit_carry_once(&pick->edit, pick->source, err));
    bg_guard_ref(pick->edit.transaction, pick->edit.change.branch);
done:
    return rc;
}

bergy_status bergy_transaction_cherry_pick(bergy_transaction *transaction, int64_t snapshot_id,
                                           const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    struct pick pick = { 0 };
    struct bg_edit *edit = &pick.edit;
    struct bg_updates updates = { 0 };
    bergy_status rc;

    BG_TRY(bg_edit_begin(edit, transaction, options, err));
    BG_TRY(bg_metadata_find_snapshot(edit->metadata, snapshot_id, &pick.source, err));
    BG_TRY(bg_branch_head(edit->metadata, edit->change.branch, &pick.head, err));
    BG_TRY(check_not_picked(&pick, err));
    if (pick.source->parent_id == (pick.head != NULL ? pick.head->id : BG_NO_SNAPSHOT)) {
        BG_TRY(bg_restore_columns(transaction, edit->change.branch, pick.source, err));
        bg_update_move_branch(&updates, edit->metadata, edit->change.branch, snapshot_id);
        BG_TRY(bg_edit_update(edit, &updates, err));
        edit->report.snapshot_id = snapshot_id;
    } else {
        BG_TRY(replay(&pick, err));
    }
done:
    rc = bg_edit_end(edit, rc, err);
    if (rc != BERGY_OK && pick.source != NULL) {
        bg_error_prefix(err, "cannot cherry-pick snapshot %" PRId64, snapshot_id);
    }
    bg_updates_dispose(&updates);
    bg_buf_dispose(&pick.key);
    bg_keyset_dispose(&pick.partitions);
    bg_arena_dispose(&pick.scratch);
    return rc;
}
