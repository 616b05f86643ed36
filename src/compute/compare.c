/* Comparing values. A comparison with constants becomes one of the tests that filters have. */
#include <math.h>

#include "compute/kernel.h"
#include "compute/operations.h"
#include "compute/types.h"

/* How two values lie to each other, as bits, so that an operator is the set that it holds for. */
enum order {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8 /* One is NaN. */
};

static unsigned orders_of(enum bg_op op)
{
    static const unsigned orders[] = {
        [BG_LT] = LESS,    [BG_LE] = LESS | EQUAL,    [BG_EQ] = EQUAL,
        [BG_GT] = GREATER, [BG_GE] = GREATER | EQUAL, [BG_NE] = LESS | GREATER | UNORDERED,
    };
    return orders[op];
}

BG_INLINE unsigned order_at(enum bg_rep rep, const struct bg_column *a, size_t i,
                            const struct bg_column *b, size_t j)
{
    if (rep == BG_REP_F32 || rep == BG_REP_F64) {
        double x = bg_real_at(a, rep, i);
        double y = bg_real_at(b, rep, j);
        return (unsigned)((x < y) * LESS + (x == y) * EQUAL + (x > y) * GREATER +
                          isunordered(x, y) * UNORDERED);
    }
    if (rep == BG_REP_FIXED || rep == BG_REP_BYTES) {
        int order = bg_str_compare(bg_bytes_at(a, i), bg_bytes_at(b, j));
        return 1U << ((order >= 0) + (order > 0));
    }
    bg_i128 x = bg_exact_at(a, rep, i);
    bg_i128 y = bg_exact_at(b, rep, j);
    return 1U << ((x >= y) + (x > y));
}

BG_INLINE void mark_orders(enum bg_rep rep, unsigned orders, const struct bg_column *args,
                           uint8_t *out)
{
    for (size_t row = 0; row < args->length; row += 64) {
        size_t block = BG_MIN(args->length - row, 64);
        uint64_t word = 0;
        for (size_t i = 0; i < block; i++) {
            word |= (uint64_t)((order_at(rep, &args[0], row + i, &args[1], row + i) & orders) != 0)
                    << i;
        }
        bg_store_u64(out + row / 8, word);
    }
}

static bergy_status compare(const struct bg_formula *f, const struct bg_column *args,
                            struct bg_column *out, bergy_error *err)
{
    unsigned orders = orders_of((enum bg_op)f->variant);
    (void)err;
    switch (out->null_count < out->length ? args->type->rep : BG_REP_NONE) {
    case BG_REP_NONE:
        break;
    case BG_REP_I32:
        mark_orders(BG_REP_I32, orders, args, out->values.data);
        break;
    case BG_REP_I64:
        mark_orders(BG_REP_I64, orders, args, out->values.data);
        break;
    case BG_REP_F64:
        mark_orders(BG_REP_F64, orders, args, out->values.data);
        break;
    default:
        mark_orders(args->type->rep, orders, args, out->values.data);
    }
    return BERGY_OK;
}

static bool is_nan_at(const struct bg_column *column, size_t row)
{
    return isnan(bg_real_at(column, column->type->rep, row));
}

/* Null is the same as null, and NaN as NaN. Lists and maps are compared in stored order. */
static bool is_same(const struct bg_column *a, size_t i, const struct bg_column *b, size_t j)
{
    enum bg_rep rep = a->type->rep;
    size_t count = 1;

    if (bg_column_is_null(a, i) || bg_column_is_null(b, j)) {
        return bg_column_is_null(a, i) && bg_column_is_null(b, j);
    }
    if (rep < BG_REP_STRUCT) {
        unsigned order = order_at(rep, a, i, b, j);
        return order == EQUAL || (order == UNORDERED && is_nan_at(a, i) && is_nan_at(b, j));
    }
    if (rep != BG_REP_STRUCT) {
        const int32_t *x = bg_column_offsets(a) + i;
        const int32_t *y = bg_column_offsets(b) + j;
        if (x[1] - x[0] != y[1] - y[0]) {
            return false;
        }
        count = (size_t)(x[1] - x[0]);
        i = (size_t)x[0];
        j = (size_t)y[0];
    }
    for (size_t child = 0; child < a->child_count; child++) {
        for (size_t at = 0; at < count; at++) {
            if (!is_same(&a->children[child], i + at, &b->children[child], j + at)) {
                return false;
            }
        }
    }
    return true;
}

