/*
 * An external table's own copy of the metadata file that it is pinned to. Any engine that writes
 * the source may prune the original, and we may not be allowed to write in the source's folder.
 */
#ifndef BG_LAKE_PINNED_H
#define BG_LAKE_PINNED_H

#include "table/table.h"

/* Copies the source's file into the holder's folder. Does nothing where we may not write. */
BG_NODISCARD bergy_status bg_pinned_save(const bergy_table *holder, const bergy_table *source,
                                         bergy_error *err);

/*
 * Opens the source at `file`, or from the copy if that has been pruned. `holder` is NULL for a
 * definition that is not stored yet.
 */
BG_NODISCARD bergy_status bg_pinned_open(const bergy_table *holder, bergy_io *io, const char *file,
                                         bergy_table **out, bergy_error *err);

/* Deletes the copy of the file that this version of the holder is pinned to, if it has one. */
void bg_pinned_discard(const bergy_table *holder);

#endif
