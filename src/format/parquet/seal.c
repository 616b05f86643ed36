/* A sealed struct ends in the CRC-32 of all its bytes so far, and the stop byte. */
#include "format/parquet/seal.h"

#include "encoding/compress.h"
#include "format/parquet/bloom.h"

#define EXTENSION_FIELD 32767
#define CRC_BYTES ((size_t)4)
#define END_BYTES (CRC_BYTES + 1)
#define TAG "bergy.crc32.v1"
#define TAG_BYTES (sizeof TAG - 1)

/* `extension` ends in room for the checksum. */
static void seal(struct bg_thrift_writer *thrift, size_t start, struct bg_str extension)
{
    struct bg_buf *out = thrift->out;

    bg_thrift_put_binary(thrift, EXTENSION_FIELD, extension);
    if (out->failure == BERGY_OK) {
        size_t end = out->len - CRC_BYTES;
        bg_store_u32(out->data + end, bg_crc32(0, bg_str_of(out->data + start, end - start)));
    }
    bg_thrift_put_stop(thrift);
}

void pq_seal_struct(struct bg_thrift_writer *thrift, size_t start)
{
    seal(thrift, start, bg_str_c("...."));
}

void pq_seal_footer(struct bg_thrift_writer *thrift, size_t start)
{
    seal(thrift, start, bg_str_c(TAG "...."));
}

bool pq_footer_is_sealed(struct bg_str footer)
{
    return footer.len >= TAG_BYTES + END_BYTES &&
           memcmp(footer.data + footer.len - END_BYTES - TAG_BYTES, TAG, TAG_BYTES) == 0;
}

bool pq_seal_holds(struct bg_str bytes)
{
    if (bytes.len < END_BYTES || bytes.data[bytes.len - 1] != 0) {
        return false;
    }
    bytes.len -= END_BYTES;
    return bg_crc32_matches(bytes, bg_load_u32(bytes.data + bytes.len));
}

/* The bits are whole blocks, and the header is shorter than one. */
static size_t header_bytes(size_t filter_bytes)
{
    return filter_bytes % PQ_BLOOM_BLOCK_BYTES;
}

size_t pq_bloom_seal_bytes(size_t filter_bytes)
{
    size_t bits = filter_bytes - header_bytes(filter_bytes);
    size_t stretches = (bits + PQ_BLOOM_STRETCH_BYTES - 1) / PQ_BLOOM_STRETCH_BYTES;
    return filter_bytes > 0 ? (1 + stretches) * CRC_BYTES : 0;
}

static void append_crc(struct bg_buf *out, struct bg_str bytes)
{
    uint32_t crc = bg_crc32(0, bytes);
    bg_buf_append(out, &crc, sizeof crc);
}

void pq_seal_bloom(struct bg_buf *out, struct bg_str filter)
{
    if (filter.len == 0) {
        return;
    }
    struct bg_str bits = bg_str_from(filter, header_bytes(filter.len));
    append_crc(out, bg_str_of(filter.data, filter.len - bits.len));
    for (size_t at = 0; at < bits.len; at += PQ_BLOOM_STRETCH_BYTES) {
        append_crc(out, bg_str_of(bits.data + at, BG_MIN(bits.len - at, PQ_BLOOM_STRETCH_BYTES)));
    }
}

bool pq_bloom_header_holds(const uint8_t *seal, struct bg_str header)
{
    return bg_crc32_matches(header, bg_load_u32(seal));
}

bool pq_bloom_stretch_holds(const uint8_t *seal, size_t index, struct bg_str stretch)
{
    return bg_crc32_matches(stretch, bg_load_u32(seal + (1 + index) * CRC_BYTES));
}
