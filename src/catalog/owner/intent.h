/*
 * Intents keep a cleanup from deleting a file that a commit is adding at the same time. Each side
 * first notes the names of its files in the folder's record, and then looks for the other's note.
 * So at least one of them sees the other, and gives way.
 */
#ifndef BG_OWNER_INTENT_H
#define BG_OWNER_INTENT_H

#include "base/keyset.h"
#include "bergy/io.h"

enum bg_intent_kind {
    BG_INTENT_ADD,
    BG_INTENT_DELETE
};

/* Start zeroed. */
struct bg_intent {
    bergy_io *io;
    struct bg_buf notes; /* Their locations, each with a NUL after it. */
    /* bg_intent_to_add saw commits waiting for their turns. It lists the record in any case. */
    bool saw_queue;
};

/* `names` are those of files, with no folder. Where we may not write, it does nothing. */
BG_NODISCARD bergy_status bg_intent_declare(struct bg_intent *intent, bergy_io *io,
                                            const char *folder, enum bg_intent_kind kind,
                                            const struct bg_keyset *names, bergy_error *err);

/*
 * Declares the intent to add these files, and then calls bg_intents_check_spared. Afterwards the
 * caller must check that the files still exist.
 */
BG_NODISCARD bergy_status bg_intent_to_add(struct bg_intent *intent, bergy_io *io,
                                           const char *folder, const struct bg_keyset *names,
                                           bergy_error *err);

/* Removes the notes, once the work is done or given up. */
void bg_intent_withdraw(struct bg_intent *intent);

/* Adds to `names` all that anyone has declared. The notes of a program that died lapse in time. */
BG_NODISCARD bergy_status bg_intents_read(bergy_io *io, const char *folder,
                                          enum bg_intent_kind kind, struct bg_keyset *names,
                                          bergy_error *err);

/*
 * BERGY_NOT_FOUND if a cleanup is deleting any of these files. Call it after declaring or borrowing
 * them.
 */
BG_NODISCARD bergy_status bg_intents_check_spared(bergy_io *io, const char *folder,
                                                  const struct bg_keyset *names, bergy_error *err);

#endif
