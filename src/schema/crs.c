/* No system is ever interpreted: two are the same if their identifiers are, or their definitions.
 */
#include "schema/crs.h"

#include <inttypes.h>

#include "base/hash.h"

/* Followed by a system's identifier, or by the hash of a definition that has none. */
#define PROPERTY_PREFIX "bergy.crs."

static bool is_text(const struct bg_json *json)
{
    return bg_json_is(json, BG_JSON_STRING) || bg_json_is(json, BG_JSON_NUMBER);
}

static bool format_id(struct bg_buf *out, const struct bg_json *definition)
{
    const struct bg_json *authority = bg_json_get(bg_json_get(definition, "id"), "authority");
    const struct bg_json *code = bg_json_get(bg_json_get(definition, "id"), "code");
    if (!is_text(authority) || !is_text(code)) {
        return false;
    }
    bg_buf_printf(out, "%.*s:%.*s", BG_STR_ARG(bg_json_str(authority)),
                  BG_STR_ARG(bg_json_str(code)));
    return true;
}

/* Leaves out `$schema`, which tells only the version of the program that wrote the text. */
static void format_reference(struct bg_buf *out, const struct bg_json *definition)
{
    struct bg_buf text = { 0 };

    for (size_t i = 0; i < definition->count; i++) {
        if (!bg_str_is(definition->members[i].key, "$schema")) {
            bg_json_put_key(&text, definition->members[i].key);
            bg_json_put(&text, NULL, &definition->members[i].value);
        }
    }
    bg_buf_printf(out, BG_CRS_REFERENCE PROPERTY_PREFIX "%016" PRIx64,
                  bg_xxh64(bg_buf_view(&text)));
    bg_buf_dispose_into(&text, out);
}

/* Appends the name of a definition, and any other text as it is. */
static void format_name(struct bg_buf *out, const char *crs)
{
    struct bg_arena arena = { 0 };
    const struct bg_json *definition;

    if (crs[0] != '{' || bg_json_parse(bg_str_c(crs), &arena, &definition, NULL) != BERGY_OK) {
        bg_buf_append_text(out, crs);
    } else if (!format_id(out, definition)) {
        format_reference(out, definition);
    }
    bg_arena_dispose(&arena);
}

/* Strips what differs between spellings of one name. In WKB, longitude always comes first. */
static struct bg_str plain_name(struct bg_str name)
{
    struct bg_str prefix = bg_str_of(name.data, BG_MIN(name.len, 5));
    if (bg_str_is_fold(prefix, "srid:") || bg_str_is_fold(prefix, "epsg:")) {
        return bg_str_from(name, prefix.len);
    }
    return bg_str_is_fold(name, BG_DEFAULT_CRS) ? bg_str_c("4326") : name;
}

void bg_crs_from_json(struct bg_buf *out, const struct bg_json *definition)
{
    struct bg_buf id = { 0 };
    if (!format_id(&id, definition) || !bg_str_is(plain_name(bg_buf_view(&id)), "4326")) {
        bg_json_put(out, NULL, definition);
    }
    bg_buf_dispose_into(&id, out);
}

static bool is_inline(const struct bg_type *type)
{
    return type->crs != NULL && type->crs[0] == '{';
}

const char *bg_crs_definition(const struct bg_type *type)
{
    return is_inline(type) ? type->crs : type->crs_definition;
}

static const char *crs_of(const struct bg_type *type)
{
    return type->crs != NULL ? type->crs : BG_DEFAULT_CRS;
}

void bg_crs_format_name(struct bg_buf *out, const struct bg_type *type)
{
    format_name(out, crs_of(type));
}

static bool same_names(const char *a, const char *b)
{
    struct bg_buf names[2] = { 0 };
    format_name(&names[0], a);
    format_name(&names[1], b);
    bool same =
        names[0].failure == BERGY_OK && names[1].failure == BERGY_OK &&
        bg_str_equal_fold(plain_name(bg_buf_view(&names[0])), plain_name(bg_buf_view(&names[1])));
    bg_buf_dispose(&names[0]);
    bg_buf_dispose(&names[1]);
    return same;
}

