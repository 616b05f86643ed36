/* A schema with its declared types, as one JSON value. */
#include "schema/declared.h"

#define JSON_KEY "declared-types"

void bg_declared_schema_to_json(struct bg_buf *out, const char *key, const bergy_schema *schema)
{
    bg_json_begin_object(out, key);
    bg_schema_to_json(out, "schema", schema);
    bg_json_begin_array(out, JSON_KEY);
    for (size_t i = 0; i < schema->entry_count; i++) {
        const bergy_field *field = schema->entries[i].field;
        struct bg_buf text = { 0 };
        if (field->type->sql != BG_SQL_NONE) {
            bg_buf_printf(&text, "%d ", field->id);
            bg_declared_format(&text, field->type);
            bg_json_put_str(out, NULL, bg_buf_view(&text));
            bg_buf_dispose_into(&text, out);
        }
    }
    bg_json_end_array(out);
    bg_json_end_object(out);
}

/* Reads an item such as "3 char(2)" as the property that a table would have for it. */
static bergy_status read_item(const struct bg_json *item, struct bg_arena *arena,
                              bergy_property *out, bergy_error *err)
{
    struct bg_str given = bg_json_is(item, BG_JSON_STRING) ? bg_json_str(item) : bg_str_c("");
    const char *text = bg_arena_copy(arena, given.data, given.len);
    if (text == NULL) {
        return bg_no_memory(err);
    }
    size_t len = strcspn(text, " ");
    if (text[len] == '\0') {
        return bg_fail(err, BERGY_CORRUPT, "\"" JSON_KEY "\" must list ids with types");
    }
    out->key = bg_arena_printf(arena, BG_DECLARED_PROPERTY "%.*s", (int)len, text);
    out->value = text + len + 1;
    return bg_allocated(out->key, err);
}

bergy_status bg_declared_schema_from_json(const struct bg_json *json, struct bg_arena *arena,
                                          const bergy_schema **out, bergy_error *err)
{
    const struct bg_json *schema = NULL;
    const struct bg_json *types = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_kind(json, "schema", BG_REQUIRED, BG_JSON_OBJECT, &schema, err));
    BG_TRY(bg_json_get_kind(json, JSON_KEY, BG_REQUIRED, BG_JSON_ARRAY, &types, err));
    BG_TRY(bg_schema_from_json(schema, arena, out, err));
    bergy_property *items = BG_ARENA_ARRAY(arena, bergy_property, types->count);
    BG_TRY(bg_allocated(items, err));
    for (size_t i = 0; i < types->count; i++) {
        BG_TRY(read_item(&types->items[i], arena, &items[i], err));
    }
    BG_TRY(bg_declared_resolve(out, (bergy_properties){ items, types->count }, arena, err));
done:
    return rc;
}
