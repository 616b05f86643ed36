/*
 * The proof that a file may be deleted (docs/ownership.md, "What cleanup deletes"). The table must
 * be its folder's only user, and have no file missing. The file must lie in the table's own
 * folders, have been made for the table, and be needed by nobody.
 */
#ifndef BG_MAINTAIN_CLEANUP_PROOF_H
#define BG_MAINTAIN_CLEANUP_PROOF_H

#include "catalog/owner/lending.h"
#include "catalog/owner/verdict.h"
#include "maintain/cleanup/folder.h"

/* Start zeroed. */
struct bg_proof {
    struct bg_verdict verdict;
    struct bg_folder folder;
    struct bg_buf location;  /* The table's place, as the listing spells it. */
    bool is_crowded;         /* The folder holds users' files that belong to no table. */
    bool is_spread;          /* Another engine has put the table's data files outside `data`. */
    struct bg_keyset needed; /* Real places. */
    struct bg_keyset unseen_names;   /* The names of needed files under another scheme or host. */
    bool trusts_prefixes;            /* The user says that those never are files that we list. */
    struct bg_folder_search lenders; /* It holds a reference to its storage. */
    struct bg_buf entry, target;
};

enum bg_finding {
    BG_MAY_GO,
    BG_NOT_PROVEN, /* It lies elsewhere, or may not have been made for the table. */
    BG_IN_USE
};

/*
 * Protects `kept`, the files that the table needs. `freed` has those that it once had and no longer
 * needs. Either may be empty. BERGY_NOT_FOUND or BERGY_CORRUPT if a needed file is missing or cut
 * short. Call bg_sweep_examine first.
 */
BG_NODISCARD bergy_status bg_proof_protect(struct bg_proof *proof, const struct bg_reach *reach,
                                           const struct bg_metadata *table,
                                           const struct bg_file_set *kept,
                                           const struct bg_file_set *freed, bergy_error *err);

/* Also protects these files, which later commits have added. */
BG_NODISCARD bergy_status bg_proof_protect_more(struct bg_proof *proof,
                                                const struct bg_file_set *kept, bergy_error *err);

/* Whether the table, another in its folder, or a borrower needs the file. */
BG_NODISCARD bergy_status bg_proof_is_needed(struct bg_proof *proof, struct bg_str place, bool *out,
                                             bergy_error *err);

/* How far the user has allowed deleting beyond the usual folders. */
enum bg_consent {
    BG_NO_CONSENT,
    BG_FOLDER_NAMED, /* They named its folder as the one to search. */
    BG_ANYWHERE      /* They allowed deleting outside the table's own folders. */
};

BG_NODISCARD bergy_status bg_proof_judge(struct bg_proof *proof, struct bg_str place,
                                         const struct bg_known_file *file, enum bg_consent consent,
                                         enum bg_finding *out, bergy_error *err);

/* For `freed` files that were imported, ends each loan of which no file is needed any more. */
void bg_proof_end_loans(struct bg_proof *proof, const struct bg_metadata *table,
                        const struct bg_file_set *freed);

void bg_proof_dispose(struct bg_proof *proof);

#endif
