/*
 * Writing a snapshot's entries anew, by partition. They are first put in order without their
 * metrics, which take most of the memory, and then copied in as many passes as the budget needs.
 */
#include <stdlib.h>

#include "base/arguments.h"
#include "maintain/common.h"
#include "scan/plan/walk.h"
#include "table/snapshot/manifests.h"

/* What an entry takes in memory, and what each column's metrics add. */
#define ENTRY_BYTES 512
#define COLUMN_BYTES 112

struct regrouping {
    struct bg_change change;
    struct bg_attempt attempt;
    struct bg_manifest_run run;
    uint64_t target_bytes;
    struct bg_buf partition, last_partition; /* Keys. */
    struct bg_buf old, made;                 /* struct bg_manifest */
    /* The entries of the current pass, from the first and before the end; NULL is no limit. */
    const struct bg_data_file *first, *end;
};

struct sorted_entries {
    const struct bg_manifest_entry **items;
    size_t count;
};

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_files(const struct bg_data_file *a, const struct bg_data_file *b)
{
    int order = compare_numbers(a->content != BG_CONTENT_DATA, b->content != BG_CONTENT_DATA);
    order = order != 0 ? order : compare_numbers(a->spec_id, b->spec_id);
    order = order != 0 ? order : bg_compare_partitions(a, b);
    order = order != 0 ? order : compare_numbers(a->data_sequence_number, b->data_sequence_number);
    order = order != 0 ? order : strcmp(a->path, b->path);
    return order != 0 ? order : compare_numbers(a->content_offset, b->content_offset);
}

static int compare_entries(const void *left, const void *right)
{
    return compare_files(&(*(const struct bg_manifest_entry *const *)left)->file,
                         &(*(const struct bg_manifest_entry *const *)right)->file);
}

static bool is_in_pass(const void *context, const struct bg_manifest *manifest,
                       const struct bg_manifest_entry *entry)
{
    const struct regrouping *state = context;
    (void)manifest;
    return (state->first == NULL || compare_files(&entry->file, state->first) >= 0) &&
           (state->end == NULL || compare_files(&entry->file, state->end) < 0);
}

static bergy_status read_sorted(const struct regrouping *state, bool with_metrics,
                                struct bg_arena *arena, struct sorted_entries *out,
                                bergy_error *err)
{
    struct bg_walk walk = { .io = state->attempt.io,
                            .kept = state->attempt.kept,
                            .metadata = state->attempt.metadata,
                            .runtime = state->attempt.runtime,
                            .wants = is_in_pass,
                            .context = state,
                            .with_metrics = with_metrics,
                            .checks_summaries = true };
    struct bg_findings findings;
    bergy_status rc;

    *out = (struct sorted_entries){ 0 };
    BG_TRY(bg_walk_manifests(&walk, bg_manifest_list_of(&state->old), arena, &findings, err));
    out->items = BG_ARENA_ARRAY(arena, const struct bg_manifest_entry *, findings.count);
    BG_TRY(bg_allocated(out->items, err));
    for (const struct bg_found *found = findings.first; found != NULL; found = found->next) {
        out->items[out->count++] = &found->entry;
    }
    qsort(out->items, out->count, sizeof *out->items, compare_entries);
done:
    return rc;
}

/* A manifest may run a little over its size, rather than end in the middle of a partition. */
static bergy_status choose_limit(struct regrouping *state, const struct bg_data_file *file,
                                 bergy_error *err)
{
    struct bg_buf last = state->partition;

    state->partition = state->last_partition;
    state->last_partition = last;
    state->partition.len = 0;
    bg_data_file_partition_key(&state->partition, file);
    bool goes_on = bg_str_equal(bg_buf_view(&state->partition), bg_buf_view(&last));
    state->run.target_bytes = state->target_bytes + (goes_on ? state->target_bytes / 4 : 0);
    return bg_buf_status(&state->partition, err);
}

