/*
 * What a formula says of single columns. After folding, `ts > now() - INTERVAL 7 day` is a test of
 * `ts` against a constant, perhaps in a wider type. That constant is fitted to the column's own
 * type, as a literal would be.
 */
#include "compute/pruning.h"

#include <math.h>

#include "compute/types.h"
#include "expr/bind.h"
#include "expr/tree.h"

/* Decimals of this many digits stay distinct as doubles, as do integers below the limit. */
#define DOUBLE_DIGITS 15
#define DOUBLE_INTEGER_LIMIT 0x1p53

/* Whether the leaf, which tests doubles, has the same answers on the numbers before their cast. */
static bool holds_before_rounding(const struct bg_filter *leaf, const struct bg_type *from)
{
    bool holds = from->kind != BERGY_KIND_DECIMAL || from->precision <= DOUBLE_DIGITS;
    for (size_t i = 0; i < leaf->count; i++) {
        double value = leaf->values[i].f;
        holds &= from->kind == BERGY_KIND_FLOAT ? (double)(float)value == value
                                                : fabs(value) < DOUBLE_INTEGER_LIMIT;
    }
    return holds;
}

/* Whether the leaf has the same answers on values of the type `from` as on their cast to its own.
 */
static bool holds_before_cast(const struct bg_filter *leaf, const struct bg_type *from)
{
    const struct bg_type *to = leaf->type;
    if (bg_type_is_exact(from) && bg_type_is_exact(to)) {
        bool is_as_wide = bg_type_is_integer(to)
                              ? bg_type_is_integer(from) && to->width >= from->width
                              : bg_type_whole_digits(to) >= bg_type_whole_digits(from);
        return is_as_wide && to->scale >= from->scale;
    }
    if (bg_type_is_temporal(from) && bg_type_is_temporal(to)) {
        return bg_type_is_moment(from) == bg_type_is_moment(to) &&
               bg_type_units_per_day(to) >= bg_type_units_per_day(from);
    }
    if (to->kind == BERGY_KIND_DOUBLE && from->kind != to->kind && bg_type_is_number(from)) {
        return holds_before_rounding(leaf, from);
    }
    return from->kind == to->kind && from->width == to->width;
}

/* The table's column that the formula tests against values, or NULL if it is no such test. */
static const struct bg_schema_entry *tested_column(const bergy_schema *schema,
                                                   const struct bg_formula *f)
{
    if (f->step != BG_STEP_TEST || f->test->count == 0) {
        return NULL;
    }
    const struct bg_formula *subject = f->args[0];
    const struct bg_formula *column = bg_formula_uncast(subject);
    if (column->step != BG_STEP_COLUMN ||
        (column != subject && (subject->is_try || subject->type->sql != BG_SQL_NONE ||
                               !holds_before_cast(f->test, column->type)))) {
        return NULL;
    }
    return bg_schema_entry(schema, column->field_id);
}

static bergy_status refit(const struct bg_builder *b, const struct bg_schema_entry *column,
                          const struct bg_filter *leaf, bool wanted, const struct bg_filter **out)
{
    struct bg_test_binder how = { !column->nullable, false, b->arena, b->err };
    struct bg_literal *literals = BG_ARENA_ARRAY(b->arena, struct bg_literal, leaf->count);
    const struct bg_type *type = leaf->type;
    bergy_expr *test = NULL;
    bergy_status rc;

    /* Only a column with a zone takes an offset, and every column takes UTC without one. */
    if (bg_type_has_zone(type)) {
        type = bg_type_timestamp(false, type->kind == BERGY_KIND_TIMESTAMPTZ_NS);
    }
    BG_TRY(bg_allocated(literals, b->err));
    for (size_t i = 0; i < leaf->count; i++) {
        BG_TRY(bg_literal_of_value(type, &leaf->values[i], b->arena, &literals[i], b->err));
    }
    BG_TRY(bg_expr_test(bg_str_c(""), leaf->op, literals, leaf->count, &test, b->err));
    BG_TRY(bg_test_bind(&how, column->field, test, !wanted, out));
done:
    bergy_expr_release(test);
    return rc;
}

static bergy_status implied_by_join(const struct bg_builder *b, const bergy_schema *schema,
                                    const struct bg_formula *join, bool wanted,
                                    const struct bg_filter **out, bool *is_exact)
{
    const struct bg_filter **terms =
        BG_ARENA_ARRAY(b->arena, const struct bg_filter *, join->count);
    bergy_status rc;

    BG_TRY(bg_allocated((const void *)terms, b->err));
    for (size_t i = 0; i < join->count; i++) {
        BG_TRY(bg_implied_filter(b, schema, join->args[i], wanted, &terms[i], is_exact));
    }
    *out = bg_filter_join_all((join->step == BG_STEP_AND) == wanted ? BG_AND : BG_OR, terms,
                              join->count, b->arena);
    BG_TRY(bg_allocated(*out, b->err));
done:
    return rc;
}

bergy_status bg_implied_filter(const struct bg_builder *b, const bergy_schema *schema,
                               const struct bg_formula *condition, bool wanted,
                               const struct bg_filter **out, bool *is_exact)
{
    const struct bg_schema_entry *column = tested_column(schema, condition);

    if (column != NULL) {
        return refit(b, column, condition->test, wanted, out);
    }
    if (condition->step == BG_STEP_AND || condition->step == BG_STEP_OR) {
        return implied_by_join(b, schema, condition, wanted, out, is_exact);
    }
    if (condition->step == BG_STEP_NOT) {
        return bg_implied_filter(b, schema, condition->args[0], !wanted, out, is_exact);
    }
    *out = &bg_filter_true;
    if (condition->step != BG_STEP_CONSTANT) {
        *is_exact = false;
    } else if (condition->value.is_null || (condition->value.i != 0) != wanted) {
        *out = &bg_filter_false;
    }
    return BERGY_OK;
}
