/* Choosing each column's type from what the files hold, and from what the merge does with it. */
#include "load/merge_types.h"

#include "expr/merge_copy.h"
#include "expr/merge_uses.h"

struct typing {
    struct bg_input_seen findings;
    const struct bg_type *table;
    bergy_merge merge; /* Zeroed for an upsert, which takes every column. */
    struct bg_buf uses;
    struct bg_arena *arena;
};

/* The functions that return a type return NULL when memory is short. */
static const struct bg_type *with_field(const struct bg_type *parent, struct bg_str name,
                                        const struct bg_type *type, struct bg_arena *arena)
{
    size_t count = parent->kind == BERGY_KIND_STRUCT ? parent->field_count : 0;
    const bergy_field *old = count > 0 ? bg_type_child_by_name(parent, name, false) : NULL;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count + 1);
    const char *kept_name = bg_arena_copy(arena, name.data, name.len);

    if (fields == NULL || kept_name == NULL || type == NULL) {
        return NULL;
    }
    bg_copy(fields, parent->fields, count * sizeof *fields);
    fields[old != NULL ? (size_t)(old - parent->fields) : count] =
        (bergy_field){ .id = BG_NO_FIELD_ID, .name = kept_name, .type = type };
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count + (old == NULL));
}

/* A field of the findings. Its type is NULL if the files lack it. */
static struct bg_input_seen member_of(struct bg_input_seen parent, struct bg_str name)
{
    const bergy_field *field = parent.type != NULL && parent.type->kind == BERGY_KIND_STRUCT
                                   ? bg_type_child_by_name(parent.type, name, true)
                                   : NULL;
    if (field == NULL || parent.profile == NULL) {
        return (struct bg_input_seen){ field != NULL ? field->type : NULL, NULL };
    }
    size_t index = bg_names_find(&parent.profile->keys, bg_str_c(field->name));
    return (struct bg_input_seen){ field->type, bg_profile_member(parent.profile, index) };
}

/* The first name of a dotted path. A name may hold dots itself. */
static struct bg_str first_name(const struct bg_type *type, struct bg_str path)
{
    const uint8_t *dot = memchr(path.data, '.', path.len);
    bool is_whole = dot == NULL || bg_type_child_by_name(type, path, true) != NULL;
    return is_whole ? path : bg_str_of(path.data, (size_t)(dot - path.data));
}

/* For text that is no column of the table. `found` is NULL if no row has a value for it. */
static const struct bg_type *type_by_use(const struct bg_type *found,
                                         const struct bg_column_use *use)
{
    bool is_whole_number = found != NULL && found->kind == BERGY_KIND_LONG;
    bool is_time = found != NULL && bg_type_is_temporal(found);

    /* A whole number has one spelling, so it can serve as text too. */
    if (found != NULL && ((use->usage & BG_USED_AS_ORDER) != 0 ||
                          ((use->usage & BG_USED_OTHERWISE) != 0 && is_whole_number))) {
        return found;
    }
    if ((use->usage & BG_USED_AS_TEXT) != 0 ||
        ((use->usage & BG_USED_WITH_TEXT) != 0 && !is_time && use->target == NULL)) {
        return bg_type_of(BERGY_KIND_STRING);
    }
    return use->target != NULL ? use->target
           : found != NULL     ? found
                               : bg_type_of(BERGY_KIND_UNKNOWN);
}

/*
 * A value that is always null, and an input with no rows, are given the fields that are used. So a
 * batch of inserts alone, whose `before` is always null, suits the same merge as any other.
 */
static const struct bg_type *with_use(const struct bg_type *type, struct bg_input_seen findings,
                                      struct bg_str path, const struct bg_column_use *use,
                                      struct bg_arena *arena)
{
    bool has_values = findings.profile != NULL && bg_profile_member_count(findings.profile) > 0;
    struct bg_str name = first_name(type, path);
    struct bg_input_seen member = member_of(findings, name);
    const bergy_field *field = bg_type_child_by_name(type, name, true);
    bool is_null = member.profile == NULL || member.profile->seen == 0;

    if (has_values && (member.type == NULL || field == NULL)) {
        return type;
    }
    struct bg_str rest = bg_str_from(path, BG_MIN(name.len + 1, path.len));
    name = field != NULL ? bg_str_c(field->name) : name;
    if (rest.len == 0) {
        return with_field(type, name, type_by_use(is_null ? NULL : member.type, use), arena);
    }
    const struct bg_type *inner = field != NULL ? field->type : bg_type_of(BERGY_KIND_UNKNOWN);
    return is_null || inner->kind == BERGY_KIND_STRUCT
               ? with_field(type, name, with_use(inner, member, rest, use, arena), arena)
               : type;
}

/* Text that has a name of the table's is read in that column's type, if its numbers suit that. */
static const struct bg_type *type_by_name(const struct bg_type *known, struct bg_input_seen text,
                                          struct bg_arena *arena)
{
    const struct bg_number_range *range = &text.profile->by_point;
    bool is_number = text.type->kind >= BERGY_KIND_INT && text.type->kind <= BERGY_KIND_DECIMAL;

