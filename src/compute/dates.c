/* The functions of dates and times, and intervals. All of them work in UTC. */
#include "base/calendar.h"
#include "base/invariant.h"
#include "base/number.h"
#include "compute/kernel.h"
#include "compute/operations.h"
#include "compute/types.h"

#define MICROS_PER_DAY (BG_SECONDS_PER_DAY * BG_MICROS)
#define THURSDAY 3 /* 1970-01-01, counting from Monday. */

/* No timestamp survives a longer shift, and one this long overflows none of the arithmetic. */
#define MAX_MONTHS 12000000

enum unit {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    /* Only in intervals. */
    MILLISECOND,
    MICROSECOND,
    /* Only as parts of a date. */
    DAY_OF_WEEK,
    DAY_OF_YEAR,
    EPOCH,
    NO_UNIT
};

static const struct {
    const char *names;
    int64_t months, micros;
} units[] = {
    [YEAR] = { "year years", 12, 0 },
    [QUARTER] = { "quarter quarters", 3, 0 },
    [MONTH] = { "month months", 1, 0 },
    [WEEK] = { "week weeks", 0, 7 * MICROS_PER_DAY },
    [DAY] = { "day days", 0, MICROS_PER_DAY },
    [HOUR] = { "hour hours", 0, 3600 * BG_MICROS },
    [MINUTE] = { "minute minutes", 0, 60 * BG_MICROS },
    [SECOND] = { "second seconds", 0, BG_MICROS },
    [MILLISECOND] = { "millisecond milliseconds", 0, 1000 },
    [MICROSECOND] = { "microsecond microseconds", 0, 1 },
    [DAY_OF_WEEK] = { "dow dayofweek", 0, 0 },
    [DAY_OF_YEAR] = { "doy dayofyear", 0, 0 },
    [EPOCH] = { "epoch", 0, 0 },
};

static enum unit find_unit(struct bg_str name)
{
    enum unit unit = YEAR;
    while (unit < NO_UNIT && !bg_has_word(units[unit].names, name)) {
        unit++;
    }
    return unit;
}

static int64_t monday_of(int64_t days)
{
    return days - bg_floor_mod(days + THURSDAY, 7);
}

static int64_t days_into_year(int64_t days)
{
    return days - bg_date_to_days((struct bg_date){ bg_date_from_days(days).year, 1, 1 });
}

BG_INLINE int64_t part_of(enum unit unit, int64_t days, int64_t seconds)
{
    switch (unit) {
    case YEAR:
        return bg_date_from_days(days).year;
    case QUARTER:
        return (bg_date_from_days(days).month + 2) / 3;
    case MONTH:
        return bg_date_from_days(days).month;
    case WEEK:
        /* In ISO 8601, a week belongs to the year that its Thursday lies in. */
        return days_into_year(monday_of(days) + THURSDAY) / 7 + 1;
    case DAY:
        return bg_date_from_days(days).day;
    case HOUR:
        return seconds / 3600;
    case MINUTE:
        return seconds / 60 % 60;
    case SECOND:
        return seconds % 60;
    case DAY_OF_WEEK:
        return (days - monday_of(days) + 1) % 7;
    default:
        return days_into_year(days) + 1;
    }
}

static bergy_status extract(const struct bg_formula *f, const struct bg_column *args,
                            struct bg_column *out, bergy_error *err)
{
    int64_t per_day = bg_type_units_per_day(args->type);
    int64_t per_second = bg_type_shown_units(args->type);

    (void)err;
    for (size_t row = 0; row < out->length; row++) {
        int64_t value = bg_long_at(args, row);
        if (f->variant != EPOCH) {
            bg_exact_put(out, BG_REP_I64, row,
                         part_of((enum unit)f->variant, bg_floor_div(value, per_day),
                                 bg_floor_mod(value, per_day) / per_second));
        } else if (per_day == 1) {
            bg_real_put(out, BG_REP_F64, row, (double)(value * BG_SECONDS_PER_DAY));
        } else {
            bg_real_put(out, BG_REP_F64, row, (double)value / (double)per_second);
        }
    }
    return BERGY_OK;
}

static int64_t first_day_of(enum unit unit, int64_t days)
{
    if (unit >= WEEK) {
        return unit == WEEK ? monday_of(days) : days;
    }
    struct bg_date date = bg_date_from_days(days);
    date.month -= (date.month - 1) % (int32_t)units[unit].months;
    date.day = 1;
    return bg_date_to_days(date);
}

/* The result is in microseconds, whatever the argument's unit. */
static bergy_status truncate_times(const struct bg_formula *f, const struct bg_column *args,
                                   struct bg_column *out, bergy_error *err)
{
    enum unit unit = (enum unit)f->variant;
    int64_t per_day = bg_type_units_per_day(args->type);
    int64_t per_second = bg_type_shown_units(args->type);

