/* Looking into parsed JSON. */
#include "encoding/json.h"

#include "base/number.h"

/* Where a key repeats the last one counts, as in most readers. */
static const struct bg_json *find_member(const struct bg_json *object, struct bg_str key)
{
    for (size_t i = object->count; i > 0; i--) {
        if (bg_str_equal(object->members[i - 1].key, key)) {
            return &object->members[i - 1].value;
        }
    }
    return NULL;
}

const struct bg_json *bg_json_get(const struct bg_json *object, const char *key)
{
    if (!bg_json_is(object, BG_JSON_OBJECT)) {
        return NULL;
    }
    const struct bg_json *value = find_member(object, bg_str_c(key));
    return bg_json_is(value, BG_JSON_NULL) ? NULL : value;
}

bool bg_json_to_int(const struct bg_json *value, int64_t *out)
{
    return bg_json_is(value, BG_JSON_NUMBER) && bg_parse_int(bg_json_str(value), out);
}

bool bg_json_equal(const struct bg_json *a, const struct bg_json *b)
{
    if (a == NULL || b == NULL || a->kind != b->kind || a->count != b->count) {
        return a == b;
    }
    if (a->kind < BG_JSON_ARRAY) {
        return bg_str_equal(bg_json_str(a), bg_json_str(b));
    }
    bool equal = true;
    for (size_t i = 0; equal && i < a->count; i++) {
        if (a->kind == BG_JSON_ARRAY) {
            equal = bg_json_equal(&a->items[i], &b->items[i]);
            continue;
        }
        const struct bg_json_member *member = &a->members[i];
        bool in_step = bg_str_equal(member->key, b->members[i].key);
        equal = bg_json_equal(&member->value,
                              in_step ? &b->members[i].value : find_member(b, member->key));
    }
    return equal;
}

/* Replaces what `value` points to by copies. */
static bool copy_contents(struct bg_json *value, struct bg_arena *arena)
{
    bool copied = true;
    if (value->kind == BG_JSON_ARRAY) {
        struct bg_json *items = bg_arena_copy(arena, value->items, value->count * sizeof *items);
        for (size_t i = 0; items != NULL && copied && i < value->count; i++) {
            copied = copy_contents(&items[i], arena);
        }
        value->items = items;
    } else if (value->kind == BG_JSON_OBJECT) {
        struct bg_json_member *members =
            bg_arena_copy(arena, value->members, value->count * sizeof *members);
        for (size_t i = 0; members != NULL && copied && i < value->count; i++) {
            members[i].key.data = bg_arena_copy(arena, members[i].key.data, members[i].key.len);
            copied = members[i].key.data != NULL && copy_contents(&members[i].value, arena);
        }
        value->members = members;
    } else {
        value->text = bg_arena_copy(arena, value->text, value->count);
    }
    return copied && value->text != NULL;
}

const struct bg_json *bg_json_copy(const struct bg_json *value, struct bg_arena *arena)
{
    struct bg_json *copy = bg_arena_copy(arena, value, sizeof *value);
    return copy != NULL && copy_contents(copy, arena) ? copy : NULL;
}

static bergy_status absent(const char *key, enum bg_presence presence, bergy_error *err)
{
    return presence == BG_OPTIONAL ? BERGY_OK
                                   : bg_fail(err, BERGY_CORRUPT, "\"%s\" is missing", key);
}

bergy_status bg_json_get_kind(const struct bg_json *object, const char *key,
                              enum bg_presence presence, enum bg_json_kind kind,
                              const struct bg_json **out, bergy_error *err)
{
    static const char *const names[] = { "null",     "false",  "true",     "a number",
                                         "a string", "a list", "an object" };
    const struct bg_json *value = bg_json_get(object, key);
    if (value == NULL) {
        return absent(key, presence, err);
    }
    if (value->kind != kind) {
        return bg_fail(err, BERGY_CORRUPT, "\"%s\" must be %s, not %s", key, names[kind],
                       names[value->kind]);
    }
    *out = value;
    return BERGY_OK;
}

