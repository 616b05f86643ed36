/* Partition and sort transforms (table spec, "Partition Transforms" and Appendix B). */
#ifndef BG_TRANSFORM_H
#define BG_TRANSFORM_H

#include "schema/value.h"

enum bg_transform_kind {
    BG_IDENTITY,
    BG_BUCKET,
    BG_TRUNCATE,
    BG_YEAR,
    BG_MONTH,
    BG_DAY,
    BG_HOUR,
    BG_VOID,
    BG_UNKNOWN_TRANSFORM /* Prunes nothing and blocks writes. */
};

struct bg_transform {
    enum bg_transform_kind kind;
    int32_t parameter; /* The number of buckets, or the width. */
    const char *text;  /* As the spec spells it, such as "bucket[16]". */
};

/* Without the parameter: "bucket". */
const char *bg_transform_name(enum bg_transform_kind kind);

BG_INLINE bool bg_transform_has_parameter(enum bg_transform_kind kind)
{
    return kind == BG_BUCKET || kind == BG_TRUNCATE;
}

/* Borrows `text`. Whatever is not understood becomes BG_UNKNOWN_TRANSFORM. */
struct bg_transform bg_transform_parse(const char *text);

bool bg_transform_equal(struct bg_transform a, struct bg_transform b);
bool bg_transform_accepts(struct bg_transform transform, const struct bg_type *source);

/* As bg_transform_accepts, with the reason for a refusal. */
BG_NODISCARD bergy_status bg_transform_check(struct bg_transform transform,
                                             const struct bg_type *source, bergy_error *err);

/* The hash of a value that is not null, of a type that buckets accept. */
uint32_t bg_bucket_hash(const struct bg_type *type, const struct bg_value *value);

/* A day is a date. An unknown transform gives the unknown type. */
const struct bg_type *bg_transform_result(struct bg_transform transform,
                                          const struct bg_type *source);

/*
 * Applies a transform that accepts the type; the result may borrow from `value`. Returns false if
 * the result does not fit its type, as when the smallest integer is truncated.
 */
bool bg_transform_apply(struct bg_transform transform, const struct bg_type *source,
                        const struct bg_value *value, struct bg_value *out);

/* Appends a result, of type `result`, as it stands in a folder's name: "2024-03", "null". */
void bg_transform_format(struct bg_buf *out, struct bg_transform transform,
                         const struct bg_type *result, const struct bg_value *value);

#endif
