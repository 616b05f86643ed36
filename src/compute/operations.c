/* The list of operators and functions, by name. */
#include "compute/operations.h"

#define MANY SIZE_MAX

static bergy_status bind_coalesce(const struct bg_formula_call *call, const struct bg_formula **out)
{
    bergy_status rc = bg_call_unify(call, false);
    struct bg_formula node = bg_call_node(call, NULL, call->args[0]->type);
    node.step = BG_STEP_COALESCE;
    return rc == BERGY_OK ? bg_formula_new(call->builder, node, out) : rc;
}

static const struct operation {
    const char *name;
    size_t fewest, most; /* Arguments. */
    bg_call_binder bind;
    int variant;
} operations[] = {
    { "+", 2, 2, bg_bind_arithmetic, BG_ADD },
    { "-", 2, 2, bg_bind_arithmetic, BG_SUBTRACT },
    { "*", 2, 2, bg_bind_arithmetic, BG_MULTIPLY },
    { "/", 2, 2, bg_bind_arithmetic, BG_DIVIDE },
    { "//", 2, 2, bg_bind_arithmetic, BG_DIVIDE_WHOLE },
    { "%", 2, 2, bg_bind_arithmetic, BG_REMAINDER },
    { "||", 2, 2, bg_bind_concat, false },
    { "coalesce", 1, MANY, bind_coalesce, 0 },
    { "ifnull", 2, 2, bind_coalesce, 0 },
    { "nullif", 2, 2, bg_bind_nullif, 0 },
    { "least", 1, MANY, bg_bind_extreme, BG_LT },
    { "greatest", 1, MANY, bg_bind_extreme, BG_GT },
    { "abs", 1, 1, bg_bind_number_function, BG_ABS },
    { "round", 1, 2, bg_bind_number_function, BG_ROUND },
    { "floor", 1, 1, bg_bind_number_function, BG_FLOOR },
    { "ceil", 1, 1, bg_bind_number_function, BG_CEIL },
    { "ceiling", 1, 1, bg_bind_number_function, BG_CEIL },
    { "isnan", 1, 1, bg_bind_isnan, 0 },
    { "concat", 1, MANY, bg_bind_concat, true },
    { "lower", 1, 1, bg_bind_text_function, BG_LOWER },
    { "upper", 1, 1, bg_bind_text_function, BG_UPPER },
    { "length", 1, 1, bg_bind_text_function, BG_LENGTH },
    { "trim", 1, 2, bg_bind_text_function, BG_TRIM },
    { "ltrim", 1, 2, bg_bind_text_function, BG_LTRIM },
    { "rtrim", 1, 2, bg_bind_text_function, BG_RTRIM },
    { "replace", 3, 3, bg_bind_text_function, BG_REPLACE },
    { "contains", 2, 2, bg_bind_text_function, BG_CONTAINS },
    { "starts_with", 2, 2, bg_bind_text_function, BG_HAS_PREFIX },
    { "ends_with", 2, 2, bg_bind_text_function, BG_HAS_SUFFIX },
    { "substring", 2, 3, bg_bind_text_function, BG_SUBSTRING },
    { "substr", 2, 3, bg_bind_text_function, BG_SUBSTRING },
    { "left", 2, 2, bg_bind_text_function, BG_LEFT },
    { "right", 2, 2, bg_bind_text_function, BG_RIGHT },
    { "year", 1, 1, bg_bind_date_part, 0 },
    { "quarter", 1, 1, bg_bind_date_part, 0 },
    { "month", 1, 1, bg_bind_date_part, 0 },
    { "week", 1, 1, bg_bind_date_part, 0 },
    { "day", 1, 1, bg_bind_date_part, 0 },
    { "hour", 1, 1, bg_bind_date_part, 0 },
    { "minute", 1, 1, bg_bind_date_part, 0 },
    { "second", 1, 1, bg_bind_date_part, 0 },
    { "date_part", 2, 2, bg_bind_date_part, 0 },
    { "date_trunc", 2, 2, bg_bind_date_trunc, 0 },
};

static bergy_status refuse_count(const struct bg_formula_call *call,
                                 const struct operation *operation)
{
    bergy_error *err = call->builder->err;
    bg_error_set(err, BERGY_INVALID, "%s takes %zu", call->name, operation->fewest);
    if (operation->most == MANY) {
        bg_error_append(err, " or more");
    } else if (operation->most > operation->fewest) {
        bg_error_append(err, " or %zu", operation->most);
    }
    bg_error_append(err, " argument%s, not %zu", operation->most > 1 ? "s" : "", call->count);
    return BERGY_INVALID;
}

bergy_status bg_bind_named(const struct bg_formula_call *call, const struct bg_formula **out)
{
    const struct operation *end = operations + BG_COUNT(operations);
    struct bg_nearest nearest = { .name = call->name };
    struct bg_formula_call chosen = *call;

    for (const struct operation *operation = operations; operation < end; operation++) {
        if (strcmp(operation->name, call->name) == 0) {
            bool fits = call->count >= operation->fewest && call->count <= operation->most;
            chosen.variant = operation->variant;
            return fits ? operation->bind(&chosen, out) : refuse_count(call, operation);
        }
    }
    for (const struct operation *operation = operations; operation < end; operation++) {
        if (bg_is_alpha(operation->name[0])) {
            bg_nearest_offer(&nearest, operation->name);
        }
    }
    bg_error_set(call->builder->err, BERGY_INVALID, "there is no function '%.200s'", call->name);
    if (nearest.best != NULL) {
        bg_error_append(call->builder->err, "; did you mean '%s'?", nearest.best);
    }
    return BERGY_INVALID;
}
