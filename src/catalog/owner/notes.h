/*
 * Notes: the short-lived files in a folder's record, each named `KIND-ID`. Heads, intents and turns
 * are notes. Every commit writes some, so they are not synced: losing one in a power cut only
 * leaves less information.
 */
#ifndef BG_OWNER_NOTES_H
#define BG_OWNER_NOTES_H

#include "base/buf.h"
#include "bergy/io.h"

/* Appends the note's location to `out`. */
void bg_note_locate(struct bg_buf *out, const char *folder, const char *kind, struct bg_str id);

BG_NODISCARD bergy_status bg_note_write(bergy_io *io, const char *location, struct bg_str text,
                                        bergy_error *err);

struct bg_record_note {
    const char *location;
    struct bg_str text; /* Cut short if it is still being written. */
    int64_t modified_ms;
};

typedef bergy_status (*bg_note_visitor)(void *context, const struct bg_record_note *note,
                                        bergy_error *err);

/* Visits every note, without its text. A record that we may not list counts as having none. */
BG_NODISCARD bergy_status bg_notes_list(bergy_io *io, const char *folder, bg_note_visitor visit,
                                        void *context, bergy_error *err);

/* Empty if the note is of another kind. */
struct bg_str bg_note_id(const struct bg_record_note *note, const char *kind);

/* Visits a listed note with its text, unless it has been removed since. */
BG_NODISCARD bergy_status bg_note_read(bergy_io *io, const struct bg_record_note *note,
                                       bg_note_visitor visit, void *context, bergy_error *err);

/* Visits the notes of one kind, with their texts. */
BG_NODISCARD bergy_status bg_notes_visit(bergy_io *io, const char *folder, const char *kind,
                                         bg_note_visitor visit, void *context, bergy_error *err);

/* Removes the notes of every kind, ignoring failures. */
void bg_notes_clear(bergy_io *io, const char *folder);

#endif
