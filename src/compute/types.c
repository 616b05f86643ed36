/* DuckDB's rules for mixing types, in Iceberg's types. */
#include "compute/types.h"

#include "base/calendar.h"
#include "base/number.h"
#include "schema/type_text.h"

#define INT_DIGITS 10
#define LONG_DIGITS 19

int32_t bg_type_whole_digits(const struct bg_type *type)
{
    if (type->kind == BERGY_KIND_DECIMAL) {
        return type->precision - type->scale;
    }
    return type->kind == BERGY_KIND_INT ? INT_DIGITS : LONG_DIGITS;
}

int64_t bg_type_units_per_day(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_DATE ? 1 : bg_type_shown_units(type) * BG_SECONDS_PER_DAY;
}

const struct bg_type *bg_type_timestamp(bool has_zone, bool has_nanos)
{
    if (has_nanos) {
        return bg_type_of(has_zone ? BERGY_KIND_TIMESTAMPTZ_NS : BERGY_KIND_TIMESTAMP_NS);
    }
    return bg_type_of(has_zone ? BERGY_KIND_TIMESTAMPTZ : BERGY_KIND_TIMESTAMP);
}

static bool has_nanos(const struct bg_type *type)
{
    return bg_type_shown_units(type) > BG_MICROS;
}

const struct bg_type *bg_type_undeclared(const struct bg_type *type)
{
    if (!bg_type_is_counted_time(type)) {
        return type->sql != BG_SQL_NONE ? bg_type_of(type->kind) : type;
    }
    if (bg_type_is_time_of_day(type)) {
        /* Iceberg has no time with nanoseconds, so such a one stays as it is. */
        return has_nanos(type) ? type : bg_type_of(BERGY_KIND_TIME);
    }
    return bg_type_timestamp(bg_type_shows_zone(type), has_nanos(type));
}

static const struct bg_type *common_number(const struct bg_type *a, const struct bg_type *b,
                                           bool is_comparison, struct bg_arena *arena)
{
    if (bg_type_is_float(a) || bg_type_is_float(b)) {
        bool is_double = a->kind == BERGY_KIND_DOUBLE || b->kind == BERGY_KIND_DOUBLE;
        return bg_type_of(is_double ? BERGY_KIND_DOUBLE : BERGY_KIND_FLOAT);
    }
    if (bg_type_is_integer(a) && bg_type_is_integer(b)) {
        return a->kind == BERGY_KIND_LONG ? a : b;
    }
    int32_t whole = BG_MAX(bg_type_whole_digits(a), bg_type_whole_digits(b));
    int32_t scale = BG_MAX(a->scale, b->scale);
    if (!is_comparison && a->kind == b->kind) {
        scale = BG_MIN(scale, BG_MAX_DECIMAL_DIGITS - whole);
    }
    return bg_type_decimal(arena, BG_MIN(whole + scale, BG_MAX_DECIMAL_DIGITS), scale);
}

/* Structs are matched by name, and the result has the fields of both. */
static bergy_status common_nested(const struct bg_type *a, const struct bg_type *b,
                                  bool is_comparison, struct bg_arena *arena,
                                  const struct bg_type **out, bergy_error *err)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, a->field_count + b->field_count);
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < a->field_count + b->field_count; i++) {
        bool is_of_a = i < a->field_count;
        const bergy_field *field = is_of_a ? &a->fields[i] : &b->fields[i - a->field_count];
        const bergy_field *other =
            bg_type_child_by_name(is_of_a ? b : a, bg_str_c(field->name), true);
        if (is_of_a || other == NULL) {
            bergy_field *made = &fields[count++];
            *made = (bergy_field){ .id = BG_NO_FIELD_ID,
                                   .name = field->name,
                                   .required = a->kind == BERGY_KIND_MAP && i == 0 };
            BG_TRY(bg_common_type(field->type, (other != NULL ? other : field)->type, is_comparison,
                                  arena, &made->type, err));
        }
    }
    *out = bg_type_nested(arena, a->kind, fields, count);
    BG_TRY(bg_allocated(*out, err));
done:
    return rc;
}

static bool is_bytes(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_BINARY || type->kind == BERGY_KIND_FIXED;
}

bergy_status bg_common_type(const struct bg_type *a, const struct bg_type *b, bool is_comparison,
                            struct bg_arena *arena, const struct bg_type **out, bergy_error *err)
{
    const struct bg_type *common;

    a = bg_type_undeclared(a);
    b = bg_type_undeclared(b);
    if (bg_type_is_unknown(a) || bg_type_is_unknown(b) || a == b) {
        common = bg_type_is_unknown(a) ? b : a;
    } else if (bg_type_is_number(a) && bg_type_is_number(b)) {
        common = common_number(a, b, is_comparison, arena);
    } else if (bg_type_is_time_of_day(a) && bg_type_is_time_of_day(b)) {
        common = bg_type_shown_units(a) >= bg_type_shown_units(b) ? a : b;
    } else if (bg_type_is_moment(a) && bg_type_is_moment(b) && a->kind != b->kind) {
        common = bg_type_timestamp(bg_type_has_zone(a) || bg_type_has_zone(b),
                                   has_nanos(a) || has_nanos(b));
    } else if (is_bytes(a) && is_bytes(b)) {
        common = a->width == b->width ? a : bg_type_of(BERGY_KIND_BINARY);
    } else if (a->kind != b->kind || a->sql != b->sql) {
        return bg_fail(err, BERGY_INVALID, "%s and %s do not mix; convert one with CAST",
                       bg_type_label(a).text, bg_type_label(b).text);
    } else if (bg_type_is_nested(a)) {
        return common_nested(a, b, is_comparison, arena, out, err);
    } else {
        common = a;
    }
    if (common == NULL) {
        return bg_no_memory(err);
    }
    *out = common;
    return BERGY_OK;
}

bergy_status bg_type_of_cast(const char *name, struct bg_arena *arena, const struct bg_type **out,
                             bergy_error *err)
{
    /* Names that schemas lack, or give another meaning. */
    static const char *const synonyms[][2] = {
        { "blob", "binary" },
        { "datetime", "timestamp" },
        { "decimal", "decimal(18, 3)" },
        { "numeric", "decimal(18, 3)" },
        { "timestamp with time zone", "timestamptz" },
        { "timestamp without time zone", "timestamp" },
        { "time without time zone", "time" },
    };
    struct bg_str text = bg_str_c(name);
    int32_t last_id = 0;

    for (size_t i = 0; i < BG_COUNT(synonyms); i++) {
        text = bg_str_is_fold(text, synonyms[i][0]) ? bg_str_c(synonyms[i][1]) : text;
    }
    bergy_status rc = bg_type_parse(text, BG_DIALECT_ICEBERG, &last_id, arena, out, err);
    return rc == BERGY_INVALID ? bg_type_parse(text, BG_DIALECT_MIXED, &last_id, arena, out, err)
                               : rc;
}
