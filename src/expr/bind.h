/* From filters over names and literals to filters over field ids and typed values, and back. */
#ifndef BG_BIND_H
#define BG_BIND_H

#include "bergy/expr.h"
#include "expr/filter.h"
#include "schema/schema.h"

/* A NULL `expr` matches every row. The result borrows the schema's types, and nothing of `expr`. */
BG_NODISCARD bergy_status bg_expr_bind(const bergy_expr *expr, const bergy_schema *schema,
                                       bool ignore_case, struct bg_arena *arena,
                                       const struct bg_filter **out, bergy_error *err);

/* The same for a filter that removes rows: it refuses a naive timestamp beside a zoned column. */
BG_NODISCARD bergy_status bg_expr_bind_removal(const bergy_expr *expr, const bergy_schema *schema,
                                               bool ignore_case, struct bg_arena *arena,
                                               const struct bg_filter **out, bergy_error *err);

/* Makes an expression that binds to `filter` again. Fails if a field has no name of its own. */
BG_NODISCARD bergy_status bg_filter_unbind(const struct bg_filter *filter,
                                           const bergy_schema *schema, bergy_expr **out,
                                           bergy_error *err);

/* Appends the text of that expression. */
BG_NODISCARD bergy_status bg_filter_format(struct bg_buf *out, const struct bg_filter *filter,
                                           const bergy_schema *schema, bergy_error *err);

#endif
