/*
 * Expressions that give values, bound to the columns of one or two relations and evaluated a column
 * at a time. They mean what they do in DuckDB; docs/expressions.md lists the differences.
 */
#ifndef BG_COMPUTE_COMPUTE_H
#define BG_COMPUTE_COMPUTE_H

#include "bergy/expr.h"
#include "column/column.h"
#include "expr/filter.h"
#include "schema/schema.h"

/* Where a name can lead. A filter and an UPDATE have only the first. */
enum bg_relation {
    BG_TABLE,
    BG_INPUT,
    BG_RELATION_COUNT
};

struct bg_names {
    /* NULL for a relation that the expression cannot see. Field ids are unique within each. */
    const bergy_schema *schemas[BG_RELATION_COUNT];
    /* What may stand before a column's name, as `t` in `t.id`. Each may be NULL. */
    const char *aliases[BG_RELATION_COUNT];
    bool ignore_case;
    int64_t now_us; /* What now() gives. */
    /*
     * The type of `_partition`. With it the table's metadata columns have names too, and with NULL
     * they have none; bg_table_names sets it. The type unknown lets any field of it pass a check.
     */
    const struct bg_type *partition_type;
};

/* The names of one schema's own columns, at the present time. */
struct bg_names bg_names_of(const bergy_schema *schema, bool ignore_case);

/* A bound expression. It lives in an arena, borrows the schemas' types, and threads may share it.
 */
struct bg_formula;

/*
 * With a `target`, the value is converted to that type as an SQL assignment does, and the columns
 * that it gives have exactly that type. With NULL, it has a type of its own.
 */
BG_NODISCARD bergy_status bg_formula_bind(const bergy_expr *expr, const struct bg_names *names,
                                          const struct bg_type *target, struct bg_arena *arena,
                                          const struct bg_formula **out, bergy_error *err);

/* Binds a condition, which must be a boolean. */
BG_NODISCARD bergy_status bg_formula_bind_condition(const bergy_expr *expr,
                                                    const struct bg_names *names,
                                                    struct bg_arena *arena,
                                                    const struct bg_formula **out,
                                                    bergy_error *err);

/* Binds a condition on the table alone, which may use its alias, as a filter that removes rows. */
BG_NODISCARD bergy_status bg_formula_bind_filter(const bergy_expr *expr,
                                                 const struct bg_names *names,
                                                 struct bg_arena *arena,
                                                 const struct bg_filter **out, bergy_error *err);

/*
 * The same for a filter that only reads rows, and so takes a naive timestamp for UTC. In both, a
 * NULL `expr` matches every row, and the result borrows the schema's types and nothing of `expr`.
 */
BG_NODISCARD bergy_status bg_filter_bind(const bergy_expr *expr, const struct bg_names *names,
                                         struct bg_arena *arena, const struct bg_filter **out,
                                         bergy_error *err);

/* That, with bg_names_of. */
BG_NODISCARD bergy_status bg_expr_bind(const bergy_expr *expr, const bergy_schema *schema,
                                       bool ignore_case, struct bg_arena *arena,
                                       const struct bg_filter **out, bergy_error *err);

const struct bg_type *bg_formula_type(const struct bg_formula *formula);

/* Appends each field id that the formula reads of a relation and `ids`, of int32_t, lacks. */
void bg_formula_field_ids(const struct bg_formula *formula, enum bg_relation relation,
                          struct bg_buf *ids);

/* Row i of each batch belongs with row i of the other. Columns are found by bg_column_find. */
struct bg_joined {
    const struct bg_column *batches[BG_RELATION_COUNT]; /* NULL where nothing is read. */
    size_t length;
};

/* Fills the zeroed `out` with a value for each row. It may borrow from the batches. */
BG_NODISCARD bergy_status bg_formula_evaluate(const struct bg_formula *formula,
                                              const struct bg_joined *rows, struct bg_column *out,
                                              bergy_error *err);

/* Sizes `out`, and writes a bit for each row, in whole words: set where the condition is true. */
BG_NODISCARD bergy_status bg_formula_test(const struct bg_formula *formula,
                                          const struct bg_joined *rows, struct bg_buf *out,
                                          bergy_error *err);

#endif
