/* Hashes: those that file formats prescribe, and a quick one for tables in memory. */
#ifndef BG_HASH_H
#define BG_HASH_H

#include "base/bytes.h"
#include "base/str.h"

/* MurmurHash3, x86 32-bit, seed 0: Iceberg's bucket transform. */
uint32_t bg_murmur3(struct bg_str bytes);

/* The first half of MurmurHash3, x64 128-bit: theta sketches. */
uint64_t bg_murmur3_128(struct bg_str bytes, uint32_t seed);

/* XXH64, seed 0: Parquet's bloom filters. */
uint64_t bg_xxh64(struct bg_str bytes);

/* The rest may change between releases, so their results are never stored. */
BG_INLINE uint64_t bg_hash_combine(uint64_t a, uint64_t b)
{
    bg_u128 product =
        (bg_u128)(a ^ UINT64_C(0x9E3779B97F4A7C15)) * (b ^ UINT64_C(0xD6E8FEB86659FD93));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

BG_INLINE uint64_t bg_hash_u64(uint64_t value)
{
    return bg_hash_combine(bg_hash_combine(value, 0), 0);
}

BG_INLINE uint64_t bg_hash_bytes(struct bg_str bytes)
{
    const uint8_t *p = bytes.data;
    size_t len = bytes.len;
    uint64_t state = 0;
    uint64_t first = 0;
    uint64_t last = 0;
    if (len >= 8) {
        for (; len > 16; len -= 16, p += 16) {
            state = bg_hash_combine(bg_load_u64(p), bg_load_u64(p + 8) ^ state);
        }
        first = len >= 8 ? bg_load_u64(p) : 0;
        last = bg_load_u64(bytes.data + bytes.len - 8);
    } else if (len >= 4) {
        first = bg_load_u32(p);
        last = bg_load_u32(p + len - 4);
    } else if (len > 0) {
        first = (uint64_t)p[0] << 16 | (uint64_t)p[len / 2] << 8 | p[len - 1];
    }
    return bg_hash_combine(bg_hash_combine(first, last ^ state), bytes.len);
}

#endif
