/* The public calls on single values, and on the defaults of fields. */
#include "schema/value_handle.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/calendar.h"

#define MAX_DIGITS 38
#define UUID_BYTES 16

bergy_value bg_value_handle(const struct bg_type *type, const struct bg_value *value)
{
    bergy_value out = { .kind = type->kind, .is_null = value->is_null };

    switch (value->is_null ? BG_REP_NONE : type->rep) {
    case BG_REP_BOOL:
    case BG_REP_I32:
    case BG_REP_I64:
        out.integer = value->i;
        break;
    case BG_REP_F32:
    case BG_REP_F64:
        out.real = value->f;
        break;
    case BG_REP_I128:
        out.integer = (int64_t)value->d;
        out.integer_high = (int64_t)(value->d >> 64);
        out.scale = type->scale;
        break;
    case BG_REP_NONE:
        break;
    default:
        out.data = value->s.len > 0 ? (const void *)value->s.data : "";
        out.len = value->s.len;
    }
    return out;
}

/* A caller may have filled the struct by hand. */
static bool is_sound(const bergy_value *value)
{
    switch (value->kind) {
    case BERGY_KIND_DECIMAL:
        return value->scale >= 0 && value->scale <= MAX_DIGITS;
    case BERGY_KIND_DATE:
        return value->integer == (int32_t)value->integer;
    case BERGY_KIND_TIME:
        return value->integer >= 0 && value->integer < BG_SECONDS_PER_DAY * BG_MICROS;
    default:
        return (unsigned)value->kind <= BERGY_KIND_MAP;
    }
}

static void take(const bergy_value *given, struct bg_type *type, struct bg_value *out)
{
    *type = *bg_type_of(given->kind);
    *out = (struct bg_value){ .is_null = given->is_null || type->rep == BG_REP_NONE,
                              .s = bg_str_of(given->data, given->len) };
    if (type->rep == BG_REP_I128) {
        type->precision = MAX_DIGITS;
        type->scale = given->scale;
        out->d = given->integer_high * ((bg_i128)1 << 64) + (uint64_t)given->integer;
    } else if (bg_type_is_float(type)) {
        out->f = given->real;
    } else if (type->rep <= BG_REP_I64) {
        out->i = given->integer;
    }
}

bergy_status bg_value_of_handle(const bergy_value *given, struct bg_type *type,
                                struct bg_value *out, bergy_error *err)
{
    *type = *bg_type_of(BERGY_KIND_UNKNOWN);
    *out = BG_NULL_VALUE;
    if ((unsigned)given->kind >= BERGY_KIND_VARIANT) {
        return bg_fail(err, BERGY_INVALID, "the value is not of a primitive type");
    }
    if (!is_sound(given) ||
        (given->kind == BERGY_KIND_INT && given->integer != (int32_t)given->integer) ||
        (given->kind == BERGY_KIND_UUID && !given->is_null && given->len != UUID_BYTES)) {
        return bg_fail(err, BERGY_INVALID, "the value is no %s", bg_kind_name(given->kind));
    }
    take(given, type, out);
    return BERGY_OK;
}

static void format(struct bg_buf *out, const bergy_value *given)
{
    struct bg_type type;
    struct bg_value value;

    if (given->kind >= BERGY_KIND_VARIANT) {
        bg_buf_append_str(out, bg_str_of(given->data, given->len));
        return;
    }
    take(given, &type, &value);
    bg_value_format(out, &type, &value);
}

bergy_status bergy_value_to_text(const bergy_value *value, char **out, size_t *len,
                                 bergy_error *err)
{
    BG_REQUIRE(BG_ARG(value), BG_OUT(out), BG_MAYBE_OUT(len));
    BG_REQUIRE(BG_ARRAY(value->data, value->len), BG_OUT(out), BG_MAYBE_OUT(len));
    struct bg_buf text = { 0 };

    *out = NULL;
    if (value->is_null) {
        bg_buf_append_text(&text, "null");
    } else if (is_sound(value)) {
        format(&text, value);
    } else {
        return bg_fail(err, BERGY_INVALID, "the value is not one of its kind");
    }
    if (len != NULL) {
        *len = text.len;
    }
    return bg_buf_finish_text(&text, out, err);
}

/* One allocation holds the value and its bytes, so that one call frees both. */
static bergy_status own(bergy_value value, bergy_value **out, bergy_error *err)
{
    bergy_value *copy = bg_alloc(1, sizeof value + value.len + 1);
    if (copy == NULL) {
        return bg_no_memory(err);
    }
    *copy = value;
    if (value.data != NULL) {
        copy->data = memcpy(copy + 1, value.data, value.len);
    }
    *out = copy;
    return BERGY_OK;
}

static bergy_status give_default(const bergy_field *field, bool is_initial, bergy_value **out,
                                 bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct bg_buf text = { 0 };
    struct bg_value value = { 0 };
    bergy_status rc;

    *out = NULL;
    const struct bg_json *json = is_initial ? field->initial_default : field->write_default;
    if (json == NULL || json->kind == BG_JSON_NULL) {
        return BERGY_OK;
    }
    if (bg_type_is_primitive(field->type)) {
        BG_TRY(bg_value_from_json(field->type, json, &arena, &value, err));
    } else {
        bg_json_put(&text, NULL, json);
        BG_TRY(bg_buf_status(&text, err));
        value.s = bg_buf_view(&text);
    }
    BG_TRY(own(bg_value_handle(field->type, &value), out, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the default of column '%.200s'", field->name);
    }
    bg_buf_dispose(&text);
    bg_arena_dispose(&arena);
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CORRUPT);
}

bergy_status bergy_field_initial_default(const bergy_field *field, bergy_value **out,
                                         bergy_error *err)
{
    BG_REQUIRE(BG_ARG(field), BG_OUT(out));
    return give_default(field, true, out, err);
}

bergy_status bergy_field_write_default(const bergy_field *field, bergy_value **out,
                                       bergy_error *err)
{
    BG_REQUIRE(BG_ARG(field), BG_OUT(out));
    return give_default(field, false, out, err);
}
