/* Variant values (Parquet's VariantEncoding.md): checking, reading and building them. */
#ifndef BG_VARIANT_H
#define BG_VARIANT_H

#include "encoding/json.h"

#define BG_VARIANT_MAX_DEPTH BG_JSON_MAX_DEPTH

/* Up to BG_VARIANT_UUID these are the encoding's own ids. */
enum bg_variant_kind {
    BG_VARIANT_NULL,
    BG_VARIANT_TRUE,
    BG_VARIANT_FALSE,
    BG_VARIANT_INT8,
    BG_VARIANT_INT16,
    BG_VARIANT_INT32,
    BG_VARIANT_INT64,
    BG_VARIANT_DOUBLE,
    BG_VARIANT_DECIMAL4,
    BG_VARIANT_DECIMAL8,
    BG_VARIANT_DECIMAL16,
    BG_VARIANT_DATE,
    BG_VARIANT_TIMESTAMPTZ,
    BG_VARIANT_TIMESTAMP,
    BG_VARIANT_FLOAT,
    BG_VARIANT_BINARY,
    BG_VARIANT_STRING,
    BG_VARIANT_TIME,
    BG_VARIANT_TIMESTAMPTZ_NS,
    BG_VARIANT_TIMESTAMP_NS,
    BG_VARIANT_UUID,
    BG_VARIANT_OBJECT,
    BG_VARIANT_ARRAY
};

/* Checks a whole variant, the order of its keys included. A fault is BERGY_CORRUPT. */
BG_NODISCARD bergy_status bg_variant_validate(struct bg_str metadata, struct bg_str value,
                                              bergy_error *err);

/*
 * Appends the variant's JSON text, with no comma or key before it, checking it on the way. Times,
 * UUIDs, NaN and the infinities are strings, and binary is a string in base64.
 */
BG_NODISCARD bergy_status bg_variant_to_json(struct bg_buf *out, struct bg_str metadata,
                                             struct bg_str value, bergy_error *err);

/*
 * Appends the two parts of the variant that says what `json` says. A number becomes the narrowest
 * integer or decimal that holds it, or a double if that prints the same digits; one that nothing
 * holds, or a key that repeats in an object, is BERGY_INVALID.
 */
BG_NODISCARD bergy_status bg_variant_from_json(const struct bg_json *json, struct bg_buf *metadata,
                                               struct bg_buf *value, bergy_error *err);

/* Reading, a level at a time. Everything borrows from the bytes, and faults are BERGY_CORRUPT. */

struct bg_variant_keys {
    size_t count;
    size_t offset_width;
    const uint8_t *offsets;
    const uint8_t *bytes;
};

BG_NODISCARD bergy_status bg_variant_read_keys(struct bg_str metadata, struct bg_variant_keys *out,
                                               bergy_error *err);
struct bg_str bg_variant_key(const struct bg_variant_keys *keys, size_t id);

struct bg_variant {
    enum bg_variant_kind kind;
    struct bg_str encoded; /* All of the value, and nothing after it. */
    struct bg_str data;    /* A primitive's own bytes, or the values of the members. */
    size_t count;          /* The rest is for objects and arrays. */
    size_t id_width, offset_width;
    const uint8_t *ids, *offsets;
};

/* Reads the value that `bytes` starts with, without looking at its members. */
BG_NODISCARD bergy_status bg_variant_read(struct bg_str bytes, struct bg_variant *out,
                                          bergy_error *err);

/* A member of an object or an array; `index` is below its count. */
BG_NODISCARD bergy_status bg_variant_member(const struct bg_variant *parent, size_t index,
                                            struct bg_variant *out, bergy_error *err);
BG_NODISCARD bergy_status bg_variant_member_id(const struct bg_variant *object, size_t index,
                                               const struct bg_variant_keys *keys, size_t *out,
                                               bergy_error *err);

/* The bytes after the header of a kind whose size is fixed, a decimal's scale included. */
size_t bg_variant_width(enum bg_variant_kind kind);

/* Building. Set `out` and zero the rest. */

struct bg_variant_builder {
    struct bg_buf *out;
    struct bg_buf members; /* Of all the objects and arrays that are open. */
};

struct bg_variant_mark {
    size_t start;
    size_t first_member;
};

/* Appends a primitive. `data` is a string's or binary's bytes, or starts with the value's. */
void bg_variant_put(struct bg_buf *out, enum bg_variant_kind kind, struct bg_str data);
void bg_variant_put_decimal(struct bg_buf *out, enum bg_variant_kind kind, bg_i128 unscaled,
                            int32_t scale);

/* The narrowest kind for decimals of this precision. */
enum bg_variant_kind bg_variant_decimal_kind(int32_t precision);

/* Open an object or array; announce each member, then append its value; close it. */
struct bg_variant_mark bg_variant_open(const struct bg_variant_builder *builder);

/* Members may come in any order. An array's need no key or id. */
void bg_variant_begin_member(struct bg_variant_builder *builder, struct bg_str key, size_t id);

/* A key that repeats is BERGY_INVALID. */
BG_NODISCARD bergy_status bg_variant_close(struct bg_variant_builder *builder,
                                           struct bg_variant_mark mark, enum bg_variant_kind kind,
                                           bergy_error *err);

#endif
