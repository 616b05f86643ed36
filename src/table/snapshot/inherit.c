/* Finding the entries that a change touches, and rewriting just the manifests that hold them. */
#include "table/snapshot/inherit.h"

#include "io/location.h"
#include "io/place.h"
#include "table/snapshot/dead_deletes.h"

struct inheritance {
    const struct bg_attempt *attempt;
    const struct bg_change *change;
    /* Identities: the removed files first, then the targets. */
    struct bg_keyset needed;
    size_t removed_count;
    bool *is_found;
    /*
     * For finding duplicates. Following every entry's links costs too much, so only entries with
     * the name or the size of an added file are followed.
     */
    struct bg_keyset added_places, added_names, added_sizes;
    struct bg_keyset to_remove;
    bool seeks_dead_deletes;
    struct bg_keyset used_deletes;
    bool *is_touched; /* By manifest. */
    struct bg_buf key;
};

static bergy_status add_identity(struct bg_keyset *set, const struct bg_data_file *file,
                                 struct bg_buf *key, bergy_error *err)
{
    key->len = 0;
    bg_data_file_identity(key, file);
    bergy_status rc = bg_buf_status(key, err);
    return rc == BERGY_OK ? bg_keyset_add(set, bg_buf_view(key), NULL, err) : rc;
}

static struct bg_str size_key(const struct bg_data_file *file)
{
    return bg_str_of(&file->metrics.size_bytes, sizeof file->metrics.size_bytes);
}

static bergy_status index_added(struct inheritance *state, const struct bg_data_file *file,
                                bergy_error *err)
{
    const char *location = file->path;
    size_t count = state->added_places.count;
    bergy_status rc;

    BG_TRY(bg_real_place_of(state->attempt->io, location, &state->key, err));
    BG_TRY(bg_keyset_add(&state->added_places, bg_buf_view(&state->key), NULL, err));
    if (state->added_places.count == count) {
        return bg_fail(err, BERGY_EXISTS, "%s is named twice", location);
    }
    BG_TRY(bg_keyset_add(&state->added_names, bg_str_c(bg_location_name(location)), NULL, err));
    BG_TRY(bg_keyset_add(&state->added_names, bg_place_name(bg_buf_view(&state->key)), NULL, err));
    BG_TRY(bg_keyset_add(&state->added_sizes, size_key(file), NULL, err));
done:
    return rc;
}

static bergy_status check_not_added(struct inheritance *state, const char *location,
                                    bergy_error *err)
{
    bergy_status rc = bg_real_place_of(state->attempt->io, location, &state->key, err);
    return rc == BERGY_OK && bg_keyset_has(&state->added_places, bg_buf_view(&state->key))
               ? bg_fail(err, BERGY_EXISTS, "%s is already in the table", location)
               : rc;
}

static bergy_status index_change(struct inheritance *state, bergy_error *err)
{
    struct bg_change_files removed = bg_change_files_of(&state->change->removed);
    struct bg_change_files targets = bg_change_files_of(&state->change->targets);
    struct bg_change_files added = bg_change_files_of(&state->change->added);
    bergy_status rc;

    for (size_t i = 0; i < removed.count; i++) {
        BG_TRY(add_identity(&state->needed, removed.items[i], &state->key, err));
    }
    state->removed_count = state->needed.count;
    for (size_t i = 0; i < targets.count; i++) {
        BG_TRY(add_identity(&state->needed, targets.items[i], &state->key, err));
    }
    for (size_t i = 0; state->change->refuses_duplicates && i < added.count; i++) {
        BG_TRY(index_added(state, added.items[i], err));
    }
    state->is_found = BG_ARENA_ARRAY(state->attempt->arena, bool, state->needed.count);
    BG_TRY(bg_allocated(state->is_found, err));
done:
    return rc;
}

static bool is_of_interest(const void *context, const struct bg_manifest *manifest,
                           const struct bg_manifest_entry *entry)
{
    const struct inheritance *state = context;
    if (state->seeks_dead_deletes) {
        return true;
    }
    if (manifest->content == BG_MANIFEST_DELETES) {
        return state->removed_count > 0;
    }
    return bg_keyset_has(&state->needed, bg_str_c(entry->file.path)) ||
           bg_keyset_has(&state->added_sizes, size_key(&entry->file)) ||
           bg_keyset_has(&state->added_names, bg_str_c(bg_location_name(entry->file.path)));
}

