/* Building the tree of fields that text is read into, and naming them in errors. */
#include "load/text/binding.h"

#include "base/alloc.h"
#include "base/hint.h"
#include "column/build.h"

/* `allows_gaps` is true where a required field that is marked as missing may be null. */
static bergy_status init(struct bg_binding *binding, const bergy_field *field, size_t child_count,
                         bool allows_gaps, const struct bg_text_options *options, size_t *count,
                         bergy_error *err)
{
    const struct bg_type *type = field->type;
    bergy_status rc = BERGY_OK;

    *binding = (struct bg_binding){
        .field = field,
        .number = (*count)++,
        .is_optional = !field->required || field->write_default != NULL || allows_gaps,
        .is_marked = options->marks_missing && type->kind != BERGY_KIND_UNKNOWN,
        .spelling = options->spelling,
    };
    if (!bg_type_is_nested(type)) {
        return BERGY_OK;
    }
    binding->children = bg_alloc(child_count + 1, sizeof *binding->children);
    BG_TRY(bg_allocated(binding->children, err));
    binding->child_count = child_count;
    for (size_t i = 0; i < child_count; i++) {
        const bergy_field *child = &type->fields[i];
        BG_TRY(init(&binding->children[i], child, child->type->field_count,
                    allows_gaps && type->kind == BERGY_KIND_STRUCT, options, count, err));
        binding->children[i].parent = binding;
        BG_TRY(bg_names_add(&binding->names, bg_str_c(child->name), NULL, err));
    }
done:
    return rc;
}

bergy_status bg_binding_init(struct bg_binding *binding, const bergy_field *field,
                             const struct bg_text_options *options, size_t *count, bergy_error *err)
{
    size_t column_count = field->type->field_count - options->marks_missing;
    bergy_status rc =
        init(binding, field, column_count, options->marks_missing, options, count, err);
    for (size_t i = 0; rc == BERGY_OK && i < binding->child_count; i++) {
        struct bg_binding *column = &binding->children[i];
        bool is_supplied = bg_text_options_supply(options, column->field->name);
        column->is_optional |= is_supplied;
        column->is_marked &= !is_supplied;
    }
    return rc;
}

/*
 * Gives a binding and all below it one spelling. That covers the fields which the profile knows
 * nothing of, such as those of JSON inside a cell.
 */
static void spread(struct bg_binding *binding, struct bg_spelling spelling)
{
    binding->spelling = spelling;
    for (size_t i = 0; i < binding->child_count; i++) {
        spread(&binding->children[i], spelling);
    }
}

bergy_status bg_binding_mute(const struct bg_binding *binding, struct bg_profile *profile,
                             bergy_error *err)
{
    struct bg_buf partners = { 0 };
    bergy_kind kind = binding->field->type->kind;
    bergy_status rc = BERGY_OK;

    if (kind == BERGY_KIND_LIST && profile->element != NULL) {
        return bg_binding_mute(&binding->children[0], profile->element, err);
    }
    if (kind != BERGY_KIND_STRUCT) {
        profile->seen |= kind == BERGY_KIND_STRING || kind == BERGY_KIND_VARIANT ? BG_SEEN_CODE : 0;
        return BERGY_OK;
    }
    BG_TRY(bg_names_pair(&binding->names, &profile->keys.exact, &partners, err));
    for (size_t i = 0; i < bg_profile_member_count(profile); i++) {
        size_t child = BG_BUF_ITEMS(&partners, size_t)[i];
        if (child != BG_KEY_ABSENT) {
            BG_TRY(bg_binding_mute(&binding->children[child], bg_profile_member(profile, i), err));
        }
    }
done:
    bg_buf_dispose(&partners);
    return rc;
}

