/* Inferring each column's spelling and type from its profile. */
#ifndef BG_TEXT_INFER_H
#define BG_TEXT_INFER_H

#include "load/text/profile.h"
#include "schema/type.h"

/* What a file's form says about its decimal marks. */
struct bg_mark_hints {
    bool point_is_usual;   /* 1.234 is a fraction, unless some row shows otherwise. */
    bool commas_are_lists; /* "1,2" is not inferred to be a fraction. */
};

struct bg_inference {
    struct bg_spelling shown; /* What the columns prove and agree on. */
    bool has_decimal_comma;
    /* Some column with a decimal comma became numbers, and not text. */
    bool has_comma_numbers;
    bool has_point_fractions, has_thousands_commas;
    bool has_day_first, has_month_first; /* Some date has two readings, and this one was chosen. */
    /* Some value is ambiguous and nothing settles it, or a row holds totals. */
    bool has_fault;
    struct bg_crs_name crs;
};

/*
 * Sets the spelling of each column of one file: as the caller said, or as its own values show, or
 * as the other columns agree.
 */
struct bg_inference bg_profile_settle(struct bg_profile *file, struct bg_spelling given,
                                      struct bg_mark_hints hints);

/*
 * The struct that holds settled profiles without loss. All its fields are optional and have no id.
 * What was only ever null is a string. NULL when memory is short.
 */
const struct bg_type *bg_profile_type(const struct bg_profile *file, struct bg_arena *arena);

#endif
