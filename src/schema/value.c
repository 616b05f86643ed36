/* Ordering values, and their binary form (table spec, Appendix D). */
#include "schema/value.h"

#include <math.h>

#include "base/calendar.h"
#include "base/utf8.h"

static int compare_floats(double a, double b)
{
    if (isnan(a) || isnan(b)) {
        return (isnan(a) != 0) - (isnan(b) != 0);
    }
    return a != b ? (a > b) - (a < b) : (signbit(b) != 0) - (signbit(a) != 0);
}

int bg_value_compare(const struct bg_type *type, const struct bg_value *a, const struct bg_value *b)
{
    if (a->is_null || b->is_null) {
        return b->is_null - a->is_null;
    }
    switch (type->rep) {
    case BG_REP_F32:
    case BG_REP_F64:
        return compare_floats(a->f, b->f);
    case BG_REP_I128:
        return (a->d > b->d) - (a->d < b->d);
    case BG_REP_FIXED:
    case BG_REP_BYTES:
        return bg_str_compare(a->s, b->s);
    default:
        return (a->i > b->i) - (a->i < b->i);
    }
}

static bool holds_bytes(const struct bg_type *type)
{
    return type->rep == BG_REP_FIXED || type->rep == BG_REP_BYTES;
}

bergy_status bg_value_keep(const struct bg_type *type, struct bg_value *value,
                           struct bg_arena *arena, bergy_error *err)
{
    if (value->is_null || !holds_bytes(type)) {
        return BERGY_OK;
    }
    value->s.data = bg_arena_copy(arena, value->s.data, value->s.len);
    return bg_allocated(value->s.data, err);
}

void bg_value_append_key(struct bg_buf *out, const struct bg_type *type,
                         const struct bg_value *value)
{
    bg_buf_append_byte(out, !value->is_null);
    if (value->is_null) {
        return;
    }
    if (holds_bytes(type)) {
        bg_buf_append_varint(out, value->s.len);
        bg_buf_append_str(out, value->s);
    } else if (bg_value_is_nan(type, value)) {
        bg_buf_append(out, &(double){ NAN }, sizeof(double));
    } else {
        bg_buf_append(out, &value->d, type->rep == BG_REP_I128 ? sizeof value->d : sizeof value->i);
    }
}

bool bg_decimal_from_bytes(struct bg_str bytes, bg_i128 *out)
{
    if (bytes.len == 0) {
        return false;
    }
    bg_i128 value = bytes.data[0] < 0x80 ? bytes.data[0] : bytes.data[0] - 256;
    for (size_t i = 1; i < bytes.len; i++) {
        if (value >> 119 != value >> 127) {
            return false;
        }
        value = (bg_i128)((bg_u128)value << 8 | bytes.data[i]);
    }
    *out = value;
    return true;
}

void bg_decimal_to_bytes(bg_i128 unscaled, uint8_t *out, size_t len)
{
    for (size_t i = len; i > 0; i--, unscaled >>= 8) {
        out[i - 1] = (uint8_t)unscaled;
    }
}

size_t bg_decimal_min_bytes(bg_i128 unscaled)
{
    size_t len = 1;
    for (; unscaled < -128 || unscaled > 127; unscaled >>= 8) {
        len++;
    }
    return len;
}

void bg_value_encode(struct bg_buf *out, const struct bg_type *type, const struct bg_value *value)
{
    uint8_t bytes[16];
    if (holds_bytes(type)) {
        bg_buf_append_str(out, value->s);
    } else if (type->rep == BG_REP_I128) {
        size_t len = bg_decimal_min_bytes(value->d);
        bg_decimal_to_bytes(value->d, bytes, len);
        bg_buf_append(out, bytes, len);
    } else if (type->rep == BG_REP_F32) {
        bg_buf_append(out, &(float){ (float)value->f }, sizeof(float));
    } else {
        /* On a little-endian machine a narrower integer is the first bytes of the wider. */
        bg_buf_append(out, &value->i, type->rep == BG_REP_BOOL ? 1 : (size_t)type->width);
    }
}

static bool decode_integer(const struct bg_type *type, struct bg_str bytes, int64_t *out)
{
    if (bytes.len == 8) {
        *out = bg_load_i64(bytes.data);
        return type->rep == BG_REP_I64 || *out == (int32_t)*out;
    }
    if (bytes.len != 4 || type->kind == BERGY_KIND_TIME || bg_type_has_zone(type)) {
        return false;
    }
    int64_t scale =
        bg_type_is_timestamp(type) ? BG_SECONDS_PER_DAY * bg_type_units_per_second(type) : 1;
    return !__builtin_mul_overflow((int64_t)bg_load_i32(bytes.data), scale, out);
}

bool bg_value_decode(const struct bg_type *type, struct bg_str bytes, struct bg_value *out)
{
    *out = (struct bg_value){ 0 };
    switch (type->rep) {
    case BG_REP_BOOL:
        out->i = bytes.len == 1 && bytes.data[0] != 0;
        return bytes.len == 1;
    case BG_REP_I32:
    case BG_REP_I64:
        return decode_integer(type, bytes, &out->i);
    case BG_REP_F32:
    case BG_REP_F64:
        if (bytes.len != 4 && bytes.len != (size_t)type->width) {
            return false;
        }
        out->f = bytes.len == 4 ? bg_load_f32(bytes.data) : bg_load_f64(bytes.data);
        return true;
    case BG_REP_I128:
        return bg_decimal_from_bytes(bytes, &out->d);
    case BG_REP_FIXED:
    case BG_REP_BYTES:
        out->s = bytes;
        return type->kind != BERGY_KIND_UUID || bytes.len == 16;
    default:
        return false;
    }
}

struct bg_str bg_truncate_bytes(const struct bg_type *type, struct bg_str value, size_t width)
{
    return type->kind == BERGY_KIND_STRING ? bg_utf8_truncate(value, width)
                                           : bg_str_of(value.data, BG_MIN(value.len, width));
}

/* Drops the last character of `text`, and writes the one after it in order, if there is one. */
static size_t next_character(struct bg_str *text, uint8_t next[4])
{
    size_t start = text->len - 1;
    while (start > 0 && bg_utf8_is_continuation(text->data[start])) {
        start--;
    }
    uint32_t last;
    bool valid = bg_utf8_decode(bg_str_from(*text, start), &last) == text->len - start;
    text->len = start;
    return valid && last < 0x10FFFF ? bg_utf8_encode(last == 0xD7FF ? 0xE000 : last + 1, next) : 0;
}

bool bg_truncate_upper_bound(struct bg_buf *out, const struct bg_type *type, struct bg_str value,
                             size_t width)
{
    struct bg_str prefix = bg_truncate_bytes(type, value, width);
    uint8_t next[4];
    size_t next_len = 0;
    while (prefix.len < value.len && next_len == 0) {
        if (prefix.len == 0) {
            return false;
        }
        if (type->kind == BERGY_KIND_STRING) {
            next_len = next_character(&prefix, next);
        } else {
            next[0] = (uint8_t)(prefix.data[--prefix.len] + 1);
            next_len = next[0] != 0;
        }
    }
    bg_buf_append_str(out, prefix);
    bg_buf_append(out, next, next_len);
    return true;
}
