/*
 * A sweep is one run of a cleanup: an expiry, an orphan removal or a purge. It holds the options,
 * the proof that a file may go, and the list of files to delete.
 */
#ifndef BG_MAINTAIN_CLEANUP_SWEEP_H
#define BG_MAINTAIN_CLEANUP_SWEEP_H

#include "catalog/owner/intent.h"
#include "maintain/cleanup/proof.h"
#include "table/table.h"

struct bg_sweep {
    bergy_cleanup_options options;
    bergy_runtime runtime;
    struct bg_place_rules rules;
    bergy_table *table; /* The latest that is known. */
    struct bg_proof proof;
    struct bg_buf to_delete; /* struct bg_known_file, whose locations are borrowed. */
    struct bg_intent intent;
    bergy_cleanup_report report;
};

/* Loads the table anew. `orphans` may be NULL. Always follow it with bg_sweep_end. */
BG_NODISCARD bergy_status bg_sweep_begin(struct bg_sweep *sweep, const bergy_table *table,
                                         const bergy_cleanup_options *options,
                                         const bergy_orphan_options *orphans, bergy_error *err);

/* Hands over the report, and returns `status`. */
bergy_status bg_sweep_end(struct bg_sweep *sweep, bergy_status status);

BG_NODISCARD bergy_status bg_sweep_refresh(struct bg_sweep *sweep, bergy_error *err);

/*
 * Starts the proof anew. It asks for the verdict, lists the table's location and `folder` (which
 * may be NULL), loads the table again, and examines what was listed. The table is loaded after the
 * listing, so that it knows every listed file that a commit has added by then. Follow this with
 * bg_proof_protect.
 */
BG_NODISCARD bergy_status bg_sweep_examine(struct bg_sweep *sweep, const char *folder,
                                           bergy_error *err);

/*
 * Puts the file on the list to delete if the proof allows it, and otherwise counts it as spared.
 * There is no other way on to the list. `out` may be NULL.
 */
BG_NODISCARD bergy_status bg_sweep_offer(struct bg_sweep *sweep, struct bg_str place,
                                         const struct bg_known_file *file, enum bg_consent consent,
                                         enum bg_finding *out, bergy_error *err);

/*
 * The last step before deleting. It declares the intent to delete, and then takes off the list each
 * file that has been imported or committed since the proof, or that a commit is adding now. `kept`
 * has the files that the table was known to need. It is NULL for a purge.
 */
BG_NODISCARD bergy_status bg_sweep_confirm(struct bg_sweep *sweep, const struct bg_file_set *kept,
                                           bergy_error *err);

/* Deletes the files on the list, unless this is a dry run, and counts and visits them. */
BG_NODISCARD bergy_status bg_sweep_delete(struct bg_sweep *sweep, bergy_error *err);

static inline struct bg_reach bg_sweep_reach(const struct bg_sweep *sweep)
{
    return (struct bg_reach){ .rules = &sweep->rules, .runtime = &sweep->runtime };
}

#endif
