/* Type promotion (table spec, "Schema Evolution") and Parquet's units, widths and byte orders. */
#include "format/parquet/read/decode/convert.h"

#include "base/calendar.h"
#include "base/cpu.h"
#include "base/number.h"
#include "base/utf8.h"
#include "schema/type_text.h"

#define JULIAN_DAY_OF_EPOCH 2440588
#define INT96_BYTES 12

static size_t stored_width(const struct pqr_element *element)
{
    static const size_t widths[] = { [PQ_INT32] = 4, [PQ_INT64] = 8,  [PQ_INT96] = INT96_BYTES,
                                     [PQ_FLOAT] = 4, [PQ_DOUBLE] = 8, [PQ_BYTE_ARRAY] = 0 };
    return element->physical == PQ_FIXED_LEN_BYTE_ARRAY ? (size_t)element->length
                                                        : widths[element->physical];
}

/* Also takes bare integers as dates and times, and either kind of timestamp: old writers did. */
static bool can_read_as(const struct pqr_node *leaf, const struct bg_type *to)
{
    const struct bg_type *from = leaf->field->type;
    bool is_uint64 = leaf->element->is_unsigned && leaf->element->physical == PQ_INT64;
    bool is_bare_long = from->kind == BERGY_KIND_LONG && leaf->element->physical == PQ_INT64;

    if (bg_type_is_timestamp(to)) {
        return bg_type_is_timestamp(from) || is_bare_long ||
               (from->kind == BERGY_KIND_DATE && !bg_type_has_zone(to));
    }
    switch (to->kind) {
    case BERGY_KIND_LONG:
        return from->kind == BERGY_KIND_INT || from->kind == BERGY_KIND_LONG || is_uint64;
    case BERGY_KIND_DOUBLE:
        return bg_type_is_float(from);
    case BERGY_KIND_DATE:
        return from->rep == BG_REP_I32;
    case BERGY_KIND_TIME:
        return from->kind == BERGY_KIND_TIME || is_bare_long;
    case BERGY_KIND_DECIMAL:
        return (to->is_duration && leaf->tick_nanos > 0) ||
               (from->kind == BERGY_KIND_DECIMAL && from->scale == to->scale &&
                from->precision <= to->precision);
    case BERGY_KIND_UUID:
    case BERGY_KIND_FIXED:
        return from->rep == BG_REP_FIXED && from->width == to->width;
    default:
        return from->kind == to->kind || (from->rep == BG_REP_BYTES && to->rep == BG_REP_BYTES);
    }
}

static void find_scale(struct pqr_conversion *conversion)
{
    static const int64_t units[] = {
        [PQ_MILLIS] = BG_MILLIS, [PQ_MICROS] = BG_MICROS, [PQ_NANOS] = BG_NANOS
    };
    const struct bg_type *from = conversion->leaf->field->type;
    int64_t wanted = bg_type_units_per_second(conversion->target);

    if (from->kind == BERGY_KIND_DATE) {
        conversion->multiplier = BG_SECONDS_PER_DAY * wanted;
    } else if (from->kind == BERGY_KIND_TIME || bg_type_is_timestamp(from)) {
        int64_t stored = units[conversion->leaf->element->unit];
        conversion->multiplier = BG_MAX(wanted / stored, 1);
        conversion->divisor = BG_MAX(stored / wanted, 1);
    }
}

bergy_status pqr_conversion_find(const struct pqr_node *leaf, const struct bg_type *target,
                                 struct pqr_conversion *out, bergy_error *err)
{
    if (!pqr_node_is_leaf(leaf) || !can_read_as(leaf, target)) {
        return bg_fail(err, BERGY_INVALID, "it holds %s, which cannot be read as %s",
                       bg_type_label(leaf->field->type).text, bg_type_label(target).text);
    }
    *out = (struct pqr_conversion){ PQ_AS_STORED, leaf, target, stored_width(leaf->element), 1, 1,
                                    false };
    bool same_width = out->stored_width == (size_t)target->width;
    if (target->rep == BG_REP_BOOL) {
        out->kind = PQ_AS_BITS;
    } else if (target->rep == BG_REP_BYTES) {
        out->kind = PQ_AS_BYTES;
    } else if (target->rep == BG_REP_I128) {
        out->kind = PQ_AS_DECIMAL;
    } else if (bg_type_is_float(target) && !same_width) {
        out->kind = PQ_AS_FLOAT;
    } else if (leaf->element->physical == PQ_INT96) {
        out->kind = PQ_AS_TIMESTAMP;
    } else if (target->rep == BG_REP_I64) {
        find_scale(out);
        if (!same_width || out->multiplier != out->divisor || leaf->element->is_unsigned) {
            out->kind = PQ_AS_LONG;
        }
    }
    return BERGY_OK;
}

