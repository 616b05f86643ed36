/* The conversions of a load, which keep each value or fail, and besides those any value to text. */
#include "table/evolve/retype.h"

#include "base/alloc.h"
#include "base/hint.h"
#include "column/build.h"
#include "column/cast_values.h"
#include "schema/type_text.h"

struct retyped {
    struct bg_source source;
    struct bg_source *input;
    const struct bg_retype *retype;
    struct bg_path path;
};

/* A load refuses these, since a number where text belongs is more likely a mistake. */
static bool needs_formatting(const struct bg_type *from, const struct bg_type *to)
{
    return to->kind == BERGY_KIND_STRING && bg_type_is_primitive(from) &&
           bg_cast_check(from, to, NULL) != BERGY_OK;
}

bergy_status bg_retype_check(const struct bg_retype *retype, bergy_error *err)
{
    const struct bg_type *from =
        retype->formula != NULL ? bg_formula_type(retype->formula) : retype->from->type;
    const struct bg_type *to = retype->to->type;

    if (from->kind == BERGY_KIND_UNKNOWN || needs_formatting(from, to)) {
        return BERGY_OK;
    }
    bergy_status rc = bg_cast_check(from, to, err);
    if (rc == BERGY_INVALID && !(bg_type_is_geo(from) && bg_type_is_geo(to))) {
        bg_error_set(err, rc, "%s has no plain conversion to %s: say how with %s",
                     bg_type_label(from).text, bg_type_label(to).text,
                     bg_hint(BG_HINT_REWRITE_USING).text);
    }
    return rc;
}

static bergy_status format_values(struct bg_column *column, bergy_error *err)
{
    struct bg_column from = bg_column_move(column);
    struct bg_buf text = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_init(column, bg_type_of(BERGY_KIND_STRING), err));
    for (size_t row = 0; row < from.length; row++) {
        struct bg_value value = bg_column_value(&from, row);
        if (!value.is_null) {
            text.len = 0;
            bg_value_format(&text, from.type, &value);
            BG_TRY(bg_buf_status(&text, err));
            value.s = bg_buf_view(&text);
        }
        BG_TRY(bg_column_append(column, &value, err));
    }
done:
    bg_buf_dispose(&text);
    bg_column_dispose(&from);
    return rc;
}

static bergy_status convert(const struct bg_retype *retype, struct bg_column *column,
                            bergy_error *err)
{
    const struct bg_type *to = retype->to->type;
    size_t count = column->length;
    size_t bad_row = BG_NO_ROW;
    bergy_status rc;

    if (column->null_count == count) {
        bg_column_dispose(column);
        BG_TRY(bg_column_init(column, to, err));
        return bg_column_append_nulls(column, count, err);
    }
    BG_TRY(needs_formatting(column->type, to) ? format_values(column, err) : BERGY_OK);
    BG_TRY(bg_cast_values(column, to, &retype->cast, &bad_row, err));
done:
    return rc;
}

/* Replaces `column`, a field of `parent` in `batch`. The formula's values may borrow from it. */
static bergy_status compute(const struct bg_formula *formula, const struct bg_column *batch,
                            const struct bg_column *parent, struct bg_column *column,
                            bergy_error *err)
{
    struct bg_joined rows = { { [BG_TABLE] = batch }, batch->length };
    struct bg_column values = { 0 };
    struct bg_column own = { 0 };
    bergy_status rc;

    BG_TRY(bg_formula_evaluate(formula, &rows, &values, err));
    BG_TRY(bg_column_init(&own, values.type, err));
    BG_TRY(bg_column_append_rows(&own, &values, 0, values.length, err));
    BG_TRY(parent->null_count > 0 ? bg_column_mask(&own, parent->validity.data, err) : BERGY_OK);
    bg_column_dispose(column);
    *column = bg_column_move(&own);
done:
    bg_column_dispose(&own);
    bg_column_dispose(&values);
    return rc;
}

