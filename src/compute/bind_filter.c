/*
 * Binding filters. Each step asks either where an expression is true or where it is false. That is
 * how NOT reaches the leaves, while rows for which the expression is unknown stay out of both
 * answers.
 */
#include "base/clock.h"
#include "compute/bind.h"
#include "compute/evaluate.h"
#include "compute/names.h"
#include "compute/pruning.h"
#include "expr/bind.h"
#include "schema/type_text.h"

struct computed_leaf {
    struct bg_computed computed; /* First, so that the leaf points to it. */
    struct bg_filter leaf;
    const struct bg_formula *condition;
    bool wanted;
};

static bergy_status test_rows(const struct bg_computed *computed, const struct bg_column *batch,
                              const uint8_t *live, struct bg_buf *out, bergy_error *err)
{
    const struct computed_leaf *self = (const struct computed_leaf *)computed;
    struct bg_joined rows = { .batches[BG_TABLE] = batch, .length = batch->length };
    bergy_status rc = bg_formula_select(self->condition, self->wanted, &rows, live, out, err);
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "cannot filter by %.200s",
                        computed->text != NULL ? computed->text : "this condition");
    }
    return rc;
}

static bergy_status new_computed(const struct bg_binder *binder, const bergy_expr *expr,
                                 const struct bg_formula *condition, bool negated,
                                 const struct bg_filter **out)
{
    const struct bg_builder *b = &binder->builder;
    struct computed_leaf *self = BG_ARENA_NEW(b->arena, struct computed_leaf);
    struct bg_buf ids = { 0 };
    bergy_expr *opposite = NULL;
    bergy_status rc;

    BG_TRY(bg_allocated(self, b->err));
    BG_TRY(negated ? bergy_expr_not(expr, &opposite, b->err) : BERGY_OK);
    BG_TRY(bg_spell_exactly(b, binder->names, negated ? opposite : expr, &self->computed.text));
    bg_formula_field_ids(condition, BG_TABLE, &ids);
    self->computed.test = test_rows;
    self->computed.field_count = BG_BUF_COUNT(&ids, int32_t);
    self->computed.field_ids = bg_arena_take(b->arena, &ids);
    BG_TRY(bg_allocated(self->computed.field_ids, b->err));
    self->condition = condition;
    self->wanted = !negated;
    self->leaf = (struct bg_filter){ .op = BG_COMPUTED,
                                     .field_id = BG_NO_FIELD_ID,
                                     .type = condition->type,
                                     .has_computed = true,
                                     .computed = &self->computed };
    *out = &self->leaf;
done:
    bergy_expr_release(opposite);
    return rc;
}

/* The tests that the condition implies come first, and may say all that it does. */
static bergy_status bind_computed(const struct bg_binder *binder, const bergy_expr *expr,
                                  bool negated, const struct bg_filter **out)
{
    const struct bg_builder *b = &binder->builder;
    const struct bg_formula *condition = NULL;
    const struct bg_filter *leaf = NULL;
    bool is_exact = true;
    bergy_status rc = bg_bind_condition(binder, expr, &condition);

    if (rc != BERGY_OK) {
        bg_error_prefix(b->err, "cannot filter");
        return rc;
    }
    BG_TRY(bg_implied_filter(b, binder->names->schemas[BG_TABLE], condition, !negated, out,
                             &is_exact));
    if (!is_exact) {
        BG_TRY(new_computed(binder, expr, condition, negated, &leaf));
        *out = bg_filter_join(BG_AND, *out, leaf, b->arena);
        BG_TRY(bg_allocated(*out, b->err));
    }
done:
    return rc;
}

