/* What the names and literals of an expression stand for. Private to src/compute. */
#ifndef BG_COMPUTE_NAMES_H
#define BG_COMPUTE_NAMES_H

#include "compute/formula.h"
#include "expr/tree.h"

struct bg_reference {
    enum {
        BG_REFERENCE_FIELD,
        BG_REFERENCE_METADATA, /* A metadata column, or a field of `_partition`. */
        BG_REFERENCE_WORD      /* No column has the name, which is a value such as current_date. */
    } kind;
    enum bg_relation relation;
    bergy_field field;
    bool is_in_partition;
};

/* Finds the column of a test or of a BG_FORM_COLUMN. BERGY_INVALID if there is none, or two. */
BG_NODISCARD bergy_status bg_resolve(const struct bg_names *names, const bergy_expr *expr,
                                     struct bg_reference *out, bergy_error *err);

/* Binds that column, or a call of now(). */
BG_NODISCARD bergy_status bg_bind_name(const struct bg_builder *b, const struct bg_names *names,
                                       const bergy_expr *expr, const struct bg_formula **out);

/* Gives a literal the type that DuckDB would. */
BG_NODISCARD bergy_status bg_bind_literal(const struct bg_builder *b,
                                          const struct bg_literal *literal,
                                          const struct bg_formula **out);

/*
 * Gives text for a condition that was bound to the table alone. It means the same later, and with
 * no alias or `ignore_case`. It is NULL if a field that it reads has no name of its own.
 */
BG_NODISCARD bergy_status bg_spell_exactly(const struct bg_builder *b, const struct bg_names *names,
                                           const bergy_expr *expr, const char **out);

#endif