static bergy_status mark_distinct(const struct bg_formula *f, const struct bg_column *args,
                                  struct bg_column *out, bergy_error *err)
{
    (void)f;
    (void)err;
    for (size_t row = 0; row < out->length; row++) {
        bg_bit_put(out->values.data, row, !is_same(&args[0], row, &args[1], row));
    }
    return BERGY_OK;
}

/* These sort, and do not compare: NaN is the greatest. Nulls are passed over. */
static bool beats(const struct bg_column *rival, const struct bg_column *best, size_t row,
                  bool wants_least)
{
    if (bg_column_is_null(rival, row) || bg_column_is_null(best, row)) {
        return !bg_column_is_null(rival, row);
    }
    unsigned order = order_at(rival->type->rep, rival, row, best, row);
    if (order == UNORDERED) {
        order = is_nan_at(rival, row) ? GREATER : LESS;
    }
    return order == (wants_least ? LESS : GREATER);
}

static bergy_status pick_extreme(const struct bg_formula *f, const struct bg_column *args,
                                 struct bg_column *out, bergy_error *err)
{
    size_t rows = out->length;
    size_t start = 0;
    size_t last = 0;
    bergy_status rc = BERGY_OK;

    /* Rows in a run that come from one argument are copied together. */
    bg_column_clear(out);
    for (size_t row = 0; row < rows; row++) {
        size_t best = 0;
        for (size_t i = 1; i < f->count; i++) {
            best = beats(&args[i], &args[best], row, f->variant == BG_LT) ? i : best;
        }
        if (best != last) {
            BG_TRY(bg_column_append_rows(out, &args[last], start, row - start, err));
            start = row;
            last = best;
        }
    }
    BG_TRY(bg_column_append_rows(out, &args[last], start, rows - start, err));
    /* The two zeros tie, and adding zero makes the answer the positive one. */
    for (size_t row = 0; bg_type_is_float(out->type) && row < rows; row++) {
        bg_real_put(out, out->type->rep, row, bg_real_at(out, out->type->rep, row) + 0.0);
    }
done:
    return rc;
}

/* Converts the arguments to one type whose values have an order. */
static bergy_status unify_ordered(const struct bg_formula_call *call, bool is_comparison)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct bg_type *type = call->args[i]->type;
        if (!bg_type_is_primitive(type) || bg_type_is_geo(type)) {
            return bg_call_refuse(call,
                                  "values that have an order, where IS DISTINCT FROM takes any");
        }
    }
    return bg_call_unify(call, is_comparison);
}

static bool suits_leaf(const struct bg_formula *formula)
{
    return bg_formula_is_known(formula) && !bg_value_is_nan(formula->type, &formula->value);
}

/* The operands have one type. */
static bergy_status new_comparison(const struct bg_builder *b, const struct bg_formula *left,
                                   enum bg_op op, const struct bg_formula *right,
                                   const struct bg_formula **out)
{
    static const enum bg_op mirrored[] = { [BG_LT] = BG_GT, [BG_LE] = BG_GE, [BG_GT] = BG_LT,
                                           [BG_GE] = BG_LE, [BG_EQ] = BG_EQ, [BG_NE] = BG_NE };
    /* So `x NOT IN (1, NULL)` is seen to match nothing. */
    if (left->step == BG_STEP_COLUMN && right->step == BG_STEP_CONSTANT && right->value.is_null) {
        return bg_formula_constant(b, bg_type_of(BERGY_KIND_BOOLEAN), BG_NULL_VALUE, out);
    }
    if (suits_leaf(right)) {
        return bg_formula_leaf(b, left, op, &right->value, 1, out);
    }
    if (suits_leaf(left)) {
        return bg_formula_leaf(b, right, mirrored[op], &left->value, 1, out);
    }
    struct bg_formula_call call = { b, "", (int)op, (const struct bg_formula *[]){ left, right },
                                    2 };
    return bg_formula_new(b, bg_call_node(&call, compare, bg_type_of(BERGY_KIND_BOOLEAN)), out);
}