bergy_status bg_json_get_text(const struct bg_json *object, const char *key,
                              enum bg_presence presence, const char **out, bergy_error *err)
{
    const struct bg_json *value = NULL;
    bergy_status rc = bg_json_get_kind(object, key, presence, BG_JSON_STRING, &value, err);
    if (value == NULL) {
        return rc;
    }
    /* A path cut at a NUL would name another file. */
    if (strlen(value->text) != value->count) {
        return bg_fail(err, BERGY_CORRUPT, "\"%s\" holds a NUL character", key);
    }
    *out = value->text;
    return BERGY_OK;
}

bergy_status bg_json_get_i64(const struct bg_json *object, const char *key,
                             enum bg_presence presence, int64_t *out, bergy_error *err)
{
    const struct bg_json *value = bg_json_get(object, key);
    if (value == NULL) {
        return absent(key, presence, err);
    }
    if (!bg_json_to_int(value, out)) {
        return bg_fail(err, BERGY_CORRUPT, "\"%s\" must be a whole number of 64 bits", key);
    }
    return BERGY_OK;
}

bergy_status bg_json_get_i32(const struct bg_json *object, const char *key,
                             enum bg_presence presence, int32_t *out, bergy_error *err)
{
    const struct bg_json *value = bg_json_get(object, key);
    int64_t wide;
    if (value == NULL) {
        return absent(key, presence, err);
    }
    if (!bg_json_to_int(value, &wide) || wide != (int32_t)wide) {
        return bg_fail(err, BERGY_CORRUPT, "\"%s\" must be a whole number of 32 bits", key);
    }
    *out = (int32_t)wide;
    return BERGY_OK;
}

bergy_status bg_json_get_bool(const struct bg_json *object, const char *key,
                              enum bg_presence presence, bool *out, bergy_error *err)
{
    const struct bg_json *value = bg_json_get(object, key);
    if (value == NULL) {
        return absent(key, presence, err);
    }
    if (value->kind != BG_JSON_TRUE && value->kind != BG_JSON_FALSE) {
        return bg_fail(err, BERGY_CORRUPT, "\"%s\" must be true or false", key);
    }
    *out = value->kind == BG_JSON_TRUE;
    return BERGY_OK;
}

static const char *scalar_text(const struct bg_json *value, struct bg_arena *arena)
{
    if (value->kind == BG_JSON_NUMBER) {
        return bg_arena_copy(arena, value->text, value->count);
    }
    return value->kind == BG_JSON_STRING ? value->text
                                         : (value->kind == BG_JSON_TRUE ? "true" : "false");
}

bergy_status bg_json_get_properties(const struct bg_json *object, const char *key,
                                    struct bg_arena *arena, bergy_properties *out, bergy_error *err)
{
    const struct bg_json *map = NULL;
    bergy_status rc = bg_json_get_kind(object, key, BG_OPTIONAL, BG_JSON_OBJECT, &map, err);
    if (map == NULL) {
        return rc;
    }
    bergy_property *items = BG_ARENA_ARRAY(arena, bergy_property, map->count);
    size_t count = 0;
    BG_TRY(bg_allocated(items, err));
    for (size_t i = 0; i < map->count; i++) {
        const struct bg_json_member *member = &map->members[i];
        if (member->value.kind >= BG_JSON_ARRAY) {
            return bg_fail(err, BERGY_CORRUPT, "\"%.*s\" in \"%s\" must be a string",
                           BG_STR_ARG(member->key), key);
        }
        if (member->value.kind != BG_JSON_NULL) {
            items[count].key = (const char *)member->key.data;
            items[count].value = scalar_text(&member->value, arena);
            BG_TRY(bg_allocated(items[count++].value, err));
        }
    }
    *out = (bergy_properties){ items, count };
done:
    return rc;
}
