/* Matching the input's fields to a table's by name, and rebuilding each batch in that shape. */
#include "column/cast.h"

#include "base/alloc.h"
#include "base/hint.h"
#include "base/keyset.h"
#include "bergy/arrow.h"
#include "column/build.h"
#include "column/cast_values.h"
#include "column/validate.h"
#include "schema/name_mapping.h"

#define MISSING SIZE_MAX

/* How one of the target's fields is made. */
struct step {
    const bergy_field *field;
    const char *path;
    size_t input;      /* The index among the input's fields, or MISSING. */
    bool drops_others; /* Whether the input may have fields that this struct lacks. */
    bool may_lack;     /* Whether the input may lack it, even if it is required. */
    struct step *children;
};

struct bg_caster {
    struct bg_cast_options options;
    struct bg_arena arena;
    bergy_field root_field;
    struct step root;
    size_t rows_before;
    const struct step *bad_step;
    size_t bad_row;
};

static const char *separator(const struct step *parent)
{
    return parent->path[0] != '\0' ? "." : "";
}

static bergy_status refuse_extra(const struct step *step, const char *name, bergy_error *err)
{
    const struct bg_type *to = step->field->type;
    struct bg_nearest nearest = { .name = name };
    for (size_t i = 0; i < to->field_count; i++) {
        if (step->children[i].input == MISSING) {
            bg_nearest_offer(&nearest, to->fields[i].name);
        }
    }
    bg_error_set(err, BERGY_INVALID, "the table has no column '%s%s%s'", step->path,
                 separator(step), name);
    if (strcmp(name, BG_HIVES_FIRST_COLUMN) == 0) {
        bg_error_append(err, "; " BG_HIVES_NAMES ": list them in %s, where %s renames one",
                        bg_hint(BG_HINT_COLUMNS).text, bg_hint(BG_HINT_COLUMN_RENAME).text);
    } else if (nearest.best != NULL) {
        bg_error_append(err, "; did you mean '%s'?", nearest.best);
    } else {
        bg_error_append(err, "; add it to the table first (%s)",
                        bg_hint(BG_HINT_UPDATE_SCHEMA).text);
    }
    return BERGY_INVALID;
}

/* Gives an input field that has no exact match to the one field that differs only in case. */
static bergy_status match_folded(struct step *step, const struct bg_type *from, size_t input,
                                 bergy_error *err)
{
    const struct bg_type *to = step->field->type;
    const char *name = from->fields[input].name;
    struct step *match = NULL;
    const struct step *taken = NULL;

    for (size_t i = 0; i < to->field_count; i++) {
        if (!bg_str_is_fold(bg_str_c(name), to->fields[i].name)) {
            continue;
        }
        if (step->children[i].input != MISSING) {
            taken = &step->children[i];
        } else if (match != NULL) {
            return bg_fail(err, BERGY_INVALID, "the input's column '%s' could be '%s' or '%s'",
                           name, match->path, step->children[i].path);
        } else {
            match = &step->children[i];
        }
    }
    if (match == NULL && (step->drops_others || strcmp(name, BERGY_MISSING_COLUMN) == 0)) {
        return BERGY_OK;
    }
    if (match == NULL && taken != NULL) {
        return bg_fail(err, BERGY_INVALID, "the input has column '%s' twice, as '%s' and '%s'",
                       taken->path, from->fields[taken->input].name, name);
    }
    if (match == NULL) {
        return refuse_extra(step, name, err);
    }
    match->input = input;
    return BERGY_OK;
}

static bergy_status match_names(struct step *step, const struct bg_type *from, bergy_error *err)
{
    const struct bg_type *to = step->field->type;
    struct bg_keyset names = { 0 };
    struct bg_buf matched = { 0 };
    bergy_status rc;

    bg_buf_append_repeated(&matched, false, from->field_count);
    BG_TRY(bg_buf_status(&matched, err));
    for (size_t i = 0; i < from->field_count; i++) {
        BG_TRY(bg_keyset_add(&names, bg_str_c(from->fields[i].name), NULL, err));
        if (names.count == i) {
            BG_TRY(bg_fail(err, BERGY_INVALID, "the input has column '%s%s%s' twice", step->path,
                           separator(step), from->fields[i].name));
        }
    }
    for (size_t i = 0; i < to->field_count; i++) {
        size_t input = bg_keyset_find(&names, bg_str_c(to->fields[i].name));
        step->children[i].input = input != BG_KEY_ABSENT ? input : MISSING;
        if (input != BG_KEY_ABSENT) {
            matched.data[input] = true;
        }
    }
    for (size_t i = 0; i < from->field_count; i++) {
        if (!matched.data[i]) {
            BG_TRY(match_folded(step, from, i, err));
        }
    }
done:
    bg_keyset_dispose(&names);
    bg_buf_dispose(&matched);
    return rc;
}

