/* Reading and checking variants (VariantEncoding.md), and printing them as JSON. */
#include "encoding/variant.h"

#include <math.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"
#include "base/utf8.h"
#include "encoding/base64.h"

static bergy_status malformed(bergy_error *err, const char *cause)
{
    return bg_fail(err, BERGY_CORRUPT, "malformed variant: %s", cause);
}

static size_t load_item(const uint8_t *items, size_t index, size_t width)
{
    size_t value = 0;
    for (size_t i = 0; i < width; i++) {
        value |= (size_t)items[index * width + i] << (8 * i);
    }
    return value;
}

struct bg_str bg_variant_key(const struct bg_variant_keys *keys, size_t id)
{
    size_t start = load_item(keys->offsets, id, keys->offset_width);
    return bg_str_of(keys->bytes + start,
                     load_item(keys->offsets, id + 1, keys->offset_width) - start);
}

bergy_status bg_variant_read_keys(struct bg_str metadata, struct bg_variant_keys *out,
                                  bergy_error *err)
{
    struct bg_cursor cursor = bg_cursor_of(metadata);
    unsigned header = bg_cursor_u8(&cursor);
    size_t width = (header >> 6) + 1;
    if (!cursor.failed && (header & 0x0F) != 1) {
        return bg_fail(err, BERGY_CORRUPT, "a variant has version %u, and only 1 is known",
                       header & 0x0F);
    }
    *out = (struct bg_variant_keys){ .count = bg_cursor_uint(&cursor, width) };
    out->offset_width = width;
    /* The shredding spec's own examples leave out the one offset of an empty dictionary. */
    out->offsets = bg_cursor_take(&cursor, out->count > 0 ? (out->count + 1) * width : 0).data;
    out->bytes = cursor.at;
    if (cursor.failed) {
        return malformed(err, "its metadata is cut short");
    }
    for (size_t id = 0; id < out->count; id++) {
        size_t end = load_item(out->offsets, id + 1, width);
        if (end < load_item(out->offsets, id, width) || end > bg_cursor_left(&cursor)) {
            return malformed(err, "a key lies outside its metadata");
        }
        struct bg_str key = bg_variant_key(out, id);
        if (!bg_utf8_is_valid(key)) {
            return malformed(err, "a key is not UTF-8");
        }
    }
    return BERGY_OK;
}

size_t bg_variant_width(enum bg_variant_kind kind)
{
    static const uint8_t widths[BG_VARIANT_ARRAY + 1] = {
        [BG_VARIANT_INT8] = 1,         [BG_VARIANT_INT16] = 2,
        [BG_VARIANT_INT32] = 4,        [BG_VARIANT_INT64] = 8,
        [BG_VARIANT_DOUBLE] = 8,       [BG_VARIANT_DECIMAL4] = 5,
        [BG_VARIANT_DECIMAL8] = 9,     [BG_VARIANT_DECIMAL16] = 17,
        [BG_VARIANT_DATE] = 4,         [BG_VARIANT_TIMESTAMPTZ] = 8,
        [BG_VARIANT_TIMESTAMP] = 8,    [BG_VARIANT_FLOAT] = 4,
        [BG_VARIANT_TIME] = 8,         [BG_VARIANT_TIMESTAMPTZ_NS] = 8,
        [BG_VARIANT_TIMESTAMP_NS] = 8, [BG_VARIANT_UUID] = 16,
    };
    return widths[kind];
}

/* Reads the tables of an object or an array, and returns the size of its members' values. */
static size_t read_tables(struct bg_cursor *cursor, unsigned header, struct bg_variant *out)
{
    bool is_object = out->kind == BG_VARIANT_OBJECT;
    bool is_large = (header >> (is_object ? 4 : 2)) & 1;
    out->offset_width = (header & 3) + 1;
    out->id_width = is_object ? ((header >> 2) & 3) + 1 : 0;
    out->count = bg_cursor_uint(cursor, is_large ? 4 : 1);
    out->ids = bg_cursor_take(cursor, out->count * out->id_width).data;
    out->offsets = bg_cursor_take(cursor, out->count * out->offset_width).data;
    return bg_cursor_uint(cursor, out->offset_width);
}

