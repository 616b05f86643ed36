/*
 * Whose files they are. Every deletion and every commit asks here, and nowhere else.
 *
 * A table is its folder's sole user, or it shares it. A copy is judged like any other table, in the
 * folder where it now lies: it has no way to name its original's files (see catalog/copies.h).
 */
#ifndef BG_OWNER_VERDICT_H
#define BG_OWNER_VERDICT_H

#include "catalog/owner/parties.h"

/* What a sole user may delete. Start zeroed. Places here are real ones, with links followed. */
struct bg_verdict {
    struct bg_buf location;
    struct bg_keyset inner_folders; /* Its data and metadata paths: inside its location, */
    struct bg_keyset other_folders; /* and outside it. */
    struct bg_keyset lent;          /* The files that were imported from these folders. */
    struct bg_party_label borrower; /* One of the tables that did so; empty for none but itself. */
    enum bg_folder_start start;
    int64_t claimed_ms;
    int64_t recorded_ms;
    bool has_dropped_name; /* Its commits may still lie there. */
};

/*
 * BERGY_INVALID, naming the other party and the way out, unless the table is its folder's sole
 * user. It replaces what `out` holds.
 */
BG_NODISCARD bergy_status bg_verdict_for_deletion(bergy_catalog *catalog, bergy_identifier name,
                                                  const struct bg_table_state *table,
                                                  struct bg_verdict *out, bergy_error *err);

/* The part of that which needs no look at the folder: refuses a table whose `gc.enabled` is false.
 */
BG_NODISCARD bergy_status bg_verdict_check_collects(const struct bg_metadata *metadata,
                                                    bergy_error *err);

/* Whether a real place lies in the table's location, or in its other folders. */
bool bg_verdict_covers(const struct bg_verdict *verdict, struct bg_str place);

void bg_verdict_dispose(struct bg_verdict *verdict);

/*
 * Refuses a commit that would write in another table's folder. `next` is what it leads to, and
 * `table` has no metadata if it makes the table.
 */
BG_NODISCARD bergy_status bg_verdict_for_commit(bergy_catalog *catalog, bergy_identifier name,
                                                const struct bg_table_state *table,
                                                const struct bg_metadata *next, bergy_error *err);

#endif
