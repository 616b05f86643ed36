/*
 * Detecting conflicts, by the Java library's rules: no new rows in what was read, and no new
 * deletes on what is rewritten.
 */
#include "table/commit/conflict.h"

#include <inttypes.h>

#include "scan/deletes/index.h"
#include "scan/plan/history.h"
#include "table/snapshot/producer.h"

/* A compaction's files hold no row that was not there before. */
static bool has_new_rows(const void *now, const struct bg_manifest *manifest,
                         const struct bg_manifest_entry *entry)
{
    return bg_entry_is_new(manifest, entry) &&
           !bg_snapshot_did(bg_metadata_snapshot(now, entry->snapshot_id), "replace");
}

static bool is_new_file(const void *context, const struct bg_manifest *manifest,
                        const struct bg_manifest_entry *entry)
{
    (void)context;
    return bg_entry_is_new(manifest, entry);
}

static bergy_status check_new_rows(const struct bg_change *change, const struct bg_found *first,
                                   bergy_error *err)
{
    struct bg_buf key = { 0 };
    bergy_status rc = BERGY_OK;

    for (const struct bg_found *found = first; found != NULL; found = found->next) {
        const struct bg_data_file *file = &found->entry.file;
        key.len = 0;
        bg_data_file_partition_key(&key, file);
        BG_TRY(bg_buf_status(&key, err));
        bool is_elsewhere = change->partitions.count > 0 &&
                            file->spec_id == change->partitions_spec_id &&
                            !bg_keyset_has(&change->partitions, bg_buf_view(&key));
        if (file->content == BG_CONTENT_DATA && !is_elsewhere) {
            BG_TRY(bg_fail(err, BERGY_CONFLICT,
                           "snapshot %" PRId64 " has meanwhile added rows that may match, in %s",
                           found->entry.snapshot_id, file->path));
        }
    }
done:
    bg_buf_dispose(&key);
    return rc;
}

/* Fails if a new delete file of a scope before `scope_end` applies to any of the data files. */
static bergy_status check_new_deletes(struct bg_delete_index *index, struct bg_change_files files,
                                      int scope_end, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; scope_end > 0 && i < files.count; i++) {
        const struct bg_delete_group *groups[BG_SCOPE_COUNT] = { 0 };
        if (files.items[i]->content == BG_CONTENT_DATA) {
            rc = bg_delete_index_find(index, files.items[i], groups, err);
        }
        /*
         * The index refuses two vectors for one file. Here they come from different commits, so
         * they are a conflict and not damage.
         */
        if (rc == BERGY_CORRUPT) {
            return bg_fail(err, BERGY_CONFLICT, "other commits have meanwhile deleted rows of %s",
                           files.items[i]->path);
        }
        BG_TRY(rc);
        for (int scope = 0; scope < scope_end; scope++) {
            if (groups[scope] != NULL) {
                return bg_fail(err, BERGY_CONFLICT,
                               "another commit has meanwhile deleted rows of %s, by %s",
                               files.items[i]->path, groups[scope]->files[0]->path);
            }
        }
    }
done:
    return rc;
}

static bergy_status check_partition_keys(const struct bg_metadata *now,
                                         const struct bg_found *first, bergy_error *err)
{
    for (const struct bg_found *found = first; found != NULL; found = found->next) {
        const struct bg_data_file *file = &found->entry.file;
        if (file->content == BG_CONTENT_EQUALITY_DELETES &&
            !bg_spec_is_unpartitioned(bg_metadata_spec(now, file->spec_id))) {
            return bg_fail(err, BERGY_CONFLICT,
                           "another commit has meanwhile deleted keys of one partition, by %s, "
                           "while rows were being moved between partitions",
                           file->path);
        }
    }
    return BERGY_OK;
}

/*
 * A rewrite would bring back rows that another commit has deleted meanwhile. A change that only
 * deletes is safe, except that its vector must hold every position that was deleted before it.
 */
static bergy_status check_deletes(const struct bg_change *change, const struct bg_metadata *now,
                                  const struct bg_found *first, struct bg_arena *arena,
                                  bergy_error *err)
{
    bool needs_rows = bg_change_needs_rows(change);
    int feared = change->keeps_sequence_number ? BG_SCOPE_PARTITION_KEYS : BG_SCOPE_COUNT;
    int feared_by_vector =
        bg_format_has(now->format_version, BG_DELETION_VECTORS) ? BG_SCOPE_PARTITION_KEYS : 0;
    struct bg_delete_index index = { 0 };
    bergy_status rc;

    BG_TRY(bg_delete_index_build(&index, now, first, arena, err));
    BG_TRY(check_new_deletes(&index, bg_change_files_of(&change->removed), needs_rows ? feared : 0,
                             err));
    BG_TRY(check_new_deletes(&index, bg_change_files_of(&change->targets),
                             needs_rows ? feared : feared_by_vector, err));
done:
    bg_delete_index_dispose(&index);
    return rc;
}

