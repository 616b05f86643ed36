/* Each of the writer's snapshots is read back as a change, which is then rebased like our own. */
#include "table/rebase/overtaken.h"

#include <inttypes.h>

#include "base/properties.h"
#include "scan/changes/delta.h"
#include "scan/plan/history.h"
#include "scan/read/columns.h"
#include "table/commit/foreign_deletes.h"
#include "table/rebase/rebase.h"
#include "table/snapshot/summary.h"

#define REBASED_KEY "bergy.rebased-from-snapshot-id"

/* The snapshots that a commit adds, each the parent of the next. */
struct line {
    const char *branch;
    const struct bg_snapshot *first, *last;
};

/* Deletes that were written before an upgrade may be of a kind that is no longer allowed. */
static bool has_tables_format(const struct bg_snapshot *snapshot, const struct bg_metadata *table)
{
    return (snapshot->sequence_number > 0) ==
               bg_format_has(table->format_version, BG_SEQUENCE_NUMBERS) &&
           (snapshot->first_row_id != BG_UNSET) ==
               bg_format_has(table->format_version, BG_ROW_LINEAGE);
}

/* A rewrite of files means those very files, and so does the list of a partition's overwrite. */
static bool is_about_rows(const struct bg_snapshot *snapshot, const struct bg_metadata *table)
{
    return snapshot->operation != NULL && !bg_snapshot_did(snapshot, "replace") &&
           bergy_properties_get(snapshot->summary, "replace-partitions") == NULL &&
           (snapshot->schema_id == table->schema_id || snapshot->schema_id == BG_UNSET) &&
           has_tables_format(snapshot, table) && bg_metadata_snapshot(table, snapshot->id) == NULL;
}

static bool find_line(const struct bg_updates *updates, const struct bg_metadata *table,
                      struct line *line)
{
    bool is_published = false;

    for (size_t i = 0; i < bg_updates_count(updates); i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        if (update->action == BG_ADD_SNAPSHOT && is_about_rows(update->snapshot, table) &&
            (line->last == NULL || update->snapshot->parent_id == line->last->id)) {
            line->first = line->first != NULL ? line->first : update->snapshot;
            line->last = update->snapshot;
            is_published = false;
        } else if (update->action == BG_SET_REF && !update->ref->is_tag && line->last != NULL &&
                   update->ref->snapshot_id == line->last->id &&
                   (line->branch == NULL || strcmp(update->ref->name, line->branch) == 0)) {
            line->branch = update->ref->name;
            is_published = true;
        } else {
            return false;
        }
    }
    return is_published;
}

static bool follows_only_rewrites(const struct bg_metadata *table, int64_t head_id, int64_t base_id)
{
    const struct bg_snapshot *at = bg_metadata_snapshot(table, head_id);

    /* The count ends the walk if the parents go round in a circle. */
    for (size_t i = 0; i < table->snapshot_count && at != NULL && bg_snapshot_did(at, "replace");
         i++) {
        at = bg_metadata_parent(table, at);
        if (at != NULL && at->id == base_id) {
            return true;
        }
    }
    return false;
}

bool bg_is_overtaken(const struct bg_direct_commit *commit, const struct bg_metadata *table)
{
    struct line line = { 0 };

    if (table->move != NULL || !find_line(&commit->updates, table, &line)) {
        return false;
    }
    const struct bg_snapshot_ref *ref = bg_metadata_ref(table, line.branch);
    return ref != NULL && !ref->is_tag &&
           bg_requirements_fail_on_ref_alone(&commit->requirements, table, line.branch,
                                             line.first->parent_id) &&
           follows_only_rewrites(table, ref->snapshot_id, line.first->parent_id);
}

/* One snapshot, while it is made again. */
struct replay {
    bergy_transaction *transaction;
    const struct line *line;
    const struct bg_snapshot *parent, *snapshot; /* As the writer had them. */
    struct bg_delta delta;
    struct bg_change change;
};

