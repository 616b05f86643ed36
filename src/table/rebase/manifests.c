/*
 * Other commits have replaced some of the manifests that a change has written anew. Each entry of
 * those is now either gone from the table, or in one of the others' manifests. It is left out of
 * our manifests in the first case, and out of theirs in the second. So the cost follows what the
 * others did, and the order that the change has given the entries is kept.
 */
#include "table/rebase/manifests.h"

#include "scan/plan/walk.h"

struct job {
    struct bg_change *change;
    const struct bg_attempt *attempt;
    struct bg_arena arena;
    struct bg_buf key;
    /* struct bg_manifest: those to replace that the parent lacks, and those that are new in it. */
    struct bg_buf lost, theirs;
    struct bg_keyset gone, moved; /* The entries of the lost manifests. */
    struct bg_keyset replaced;    /* These two take the places of the change's own. */
    struct bg_buf made;
};

static struct bg_str manifest_key(struct job *job, const struct bg_manifest *manifest)
{
    job->key.len = 0;
    bg_manifest_identity(&job->key, manifest);
    return bg_buf_view(&job->key);
}

/* A file that has come back, or whose rows have been given ids, is another entry. */
static struct bg_str entry_key(struct job *job, const struct bg_data_file *file)
{
    int64_t numbers[] = { file->data_sequence_number, file->file_sequence_number,
                          file->first_row_id };
    job->key.len = 0;
    bg_buf_append(&job->key, numbers, sizeof numbers);
    bg_data_file_identity(&job->key, file);
    return bg_buf_view(&job->key);
}

static bergy_status sort_manifests(struct job *job, const struct bg_snapshot *parent,
                                   bergy_error *err)
{
    const struct bg_keyset *to_replace = &job->change->replaced_manifests;
    struct bg_manifest_list before;
    struct bg_manifest_list now;
    struct bg_keyset known = { 0 };
    bergy_status rc;

    BG_TRY(bg_snapshot_manifests(&job->change->basis, job->attempt->io, &job->arena, &before, err));
    BG_TRY(bg_snapshot_manifests(parent, job->attempt->io, &job->arena, &now, err));
    for (size_t i = 0; i < before.count; i++) {
        BG_TRY(bg_keyset_add(&known, manifest_key(job, &before.items[i]), NULL, err));
    }
    for (const struct bg_manifest *at = now.items; at < now.items + now.count; at++) {
        struct bg_str key = manifest_key(job, at);
        if (bg_keyset_has(to_replace, key)) {
            BG_TRY(bg_keyset_add(&job->replaced, key, NULL, err));
        } else if (!bg_keyset_has(&known, key) &&
                   bg_manifest_can_copy(job->attempt->metadata, at)) {
            bg_buf_append(&job->theirs, at, sizeof *at);
        }
    }
    for (const struct bg_manifest *at = before.items; at < before.items + before.count; at++) {
        struct bg_str key = manifest_key(job, at);
        if (bg_keyset_has(to_replace, key) && !bg_keyset_has(&job->replaced, key)) {
            bg_buf_append(&job->lost, at, sizeof *at);
        }
    }
    BG_TRY(bg_buf_status(&job->theirs, err));
    BG_TRY(bg_buf_status(&job->lost, err));
done:
    bg_keyset_dispose(&known);
    return rc;
}

static bergy_status read_entries(struct job *job, struct bg_manifest_list manifests,
                                 struct bg_findings *out, bergy_error *err)
{
    struct bg_walk walk = { .io = job->attempt->io,
                            .kept = job->attempt->kept,
                            .metadata = job->attempt->metadata,
                            .runtime = job->attempt->runtime };
    return bg_walk_manifests(&walk, manifests, &job->arena, out, err);
}

static bergy_status refuse_twins(bergy_error *err)
{
    return bg_fail(err, BERGY_CONFLICT,
                   "another commit has meanwhile rewritten a manifest, and a file is listed twice");
}

static bergy_status sort_entries(struct job *job, const struct bg_findings *theirs,
                                 bergy_error *err)
{
    struct bg_keyset live = { 0 };
    struct bg_findings lost;
    bergy_status rc;

    BG_TRY(read_entries(job, bg_manifest_list_of(&job->lost), &lost, err));
    for (const struct bg_found *found = theirs->first; found != NULL; found = found->next) {
        BG_TRY(bg_keyset_add(&live, entry_key(job, &found->entry.file), NULL, err));
    }
    for (const struct bg_found *found = lost.first; found != NULL; found = found->next) {
        struct bg_str key = entry_key(job, &found->entry.file);
        BG_TRY(bg_keyset_add(bg_keyset_has(&live, key) ? &job->moved : &job->gone, key, NULL, err));
    }
    BG_TRY(job->moved.count + job->gone.count == lost.count ? BERGY_OK : refuse_twins(err));
done:
    bg_keyset_dispose(&live);
    return rc;
}

