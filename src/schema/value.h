/* Single values of primitive types, and their binary, JSON and text forms (Appendix D). */
#ifndef BG_VALUE_H
#define BG_VALUE_H

#include "schema/type.h"

/* The type is known from elsewhere. A promoted type uses the same member, except from date. */
struct bg_value {
    bool is_null;
    union {
        int64_t i;       /* BG_REP_BOOL (0 or 1), BG_REP_I32, BG_REP_I64 */
        double f;        /* BG_REP_F32, BG_REP_F64 */
        bg_i128 d;       /* BG_REP_I128: the unscaled decimal */
        struct bg_str s; /* BG_REP_FIXED, BG_REP_BYTES: borrowed */
    };
};

#define BG_NULL_VALUE ((struct bg_value){ .is_null = true })

BG_INLINE bool bg_value_is_nan(const struct bg_type *type, const struct bg_value *value)
{
    return bg_type_is_float(type) && !value->is_null && __builtin_isnan(value->f);
}

/*
 * The total order of bounds, sorting and partitions: null first, -0.0 before 0.0, NaN last and
 * equal to itself, bytes unsigned. Filters compare floats differently.
 */
int bg_value_compare(const struct bg_type *type, const struct bg_value *a,
                     const struct bg_value *b);

/* Makes the value's bytes the arena's own. */
BG_NODISCARD bergy_status bg_value_keep(const struct bg_type *type, struct bg_value *value,
                                        struct bg_arena *arena, bergy_error *err);

/*
 * Appends a hash key. Keys of tuples are equal exactly when bg_value_compare finds each pair equal,
 * and do not change when int, float or decimal is promoted.
 */
void bg_value_append_key(struct bg_buf *out, const struct bg_type *type,
                         const struct bg_value *value);

/* Appends the binary form of a value that is not null. */
void bg_value_encode(struct bg_buf *out, const struct bg_type *type, const struct bg_value *value);

/*
 * Reads the binary form, borrowing `bytes`, also as written before a promotion. A fixed or a string
 * may be cut short, as bounds are. Returns false if the bytes are no value of the type.
 */
bool bg_value_decode(const struct bg_type *type, struct bg_str bytes, struct bg_value *out);

/* Two's complement, big-endian. Reading takes any length from 1, and fails past 128 bits. */
bool bg_decimal_from_bytes(struct bg_str bytes, bg_i128 *out);
void bg_decimal_to_bytes(bg_i128 unscaled, uint8_t *out, size_t len);
size_t bg_decimal_min_bytes(bg_i128 unscaled);

/*
 * Appends the text of a value that is not null: ISO 8601 times (zoned ones end in "+00:00"),
 * the shortest exact floats, dashed UUIDs, WKT for shapes, and hexadecimal for other bytes.
 */
void bg_value_format(struct bg_buf *out, const struct bg_type *type, const struct bg_value *value);

/*
 * Reads that text. A timestamp may be a bare date, and a zoned one with no offset is UTC. Text that
 * is malformed, out of range or would lose a digit is BERGY_INVALID, quoting it. A string borrows
 * `text`; other bytes go to the arena.
 */
BG_NODISCARD bergy_status bg_value_parse(const struct bg_type *type, struct bg_str text,
                                         struct bg_arena *arena, struct bg_value *out,
                                         bergy_error *err);

/* The JSON form, null included. NaN and the infinities are strings. `json` may be NULL. */
void bg_value_to_json(struct bg_buf *out, const char *key, const struct bg_type *type,
                      const struct bg_value *value);
BG_NODISCARD bergy_status bg_value_from_json(const struct bg_type *type, const struct bg_json *json,
                                             struct bg_arena *arena, struct bg_value *out,
                                             bergy_error *err);

/* Turns a default, given as text, into the JSON that a field keeps. */
BG_NODISCARD bergy_status bg_default_parse(const struct bg_type *type, const char *text,
                                           struct bg_arena *arena, const struct bg_json **out,
                                           bergy_error *err);

/* The first `width` characters of a string or bytes of anything else: also a lower bound. */
struct bg_str bg_truncate_bytes(const struct bg_type *type, struct bg_str value, size_t width);

/*
 * Appends an upper bound of `value` that is at most `width` characters or bytes long. Returns
 * false, appending nothing, if there is none.
 */
bool bg_truncate_upper_bound(struct bg_buf *out, const struct bg_type *type, struct bg_str value,
                             size_t width);

#endif
