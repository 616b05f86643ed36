/* Choosing between a test of one column and a computed condition. */
#include "expr/condition.h"

#include "base/number.h"
#include "expr/spatial.h"

static const struct comparison {
    const char *symbol;
    enum bg_op op;
    enum bg_op mirrored; /* With the column on the right. */
} comparisons[] = {
    { "=", BG_EQ, BG_EQ }, { "==", BG_EQ, BG_EQ }, { "!=", BG_NE, BG_NE }, { "<>", BG_NE, BG_NE },
    { "<", BG_LT, BG_GT }, { "<=", BG_LE, BG_GE }, { ">", BG_GT, BG_LT },  { ">=", BG_GE, BG_LE },
};

bool bg_find_comparison(struct bg_str symbol, enum bg_op *op)
{
    for (size_t i = 0; i < BG_COUNT(comparisons); i++) {
        if (bg_str_is(symbol, comparisons[i].symbol)) {
            *op = comparisons[i].op;
            return true;
        }
    }
    return false;
}

static const struct comparison *comparison_of(enum bg_op op)
{
    size_t i = 0;
    while (i + 1 < BG_COUNT(comparisons) && comparisons[i].op != op) {
        i++;
    }
    return &comparisons[i];
}

bergy_status bg_negate(bergy_expr **expr, bergy_error *err)
{
    bergy_expr *positive = *expr;
    bergy_status rc = bergy_expr_not(positive, expr, err);
    bergy_expr_release(positive);
    return rc;
}

static struct bg_literal bool_literal(bool value)
{
    return (struct bg_literal){ .kind = BG_LITERAL_BOOL,
                                .text = bg_str_c(value ? "TRUE" : "FALSE") };
}

bergy_status bg_as_condition(bergy_expr **expr, bergy_error *err)
{
    bergy_expr *given = *expr;
    struct bg_literal truth = bool_literal(true);
    bergy_status rc;

    if (given->form == BG_FORM_COLUMN) {
        rc = bg_expr_test(bg_str_c(given->column), BG_EQ, &truth, 1, expr, err);
    } else if (given->form == BG_FORM_LITERAL && given->literals->kind == BG_LITERAL_BOOL) {
        rc = bergy_expr_constant(bg_str_equal(given->literals->text, truth.text), expr, err);
    } else {
        return BERGY_OK;
    }
    bergy_expr_release(given);
    return rc;
}

bergy_status bg_as_value(bergy_expr **expr, bergy_error *err)
{
    if (!bg_expr_is(*expr, BG_TRUE) && !bg_expr_is(*expr, BG_FALSE)) {
        return BERGY_OK;
    }
    struct bg_literal literal = bool_literal((*expr)->op == BG_TRUE);
    bergy_expr_release(*expr);
    return bg_expr_literal(&literal, expr, err);
}

/* PyIceberg's patterns: \% is a percent sign, and _ is only itself. */
struct bg_str bg_like_take_text(struct bg_str pattern, struct bg_buf *text)
{
    size_t at = 0;
    for (; at < pattern.len && pattern.data[at] != '%'; at++) {
        at += pattern.data[at] == '\\' && at + 1 < pattern.len && pattern.data[at + 1] == '%';
        bg_buf_append_byte(text, pattern.data[at]);
    }
    return bg_str_from(pattern, at);
}

static const bergy_expr *operand(const struct bg_condition *c, size_t index)
{
    return bg_terms_items(&c->operands)[index];
}

/* No word is reserved: in `true = 1` and `null IS NULL`, the first word names a column. */
static bool names_column(const struct bg_condition *c, size_t index)
{
    return operand(c, index)->form == BG_FORM_COLUMN || c->words[index] != NULL;
}

static bool has_only_literals(const struct bg_condition *c)
{
    bool all = true;
    for (size_t i = 1; i < bg_terms_count(&c->operands); i++) {
        all &= operand(c, i)->form == BG_FORM_LITERAL;
    }
    return all;
}

static bergy_status new_test(struct bg_expr_parser *p, const struct bg_condition *c, size_t subject,
                             enum bg_op op, const struct bg_literal *literals, size_t count,
                             bergy_expr **out)
{
    const struct bg_token *word = c->words[subject];
    struct bg_str column = word != NULL ? word->text : bg_str_c(operand(c, subject)->column);
    bergy_status rc = bg_expr_test(column, op, literals, count, out, p->err);
    if (rc == BERGY_OK) {
        (*out)->is_bare = word != NULL || operand(c, subject)->is_bare;
    }
    return rc;
}

static bergy_status make_plain_test(struct bg_expr_parser *p, const struct bg_condition *c,
                                    bergy_expr **out)
{
    struct bg_buf literals = { 0 };
    size_t count = bg_terms_count(&c->operands) - 1;
    bergy_status rc;

    for (size_t i = 1; i <= count; i++) {
        bg_buf_append(&literals, operand(c, i)->literals, sizeof(struct bg_literal));
    }
    BG_TRY(bg_buf_status(&literals, p->err));
    BG_TRY(new_test(p, c, 0, c->is_negated ? bg_op_opposite(c->op) : c->op,
                    BG_BUF_ITEMS(&literals, struct bg_literal), count, out));
done:
    bg_buf_dispose(&literals);
    return rc;
}