static bergy_status add_steps(struct step *step, struct bg_arena *arena, bergy_error *err)
{
    const struct bg_type *to = step->field->type;
    bergy_status rc;

    step->children = BG_ARENA_ARRAY(arena, struct step, to->field_count);
    BG_TRY(bg_allocated(step->children, err));
    for (size_t i = 0; i < to->field_count; i++) {
        const char *path =
            bg_arena_printf(arena, "%s%s%s", step->path, separator(step), to->fields[i].name);
        BG_TRY(bg_allocated(path, err));
        step->children[i] = (struct step){
            .field = &to->fields[i],
            .path = path,
            .input = i,
            .drops_others = step->drops_others,
            .may_lack = step->may_lack && to->kind == BERGY_KIND_STRUCT,
        };
    }
done:
    return rc;
}

static bergy_status plan_step(struct step *step, const struct bg_type *from, struct bg_arena *arena,
                              bergy_error *err)
{
    const struct bg_type *to = step->field->type;
    bergy_status rc;

    if (from->kind == BERGY_KIND_UNKNOWN) {
        return BERGY_OK;
    }
    if (from->kind != to->kind || bg_type_is_primitive(to)) {
        rc = bg_cast_check(from, to, err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "column '%s'", step->path);
        }
        return rc;
    }
    BG_TRY(add_steps(step, arena, err));
    if (to->kind == BERGY_KIND_STRUCT) {
        BG_TRY(match_names(step, from, err));
    }
    for (size_t i = 0; i < to->field_count; i++) {
        struct step *child = &step->children[i];
        if (child->input != MISSING) {
            BG_TRY(plan_step(child, from->fields[child->input].type, arena, err));
        } else if (child->field->required && child->field->write_default == NULL &&
                   !child->may_lack) {
            return bg_fail(err, BERGY_INVALID,
                           "the input lacks column '%s', which is required and has no default",
                           child->path);
        }
    }
done:
    return rc;
}

static bergy_status cast_column(struct bg_caster *self, const struct step *step,
                                struct bg_column *column, bergy_error *err);

static bergy_status make_child(struct bg_caster *self, const struct step *step,
                               struct bg_column *parent, struct bg_column *out, bergy_error *err)
{
    bergy_status rc;

    if (step->input != MISSING) {
        *out = bg_column_move(&parent->children[step->input]);
        BG_TRY(cast_column(self, step, out, err));
    } else {
        BG_TRY(bg_column_init(out, step->field->type, err));
        BG_TRY(bg_column_append_default(out, step->field, BG_WRITE_DEFAULT, parent->length, err));
        if (parent->null_count > 0) {
            BG_TRY(bg_column_mask(out, parent->validity.data, err));
        }
    }
    bool needs_values = step->field->required && step->input != MISSING;
    self->bad_row = needs_values ? bg_find_own_null(out, parent) : BG_NO_ROW;
    if (self->bad_row != BG_NO_ROW) {
        rc = bg_fail(err, BERGY_INVALID, "the value is null, but the column is required");
    }
done:
    if (rc != BERGY_OK && self->bad_step == NULL) {
        self->bad_step = step;
    }
    return rc;
}

static bergy_status cast_children(struct bg_caster *self, const struct step *step,
                                  struct bg_column *column, bergy_error *err)
{
    const struct bg_type *to = step->field->type;
    struct bg_column made = { .children = bg_alloc(to->field_count + 1, sizeof *made.children) };
    bergy_status rc;

    BG_TRY(bg_allocated(made.children, err));
    made.child_count = to->field_count;
    for (size_t i = 0; i < to->field_count; i++) {
        rc = make_child(self, &step->children[i], column, &made.children[i], err);
        self->bad_row = bg_parent_row(column, self->bad_row);
        BG_TRY(rc);
    }
    struct bg_column old = { .children = column->children, .child_count = column->child_count };
    column->type = to;
    column->children = made.children;
    column->child_count = made.child_count;
    made = old;
    rc = to->kind == BERGY_KIND_MAP ? bg_check_map_keys(column, &self->bad_row, err) : BERGY_OK;
done:
    bg_column_dispose(&made);
    return rc;
}

static bergy_status cast_column(struct bg_caster *self, const struct step *step,
                                struct bg_column *column, bergy_error *err)
{
    if (step->children != NULL) {
        return cast_children(self, step, column, err);
    }
    if (column->type->kind != BERGY_KIND_UNKNOWN) {
        return bg_cast_values(column, step->field->type, &self->options, &self->bad_row, err);
    }
    size_t count = column->length;
    bg_column_dispose(column);
    bergy_status rc = bg_column_init(column, step->field->type, err);
    return rc == BERGY_OK ? bg_column_append_nulls(column, count, err) : rc;
}

static void name_origin(const struct bg_cast_options *options, bergy_error *err)
{
    if (options->origin != NULL) {
        bg_error_prefix(err, "%s", options->origin);
    }
}