    for (size_t row = 0; row < out->length; row++) {
        int64_t value = bg_column_is_null(out, row) ? 0 : bg_long_at(args, row);
        int64_t micros = unit > DAY ? bg_floor_mod(value, per_day) / per_second * BG_MICROS : 0;
        bg_i128 result = (bg_i128)first_day_of(unit, bg_floor_div(value, per_day)) * MICROS_PER_DAY;
        result += unit > DAY ? micros - micros % units[unit].micros : 0;
        if (result != (int64_t)result) {
            return bg_fail_overflow("date_trunc", args, 1, row, out, err);
        }
        bg_exact_put(out, BG_REP_I64, row, result);
    }
    return BERGY_OK;
}

/* A day that the new month lacks becomes its last. */
static int64_t add_months(int64_t days, int64_t months)
{
    struct bg_date date = bg_date_from_days(days);
    int64_t count = date.year * 12 + date.month - 1 + months;
    date.year = bg_floor_div(count, 12);
    date.month = (int32_t)bg_floor_mod(count, 12) + 1;
    while (date.day > 28 && !bg_date_is_valid(date)) {
        date.day--;
    }
    return bg_date_to_days(date);
}

BG_INLINE bool shift_value(const struct bg_formula *f, int64_t value, int64_t times, int64_t *out)
{
    int64_t per_day = bg_type_units_per_day(f->type);
    bg_i128 months = (bg_i128)f->parameters[0] * times;
    bg_i128 micros = (bg_i128)f->parameters[1] * times;
    bg_i128 result = value;

    if (months > MAX_MONTHS || months < -MAX_MONTHS || micros != (int64_t)micros) {
        return false;
    }
    result += micros * (per_day / MICROS_PER_DAY);
    if (months != 0) {
        /* The months come first, except that DuckDB goes back from a time with a zone in reverse.
         */
        bool is_reversed = bg_type_has_zone(f->type) && (months < 0 || micros < 0);
        int64_t days = bg_floor_div(is_reversed ? (int64_t)result : value, per_day);
        result += (bg_i128)(add_months(days, (int64_t)months) - days) * per_day;
    }
    result = bg_type_is_time_of_day(f->type) ? (result % per_day + per_day) % per_day : result;
    *out = (int64_t)result;
    return result == *out;
}

static bergy_status shift(const struct bg_formula *f, const struct bg_column *args,
                          struct bg_column *out, bergy_error *err)
{
    for (size_t row = 0; row < out->length; row++) {
        int64_t result = 0;
        if (!bg_column_is_null(out, row) &&
            !shift_value(f, bg_long_at(&args[0], row), bg_long_at(&args[1], row), &result)) {
            return bg_fail_overflow("+ INTERVAL", args, 2, row, out, err);
        }
        bg_exact_put(out, BG_REP_I64, row, result);
    }
    return BERGY_OK;
}

/* The unit that the call's first argument names, if it is constant text. */
static enum unit given_unit(const struct bg_formula_call *call)
{
    const struct bg_formula *name = call->args[0];
    return bg_formula_is_known(name) && name->type->kind == BERGY_KIND_STRING
               ? find_unit(name->value.s)
               : NO_UNIT;
}

/* Binds a kernel of the call's last argument. */
static bergy_status bind_with_unit(const struct bg_formula_call *call, enum unit unit,
                                   bg_kernel kernel, const struct bg_type *type,
                                   const struct bg_formula **out)
{
    const struct bg_formula *time = call->args[call->count - 1];
    struct bg_formula_call last = { call->builder, call->name, (int)unit, &time, 1 };
    bool suits_clock = kernel == extract && ((unit >= HOUR && unit <= SECOND) || unit == EPOCH);
    bergy_status rc = BERGY_OK;

    if (bg_type_is_unknown(time->type)) {
        rc = bg_call_coerce(&last, bg_type_of(BERGY_KIND_TIMESTAMP));
    } else if (!(suits_clock ? bg_type_is_temporal(time->type) : bg_type_is_moment(time->type))) {
        return bg_call_refuse(&last, "a date or a timestamp");
    }
    return rc == BERGY_OK ? bg_formula_new(call->builder, bg_call_node(&last, kernel, type), out)
                          : rc;
}

