/* Appending a cell's text or a JSON value to a column of any type, nested ones included. */
#include "load/text/append.h"

#include "column/build.h"
#include "encoding/variant.h"
#include "schema/shape.h"

static bergy_status append_null(const struct bg_binding *binding, struct bg_column *column,
                                bergy_error *err)
{
    bergy_status rc = bg_convert_check_null(binding, err);
    return rc == BERGY_OK ? bg_column_append_nulls(column, 1, err) : rc;
}

static bergy_status append_variant(const struct bg_binding *binding, const struct bg_json *json,
                                   struct bg_column *column, bergy_error *err)
{
    struct bg_buf parts[2] = { { 0 }, { 0 } };
    bergy_status rc;

    BG_TRY(bg_variant_from_json(json, &parts[0], &parts[1], err));
    for (size_t i = 0; i < BG_COUNT(parts); i++) {
        struct bg_value value = { .s = bg_buf_view(&parts[i]) };
        BG_TRY(bg_column_append(&column->children[i], &value, err));
    }
    rc = bg_column_finish_row(column, err);
done:
    if (rc != BERGY_OK) {
        bg_binding_blame(binding, err);
    }
    bg_buf_dispose(&parts[0]);
    bg_buf_dispose(&parts[1]);
    return rc;
}

bergy_status bg_append_text(struct bg_converter *converter, const struct bg_binding *binding,
                            struct bg_str text, struct bg_column *column, bergy_error *err)
{
    if (bg_type_is_primitive(column->type)) {
        struct bg_value value;
        bergy_status rc = bg_convert_text(converter, binding, text, &value, err);
        return rc == BERGY_OK ? bg_column_append(column, &value, err) : rc;
    }
    if (bg_str_trim(text).len == 0) {
        return append_null(binding, column, err);
    }
    const struct bg_json *json;
    bergy_status rc = bg_json_parse(text, &converter->arena, &json, err);
    if (rc == BERGY_CORRUPT) {
        rc = bg_convert_refuse(binding, text, err);
        bg_error_append(err, ", which is written as JSON");
    }
    if (rc != BERGY_OK) {
        return rc;
    }
    /* In a variant column, an empty cell is a null, and `null` is a variant that holds null. */
    if (json->kind == BG_JSON_NULL && column->type->kind == BERGY_KIND_VARIANT) {
        return append_variant(binding, json, column, err);
    }
    return bg_append_json(converter, binding, json, column, err);
}

static bergy_status append_struct(struct bg_converter *converter, const struct bg_binding *binding,
                                  const struct bg_json *object, struct bg_column *column,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    size_t filled = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct bg_json_member *member = &object->members[i];
        bool in_order = i < binding->child_count &&
                        bg_str_equal(bg_keyset_key(&binding->names.exact, i), member->key);
        size_t index = in_order ? i : bg_names_find(&binding->names, member->key);
        if (index == BG_KEY_ABSENT && member->value.kind == BG_JSON_NULL) {
            continue;
        }
        if (index == BG_KEY_ABSENT) {
            return bg_binding_refuse_name(binding, member->key, err);
        }
        if (column->children[index].length > column->length) {
            bg_error_set(err, BERGY_INVALID, "one object gives it two values");
            bg_binding_blame(&binding->children[index], err);
            return BERGY_INVALID;
        }
        BG_TRY(bg_append_json(converter, &binding->children[index], &member->value,
                              &column->children[index], err));
        filled++;
    }
    for (size_t i = 0; filled < binding->child_count && i < binding->child_count; i++) {
        const struct bg_binding *child = &binding->children[i];
        if (column->children[i].length == column->length) {
            BG_TRY(child->is_optional ? BERGY_OK : bg_convert_check_null(child, err));
            BG_TRY(bg_binding_note_absence(child, converter->missing, err));
            BG_TRY(bg_column_append_default(&column->children[i], child->field, BG_WRITE_DEFAULT, 1,
                                            err));
        }
    }
    rc = bg_column_finish_row(column, err);
done:
    return rc;
}

