/* Merging the types of two files into one that holds the rows of both. */
#include "load/unify.h"

#include "base/number.h"
#include "load/text/names.h"

static bool is_exact(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_INT || type->kind == BERGY_KIND_LONG ||
           type->kind == BERGY_KIND_DECIMAL;
}

static int32_t whole_digits(const struct bg_type *type)
{
    if (type->kind == BERGY_KIND_DECIMAL) {
        return type->precision - type->scale;
    }
    return type->kind == BERGY_KIND_INT ? 10 : 19;
}

static const struct bg_type *widen_numbers(const struct bg_type *a, const struct bg_type *b,
                                           struct bg_arena *arena)
{
    if (a->kind != BERGY_KIND_DECIMAL && b->kind != BERGY_KIND_DECIMAL) {
        return a->kind == b->kind
                   ? a
                   : bg_type_of(is_exact(a) && is_exact(b) ? BERGY_KIND_LONG : BERGY_KIND_DOUBLE);
    }
    if (!is_exact(a) || !is_exact(b)) {
        return a;
    }
    int32_t scale = BG_MAX(a->scale, b->scale);
    int32_t precision = BG_MAX(whole_digits(a), whole_digits(b)) + scale;
    return bg_type_decimal(arena, BG_MIN(precision, BG_MAX_DECIMAL_DIGITS), scale);
}

static const struct bg_type *widen(const struct bg_type *a, const struct bg_type *b,
                                   struct bg_arena *arena)
{
    if (a->kind == BERGY_KIND_UNKNOWN || (a->is_duration && b->is_duration)) {
        return b;
    }
    if ((is_exact(a) || bg_type_is_float(a)) && (is_exact(b) || bg_type_is_float(b))) {
        return widen_numbers(a, b, arena);
    }
    bool is_finer = bg_type_is_timestamp(b) && bg_type_has_zone(a) == bg_type_has_zone(b) &&
                    (a->kind == BERGY_KIND_DATE || (bg_type_is_timestamp(a) && b->kind > a->kind));
    return is_finer ? b : a;
}

static bergy_status pair_fields(const struct bg_type *a, const struct bg_type *b,
                                struct bg_buf *partners, bergy_error *err)
{
    struct bg_header_names names = { 0 };
    struct bg_keyset others = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < a->field_count; i++) {
        BG_TRY(bg_names_add(&names, bg_str_c(a->fields[i].name), NULL, err));
    }
    for (size_t i = 0; i < b->field_count; i++) {
        BG_TRY(bg_keyset_add(&others, bg_str_c(b->fields[i].name), NULL, err));
    }
    if (names.exact.count < a->field_count || others.count < b->field_count) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "two columns have the same name"));
    }
    rc = bg_names_pair(&names, &others, partners, err);
done:
    bg_names_dispose(&names);
    bg_keyset_dispose(&others);
    return rc;
}

static bergy_status unify_fields(const struct bg_type *a, const struct bg_type *b,
                                 struct bg_arena *arena, const struct bg_type **out,
                                 bergy_error *err)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, a->field_count + b->field_count);
    struct bg_buf partners = { 0 };
    size_t count = a->field_count;
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    BG_TRY(pair_fields(a, b, &partners, err));
    for (size_t i = 0; i < a->field_count; i++) {
        fields[i] = a->fields[i];
        fields[i].required = false;
    }
    for (size_t i = 0; i < b->field_count; i++) {
        size_t at = BG_BUF_ITEMS(&partners, size_t)[i];
        if (at == BG_KEY_ABSENT) {
            fields[count] = b->fields[i];
            fields[count++].required = false;
        } else {
            fields[at].required = a->fields[at].required && b->fields[i].required;
            BG_TRY(
                bg_type_unify(a->fields[at].type, b->fields[i].type, arena, &fields[at].type, err));
        }
    }
    *out = bg_type_nested(arena, a->kind, fields, count);
    rc = bg_allocated(*out, err);
done:
    bg_buf_dispose(&partners);
    return rc;
}

bergy_status bg_type_unify(const struct bg_type *a, const struct bg_type *b, struct bg_arena *arena,
                           const struct bg_type **out, bergy_error *err)
{
    if (a->kind == b->kind && bg_type_is_nested(a)) {
        return unify_fields(a, b, arena, out, err);
    }
    *out = widen(a, b, arena);
    return bg_allocated(*out, err);
}