bergy_status bg_bind_date_part(const struct bg_formula_call *call, const struct bg_formula **out)
{
    enum unit unit = call->count == 1 ? find_unit(bg_str_c(call->name)) : given_unit(call);
    if (unit == NO_UNIT || unit == MILLISECOND || unit == MICROSECOND) {
        return bg_fail(call->builder->err, BERGY_INVALID,
                       "the parts of a date are year, quarter, month, week, day, hour, minute, "
                       "second, dow, doy and epoch");
    }
    return bind_with_unit(call, unit, extract,
                          bg_type_of(unit == EPOCH ? BERGY_KIND_DOUBLE : BERGY_KIND_LONG), out);
}

bergy_status bg_bind_date_trunc(const struct bg_formula_call *call, const struct bg_formula **out)
{
    enum unit unit = given_unit(call);
    if (unit > SECOND) {
        return bg_fail(call->builder->err, BERGY_INVALID,
                       "date_trunc takes 'year', 'quarter', 'month', 'week', 'day', 'hour', "
                       "'minute' or 'second', and then a date or a timestamp");
    }
    return bind_with_unit(call, unit, truncate_times,
                          bg_type_timestamp(bg_type_shows_zone(call->args[1]->type), false), out);
}

/* Takes the next run of letters, or of anything else but spaces. */
static struct bg_str take_word(struct bg_str *text, bool of_letters)
{
    struct bg_str word = bg_str_trim(*text);
    size_t len = 0;
    while (len < word.len && !bg_is_space(word.data[len]) &&
           bg_is_alpha(word.data[len]) == of_letters) {
        len++;
    }
    *text = bg_str_from(word, len);
    return bg_str_of(word.data, len);
}

/* Reads text such as "1 day -2 hours". */
static bool parse_interval(struct bg_str text, const char *default_unit, struct bg_interval *out)
{
    bg_i128 months = 0;
    bg_i128 micros = 0;
    do {
        int64_t count = 0;
        bool has_count = bg_parse_int(take_word(&text, false), &count);
        struct bg_str name = take_word(&text, true);
        enum unit unit = find_unit(name.len > 0 ? name : bg_str_c(default_unit));
        if (!has_count || unit > MICROSECOND || (name.len > 0 && default_unit[0] != '\0')) {
            return false;
        }
        months += (bg_i128)count * units[unit].months;
        micros += (bg_i128)count * units[unit].micros;
        if (months > INT32_MAX || months < -INT32_MAX || micros > INT64_MAX ||
            micros < -INT64_MAX) {
            return false;
        }
    } while (text.len > 0);
    out->months = (int64_t)months;
    out->micros = (int64_t)micros;
    return true;
}

bergy_status bg_bind_interval(const struct bg_builder *b, const struct bg_formula *amount,
                              const char *unit, struct bg_interval *out)
{
    if (!amount->is_text_literal) {
        enum unit found = find_unit(bg_str_c(unit));
        BG_ASSERT(found <= MICROSECOND);
        *out = (struct bg_interval){ units[found].months, units[found].micros, amount };
        return BERGY_OK;
    }
    if (!parse_interval(amount->value.s, unit, out)) {
        return bg_fail(b->err, BERGY_INVALID,
                       "'%.*s' is not an interval of whole units, such as '1 day 2 hours'",
                       BG_STR_ARG(amount->value.s));
    }
    return bg_formula_constant(b, bg_type_of(BERGY_KIND_LONG), (struct bg_value){ .i = 1 },
                               &out->times);
}

bergy_status bg_bind_shift(const struct bg_builder *b, const struct bg_formula *time,
                           struct bg_interval interval, const struct bg_formula **out)
{
    const struct bg_formula *args[] = { time, interval.times };
    const struct bg_type *type = bg_type_undeclared(time->type);
    bergy_status rc;

    if (type->kind == BERGY_KIND_DATE || bg_type_is_unknown(type)) {
        type = bg_type_of(BERGY_KIND_TIMESTAMP);
    }
    if (!bg_type_is_temporal(type)) {
        return bg_call_refuse(&(struct bg_formula_call){ b, "adding an INTERVAL", 0, args, 1 },
                              "a date, a time or a timestamp");
    }
    if (!bg_type_is_integer(args[1]->type) && !bg_type_is_unknown(args[1]->type)) {
        return bg_call_refuse(&(struct bg_formula_call){ b, "INTERVAL", 0, args + 1, 1 },
                              "a whole number");
    }
    BG_TRY(bg_formula_coerce(b, type, &args[0]));
    BG_TRY(bg_formula_coerce(b, bg_type_of(BERGY_KIND_LONG), &args[1]));
    struct bg_formula node =
        bg_call_node(&(struct bg_formula_call){ b, "", 0, args, 2 }, shift, type);
    node.parameters[0] = interval.months;
    node.parameters[1] = interval.micros;
    BG_TRY(bg_formula_new(b, node, out));
done:
    return rc;
}