static bergy_status misfit(const struct pqr_conversion *conversion, bg_i128 value, bergy_error *err)
{
    struct bg_buf text = { 0 };
    if (err != NULL) {
        bg_format_decimal(&text, value, conversion->target->scale);
        bg_error_set(err, BERGY_INVALID, "the stored value %s does not fit in %s%s",
                     bg_buf_text(&text), bg_type_label(conversion->target).text,
                     conversion->divisor > 1 ? ", which has no nanoseconds" : "");
    }
    bg_buf_dispose(&text);
    return BERGY_INVALID;
}

static bergy_status convert_longs(const struct pqr_conversion *conversion, const uint8_t *in,
                                  size_t count, uint8_t *out, bergy_error *err)
{
    bool is_unsigned = conversion->leaf->element->is_unsigned;
    bool is_narrow = conversion->stored_width == 4;
    int64_t multiplier = conversion->multiplier;
    bool divides = conversion->divisor > 1;

    if (is_narrow && multiplier == 1 && !divides) {
        int64_t mask = is_unsigned ? (int64_t)UINT32_MAX : -1;
        for (size_t i = 0; i < count; i++) {
            bg_store_i64(out + 8 * i, bg_load_i32(in + 4 * i) & mask);
        }
        return BERGY_OK;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t stored = is_narrow ? bg_load_i32(in + 4 * i) : bg_load_i64(in + 8 * i);
        int64_t value;
        if (is_unsigned && stored < 0) {
            return misfit(conversion, (uint64_t)stored, err);
        }
        /* The only division is from nanoseconds to microseconds. */
        if (__builtin_mul_overflow(stored, multiplier, &value) || (divides && value % 1000 != 0)) {
            return misfit(conversion, stored, err);
        }
        bg_store_i64(out + 8 * i, divides ? value / 1000 : value);
    }
    return BERGY_OK;
}

BG_INLINE int64_t load_small_decimal(int32_t physical, const uint8_t *in, size_t width)
{
    if (physical == PQ_FIXED_LEN_BYTE_ARRAY) {
        return (int64_t)bg_load_u64_be(in) >> (64 - 8 * width);
    }
    return physical == PQ_INT32 ? bg_load_i32(in) : bg_load_i64(in);
}

/* Returns false if a value's magnitude passes `most`. */
BG_INLINE bool widen_decimals(int32_t physical, const uint8_t *in, size_t width, size_t count,
                              uint64_t most, uint8_t *out)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = load_small_decimal(physical, in + i * width, width);
        uint64_t shifted = (uint64_t)value + most;
        highest = BG_MAX(highest, shifted);
        bg_store_i64(out + 16 * i, value);
        bg_store_i64(out + 16 * i + 8, value >> 63);
    }
    return highest <= 2 * most;
}

static bergy_status check_decimals(const struct pqr_conversion *conversion, const uint8_t *values,
                                   size_t count, bergy_error *err)
{
    bg_i128 limit = bg_power_of_ten(conversion->target->precision);
    for (size_t i = 0; i < count; i++) {
        bg_i128 value = bg_load_i128(values + 16 * i);
        if (value <= -limit || value >= limit) {
            return misfit(conversion, value, err);
        }
    }
    return BERGY_OK;
}

bergy_status pqr_convert_decimal(const struct pqr_conversion *conversion, struct bg_str bytes,
                                 uint8_t *out, bergy_error *err)
{
    bg_i128 value;
    if (!bg_decimal_from_bytes(bytes, &value)) {
        return bg_fail(err, BERGY_CORRUPT, "a decimal of %zu bytes is not valid", bytes.len);
    }
    bg_store_i128(out, value);
    return check_decimals(conversion, out, 1, err);
}