bergy_status bg_variant_read(struct bg_str bytes, struct bg_variant *out, bergy_error *err)
{
    struct bg_cursor cursor = bg_cursor_of(bytes);
    unsigned first = bg_cursor_u8(&cursor);
    unsigned header = first >> 2;
    size_t len = header;

    *out = (struct bg_variant){ .kind = BG_VARIANT_STRING, .data = bg_cursor_rest(&cursor) };
    if ((first & 3) >= 2) {
        out->kind = (first & 3) == 2 ? BG_VARIANT_OBJECT : BG_VARIANT_ARRAY;
        len = read_tables(&cursor, header, out);
    } else if ((first & 3) == 0) {
        if (header > BG_VARIANT_UUID) {
            return bg_fail(err, BERGY_CORRUPT, "a variant holds the unknown type %u", header);
        }
        out->kind = (enum bg_variant_kind)header;
        bool has_size = header == BG_VARIANT_STRING || header == BG_VARIANT_BINARY;
        len = has_size ? bg_cursor_u32(&cursor) : bg_variant_width(out->kind);
    }
    out->data = bg_cursor_take(&cursor, len);
    out->encoded = bg_str_of(bytes.data, bytes.len - bg_cursor_left(&cursor));
    return cursor.failed ? malformed(err, "a value is cut short") : BERGY_OK;
}

bergy_status bg_variant_member(const struct bg_variant *parent, size_t index,
                               struct bg_variant *out, bergy_error *err)
{
    size_t start = load_item(parent->offsets, index, parent->offset_width);
    return bg_variant_read(bg_str_from(parent->data, BG_MIN(start, parent->data.len)), out, err);
}

bergy_status bg_variant_member_id(const struct bg_variant *object, size_t index,
                                  const struct bg_variant_keys *keys, size_t *out, bergy_error *err)
{
    *out = load_item(object->ids, index, object->id_width);
    return *out < keys->count ? BERGY_OK : malformed(err, "a key is not in its metadata");
}

/* A little-endian number of 1 to 16 bytes. */
static bg_i128 load_signed(struct bg_str bytes)
{
    uint8_t wide[16];
    memset(wide, bytes.data[bytes.len - 1] >= 0x80 ? 0xFF : 0, sizeof wide);
    memcpy(wide, bytes.data, bytes.len);
    return bg_load_i128(wide);
}

static bergy_status check_primitive(const struct bg_variant *value, bergy_error *err)
{
    if (value->kind == BG_VARIANT_STRING && !bg_utf8_is_valid(value->data)) {
        return malformed(err, "a string is not UTF-8");
    }
    if (value->kind >= BG_VARIANT_DECIMAL4 && value->kind <= BG_VARIANT_DECIMAL16 &&
        (value->data.data[0] > BG_MAX_DECIMAL_DIGITS ||
         !bg_decimal_fits(load_signed(bg_str_from(value->data, 1)), BG_MAX_DECIMAL_DIGITS))) {
        return malformed(err, "a decimal has more than 38 digits");
    }
    if (value->kind == BG_VARIANT_TIME &&
        bg_load_u64(value->data.data) >= (uint64_t)(BG_SECONDS_PER_DAY * BG_MICROS)) {
        return malformed(err, "a time lies outside the day");
    }
    return BERGY_OK;
}

static void print_float(struct bg_buf *out, const struct bg_variant *value)
{
    bool single = value->kind == BG_VARIANT_FLOAT;
    double number = single ? bg_load_f32(value->data.data) : bg_load_f64(value->data.data);
    const char *quote = isfinite(number) ? "" : "\"";
    bg_buf_append_text(out, quote);
    if (single) {
        bg_format_float(out, (float)number);
    } else {
        bg_format_double(out, number);
    }
    bg_buf_append_text(out, quote);
}

/* The kinds that JSON lacks, without their quotes. */
static void print_text(struct bg_buf *out, const struct bg_variant *value)
{
    enum bg_variant_kind kind = value->kind;
    const uint8_t *data = value->data.data;
    if (kind == BG_VARIANT_BINARY) {
        bg_base64_encode(out, value->data);
    } else if (kind == BG_VARIANT_UUID) {
        char text[BG_UUID_TEXT_SIZE];
        bg_uuid_format(data, text);
        bg_buf_append_text(out, text);
    } else if (kind == BG_VARIANT_DATE) {
        bg_format_date(out, bg_load_i32(data));
    } else if (kind == BG_VARIANT_TIME) {
        bg_format_time(out, bg_load_i64(data), BG_MICROS);
    } else {
        bool nanos = kind == BG_VARIANT_TIMESTAMP_NS || kind == BG_VARIANT_TIMESTAMPTZ_NS;
        bool zoned = kind == BG_VARIANT_TIMESTAMPTZ || kind == BG_VARIANT_TIMESTAMPTZ_NS;
        bg_format_timestamp(out, bg_load_i64(data), nanos ? BG_NANOS : BG_MICROS);
        bg_buf_append_text(out, zoned ? "+00:00" : "");
    }
}

