/* From a column's plain values to the type that was asked for: for pages and statistics alike. */
#ifndef BG_PARQUET_READ_DECODE_CONVERT_H
#define BG_PARQUET_READ_DECODE_CONVERT_H

#include "format/parquet/read/footer/tree.h"
#include "schema/value.h"

enum pqr_conversion_kind {
    PQ_AS_BITS,
    PQ_AS_BYTES,
    PQ_AS_STORED,
    PQ_AS_LONG, /* From an integer, times `multiplier` and divided by `divisor`. */
    PQ_AS_DECIMAL,
    PQ_AS_FLOAT,    /* From a narrower float. */
    PQ_AS_TIMESTAMP /* From INT96. */
};

struct pqr_conversion {
    enum pqr_conversion_kind kind;
    const struct pqr_node *leaf;
    const struct bg_type *target;
    size_t stored_width; /* 0 for booleans and byte arrays. */
    int64_t multiplier, divisor;
    bool is_import; /* As in bg_read_request. */
};

/* BERGY_INVALID unless the target is the leaf's type, a promotion of it or another time unit. */
BG_NODISCARD bergy_status pqr_conversion_find(const struct pqr_node *leaf,
                                              const struct bg_type *target,
                                              struct pqr_conversion *out, bergy_error *err);

/*
 * Converts values of a fixed width. May read 8 bytes past the input. One that does not fit fails.
 */
BG_NODISCARD bergy_status pqr_convert(const struct pqr_conversion *conversion, const uint8_t *in,
                                      size_t count, uint8_t *out, bergy_error *err);

/* Converts one decimal of any length. */
BG_NODISCARD bergy_status pqr_convert_decimal(const struct pqr_conversion *conversion,
                                              struct bg_str bytes, uint8_t *out, bergy_error *err);

/* Whether the plain values are already decimals of 64 bits, which need only be checked. */
bool pqr_stores_narrow_decimals(const struct pqr_conversion *conversion);
BG_NODISCARD bergy_status pqr_check_narrow_decimals(const struct pqr_conversion *conversion,
                                                    const uint8_t *values, size_t count,
                                                    bergy_error *err);

/* Converts a bound, which the result may borrow. False if it is malformed or does not fit. */
bool pqr_convert_bound(const struct pqr_conversion *conversion, struct bg_str bytes,
                       struct bg_value *out);

/* The other way: appends the one plain form that converts to `value`. False if there is not one. */
bool pqr_convert_back(const struct pqr_conversion *conversion, const struct bg_value *value,
                      struct bg_buf *out);

#endif
