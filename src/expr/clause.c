/* The WHEN clauses of SQL's MERGE, and the assignments of UPDATE. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "bergy/merge.h"
#include "expr/parse.h"

struct owned_clause {
    bergy_clause clause; /* First, so that the handle points to it. */
    bergy_expr *condition;
    struct bg_terms values;
    struct bg_buf names; /* const char *: the columns that are assigned, or that `*` leaves out. */
    struct bg_arena arena;
};

typedef bergy_status (*clause_rule)(struct bg_expr_parser *p, struct owned_clause *self);

static size_t name_count(const struct owned_clause *self)
{
    return BG_BUF_COUNT(&self->names, const char *);
}

static bergy_status add_name(struct bg_expr_parser *p, struct owned_clause *self)
{
    bergy_status rc;

    BG_TRY(bg_parse_name(p));
    const char *name = bg_arena_copy(&self->arena, p->scratch.data, p->scratch.len);
    BG_TRY(bg_allocated(name, p->err));
    bg_buf_append(&self->names, (const void *)&name, sizeof name);
    BG_TRY(bg_buf_status(&self->names, p->err));
done:
    return rc;
}

static bergy_status add_value(struct bg_expr_parser *p, struct owned_clause *self)
{
    bergy_expr *value = NULL;
    bergy_status rc = bg_parse_value(p, &value);
    if (rc != BERGY_OK) {
        bergy_expr_release(value);
        return rc;
    }
    return bg_terms_add(&self->values, value, p->err);
}

static bergy_status add_assignment(struct bg_expr_parser *p, struct owned_clause *self)
{
    bergy_status rc;

    BG_TRY(add_name(p, self));
    BG_TRY(bg_parser_expect(p, "=", "expected = and the column's new value"));
    BG_TRY(add_value(p, self));
done:
    return rc;
}

static bergy_status parse_items(struct bg_expr_parser *p, clause_rule item,
                                struct owned_clause *self)
{
    bergy_status rc;
    do {
        rc = item(p, self);
    } while (rc == BERGY_OK && bg_parser_accept(p, ","));
    return rc;
}

static bergy_status parse_list(struct bg_expr_parser *p, clause_rule item, const char *if_absent,
                               struct owned_clause *self)
{
    bergy_status rc;

    BG_TRY(bg_parser_expect(p, "(", if_absent));
    BG_TRY(parse_items(p, item, self));
    BG_TRY(bg_parser_expect(p, ")", "expected a comma or a closing parenthesis"));
done:
    return rc;
}

/* What may follow `*`. */
static bergy_status parse_exceptions(struct bg_expr_parser *p, struct owned_clause *self)
{
    if (self->clause.when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE) {
        p->next--;
        return bg_parser_fail(p, "NOT MATCHED BY SOURCE has no row of the input to take * from");
    }
    if (!bg_parser_accept(p, "except") && !bg_parser_accept(p, "exclude")) {
        return BERGY_OK;
    }
    return parse_list(p, add_name, "expected the columns to leave out, in parentheses", self);
}

static bergy_status parse_update(struct bg_expr_parser *p, struct owned_clause *self)
{
    if (!bg_parser_accept(p, "set") && !bg_token_is_symbol(p->next, "*")) {
        return bg_parser_fail(p, "expected SET, and then * or assignments");
    }
    return bg_parser_accept(p, "*") ? parse_exceptions(p, self)
                                    : parse_items(p, add_assignment, self);
}

static bergy_status parse_insert(struct bg_expr_parser *p, struct owned_clause *self)
{
    bergy_status rc;

    if (bg_parser_accept(p, "*")) {
        return parse_exceptions(p, self);
    }
    BG_TRY(parse_list(p, add_name, "expected *, or the columns in parentheses and VALUES", self));
    BG_TRY(bg_parser_expect(p, "values", "expected VALUES"));
    BG_TRY(parse_list(p, add_value, "expected the values in parentheses", self));
    if (name_count(self) != bg_terms_count(&self->values)) {
        p->next--;
        rc = bg_parser_fail(p, "INSERT needs one value for each of its columns");
    }
done:
    return rc;
}

static bergy_status parse_when(struct bg_expr_parser *p, bergy_when *out)
{
    (void)bg_parser_accept(p, "when");
    *out = bg_parser_accept(p, "not") ? BERGY_WHEN_NOT_MATCHED : BERGY_WHEN_MATCHED;
    if (!bg_parser_accept(p, "matched")) {
        return bg_parser_fail(p, "expected MATCHED, NOT MATCHED or NOT MATCHED BY SOURCE");
    }
    if (!bg_token_is_word(p->next, "by")) {
        return BERGY_OK;
    }
    if (*out == BERGY_WHEN_MATCHED) {
        return bg_parser_fail(p, "only NOT MATCHED takes BY SOURCE or BY TARGET");
    }
    p->next++;
    if (bg_parser_accept(p, "source")) {
        *out = BERGY_WHEN_NOT_MATCHED_BY_SOURCE;
        return BERGY_OK;
    }
    return bg_parser_expect(p, "target", "expected SOURCE or TARGET");
}

