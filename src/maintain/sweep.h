/* What every cleanup shares: its options, the table's own folders, and the deleting itself. */
#ifndef BG_SWEEP_H
#define BG_SWEEP_H

#include "maintain/reach.h"
#include "table/table.h"

struct bg_sweep {
    bergy_cleanup_options options;
    bergy_runtime runtime;
    struct bg_place_rules rules;
    bergy_table *table;     /* The latest that is known. */
    bool may_collect;       /* `gc.enabled` */
    struct bg_buf location; /* The place of the table's. */
    struct bg_keyset own_folders;
    struct bg_buf doomed; /* struct bg_known_file, whose locations are borrowed. */
    bergy_cleanup_report report;
};

/* Loads the table anew. `orphans` may be NULL. Always follow it with bg_sweep_end. */
BG_NODISCARD bergy_status bg_sweep_begin(struct bg_sweep *sweep, const bergy_table *table,
                                         const bergy_cleanup_options *options,
                                         const bergy_orphan_options *orphans, bergy_error *err);

/* Hands over the report, and returns `status`. */
bergy_status bg_sweep_end(struct bg_sweep *sweep, bergy_status status);

BG_NODISCARD bergy_status bg_sweep_refresh(struct bg_sweep *sweep, bergy_error *err);

/* Refuses a table whose `gc.enabled` is false. */
BG_NODISCARD bergy_status bg_sweep_check_collects(const struct bg_sweep *sweep, bergy_error *err);

/* Refuses a table that was registered from a copy, whose metadata still names the original. */
BG_NODISCARD bergy_status bg_sweep_check_home(const struct bg_sweep *sweep, bergy_error *err);

/* Whether the place is within the table's own folders, and whether the sweep may delete there. */
bool bg_sweep_is_own(const struct bg_sweep *sweep, struct bg_str place);
bool bg_sweep_may_delete(const struct bg_sweep *sweep, struct bg_str place);

/* Puts a file on the list to delete, or counts it as spared. */
void bg_sweep_decide(struct bg_sweep *sweep, const struct bg_known_file *file, bool is_doomed);

/* Deletes the files on the list, unless this is a dry run, and counts and visits them. */
BG_NODISCARD bergy_status bg_sweep_delete(struct bg_sweep *sweep, bergy_error *err);

static inline struct bg_reach bg_sweep_reach(const struct bg_sweep *sweep)
{
    return (struct bg_reach){ .rules = &sweep->rules, .runtime = &sweep->runtime };
}

#endif
