/*
 * Finding the files that a snapshot touched. It is compared with its parent, because writers differ
 * in how they mark entries as added or deleted. Manifests that the two share cannot hold a
 * difference.
 */
#include "scan/changes/delta.h"

#include "scan/plan/history.h"

/* A list of findings that can grow. */
struct files {
    struct bg_findings findings;
    struct bg_found *last;
};

struct comparison {
    struct bg_walk walk;
    struct bg_arena *arena;
    bool lacks_parent; /* It has expired, so the snapshot's own manifests must tell what it held. */
    struct bg_buf own[BG_SIDE_COUNT];              /* struct bg_manifest: on one side alone. */
    struct bg_buf shared[BG_MANIFEST_DELETES + 1]; /* On both sides, by content. */
    struct files changed[BG_SIDE_COUNT];           /* Data and delete files on one side alone. */
    struct files unchanged;
};

static bergy_status add_file(struct files *files, const struct bg_found *found,
                             struct bg_arena *arena, bergy_error *err)
{
    struct bg_found *copy = bg_arena_copy(arena, found, sizeof *found);
    if (copy == NULL) {
        return bg_no_memory(err);
    }
    copy->next = NULL;
    *(files->last != NULL ? &files->last->next : &files->findings.first) = copy;
    files->last = copy;
    files->findings.count++;
    return BERGY_OK;
}

static bergy_status add_files(struct files *files, const struct bg_found *first,
                              struct bg_arena *arena, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (; rc == BERGY_OK && first != NULL; first = first->next) {
        rc = add_file(files, first, arena, err);
    }
    return rc;
}

static bergy_status sort_manifests(struct comparison *self, const struct bg_snapshot *parent,
                                   const struct bg_snapshot *snapshot, bergy_error *err)
{
    struct bg_manifest_list lists[BG_SIDE_COUNT];
    struct bg_keyset paths[BG_SIDE_COUNT] = { 0 };
    bergy_status rc;

    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        BG_TRY(bg_snapshot_manifests(side == BG_BEFORE ? parent : snapshot, self->walk.io,
                                     self->arena, &lists[side], err));
        for (size_t i = 0; i < lists[side].count; i++) {
            BG_TRY(bg_keyset_add(&paths[side], bg_str_c(lists[side].items[i].path), NULL, err));
        }
    }
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        for (size_t i = 0; i < lists[side].count; i++) {
            const struct bg_manifest *manifest = &lists[side].items[i];
            if (self->lacks_parent ? manifest->added_snapshot_id == snapshot->id
                                   : !bg_keyset_has(&paths[!side], bg_str_c(manifest->path))) {
                bg_buf_append(&self->own[side], manifest, sizeof *manifest);
            } else if (side == BG_AFTER) {
                bg_buf_append(&self->shared[manifest->content], manifest, sizeof *manifest);
            }
        }
    }
done:
    bg_keyset_dispose(&paths[BG_BEFORE]);
    bg_keyset_dispose(&paths[BG_AFTER]);
    return rc;
}

static bergy_status walk_list(const struct bg_walk *walk, const struct bg_buf *manifests,
                              struct bg_arena *arena, struct bg_findings *out, bergy_error *err)
{
    struct bg_manifest_list list = { BG_BUF_ITEMS(manifests, struct bg_manifest),
                                     BG_BUF_COUNT(manifests, struct bg_manifest) };
    bergy_status rc = bg_buf_status(manifests, err);
    return rc == BERGY_OK ? bg_walk_manifests(walk, list, arena, out, err) : rc;
}

static bool was_there(const void *context, const struct bg_manifest *manifest,
                      const struct bg_manifest_entry *entry)
{
    (void)context;
    return !bg_entry_is_new(manifest, entry);
}

/* Numbers a file by what makes it the same one, and gives its balance, which starts at 0. */
static bergy_status find_balance(struct bg_keyset *files, struct bg_buf *balances,
                                 struct bg_buf *key, const struct bg_data_file *file, int64_t **out,
                                 bergy_error *err)
{
    int64_t numbers[] = { file->content_offset, file->data_sequence_number };
    size_t index = 0;
    bergy_status rc;

    key->len = 0;
    bg_buf_append(key, numbers, sizeof numbers);
    bg_buf_append_text(key, file->path);
    BG_TRY(bg_buf_status(key, err));
    BG_TRY(bg_keyset_add(files, bg_buf_view(key), &index, err));
    bg_buf_append_repeated(balances, 0, files->count * sizeof(int64_t) - balances->len);
    BG_TRY(bg_buf_status(balances, err));
    *out = BG_BUF_ITEMS(balances, int64_t) + index;
done:
    return rc;
}

/*
 * Sorts the files into changed and unchanged, by counting each on both sides. A file may stay while
 * its manifest is rewritten, and a table may list a file twice.
 */