static bergy_status doom(struct inheritance *state, const struct bg_found *found,
                         struct bg_buf *removed, bergy_error *err)
{
    const struct bg_data_file *file = &found->entry.file;
    state->is_touched[found->manifest_index] = true;
    bg_buf_append(removed, &file, sizeof file);
    return add_identity(&state->to_remove, file, &state->key, err);
}

static bergy_status judge(struct inheritance *state, const struct bg_found *found,
                          bool no_data_left, struct bg_buf *removed, bergy_error *err)
{
    const struct bg_data_file *file = &found->entry.file;
    state->key.len = 0;
    bg_data_file_identity(&state->key, file);
    if (state->key.failure != BERGY_OK) {
        return bg_no_memory(err);
    }
    size_t index = bg_keyset_find(&state->needed, bg_buf_view(&state->key));
    if (index != BG_KEY_ABSENT) {
        state->is_found[index] = true;
    }
    bool is_orphaned =
        file->content != BG_CONTENT_DATA &&
        (no_data_left || (file->referenced_data_file != NULL &&
                          bg_keyset_find(&state->needed, bg_str_c(file->referenced_data_file)) <
                              state->removed_count));
    bool is_dead = state->seeks_dead_deletes && file->content != BG_CONTENT_DATA &&
                   !bg_deletes_are_marked(&state->used_deletes, file);
    if (index < state->removed_count || is_orphaned || is_dead) {
        return doom(state, found, removed, err);
    }
    bool may_be_added = file->content == BG_CONTENT_DATA && state->added_places.count > 0;
    return may_be_added ? check_not_added(state, file->path, err) : BERGY_OK;
}

static bergy_status check_found(const struct inheritance *state, bergy_error *err)
{
    for (size_t i = 0; i < state->needed.count; i++) {
        if (!state->is_found[i]) {
            return bg_fail(err, BERGY_CONFLICT, "another commit has removed or rewritten %.*s",
                           BG_STR_ARG(bg_keyset_key(&state->needed, i)));
        }
    }
    return BERGY_OK;
}

/* Carries over the manifests of one content, and says whether any of their files is still live. */
static bergy_status carry_over(const struct inheritance *state, struct bg_manifest_list parent,
                               enum bg_manifest_content content, struct bg_buf *manifests,
                               bool *any_live, bergy_error *err)
{
    struct bg_manifest_run run = { .attempt = state->attempt, .out = manifests };
    size_t first = BG_BUF_COUNT(manifests, struct bg_manifest);
    bergy_status rc;

    for (size_t i = 0; i < parent.count; i++) {
        if (parent.items[i].content != content) {
            continue;
        }
        if (state->is_touched[i]) {
            BG_TRY(bg_manifest_run_copy(&run, &parent.items[i], &state->to_remove, err));
            BG_TRY(bg_manifest_run_finish(&run, err));
        } else if (bg_manifest_may_have_live_files(&parent.items[i])) {
            bg_buf_append(manifests, &parent.items[i], sizeof parent.items[i]);
        }
    }
    BG_TRY(bg_buf_status(manifests, err));
    for (size_t i = first; i < BG_BUF_COUNT(manifests, struct bg_manifest); i++) {
        *any_live |=
            bg_manifest_may_have_live_files(BG_BUF_ITEMS(manifests, struct bg_manifest) + i);
    }
done:
    bg_manifest_run_dispose(&run);
    return rc;
}

static bergy_status find_entries(const struct inheritance *state, struct bg_manifest_list parent,
                                 struct bg_findings *out, bergy_error *err)
{
    const struct bg_attempt *attempt = state->attempt;
    struct bg_walk walk = {
        .io = attempt->io,
        .kept = attempt->kept,
        .metadata = attempt->metadata,
        .runtime = attempt->runtime,
        .filter = state->added_places.count == 0 ? bg_change_file_scope(state->change) : NULL,
        .schema = state->change->scope_schema,
        .wants = is_of_interest,
        .context = state,
        .with_all_deletes = true,
    };
    if (state->needed.count == 0 && state->added_places.count == 0) {
        return BERGY_OK;
    }
    return bg_walk_manifests(&walk, parent, attempt->arena, out, err);
}

static bool has_deletes(struct bg_manifest_list manifests)
{
    bool found = false;
    for (size_t i = 0; i < manifests.count; i++) {
        found |= manifests.items[i].content == BG_MANIFEST_DELETES;
    }
    return found;
}

