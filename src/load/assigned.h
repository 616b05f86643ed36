/*
 * Text has no types, so a column that a merge assigns to one of the table's is read in that one's
 * type. Inferring it instead could turn the text `1.10` into `1.1` on its way to a string.
 */
#ifndef BG_LOAD_ASSIGNED_H
#define BG_LOAD_ASSIGNED_H

#include "bergy/merge.h"
#include "load/text/profile.h"
#include "schema/schema.h"

/*
 * Changes `*found`, the type that was inferred from `profile`. A column that has only nulls becomes
 * a struct if the merge takes a field of it. The result may borrow from `table`.
 */
BG_NODISCARD bergy_status bg_type_as_assigned(const struct bg_type **found,
                                              const struct bg_profile *profile,
                                              const bergy_merge *merge, const bergy_schema *table,
                                              struct bg_arena *arena, bergy_error *err);

#endif
