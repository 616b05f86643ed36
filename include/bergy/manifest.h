/**
 * A snapshot's manifests and their entries, one by one. bergy/inspect.h gives the same as rows.
 * Both handles never change, keep their table alive, and may be shared by threads.
 */
#ifndef BERGY_MANIFEST_H
#define BERGY_MANIFEST_H

#include "bergy/data_file.h"

BERGY_BEGIN_DECLS

typedef struct bergy_manifests bergy_manifests;
typedef struct bergy_manifest_entries bergy_manifest_entries;

/**
 * Reads a snapshot's manifest list.
 *
 * @param out Owned; see bergy_manifests_free().
 * @return BERGY_NOT_FOUND if the table has no such snapshot.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_manifests(const bergy_table *table,
                                                             int64_t snapshot_id,
                                                             bergy_manifests **out,
                                                             bergy_error *err);

BERGY_API void bergy_manifests_free(bergy_manifests *manifests);

/** A count that an old list does not record is -1. */
typedef struct bergy_manifest {
    uint64_t struct_size;
    const char *path; /**< For a table that was copied or moved, where the file is now. */
    int64_t size_bytes;
    int32_t spec_id;
    uint32_t has_deletes; /**< Its entries are delete files, and not data files. */
    int64_t added_snapshot_id;
    int64_t sequence_number, min_sequence_number;
    int64_t added_files, existing_files, deleted_files;
    int64_t added_rows, existing_rows, deleted_rows;
} bergy_manifest;

/** Fills `out`, which starts from BERGY_INIT, counting from 0. Returns false past the last. */
BERGY_API bool bergy_manifests_at(const bergy_manifests *manifests, size_t index,
                                  bergy_manifest *out);

/**
 * Reads all entries of one manifest, with their files' metrics.
 *
 * @param out Owned; see bergy_manifest_entries_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_manifests_read(const bergy_manifests *manifests,
                                                            size_t index,
                                                            bergy_manifest_entries **out,
                                                            bergy_error *err);

BERGY_API void bergy_manifest_entries_free(bergy_manifest_entries *entries);

typedef enum bergy_entry_status {
    BERGY_ENTRY_EXISTING = 0,
    BERGY_ENTRY_ADDED = 1,
    BERGY_ENTRY_DELETED = 2 /**< Only a record of history: the file is not in the snapshot. */
} bergy_entry_status;

typedef struct bergy_manifest_entry {
    uint64_t struct_size;
    uint64_t status;              /**< A bergy_entry_status. */
    int64_t snapshot_id;          /**< The snapshot that added the file, or else deleted it. */
    int64_t file_sequence_number; /**< -1 if its writer kept none. */
    const bergy_data_file *file;
} bergy_manifest_entry;

/** Fills `out`, which starts from BERGY_INIT, counting from 0. Returns false past the last. */
BERGY_API bool bergy_manifest_entries_at(const bergy_manifest_entries *entries, size_t index,
                                         bergy_manifest_entry *out);

BERGY_END_DECLS

#endif
