/* Types as text. */
#include "schema/type_text.h"

#include "base/utf8.h"
#include "schema/declared.h"
#include "schema/words.h"

static void format_fields(struct bg_buf *out, const struct bg_type *type,
                          void (*format)(struct bg_buf *, const struct bg_type *))
{
    bg_buf_append_byte(out, '<');
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        bool is_key = type->kind == BERGY_KIND_MAP && i == 0;
        bg_buf_append_text(out, i > 0 ? ", " : "");
        if (type->kind == BERGY_KIND_STRUCT) {
            bg_words_append_name(out, field->name, false);
            bg_buf_append_byte(out, ' ');
        }
        format(out, field->type);
        bg_buf_append_text(out, field->required && !is_key ? " not null" : "");
    }
    bg_buf_append_byte(out, '>');
}

void bg_type_format(struct bg_buf *out, const struct bg_type *type)
{
    bg_buf_append_text(out, bg_kind_name(type->kind));
    if (type->kind == BERGY_KIND_DECIMAL) {
        bg_buf_printf(out, "(%d, %d)", type->precision, type->scale);
    } else if (type->kind == BERGY_KIND_FIXED) {
        bg_buf_printf(out, "[%d]", type->width);
    } else if (type->kind == BERGY_KIND_GEOMETRY && type->crs != NULL) {
        bg_buf_printf(out, "(%s)", type->crs);
    } else if (type->crs != NULL || type->algorithm != NULL) {
        bg_buf_printf(out, "(%s, %s)", type->crs != NULL ? type->crs : "OGC:CRS84",
                      type->algorithm != NULL ? type->algorithm : "spherical");
    } else if (bg_type_is_nested(type)) {
        format_fields(out, type, bg_type_format);
    }
}

void bg_type_format_sql(struct bg_buf *out, const struct bg_type *type)
{
    static const char *const names[BERGY_KIND_MAP + 1] = {
        [BERGY_KIND_INT] = "int4",
        [BERGY_KIND_LONG] = "int8",
        [BERGY_KIND_FLOAT] = "float4",
        [BERGY_KIND_DOUBLE] = "float8",
        [BERGY_KIND_TIME] = "time(6)",
        [BERGY_KIND_TIMESTAMP] = "timestamp(6)",
        [BERGY_KIND_TIMESTAMPTZ] = "timestamptz(6)",
        [BERGY_KIND_TIMESTAMP_NS] = "timestamp(9)",
        [BERGY_KIND_TIMESTAMPTZ_NS] = "timestamptz(9)",
        [BERGY_KIND_STRING] = "varchar",
        [BERGY_KIND_BINARY] = "varbyte",
    };
    if (type->sql != BG_SQL_NONE) {
        bg_declared_format(out, type);
    } else if (names[type->kind] != NULL) {
        bg_buf_append_text(out, names[type->kind]);
    } else if (type->rep == BG_REP_FIXED) {
        bg_buf_printf(out, "fixed(%d)", type->width);
    } else if (bg_type_is_nested(type)) {
        bg_buf_append_text(out, bg_kind_name(type->kind));
        format_fields(out, type, bg_type_format_sql);
    } else {
        bg_type_format(out, type);
    }
}

struct bg_label bg_type_label(const struct bg_type *type)
{
    struct bg_label label = { { 0 } };
    struct bg_buf buf = { 0 };
    (type->sql != BG_SQL_NONE ? bg_declared_format : bg_type_format)(&buf, type);
    const char *whole = bg_buf_text(&buf);
    struct bg_str text = bg_str_c(buf.failure == BERGY_OK ? whole : bg_kind_name(type->kind));
    if (text.len >= sizeof label.text) {
        text.len = bg_utf8_valid_prefix(bg_str_of(text.data, sizeof label.text - sizeof "..."));
        memcpy(label.text + text.len, "...", sizeof "...");
    }
    bg_copy(label.text, text.data, text.len);
    bg_buf_dispose(&buf);
    return label;
}
