/* The types of expressions: their families, their names, and what two of them have in common. */
#ifndef BG_COMPUTE_TYPES_H
#define BG_COMPUTE_TYPES_H

#include "schema/type.h"

BG_INLINE bool bg_type_is_integer(const struct bg_type *type)
{
    return (type->kind == BERGY_KIND_INT || type->kind == BERGY_KIND_LONG) &&
           !bg_type_is_counted_time(type);
}

BG_INLINE bool bg_type_is_exact(const struct bg_type *type)
{
    return bg_type_is_integer(type) || type->kind == BERGY_KIND_DECIMAL;
}

BG_INLINE bool bg_type_is_number(const struct bg_type *type)
{
    return bg_type_is_exact(type) || bg_type_is_float(type);
}

/* A date or a timestamp. */
BG_INLINE bool bg_type_is_moment(const struct bg_type *type)
{
    return bg_type_is_temporal(type) && !bg_type_is_time_of_day(type);
}

/* The type of NULL, which suits wherever any other does. */
BG_INLINE bool bg_type_is_unknown(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_UNKNOWN;
}

/* The digits that an integer or a decimal can have before its point. */
int32_t bg_type_whole_digits(const struct bg_type *type);

/* How many of a date's, time's or timestamp's units make a day. */
int64_t bg_type_units_per_day(const struct bg_type *type);

/* Iceberg's own type for the values of a declared one, such as varchar(5) or timestamp(3). */
const struct bg_type *bg_type_undeclared(const struct bg_type *type);

const struct bg_type *bg_type_timestamp(bool has_zone, bool has_nanos);

/*
 * The type that holds the values of both, or BERGY_INVALID. Where two decimals need more than 38
 * digits, a comparison keeps all those after the point, and anything else all those before it.
 */
BG_NODISCARD bergy_status bg_common_type(const struct bg_type *a, const struct bg_type *b,
                                         bool is_comparison, struct bg_arena *arena,
                                         const struct bg_type **out, bergy_error *err);

/* The type that a CAST names. */
BG_NODISCARD bergy_status bg_type_of_cast(const char *name, struct bg_arena *arena,
                                          const struct bg_type **out, bergy_error *err);

#endif
