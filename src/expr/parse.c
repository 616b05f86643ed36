/*
 * The syntax of expressions, by recursive descent; docs/expressions.md describes it. As in
 * PyIceberg no word is reserved: a column may be called `not` or `case`, and the tokens after it
 * tell. After a failure, a function may leave something in `*out` for its caller to release.
 */
#include "expr/parse.h"

#include "base/arguments.h"
#include "expr/condition.h"
#include "expr/spatial.h"

typedef bergy_status (*rule)(struct bg_expr_parser *p, bergy_expr **out);

static bergy_status parse_into(struct bg_expr_parser *p, rule parse, struct bg_terms *terms)
{
    bergy_expr *term = NULL;
    bergy_status rc = parse(p, &term);
    if (rc != BERGY_OK) {
        bergy_expr_release(term);
        return rc;
    }
    return bg_terms_add(terms, term, p->err);
}

static bergy_status make(struct bg_expr_parser *p, enum bg_form form, struct bg_str name,
                         const struct bg_terms *terms, bergy_expr **out)
{
    return bg_expr_form(form, name, bg_terms_items(terms), bg_terms_count(terms), out, p->err);
}

/* Replaces `*expr` by a node that has it as its one term. */
static bergy_status wrap(struct bg_expr_parser *p, enum bg_form form, struct bg_str name,
                         bergy_expr **expr)
{
    bergy_expr *term = *expr;
    bergy_status rc = bg_expr_form(form, name, &term, 1, expr, p->err);
    bergy_expr_release(term);
    return rc;
}

static bergy_status make_null(struct bg_expr_parser *p, bergy_expr **out)
{
    return bg_expr_form(BG_FORM_NULL, bg_str_c(""), NULL, 0, out, p->err);
}

static bergy_status expect_closing(struct bg_expr_parser *p)
{
    return bg_parser_expect(p, ")", "expected an operator or a closing parenthesis");
}

/* What follows an opening parenthesis, up to and with the closing one. */
static bergy_status parse_list(struct bg_expr_parser *p, rule parse, struct bg_terms *terms)
{
    bergy_status rc = BERGY_OK;
    if (!bg_parser_accept(p, ")")) {
        do {
            BG_TRY(parse_into(p, parse, terms));
        } while (bg_parser_accept(p, ","));
        BG_TRY(bg_parser_expect(p, ")", "expected a comma or a closing parenthesis"));
    }
done:
    return rc;
}

static bergy_status parse_column(struct bg_expr_parser *p, bergy_expr **out)
{
    const struct bg_token *first = p->next;
    bergy_status rc;

    BG_TRY(bg_parse_name(p));
    BG_TRY(bg_expr_column(bg_buf_view(&p->scratch), out, p->err));
    (*out)->is_bare = first->kind == BG_TOKEN_WORD && p->next == first + 1;
done:
    return rc;
}

static bergy_status expect_in_call(struct bg_expr_parser *p, const char *symbol,
                                   const struct bg_spatial_function *function)
{
    if (bg_parser_accept(p, symbol)) {
        return BERGY_OK;
    }
    bg_error_set(p->err, BERGY_INVALID, "%s takes %s", function->name, function->arguments);
    bg_error_locate(p->err, &p->source, p->next->text.data);
    return BERGY_INVALID;
}

/* `st_dwithin(geom, 'POINT (1 2)', 5)` */
static bergy_status parse_spatial_test(struct bg_expr_parser *p, enum bg_op op, bergy_expr **out)
{
    const struct bg_spatial_function *function = bg_spatial_function(op);
    struct bg_condition condition = { .op = op };
    bergy_status rc;

    BG_TRY(parse_into(p, parse_column, &condition.operands));
    for (size_t i = 0; i < function->literal_count; i++) {
        BG_TRY(expect_in_call(p, ",", function));
        BG_TRY(parse_into(p, bg_parse_literal, &condition.operands));
    }
    BG_TRY(expect_in_call(p, ")", function));
    BG_TRY(bg_condition_make(p, &condition, out));
done:
    bg_terms_dispose(&condition.operands);
    return rc;
}

