/*
 * The ledger lists the files that a transaction has written, so that it deletes those and no
 * others.
 */
#ifndef BG_TABLE_COMMIT_LEDGER_H
#define BG_TABLE_COMMIT_LEDGER_H

#include "base/arena.h"
#include "base/keyset.h"
#include "bergy/io.h"

enum bg_ledger_kind {
    BG_LEDGER_DATA,    /* Part of the table whichever attempt lands. */
    BG_LEDGER_METADATA /* Part of it only if the attempt that lands has used it. */
};

/* A zeroed ledger is empty. One thread at a time. */
struct bg_ledger {
    struct bg_keyset paths; /* Each with its NUL. */
    struct bg_buf marks;
    uint32_t attempt;
};

/* A file may be recorded before it exists, and more than once. */
BG_NODISCARD bergy_status bg_ledger_add(struct bg_ledger *ledger, const char *path,
                                        enum bg_ledger_kind kind, bergy_error *err);

/* Notes that the current attempt refers to the file, which need not be in the ledger. */
void bg_ledger_use(struct bg_ledger *ledger, const char *path);

/*
 * The location of that file if it is a metadata file that the current attempt uses, or else NULL.
 */
const char *bg_ledger_used_metadata(const struct bg_ledger *ledger, size_t index);

/* Notes that the table will not hold the file after all, whatever its kind. */
void bg_ledger_drop(struct bg_ledger *ledger, size_t index);

/* The same by its path, which need not be in the ledger. */
void bg_ledger_drop_path(struct bg_ledger *ledger, const char *path);

/* Deletes the files that were added after the ledger held `count`. */
void bg_ledger_discard_from(struct bg_ledger *ledger, bergy_io *io, size_t count);

/*
 * False for a file in the ledger that is gone, or that will be deleted even if the current attempt
 * lands.
 */
bool bg_ledger_will_keep(const struct bg_ledger *ledger, const char *path);

/* Deletes the metadata files that the current attempt has not used. */
void bg_ledger_discard_unused(struct bg_ledger *ledger, bergy_io *io);

/* Forgets the files, and deletes none. */
void bg_ledger_dispose(struct bg_ledger *ledger);

#endif
