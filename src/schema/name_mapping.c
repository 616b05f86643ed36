/* Name mappings (table spec, "Name Mapping Serialization"). */
#include "schema/name_mapping.h"

static bergy_status read_names(const struct bg_json *json, struct bg_arena *arena,
                               struct bg_name_mapping *out, bergy_error *err)
{
    const struct bg_json *list = &(struct bg_json){ .kind = BG_JSON_ARRAY };
    bergy_status rc;

    BG_TRY(bg_json_get_kind(json, "names", BG_OPTIONAL, BG_JSON_ARRAY, &list, err));
    const char **names = BG_ARENA_ARRAY(arena, const char *, list->count);
    BG_TRY(bg_allocated(names, err));
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].kind != BG_JSON_STRING) {
            return bg_fail(err, BERGY_CORRUPT, "\"names\" must list strings");
        }
        names[i] = list->items[i].text;
    }
    out->names = names;
    out->name_count = list->count;
done:
    return rc;
}

static bool set_children(struct bg_name_mapping *mapping, const struct bg_name_mapping *children,
                         size_t count, struct bg_arena *arena)
{
    struct bg_buf list = { 0 };

    for (size_t i = 0; i < count; i++) {
        for (size_t n = 0; n < children[i].name_count; n++) {
            struct bg_named entry = { children[i].names[n], &children[i] };
            bg_buf_append(&list, &entry, sizeof entry);
        }
    }
    size_t name_count = BG_BUF_COUNT(&list, struct bg_named);
    struct bg_named *entries = bg_arena_take(arena, &list);
    if (entries != NULL) {
        mapping->by_name = bg_name_index_of(entries, name_count);
        mapping->children = children;
        mapping->child_count = count;
    }
    return entries != NULL;
}

/* The JSON parser has bounded the depth. */
static bergy_status read_children(const struct bg_json *list, struct bg_arena *arena,
                                  struct bg_name_mapping *out, bergy_error *err)
{
    bergy_status rc;

    if (list->kind != BG_JSON_ARRAY) {
        return bg_fail(err, BERGY_CORRUPT, "expected a list of fields");
    }
    struct bg_name_mapping *children = BG_ARENA_ARRAY(arena, struct bg_name_mapping, list->count);
    BG_TRY(bg_allocated(children, err));
    for (size_t i = 0; i < list->count; i++) {
        const struct bg_json *json = &list->items[i];
        const struct bg_json *below = bg_json_get(json, "fields");
        if (json->kind != BG_JSON_OBJECT) {
            return bg_fail(err, BERGY_CORRUPT, "a mapped field must be an object");
        }
        children[i].field_id = BG_NO_FIELD_ID;
        BG_TRY(bg_json_get_i32(json, "field-id", BG_OPTIONAL, &children[i].field_id, err));
        BG_TRY(read_names(json, arena, &children[i], err));
        BG_TRY(below != NULL ? read_children(below, arena, &children[i], err) : BERGY_OK);
    }
    rc = set_children(out, children, list->count, arena) ? BERGY_OK : bg_no_memory(err);
done:
    return rc;
}

bergy_status bg_name_mapping_parse(const char *text, struct bg_arena *arena,
                                   const struct bg_name_mapping **out, bergy_error *err)
{
    struct bg_name_mapping *root = BG_ARENA_NEW(arena, struct bg_name_mapping);
    const struct bg_json *json = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(root, err));
    root->field_id = BG_NO_FIELD_ID;
    BG_TRY(bg_json_parse(bg_str_c(text), arena, &json, err));
    BG_TRY(read_children(json, arena, root, err));
    *out = root;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "property " BG_NAME_MAPPING_PROPERTY);
    }
    return rc;
}

