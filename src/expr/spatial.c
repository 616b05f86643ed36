/* The spatial tests of filters, in terms of geo/query.h. */
#include "expr/spatial.h"

#include "base/number.h"
#include "geo/query.h"
#include "geo/wkt.h"
#include "schema/shape.h"

const struct bg_spatial_function *bg_spatial_function(enum bg_op op)
{
    static const struct bg_spatial_function functions[] = {
        [BG_ENVELOPE_INTERSECTS] = { "bbox_intersects", 4, "a column, xmin, ymin, xmax and ymax" },
        [BG_INTERSECTS] = { "st_intersects", 1, "a column and a shape" },
        [BG_WITHIN] = { "st_within", 1, "a column and a shape" },
        [BG_CONTAINS] = { "st_contains", 1, "a column and a shape" },
        [BG_DISTANCE_WITHIN] = { "st_dwithin", 2, "a column, a shape and a distance" },
    };
    _Static_assert(BG_ST_DWITHIN - BG_BBOX_INTERSECTS == BG_DISTANCE_WITHIN,
                   "the two enums list the same tests in the same order");
    return &functions[op - BG_BBOX_INTERSECTS];
}

static bergy_status read_number(const struct bg_literal *literal, double *out, bergy_error *err)
{
    return literal->kind == BG_LITERAL_NUMBER && bg_parse_double(literal->text, out)
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID, "expected a number, not '%.*s'",
                         BG_STR_ARG(literal->text));
}

static bergy_status read_shape(const struct bg_literal *literal, const struct bg_type *type,
                               struct bg_arena *arena, struct bg_str *out, bergy_error *err)
{
    if (literal->kind != BG_LITERAL_STRING && literal->kind != BG_LITERAL_BYTES) {
        return bg_fail(err, BERGY_INVALID, "expected a shape, such as 'POINT (1 2)'");
    }
    bergy_status rc = (literal->kind == BG_LITERAL_BYTES ? bg_shape_from_wkb : bg_shape_from_text)(
        type, literal->text, arena, out, err);
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "the shape is not valid");
    }
    return rc;
}

static bergy_status read_arguments(struct bg_query *query, const struct bg_type *type,
                                   const struct bg_literal *literals, struct bg_arena *arena,
                                   bergy_error *err)
{
    double *const sides[] = { &query->box.xmin, &query->box.ymin, &query->box.xmax,
                              &query->box.ymax };
    bergy_status rc = BERGY_OK;

    if (query->relation == BG_ENVELOPE_INTERSECTS) {
        for (size_t i = 0; i < BG_COUNT(sides); i++) {
            BG_TRY(read_number(&literals[i], sides[i], err));
        }
        return BERGY_OK;
    }
    BG_TRY(read_shape(&literals[0], type, arena, &query->shape, err));
    if (query->relation == BG_DISTANCE_WITHIN) {
        rc = read_number(&literals[1], &query->distance, err);
    }
done:
    return rc;
}

bergy_status bg_spatial_bind(const bergy_field *field, enum bg_op op, bool negated,
                             const struct bg_literal *literals, struct bg_arena *arena,
                             const struct bg_filter **out, bergy_error *err)
{
    struct bg_query *query = BG_ARENA_NEW(arena, struct bg_query);
    struct bg_filter *leaf = BG_ARENA_NEW(arena, struct bg_filter);
    bergy_status rc;

    if (query == NULL || leaf == NULL) {
        return bg_no_memory(err);
    }
    if (!bg_type_is_geo(field->type)) {
        return bg_fail(err, BERGY_INVALID, "%s needs a geometry or a geography",
                       bg_spatial_function(op)->name);
    }
    query->relation = (enum bg_shape_relation)(op - BG_BBOX_INTERSECTS);
    query->edges = bg_type_edges(field->type);
    BG_TRY(read_arguments(query, field->type, literals, arena, err));
    BG_TRY(bg_query_prepare(query, err));
    *leaf = (struct bg_filter){
        .op = op, .field_id = field->id, .type = field->type, .query = query, .is_negated = negated
    };
    *out = leaf;
done:
    return rc;
}

bergy_status bg_spatial_unbind(const struct bg_filter *leaf, struct bg_arena *arena,
                               struct bg_literal out[BG_MAX_SPATIAL_LITERALS], bergy_error *err)
{
    const struct bg_query *query = leaf->query;
    const double sides[] = { query->box.xmin, query->box.ymin, query->box.xmax, query->box.ymax };
    bool is_box = leaf->op == BG_BBOX_INTERSECTS;

    for (size_t i = 0; i < bg_spatial_function(leaf->op)->literal_count; i++) {
        struct bg_buf text = { 0 };
        out[i].kind = is_box || i > 0 ? BG_LITERAL_NUMBER : BG_LITERAL_STRING;
        if (out[i].kind == BG_LITERAL_NUMBER) {
            bg_format_double(&text, is_box ? sides[i % BG_COUNT(sides)] : query->distance);
        } else {
            bg_wkt_format(&text, query->shape);
        }
        out[i].text.len = text.len;
        out[i].text.data = bg_arena_take(arena, &text);
        if (out[i].text.data == NULL) {
            return bg_no_memory(err);
        }
    }
    return BERGY_OK;
}

bergy_status bg_spatial_evaluate(const struct bg_filter *leaf, const struct bg_column *column,
                                 uint8_t *out, bergy_error *err)
{
    const struct bg_query *query = leaf->query;
    struct bg_exact *exact = NULL;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; row < column->length; row++) {
        bool passes;
        if (bg_column_is_null(column, row)) {
            continue;
        }
        struct bg_str wkb = bg_column_str(column, row);
        if (!bg_query_test_quickly(query, wkb, &passes)) {
            BG_TRY(bg_query_test(query, &exact, wkb, &passes, err));
        }
        out[row / 8] |= (uint8_t)((passes != leaf->is_negated) << row % 8);
    }
done:
    bg_exact_free(exact);
    return rc;
}
