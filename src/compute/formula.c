/* Making the nodes of formulas, with their constants folded and their types converted. */
#include "compute/formula.h"

#include "compute/convert.h"
#include "compute/types.h"
#include "schema/type_text.h"

#define SHOWN_ARGUMENTS 4

static bool has_only_constants(const struct bg_formula *node)
{
    bool all = node->count > 0;
    for (size_t i = 0; i < node->count; i++) {
        all &= node->args[i]->step == BG_STEP_CONSTANT;
    }
    return all;
}

/* Turns a node that reads no column into a constant, if a constant can hold its value. */
static bergy_status fold(struct bg_formula *node, struct bg_arena *arena, bergy_error *err)
{
    struct bg_column column = { 0 };
    struct bg_value value = BG_NULL_VALUE;
    bergy_status rc;

    BG_TRY(bg_formula_evaluate(node, &(struct bg_joined){ .length = 1 }, &column, err));
    if (column.null_count == 0) {
        if (!bg_type_is_primitive(node->type)) {
            goto done;
        }
        value = bg_column_value(&column, 0);
        BG_TRY(bg_value_keep(node->type, &value, arena, err));
    }
    *node = (struct bg_formula){
        .step = BG_STEP_CONSTANT, .type = node->type, .steps = 1, .value = value
    };
done:
    bg_column_dispose(&column);
    return rc;
}

static bergy_status new_node(const struct bg_builder *b, struct bg_formula node, bool must_fold,
                             const struct bg_formula **out)
{
    bergy_status rc;

    BG_TRY(bg_allocated(node.type, b->err));
    node.steps = 1;
    for (size_t i = 0; i < node.count; i++) {
        node.steps += node.args[i]->steps;
    }
    if (node.steps > BG_MAX_FORMULA_STEPS) {
        return bg_fail(b->err, BERGY_LIMIT, "the expression takes more than %zu steps to compute",
                       BG_MAX_FORMULA_STEPS);
    }
    if (has_only_constants(&node)) {
        bergy_error failure;
        rc = fold(&node, b->arena, &failure);
        if (rc != BERGY_OK && (must_fold || rc != BERGY_INVALID)) {
            return bg_error_copy(b->err, &failure);
        }
    }
    node.args = (const struct bg_formula *const *)bg_arena_copy(b->arena, (const void *)node.args,
                                                                node.count * sizeof *node.args);
    BG_TRY(bg_allocated((const void *)node.args, b->err));
    *out = bg_arena_copy(b->arena, &node, sizeof node);
    BG_TRY(bg_allocated(*out, b->err));
done:
    return rc;
}

bergy_status bg_formula_new(const struct bg_builder *b, struct bg_formula node,
                            const struct bg_formula **out)
{
    return new_node(b, node, false, out);
}

bergy_status bg_formula_constant(const struct bg_builder *b, const struct bg_type *type,
                                 struct bg_value value, const struct bg_formula **out)
{
    return bg_formula_new(
        b, (struct bg_formula){ .step = BG_STEP_CONSTANT, .type = type, .value = value }, out);
}

bergy_status bg_formula_logic(const struct bg_builder *b, enum bg_formula_step step,
                              const struct bg_formula *const *args, size_t count,
                              const struct bg_formula **out)
{
    const struct bg_type *type = bg_type_of(BERGY_KIND_BOOLEAN);
    return bg_formula_new(
        b, (struct bg_formula){ .step = step, .type = type, .args = args, .count = count }, out);
}

bergy_status bg_formula_leaf(const struct bg_builder *b, const struct bg_formula *subject,
                             enum bg_op op, const struct bg_value *values, size_t count,
                             const struct bg_formula **out)
{
    struct bg_formula node = {
        .step = BG_STEP_TEST,
        .type = bg_type_of(BERGY_KIND_BOOLEAN),
        .args = &subject,
        .count = 1,
        .takes_nulls = op == BG_IS_NULL || op == BG_NOT_NULL,
        .test = bg_leaf_new(op, BG_NO_FIELD_ID, subject->type, values, count, b->arena),
    };
    return node.test != NULL ? bg_formula_new(b, node, out) : bg_no_memory(b->err);
}

static bergy_status new_cast(const struct bg_builder *b, const struct bg_type *to, bool is_try,
                             bool must_fold, const struct bg_formula **formula)
{
    const struct bg_formula *from = *formula;
    struct bg_formula node = {
        .step = BG_STEP_CAST, .type = to, .args = &from, .count = 1, .is_try = is_try
    };
    bergy_status rc;

    BG_TRY(bg_allocated(to, b->err));
    if (from->type != to || from->is_text_literal) {
        BG_TRY(bg_convert_check(from->type, to, b->err));
        BG_TRY(new_node(b, node, must_fold, formula));
    }
done:
    return rc;
}

bergy_status bg_formula_cast(const struct bg_builder *b, const struct bg_type *to, bool is_try,
                             const struct bg_formula **formula)
{
    return new_cast(b, to, is_try, false, formula);
}

bergy_status bg_formula_coerce(const struct bg_builder *b, const struct bg_type *to,
                               const struct bg_formula **formula)
{
    return new_cast(b, to, false, (*formula)->is_text_literal, formula);
}

bergy_status bg_call_coerce(const struct bg_formula_call *call, const struct bg_type *to)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; rc == BERGY_OK && i < call->count; i++) {
        rc = bg_formula_coerce(call->builder, to, &call->args[i]);
    }
    return rc;
}

bergy_status bg_call_unify(const struct bg_formula_call *call, bool is_comparison)
{
    const struct bg_builder *b = call->builder;
    const struct bg_type *common = bg_type_of(BERGY_KIND_UNKNOWN);
    bool has_text = false;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; rc == BERGY_OK && i < call->count; i++) {
        has_text |= call->args[i]->is_text_literal;
        if (!call->args[i]->is_text_literal) {
            rc = bg_common_type(common, call->args[i]->type, is_comparison, b->arena, &common,
                                b->err);
        }
    }
    if (rc == BERGY_INVALID) {
        bg_error_prefix(b->err, "%s", call->name);
    }
    if (has_text && common->kind == BERGY_KIND_UNKNOWN) {
        common = bg_type_of(BERGY_KIND_STRING);
    }
    return rc == BERGY_OK ? bg_call_coerce(call, common) : rc;
}

void bg_call_describe_misfit(const struct bg_formula_call *call, const char *wanted)
{
    bergy_error *err = call->builder->err;
    bg_error_set(err, BERGY_INVALID, "%s takes %s, but was given ", call->name, wanted);
    for (size_t i = 0; i < BG_MIN(call->count, SHOWN_ARGUMENTS); i++) {
        const char *separator = i + 1 < call->count ? ", " : " and ";
        bg_error_append(err, "%s%s", i > 0 ? separator : "",
                        bg_type_label(call->args[i]->type).text);
    }
    bg_error_append(err, "%s", call->count == 0 ? "nothing" : "");
}

const struct bg_type *bg_formula_type(const struct bg_formula *formula)
{
    return formula->type;
}

void bg_formula_field_ids(const struct bg_formula *formula, enum bg_relation relation,
                          struct bg_buf *ids)
{
    if (formula->step == BG_STEP_COLUMN && formula->relation == relation) {
        bg_field_ids_add(ids, formula->field_id);
    }
    for (size_t i = 0; i < formula->count; i++) {
        bg_formula_field_ids(formula->args[i], relation, ids);
    }
}
