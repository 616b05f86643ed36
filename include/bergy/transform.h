/**
 * The table spec's transforms, for a program that partitions rows itself or looks for a partition.
 * A transform is given as the spec spells it, such as `day` or `bucket[16]`.
 */
#ifndef BERGY_TRANSFORM_H
#define BERGY_TRANSFORM_H

#include "bergy/value.h"

BERGY_BEGIN_DECLS

/** Whether the transform is known, and takes columns of this kind. */
BERGY_API bool bergy_transform_accepts(const char *transform, bergy_kind kind);

/**
 * Gives what bergy_data_file_partition() would for a row with this value.
 *
 * @param out It may borrow the bytes of `value`.
 * @return BERGY_INVALID if the transform does not take the value's kind, or the result is out of
 *         range, as when the smallest integer is truncated.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transform_apply(const char *transform,
                                                             const bergy_value *value,
                                                             bergy_value *out, bergy_error *err);

/**
 * The same for a stream of rows with one column. `out` has one column too.
 *
 * @param rows Taken over, also on failure.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transform_apply_rows(const char *transform,
                                                                  struct ArrowArrayStream *rows,
                                                                  struct ArrowArrayStream *out,
                                                                  bergy_error *err);

/**
 * Spells a result for people, such as `2026-01` for a month, for bergy_free().
 *
 * @param len Gets the length, as in bergy_value_to_text(). May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transform_result_text(const char *transform,
                                                                   const bergy_value *result,
                                                                   char **out, size_t *len,
                                                                   bergy_error *err);

/** The 32-bit hash that buckets are made from (table spec, Appendix B). A null has none. */
BERGY_API BERGY_NODISCARD bergy_status bergy_value_hash(const bergy_value *value, int32_t *out,
                                                        bergy_error *err);

BERGY_END_DECLS

#endif
