/* Declared types: what stores them, what they admit, and their properties. */
#include "schema/declared.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/utf8.h"

static const struct {
    const char *name;
    bergy_kind stored;
    int32_t least, greatest;
} forms[] = {
    [BG_SQL_INT2] = { "int2", BERGY_KIND_INT, 0, 0 },
    [BG_SQL_CHAR] = { "char", BERGY_KIND_STRING, 1, INT32_MAX },
    [BG_SQL_VARCHAR] = { "varchar", BERGY_KIND_STRING, 1, INT32_MAX },
    [BG_SQL_VARBYTE] = { "varbyte", BERGY_KIND_BINARY, 1, INT32_MAX },
    [BG_SQL_TIME] = { "time", BERGY_KIND_LONG, 0, 9 },
    [BG_SQL_TIMETZ] = { "timetz", BERGY_KIND_LONG, 0, 9 },
    [BG_SQL_TIMESTAMP] = { "timestamp", BERGY_KIND_LONG, 0, 9 },
    [BG_SQL_TIMESTAMPTZ] = { "timestamptz", BERGY_KIND_LONG, 0, 9 },
};

const struct bg_type *bg_type_declared(struct bg_arena *arena, enum bg_sql sql, int32_t size)
{
    if (sql == BG_SQL_TIME && size == 6) {
        return bg_type_of(BERGY_KIND_TIME);
    }
    if (sql >= BG_SQL_TIMESTAMP && (size == 6 || size == 9)) {
        bergy_kind plain = size == 6 ? BERGY_KIND_TIMESTAMP : BERGY_KIND_TIMESTAMP_NS;
        bergy_kind zoned = size == 6 ? BERGY_KIND_TIMESTAMPTZ : BERGY_KIND_TIMESTAMPTZ_NS;
        return bg_type_of(sql == BG_SQL_TIMESTAMP ? plain : zoned);
    }
    struct bg_type type = *bg_type_of(forms[sql].stored);
    type.sql = sql;
    type.sql_size = size;
    return bg_arena_copy(arena, &type, sizeof type);
}

void bg_declared_format(struct bg_buf *out, const struct bg_type *type)
{
    bg_buf_append_text(out, forms[type->sql].name);
    if (type->sql != BG_SQL_INT2 && (type->sql != BG_SQL_TIMETZ || type->sql_size != 6)) {
        bg_buf_printf(out, "(%d)", type->sql_size);
    }
}

/* Reads what bg_declared_format wrote. It no longer applies if the column has been promoted. */
static void declare(struct bg_type *type, const char *text)
{
    size_t len = strcspn(text, "(");
    for (enum bg_sql sql = BG_SQL_INT2; sql <= BG_SQL_TIMESTAMPTZ; sql++) {
        int64_t size = sql == BG_SQL_TIMETZ ? 6 : 0;
        if (forms[sql].stored != type->kind || !bg_str_is(bg_str_of(text, len), forms[sql].name) ||
            (text[len] != '\0' &&
             !bg_parse_int(bg_str_of(text + len + 1, strcspn(text + len + 1, ")")), &size))) {
            continue;
        }
        if (size >= forms[sql].least && size <= forms[sql].greatest) {
            type->sql = sql;
            type->sql_size = (int32_t)size;
        }
    }
}

static void declare_field(const bergy_schema *schema, struct bg_str id_text, const char *text)
{
    int64_t id;
    if (bg_parse_int(id_text, &id) && id == (int32_t)id) {
        const struct bg_schema_entry *entry = bg_schema_entry(schema, (int32_t)id);
        if (entry != NULL) {
            declare((struct bg_type *)entry->field->type, text);
        }
    }
}

