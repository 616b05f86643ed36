/* Finding a table's current metadata file without a catalog (table spec, "File System Tables"). */
#ifndef BG_LOCATE_H
#define BG_LOCATE_H

#include "base/buf.h"
#include "bergy/io.h"
#include "metadata/table_metadata.h"

/*
 * Appends the location of the metadata file that `location` stands for: itself if it is named
 * *.json, or the current one of a table's folder or of its `metadata` folder. BERGY_NOT_FOUND if
 * there is none, and BERGY_INVALID if several could be the current one.
 */
BG_NODISCARD bergy_status bg_metadata_locate(bergy_io *io, const char *location, struct bg_buf *out,
                                             bergy_error *err);

/* Locates the file and reads it. It looks again if the file has been pruned meanwhile, or may still
 * be being written. */
BG_NODISCARD bergy_status bg_metadata_read_current(bergy_io *io, const char *location,
                                                   struct bg_metadata **out, bergy_error *err);

/* As bg_metadata_locate for a Hadoop catalog: it ignores files that the hint does not lead to. */
BG_NODISCARD bergy_status bg_metadata_locate_by_hint(bergy_io *io, const char *location,
                                                     struct bg_buf *out, bergy_error *err);

/* The number in `v12.metadata.json` or `00012-<uuid>.metadata.json`, or -1. */
int64_t bg_metadata_file_version(const char *location);

#endif
