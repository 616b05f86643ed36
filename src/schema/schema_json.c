/* Schemas and types in JSON (table spec, Appendix C). */
#include "schema/schema.h"
#include "schema/type_text.h"

/* The keys under which a list or a map keeps one of its fields. */
struct slot {
    const char *name, *id_key, *required_key;
};

static const struct slot list_slots[] = { { "element", "element-id", "element-required" } };
static const struct slot map_slots[] = { { "key", "key-id", NULL },
                                         { "value", "value-id", "value-required" } };

static bergy_status read_type(const struct bg_json *json, int depth, struct bg_arena *arena,
                              const struct bg_type **out, bergy_error *err);

static bergy_status read_field(const struct bg_json *json, int depth, struct bg_arena *arena,
                               bergy_field *field, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "name", BG_REQUIRED, &field->name, err));
    BG_TRY(bg_json_get_i32(json, "id", BG_REQUIRED, &field->id, err));
    BG_TRY(bg_json_get_bool(json, "required", BG_REQUIRED, &field->required, err));
    BG_TRY(bg_json_get_text(json, "doc", BG_OPTIONAL, &field->doc, err));
    BG_TRY(read_type(bg_json_get(json, "type"), depth, arena, &field->type, err));
    field->initial_default = bg_json_get(json, "initial-default");
    field->write_default = bg_json_get(json, "write-default");
done:
    if (rc != BERGY_OK && field->name != NULL) {
        bg_error_prefix(err, "column '%s'", field->name);
    }
    return rc;
}

static bergy_status read_struct(const struct bg_json *json, int depth, struct bg_arena *arena,
                                const struct bg_type **out, bergy_error *err)
{
    const struct bg_json *list = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_kind(json, "fields", BG_REQUIRED, BG_JSON_ARRAY, &list, err));
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, list->count);
    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < list->count; i++) {
        BG_TRY(read_field(&list->items[i], depth, arena, &fields[i], err));
    }
    *out = bg_type_nested(arena, BERGY_KIND_STRUCT, fields, list->count);
    BG_TRY(bg_allocated(*out, err));
done:
    return rc;
}

static bergy_status read_collection(const struct bg_json *json, bergy_kind kind, int depth,
                                    struct bg_arena *arena, const struct bg_type **out,
                                    bergy_error *err)
{
    const struct slot *slots = kind == BERGY_KIND_LIST ? list_slots : map_slots;
    size_t count = kind == BERGY_KIND_LIST ? 1 : 2;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count);
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < count; i++) {
        fields[i] = (bergy_field){ .name = slots[i].name, .required = true };
        BG_TRY(bg_json_get_i32(json, slots[i].id_key, BG_REQUIRED, &fields[i].id, err));
        if (slots[i].required_key != NULL) {
            BG_TRY(bg_json_get_bool(json, slots[i].required_key, BG_REQUIRED, &fields[i].required,
                                    err));
        }
        BG_TRY(read_type(bg_json_get(json, slots[i].name), depth, arena, &fields[i].type, err));
    }
    *out = bg_type_nested(arena, kind, fields, count);
    BG_TRY(bg_allocated(*out, err));
done:
    return rc;
}

static bergy_status read_type(const struct bg_json *json, int depth, struct bg_arena *arena,
                              const struct bg_type **out, bergy_error *err)
{
    const char *name = "";
    int32_t unused_id = 0;
    bergy_status rc;

    if (bg_json_is(json, BG_JSON_STRING)) {
        BG_TRY(bg_type_parse(bg_json_str(json), BG_DIALECT_ICEBERG, &unused_id, arena, out, err));
        return bg_type_is_nested(*out) ? bg_fail(err, BERGY_CORRUPT, "a nested type has no ids")
                                       : BERGY_OK;
    }
    if (depth >= BG_MAX_TYPE_DEPTH) {
        return bg_fail(err, BERGY_LIMIT, "a type is nested more than %d deep", BG_MAX_TYPE_DEPTH);
    }
    BG_TRY(bg_json_get_text(json, "type", BG_REQUIRED, &name, err));
    if (strcmp(name, "struct") == 0) {
        return read_struct(json, depth + 1, arena, out, err);
    }
    if (strcmp(name, "list") != 0 && strcmp(name, "map") != 0) {
        return bg_fail(err, BERGY_CORRUPT, "there is no nested type '%s'", name);
    }
    BG_TRY(read_collection(json, name[0] == 'l' ? BERGY_KIND_LIST : BERGY_KIND_MAP, depth + 1,
                           arena, out, err));
done:
    return rc;
}

