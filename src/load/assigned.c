/* Finding the columns whose values an assignment passes on unchanged, and giving them its type. */
#include "load/assigned.h"

#include "expr/merge_copy.h"
#include "expr/tree.h"

struct typing {
    const struct bg_type *found; /* NULL once memory is short. */
    const struct bg_profile *profile;
    bergy_merge merge;
    const bergy_schema *table;
    struct bg_arena *arena;
};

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

/* `profile` is NULL below a value that is always null. A path that the text lacks is left so. */
static const struct bg_type *with_path(const struct bg_type *type, const struct bg_profile *profile,
                                       struct bg_str path, const struct bg_type *target,
                                       struct bg_arena *arena)
{
    const uint8_t *dot = memchr(path.data, '.', path.len);
    bool is_struct = type->kind == BERGY_KIND_STRUCT;
    bool is_last = dot == NULL || (is_struct && bg_type_child_by_name(type, path, false) != NULL);
    struct bg_str name = is_last ? path : bg_str_of(path.data, (size_t)(dot - path.data));
    const bergy_field *field = is_struct ? bg_type_child_by_name(type, name, false) : NULL;

    if (profile != NULL && field == NULL) {
        return type;
    }
    if (!is_last) {
        const struct bg_profile *member =
            profile != NULL ? bg_profile_member(profile, bg_names_find(&profile->keys, name))
                            : NULL;
        target = with_path(field != NULL ? field->type : bg_type_of(BERGY_KIND_UNKNOWN),
                           member != NULL && member->seen != 0 ? member : NULL,
                           bg_str_from(path, name.len + 1), target, arena);
    }
    return with_field(type, name, target, arena);
}

static struct bg_str without_alias(const char *name, const char *alias)
{
    size_t len = strlen(alias);
    return bg_str_c(strncmp(name, alias, len) == 0 && name[len] == '.' ? name + len + 1 : name);
}

/* A column that the table has too is read in the table's type anyway. */
static void assign(struct typing *typing, struct bg_str path, const struct bg_type *target)
{
    struct bg_str column = bg_str_of(path.data, strcspn((const char *)path.data, "."));
    if (typing->found != NULL && bg_type_child_by_name(typing->table->type, column, true) == NULL) {
        typing->found = with_path(typing->found, typing->profile, path, target, typing->arena);
    }
}

static void follow(struct typing *typing, const bergy_expr *value, const struct bg_type *target)
{
    bool is_coalesce =
        value->form == BG_FORM_FUNCTION && bg_str_is_fold(bg_str_c(value->name), "coalesce");
    bool is_case = value->form == BG_FORM_CASE || value->form == BG_FORM_CASE_OF;

    if (value->form == BG_FORM_COLUMN) {
        assign(typing, without_alias(value->column, typing->merge.input_alias), target);
    }
    for (size_t i = 0; (is_coalesce || is_case) && i < value->count; i++) {
        /* Counting back from the ELSE, the terms of a CASE are a THEN and its WHEN by turns. */
        size_t from_end = value->count - 1 - i;
        if (is_coalesce || from_end == 0 || (from_end % 2 == 1 && i > 0)) {
            follow(typing, value->terms[i], target);
        }
    }
}

static void follow_all(struct typing *typing, const bergy_assignment *assignments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = assignments[i].column;
        const bergy_field *field = bergy_schema_find(typing->table, name, true);
        if (field == NULL) {
            name = (const char *)without_alias(name, typing->merge.table_alias).data;
            field = bergy_schema_find(typing->table, name, true);
        }
        if (field != NULL && assignments[i].value != NULL &&
            field->type->kind != BERGY_KIND_UNKNOWN) {
            follow(typing, assignments[i].value, field->type);
        }
    }
}

bergy_status bg_type_as_assigned(const struct bg_type **found, const struct bg_profile *profile,
                                 const bergy_merge *merge, const bergy_schema *table,
                                 struct bg_arena *arena, bergy_error *err)
{
    struct typing typing = { *found, profile, .table = table, .arena = arena };
    bergy_status rc;

    BG_TRY(bg_merge_copy(merge, arena, &typing.merge, err));
    follow_all(&typing, typing.merge.key, typing.merge.key_count);
    for (size_t i = 0; i < typing.merge.clause_count; i++) {
        const bergy_clause *clause = typing.merge.clauses[i];
        follow_all(&typing, clause->assignments, clause->assignment_count);
    }
    BG_TRY(bg_allocated(typing.found, err));
    *found = typing.found;
done:
    return rc;
}
