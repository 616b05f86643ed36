/* Editing a schema (table spec, "Schema Evolution" and "Default values"). */
#include "schema/schema_draft.h"
#include "schema/format_version.h"

#include "base/hint.h"
#include "schema/crs.h"
#include "schema/type_text.h"
#include "schema/value.h"

#define SECONDS_PER_DAY 86400

/* A field of the draft and its surroundings. Adding, dropping or moving a sibling outdates it. */
struct slot {
    bergy_field *field;
    struct bg_type *parent;
    size_t depth;
    bool in_key;
};

static struct slot child_slot(struct slot above, struct bg_type *parent, size_t index)
{
    return (struct slot){ (bergy_field *)&parent->fields[index], parent, above.depth + 1,
                          above.in_key || (parent->kind == BERGY_KIND_MAP && index == 0) };
}

/* A slot with no field stands for the table itself. */
static struct bg_type *type_at(const struct bg_schema_draft *draft, struct slot slot)
{
    return slot.field != NULL ? (struct bg_type *)slot.field->type : draft->root;
}

static bergy_status locate(const struct bg_schema_draft *draft, const char *name, struct slot *out,
                           bergy_error *err)
{
    bool ignore_case = draft->options.ignore_case != 0;
    struct bg_path path;

    *out = (struct slot){ 0 };
    if (name == NULL) {
        return bg_fail(err, BERGY_INVALID, "the edit names no column");
    }
    const bergy_field *now =
        bergy_schema_find(&(bergy_schema){ .type = draft->root }, name, ignore_case);
    const bergy_field *before = bergy_schema_find(draft->base, name, ignore_case);
    bool is_new = now != NULL && bg_schema_entry(draft->base, now->id) == NULL;
    bool is_kept = before != NULL && bg_type_find(draft->root, before->id, NULL) != NULL;
    const bergy_field *meant = is_kept && !is_new ? before : now;
    if (meant == NULL || bg_type_find(draft->root, meant->id, &path) == NULL) {
        bergy_status rc = bg_schema_lookup(draft->base, name, ignore_case, &before, err);
        return rc != BERGY_OK ? rc
                              : bg_fail(err, BERGY_INVALID, "an earlier edit dropped '%s'", name);
    }
    *out = child_slot(*out, draft->root, path.steps[0]);
    for (size_t i = 1; i < path.depth; i++) {
        *out = child_slot(*out, (struct bg_type *)out->field->type, path.steps[i]);
    }
    return BERGY_OK;
}

static bergy_status check_not_key(struct slot slot, bergy_error *err)
{
    return slot.in_key ? bg_fail(err, BERGY_INVALID, "the keys of a map cannot be changed")
                       : BERGY_OK;
}

static bergy_status check_in_struct(struct slot slot, bergy_error *err)
{
    if (slot.parent->kind != BERGY_KIND_STRUCT) {
        return bg_fail(err, BERGY_INVALID, "it is a fixed part of its %s",
                       bg_kind_name(slot.parent->kind));
    }
    return BERGY_OK;
}

static bergy_status check_name(const char *name, bergy_error *err)
{
    return name == NULL || name[0] == '\0' ? bg_fail(err, BERGY_INVALID, "a column needs a name")
                                           : BERGY_OK;
}

static bergy_status read_type(struct bg_schema_draft *draft, const char *text,
                              const struct bg_type **out, bergy_error *err)
{
    const struct bg_json *json = NULL;
    int32_t last_id = 0;
    bergy_status rc;

    struct bg_str trimmed = bg_str_trim(bg_str_c(text != NULL ? text : ""));
    if (trimmed.len == 0 || (trimmed.data[0] != '{' && trimmed.data[0] != '"')) {
        return bg_type_parse(trimmed, draft->dialect, &last_id, draft->arena, out, err);
    }
    BG_TRY(bg_json_parse(trimmed, draft->arena, &json, err));
    BG_TRY(bg_type_from_json(json, draft->arena, out, err));
done:
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
}