bool bg_crs_is(const struct bg_type *type, const char *name)
{
    return strcmp(crs_of(type), name) == 0 || same_names(crs_of(type), name) ||
           (type->crs_definition != NULL && same_names(type->crs_definition, name));
}

bool bg_crs_same(const struct bg_type *a, const struct bg_type *b)
{
    return bg_crs_is(a, crs_of(b)) ||
           (b->crs_definition != NULL && bg_crs_is(a, b->crs_definition));
}

bergy_status bg_crs_check(const struct bg_type *from, const struct bg_type *to, bergy_error *err)
{
    struct bg_buf names[2] = { 0 };

    if (bg_crs_same(from, to) || bg_crs_is(from, BG_UNKNOWN_CRS)) {
        return BERGY_OK;
    }
    bg_crs_format_name(&names[0], from);
    bg_crs_format_name(&names[1], to);
    bg_error_set(err, BERGY_INVALID,
                 "the coordinate reference systems differ: the input has %.100s and the table "
                 "%.100s, so reproject the input first",
                 bg_buf_text(&names[0]), bg_buf_text(&names[1]));
    bg_buf_dispose(&names[0]);
    bg_buf_dispose(&names[1]);
    return BERGY_INVALID;
}

/* Copies the schema if a type names a system. Those types of the copy may then be changed. */
static bergy_status make_changeable(const bergy_schema **schema, struct bg_arena *arena,
                                    bergy_error *err)
{
    const bergy_schema *old = *schema;

    for (size_t i = 0; i < old->entry_count; i++) {
        if (old->entries[i].field->type->crs != NULL) {
            const struct bg_type *type = bg_type_copy(old->type, NULL, arena);
            return type != NULL ? bg_schema_new(old->id, type, old->identifier_ids,
                                                old->identifier_count, arena, schema, err)
                                : bg_no_memory(err);
        }
    }
    return BERGY_OK;
}

/* NULL when memory is short. */
static const char *property_key(const char *name, struct bg_arena *arena)
{
    return bg_str_starts_with(bg_str_c(name), bg_str_c(BG_CRS_REFERENCE))
               ? name + strlen(BG_CRS_REFERENCE)
               : bg_arena_printf(arena, PROPERTY_PREFIX "%s", name);
}

static bergy_status move_out(struct bg_type *type, struct bg_arena *arena,
                             struct bg_buf *properties, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bergy_status rc;

    bg_crs_format_name(&text, type);
    const char *name = bg_arena_take(arena, &text);
    BG_TRY(bg_allocated(name, err));
    if (name[0] == '{') {
        return bg_fail(err, BERGY_INVALID, "the CRS %.60s is not valid PROJJSON", name);
    }
    bergy_property property = { property_key(name, arena), type->crs };
    BG_TRY(bg_allocated(property.key, err));
    bool is_known = bg_crs_is(type, BG_DEFAULT_CRS);
    type->crs = is_known ? NULL : name;
    for (size_t i = 0; i < BG_BUF_COUNT(properties, bergy_property); i++) {
        is_known |= strcmp(BG_BUF_ITEMS(properties, bergy_property)[i].key, property.key) == 0;
    }
    bg_buf_append(properties, &property, is_known ? 0 : sizeof property);
    rc = bg_buf_status(properties, err);
done:
    return rc;
}

bergy_status bg_crs_move_out(const bergy_schema **schema, struct bg_arena *arena,
                             struct bg_buf *properties, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(make_changeable(schema, arena, err));
    for (size_t i = 0; i < (*schema)->entry_count; i++) {
        struct bg_type *type = (struct bg_type *)(*schema)->entries[i].field->type;
        BG_TRY(is_inline(type) ? move_out(type, arena, properties, err) : BERGY_OK);
    }
done:
    return rc;
}

bergy_status bg_crs_resolve(const bergy_schema **schema, bergy_properties properties,
                            struct bg_arena *arena, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(make_changeable(schema, arena, err));
    for (size_t i = 0; i < (*schema)->entry_count; i++) {
        struct bg_type *type = (struct bg_type *)(*schema)->entries[i].field->type;
        if (type->crs != NULL) {
            const char *key = property_key(type->crs, arena);
            BG_TRY(bg_allocated(key, err));
            type->crs_definition = bergy_properties_get(properties, key);
        }
    }
done:
    return rc;
}
