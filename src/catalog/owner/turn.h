/*
 * Turns keep a slow commit from losing every race. A commit that has lost one joins a queue of
 * notes in the folder's record, and other commits that see the queue join it at the back.
 *
 * A turn is a courtesy and no lock: the catalog still decides which commit lands. So other engines
 * may ignore it, clocks may differ, and a note that cannot be written or read is no failure.
 */
#ifndef BG_OWNER_TURN_H
#define BG_OWNER_TURN_H

#include "catalog/owner/notes.h"

/* Set `io` and `folder`, which it borrows, and zero the rest. */
struct bg_turn {
    bergy_io *io;
    const char *folder;
    int64_t work_ms; /* How long the work took last time. Others wait for a few times that. */
    bool is_taken;
    struct bg_buf note; /* Its location. */
};

/* Whether the note is a place in the queue. */
bool bg_note_is_turn(const struct bg_record_note *note);

/* Joins the queue, and waits for those ahead. The runtime's callback may cancel that. */
BG_NODISCARD bergy_status bg_turn_take(struct bg_turn *turn, const bergy_runtime *runtime,
                                       bergy_error *err);

/* Leaves the queue, if it has joined. It may then join again. */
void bg_turn_end(struct bg_turn *turn);

#endif
