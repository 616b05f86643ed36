/* Files that one table has imported from another's folder, which that one must then not delete. */
#ifndef BG_OWNER_LENDING_H
#define BG_OWNER_LENDING_H

#include "catalog/owner/parties.h"

/* Remembers what it has found of each folder. Set the first two, and zero the rest. */
struct bg_folder_search {
    bergy_io *io;
    bool must_know; /* A deletion rests on the answer. */
    struct bg_arena arena;
    struct bg_keyset folders;
    struct bg_buf kinds;
};

/*
 * Gives the real place of the nearest folder, at or above `location`, that is a table's location,
 * or with `or_data_path` that a table writes its files to. NULL if there is none. The search owns
 * it.
 */
BG_NODISCARD bergy_status bg_folder_find_table(struct bg_folder_search *search,
                                               const char *location, bool or_data_path,
                                               const char **out, bergy_error *err);
void bg_folder_search_dispose(struct bg_folder_search *search);

/* Says in the record of each folder that these files lie in that `borrower` uses them. */
BG_NODISCARD bergy_status bg_loans_begin(struct bg_parties *borrower, const char *const *locations,
                                         size_t count, bergy_error *err);

/* Gets a loan, whether it is that of `home`'s table, and the real places of its files. */
typedef bergy_status (*bg_loan_visitor)(void *context, const struct bg_party *loan, bool is_ours,
                                        const struct bg_keyset *places, bergy_error *err);

BG_NODISCARD bergy_status bg_loans_visit(bergy_io *io, const char *folder, const char *home,
                                         bg_loan_visitor visit, void *context, bergy_error *err);

/*
 * Ends each loan of the table at `home`, from that folder, if `needed` has none of its real places.
 * It does what it can, as a loan that stays only keeps files for longer.
 */
void bg_loans_end(bergy_io *io, const char *folder, const char *home,
                  const struct bg_keyset *needed);

/* Adds the real places of the folder's lent files, and names a borrower other than `home`'s table.
 * Loans from before that table's claim do not count.
 */
BG_NODISCARD bergy_status bg_loans_read(bergy_io *io, const char *folder, const char *home,
                                        int64_t claimed_ms, struct bg_keyset *places,
                                        struct bg_party_label *borrower, bergy_error *err);

#endif