/* Counts the fields below `type`, and raises `*deepest` to the depth of the lowest. */
static size_t measure(const struct bg_type *type, size_t depth, size_t *deepest)
{
    size_t count = 0;
    *deepest = BG_MAX(*deepest, depth);
    for (size_t i = 0; bg_type_is_nested(type) && i < type->field_count; i++) {
        count += 1 + measure(type->fields[i].type, depth + 1, deepest);
    }
    return count;
}

/* Gives a field at `depth` a copy of `type` with new ids, and an id of its own if it has none. */
static bergy_status adopt_type(struct bg_schema_draft *draft, bergy_field *field,
                               const struct bg_type *type, size_t depth, bergy_error *err)
{
    size_t deepest = 0;
    size_t count = 1 + measure(type, depth, &deepest);
    if (deepest >= BG_MAX_TYPE_DEPTH) {
        return bg_fail(err, BERGY_LIMIT, "a type is nested more than %d deep", BG_MAX_TYPE_DEPTH);
    }
    if ((int64_t)count > (int64_t)BG_MAX_FIELD_ID - draft->last_id) {
        return bg_fail(err, BERGY_LIMIT, "the table has used up its column ids");
    }
    if (field->id == BG_NO_FIELD_ID) {
        field->id = ++draft->last_id;
    }
    field->type = bg_type_copy(type, &draft->last_id, draft->arena);
    return bg_allocated(field->type, err);
}

static bergy_status append_field(struct bg_schema_draft *draft, struct slot above,
                                 bergy_field field, bergy_error *err)
{
    struct bg_type *parent = type_at(draft, above);
    bergy_field *fields = BG_ARENA_ARRAY(draft->arena, bergy_field, parent->field_count + 1);
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    BG_TRY(check_not_key(above, err));
    field.id = BG_NO_FIELD_ID;
    BG_TRY(adopt_type(draft, &field, field.type, above.depth + 1, err));
    bg_copy(fields, parent->fields, parent->field_count * sizeof field);
    fields[parent->field_count++] = field;
    parent->fields = fields;
done:
    return rc;
}

static bergy_status locate_struct(const struct bg_schema_draft *draft, const char *name,
                                  struct slot *out, bergy_error *err)
{
    *out = (struct slot){ 0 };
    bergy_status rc = name != NULL ? locate(draft, name, out, err) : BERGY_OK;
    struct bg_type *type = type_at(draft, *out);
    if (type->kind == BERGY_KIND_LIST || type->kind == BERGY_KIND_MAP) {
        *out = child_slot(*out, type, type->field_count - 1);
    }
    if (rc == BERGY_OK && type_at(draft, *out)->kind != BERGY_KIND_STRUCT) {
        return bg_fail(err, BERGY_INVALID, "'%s' holds no struct: it is %s", name,
                       bg_type_label(type).text);
    }
    return rc;
}

static bergy_status add_column(struct bg_schema_draft *draft, const bergy_schema_edit *edit,
                               bergy_error *err)
{
    bergy_field field = { .required = edit->required != 0, .name = edit->name, .doc = edit->doc };
    struct slot above;
    bergy_status rc;

    BG_TRY(check_name(edit->name, err));
    BG_TRY(locate_struct(draft, edit->column, &above, err));
    if (bg_type_child_by_name(type_at(draft, above), bg_str_c(edit->name),
                              draft->options.ignore_case != 0) != NULL) {
        return bg_fail(err, BERGY_INVALID, "there is a column of that name already");
    }
    BG_TRY(read_type(draft, edit->type, &field.type, err));
    if (edit->value != NULL && !bg_format_has(draft->format_version, BG_DEFAULT_VALUES)) {
        return bg_fail(err, BERGY_INVALID,
                       "a default for the rows already written needs format version 3, and the "
                       "table has %d: upgrade it, or add the column and then set its default, "
                       "which only new rows get",
                       draft->format_version);
    }
    if (edit->value != NULL) {
        BG_TRY(bg_default_parse(field.type, edit->value, draft->arena, &field.write_default, err));
        field.initial_default = field.write_default;
    }
    BG_TRY(append_field(draft, above, field, err));
    if (field.type->kind == BERGY_KIND_STRUCT && field.type->field_count == 0) {
        bg_buf_append(&draft->empty_ids, &draft->last_id, sizeof draft->last_id);
        rc = bg_buf_status(&draft->empty_ids, err);
    }
done:
    return rc;
}

