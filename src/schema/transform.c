/* Transforms on single values (table spec, "Partition Transforms" and Appendix B). */
#include "schema/transform.h"

#include "base/calendar.h"
#include "base/hash.h"
#include "base/number.h"

#define SECONDS_PER_HOUR 3600

const char *bg_transform_name(enum bg_transform_kind kind)
{
    static const char *const names[] = { "identity", "bucket", "truncate", "year",   "month",
                                         "day",      "hour",   "void",     "unknown" };
    return names[kind];
}

/* Reads the "[16]" of "bucket[16]". */
static bool parse_parameter(struct bg_str text, int32_t *out)
{
    int64_t value;
    if (text.len < 3 || text.data[0] != '[' || text.data[text.len - 1] != ']' ||
        !bg_parse_int(bg_str_trim(bg_str_of(text.data + 1, text.len - 2)), &value) || value < 1 ||
        value > INT32_MAX) {
        return false;
    }
    *out = (int32_t)value;
    return true;
}

struct bg_transform bg_transform_parse(const char *text)
{
    struct bg_str name = bg_str_of(text, strcspn(text, "["));
    struct bg_str rest = bg_str_c(text + name.len);
    struct bg_transform transform = { .text = text };
    for (; transform.kind < BG_UNKNOWN_TRANSFORM; transform.kind++) {
        if (bg_str_is_fold(name, bg_transform_name(transform.kind)) &&
            (bg_transform_has_parameter(transform.kind)
                 ? parse_parameter(rest, &transform.parameter)
                 : rest.len == 0)) {
            break;
        }
    }
    return transform;
}

bool bg_transform_equal(struct bg_transform a, struct bg_transform b)
{
    return a.kind == b.kind && a.parameter == b.parameter &&
           (a.kind != BG_UNKNOWN_TRANSFORM || strcmp(a.text, b.text) == 0);
}

bool bg_transform_accepts(struct bg_transform transform, const struct bg_type *source)
{
    bool plain = bg_type_is_primitive(source) && !bg_type_is_geo(source);
    switch (transform.kind) {
    case BG_IDENTITY:
        return plain;
    case BG_BUCKET:
        return plain && source->kind > BERGY_KIND_BOOLEAN && !bg_type_is_float(source);
    case BG_TRUNCATE:
        return source->kind == BERGY_KIND_INT || source->kind == BERGY_KIND_LONG ||
               source->kind == BERGY_KIND_DECIMAL || source->kind == BERGY_KIND_STRING ||
               source->kind == BERGY_KIND_BINARY;
    case BG_YEAR:
    case BG_MONTH:
    case BG_DAY:
        return source->kind == BERGY_KIND_DATE || bg_type_is_timestamp(source);
    case BG_HOUR:
        return bg_type_is_timestamp(source);
    default:
        return transform.kind == BG_VOID;
    }
}

bergy_status bg_transform_check(struct bg_transform transform, const struct bg_type *source,
                                bergy_error *err)
{
    if (transform.kind == BG_UNKNOWN_TRANSFORM) {
        return bg_fail(err, BERGY_INVALID, "there is no transform '%.200s'", transform.text);
    }
    if (!bg_transform_accepts(transform, source)) {
        return bg_fail(err, BERGY_INVALID, "%s takes no value of type %s", transform.text,
                       bg_kind_name(source->kind));
    }
    return BERGY_OK;
}

const struct bg_type *bg_transform_result(struct bg_transform transform,
                                          const struct bg_type *source)
{
    switch (transform.kind) {
    case BG_IDENTITY:
    case BG_TRUNCATE:
        return source;
    case BG_VOID:
        return bg_type_is_primitive(source) && source->kind != BERGY_KIND_UNKNOWN
                   ? source
                   : bg_type_of(BERGY_KIND_INT);
    case BG_DAY:
        return bg_type_of(BERGY_KIND_DATE);
    case BG_UNKNOWN_TRANSFORM:
        return bg_type_of(BERGY_KIND_UNKNOWN);
    default:
        return bg_type_of(BERGY_KIND_INT);
    }
}

