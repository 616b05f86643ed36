/* A zone's file lists its past changes, and ends in a rule of POSIX for those to come. */
#include "format/orc/zone.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/number.h"

#define USUAL_FOLDER "/usr/share/zoneinfo"
#define MAX_NAME_BYTES 64
#define MAX_FILE_BYTES (64 * BG_KIB)
#define HOUR 3600
#define YEAR_1900 INT64_C(-2208988800)
/* After so many years the calendar repeats, weekdays and all. */
#define CYCLE_YEARS 400
#define CYCLE_SECONDS (146097 * BG_SECONDS_PER_DAY)
#define MAX_CHANGE_SECONDS (INT64_C(1) << 60)

struct change {
    int64_t at;
    int32_t offset;
};

static const struct change *changes_of(const struct orc_zone *zone, size_t *count)
{
    *count = BG_BUF_COUNT(&zone->changes, struct change);
    return BG_BUF_ITEMS(&zone->changes, const struct change);
}

static int64_t last_change(const struct orc_zone *zone)
{
    size_t count;
    const struct change *changes = changes_of(zone, &count);
    return count > 0 ? changes[count - 1].at : -MAX_CHANGE_SECONDS;
}

static void add_change(struct orc_zone *zone, int64_t at, int32_t offset)
{
    if (at >= last_change(zone) && at < MAX_CHANGE_SECONDS) {
        bg_buf_append(&zone->changes, &(struct change){ at, offset }, sizeof(struct change));
    }
}

static int32_t read_number(struct bg_cursor *in)
{
    int32_t value = 0;
    if (!bg_is_digit(bg_cursor_peek(in))) {
        bg_cursor_fail(in);
    }
    for (int digits = 0; digits < 3 && bg_is_digit(bg_cursor_peek(in)); digits++) {
        value = value * 10 + (bg_cursor_u8(in) - '0');
    }
    return value;
}

/* [+-]hh[:mm[:ss]], in seconds. */
static int32_t read_time(struct bg_cursor *in)
{
    bool is_negative = !bg_cursor_accept(in, '+') && bg_cursor_accept(in, '-');
    int32_t seconds = read_number(in) * HOUR;

    for (int32_t unit = 60; unit > 0 && bg_cursor_accept(in, ':'); unit /= 60) {
        seconds += read_number(in) * unit;
    }
    return is_negative ? -seconds : seconds;
}

static void skip_abbreviation(struct bg_cursor *in)
{
    if (bg_cursor_accept(in, '<')) {
        while (!in->failed && bg_cursor_u8(in) != '>') {
        }
        return;
    }
    while (bg_is_alpha(bg_cursor_peek(in))) {
        in->at++;
    }
}

/* The local time in `year` that ",Mm.w.d[/time]", ",Jn[/time]" or ",n[/time]" names. */
static int64_t read_moment(struct bg_cursor *in, int64_t year)
{
    int64_t days = bg_date_to_days((struct bg_date){ year, 1, 1 });

    bg_cursor_accept(in, ',');
    if (bg_cursor_accept(in, 'M')) {
        int32_t month = (read_number(in) + 11) % 12 + 1;
        int32_t week = bg_cursor_accept(in, '.') ? read_number(in) : 1;
        int32_t weekday = bg_cursor_accept(in, '.') ? read_number(in) : 0;
        days = bg_date_to_days((struct bg_date){ year, month, 1 });
        days += bg_floor_mod(weekday - (days + 4), 7) + 7 * (week - 1); /* Day 0 is a Thursday. */
        days -= bg_date_from_days(days).month != month ? 7 : 0;
    } else if (bg_cursor_accept(in, 'J')) {
        int32_t day = read_number(in);
        days += day - 1 + (day >= 60 && bg_date_is_valid((struct bg_date){ year, 2, 29 }));
    } else {
        days += read_number(in);
    }
    return days * BG_SECONDS_PER_DAY + (bg_cursor_accept(in, '/') ? read_time(in) : 2 * HOUR);
}