/* A default must read as the value that a file holding it would give after the promotion. */
static bergy_status promote_default(struct bg_schema_draft *draft, const struct bg_type *from,
                                    const struct bg_type *to, const struct bg_json **json,
                                    bergy_error *err)
{
    struct bg_buf text = { 0 };
    struct bg_value value;
    bergy_status rc;

    if (*json == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_value_from_json(from, *json, draft->arena, &value, err));
    if (from->kind == BERGY_KIND_DATE && !value.is_null &&
        __builtin_mul_overflow(value.i, SECONDS_PER_DAY * bg_type_units_per_second(to), &value.i)) {
        return bg_fail(err, BERGY_INVALID, "its default does not fit %s", bg_kind_name(to->kind));
    }
    bg_value_to_json(&text, NULL, to, &value);
    BG_TRY(bg_buf_status(&text, err));
    BG_TRY(bg_json_parse(bg_buf_view(&text), draft->arena, json, err));
done:
    bg_buf_dispose(&text);
    return rc;
}

static bergy_status refuse_type(const struct bg_type *from, const struct bg_type *to,
                                bergy_error *err)
{
    const char *reason = "the promotions are int to long, float to double, a decimal to more "
                         "digits at the same scale, and date to timestamp";
    if (bg_type_is_nested(from)) {
        reason = "change the fields inside it, one by one";
    } else if (bg_type_can_promote(from, to, BG_MAX_FORMAT_VERSION)) {
        reason = "that needs format version 3";
    } else if (!bg_type_is_nested(to) && bg_type_can_promote(to, from, BG_MAX_FORMAT_VERSION)) {
        reason = "a type is never narrowed";
    }
    return bg_fail(err, BERGY_INVALID, "%s cannot become %s: %s", bg_type_label(from).text,
                   bg_type_label(to).text, reason);
}

/*
 * Changes a declared type. Every stored value must stay valid and mean what it did, so a limit may
 * only grow or be removed.
 */
static bergy_status redeclare(struct bg_schema_draft *draft, struct slot slot,
                              const struct bg_type *to, bergy_error *err)
{
    const struct bg_type *from = slot.field->type;
    bool is_same = from->sql == to->sql && from->sql_size == to->sql_size;
    bool is_wider = from->sql != BG_SQL_NONE && !bg_type_is_counted_time(from) &&
                    !bg_type_is_counted_time(to) &&
                    (to->sql == BG_SQL_NONE || to->sql_size >= from->sql_size);
    bergy_status rc;

    if (!(is_same || is_wider) || !bg_type_can_promote(from, to, draft->format_version)) {
        return bg_fail(err, BERGY_INVALID,
                       "%s cannot become %s: a declared type may only be given more room",
                       bg_type_label(from).text, bg_type_label(to).text);
    }
    BG_TRY(from->kind != to->kind ? check_not_key(slot, err) : BERGY_OK);
    BG_TRY(adopt_type(draft, slot.field, to, slot.depth, err));
done:
    return rc;
}

static bergy_status promote(struct bg_schema_draft *draft, struct slot slot,
                            const struct bg_type *to, bergy_error *err)
{
    bergy_field *field = slot.field;
    bergy_status rc;

    if (field->type->sql != BG_SQL_NONE || to->sql != BG_SQL_NONE) {
        return redeclare(draft, slot, to, err);
    }
    if (bg_type_equal(field->type, to)) {
        return BERGY_OK;
    }
    if (bg_type_is_nested(field->type) ||
        !bg_type_can_promote(field->type, to, draft->format_version)) {
        return refuse_type(field->type, to, err);
    }
    BG_TRY(check_not_key(slot, err));
    BG_TRY(promote_default(draft, field->type, to, &field->initial_default, err));
    BG_TRY(promote_default(draft, field->type, to, &field->write_default, err));
    BG_TRY(adopt_type(draft, field, to, slot.depth, err));
done:
    return rc;
}

