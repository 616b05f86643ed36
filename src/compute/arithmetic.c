/* The operators + - * / // and %. Integers and decimals are exact, and never wrap. */
#include <math.h>

#include "base/number.h"
#include "compute/kernel.h"
#include "compute/operations.h"
#include "compute/types.h"
#include "expr/fit.h"

/* The most digits that DuckDB keeps a product within, if its factors have no more. */
#define SHORT_DECIMAL_DIGITS 18

static const char *const SYMBOLS[] = { "+", "-", "*", "/", "//", "%" };

static bergy_status fail_at(const struct bg_formula *f, const struct bg_column *args, size_t row,
                            const struct bg_column *out, bergy_error *err)
{
    enum bg_rep rep = args[1].type->rep;
    if (f->variant >= BG_DIVIDE &&
        (bg_type_is_float(args[1].type) || bg_exact_at(&args[1], rep, row) == 0)) {
        return bg_fail(err, BERGY_INVALID,
                       "%s divides by zero; NULLIF(x, 0) as the divisor gives NULL",
                       SYMBOLS[f->variant]);
    }
    return bg_fail_overflow(SYMBOLS[f->variant], args, 2, row, out, err);
}

BG_INLINE bool multiply_decimals(bg_i128 a, bg_i128 b, bg_i128 *out)
{
    __extension__ unsigned __int128 size;
    if (__builtin_mul_overflow((bg_u128)(a < 0 ? -a : a), (bg_u128)(b < 0 ? -b : b), &size) ||
        size >> 127 != 0) {
        return false;
    }
    *out = (a < 0) != (b < 0) ? -(bg_i128)size : (bg_i128)size;
    return true;
}

/* 128 bits hold every result of two integers, so only decimals can overflow here. */
BG_INLINE bool exact_result(enum bg_arithmetic op, enum bg_rep rep, bg_i128 a, bg_i128 b,
                            bg_i128 *out)
{
    switch (op) {
    case BG_ADD:
        return !__builtin_add_overflow(a, b, out);
    case BG_SUBTRACT:
        return !__builtin_sub_overflow(a, b, out);
    case BG_MULTIPLY:
        if (rep == BG_REP_I128) {
            return multiply_decimals(a, b, out);
        }
        *out = a * b;
        return true;
    default:
        if (b == 0) {
            return false;
        }
        *out = op == BG_REMAINDER ? a % b : a / b;
        return true;
    }
}

/* Returns the first row that has no result, or the length. */
BG_INLINE size_t exact_rows(enum bg_arithmetic op, enum bg_rep rep, const struct bg_column *args,
                            struct bg_column *out)
{
    bg_i128 least;
    bg_i128 greatest;
    bg_type_range(out->type, &least, &greatest);
    for (size_t row = 0; row < out->length; row++) {
        bg_i128 result = 0;
        if (bg_column_is_null(out, row)) {
            continue;
        }
        if (!exact_result(op, rep, bg_exact_at(&args[0], rep, row), bg_exact_at(&args[1], rep, row),
                          &result) ||
            result < least || result > greatest) {
            return row;
        }
        bg_exact_put(out, rep, row, result);
    }
    return out->length;
}

/* A double holds the result of two floats so closely that rounding it again changes nothing. */
BG_INLINE size_t real_rows(enum bg_arithmetic op, enum bg_rep rep, const struct bg_column *args,
                           struct bg_column *out)
{
    for (size_t row = 0; row < out->length; row++) {
        double a = bg_real_at(&args[0], rep, row);
        double b = bg_real_at(&args[1], rep, row);
        switch (op) {
        case BG_ADD:
        case BG_SUBTRACT:
            bg_real_put(out, rep, row, op == BG_ADD ? a + b : a - b);
            break;
        case BG_MULTIPLY:
            bg_real_put(out, rep, row, a * b);
            break;
        default:
            bg_real_put(out, rep, row, op == BG_REMAINDER ? fmod(a, b) : a / b);
        }
    }
    return out->length;
}