/*
 * The first commit after an upgrade to format 3 gives every row an id. Rows that were rewritten
 * before that commit would lose theirs.
 */
static bergy_status check_row_ids(const struct bg_change *change, const struct bg_metadata *now,
                                  struct bg_history history, bergy_error *err)
{
    bool rewrites = bg_change_files_data_count(bg_change_files_of(&change->added)) > 0 &&
                    change->removed.len + change->targets.len > 0;
    if (!rewrites || history.count == 0 ||
        history.snapshots[history.count - 1]->first_row_id == BG_UNSET) {
        return BERGY_OK;
    }
    const struct bg_snapshot *start = bg_metadata_snapshot(now, history.snapshots[0]->parent_id);
    return start != NULL && start->first_row_id == BG_UNSET
               ? bg_fail(err, BERGY_CONFLICT,
                         "another commit has meanwhile given the rows their ids")
               : BERGY_OK;
}

static bergy_status find_new_commits(const struct bg_change *change, const char *branch,
                                     const struct bg_metadata *before,
                                     const struct bg_metadata *now, struct bg_arena *arena,
                                     struct bg_history *out, bergy_error *err)
{
    const struct bg_snapshot_ref *start = bg_metadata_ref(before, branch);
    const struct bg_snapshot_ref *end = bg_metadata_ref(now, branch);

    if (start != NULL && end == NULL) {
        return bg_fail(err, BERGY_CONFLICT, "branch '%s' has meanwhile been removed", branch);
    }
    if (bg_change_is_blind(change) || end == NULL) {
        return BERGY_OK;
    }
    if (start == NULL && strcmp(branch, BG_MAIN_BRANCH) != 0) {
        return bg_fail(err, BERGY_CONFLICT, "branch '%s' has meanwhile been created", branch);
    }
    bergy_status rc =
        bg_history_between(now, start != NULL ? start->snapshot_id : BG_NO_SNAPSHOT,
                           bg_metadata_snapshot(now, end->snapshot_id), arena, out, err);
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "cannot tell what has happened to branch '%s' meanwhile", branch);
    }
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CONFLICT);
}

static bergy_status find_new_files(const struct bg_change *change, struct bg_walk walk,
                                   struct bg_manifest_list written,
                                   enum bg_manifest_content content, struct bg_arena *arena,
                                   struct bg_findings *out, bergy_error *err)
{
    struct bg_manifest *chosen = BG_ARENA_ARRAY(arena, struct bg_manifest, written.count);
    size_t count = 0;

    if (chosen == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < written.count; i++) {
        chosen[count] = written.items[i];
        count += chosen[count].content == content && chosen[count].file_counts[BG_ENTRY_ADDED] != 0;
    }
    walk.filter = content == BG_MANIFEST_DATA ? change->scope : bg_change_file_scope(change);
    walk.wants = content == BG_MANIFEST_DATA ? has_new_rows : is_new_file;
    return bg_walk_manifests(&walk, (struct bg_manifest_list){ chosen, count }, arena, out, err);
}

/* Such a commit may have updated a row that we delete, which would then live on in another file. */
static bool may_have_updates(struct bg_history history)
{
    bool found = false;
    for (size_t i = 0; i < history.count; i++) {
        const struct bg_snapshot *at = history.snapshots[i];
        found |= !bg_snapshot_did(at, "append") && !bg_snapshot_did(at, "delete") &&
                 !bg_snapshot_did(at, "replace");
    }
    return found;
}

