/*
 * Bitmaps in Arrow's order: bit i is bit i % 8 of byte i / 8.
 *
 * Except for the source of bg_bits_copy, a bitmap must be readable and writable in whole 64-bit
 * words, which any bg_buf that owns its bytes is. Bits past the stated count hold junk.
 */
#ifndef BG_BITS_H
#define BG_BITS_H

#include "base/bytes.h"

BG_INLINE size_t bg_bits_bytes(size_t count)
{
    return (count + 7) / 8;
}

BG_INLINE bool bg_bit_get(const uint8_t *bits, size_t index)
{
    return (bits[index / 8] >> (index % 8)) & 1;
}

BG_INLINE void bg_bit_put(uint8_t *bits, size_t index, bool value)
{
    unsigned mask = 1U << (index % 8);
    bits[index / 8] = (uint8_t)((bits[index / 8] & ~mask) | (value ? mask : 0));
}

/* Returns the 64 bits from `start`, a multiple of 64, with those from `count` on cleared. */
BG_INLINE uint64_t bg_bits_word(const uint8_t *bits, size_t start, size_t count)
{
    uint64_t word = bg_load_u64(bits + start / 8);
    return count - start >= 64 ? word : word & ((UINT64_C(1) << (count - start)) - 1);
}

void bg_bits_fill(uint8_t *bits, size_t start, size_t count, bool value);

/* Reads only the bytes of `from` that hold the bits, so it suits foreign memory. */
void bg_bits_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start,
                  size_t count);

/* Counts the set bits in [start, start + count). */
size_t bg_bits_count(const uint8_t *bits, size_t start, size_t count);

/* Returns the first index in [start, end) whose bit equals `value`, or `end`. */
size_t bg_bits_next(const uint8_t *bits, size_t start, size_t end, bool value);

void bg_bits_and(uint8_t *to, const uint8_t *other, size_t count);
void bg_bits_or(uint8_t *to, const uint8_t *other, size_t count);
void bg_bits_and_not(uint8_t *to, const uint8_t *other, size_t count);
void bg_bits_invert(uint8_t *bits, size_t count);

/* Writes the index of each set bit, in order, and returns how many there are. */
size_t bg_bits_to_indices(const uint8_t *bits, size_t count, uint32_t *indices);

#endif