static bergy_status copy_pass(struct regrouping *state, bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct sorted_entries entries;
    bergy_status rc;

    BG_TRY(read_sorted(state, true, &arena, &entries, err));
    for (size_t i = 0; i < entries.count; i++) {
        struct bg_manifest_entry entry = *entries.items[i];
        entry.status = BG_ENTRY_EXISTING;
        BG_TRY(choose_limit(state, &entry.file, err));
        BG_TRY(bg_manifest_run_write(&state->run, &entry, err));
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

/* A manifest that was cut short reads well, and copying it would hide that for good. */
static bergy_status check_count(const struct regrouping *state, size_t found, bergy_error *err)
{
    struct bg_manifest_list old = bg_manifest_list_of(&state->old);
    uint64_t listed = 0;

    for (size_t i = 0; i < old.count; i++) {
        listed += (uint64_t)BG_MAX(old.items[i].file_counts[BG_ENTRY_ADDED], 0) +
                  (uint64_t)BG_MAX(old.items[i].file_counts[BG_ENTRY_EXISTING], 0);
    }
    return found >= listed ? BERGY_OK
                           : bg_fail(err, BERGY_CORRUPT,
                                     "the manifests hold fewer files than their list says; a "
                                     "verification will name the manifest");
}

static bergy_status copy_entries(struct regrouping *state, bergy_error *err)
{
    size_t entry_bytes = ENTRY_BYTES + state->attempt.metadata->schema->entry_count * COLUMN_BYTES;
    size_t step = BG_MAX(state->attempt.runtime->memory_budget_bytes / 2 / entry_bytes, 1);
    struct bg_arena arena = { 0 };
    struct sorted_entries all;
    bergy_status rc;

    BG_TRY(read_sorted(state, false, &arena, &all, err));
    BG_TRY(check_count(state, all.count, err));
    for (size_t start = 0; start < all.count; start += step) {
        state->first = state->end;
        state->end = step < all.count - start ? &all.items[start + step]->file : NULL;
        BG_TRY(copy_pass(state, err));
    }
    BG_TRY(bg_manifest_run_finish(&state->run, err));
done:
    bg_arena_dispose(&arena);
    return rc;
}

/* A manifest that is alone in its spec and content, and not too large, is as good as it can be. */
static bool is_worth_it(const struct regrouping *state, struct bg_manifest_list all,
                        const struct bg_manifest *manifest)
{
    bool has_company = false;
    for (const struct bg_manifest *other = all.items; other < all.items + all.count && !has_company;
         other++) {
        has_company = other != manifest && other->spec_id == manifest->spec_id &&
                      other->content == manifest->content;
    }
    return bg_manifest_may_have_live_files(manifest) &&
           bg_manifest_can_copy(state->attempt.metadata, manifest) &&
           (has_company || (uint64_t)manifest->size_bytes / 2 > state->target_bytes);
}

static bergy_status choose_manifests(struct regrouping *state, const struct bg_snapshot *head,
                                     bergy_error *err)
{
    struct bg_manifest_list all;
    struct bg_buf key = { 0 };
    bergy_status rc;

    BG_TRY(bg_snapshot_manifests(head, state->attempt.io, &state->change.arena, &all, err));
    for (const struct bg_manifest *manifest = all.items; manifest < all.items + all.count;
         manifest++) {
        if (is_worth_it(state, all, manifest)) {
            key.len = 0;
            bg_manifest_identity(&key, manifest);
            BG_TRY(bg_buf_status(&key, err));
            BG_TRY(bg_keyset_add(&state->change.replaced_manifests, bg_buf_view(&key), NULL, err));
            bg_buf_append(&state->old, manifest, sizeof *manifest);
        }
    }
    BG_TRY(bg_buf_status(&state->old, err));
done:
    bg_buf_dispose(&key);
    return rc;
}

static void measure(const struct bg_buf *manifests, uint64_t *count, uint64_t *bytes)
{
    struct bg_manifest_list list = bg_manifest_list_of(manifests);
    *count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        *bytes += (uint64_t)list.items[i].size_bytes;
    }
}

static bergy_status add_change(struct regrouping *state, bergy_transaction *transaction,
                               bergy_rewrite_report *report, bergy_error *err)
{
    struct bg_change *change = &state->change;
    bergy_status rc;

    BG_TRY(copy_entries(state, err));
    measure(&state->old, &report->files_before, &report->bytes_before);
    measure(&state->made, &report->files_after, &report->bytes_after);
    change->added_manifests.count = report->files_after;
    change->added_manifests.items = bg_arena_take(&change->arena, &state->made);
    BG_TRY(bg_allocated(change->added_manifests.items, err));
    change->has_added_manifests = true;
    report->snapshot_id = change->snapshot_id;
    BG_TRY(bg_transaction_add_change(transaction, change, err));
done:
    return rc;
}

static bergy_status rewrite_manifests(bergy_transaction *transaction,
                                      const bergy_rewrite_options *options,
                                      const struct bg_snapshot *head, bergy_rewrite_report *report,
                                      bergy_error *err)
{
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct regrouping state = { .change = { .branch = options->branch,
                                            .operation = "replace",
                                            .rebase = BG_REBASE_MANIFESTS,
                                            .snapshot_id =
                                                bg_metadata_new_snapshot_id(metadata) } };
    bergy_status rc;

    state.attempt = bg_transaction_attempt(transaction, transaction->origin->state.io, metadata);
    state.attempt.arena = &state.change.arena;
    state.attempt.snapshot_id = state.change.snapshot_id;
    state.run = (struct bg_manifest_run){ .attempt = &state.attempt, .out = &state.made };
    state.target_bytes = BG_MIN(options->target_bytes, INT64_MAX);
    if (options->target_bytes == 0) {
        BG_TRY(bg_manifest_target_bytes(metadata, &state.target_bytes, err));
    }
    BG_TRY(head != NULL ? choose_manifests(&state, head, err) : BERGY_OK);
    BG_TRY(state.old.len > 0 ? add_change(&state, transaction, report, err) : BERGY_OK);
done:
    bg_manifest_run_dispose(&state.run);
    bg_buf_dispose(&state.partition);
    bg_buf_dispose(&state.last_partition);
    bg_buf_dispose(&state.old);
    bg_buf_dispose(&state.made);
    bg_change_dispose(&state.change);
    return rc;
}

bergy_status bergy_table_rewrite_manifests(const bergy_table *table,
                                           const bergy_rewrite_options *options,
                                           bergy_rewrite_report *report, bergy_table **out,
                                           bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_MAYBE_OUT(out));
    return bg_maintain_rewrite(table, rewrite_manifests, options, report, out, err);
}

bergy_status bergy_transaction_rewrite_manifests(bergy_transaction *transaction,
                                                 const bergy_rewrite_options *options,
                                                 bergy_rewrite_report *report, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    return bg_maintain_add_step(transaction, rewrite_manifests, options, report, err);
}
