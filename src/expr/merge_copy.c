/* Copying and checking the structs of bergy/merge.h. */
#include "expr/merge_copy.h"

#include "base/arguments.h"
#include "base/options.h"
#include "expr/tree.h"

const char *bg_after_alias(const char *name, const char *alias)
{
    size_t len = strcspn(name, ".");
    return alias != NULL && name[len] == '.' && bg_str_is_fold(bg_str_of(name, len), alias)
               ? name + len + 1
               : NULL;
}

bool bg_clause_takes_all(const bergy_clause *clause)
{
    return (clause->then == BERGY_THEN_UPDATE || clause->then == BERGY_THEN_INSERT) &&
           clause->assignment_count == 0;
}

bool bg_clause_takes(const bergy_clause *clause, const char *name)
{
    bool takes = bg_clause_takes_all(clause);
    for (size_t i = 0; takes && i < clause->except_count; i++) {
        takes = !bg_str_is_fold(bg_str_c(name), clause->except[i]);
    }
    return takes;
}

bergy_status bg_clause_copy(const bergy_clause *given, bergy_clause *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_options_copy(given, out, sizeof *out, err));
    BG_TRY(BG_CHECK(BG_ARRAY(out->assignments, out->assignment_count),
                    BG_LIST(out->except, out->except_count)));
    for (size_t i = 0; i < out->assignment_count; i++) {
        BG_TRY(BG_CHECK(BG_ARG(out->assignments[i].column), BG_ARG(out->assignments[i].value)));
    }
done:
    return rc;
}

static bool is_table_column(const bergy_expr *term, const bergy_merge *merge)
{
    return term->column != NULL && bg_after_alias(term->column, merge->input_alias) == NULL;
}

/* Makes a column of the key from `t.a = VALUE`, or from `VALUE = t.a`. */
static bergy_status read_equality(const bergy_expr *term, const bergy_merge *merge,
                                  struct bg_arena *arena, bergy_assignment *out, bergy_error *err)
{
    if (bg_expr_is(term, BG_EQ) && is_table_column(term, merge)) {
        const bergy_expr literal = { .op = BG_COMPUTED,
                                     .form = BG_FORM_LITERAL,
                                     .size = 1,
                                     .count = 1,
                                     .literals = term->literals };
        *out = (bergy_assignment){ term->column, bg_arena_copy(arena, &literal, sizeof literal) };
        return bg_allocated(out->value, err);
    }
    if (!term->is_not && term->form == BG_FORM_COMPARISON && strcmp(term->name, "=") == 0) {
        const bergy_expr *right = term->terms[1];
        bool is_mirrored =
            !is_table_column(term->terms[0], merge) ||
            (right->column != NULL && bg_after_alias(right->column, merge->table_alias) != NULL);
        const bergy_expr *column = term->terms[is_mirrored];
        *out = (bergy_assignment){ column->column, term->terms[!is_mirrored] };
        if (column->form == BG_FORM_COLUMN && is_table_column(column, merge)) {
            return BERGY_OK;
        }
    }
    return bg_fail(err, BERGY_INVALID,
                   "rows are matched only by equalities such as %s.id = %s.id, joined by AND; put "
                   "any other test in the conditions of the clauses",
                   merge->table_alias, merge->input_alias);
}

static bergy_status add_equalities(bergy_merge *merge, struct bg_arena *arena, bergy_error *err)
{
    struct bg_buf terms = { 0 };
    bergy_status rc;

    if (bg_expr_is(merge->on, BG_AND)) {
        BG_TRY(bg_expr_chain(merge->on, &terms, err));
    } else {
        bg_buf_append(&terms, &merge->on, sizeof(const bergy_expr *));
    }
    BG_TRY(bg_buf_status(&terms, err));
    size_t count = BG_BUF_COUNT(&terms, const bergy_expr *);
    bergy_assignment *key = BG_ARENA_ARRAY(arena, bergy_assignment, merge->key_count + count);
    BG_TRY(bg_allocated(key, err));
    bg_copy(key, merge->key, merge->key_count * sizeof *key);
    merge->key = key;
    for (size_t i = 0; i < count; i++) {
        BG_TRY(read_equality(BG_BUF_ITEMS(&terms, const bergy_expr *)[i], merge, arena,
                             &key[merge->key_count++], err));
    }
    merge->on = NULL;
done:
    bg_buf_dispose(&terms);
    return rc;
}

bergy_status bg_merge_copy(const bergy_merge *given, struct bg_arena *arena, bergy_merge *out,
                           bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_options_copy(given, out, sizeof *out, err));
    BG_TRY(BG_CHECK(BG_ARRAY(out->key, out->key_count), BG_LIST(out->clauses, out->clause_count)));
    for (size_t i = 0; i < out->key_count; i++) {
        BG_TRY(BG_CHECK(BG_ARG(out->key[i].column)));
    }
    if (out->clause_count == 0) {
        return bg_fail(err, BERGY_INVALID, "a merge needs at least one clause");
    }
    bergy_clause *clauses = BG_ARENA_ARRAY(arena, bergy_clause, out->clause_count);
    const bergy_clause **list = BG_ARENA_ARRAY(arena, const bergy_clause *, out->clause_count);
    BG_TRY(bg_allocated(clauses != NULL ? list : NULL, err));
    for (size_t i = 0; i < out->clause_count; i++) {
        BG_TRY(bg_clause_copy(out->clauses[i], &clauses[i], err));
        list[i] = &clauses[i];
    }
    out->clauses = list;
    out->table_alias = out->table_alias != NULL ? out->table_alias : BG_TABLE_ALIAS;
    out->input_alias = out->input_alias != NULL ? out->input_alias : "s";
    if (bg_str_is_fold(bg_str_c(out->table_alias), out->input_alias)) {
        return bg_fail(err, BERGY_INVALID, "the table and the input cannot have the same alias");
    }
    rc = out->on != NULL ? add_equalities(out, arena, err) : BERGY_OK;
done:
    return rc;
}
