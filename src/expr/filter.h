/*
 * Bound filters: immutable trees in an arena, over field ids and typed values.
 *
 * Binding pushes NOT down to the leaves, so a row matches exactly when the tree is true in plain
 * two-valued logic, where a null satisfies only BG_IS_NULL. Floats compare as in IEEE 754.
 */
#ifndef BG_FILTER_H
#define BG_FILTER_H

#include "schema/value.h"

enum bg_op {
    BG_TRUE,
    BG_FALSE,
    BG_AND,
    BG_OR,
    /* The rest are leaves, which test one field. */
    BG_IS_NULL,
    BG_NOT_NULL,
    BG_IS_NAN,
    BG_NOT_NAN,
    BG_LT,
    BG_LE,
    BG_GT,
    BG_GE,
    BG_EQ,
    BG_NE,
    BG_IN,
    BG_NOT_IN,
    BG_STARTS_WITH,
    BG_NOT_STARTS_WITH,
    /* The spatial tests have no opposites, and no values: a leaf holds a query. */
    BG_BBOX_INTERSECTS,
    BG_ST_INTERSECTS,
    BG_ST_WITHIN,
    BG_ST_CONTAINS,
    BG_ST_DWITHIN,
    /* A leaf with no field and no values: any other condition. Statistics say nothing of it. */
    BG_COMPUTED
};

struct bg_column;

/* The condition of a BG_COMPUTED leaf, which src/compute makes. */
struct bg_computed {
    /*
     * Sizes `out` and writes a bit for each row of `batch`: set where the condition is true. Only
     * the rows whose bit in `live` is set are looked at, or all if it is NULL. So no other row can
     * make it fail.
     */
    bergy_status (*test)(const struct bg_computed *computed, const struct bg_column *batch,
                         const uint8_t *live, struct bg_buf *out, bergy_error *err);
    const int32_t *field_ids; /* The fields that it reads, metadata columns among them. */
    size_t field_count;
    /* With exact names, and now() fixed. NULL if a field that it reads has no name of its own. */
    const char *text;
};

struct bg_filter {
    enum bg_op op;
    size_t count;                            /* Of children, or of values. */
    const struct bg_filter *const *children; /* Two or more, none of them a constant. */
    const struct bg_value *values;      /* Never null or NaN. A set's are sorted and distinct. */
    int32_t field_id;                   /* Never inside a list or a map. */
    const struct bg_type *type;         /* Primitive, except under the two null tests. */
    const struct bg_set_index *index;   /* Speeds up a large set; may be NULL. */
    const struct bg_query *query;       /* Only in a spatial test. */
    bool is_negated;                    /* Shapes match if they fail the query. */
    bool has_computed;                  /* It is a BG_COMPUTED leaf, or has one at some depth. */
    const struct bg_computed *computed; /* Only in such a leaf. */
};

BG_INLINE bool bg_op_is_spatial(enum bg_op op)
{
    return op >= BG_BBOX_INTERSECTS && op <= BG_ST_DWITHIN;
}

extern const struct bg_filter bg_filter_true;
extern const struct bg_filter bg_filter_false;

BG_INLINE bool bg_filter_is_leaf(const struct bg_filter *filter)
{
    return filter->op >= BG_IS_NULL;
}

/*
 * Makes a leaf. It copies `values`, but borrows their bytes. A set of one or more values is sorted
 * and indexed, and becomes a comparison if they are all equal. NULL when memory is short.
 */
const struct bg_filter *bg_leaf_new(enum bg_op op, int32_t field_id, const struct bg_type *type,
                                    const struct bg_value *values, size_t count,
                                    struct bg_arena *arena);

/* The leaf test that holds for the values, other than null and NaN, for which `op` does not. */
enum bg_op bg_op_opposite(enum bg_op op);

/* Which of a set of rows match. BG_MATCH_SOME also stands for "not known". */
enum bg_match {
    BG_MATCH_NONE,
    BG_MATCH_SOME,
    BG_MATCH_ALL
};

/* Says what is known of one leaf, from a constant, statistics, a dictionary or a bloom filter. */
typedef enum bg_match (*bg_judge)(void *context, const struct bg_filter *leaf);

enum bg_match bg_filter_match(const struct bg_filter *filter, bg_judge judge, void *context);

/* What is left to test when the decided leaves are folded away. NULL when memory is short. */
const struct bg_filter *bg_filter_residual(const struct bg_filter *filter, bg_judge judge,
                                           void *context, struct bg_arena *arena);

/* Joins by BG_AND or BG_OR, simplifying. NULL when memory is short or an argument is NULL. */
const struct bg_filter *bg_filter_join(enum bg_op op, const struct bg_filter *a,
                                       const struct bg_filter *b, struct bg_arena *arena);

/* The same for any number of terms. Use it for long chains: each join copies its terms' lists. */
const struct bg_filter *bg_filter_join_all(enum bg_op op, const struct bg_filter *const *terms,
                                           size_t count, struct bg_arena *arena);

/*
 * A row matches a filter exactly when it matches both of these parts. The first has no computed
 * leaf, and is what a file's reader can test. NULL when memory is short.
 */
const struct bg_filter *bg_filter_simple_part(const struct bg_filter *filter,
                                              struct bg_arena *arena);
const struct bg_filter *bg_filter_computed_part(const struct bg_filter *filter,
                                                struct bg_arena *arena);

/* Appends `id` unless `ids`, an array of int32_t, has it. */
void bg_field_ids_add(struct bg_buf *ids, int32_t id);

/* Appends each field id that the filter tests and `ids`, an array of int32_t, lacks. */
void bg_filter_field_ids(const struct bg_filter *filter, struct bg_buf *ids);

/* Whether one value, which may be null, satisfies a leaf. A spatial one takes only null. */
bool bg_leaf_test_value(const struct bg_filter *leaf, const struct bg_value *value);

/* The order in which filters compare values that are neither null nor NaN: the zeros are equal. */
int bg_leaf_compare(const struct bg_type *type, const struct bg_value *a, const struct bg_value *b);

/* The index of the leaf's first value that is not below `value`, or its count. */
size_t bg_leaf_search(const struct bg_filter *leaf, const struct bg_value *value);

#endif
