/* The proleptic Gregorian calendar in UTC, and ISO 8601 text. */
#ifndef BG_CALENDAR_H
#define BG_CALENDAR_H

#include "base/buf.h"

#define BG_SECONDS_PER_DAY INT64_C(86400)
#define BG_MILLIS INT64_C(1000) /* Units in a second. */
#define BG_MICROS INT64_C(1000000)
#define BG_NANOS INT64_C(1000000000)

struct bg_date {
    int64_t year;
    int32_t month; /* From 1. */
    int32_t day;   /* From 1. */
};

bool bg_date_is_valid(struct bg_date date);
int64_t bg_date_to_days(struct bg_date date);
struct bg_date bg_date_from_days(int64_t days);

/* A parsed date, time of day or both. */
struct bg_moment {
    int64_t days;         /* Since 1970-01-01, as written. */
    int64_t nanos_of_day; /* As written. */
    int32_t offset_seconds;
    bool has_date, has_time, has_zone;
};

/*
 * Reads "2024-01-31", "12:30", "12:30:45.123456789" or a date and time joined by 'T' or a space.
 * A time may end in "Z", "UTC", "+01", "+0100" or "+01:00". A year past 9999 or before 0 is signed.
 */
bool bg_parse_moment(struct bg_str text, struct bg_moment *out);

/*
 * Counts units since the epoch, in UTC. False on overflow. `*exact` tells whether the count is the
 * moment itself; if not, it is the last one before it.
 */
bool bg_moment_to_units(const struct bg_moment *moment, int64_t units_per_second, int64_t *out,
                        bool *exact);

void bg_format_date(struct bg_buf *out, int64_t days);

/* "12:30:45", with 3, 6 or 9 more digits, as the unit has, if there is a fraction. */
void bg_format_time(struct bg_buf *out, int64_t units_of_day, int64_t units_per_second);

/* "2024-01-31T12:30:45", likewise. */
void bg_format_timestamp(struct bg_buf *out, int64_t units, int64_t units_per_second);

#endif