/*
 * For added files only equality deletes count, since no position delete of the parent can
 * name a file that is only now being added.
 */
static bergy_status mark_used_deletes(struct inheritance *state, const struct bg_found *first,
                                      bergy_error *err)
{
    const struct bg_attempt *attempt = state->attempt;
    struct bg_change_files added = bg_change_files_of(&state->change->added);
    struct bg_delete_index index = { 0 };
    bergy_status rc;

    BG_TRY(bg_delete_index_build(&index, attempt->metadata, first, attempt->arena, err));
    for (const struct bg_found *found = first; found != NULL; found = found->next) {
        const struct bg_data_file *file = &found->entry.file;
        if (file->content == BG_CONTENT_DATA &&
            bg_keyset_find(&state->needed, bg_str_c(file->path)) >= state->removed_count) {
            BG_TRY(bg_mark_deletes_of(&state->used_deletes, &index, file, BG_SCOPE_FILE, err));
        }
    }
    for (size_t i = 0; state->change->keeps_sequence_number && i < added.count; i++) {
        if (added.items[i]->content == BG_CONTENT_DATA) {
            BG_TRY(bg_mark_deletes_of(&state->used_deletes, &index, added.items[i],
                                      BG_SCOPE_PARTITION_KEYS, err));
        }
    }
done:
    bg_delete_index_dispose(&index);
    return rc;
}

/* Leaves the replaced manifests out of `*parent`. */
static bergy_status drop_replaced(struct inheritance *state, struct bg_manifest_list *parent,
                                  bergy_error *err)
{
    const struct bg_keyset *replaced = &state->change->replaced_manifests;
    struct bg_manifest *kept =
        BG_ARENA_ARRAY(state->attempt->arena, struct bg_manifest, parent->count);
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(kept, err));
    for (size_t i = 0; i < parent->count; i++) {
        state->key.len = 0;
        bg_manifest_identity(&state->key, &parent->items[i]);
        BG_TRY(bg_buf_status(&state->key, err));
        if (!bg_keyset_has(replaced, bg_buf_view(&state->key))) {
            kept[count++] = parent->items[i];
        }
    }
    if (count + replaced->count != parent->count) {
        return bg_fail(err, BERGY_CONFLICT, "another commit has meanwhile rewritten a manifest");
    }
    *parent = (struct bg_manifest_list){ kept, count };
done:
    return rc;
}

bergy_status bg_inherit_manifests(const struct bg_attempt *attempt, const struct bg_change *change,
                                  struct bg_manifest_list parent, struct bg_buf *manifests,
                                  struct bg_buf *removed, bergy_error *err)
{
    struct inheritance state = { .attempt = attempt, .change = change };
    struct bg_findings findings = { 0 };
    /* Added files are newer than every delete, unless they keep an old sequence number. */
    bool any_live = change->keeps_sequence_number;
    bergy_status rc;

    if (change->replaced_manifests.count > 0) {
        BG_TRY(drop_replaced(&state, &parent, err));
    }
    state.seeks_dead_deletes = change->drops_dead_deletes && has_deletes(parent);
    state.is_touched = BG_ARENA_ARRAY(attempt->arena, bool, parent.count);
    BG_TRY(bg_allocated(state.is_touched, err));
    BG_TRY(index_change(&state, err));
    BG_TRY(find_entries(&state, parent, &findings, err));
    BG_TRY(state.seeks_dead_deletes ? mark_used_deletes(&state, findings.first, err) : BERGY_OK);
    for (int content = BG_MANIFEST_DATA; content <= BG_MANIFEST_DELETES; content++) {
        for (const struct bg_found *found = findings.first; found != NULL; found = found->next) {
            if ((int)parent.items[found->manifest_index].content == content) {
                BG_TRY(judge(&state, found, !any_live, removed, err));
            }
        }
        BG_TRY(carry_over(&state, parent, content, manifests, &any_live, err));
    }
    BG_TRY(bg_buf_status(removed, err));
    BG_TRY(check_found(&state, err));
done:
    bg_keyset_dispose(&state.needed);
    bg_keyset_dispose(&state.added_places);
    bg_keyset_dispose(&state.added_names);
    bg_keyset_dispose(&state.added_sizes);
    bg_keyset_dispose(&state.to_remove);
    bg_keyset_dispose(&state.used_deletes);
    bg_buf_dispose(&state.key);
    return rc;
}