/* Lists a whole cycle of the changes that a rule such as CET-1CEST,M3.5.0,M10.5.0/3 makes. */
static bool follow_rule(struct orc_zone *zone, struct bg_cursor in)
{
    skip_abbreviation(&in);
    int32_t standard = zone->standard_offset = -read_time(&in);
    if (bg_cursor_left(&in) == 0) {
        return !in.failed;
    }
    skip_abbreviation(&in);
    int32_t summer = bg_cursor_peek(&in) == ',' ? standard + HOUR : -read_time(&in);
    int64_t first = bg_date_from_days(BG_MAX(last_change(zone), 0) / BG_SECONDS_PER_DAY).year;
    zone->standard_offset = BG_MIN(standard, summer);
    zone->repeats = true;
    for (int64_t year = first; year <= first + CYCLE_YEARS + 1; year++) {
        struct bg_cursor moments = in;
        int64_t start = read_moment(&moments, year) - standard;
        int64_t end = read_moment(&moments, year) - summer;
        if (moments.failed) {
            return false;
        }
        add_change(zone, BG_MIN(start, end), start < end ? summer : standard);
        add_change(zone, BG_MAX(start, end), start < end ? standard : summer);
    }
    return true;
}

struct block {
    struct bg_str times, kinds, types;
};

/* A header, and the data that it counts. */
static struct block read_block(struct bg_cursor *in, size_t time_bytes)
{
    enum {
        UTC_FLAGS,
        STANDARD_FLAGS,
        LEAPS,
        TIMES,
        TYPES,
        LETTERS,
        COUNTS
    };
    bool is_zone = bg_str_starts_with(bg_cursor_take(in, 20), bg_str_c("TZif"));
    uint64_t counts[COUNTS];
    struct block block;

    for (size_t i = 0; i < COUNTS; i++) {
        counts[i] = __builtin_bswap32(bg_cursor_u32(in));
    }
    block.times = bg_cursor_take(in, counts[TIMES] * time_bytes);
    block.kinds = bg_cursor_take(in, counts[TIMES]);
    block.types = bg_cursor_take(in, counts[TYPES] * 6);
    bg_cursor_take(in, counts[LETTERS] + counts[LEAPS] * (time_bytes + 4) + counts[STANDARD_FLAGS] +
                           counts[UTC_FLAGS]);
    if (!is_zone || counts[TYPES] == 0) {
        bg_cursor_fail(in);
    }
    return block;
}

static bool parse_file(struct orc_zone *zone, struct bg_str bytes)
{
    struct bg_cursor in = bg_cursor_of(bytes);

    read_block(&in, 4); /* The same, for readers with 32 bits. */
    struct block block = read_block(&in, 8);
    if (in.failed) {
        return false;
    }
    zone->first_offset = zone->standard_offset = (int32_t)bg_load_u32_be(block.types.data);
    for (size_t i = 0; i < block.kinds.len; i++) {
        size_t at = (size_t)block.kinds.data[i] * 6;
        if (at >= block.types.len) {
            return false;
        }
        zone->standard_offset = (int32_t)bg_load_u32_be(block.types.data + at);
        add_change(zone, (int64_t)bg_load_u64_be(block.times.data + 8 * i), zone->standard_offset);
    }
    struct bg_str rule = bg_str_trim(bg_cursor_rest(&in));
    return rule.len == 0 || follow_rule(zone, bg_cursor_of(rule));
}

/* The name comes from a file, so it must not lead out of the folder. */
static bool is_plain_name(struct bg_str name)
{
    bool is_plain = name.len <= MAX_NAME_BYTES;
    for (size_t i = 0; is_plain && i < name.len; i++) {
        int c = name.data[i];
        is_plain = bg_is_alpha(c) || bg_is_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
    }
    return is_plain;
}

