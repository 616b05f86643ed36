/* From tests over names and literals to filters over field ids and typed values, and back. */
#ifndef BG_BIND_H
#define BG_BIND_H

#include "bergy/expr.h"
#include "expr/filter.h"
#include "expr/literal.h"
#include "schema/schema.h"

struct bg_test_binder {
    bool is_never_null; /* The field, and each struct above it, is required. */
    bool removes_rows;  /* Refuse a naive timestamp beside a column with a zone. */
    struct bg_arena *arena;
    bergy_error *err;
};

/*
 * Gives the filter for the values of `field` that pass `test`, or that fail it if `negated`. It is
 * a leaf or a constant unless negated. The result borrows the field's type, and nothing of `test`.
 */
BG_NODISCARD bergy_status bg_test_bind(const struct bg_test_binder *b, const bergy_field *field,
                                       const bergy_expr *test, bool negated,
                                       const struct bg_filter **out);

/* Spells a value that is neither null nor NaN. The literal may borrow its bytes. */
BG_NODISCARD bergy_status bg_literal_of_value(const struct bg_type *type,
                                              const struct bg_value *value, struct bg_arena *arena,
                                              struct bg_literal *out, bergy_error *err);

/* Makes an expression that binds to `filter` again. Fails if a field has no name of its own. */
BG_NODISCARD bergy_status bg_filter_unbind(const struct bg_filter *filter,
                                           const bergy_schema *schema, bergy_expr **out,
                                           bergy_error *err);

/* Appends the text of that expression. */
BG_NODISCARD bergy_status bg_filter_format(struct bg_buf *out, const struct bg_filter *filter,
                                           const bergy_schema *schema, bergy_error *err);

#endif
