/*
 * Filters on rows. A leaf marks the values that pass, whatever lies under nulls, and masks after.
 */
#include "expr/evaluate.h"

#include <math.h>

#include "expr/range.h"
#include "expr/set.h"
#include "expr/spatial.h"

#define I128_MAX ((bg_i128)(~(bg_u128)0 >> 1))

typedef bool (*row_test)(const struct bg_filter *leaf, const struct bg_column *column, size_t row);

/* Inlined with its test, which makes one tight loop for each. */
BG_INLINE void mark_rows(row_test test, const struct bg_filter *leaf,
                         const struct bg_column *column, uint8_t *out)
{
    for (size_t row = 0; row < column->length; row += 64) {
        size_t block = BG_MIN(column->length - row, 64);
        uint64_t word = 0;
        for (size_t i = 0; i < block; i++) {
            word |= (uint64_t)test(leaf, column, row + i) << i;
        }
        bg_store_u64(out + row / 8, word);
    }
}

BG_INLINE const uint8_t *value_at(const struct bg_column *column, size_t row)
{
    return column->values.data + row * (size_t)column->type->width;
}

BG_INLINE struct bg_str bytes_at(const struct bg_column *column, size_t row)
{
    if (column->type->rep == BG_REP_BYTES) {
        return bg_column_str(column, row);
    }
    return bg_str_of(value_at(column, row), (size_t)column->type->width);
}

BG_INLINE int64_t integer_at(const struct bg_column *column, size_t row)
{
    const uint8_t *at = value_at(column, row);
    return column->type->rep == BG_REP_I32 ? bg_load_i32(at) : bg_load_i64(at);
}

BG_INLINE struct bg_value number_at(const struct bg_column *column, size_t row)
{
    /* Adding zero makes a zero positive, as it is in a set. */
    switch (column->type->rep) {
    case BG_REP_F32:
        return (struct bg_value){ .f = bg_load_f32(value_at(column, row)) + 0.0 };
    case BG_REP_F64:
        return (struct bg_value){ .f = bg_load_f64(value_at(column, row)) + 0.0 };
    case BG_REP_I128:
        return (struct bg_value){ .d = bg_load_i128(value_at(column, row)) };
    default:
        return (struct bg_value){ .i = integer_at(column, row) };
    }
}

BG_INLINE bool number_in_bits(const struct bg_filter *leaf, const struct bg_column *column,
                              size_t row)
{
    uint64_t offset = (uint64_t)integer_at(column, row) - (uint64_t)leaf->index->first;
    return bg_bit_get(leaf->index->bits, BG_MIN(offset, leaf->index->span + 1));
}

BG_INLINE bool number_in_keys(const struct bg_filter *leaf, const struct bg_column *column,
                              size_t row)
{
    struct bg_value value = number_at(column, row);
    size_t len = column->type->rep == BG_REP_I128 ? sizeof value.d : sizeof value.i;
    return bg_set_has_key(leaf->index, bg_str_of(&value.d, len));
}

BG_INLINE bool bytes_in_keys(const struct bg_filter *leaf, const struct bg_column *column,
                             size_t row)
{
    return bg_set_has_key(leaf->index, bytes_at(column, row));
}

/* Compares the first `len` bytes. Most are short, or differ at an end, and need no call. */
BG_INLINE bool same_bytes(const uint8_t *a, const uint8_t *b, size_t len)
{
    if (len >= 8) {
        return bg_load_u64(a + len - 8) == bg_load_u64(b + len - 8) &&
               bg_load_u64(a) == bg_load_u64(b) && (len <= 16 || memcmp(a, b, len) == 0);
    }
    if (len >= 4) {
        return (bg_load_u32(a) == bg_load_u32(b)) &
               (bg_load_u32(a + len - 4) == bg_load_u32(b + len - 4));
    }
    return len == 0 || ((a[0] == b[0]) & (a[len / 2] == b[len / 2]) & (a[len - 1] == b[len - 1]));
}

BG_INLINE bool bytes_in_list(const struct bg_filter *leaf, const struct bg_column *column,
                             size_t row)
{
    struct bg_str bytes = bytes_at(column, row);
    bool found = false;
    for (size_t i = 0; i < leaf->count; i++) {
        struct bg_str wanted = leaf->values[i].s;
        found |= bytes.len == wanted.len && same_bytes(bytes.data, wanted.data, wanted.len);
    }
    return found;
}

