/* Turning bound filters back into names and literals, to show them or hand them to a caller. */
#include "expr/bind.h"
#include "expr/spatial.h"
#include "expr/tree.h"

static bergy_status name_field(struct bg_buf *name, const bergy_schema *schema, int32_t field_id,
                               bergy_error *err)
{
    const bergy_field *found;
    bergy_status rc;

    if (bg_schema_entry(schema, field_id) == NULL) {
        return bg_fail(err, BERGY_INVALID, "the filter's field %d is not in the schema", field_id);
    }
    bg_schema_format_name(name, schema, field_id);
    const char *text = bg_buf_text(name);
    BG_TRY(bg_buf_status(name, err));
    BG_TRY(bg_schema_lookup(schema, text, false, &found, err));
    if (found->id != field_id) {
        rc = bg_fail(err, BERGY_INVALID, "two columns go by the name '%.200s'", text);
    }
done:
    return rc;
}

bergy_status bg_literal_of_value(const struct bg_type *type, const struct bg_value *value,
                                 struct bg_arena *arena, struct bg_literal *out, bergy_error *err)
{
    if (type->kind == BERGY_KIND_BOOLEAN) {
        *out = (struct bg_literal){ .kind = BG_LITERAL_BOOL,
                                    .text = bg_str_c(value->i ? "TRUE" : "FALSE") };
        return BERGY_OK;
    }
    if (type->rep == BG_REP_BYTES || type->kind == BERGY_KIND_FIXED) {
        out->kind = type->kind == BERGY_KIND_STRING ? BG_LITERAL_STRING : BG_LITERAL_BYTES;
        out->text = value->s;
        return BERGY_OK;
    }
    struct bg_buf text = { 0 };
    bg_value_format(&text, type, value);
    out->kind = type->kind <= BERGY_KIND_DECIMAL && !bg_type_is_counted_time(type)
                    ? BG_LITERAL_NUMBER
                    : BG_LITERAL_STRING;
    out->text.len = text.len;
    out->text.data = bg_arena_take(arena, &text);
    return bg_allocated(out->text.data, err);
}

static bergy_status unbind_spatial(const struct bg_filter *leaf, struct bg_str column,
                                   struct bg_arena *arena, bergy_expr **out, bergy_error *err)
{
    struct bg_literal literals[BG_MAX_SPATIAL_LITERALS] = { 0 };
    bergy_expr *test = NULL;
    bergy_status rc;

    BG_TRY(bg_spatial_unbind(leaf, arena, literals, err));
    BG_TRY(bg_expr_test(column, leaf->op, literals, bg_spatial_function(leaf->op)->literal_count,
                        leaf->is_negated ? &test : out, err));
    rc = leaf->is_negated ? bergy_expr_not(test, out, err) : BERGY_OK;
done:
    bergy_expr_release(test);
    return rc;
}

static bergy_status unbind_leaf(const struct bg_filter *leaf, const bergy_schema *schema,
                                bergy_expr **out, bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct bg_buf name = { 0 };
    bergy_status rc;

    BG_TRY(name_field(&name, schema, leaf->field_id, err));
    if (bg_op_is_spatial(leaf->op)) {
        rc = unbind_spatial(leaf, bg_buf_view(&name), &arena, out, err);
        goto done;
    }
    struct bg_literal *literals = BG_ARENA_ARRAY(&arena, struct bg_literal, leaf->count);
    BG_TRY(bg_allocated(literals, err));
    for (size_t i = 0; i < leaf->count; i++) {
        BG_TRY(bg_literal_of_value(leaf->type, &leaf->values[i], &arena, &literals[i], err));
    }
    BG_TRY(bg_expr_test(bg_buf_view(&name), leaf->op, literals, leaf->count, out, err));
done:
    bg_buf_dispose(&name);
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_filter_unbind(const struct bg_filter *filter, const bergy_schema *schema,
                              bergy_expr **out, bergy_error *err)
{
    struct bg_terms terms = { 0 };
    bergy_status rc;

    *out = NULL;
    if (filter->op == BG_COMPUTED) {
        return filter->computed->text != NULL
                   ? bergy_expr_parse(filter->computed->text, out, err)
                   : bg_fail(err, BERGY_INVALID, "two columns go by a name that the filter uses");
    }
    if (bg_filter_is_leaf(filter)) {
        return unbind_leaf(filter, schema, out, err);
    }
    if (filter->op == BG_TRUE || filter->op == BG_FALSE) {
        return bergy_expr_constant(filter->op == BG_TRUE, out, err);
    }
    for (size_t i = 0; i < filter->count; i++) {
        bergy_expr *term;
        BG_TRY(bg_filter_unbind(filter->children[i], schema, &term, err));
        BG_TRY(bg_terms_add(&terms, term, err));
    }
    BG_TRY(bg_terms_join(&terms, filter->op, out, err));
done:
    bg_terms_dispose(&terms);
    return rc;
}

bergy_status bg_filter_format(struct bg_buf *out, const struct bg_filter *filter,
                              const bergy_schema *schema, bergy_error *err)
{
    bergy_expr *expr;
    bergy_status rc = bg_filter_unbind(filter, schema, &expr, err);
    if (rc == BERGY_OK) {
        rc = bg_expr_format(out, expr, err);
    }
    bergy_expr_release(expr);
    return rc;
}
