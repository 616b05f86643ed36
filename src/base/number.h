/* Numbers as text, exactly and whatever the process's locale. Parsers take the whole string. */
#ifndef BG_NUMBER_H
#define BG_NUMBER_H

#include "base/buf.h"

#define BG_MAX_DECIMAL_DIGITS 38

/* Whether the text after a sign would lose something as a number, as 007 and +41446681800 do. */
bool bg_number_is_code(struct bg_str unsigned_text, bool has_plus);

/* An optional sign and digits. False on anything else, and on overflow. */
bool bg_parse_int(struct bg_str text, int64_t *out);

/* Correctly rounded. Takes "inf", "infinity" and "nan" in any case. False if it overflows. */
bool bg_parse_double(struct bg_str text, double *out);
bool bg_parse_float(struct bg_str text, float *out);

/*
 * Reads "-12.50" or "1e3" as `unscaled` × 10^-`scale`, with the scale as written, which may be
 * negative. False if malformed, or if it has more than 38 digits besides leading and trailing
 * zeros.
 */
bool bg_parse_decimal(struct bg_str text, bg_i128 *unscaled, int32_t *scale);

/* Changes a decimal's scale. False if a digit would be lost or 38 digits would not hold it. */
bool bg_decimal_rescale(bg_i128 *unscaled, int32_t from_scale, int32_t to_scale);

/* 10^exponent, for exponents from 0 to 38. */
bg_i128 bg_power_of_ten(int32_t exponent);

BG_INLINE bool bg_decimal_fits(bg_i128 unscaled, int32_t precision)
{
    bg_i128 limit = bg_power_of_ten(precision);
    return unscaled > -limit && unscaled < limit;
}

void bg_format_int(struct bg_buf *out, int64_t value);
void bg_format_decimal(struct bg_buf *out, bg_i128 unscaled, int32_t scale);

/* The fewest digits that read back as the same value: "1.0", "1e+22", "NaN", "-Infinity". */
void bg_format_double(struct bg_buf *out, double value);
void bg_format_float(struct bg_buf *out, float value);

/* Widens an IEEE half-precision float, exactly. */
float bg_half_to_float(uint16_t half);

/* Division and remainder that round toward minus infinity. `divisor` is positive. */
BG_INLINE int64_t bg_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

BG_INLINE int64_t bg_floor_mod(int64_t value, int64_t divisor)
{
    int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

#endif
