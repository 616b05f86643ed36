/**
 * Filters: conditions on rows, parsed from text or built from parts. An expression that gives a
 * value, for merge.h, has the same type and the same limits.
 *
 * A filter names columns and knows no table: its literals take their columns' types each time it
 * is used. It never changes, and threads may share it. Every `out` is owned, for
 * bergy_expr_release(), and is NULL after a failure. Arguments are only borrowed.
 *
 * Filters follow SQL. A null matches only IS NULL, and NOT of unknown is unknown. Floats compare as
 * in IEEE 754: NaN matches only `!=`, NOT IN, IS NAN, IS NOT NULL and negated comparisons.
 *
 * Passing 200 levels of nesting, or 2^24 tests and literals, is BERGY_LIMIT. A chain of ANDs or of
 * ORs is one level however it was built.
 *
 * To look inside a filter, bind it to a schema: see filter.h.
 */
#ifndef BERGY_EXPR_H
#define BERGY_EXPR_H

#include <string.h>

#include "bergy/schema.h"

BERGY_BEGIN_DECLS

typedef struct bergy_expr bergy_expr;

/** The tests of a column. Each takes one literal unless it says otherwise. */
typedef enum bergy_op {
    BERGY_OP_IS_NULL = 1, /**< This and the next three take none. */
    BERGY_OP_NOT_NULL = 2,
    BERGY_OP_IS_NAN = 3,
    BERGY_OP_NOT_NAN = 4,
    BERGY_OP_LT = 5,
    BERGY_OP_LE = 6,
    BERGY_OP_GT = 7,
    BERGY_OP_GE = 8,
    BERGY_OP_EQ = 9,
    BERGY_OP_NE = 10,
    BERGY_OP_IN = 11,     /**< Any number: none gives false, and one gives BERGY_OP_EQ. */
    BERGY_OP_NOT_IN = 12, /**< Any number: none gives true, and one gives BERGY_OP_NE. */
    BERGY_OP_STARTS_WITH = 13,
    BERGY_OP_NOT_STARTS_WITH = 14,
    /** Of shapes, as in docs/geospatial.md. It takes xmin, ymin, xmax and ymax. */
    BERGY_OP_BBOX_INTERSECTS = 15,
    BERGY_OP_ST_INTERSECTS = 16, /**< A shape is a string of WKT or GeoJSON, or bytes of WKB. */
    BERGY_OP_ST_WITHIN = 17,     /**< The row's shape lies within the literal. */
    BERGY_OP_ST_CONTAINS = 18,
    BERGY_OP_ST_DWITHIN = 19 /**< A shape, and then a distance. */
} bergy_op;

typedef enum bergy_literal_kind {
    BERGY_LITERAL_BOOL = 1,
    BERGY_LITERAL_INTEGER = 2,
    BERGY_LITERAL_DOUBLE = 3,
    BERGY_LITERAL_DECIMAL = 4,
    BERGY_LITERAL_STRING = 5,
    BERGY_LITERAL_BYTES = 6,
    BERGY_LITERAL_DATE = 7,
    BERGY_LITERAL_TIME_US = 8,
    BERGY_LITERAL_TIMESTAMP_US = 9,
    BERGY_LITERAL_TIMESTAMP_NS = 10,
    BERGY_LITERAL_NAIVE_US = 11,
    BERGY_LITERAL_NAIVE_NS = 12
} bergy_literal_kind;

/** A value to compare with. It borrows its bytes. The functions below make each kind. */
typedef struct bergy_literal {
    bergy_literal_kind kind;
    int64_t integer;  /**< A bool, an integer, or a count of days or of time units. */
    double real;      /**< A double. */
    const void *data; /**< A decimal's text, a string or bytes. */
    size_t len;
} bergy_literal;

BERGY_API bergy_literal bergy_literal_bool(bool value);

/** Beside a date, time or timestamp column it counts that column's own unit. */
BERGY_API bergy_literal bergy_literal_integer(int64_t value);

/** Never NaN. It stands for its shortest spelling, so 9.99 equals the decimal 9.99. */
BERGY_API bergy_literal bergy_literal_double(double value);

/**
 * An exact number of any size, such as "-12.50" or "1e30". Given NULL, this and the next make a
 * literal of no kind, which bergy_expr_predicate() refuses.
 */
