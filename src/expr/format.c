/* Expressions as text that the parser reads back. */
#include "base/arguments.h"
#include "expr/spatial.h"
#include "expr/token.h"
#include "expr/tree.h"

/* The parser tells these from a column by what follows, which is sure only in a test. */
#define VALUE_KEYWORDS "as case else end ilike interval then when"

struct printer {
    struct bg_buf *out;
    struct bg_speller *speller; /* May be NULL. */
};

static void put(const struct printer *p, const char *text)
{
    bg_buf_append_text(p->out, text);
}

static void put_name(struct bg_buf *out, const char *name, const char *more_keywords)
{
    for (;;) {
        struct bg_str part = bg_str_of(name, strcspn(name, "."));
        if (bg_is_plain_name(part) && !bg_has_word(more_keywords, part)) {
            bg_buf_append_str(out, part);
        } else {
            bg_append_quoted(out, part, '"');
        }
        if (name[part.len] == '\0') {
            return;
        }
        bg_buf_append_byte(out, '.');
        name += part.len + 1;
    }
}

void bg_format_column(struct bg_buf *out, const char *name)
{
    put_name(out, name, VALUE_KEYWORDS);
}

static void put_column(const struct printer *p, const bergy_expr *expr)
{
    if (p->speller != NULL) {
        p->speller->spell(p->speller, expr, p->out);
    } else {
        put_name(p->out, expr->column, expr->form == BG_FORM_COLUMN ? VALUE_KEYWORDS : NULL);
    }
}

static void put_test(const struct printer *p, const bergy_expr *test)
{
    static const char *const spellings[] = {
        [BG_IS_NULL] = " IS NULL",
        [BG_NOT_NULL] = " IS NOT NULL",
        [BG_IS_NAN] = " IS NAN",
        [BG_NOT_NAN] = " IS NOT NAN",
        [BG_LT] = " < ",
        [BG_LE] = " <= ",
        [BG_GT] = " > ",
        [BG_GE] = " >= ",
        [BG_EQ] = " = ",
        [BG_NE] = " != ",
        [BG_IN] = " IN (",
        [BG_NOT_IN] = " NOT IN (",
        [BG_STARTS_WITH] = " STARTS WITH ",
        [BG_NOT_STARTS_WITH] = " NOT STARTS WITH ",
    };
    put_column(p, test);
    put(p, spellings[test->op]);
    for (size_t i = 0; i < test->count; i++) {
        put(p, i > 0 ? ", " : "");
        bg_literal_format(p->out, &test->literals[i]);
    }
    put(p, test->op == BG_IN || test->op == BG_NOT_IN ? ")" : "");
}

static void put_spatial_test(const struct printer *p, const bergy_expr *test)
{
    bg_buf_printf(p->out, "%s(", bg_spatial_function(test->op)->name);
    put_column(p, test);
    for (size_t i = 0; i < test->count; i++) {
        put(p, ", ");
        bg_literal_format(p->out, &test->literals[i]);
    }
    put(p, ")");
}

static void put_literal(const struct printer *p, const struct bg_literal *literal)
{
    struct bg_literal shown = *literal;
    if (literal->is_zoned) {
        put(p, "TIMESTAMPTZ ");
        shown.kind = BG_LITERAL_STRING;
    }
    bg_literal_format(p->out, &shown);
}

static void put_expr(const struct printer *p, const bergy_expr *expr);

static void put_term(const struct printer *p, const bergy_expr *term, bool parenthesised)
{
    put(p, parenthesised ? "(" : "");
    put_expr(p, term);
    put(p, parenthesised ? ")" : "");
}

/* NULL, TRUE, FALSE or Infinity. Beside a literal, the parser would take it for a column. */
static bool is_word(const bergy_expr *term)
{
    const struct bg_literal *literal = term->literals;
    return term->form == BG_FORM_NULL ||
           (term->form == BG_FORM_LITERAL && literal->kind <= BG_LITERAL_NUMBER &&
            bg_is_alpha(literal->text.data[0]));
}

static void put_operand(const struct printer *p, const bergy_expr *parent, size_t index)
{
    const bergy_expr *term = parent->terms[index];
    bool is_compound = term->form == BG_FORM_NONE || term->form == BG_FORM_MINUS ||
                       term->form == BG_FORM_OPERATOR || term->form >= BG_FORM_COMPARISON;
    bool could_be_column = parent->form >= BG_FORM_COMPARISON && is_word(term) &&
                           (index == 0 || parent->terms[0]->form == BG_FORM_LITERAL);
    /* The parser refuses `x = NULL` as a likely mistake, but not `x = (NULL)`. */
    bool is_refused = parent->form == BG_FORM_COMPARISON && term->form == BG_FORM_NULL;
    put_term(p, term, is_compound || could_be_column || is_refused);
}

static void put_list(const struct printer *p, const bergy_expr *expr, size_t first)
{
    put(p, "(");
    for (size_t i = first; i < expr->count; i++) {
        put(p, i > first ? ", " : "");
        put_expr(p, expr->terms[i]);
    }
    put(p, ")");
}

