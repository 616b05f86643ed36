/* The values of a primitive column, decoded straight into its buffers. */
#ifndef BG_ORC_VALUES_H
#define BG_ORC_VALUES_H

#include "format/orc/decoder.h"

/* The next rows. No count passes ORC_BLOCK, except `expected`. */
struct orc_block {
    size_t slots;         /* The rows to add. */
    size_t taken;         /* Those that are not null, which alone have a value in the streams. */
    const uint8_t *valid; /* A bit for each slot. Unused if there are no nulls. */
    size_t expected;      /* The slots that the column is likely to gain, these included. */
};

/* Each adds the block's values, and leaves the validity and the length to its caller. */
BG_NODISCARD bergy_status orc_append_fixed(struct orc_decoder *decoder,
                                           const struct orc_block *block, struct orc_work *work,
                                           struct bg_column *out, bergy_error *err);
BG_NODISCARD bergy_status orc_append_strings(struct orc_decoder *decoder,
                                             const struct orc_block *block, struct orc_work *work,
                                             struct bg_column *out, bergy_error *err);

/*
 * Reads the lengths of the block's strings, lists or maps, and adds their offsets. `*total` is
 * their sum. Each unit of it counts as `unit_bytes` toward the limit.
 */
BG_NODISCARD bergy_status orc_append_offsets(struct orc_decoder *decoder,
                                             const struct orc_block *block, size_t unit_bytes,
                                             struct orc_work *work, struct bg_column *out,
                                             size_t *total, bergy_error *err);

/* Each writes the next `count` values, which are at most ORC_BLOCK, in the field's type. */
BG_NODISCARD bergy_status orc_read_dates(struct orc_decoder *decoder, size_t count,
                                         struct orc_work *work, uint8_t *out, bergy_error *err);
BG_NODISCARD bergy_status orc_read_timestamps(struct orc_decoder *decoder, size_t count,
                                              struct orc_work *work, uint8_t *out,
                                              bergy_error *err);

/* Stores integers as those of the field's width. */
BG_NODISCARD bergy_status orc_store_ints(const struct orc_decoder *decoder, const int64_t *values,
                                         size_t count, uint8_t *out, bergy_error *err);

BG_NODISCARD bergy_status orc_misfit(const struct orc_decoder *decoder, bergy_error *err);

#endif
