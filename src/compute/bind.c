/* From the syntax of an expression to its formula, from the leaves up. */
#include "compute/bind.h"

#include "compute/names.h"
#include "compute/operations.h"
#include "compute/types.h"
#include "expr/bind.h"
#include "expr/condition.h"
#include "schema/type_text.h"

static bergy_status bind_value(const struct bg_binder *binder, const bergy_expr *expr,
                               const struct bg_formula **out);

static bergy_status make_boolean(const struct bg_builder *b, const struct bg_formula **formula)
{
    const struct bg_type *type = (*formula)->type;
    if (type->kind != BERGY_KIND_BOOLEAN && !bg_type_is_unknown(type)) {
        return bg_fail(b->err, BERGY_INVALID,
                       "a condition must be true or false, but this one is of type %s",
                       bg_type_label(type).text);
    }
    return bg_formula_coerce(b, bg_type_of(BERGY_KIND_BOOLEAN), formula);
}

bergy_status bg_bind_condition(const struct bg_binder *binder, const bergy_expr *expr,
                               const struct bg_formula **out)
{
    bergy_status rc = bind_value(binder, expr, out);
    return rc == BERGY_OK ? make_boolean(&binder->builder, out) : rc;
}

/* A test of one column means the same here as it does in a filter. */
static bergy_status bind_test(const struct bg_binder *binder, const bergy_expr *test,
                              const struct bg_formula **out)
{
    const struct bg_builder *b = &binder->builder;
    struct bg_test_binder how = { false, binder->removes_rows, b->arena, b->err };
    const struct bg_formula *subject = NULL;
    struct bg_formula node = { .step = BG_STEP_TEST,
                               .type = bg_type_of(BERGY_KIND_BOOLEAN),
                               .args = &subject,
                               .count = 1,
                               .takes_nulls = test->op == BG_IS_NULL || test->op == BG_NOT_NULL };
    bergy_status rc;

    BG_TRY(bg_bind_name(b, binder->names, test, &subject));
    rc = bg_test_bind(&how, &(bergy_field){ .id = BG_NO_FIELD_ID, .type = subject->type }, test,
                      false, &node.test);
    if (rc != BERGY_OK) {
        bg_error_prefix(b->err, "column '%.200s' of type %s", test->column,
                        bg_type_label(subject->type).text);
        return rc;
    }
    BG_TRY(bg_formula_new(b, node, out));
done:
    return rc;
}

static bergy_status bind_terms(const struct bg_binder *binder, const bergy_expr *const *terms,
                               size_t count, struct bg_formula_call *call)
{
    const struct bg_builder *b = &binder->builder;
    call->builder = b;
    call->count = count;
    call->args = BG_ARENA_ARRAY(b->arena, const struct bg_formula *, count);
    bergy_status rc = bg_allocated((const void *)call->args, b->err);
    for (size_t i = 0; rc == BERGY_OK && i < count; i++) {
        rc = bind_value(binder, terms[i], &call->args[i]);
    }
    return rc;
}

static bergy_status bind_logic(const struct bg_binder *binder, const bergy_expr *expr,
                               const struct bg_formula **out)
{
    const struct bg_builder *b = &binder->builder;
    enum bg_formula_step step = expr->op == BG_AND ? BG_STEP_AND : BG_STEP_OR;
    struct bg_buf terms = { 0 };
    struct bg_formula_call call = { 0 };
    bergy_status rc;

    if (expr->is_not) {
        step = BG_STEP_NOT;
        BG_TRY(bind_terms(binder, (const bergy_expr *const *)expr->terms, 1, &call));
    } else {
        BG_TRY(bg_expr_chain(expr, &terms, b->err));
        BG_TRY(bind_terms(binder, BG_BUF_ITEMS(&terms, const bergy_expr *),
                          BG_BUF_COUNT(&terms, bergy_expr *), &call));
    }
    for (size_t i = 0; i < call.count; i++) {
        BG_TRY(make_boolean(b, &call.args[i]));
    }
    BG_TRY(bg_formula_logic(b, step, call.args, call.count, out));
done:
    bg_buf_dispose(&terms);
    return rc;
}

static bool is_operator(const bergy_expr *expr, const char *symbol)
{
    return expr->form == BG_FORM_OPERATOR && strcmp(expr->name, symbol) == 0;
}

