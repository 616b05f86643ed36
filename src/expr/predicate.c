/*
 * Writing a filter as a Predicate, in the form with `term` and `value`, which old and new servers
 * read.
 */
#include "expr/predicate.h"

#include <math.h>

static const char *const NAMES[] = {
    [BG_IS_NULL] = "is-null",
    [BG_NOT_NULL] = "not-null",
    [BG_IS_NAN] = "is-nan",
    [BG_NOT_NAN] = "not-nan",
    [BG_LT] = "lt",
    [BG_LE] = "lt-eq",
    [BG_GT] = "gt",
    [BG_GE] = "gt-eq",
    [BG_EQ] = "eq",
    [BG_NE] = "not-eq",
    [BG_IN] = "in",
    [BG_NOT_IN] = "not-in",
    [BG_STARTS_WITH] = "starts-with",
    [BG_NOT_STARTS_WITH] = "not-starts-with",
};

const char *bg_predicate_type(enum bg_op op)
{
    return (size_t)op < BG_COUNT(NAMES) ? NAMES[op] : NULL;
}

/* Java tells the two zeros apart and orders UUIDs as signed, and JSON has no infinity. */
static bool means_the_same(const struct bg_filter *leaf)
{
    bergy_kind kind = leaf->type->kind;
    bool same = bg_predicate_type(leaf->op) != NULL &&
                (kind != BERGY_KIND_UUID || leaf->count == 0) && leaf->type->field_count == 0;

    for (size_t i = 0;
         same && (kind == BERGY_KIND_FLOAT || kind == BERGY_KIND_DOUBLE) && i < leaf->count; i++) {
        same = leaf->values[i].f != 0 && isfinite(leaf->values[i].f);
    }
    return same;
}

static void put_leaf(struct bg_buf *out, const char *key, const struct bg_filter *leaf,
                     const bergy_schema *schema)
{
    struct bg_buf name = { 0 };

    bg_schema_format_name(&name, schema, leaf->field_id);
    bg_json_begin_object(out, key);
    bg_json_put_text(out, "type", NAMES[leaf->op]);
    bg_json_put_text(out, "term", bg_buf_text(&name));
    if (leaf->op == BG_IN || leaf->op == BG_NOT_IN) {
        bg_json_begin_array(out, "values");
        for (size_t i = 0; i < leaf->count; i++) {
            bg_value_to_json(out, NULL, leaf->type, &leaf->values[i]);
        }
        bg_json_end_array(out);
    } else if (leaf->count > 0) {
        bg_value_to_json(out, "value", leaf->type, &leaf->values[0]);
    }
    bg_json_end_object(out);
    bg_buf_dispose_into(&name, out);
}

/* Halving keeps a long list of alternatives shallow. */
static void put_children(struct bg_buf *out, const char *key, enum bg_op op,
                         const struct bg_filter *const *children, size_t count,
                         const bergy_schema *schema)
{
    if (count == 1) {
        bg_filter_to_predicate(out, key, children[0], schema);
        return;
    }
    bg_json_begin_object(out, key);
    bg_json_put_text(out, "type", op == BG_AND ? "and" : "or");
    put_children(out, "left", op, children, count / 2, schema);
    put_children(out, "right", op, children + count / 2, count - count / 2, schema);
    bg_json_end_object(out);
}

void bg_filter_to_predicate(struct bg_buf *out, const char *key, const struct bg_filter *filter,
                            const bergy_schema *schema)
{
    if (filter->op == BG_AND || filter->op == BG_OR) {
        put_children(out, key, filter->op, filter->children, filter->count, schema);
    } else if (bg_filter_is_leaf(filter) && means_the_same(filter)) {
        put_leaf(out, key, filter, schema);
    } else {
        bg_json_put_bool(out, key, filter->op != BG_FALSE);
    }
}