static bergy_status convert_decimals(const struct pqr_conversion *conversion, const uint8_t *in,
                                     size_t count, uint8_t *out, bergy_error *err)
{
    const struct pqr_element *element = conversion->leaf->element;
    size_t width = conversion->stored_width;
    uint64_t most = (uint64_t)bg_power_of_ten(BG_MIN(conversion->target->precision, 18)) - 1;
    bergy_status rc = BERGY_OK;
    bool surely_fit = false;

    if (conversion->leaf->tick_nanos > 0) {
        for (size_t i = 0; i < count; i++) {
            bg_store_i128(out + 16 * i,
                          (bg_i128)bg_load_i64(in + 8 * i) * conversion->leaf->tick_nanos);
        }
    } else if (element->is_unsigned) {
        for (size_t i = 0; i < count; i++) {
            bg_store_i128(out + 16 * i, bg_load_u64(in + 8 * i));
        }
    } else if (element->physical == PQ_INT32) {
        surely_fit = widen_decimals(PQ_INT32, in, 4, count, most, out);
    } else if (element->physical == PQ_INT64) {
        surely_fit = widen_decimals(PQ_INT64, in, 8, count, most, out);
    } else if (width <= 8) {
        surely_fit = widen_decimals(PQ_FIXED_LEN_BYTE_ARRAY, in, width, count, most, out);
    } else if (width <= 16) {
        for (size_t i = 0; i < count; i++, in += width) {
            bg_store_u64(out + 16 * i, bg_load_u64_be(in + width - 8));
            bg_store_i64(out + 16 * i + 8, (int64_t)bg_load_u64_be(in) >> (128 - 8 * width));
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            BG_TRY(pqr_convert_decimal(conversion, bg_str_of(in + i * width, width), out + 16 * i,
                                       err));
        }
    }
    rc = surely_fit ? BERGY_OK : check_decimals(conversion, out, count, err);
done:
    return rc;
}

bool pqr_stores_narrow_decimals(const struct pqr_conversion *conversion)
{
    const struct pqr_node *leaf = conversion->leaf;
    return leaf->element->physical == PQ_INT64 && !leaf->element->is_unsigned &&
           leaf->tick_nanos == 0;
}

/* Has the sign bit set if a value's magnitude passes `most`. It takes no branch, and vectorises. */
BG_INLINE uint64_t excess(const uint8_t *values, size_t count, uint64_t most)
{
    uint64_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = bg_load_u64(values + 8 * i);
        signs |= (most + value) | (most - value);
    }
    return signs;
}

BG_AVX2 static uint64_t excess_avx2(const uint8_t *values, size_t count, uint64_t most)
{
    return excess(values, count, most);
}

bergy_status pqr_check_narrow_decimals(const struct pqr_conversion *conversion,
                                       const uint8_t *values, size_t count, bergy_error *err)
{
    uint64_t most = (uint64_t)bg_power_of_ten(conversion->target->precision) - 1;
    uint64_t signs = bg_cpu_avx2() ? excess_avx2(values, count, most) : excess(values, count, most);

    for (size_t i = 0; signs >> 63 && i < count; i++) {
        if (excess(values + 8 * i, 1, most) >> 63) {
            return misfit(conversion, bg_load_i64(values + 8 * i), err);
        }
    }
    return BERGY_OK;
}