static bergy_status parse_cast(struct bg_expr_parser *p, enum bg_form form, bergy_expr **out)
{
    bergy_status rc;

    BG_TRY(bg_parse_value(p, out));
    BG_TRY(bg_parser_expect(p, "as", "expected AS and a type"));
    BG_TRY(bg_parse_type_name(p));
    BG_TRY(wrap(p, form, bg_buf_view(&p->scratch), out));
    BG_TRY(bg_parser_expect(p, ")", "expected a closing parenthesis"));
done:
    return rc;
}

static bergy_status parse_part_name(struct bg_expr_parser *p, bergy_expr **out)
{
    if (p->next->kind != BG_TOKEN_WORD || !bg_token_is_word(p->next + 1, "from")) {
        return bg_starts_literal(p->next) ? bg_parse_literal(p, out)
                                          : bg_parser_fail(p, "expected a part, such as YEAR");
    }
    struct bg_literal name = { .kind = BG_LITERAL_STRING, .text = p->next++->text };
    bergy_status rc = bg_literal_check(&name, p->err);
    return rc == BERGY_OK ? bg_expr_literal(&name, out, p->err) : rc;
}

/* `extract(year FROM x)` is `date_part('year', x)`. */
static bergy_status parse_extract(struct bg_expr_parser *p, bergy_expr **out)
{
    struct bg_terms terms = { 0 };
    bergy_status rc;

    BG_TRY(parse_into(p, parse_part_name, &terms));
    BG_TRY(bg_parser_expect(p, "from", "expected FROM"));
    BG_TRY(parse_into(p, bg_parse_value, &terms));
    BG_TRY(expect_closing(p));
    BG_TRY(make(p, BG_FORM_FUNCTION, bg_str_c("date_part"), &terms, out));
done:
    bg_terms_dispose(&terms);
    return rc;
}

static bergy_status parse_function(struct bg_expr_parser *p, struct bg_str name, bergy_expr **out)
{
    struct bg_terms terms = { 0 };
    bergy_status rc;

    BG_TRY(parse_list(p, bg_parse_value, &terms));
    p->scratch.len = 0;
    for (size_t i = 0; i < name.len; i++) {
        bg_buf_append_byte(&p->scratch, (uint8_t)bg_to_lower(name.data[i]));
    }
    BG_TRY(bg_buf_status(&p->scratch, p->err));
    BG_TRY(make(p, BG_FORM_FUNCTION, bg_buf_view(&p->scratch), &terms, out));
done:
    bg_terms_dispose(&terms);
    return rc;
}

static bergy_status parse_call(struct bg_expr_parser *p, bergy_expr **out)
{
    const struct bg_token *name = p->next;
    if (!bg_is_plain_name(name->text)) {
        return bg_parser_fail(p, "expected a value, such as 5 or 'text'");
    }
    p->next += 2;
    for (enum bg_op op = BG_BBOX_INTERSECTS; op <= BG_ST_DWITHIN; op++) {
        if (bg_token_is_word(name, bg_spatial_function(op)->name)) {
            return parse_spatial_test(p, op, out);
        }
    }
    if (bg_token_is_among(name, "cast try_cast")) {
        return parse_cast(p, bg_token_is_word(name, "cast") ? BG_FORM_CAST : BG_FORM_TRY_CAST, out);
    }
    return bg_token_is_word(name, "extract") ? parse_extract(p, out)
                                             : parse_function(p, name->text, out);
}

static bool starts_case(const struct bg_token *token)
{
    const struct bg_token *next = token + 1;
    if (!bg_token_is_word(token, "case") || next->kind == BG_TOKEN_END) {
        return false;
    }
    return next->kind == BG_TOKEN_SYMBOL
               ? bg_token_is_symbol(next, "(")
               : !bg_token_is_among(next,
                                    "and as between else end ilike in is like not or starts then");
}

