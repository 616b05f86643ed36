/* Giving one column's values another type, on their way from old files to new ones. */
#ifndef BG_TABLE_EVOLVE_RETYPE_H
#define BG_TABLE_EVOLVE_RETYPE_H

#include "column/cast.h"
#include "compute/compute.h"

struct bg_retype {
    const bergy_field *from, *to;
    /* Gives the values in place of `from`; may be NULL. */
    const struct bg_formula *formula;
    struct bg_cast_options cast;
};

/* BERGY_INVALID if no value could be converted. */
BG_NODISCARD bergy_status bg_retype_check(const struct bg_retype *retype, bergy_error *err);

/* Converts a default of `from`, which may be NULL, into the arena. */
BG_NODISCARD bergy_status bg_retype_default(const struct bg_retype *retype,
                                            const struct bg_json **json, struct bg_arena *arena,
                                            bergy_error *err);

/*
 * Replaces `*source` by one that gives batches of `type`, which has `to` where the source has
 * `from`. It borrows `retype` and `type`. After a failure `*source` is as it was.
 */
BG_NODISCARD bergy_status bg_source_retype(struct bg_source **source, const struct bg_type *type,
                                           const struct bg_retype *retype, bergy_error *err);

#endif