static bergy_status parse_then(struct bg_expr_parser *p, struct owned_clause *self)
{
    bergy_clause *clause = &self->clause;
    bool has_table_row = clause->when != BERGY_WHEN_NOT_MATCHED;

    if (has_table_row && bg_token_is_word(p->next, "insert")) {
        return bg_parser_fail(p, "only NOT MATCHED can insert, since this clause is for rows that "
                                 "the table has");
    }
    if (!has_table_row && bg_token_is_among(p->next, "update delete")) {
        return bg_parser_fail(p, "NOT MATCHED has no row of the table to update or delete; for the "
                                 "rows that the input lacks, write NOT MATCHED BY SOURCE");
    }
    if (bg_parser_accept(p, "update")) {
        clause->then = BERGY_THEN_UPDATE;
        return parse_update(p, self);
    }
    if (bg_parser_accept(p, "insert")) {
        clause->then = BERGY_THEN_INSERT;
        return parse_insert(p, self);
    }
    if (bg_parser_accept(p, "do")) {
        clause->then = BERGY_THEN_NOTHING;
        return bg_parser_expect(p, "nothing", "expected NOTHING");
    }
    clause->then = BERGY_THEN_DELETE;
    return bg_parser_expect(p, "delete", "expected UPDATE, DELETE, INSERT or DO NOTHING");
}

static bergy_status parse_clause(struct bg_expr_parser *p, struct owned_clause *self)
{
    bergy_status rc;

    BG_TRY(parse_when(p, &self->clause.when));
    BG_TRY(bg_parser_accept(p, "and") ? bg_parse_condition(p, &self->condition) : BERGY_OK);
    BG_TRY(bg_parser_expect(p, "then", "expected AND or THEN"));
    BG_TRY(parse_then(p, self));
done:
    return rc;
}

static bergy_status parse_assignments(struct bg_expr_parser *p, struct owned_clause *self)
{
    self->clause.when = BERGY_WHEN_MATCHED;
    self->clause.then = BERGY_THEN_UPDATE;
    return parse_items(p, add_assignment, self);
}

/* Points the public members at what was read. */
static bergy_status publish(struct owned_clause *self, bergy_error *err)
{
    const char **names = BG_BUF_ITEMS(&self->names, const char *);
    size_t count = bg_terms_count(&self->values);
    bergy_clause *clause = &self->clause;

    clause->struct_size = sizeof *clause;
    clause->condition = self->condition;
    if (count == 0) {
        clause->except = names;
        clause->except_count = name_count(self);
        return BERGY_OK;
    }
    bergy_assignment *assignments = BG_ARENA_ARRAY(&self->arena, bergy_assignment, count);
    for (size_t i = 0; assignments != NULL && i < count; i++) {
        assignments[i] = (bergy_assignment){ names[i], bg_terms_items(&self->values)[i] };
    }
    clause->assignments = assignments;
    clause->assignment_count = count;
    return bg_allocated(assignments, err);
}

static bergy_status parse_whole(struct bg_expr_parser *p, clause_rule parse, bergy_clause **out)
{
    struct owned_clause *self = BG_NEW(struct owned_clause);
    bergy_status rc;

    BG_TRY(bg_allocated(self, p->err));
    BG_TRY(parse(p, self));
    BG_TRY(p->next->kind == BG_TOKEN_END ? BERGY_OK : bg_parser_fail(p, "expected the end"));
    BG_TRY(publish(self, p->err));
    *out = &self->clause;
    self = NULL;
done:
    bergy_clause_free((bergy_clause *)self);
    return rc;
}

static bergy_status whole_clause(struct bg_expr_parser *p, void *out)
{
    return parse_whole(p, parse_clause, out);
}

static bergy_status whole_assignments(struct bg_expr_parser *p, void *out)
{
    return parse_whole(p, parse_assignments, out);
}

bergy_status bergy_clause_parse(const char *text, bergy_clause **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(text), BG_OUT(out));
    *out = NULL;
    return bg_parse_text(text, "clause", whole_clause, (void *)out, err);
}

bergy_status bergy_clause_parse_assignments(const char *text, bergy_clause **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(text), BG_OUT(out));
    *out = NULL;
    return bg_parse_text(text, "assignments", whole_assignments, (void *)out, err);
}

void bergy_clause_free(bergy_clause *clause)
{
    struct owned_clause *self = (struct owned_clause *)clause;
    if (self != NULL) {
        bergy_expr_release(self->condition);
        bg_terms_dispose(&self->values);
        bg_buf_dispose(&self->names);
        bg_arena_dispose(&self->arena);
        bg_free(self);
    }
}