static bergy_status parse_case(struct bg_expr_parser *p, bergy_expr **out)
{
    struct bg_terms terms = { 0 };
    bool has_subject = !bg_token_is_word(++p->next, "when");
    bergy_status rc;

    BG_TRY(has_subject ? parse_into(p, bg_parse_value, &terms) : BERGY_OK);
    BG_TRY(bg_parser_expect(p, "when", "expected WHEN"));
    do {
        BG_TRY(parse_into(p, bg_parse_value, &terms));
        BG_TRY(bg_parser_expect(p, "then", "expected THEN"));
        BG_TRY(parse_into(p, bg_parse_value, &terms));
    } while (bg_parser_accept(p, "when"));
    BG_TRY(parse_into(p, bg_parser_accept(p, "else") ? bg_parse_value : make_null, &terms));
    BG_TRY(bg_parser_expect(p, "end", "expected the END of CASE"));
    BG_TRY(make(p, has_subject ? BG_FORM_CASE_OF : BG_FORM_CASE, bg_str_c(""), &terms, out));
done:
    bg_terms_dispose(&terms);
    return rc;
}

static bergy_status parse_group(struct bg_expr_parser *p, bergy_expr **out)
{
    p->next++;
    bergy_status rc = bg_parse_value(p, out);
    return rc == BERGY_OK ? expect_closing(p) : rc;
}

static bool starts_interval(const struct bg_token *token)
{
    return bg_token_is_word(token, "interval") &&
           (token[1].kind == BG_TOKEN_NUMBER || token[1].kind == BG_TOKEN_STRING ||
            bg_token_is_symbol(token + 1, "("));
}

/* `INTERVAL 7 day`, `INTERVAL (n + 1) day` or `INTERVAL '1 day 2 hours'` */
static bergy_status parse_interval(struct bg_expr_parser *p, bergy_expr **out)
{
    bool is_text = (++p->next)->kind == BG_TOKEN_STRING;
    struct bg_str unit = bg_str_c("");
    bergy_status rc;

    BG_TRY(bg_token_is_symbol(p->next, "(") ? parse_group(p, out) : bg_parse_literal(p, out));
    if (bg_token_is_among(p->next, BG_INTERVAL_UNITS)) {
        unit = p->next++->text;
    } else if (!is_text) {
        return bg_parser_fail(p, "expected a unit, such as DAY or HOUR");
    }
    BG_TRY(wrap(p, BG_FORM_INTERVAL, unit, out));
done:
    return rc;
}

static bergy_status parse_primary(struct bg_expr_parser *p, bergy_expr **out)
{
    const struct bg_token *token = p->next;
    if (bg_token_is_symbol(token, "(")) {
        return parse_group(p, out);
    }
    if (token->kind == BG_TOKEN_QUOTED_NAME) {
        return parse_column(p, out);
    }
    if (token->kind != BG_TOKEN_WORD || bg_starts_literal(token)) {
        return bg_parse_literal(p, out);
    }
    if (starts_case(token)) {
        return parse_case(p, out);
    }
    if (starts_interval(token)) {
        return parse_interval(p, out);
    }
    if (bg_token_is_symbol(token + 1, "(")) {
        return parse_call(p, out);
    }
    bool is_null = !bg_token_is_symbol(token + 1, ".") && bg_parser_accept(p, "null");
    return is_null ? make_null(p, out) : parse_column(p, out);
}

/* `-x::int` */
static bergy_status parse_unary(struct bg_expr_parser *p, bergy_expr **out)
{
    size_t minus_signs = 0;
    bergy_status rc;

    for (; (bg_token_is_symbol(p->next, "-") || bg_token_is_symbol(p->next, "+")) &&
           !bg_starts_literal(p->next);
         p->next++) {
        minus_signs += bg_token_is_symbol(p->next, "-");
    }
    BG_TRY(parse_primary(p, out));
    while (bg_parser_accept(p, "::")) {
        BG_TRY(bg_parse_type_name(p));
        BG_TRY(wrap(p, BG_FORM_CAST, bg_buf_view(&p->scratch), out));
    }
    for (; minus_signs > 0; minus_signs--) {
        BG_TRY(wrap(p, BG_FORM_MINUS, bg_str_c(""), out));
    }
done:
    return rc;
}

