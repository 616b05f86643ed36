/* Finding key columns, and turning the keys of some rows into a filter that prunes. */
#include "table/rows/key.h"

#include "base/hint.h"
#include "column/arrow.h"
#include "column/cast.h"

#define MAX_LISTED_VALUES 100000
#define MAX_LISTED_BYTES (8 * BG_MIB)

static bergy_status check_column(const bergy_schema *schema, const int32_t *ids, size_t index,
                                 bergy_error *err)
{
    const struct bg_schema_entry *entry = bg_schema_entry(schema, ids[index]);
    const struct bg_type *type = entry->field->type;
    if (entry->repeated || !bg_type_is_primitive(type) || type->kind == BERGY_KIND_UNKNOWN) {
        return bg_fail(
            err, BERGY_INVALID,
            "'%s' cannot be a key: it must have a primitive type, outside any list or map",
            entry->field->name);
    }
    for (size_t i = 0; i < index; i++) {
        if (ids[i] == ids[index]) {
            return bg_fail(err, BERGY_INVALID, "the key names '%s' twice", entry->field->name);
        }
    }
    return BERGY_OK;
}

/* NULL when memory is short. */
static const struct bg_type *flat_type(const bergy_schema *schema, const int32_t *ids, size_t count,
                                       struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count);
    for (size_t i = 0; fields != NULL && i < count; i++) {
        struct bg_buf name = { 0 };
        bg_schema_format_name(&name, schema, ids[i]);
        fields[i] = (bergy_field){ .id = ids[i],
                                   .name = bg_arena_take(arena, &name),
                                   .type = bergy_schema_find_id(schema, ids[i])->type };
        if (fields[i].name == NULL) {
            return NULL;
        }
    }
    return fields != NULL ? bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count) : NULL;
}

bergy_status bg_key_resolve(struct bg_edit *edit, const char *const *names, size_t name_count,
                            struct bg_key *out, bergy_error *err)
{
    const bergy_schema *schema = edit->metadata->schema;
    size_t count = name_count > 0 ? name_count : schema->identifier_count;
    int32_t *ids = BG_ARENA_ARRAY(&edit->change.arena, int32_t, count);
    bergy_status rc;

    BG_TRY(bg_allocated(ids, err));
    if (count == 0) {
        return bg_fail(err, BERGY_INVALID,
                       "the table has no identifier fields, so name the key columns (%s)",
                       bg_hint(BG_HINT_KEY).text);
    }
    for (size_t i = 0; i < count; i++) {
        const bergy_field *field = NULL;
        if (name_count > 0) {
            BG_TRY(bg_schema_lookup(schema, names[i], edit->options.ignore_case, &field, err));
        }
        ids[i] = field != NULL ? field->id : schema->identifier_ids[i];
        BG_TRY(check_column(schema, ids, i, err));
    }
    *out =
        (struct bg_key){ ids, count, bg_type_select(schema->type, ids, count, &edit->change.arena),
                         flat_type(schema, ids, count, &edit->change.arena) };
    BG_TRY(bg_allocated(out->type, err));
    BG_TRY(bg_allocated(out->flat, err));
done:
    return rc;
}

bergy_status bg_key_name_row(const struct bg_column *keys, size_t row, bergy_error *err)
{
    struct bg_buf text = { 0 };
    for (size_t i = 0; i < keys->child_count; i++) {
        struct bg_value value = bg_column_value(&keys->children[i], row);
        bg_buf_printf(&text, "%s%s = ", i > 0 ? ", " : "", keys->type->fields[i].name);
        if (value.is_null) {
            bg_buf_append_text(&text, "null");
        } else {
            bg_value_format(&text, keys->children[i].type, &value);
        }
    }
    bg_error_append(err, ": %.*s", BG_STR_ARG(bg_buf_view(&text)));
    bg_buf_dispose(&text);
    return BERGY_INVALID;
}

/* Nulls in the place of a key column would match other rows. */
static bergy_status check_given(const struct bg_key *key, const struct bg_type *input,
                                bergy_error *err)
{
    const bergy_field *lacking = bg_cast_find_lacking(key->type, input);
    if (lacking == NULL) {
        return BERGY_OK;
    }
    const bergy_field *named = bg_type_child_by_id(key->flat, lacking->id);
    return bg_fail(err, BERGY_INVALID, "the input lacks the key column '%s'",
                   (named != NULL ? named : lacking)->name);
}