static void put_case(const struct printer *p, const bergy_expr *expr)
{
    const bergy_expr *otherwise = expr->terms[expr->count - 1];
    size_t first = expr->form == BG_FORM_CASE_OF;
    put(p, "CASE");
    if (first > 0) {
        put(p, " ");
        put_term(p, expr->terms[0], expr->terms[0]->form != BG_FORM_COLUMN);
    }
    for (size_t i = first; i + 1 < expr->count; i++) {
        put(p, (i - first) % 2 == 0 ? " WHEN " : " THEN ");
        put_expr(p, expr->terms[i]);
    }
    if (otherwise->form != BG_FORM_NULL) {
        put(p, " ELSE ");
        put_expr(p, otherwise);
    }
    put(p, " END");
}

static void put_interval(const struct printer *p, const bergy_expr *expr)
{
    const bergy_expr *amount = expr->terms[0];
    bool is_plain =
        amount->form == BG_FORM_LITERAL && (amount->literals->kind == BG_LITERAL_STRING ||
                                            (amount->literals->kind == BG_LITERAL_NUMBER &&
                                             bg_is_digit(amount->literals->text.data[0])));
    put(p, "INTERVAL ");
    put_term(p, amount, !is_plain);
    put(p, expr->name[0] != '\0' ? " " : "");
    put(p, expr->name);
}

static void put_infix(const struct printer *p, const bergy_expr *expr)
{
    static const char *const words[] = {
        [BG_FORM_DISTINCT] = "IS DISTINCT FROM",
        [BG_FORM_LIKE] = "LIKE",
        [BG_FORM_ILIKE] = "ILIKE",
        [BG_FORM_IS_NULL] = "IS NULL",
        [BG_FORM_IN] = "IN ",
        [BG_FORM_BETWEEN] = "BETWEEN",
    };
    put_operand(p, expr, 0);
    put(p, " ");
    put(p, words[expr->form] != NULL ? words[expr->form] : expr->name);
    if (expr->form == BG_FORM_IN) {
        put_list(p, expr, 1);
        return;
    }
    for (size_t i = 1; i < expr->count; i++) {
        put(p, i == 1 ? " " : " AND ");
        put_operand(p, expr, i);
    }
}

static void put_form(const struct printer *p, const bergy_expr *expr)
{
    switch (expr->form) {
    case BG_FORM_COLUMN:
        put_column(p, expr);
        break;
    case BG_FORM_LITERAL:
        put_literal(p, expr->literals);
        break;
    case BG_FORM_NULL:
        put(p, "NULL");
        break;
    case BG_FORM_FUNCTION:
        if (p->speller != NULL && strcmp(expr->name, "now") == 0) {
            p->speller->spell(p->speller, expr, p->out);
        } else {
            put(p, expr->name);
            put_list(p, expr, 0);
        }
        break;
    case BG_FORM_MINUS:
        put(p, "-");
        put_term(p, expr->terms[0], expr->terms[0]->form != BG_FORM_COLUMN);
        break;
    case BG_FORM_CASE:
    case BG_FORM_CASE_OF:
        put_case(p, expr);
        break;
    case BG_FORM_CAST:
    case BG_FORM_TRY_CAST:
        put(p, expr->form == BG_FORM_CAST ? "CAST(" : "TRY_CAST(");
        put_expr(p, expr->terms[0]);
        bg_buf_printf(p->out, " AS %s)", expr->name);
        break;
    case BG_FORM_INTERVAL:
        put_interval(p, expr);
        break;
    default:
        put_infix(p, expr);
    }
}

static void put_chain(const struct printer *p, const bergy_expr *join)
{
    struct bg_buf terms = { 0 };
    bergy_status rc = bg_expr_chain(join, &terms, NULL);

    for (size_t i = 0; rc == BERGY_OK && i < BG_BUF_COUNT(&terms, bergy_expr *); i++) {
        const bergy_expr *term = BG_BUF_ITEMS(&terms, const bergy_expr *)[i];
        if (i > 0) {
            put(p, join->op == BG_AND ? " AND " : " OR ");
        }
        put_term(p, term, bg_expr_is(term, BG_AND) || bg_expr_is(term, BG_OR));
    }
    terms.failure = rc;
    bg_buf_dispose_into(&terms, p->out);
}

static void put_expr(const struct printer *p, const bergy_expr *expr)
{
    if (expr->is_not) {
        put(p, "NOT ");
        put_term(p, expr->terms[0], true);
    } else if (expr->op == BG_AND || expr->op == BG_OR) {
        put_chain(p, expr);
    } else if (expr->op == BG_TRUE || expr->op == BG_FALSE) {
        put(p, expr->op == BG_TRUE ? "TRUE" : "FALSE");
    } else if (expr->op == BG_COMPUTED) {
        put_form(p, expr);
    } else if (bg_op_is_spatial(expr->op)) {
        put_spatial_test(p, expr);
    } else {
        put_test(p, expr);
    }
}

bergy_status bg_expr_format_with(struct bg_buf *out, const bergy_expr *expr,
                                 struct bg_speller *speller, bergy_error *err)
{
    put_expr(&(struct printer){ out, speller }, expr);
    return bg_buf_status(out, err);
}

bergy_status bg_expr_format(struct bg_buf *out, const bergy_expr *expr, bergy_error *err)
{
    return bg_expr_format_with(out, expr, NULL, err);
}

bergy_status bergy_expr_to_text(const bergy_expr *expr, char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(expr), BG_OUT(out));
    struct bg_buf text = { 0 };
    *out = NULL;
    bergy_status rc = bg_expr_format(&text, expr, err);
    if (rc != BERGY_OK) {
        bg_buf_dispose(&text);
        return rc;
    }
    return bg_buf_finish_text(&text, out, err);
}
