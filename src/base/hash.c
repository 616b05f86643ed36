/* MurmurHash3 and XXH64, from their published descriptions. */
#include "base/hash.h"

static uint32_t rotate32(uint32_t value, unsigned by)
{
    return value << by | value >> (32 - by);
}

static uint64_t rotate64(uint64_t value, unsigned by)
{
    return value << by | value >> (64 - by);
}

static uint32_t murmur_scramble(uint32_t block)
{
    return rotate32(block * 0xCC9E2D51U, 15) * 0x1B873593U;
}

uint32_t bg_murmur3(struct bg_str bytes)
{
    uint32_t hash = 0;
    size_t at = 0;
    for (; at + 4 <= bytes.len; at += 4) {
        hash = rotate32(hash ^ murmur_scramble(bg_load_u32(bytes.data + at)), 13) * 5 + 0xE6546B64U;
    }
    uint32_t tail = 0;
    for (size_t i = bytes.len; i > at; i--) {
        tail = tail << 8 | bytes.data[i - 1];
    }
    hash ^= murmur_scramble(tail) ^ (uint32_t)bytes.len;
    hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
    return hash ^ hash >> 16;
}

#define MURMUR_1 UINT64_C(0x87C37B91114253D5)
#define MURMUR_2 UINT64_C(0x4CF5AD432745937F)

static uint64_t murmur_avalanche(uint64_t hash)
{
    hash = (hash ^ hash >> 33) * UINT64_C(0xFF51AFD7ED558CCD);
    hash = (hash ^ hash >> 33) * UINT64_C(0xC4CEB9FE1A85EC53);
    return hash ^ hash >> 33;
}

static uint64_t load_short(const uint8_t *bytes, size_t len)
{
    if (len >= 8) {
        return bg_load_u64(bytes);
    }
    uint64_t word = 0;
    for (; len > 0; len--) {
        word = word << 8 | bytes[len - 1];
    }
    return word;
}

uint64_t bg_murmur3_128(struct bg_str bytes, uint32_t seed)
{
    const uint8_t *at = bytes.data;
    size_t left = bytes.len;
    uint64_t low = seed;
    uint64_t high = seed;

    for (; left >= 16; left -= 16, at += 16) {
        low ^= rotate64(bg_load_u64(at) * MURMUR_1, 31) * MURMUR_2;
        low = (rotate64(low, 27) + high) * 5 + 0x52DCE729;
        high ^= rotate64(bg_load_u64(at + 8) * MURMUR_2, 33) * MURMUR_1;
        high = (rotate64(high, 31) + low) * 5 + 0x38495AB5;
    }
    low ^= rotate64(load_short(at, left) * MURMUR_1, 31) * MURMUR_2;
    high ^= left > 8 ? rotate64(load_short(at + 8, left - 8) * MURMUR_2, 33) * MURMUR_1 : 0;
    high ^= bytes.len;
    low = (low ^ bytes.len) + high;
    return murmur_avalanche(low) + murmur_avalanche(high + low);
}

#define PRIME1 UINT64_C(0x9E3779B185EBCA87)
#define PRIME2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define PRIME3 UINT64_C(0x165667B19E3779F9)
#define PRIME4 UINT64_C(0x85EBCA77C2B2AE63)
#define PRIME5 UINT64_C(0x27D4EB2F165667C5)

static uint64_t xxh_round(uint64_t accumulator, uint64_t lane)
{
    return rotate64(accumulator + lane * PRIME2, 31) * PRIME1;
}

static uint64_t xxh_stripes(const uint8_t *data, size_t stripes)
{
    uint64_t lanes[4] = { PRIME1 + PRIME2, PRIME2, 0, 0 - PRIME1 };
    for (size_t i = 0; i < stripes * 4; i++) {
        lanes[i % 4] = xxh_round(lanes[i % 4], bg_load_u64(data + i * 8));
    }
    uint64_t hash = rotate64(lanes[0], 1) + rotate64(lanes[1], 7) + rotate64(lanes[2], 12) +
                    rotate64(lanes[3], 18);
    for (size_t i = 0; i < 4; i++) {
        hash = (hash ^ xxh_round(0, lanes[i])) * PRIME1 + PRIME4;
    }
    return hash;
}

uint64_t bg_xxh64(struct bg_str bytes)
{
    size_t at = bytes.len / 32 * 32;
    uint64_t hash = (at > 0 ? xxh_stripes(bytes.data, at / 32) : PRIME5) + bytes.len;
    for (; at + 8 <= bytes.len; at += 8) {
        hash = rotate64(hash ^ xxh_round(0, bg_load_u64(bytes.data + at)), 27) * PRIME1 + PRIME4;
    }
    if (at + 4 <= bytes.len) {
        hash = rotate64(hash ^ bg_load_u32(bytes.data + at) * PRIME1, 23) * PRIME2 + PRIME3;
        at += 4;
    }
    for (; at < bytes.len; at++) {
        hash = rotate64(hash ^ bytes.data[at] * PRIME5, 11) * PRIME1;
    }
    hash = (hash ^ hash >> 33) * PRIME2;
    hash = (hash ^ hash >> 29) * PRIME3;
    return hash ^ hash >> 32;
}
