/* Manifest lists of formats 1 to 3, read and written (table spec, "Manifest Lists"). */
#ifndef BG_MANIFEST_LIST_H
#define BG_MANIFEST_LIST_H

#include "metadata/manifest.h"

struct bg_snapshot;

/* In the list's order. It lives in an arena. */
struct bg_manifest_list {
    const struct bg_manifest *items;
    size_t count;
};

BG_NODISCARD bergy_status bg_manifest_list_read(bergy_io *io, const char *location,
                                                struct bg_arena *arena,
                                                struct bg_manifest_list *out, bergy_error *err);

/* From the snapshot's list, or from the paths that format 1 allows instead. NULL has none. */
BG_NODISCARD bergy_status bg_snapshot_manifests(const struct bg_snapshot *snapshot, bergy_io *io,
                                                struct bg_arena *arena,
                                                struct bg_manifest_list *out, bergy_error *err);

/* The snapshot that a list is written for. */
struct bg_manifest_list_setup {
    int32_t format_version;
    int64_t snapshot_id;
    int64_t parent_snapshot_id;  /* May be BG_UNSET. */
    int64_t sequence_number;     /* From format 2. */
    int64_t first_row_id;        /* In format 3: the table's next row id. */
    bergy_properties properties; /* The table's, for write.avro.compression-codec and -level. */
};

/*
 * Writes a durable list, or leaves no file. Sequence numbers that are BG_UNSET become the
 * snapshot's, and in format 3 data manifests with no first row id get one; `manifests` itself does
 * not change. `*assigned_rows` is how far the table's next row id must advance: 0 before format 3.
 * A manifest whose counts are unknown is read, where the format requires them.
 */
BG_NODISCARD bergy_status bg_manifest_list_write(bergy_io *io, const char *location,
                                                 const struct bg_manifest_list_setup *setup,
                                                 struct bg_manifest_list manifests,
                                                 int64_t *assigned_rows, bergy_error *err);

#endif
