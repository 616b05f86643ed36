/* Converting single values as DuckDB does, down to the way that each pair of types rounds. */
#include "compute/convert_scalars.h"

#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "compute/kernel.h"
#include "compute/types.h"
#include "expr/fit.h"
#include "schema/declared.h"
#include "schema/type_text.h"

enum method {
    IMPOSSIBLE,
    SAME,
    EXACT_TO_EXACT,
    EXACT_TO_REAL,
    REAL_TO_EXACT,
    REAL_TO_REAL,
    TIME_TO_TIME,
    FROM_TEXT,
    TO_TEXT
};

struct conversion {
    const struct bg_column *from;
    struct bg_column *out;
    bg_i128 least, greatest; /* Of the result, if it is exact. */
};

/* Converts one row that is not null. False if its value has no counterpart. */
typedef bool (*row_converter)(const struct conversion *c, size_t row);

static bool is_numeric(const struct bg_type *type)
{
    return bg_type_is_number(type) || type->kind == BERGY_KIND_BOOLEAN;
}

static enum method number_method(const struct bg_type *from, const struct bg_type *to)
{
    if (from->kind == to->kind && from->scale == to->scale && from->precision <= to->precision) {
        return SAME;
    }
    if (bg_type_is_float(from)) {
        return bg_type_is_float(to) ? REAL_TO_REAL : REAL_TO_EXACT;
    }
    return bg_type_is_float(to) ? EXACT_TO_REAL : EXACT_TO_EXACT;
}

static enum method method_of(const struct bg_type *from, const struct bg_type *to)
{
    if (is_numeric(from) && is_numeric(to)) {
        return number_method(from, to);
    }
    if (bg_type_is_temporal(from) && bg_type_is_temporal(to)) {
        if (bg_type_is_moment(from) != bg_type_is_moment(to)) {
            bool is_timestamp = bg_type_is_moment(from) && from->kind != BERGY_KIND_DATE;
            return is_timestamp ? TIME_TO_TIME : IMPOSSIBLE;
        }
        return bg_type_units_per_day(from) == bg_type_units_per_day(to) ? SAME : TIME_TO_TIME;
    }
    if (from->kind == BERGY_KIND_STRING && (is_numeric(to) || bg_type_is_temporal(to))) {
        return FROM_TEXT;
    }
    bool has_text = is_numeric(from) || bg_type_is_temporal(from) || bg_type_is_geo(from);
    return has_text && to->kind == BERGY_KIND_STRING ? TO_TEXT : IMPOSSIBLE;
}

bool bg_converts_scalars(const struct bg_type *from, const struct bg_type *to)
{
    return method_of(from, to) != IMPOSSIBLE;
}

BG_INLINE bool put_exact(const struct conversion *c, size_t row, bg_i128 value)
{
    bg_exact_put(c->out, c->out->type->rep, row, value);
    return c->out->type->rep == BG_REP_BOOL || (value >= c->least && value <= c->greatest);
}

BG_INLINE bool put_scaled(const struct conversion *c, size_t row, bg_i128 value, int32_t scale)
{
    const struct bg_type *to = c->out->type;
    return (scale == to->scale || to->rep == BG_REP_BOOL ||
            bg_decimal_round(&value, scale, to->scale)) &&
           put_exact(c, row, value);
}

BG_INLINE bool exact_to_exact(const struct conversion *c, size_t row)
{
    const struct bg_type *from = c->from->type;
    return put_scaled(c, row, bg_exact_at(c->from, from->rep, row), from->scale);
}

/* A decimal that the float cannot hold as an integer is converted in two parts, to keep digits. */
BG_INLINE bool exact_to_real(const struct conversion *c, size_t row)
{
    const struct bg_type *from = c->from->type;
    bool is_single = c->out->type->rep == BG_REP_F32;
    bg_i128 value = bg_exact_at(c->from, from->rep, row);
    bg_i128 unit = from->scale > 0 ? bg_power_of_ten(from->scale) : 1;
    bg_i128 limit = (bg_i128)1 << (is_single ? 24 : 53);
    bg_i128 whole = value > limit || value < -limit ? value / unit : 0;

    value -= whole * unit;
    if (is_single) {
        bg_real_put(c->out, BG_REP_F32, row, (float)whole + (float)value / (float)unit);
    } else {
        bg_real_put(c->out, BG_REP_F64, row, (double)whole + (double)value / (double)unit);
    }
    return true;
}

