/* Putting another version of a column in its place; see metadata/rewritten.h. */
#ifndef BG_TABLE_EVOLVE_VERSIONS_H
#define BG_TABLE_EVOLVE_VERSIONS_H

#include "metadata/rewritten.h"
#include "table/evolve/evolve.h"

/*
 * Adds the step by which `field` takes the place and the roles of the column `old_id`. The caller
 * must then give every branch a head that holds it. Any other commit to a branch is a conflict.
 */
BG_NODISCARD bergy_status bg_replace_column(bergy_transaction *transaction, int32_t old_id,
                                            const bergy_field *field, bergy_error *err);

/*
 * For a branch that is about to get the rows of `target`. If it is main, gives the table the
 * versions of the columns that `target` holds, and takes the other branches back to before their
 * own rewrites. That is refused if one has changed since, as is any other branch that needs it.
 */
BG_NODISCARD bergy_status bg_restore_columns(bergy_transaction *transaction, const char *branch,
                                             const struct bg_snapshot *target, bergy_error *err);

#endif
