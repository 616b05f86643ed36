/* Rebasing a rewrite of manifests. */
#ifndef BG_TABLE_REBASE_MANIFESTS_H
#define BG_TABLE_REBASE_MANIFESTS_H

#include "table/snapshot/change.h"
#include "table/snapshot/manifests.h"

/* Makes the change fit `parent`. The attempt's arena is the change's. */
BG_NODISCARD bergy_status bg_rebase_manifests(struct bg_change *change,
                                              const struct bg_attempt *attempt,
                                              const struct bg_snapshot *parent, bergy_error *err);

#endif