static bergy_status load_file(struct bg_str name, struct orc_zone *out, bergy_error *err)
{
    const char *folder = getenv("TZDIR");
    struct bg_buf text = { 0 };
    bergy_status rc;

    folder = folder != NULL && folder[0] != '\0' ? folder : USUAL_FOLDER;
    bg_buf_printf(&text, "%s/%.*s", folder, BG_STR_ARG(name));
    FILE *file = is_plain_name(name) ? fopen(bg_buf_text(&text), "rbe") : NULL;
    BG_TRY(bg_buf_resize(&text, MAX_FILE_BYTES, err));
    text.len = file != NULL ? fread(text.data, 1, MAX_FILE_BYTES, file) : 0;
    if (!parse_file(out, bg_buf_view(&text))) {
        BG_TRY(bg_fail(err, BERGY_UNSUPPORTED,
                       "its timestamps were written in the time zone '%.*s', which is not in %s: "
                       "install tzdata, or set TZDIR to a folder that has it",
                       is_plain_name(name) ? (int)name.len : 1,
                       is_plain_name(name) ? (const char *)name.data : "?", folder));
    }
    rc = bg_buf_status(&out->changes, err);
done:
    if (file != NULL) {
        (void)fclose(file);
    }
    bg_buf_dispose(&text);
    return rc;
}

/* Java has short names of its own for some zones, and stores the one that it was started with. */
static struct bg_str full_name(struct bg_str name)
{
    static const char *const names[][2] = { { "ACT", "Australia/Darwin" },
                                            { "AET", "Australia/Sydney" },
                                            { "AGT", "America/Argentina/Buenos_Aires" },
                                            { "ART", "Africa/Cairo" },
                                            { "AST", "America/Anchorage" },
                                            { "BET", "America/Sao_Paulo" },
                                            { "BST", "Asia/Dhaka" },
                                            { "CAT", "Africa/Maputo" },
                                            { "CNT", "America/St_Johns" },
                                            { "CST", "America/Chicago" },
                                            { "CTT", "Asia/Shanghai" },
                                            { "EAT", "Africa/Nairobi" },
                                            { "ECT", "Europe/Paris" },
                                            { "IET", "America/Indiana/Indianapolis" },
                                            { "IST", "Asia/Kolkata" },
                                            { "JST", "Asia/Tokyo" },
                                            { "MIT", "Pacific/Apia" },
                                            { "NET", "Asia/Yerevan" },
                                            { "NST", "Pacific/Auckland" },
                                            { "PLT", "Asia/Karachi" },
                                            { "PNT", "America/Phoenix" },
                                            { "PRT", "America/Puerto_Rico" },
                                            { "PST", "America/Los_Angeles" },
                                            { "SST", "Pacific/Guadalcanal" },
                                            { "VST", "Asia/Ho_Chi_Minh" } };

    for (size_t i = 0; i < BG_COUNT(names); i++) {
        if (bg_str_is(name, names[i][0])) {
            return bg_str_c(names[i][1]);
        }
    }
    return name;
}

bool orc_zone_is_utc(struct bg_str name)
{
    return name.len == 0 || bg_has_word("UTC GMT Z Etc/UTC Etc/GMT", name);
}

bergy_status orc_zone_load(struct bg_str name, bool is_javas, struct orc_zone *out,
                           bergy_error *err)
{
    bool has_prefix =
        bg_str_starts_with(name, bg_str_c("GMT")) || bg_str_starts_with(name, bg_str_c("UTC"));
    struct bg_cursor in = bg_cursor_of(bg_str_from(name, has_prefix ? 3 : 0));

    *out = (struct orc_zone){ .is_javas = is_javas };
    if (orc_zone_is_utc(name)) {
        return BERGY_OK;
    }
    out->first_offset = out->standard_offset = read_time(&in);
    return !in.failed && bg_cursor_left(&in) == 0 ? BERGY_OK : load_file(full_name(name), out, err);
}

int32_t orc_zone_offset(const struct orc_zone *zone, int64_t instant)
{
    size_t count;
    const struct change *at = changes_of(zone, &count);

    if (zone->is_javas && instant < YEAR_1900) {
        return zone->standard_offset;
    }
    if (count == 0 || instant < at->at) {
        return zone->first_offset;
    }
    int64_t last = at[count - 1].at;
    if (zone->repeats && instant > last) {
        instant = last - CYCLE_SECONDS + (instant - last) % CYCLE_SECONDS;
    }
    for (; count > 1; count -= count / 2) {
        at += at[count / 2].at <= instant ? count / 2 : 0;
    }
    return at->offset;
}
