/*
 * A profile sums up the values that a column has had. It decides the column's spelling, and the
 * narrowest type that loses nothing. A whole file's profile has a member for each column.
 */
#ifndef BG_TEXT_PROFILE_H
#define BG_TEXT_PROFILE_H

#include "encoding/json.h"
#include "load/text/names.h"
#include "load/text/numbers.h"
#include "load/text/options.h"

/* Nested objects with more keys than this are data, not columns, and are kept as JSON text. */
#define BG_MAX_STRUCT_KEYS 1000

enum bg_seen {
    BG_SEEN_TEXT = 1 << 0, /* Plain text, which makes the column a string. */
    BG_SEEN_BOOLEAN = 1 << 1,
    BG_SEEN_NUMBER = 1 << 2,
    BG_SEEN_DATE = 1 << 3,
    BG_SEEN_TIME = 1 << 4,
    BG_SEEN_OBJECT = 1 << 5,
    BG_SEEN_ARRAY = 1 << 6,
    BG_SEEN_SHAPE = 1 << 18,
    BG_SEEN_FAMILIES = ((1 << 7) - 1) | BG_SEEN_SHAPE,

    BG_SEEN_NON_FINITE = 1 << 7,
    /* A value such as 01234, which reads as a number or the like but must stay text. */
    BG_SEEN_CODE = 1 << 8,
    /* A value with two readings, such as 1.234 or 01/02/2024. */
    BG_SEEN_AMBIGUOUS = 1 << 9,
    BG_SEEN_COMMA = 1 << 10,
    BG_SEEN_CLOCK = 1 << 11,
    BG_SEEN_ZONE = 1 << 12,
    BG_SEEN_NO_ZONE = 1 << 13,
    BG_SEEN_NANOS = 1 << 14,
    BG_SEEN_FAR_DATE = 1 << 19, /* Beyond what nanoseconds can count. */
    BG_SEEN_NOT_DAY_FIRST = 1 << 15,
    BG_SEEN_NOT_MONTH_FIRST = 1 << 16,
    BG_SEEN_NULL_WORD = 1 << 20,
    /* Text such as "5 kg", which may be meant as a number. The user is told. */
    BG_SEEN_NUMBER_AS_TEXT = 1 << 21,
    /* A label such as "Total". Among numbers or dates, it marks a row that is no data. */
    BG_SEEN_TOTAL = 1 << 17
};

/* The range of a column's numbers, as they read with one of the two decimal marks. */
struct bg_number_range {
    int32_t whole_digits, scale;
    bool is_broken; /* Some number could not be read with this mark. */
    bool has_fraction, has_doubtful, passes_int, passes_long, passes_double;
};

/* A zeroed profile has seen only nulls. */
struct bg_profile {
    uint32_t seen;
    struct bg_number_range by_point, by_comma;
    /* Set by bg_profile_settle, which also moves the chosen mark's range to `by_point`. */
    struct bg_spelling spelling;
    /* The header gave it no name, so it is a column only if it has a value. */
    bool is_unnamed;
    struct bg_header_names keys;
    struct bg_buf members; /* A struct bg_profile for each key. */
    struct bg_profile *element;
};

BG_INLINE struct bg_profile *bg_profile_member(const struct bg_profile *profile, size_t index)
{
    return &BG_BUF_ITEMS(&profile->members, struct bg_profile)[index];
}

BG_INLINE size_t bg_profile_member_count(const struct bg_profile *profile)
{
    return BG_BUF_COUNT(&profile->members, struct bg_profile);
}

/* Finds or adds a member, which is valid until the next is added. */
BG_NODISCARD bergy_status bg_profile_add_member(struct bg_profile *profile, struct bg_str key,
                                                struct bg_profile **out, bergy_error *err);

/* Notes a value that is text, whatever it spells. */
BG_INLINE void bg_profile_add_text(struct bg_profile *profile, struct bg_str text)
{
    profile->seen |= BG_SEEN_TEXT | (bg_resembles_number(text) ? BG_SEEN_NUMBER_AS_TEXT : 0);
}

/* Notes a cell that is not null. */
void bg_profile_add_cell(struct bg_profile *profile, struct bg_str text,
                         const struct bg_text_options *options, struct bg_buf *scratch);

/* Notes a JSON value. Its strings may be dates, but stay apart from its numbers and booleans. */
BG_NODISCARD bergy_status bg_profile_add_json(struct bg_profile *profile,
                                              const struct bg_json *value,
                                              const struct bg_text_options *options,
                                              struct bg_buf *scratch, bergy_error *err);

/* Adds what `other` saw. Keys match loosely if `across_files`. */
BG_NODISCARD bergy_status bg_profile_merge(struct bg_profile *profile,
                                           const struct bg_profile *other, bool across_files,
                                           bergy_error *err);
void bg_profile_dispose(struct bg_profile *profile);

#endif
