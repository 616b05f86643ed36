/*
 * Who uses a table's folder today. A party is a catalog or a table that the folder's record names.
 * The record may be out of date, so each party's catalog is asked where that is possible.
 */
#ifndef BG_OWNER_PARTIES_H
#define BG_OWNER_PARTIES_H

#include "catalog/catalog.h"
#include "catalog/owner/record.h"

enum bg_standing {
    BG_STANDS_ELSEWHERE, /* The record came with a copy, and this party uses the original. */
    BG_STANDS_FOR_US,
    BG_STANDS_GONE,    /* It has dropped the table, or its catalog says that it has. */
    BG_STANDS_PRESENT, /* Its catalog says that it has a table here. */
    BG_STANDS_UNASKED  /* Its catalog cannot be asked, or it is a borrower. */
};

/* Set the first three, and zero the rest. The caller disposes of the arena. */
struct bg_parties {
    bergy_catalog *catalog;
    bergy_identifier name;
    const struct bg_table_state *table;
    struct bg_arena arena;
    const char *name_text;
    struct bg_record record;
    enum bg_standing *standings; /* One for each in the record. */
    const char *other_table; /* Another table that our own database has in the folder, or NULL. */
    enum bg_folder_start start;
    int64_t claimed_ms;
    int64_t recorded_ms; /* When an owner was last recorded, by the store's clock. */
    bool has_dropped_name;
    bool was_refused; /* We were not allowed to look into a database that may have the table. */
};

/* Both read the record and find each party's standing. The second also fills `other_table`. */
BG_NODISCARD bergy_status bg_parties_read(struct bg_parties *parties, bergy_error *err);
BG_NODISCARD bergy_status bg_parties_find(struct bg_parties *parties, bergy_error *err);

/* The first with that role and standing, or NULL. */
const struct bg_party *bg_parties_first(const struct bg_parties *parties, enum bg_party_role role,
                                        enum bg_standing standing);

/* Whether the record names an owner, present or former, of this folder's table. */
bool bg_parties_are_recorded(const struct bg_parties *parties);

/*
 * Looks for the owner of a table that has no record. It asks the embedded catalog whose warehouse
 * the table lies in, and the catalog that ours was copied from. `*standing` is BG_STANDS_UNASKED if
 * neither accounts for the table. `*out` is the catalog that has it, or else a party of whom
 * nothing is known.
 */
BG_NODISCARD bergy_status bg_parties_ask_neighbour(struct bg_parties *parties, struct bg_party *out,
                                                   enum bg_standing *standing, bergy_error *err);

/* Describes our own table as a party, which is not yet written. `*out` borrows from `parties`. */
BG_NODISCARD bergy_status bg_parties_describe_us(struct bg_parties *parties,
                                                 enum bg_party_role role, struct bg_party *out,
                                                 bergy_error *err);

/* For a message: `bg_party_label(party).text`. */
struct bg_party_label {
    char text[400];
};

struct bg_party_label bg_party_label(const struct bg_party *party);

#endif
