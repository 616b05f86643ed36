/* Filling a column with its field's default (table spec, "Default values" and Appendix D). */
#include "column/build.h"

struct filler {
    enum bg_default which;
    struct bg_arena arena;
    bergy_error *err;
};

static bergy_status append_json(struct filler *filler, struct bg_column *column,
                                const struct bg_json *json);

static const struct bg_json *default_of(const bergy_field *field, enum bg_default which)
{
    return which == BG_INITIAL_DEFAULT ? field->initial_default : field->write_default;
}

static bergy_status malformed(const struct filler *filler, const struct bg_column *column)
{
    return bg_fail(filler->err, BERGY_CORRUPT, "the value is no %s",
                   bg_kind_name(column->type->kind));
}

/* A struct's members go by field id, and one that is left out has its own default. */
static bergy_status append_fields(struct filler *filler, struct bg_column *column,
                                  const struct bg_json *json)
{
    bergy_status rc = BERGY_OK;

    if (json->kind != BG_JSON_OBJECT) {
        return malformed(filler, column);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        const bergy_field *field = &column->type->fields[i];
        const char *key = bg_arena_printf(&filler->arena, "%d", field->id);
        BG_TRY(bg_allocated(key, filler->err));
        const struct bg_json *member = bg_json_get(json, key);
        BG_TRY(append_json(filler, &column->children[i],
                           member != NULL ? member : default_of(field, filler->which)));
    }
done:
    return rc;
}

static bergy_status append_items(struct filler *filler, struct bg_column *parent, size_t child,
                                 const struct bg_json *items)
{
    bergy_status rc = bg_json_is(items, BG_JSON_ARRAY) ? BERGY_OK : malformed(filler, parent);
    for (size_t i = 0; rc == BERGY_OK && i < items->count; i++) {
        rc = append_json(filler, &parent->children[child], &items->items[i]);
    }
    return rc;
}

static bergy_status append_json(struct filler *filler, struct bg_column *column,
                                const struct bg_json *json)
{
    bergy_status rc;

    if (json == NULL || json->kind == BG_JSON_NULL) {
        return bg_column_append_nulls(column, 1, filler->err);
    }
    if (bg_type_is_primitive(column->type)) {
        struct bg_value value;
        BG_TRY(bg_value_from_json(column->type, json, &filler->arena, &value, filler->err));
        return bg_column_append(column, &value, filler->err);
    }
    if (column->type->kind == BERGY_KIND_STRUCT) {
        BG_TRY(append_fields(filler, column, json));
    } else if (column->type->kind == BERGY_KIND_LIST) {
        BG_TRY(append_items(filler, column, 0, json));
    } else {
        BG_TRY(append_items(filler, column, 0, bg_json_get(json, "keys")));
        BG_TRY(append_items(filler, column, 1, bg_json_get(json, "values")));
        if (column->type->kind != BERGY_KIND_MAP ||
            column->children[0].length != column->children[1].length) {
            return malformed(filler, column);
        }
    }
    BG_TRY(bg_column_finish_row(column, filler->err));
done:
    return rc;
}

bergy_status bg_column_append_default(struct bg_column *column, const bergy_field *field,
                                      enum bg_default which, size_t count, bergy_error *err)
{
    const struct bg_json *json = default_of(field, which);
    struct filler filler = { .which = which, .err = err };
    struct bg_column one = { 0 };
    bergy_status rc;

    if (json == NULL) {
        return bg_column_append_nulls(column, count, err);
    }
    BG_TRY(bg_column_init(&one, column->type, err));
    BG_TRY(append_json(&filler, &one, json));
    if (bg_type_is_primitive(column->type)) {
        struct bg_value value = bg_column_value(&one, 0);
        BG_TRY(bg_column_append_repeated(column, &value, count, err));
    } else {
        for (size_t i = 0; i < count; i++) {
            BG_TRY(bg_column_append_rows(column, &one, 0, 1, err));
        }
    }
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the default of column '%s'", field->name);
    }
    bg_column_dispose(&one);
    bg_arena_dispose(&filler.arena);
    return rc;
}
