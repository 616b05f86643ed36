/*
 * A move: for a table whose folder was copied or moved, the way from the paths in its metadata to
 * where its files now are.
 */
#ifndef BG_MOVE_H
#define BG_MOVE_H

#include "base/arena.h"
#include "bergy/io.h"

/* Folders, with no slash at their ends. */
struct bg_move {
    const char *from, *to; /* The table's own. */
    /*
     * Those of the catalog around it, or NULL. Not everything there need have come along, so a
     * local file that is not found under `outer_to` stays where it was.
     */
    const char *outer_from, *outer_to;
};

/* Appends where `location` now is, and returns true; or appends nothing, if it has not moved. */
bool bg_move_apply(const struct bg_move *move, const char *location, struct bg_buf *out);

/* The same as a text in the arena, or NULL if it has not moved. `move` may be NULL. */
BG_NODISCARD bergy_status bg_move_find(const struct bg_move *move, const char *location,
                                       struct bg_arena *arena, const char **out, bergy_error *err);

/* NULL if memory is short. */
const struct bg_move *bg_move_copy(const struct bg_move *move, struct bg_arena *arena);

/* A handle like `base`, which it retains, that finds each file where the move has put it. */
BG_NODISCARD bergy_status bg_io_with_move(bergy_io *base, const struct bg_move *move,
                                          bergy_io **out, bergy_error *err);

/* Lends the handle that bg_io_with_move was given, or `io` itself if it did not come from there. */
bergy_io *bg_io_without_move(bergy_io *io);

#endif