static bergy_status list_added(struct replay *self, bergy_error *err)
{
    struct bg_change *change = &self->change;
    bergy_status rc = BERGY_OK;

    for (const struct bg_found *at = self->delta.changed[BG_AFTER]; at != NULL; at = at->next) {
        struct bg_data_file file = at->entry.file;
        if (file.data_sequence_number != self->snapshot->sequence_number) {
            return bg_fail(err, BERGY_CONFLICT, "%s has a sequence number of its own", file.path);
        }
        file.data_sequence_number = file.file_sequence_number = file.first_row_id = BG_UNSET;
        /* With its target known, a delete file is left out if that has been compacted. */
        struct bg_str target = bg_new_delete_target(&file);
        if (target.len > 0) {
            file.referenced_data_file = bg_arena_copy(&self->delta.arena, target.data, target.len);
            BG_TRY(bg_allocated(file.referenced_data_file, err));
        }
        change->merges_on_read |= file.content != BG_CONTENT_DATA;
        BG_TRY(bg_change_list(change, &change->added, &file, err));
    }
done:
    return rc;
}

static bergy_status list_files(struct replay *self, bergy_error *err)
{
    const struct bg_plan *before = self->delta.sides[BG_BEFORE].plan;
    bergy_status rc;

    BG_TRY(list_added(self, err));
    for (const struct bg_found *at = self->delta.changed[BG_BEFORE]; at != NULL; at = at->next) {
        BG_TRY(bg_change_list(&self->change, &self->change.removed, &at->entry.file, err));
    }
    for (size_t i = 0; i < self->delta.kept_count; i++) {
        BG_TRY(bg_change_list(&self->change, &self->change.targets, before->tasks[i].file, err));
    }
done:
    return rc;
}

static bergy_status check_ids(void *context, const struct bg_column *batch, size_t task,
                              bergy_error *err)
{
    const struct replay *self = context;

    for (size_t row = 0; task >= self->delta.kept_count && row < batch->length; row++) {
        struct bg_value id = bg_column_value(&batch->children[0], row);
        if (!id.is_null && id.i >= self->line->first->first_row_id &&
            id.i < self->snapshot->first_row_id) {
            return bg_fail(err, BERGY_CONFLICT,
                           "it updates rows to which it has itself given their ids");
        }
    }
    return BERGY_OK;
}

/* The ids that the line's earlier snapshots gave are other rows' now, so no new file may hold one.
 */
static bergy_status check_no_id_copied(struct replay *self, bergy_error *err)
{
    if (self->snapshot->first_row_id == self->line->first->first_row_id ||
        bg_change_is_blind(&self->change)) {
        return BERGY_OK;
    }
    const struct bg_type *type =
        bg_struct_with_metadata(&bg_no_columns, &(int32_t){ BG_ID_ROW_ID }, 1, &self->delta.arena);
    return type != NULL ? bg_delta_visit(&self->delta.sides[BG_AFTER], type,
                                         &self->transaction->runtime, check_ids, self, err)
                        : bg_no_memory(err);
}

/* A row that comes back when its delete file is removed may be in no file any more. */
static bergy_status check_none_revived(struct replay *self, bergy_error *err)
{
    struct bg_change_files removed = bg_change_files_of(&self->change.removed);
    bergy_status rc = BERGY_OK;

    if (bg_change_files_data_count(removed) == removed.count) {
        return BERGY_OK;
    }
    BG_TRY(bg_delta_compare_deletes(&self->delta, &self->transaction->runtime, err));
    for (size_t i = 0; i < self->delta.kept_count; i++) {
        if (bg_delta_is_open(&self->delta.sides[BG_AFTER].plan->tasks[i])) {
            return bg_fail(err, BERGY_CONFLICT, "it brings deleted rows back");
        }
    }
done:
    return rc;
}

static bergy_status copy_summary(struct replay *self, bergy_error *err)
{
    struct bg_change *change = &self->change;
    bergy_properties summary = self->snapshot->summary;
    bergy_property *items = BG_ARENA_ARRAY(&change->arena, bergy_property, summary.count + 1);
    const char *parent_id = bg_arena_printf(&change->arena, "%" PRId64, self->parent->id);

    if (items == NULL || parent_id == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < summary.count; i++) {
        items[change->properties.count] = summary.items[i];
        change->properties.count += !bg_summary_is_worked_out(summary.items[i].key);
    }
    items[change->properties.count++] = (bergy_property){ REBASED_KEY, parent_id };
    change->properties.items = items;
    return BERGY_OK;
}