BG_INLINE bool bytes_have_prefix(const struct bg_filter *leaf, const struct bg_column *column,
                                 size_t row)
{
    struct bg_str bytes = bytes_at(column, row);
    struct bg_str prefix = leaf->values->s;
    return bytes.len >= prefix.len && same_bytes(bytes.data, prefix.data, prefix.len);
}

BG_INLINE bool bytes_in_order(const struct bg_filter *leaf, const struct bg_column *column,
                              size_t row)
{
    int order = bg_str_compare(bytes_at(column, row), leaf->values->s);
    if (order == 0) {
        return leaf->op == BG_LE || leaf->op == BG_GE;
    }
    return (order < 0) == (leaf->op == BG_LT || leaf->op == BG_LE);
}

/* The first 8 bytes, or all with zeros after them, as a number that orders as they do. */
BG_INLINE uint64_t leading_word(const uint8_t *readable, size_t len)
{
    static const uint64_t masks[] = { 0,          0xFF,         0xFFFF,         0xFFFFFF,
                                      0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
                                      UINT64_MAX };
    return __builtin_bswap64(bg_load_u64(readable) & masks[BG_MIN(len, 8)]);
}

/*
 * Most strings are told apart by their leading words and their lengths, with no call and no branch.
 * The others, and those too near the end of the buffer to load a word, are compared in full.
 */
static void mark_strings_in_order(const struct bg_filter *leaf, const struct bg_column *column,
                                  uint8_t *out)
{
    const int32_t *offsets = bg_column_offsets(column);
    const uint8_t *text = column->values.data;
    struct bg_str bound = leaf->values->s;
    uint8_t padded[8] = { 0 };
    bg_copy(padded, bound.data, BG_MIN(bound.len, sizeof padded));
    uint64_t bound_word = leading_word(padded, bound.len);
    /* `<=` is `<` a bound that is longer by one, and the other two are their opposites. */
    size_t bound_len = bound.len + (leaf->op == BG_LE || leaf->op == BG_GT);
    uint64_t flip = leaf->op == BG_GT || leaf->op == BG_GE ? UINT64_MAX : 0;
    size_t sure_len = bound.len <= 8 ? SIZE_MAX : 8;

    for (size_t first = 0; first < column->length; first += 64) {
        size_t block = BG_MIN(column->length - first, 64);
        bool is_loadable = (size_t)offsets[first + block] + 8 <= column->values.len;
        uint64_t below = 0;
        uint64_t unsure = is_loadable ? 0 : UINT64_MAX >> (64 - block);
        for (size_t i = block; is_loadable && i-- > 0;) {
            size_t len = (size_t)(offsets[first + i + 1] - offsets[first + i]);
            uint64_t word = leading_word(text + offsets[first + i], len);
            below =
                below * 2 + (((bg_u128)word << 64 | len) < ((bg_u128)bound_word << 64 | bound_len));
            unsure = unsure * 2 + ((word == bound_word) & (len > sure_len));
        }
        bg_store_u64(out + first / 8, (below ^ flip) & (UINT64_MAX >> (64 - block)));
        for (; unsure != 0; unsure &= unsure - 1) {
            size_t row = first + (size_t)__builtin_ctzll(unsure);
            bg_bit_put(out, row, bytes_in_order(leaf, column, row));
        }
    }
}

static void mark_bytes(enum bg_op op, const struct bg_filter *leaf, const struct bg_column *column,
                       uint8_t *out)
{
    if (leaf->index != NULL) {
        mark_rows(bytes_in_keys, leaf, column, out);
    } else if (op == BG_EQ || op == BG_IN) {
        mark_rows(bytes_in_list, leaf, column, out);
    } else if (op == BG_STARTS_WITH) {
        mark_rows(bytes_have_prefix, leaf, column, out);
    } else if (column->type->rep == BG_REP_BYTES) {
        mark_strings_in_order(leaf, column, out);
    } else {
        mark_rows(bytes_in_order, leaf, column, out);
    }
}

