/* Split-block bloom filters (Parquet, BloomFilter.md). A hash is XXH64 of a plain value's bytes. */
#ifndef BG_PARQUET_BLOOM_H
#define BG_PARQUET_BLOOM_H

#include "base/bits.h"

#define PQ_BLOOM_BLOCK_BYTES 32

/* Where in the filter the hash's block starts. */
BG_INLINE size_t pq_bloom_block_offset(uint64_t hash, size_t filter_bytes)
{
    return ((hash >> 32) * (filter_bytes / PQ_BLOOM_BLOCK_BYTES) >> 32) * PQ_BLOOM_BLOCK_BYTES;
}

BG_INLINE size_t pq_bloom_bit(uint64_t hash, size_t word)
{
    static const uint32_t salt[8] = { 0x47B6137BU, 0x44974D91U, 0x8824AD5BU, 0xA2B7289DU,
                                      0x705495C7U, 0x2DF1424BU, 0x9EFC4947U, 0x5C6BFB31U };
    return word * 32 + ((uint32_t)hash * salt[word] >> 27);
}

BG_INLINE void pq_bloom_insert(uint8_t *block, uint64_t hash)
{
    for (size_t word = 0; word < 8; word++) {
        bg_bit_put(block, pq_bloom_bit(hash, word), true);
    }
}

BG_INLINE bool pq_bloom_may_contain(const uint8_t *block, uint64_t hash)
{
    bool found = true;
    for (size_t word = 0; word < 8; word++) {
        found = found && bg_bit_get(block, pq_bloom_bit(hash, word));
    }
    return found;
}

#endif