static bergy_status read_change(struct replay *self, bergy_error *err)
{
    const struct bg_table_state *table = &self->transaction->origin->state;
    struct bg_plan *scan = NULL;
    bergy_status rc;

    self->change = (struct bg_change){
        .branch = self->line->branch,
        /* A delete may come to add a file, for the other rows of one that a compaction made. */
        .operation = bg_snapshot_did(self->snapshot, "overwrite") ? "overwrite" : NULL,
        .scope = &bg_filter_true,
        .scope_schema = table->metadata->schema,
        .rebase = BG_REBASE_ROWS,
        .snapshot_id = self->snapshot->id,
    };
    BG_TRY(bg_plan_new(table->io, table->metadata, &scan, err));
    BG_TRY(bg_history_schema(table->metadata, table->metadata->schema, &self->delta.arena,
                             &scan->schema, err));
    scan->with_metrics = true;
    BG_TRY(bg_delta_find_files_between(&self->delta, scan, self->parent, self->snapshot,
                                       &self->transaction->runtime, err));
    BG_TRY(list_files(self, err));
    BG_TRY(check_no_id_copied(self, err));
    BG_TRY(check_none_revived(self, err));
    BG_TRY(copy_summary(self, err));
    BG_TRY(bg_change_set_basis(&self->change, self->parent, err));
done:
    bg_plan_release(scan);
    return rc;
}

static bergy_status make_again(struct replay *self, bergy_error *err)
{
    bergy_transaction *transaction = self->transaction;
    bergy_status rc;

    BG_TRY(read_change(self, err));
    BG_TRY(bg_rebase_change(&self->change, transaction, transaction->origin->state.io,
                            bg_transaction_metadata(transaction), err));
    BG_TRY(bg_transaction_add_change(transaction, &self->change, err));
done:
    bg_change_dispose(&self->change);
    bg_delta_dispose(&self->delta);
    return rc;
}

/* Fills `out` with the writer's updates, in which only the snapshots are new. */
static bergy_status make_line_again(bergy_transaction *transaction, const struct line *line,
                                    const struct bg_updates *updates, struct bg_updates *out,
                                    bergy_error *err)
{
    const struct bg_snapshot *parent =
        bg_metadata_parent(bg_transaction_base(transaction), line->first);
    bergy_status rc;

    for (size_t i = 0; i < bg_updates_count(updates); i++) {
        struct bg_update update = *bg_updates_at(updates, i);
        if (update.action == BG_ADD_SNAPSHOT) {
            BG_TRY(make_again(
                &(struct replay){ transaction, line, parent, .snapshot = update.snapshot }, err));
            parent = update.snapshot;
            bg_updates_add(
                out, (struct bg_update){ BG_ADD_SNAPSHOT,
                                         .snapshot = bg_metadata_snapshot(
                                             bg_transaction_metadata(transaction), parent->id) });
        } else {
            bg_updates_add(out, (struct bg_update){ BG_SET_REF, .ref = update.ref });
        }
    }
    BG_TRY(bg_buf_status(&out->items, err));
done:
    return rc;
}

bergy_status bg_rebase_overtaken(struct bg_direct_commit *commit, const bergy_runtime *runtime,
                                 bergy_error *err)
{
    const struct bg_metadata *table = commit->table->state.metadata;
    bergy_transaction_options options = { sizeof options, .runtime = runtime };
    bergy_transaction *transaction = NULL;
    struct bg_updates updates = { 0 };
    struct line line = { 0 };
    bergy_status rc;

    if (!find_line(&commit->updates, table, &line)) {
        return BERGY_OK;
    }
    BG_TRY(bergy_transaction_begin(commit->table, &options, &transaction, err));
    BG_TRY(make_line_again(transaction, &line, &commit->updates, &updates, err));
    /* The new files are the commit's now. If it does not land they are orphans, as the writer's
     * are. */
    bg_ledger_dispose(&transaction->ledger);
    bg_requirements_follow_ref(&commit->requirements, table, line.branch);
    bg_updates_dispose(&commit->updates);
    commit->updates = updates;
    updates = (struct bg_updates){ 0 };
done:
    bergy_transaction_free(transaction);
    bg_updates_dispose(&updates);
    return rc;
}