/* Gives a flag for each manifest: whether it has any of the wanted entries. */
static bergy_status find_holders(struct job *job, struct bg_manifest_list manifests,
                                 const struct bg_findings *entries, const struct bg_keyset *wanted,
                                 bool **out, bergy_error *err)
{
    size_t count = 0;

    *out = BG_ARENA_ARRAY(&job->arena, bool, manifests.count);
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    for (const struct bg_found *found = entries->first; found != NULL; found = found->next) {
        bool is_wanted = bg_keyset_has(wanted, entry_key(job, &found->entry.file));
        (*out)[found->manifest_index] |= is_wanted;
        count += is_wanted;
    }
    bergy_status rc = bg_buf_status(&job->key, err);
    return rc == BERGY_OK && count != wanted->count ? refuse_twins(err) : rc;
}

static bergy_status copy_without(struct job *job, const struct bg_manifest *manifest,
                                 const struct bg_keyset *omitted, bergy_error *err)
{
    struct bg_manifest_request request = {
        .partition_type = bg_metadata_partition_type(job->attempt->metadata, manifest->spec_id),
        .metrics = BG_METRICS_ALL,
        .kept = job->attempt->kept,
    };
    struct bg_manifest_run run = { .attempt = job->attempt, .out = &job->made };
    struct bg_manifest_reader *reader = NULL;
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    BG_TRY(bg_manifest_reader_new(&reader, err));
    BG_TRY(bg_manifest_reader_open(reader, job->attempt->io, manifest, &request, err));
    BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    while (entry != NULL) {
        struct bg_manifest_entry kept = { BG_ENTRY_EXISTING, entry->snapshot_id, entry->file };
        if (!bg_keyset_has(omitted, entry_key(job, &entry->file))) {
            BG_TRY(bg_manifest_run_write(&run, &kept, err));
        }
        BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    }
    BG_TRY(bg_manifest_run_finish(&run, err));
done:
    bg_manifest_reader_free(reader);
    bg_manifest_run_dispose(&run);
    return rc;
}

static bergy_status omit_moved(struct job *job, const struct bg_findings *entries, bergy_error *err)
{
    struct bg_manifest_list theirs = bg_manifest_list_of(&job->theirs);
    bool *holds = NULL;
    bergy_status rc;

    BG_TRY(find_holders(job, theirs, entries, &job->moved, &holds, err));
    for (size_t i = 0; i < theirs.count; i++) {
        if (holds[i]) {
            BG_TRY(copy_without(job, &theirs.items[i], &job->moved, err));
            BG_TRY(bg_keyset_add(&job->replaced, manifest_key(job, &theirs.items[i]), NULL, err));
        }
    }
done:
    return rc;
}

static bergy_status omit_gone(struct job *job, bergy_error *err)
{
    struct bg_manifest_list ours = job->change->added_manifests;
    struct bg_findings entries = { 0 };
    bool *holds = NULL;
    bergy_status rc;

    BG_TRY(job->gone.count > 0 ? read_entries(job, ours, &entries, err) : BERGY_OK);
    BG_TRY(find_holders(job, ours, &entries, &job->gone, &holds, err));
    for (size_t i = 0; i < ours.count; i++) {
        if (holds[i]) {
            BG_TRY(copy_without(job, &ours.items[i], &job->gone, err));
        } else {
            bg_buf_append(&job->made, &ours.items[i], sizeof ours.items[i]);
        }
    }
done:
    return rc;
}

bergy_status bg_rebase_manifests(struct bg_change *change, const struct bg_attempt *attempt,
                                 const struct bg_snapshot *parent, bergy_error *err)
{
    struct job job = { .change = change, .attempt = attempt };
    struct bg_findings theirs;
    bergy_status rc;

    BG_TRY(sort_manifests(&job, parent, err));
    BG_TRY(read_entries(&job, bg_manifest_list_of(&job.theirs), &theirs, err));
    BG_TRY(sort_entries(&job, &theirs, err));
    BG_TRY(omit_moved(&job, &theirs, err));
    BG_TRY(omit_gone(&job, err));
    BG_TRY(bg_buf_status(&job.key, err));
    change->added_manifests.count = BG_BUF_COUNT(&job.made, struct bg_manifest);
    change->added_manifests.items = bg_arena_take(&change->arena, &job.made);
    BG_TRY(bg_allocated(change->added_manifests.items, err));
    bg_keyset_dispose(&change->replaced_manifests);
    change->replaced_manifests = job.replaced;
    job.replaced = (struct bg_keyset){ 0 };
done:
    bg_buf_dispose(&job.made);
    bg_keyset_dispose(&job.replaced);
    bg_keyset_dispose(&job.moved);
    bg_keyset_dispose(&job.gone);
    bg_buf_dispose(&job.theirs);
    bg_buf_dispose(&job.lost);
    bg_buf_dispose(&job.key);
    bg_arena_dispose(&job.arena);
    return rc;
}
