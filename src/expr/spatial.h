/* The spatial tests of filters: their names and arguments, and their meaning for a column. */
#ifndef BG_EXPR_SPATIAL_H
#define BG_EXPR_SPATIAL_H

#include "column/column.h"
#include "expr/filter.h"
#include "expr/literal.h"

#define BG_MAX_SPATIAL_LITERALS 4

struct bg_spatial_function {
    const char *name;
    size_t literal_count;
    const char *arguments; /* For messages. */
};

const struct bg_spatial_function *bg_spatial_function(enum bg_op op);

/* Makes the leaf, from as many literals as the function takes. */
BG_NODISCARD bergy_status bg_spatial_bind(const bergy_field *field, enum bg_op op, bool negated,
                                          const struct bg_literal *literals, struct bg_arena *arena,
                                          const struct bg_filter **out, bergy_error *err);

/* Gives those literals again, with their text in the arena. */
BG_NODISCARD bergy_status bg_spatial_unbind(const struct bg_filter *leaf, struct bg_arena *arena,
                                            struct bg_literal out[BG_MAX_SPATIAL_LITERALS],
                                            bergy_error *err);

/* Sets, in the cleared `out`, the bit of each row that matches. */
BG_NODISCARD bergy_status bg_spatial_evaluate(const struct bg_filter *leaf,
                                              const struct bg_column *column, uint8_t *out,
                                              bergy_error *err);

#endif
