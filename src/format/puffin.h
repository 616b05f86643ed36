/* Puffin files, and the deletion vectors that they hold (Puffin spec). */
#ifndef BG_PUFFIN_H
#define BG_PUFFIN_H

#include "base/arena.h"
#include "encoding/roaring.h"
#include "io/io.h"

#define BG_PUFFIN_MAX_FOOTER_BYTES (256 * BG_MIB)
#define BG_PUFFIN_MAX_BLOB_BYTES (2 * BG_GIB)

#define BG_BLOB_DELETION_VECTOR "deletion-vector-v1"

/* Where a blob lies in its file. */
struct bg_blob_range {
    int64_t offset;
    int64_t size_bytes;
};

struct bg_blob {
    const char *type;
    const int32_t *field_ids;
    size_t field_id_count;
    int64_t snapshot_id;
    int64_t sequence_number;
    struct bg_blob_range range;
    const char *codec; /* "lz4", "zstd" or NULL. */
    bergy_properties properties;
};

/* It lives in an arena. */
struct bg_puffin_footer {
    const struct bg_blob *blobs;
    size_t blob_count;
    bergy_properties properties;
};

BG_NODISCARD bergy_status bg_puffin_read_footer(struct bg_input *input, struct bg_arena *arena,
                                                struct bg_puffin_footer *out, bergy_error *err);

/* Appends the blob's bytes, decompressed. */
BG_NODISCARD bergy_status bg_puffin_read_blob(struct bg_input *input, const struct bg_blob *blob,
                                              struct bg_buf *out, bergy_error *err);

/* These two fill an empty set from a whole blob, checking its length, magic and checksum. */
BG_NODISCARD bergy_status bg_deletion_vector_decode(struct bg_str blob, struct bg_roaring *out,
                                                    bergy_error *err);
BG_NODISCARD bergy_status bg_deletion_vector_read(struct bg_input *input,
                                                  struct bg_blob_range range,
                                                  struct bg_roaring *out, bergy_error *err);

/* Writes the JSON members that a footer and a table's metadata both have for a blob. */
void bg_puffin_describe_blob(struct bg_buf *out, const struct bg_blob *blob);

/* Writes one file. One thread at a time. After a failure it can only be freed. */
struct bg_puffin_writer;

BG_NODISCARD bergy_status bg_puffin_writer_new(bergy_io *io, const char *location,
                                               struct bg_puffin_writer **out, bergy_error *err);

/* Adds `bytes`, compressed as `blob` says. The range in `blob` is ignored. */
BG_NODISCARD bergy_status bg_puffin_write_blob(struct bg_puffin_writer *writer,
                                               const struct bg_blob *blob, struct bg_str bytes,
                                               struct bg_blob_range *out, bergy_error *err);

/* `out` is the content offset and size for the manifest, whose record count is the cardinality. */
BG_NODISCARD bergy_status bg_puffin_write_deletion_vector(struct bg_puffin_writer *writer,
                                                          const char *data_file,
                                                          const struct bg_roaring *positions,
                                                          struct bg_blob_range *out,
                                                          bergy_error *err);

/* Makes the file durable. The Java library cannot read a compressed footer. */
BG_NODISCARD bergy_status bg_puffin_writer_finish(struct bg_puffin_writer *writer,
                                                  bool compress_footer, int64_t *file_size_bytes,
                                                  bergy_error *err);

/* Removes the file unless it was finished. Accepts NULL. */
void bg_puffin_writer_free(struct bg_puffin_writer *writer);

#endif