/* The greatest value that a column can hold, or the least. */
static struct bg_value extreme(enum bg_rep rep, bool greatest)
{
    switch (rep) {
    case BG_REP_I32:
        return (struct bg_value){ .i = greatest ? INT32_MAX : INT32_MIN };
    case BG_REP_I64:
        return (struct bg_value){ .i = greatest ? INT64_MAX : INT64_MIN };
    case BG_REP_I128:
        return (struct bg_value){ .d = greatest ? I128_MAX : -I128_MAX - 1 };
    default:
        return (struct bg_value){ .f = greatest ? INFINITY : -INFINITY };
    }
}

/* The next value up or down from one that is not the last. */
static struct bg_value neighbour(enum bg_rep rep, struct bg_value value, bool up)
{
    switch (rep) {
    case BG_REP_F32:
        return (struct bg_value){ .f = nextafterf((float)value.f, up ? INFINITY : -INFINITY) };
    case BG_REP_F64:
        return (struct bg_value){ .f = nextafter(value.f, up ? INFINITY : -INFINITY) };
    case BG_REP_I128:
        return (struct bg_value){ .d = value.d + (up ? 1 : -1) };
    default:
        return (struct bg_value){ .i = value.i + (up ? 1 : -1) };
    }
}

static void mark_inequality(const struct bg_filter *leaf, const struct bg_column *column,
                            uint8_t *out)
{
    enum bg_rep rep = column->type->rep;
    bool up = leaf->op == BG_GT || leaf->op == BG_GE;
    struct bg_value from = *leaf->values;
    struct bg_value to = extreme(rep, up);
    if (leaf->op == BG_LT || leaf->op == BG_GT) {
        if (bg_leaf_compare(leaf->type, &from, &to) == 0) {
            return;
        }
        from = neighbour(rep, from, up);
    }
    bg_mark_range(rep, column->values.data, column->length, up ? &from : &to, up ? &to : &from,
                  out);
}

static void mark_numbers(enum bg_op op, const struct bg_filter *leaf,
                         const struct bg_column *column, uint8_t *out)
{
    enum bg_rep rep = column->type->rep;
    if (leaf->index != NULL && leaf->index->bits != NULL) {
        mark_rows(number_in_bits, leaf, column, out);
    } else if (leaf->index != NULL) {
        mark_rows(number_in_keys, leaf, column, out);
    } else if (op == BG_EQ || op == BG_IN) {
        for (const struct bg_value *v = leaf->values; v < leaf->values + leaf->count; v++) {
            bg_mark_range(rep, column->values.data, column->length, v, v, out);
        }
    } else if (op == BG_NOT_NAN) {
        struct bg_value low = extreme(rep, false);
        struct bg_value high = extreme(rep, true);
        bg_mark_range(rep, column->values.data, column->length, &low, &high, out);
    } else {
        mark_inequality(leaf, column, out);
    }
}

static void mark_booleans(const struct bg_filter *leaf, const struct bg_column *column,
                          uint8_t *out)
{
    uint64_t if_true = bg_leaf_test_value(leaf, &(struct bg_value){ .i = 1 }) ? UINT64_MAX : 0;
    uint64_t if_false = bg_leaf_test_value(leaf, &(struct bg_value){ .i = 0 }) ? UINT64_MAX : 0;
    for (size_t row = 0; row < column->length; row += 64) {
        uint64_t word = bg_load_u64(column->values.data + row / 8);
        bg_store_u64(out + row / 8, (word & if_true) | (~word & if_false));
    }
}

static void mark_values(const struct bg_filter *leaf, const struct bg_column *column, uint8_t *out)
{
    enum bg_rep rep = column->type->rep;
    if (rep == BG_REP_BOOL) {
        mark_booleans(leaf, column, out);
        return;
    }
    bool inverted = leaf->op == BG_IS_NAN || leaf->op == BG_NE || leaf->op == BG_NOT_IN ||
                    leaf->op == BG_NOT_STARTS_WITH;
    enum bg_op op = inverted ? bg_op_opposite(leaf->op) : leaf->op;
    if (rep == BG_REP_FIXED || rep == BG_REP_BYTES) {
        mark_bytes(op, leaf, column, out);
    } else {
        mark_numbers(op, leaf, column, out);
    }
    if (inverted) {
        bg_bits_invert(out, column->length);
    }
}

static size_t bitmap_bytes(size_t rows)
{
    return (rows + 63) / 64 * 8;
}

