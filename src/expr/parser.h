/* What the parsers of expressions and of clauses share: a place in the tokens, and small pieces. */
#ifndef BG_EXPR_PARSER_H
#define BG_EXPR_PARSER_H

#include "expr/token.h"
#include "expr/tree.h"

struct bg_expr_parser {
    struct bg_filter_text source;
    const struct bg_token *next; /* Never passes the last token, which is BG_TOKEN_END. */
    size_t depth;
    struct bg_buf scratch;
    bergy_error *err;
};

/* Reads a whole text into `out`, which it leaves alone after a failure. */
typedef bergy_status (*bg_grammar)(struct bg_expr_parser *p, void *out);

/* Runs a grammar with SQL's quoting, or else with PyIceberg's. Messages call the text `what`. */
BG_NODISCARD bergy_status bg_parse_text(const char *text, const char *what, bg_grammar grammar,
                                        void *out, bergy_error *err);

BG_INLINE bool bg_token_is_word(const struct bg_token *token, const char *word)
{
    return token->kind == BG_TOKEN_WORD && bg_str_is_fold(token->text, word);
}

BG_INLINE bool bg_token_is_symbol(const struct bg_token *token, const char *symbol)
{
    return token->kind == BG_TOKEN_SYMBOL && bg_str_is(token->text, symbol);
}

/* Whether the token is one of these words or symbols, which have spaces between them. */
bool bg_token_is_among(const struct bg_token *token, const char *choices);

/* Takes the next token if it is this word or symbol. */
bool bg_parser_accept(struct bg_expr_parser *p, const char *text);

/* Fails with `message` and the position of the next token. */
BG_NODISCARD static inline bergy_status bg_parser_fail(struct bg_expr_parser *p,
                                                       const char *message)
{
    return bg_fail_at(p->err, &p->source, p->next->text.data, message);
}

BG_NODISCARD static inline bergy_status bg_parser_expect(struct bg_expr_parser *p, const char *text,
                                                         const char *message)
{
    return bg_parser_accept(p, text) ? BERGY_OK : bg_parser_fail(p, message);
}

bool bg_starts_literal(const struct bg_token *token);

/* Reads the literal that starts at the next token. */
BG_NODISCARD bergy_status bg_parse_literal(struct bg_expr_parser *p, bergy_expr **out);

/* These read a column's dotted name, and a type's name, into `scratch`. */
BG_NODISCARD bergy_status bg_parse_name(struct bg_expr_parser *p);
BG_NODISCARD bergy_status bg_parse_type_name(struct bg_expr_parser *p);

#endif
