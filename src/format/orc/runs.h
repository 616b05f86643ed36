/* Bytes, booleans and integers in runs (ORC spec, "Run Length Encoding"). */
#ifndef BG_ORC_RUNS_H
#define BG_ORC_RUNS_H

#include "format/orc/stream.h"

/* Values are decoded this many at a time, so that what lies between the steps stays in L1. */
#define ORC_BLOCK 1024
#define ORC_BLOCK_BITMAP (ORC_BLOCK / 8 + 8)
#define ORC_MAX_RUN 512

enum orc_coding {
    ORC_UNCODED, /* Floats, the bytes of strings, and the varints of decimals. */
    ORC_BITS,
    ORC_BYTES,
    ORC_UNSIGNED,
    ORC_SIGNED
};

/* A stream of values. Start zeroed, and then set the first three. */
struct orc_runs {
    struct orc_stream stream;
    enum orc_coding coding;
    bool is_version_2;
    struct bg_buf rest; /* The run that is partly given out: bytes, or int64_t. */
    size_t given, count;
    uint8_t last_byte; /* Of bits, of which the highest `spare_bits` are not given out yet. */
    size_t spare_bits;
};

void orc_runs_dispose(struct orc_runs *runs);

/* Each of these reads at most ORC_BLOCK values. Bits come in Arrow's order. */
BG_NODISCARD bergy_status orc_read_ints(struct orc_runs *runs, size_t count,
                                        struct bg_codecs *codecs, int64_t *out, bergy_error *err);
BG_NODISCARD bergy_status orc_read_bytes(struct orc_runs *runs, size_t count,
                                         struct bg_codecs *codecs, uint8_t *out, bergy_error *err);
BG_NODISCARD bergy_status orc_read_bits(struct orc_runs *runs, size_t count,
                                        struct bg_codecs *codecs, uint8_t out[ORC_BLOCK_BITMAP],
                                        bergy_error *err);

/* Passes over any number of values that are in runs. */
BG_NODISCARD bergy_status orc_runs_skip(struct orc_runs *runs, uint64_t count,
                                        struct bg_codecs *codecs, bergy_error *err);

/* How many of a row index entry's positions orc_runs_seek takes. */
size_t orc_runs_position_count(const struct orc_runs *runs);

BG_NODISCARD bergy_status orc_runs_seek(struct orc_runs *runs, const uint64_t *positions,
                                        struct bg_codecs *codecs, bergy_error *err);

#endif