static bergy_status sort_files(struct comparison *self,
                               const struct bg_findings found[BG_SIDE_COUNT], bergy_error *err)
{
    struct bg_keyset files = { 0 };
    struct bg_buf balances = { 0 };
    struct bg_buf key = { 0 };
    int64_t *balance = NULL;
    bergy_status rc = BERGY_OK;

    for (const struct bg_found *at = found[BG_BEFORE].first; at != NULL; at = at->next) {
        BG_TRY(find_balance(&files, &balances, &key, &at->entry.file, &balance, err));
        ++*balance;
    }
    for (const struct bg_found *at = found[BG_AFTER].first; at != NULL; at = at->next) {
        BG_TRY(find_balance(&files, &balances, &key, &at->entry.file, &balance, err));
        BG_TRY(add_file((*balance)-- > 0 ? &self->unchanged : &self->changed[BG_AFTER], at,
                        self->arena, err));
    }
    for (const struct bg_found *at = found[BG_BEFORE].first; at != NULL; at = at->next) {
        BG_TRY(find_balance(&files, &balances, &key, &at->entry.file, &balance, err));
        BG_TRY((*balance)-- > 0 ? add_file(&self->changed[BG_BEFORE], at, self->arena, err)
                                : BERGY_OK);
    }
done:
    bg_buf_dispose(&key);
    bg_buf_dispose(&balances);
    bg_keyset_dispose(&files);
    return rc;
}

static bergy_status compare_own_manifests(struct comparison *self, bergy_error *err)
{
    struct bg_findings found[BG_SIDE_COUNT];
    struct bg_walk before = self->walk;
    bergy_status rc;

    before.wants = self->lacks_parent ? was_there : NULL;
    before.with_deleted = self->lacks_parent;
    BG_TRY(walk_list(&before, &self->own[self->lacks_parent ? BG_AFTER : BG_BEFORE], self->arena,
                     &found[BG_BEFORE], err));
    BG_TRY(walk_list(&self->walk, &self->own[BG_AFTER], self->arena, &found[BG_AFTER], err));
    BG_TRY(sort_files(self, found, err));
done:
    return rc;
}

/*
 * Reads shared manifests where needed. Their delete files matter if a changed file is not new, and
 * their data files matter only if deletes have changed.
 */
static bergy_status add_shared_files(struct comparison *self, const struct bg_snapshot *snapshot,
                                     bergy_error *err)
{
    bool needs[BG_MANIFEST_DELETES + 1] = { false };
    bergy_status rc = BERGY_OK;

    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        for (const struct bg_found *at = self->changed[side].findings.first; at != NULL;
             at = at->next) {
            needs[BG_MANIFEST_DATA] |= at->entry.file.content != BG_CONTENT_DATA;
            needs[BG_MANIFEST_DELETES] |=
                needs[BG_MANIFEST_DATA] || side == BG_BEFORE ||
                at->entry.file.data_sequence_number < snapshot->sequence_number;
        }
    }
    for (int content = BG_MANIFEST_DATA; content <= BG_MANIFEST_DELETES; content++) {
        struct bg_findings found;
        if (needs[content]) {
            BG_TRY(walk_list(&self->walk, &self->shared[content], self->arena, &found, err));
            BG_TRY(add_files(&self->unchanged, found.first, self->arena, err));
        }
    }
done:
    return rc;
}

/* Keeps the unchanged delete files, and the unchanged data files that a changed one applies to. */
static bergy_status choose_kept(const struct comparison *self, struct files *kept,
                                size_t *data_count, bergy_error *err)
{
    struct bg_delete_index indices[BG_SIDE_COUNT] = { 0 };
    bergy_status rc;

    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        BG_TRY(bg_delete_index_build(&indices[side], self->walk.metadata,
                                     self->changed[side].findings.first, self->arena, err));
    }
    for (const struct bg_found *at = self->unchanged.findings.first; at != NULL; at = at->next) {
        bool is_kept = at->entry.file.content != BG_CONTENT_DATA;
        for (int side = 0; !is_kept && side < BG_SIDE_COUNT; side++) {
            struct bg_task task = { 0 };
            BG_TRY(bg_delete_index_find(&indices[side], &at->entry.file, task.deletes, err));
            is_kept = bg_task_has_deletes(&task);
            *data_count += is_kept;
        }
        BG_TRY(is_kept ? add_file(kept, at, self->arena, err) : BERGY_OK);
    }
done:
    bg_delete_index_dispose(&indices[BG_BEFORE]);
    bg_delete_index_dispose(&indices[BG_AFTER]);
    return rc;
}

static bergy_status plan_side(struct bg_delta_side *side, const struct bg_plan *scan,
                              const struct files *kept, const struct files *changed,
                              struct bg_arena *arena, bergy_error *err)
{
    struct files all = { 0 };
    bergy_status rc;