/* How tightly an operator binds, or 0 for any other token. */
static int precedence(const struct bg_token *token)
{
    switch (token->kind == BG_TOKEN_SYMBOL ? token->text.data[0] : 0) {
    case '|':
        return 1;
    case '+':
    case '-':
        return 2;
    case '*':
    case '/':
    case '%':
        return 3;
    default:
        return 0;
    }
}

/* Operands joined, from the left, by the operators that bind tighter than `level`. */
static bergy_status parse_operators(struct bg_expr_parser *p, int level, bergy_expr **out)
{
    bergy_status rc = parse_unary(p, out);
    while (rc == BERGY_OK && precedence(p->next) > level) {
        const struct bg_token *symbol = p->next++;
        bergy_expr *pair[2] = { *out, NULL };
        *out = NULL;
        rc = parse_operators(p, precedence(symbol), &pair[1]);
        rc = rc == BERGY_OK ? bg_expr_form(BG_FORM_OPERATOR, symbol->text, pair, 2, out, p->err)
                            : rc;
        bergy_expr_release(pair[0]);
        bergy_expr_release(pair[1]);
    }
    return rc;
}

static bergy_status parse_operand(struct bg_expr_parser *p, bergy_expr **out)
{
    return parse_operators(p, 0, out);
}

/* The word that was read since `first`, if that was all. */
static const struct bg_token *lone_word(const struct bg_expr_parser *p,
                                        const struct bg_token *first)
{
    return first->kind == BG_TOKEN_WORD && p->next == first + 1 ? first : NULL;
}

/* Whoever writes `x = NULL` or `x = NaN` wants rows, and would get none. */
static bergy_status refuse_futile(struct bg_expr_parser *p, const struct bg_token *word)
{
    if (word == NULL || !bg_token_is_among(word, "null nan")) {
        return BERGY_OK;
    }
    p->next = word;
    return bg_parser_fail(p, bg_token_is_word(word, "null")
                                 ? "nothing compares with NULL; use IS NULL or IS NOT NULL"
                                 : "nothing compares with NaN; use IS NAN or IS NOT NAN");
}

static bergy_status parse_compared(struct bg_expr_parser *p, struct bg_condition *c)
{
    const struct bg_token *first = p->next;
    bool is_of_column = bg_terms_items(&c->operands)[0]->form == BG_FORM_COLUMN;
    bergy_status rc = parse_into(p, parse_operand, &c->operands);
    c->form = BG_FORM_COMPARISON;
    c->words[1] = lone_word(p, first);
    return rc == BERGY_OK && is_of_column ? refuse_futile(p, c->words[1]) : rc;
}

static bergy_status parse_member(struct bg_expr_parser *p, bergy_expr **out)
{
    const struct bg_token *first = p->next;
    /* A list of literals may be very long, so they take the short way. */
    if ((first->kind == BG_TOKEN_NUMBER || first->kind == BG_TOKEN_STRING) &&
        bg_token_is_symbol(first + 1, ",")) {
        return bg_parse_literal(p, out);
    }
    bool is_nan = bg_token_is_word(first, "nan") && bg_token_is_among(first + 1, ", )");
    return is_nan ? refuse_futile(p, first) : bg_parse_value(p, out);
}

static bergy_status parse_is(struct bg_expr_parser *p, struct bg_condition *c)
{
    c->is_negated = bg_parser_accept(p, "not");
    if (bg_token_is_among(p->next, "null nan")) {
        c->op = bg_token_is_word(p->next++, "null") ? BG_IS_NULL : BG_IS_NAN;
        c->form = c->op == BG_IS_NULL ? BG_FORM_IS_NULL : BG_FORM_NONE;
        return BERGY_OK;
    }
    c->form = BG_FORM_DISTINCT;
    if (bg_token_is_among(p->next, "true false")) {
        c->is_negated = !c->is_negated;
        return parse_into(p, bg_parse_literal, &c->operands);
    }
    if (!bg_parser_accept(p, "distinct") || !bg_parser_accept(p, "from")) {
        return bg_parser_fail(p, "expected NULL, NAN, TRUE, FALSE or DISTINCT FROM");
    }
    return parse_into(p, parse_operand, &c->operands);
}

