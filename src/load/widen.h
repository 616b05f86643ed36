/* A given schema, with room made for what files hold beyond it. */
#ifndef BG_LOAD_WIDEN_H
#define BG_LOAD_WIDEN_H

#include "load/text/profile.h"
#include "schema/type.h"

/*
 * Adds to `known` the fields that only `found` has, and promotes what is too narrow. Text has no
 * types of its own, so with its `profile` only values that do not fit promote a column. Where no
 * promotion helps, `known` stands, and reading names the value. Ids in the result mean nothing.
 */
BG_NODISCARD bergy_status bg_type_widen(const struct bg_type *known, const struct bg_type *found,
                                        const struct bg_profile *profile, struct bg_arena *arena,
                                        const struct bg_type **out, bergy_error *err);

#endif