bergy_status bg_key_open_rows(const struct bg_key *key, const struct bg_edit *edit,
                              struct ArrowArrayStream *rows, struct bg_source **out,
                              bergy_error *err)
{
    struct bg_cast_options cast = bg_rows_cast_options(&edit->options);
    struct bg_source *source = NULL;
    bergy_status rc;

    *out = NULL;
    cast.drop_other_columns = true;
    BG_TRY(bg_source_from_arrow(rows, edit->runtime->threads, &source, err));
    BG_TRY(check_given(key, source->type, err));
    return bg_source_cast(source, key->type, &cast, out, err);
done:
    bg_source_close(source);
    return rc;
}

static bool can_list(const struct bg_key_values *values)
{
    return values->distinct.count <= MAX_LISTED_VALUES &&
           values->distinct.bytes.len <= MAX_LISTED_BYTES;
}

/* Replaces `bound` by `value` if that lies further in the direction of `sign`. */
static void widen(struct bg_buf *bound, bool is_set, int sign, const struct bg_type *type,
                  const struct bg_value *value)
{
    struct bg_value old;
    if (!is_set || !bg_value_decode(type, bg_buf_view(bound), &old) ||
        bg_value_compare(type, value, &old) * sign > 0) {
        bound->len = 0;
        bg_value_encode(bound, type, value);
    }
}

bergy_status bg_key_values_add(struct bg_key_values *values, const struct bg_column *column,
                               bergy_error *err)
{
    struct bg_value lowest = { .is_null = true };
    struct bg_value highest = lowest;
    struct bg_buf encoded = { 0 };
    bergy_status rc;

    values->has_null |= column->null_count > 0;
    for (size_t row = 0; row < column->length; row++) {
        struct bg_value value = bg_column_value(column, row);
        if (value.is_null) {
            continue;
        }
        if (highest.is_null || bg_value_compare(column->type, &value, &highest) > 0) {
            highest = value;
        }
        if (lowest.is_null || bg_value_compare(column->type, &value, &lowest) < 0) {
            lowest = value;
        }
        if (can_list(values)) {
            encoded.len = 0;
            bg_value_encode(&encoded, column->type, &value);
            BG_TRY(bg_buf_status(&encoded, err));
            BG_TRY(bg_keyset_add(&values->distinct, bg_buf_view(&encoded), NULL, err));
        }
    }
    if (!lowest.is_null) {
        widen(&values->lowest, values->has_value, -1, column->type, &lowest);
        widen(&values->highest, values->has_value, 1, column->type, &highest);
        values->has_value = true;
    }
    BG_TRY(bg_buf_status(&values->lowest, err));
    BG_TRY(bg_buf_status(&values->highest, err));
done:
    bg_buf_dispose(&encoded);
    return rc;
}

static bool decode_into(const struct bg_type *type, struct bg_str bytes, struct bg_arena *arena,
                        struct bg_value *out)
{
    return bg_value_decode(type, bytes, out) && bg_value_keep(type, out, arena, NULL) == BERGY_OK;
}

static const struct bg_filter *filter_of_values(const struct bg_key_values *values,
                                                const bergy_field *field, struct bg_arena *arena)
{
    const struct bg_type *type = field->type;
    size_t count = values->distinct.count;
    if (!can_list(values)) {
        struct bg_value ends[2];
        if (!decode_into(type, bg_buf_view(&values->lowest), arena, &ends[0]) ||
            !decode_into(type, bg_buf_view(&values->highest), arena, &ends[1])) {
            return NULL;
        }
        return bg_filter_join(BG_AND, bg_leaf_new(BG_GE, field->id, type, &ends[0], 1, arena),
                              bg_leaf_new(BG_LE, field->id, type, &ends[1], 1, arena), arena);
    }
    struct bg_value *list = BG_ARENA_ARRAY(arena, struct bg_value, count);
    for (size_t i = 0; list != NULL && i < count; i++) {
        if (!decode_into(type, bg_keyset_key(&values->distinct, i), arena, &list[i])) {
            return NULL;
        }
    }
    return list != NULL ? bg_leaf_new(BG_IN, field->id, type, list, count, arena) : NULL;
}

const struct bg_filter *bg_key_values_filter(const struct bg_key_values *values,
                                             const bergy_field *field, struct bg_arena *arena)
{
    /*
     * A NaN is a key like any other but passes no comparison, and a shape's bounds are not bytes.
     */
    if (bg_type_is_float(field->type) || bg_type_is_geo(field->type)) {
        return &bg_filter_true;
    }
    return bg_filter_join(
        BG_OR, values->has_value ? filter_of_values(values, field, arena) : &bg_filter_false,
        values->has_null ? bg_leaf_new(BG_IS_NULL, field->id, field->type, NULL, 0, arena)
                         : &bg_filter_false,
        arena);
}

void bg_key_values_dispose(struct bg_key_values *values)
{
    bg_keyset_dispose(&values->distinct);
    bg_buf_dispose(&values->lowest);
    bg_buf_dispose(&values->highest);
}