/* What follows the subject of a condition. */
static bergy_status parse_relation(struct bg_expr_parser *p, struct bg_condition *c)
{
    bergy_status rc;

    if (bg_find_comparison(p->next->text, &c->op)) {
        p->next++;
        return parse_compared(p, c);
    }
    if (bg_parser_accept(p, "is")) {
        return parse_is(p, c);
    }
    c->is_negated = bg_parser_accept(p, "not");
    if (bg_parser_accept(p, "in")) {
        c->form = BG_FORM_IN;
        c->op = BG_IN;
        BG_TRY(bg_parser_expect(p, "(", "expected a list in parentheses"));
        return parse_list(p, parse_member, &c->operands);
    }
    if (bg_parser_accept(p, "between")) {
        c->form = BG_FORM_BETWEEN;
        BG_TRY(parse_into(p, parse_operand, &c->operands));
        BG_TRY(bg_parser_expect(p, "and", "expected the AND of BETWEEN"));
    } else if (bg_parser_accept(p, "starts")) {
        c->op = BG_STARTS_WITH;
        BG_TRY(bg_parser_expect(p, "with", "expected WITH"));
    } else if (bg_token_is_among(p->next, "like ilike")) {
        c->form = bg_token_is_word(p->next++, "like") ? BG_FORM_LIKE : BG_FORM_ILIKE;
    } else {
        return bg_parser_fail(p, "expected IN, BETWEEN, LIKE, ILIKE or STARTS WITH");
    }
    BG_TRY(parse_into(p, parse_operand, &c->operands));
done:
    return rc;
}

/* Replaces `*subject` by the condition on it that follows. */
static bergy_status parse_condition_on(struct bg_expr_parser *p, const struct bg_token *word,
                                       bergy_expr **subject)
{
    struct bg_condition condition = { .words = { word } };
    bergy_status rc;

    BG_TRY(bg_as_value(subject, p->err));
    rc = bg_terms_add(&condition.operands, *subject, p->err);
    *subject = NULL;
    BG_TRY(rc);
    BG_TRY(parse_relation(p, &condition));
    BG_TRY(bg_condition_make(p, &condition, subject));
done:
    bg_terms_dispose(&condition.operands);
    return rc;
}

static bool is_comparison(const struct bg_token *token)
{
    enum bg_op op;
    return token->kind == BG_TOKEN_SYMBOL && bg_find_comparison(token->text, &op);
}

static bergy_status parse_predicate(struct bg_expr_parser *p, bergy_expr **out)
{
    const struct bg_token *first = p->next;
    bergy_status rc;

    BG_TRY(parse_operand(p, out));
    const struct bg_token *word = lone_word(p, first);
    if (is_comparison(p->next) ||
        bg_token_is_among(p->next, "is not in between like ilike starts")) {
        do {
            BG_TRY(parse_condition_on(p, word, out));
            word = NULL;
        } while (bg_token_is_word(p->next, "is"));
    } else if (word != NULL && (*out)->form == BG_FORM_COLUMN && !bg_is_plain_name(word->text)) {
        p->next = word;
        rc = bg_parser_fail(p, "expected a condition or a value");
    }
done:
    return rc;
}

/* Whether `token` and those after it can only go on from a column's name. */
static bool follows_column(const struct bg_token *token)
{
    if (bg_token_is_word(token, "is")) {
        return bg_token_is_among(token + 1 + bg_token_is_word(token + 1, "not"), "null nan");
    }
    if (bg_token_is_among(token, "like between")) {
        return bg_starts_literal(token + 1);
    }
    return is_comparison(token) || bg_token_is_symbol(token, ".") ||
           (bg_token_is_word(token, "in") && bg_token_is_symbol(token + 1, "("));
}

