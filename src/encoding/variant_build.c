/* Building variants (VariantEncoding.md), piece by piece or from JSON. */
#include "encoding/variant.h"

#include <stdlib.h>

#include "base/keyset.h"
#include "base/number.h"

struct member {
    struct bg_str key;
    size_t id;
    size_t start;
};

void bg_variant_put(struct bg_buf *out, enum bg_variant_kind kind, struct bg_str data)
{
    if (kind == BG_VARIANT_STRING && data.len < 64) {
        bg_buf_append_byte(out, (uint8_t)(data.len << 2 | 1));
    } else if (kind == BG_VARIANT_STRING || kind == BG_VARIANT_BINARY) {
        bg_buf_append_byte(out, (uint8_t)(kind << 2));
        bg_buf_append(out, &data.len, sizeof(uint32_t));
    } else {
        bg_buf_append_byte(out, (uint8_t)(kind << 2));
        data.len = bg_variant_width(kind);
    }
    bg_buf_append_str(out, data);
}

void bg_variant_put_decimal(struct bg_buf *out, enum bg_variant_kind kind, bg_i128 unscaled,
                            int32_t scale)
{
    uint8_t bytes[17] = { (uint8_t)scale };
    bg_store_i128(bytes + 1, unscaled);
    bg_variant_put(out, kind, bg_str_of(bytes, sizeof bytes));
}

enum bg_variant_kind bg_variant_decimal_kind(int32_t precision)
{
    if (precision <= 9) {
        return BG_VARIANT_DECIMAL4;
    }
    return precision <= 18 ? BG_VARIANT_DECIMAL8 : BG_VARIANT_DECIMAL16;
}

struct bg_variant_mark bg_variant_open(const struct bg_variant_builder *builder)
{
    return (struct bg_variant_mark){ builder->out->len,
                                     BG_BUF_COUNT(&builder->members, struct member) };
}

void bg_variant_begin_member(struct bg_variant_builder *builder, struct bg_str key, size_t id)
{
    struct member member = { key, id, builder->out->len };
    bg_buf_append(&builder->members, &member, sizeof member);
}

static size_t width_of(size_t number)
{
    return 1U + (number > 0xFF) + (number > 0xFFFF) + (number > 0xFFFFFF);
}

static uint8_t *store_item(uint8_t *to, size_t number, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        to[i] = (uint8_t)(number >> (8 * i));
    }
    return to + width;
}

static bergy_status check_size(size_t bytes, bergy_error *err)
{
    return bytes <= UINT32_MAX ? BERGY_OK
                               : bg_fail(err, BERGY_LIMIT, "a variant would be larger than 4 GiB");
}

static int compare_members(const void *a, const void *b)
{
    return bg_str_compare(((const struct member *)a)->key, ((const struct member *)b)->key);
}

/* Sorts an object's members, and finds how many bytes their ids need. */
static bergy_status sort_members(struct member *members, size_t count, size_t *id_width,
                                 bergy_error *err)
{
    qsort(members, count, sizeof *members, compare_members);
    *id_width = 1;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && bg_str_equal(members[i - 1].key, members[i].key)) {
            return bg_fail(err, BERGY_INVALID, "the key '%.*s' appears twice in one object",
                           BG_STR_ARG(members[i].key));
        }
        *id_width = BG_MAX(*id_width, width_of(members[i].id));
    }
    return BERGY_OK;
}

bergy_status bg_variant_close(struct bg_variant_builder *builder, struct bg_variant_mark mark,
                              enum bg_variant_kind kind, bergy_error *err)
{
    bergy_status rc;
    struct bg_buf *out = builder->out;
    size_t count = BG_BUF_COUNT(&builder->members, struct member) - mark.first_member;
    size_t size = out->len - mark.start;
    size_t offset_width = width_of(size);
    size_t id_width = 0;
    size_t is_large = count > 0xFF;
    size_t header = is_large << 2 | (offset_width - 1);

    BG_TRY(check_size(size, err));
    BG_TRY(bg_buf_resize(&builder->members, builder->members.len, err));
    struct member *members = BG_BUF_ITEMS(&builder->members, struct member) + mark.first_member;
    builder->members.len = mark.first_member * sizeof *members;
    if (kind == BG_VARIANT_OBJECT) {
        BG_TRY(sort_members(members, count, &id_width, err));
        header = is_large << 4 | (id_width - 1) << 2 | (offset_width - 1);
    }

    /* The tables' size is known only now, so the values move up to make room. */
    size_t tables = (is_large ? 5 : 2) + count * id_width + (count + 1) * offset_width;
    BG_TRY(bg_buf_resize(out, out->len + tables, err));
    uint8_t *to = out->data + mark.start;
    memmove(to + tables, to, size);
    to = store_item(to, header << 2 | (kind == BG_VARIANT_OBJECT ? 2 : 3), 1);
    to = store_item(to, count, is_large ? 4 : 1);
    for (size_t i = 0; i < count; i++) {
        to = store_item(to, members[i].id, id_width);
    }
    for (size_t i = 0; i < count; i++) {
        to = store_item(to, members[i].start - mark.start, offset_width);
    }
    store_item(to, size, offset_width);
done:
    return rc;
}

static void put_int(struct bg_buf *out, int64_t number)
{
    int kind = BG_VARIANT_INT8 + (number != (int8_t)number) + (number != (int16_t)number) +
               (number != (int32_t)number);
    bg_variant_put(out, (enum bg_variant_kind)kind, bg_str_of(&number, sizeof number));
}

struct decimal {
    bg_i128 unscaled;
    int32_t scale;
};