bergy_status bg_binding_learn(struct bg_binding *binding, const struct bg_profile *profile,
                              bergy_error *err)
{
    struct bg_buf partners = { 0 };
    bergy_kind kind = binding->field->type->kind;
    bergy_status rc = BERGY_OK;

    spread(binding, profile->spelling);
    if (kind == BERGY_KIND_LIST && profile->element != NULL) {
        return bg_binding_learn(&binding->children[0], profile->element, err);
    }
    if (kind != BERGY_KIND_STRUCT) {
        return BERGY_OK;
    }
    BG_TRY(bg_names_pair(&binding->names, &profile->keys.exact, &partners, err));
    for (size_t i = 0; i < bg_profile_member_count(profile); i++) {
        size_t child = BG_BUF_ITEMS(&partners, size_t)[i];
        if (child != BG_KEY_ABSENT) {
            BG_TRY(bg_binding_learn(&binding->children[child], bg_profile_member(profile, i), err));
        }
    }
done:
    bg_buf_dispose(&partners);
    return rc;
}

void bg_binding_append_path(const struct bg_binding *binding, bergy_error *path)
{
    bool is_nested = binding->parent->parent != NULL;
    if (is_nested) {
        bg_binding_append_path(binding->parent, path);
    }
    bg_error_append(path, "%s%s", is_nested ? "." : "", binding->field->name);
}

void bg_binding_blame(const struct bg_binding *binding, bergy_error *err)
{
    if (binding->parent != NULL) {
        bergy_error path = { 0 };
        bg_binding_append_path(binding, &path);
        bg_error_prefix(err, "column \"%.200s\"", path.message);
    }
}

static void append_name(const struct bg_binding *binding, struct bg_buf *out)
{
    if (binding->parent->parent != NULL) {
        append_name(binding->parent, out);
        bg_buf_append_byte(out, '.');
    }
    bg_buf_append_text(out, binding->field->name);
}

static bergy_status refuse_absence(const struct bg_binding *binding, bergy_error *err)
{
    bergy_error path = { 0 };
    bg_binding_append_path(binding, &path);
    if (!binding->is_optional) {
        return bg_fail(err, BERGY_INVALID, "the file lacks the required column \"%s\"",
                       path.message);
    }
    return bg_fail(err, BERGY_INVALID,
                   "the cell lacks the field \"%s\", whose value an update would erase: add it, or "
                   "pass %s if that is meant",
                   path.message, bg_hint_number(BG_HINT_MARK_MISSING, 0).text);
}

bergy_status bg_binding_note_absence(const struct bg_binding *binding, struct bg_buf *missing,
                                     bergy_error *err)
{
    if (!binding->is_optional || (binding->is_marked && missing == NULL)) {
        return refuse_absence(binding, err);
    }
    if (binding->is_marked) {
        append_name(binding, missing);
        bg_buf_append_byte(missing, '\0');
    }
    return BERGY_OK;
}

bergy_status bg_mark_missing(struct bg_column *batch, const struct bg_buf *missing, size_t count,
                             bergy_error *err)
{
    struct bg_value names = { .is_null = missing->len == 0, .s = bg_buf_view(missing) };
    bergy_status rc = bg_buf_status(missing, err);
    return rc != BERGY_OK ? rc
                          : bg_column_append_repeated(&batch->children[batch->child_count - 1],
                                                      &names, count, err);
}

bergy_status bg_binding_refuse_name(const struct bg_binding *binding, struct bg_str name,
                                    bergy_error *err)
{
    bergy_error typed = { 0 };
    bg_error_append(&typed, "%.*s", BG_STR_ARG(name));
    struct bg_nearest nearest = { .name = typed.message };
    for (size_t i = 0; i < binding->child_count; i++) {
        bg_nearest_offer(&nearest, binding->children[i].field->name);
    }
    bg_error_set(err, BERGY_INVALID, "%s \"%s\"",
                 binding->parent == NULL ? "the table has no column" : "it has no field",
                 typed.message);
    if (nearest.best != NULL) {
        bg_error_append(err, " (did you mean \"%s\"?)", nearest.best);
    } else {
        bg_error_append(err, "; add it to the table first (%s), or leave it out (%s)",
                        bg_hint(BG_HINT_UPDATE_SCHEMA).text, bg_hint(BG_HINT_COLUMNS).text);
    }
    bg_binding_blame(binding, err);
    return BERGY_INVALID;
}

void bg_binding_dispose(struct bg_binding *binding)
{
    for (size_t i = 0; i < binding->child_count; i++) {
        bg_binding_dispose(&binding->children[i]);
    }
    bg_free(binding->children);
    bg_names_dispose(&binding->names);
    *binding = (struct bg_binding){ 0 };
}
