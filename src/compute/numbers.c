/* The functions of one number. */
#include <math.h>

#include "base/number.h"
#include "compute/kernel.h"
#include "compute/operations.h"
#include "compute/types.h"
#include "expr/fit.h"

/* Past the digits of every type, so that capping round()'s second argument changes no result. */
#define MAX_ROUNDING_DIGITS 400

static const char *const NAMES[] = { "-", "abs", "round", "floor", "ceil" };

static double round_real(double value, int64_t digits, double unit)
{
    double rounded = digits < 0 ? round(value / unit) * unit : round(value * unit) / unit;
    if (isfinite(rounded) || !isfinite(value)) {
        return isfinite(value) ? rounded : value;
    }
    return digits < 0 ? 0 : value;
}

static bergy_status of_reals(const struct bg_formula *f, const struct bg_column *args,
                             struct bg_column *out, bergy_error *err)
{
    enum bg_rep rep = out->type->rep;
    double unit = pow(10, fabs((double)f->parameters[0]));

    (void)err;
    for (size_t row = 0; row < out->length; row++) {
        double value = bg_real_at(args, rep, row);
        if (f->variant <= BG_ABS) {
            value = f->variant == BG_ABS ? fabs(value) : -value;
        } else if (f->variant == BG_ROUND) {
            value = round_real(value, f->parameters[0], unit);
        } else {
            value = f->variant == BG_FLOOR ? floor(value) : ceil(value);
        }
        bg_real_put(out, rep, row, value);
    }
    return BERGY_OK;
}

BG_INLINE bool exact_result(const struct bg_formula *f, int32_t scale, bg_i128 *value)
{
    if (f->variant <= BG_ABS) {
        *value = f->variant == BG_NEGATE || *value < 0 ? -*value : *value;
        return true;
    }
    if (f->variant == BG_ROUND) {
        int32_t digits = BG_MIN((int32_t)f->parameters[0], scale);
        return bg_decimal_round(value, scale, digits) &&
               bg_decimal_round(value, digits, f->type->scale);
    }
    bg_i128 unit = bg_power_of_ten(scale);
    bg_i128 rest = *value % unit;
    *value = *value / unit + (f->variant == BG_FLOOR ? -(rest < 0) : rest > 0);
    return true;
}

static bergy_status of_exacts(const struct bg_formula *f, const struct bg_column *args,
                              struct bg_column *out, bergy_error *err)
{
    enum bg_rep rep = out->type->rep;
    bg_i128 least;
    bg_i128 greatest;

    bg_type_range(out->type, &least, &greatest);
    for (size_t row = 0; row < out->length; row++) {
        bg_i128 value = bg_column_is_null(out, row) ? 0 : bg_exact_at(args, rep, row);
        if (!exact_result(f, args->type->scale, &value) || value < least || value > greatest) {
            return bg_fail_overflow(NAMES[f->variant], args, 1, row, out, err);
        }
        bg_exact_put(out, rep, row, value);
    }
    return BERGY_OK;
}

static bool is_number_or_null(const struct bg_formula *formula)
{
    return bg_type_is_number(formula->type) || bg_type_is_unknown(formula->type);
}

bergy_status bg_bind_number_function(const struct bg_formula_call *call,
                                     const struct bg_formula **out)
{
    const struct bg_builder *b = call->builder;
    const struct bg_type *type = bg_type_undeclared(call->args[0]->type);
    const struct bg_formula *digits = call->count > 1 ? call->args[1] : NULL;
    bergy_status rc;

    if (!is_number_or_null(call->args[0])) {
        return bg_call_refuse(call, "a number");
    }
    if (digits != NULL && (!bg_formula_is_known(digits) || !bg_type_is_integer(digits->type))) {
        return bg_call_refuse(call, "a number, and a constant whole number of digits");
    }
    type = bg_type_is_unknown(type) ? bg_type_of(BERGY_KIND_LONG) : type;
    type = call->variant >= BG_FLOOR && bg_type_is_integer(type) ? bg_type_of(BERGY_KIND_DOUBLE)
                                                                 : type;
    BG_TRY(bg_formula_coerce(b, type, &call->args[0]));
    struct bg_formula node =
        bg_call_node(call, bg_type_is_float(type) ? of_reals : of_exacts, type);
    node.count = 1;
    if (digits != NULL) {
        node.parameters[0] =
            BG_MIN(BG_MAX(digits->value.i, -MAX_ROUNDING_DIGITS), MAX_ROUNDING_DIGITS);
    }
    if (type->kind == BERGY_KIND_DECIMAL && call->variant >= BG_ROUND) {
        int32_t scale = BG_MAX((int32_t)node.parameters[0], 0);
        node.type = bg_type_decimal(b->arena, type->precision, BG_MIN(scale, type->scale));
    }
    BG_TRY(bg_formula_new(b, node, out));
done:
    return rc;
}

bergy_status bg_bind_isnan(const struct bg_formula_call *call, const struct bg_formula **out)
{
    if (!is_number_or_null(call->args[0])) {
        return bg_call_refuse(call, "a number");
    }
    bergy_status rc = bg_type_is_float(call->args[0]->type)
                          ? BERGY_OK
                          : bg_call_coerce(call, bg_type_of(BERGY_KIND_DOUBLE));
    return rc == BERGY_OK ? bg_formula_leaf(call->builder, call->args[0], BG_IS_NAN, NULL, 0, out)
                          : rc;
}
