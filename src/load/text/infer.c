/* Choosing each column's decimal mark, date order and type from its profile. */
#include "load/text/infer.h"

#define BOTH_ORDERS_BROKEN (BG_SEEN_NOT_DAY_FIRST | BG_SEEN_NOT_MONTH_FIRST)

/* The decimal marks and date orders that values prove: 1.5 a point, and 31/01/2024 day first. */
struct evidence {
    bool point, comma, day_first, month_first;
};

struct settling {
    struct bg_spelling given;
    struct bg_mark_hints hints;
    struct evidence file;
    struct bg_inference verdict;
};

static uint32_t family_of(const struct bg_profile *profile)
{
    return profile->seen & BG_SEEN_FAMILIES;
}

static struct evidence own_evidence(const struct bg_profile *profile)
{
    struct evidence own = { 0 };
    if (family_of(profile) == BG_SEEN_NUMBER) {
        own.point = profile->by_comma.is_broken && !profile->by_point.is_broken;
        own.comma = profile->by_point.is_broken && !profile->by_comma.is_broken;
    } else if (family_of(profile) == BG_SEEN_DATE) {
        own.day_first = (profile->seen & BOTH_ORDERS_BROKEN) == BG_SEEN_NOT_MONTH_FIRST;
        own.month_first = (profile->seen & BOTH_ORDERS_BROKEN) == BG_SEEN_NOT_DAY_FIRST;
    }
    return own;
}

static bool is_doubtful(const struct bg_number_range *range)
{
    return range->has_doubtful && !range->has_fraction;
}

static void visit(struct bg_profile *profile, void (*step)(struct bg_profile *, struct settling *),
                  struct settling *settling)
{
    step(profile, settling);
    for (size_t i = 0; i < bg_profile_member_count(profile); i++) {
        visit(bg_profile_member(profile, i), step, settling);
    }
    if (profile->element != NULL) {
        visit(profile->element, step, settling);
    }
}

static void gather(struct bg_profile *profile, struct settling *settling)
{
    if ((profile->seen & BG_SEEN_CODE) != 0) {
        return;
    }
    struct evidence own = own_evidence(profile);
    settling->file.point |= own.point;
    settling->file.comma |= own.comma && !is_doubtful(&profile->by_comma);
    settling->file.day_first |= own.day_first;
    settling->file.month_first |= own.month_first;
}

/*
 * The decimal mark of one column, or 0 if it is not known. The column's own values decide first,
 * then the caller's option, then the file's other columns, and last what is usual in the format.
 */
static uint8_t choose_mark(const struct bg_profile *profile, const struct settling *settling)
{
    struct evidence own = own_evidence(profile);
    struct evidence file = settling->file;
    if (own.point || own.comma) {
        return own.point ? '.' : ',';
    }
    if (settling->given.mark != 0 || profile->by_point.is_broken) {
        return settling->given.mark;
    }
    bool has_comma = (profile->seen & BG_SEEN_COMMA) != 0;
    if (file.comma && settling->hints.commas_are_lists) {
        /*
         * In a comma-delimited file, "1,2" in another column may be a list. So it does not prove
         * that 1.234 in this column means 1234.
         */
        return file.point && !has_comma ? '.' : 0;
    }
    if (file.point != file.comma) {
        return file.point ? '.' : ',';
    }
    return settling->hints.point_is_usual && !file.comma && !has_comma ? '.' : 0;
}

static enum bg_date_order choose_order(const struct bg_profile *profile,
                                       const struct settling *settling)
{
    uint32_t broken = profile->seen & BOTH_ORDERS_BROKEN;
    struct evidence shown = broken != 0 ? own_evidence(profile) : settling->file;
    if (settling->given.order != BG_ORDER_UNKNOWN || shown.day_first == shown.month_first) {
        return settling->given.order;
    }
    return shown.day_first ? BG_DAY_FIRST : BG_MONTH_FIRST;
}

static void note_marks(const struct bg_profile *numbers, struct bg_inference *verdict)
{
    bool by_comma = numbers->spelling.mark == ',';
    verdict->has_comma_numbers |= by_comma;
    verdict->has_point_fractions |= !by_comma && numbers->by_point.has_fraction;
    verdict->has_thousands_commas |= !by_comma && (numbers->seen & BG_SEEN_COMMA) != 0;
}

static void settle(struct bg_profile *profile, struct settling *settling)
{
    struct bg_spelling spelling = { choose_order(profile, settling),
                                    choose_mark(profile, settling) };
    profile->spelling = spelling;
    if (spelling.mark == ',' && family_of(profile) == BG_SEEN_NUMBER) {
        settling->verdict.has_decimal_comma = true;
        profile->by_point = profile->by_comma;
        if (settling->hints.commas_are_lists && settling->given.mark == 0) {
            profile->seen |= BG_SEEN_CODE;
        }
    }
    if (profile->by_point.is_broken || is_doubtful(&profile->by_point) ||
        (spelling.order == BG_ORDER_UNKNOWN &&
         (profile->seen & BOTH_ORDERS_BROKEN) == BOTH_ORDERS_BROKEN)) {
        profile->seen |= BG_SEEN_CODE;
    }
    if ((profile->seen & BG_SEEN_TOTAL) != 0) {
        bool is_typed = family_of(profile) == BG_SEEN_NUMBER || family_of(profile) == BG_SEEN_DATE;
        profile->seen |= is_typed ? 0 : BG_SEEN_CODE;
        settling->verdict.has_fault |= (profile->seen & BG_SEEN_CODE) == 0;
    }
    if ((profile->seen & (BG_SEEN_FAMILIES | BG_SEEN_CODE)) == BG_SEEN_NUMBER) {
        note_marks(profile, &settling->verdict);
    }
    if ((profile->seen & (BG_SEEN_AMBIGUOUS | BG_SEEN_CODE)) == BG_SEEN_AMBIGUOUS) {
        settling->verdict.has_fault |=
            (family_of(profile) == BG_SEEN_NUMBER && spelling.mark == 0) ||
            (family_of(profile) == BG_SEEN_DATE && spelling.order == BG_ORDER_UNKNOWN);
        if (family_of(profile) == BG_SEEN_DATE) {
            settling->verdict.has_day_first |= spelling.order == BG_DAY_FIRST;
            settling->verdict.has_month_first |= spelling.order == BG_MONTH_FIRST;
        }
    }
}

