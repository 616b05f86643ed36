/*
 * When a table was last searched for orphans. That is the time of a note in its folder's record,
 * which every maintainer sees, and which takes no commit.
 */
#ifndef BG_MAINTAIN_ROUND_LAST_SEARCH_H
#define BG_MAINTAIN_ROUND_LAST_SEARCH_H

#include "catalog/catalog.h"

/* By the store's clock; 0 if it is not known. */
BG_NODISCARD bergy_status bg_last_search_read(const struct bg_table_state *table, int64_t *out_ms,
                                              bergy_error *err);

/* A failure is ignored, as it only brings the next search forward. */
void bg_last_search_note(const struct bg_table_state *table);

#endif