static bergy_status append_list(struct bg_converter *converter, const struct bg_binding *binding,
                                const struct bg_json *array, struct bg_column *column,
                                bergy_error *err)
{
    bergy_status rc;
    for (size_t i = 0; i < array->count; i++) {
        BG_TRY(bg_append_json(converter, &binding->children[0], &array->items[i],
                              &column->children[0], err));
    }
    rc = bg_column_finish_row(column, err);
done:
    return rc;
}

static bergy_status append_map(struct bg_converter *converter, const struct bg_binding *binding,
                               const struct bg_json *object, struct bg_column *column,
                               bergy_error *err)
{
    bergy_status rc;
    for (size_t i = 0; i < object->count; i++) {
        const struct bg_json_member *entry = &object->members[i];
        BG_TRY(bg_append_text(converter, &binding->children[0], entry->key, &column->children[0],
                              err));
        BG_TRY(bg_append_json(converter, &binding->children[1], &entry->value, &column->children[1],
                              err));
    }
    rc = bg_column_finish_row(column, err);
done:
    return rc;
}

static bergy_status append_shape(struct bg_converter *converter, const struct bg_binding *binding,
                                 const struct bg_json *json, struct bg_column *column,
                                 bergy_error *err)
{
    struct bg_value value = { 0 };
    bergy_status rc = bg_shape_from_json(column->type, json, &converter->arena, &value.s, err);
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "the GeoJSON is not a valid %s", bg_kind_name(column->type->kind));
        bg_binding_blame(binding, err);
    }
    return rc == BERGY_OK ? bg_column_append(column, &value, err) : rc;
}

static bergy_status append_as_text(struct bg_converter *converter, const struct bg_binding *binding,
                                   const struct bg_json *json, struct bg_column *column,
                                   bergy_error *err)
{
    bergy_status rc;
    converter->scratch.len = 0;
    bg_json_put(&converter->scratch, NULL, json);
    BG_TRY(bg_buf_status(&converter->scratch, err));
    struct bg_value value = { .s = bg_buf_view(&converter->scratch) };
    rc = column->type->kind == BERGY_KIND_STRING ? bg_column_append(column, &value, err)
                                                 : bg_convert_refuse(binding, value.s, err);
done:
    return rc;
}

bergy_status bg_append_json(struct bg_converter *converter, const struct bg_binding *binding,
                            const struct bg_json *json, struct bg_column *column, bergy_error *err)
{
    bergy_kind kind = column->type->kind;
    struct bg_value value = { .i = json->kind == BG_JSON_TRUE };
    if (json->kind == BG_JSON_NULL) {
        return append_null(binding, column, err);
    }
    if (kind == BERGY_KIND_VARIANT) {
        return append_variant(binding, json, column, err);
    }
    if (json->kind == BG_JSON_STRING) {
        return bg_append_text(converter, binding, bg_json_str(json), column, err);
    }
    if (json->kind == BG_JSON_NUMBER && bg_type_is_primitive(column->type)) {
        bergy_status rc =
            bg_convert_json_number(converter, binding, bg_json_str(json), &value, err);
        return rc == BERGY_OK ? bg_column_append(column, &value, err) : rc;
    }
    if (kind == BERGY_KIND_BOOLEAN && (json->kind == BG_JSON_TRUE || json->kind == BG_JSON_FALSE)) {
        return bg_column_append(column, &value, err);
    }
    if (json->kind == BG_JSON_OBJECT && kind == BERGY_KIND_STRUCT) {
        return append_struct(converter, binding, json, column, err);
    }
    if (json->kind == BG_JSON_OBJECT && kind == BERGY_KIND_MAP) {
        return append_map(converter, binding, json, column, err);
    }
    if (json->kind == BG_JSON_OBJECT && bg_type_is_geo(column->type)) {
        return append_shape(converter, binding, json, column, err);
    }
    if (json->kind == BG_JSON_ARRAY && kind == BERGY_KIND_LIST) {
        return append_list(converter, binding, json, column, err);
    }
    return append_as_text(converter, binding, json, column, err);
}
