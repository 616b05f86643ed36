/* Binding the tests of one column. */
#include "expr/bind.h"

#include "expr/fit.h"
#include "expr/spatial.h"
#include "expr/tree.h"

/* The functions that return a filter return NULL when memory is short. */
static const struct bg_filter *new_leaf(const struct bg_test_binder *b, const bergy_field *field,
                                        enum bg_op op, const struct bg_value *values, size_t count)
{
    return bg_leaf_new(op, field->id, field->type, values, count, b->arena);
}

/* BG_IS_NULL or BG_NOT_NULL, which a schema may settle. */
static const struct bg_filter *null_test(const struct bg_test_binder *b, const bergy_field *field,
                                         enum bg_op op)
{
    bool always_null = field->type->kind == BERGY_KIND_UNKNOWN;
    if (always_null || b->is_never_null) {
        return (op == BG_IS_NULL) == always_null ? &bg_filter_true : &bg_filter_false;
    }
    return new_leaf(b, field, op, NULL, 0);
}

/* A test that all values pass, or none. A null passes in neither case. */
static const struct bg_filter *all_or_none(const struct bg_test_binder *b, const bergy_field *field,
                                           bool all)
{
    return all ? null_test(b, field, BG_NOT_NULL) : &bg_filter_false;
}

static const struct bg_filter *inequality(const struct bg_test_binder *b, const bergy_field *field,
                                          enum bg_op op, const struct bg_fit *fit)
{
    bool less = op == BG_LT || op == BG_LE;
    switch (fit->where) {
    case BG_FIT_AT:
        return new_leaf(b, field, op, &fit->value, 1);
    case BG_FIT_AFTER:
        return new_leaf(b, field, less ? BG_LE : BG_GT, &fit->value, 1);
    default:
        return all_or_none(b, field, less == (fit->where == BG_FIT_ABOVE_ALL));
    }
}

static bergy_status bind_inequality(const struct bg_test_binder *b, const bergy_field *field,
                                    const bergy_expr *test, bool negated,
                                    const struct bg_filter **out)
{
    struct bg_fit fit;
    bergy_status rc = bg_literal_fit(test->literals, field->type, b->arena, &fit, b->err);
    if (rc != BERGY_OK) {
        return rc;
    }
    *out = inequality(b, field, negated ? bg_op_opposite(test->op) : test->op, &fit);
    if (negated && bg_type_is_float(field->type)) {
        /* NaN fails every inequality, so it passes every negated one. */
        *out = bg_filter_join(BG_OR, *out, new_leaf(b, field, BG_IS_NAN, NULL, 0), b->arena);
    }
    return BERGY_OK;
}

/* Equality, sets and prefixes. A literal that is no value of the type matches nothing. */
static bergy_status bind_values(const struct bg_test_binder *b, const bergy_field *field,
                                const bergy_expr *test, enum bg_op op, const struct bg_filter **out)
{
    struct bg_buf values = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < test->count; i++) {
        struct bg_fit fit;
        BG_TRY(bg_literal_fit(&test->literals[i], field->type, b->arena, &fit, b->err));
        if (fit.where == BG_FIT_AT) {
            bg_buf_append(&values, &fit.value, sizeof fit.value);
        }
    }
    BG_TRY(bg_buf_status(&values, b->err));
    *out = values.len == 0 ? all_or_none(b, field, op == BG_NE || op == BG_NOT_IN)
                           : new_leaf(b, field, op, BG_BUF_ITEMS(&values, struct bg_value),
                                      BG_BUF_COUNT(&values, struct bg_value));
done:
    bg_buf_dispose(&values);
    return rc;
}

/*
 * Refuses a timestamp with no zone when removing rows. A local time, as from `datetime.now()`,
 * would pass for UTC and be hours off.
 */
static bergy_status check_zones(const struct bg_test_binder *b, const bergy_field *field,
                                const bergy_expr *test)
{
    if (!b->removes_rows || !bg_type_shows_zone(field->type) ||
        bg_type_is_time_of_day(field->type)) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < test->count; i++) {
        if (test->literals[i].is_naive) {
            return bg_fail(b->err, BERGY_INVALID,
                           "%.*s needs a time zone, or the wrong rows could be removed: use "
                           "datetime.now(UTC), or .astimezone() for a local time",
                           BG_STR_ARG(test->literals[i].text));
        }
    }
    return BERGY_OK;
}

/* Leaves `out` NULL when memory is short. */
static bergy_status bind_field(const struct bg_test_binder *b, const bergy_field *field,
                               const bergy_expr *test, bool negated, const struct bg_filter **out)
{
    bergy_kind kind = field->type->kind;
    if (bg_op_is_spatial(test->op)) {
        return bg_spatial_bind(field, test->op, negated, test->literals, b->arena, out, b->err);
    }
    enum bg_op op = negated ? bg_op_opposite(test->op) : test->op;
    if (op == BG_IS_NULL || op == BG_NOT_NULL) {
        *out = null_test(b, field, op);
    } else if (kind == BERGY_KIND_UNKNOWN) {
        *out = &bg_filter_false;
    } else if (op == BG_IS_NAN || op == BG_NOT_NAN) {
        *out = bg_type_is_float(field->type) ? new_leaf(b, field, op, NULL, 0)
                                             : all_or_none(b, field, op == BG_NOT_NAN);
    } else if (op >= BG_LT && op <= BG_GE) {
        return bind_inequality(b, field, test, negated, out);
    } else if ((op == BG_STARTS_WITH || op == BG_NOT_STARTS_WITH) && kind != BERGY_KIND_STRING &&
               kind != BERGY_KIND_BINARY) {
        return bg_fail(b->err, BERGY_INVALID, "only a string or binary column has a prefix");
    } else {
        return bind_values(b, field, test, op, out);
    }
    return BERGY_OK;
}

bergy_status bg_test_bind(const struct bg_test_binder *b, const bergy_field *field,
                          const bergy_expr *test, bool negated, const struct bg_filter **out)
{
    bergy_status rc = check_zones(b, field, test);
    rc = rc == BERGY_OK ? bind_field(b, field, test, negated, out) : rc;
    return rc == BERGY_OK ? bg_allocated(*out, b->err) : rc;
}
