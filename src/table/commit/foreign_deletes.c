/* Only a table with several partition specs is looked into, so most commits read nothing. */
#include "table/commit/foreign_deletes.h"

#include "base/options.h"
#include "scan/plan/history.h"
#include "scan/plan/walk.h"

#define CURE                                                                                       \
    "The writer mishandles files of an earlier partition spec. Compact the table, which rewrites " \
    "those, and try again"

struct check {
    struct bg_walk walk;
    struct bg_arena arena;
    struct bg_keyset targets;
    struct bg_buf deletes; /* const struct bg_data_file *, by the number of the target. */
};

struct bg_str bg_new_delete_target(const struct bg_data_file *file)
{
    return file->referenced_data_file != NULL ? bg_str_c(file->referenced_data_file)
                                              : bg_delete_bounded_target(file, BG_ID_FILE);
}

static bool is_new(const void *context, const struct bg_manifest *manifest,
                   const struct bg_manifest_entry *entry)
{
    (void)context;
    return bg_entry_is_new(manifest, entry);
}

static bool is_target(const void *targets, const struct bg_manifest *manifest,
                      const struct bg_manifest_entry *entry)
{
    (void)manifest;
    return bg_keyset_has(targets, bg_str_c(entry->file.path));
}

/* Walks the snapshot's own delete manifests, or all of its data manifests. */
static bergy_status find(struct check *self, const struct bg_snapshot *snapshot,
                         struct bg_manifest_list all, enum bg_manifest_content content,
                         struct bg_findings *out, bergy_error *err)
{
    struct bg_manifest *chosen = BG_ARENA_ARRAY(&self->arena, struct bg_manifest, all.count);
    bool is_data = content == BG_MANIFEST_DATA;
    struct bg_walk walk = self->walk;
    size_t count = 0;

    if (chosen == NULL) {
        return bg_no_memory(err);
    }
    for (const struct bg_manifest *at = all.items; at < all.items + all.count; at++) {
        if (at->content == content && (is_data || at->added_snapshot_id == snapshot->id)) {
            chosen[count++] = *at;
        }
    }
    walk.wants = is_data ? is_target : is_new;
    walk.context = &self->targets;
    walk.with_metrics = !is_data;
    return bg_walk_manifests(&walk, (struct bg_manifest_list){ chosen, count }, &self->arena, out,
                             err);
}

/* Compares `file` with the first delete file of `target`. */
static bergy_status check_partition(const struct check *self, struct bg_str target,
                                    const struct bg_data_file *file, bergy_error *err)
{
    size_t number = bg_keyset_find(&self->targets, target);
    struct bg_buf keys[2] = { 0 };
    bergy_status rc;

    bg_data_file_partition_key(&keys[0], file);
    bg_data_file_partition_key(&keys[1],
                               BG_BUF_ITEMS(&self->deletes, const struct bg_data_file *)[number]);
    BG_TRY(bg_buf_status(&keys[0], err));
    BG_TRY(bg_buf_status(&keys[1], err));
    if (!bg_str_equal(bg_buf_view(&keys[0]), bg_buf_view(&keys[1]))) {
        rc = bg_fail(err, BERGY_INVALID,
                     "the commit lists deletes under another partition than their rows', where "
                     "they would delete nothing. " CURE);
    }
done:
    bg_buf_dispose(&keys[0]);
    bg_buf_dispose(&keys[1]);
    return rc;
}

static bergy_status index_deletes(struct check *self, const struct bg_found *first,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (const struct bg_found *at = first; at != NULL; at = at->next) {
        const struct bg_data_file *file = &at->entry.file;
        struct bg_str target = bg_new_delete_target(file);
        if (bg_keyset_has(&self->targets, target)) {
            BG_TRY(check_partition(self, target, file, err));
        } else if (target.len > 0) {
            BG_TRY(bg_keyset_add(&self->targets, target, NULL, err));
            bg_buf_append(&self->deletes, (const void *)&file, sizeof file);
            BG_TRY(bg_buf_status(&self->deletes, err));
        }
    }
done:
    return rc;
}

static bergy_status check_snapshot(const struct bg_walk *walk, const struct bg_snapshot *snapshot,
                                   bergy_error *err)
{
    struct check self = { .walk = *walk };
    struct bg_manifest_list manifests;
    struct bg_findings found;
    bergy_status rc = bg_snapshot_manifests(snapshot, walk->io, &self.arena, &manifests, err);

    /* The protocol does not ask that a server can read a table's files. */
    if (rc != BERGY_OK) {
        rc = rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
        goto done;
    }
    rc = find(&self, snapshot, manifests, BG_MANIFEST_DELETES, &found, err);
    if (rc == BERGY_CORRUPT) {
        bg_error_prefix(err, "the commit would make the table unreadable. " CURE);
    }
    BG_TRY(bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID));
    BG_TRY(index_deletes(&self, found.first, err));
    if (self.targets.count > 0) {
        BG_TRY(find(&self, snapshot, manifests, BG_MANIFEST_DATA, &found, err));
        for (const struct bg_found *at = found.first; at != NULL; at = at->next) {
            BG_TRY(check_partition(&self, bg_str_c(at->entry.file.path), &at->entry.file, err));
        }
    }
done:
    bg_buf_dispose(&self.deletes);
    bg_keyset_dispose(&self.targets);
    bg_arena_dispose(&self.arena);
    return rc;
}

bergy_status bg_check_deletes_apply(const struct bg_direct_commit *commit, bergy_error *err)
{
    const struct bg_table_state *table = &commit->table->state;
    const struct bg_updates *updates = &commit->updates;
    struct bg_metadata *next = NULL;
    bergy_runtime runtime;
    struct bg_walk walk = { .io = table->io, .metadata = table->metadata, .runtime = &runtime };
    bergy_status rc = BERGY_OK;

    if (bg_updates_have(updates, BG_ADD_SPEC) && bg_updates_have(updates, BG_ADD_SNAPSHOT)) {
        /* Updates that do not fit are refused when they are sent, with the right words. */
        rc = bg_updates_apply(table->metadata, updates, &next, err);
        walk.metadata = next;
    }
    if (walk.metadata == NULL || walk.metadata->spec_count < 2) {
        rc = rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
        goto done;
    }
    BG_TRY(bg_runtime_resolve(NULL, &runtime, err));
    for (size_t i = 0; i < bg_updates_count(updates); i++) {
        const struct bg_update *update = bg_updates_at(updates, i);
        if (update->action == BG_ADD_SNAPSHOT && !bg_snapshot_did(update->snapshot, "append")) {
            BG_TRY(check_snapshot(&walk, update->snapshot, err));
        }
    }
done:
    bg_metadata_release(next);
    return rc;
}