bergy_status bg_type_from_json(const struct bg_json *json, struct bg_arena *arena,
                               const struct bg_type **out, bergy_error *err)
{
    return bg_error_recast(err, read_type(json, 0, arena, out, err), BERGY_INVALID, BERGY_CORRUPT);
}

bergy_status bg_schema_from_json(const struct bg_json *json, struct bg_arena *arena,
                                 const bergy_schema **out, bergy_error *err)
{
    const struct bg_json *list = &(struct bg_json){ .kind = BG_JSON_ARRAY };
    const struct bg_type *type = NULL;
    int32_t id = 0;
    bergy_status rc;

    BG_TRY(read_type(json, 0, arena, &type, err));
    if (type->kind != BERGY_KIND_STRUCT) {
        return bg_fail(err, BERGY_CORRUPT, "a schema must be a struct");
    }
    BG_TRY(bg_json_get_i32(json, "schema-id", BG_OPTIONAL, &id, err));
    BG_TRY(bg_json_get_kind(json, "identifier-field-ids", BG_OPTIONAL, BG_JSON_ARRAY, &list, err));
    int32_t *ids = BG_ARENA_ARRAY(arena, int32_t, list->count);
    BG_TRY(bg_allocated(ids, err));
    for (size_t i = 0; i < list->count; i++) {
        int64_t wide;
        if (!bg_json_to_int(&list->items[i], &wide) || wide != (int32_t)wide) {
            return bg_fail(err, BERGY_CORRUPT, "\"identifier-field-ids\" must list field ids");
        }
        ids[i] = (int32_t)wide;
    }
    BG_TRY(bg_schema_new(id, type, ids, list->count, arena, out, err));
done:
    return bg_error_recast(err, rc, BERGY_INVALID, BERGY_CORRUPT);
}

static void write_fields(struct bg_buf *out, const struct bg_type *type)
{
    bg_json_begin_array(out, "fields");
    for (size_t i = 0; i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        bg_json_begin_object(out, NULL);
        bg_json_put_int(out, "id", field->id);
        bg_json_put_text(out, "name", field->name);
        bg_json_put_bool(out, "required", field->required);
        bg_type_to_json(out, "type", field->type);
        if (field->doc != NULL) {
            bg_json_put_text(out, "doc", field->doc);
        }
        if (field->initial_default != NULL) {
            bg_json_put(out, "initial-default", field->initial_default);
        }
        if (field->write_default != NULL) {
            bg_json_put(out, "write-default", field->write_default);
        }
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

static void write_slots(struct bg_buf *out, const struct bg_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const struct slot *slot = type->kind == BERGY_KIND_LIST ? list_slots : &map_slots[i];
        bg_json_put_int(out, slot->id_key, type->fields[i].id);
        bg_type_to_json(out, slot->name, type->fields[i].type);
        if (slot->required_key != NULL) {
            bg_json_put_bool(out, slot->required_key, type->fields[i].required);
        }
    }
}

void bg_type_to_json(struct bg_buf *out, const char *key, const struct bg_type *type)
{
    if (!bg_type_is_nested(type)) {
        struct bg_buf text = { 0 };
        bg_type_format(&text, type);
        bg_json_put_str(out, key, bg_buf_view(&text));
        bg_buf_dispose_into(&text, out);
        return;
    }
    bg_json_begin_object(out, key);
    bg_json_put_text(out, "type", bg_kind_name(type->kind));
    if (type->kind == BERGY_KIND_STRUCT) {
        write_fields(out, type);
    } else {
        write_slots(out, type);
    }
    bg_json_end_object(out);
}

void bg_schema_to_json(struct bg_buf *out, const char *key, const bergy_schema *schema)
{
    bg_json_begin_object(out, key);
    bg_json_put_text(out, "type", "struct");
    bg_json_put_int(out, "schema-id", schema->id);
    if (schema->identifier_count > 0) {
        bg_json_begin_array(out, "identifier-field-ids");
        for (size_t i = 0; i < schema->identifier_count; i++) {
            bg_json_put_int(out, NULL, schema->identifier_ids[i]);
        }
        bg_json_end_array(out);
    }
    write_fields(out, schema->type);
    bg_json_end_object(out);
}
