/* The inside of a bergy_expr: an expression over column names and literals. */
#ifndef BG_TREE_H
#define BG_TREE_H

#include <stdatomic.h>

#include "expr/filter.h"
#include "expr/literal.h"

#define BG_MAX_FILTER_DEPTH 200
#define BG_MAX_FILTER_SIZE ((size_t)1 << 24) /* Tests and literals. */

/* What a node is, if its `op` is BG_COMPUTED. */
enum bg_form {
    BG_FORM_NONE, /* A constant, a join, a negation, or a test of one column. */
    BG_FORM_COLUMN,
    BG_FORM_LITERAL,
    BG_FORM_NULL,
    /* The rest have terms. */
    BG_FORM_FUNCTION,
    BG_FORM_MINUS,
    BG_FORM_OPERATOR, /* `name` is one of + - * / // % and ||. */
    BG_FORM_CASE,     /* Pairs of WHEN and THEN, and last the ELSE. */
    BG_FORM_CASE_OF,  /* The same, after the value that each WHEN is compared with. */
    BG_FORM_CAST,     /* In this and the next, `name` is the type. */
    BG_FORM_TRY_CAST,
    BG_FORM_INTERVAL, /* `name` is the unit, or is empty if the term is text that has units. */
    /* These are conditions, with their subject first. */
    BG_FORM_COMPARISON, /* `name` is one of = != < <= > and >=. */
    BG_FORM_DISTINCT,
    BG_FORM_LIKE,
    BG_FORM_ILIKE,
    BG_FORM_IS_NULL,
    BG_FORM_IN,
    BG_FORM_BETWEEN
};

/* One allocation holds a node, its array and its text. */
struct bergy_expr {
    atomic_size_t references;
    bergy_expr *next_unused; /* Chains nodes while they are freed. */
    /* The negation of its one term, which is no constant or negation. `op` then means nothing. */
    bool is_not;
    enum bg_op op;
    enum bg_form form;
    /* The column was one word with no quotes. If no column has that name, it may be a value. */
    bool is_bare;
    const char *name;
    size_t depth, size; /* Against the limits. */
    size_t count;       /* Of terms, or of literals. */
    /* A term may be a join of the same kind, which makes growing a chain cheap: see below. */
    bergy_expr **terms;
    const char *column; /* Only in a test, and in BG_FORM_COLUMN. */
    const struct bg_literal *literals;
};

BG_INLINE bool bg_expr_is(const bergy_expr *expr, enum bg_op op)
{
    return !expr->is_not && expr->op == op;
}

/* Makes a test from checked literals, as many as `op` takes. Copies them and the name. */
BG_NODISCARD bergy_status bg_expr_test(struct bg_str column, enum bg_op op,
                                       const struct bg_literal *literals, size_t count,
                                       bergy_expr **out, bergy_error *err);

/* Makes a BG_FORM_COLUMN, or a BG_FORM_LITERAL from a checked literal. They copy the text. */
BG_NODISCARD bergy_status bg_expr_column(struct bg_str column, bergy_expr **out, bergy_error *err);
BG_NODISCARD bergy_status bg_expr_literal(const struct bg_literal *literal, bergy_expr **out,
                                          bergy_error *err);

/* Makes a node of any later form. It copies `name`, and retains `terms`. */
BG_NODISCARD bergy_status bg_expr_form(enum bg_form form, struct bg_str name,
                                       bergy_expr *const *terms, size_t count, bergy_expr **out,
                                       bergy_error *err);

/* Makes the BG_AND or BG_OR of `terms`, which it retains. */
BG_NODISCARD bergy_status bg_expr_join(enum bg_op op, bergy_expr *const *terms, size_t count,
                                       bergy_expr **out, bergy_error *err);

/*
 * Appends the terms of a whole chain, in order, as borrowed `const bergy_expr *`. Only code that
 * walks joins this way is kept within BG_MAX_FILTER_DEPTH.
 */
BG_NODISCARD bergy_status bg_expr_chain(const bergy_expr *join, struct bg_buf *terms,
                                        bergy_error *err);

/* Owned terms that are being gathered for a join. A zeroed list is empty. */
struct bg_terms {
    struct bg_buf items;
};

BG_INLINE bergy_expr **bg_terms_items(const struct bg_terms *terms)
{
    return BG_BUF_ITEMS(&terms->items, bergy_expr *);
}

BG_INLINE size_t bg_terms_count(const struct bg_terms *terms)
{
    return BG_BUF_COUNT(&terms->items, bergy_expr *);
}

/* Takes over `term`, also on failure. */
BG_NODISCARD bergy_status bg_terms_add(struct bg_terms *terms, bergy_expr *term, bergy_error *err);
BG_NODISCARD bergy_status bg_terms_join(const struct bg_terms *terms, enum bg_op op,
                                        bergy_expr **out, bergy_error *err);
void bg_terms_dispose(struct bg_terms *terms);

/* Appends what bergy_expr_to_text gives. */
BG_NODISCARD bergy_status bg_expr_format(struct bg_buf *out, const bergy_expr *expr,
                                         bergy_error *err);

/* Writes the columns of an expression, and its calls of now(), in place of their own text. */
struct bg_speller {
    void (*spell)(struct bg_speller *speller, const bergy_expr *expr, struct bg_buf *out);
};

BG_NODISCARD bergy_status bg_expr_format_with(struct bg_buf *out, const bergy_expr *expr,
                                              struct bg_speller *speller, bergy_error *err);

/* Appends a dotted name, quoting each part that could be read as anything else. */
void bg_format_column(struct bg_buf *out, const char *name);

#endif