static void convert_floats(const struct pqr_conversion *conversion, const uint8_t *in, size_t count,
                           uint8_t *out)
{
    if (conversion->stored_width == 4) {
        for (size_t i = 0; i < count; i++) {
            bg_store_f64(out + 8 * i, bg_load_f32(in + 4 * i));
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        float value = bg_half_to_float(bg_load_u16(in + 2 * i));
        if (conversion->target->kind == BERGY_KIND_FLOAT) {
            bg_store_f32(out + 4 * i, value);
        } else {
            bg_store_f64(out + 8 * i, value);
        }
    }
}

/* A table's column of microseconds drops the digits below them, as it does in other engines. */
static bergy_status convert_int96(const struct pqr_conversion *conversion, const uint8_t *in,
                                  size_t count, uint8_t *out, bergy_error *err)
{
    int64_t units = bg_type_units_per_second(conversion->target);
    int64_t units_per_day = units * BG_SECONDS_PER_DAY;
    for (size_t i = 0; i < count; i++, in += INT96_BYTES) {
        int64_t nanos = bg_load_i64(in);
        if (conversion->is_import && units == BG_MICROS && nanos % 1000 != 0) {
            return bg_fail(err, BERGY_INVALID, "a value has nanoseconds, which would be lost in %s",
                           bg_type_label(conversion->target).text);
        }
        bg_i128 julian = (bg_i128)bg_load_i32(in + 8) * units_per_day +
                         (units == BG_NANOS ? nanos : bg_floor_div(nanos, 1000));
        bg_i128 value = julian - (bg_i128)JULIAN_DAY_OF_EPOCH * units_per_day;
        /* Spark's sum wraps for its last 6,000 years, and wrapping back gives what it meant. */
        bool wrapped = units == BG_MICROS && julian == (int64_t)julian;
        if (value != (int64_t)value && !wrapped) {
            return misfit(conversion, value, err);
        }
        bg_store_i64(out + 8 * i, (int64_t)value);
    }
    return BERGY_OK;
}

bergy_status pqr_convert(const struct pqr_conversion *conversion, const uint8_t *in, size_t count,
                         uint8_t *out, bergy_error *err)
{
    switch (conversion->kind) {
    case PQ_AS_LONG:
        return convert_longs(conversion, in, count, out, err);
    case PQ_AS_DECIMAL:
        return convert_decimals(conversion, in, count, out, err);
    case PQ_AS_TIMESTAMP:
        return convert_int96(conversion, in, count, out, err);
    case PQ_AS_FLOAT:
        convert_floats(conversion, in, count, out);
        return BERGY_OK;
    default:
        bg_copy(out, in, count * conversion->stored_width);
        return BERGY_OK;
    }
}

bool pqr_convert_bound(const struct pqr_conversion *conversion, struct bg_str bytes,
                       struct bg_value *out)
{
    const struct bg_type *target = conversion->target;
    uint8_t padded[INT96_BYTES + 8] = { 0 };
    uint8_t value[16];

    *out = (struct bg_value){ .s = bytes };
    if (bytes.data == NULL) {
        return false;
    }
    if (conversion->kind == PQ_AS_BYTES) {
        return target->kind != BERGY_KIND_STRING || bg_utf8_is_valid(bytes);
    }
    if (conversion->kind == PQ_AS_BITS) {
        return bytes.len == 1 && bytes.data[0] <= 1 && bg_value_decode(target, bytes, out);
    }
    if (conversion->stored_width > 0 && bytes.len != conversion->stored_width) {
        return false;
    }
    if (target->rep == BG_REP_FIXED) {
        return true;
    }
    if (target->rep == BG_REP_I128 && conversion->leaf->element->physical >= PQ_BYTE_ARRAY) {
        return bg_decimal_from_bytes(bytes, &out->d);
    }
    memcpy(padded, bytes.data, bytes.len);
    if (pqr_convert(conversion, padded, 1, value, NULL) != BERGY_OK) {
        return false;
    }
    if (target->rep == BG_REP_I128) {
        out->d = bg_load_i128(value);
        return true;
    }
    return bg_value_decode(target, bg_str_of(value, (size_t)target->width), out);
}

bool pqr_convert_back(const struct pqr_conversion *conversion, const struct bg_value *value,
                      struct bg_buf *out)
{
    size_t width = conversion->stored_width;
    enum bg_rep rep = conversion->target->rep;
    int32_t physical = conversion->leaf->element->physical;

    if (rep == BG_REP_BYTES || rep == BG_REP_FIXED) {
        bg_buf_append_str(out, value->s);
        return true;
    }
    if (physical == PQ_INT32 || physical == PQ_INT64) {
        bg_i128 whole = rep == BG_REP_I128 ? value->d : value->i;
        /*
         * A value out of range wraps to another value. At worst, a group with no match is then
         * read.
         */
        uint64_t low = (uint64_t)(whole / conversion->multiplier * conversion->divisor);
        bg_buf_append(out, &low, width);
        return true;
    }
    if (rep == BG_REP_I128 && width > 0 && width <= 16) {
        uint8_t bytes[16];
        bg_decimal_to_bytes(value->d, bytes, sizeof bytes);
        bg_buf_append(out, bytes + sizeof bytes - width, width);
        return true;
    }
    /* Zero has two forms. */
    if ((physical == PQ_FLOAT || physical == PQ_DOUBLE) && value->f != 0) {
        float narrow = (float)value->f;
        bg_buf_append(out, physical == PQ_FLOAT ? (const void *)&narrow : &value->f, width);
        return true;
    }
    return false;
}
