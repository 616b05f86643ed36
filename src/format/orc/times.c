/* Dates and timestamps, from the writer's calendar and zone to those of a table. */
#include "base/calendar.h"
#include "base/number.h"
#include "format/orc/values.h"
#include "schema/type_text.h"

#define EPOCH_SECONDS INT64_C(1420070400) /* The start of 2015. */
#define FIRST_GREGORIAN_DAY (-141427)     /* 15 October 1582. */
#define DAYS_FROM_JULIAN_MARCH_0 719470
#define DAYS_IN_FOUR_YEARS 1461
#define MAX_SECONDS (INT64_C(1) << 50)

/* The day that has the same year, month and day in the Gregorian calendar. */
static int64_t from_julian(int64_t days)
{
    int64_t cycle = bg_floor_div(days + DAYS_FROM_JULIAN_MARCH_0, DAYS_IN_FOUR_YEARS);
    int64_t day = bg_floor_mod(days + DAYS_FROM_JULIAN_MARCH_0, DAYS_IN_FOUR_YEARS);
    int64_t year = BG_MIN(day / 365, 3);
    return bg_date_to_days((struct bg_date){ 4 * cycle + year, 3, 1 }) + day - 365 * year;
}

static bool minds_calendar(const struct orc_plan *plan)
{
    return plan->file->has_julian_days && plan->purpose >= ORC_FOR_IMPORT;
}

/* Other engines convert nothing in a table's files, so such a day must be rewritten to be right. */
static bergy_status mend_day(const struct orc_plan *plan, int64_t *day, bergy_error *err)
{
    if (*day >= FIRST_GREGORIAN_DAY) {
        return BERGY_OK;
    }
    *day = from_julian(*day);
    return plan->purpose == ORC_FOR_LOAD
               ? BERGY_OK
               : bg_fail(
                     err, BERGY_INVALID,
                     "it has a day before 15 October 1582 in the Julian calendar, which readers "
                     "of a table would take for another; append the file instead");
}

bergy_status orc_read_dates(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                            uint8_t *out, bergy_error *err)
{
    const struct bg_type *type = decoder->field->field->type;
    int64_t units_per_day = BG_SECONDS_PER_DAY * bg_type_units_per_second(type);
    int64_t *days = work->ints;
    bergy_status rc;

    BG_TRY(orc_read_ints(&decoder->data, count, &work->codecs, days, err));
    for (size_t i = 0; minds_calendar(decoder->plan) && i < count; i++) {
        BG_TRY(days[i] >= INT32_MIN ? mend_day(decoder->plan, &days[i], err)
                                    : orc_misfit(decoder, err));
    }
    for (size_t i = 0; type->kind != BERGY_KIND_DATE && i < count; i++) {
        if (__builtin_mul_overflow(days[i], units_per_day, &days[i])) {
            return orc_misfit(decoder, err);
        }
    }
    rc = orc_store_ints(decoder, days, count, out, err);
done:
    return rc;
}

/* The low three bits tell how many zeros were left out. Some writers count back from a second. */
static bool unpack_nanos(int64_t stored, int64_t *out)
{
    static const int64_t scales[] = { 1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000 };
    return !__builtin_mul_overflow(stored >> 3, scales[stored & 7], out) && *out > -BG_NANOS &&
           *out < BG_NANOS;
}

/* Turns the stored seconds into those that the writer's clock showed, since 1970. */
static bergy_status find_seconds(const struct orc_decoder *decoder, size_t count, int64_t *seconds,
                                 int64_t *nanos, bergy_error *err)
{
    const struct orc_zone *zone = decoder->zone;
    int64_t epoch =
        EPOCH_SECONDS - orc_zone_offset(zone, EPOCH_SECONDS - orc_zone_offset(zone, EPOCH_SECONDS));
    bool has_changes = zone->changes.len > 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < count; i++) {
        if (!unpack_nanos(nanos[i], &nanos[i]) || seconds[i] < -MAX_SECONDS ||
            seconds[i] > MAX_SECONDS) {
            return orc_misfit(decoder, err);
        }
        seconds[i] += epoch;
        /* Writers divide milliseconds by 1000, which rounds up before 1970. */
        seconds[i] -= seconds[i] < 0 && nanos[i] >= BG_NANOS / BG_MILLIS;
        seconds[i] += has_changes ? orc_zone_offset(zone, seconds[i]) : zone->first_offset;
    }
    for (size_t i = 0; minds_calendar(decoder->plan) && i < count; i++) {
        int64_t day = bg_floor_div(seconds[i], BG_SECONDS_PER_DAY);
        BG_TRY(mend_day(decoder->plan, &day, err));
        seconds[i] = day * BG_SECONDS_PER_DAY + bg_floor_mod(seconds[i], BG_SECONDS_PER_DAY);
    }
done:
    return rc;
}

/* A table's column of microseconds drops the digits below them, as it does in other engines. */
bergy_status orc_read_timestamps(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                                 uint8_t *out, bergy_error *err)
{
    const struct bg_type *type = decoder->field->field->type;
    int64_t units = bg_type_units_per_second(type);
    bool keeps_digits = units == BG_MICROS && decoder->plan->purpose >= ORC_FOR_IMPORT;
    int64_t *nanos = work->more;
    bergy_status rc;

    BG_TRY(orc_read_ints(&decoder->data, count, &work->codecs, work->ints, err));
    BG_TRY(orc_read_ints(&decoder->second, count, &work->codecs, nanos, err));
    BG_TRY(find_seconds(decoder, count, work->ints, nanos, err));
    for (size_t i = 0; i < count; i++) {
        bg_i128 value = (bg_i128)work->ints[i] * units +
                        (units == BG_NANOS ? nanos[i] : bg_floor_div(nanos[i], 1000));
        if (keeps_digits && nanos[i] % 1000 != 0) {
            return bg_fail(err, BERGY_INVALID, "a value has nanoseconds, which would be lost in %s",
                           bg_type_label(type).text);
        }
        if (value != (int64_t)value) {
            return orc_misfit(decoder, err);
        }
        bg_store_i64(out + 8 * i, (int64_t)value);
    }
done:
    return rc;
}