BERGY_API bergy_literal bergy_literal_decimal(const char *text);

/** UTF-8, which may also spell a number, date, time or UUID. Set `len` for text that holds NUL. */
BERGY_API bergy_literal bergy_literal_string(const char *text);

/** For binary, fixed and UUID columns, and WKB for a spatial test. */
BERGY_API bergy_literal bergy_literal_bytes(const void *data, size_t len);

/** Days since 1970-01-01. */
BERGY_API bergy_literal bergy_literal_date(int32_t days);

/** Microseconds since midnight. */
BERGY_API bergy_literal bergy_literal_time_us(int64_t micros);

/** Microseconds since 1970-01-01T00:00, which is in UTC for a column with a zone. */
BERGY_API bergy_literal bergy_literal_timestamp_us(int64_t micros);

/** The same in nanoseconds. Either suits a column of either unit. */
BERGY_API bergy_literal bergy_literal_timestamp_ns(int64_t nanos);

/**
 * As bergy_literal_timestamp_us(), for a binding's value that has no zone and may be local time.
 * Beside a column with a zone, a filter that removes rows refuses it.
 */
BERGY_API bergy_literal bergy_literal_naive_us(int64_t micros);

/** The same in nanoseconds. */
BERGY_API bergy_literal bergy_literal_naive_ns(int64_t nanos);

/**
 * Reads a filter such as `id >= 100 AND region IN ('eu', 'us')`; docs/filters.md has the syntax.
 * It may be any condition of docs/expressions.md, such as `lower(name) = 'ann' AND a + b > 5`.
 *
 * @return BERGY_INVALID for malformed text, with the position and the text around it.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_parse(const char *text, bergy_expr **out,
                                                        bergy_error *err);

/**
 * Reads an expression that gives a value, such as `total * 1.1`; see docs/expressions.md.
 *
 * @return BERGY_INVALID for malformed text, with the position and the text around it.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_parse_value(const char *text, bergy_expr **out,
                                                              bergy_error *err);

/** Makes the expression that gives this value. A double may be NaN here. */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_value(const bergy_literal *literal,
                                                        bergy_expr **out, bergy_error *err);

/** Makes the filter that matches every row, or none. */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_constant(bool value, bergy_expr **out,
                                                           bergy_error *err);

/**
 * Makes a test of one column, named with dots if it is nested: `address.city`.
 *
 * @return BERGY_INVALID if a literal is malformed or NaN, or `op` takes another number of them.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_predicate(const char *column, bergy_op op,
                                                            const bergy_literal *literals,
                                                            size_t count, bergy_expr **out,
                                                            bergy_error *err);

/** Matches where all terms do. Constants fold away, and no terms at all give true. */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_and(bergy_expr *const *terms, size_t count,
                                                      bergy_expr **out, bergy_error *err);

/** Matches where any term does. Constants fold away, and no terms at all give false. */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_or(bergy_expr *const *terms, size_t count,
                                                     bergy_expr **out, bergy_error *err);

/** Matches where `expr` is false, not where it is unknown. Constants and double NOTs fold. */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_not(const bergy_expr *expr, bergy_expr **out,
                                                      bergy_error *err);

/**
 * Gives text, for bergy_free(), that bergy_expr_parse() reads as the same filter, or
 * bergy_expr_parse_value() as the same value.
 *
 * The one exception is bergy_literal_naive_us(). Its text, like any without an offset, is in UTC
 * beside a column with a zone. So a delete accepts the text, though it refuses the literal.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_to_text(const bergy_expr *expr, char **out,
                                                          bergy_error *err);

/**
 * Checks that the filter can be used with `schema`, as a scan would. A schema does not tell which
 * fields `_partition` has, so any passes.
 *
 * @return BERGY_INVALID for an unknown column, or a test or literal that does not suit its column.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_expr_check(const bergy_expr *expr,
                                                        const bergy_schema *schema,
                                                        bool ignore_case, bergy_error *err);

/** Adds a reference and returns `expr`. */
BERGY_API bergy_expr *bergy_expr_retain(const bergy_expr *expr);

/** Drops a reference. */
BERGY_API void bergy_expr_release(bergy_expr *expr);

BERGY_END_DECLS

#endif
