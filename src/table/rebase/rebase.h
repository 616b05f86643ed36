/*
 * Rebasing a change, after other commits have rewritten the files that it removes or targets, or
 * have deleted rows from them. The change is restated in terms of the files that the table has now.
 */
#ifndef BG_TABLE_REBASE_REBASE_H
#define BG_TABLE_REBASE_REBASE_H

#include "table/commit/transaction.h"

/*
 * Makes the change fit its branch in `table`. BERGY_CONFLICT if the others changed the same rows.
 * After any failure the change can only be disposed of.
 */
BG_NODISCARD bergy_status bg_rebase_change(struct bg_change *change, bergy_transaction *transaction,
                                           bergy_io *io, const struct bg_metadata *table,
                                           bergy_error *err);

#endif