static bergy_status bind_test(const struct bg_binder *binder, const bergy_expr *test, bool negated,
                              const struct bg_filter **out)
{
    const struct bg_builder *b = &binder->builder;
    struct bg_reference found;
    bergy_status rc = bg_resolve(binder->names, test, &found, b->err);

    if (rc != BERGY_OK) {
        bg_error_prefix(b->err, "cannot filter");
        return rc;
    }
    if (found.kind != BG_REFERENCE_FIELD) {
        return bind_computed(binder, test, negated, out);
    }
    const struct bg_schema_entry *entry =
        bg_schema_entry(binder->names->schemas[BG_TABLE], found.field.id);
    struct bg_test_binder how = { !entry->nullable, binder->removes_rows, b->arena, b->err };
    rc = entry->repeated ? bg_fail(b->err, BERGY_INVALID, "it lies inside a list or a map")
                         : bg_test_bind(&how, entry->field, test, negated, out);
    if (rc != BERGY_OK) {
        bg_error_prefix(b->err, "cannot filter on column '%.200s' of type %s", test->column,
                        bg_type_label(found.field.type).text);
    }
    return rc;
}

static bergy_status bind_expr(const struct bg_binder *binder, const bergy_expr *expr, bool negated,
                              const struct bg_filter **out);

static bergy_status bind_chain(const struct bg_binder *binder, const bergy_expr *join, bool negated,
                               const struct bg_filter **out)
{
    const struct bg_builder *b = &binder->builder;
    struct bg_buf terms = { 0 };
    bergy_status rc;

    BG_TRY(bg_expr_chain(join, &terms, b->err));
    size_t count = BG_BUF_COUNT(&terms, bergy_expr *);
    const struct bg_filter **bound = BG_ARENA_ARRAY(b->arena, const struct bg_filter *, count);
    BG_TRY(bg_allocated(bound, b->err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bind_expr(binder, BG_BUF_ITEMS(&terms, const bergy_expr *)[i], negated, &bound[i]));
    }
    enum bg_op op = (join->op == BG_AND) != negated ? BG_AND : BG_OR;
    *out = bg_filter_join_all(op, bound, count, b->arena);
    BG_TRY(bg_allocated(*out, b->err));
done:
    bg_buf_dispose(&terms);
    return rc;
}

static bergy_status bind_expr(const struct bg_binder *binder, const bergy_expr *expr, bool negated,
                              const struct bg_filter **out)
{
    if (expr->is_not) {
        return bind_expr(binder, expr->terms[0], !negated, out);
    }
    if (expr->op == BG_AND || expr->op == BG_OR) {
        return bind_chain(binder, expr, negated, out);
    }
    if (expr->op == BG_TRUE || expr->op == BG_FALSE) {
        *out = (expr->op == BG_TRUE) != negated ? &bg_filter_true : &bg_filter_false;
        return BERGY_OK;
    }
    return (expr->op == BG_COMPUTED ? bind_computed : bind_test)(binder, expr, negated, out);
}

static bergy_status bind_root(const bergy_expr *expr, const struct bg_names *names,
                              bool removes_rows, struct bg_arena *arena,
                              const struct bg_filter **out, bergy_error *err)
{
    struct bg_names table_only = *names;
    struct bg_binder binder = { { arena, err }, &table_only, removes_rows };

    table_only.schemas[BG_INPUT] = NULL;
    *out = expr == NULL ? &bg_filter_true : NULL;
    return expr == NULL ? BERGY_OK : bind_expr(&binder, expr, false, out);
}

bergy_status bg_formula_bind_filter(const bergy_expr *expr, const struct bg_names *names,
                                    struct bg_arena *arena, const struct bg_filter **out,
                                    bergy_error *err)
{
    return bind_root(expr, names, true, arena, out, err);
}

bergy_status bg_filter_bind(const bergy_expr *expr, const struct bg_names *names,
                            struct bg_arena *arena, const struct bg_filter **out, bergy_error *err)
{
    return bind_root(expr, names, false, arena, out, err);
}

struct bg_names bg_names_of(const bergy_schema *schema, bool ignore_case)
{
    return (struct bg_names){ .schemas[BG_TABLE] = schema,
                              .ignore_case = ignore_case,
                              .now_us = bg_now_ms() * 1000 };
}

bergy_status bg_expr_bind(const bergy_expr *expr, const bergy_schema *schema, bool ignore_case,
                          struct bg_arena *arena, const struct bg_filter **out, bergy_error *err)
{
    struct bg_names names = bg_names_of(schema, ignore_case);
    return bg_filter_bind(expr, &names, arena, out, err);
}