static size_t index_of(struct slot slot)
{
    return (size_t)(slot.field - slot.parent->fields);
}

static void move_to(struct slot slot, size_t to)
{
    bergy_field *fields = (bergy_field *)slot.parent->fields;
    bergy_field moved = *slot.field;
    size_t at = index_of(slot);
    for (; at < to; at++) {
        fields[at] = fields[at + 1];
    }
    for (; at > to; at--) {
        fields[at] = fields[at - 1];
    }
    fields[to] = moved;
}

static bergy_status move_beside(const struct bg_schema_draft *draft, struct slot slot,
                                const bergy_schema_edit *edit, bergy_error *err)
{
    struct slot other;
    bergy_status rc;

    BG_TRY(locate(draft, edit->name, &other, err));
    if (other.parent != slot.parent || other.field == slot.field) {
        return bg_fail(err, BERGY_INVALID, "'%s' is not another column of the same struct",
                       edit->name);
    }
    move_to(slot, index_of(other) + (edit->action == BERGY_SCHEMA_MOVE_AFTER) -
                      (index_of(slot) < index_of(other)));
done:
    return rc;
}

static bergy_status unite_children(struct bg_schema_draft *draft, struct slot above,
                                   const struct bg_type *incoming, bergy_error *err);

static bergy_status unite_field(struct bg_schema_draft *draft, struct slot slot,
                                const bergy_field *incoming, bergy_error *err)
{
    bergy_field *field = slot.field;
    const struct bg_type *type = incoming->type;

    if (!slot.in_key) {
        field->required &= incoming->required || draft->options.keep_required != 0;
        field->doc = incoming->doc != NULL ? incoming->doc : field->doc;
    }
    if (bg_type_is_nested(type) && type->kind == field->type->kind) {
        return unite_children(draft, slot, type, err);
    }
    /* A column keeps its declared type, and its values are checked as they are written. */
    if (field->type->sql != BG_SQL_NONE && !bg_type_is_nested(type)) {
        return BERGY_OK;
    }
    bool fits = bg_type_is_geo(type) && bg_type_is_geo(field->type)
                    ? bg_crs_check(type, field->type, NULL) == BERGY_OK
                    : !bg_type_is_nested(type) &&
                          bg_type_can_promote(type, field->type, BG_MAX_FORMAT_VERSION);
    bool may_grow = !bg_type_is_nested(field->type) && !slot.in_key &&
                    bg_type_can_promote(field->type, type, draft->format_version);
    return fits || (!may_grow && draft->options.keep_mismatched != 0)
               ? BERGY_OK
               : promote(draft, slot, type, err);
}

/* Fields mostly come in the table's order, so `*next`, after the last match, is tried first. */
static const bergy_field *match_in_turn(const struct bg_schema_draft *draft,
                                        const struct bg_type *type, const char *name, size_t *next)
{
    const bergy_field *match =
        *next < type->field_count && strcmp(type->fields[*next].name, name) == 0
            ? &type->fields[*next]
            : bg_type_child_by_name(type, bg_str_c(name), draft->options.ignore_case != 0);
    *next = match != NULL ? (size_t)(match - type->fields) + 1 : *next;
    return match;
}

static bergy_status unite_children(struct bg_schema_draft *draft, struct slot above,
                                   const struct bg_type *incoming, bergy_error *err)
{
    struct bg_type *type = type_at(draft, above);
    for (size_t i = 0, next = 0; i < incoming->field_count; i++) {
        bergy_field field = incoming->fields[i];
        bool by_name = type->kind == BERGY_KIND_STRUCT;
        const bergy_field *match = by_name ? match_in_turn(draft, type, field.name, &next) : NULL;
        bergy_status rc;
        if (!by_name || match != NULL) {
            rc = unite_field(draft,
                             child_slot(above, type, by_name ? (size_t)(match - type->fields) : i),
                             &field, err);
        } else {
            field.required = false;
            rc = append_field(draft, above, field, err);
        }
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "column '%s'", field.name);
            return rc;
        }
    }
    return BERGY_OK;
}

