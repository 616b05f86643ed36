/* Decompressing untrusted bytes into bounded space. */
#include "encoding/compress.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/cursor.h"
#include "encoding/measure.h"

/* Past this, a result is measured before it is given room, so that a bomb is refused unexploded. */
#define MAX_GUESSED_BYTES (64 * BG_MIB)

/* Each decoder fills `len` of the `room` bytes at `data`. BERGY_LIMIT asks for more room. */
struct space {
    uint8_t *data;
    size_t room;
    size_t len;
};

static bergy_status zstd(struct bg_codecs *codecs, struct bg_str input, struct space *out)
{
    if (codecs->zstd_decompressor == NULL) {
        codecs->zstd_decompressor = ZSTD_createDCtx();
    }
    if (codecs->zstd_decompressor == NULL) {
        return BERGY_NO_MEMORY;
    }
    out->len =
        ZSTD_decompressDCtx(codecs->zstd_decompressor, out->data, out->room, input.data, input.len);
    if (ZSTD_isError(out->len)) {
        return ZSTD_getErrorCode(out->len) == ZSTD_error_dstSize_tooSmall ? BERGY_LIMIT
                                                                          : BERGY_CORRUPT;
    }
    return BERGY_OK;
}

static bergy_status inflate(struct bg_codecs *codecs, bool gzip, struct bg_str input,
                            struct space *out)
{
    if (codecs->inflater == NULL) {
        codecs->inflater = libdeflate_alloc_decompressor();
    }
    if (codecs->inflater == NULL) {
        return BERGY_NO_MEMORY;
    }
    /* Some writers leave part of a zlib trailer after raw deflate, so only gzip reads on. */
    do {
        size_t used;
        size_t made;
        enum libdeflate_result result =
            (gzip ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex)(
                codecs->inflater, input.data, input.len, out->data + out->len, out->room - out->len,
                &used, &made);
        if (result != LIBDEFLATE_SUCCESS) {
            return result == LIBDEFLATE_INSUFFICIENT_SPACE ? BERGY_LIMIT : BERGY_CORRUPT;
        }
        input = bg_str_from(input, used);
        out->len += made;
    } while (gzip && input.len > 0);
    return BERGY_OK;
}

static bergy_status snappy(struct bg_str input, struct space *out)
{
    out->len = out->room;
    snappy_status status =
        snappy_uncompress((const char *)input.data, input.len, (char *)out->data, &out->len);
    if (status == SNAPPY_BUFFER_TOO_SMALL) {
        return BERGY_LIMIT;
    }
    return status == SNAPPY_OK ? BERGY_OK : BERGY_CORRUPT;
}

static bergy_status brotli(struct bg_str input, struct space *out)
{
    out->len = out->room;
    return BrotliDecoderDecompress(input.len, input.data, &out->len, out->data) ==
                   BROTLI_DECODER_RESULT_SUCCESS
               ? BERGY_OK
               : BERGY_CORRUPT;
}

static bool lz4_block(struct bg_str input, struct space *out)
{
    if (input.len > INT32_MAX) {
        return false;
    }
    int made = LZ4_decompress_safe((const char *)input.data, (char *)out->data + out->len,
                                   (int)input.len, (int)BG_MIN(out->room - out->len, INT32_MAX));
    out->len += (size_t)BG_MAX(made, 0);
    return made >= 0;
}

/* Hadoop's framing: a length, then the length-prefixed blocks that make it up, repeated. */
static bool lz4_hadoop(struct bg_str input, struct space *out)
{
    struct bg_cursor cursor = bg_cursor_of(input);
    while (bg_cursor_left(&cursor) > 0) {
        size_t end = out->len + __builtin_bswap32(bg_cursor_u32(&cursor));
        do {
            struct bg_str block =
                bg_cursor_take(&cursor, __builtin_bswap32(bg_cursor_u32(&cursor)));
            if (cursor.failed || !lz4_block(block, out) || out->len > end) {
                return false;
            }
        } while (out->len < end);
    }
    return true;
}