    if (known->kind == BERGY_KIND_STRING) {
        return bg_type_of(BERGY_KIND_STRING);
    }
    if (is_number && known->kind == BERGY_KIND_DECIMAL) {
        int32_t scale = BG_MAX(known->scale, range->scale);
        int32_t digits = BG_MAX(known->precision - known->scale, range->whole_digits) + scale;
        return digits <= BG_MAX_DECIMAL_DIGITS ? bg_type_decimal(arena, digits, scale) : text.type;
    }
    bool is_whole = known->kind == BERGY_KIND_INT || known->kind == BERGY_KIND_LONG;
    bool misfits = bg_type_is_temporal(known) || (is_whole && text.type->kind != BERGY_KIND_LONG);
    return is_number && misfits ? text.type : known;
}

static bool is_taken(const struct typing *typing, const char *name)
{
    bool is_found = typing->merge.clause_count == 0;
    for (size_t i = 0; i < typing->merge.clause_count; i++) {
        is_found |= bg_clause_takes(typing->merge.clauses[i], name);
    }
    return is_found;
}

static const bergy_field *namesake(const struct typing *typing, const struct bg_column_use *use)
{
    return bg_type_child_by_name(typing->table, first_name(typing->table, bg_str_c(use->path)),
                                 true);
}

/* `column` is one of the table's. */
static const struct bg_type *type_of_namesake(const struct typing *typing,
                                              const bergy_field *column,
                                              const struct bg_type *widened)
{
    struct bg_input_seen found = member_of(typing->findings, bg_str_c(column->name));
    const struct bg_type *type = bg_type_of(BERGY_KIND_STRING); /* Any text fits if none is used. */

    if (found.type == NULL || is_taken(typing, column->name)) {
        return widened;
    }
    for (size_t i = 0;
         found.profile != NULL && i < BG_BUF_COUNT(&typing->uses, struct bg_column_use); i++) {
        const struct bg_column_use *use = &BG_BUF_ITEMS(&typing->uses, struct bg_column_use)[i];
        if (namesake(typing, use) == column && use->target == column->type) {
            return widened;
        }
        type = namesake(typing, use) == column ? type_by_name(widened, found, typing->arena) : type;
    }
    return found.profile != NULL ? type : found.type;
}

static const struct bg_type *choose_types(const struct typing *typing, const struct bg_type *type)
{
    bergy_field *fields =
        bg_arena_copy(typing->arena, type->fields, type->field_count * sizeof *fields);

    for (size_t i = 0; fields != NULL && i < typing->table->field_count; i++) {
        const struct bg_type *chosen =
            type_of_namesake(typing, &typing->table->fields[i], fields[i].type);
        fields[i].write_default = chosen == fields[i].type ? fields[i].write_default : NULL;
        fields[i].initial_default = chosen == fields[i].type ? fields[i].initial_default : NULL;
        fields[i].type = chosen;
        fields = chosen != NULL ? fields : NULL;
    }
    type = fields != NULL ? bg_type_nested(typing->arena, type->kind, fields, type->field_count)
                          : NULL;
    for (size_t i = 0; i < BG_BUF_COUNT(&typing->uses, struct bg_column_use); i++) {
        const struct bg_column_use *use = &BG_BUF_ITEMS(&typing->uses, struct bg_column_use)[i];
        if (type != NULL && typing->findings.profile != NULL && namesake(typing, use) == NULL) {
            type = with_use(type, typing->findings, bg_str_c(use->path), use, typing->arena);
        }
    }
    return type;
}

/* One odd cell makes a column text, and as text 9 comes after 10. */
static bergy_status check_order(const struct typing *typing, const struct bg_column_use *use,
                                struct bg_load_plan *plan, bergy_error *err)
{
    struct bg_input_seen found = typing->findings;
    for (struct bg_str path = bg_str_c(use->path); path.len > 0;) {
        struct bg_str name = found.type != NULL ? first_name(found.type, path) : path;
        found = member_of(found, name);
        path = bg_str_from(path, BG_MIN(name.len + 1, path.len));
    }
    if (found.profile == NULL || found.type->kind != BERGY_KIND_STRING ||
        found.profile->seen == 0 || namesake(typing, use) != NULL) {
        return BERGY_OK;
    }
    if ((found.profile->seen & (BG_SEEN_NUMBER | BG_SEEN_DATE)) != 0 &&
        (found.profile->seen & BG_SEEN_CODE) == 0) {
        return bg_fail(
            err, BERGY_INVALID,
            "cannot choose the latest rows: \"%.200s\" has numbers or dates beside other "
            "values, so its order is not known",
            use->path);
    }
    bg_load_plan_tell(plan, "\"%.80s\" is text, so the latest is the last in the alphabet",
                      use->path);
    return BERGY_OK;
}

bergy_status bg_type_for_merge(const struct bg_type **type, struct bg_input_seen findings,
                               const bergy_files_read_options *options, struct bg_load_plan *plan,
                               struct bg_arena *arena, bergy_error *err)
{
    struct typing typing = { findings, options->schema->type, .arena = arena };
    bergy_status rc = BERGY_OK;

    if (options->merge != NULL) {
        BG_TRY(bg_merge_copy(options->merge, arena, &typing.merge, err));
        bg_uses_of_merge(&typing.uses, &typing.merge, options->schema);
    }
    for (size_t i = 0; i < options->latest_by_count; i++) {
        struct bg_column_use use = { options->latest_by[i], .usage = BG_USED_AS_ORDER };
        BG_TRY(check_order(&typing, &use, plan, err));
        bg_uses_add(&typing.uses, use);
    }
    BG_TRY(bg_buf_status(&typing.uses, err));
    *type = choose_types(&typing, *type);
    rc = bg_allocated(*type, err);
done:
    bg_buf_dispose(&typing.uses);
    return rc;
}