static bergy_status set_type(struct bg_schema_draft *draft, struct slot slot, const char *text,
                             bergy_error *err)
{
    const struct bg_type *type = NULL;
    bergy_status rc;

    BG_TRY(read_type(draft, text, &type, err));
    rc = promote(draft, slot, type, err);
    if (rc == BERGY_INVALID && !bg_type_is_nested(slot.field->type) && !bg_type_is_nested(type)) {
        bg_error_append(err, "; %s converts the values, by writing the table again",
                        bg_hint(BG_HINT_REWRITE_COLUMN).text);
    }
done:
    return rc;
}

static bergy_status edit_field(struct bg_schema_draft *draft, const bergy_schema_edit *edit,
                               bergy_error *err)
{
    struct slot slot;
    bergy_status rc;

    BG_TRY(locate(draft, edit->column, &slot, err));
    BG_TRY(check_not_key(slot, err));
    if (edit->action == BERGY_SCHEMA_SET_TYPE) {
        return set_type(draft, slot, edit->type, err);
    }
    if (edit->action == BERGY_SCHEMA_SET_REQUIRED || edit->action == BERGY_SCHEMA_SET_OPTIONAL) {
        slot.field->required = edit->action == BERGY_SCHEMA_SET_REQUIRED;
        return BERGY_OK;
    }
    BG_TRY(check_in_struct(slot, err));
    switch (edit->action) {
    case BERGY_SCHEMA_DROP_COLUMN:
        move_to(slot, --slot.parent->field_count);
        return BERGY_OK;
    case BERGY_SCHEMA_RENAME_COLUMN:
        slot.field->name = edit->name;
        return check_name(edit->name, err);
    case BERGY_SCHEMA_SET_DOC:
        slot.field->doc = edit->doc;
        return BERGY_OK;
    case BERGY_SCHEMA_SET_DEFAULT:
        slot.field->write_default = NULL;
        return edit->value != NULL ? bg_default_parse(slot.field->type, edit->value, draft->arena,
                                                      &slot.field->write_default, err)
                                   : BERGY_OK;
    case BERGY_SCHEMA_MOVE_FIRST:
        move_to(slot, 0);
        return BERGY_OK;
    case BERGY_SCHEMA_ADD_IDENTIFIER:
        bg_buf_append(&draft->identifier_ids, &slot.field->id, sizeof slot.field->id);
        return BERGY_OK;
    default:
        return move_beside(draft, slot, edit, err);
    }
done:
    return rc;
}

bergy_status bg_schema_draft_start(struct bg_schema_draft *draft, bergy_error *err)
{
    const bergy_schema *base = draft->base;
    bg_buf_append(&draft->identifier_ids, base->identifier_ids,
                  base->identifier_count * sizeof *base->identifier_ids);
    draft->root = (struct bg_type *)bg_type_copy(base->type, NULL, draft->arena);
    return bg_allocated(draft->root, err);
}

bergy_status bg_schema_draft_edit(struct bg_schema_draft *draft, const bergy_schema_edit *edit,
                                  bergy_error *err)
{
    const char *verb = edit->action == BERGY_SCHEMA_DROP_COLUMN ? "drop" : "change";
    const char *subject = edit->column;
    bergy_status rc;

    if (edit->action < BERGY_SCHEMA_ADD_COLUMN || edit->action > BERGY_SCHEMA_UNION_BY_NAME) {
        return bg_fail(err, BERGY_INVALID, "%u is not a schema edit's action", edit->action);
    }
    if (edit->action == BERGY_SCHEMA_CLEAR_IDENTIFIER) {
        draft->identifier_ids.len = 0;
        return BERGY_OK;
    }
    if (edit->action == BERGY_SCHEMA_UNION_BY_NAME) {
        return edit->schema != NULL
                   ? unite_children(draft, (struct slot){ 0 }, edit->schema->type, err)
                   : bg_fail(err, BERGY_INVALID, "a union needs a schema");
    }
    if (edit->action == BERGY_SCHEMA_ADD_COLUMN) {
        verb = "add";
        subject = edit->name;
        rc = add_column(draft, edit, err);
    } else {
        rc = edit_field(draft, edit, err);
    }
    if (rc != BERGY_OK && subject != NULL) {
        bg_error_prefix(err, "cannot %s column '%.200s'", verb, subject);
    }
    return rc;
}

