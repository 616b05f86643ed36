/* Checking and binding a clause, and computing the values that it writes. */
#include "table/merge/clause.h"

#include "column/build.h"
#include "expr/tree.h"
#include "table/rows/patches.h"

static bergy_status check_form(const bergy_clause *clause, bergy_error *err)
{
    bool is_new_row = clause->when == BERGY_WHEN_NOT_MATCHED;
    bool writes = clause->then == BERGY_THEN_UPDATE || clause->then == BERGY_THEN_INSERT;

    if (clause->when < BERGY_WHEN_MATCHED || clause->when > BERGY_WHEN_NOT_MATCHED_BY_SOURCE ||
        clause->then < BERGY_THEN_UPDATE || clause->then > BERGY_THEN_NOTHING) {
        return bg_fail(err, BERGY_INVALID, "its `when` or its `then` is not set");
    }
    if (clause->then != BERGY_THEN_NOTHING && is_new_row != (clause->then == BERGY_THEN_INSERT)) {
        return bg_fail(err, BERGY_INVALID,
                       "only a row of the input that is not matched can be inserted, and only a "
                       "row of the table can be updated or deleted");
    }
    if (clause->when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE && bg_clause_takes_all(clause)) {
        return bg_fail(err, BERGY_INVALID, "it has no row of the input, so it must assign values");
    }
    if ((!writes && clause->assignment_count > 0) ||
        (!bg_clause_takes_all(clause) && clause->except_count > 0)) {
        return bg_fail(err, BERGY_INVALID, "it has columns that its action has no use for");
    }
    return BERGY_OK;
}

static bergy_status check_except(const bergy_clause *clause, const struct bg_names *names,
                                 bergy_error *err)
{
    for (size_t i = 0; i < clause->except_count; i++) {
        struct bg_str name = bg_str_c(clause->except[i]);
        if (bg_type_child_by_name(names->schemas[BG_TABLE]->type, name, true) == NULL &&
            bg_type_child_by_name(names->schemas[BG_INPUT]->type, name, true) == NULL) {
            return bg_fail(err, BERGY_INVALID, "there is no top-level column '%s' to leave out",
                           clause->except[i]);
        }
    }
    return BERGY_OK;
}

bergy_status bg_assigned_field(const char *name, const struct bg_names *names,
                               const bergy_field **out, bergy_error *err)
{
    const bergy_schema *table = names->schemas[BG_TABLE];
    const char *rest = bg_after_alias(name, names->aliases[BG_TABLE]);
    bool is_field = bergy_schema_find(table, name, names->ignore_case) != NULL;

    if (rest != NULL && is_field && bergy_schema_find(table, rest, names->ignore_case) != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "'%s' could be the column '%s' or a field of a struct: write %s, or %s.%s",
                       name, rest, rest, names->aliases[BG_TABLE], name);
    }
    return bg_schema_lookup(table, rest != NULL && !is_field ? rest : name, names->ignore_case, out,
                            err);
}

/* A field cannot be assigned twice, nor together with a struct that holds it. */
static bergy_status mark_written(struct bg_clause *clause, const char *name, int32_t field_id,
                                 bergy_error *err)
{
    const struct bg_schema_entry *entry = bg_schema_entry(clause->table, field_id);
    bool is_taken = bg_bit_get(clause->written, bg_field_bit(clause->table, field_id));

    if (entry->repeated) {
        return bg_fail(err, BERGY_INVALID, "'%s' lies in a list or a map, so assign that whole",
                       name);
    }
    for (; entry != NULL; entry = bg_schema_entry(clause->table, entry->parent_id)) {
        size_t bit = (size_t)(entry - clause->table->entries);
        is_taken |= clause->values[bit] != NULL;
        bg_bit_put(clause->written, bit, true);
    }
    return is_taken ? bg_fail(err, BERGY_INVALID, "'%s' is assigned twice", name) : BERGY_OK;
}

/* A local time, as from `datetime.now()`, would pass for UTC and be hours off. */
static bergy_status check_zone(bergy_assignment assignment, const bergy_field *field,
                               bergy_error *err)
{
    const bergy_expr *value = assignment.value;
    return value->form == BG_FORM_LITERAL && value->literals->is_naive &&
                   bg_type_shows_zone(field->type)
               ? bg_fail(err, BERGY_INVALID,
                         "the value for '%s' needs a time zone: use datetime.now(UTC), or "
                         ".astimezone() for a local time",
                         assignment.column)
               : BERGY_OK;
}

static bergy_status bind_assignment(struct bg_clause *clause, bergy_assignment assignment,
                                    const struct bg_names *all, const struct bg_names *seen,
                                    struct bg_arena *arena, bergy_error *err)
{
    const bergy_field *field = NULL;
    bergy_status rc;

    BG_TRY(bg_assigned_field(assignment.column, all, &field, err));
    BG_TRY(mark_written(clause, assignment.column, field->id, err));
    BG_TRY(check_zone(assignment, field, err));
    rc = bg_formula_bind(assignment.value, seen, field->type, arena,
                         &clause->values[bg_field_bit(clause->table, field->id)], err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the value for '%s'", assignment.column);
    }
done:
    return rc;
}

static void mark_kept(struct bg_clause *clause, const struct bg_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        size_t bit = bg_field_bit(clause->table, type->fields[i].id);
        if (!bg_bit_get(clause->written, bit)) {
            bg_bit_put(clause->kept, bit, true);
        } else if (clause->values[bit] == NULL) {
            mark_kept(clause, type->fields[i].type);
        }
    }
}

