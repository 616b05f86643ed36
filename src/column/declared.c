/* Checking declared types, and showing counted times as times. */
#include "column/declared.h"

#include "base/calendar.h"
#include "column/convert.h"
#include "schema/declared.h"
#include "schema/type_text.h"

static bergy_status refuse(const struct bg_type *type, const struct bg_value *value,
                           const char *cause, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bg_value_format(&text, type, value);
    bergy_status rc = bg_buf_status(&text, err);
    if (rc == BERGY_OK) {
        const char *quote = type->kind == BERGY_KIND_STRING ? "'" : "";
        rc = bg_fail(err, BERGY_INVALID, "%s%.*s%s does not fit the table's %s%s", quote,
                     BG_STR_ARG(bg_buf_view(&text)), quote, bg_type_label(type).text, cause);
    }
    bg_buf_dispose(&text);
    return rc;
}

bergy_status bg_column_check_declared(const struct bg_column *column, size_t *bad_row,
                                      bergy_error *err)
{
    const struct bg_type *type = column->type;
    for (size_t row = 0; type->sql != BG_SQL_NONE && row < column->length; row++) {
        struct bg_value value = { 0 };
        if (type->rep == BG_REP_BYTES) {
            value.s = bg_column_str(column, row);
        } else {
            size_t width = (size_t)type->width;
            value.i = bg_load_int(column->values.data + row * width, width, false);
        }
        const char *cause =
            bg_column_is_null(column, row) ? NULL : bg_declared_misfit(type, &value);
        if (cause != NULL) {
            *bad_row = row;
            return refuse(type, &value, cause, err);
        }
    }
    return BERGY_OK;
}

const char *bg_counted_time_format(const struct bg_type *type)
{
    static const char *const times[] = { "tts", "ttm", "ttu", "ttn" };
    static const char *const plain[] = { "tss:", "tsm:", "tsu:", "tsn:" };
    static const char *const zoned[] = { "tss:UTC", "tsm:UTC", "tsu:UTC", "tsn:UTC" };
    const char *const *stamps = type->sql == BG_SQL_TIMESTAMP ? plain : zoned;
    return (bg_type_is_time_of_day(type) ? times : stamps)[(type->sql_size + 2) / 3];
}

bergy_status bg_counted_time_export(struct bg_column *column, bergy_error *err)
{
    const struct bg_type *type = column->type;
    int64_t units = bg_declared_arrow_units(type);
    uint64_t times = (uint64_t)(units / bg_type_shown_units(type));
    size_t width = bg_type_is_time_of_day(type) && units <= BG_MILLIS ? 4 : 8;
    struct bg_buf scaled = { 0 };
    size_t bad_row;
    bergy_status rc;

    /* Another writer may have stored any number. */
    BG_TRY(bg_column_check_declared(column, &bad_row, err));
    if (times == 1 && width == 8) {
        return BERGY_OK;
    }
    BG_TRY(bg_buf_resize(&scaled, column->length * width, err));
    for (size_t row = 0; row < column->length; row++) {
        uint64_t value = (uint64_t)bg_load_i64(column->values.data + row * 8) * times;
        memcpy(scaled.data + row * width, &value, width);
    }
    bg_buf_dispose(&column->values);
    column->values = scaled;
done:
    return rc;
}

static const struct bg_type *plain_time(const struct bg_type *type)
{
    if (bg_type_is_time_of_day(type)) {
        return bg_type_of(BERGY_KIND_TIME);
    }
    if (type->sql_size > 6) {
        return bg_type_of(bg_type_shows_zone(type) ? BERGY_KIND_TIMESTAMPTZ_NS
                                                   : BERGY_KIND_TIMESTAMP_NS);
    }
    return bg_type_of(bg_type_shows_zone(type) ? BERGY_KIND_TIMESTAMPTZ : BERGY_KIND_TIMESTAMP);
}

const struct bg_type *bg_type_with_plain_times(const struct bg_type *type, struct bg_arena *arena)
{
    bergy_field *fields = NULL;

    if (bg_type_is_counted_time(type)) {
        return plain_time(type);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const struct bg_type *child = bg_type_with_plain_times(type->fields[i].type, arena);
        if (child == type->fields[i].type) {
            continue;
        }
        if (fields == NULL) {
            fields = bg_arena_copy(arena, type->fields, type->field_count * sizeof *fields);
        }
        if (child == NULL || fields == NULL) {
            return NULL;
        }
        fields[i].type = child;
    }
    return fields != NULL ? bg_type_nested(arena, type->kind, fields, type->field_count) : type;
}