/* BETWEEN is two tests. So is IS TRUE, which is false for a null where `= TRUE` is unknown. */
static bergy_status make_two_tests(struct bg_expr_parser *p, const struct bg_condition *c,
                                   bergy_expr **out)
{
    bool is_range = c->form == BG_FORM_BETWEEN;
    bergy_expr *pair[2] = { 0 };
    bergy_status rc;

    BG_TRY(new_test(p, c, 0, is_range ? BG_GE : BG_EQ, operand(c, 1)->literals, 1, &pair[0]));
    BG_TRY(is_range ? new_test(p, c, 0, BG_LE, operand(c, 2)->literals, 1, &pair[1])
                    : new_test(p, c, 0, BG_NOT_NULL, NULL, 0, &pair[1]));
    BG_TRY(bergy_expr_and(pair, 2, out, p->err));
    /* IS TRUE arrives as IS NOT DISTINCT FROM TRUE. */
    BG_TRY(c->is_negated == is_range ? bg_negate(out, p->err) : BERGY_OK);
done:
    bergy_expr_release(pair[0]);
    bergy_expr_release(pair[1]);
    return rc;
}

/* Leaves `*out` NULL unless the pattern is plain text, or a prefix. */
static bergy_status make_like_test(struct bg_expr_parser *p, const struct bg_condition *c,
                                   bergy_expr **out)
{
    p->scratch.len = 0;
    struct bg_str rest = bg_like_take_text(operand(c, 1)->literals->text, &p->scratch);
    struct bg_literal text = { .kind = BG_LITERAL_STRING, .text = bg_buf_view(&p->scratch) };
    enum bg_op op = rest.len == 0 ? BG_EQ : BG_STARTS_WITH;
    bergy_status rc = bg_buf_status(&p->scratch, p->err);
    if (rc != BERGY_OK || rest.len > 1) {
        return rc;
    }
    return new_test(p, c, 0, c->is_negated ? bg_op_opposite(op) : op, &text, 1, out);
}

/* Leaves `*out` NULL if the condition is no test. */
static bergy_status make_test(struct bg_expr_parser *p, const struct bg_condition *c,
                              bergy_expr **out)
{
    switch (c->form) {
    case BG_FORM_ILIKE:
        return BERGY_OK;
    case BG_FORM_LIKE:
        return operand(c, 1)->literals->kind == BG_LITERAL_STRING ? make_like_test(p, c, out)
                                                                  : BERGY_OK;
    case BG_FORM_DISTINCT:
        return operand(c, 1)->literals->kind == BG_LITERAL_BOOL ? make_two_tests(p, c, out)
                                                                : BERGY_OK;
    case BG_FORM_BETWEEN:
        return make_two_tests(p, c, out);
    default:
        return make_plain_test(p, c, out);
    }
}

static bool is_integer(const bergy_expr *expr, int64_t *value)
{
    return expr->form == BG_FORM_LITERAL && expr->literals->kind == BG_LITERAL_NUMBER &&
           bg_parse_int(expr->literals->text, value);
}

/* Leaves `*out` NULL unless the comparison is one such as `5 < x` or `1 = 1`. */
static bergy_status make_from_literal(struct bg_expr_parser *p, const struct bg_condition *c,
                                      bergy_expr **out)
{
    int64_t left;
    int64_t right;
    if (names_column(c, 1)) {
        return new_test(p, c, 1, comparison_of(c->op)->mirrored, operand(c, 0)->literals, 1, out);
    }
    /* Programs start the filters that they generate with `1 = 1` or `1 = 0`. */
    if (c->op == BG_EQ && is_integer(operand(c, 0), &left) && is_integer(operand(c, 1), &right)) {
        return bergy_expr_constant(left == right, out, p->err);
    }
    return BERGY_OK;
}

static bergy_status make_computed(struct bg_expr_parser *p, const struct bg_condition *c,
                                  bergy_expr **out)
{
    size_t count = bg_terms_count(&c->operands);
    enum bg_form form = c->form;
    const char *name = form == BG_FORM_COMPARISON ? comparison_of(c->op)->symbol : "";
    bergy_status rc;

    if (form == BG_FORM_NONE) {
        form = BG_FORM_FUNCTION;
        name = c->op == BG_IS_NAN ? "isnan" : "starts_with";
    }
    BG_TRY(
        form == BG_FORM_IN && count == 1
            ? bergy_expr_constant(false, out, p->err)
            : bg_expr_form(form, bg_str_c(name), bg_terms_items(&c->operands), count, out, p->err));
    BG_TRY(c->is_negated ? bg_negate(out, p->err) : BERGY_OK);
done:
    return rc;
}

bergy_status bg_condition_make(struct bg_expr_parser *p, const struct bg_condition *c,
                               bergy_expr **out)
{
    bergy_status rc = BERGY_OK;
    *out = NULL;
    if (names_column(c, 0) && has_only_literals(c)) {
        rc = make_test(p, c, out);
    } else if (c->form == BG_FORM_COMPARISON && operand(c, 0)->form == BG_FORM_LITERAL) {
        rc = make_from_literal(p, c, out);
    }
    return rc == BERGY_OK && *out == NULL ? make_computed(p, c, out) : rc;
}
