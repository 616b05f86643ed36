/* The pieces of the syntax that hold no expression: literals, and names of columns and types. */
#include "expr/parser.h"

bool bg_token_is_among(const struct bg_token *token, const char *choices)
{
    return (token->kind == BG_TOKEN_WORD || token->kind == BG_TOKEN_SYMBOL) &&
           bg_has_word(choices, token->text);
}

bool bg_parser_accept(struct bg_expr_parser *p, const char *text)
{
    bool found = bg_token_is_word(p->next, text) || bg_token_is_symbol(p->next, text);
    p->next += found;
    return found;
}

static bool is_number(const struct bg_token *token)
{
    return token->kind == BG_TOKEN_NUMBER ||
           (token->kind == BG_TOKEN_WORD && bg_number_length(token->text) == token->text.len &&
            !bg_token_is_symbol(token + 1, "."));
}

/* A sign is part of the number that it touches, except that a cast binds tighter. */
static bool is_signed_number(const struct bg_token *token)
{
    return (bg_token_is_symbol(token, "-") || bg_token_is_symbol(token, "+")) &&
           is_number(token + 1) && token[1].text.data == token->text.data + 1 &&
           !bg_token_is_symbol(token + 2, "::");
}

/* Returns how many tokens the literal at `token` has, or 0 if none starts there. */
static size_t find_literal(const struct bg_token *token, enum bg_literal_kind *kind)
{
    *kind = BG_LITERAL_NUMBER;
    if (token->kind == BG_TOKEN_STRING || token->kind == BG_TOKEN_BYTES) {
        *kind = token->kind == BG_TOKEN_STRING ? BG_LITERAL_STRING : BG_LITERAL_BYTES;
        return 1;
    }
    if (is_number(token) || token->kind != BG_TOKEN_WORD) {
        return is_signed_number(token) ? 2 : is_number(token);
    }
    if (token[1].kind != BG_TOKEN_STRING) {
        *kind = BG_LITERAL_BOOL;
        return bg_token_is_among(token, "true false") && !bg_token_is_symbol(token + 1, ".");
    }
    if (bg_token_is_among(token, "date time")) {
        *kind = bg_token_is_word(token, "date") ? BG_LITERAL_DATE : BG_LITERAL_TIME;
        return 2;
    }
    *kind = BG_LITERAL_TIMESTAMP;
    return bg_token_is_among(token, "timestamp timestamptz") ? 2 : 0;
}

bool bg_starts_literal(const struct bg_token *token)
{
    enum bg_literal_kind kind;
    return find_literal(token, &kind) > 0;
}

bergy_status bg_parse_literal(struct bg_expr_parser *p, bergy_expr **out)
{
    const struct bg_token *first = p->next;
    struct bg_literal literal = { .is_zoned = bg_token_is_word(first, "timestamptz") };
    size_t tokens = find_literal(first, &literal.kind);
    bergy_status rc;

    if (tokens == 0) {
        return bg_parser_fail(p, "expected a value, such as 5 or 'text'");
    }
    const struct bg_token *last = first + tokens - 1;
    p->next += tokens;
    if (literal.kind == BG_LITERAL_BOOL) {
        literal.text = bg_str_c(bg_token_is_word(first, "true") ? "TRUE" : "FALSE");
    } else if (literal.kind == BG_LITERAL_NUMBER) {
        literal.text = bg_str_of(first->text.data, last->text.len + tokens - 1);
    } else {
        p->scratch.len = 0;
        BG_TRY(bg_token_decode(&p->source, last, &p->scratch, p->err));
        literal.text = bg_buf_view(&p->scratch);
    }
    if (bg_literal_check(&literal, p->err) != BERGY_OK) {
        bg_error_locate(p->err, &p->source, last->text.data);
        return BERGY_INVALID;
    }
    BG_TRY(bg_expr_literal(&literal, out, p->err));
done:
    return rc;
}

bergy_status bg_parse_name(struct bg_expr_parser *p)
{
    bergy_status rc;

    p->scratch.len = 0;
    for (;;) {
        if (p->next->kind != BG_TOKEN_WORD && p->next->kind != BG_TOKEN_QUOTED_NAME) {
            return bg_parser_fail(p, "expected a column's name");
        }
        BG_TRY(bg_token_decode(&p->source, p->next++, &p->scratch, p->err));
        if (!bg_parser_accept(p, ".")) {
            break;
        }
        bg_buf_append_byte(&p->scratch, '.');
    }
done:
    return rc;
}

static void take_tokens(struct bg_expr_parser *p, size_t count, const char *before_each)
{
    for (; count > 0; count--, p->next++) {
        bg_buf_append_text(&p->scratch, before_each);
        bg_buf_append_str(&p->scratch, p->next->text);
    }
}

bergy_status bg_parse_type_name(struct bg_expr_parser *p)
{
    p->scratch.len = 0;
    if (p->next->kind != BG_TOKEN_WORD) {
        return bg_parser_fail(p, "expected a type, such as long or decimal(9, 2)");
    }
    take_tokens(p, 1, "");
    take_tokens(p, bg_token_is_among(p->next, "precision varying"), " ");
    if (bg_token_is_symbol(p->next, "(")) {
        do {
            take_tokens(p, 1, "");
            if (p->next->kind != BG_TOKEN_NUMBER) {
                return bg_parser_fail(p, "expected a number");
            }
            take_tokens(p, 1, "");
        } while (bg_token_is_symbol(p->next, ","));
        if (!bg_token_is_symbol(p->next, ")")) {
            return bg_parser_fail(p, "expected a closing parenthesis");
        }
        take_tokens(p, 1, "");
    }
    if (bg_token_is_among(p->next, "with without") && bg_token_is_word(p->next + 1, "time") &&
        bg_token_is_word(p->next + 2, "zone")) {
        take_tokens(p, 3, " ");
    }
    return bg_buf_status(&p->scratch, p->err);
}

static bergy_status run(struct bg_filter_text source, bg_grammar grammar, void *out,
                        bergy_error *err)
{
    struct bg_expr_parser p = { .source = source, .err = err };
    struct bg_buf tokens = { 0 };
    bergy_status rc;

    BG_TRY(bg_tokenize(&source, &tokens, err));
    p.next = BG_BUF_ITEMS(&tokens, struct bg_token);
    BG_TRY(grammar(&p, out));
done:
    bg_buf_dispose(&tokens);
    bg_buf_dispose(&p.scratch);
    return rc;
}

bergy_status bg_parse_text(const char *text, const char *what, bg_grammar grammar, void *out,
                           bergy_error *err)
{
    /*
     * SQL's quoting is tried before PyIceberg's. So a backslash in a value whose quotes were
     * doubled cannot end the string early.
     */
    struct bg_filter_text source = { bg_str_c(text), false, what };
    bergy_status rc = run(source, grammar, out, err);
    if (rc != BERGY_INVALID || strstr(text, "\\'") == NULL) {
        return rc;
    }
    bergy_error second;
    source.pyiceberg_quoting = true;
    bergy_status retried = run(source, grammar, out, &second);
    if (retried == BERGY_OK || retried == BERGY_INVALID) {
        return retried;
    }
    return bg_error_copy(err, &second);
}
