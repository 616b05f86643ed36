/* A transform of a column, `bucket(16, id)`: the part that partition and sort fields share. */
#ifndef BG_TERM_H
#define BG_TERM_H

#include "schema/schema.h"
#include "schema/transform.h"
#include "schema/words.h"

/* Reads `id`, `day(ts)`, `days(ts)`, `bucket(16, id)`, `bucket(id, 16)` or `bucket[16](id)`. */
BG_NODISCARD bergy_status bg_term_parse(struct bg_words *words, const bergy_schema *schema,
                                        int32_t *source_id, struct bg_transform *transform,
                                        bergy_error *err);
void bg_term_format(struct bg_buf *out, const bergy_schema *schema, int32_t source_id,
                    struct bg_transform transform);

/* Checks that the column exists and suits the transform. Void and unknown transforms pass. */
BG_NODISCARD bergy_status bg_term_validate(const bergy_schema *schema, int32_t source_id,
                                           struct bg_transform transform, bergy_error *err);

/* Reads "transform", and "source-id" or "source-ids". */
BG_NODISCARD bergy_status bg_term_from_json(const struct bg_json *json, int32_t *source_id,
                                            struct bg_transform *transform, bergy_error *err);

/*
 * Writes those members, and then each member of `original` (which may be NULL) that is neither one
 * of them nor one of the two that the caller writes itself.
 */
void bg_term_to_json(struct bg_buf *out, int32_t source_id, struct bg_transform transform,
                     const struct bg_json *original, const char *const own_keys[2]);

/* Whether two terms are the same, also where they take several columns. */
bool bg_term_same(int32_t source_a, struct bg_transform a, const struct bg_json *json_a,
                  int32_t source_b, struct bg_transform b, const struct bg_json *json_b);

#endif