static struct bg_spelling shown_spelling(struct evidence file, struct bg_mark_hints hints)
{
    struct bg_spelling shown = { 0 };
    if (file.day_first != file.month_first) {
        shown.order = file.day_first ? BG_DAY_FIRST : BG_MONTH_FIRST;
    }
    if (file.point != file.comma && (file.point || !hints.commas_are_lists)) {
        shown.mark = file.point ? '.' : ',';
    }
    return shown;
}

struct bg_inference bg_profile_settle(struct bg_profile *file, struct bg_spelling given,
                                      struct bg_mark_hints hints)
{
    struct settling settling = { .given = given, .hints = hints };
    visit(file, gather, &settling);
    visit(file, settle, &settling);
    settling.verdict.shown = shown_spelling(settling.file, hints);
    return settling.verdict;
}

static const struct bg_type *number_type(const struct bg_profile *profile, struct bg_arena *arena)
{
    const struct bg_number_range *range = &profile->by_point;
    bool non_finite = (profile->seen & BG_SEEN_NON_FINITE) != 0;
    if (!range->has_fraction && !non_finite && !range->passes_long) {
        return bg_type_of(BERGY_KIND_LONG);
    }
    if ((range->has_fraction || non_finite) && !range->passes_double) {
        return bg_type_of(BERGY_KIND_DOUBLE);
    }
    if (!non_finite && range->whole_digits + range->scale <= BG_MAX_DECIMAL_DIGITS) {
        /* Take the greatest precision, so that the values of later files fit too. */
        return bg_type_decimal(arena, BG_MAX_DECIMAL_DIGITS, range->scale);
    }
    return bg_type_of(BERGY_KIND_STRING);
}

static bergy_kind date_kind(uint32_t seen)
{
    bool nanos = (seen & BG_SEEN_NANOS) != 0;
    if (nanos && (seen & BG_SEEN_FAR_DATE) != 0) {
        return BERGY_KIND_STRING;
    }
    if ((seen & BG_SEEN_ZONE) != 0) {
        bergy_kind zoned = nanos ? BERGY_KIND_TIMESTAMPTZ_NS : BERGY_KIND_TIMESTAMPTZ;
        return (seen & BG_SEEN_NO_ZONE) != 0 ? BERGY_KIND_STRING : zoned;
    }
    if ((seen & BG_SEEN_CLOCK) != 0) {
        return nanos ? BERGY_KIND_TIMESTAMP_NS : BERGY_KIND_TIMESTAMP;
    }
    return BERGY_KIND_DATE;
}

static const struct bg_type *type_of(const struct bg_profile *profile, struct bg_arena *arena)
{
    uint32_t family = family_of(profile);
    if ((profile->seen & BG_SEEN_CODE) != 0) {
        return bg_type_of(BERGY_KIND_STRING);
    }
    if (family == BG_SEEN_NUMBER) {
        return number_type(profile, arena);
    }
    family |= profile->seen & BG_SEEN_NON_FINITE;
    if ((family & (BG_SEEN_OBJECT | BG_SEEN_ARRAY)) != 0) {
        family |= profile->seen & BG_SEEN_NULL_WORD;
    }
    if (family == BG_SEEN_OBJECT && bg_profile_member_count(profile) > 0) {
        return bg_profile_type(profile, arena);
    }
    if (family == BG_SEEN_ARRAY) {
        bergy_field *element = BG_ARENA_NEW(arena, bergy_field);
        const struct bg_type *type = type_of(profile->element, arena);
        if (element == NULL || type == NULL) {
            return NULL;
        }
        *element = (bergy_field){ .id = BG_NO_FIELD_ID, .name = "element", .type = type };
        return bg_type_nested(arena, BERGY_KIND_LIST, element, 1);
    }
    if (family == BG_SEEN_SHAPE) {
        return bg_type_of(BERGY_KIND_GEOMETRY);
    }
    if (family == BG_SEEN_DATE) {
        return bg_type_of(date_kind(profile->seen));
    }
    if (family == BG_SEEN_BOOLEAN || family == BG_SEEN_TIME) {
        return bg_type_of(family == BG_SEEN_TIME ? BERGY_KIND_TIME : BERGY_KIND_BOOLEAN);
    }
    return bg_type_of(BERGY_KIND_STRING);
}

const struct bg_type *bg_profile_type(const struct bg_profile *file, struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, bg_profile_member_count(file));
    size_t count = 0;
    for (size_t i = 0; fields != NULL && i < bg_profile_member_count(file); i++) {
        const struct bg_profile *member = bg_profile_member(file, i);
        if (member->is_unnamed && member->seen == 0) {
            continue;
        }
        struct bg_str key = bg_keyset_key(&file->keys.exact, i);
        bergy_field *field = &fields[count++];
        field->id = BG_NO_FIELD_ID;
        field->name = bg_arena_copy(arena, key.data, key.len);
        field->type = type_of(member, arena);
        if (field->name == NULL || field->type == NULL) {
            return NULL;
        }
    }
    return fields != NULL ? bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count) : NULL;
}