    BG_TRY(add_files(&all, kept->findings.first, arena, err));
    BG_TRY(add_files(&all, changed->findings.first, arena, err));
    BG_TRY(bg_delta_plan_new(scan, &side->plan, err));
    BG_TRY(bg_plan_fill_from(side->plan, &all.findings, err));
    side->rows = BG_ARENA_ARRAY(arena, struct bg_roaring, side->plan->task_count);
    BG_TRY(bg_allocated(side->rows, err));
done:
    return rc;
}

static void dispose_comparison(struct comparison *self)
{
    bg_buf_dispose(&self->own[BG_BEFORE]);
    bg_buf_dispose(&self->own[BG_AFTER]);
    bg_buf_dispose(&self->shared[BG_MANIFEST_DATA]);
    bg_buf_dispose(&self->shared[BG_MANIFEST_DELETES]);
}

static bergy_status find_files(struct comparison *self, struct bg_delta *delta,
                               const struct bg_plan *scan, const struct bg_snapshot *parent,
                               const struct bg_snapshot *snapshot, bergy_error *err)
{
    struct files kept = { 0 };
    bergy_status rc;

    BG_TRY(sort_manifests(self, parent, snapshot, err));
    BG_TRY(compare_own_manifests(self, err));
    BG_TRY(add_shared_files(self, snapshot, err));
    BG_TRY(choose_kept(self, &kept, &delta->kept_count, err));
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        delta->changed[side] = self->changed[side].findings.first;
        BG_TRY(
            plan_side(&delta->sides[side], scan, &kept, &self->changed[side], &delta->arena, err));
    }
done:
    dispose_comparison(self);
    return rc;
}

bergy_status bg_delta_find_files(struct bg_delta *delta, const struct bg_plan *scan,
                                 const struct bg_snapshot *snapshot, const bergy_runtime *runtime,
                                 bergy_error *err)
{
    const struct bg_snapshot *parent = bg_metadata_parent(scan->metadata, snapshot);
    struct comparison self = { .walk = bg_plan_walk(scan, runtime),
                               .arena = &delta->arena,
                               .lacks_parent =
                                   parent == NULL && snapshot->parent_id != BG_NO_SNAPSHOT };
    return find_files(&self, delta, scan, parent, snapshot, err);
}

/* A vector for an older file hides that file's earlier position deletes. */
static bergy_status count_additions(const struct bg_findings *added, int64_t sequence_number,
                                    struct bg_additions *out, bergy_error *err)
{
    struct bg_keyset paths = { 0 };
    bergy_status rc = BERGY_OK;

    for (const struct bg_found *at = added->first; at != NULL; at = at->next) {
        const struct bg_data_file *file = &at->entry.file;
        out->are_all &= file->data_sequence_number == sequence_number;
        if (file->content == BG_CONTENT_DATA) {
            out->data_files++;
            BG_TRY(bg_keyset_add(&paths, bg_str_c(file->path), NULL, err));
        } else {
            out->delete_rows += (uint64_t)BG_MAX(file->metrics.record_count, 1);
        }
    }
    for (const struct bg_found *at = added->first; at != NULL; at = at->next) {
        const char *target = at->entry.file.referenced_data_file;
        out->are_all &= at->entry.file.format != BG_FORMAT_PUFFIN ||
                        (target != NULL && bg_keyset_has(&paths, bg_str_c(target)));
    }
done:
    bg_keyset_dispose(&paths);
    return rc;
}

bergy_status bg_delta_find_additions(const struct bg_plan *scan, const struct bg_snapshot *snapshot,
                                     const bergy_runtime *runtime, struct bg_additions *out,
                                     bergy_error *err)
{
    const struct bg_snapshot *parent = bg_metadata_parent(scan->metadata, snapshot);
    struct bg_arena arena = { 0 };
    struct comparison self = { .walk = bg_plan_walk(scan, runtime), .arena = &arena };
    bergy_status rc;

    *out = (struct bg_additions){ 0 };
    if (parent == NULL || parent->sequence_number >= snapshot->sequence_number) {
        return BERGY_OK;
    }
    BG_TRY(sort_manifests(&self, parent, snapshot, err));
    BG_TRY(compare_own_manifests(&self, err));
    const struct bg_findings *added = &self.changed[BG_AFTER].findings;
    out->are_all = self.changed[BG_BEFORE].findings.count == 0 &&
                   (added->count == 0 || !bg_snapshot_did(snapshot, "replace"));
    BG_TRY(count_additions(added, snapshot->sequence_number, out, err));
done:
    dispose_comparison(&self);
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_delta_find_files_between(struct bg_delta *delta, const struct bg_plan *scan,
                                         const struct bg_snapshot *before,
                                         const struct bg_snapshot *after,
                                         const bergy_runtime *runtime, bergy_error *err)
{
    struct comparison self = { .walk = bg_plan_walk(scan, runtime), .arena = &delta->arena };
    return find_files(&self, delta, scan, before, after, err);
}
