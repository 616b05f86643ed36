/* Whole-buffer compression, over every codec that Parquet, ORC, Avro and Puffin use. */
#ifndef BG_COMPRESS_H
#define BG_COMPRESS_H

#include "base/buf.h"

enum bg_codec {
    BG_CODEC_NONE,
    BG_CODEC_ZSTD,
    BG_CODEC_SNAPPY,
    BG_CODEC_GZIP,    /* Reading takes several members in a row. */
    BG_CODEC_DEFLATE, /* With no wrapper, as in Avro. */
    BG_CODEC_BROTLI,
    BG_CODEC_LZ4_RAW,
    BG_CODEC_LZ4_HADOOP, /* Reading also takes the bare blocks and frames that went by this name. */
    BG_CODEC_LZ4_FRAME   /* With its content size, as in Puffin. */
};

#define BG_LEVEL_DEFAULT INT32_MIN

/* The libraries' working memory, made on first use. Start zeroed; one thread at a time. */
struct bg_codecs {
    struct ZSTD_CCtx_s *zstd_compressor;
    struct ZSTD_DCtx_s *zstd_decompressor;
    struct libdeflate_compressor *deflater;
    struct libdeflate_decompressor *inflater;
    int deflater_level;
};

void bg_codecs_dispose(struct bg_codecs *codecs);

/* Appends the compressed form of `input` to `out`. */
BG_NODISCARD bergy_status bg_compress(struct bg_codecs *codecs, enum bg_codec codec, int32_t level,
                                      struct bg_str input, struct bg_buf *out, bergy_error *err);

/* Decompresses to exactly `len` bytes; any other size is BERGY_CORRUPT. */
BG_NODISCARD bergy_status bg_decompress_exact(struct bg_codecs *codecs, enum bg_codec codec,
                                              struct bg_str input, uint8_t *out, size_t len,
                                              bergy_error *err);

/*
 * Appends the result, whose size is not known, to `out`. For brotli and LZ4 blocks, `out` must
 * already have room for `max_bytes`.
 */
BG_NODISCARD bergy_status bg_decompress(struct bg_codecs *codecs, enum bg_codec codec,
                                        struct bg_str input, size_t max_bytes, struct bg_buf *out,
                                        bergy_error *err);

BG_INLINE bool bg_is_gzip(struct bg_str bytes)
{
    return bytes.len >= 2 && bytes.data[0] == 0x1F && bytes.data[1] == 0x8B;
}

/* The CRC-32 of gzip. Start from 0, or continue from an earlier result. */
uint32_t bg_crc32(uint32_t crc, struct bg_str bytes);

/* Readers test their checksums through this, so that a fuzzer can switch them all off. */
bool bg_crc32_matches(struct bg_str bytes, uint32_t stored);

#endif