bergy_status bg_caster_new(const struct bg_type *from, const struct bg_type *target,
                           const struct bg_cast_options *options, struct bg_caster **out,
                           bergy_error *err)
{
    struct bg_caster *self = BG_NEW(struct bg_caster);
    bergy_status rc;

    *out = NULL;
    if (self == NULL) {
        return bg_no_memory(err);
    }
    self->options = options != NULL ? *options : (struct bg_cast_options){ 0 };
    self->root_field = (bergy_field){ .name = "", .type = target };
    self->root = (struct step){ .field = &self->root_field,
                                .path = "",
                                .drops_others = self->options.drop_other_columns,
                                .may_lack = self->options.may_lack_required };
    if (self->options.origin != NULL) {
        self->options.origin = bg_arena_strdup(&self->arena, self->options.origin);
        BG_TRY(bg_allocated(self->options.origin, err));
    }
    BG_TRY(plan_step(&self->root, from, &self->arena, err));
    *out = self;
done:
    if (rc != BERGY_OK) {
        name_origin(&self->options, err);
        bg_caster_free(self);
    }
    return rc;
}

bergy_status bg_caster_apply(struct bg_caster *self, struct bg_column *batch, bergy_error *err)
{
    self->bad_step = NULL;
    self->bad_row = BG_NO_ROW;
    bergy_status rc = cast_column(self, &self->root, batch, err);
    if (rc == BERGY_OK) {
        self->rows_before += batch->length;
        return BERGY_OK;
    }
    if (self->bad_step != NULL) {
        bg_error_prefix(err, "column '%s'", self->bad_step->path);
    }
    if (self->bad_row != BG_NO_ROW && !self->options.omits_row) {
        bg_error_prefix(err, "row %zu", self->rows_before + self->bad_row + 1);
    }
    name_origin(&self->options, err);
    bg_column_dispose(batch);
    return rc;
}

static void list_lacking(const struct step *step, struct bg_buf *names)
{
    for (size_t i = 0; step->children != NULL && i < step->field->type->field_count; i++) {
        const struct step *child = &step->children[i];
        if (child->input == MISSING) {
            bg_buf_append(names, child->path, strlen(child->path) + 1);
        }
        list_lacking(child, names);
    }
}

void bg_caster_list_lacking(const struct bg_caster *self, struct bg_buf *names)
{
    list_lacking(&self->root, names);
}

void bg_caster_free(struct bg_caster *self)
{
    if (self != NULL) {
        bg_arena_dispose(&self->arena);
        bg_free(self);
    }
}

struct cast_source {
    struct bg_source source;
    struct bg_source *input;
    struct bg_caster *caster;
};

static bergy_status cast_next(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct cast_source *self = (struct cast_source *)source;
    bergy_status rc = bg_source_next(self->input, batch, err);

    source->progress = self->input->progress;
    return rc == BERGY_OK && batch->length > 0 ? bg_caster_apply(self->caster, batch, err) : rc;
}

static void cast_close(struct bg_source *source)
{
    struct cast_source *self = (struct cast_source *)source;
    bg_source_close(self->input);
    bg_caster_free(self->caster);
    bg_free(self);
}

bergy_status bg_source_cast(struct bg_source *source, const struct bg_type *target,
                            const struct bg_cast_options *options, struct bg_source **out,
                            bergy_error *err)
{
    struct cast_source *self = BG_NEW(struct cast_source);

    *out = NULL;
    if (self == NULL) {
        bg_source_close(source);
        return bg_no_memory(err);
    }
    self->source = (struct bg_source){ target, cast_next, cast_close, source->progress };
    self->input = source;
    bergy_status rc = bg_caster_new(source->type, target, options, &self->caster, err);
    if (rc != BERGY_OK) {
        cast_close(&self->source);
        return rc;
    }
    *out = &self->source;
    return BERGY_OK;
}

const bergy_field *bg_cast_find_lacking(const struct bg_type *wanted, const struct bg_type *given)
{
    const bergy_field *lacking = NULL;

    for (size_t i = 0; i < wanted->field_count && lacking == NULL; i++) {
        const bergy_field *field = &wanted->fields[i];
        bool is_in_place =
            i < given->field_count && strcmp(given->fields[i].name, field->name) == 0;
        const bergy_field *match = is_in_place
                                       ? &given->fields[i]
                                       : bg_type_child_by_name(given, bg_str_c(field->name), true);
        /* If the target has both `a` and `A`, one input column does not serve for both. */
        if (match == NULL ||
            (!is_in_place && bg_type_child_by_name(wanted, bg_str_c(match->name), true) != field)) {
            lacking = field;
        } else if (bg_type_is_nested(field->type) && match->type->kind == field->type->kind) {
            lacking = bg_cast_find_lacking(field->type, match->type);
        }
    }
    return lacking;
}