/* An INTERVAL, its negative, or a multiple of one. */
static bool is_interval(const bergy_expr *expr)
{
    if (is_operator(expr, "*")) {
        return is_interval(expr->terms[0]) || is_interval(expr->terms[1]);
    }
    return expr->form == BG_FORM_MINUS ? is_interval(expr->terms[0])
                                       : expr->form == BG_FORM_INTERVAL;
}

static void negate_interval(struct bg_interval *interval)
{
    interval->months = -interval->months;
    interval->micros = -interval->micros;
}

static bergy_status bind_interval(const struct bg_binder *binder, const bergy_expr *expr,
                                  struct bg_interval *out)
{
    const struct bg_builder *b = &binder->builder;
    const struct bg_formula *factors[2] = { NULL };
    bergy_status rc;

    if (expr->form == BG_FORM_INTERVAL) {
        BG_TRY(bind_value(binder, expr->terms[0], &factors[0]));
        BG_TRY(bg_bind_interval(b, factors[0], expr->name, out));
    } else if (expr->form == BG_FORM_MINUS) {
        BG_TRY(bind_interval(binder, expr->terms[0], out));
        negate_interval(out);
    } else {
        bool is_first = is_interval(expr->terms[0]);
        BG_TRY(bind_interval(binder, expr->terms[!is_first], out));
        BG_TRY(bind_value(binder, expr->terms[is_first], &factors[0]));
        factors[1] = out->times;
        BG_TRY(bg_bind_arithmetic(&(struct bg_formula_call){ b, "*", BG_MULTIPLY, factors, 2 },
                                  &out->times));
    }
done:
    return rc;
}

static bool is_shift(const bergy_expr *expr)
{
    return (is_operator(expr, "+") &&
            (is_interval(expr->terms[0]) || is_interval(expr->terms[1]))) ||
           (is_operator(expr, "-") && is_interval(expr->terms[1]));
}

static bergy_status bind_shift(const struct bg_binder *binder, const bergy_expr *expr,
                               const struct bg_formula **out)
{
    bool is_last = is_interval(expr->terms[1]);
    const struct bg_formula *time = NULL;
    struct bg_interval interval = { 0 };
    bergy_status rc;

    BG_TRY(bind_value(binder, expr->terms[!is_last], &time));
    BG_TRY(bind_interval(binder, expr->terms[is_last], &interval));
    if (is_operator(expr, "-")) {
        negate_interval(&interval);
    }
    BG_TRY(bg_bind_shift(&binder->builder, time, interval, out));
done:
    return rc;
}

/* With a subject, which is the first argument, each WHEN is a value to compare it with. */
static bergy_status bind_case(const struct bg_formula_call *call, bool has_subject,
                              const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    const struct bg_formula **parts = call->args + has_subject;
    size_t whens = (call->count - 1) / 2;
    struct bg_formula_call values = {
        b, "CASE", 0, BG_ARENA_ARRAY(b->arena, const struct bg_formula *, whens + 1), whens + 1
    };
    bergy_status rc;

    BG_TRY(bg_allocated((const void *)values.args, b->err));
    for (size_t i = 0; i < whens; i++) {
        struct bg_formula_call equal = {
            b, "CASE", BG_EQ, (const struct bg_formula *[]){ call->args[0], parts[2 * i] }, 2
        };
        BG_TRY(has_subject ? bg_bind_comparison(&equal, &parts[2 * i])
                           : make_boolean(b, &parts[2 * i]));
        values.args[i] = parts[2 * i + 1];
    }
    values.args[whens] = parts[2 * whens];
    BG_TRY(bg_call_unify(&values, false));
    for (size_t i = 0; i <= whens; i++) {
        parts[2 * i + (i < whens)] = values.args[i];
    }
    struct bg_formula node = {
        .step = BG_STEP_CASE, .type = values.args[0]->type, .args = parts, .count = 2 * whens + 1
    };
    BG_TRY(bg_formula_new(b, node, out));
done:
    return rc;
}

static bergy_status bind_cast(const struct bg_formula_call *call, bool is_try,
                              const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    const struct bg_type *type = NULL;
    bergy_status rc = bg_type_of_cast(call->name, b->arena, &type, b->err);
    *out = call->args[0];
    return rc == BERGY_OK ? bg_formula_cast(b, type, is_try, out) : rc;
}

static bergy_status bind_as(struct bg_formula_call *call, bg_call_binder bind, const char *name,
                            int variant, const struct bg_formula **out)
{
    call->name = name;
    call->variant = variant;
    return bind(call, out);
}