/* Copies the schema without its declared types. The copy's types may be changed. */
static bergy_status copy_bare(const bergy_schema **schema, struct bg_arena *arena, bergy_error *err)
{
    const bergy_schema *old = *schema;
    const struct bg_type *copy = bg_type_copy(old->type, NULL, arena);
    bergy_status rc;

    BG_TRY(bg_allocated(copy, err));
    BG_TRY(bg_schema_new(old->id, copy, old->identifier_ids, old->identifier_count, arena, schema,
                         err));
    for (size_t i = 0; i < (*schema)->entry_count; i++) {
        ((struct bg_type *)(*schema)->entries[i].field->type)->sql = BG_SQL_NONE;
    }
done:
    return rc;
}

static bool is_declaration(const bergy_property *property)
{
    return bg_str_starts_with(bg_str_c(property->key), bg_str_c(BG_DECLARED_PROPERTY));
}

bergy_status bg_declared_resolve(const bergy_schema **schema, bergy_properties properties,
                                 struct bg_arena *arena, bergy_error *err)
{
    bool has_any = false;
    for (size_t i = 0; i < properties.count; i++) {
        has_any |= is_declaration(&properties.items[i]);
    }
    for (size_t i = 0; i < (*schema)->entry_count; i++) {
        has_any |= (*schema)->entries[i].field->type->sql != BG_SQL_NONE;
    }
    bergy_status rc = has_any ? copy_bare(schema, arena, err) : BERGY_OK;
    for (size_t i = 0; has_any && rc == BERGY_OK && i < properties.count; i++) {
        const bergy_property *property = &properties.items[i];
        if (is_declaration(property)) {
            declare_field(*schema, bg_str_c(property->key + strlen(BG_DECLARED_PROPERTY)),
                          property->value);
        }
    }
    return rc;
}

bergy_status bg_declared_move_out(const bergy_schema *schema, struct bg_arena *arena,
                                  struct bg_buf *properties, bergy_error *err)
{
    for (size_t i = 0; i < schema->entry_count; i++) {
        const bergy_field *field = schema->entries[i].field;
        struct bg_buf text = { 0 };
        if (field->type->sql == BG_SQL_NONE) {
            continue;
        }
        bg_declared_format(&text, field->type);
        bergy_property property = { bg_arena_printf(arena, BG_DECLARED_PROPERTY "%d", field->id),
                                    bg_arena_take(arena, &text) };
        if (property.key == NULL || property.value == NULL) {
            return bg_no_memory(err);
        }
        bg_buf_append(properties, &property, sizeof property);
    }
    return bg_buf_status(properties, err);
}

int64_t bg_declared_arrow_units(const struct bg_type *type)
{
    return (int64_t)bg_power_of_ten((type->sql_size + 2) / 3 * 3);
}

static bool time_fits(const struct bg_type *type, int64_t count)
{
    int64_t units = bg_type_shown_units(type);
    if (bg_type_is_time_of_day(type)) {
        return count >= 0 && count < BG_SECONDS_PER_DAY * units;
    }
    return !__builtin_mul_overflow(count, bg_declared_arrow_units(type) / units, &count);
}

const char *bg_declared_misfit(const struct bg_type *type, const struct bg_value *value)
{
    size_t limit = (size_t)type->sql_size;
    switch (type->sql) {
    case BG_SQL_NONE:
        return NULL;
    case BG_SQL_INT2:
        return value->i == (int16_t)value->i ? NULL : ": it is out of range";
    case BG_SQL_CHAR:
    case BG_SQL_VARCHAR:
        return value->s.len <= limit || bg_utf8_truncate(value->s, limit).len == value->s.len
                   ? NULL
                   : ": it is too long";
    case BG_SQL_VARBYTE:
        return value->s.len <= limit ? NULL : ": it is too long";
    default:
        return time_fits(type, value->i) ? NULL : ": it is out of range";
    }
}

bool bg_moment_to_value(const struct bg_moment *moment, const struct bg_type *type, int64_t *out,
                        bool *exact)
{
    int64_t units = bg_type_shown_units(type);
    bool fits = bg_moment_to_units(moment, units, out, exact);
    if (type->sql == BG_SQL_TIMETZ) {
        *out = bg_floor_mod(*out, BG_SECONDS_PER_DAY * units);
    }
    return fits;
}
