/* The inside of a bergy_expr: a filter over column names and literals. */
#ifndef BG_TREE_H
#define BG_TREE_H

#include <stdatomic.h>

#include "expr/filter.h"
#include "expr/literal.h"

#define BG_MAX_FILTER_DEPTH 200
#define BG_MAX_FILTER_SIZE ((size_t)1 << 24) /* Tests and literals. */

/* One allocation holds a node, its array and its text. */
struct bergy_expr {
    atomic_size_t references;
    bergy_expr *next_unused; /* Chains nodes while they are freed. */
    /* The negation of its one term, which is no constant or negation. `op` then means nothing. */
    bool is_not;
    enum bg_op op;
    size_t depth, size; /* Against the limits. */
    size_t count;       /* Of terms, or of literals. */
    /* A term may be a join of the same kind, which makes growing a chain cheap: see below. */
    bergy_expr **terms;
    const char *column; /* Only in a test. */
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

/* Takes over `term`, also on failure. */
BG_NODISCARD bergy_status bg_terms_add(struct bg_terms *terms, bergy_expr *term, bergy_error *err);
BG_NODISCARD bergy_status bg_terms_join(const struct bg_terms *terms, enum bg_op op,
                                        bergy_expr **out, bergy_error *err);
void bg_terms_dispose(struct bg_terms *terms);

/* Appends what bergy_expr_to_text gives. */
BG_NODISCARD bergy_status bg_expr_format(struct bg_buf *out, const bergy_expr *expr,
                                         bergy_error *err);

#endif
