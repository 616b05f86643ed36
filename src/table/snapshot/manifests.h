/* Writing the manifests of a new snapshot. */
#ifndef BG_TABLE_SNAPSHOT_MANIFESTS_H
#define BG_TABLE_SNAPSHOT_MANIFESTS_H

#include "metadata/manifest_list.h"
#include "metadata/table_metadata.h"
#include "table/commit/ledger.h"

/* One attempt at one snapshot. */
struct bg_attempt {
    bergy_io *io;
    const struct bg_metadata *metadata; /* What the snapshot is added to. */
    const bergy_runtime *runtime;
    struct bg_ledger *ledger;
    struct bg_arena *arena; /* For the manifests' records. */
    int64_t snapshot_id;
    struct bg_kept_inputs *kept; /* The manifests that have been read already. May be NULL. */
};

/* Makes up the location of a new metadata file, `<prefix><uuid><suffix>`, and records it. */
BG_NODISCARD bergy_status bg_attempt_new_path(const struct bg_attempt *attempt, const char *prefix,
                                              const char *suffix, const char **out,
                                              bergy_error *err);

/*
 * Manifests that are being written one after another. Set the first three members; zero the rest.
 */
struct bg_manifest_run {
    const struct bg_attempt *attempt;
    struct bg_buf *out;    /* Gets a struct bg_manifest for each that is finished. */
    uint64_t target_bytes; /* 0 for no limit. */
    struct bg_manifest_writer *writer;
    struct bg_manifest_setup setup;
};

/* Starts another manifest when the size is reached, or the spec or the kind of content changes. */
BG_NODISCARD bergy_status bg_manifest_run_write(struct bg_manifest_run *run,
                                                const struct bg_manifest_entry *entry,
                                                bergy_error *err);

/* Partition values of a type that we cannot tell cannot be copied either. */
bool bg_manifest_can_copy(const struct bg_metadata *metadata, const struct bg_manifest *manifest);

/*
 * Copies a manifest's entries. Those in `to_remove` (keys of bg_data_file_identity; may be NULL)
 * become DELETED, this snapshot's own keep their status, and the other live ones become EXISTING.
 */
BG_NODISCARD bergy_status bg_manifest_run_copy(struct bg_manifest_run *run,
                                               const struct bg_manifest *manifest,
                                               const struct bg_keyset *to_remove, bergy_error *err);

BG_NODISCARD bergy_status bg_manifest_run_finish(struct bg_manifest_run *run, bergy_error *err);
void bg_manifest_run_dispose(struct bg_manifest_run *run);

/* `commit.manifest.target-size-bytes`. */
BG_NODISCARD bergy_status bg_manifest_target_bytes(const struct bg_metadata *metadata,
                                                   uint64_t *out, bergy_error *err);

BG_INLINE struct bg_manifest_list bg_manifest_list_of(const struct bg_buf *manifests)
{
    return (struct bg_manifest_list){ BG_BUF_ITEMS(manifests, const struct bg_manifest),
                                      BG_BUF_COUNT(manifests, struct bg_manifest) };
}

#endif