/* Inlined with a constant `op`, which makes one tight loop for each operator and type. */
BG_INLINE size_t rows_of(enum bg_arithmetic op, const struct bg_column *args, struct bg_column *out)
{
    switch (out->type->rep) {
    case BG_REP_I32:
        return exact_rows(op, BG_REP_I32, args, out);
    case BG_REP_I64:
        return exact_rows(op, BG_REP_I64, args, out);
    case BG_REP_I128:
        return exact_rows(op, BG_REP_I128, args, out);
    case BG_REP_F32:
        return real_rows(op, BG_REP_F32, args, out);
    default:
        return real_rows(op, BG_REP_F64, args, out);
    }
}

/* The first row of a float column that is zero and has a result, or the length. */
static size_t find_zero(const struct bg_column *divisor, const struct bg_column *out)
{
    size_t row = 0;
    while (row < out->length &&
           (bg_real_at(divisor, divisor->type->rep, row) != 0 || bg_column_is_null(out, row))) {
        row++;
    }
    return row;
}

/* The parameter says whether the operands are floats for which a divisor of zero is an error. */
static bergy_status compute(const struct bg_formula *f, const struct bg_column *args,
                            struct bg_column *out, bergy_error *err)
{
    size_t row = f->parameters[0] ? find_zero(&args[1], out) : out->length;
    if (row < out->length) {
        return fail_at(f, args, row, out, err);
    }
    switch (f->variant) {
    case BG_ADD:
        row = rows_of(BG_ADD, args, out);
        break;
    case BG_SUBTRACT:
        row = rows_of(BG_SUBTRACT, args, out);
        break;
    case BG_MULTIPLY:
        row = rows_of(BG_MULTIPLY, args, out);
        break;
    default:
        row = rows_of((enum bg_arithmetic)f->variant, args, out);
    }
    return row < out->length ? fail_at(f, args, row, out, err) : BERGY_OK;
}

static bergy_status days_between(const struct bg_formula *f, const struct bg_column *args,
                                 struct bg_column *out, bergy_error *err)
{
    (void)f;
    (void)err;
    for (size_t row = 0; row < out->length; row++) {
        bg_exact_put(out, BG_REP_I64, row, bg_long_at(&args[0], row) - bg_long_at(&args[1], row));
    }
    return BERGY_OK;
}

static bergy_status finish(const struct bg_formula_call *call, bg_kernel kernel,
                           const struct bg_type *type, const struct bg_formula **out)
{
    return bg_formula_new(call->builder, bg_call_node(call, kernel, type), out);
}

/* The factors keep their own scales, which add up to that of the product. */
static bergy_status bind_decimal_product(const struct bg_formula_call *call,
                                         const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    int32_t precision = 0;
    int32_t widest = 0;
    int32_t scale = 0;
    bergy_status rc;

    for (size_t i = 0; i < 2; i++) {
        const struct bg_type *type = call->args[i]->type;
        int32_t digits = bg_type_whole_digits(type) + type->scale;
        BG_TRY(
            bg_formula_coerce(b, bg_type_decimal(b->arena, digits, type->scale), &call->args[i]));
        precision += digits;
        widest = BG_MAX(widest, digits);
        scale += type->scale;
    }
    if (scale > BG_MAX_DECIMAL_DIGITS) {
        return bg_fail(b->err, BERGY_INVALID,
                       "the product would have %d digits after the point, and a decimal holds %d; "
                       "round a factor, or cast it to double",
                       scale, BG_MAX_DECIMAL_DIGITS);
    }
    bool stays_short = widest <= SHORT_DECIMAL_DIGITS && scale < SHORT_DECIMAL_DIGITS;
    precision = BG_MIN(precision, stays_short ? SHORT_DECIMAL_DIGITS : BG_MAX_DECIMAL_DIGITS);
    BG_TRY(finish(call, compute, bg_type_decimal(b->arena, precision, scale), out));
done:
    return rc;
}

