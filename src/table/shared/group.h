/* Committing the rows of many callers as one snapshot, and finding out whose rows are at fault. */
#ifndef BG_TABLE_SHARED_GROUP_H
#define BG_TABLE_SHARED_GROUP_H

#include "bergy/transaction.h"
#include "column/source.h"

/* One caller's rows, and what became of them. Start zeroed. */
struct bg_parcel {
    struct bg_arena arena; /* Holds the type of `rows`. */
    struct bg_column rows; /* As they were given. They borrow nothing from the caller. */
    bergy_change_report report;
    bergy_error outcome;
    struct bg_parcel *next;
};

/*
 * Copies the source's rows while they fit in `max_bytes`. If they do not, the zeroed `excess` gets
 * the first batch that was left out.
 */
BG_NODISCARD bergy_status bg_parcel_fill(struct bg_parcel *parcel, struct bg_source *source,
                                         uint64_t max_bytes, struct bg_column *excess,
                                         bergy_error *err);

/* About how much memory it takes. */
uint64_t bg_parcel_bytes(const struct bg_parcel *parcel);

/* Frees the rows, and keeps the outcome. */
void bg_parcel_empty(struct bg_parcel *parcel);

/* Where and how rows are committed. All is borrowed. */
struct bg_group_target {
    const bergy_table *table; /* Any version: each commit starts from the latest. */
    const bergy_change_options *options;
    const bergy_runtime *runtime;
};

/*
 * Commits `count` parcels of a list, in order, and sets each one's outcome. `*latest` is the last
 * version of the table that was seen, which the caller releases; or NULL.
 */
void bg_group_commit(const struct bg_group_target *target, struct bg_parcel *first, size_t count,
                     bergy_table **latest);

/* Commits a parcel with its `excess`, which is taken over, and all that is left of its source. */
BG_NODISCARD bergy_status bg_group_commit_alone(const struct bg_group_target *target,
                                                struct bg_parcel *parcel, struct bg_column *excess,
                                                struct bg_source *rest, bergy_error *err);

#endif
