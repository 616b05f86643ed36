/* From a location that a user gives to the files that it stands for. */
#ifndef BG_EXPAND_H
#define BG_EXPAND_H

#include "base/arena.h"
#include "bergy/sys/storage.h"

/*
 * Appends a bergy_file_info to `files` for the location itself; or, if it is a folder, for each
 * file under it; or, if it is neither, for each file that it matches as a pattern (see glob.h).
 * They come by name, without those that are empty or hidden, and their locations live in `arena`.
 * Links are followed. A folder that several paths lead to gives its files once, by the path with
 * the fewest links. Finding nothing is BERGY_NOT_FOUND.
 */
BG_NODISCARD bergy_status bg_io_expand(bergy_io *io, const char *location, struct bg_arena *arena,
                                       struct bg_buf *files, bergy_error *err);

#endif