/* Halves go to the even integer, but away from zero in a decimal. */
BG_INLINE bool real_to_exact(const struct conversion *c, size_t row)
{
    const struct bg_type *to = c->out->type;
    double value = bg_real_at(c->from, c->from->type->rep, row);
    if (to->rep == BG_REP_BOOL) {
        return put_exact(c, row, value != 0);
    }
    value = to->kind == BERGY_KIND_DECIMAL ? round(value * (double)bg_power_of_ten(to->scale))
                                           : nearbyint(value);
    return fabs(value) < 0x1p127 && put_exact(c, row, (bg_i128)value);
}

BG_INLINE bool real_to_real(const struct conversion *c, size_t row)
{
    double value = bg_real_at(c->from, c->from->type->rep, row);
    bg_real_put(c->out, c->out->type->rep, row, value);
    return !isfinite(value) || isfinite(bg_real_at(c->out, c->out->type->rep, row));
}

/* A date drops the time of day. Any other coarser unit rounds, with halves away from zero. */
BG_INLINE bool time_to_time(const struct conversion *c, size_t row)
{
    const struct bg_type *to = c->out->type;
    int64_t have = bg_type_units_per_day(c->from->type);
    int64_t want = bg_type_units_per_day(to);
    bg_i128 value = bg_long_at(c->from, row);

    if (want >= have) {
        value *= want / have;
    } else if (to->kind == BERGY_KIND_DATE) {
        value = bg_floor_div((int64_t)value, have);
    } else {
        int64_t per = have / want;
        value = (value + (value < 0 ? -per : per) / 2) / per;
    }
    return put_exact(c, row, bg_type_is_time_of_day(to) ? (value % want + want) % want : value);
}

/* A type with no zone takes the time as it is written, whatever offset follows. */
static bool parse_moment(const struct conversion *c, size_t row, struct bg_str text)
{
    const struct bg_type *to = c->out->type;
    struct bg_moment moment;
    int64_t value;
    bool is_exact;

    if (!bg_parse_moment(text, &moment) ||
        !(bg_type_is_moment(to) ? moment.has_date : moment.has_time)) {
        return false;
    }
    if (to->kind == BERGY_KIND_DATE) {
        return put_exact(c, row, moment.days);
    }
    moment.days = bg_type_is_moment(to) ? moment.days : 0;
    moment.offset_seconds = bg_type_shows_zone(to) ? moment.offset_seconds : 0;
    return bg_moment_to_value(&moment, to, &value, &is_exact) && put_exact(c, row, value);
}

static bool from_text(const struct conversion *c, size_t row)
{
    const struct bg_type *to = c->out->type;
    struct bg_str text = bg_str_trim(bg_column_str(c->from, row));
    float single = 0;
    double real = 0;
    bg_i128 unscaled;
    int32_t scale;

    if (bg_type_is_temporal(to)) {
        return parse_moment(c, row, text);
    }
    if (to->kind == BERGY_KIND_BOOLEAN) {
        bool is_true = bg_has_word("true t yes y 1", text);
        return (is_true || bg_has_word("false f no n 0", text)) && put_exact(c, row, is_true);
    }
    if (!bg_type_is_float(to)) {
        return bg_parse_decimal(text, &unscaled, &scale) && put_scaled(c, row, unscaled, scale);
    }
    bool is_single = to->kind == BERGY_KIND_FLOAT;
    bool parsed = is_single ? bg_parse_float(text, &single) : bg_parse_double(text, &real);
    bg_real_put(c->out, to->rep, row, is_single ? single : real);
    return parsed;
}

/* "2026-01-31 09:30:00.5+00", where Iceberg's form is "2026-01-31T09:30:00.500000+00:00". */
static void format_clock(struct bg_buf *out, const struct bg_type *type, int64_t value)
{
    int64_t units = bg_type_shown_units(type);
    int64_t per_day = bg_type_units_per_day(type);

    if (bg_type_is_moment(type)) {
        bg_format_date(out, bg_floor_div(value, per_day));
        bg_buf_append_byte(out, ' ');
    }
    bg_format_time(out, bg_floor_mod(value, per_day), units);
    while (value % units != 0 && out->failure == BERGY_OK && out->data[out->len - 1] == '0') {
        out->len--;
    }
    bg_buf_append_text(out, bg_type_shows_zone(type) ? "+00" : "");
}