bergy_status bg_schema_draft_successor(struct bg_schema_draft *draft, const bergy_schema_edit *edit,
                                       const bergy_field **column, bergy_field *out,
                                       bergy_error *err)
{
    const struct bg_type *type = NULL;
    struct slot slot;
    bergy_status rc;

    BG_TRY(locate(draft, edit->column, &slot, err));
    BG_TRY(check_not_key(slot, err));
    BG_TRY(read_type(draft, edit->type, &type, err));
    if (bg_type_is_nested(slot.field->type)) {
        return refuse_type(slot.field->type, type, err);
    }
    if (bg_type_is_nested(type)) {
        return bg_fail(err, BERGY_INVALID, "it cannot become a %s; add a column for that",
                       bg_kind_name(type->kind));
    }
    *column = bergy_schema_find_id(draft->base, slot.field->id);
    *out = **column;
    out->id = BG_NO_FIELD_ID;
    BG_TRY(adopt_type(draft, out, type, slot.depth, err));
done:
    return rc;
}

static bool was_added_empty(const struct bg_schema_draft *draft, int32_t id)
{
    for (size_t i = 0; i < BG_BUF_COUNT(&draft->empty_ids, int32_t); i++) {
        if (BG_BUF_ITEMS(&draft->empty_ids, const int32_t)[i] == id) {
            return true;
        }
    }
    return false;
}

/*
 * No Parquet file can hold a struct without fields, so neither a drop nor a union may leave one.
 * One that is asked for is allowed, as in a new table: a later change gives it its fields.
 */
static bergy_status check_nothing_emptied(const struct bg_schema_draft *draft,
                                          const bergy_schema *schema, bergy_error *err)
{
    const bergy_schema *base = draft->base;

    if (schema->type->field_count == 0 && base->type->field_count > 0) {
        return bg_fail(err, BERGY_INVALID, "cannot drop the table's last column");
    }
    for (size_t i = 0; i < schema->entry_count; i++) {
        const bergy_field *field = schema->entries[i].field;
        const struct bg_schema_entry *old = bg_schema_entry(base, field->id);
        if (field->type->kind == BERGY_KIND_STRUCT && field->type->field_count == 0 &&
            (old != NULL ? old->field->type->field_count > 0
                         : !was_added_empty(draft, field->id))) {
            return bg_fail(err, BERGY_INVALID, "the struct '%s' would be left with no field",
                           field->name);
        }
    }
    return BERGY_OK;
}

bergy_status bg_schema_draft_finish(struct bg_schema_draft *draft, const bergy_schema **out,
                                    bergy_error *err)
{
    const int32_t *ids = BG_BUF_ITEMS(&draft->identifier_ids, int32_t);
    size_t count = BG_BUF_COUNT(&draft->identifier_ids, int32_t);
    bergy_status rc;

    BG_TRY(bg_buf_status(&draft->identifier_ids, err));
    for (size_t i = 0; i < count; i++) {
        const struct bg_schema_entry *old = bg_schema_entry(draft->base, ids[i]);
        if (old != NULL && bg_type_find(draft->root, ids[i], NULL) == NULL) {
            return bg_fail(err, BERGY_INVALID,
                           "cannot drop column '%s': it is an identifier field; set others first",
                           old->field->name);
        }
    }
    BG_TRY(bg_schema_new(draft->base->id, draft->root, ids, count, draft->arena, out, err));
    BG_TRY(check_nothing_emptied(draft, *out, err));
done:
    return rc;
}

void bg_schema_draft_dispose(struct bg_schema_draft *draft)
{
    bg_buf_dispose(&draft->identifier_ids);
    bg_buf_dispose(&draft->empty_ids);
}