bergy_status bg_bind_comparison(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bergy_status rc = unify_ordered(call, true);
    return rc == BERGY_OK ? new_comparison(call->builder, call->args[0], (enum bg_op)call->variant,
                                           call->args[1], out)
                          : rc;
}

bergy_status bg_bind_distinct(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bergy_status rc = bg_call_unify(call, true);
    struct bg_formula node = bg_call_node(call, mark_distinct, bg_type_of(BERGY_KIND_BOOLEAN));
    node.takes_nulls = true;
    return rc == BERGY_OK ? bg_formula_new(call->builder, node, out) : rc;
}

bergy_status bg_bind_between(const struct bg_formula_call *call, const struct bg_formula **out)
{
    const struct bg_formula *ends[2] = { NULL };
    bergy_status rc;

    BG_TRY(unify_ordered(call, true));
    BG_TRY(new_comparison(call->builder, call->args[0], BG_GE, call->args[1], &ends[0]));
    BG_TRY(new_comparison(call->builder, call->args[0], BG_LE, call->args[2], &ends[1]));
    BG_TRY(bg_formula_logic(call->builder, BG_STEP_AND, ends, 2, out));
done:
    return rc;
}

/* The constants of the list make one set, and each other member a comparison. */
bergy_status bg_bind_in(const struct bg_formula_call *call, const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    const struct bg_formula **terms =
        BG_ARENA_ARRAY(b->arena, const struct bg_formula *, call->count);
    struct bg_buf values = { 0 };
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated((const void *)terms, b->err));
    BG_TRY(unify_ordered(call, true));
    for (size_t i = 1; i < call->count; i++) {
        if (suits_leaf(call->args[i])) {
            bg_buf_append(&values, &call->args[i]->value, sizeof(struct bg_value));
        } else {
            BG_TRY(new_comparison(b, call->args[0], BG_EQ, call->args[i], &terms[count++]));
        }
    }
    BG_TRY(bg_buf_status(&values, b->err));
    if (values.len > 0) {
        BG_TRY(bg_formula_leaf(b, call->args[0], BG_IN, BG_BUF_ITEMS(&values, struct bg_value),
                               BG_BUF_COUNT(&values, struct bg_value), &terms[count++]));
    }
    *out = terms[0];
    BG_TRY(count > 1 ? bg_formula_logic(b, BG_STEP_OR, terms, count, out) : BERGY_OK);
done:
    bg_buf_dispose(&values);
    return rc;
}

/* It is `CASE WHEN a = b THEN NULL ELSE a END`. */
bergy_status bg_bind_nullif(const struct bg_formula_call *call, const struct bg_formula **out)
{
    const struct bg_formula *parts[3] = { NULL, NULL, call->args[0] };
    struct bg_formula_call equal = *call;
    struct bg_formula node = {
        .step = BG_STEP_CASE, .type = parts[2]->type, .args = parts, .count = 3
    };
    bergy_status rc;

    equal.variant = BG_EQ;
    BG_TRY(bg_bind_comparison(&equal, &parts[0]));
    BG_TRY(bg_formula_constant(call->builder, node.type, BG_NULL_VALUE, &parts[1]));
    BG_TRY(bg_formula_new(call->builder, node, out));
done:
    return rc;
}

bergy_status bg_bind_extreme(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bergy_status rc = unify_ordered(call, false);
    struct bg_formula node = bg_call_node(call, pick_extreme, call->args[0]->type);
    node.takes_nulls = true;
    return rc == BERGY_OK ? bg_formula_new(call->builder, node, out) : rc;
}
