/*
 * The operators and functions. Each has a binder, which checks and converts its arguments and
 * chooses a kernel. The number of arguments has been checked.
 */
#ifndef BG_COMPUTE_OPERATIONS_H
#define BG_COMPUTE_OPERATIONS_H

#include "compute/formula.h"

/* Finds the function or operator that `call` names, and binds it. */
BG_NODISCARD bergy_status bg_bind_named(const struct bg_formula_call *call,
                                        const struct bg_formula **out);

/* arithmetic.c */

enum bg_arithmetic {
    BG_ADD,
    BG_SUBTRACT,
    BG_MULTIPLY,
    BG_DIVIDE,
    BG_DIVIDE_WHOLE,
    BG_REMAINDER
};

bergy_status bg_bind_arithmetic(const struct bg_formula_call *call, const struct bg_formula **out);

/* numbers.c */

enum bg_number_function {
    BG_NEGATE,
    BG_ABS,
    BG_ROUND,
    BG_FLOOR,
    BG_CEIL
};

bergy_status bg_bind_number_function(const struct bg_formula_call *call,
                                     const struct bg_formula **out);
bergy_status bg_bind_isnan(const struct bg_formula_call *call, const struct bg_formula **out);

/* compare.c. The variant of a comparison is its enum bg_op, and that of an extreme BG_LT or BG_GT.
 */

bergy_status bg_bind_comparison(const struct bg_formula_call *call, const struct bg_formula **out);
bergy_status bg_bind_distinct(const struct bg_formula_call *call, const struct bg_formula **out);
bergy_status bg_bind_between(const struct bg_formula_call *call, const struct bg_formula **out);
bergy_status bg_bind_in(const struct bg_formula_call *call, const struct bg_formula **out);
bergy_status bg_bind_nullif(const struct bg_formula_call *call, const struct bg_formula **out);
bergy_status bg_bind_extreme(const struct bg_formula_call *call, const struct bg_formula **out);

/* text.c */

enum bg_text_function {
    BG_LOWER,
    BG_UPPER,
    BG_LENGTH,
    BG_TRIM,
    BG_LTRIM,
    BG_RTRIM,
    BG_REPLACE,
    BG_CONTAINS,
    BG_HAS_PREFIX,
    BG_HAS_SUFFIX,
    /* These take text, and then whole numbers. */
    BG_SUBSTRING,
    BG_LEFT,
    BG_RIGHT
};

bergy_status bg_bind_text_function(const struct bg_formula_call *call,
                                   const struct bg_formula **out);

/* The variant is true for concat(), which passes over nulls, and false for `||`. */
bergy_status bg_bind_concat(const struct bg_formula_call *call, const struct bg_formula **out);

/* The variant is true for ILIKE. */
bergy_status bg_bind_like(const struct bg_formula_call *call, const struct bg_formula **out);

/* dates.c */

/* The part is the function's name, or else the first of two arguments. */
bergy_status bg_bind_date_part(const struct bg_formula_call *call, const struct bg_formula **out);
bergy_status bg_bind_date_trunc(const struct bg_formula_call *call, const struct bg_formula **out);

/* There are no values of this type: an interval is only ever added to a time. */
struct bg_interval {
    int64_t months, micros;
    const struct bg_formula *times; /* How many of it. */
};

/* `unit` is empty if `amount` is text such as '1 day 2 hours'. */
BG_NODISCARD bergy_status bg_bind_interval(const struct bg_builder *b,
                                           const struct bg_formula *amount, const char *unit,
                                           struct bg_interval *out);
BG_NODISCARD bergy_status bg_bind_shift(const struct bg_builder *b, const struct bg_formula *time,
                                        struct bg_interval interval, const struct bg_formula **out);

#endif
