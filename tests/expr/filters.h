/* Filters and values written as text, for the tests of this folder. */
#ifndef TEST_FILTERS_H
#define TEST_FILTERS_H

#include "compute/compute.h"
#include "expr/bind.h"
#include "expr/project.h"
#include "support/rows.h"

static inline const struct bg_filter *bound(const bergy_schema *schema, const char *text)
{
    bergy_expr *expr;
    const struct bg_filter *filter;
    assert_ok(bergy_expr_parse(text, &expr, &test_error));
    assert_ok(bg_expr_bind(expr, schema, false, test_arena(), &filter, &test_error));
    bergy_expr_release(expr);
    return filter;
}

static inline const char *shown(const bergy_schema *schema, const struct bg_filter *filter)
{
    struct bg_buf text = { 0 };
    assert_ok(bg_filter_format(&text, filter, schema, &test_error));
    return test_text(&text);
}

/* NULL gives null. */
static inline struct bg_value value_of(const struct bg_type *type, const char *text)
{
    struct bg_value value = BG_NULL_VALUE;
    if (text != NULL) {
        assert_ok(bg_value_parse(type, bg_str_c(text), test_arena(), &value, &test_error));
    }
    return value;
}

/* A file's partition, which judges leaves as a scan does. */
struct partition {
    const struct bg_projection *projection;
    const struct bg_value *tuple;
};

static inline enum bg_match judge_partition(void *context, const struct bg_filter *leaf)
{
    const struct partition *partition = context;
    return bg_projection_match_leaf(partition->projection, partition->tuple, leaf);
}

static inline enum bg_match partition_match(const struct bg_projection *projection,
                                            const struct bg_value *tuple)
{
    return bg_filter_match(projection->filter, judge_partition,
                           &(struct partition){ projection, tuple });
}

static inline const struct bg_filter *partition_residual(const struct bg_projection *projection,
                                                         const struct bg_value *tuple)
{
    return bg_filter_residual(projection->filter, judge_partition,
                              &(struct partition){ projection, tuple }, test_arena());
}

#endif