/* Drops trailing zeros while the scale is above `scale`. */
static void trim_zeros(struct decimal *number, int32_t scale)
{
    while (number->scale > scale && number->unscaled % 10 == 0 && number->unscaled != 0) {
        number->unscaled /= 10;
        number->scale--;
    }
}

static bool put_decimal(struct bg_buf *out, struct decimal number)
{
    trim_zeros(&number, BG_MAX_DECIMAL_DIGITS);
    int32_t scale = BG_MIN(BG_MAX(number.scale, 0), BG_MAX_DECIMAL_DIGITS);
    if (!bg_decimal_rescale(&number.unscaled, number.scale, scale)) {
        return false;
    }
    int32_t precision = BG_MAX(scale, 1);
    while (precision < BG_MAX_DECIMAL_DIGITS && !bg_decimal_fits(number.unscaled, precision)) {
        precision++;
    }
    bg_variant_put_decimal(out, bg_variant_decimal_kind(precision), number.unscaled, scale);
    return true;
}

static bool put_double(struct bg_buf *out, struct bg_str text, struct decimal written)
{
    struct decimal printed;
    size_t start = out->len;
    double number;

    if (!bg_parse_double(text, &number)) {
        return false;
    }
    bg_format_double(out, number);
    bool parsed =
        bg_parse_decimal(bg_str_from(bg_buf_view(out), start), &printed.unscaled, &printed.scale);
    out->len = start;
    if (!parsed) {
        return false;
    }
    trim_zeros(&written, INT32_MIN);
    trim_zeros(&printed, INT32_MIN);
    bg_variant_put(out, BG_VARIANT_DOUBLE, bg_str_of(&number, sizeof number));
    return written.unscaled == printed.unscaled &&
           (written.scale == printed.scale || written.unscaled == 0);
}

static bergy_status put_number(struct bg_buf *out, struct bg_str text, bergy_error *err)
{
    struct decimal number;
    int64_t whole;

    if (bg_parse_int(text, &whole)) {
        put_int(out, whole);
        return BERGY_OK;
    }
    if (bg_parse_decimal(text, &number.unscaled, &number.scale)) {
        /* Only a double keeps the sign of -0.0. */
        bool minus_zero = number.unscaled == 0 && text.data[0] == '-';
        if ((!minus_zero && put_decimal(out, number)) || put_double(out, text, number)) {
            return BERGY_OK;
        }
    }
    if (out->failure != BERGY_OK) {
        return bg_buf_status(out, err);
    }
    return bg_fail(err, BERGY_INVALID,
                   "a variant cannot hold the number %.*s exactly; write it as a string",
                   BG_STR_ARG(text));
}

static bergy_status put_json(struct bg_variant_builder *builder, struct bg_keyset *keys,
                             const struct bg_json *json, bergy_error *err)
{
    static const enum bg_variant_kind kinds[] = {
        [BG_JSON_NULL] = BG_VARIANT_NULL,   [BG_JSON_FALSE] = BG_VARIANT_FALSE,
        [BG_JSON_TRUE] = BG_VARIANT_TRUE,   [BG_JSON_STRING] = BG_VARIANT_STRING,
        [BG_JSON_ARRAY] = BG_VARIANT_ARRAY, [BG_JSON_OBJECT] = BG_VARIANT_OBJECT,
    };
    bergy_status rc;
    bool is_object = json->kind == BG_JSON_OBJECT;

    if (json->kind == BG_JSON_NUMBER) {
        return put_number(builder->out, bg_json_str(json), err);
    }
    if (!is_object && json->kind != BG_JSON_ARRAY) {
        bg_variant_put(builder->out, kinds[json->kind], bg_json_str(json));
        return BERGY_OK;
    }
    struct bg_variant_mark mark = bg_variant_open(builder);
    for (size_t i = 0; i < json->count; i++) {
        struct bg_str key = { 0 };
        size_t id = 0;
        if (is_object) {
            key = json->members[i].key;
            BG_TRY(bg_keyset_add(keys, key, &id, err));
        }
        bg_variant_begin_member(builder, key, id);
        BG_TRY(put_json(builder, keys, is_object ? &json->members[i].value : &json->items[i], err));
    }
    BG_TRY(bg_variant_close(builder, mark, kinds[json->kind], err));
done:
    return rc;
}

static bergy_status put_keys(struct bg_buf *out, const struct bg_keyset *keys, bergy_error *err)
{
    size_t width = width_of(BG_MAX(keys->count, keys->bytes.len));
    size_t end = 0;
    bg_buf_append_byte(out, (uint8_t)((width - 1) << 6 | 1));
    bg_buf_append(out, &keys->count, width);
    bg_buf_append(out, &end, width);
    for (size_t id = 0; id < keys->count; id++) {
        end += bg_keyset_key(keys, id).len;
        bg_buf_append(out, &end, width);
    }
    bg_buf_append_str(out, bg_buf_view(&keys->bytes));
    return check_size(end, err);
}

bergy_status bg_variant_from_json(const struct bg_json *json, struct bg_buf *metadata,
                                  struct bg_buf *value, bergy_error *err)
{
    struct bg_variant_builder builder = { .out = value };
    struct bg_keyset keys = { 0 };
    bergy_status rc;

    BG_TRY(put_json(&builder, &keys, json, err));
    BG_TRY(put_keys(metadata, &keys, err));
    BG_TRY(bg_buf_status(metadata, err));
    BG_TRY(bg_buf_status(value, err));
done:
    bg_buf_dispose(&builder.members);
    bg_keyset_dispose(&keys);
    return rc;
}
