/* A page's values, plain or coded, decoded straight into a column's buffers. */
#ifndef BG_PARQUET_READ_DECODE_VALUES_H
#define BG_PARQUET_READ_DECODE_VALUES_H

#include "column/column.h"
#include "encoding/compress.h"
#include "format/parquet/read/decode/convert.h"
#include "format/parquet/read/decode/rle.h"

/* Values are decoded this many at a time, so that what lies between the steps stays in L1. */
#define PQ_BLOCK 2048
#define PQ_MAX_PICKED_WIDTH 16

/* One thread's working memory. Start zeroed. */
struct pqr_scratch {
    struct bg_codecs codecs;
    uint32_t codes[PQ_BLOCK + 16];
    uint32_t picks[PQ_BLOCK + 1];
    int32_t offsets[PQ_BLOCK + 1];
    uint8_t picked[(PQ_BLOCK + 1) * PQ_MAX_PICKED_WIDTH];
    uint8_t wide[PQ_BLOCK * sizeof(bg_i128)]; /* Decimals on their way to 64 bits. */
    uint8_t repetitions[PQ_BLOCK + 16], definitions[PQ_BLOCK + 16];
    uint8_t slot_levels[PQ_BLOCK + 16];
    uint8_t validity[PQ_BLOCK / 8 + 8];
};

/* A dictionary page, converted once to the target type. */
struct pqr_dictionary {
    struct bg_column column;
    size_t shortest, longest; /* Of byte arrays. */
    struct bg_buf views;      /* Of byte arrays, as BG_VIEW_WORDS, if the batches have views. */
    struct bg_buf narrow;     /* Of decimals, in 64 bits, if the batches have them so. */
};

/* A position among a page's values. It can be copied, to read them again. */
struct pqr_values {
    const struct pqr_conversion *conversion;
    const struct pqr_dictionary *dictionary; /* NULL if the values are plain. */
    struct pqr_rle codes;
    struct bg_cursor plain; /* Lies in a bg_buf, for the slack. */
    size_t bit;             /* Of the next boolean. */
};

/* What to make of the next values. No count passes PQ_BLOCK, except `expected`. */
struct pqr_block {
    size_t stored;         /* The values to move past. */
    size_t taken;          /* Those of them to keep. */
    const uint32_t *picks; /* Their indices plus `base`, in order; NULL for all. */
    uint32_t base;
    size_t slots;            /* The rows to add: the values taken, and nulls. */
    const uint8_t *validity; /* A bit for each slot. Unused if there are no nulls. */
    size_t expected;         /* The slots that the column is likely to gain, these included. */
    size_t byte_limit;       /* BERGY_LIMIT if the column's values would pass it. */
};

/* Only seen when the batch is already down to one row. */
static inline bergy_status pqr_too_large(bergy_error *err)
{
    return bg_fail(err, BERGY_LIMIT, "one row holds more than 2 GiB");
}

/* Starts on `count` plain values, after checking that the bytes can hold them. */
BG_NODISCARD bergy_status pqr_values_start_plain(const struct pqr_conversion *conversion,
                                                 struct bg_str bytes, size_t count,
                                                 struct pqr_values *out, bergy_error *err);

BG_NODISCARD bergy_status pqr_values_skip(struct pqr_values *values, size_t count,
                                          bergy_error *err);

BG_NODISCARD bergy_status pqr_values_append(struct pqr_values *values,
                                            const struct pqr_block *block,
                                            struct pqr_scratch *scratch, struct bg_column *out,
                                            bergy_error *err);

/* Leaves the codes taken in `scratch->codes`, checked against the dictionary. */
BG_NODISCARD bergy_status pqr_values_codes(struct pqr_values *values, const struct pqr_block *block,
                                           struct pqr_scratch *scratch, bergy_error *err);

#endif
