/* Adding and promoting the fields of a schema, so that it holds what the files have. */
#include "load/widen.h"

#include "base/number.h"
#include "metadata/table_metadata.h"

static const struct bg_type *widen_for_text(const struct bg_type *known,
                                            const struct bg_type *found,
                                            const struct bg_profile *profile,
                                            struct bg_arena *arena)
{
    const struct bg_number_range *range = &profile->by_point;
    int32_t precision = range->whole_digits + known->scale;

    if (known->kind == BERGY_KIND_UNKNOWN) {
        return profile->seen != 0 ? found : known;
    }
    if (known->kind == BERGY_KIND_INT && found->kind == BERGY_KIND_LONG && range->passes_int) {
        return found;
    }
    if (known->kind == BERGY_KIND_DECIMAL && precision > known->precision &&
        precision <= BG_MAX_DECIMAL_DIGITS && known->precision > known->scale) {
        return bg_type_decimal(arena, precision, known->scale);
    }
    return known;
}

/* Gives each field of `found` the index in `known` that it will be read into, or BG_KEY_ABSENT. */
static bergy_status pair_fields(const struct bg_type *known, const struct bg_type *found,
                                bool is_text, struct bg_buf *out, bergy_error *err)
{
    struct bg_header_names names = { 0 };
    struct bg_keyset others = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < known->field_count; i++) {
        BG_TRY(bg_names_add(&names, bg_str_c(known->fields[i].name), NULL, err));
    }
    for (size_t i = 0; i < found->field_count; i++) {
        BG_TRY(bg_keyset_add(&others, bg_str_c(found->fields[i].name), NULL, err));
    }
    if (others.count < found->field_count || names.exact.count < known->field_count) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "two columns of the input have the same name"));
    }
    BG_TRY(bg_names_pair(&names, &others, out, err));
    /* Typed files match in any letter case, but not as loosely as the header of a text does. */
    size_t *partners = BG_BUF_ITEMS(out, size_t);
    for (size_t i = 0; !is_text && i < found->field_count; i++) {
        if (partners[i] != BG_KEY_ABSENT &&
            !bg_str_is_fold(bg_str_c(found->fields[i].name), known->fields[partners[i]].name)) {
            partners[i] = BG_KEY_ABSENT;
        }
    }
done:
    bg_names_dispose(&names);
    bg_keyset_dispose(&others);
    return rc;
}

static const struct bg_profile *profile_of(const struct bg_profile *parent, bergy_kind kind,
                                           const char *name)
{
    if (parent == NULL || kind != BERGY_KIND_STRUCT) {
        return parent != NULL ? parent->element : NULL;
    }
    return bg_profile_member(parent, bg_names_find(&parent->keys, bg_str_c(name)));
}

static bergy_status widen_fields(const struct bg_type *known, const struct bg_type *found,
                                 const struct bg_profile *profile, struct bg_arena *arena,
                                 const struct bg_type **out, bergy_error *err)
{
    size_t count = known->field_count;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count + found->field_count);
    bool by_name = known->kind == BERGY_KIND_STRUCT;
    struct bg_buf partners = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    bg_copy(fields, known->fields, count * sizeof *fields);
    BG_TRY(by_name ? pair_fields(known, found, profile != NULL, &partners, err) : BERGY_OK);
    for (size_t i = 0; i < found->field_count; i++) {
        const bergy_field *field = &found->fields[i];
        size_t at = by_name ? BG_BUF_ITEMS(&partners, size_t)[i] : i;
        if (at == BG_KEY_ABSENT) {
            fields[count] = *field;
            fields[count++].required = false;
        } else {
            BG_TRY(bg_type_widen(fields[at].type, field->type,
                                 profile_of(profile, known->kind, field->name), arena,
                                 &fields[at].type, err));
        }
    }
    *out = bg_type_nested(arena, known->kind, fields, count);
    BG_TRY(bg_allocated(*out, err));
done:
    bg_buf_dispose(&partners);
    return rc;
}

bergy_status bg_type_widen(const struct bg_type *known, const struct bg_type *found,
                           const struct bg_profile *profile, struct bg_arena *arena,
                           const struct bg_type **out, bergy_error *err)
{
    if (bg_type_is_nested(known) && known->kind == found->kind) {
        return widen_fields(known, found, profile, arena, out, err);
    }
    if (profile != NULL) {
        *out = widen_for_text(known, found, profile, arena);
    } else {
        bool grows =
            !bg_type_is_nested(known) && bg_type_can_promote(known, found, BG_MAX_FORMAT_VERSION);
        *out = grows ? found : known;
    }
    return bg_allocated(*out, err);
}
