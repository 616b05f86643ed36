/* Compressing with each codec's library. */
#include "encoding/compress.h"

#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#define HADOOP_HEADER_BYTES 8
#define MAX_INPUT_BYTES ((size_t)LZ4_MAX_INPUT_SIZE)

void bg_codecs_dispose(struct bg_codecs *codecs)
{
    ZSTD_freeCCtx(codecs->zstd_compressor);
    ZSTD_freeDCtx(codecs->zstd_decompressor);
    libdeflate_free_compressor(codecs->deflater);
    libdeflate_free_decompressor(codecs->inflater);
    *codecs = (struct bg_codecs){ 0 };
}

uint32_t bg_crc32(uint32_t crc, struct bg_str bytes)
{
    return bytes.len > 0 ? libdeflate_crc32(crc, bytes.data, bytes.len) : crc;
}

bool bg_crc32_matches(struct bg_str bytes, uint32_t stored)
{
    return bg_crc32(0, bytes) == stored;
}

static int clamp_level(int32_t level, int fallback, int min, int max)
{
    return level == BG_LEVEL_DEFAULT ? fallback : BG_MAX(min, BG_MIN(level, max));
}

/* Each of these returns the compressed size, or 0 if it ran out of memory. */
static size_t zstd(struct bg_codecs *codecs, int32_t level, struct bg_str input, uint8_t *out,
                   size_t room)
{
    if (codecs->zstd_compressor == NULL) {
        codecs->zstd_compressor = ZSTD_createCCtx();
    }
    if (codecs->zstd_compressor == NULL) {
        return 0;
    }
    size_t len = ZSTD_compressCCtx(codecs->zstd_compressor, out, room, input.data, input.len,
                                   level == BG_LEVEL_DEFAULT ? 1 : level);
    return ZSTD_isError(len) ? 0 : len;
}

static size_t deflate(struct bg_codecs *codecs, bool gzip, int level, struct bg_str input,
                      uint8_t *out, size_t room)
{
    if (codecs->deflater == NULL || codecs->deflater_level != level) {
        libdeflate_free_compressor(codecs->deflater);
        codecs->deflater = libdeflate_alloc_compressor(level);
        codecs->deflater_level = level;
    }
    if (codecs->deflater == NULL) {
        return 0;
    }
    return (gzip ? libdeflate_gzip_compress
                 : libdeflate_deflate_compress)(codecs->deflater, input.data, input.len, out, room);
}

static size_t lz4(struct bg_str input, uint8_t *out, size_t room)
{
    return (size_t)LZ4_compress_default((const char *)input.data, (char *)out, (int)input.len,
                                        (int)BG_MIN(room, INT32_MAX));
}

static size_t lz4_hadoop(struct bg_str input, uint8_t *out, size_t room)
{
    size_t len = lz4(input, out + HADOOP_HEADER_BYTES, room - HADOOP_HEADER_BYTES);
    bg_store_u32(out, __builtin_bswap32((uint32_t)input.len));
    bg_store_u32(out + 4, __builtin_bswap32((uint32_t)len));
    return len > 0 ? len + HADOOP_HEADER_BYTES : 0;
}

static size_t lz4_frame(struct bg_str input, uint8_t *out, size_t room)
{
    LZ4F_preferences_t preferences = { .frameInfo.contentSize = input.len };
    size_t len = LZ4F_compressFrame(out, room, input.data, input.len, &preferences);
    return LZ4F_isError(len) ? 0 : len;
}

static size_t compress_into(struct bg_codecs *codecs, enum bg_codec codec, int32_t level,
                            struct bg_str input, uint8_t *out, size_t room)
{
    switch (codec) {
    case BG_CODEC_ZSTD:
        return zstd(codecs, level, input, out, room);
    case BG_CODEC_SNAPPY:
        return snappy_compress((const char *)input.data, input.len, (char *)out, &room) == SNAPPY_OK
                   ? room
                   : 0;
    case BG_CODEC_BROTLI:
        return BrotliEncoderCompress(clamp_level(level, 4, 0, 11), BROTLI_DEFAULT_WINDOW,
                                     BROTLI_MODE_GENERIC, input.len, input.data, &room, out)
                   ? room
                   : 0;
    case BG_CODEC_LZ4_RAW:
        return lz4(input, out, room);
    case BG_CODEC_LZ4_HADOOP:
        return lz4_hadoop(input, out, room);
    case BG_CODEC_LZ4_FRAME:
        return lz4_frame(input, out, room);
    default:
        return deflate(codecs, codec == BG_CODEC_GZIP, clamp_level(level, 6, 0, 12), input, out,
                       room);
    }
}

bergy_status bg_compress(struct bg_codecs *codecs, enum bg_codec codec, int32_t level,
                         struct bg_str input, struct bg_buf *out, bergy_error *err)
{
    if (codec == BG_CODEC_NONE) {
        bg_buf_append_str(out, input);
        return bg_buf_status(out, err);
    }
    if (input.len > MAX_INPUT_BYTES) {
        return bg_fail(err, BERGY_LIMIT, "cannot compress %zu bytes as one block", input.len);
    }
    input.data = input.len > 0 ? input.data : (const uint8_t *)"";

    /* Snappy grows its input by a sixth at worst, and the others by under a 128th. */
    size_t room = input.len + input.len / (codec == BG_CODEC_SNAPPY ? 6 : 128) + 512;
    if (!bg_buf_reserve(out, room)) {
        return bg_buf_status(out, err);
    }
    size_t len = compress_into(codecs, codec, level, input, out->data + out->len, room);
    out->len += len;
    return len > 0 ? BERGY_OK : bg_no_memory(err);
}
