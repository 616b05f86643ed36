/* The public calls that bind a filter and walk it. */
#include "compute/filter_handle.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "compute/compute.h"
#include "expr/bind.h"
#include "expr/spatial.h"
#include "geo/query.h"
#include "schema/value_handle.h"

struct owned_filter {
    struct bg_filter root; /* First, so that the handle points to it. */
    struct bg_arena arena;
};

static const struct bg_filter *filter_of(const bergy_filter *handle)
{
    return (const struct bg_filter *)handle;
}

/* NULL unless the handle is a test. */
static const struct bg_filter *leaf_of(const bergy_filter *handle)
{
    const struct bg_filter *filter = filter_of(handle);
    return filter != NULL && bg_filter_is_leaf(filter) && filter->op != BG_COMPUTED ? filter : NULL;
}

/* Without a table, nothing is known of the fields of `_partition`. */
static bergy_status bind_to_schema(const bergy_expr *expr, const bergy_schema *schema,
                                   bool ignore_case, struct bg_arena *arena,
                                   const struct bg_filter **out, bergy_error *err)
{
    struct bg_names names = bg_names_of(schema, ignore_case);
    names.partition_type = bg_type_of(BERGY_KIND_UNKNOWN);
    return bg_filter_bind(expr, &names, arena, out, err);
}

bergy_status bergy_expr_check(const bergy_expr *expr, const bergy_schema *schema, bool ignore_case,
                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(expr), BG_ARG(schema));
    struct bg_arena arena = { 0 };
    const struct bg_filter *filter;
    bergy_status rc = bind_to_schema(expr, schema, ignore_case, &arena, &filter, err);
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bergy_expr_bind(const bergy_expr *expr, const bergy_schema *schema, bool ignore_case,
                             bergy_filter **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(expr), BG_ARG(schema), BG_OUT(out));
    const struct bg_filter *root = NULL;
    bergy_status rc;

    *out = NULL;
    struct owned_filter *owned = BG_NEW(struct owned_filter);
    BG_TRY(bg_allocated(owned, err));
    BG_TRY(bind_to_schema(expr, schema, ignore_case, &owned->arena, &root, err));
    owned->root = *root;
    *out = (bergy_filter *)owned;
    owned = NULL;
done:
    bergy_filter_free((bergy_filter *)owned);
    return rc;
}

void bergy_filter_free(bergy_filter *filter)
{
    if (filter != NULL) {
        bg_arena_dispose(&((struct owned_filter *)filter)->arena);
        bg_free(filter);
    }
}

bergy_status bergy_filter_to_expr(const bergy_filter *filter, const bergy_schema *schema,
                                  bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(filter), BG_ARG(schema), BG_OUT(out));
    *out = NULL;
    return bg_filter_unbind(filter_of(filter), schema, out, err);
}

bergy_node bergy_filter_node(const bergy_filter *filter)
{
    static const bergy_node nodes[] = { [BG_TRUE] = BERGY_NODE_TRUE,
                                        [BG_FALSE] = BERGY_NODE_FALSE,
                                        [BG_AND] = BERGY_NODE_AND,
                                        [BG_OR] = BERGY_NODE_OR,
                                        [BG_COMPUTED] = BERGY_NODE_COMPUTED };
    if (filter == NULL) {
        return 0;
    }
    return leaf_of(filter) != NULL ? BERGY_NODE_TEST : nodes[filter_of(filter)->op];
}

const bergy_filter *bergy_filter_term(const bergy_filter *filter, size_t index)
{
    const struct bg_filter *join = leaf_of(filter) == NULL ? filter_of(filter) : NULL;
    return join != NULL && index < join->count ? bg_filter_handle(join->children[index]) : NULL;
}

bergy_op bergy_filter_op(const bergy_filter *filter)
{
    const struct bg_filter *leaf = leaf_of(filter);
    return leaf != NULL ? (bergy_op)(leaf->op - BG_IS_NULL + BERGY_OP_IS_NULL) : 0;
}

int32_t bergy_filter_field_id(const bergy_filter *filter)
{
    return leaf_of(filter) != NULL ? filter_of(filter)->field_id : 0;
}

bool bergy_filter_is_negated(const bergy_filter *filter)
{
    return leaf_of(filter) != NULL && filter_of(filter)->is_negated;
}

size_t bergy_filter_value_count(const bergy_filter *filter)
{
    const struct bg_filter *leaf = leaf_of(filter);
    if (leaf == NULL) {
        return 0;
    }
    return bg_op_is_spatial(leaf->op) ? bg_spatial_function(leaf->op)->literal_count : leaf->count;
}

static bergy_value spatial_value(const struct bg_filter *leaf, size_t index)
{
    const struct bg_query *query = leaf->query;
    const double sides[] = { query->box.xmin, query->box.ymin, query->box.xmax, query->box.ymax };
    bool is_box = leaf->op == BG_BBOX_INTERSECTS;

    if (!is_box && index == 0) {
        return bg_value_handle(leaf->type, &(struct bg_value){ .s = query->shape });
    }
    return (bergy_value){ .kind = BERGY_KIND_DOUBLE,
                          .real = is_box ? sides[index % BG_COUNT(sides)] : query->distance };
}

bergy_value bergy_filter_value(const bergy_filter *filter, size_t index)
{
    const struct bg_filter *leaf = leaf_of(filter);
    if (leaf == NULL || index >= bergy_filter_value_count(filter)) {
        return BG_NO_VALUE;
    }
    return bg_op_is_spatial(leaf->op) ? spatial_value(leaf, index)
                                      : bg_value_handle(leaf->type, &leaf->values[index]);
}
