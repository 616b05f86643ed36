/* The inside of a formula, and the making of its nodes. Private to src/compute. */
#ifndef BG_COMPUTE_FORMULA_H
#define BG_COMPUTE_FORMULA_H

#include "compute/compute.h"

/* Steps in one evaluation. An operand that is used twice, as in BETWEEN, counts twice. */
#define BG_MAX_FORMULA_STEPS ((size_t)1 << 20)

enum bg_formula_step {
    BG_STEP_COLUMN,
    BG_STEP_CONSTANT,
    BG_STEP_KERNEL, /* A function of all its arguments. */
    BG_STEP_CAST,
    BG_STEP_TEST, /* One of the tests of filters, on its argument. */
    BG_STEP_NOT,
    /* These evaluate an argument only on the rows that need it. */
    BG_STEP_AND,
    BG_STEP_OR,
    BG_STEP_CASE, /* Pairs of a condition and a value, and last the value for the other rows. */
    BG_STEP_COALESCE
};

/* Fills in the values of `out`, which has its length, its nulls and room: see bg_result_start. */
typedef bergy_status (*bg_kernel)(const struct bg_formula *formula, const struct bg_column *args,
                                  struct bg_column *out, bergy_error *err);

struct bg_formula {
    enum bg_formula_step step;
    const struct bg_type *type;
    const struct bg_formula *const *args;
    size_t count;
    size_t steps; /* Against the limit. */

    enum bg_relation relation;
    int32_t field_id;
    /* If `field_id` is that of `_partition`: the field within it, or else BG_NO_FIELD_ID. */
    int32_t partition_field_id;

    struct bg_value value; /* Of a constant, which is null unless its type is primitive. */
    bool is_text_literal;  /* Such a constant takes the type of what it meets. */

    bg_kernel kernel;
    int variant;           /* Which of its operations the kernel does. */
    int64_t parameters[2]; /* What else it needs to know. */
    /* Of a kernel or a test: a null argument does not make the result null. */
    bool takes_nulls;

    const struct bg_filter *test; /* A leaf or a constant. */
    bool is_try;                  /* A value that a cast cannot convert becomes null. */
};

struct bg_builder {
    struct bg_arena *arena;
    bergy_error *err;
};

/* An operator or a function, with arguments that its binder may replace by converted ones. */
struct bg_formula_call {
    const struct bg_builder *builder;
    const char *name;
    int variant;
    const struct bg_formula **args;
    size_t count;
};

typedef bergy_status (*bg_call_binder)(const struct bg_formula_call *call,
                                       const struct bg_formula **out);

/*
 * Copies the node and its list of arguments. If they are all constants it becomes one too, unless
 * it fails: that failure is left for the rows that reach it.
 */
BG_NODISCARD bergy_status bg_formula_new(const struct bg_builder *b, struct bg_formula node,
                                         const struct bg_formula **out);

/* Borrows the value's bytes. A NULL `type` stands for a failed allocation, here and below. */
BG_NODISCARD bergy_status bg_formula_constant(const struct bg_builder *b,
                                              const struct bg_type *type, struct bg_value value,
                                              const struct bg_formula **out);

/* A NOT, an AND or an OR of booleans. */
BG_NODISCARD bergy_status bg_formula_logic(const struct bg_builder *b, enum bg_formula_step step,
                                           const struct bg_formula *const *args, size_t count,
                                           const struct bg_formula **out);

/* A test of `subject` against values of its type. */
BG_NODISCARD bergy_status bg_formula_leaf(const struct bg_builder *b,
                                          const struct bg_formula *subject, enum bg_op op,
                                          const struct bg_value *values, size_t count,
                                          const struct bg_formula **out);

/* Replaces `*formula` by its explicit CAST or TRY_CAST. */
BG_NODISCARD bergy_status bg_formula_cast(const struct bg_builder *b, const struct bg_type *to,
                                          bool is_try, const struct bg_formula **formula);

/* The same for a conversion that nobody wrote. A text literal that does not suit fails at once. */
BG_NODISCARD bergy_status bg_formula_coerce(const struct bg_builder *b, const struct bg_type *to,
                                            const struct bg_formula **formula);

/* The node that runs `kernel` on the call's arguments. */
BG_INLINE struct bg_formula bg_call_node(const struct bg_formula_call *call, bg_kernel kernel,
                                         const struct bg_type *type)
{
    return (struct bg_formula){ .step = BG_STEP_KERNEL,
                                .type = type,
                                .args = call->args,
                                .count = call->count,
                                .kernel = kernel,
                                .variant = call->variant };
}

/* Converts all the arguments to one type. */
BG_NODISCARD bergy_status bg_call_coerce(const struct bg_formula_call *call,
                                         const struct bg_type *to);

/* Converts them to the type that they have in common, and fails if there is none. */
BG_NODISCARD bergy_status bg_call_unify(const struct bg_formula_call *call, bool is_comparison);

/* Says that the call takes `wanted`, and which types it was given. */
void bg_call_describe_misfit(const struct bg_formula_call *call, const char *wanted);

BG_NODISCARD static inline bergy_status bg_call_refuse(const struct bg_formula_call *call,
                                                       const char *wanted)
{
    bg_call_describe_misfit(call, wanted);
    return BERGY_INVALID;
}

/* What a cast converts, or the formula itself if it is no cast. */
BG_INLINE const struct bg_formula *bg_formula_uncast(const struct bg_formula *formula)
{
    return formula->step == BG_STEP_CAST ? formula->args[0] : formula;
}

/* Whether it is a constant other than null. */
BG_INLINE bool bg_formula_is_known(const struct bg_formula *formula)
{
    return formula->step == BG_STEP_CONSTANT && !formula->value.is_null;
}

#endif