static bergy_status bind_form(enum bg_form form, struct bg_formula_call *call,
                              const struct bg_formula **out)
{
    enum bg_op op = BG_EQ;
    switch (form) {
    case BG_FORM_MINUS:
        return bind_as(call, bg_bind_number_function, "-", BG_NEGATE, out);
    case BG_FORM_CASE:
    case BG_FORM_CASE_OF:
        return bind_case(call, form == BG_FORM_CASE_OF, out);
    case BG_FORM_CAST:
    case BG_FORM_TRY_CAST:
        return bind_cast(call, form == BG_FORM_TRY_CAST, out);
    case BG_FORM_INTERVAL:
        return bg_fail(call->builder->err, BERGY_INVALID,
                       "an INTERVAL can only be added to a date or a time, or taken from one");
    case BG_FORM_COMPARISON:
        (void)bg_find_comparison(bg_str_c(call->name), &op);
        return bind_as(call, bg_bind_comparison, "a comparison", (int)op, out);
    case BG_FORM_DISTINCT:
        return bind_as(call, bg_bind_distinct, "IS DISTINCT FROM", 0, out);
    case BG_FORM_LIKE:
        return bind_as(call, bg_bind_like, "LIKE", false, out);
    case BG_FORM_ILIKE:
        return bind_as(call, bg_bind_like, "ILIKE", true, out);
    case BG_FORM_IS_NULL:
        return bg_formula_leaf(call->builder, call->args[0], BG_IS_NULL, NULL, 0, out);
    case BG_FORM_IN:
        return bind_as(call, bg_bind_in, "IN", 0, out);
    case BG_FORM_BETWEEN:
        return bind_as(call, bg_bind_between, "BETWEEN", 0, out);
    default:
        return bg_bind_named(call, out);
    }
}

static bergy_status bind_value(const struct bg_binder *binder, const bergy_expr *expr,
                               const struct bg_formula **out)
{
    const struct bg_builder *b = &binder->builder;
    struct bg_formula_call call = { .name = expr->name };

    if (expr->is_not || expr->op == BG_AND || expr->op == BG_OR) {
        return bind_logic(binder, expr, out);
    }
    if (expr->op == BG_TRUE || expr->op == BG_FALSE) {
        return bg_formula_constant(b, bg_type_of(BERGY_KIND_BOOLEAN),
                                   (struct bg_value){ .i = expr->op == BG_TRUE }, out);
    }
    if (expr->form == BG_FORM_NONE) {
        return bind_test(binder, expr, out);
    }
    if (expr->form == BG_FORM_LITERAL) {
        return bg_bind_literal(b, expr->literals, out);
    }
    if (expr->form == BG_FORM_NULL) {
        return bg_formula_constant(b, bg_type_of(BERGY_KIND_UNKNOWN), BG_NULL_VALUE, out);
    }
    if (expr->form == BG_FORM_FUNCTION && strcmp(expr->name, "now") == 0) {
        return expr->count == 0 ? bg_bind_name(b, binder->names, expr, out)
                                : bg_fail(b->err, BERGY_INVALID, "now takes no arguments");
    }
    if (expr->form == BG_FORM_COLUMN) {
        return bg_bind_name(b, binder->names, expr, out);
    }
    if (is_shift(expr)) {
        return bind_shift(binder, expr, out);
    }
    bergy_status rc =
        bind_terms(binder, (const bergy_expr *const *)expr->terms, expr->count, &call);
    return rc == BERGY_OK ? bind_form(expr->form, &call, out) : rc;
}

bergy_status bg_formula_bind(const bergy_expr *expr, const struct bg_names *names,
                             const struct bg_type *target, struct bg_arena *arena,
                             const struct bg_formula **out, bergy_error *err)
{
    struct bg_binder binder = { { arena, err }, names, true };
    bergy_status rc = bind_value(&binder, expr, out);
    return rc == BERGY_OK && target != NULL ? bg_formula_coerce(&binder.builder, target, out) : rc;
}

bergy_status bg_formula_bind_condition(const bergy_expr *expr, const struct bg_names *names,
                                       struct bg_arena *arena, const struct bg_formula **out,
                                       bergy_error *err)
{
    return bg_bind_condition(&(struct bg_binder){ { arena, err }, names, true }, expr, out);
}
