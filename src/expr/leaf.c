/* The leaves of bound filters: making them, and what each means for one value. */
#include <stdlib.h>

#include "expr/filter.h"
#include "expr/set.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef int (*comparator)(const void *a, const void *b);

static int compare_integers(const void *a, const void *b)
{
    return ORDER(((const struct bg_value *)a)->i, ((const struct bg_value *)b)->i);
}

static int compare_floats(const void *a, const void *b)
{
    return ORDER(((const struct bg_value *)a)->f, ((const struct bg_value *)b)->f);
}

static int compare_decimals(const void *a, const void *b)
{
    return ORDER(((const struct bg_value *)a)->d, ((const struct bg_value *)b)->d);
}

static int compare_bytes(const void *a, const void *b)
{
    return bg_str_compare(((const struct bg_value *)a)->s, ((const struct bg_value *)b)->s);
}

static comparator comparator_for(const struct bg_type *type)
{
    switch (type->rep) {
    case BG_REP_F32:
    case BG_REP_F64:
        return compare_floats;
    case BG_REP_I128:
        return compare_decimals;
    case BG_REP_FIXED:
    case BG_REP_BYTES:
        return compare_bytes;
    default:
        return compare_integers;
    }
}

int bg_leaf_compare(const struct bg_type *type, const struct bg_value *a, const struct bg_value *b)
{
    return comparator_for(type)(a, b);
}

size_t bg_leaf_search(const struct bg_filter *leaf, const struct bg_value *value)
{
    comparator compare = comparator_for(leaf->type);
    size_t low = 0;
    size_t high = leaf->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(&leaf->values[middle], value) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Returns how many distinct values there are. */
static size_t sort_set(const struct bg_type *type, struct bg_value *values, size_t count)
{
    comparator compare = comparator_for(type);
    for (size_t i = 0; i < count && bg_type_is_float(type); i++) {
        values[i].f += 0.0; /* Turns -0.0 into 0.0. */
    }
    qsort(values, count, sizeof *values, compare);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (compare(&values[kept - 1], &values[i]) != 0) {
            values[kept++] = values[i];
        }
    }
    return kept;
}

const struct bg_filter *bg_leaf_new(enum bg_op op, int32_t field_id, const struct bg_type *type,
                                    const struct bg_value *values, size_t count,
                                    struct bg_arena *arena)
{
    struct bg_filter *leaf = BG_ARENA_NEW(arena, struct bg_filter);
    struct bg_value *own = BG_ARENA_ARRAY(arena, struct bg_value, count);
    if (leaf == NULL || own == NULL) {
        return NULL;
    }
    bg_copy(own, values, count * sizeof *own);
    if (op == BG_IN || op == BG_NOT_IN) {
        count = sort_set(type, own, count);
        if (count == 1) {
            op = op == BG_IN ? BG_EQ : BG_NE;
        }
    }
    *leaf = (struct bg_filter){
        .op = op, .count = count, .values = own, .field_id = field_id, .type = type
    };
    if (count > BG_SMALL_SET) {
        leaf->index = bg_set_index_new(type, own, count, arena);
        return leaf->index != NULL ? leaf : NULL;
    }
    return leaf;
}

enum bg_op bg_op_opposite(enum bg_op op)
{
    static const enum bg_op opposites[] = {
        [BG_IS_NULL] = BG_NOT_NULL,
        [BG_NOT_NULL] = BG_IS_NULL,
        [BG_IS_NAN] = BG_NOT_NAN,
        [BG_NOT_NAN] = BG_IS_NAN,
        [BG_LT] = BG_GE,
        [BG_LE] = BG_GT,
        [BG_GT] = BG_LE,
        [BG_GE] = BG_LT,
        [BG_EQ] = BG_NE,
        [BG_NE] = BG_EQ,
        [BG_IN] = BG_NOT_IN,
        [BG_NOT_IN] = BG_IN,
        [BG_STARTS_WITH] = BG_NOT_STARTS_WITH,
        [BG_NOT_STARTS_WITH] = BG_STARTS_WITH,
    };
    return opposites[op];
}

static bool holds(const struct bg_filter *leaf, const struct bg_value *value)
{
    size_t at = bg_leaf_search(leaf, value);
    return at < leaf->count && bg_leaf_compare(leaf->type, &leaf->values[at], value) == 0;
}

bool bg_leaf_test_value(const struct bg_filter *leaf, const struct bg_value *value)
{
    enum bg_op op = leaf->op;
    if (value->is_null) {
        return op == BG_IS_NULL;
    }
    if (bg_value_is_nan(leaf->type, value)) {
        return op == BG_NOT_NULL || op == BG_IS_NAN || op == BG_NE || op == BG_NOT_IN;
    }
    switch (op) {
    case BG_LT:
        return bg_leaf_compare(leaf->type, value, leaf->values) < 0;
    case BG_LE:
        return bg_leaf_compare(leaf->type, value, leaf->values) <= 0;
    case BG_GT:
        return bg_leaf_compare(leaf->type, value, leaf->values) > 0;
    case BG_GE:
        return bg_leaf_compare(leaf->type, value, leaf->values) >= 0;
    case BG_EQ:
    case BG_IN:
        return holds(leaf, value);
    case BG_NE:
    case BG_NOT_IN:
        return !holds(leaf, value);
    case BG_STARTS_WITH:
        return bg_str_starts_with(value->s, leaf->values->s);
    case BG_NOT_STARTS_WITH:
        return !bg_str_starts_with(value->s, leaf->values->s);
    default:
        return op == BG_NOT_NULL || op == BG_NOT_NAN;
    }
}
