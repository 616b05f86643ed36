/*
 * The keys that make a repeated write do nothing.
 *
 * A key counts on a branch while the snapshot that it made is in that branch's history. The
 * snapshot's summary holds the key as text. Snapshots expire, so a table property for each branch
 * also holds a short record of its latest keys. That property changes only in a commit that moves
 * its branch, so the requirement on the branch guards it in every catalog.
 */
#ifndef BG_TABLE_SNAPSHOT_ONCE_H
#define BG_TABLE_SNAPSHOT_ONCE_H

#include "metadata/update/update.h"

/* In a summary: the write's own key, one that it has undone, and one that it has brought back. */
#define BG_ONCE_KEY "bergy.once.key"
#define BG_ONCE_FORGETS "bergy.once.forgets"
#define BG_ONCE_RESTORES "bergy.once.restores"

struct bg_once_use {
    bool is_used;
    int64_t snapshot_id; /* BG_NO_SNAPSHOT if the key is unused, or its snapshot has expired. */
};

/* A branch that does not exist yet has the keys of main. Refuses a key that cannot be stored. */
BG_NODISCARD bergy_status bg_once_find(const struct bg_metadata *metadata, const char *branch,
                                       const char *key, struct bg_once_use *out, bergy_error *err);

/* Whether the summary has any of the three properties. */
bool bg_once_is_in(bergy_properties summary);

/* Whether any branch has records. */
bool bg_once_has_records(const struct bg_metadata *metadata);

/*
 * Appends the updates that bring a branch's records into line with its new head. `head` is either
 * in `metadata`, or is about to be added to it.
 */
BG_NODISCARD bergy_status bg_once_record(const struct bg_metadata *metadata, const char *branch,
                                         const struct bg_snapshot *head, struct bg_updates *updates,
                                         bergy_error *err);

/* The same for each branch that `updates` move or remove, as a rollback does. */
BG_NODISCARD bergy_status bg_once_follow_refs(const struct bg_metadata *metadata,
                                              struct bg_updates *updates, bergy_error *err);

#endif
