/* One type for the rows of several files. */
#ifndef BG_LOAD_UNIFY_H
#define BG_LOAD_UNIFY_H

#include "schema/type.h"

/*
 * Fields match by name, and are optional unless both sides require them. Numbers and times widen.
 * Where no type holds both, `a` stands, and reading the other file names the value that does not
 * fit. The result borrows from `a`, `b` and `arena`, and its field ids mean nothing.
 */
BG_NODISCARD bergy_status bg_type_unify(const struct bg_type *a, const struct bg_type *b,
                                        struct bg_arena *arena, const struct bg_type **out,
                                        bergy_error *err);

#endif