bergy_status bg_check_conflicts(struct bg_change *change, const char *branch, bergy_io *io,
                                const struct bg_metadata *before, const struct bg_metadata *now,
                                const bergy_runtime *runtime, bool *is_outdated, bergy_error *err)
{
    struct bg_walk walk = { .io = io,
                            .metadata = now,
                            .runtime = runtime,
                            .schema = change->scope_schema,
                            .context = now,
                            .with_all_deletes = true };
    struct bg_arena arena = { 0 };
    struct bg_history history = { 0 };
    struct bg_manifest_list written;
    struct bg_findings found;
    bergy_status rc;

    BG_TRY(find_new_commits(change, branch, before, now, &arena, &history, err));
    BG_TRY(check_row_ids(change, now, history, err));
    BG_TRY(bg_history_manifests(history, io, NULL, &arena, &written, err));
    if (change->refuses_new_rows) {
        BG_TRY(find_new_files(change, walk, written, BG_MANIFEST_DATA, &arena, &found, err));
        BG_TRY(check_new_rows(change, found.first, err));
    }
    BG_TRY(find_new_files(change, walk, written, BG_MANIFEST_DELETES, &arena, &found, err));
    BG_TRY(change->moves_rows ? check_partition_keys(now, found.first, err) : BERGY_OK);
    change->refuses_new_deletes |= change->rebase == BG_REBASE_ROWS && may_have_updates(history);
    rc = check_deletes(change, now, found.first, &arena, err);
    if (rc == BERGY_CONFLICT && change->rebase != BG_REBASE_NEVER) {
        *is_outdated = true;
        rc = BERGY_OK;
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

static bool is_no_rewrite(const struct bg_snapshot *snapshot)
{
    return !bg_snapshot_did(snapshot, "replace");
}

bergy_status bg_check_rows_unchanged(const struct bg_change *change, bergy_io *io,
                                     const struct bg_metadata *checked,
                                     const struct bg_metadata *now, bergy_error *err)
{
    const struct bg_snapshot_ref *start =
        checked != NULL ? bg_metadata_ref(checked, change->branch) : NULL;
    const struct bg_snapshot *head = NULL;
    struct bg_arena arena = { 0 };
    struct bg_history history;
    struct bg_manifest_list written;
    bergy_status rc;

    if (change->unchanged_since == 0) {
        return BERGY_OK;
    }
    BG_TRY(bg_branch_head(now, change->branch, &head, err));
    rc = bg_history_between(now, start != NULL ? start->snapshot_id : change->unchanged_since, head,
                            &arena, &history, err);
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "cannot tell whether branch '%s' is unchanged", change->branch);
    }
    BG_TRY(rc);
    BG_TRY(bg_history_manifests(history, io, is_no_rewrite, &arena, &written, err));
    for (const struct bg_manifest *at = written.items; at < written.items + written.count; at++) {
        /* A count that the list leaves out is BG_UNSET, and so is taken for a change. */
        if (at->file_counts[BG_ENTRY_ADDED] != 0 || at->file_counts[BG_ENTRY_DELETED] != 0) {
            BG_TRY(bg_fail(err, BERGY_CONFLICT,
                           "snapshot %" PRId64 " has changed the rows of branch '%s' since "
                           "snapshot %" PRId64,
                           at->added_snapshot_id, change->branch, change->unchanged_since));
        }
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

static bergy_status check_keys_remain(const struct bg_data_file *file, const bergy_schema *now,
                                      bergy_error *err)
{
    for (size_t i = 0; i < file->equality_id_count; i++) {
        if (bg_schema_entry(now, file->equality_ids[i]) == NULL) {
            return bg_fail(err, BERGY_CONFLICT, "a key column has meanwhile been dropped");
        }
    }
    return BERGY_OK;
}

/*
 * The values of a column that has since been dropped are meant to go. If a new column has taken its
 * name, that is a conflict.
 */
static bergy_status check_not_replaced(const bergy_schema *then, const bergy_schema *now,
                                       bergy_error *err)
{
    for (const struct bg_schema_entry *old = then->entries; old < then->entries + then->entry_count;
         old++) {
        const bergy_field *parent = old->parent_id != BG_NO_FIELD_ID
                                        ? bergy_schema_find_id(now, old->parent_id)
                                        : &now->root;
        if (parent != NULL && bg_schema_entry(now, old->field->id) == NULL &&
            bg_type_child_by_name(parent->type, bg_str_c(old->field->name), false) != NULL) {
            return bg_fail(err, BERGY_CONFLICT,
                           "column '%s' has meanwhile been replaced by another of that name",
                           old->field->name);
        }
    }
    return BERGY_OK;
}

bergy_status bg_check_schema_drift(const struct bg_change *change, const bergy_schema *then,
                                   const bergy_schema *now, bergy_error *err)
{
    struct bg_change_files added = bg_change_files_of(&change->added);
    bool adds_rows = bg_change_files_data_count(added) > 0;
    bergy_status rc = adds_rows ? check_not_replaced(then, now, err) : BERGY_OK;

    for (size_t i = 0; adds_rows && i < now->entry_count; i++) {
        if (bg_schema_became_required(then, &now->entries[i])) {
            return bg_fail(err, BERGY_CONFLICT, "column '%s' has meanwhile become required",
                           now->entries[i].field->name);
        }
    }
    for (size_t i = 0; i < added.count && rc == BERGY_OK; i++) {
        rc = check_keys_remain(added.items[i], now, err);
    }
    return rc;
}