uint32_t bg_bucket_hash(const struct bg_type *type, const struct bg_value *value)
{
    uint8_t bytes[16];
    size_t len = 8;
    if (type->rep == BG_REP_FIXED || type->rep == BG_REP_BYTES) {
        return bg_murmur3(value->s);
    }
    if (type->rep == BG_REP_I128) {
        len = bg_decimal_min_bytes(value->d);
        bg_decimal_to_bytes(value->d, bytes, len);
    } else {
        bg_store_i64(bytes, bg_floor_div(value->i, bg_type_units_per_second(type) / BG_MICROS));
    }
    return bg_murmur3(bg_str_of(bytes, len));
}

static bool truncate_value(const struct bg_type *type, int32_t width, const struct bg_value *value,
                           struct bg_value *out)
{
    if (type->rep == BG_REP_BYTES) {
        out->s = bg_truncate_bytes(type, value->s, (size_t)width);
        return true;
    }
    if (type->rep == BG_REP_I128) {
        bg_i128 result;
        bool overflowed =
            __builtin_sub_overflow(value->d, (value->d % width + width) % width, &result);
        out->d = result;
        /*
         * The result may exceed the precision. Manifests can still hold it as long as it fits the
         * type's bytes.
         */
        return !overflowed &&
               bg_decimal_min_bytes(result) <= (size_t)bg_decimal_bytes(type->precision);
    }
    return !__builtin_sub_overflow(value->i, bg_floor_mod(value->i, width), &out->i) &&
           (type->rep == BG_REP_I64 || out->i >= INT32_MIN);
}

static int64_t count_periods(enum bg_transform_kind kind, const struct bg_type *type, int64_t value)
{
    int64_t per_second = bg_type_units_per_second(type);
    if (kind == BG_HOUR) {
        return bg_floor_div(value, SECONDS_PER_HOUR * per_second);
    }
    int64_t days = type->kind == BERGY_KIND_DATE
                       ? value
                       : bg_floor_div(value, BG_SECONDS_PER_DAY * per_second);
    if (kind == BG_DAY) {
        return days;
    }
    struct bg_date date = bg_date_from_days(days);
    return kind == BG_YEAR ? date.year - 1970 : (date.year - 1970) * 12 + date.month - 1;
}

bool bg_transform_apply(struct bg_transform transform, const struct bg_type *source,
                        const struct bg_value *value, struct bg_value *out)
{
    struct bg_value input = *value;
    *out = (struct bg_value){ .is_null = input.is_null || transform.kind >= BG_VOID };
    if (out->is_null) {
        return true;
    }
    switch (transform.kind) {
    case BG_IDENTITY:
        *out = input;
        return true;
    case BG_BUCKET:
        out->i = (bg_bucket_hash(source, &input) & INT32_MAX) % (uint32_t)transform.parameter;
        return true;
    case BG_TRUNCATE:
        return truncate_value(source, transform.parameter, &input, out);
    default:
        out->i = count_periods(transform.kind, source, input.i);
        return out->i == (int32_t)out->i;
    }
}

void bg_transform_format(struct bg_buf *out, struct bg_transform transform,
                         const struct bg_type *result, const struct bg_value *value)
{
    if (value->is_null) {
        bg_buf_append_text(out, "null");
    } else if (transform.kind == BG_YEAR) {
        bg_buf_printf(out, "%04lld", (long long)value->i + 1970);
    } else if (transform.kind == BG_MONTH) {
        bg_buf_printf(out, "%04lld-%02d", (long long)bg_floor_div(value->i, 12) + 1970,
                      (int)bg_floor_mod(value->i, 12) + 1);
    } else if (transform.kind == BG_HOUR) {
        bg_format_date(out, bg_floor_div(value->i, 24));
        bg_buf_printf(out, "-%02d", (int)bg_floor_mod(value->i, 24));
    } else {
        bg_value_format(out, result, value);
    }
}