static bergy_status parse_negation(struct bg_expr_parser *p, bergy_expr **out)
{
    size_t count = 0;
    bergy_status rc;

    for (; bg_token_is_word(p->next, "not") && !follows_column(p->next + 1); p->next++) {
        count++;
    }
    BG_TRY(parse_predicate(p, out));
    BG_TRY(count > 0 ? bg_as_condition(out, p->err) : BERGY_OK);
    BG_TRY(count % 2 == 1 ? bg_negate(out, p->err) : BERGY_OK);
done:
    return rc;
}

static bergy_status parse_chain(struct bg_expr_parser *p, enum bg_op op, rule parse,
                                bergy_expr **out)
{
    const char *word = op == BG_OR ? "or" : "and";
    struct bg_terms terms = { 0 };
    bergy_status rc = parse(p, out);

    if (rc != BERGY_OK || !bg_token_is_word(p->next, word)) {
        return rc;
    }
    rc = bg_terms_add(&terms, *out, p->err);
    *out = NULL;
    BG_TRY(rc);
    while (bg_parser_accept(p, word)) {
        BG_TRY(parse_into(p, parse, &terms));
    }
    for (size_t i = 0; i < bg_terms_count(&terms); i++) {
        BG_TRY(bg_as_condition(&bg_terms_items(&terms)[i], p->err));
    }
    BG_TRY(bg_terms_join(&terms, op, out, p->err));
done:
    bg_terms_dispose(&terms);
    return rc;
}

static bergy_status parse_conjunction(struct bg_expr_parser *p, bergy_expr **out)
{
    return parse_chain(p, BG_AND, parse_negation, out);
}

/* Every way into a deeper level passes through here. */
bergy_status bg_parse_value(struct bg_expr_parser *p, bergy_expr **out)
{
    if (p->depth > BG_MAX_FILTER_DEPTH) {
        bg_error_set(p->err, BERGY_LIMIT, "parentheses nest more than %d deep",
                     BG_MAX_FILTER_DEPTH);
        bg_error_locate(p->err, &p->source, p->next->text.data);
        return BERGY_LIMIT;
    }
    p->depth++;
    bergy_status rc = parse_chain(p, BG_OR, parse_conjunction, out);
    p->depth--;
    return rc == BERGY_OK ? bg_as_value(out, p->err) : rc;
}

bergy_status bg_parse_condition(struct bg_expr_parser *p, bergy_expr **out)
{
    if (p->next->kind == BG_TOKEN_END) {
        return bg_parser_fail(p, "expected a column's name, or another start of a condition");
    }
    bergy_status rc = bg_parse_value(p, out);
    return rc == BERGY_OK ? bg_as_condition(out, p->err) : rc;
}

static bergy_status parse_whole(struct bg_expr_parser *p, rule parse, bergy_expr **out)
{
    bergy_expr *expr = NULL;
    bergy_status rc;

    BG_TRY(parse(p, &expr));
    if (p->next->kind != BG_TOKEN_END) {
        BG_TRY(bg_parser_fail(p, "expected an operator, AND, OR or the end"));
    }
    *out = bergy_expr_retain(expr);
done:
    bergy_expr_release(expr);
    return rc;
}

static bergy_status whole_condition(struct bg_expr_parser *p, void *out)
{
    return parse_whole(p, bg_parse_condition, out);
}

static bergy_status whole_value(struct bg_expr_parser *p, void *out)
{
    return parse_whole(p, bg_parse_value, out);
}

bergy_status bergy_expr_parse(const char *text, bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(text), BG_OUT(out));
    *out = NULL;
    return bg_parse_text(text, "filter", whole_condition, (void *)out, err);
}

bergy_status bergy_expr_parse_value(const char *text, bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(text), BG_OUT(out));
    *out = NULL;
    return bg_parse_text(text, "expression", whole_value, (void *)out, err);
}
