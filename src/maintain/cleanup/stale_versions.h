/* The metadata files that have left a table's log and were not pruned then. Expiry frees them. */
#ifndef BG_MAINTAIN_CLEANUP_STALE_VERSIONS_H
#define BG_MAINTAIN_CLEANUP_STALE_VERSIONS_H

#include "maintain/cleanup/sweep.h"

/* False if the metadata alone shows that there are none. */
bool bg_may_have_stale_versions(const struct bg_metadata *table);

/* Whether a file in the metadata folder is stale by its name. A Hadoop table's never are. */
bool bg_is_stale_version(const char *location, int64_t lowest_logged);

/*
 * Adds to `out` those of the files that bg_sweep_examine listed. `after` is the table as the expiry
 * leaves it. They must still be offered to the sweep.
 */
BG_NODISCARD bergy_status bg_stale_versions_find(const struct bg_sweep *sweep,
                                                 const struct bg_metadata *after,
                                                 struct bg_file_set *out, bergy_error *err);

#endif
