/*
 * Writing a manifest or a manifest list again with other paths. The schema, the header and every
 * other field keep their bytes, so the file keeps its format version, what it leaves to be
 * inherited, and whatever we do not know.
 */
#ifndef BG_MANIFEST_PATCH_H
#define BG_MANIFEST_PATCH_H

#include "format/avro/container.h"
#include "metadata/manifest.h"

/* A reader's open manifest, and its current entry as the file has it. */
struct bg_stored_entry {
    const struct bg_avro_file *file;
    const struct bg_avro_type *type;
    struct bg_cursor bytes;
    bool fixeds_have_lengths;
};

struct bg_stored_entry bg_manifest_reader_stored(const struct bg_manifest_reader *reader);

/* Where the new file goes. The properties are the table's, for the codec. */
struct bg_patch_target {
    bergy_io *io;
    const char *location;
    bergy_properties properties;
};

/* Starts a file with the header of `like`. */
BG_NODISCARD bergy_status bg_patch_open(struct bg_avro_writer *writer,
                                        const struct bg_avro_file *like,
                                        const struct bg_patch_target *target, bergy_error *err);

/*
 * Adds the entry with the paths of `file`. For position deletes it also takes the format, the size,
 * the columns' metrics and the split offsets from there.
 */
BG_NODISCARD bergy_status bg_patch_entry(struct bg_avro_writer *writer,
                                         struct bg_stored_entry stored,
                                         const struct bg_data_file *file, bergy_error *err);

/* Gives the new path of a manifest, and changes `*size_bytes` if that is no longer right. */
typedef bergy_status (*bg_manifest_finder)(void *context, struct bg_str path, const char **out,
                                           int64_t *size_bytes, bergy_error *err);

/* Fills a zeroed writer from the list at `location`. The caller finishes or drops the file. */
BG_NODISCARD bergy_status bg_patch_list(struct bg_avro_writer *writer, bergy_io *io,
                                        const char *location, const struct bg_patch_target *target,
                                        bg_manifest_finder find, void *context, bergy_error *err);

#endif