static bergy_status lz4_frame(struct bg_str input, struct space *out)
{
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) {
        return BERGY_NO_MEMORY;
    }
    out->len = out->room;
    size_t wanted = LZ4F_decompress(context, out->data, &out->len, input.data, &input.len, NULL);
    LZ4F_freeDecompressionContext(context);
    if (wanted == 0) {
        return BERGY_OK;
    }
    return !LZ4F_isError(wanted) && out->len == out->room ? BERGY_LIMIT : BERGY_CORRUPT;
}

static bergy_status lz4_any(struct bg_str input, struct space *out)
{
    if (lz4_hadoop(input, out) && out->len == out->room) {
        return BERGY_OK;
    }
    out->len = 0;
    return lz4_block(input, out) ? BERGY_OK : lz4_frame(input, out);
}

static bergy_status decode(struct bg_codecs *codecs, enum bg_codec codec, struct bg_str input,
                           struct space *out)
{
    switch (codec) {
    case BG_CODEC_ZSTD:
        return zstd(codecs, input, out);
    case BG_CODEC_SNAPPY:
        return snappy(input, out);
    case BG_CODEC_GZIP:
    case BG_CODEC_DEFLATE:
        return inflate(codecs, codec == BG_CODEC_GZIP, input, out);
    case BG_CODEC_BROTLI:
        return brotli(input, out);
    case BG_CODEC_LZ4_RAW:
        return lz4_block(input, out) ? BERGY_OK : BERGY_CORRUPT;
    case BG_CODEC_LZ4_HADOOP:
        return lz4_any(input, out);
    case BG_CODEC_LZ4_FRAME:
        return lz4_frame(input, out);
    default:
        if (input.len > out->room) {
            return BERGY_LIMIT;
        }
        bg_copy(out->data, input.data, input.len);
        out->len = input.len;
        return BERGY_OK;
    }
}

static bergy_status report(bergy_status status, enum bg_codec codec, bergy_error *err)
{
    static const char *const names[] = { "uncompressed", "zstd", "snappy", "gzip", "deflate",
                                         "brotli",       "lz4",  "lz4",    "lz4" };
    if (status == BERGY_NO_MEMORY) {
        return bg_no_memory(err);
    }
    return bg_fail(err, BERGY_CORRUPT, "%s data is damaged or not of its stated size",
                   names[codec]);
}

bergy_status bg_decompress_exact(struct bg_codecs *codecs, enum bg_codec codec, struct bg_str input,
                                 uint8_t *out, size_t len, bergy_error *err)
{
    uint8_t nowhere;
    struct space space = { len > 0 ? out : &nowhere, len, 0 };
    /* Some writers store nothing at all for an empty page. */
    bergy_status status = input.len > 0 ? decode(codecs, codec, input, &space) : BERGY_OK;
    return status == BERGY_OK && space.len == len ? BERGY_OK : report(status, codec, err);
}

static bergy_status too_large(size_t max_bytes, bergy_error *err)
{
    return bg_fail(err, BERGY_LIMIT, "it decompresses to more than %zu bytes", max_bytes);
}

bergy_status bg_decompress(struct bg_codecs *codecs, enum bg_codec codec, struct bg_str input,
                           size_t max_bytes, struct bg_buf *out, bergy_error *err)
{
    /* Room is offered in growing steps, so a false length in a header allocates nothing. */
    size_t wanted = codec == BG_CODEC_NONE ? input.len : input.len * 6 + BG_KIB;
    for (bool is_measured = codec == BG_CODEC_NONE;;) {
        if (wanted > MAX_GUESSED_BYTES && !is_measured) {
            bergy_status status = bg_measure_decompressed(codec, input, max_bytes, &wanted);
            if (status != BERGY_OK) {
                return status == BERGY_LIMIT ? too_large(max_bytes, err)
                                             : report(status, codec, err);
            }
            is_measured = true;
        }
        if (!bg_buf_reserve(out, BG_MIN(wanted, max_bytes))) {
            return bg_buf_status(out, err);
        }
        struct space space = { out->data + out->len, BG_MIN(out->capacity - out->len, max_bytes),
                               0 };
        bergy_status status = decode(codecs, codec, input, &space);
        if (status == BERGY_OK) {
            out->len += space.len;
            return BERGY_OK;
        }
        if (status != BERGY_LIMIT) {
            return report(status, codec, err);
        }
        if (space.room == max_bytes) {
            return too_large(max_bytes, err);
        }
        wanted = space.room * 4;
    }
}
