/*
 * Loans. When a table imports files from another table's folder, it borrows them, and the lender
 * must not delete them.
 */
#ifndef BG_OWNER_LENDING_H
#define BG_OWNER_LENDING_H

#include "catalog/owner/parties.h"

/*
 * A search for tables' folders, which remembers each folder that it has seen. Set the first three
 * members, and zero the rest.
 */
struct bg_folder_search {
    bergy_io *io;
    bool must_know;  /* Fail if a folder cannot be read, as a deletion depends on the answer. */
    bool skips_none; /* Also look at folders that are named like partitions. */
    struct bg_arena arena;
    struct bg_keyset folders;
    struct bg_buf kinds;
};

/*
 * Finds the nearest folder, at or above `location`, that is a table's location. With
 * `or_data_path`, a table's data or metadata path counts too. `*out` is its real place, which the
 * search owns, or NULL if there is none.
 */
BG_NODISCARD bergy_status bg_folder_find_table(struct bg_folder_search *search,
                                               const char *location, bool or_data_path,
                                               const char **out, bergy_error *err);
void bg_folder_search_dispose(struct bg_folder_search *search);

/* Writes a loan to `borrower` in the record of each table's folder that these files lie in. */
BG_NODISCARD bergy_status bg_loans_begin(struct bg_parties *borrower, const char *const *locations,
                                         size_t count, bergy_error *err);

/*
 * Gets a loan and the real places of its files. `is_ours` if the borrower is the table at `home`.
 */
typedef bergy_status (*bg_loan_visitor)(void *context, const struct bg_party *loan, bool is_ours,
                                        const struct bg_keyset *places, bergy_error *err);

BG_NODISCARD bergy_status bg_loans_visit(bergy_io *io, const char *folder, const char *home,
                                         bg_loan_visitor visit, void *context, bergy_error *err);

/*
 * Ends the loans from `folder` to the table at `home`, except those with a file whose real place is
 * in `needed`. Failures are ignored, since a loan that stays only keeps files for longer.
 */
void bg_loans_end(bergy_io *io, const char *folder, const char *home,
                  const struct bg_keyset *needed);

/*
 * Adds the real places of the folder's lent files to `places`, and names one borrower other than
 * the table at `home`. Others' loans from before `claimed_ms`, when that table claimed the folder,
 * do not count.
 */
BG_NODISCARD bergy_status bg_loans_read(bergy_io *io, const char *folder, const char *home,
                                        int64_t claimed_ms, struct bg_keyset *places,
                                        struct bg_party_label *borrower, bergy_error *err);

#endif