bergy_status bg_leaf_evaluate(const struct bg_filter *leaf, const struct bg_column *column,
                              uint8_t *out, bergy_error *err)
{
    size_t rows = column->length;
    if (rows == 0) {
        return BERGY_OK;
    }
    bool all_null = column->null_count == rows;
    bool null_test = leaf->op == BG_IS_NULL || leaf->op == BG_NOT_NULL;
    memset(out, null_test && !all_null ? 0xFF : 0, bitmap_bytes(rows));
    if (bg_op_is_spatial(leaf->op)) {
        return bg_spatial_evaluate(leaf, column, out, err);
    }
    if (!null_test && !all_null) {
        mark_values(leaf, column, out);
    }
    if (column->null_count > 0 && !all_null) {
        bg_bits_and(out, column->validity.data, rows);
    }
    if (leaf->op == BG_IS_NULL) {
        bg_bits_invert(out, rows);
    }
    return BERGY_OK;
}

static bergy_status evaluate_join(const struct bg_filter *filter, const struct bg_column *batch,
                                  struct bg_buf *out, bergy_error *err)
{
    struct bg_buf term = { 0 };
    size_t rows = batch->length;
    bool is_and = filter->op == BG_AND;
    bergy_status rc;

    BG_TRY(bg_filter_evaluate(filter->children[0], batch, out, err));
    /* Stop once no row is left that a further term could change. */
    for (size_t i = 1; i < filter->count && bg_bits_next(out->data, 0, rows, is_and) < rows; i++) {
        BG_TRY(bg_filter_evaluate(filter->children[i], batch, &term, err));
        (is_and ? bg_bits_and : bg_bits_or)(out->data, term.data, rows);
    }
done:
    bg_buf_dispose(&term);
    return rc;
}

/*
 * A computed condition may fail, as on a division by zero. So it comes after the simple terms of
 * its join, and sees only the rows of `live` that the terms before it left undecided.
 */
static bergy_status evaluate_guarded(const struct bg_filter *filter, const struct bg_column *batch,
                                     const uint8_t *live, struct bg_buf *out, bergy_error *err)
{
    if (!filter->has_computed) {
        return bg_filter_evaluate(filter, batch, out, err);
    }
    if (filter->op == BG_COMPUTED) {
        return filter->computed->test(filter->computed, batch, live, out, err);
    }
    struct bg_buf term = { 0 };
    size_t rows = batch->length;
    bool is_and = filter->op == BG_AND;
    bergy_status rc;

    /* Until the end, `out` holds the undecided rows. */
    BG_TRY(bg_filter_evaluate(&bg_filter_true, batch, out, err));
    if (live != NULL) {
        bg_bits_and(out->data, live, rows);
    }
    for (size_t i = 0; i < 2 * filter->count && bg_bits_next(out->data, 0, rows, true) < rows;
         i++) {
        bool is_second_pass = i >= filter->count;
        const struct bg_filter *child = filter->children[is_second_pass ? i - filter->count : i];
        if (child->has_computed == is_second_pass) {
            BG_TRY(evaluate_guarded(child, batch, out->data, &term, err));
            (is_and ? bg_bits_and : bg_bits_and_not)(out->data, term.data, rows);
        }
    }
    if (!is_and) {
        bg_bits_invert(out->data, rows);
    }
done:
    bg_buf_dispose(&term);
    return rc;
}

bergy_status bg_filter_evaluate(const struct bg_filter *filter, const struct bg_column *batch,
                                struct bg_buf *out, bergy_error *err)
{
    if (filter->has_computed) {
        return evaluate_guarded(filter, batch, NULL, out, err);
    }
    if (filter->op == BG_AND || filter->op == BG_OR) {
        return evaluate_join(filter, batch, out, err);
    }
    bergy_status rc = bg_buf_resize(out, bg_bits_bytes(batch->length), err);
    if (rc != BERGY_OK || batch->length == 0) {
        return rc;
    }
    if (!bg_filter_is_leaf(filter)) {
        memset(out->data, filter->op == BG_TRUE ? 0xFF : 0, bitmap_bytes(batch->length));
        return BERGY_OK;
    }
    const struct bg_column *column = bg_column_find(batch, filter->field_id);
    if (column == NULL || column->type->rep != filter->type->rep) {
        return bg_fail(err, BERGY_INVALID,
                       "the rows lack field %d in the type that the filter tests",
                       filter->field_id);
    }
    return bg_leaf_evaluate(filter, column, out->data, err);
}