/* A type that has no digit before its point gets no zero there: ".50". */
static void format_decimal(struct bg_buf *out, const struct bg_type *type, bg_i128 unscaled)
{
    size_t zero = out->len + (unscaled < 0);
    bg_format_decimal(out, unscaled, type->scale);
    if (type->precision == type->scale && out->failure == BERGY_OK) {
        memmove(out->data + zero, out->data + zero + 1, --out->len - zero);
    }
}

static void to_text(const void *context, const struct bg_column *from, size_t row,
                    struct bg_buf *out)
{
    const struct bg_type *type = from->type;
    struct bg_value value = bg_column_value(from, row);

    (void)context;
    if (bg_type_is_float(type) && !isfinite(value.f)) {
        bg_buf_append_text(out, value.f < 0 ? "-" : "");
        bg_buf_append_text(out, isnan(value.f) ? "nan" : "inf");
    } else if (bg_type_is_temporal(type) && type->kind != BERGY_KIND_DATE) {
        format_clock(out, type, value.i);
    } else if (type->kind == BERGY_KIND_DECIMAL) {
        format_decimal(out, type, value.d);
    } else {
        bg_value_format(out, type, &value);
    }
}

static bergy_status refuse(const struct conversion *c, size_t row, bergy_error *err)
{
    struct bg_buf text = { 0 };
    struct bg_value value = bg_column_value(c->from, row);
    bool is_text = c->from->type->kind == BERGY_KIND_STRING;
    bergy_status rc;

    bg_value_format(&text, c->from->type, &value);
    BG_TRY(bg_buf_status(&text, err));
    rc = bg_fail(err, BERGY_INVALID,
                 is_text ? "'%.*s' is not a valid %s" : "%.*s does not fit the type %s",
                 BG_STR_ARG(bg_buf_view(&text)), bg_type_label(c->out->type).text);
done:
    bg_buf_dispose(&text);
    return rc;
}

/* `valid` is NULL, or has a set bit for each row, which is cleared where the row fails. */
BG_INLINE bergy_status convert_rows(row_converter convert, const struct conversion *c,
                                    uint8_t *valid, bergy_error *err)
{
    for (size_t row = 0; row < c->from->length; row++) {
        if (bg_column_is_null(c->from, row) || convert(c, row)) {
            continue;
        }
        if (valid == NULL) {
            return refuse(c, row, err);
        }
        bg_bit_put(valid, row, false);
    }
    return BERGY_OK;
}

static bergy_status run(enum method method, const struct conversion *c, uint8_t *valid,
                        bergy_error *err)
{
    switch (method) {
    case EXACT_TO_EXACT:
        return convert_rows(exact_to_exact, c, valid, err);
    case EXACT_TO_REAL:
        return convert_rows(exact_to_real, c, valid, err);
    case REAL_TO_EXACT:
        return convert_rows(real_to_exact, c, valid, err);
    case REAL_TO_REAL:
        return convert_rows(real_to_real, c, valid, err);
    case TIME_TO_TIME:
        return convert_rows(time_to_time, c, valid, err);
    case FROM_TEXT:
        return convert_rows(from_text, c, valid, err);
    default:
        return bg_make_texts(to_text, NULL, c->from, c->out, err);
    }
}

bergy_status bg_convert_scalars(struct bg_column *column, const struct bg_type *to, bool is_try,
                                bergy_error *err)
{
    enum method method = method_of(column->type, to);
    struct bg_column out = { 0 };
    struct bg_buf valid = { 0 };
    struct conversion conversion = { .from = column, .out = &out };
    bergy_status rc;

    if (method == SAME) {
        column->type = to;
        return BERGY_OK;
    }
    bg_type_range(to, &conversion.least, &conversion.greatest);
    if (is_try) {
        bg_buf_append_repeated(&valid, 0xFF, bg_bits_bytes(column->length));
    }
    BG_TRY(bg_buf_status(&valid, err));
    BG_TRY(bg_result_start(to, column->length, column, 1, &out, err));
    BG_TRY(run(method, &conversion, valid.data, err));
    BG_TRY(is_try ? bg_column_mask(&out, valid.data, err) : BERGY_OK);
    bg_column_dispose(column);
    *column = bg_column_move(&out);
done:
    bg_column_dispose(&out);
    bg_buf_dispose(&valid);
    return rc;
}
