/* Variant values (Parquet's VariantEncoding.md): checking, reading and building them. */
#ifndef BG_VARIANT_H
#define BG_VARIANT_H

#include "base/keyset.h"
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

/* Checks a whole variant, in time linear in its size. A fault is BERGY_CORRUPT. */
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

#endif