static void print_primitive(struct bg_buf *out, const struct bg_variant *value)
{
    static const char *const words[] = { "null", "true", "false" };
    enum bg_variant_kind kind = value->kind;
    if (kind <= BG_VARIANT_FALSE) {
        bg_buf_append_text(out, words[kind]);
    } else if (kind <= BG_VARIANT_INT64) {
        bg_format_int(out, (int64_t)load_signed(value->data));
    } else if (kind == BG_VARIANT_DOUBLE || kind == BG_VARIANT_FLOAT) {
        print_float(out, value);
    } else if (kind <= BG_VARIANT_DECIMAL16) {
        bg_format_decimal(out, load_signed(bg_str_from(value->data, 1)), value->data.data[0]);
    } else if (kind == BG_VARIANT_STRING) {
        bg_json_append_string(out, value->data);
    } else {
        bg_buf_append_byte(out, '"');
        print_text(out, value);
        bg_buf_append_byte(out, '"');
    }
}

struct walk {
    struct bg_variant_keys keys;
    struct bg_buf *out; /* NULL when only checking. */
    /* The bytes not yet visited. Members that share bytes could unfold to an enormous size. */
    size_t budget;
    bergy_error *err;
};

static void print(const struct walk *walk, const char *text)
{
    if (walk->out != NULL) {
        bg_buf_append_text(walk->out, text);
    }
}

/* Printing does not depend on the keys' order, and so reads what careless writers stored. */
static bergy_status visit_key(struct walk *walk, const struct bg_variant *object, size_t index,
                              struct bg_str *previous)
{
    bergy_status rc;
    size_t id;

    BG_TRY(bg_variant_member_id(object, index, &walk->keys, &id, walk->err));
    struct bg_str key = bg_variant_key(&walk->keys, id);
    if (walk->out != NULL) {
        bg_json_append_string(walk->out, key);
        print(walk, ":");
    } else if (index > 0 && bg_str_compare(*previous, key) >= 0) {
        return malformed(walk->err, "an object's keys repeat or are out of order");
    }
    *previous = key;
done:
    return rc;
}

static bergy_status visit(struct walk *walk, const struct bg_variant *value, size_t depth)
{
    bergy_status rc = BERGY_OK;
    bool is_object = value->kind == BG_VARIANT_OBJECT;
    bool is_nested = is_object || value->kind == BG_VARIANT_ARRAY;
    size_t own_bytes = value->encoded.len - (is_nested ? value->data.len : 0);
    struct bg_str previous = { 0 };

    if (own_bytes > walk->budget) {
        return malformed(walk->err, "its values overlap");
    }
    walk->budget -= own_bytes;
    if (!is_nested) {
        BG_TRY(check_primitive(value, walk->err));
        if (walk->out != NULL) {
            print_primitive(walk->out, value);
        }
        return BERGY_OK;
    }
    if (depth > BG_VARIANT_MAX_DEPTH) {
        return bg_fail(walk->err, BERGY_LIMIT, "a variant is nested deeper than %d levels",
                       BG_VARIANT_MAX_DEPTH);
    }
    print(walk, is_object ? "{" : "[");
    for (size_t i = 0; i < value->count; i++) {
        struct bg_variant member;
        print(walk, i > 0 ? "," : "");
        if (is_object) {
            BG_TRY(visit_key(walk, value, i, &previous));
        }
        BG_TRY(bg_variant_member(value, i, &member, walk->err));
        BG_TRY(visit(walk, &member, depth + 1));
    }
    print(walk, is_object ? "}" : "]");
done:
    return rc;
}

static bergy_status walk_variant(struct bg_buf *out, struct bg_str metadata, struct bg_str value,
                                 bergy_error *err)
{
    struct walk walk = { .out = out, .budget = value.len, .err = err };
    struct bg_variant root;
    bergy_status rc;

    BG_TRY(bg_variant_read_keys(metadata, &walk.keys, err));
    BG_TRY(bg_variant_read(value, &root, err));
    BG_TRY(visit(&walk, &root, 1));
done:
    return rc;
}

bergy_status bg_variant_validate(struct bg_str metadata, struct bg_str value, bergy_error *err)
{
    return walk_variant(NULL, metadata, value, err);
}

bergy_status bg_variant_to_json(struct bg_buf *out, struct bg_str metadata, struct bg_str value,
                                bergy_error *err)
{
    bergy_status rc = walk_variant(out, metadata, value, err);
    return rc == BERGY_OK ? bg_buf_status(out, err) : rc;
}
