/* From a location that a user gives to the files that it stands for. */
#ifndef BG_EXPAND_H
#define BG_EXPAND_H

#include "base/arena.h"
#include "bergy/sys/storage.h"

/*
 * Appends a bergy_file_info to `files` for the location itself, or if it is a folder for each file
 * under it, by name, but for those that are empty or have a name that starts with `.` or `_`.
 * The locations live in `arena`. Finding nothing is BERGY_NOT_FOUND.
 */
BG_NODISCARD bergy_status bg_io_expand(bergy_io *io, const char *location, struct bg_arena *arena,
                                       struct bg_buf *files, bergy_error *err);

#endif
