/* Walking a merge's expressions, and handing down to each term what its parent wants of it. */
#include "expr/merge_uses.h"

#include "expr/merge_copy.h"
#include "expr/tree.h"

struct walk {
    struct bg_buf *uses;
    const bergy_merge *merge;
    const bergy_schema *table;
};

void bg_uses_add(struct bg_buf *uses, struct bg_column_use use)
{
    for (size_t i = 0; i < BG_BUF_COUNT(uses, struct bg_column_use); i++) {
        struct bg_column_use *known = &BG_BUF_ITEMS(uses, struct bg_column_use)[i];
        if (strcmp(known->path, use.path) == 0) {
            known->usage |= use.usage;
            known->target = known->target != NULL ? known->target : use.target;
            return;
        }
    }
    bg_buf_append(uses, &use, sizeof use);
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names != NULL && !bg_str_is_fold(bg_str_c(name), *names)) {
        names++;
    }
    return *names != NULL;
}

static const bergy_field *table_column(const struct walk *walk, const char *name)
{
    const char *rest = bg_after_alias(name, walk->merge->table_alias);
    return bergy_schema_find(walk->table, rest != NULL ? rest : name, true);
}

/* What the terms that stand beside each other in a comparison are used as. */
static unsigned usage_beside(const struct walk *walk, const bergy_expr *expr)
{
    bool tests_equality = expr->form != BG_FORM_BETWEEN && strpbrk(expr->name, "<>") == NULL;
    unsigned usage = BG_USED_OTHERWISE;

    for (size_t i = 0; i < expr->count; i++) {
        const bergy_expr *term = expr->terms[i];
        const bergy_field *column =
            term->form == BG_FORM_COLUMN ? table_column(walk, term->column) : NULL;
        if (column != NULL && column->type->kind == BERGY_KIND_STRING) {
            return BG_USED_AS_TEXT;
        }
        if (tests_equality && term->form == BG_FORM_LITERAL &&
            term->literals->kind == BG_LITERAL_STRING) {
            usage = BG_USED_WITH_TEXT;
        }
    }
    return usage;
}

static struct bg_column_use argument_use(const struct walk *walk, const bergy_expr *call,
                                         size_t index, struct bg_column_use own)
{
    static const char *const of_texts[] = { "concat",   "lower",       "upper",     "length",
                                            "trim",     "ltrim",       "rtrim",     "replace",
                                            "contains", "starts_with", "ends_with", NULL };
    static const char *const of_one_text[] = { "substring", "substr", "left", "right", NULL };
    static const char *const of_any[] = { "coalesce", "ifnull", NULL };

    if (is_one_of(call->name, of_texts) || (index == 0 && is_one_of(call->name, of_one_text))) {
        return (struct bg_column_use){ .usage = BG_USED_AS_TEXT };
    }
    if (bg_str_is_fold(bg_str_c(call->name), "nullif")) {
        own.usage |= usage_beside(walk, call) & ~(unsigned)BG_USED_OTHERWISE;
        return own;
    }
    return is_one_of(call->name, of_any) ? own
                                         : (struct bg_column_use){ .usage = BG_USED_OTHERWISE };
}

/* `own` is the use of the whole expression, which passes to the terms that may be its value. */
static struct bg_column_use term_use(const struct walk *walk, const bergy_expr *expr, size_t index,
                                     struct bg_column_use own)
{
    /* Counting back from the ELSE, the terms of a CASE are a THEN and its WHEN by turns. */
    size_t from_end = expr->count - 1 - index;
    bool is_text = false;

    switch (expr->form) {
    case BG_FORM_FUNCTION:
        return argument_use(walk, expr, index, own);
    case BG_FORM_CASE:
    case BG_FORM_CASE_OF:
        if (from_end == 0 || (from_end % 2 == 1 && index > 0)) {
            return own;
        }
        break;
    case BG_FORM_COMPARISON:
    case BG_FORM_DISTINCT:
    case BG_FORM_IN:
    case BG_FORM_BETWEEN:
        return (struct bg_column_use){ .usage = usage_beside(walk, expr) };
    case BG_FORM_CAST:
    case BG_FORM_TRY_CAST:
        is_text = strcasestr(expr->name, "char") != NULL ||
                  is_one_of(expr->name, (const char *[]){ "string", "text", NULL });
        break;
    default:
        is_text = expr->form == BG_FORM_LIKE || expr->form == BG_FORM_ILIKE ||
                  (expr->form == BG_FORM_OPERATOR && strcmp(expr->name, "||") == 0);
    }
    return (struct bg_column_use){ .usage = is_text ? BG_USED_AS_TEXT : BG_USED_OTHERWISE };
}

