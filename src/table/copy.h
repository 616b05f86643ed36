/* Tables that were registered from a copy of their folder. */
#ifndef BG_TABLE_COPY_H
#define BG_TABLE_COPY_H

#include "table/table.h"

/*
 * A copy's metadata names its original's folder. A commit would move the copy in there, and
 * nothing would then keep its cleanups from the original's files.
 */
BG_NODISCARD bergy_status bg_check_not_copy(const struct bg_table_state *table, bergy_error *err);

#endif
