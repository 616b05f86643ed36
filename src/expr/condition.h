/*
 * Making the conditions that the parser has read. One that compares a column with literals becomes
 * a test of that column, which can prune. Any other becomes a computed node.
 */
#ifndef BG_EXPR_CONDITION_H
#define BG_EXPR_CONDITION_H

#include "expr/parser.h"

struct bg_condition {
    /* One of the forms that are conditions, or BG_FORM_NONE for a test that has no such form. */
    enum bg_form form;
    enum bg_op op; /* The test that it is, where one fits. */
    bool is_negated;
    struct bg_terms operands; /* The subject first. */
    /* For each of the first two: its token if it was one word, which may then name a column. */
    const struct bg_token *words[2];
};

/* Whether the token is a comparison's symbol, and which. */
bool bg_find_comparison(struct bg_str symbol, enum bg_op *op);

BG_NODISCARD bergy_status bg_condition_make(struct bg_expr_parser *p,
                                            const struct bg_condition *condition, bergy_expr **out);

/* These replace `*expr`, which stays the caller's to release after a failure. */

BG_NODISCARD bergy_status bg_negate(bergy_expr **expr, bergy_error *err);

/* Where a condition is wanted, a column `x` means `x = TRUE`, and TRUE or FALSE is a constant. */
BG_NODISCARD bergy_status bg_as_condition(bergy_expr **expr, bergy_error *err);

/* Where a value is wanted, such a constant is a literal. */
BG_NODISCARD bergy_status bg_as_value(bergy_expr **expr, bergy_error *err);

/* Appends the text up to the first % of a LIKE pattern, and returns what follows, with that %. */
struct bg_str bg_like_take_text(struct bg_str pattern, struct bg_buf *text);

#endif
