/* Operations on ranges of bits, a word at a time. */
#include "base/bits.h"

#include "base/cpu.h"

void bg_bits_fill(uint8_t *bits, size_t start, size_t count, bool value)
{
    size_t end = start + count;
    for (; start < end && start % 8 != 0; start++) {
        bg_bit_put(bits, start, value);
    }
    for (; end > start && end % 8 != 0; end--) {
        bg_bit_put(bits, end - 1, value);
    }
    if (end > start) {
        memset(bits + start / 8, value ? 0xFF : 0, (end - start) / 8);
    }
}

void bg_bits_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start,
                  size_t count)
{
    size_t i = 0;
    for (; i < count && (to_start + i) % 8 != 0; i++) {
        bg_bit_put(to, to_start + i, bg_bit_get(from, from_start + i));
    }
    /* A shifted 64-bit load holds at least 56 good bits. */
    unsigned shift = (from_start + i) % 8;
    for (; i + 64 <= count; i += 56) {
        bg_store_u64(to + (to_start + i) / 8, bg_load_u64(from + (from_start + i) / 8) >> shift);
    }
    for (; i < count; i++) {
        bg_bit_put(to, to_start + i, bg_bit_get(from, from_start + i));
    }
}

BG_INLINE size_t count_range(const uint8_t *bits, size_t start, size_t end)
{
    size_t at = start / 64 * 64;
    size_t total = (size_t)__builtin_popcountll(bg_bits_word(bits, at, end) >> (start % 64));
    for (at += 64; at < end; at += 64) {
        total += (size_t)__builtin_popcountll(bg_bits_word(bits, at, end));
    }
    return total;
}

BG_AVX2 static size_t count_range_avx2(const uint8_t *bits, size_t start, size_t end)
{
    return count_range(bits, start, end);
}

size_t bg_bits_count(const uint8_t *bits, size_t start, size_t count)
{
    if (count == 0) {
        return 0;
    }
    return bg_cpu_avx2() ? count_range_avx2(bits, start, start + count)
                         : count_range(bits, start, start + count);
}

size_t bg_bits_next(const uint8_t *bits, size_t start, size_t end, bool value)
{
    while (start < end) {
        uint64_t word = bg_load_u64(bits + start / 64 * 8);
        word = (value ? word : ~word) >> (start % 64);
        if (word != 0) {
            size_t found = start + (size_t)__builtin_ctzll(word);
            return BG_MIN(found, end);
        }
        start = (start / 64 + 1) * 64;
    }
    return end;
}

void bg_bits_and(uint8_t *to, const uint8_t *other, size_t count)
{
    for (size_t i = 0; i < bg_bits_bytes(count); i++) {
        to[i] &= other[i];
    }
}

void bg_bits_or(uint8_t *to, const uint8_t *other, size_t count)
{
    for (size_t i = 0; i < bg_bits_bytes(count); i++) {
        to[i] |= other[i];
    }
}

void bg_bits_and_not(uint8_t *to, const uint8_t *other, size_t count)
{
    for (size_t i = 0; i < bg_bits_bytes(count); i++) {
        to[i] &= (uint8_t)~other[i];
    }
}

void bg_bits_invert(uint8_t *bits, size_t count)
{
    for (size_t i = 0; i < bg_bits_bytes(count); i++) {
        bits[i] = (uint8_t)~bits[i];
    }
}

size_t bg_bits_to_indices(const uint8_t *bits, size_t count, uint32_t *indices)
{
    size_t found = 0;
    for (size_t at = 0; at < count; at += 64) {
        for (uint64_t word = bg_bits_word(bits, at, count); word != 0; word &= word - 1) {
            indices[found++] = (uint32_t)at + (uint32_t)__builtin_ctzll(word);
        }
    }
    return found;
}
