#include "support/edge_rows.h"

#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "column/build.h"
#include "schema/spec.h"

/* Of any magnitude up to `bits`, and often next to zero or a limit. */
static int64_t edge_integer(unsigned bits, uint64_t *state)
{
    int64_t limit = (int64_t)(UINT64_MAX >> (65 - bits));
    int64_t near = (int64_t)(test_random(state) % 3);
    int64_t any = (int64_t)test_random(state) >> (64 - bits) >> test_random(state) % bits;
    const int64_t choices[] = { near - 1, limit - near, near - limit - 1, any, any, any, any, any };
    return choices[test_random(state) % BG_COUNT(choices)];
}

static double edge_float(uint64_t *state)
{
    static const double edges[] = { 0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 0x1p-149, -1.5 };
    uint64_t pick = test_random(state) % 16;
    return pick < BG_COUNT(edges) ? edges[pick] : (float)edge_integer(40, state) / 64;
}

static struct bg_str edge_bytes(const struct bg_type *type, uint64_t *state, struct bg_buf *bytes)
{
    static const struct bg_str pieces[] = {
        { (const uint8_t *)"\0", 1 },       { (const uint8_t *)"\1", 1 },
        { (const uint8_t *)"a", 1 },        { (const uint8_t *)"b", 1 },
        { (const uint8_t *)"\xC3\xA9", 2 }, { (const uint8_t *)"a long shared start", 19 },
        { (const uint8_t *)"\xFF", 1 },
    };
    size_t kinds = BG_COUNT(pieces) - (type->kind == BERGY_KIND_STRING);
    size_t width = (size_t)type->width;
    for (size_t count = width > 0 ? width : test_random(state) % 6; count > 0; count--) {
        bg_buf_append_str(bytes, pieces[test_random(state) % kinds]);
    }
    return bg_str_of(bg_buf_text(bytes), width > 0 ? width : bytes->len);
}

static void append_primitive(struct bg_column *column, uint64_t state)
{
    const struct bg_type *type = column->type;
    struct bg_value value = { 0 };
    struct bg_buf bytes = { 0 };

    if (type->kind == BERGY_KIND_TIME) {
        value.i = (int64_t)(test_random(&state) % (BG_SECONDS_PER_DAY * BG_MICROS));
    } else if (type->rep == BG_REP_BOOL) {
        value.i = (int64_t)(test_random(&state) % 2);
    } else if (type->rep == BG_REP_I32 || type->rep == BG_REP_I64) {
        value.i = edge_integer(8 * (unsigned)type->width, &state);
    } else if (bg_type_is_float(type)) {
        value.f = edge_float(&state);
    } else if (type->rep == BG_REP_I128) {
        value.d = edge_integer(64, &state);
        value.d = value.d * edge_integer(64, &state) % bg_power_of_ten(type->precision - 1);
    } else {
        value.s = edge_bytes(type, &state, &bytes);
    }
    assert_ok(bg_column_append(column, &value, &test_error));
    bg_buf_dispose(&bytes);
}

static void append_row(struct bg_column *column, bool required, uint64_t variety, uint64_t *seed)
{
    const struct bg_type *type = column->type;
    size_t width = (size_t)type->width;

    if (type->rep == BG_REP_NONE || (!required && test_random(seed) % 5 == 0)) {
        assert_ok(bg_column_append_nulls(column, 1, &test_error));
        for (size_t i = 0; i < width; i++) {
            column->values.data[(column->length - 1) * width + i] = (uint8_t)test_random(seed);
        }
    } else if (column->child_count == 0) {
        append_primitive(column, test_random(seed) % variety + 1);
    } else {
        for (size_t left = type->rep == BG_REP_STRUCT ? 1 : test_random(seed) % 3; left > 0;
             left--) {
            for (size_t i = 0; i < column->child_count; i++) {
                append_row(&column->children[i], type->fields[i].required, variety, seed);
            }
        }
        assert_ok(bg_column_finish_row(column, &test_error));
    }
}

struct bg_column test_edge_batch(const struct bg_type *type, size_t rows, uint64_t variety,
                                 uint64_t *seed)
{
    struct bg_column batch;
    assert_ok(bg_column_init(&batch, type, &test_error));
    for (size_t row = 0; row < rows; row++) {
        append_row(&batch, true, variety, seed);
    }
    return batch;
}

static struct bg_value sort_value(const struct bg_sort_field *field, const struct bg_column *column,
                                  size_t row)
{
    struct bg_value value = bg_column_value(column, row);
    struct bg_value result = BG_NULL_VALUE;
    assert_true(value.is_null ||
                bg_transform_apply(field->transform, column->type, &value, &result));
    return result;
}

int test_compare_rows(const struct bg_sort_order *order, const struct bg_column *batch, size_t a,
                      size_t b)
{
    for (size_t i = 0; i < order->field_count; i++) {
        const struct bg_sort_field *field = &order->fields[i];
        const struct bg_column *column = bg_column_find(batch, field->source_id);
        struct bg_value left = sort_value(field, column, a);
        struct bg_value right = sort_value(field, column, b);
        int sign =
            bg_value_compare(bg_transform_result(field->transform, column->type), &left, &right);
        if (sign != 0) {
            bool reversed = left.is_null || right.is_null ? field->nulls_last : field->descending;
            /* Only the sign means anything: memcmp may give any size, and not the same twice. */
            return (sign < 0) != reversed ? -1 : 1;
        }
    }
    return 0;
}
