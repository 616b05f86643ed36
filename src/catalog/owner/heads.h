/*
 * Heads: the metadata files that a catalog has accepted, and that no commit is known to have
 * followed. Each commit notes its own and strikes out the one before, so a table has one. A second
 * that is not in its history is a commit that its catalog does not have, as after a restore.
 */
#ifndef BG_OWNER_HEADS_H
#define BG_OWNER_HEADS_H

#include "catalog/catalog.h"

/*
 * For a state that the catalog has given. `base`, which may be NULL, is the one
 * before. It does what it can: a commit with no note is judged as another engine's is.
 */
void bg_head_advance(const struct bg_metadata *base, const struct bg_table_state *table);

struct bg_head {
    const char *note; /* Its location. */
    const char *file; /* Where the metadata file was written. Empty if the note was cut short. */
};

/* Start zeroed. */
struct bg_heads {
    struct bg_buf items; /* struct bg_head */
    struct bg_arena arena;
};

BG_NODISCARD bergy_status bg_heads_read(const struct bg_table_state *table, struct bg_heads *out,
                                        bergy_error *err);
void bg_heads_dispose(struct bg_heads *heads);

#endif