static bergy_status retype_batch(const struct retyped *self, struct bg_column *batch,
                                 bergy_error *err)
{
    const struct bg_retype *retype = self->retype;
    const struct bg_path *path = &self->path;
    struct bg_column *parent = batch;
    bergy_status rc;

    for (size_t i = 0; i + 1 < path->depth; i++) {
        parent = &parent->children[path->steps[i]];
    }
    struct bg_column *column = &parent->children[path->steps[path->depth - 1]];
    BG_TRY(retype->formula != NULL ? compute(retype->formula, batch, parent, column, err)
                                   : BERGY_OK);
    BG_TRY(convert(retype, column, err));
    if (retype->to->required && bg_find_own_null(column, parent) != BG_NO_ROW) {
        return bg_fail(err, BERGY_INVALID, "a value would be null, but the column is required");
    }
    const struct bg_type *type = self->source.type;
    for (size_t i = 0; i < path->depth; i++) {
        batch->type = type;
        batch = &batch->children[path->steps[i]];
        type = type->fields[path->steps[i]].type;
    }
done:
    return rc;
}

static bergy_status retyped_next(struct bg_source *source, struct bg_column *batch,
                                 bergy_error *err)
{
    struct retyped *self = (struct retyped *)source;
    bergy_status rc = bg_source_next(self->input, batch, err);

    source->progress = self->input->progress;
    if (rc == BERGY_OK && batch->length > 0) {
        rc = retype_batch(self, batch, err);
    }
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
    }
    return rc;
}

static void retyped_close(struct bg_source *source)
{
    bg_source_close(((struct retyped *)source)->input);
    bg_free(source);
}

bergy_status bg_source_retype(struct bg_source **source, const struct bg_type *type,
                              const struct bg_retype *retype, bergy_error *err)
{
    struct retyped *self = BG_NEW(struct retyped);
    if (self == NULL) {
        return bg_no_memory(err);
    }
    self->source = (struct bg_source){ type, retyped_next, retyped_close, (*source)->progress };
    self->input = *source;
    self->retype = retype;
    bg_type_find(type, retype->to->id, &self->path);
    *source = &self->source;
    return BERGY_OK;
}

/* A default has no row, so it goes through the formula only if that reads the column alone. */
static bergy_status compute_default(const struct bg_retype *retype, struct bg_column *column,
                                    struct bg_arena *arena, bergy_error *err)
{
    struct bg_column row = { .type = bg_type_nested(arena, BERGY_KIND_STRUCT, retype->from, 1),
                             .length = 1,
                             .children = column,
                             .child_count = 1 };
    struct bg_buf ids = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(row.type, err));
    bg_formula_field_ids(retype->formula, BG_TABLE, &ids);
    BG_TRY(bg_buf_status(&ids, err));
    if (ids.len == sizeof(int32_t) && *BG_BUF_ITEMS(&ids, int32_t) == retype->from->id) {
        BG_TRY(compute(retype->formula, &row, &row, column, err));
    } else {
        BG_TRY(bg_retype_check(&(struct bg_retype){ retype->from, .to = retype->to }, err));
    }
done:
    bg_buf_dispose(&ids);
    return rc;
}

bergy_status bg_retype_default(const struct bg_retype *retype, const struct bg_json **json,
                               struct bg_arena *arena, bergy_error *err)
{
    struct bg_column column = { 0 };
    struct bg_buf text = { 0 };
    struct bg_value value;
    bergy_status rc;

    if (*json == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_value_from_json(retype->from->type, *json, arena, &value, err));
    BG_TRY(bg_column_init(&column, retype->from->type, err));
    BG_TRY(bg_column_append(&column, &value, err));
    BG_TRY(retype->formula != NULL ? compute_default(retype, &column, arena, err) : BERGY_OK);
    BG_TRY(convert(retype, &column, err));
    *json = NULL;
    if (column.null_count == 0 && !bg_type_is_primitive(column.type)) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "a variant can have no default"));
    }
    if (column.null_count == 0) {
        value = bg_column_value(&column, 0);
        bg_value_to_json(&text, NULL, column.type, &value);
        const char *kept = bg_arena_take(arena, &text);
        BG_TRY(bg_allocated(kept, err));
        BG_TRY(bg_json_parse(bg_str_c(kept), arena, json, err));
    }
done:
    bg_column_dispose(&column);
    return rc;
}
