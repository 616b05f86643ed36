/**
 * Walking a filter, to test it yourself or to turn it into an engine's own form.
 *
 * A `bergy_filter` is a `bergy_expr` that has been bound to a schema. It names columns by field id,
 * and its values have their columns' types: on an int column, `n < 2.5` has become `n <= 2`.
 *
 * It has no NOT, since binding turns each negated test into its opposite. So plain true and false
 * are enough to evaluate it: a null passes BERGY_OP_IS_NULL, and fails every other test. NaN passes
 * only BERGY_OP_IS_NAN, BERGY_OP_NOT_NULL, BERGY_OP_NE and BERGY_OP_NOT_IN.
 *
 * A filter never changes, and threads may share it. What the getters lend lasts as long as the
 * whole filter.
 */
#ifndef BERGY_FILTER_H
#define BERGY_FILTER_H

#include "bergy/expr.h"
#include "bergy/value.h"

BERGY_BEGIN_DECLS

typedef struct bergy_filter bergy_filter;

typedef enum bergy_node {
    BERGY_NODE_TRUE = 1, /**< Only a whole filter is a constant, never a term. */
    BERGY_NODE_FALSE = 2,
    BERGY_NODE_AND = 3, /**< This and the next have two terms or more. */
    BERGY_NODE_OR = 4,
    BERGY_NODE_TEST = 5, /**< A test of one column. */
    /**
     * Any other condition, such as `a + b > 5` or a test of a metadata column. It has no parts to
     * walk, and any row may match it or not. bergy_filter_to_expr() gives it, with now() fixed at
     * the time of binding, and bergy_plan_read() tests it for you.
     */
    BERGY_NODE_COMPUTED = 6
} bergy_node;

/**
 * @param schema It must outlive the filter. `expr` need not.
 * @param out    Owned; see bergy_filter_free().
 * @return BERGY_INVALID as for bergy_expr_check().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_bind(const bergy_expr *expr,
                                                       const bergy_schema *schema, bool ignore_case,
                                                       bergy_filter **out, bergy_error *err);

/** Frees an owned filter, never a term or one that a plan lent. */
BERGY_API void bergy_filter_free(bergy_filter *filter);

/**
 * Turns a filter back into a bergy_expr. `schema` is the one that the filter was bound to.
 *
 * @param out Owned; see bergy_expr_release().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_filter_to_expr(const bergy_filter *filter,
                                                            const bergy_schema *schema,
                                                            bergy_expr **out, bergy_error *err);

BERGY_API bergy_node bergy_filter_node(const bergy_filter *filter);

/** The terms of an AND or an OR, counting from 0; NULL past the last, and for other nodes. */
BERGY_API const bergy_filter *bergy_filter_term(const bergy_filter *filter, size_t index);

/** A test's operator and column; 0 for other nodes and NULL. No column is in a list or a map. */
BERGY_API bergy_op bergy_filter_op(const bergy_filter *filter);
BERGY_API int32_t bergy_filter_field_id(const bergy_filter *filter);

/** Spatial tests have no opposites. If this is true, a shape matches when it fails the test. */
BERGY_API bool bergy_filter_is_negated(const bergy_filter *filter);

/** How many values a test has, as bergy_op lists them; 0 for other nodes. */
BERGY_API size_t bergy_filter_value_count(const bergy_filter *filter);

/**
 * A test's values are never NaN, and null only past the last. Those of a set are distinct, and in
 * ascending order. A spatial test has doubles for its numbers, and WKB for its shape.
 */
BERGY_API bergy_value bergy_filter_value(const bergy_filter *filter, size_t index);

BERGY_END_DECLS

#endif
