/* The public calls that list a snapshot's manifests, and read their entries. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "base/options.h"
#include "bergy/manifest.h"
#include "io/move.h"
#include "metadata/manifest_list.h"
#include "table/table.h"

#include <inttypes.h>

struct bergy_manifests {
    bergy_table *table;
    struct bg_arena arena;
    struct bg_manifest_list list;
    const char **moved_paths; /* One for each manifest; NULL where it has not moved. */
};

struct bergy_manifest_entries {
    bergy_table *table; /* The files borrow its partition types. */
    struct bg_arena arena;
    struct bg_buf items; /* struct bg_manifest_entry */
};

bergy_status bergy_table_manifests(const bergy_table *table, int64_t snapshot_id,
                                   bergy_manifests **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    const struct bg_snapshot *snapshot = bg_metadata_snapshot(table->state.metadata, snapshot_id);
    bergy_manifests *self = NULL;
    bergy_status rc;

    *out = NULL;
    if (snapshot == NULL) {
        return bg_fail(err, BERGY_NOT_FOUND, "the table has no snapshot %" PRId64, snapshot_id);
    }
    self = bg_alloc(1, sizeof *self);
    BG_TRY(bg_allocated(self, err));
    *self = (bergy_manifests){ .table = bergy_table_retain(table) };
    BG_TRY(bg_snapshot_manifests(snapshot, table->state.io, &self->arena, &self->list, err));
    self->moved_paths = BG_ARENA_ARRAY(&self->arena, const char *, self->list.count);
    BG_TRY(bg_allocated(self->moved_paths, err));
    for (size_t i = 0; i < self->list.count; i++) {
        BG_TRY(bg_move_find(table->state.metadata->move, self->list.items[i].path, &self->arena,
                            &self->moved_paths[i], err));
    }
    *out = self;
    self = NULL;
done:
    bergy_manifests_free(self);
    return rc;
}

void bergy_manifests_free(bergy_manifests *manifests)
{
    if (manifests != NULL) {
        bg_arena_dispose(&manifests->arena);
        bergy_table_release(manifests->table);
        bg_free(manifests);
    }
}

bool bergy_manifests_at(const bergy_manifests *manifests, size_t index, bergy_manifest *out)
{
    if (manifests == NULL || out == NULL || index >= manifests->list.count) {
        return false;
    }
    const struct bg_manifest *manifest = &manifests->list.items[index];
    const char *moved = manifests->moved_paths[index];
    bergy_manifest filled = {
        .struct_size = sizeof filled,
        .path = moved != NULL ? moved : manifest->path,
        .size_bytes = manifest->size_bytes,
        .spec_id = manifest->spec_id,
        .has_deletes = manifest->content == BG_MANIFEST_DELETES,
        .added_snapshot_id = manifest->added_snapshot_id,
        .sequence_number = manifest->sequence_number,
        .min_sequence_number = manifest->min_sequence_number,
        .added_files = manifest->file_counts[BG_ENTRY_ADDED],
        .existing_files = manifest->file_counts[BG_ENTRY_EXISTING],
        .deleted_files = manifest->file_counts[BG_ENTRY_DELETED],
        .added_rows = manifest->row_counts[BG_ENTRY_ADDED],
        .existing_rows = manifest->row_counts[BG_ENTRY_EXISTING],
        .deleted_rows = manifest->row_counts[BG_ENTRY_DELETED],
    };
    bg_report_copy(&filled, out);
    return true;
}

static bergy_status keep_entry(bergy_manifest_entries *self, const struct bg_manifest_entry *entry,
                               bergy_error *err)
{
    struct bg_manifest_entry kept = *entry;
    bergy_status rc;

    BG_TRY(bg_data_file_copy(&entry->file, true, &self->arena, &kept.file, err));
    BG_TRY(bg_move_find(self->table->state.metadata->move, kept.file.path, &self->arena,
                        &kept.file.moved_path, err));
    bg_buf_append(&self->items, &kept, sizeof kept);
    rc = bg_buf_status(&self->items, err);
done:
    return rc;
}

static bergy_status read_entries(bergy_manifest_entries *self, const struct bg_manifest *manifest,
                                 bergy_error *err)
{
    const struct bg_table_state *state = &self->table->state;
    struct bg_manifest_request request = {
        .partition_type = bg_metadata_partition_type(state->metadata, manifest->spec_id),
        .metrics = BG_METRICS_ALL,
        .with_deleted = true,
    };
    struct bg_manifest_reader *reader = NULL;
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    if (request.partition_type == NULL) {
        return bg_fail(err, BERGY_CORRUPT,
                       "manifest %s has partition spec %d, which the table lacks", manifest->path,
                       manifest->spec_id);
    }
    BG_TRY(bg_manifest_reader_new(&reader, err));
    BG_TRY(bg_manifest_reader_open(reader, state->io, manifest, &request, err));
    BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    while (entry != NULL) {
        BG_TRY(keep_entry(self, entry, err));
        BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    }
done:
    bg_manifest_reader_free(reader);
    return rc;
}

bergy_status bergy_manifests_read(const bergy_manifests *manifests, size_t index,
                                  bergy_manifest_entries **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(manifests), BG_OUT(out));
    bergy_manifest_entries *self = NULL;
    bergy_status rc;

    *out = NULL;
    if (index >= manifests->list.count) {
        return bg_fail(err, BERGY_INVALID, "there is no manifest %zu: the snapshot has %zu", index,
                       manifests->list.count);
    }
    self = bg_alloc(1, sizeof *self);
    BG_TRY(bg_allocated(self, err));
    *self = (bergy_manifest_entries){ .table = bergy_table_retain(manifests->table) };
    BG_TRY(read_entries(self, &manifests->list.items[index], err));
    *out = self;
    self = NULL;
done:
    bergy_manifest_entries_free(self);
    return rc;
}

void bergy_manifest_entries_free(bergy_manifest_entries *entries)
{
    if (entries != NULL) {
        bg_buf_dispose(&entries->items);
        bg_arena_dispose(&entries->arena);
        bergy_table_release(entries->table);
        bg_free(entries);
    }
}

bool bergy_manifest_entries_at(const bergy_manifest_entries *entries, size_t index,
                               bergy_manifest_entry *out)
{
    if (entries == NULL || out == NULL ||
        index >= BG_BUF_COUNT(&entries->items, struct bg_manifest_entry)) {
        return false;
    }
    const struct bg_manifest_entry *entry =
        &BG_BUF_ITEMS(&entries->items, const struct bg_manifest_entry)[index];
    bergy_manifest_entry filled = { .struct_size = sizeof filled,
                                    .status = entry->status,
                                    .snapshot_id = entry->snapshot_id,
                                    .file_sequence_number = entry->file.file_sequence_number,
                                    .file = bg_data_file_handle(&entry->file) };
    bg_report_copy(&filled, out);
    return true;
}
