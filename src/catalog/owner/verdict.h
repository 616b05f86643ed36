/*
 * The verdict on whose files they are. Every deletion and every commit asks here, and nowhere else.
 *
 * A table either is its folder's only user or shares the folder. A copy is judged like any other
 * table, in the folder where it now lies, because it cannot reach its original's files (see
 * catalog/copies.h).
 */
#ifndef BG_OWNER_VERDICT_H
#define BG_OWNER_VERDICT_H

#include "catalog/owner/parties.h"

/*
 * What a folder's only user may delete. Start zeroed. These are real places, with links followed.
 */
struct bg_verdict {
    struct bg_buf location;
    struct bg_keyset inner_folders; /* Data and metadata paths inside the location. */
    struct bg_keyset other_folders; /* Data and metadata paths outside it. */
    struct bg_keyset lent;          /* Files that tables have imported from these folders. */
    struct bg_party_label borrower; /* One such table; empty if there is no other. */
    enum bg_folder_start start;
    int64_t claimed_ms;
    int64_t recorded_ms;
    bool has_dropped_name; /* A dropped name's commits may still lie in the folder. */
    bool is_for_pruning;
};

/*
 * BERGY_INVALID unless the table is its folder's only user. The message names the other party and
 * the way out. Replaces what `out` holds.
 */
BG_NODISCARD bergy_status bg_verdict_for_deletion(bergy_catalog *catalog, bergy_identifier name,
                                                  const struct bg_table_state *table,
                                                  struct bg_verdict *out, bergy_error *err);

/* The same without the loans, as nobody borrows a metadata file. Every commit may ask for it. */
BG_NODISCARD bergy_status bg_verdict_for_pruning(bergy_catalog *catalog, bergy_identifier name,
                                                 const struct bg_table_state *table,
                                                 struct bg_verdict *out, bergy_error *err);

/*
 * Refuses a table whose `gc.enabled` is false. This part of the verdict needs no look at the
 * folder.
 */
BG_NODISCARD bergy_status bg_verdict_check_collects(const struct bg_metadata *metadata,
                                                    bergy_error *err);

/* Whether a real place lies in the table's location, or in its other folders. */
bool bg_verdict_covers(const struct bg_verdict *verdict, struct bg_str place);

void bg_verdict_dispose(struct bg_verdict *verdict);

/*
 * Refuses a commit that would write in another table's folder. `next` is the metadata that the
 * commit leads to. For a commit that creates the table, `table` has no metadata.
 */
BG_NODISCARD bergy_status bg_verdict_for_commit(bergy_catalog *catalog, bergy_identifier name,
                                                const struct bg_table_state *table,
                                                const struct bg_metadata *next, bergy_error *err);

#endif
