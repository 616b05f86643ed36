/* Writing all of a branch's rows again, for another version of a column. */
#ifndef BG_TABLE_EVOLVE_REWRITE_H
#define BG_TABLE_EVOLVE_REWRITE_H

#include "table/rows/edit.h"

/*
 * Fills the edit's change so that it undoes `rewrite`, a snapshot whose parent holds another
 * version of `column`. No row of the branch may have changed since.
 */
BG_NODISCARD bergy_status bg_undo_rewrite(struct bg_edit *edit, const struct bg_snapshot *rewrite,
                                          const char *column, bergy_error *err);

#endif