static bergy_status bind_condition(struct bg_clause *clause, const struct bg_names *seen,
                                   struct bg_arena *arena, bergy_error *err)
{
    const bergy_expr *condition = clause->asked.condition;
    bergy_status rc = BERGY_OK;

    clause->filter = &bg_filter_true;
    if (condition != NULL) {
        BG_TRY(bg_formula_bind_condition(condition, seen, arena, &clause->condition, err));
    }
    if (condition != NULL && clause->asked.when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE) {
        /* The computed part could fail on a row that an earlier clause takes, so it is left out. */
        BG_TRY(bg_formula_bind_filter(condition, seen, arena, &clause->filter, err));
        clause->filter = bg_filter_simple_part(clause->filter, arena);
        rc = bg_allocated(clause->filter, err);
    }
done:
    return rc;
}

bergy_status bg_clause_bind(struct bg_clause *clause, const bergy_clause *asked,
                            const struct bg_names *names, struct bg_arena *arena, bergy_error *err)
{
    const bergy_schema *table = names->schemas[BG_TABLE];
    struct bg_names seen = *names;
    bergy_status rc;

    *clause = (struct bg_clause){
        .asked = *asked,
        .table = table,
        .values = BG_ARENA_ARRAY(arena, const struct bg_formula *, table->entry_count),
        .written = BG_ARENA_ARRAY(arena, uint8_t, bg_field_set_bytes(table)),
        .kept = BG_ARENA_ARRAY(arena, uint8_t, bg_field_set_bytes(table)),
    };
    if (clause->values == NULL || clause->written == NULL || clause->kept == NULL) {
        return bg_no_memory(err);
    }
    BG_TRY(check_form(asked, err));
    BG_TRY(check_except(asked, names, err));
    if (asked->when != BERGY_WHEN_MATCHED) {
        seen.schemas[asked->when == BERGY_WHEN_NOT_MATCHED ? BG_TABLE : BG_INPUT] = NULL;
    }
    BG_TRY(bind_condition(clause, &seen, arena, err));
    for (size_t i = 0; i < asked->assignment_count; i++) {
        BG_TRY(bind_assignment(clause, asked->assignments[i], names, &seen, arena, err));
    }
    mark_kept(clause, table->type);
done:
    return rc;
}

void bg_clause_take_all(struct bg_clause *clause, const uint8_t *lacking)
{
    const struct bg_type *type = clause->table->type;

    memcpy(clause->kept, lacking, bg_field_set_bytes(clause->table));
    for (size_t i = 0; i < type->field_count; i++) {
        size_t bit = bg_field_bit(clause->table, type->fields[i].id);
        bool is_taken =
            !bg_bit_get(lacking, bit) && bg_clause_takes(&clause->asked, type->fields[i].name);
        bg_bit_put(clause->written, bit, is_taken);
        bg_bit_put(clause->kept, bit, !is_taken);
    }
}

void bg_clause_field_ids(const struct bg_clause *clause, enum bg_relation relation,
                         struct bg_buf *ids)
{
    if (clause->condition != NULL) {
        bg_formula_field_ids(clause->condition, relation, ids);
    }
    for (size_t bit = 0; clause->values != NULL && bit < clause->table->entry_count; bit++) {
        if (clause->values[bit] != NULL) {
            bg_formula_field_ids(clause->values[bit], relation, ids);
        }
    }
}

struct builder {
    const struct bg_clause *clause;
    const struct bg_joined *rows;
    const struct bg_column *given;
};

static bergy_status build_struct(const struct builder *builder, struct bg_column *out,
                                 bergy_error *err);

static bergy_status build_field(const struct builder *builder, struct bg_column *parent,
                                size_t index, bergy_error *err)
{
    const struct bg_clause *clause = builder->clause;
    const bergy_field *field = &parent->type->fields[index];
    struct bg_column *column = &parent->children[index];
    size_t length = builder->rows->length;

    if (field->id > BG_MAX_FIELD_ID ||
        !bg_bit_get(clause->written, bg_field_bit(clause->table, field->id))) {
        return clause->asked.then == BERGY_THEN_INSERT
                   ? bg_column_append_default(column, field, BG_WRITE_DEFAULT, length, err)
                   : bg_column_append_nulls(column, length, err);
    }
    if (bg_clause_takes_all(&clause->asked)) {
        return bg_column_borrow_child(parent, index, bg_column_find(builder->given, field->id),
                                      err);
    }
    const struct bg_formula *value = clause->values[bg_field_bit(clause->table, field->id)];
    if (value == NULL) {
        return build_struct(builder, column, err);
    }
    bg_column_dispose(column);
    bergy_status rc = bg_formula_evaluate(value, builder->rows, column, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the value for '%s'", field->name);
    }
    return rc;
}

static bergy_status build_struct(const struct builder *builder, struct bg_column *out,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < out->child_count && rc == BERGY_OK; i++) {
        rc = build_field(builder, out, i, err);
    }
    out->length = builder->rows->length;
    return rc;
}

bergy_status bg_clause_build(const struct bg_clause *clause, const struct bg_joined *rows,
                             const struct bg_column *given, const struct bg_type *type,
                             struct bg_column *out, bergy_error *err)
{
    bergy_status rc = bg_column_init(out, type, err);
    return rc == BERGY_OK ? build_struct(&(struct builder){ clause, rows, given }, out, err) : rc;
}