/* The type of both operands and of the result, where one is a decimal and the other exact. */
static const struct bg_type *decimal_type(const struct bg_formula_call *call)
{
    const struct bg_type *a = call->args[0]->type;
    const struct bg_type *b = call->args[1]->type;
    int32_t scale = BG_MAX(a->scale, b->scale);
    int32_t precision = BG_MAX(bg_type_whole_digits(a), bg_type_whole_digits(b)) + scale;

    if (call->variant == BG_DIVIDE || call->variant == BG_DIVIDE_WHOLE ||
        (call->variant == BG_REMAINDER && precision > BG_MAX_DECIMAL_DIGITS)) {
        return bg_type_of(BERGY_KIND_DOUBLE);
    }
    precision += call->variant != BG_REMAINDER;
    return bg_type_decimal(call->builder->arena, BG_MIN(precision, BG_MAX_DECIMAL_DIGITS), scale);
}

static bergy_status bind_numbers(const struct bg_formula_call *call, const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    const struct bg_type *type = NULL;
    bergy_status rc;

    BG_TRY(bg_common_type(call->args[0]->type, call->args[1]->type, true, b->arena, &type, b->err));
    if (type->kind == BERGY_KIND_DECIMAL && call->variant == BG_MULTIPLY) {
        return bind_decimal_product(call, out);
    }
    bool refuses_zero = call->variant == BG_DIVIDE_WHOLE ||
                        (call->variant == BG_REMAINDER && !bg_type_is_float(type));
    if (type->kind == BERGY_KIND_DECIMAL) {
        type = decimal_type(call);
    } else if (bg_type_is_integer(type) && call->variant == BG_DIVIDE) {
        type = bg_type_of(BERGY_KIND_DOUBLE);
    }
    BG_TRY(bg_call_coerce(call, type));
    struct bg_formula node = bg_call_node(call, compute, type);
    node.parameters[0] = refuses_zero && bg_type_is_float(type);
    BG_TRY(bg_formula_new(b, node, out));
done:
    return rc;
}

/* A date and a number of days, or the days between two dates. */
static bergy_status bind_days(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bool is_first = call->args[0]->type->kind == BERGY_KIND_DATE;
    const struct bg_type *date = call->args[!is_first]->type;
    const struct bg_formula **other = &call->args[is_first];

    if (date->kind == BERGY_KIND_DATE && call->variant == BG_SUBTRACT &&
        (*other)->type->kind == BERGY_KIND_DATE) {
        return finish(call, days_between, bg_type_of(BERGY_KIND_LONG), out);
    }
    if (date->kind != BERGY_KIND_DATE || !bg_type_is_integer((*other)->type) ||
        (call->variant == BG_SUBTRACT && !is_first)) {
        return bg_call_refuse(call,
                              "numbers, a date and a number of days, or a time and an INTERVAL");
    }
    bergy_status rc = bg_formula_coerce(call->builder, bg_type_of(BERGY_KIND_INT), other);
    return rc == BERGY_OK ? finish(call, compute, date, out) : rc;
}

/* NULL takes the other operand's type, or stands for a number of days beside a date. */
static bergy_status give_nulls_types(const struct bg_formula_call *call)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; rc == BERGY_OK && i < 2; i++) {
        const struct bg_type *other = bg_type_undeclared(call->args[1 - i]->type);
        if (bg_type_is_unknown(call->args[i]->type)) {
            rc = bg_formula_coerce(call->builder,
                                   bg_type_is_number(other) ? other : bg_type_of(BERGY_KIND_LONG),
                                   &call->args[i]);
        }
    }
    return rc;
}

bergy_status bg_bind_arithmetic(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bergy_status rc = give_nulls_types(call);
    if (rc != BERGY_OK) {
        return rc;
    }
    if (bg_type_is_number(call->args[0]->type) && bg_type_is_number(call->args[1]->type)) {
        return bind_numbers(call, out);
    }
    return call->variant <= BG_SUBTRACT ? bind_days(call, out) : bg_call_refuse(call, "numbers");
}
