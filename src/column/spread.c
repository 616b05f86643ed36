/*
 * Making room for nulls. Values move from the end backwards, until the remaining ones are already
 * where they belong.
 */
#include "column/spread.h"

#include "base/bits.h"
#include "base/cpu.h"

#if BG_X86
#include <immintrin.h>
#endif

/* Fills the slots from `end` down to `start`, and returns how many values are left. */
BG_INLINE size_t spread(uint8_t *values, size_t width, size_t taken, size_t start, size_t end,
                        const uint8_t *validity)
{
    while (end > start && taken < end) {
        taken -= bg_bit_get(validity, --end);
        memmove(values + end * width, values + taken * width, width);
    }
    return BG_MIN(taken, start);
}

#if BG_X86
/* Byte i of the result counts the set bits below bit i. */
BG_AVX2 static inline __m128i ranks_of(unsigned bits)
{
    uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t kept = bits * ones & UINT64_C(0x8040201008040201);
    uint64_t flags = (kept + 0x7F * ones) >> 7 & ones;
    return _mm_cvtsi64_si128((int64_t)(flags * ones << 8));
}

/* Four values of eight bytes, each moved as its two halves. */
BG_AVX2 static inline void spread_four(const uint8_t *from, unsigned bits, uint8_t *to)
{
    __m128i ranks = ranks_of(bits);
    __m128i low = _mm_add_epi8(ranks, ranks);
    __m128i halves = _mm_unpacklo_epi8(low, _mm_add_epi8(low, _mm_set1_epi8(1)));
    __m256i some = _mm256_loadu_si256((const void *)from);
    _mm256_storeu_si256((void *)to,
                        _mm256_permutevar8x32_epi32(some, _mm256_cvtepu8_epi32(halves)));
}

BG_AVX2 static void spread_avx2(uint8_t *values, size_t width, size_t taken, size_t slots,
                                const uint8_t *validity)
{
    size_t end = slots / 8 * 8;
    taken = spread(values, width, taken, end, slots, validity);
    for (; taken < end; end -= 8) {
        unsigned bits = validity[end / 8 - 1];
        taken -= (size_t)__builtin_popcount(bits);
        const uint8_t *from = values + taken * width;
        uint8_t *to = values + (end - 8) * width;
        if (width == 1) {
            __m128i some = _mm_loadl_epi64((const void *)from);
            _mm_storel_epi64((void *)to, _mm_shuffle_epi8(some, ranks_of(bits)));
        } else if (width == 4) {
            __m256i some = _mm256_loadu_si256((const void *)from);
            __m256i ranks = _mm256_cvtepu8_epi32(ranks_of(bits));
            _mm256_storeu_si256((void *)to, _mm256_permutevar8x32_epi32(some, ranks));
        } else {
            spread_four(from + 8 * (size_t)__builtin_popcount(bits & 15), bits >> 4, to + 32);
            spread_four(from, bits & 15, to);
        }
    }
}
#endif

void bg_spread(uint8_t *values, size_t width, size_t taken, size_t slots, const uint8_t *validity)
{
#if BG_X86
    if ((width == 1 || width == 4 || width == 8) && bg_cpu_avx2()) {
        spread_avx2(values, width, taken, slots, validity);
        return;
    }
#endif
    if (width == 1) {
        spread(values, 1, taken, 0, slots, validity);
    } else if (width == 4) {
        spread(values, 4, taken, 0, slots, validity);
    } else if (width == 8) {
        spread(values, 8, taken, 0, slots, validity);
    } else if (width == 16) {
        spread(values, 16, taken, 0, slots, validity);
    } else {
        spread(values, width, taken, 0, slots, validity);
    }
}