static void write_children(struct bg_buf *out, const char *key,
                           const struct bg_name_mapping *mapping)
{
    bg_json_begin_array(out, key);
    for (size_t i = 0; i < mapping->child_count; i++) {
        const struct bg_name_mapping *child = &mapping->children[i];
        bg_json_begin_object(out, NULL);
        if (child->field_id != BG_NO_FIELD_ID) {
            bg_json_put_int(out, "field-id", child->field_id);
        }
        bg_json_begin_array(out, "names");
        for (size_t n = 0; n < child->name_count; n++) {
            bg_json_put_text(out, NULL, child->names[n]);
        }
        bg_json_end_array(out);
        if (child->child_count > 0) {
            write_children(out, "fields", child);
        }
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

void bg_name_mapping_format(struct bg_buf *out, const struct bg_name_mapping *mapping)
{
    write_children(out, NULL, mapping);
}

/* Whether `name` is another field's, in the files that were mapped by `parent`. */
static bool is_held(const struct bg_name_mapping *parent, const char *name, int32_t field_id)
{
    const struct bg_name_mapping *holder = bg_name_mapping_child(parent, bg_str_c(name));
    return holder != NULL && holder->field_id != BG_NO_FIELD_ID && holder->field_id != field_id;
}

/* Adds `current`, if there is one. An entry without an id gives up the names that `type` has. */
static bool update_names(struct bg_name_mapping *mapping, const struct bg_type *type,
                         const char *current, struct bg_arena *arena)
{
    const char **names = BG_ARENA_ARRAY(arena, const char *, mapping->name_count + 1);
    size_t count = 0;
    if (names == NULL) {
        return false;
    }
    for (size_t i = 0; i < mapping->name_count; i++) {
        bool is_current = current != NULL && strcmp(mapping->names[i], current) == 0;
        bool is_yielded = mapping->field_id == BG_NO_FIELD_ID &&
                          bg_type_child_by_name(type, bg_str_c(mapping->names[i]), false) != NULL;
        if (!is_current && !is_yielded) {
            names[count++] = mapping->names[i];
        }
    }
    names[count] = current;
    mapping->names = names;
    mapping->name_count = count + (current != NULL);
    return true;
}

/* Dropped fields stay, since older snapshots still read them. */
static bool update_children(struct bg_name_mapping *mapping, const struct bg_type *type,
                            struct bg_arena *arena)
{
    size_t count = mapping->child_count;
    struct bg_name_mapping *children =
        BG_ARENA_ARRAY(arena, struct bg_name_mapping, count + type->field_count);
    bool *mapped = BG_ARENA_ARRAY(arena, bool, type->field_count);
    if (children == NULL || mapped == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        children[i] = mapping->children[i];
        const bergy_field *field = bg_type_child_by_id(type, children[i].field_id);
        if (field != NULL) {
            mapped[field - type->fields] = true;
        }
    }
    for (size_t i = 0; i < type->field_count; i++) {
        if (!mapped[i] && !is_held(mapping, type->fields[i].name, type->fields[i].id)) {
            children[count++].field_id = type->fields[i].id;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const bergy_field *field = bg_type_child_by_id(type, children[i].field_id);
        bool gains_name = field != NULL && !is_held(mapping, field->name, field->id);
        if (!update_names(&children[i], type, gains_name ? field->name : NULL, arena) ||
            (field != NULL && bg_type_is_nested(field->type) &&
             !update_children(&children[i], field->type, arena))) {
            return false;
        }
    }
    return set_children(mapping, children, count, arena);
}

const struct bg_name_mapping *bg_name_mapping_update(const struct bg_name_mapping *previous,
                                                     const struct bg_type *type,
                                                     struct bg_arena *arena)
{
    static const struct bg_name_mapping empty = { .field_id = BG_NO_FIELD_ID };
    struct bg_name_mapping *root =
        bg_arena_copy(arena, previous != NULL ? previous : &empty, sizeof *root);
    return root != NULL && update_children(root, type, arena) ? root : NULL;
}

const struct bg_name_mapping *bg_name_mapping_child(const struct bg_name_mapping *mapping,
                                                    struct bg_str name)
{
    return mapping != NULL ? bg_name_index_find(mapping->by_name, name) : NULL;
}
