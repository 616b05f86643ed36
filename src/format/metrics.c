/* Storing a column's bounds: two values, or the extent of its shapes. */
#include "format/metrics.h"

static bergy_status encode_bound(const struct bg_type *type, const struct bg_value *value,
                                 struct bg_arena *arena, struct bg_str *out, bergy_error *err)
{
    struct bg_buf bytes = { 0 };

    if (value == NULL) {
        return BERGY_OK;
    }
    bg_value_encode(&bytes, type, value);
    out->len = bytes.len;
    out->data = bg_arena_take(arena, &bytes);
    return bg_allocated(out->data, err);
}

bergy_status bg_metrics_set_bounds(struct bg_column_metrics *column, const struct bg_type *type,
                                   const struct bg_value *lower, const struct bg_value *upper,
                                   struct bg_arena *arena, bergy_error *err)
{
    bergy_status rc = encode_bound(type, lower, arena, &column->lower, err);

    column->has_lower = lower != NULL;
    column->has_upper = upper != NULL;
    return rc == BERGY_OK ? encode_bound(type, upper, arena, &column->upper, err) : rc;
}

bergy_status bg_metrics_set_extent(struct bg_column_metrics *column, const struct bg_extent *extent,
                                   const struct bg_type *type, struct bg_arena *arena,
                                   bergy_error *err)
{
    struct bg_bounds bounds;

    if (!bg_extent_finish(extent, bg_type_edges(type), &bounds)) {
        return BERGY_OK;
    }
    uint8_t *corners = bg_arena_alloc(arena, 2, BG_MAX_CORNER_BYTES);
    if (corners == NULL) {
        return bg_no_memory(err);
    }
    size_t len = bg_bounds_encode(&bounds, corners, corners + BG_MAX_CORNER_BYTES);
    column->lower = bg_str_of(corners, len);
    column->upper = bg_str_of(corners + BG_MAX_CORNER_BYTES, len);
    column->has_lower = column->has_upper = true;
    return BERGY_OK;
}