static unsigned usage_in_test(const bergy_expr *test)
{
    bool has_text = test->count > 0 && test->literals->kind == BG_LITERAL_STRING;
    if (test->op == BG_STARTS_WITH || test->op == BG_NOT_STARTS_WITH) {
        return BG_USED_AS_TEXT;
    }
    if (has_text && test->op >= BG_EQ && test->op <= BG_NOT_IN) {
        return BG_USED_WITH_TEXT;
    }
    return test->count > 0 ? BG_USED_OTHERWISE : 0;
}

static void follow(const struct walk *walk, const bergy_expr *expr, struct bg_column_use use)
{
    struct bg_buf chain = { 0 };

    if (expr->column != NULL && bg_after_alias(expr->column, walk->merge->table_alias) == NULL) {
        const char *rest = bg_after_alias(expr->column, walk->merge->input_alias);
        use = expr->form == BG_FORM_COLUMN ? use
                                           : (struct bg_column_use){ .usage = usage_in_test(expr) };
        use.path = rest != NULL ? rest : expr->column;
        bg_uses_add(walk->uses, use);
    } else if (bg_expr_is(expr, BG_AND) || bg_expr_is(expr, BG_OR)) {
        chain.failure = bg_expr_chain(expr, &chain, NULL);
        for (size_t i = 0; chain.failure == BERGY_OK && i < BG_BUF_COUNT(&chain, bergy_expr *);
             i++) {
            follow(walk, BG_BUF_ITEMS(&chain, const bergy_expr *)[i], (struct bg_column_use){ 0 });
        }
        bg_buf_dispose_into(&chain, walk->uses);
    } else if (expr->column == NULL && expr->form != BG_FORM_LITERAL) {
        for (size_t i = 0; i < expr->count; i++) {
            follow(walk, expr->terms[i], term_use(walk, expr, i, use));
        }
    }
}

/* A key with no value stands for the input's column of the same name. */
static void follow_assignment(const struct walk *walk, bergy_assignment assignment)
{
    const bergy_field *column = table_column(walk, assignment.column);
    const char *rest = bg_after_alias(assignment.column, walk->merge->table_alias);
    struct bg_column_use use = { .path = rest != NULL ? rest : assignment.column };

    if (column != NULL && column->type->kind != BERGY_KIND_UNKNOWN) {
        use.target = column->type;
        use.usage = column->type->kind == BERGY_KIND_STRING ? BG_USED_AS_TEXT : 0;
    }
    if (assignment.value != NULL) {
        follow(walk, assignment.value, use);
    } else {
        bg_uses_add(walk->uses, use);
    }
}

void bg_uses_of_merge(struct bg_buf *uses, const bergy_merge *merge, const bergy_schema *table)
{
    const struct walk walk = { uses, merge, table };

    for (size_t i = 0; i < merge->key_count; i++) {
        follow_assignment(&walk, merge->key[i]);
    }
    for (size_t i = 0; merge->key_count == 0 && i < table->type->field_count; i++) {
        const bergy_field *column = &table->type->fields[i];
        for (size_t k = 0; k < table->identifier_count; k++) {
            int32_t id = table->identifier_ids[k];
            if (column->id == id || bg_type_find(column->type, id, NULL) != NULL) {
                follow_assignment(&walk, (bergy_assignment){ column->name, NULL });
            }
        }
    }
    for (size_t i = 0; i < merge->clause_count; i++) {
        const bergy_clause *clause = merge->clauses[i];
        bool sees_input = clause->when != BERGY_WHEN_NOT_MATCHED_BY_SOURCE;
        if (sees_input && clause->condition != NULL) {
            follow(&walk, clause->condition, (struct bg_column_use){ 0 });
        }
        for (size_t k = 0; sees_input && k < clause->assignment_count; k++) {
            follow_assignment(&walk, clause->assignments[k]);
        }
    }
}
