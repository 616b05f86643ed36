/* Leaving a purge to the catalog's server, where that owns the table's storage. */
#ifndef BG_SERVER_PURGE_H
#define BG_SERVER_PURGE_H

#include "maintain/sweep.h"

/* Takes how listing the table's folder ended, and forgives a refusal if only the server purges. */
BG_NODISCARD bergy_status bg_server_purge_excuse(const struct bg_sweep *sweep,
                                                 bergy_status listing);

/*
 * Asks the server if the purge is its to do, and then sets the report's `purged_by_server`, in a
 * dry run too. If that stays 0, nothing has changed. `reached` is what the table reaches.
 */
BG_NODISCARD bergy_status bg_server_purge(struct bg_sweep *sweep, const struct bg_file_set *reached,
                                          bergy_error *err);

#endif
