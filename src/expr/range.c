/* Range kernels. Each takes 64 values at a time and gives one word of the bitmap. */
#include "expr/range.h"

#include "base/cpu.h"

#if BG_X86
#include <immintrin.h>
#endif

BG_INLINE size_t width_of(enum bg_rep rep)
{
    if (rep == BG_REP_I128) {
        return 16;
    }
    return rep == BG_REP_I32 || rep == BG_REP_F32 ? 4 : 8;
}

BG_INLINE void merge_word(uint8_t *bits, size_t row, uint64_t word)
{
    bg_store_u64(bits + row / 8, bg_load_u64(bits + row / 8) | word);
}

BG_INLINE bool in_range(enum bg_rep rep, const uint8_t *at, struct bg_value low,
                        struct bg_value high)
{
    switch (rep) {
    case BG_REP_I32:
        return (bg_load_i32(at) >= (int32_t)low.i) & (bg_load_i32(at) <= (int32_t)high.i);
    case BG_REP_I64:
        return (bg_load_i64(at) >= low.i) & (bg_load_i64(at) <= high.i);
    case BG_REP_F32:
        return (bg_load_f32(at) >= (float)low.f) & (bg_load_f32(at) <= (float)high.f);
    case BG_REP_F64:
        return (bg_load_f64(at) >= low.f) & (bg_load_f64(at) <= high.f);
    default:
        return (bg_load_i128(at) >= low.d) & (bg_load_i128(at) <= high.d);
    }
}

/* Compilers vectorise a loop that writes bytes, and one multiplication packs eight of them. */
BG_INLINE void mark_scalar(enum bg_rep rep, const uint8_t *values, size_t row, size_t count,
                           struct bg_value low, struct bg_value high, uint8_t *bits)
{
    for (; row < count; row += 64) {
        uint8_t flags[64] = { 0 };
        size_t block = BG_MIN(count - row, 64);
        for (size_t i = 0; i < block; i++) {
            flags[i] = in_range(rep, values + (row + i) * width_of(rep), low, high);
        }
        uint64_t word = 0;
        for (size_t i = 0; i < 64; i += 8) {
            word |= (bg_load_u64(flags + i) * UINT64_C(0x0102040810204080)) >> 56 << i;
        }
        merge_word(bits, row, word);
    }
}

#if BG_X86

BG_AVX2 BG_INLINE __m256i load(const uint8_t *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

BG_AVX2 BG_INLINE int inside_i32(const uint8_t *at, int32_t low, int32_t high)
{
    __m256i outside = _mm256_or_si256(_mm256_cmpgt_epi32(_mm256_set1_epi32(low), load(at)),
                                      _mm256_cmpgt_epi32(load(at), _mm256_set1_epi32(high)));
    return _mm256_movemask_ps(_mm256_castsi256_ps(outside)) ^ 0xFF;
}

BG_AVX2 BG_INLINE int inside_i64(const uint8_t *at, int64_t low, int64_t high)
{
    __m256i outside = _mm256_or_si256(_mm256_cmpgt_epi64(_mm256_set1_epi64x(low), load(at)),
                                      _mm256_cmpgt_epi64(load(at), _mm256_set1_epi64x(high)));
    return _mm256_movemask_pd(_mm256_castsi256_pd(outside)) ^ 0xF;
}

BG_AVX2 BG_INLINE int inside_f32(const uint8_t *at, float low, float high)
{
    __m256 x = _mm256_castsi256_ps(load(at));
    return _mm256_movemask_ps(_mm256_and_ps(_mm256_cmp_ps(x, _mm256_set1_ps(low), _CMP_GE_OQ),
                                            _mm256_cmp_ps(x, _mm256_set1_ps(high), _CMP_LE_OQ)));
}

BG_AVX2 BG_INLINE int inside_f64(const uint8_t *at, double low, double high)
{
    __m256d x = _mm256_castsi256_pd(load(at));
    return _mm256_movemask_pd(_mm256_and_pd(_mm256_cmp_pd(x, _mm256_set1_pd(low), _CMP_GE_OQ),
                                            _mm256_cmp_pd(x, _mm256_set1_pd(high), _CMP_LE_OQ)));
}

/* Four 128-bit numbers. The low halves have their top bit flipped, to compare as signed. */
struct halves {
    __m256i low, high;
};

BG_AVX2 BG_INLINE struct halves broadcast(bg_i128 value)
{
    return (struct halves){ _mm256_set1_epi64x((int64_t)value ^ INT64_MIN),
                            _mm256_set1_epi64x((int64_t)(value >> 64)) };
}

BG_AVX2 BG_INLINE __m256i greater(struct halves a, struct halves b)
{
    __m256i by_low =
        _mm256_and_si256(_mm256_cmpeq_epi64(a.high, b.high), _mm256_cmpgt_epi64(a.low, b.low));
    return _mm256_or_si256(_mm256_cmpgt_epi64(a.high, b.high), by_low);
}

BG_AVX2 BG_INLINE int inside_i128(const uint8_t *at, bg_i128 low, bg_i128 high)
{
    __m256i lows = _mm256_unpacklo_epi64(load(at), load(at + 32));
    struct halves x = { _mm256_xor_si256(lows, _mm256_set1_epi64x(INT64_MIN)),
                        _mm256_unpackhi_epi64(load(at), load(at + 32)) };
    __m256i outside = _mm256_or_si256(greater(broadcast(low), x), greater(x, broadcast(high)));
    /* Unpacking left the values in the order 0, 2, 1, 3. */
    return _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_permute4x64_epi64(outside, 0xD8))) ^ 0xF;
}

BG_AVX2 BG_INLINE int inside(enum bg_rep rep, const uint8_t *at, struct bg_value low,
                             struct bg_value high)
{
    switch (rep) {
    case BG_REP_I32:
        return inside_i32(at, (int32_t)low.i, (int32_t)high.i);
    case BG_REP_I64:
        return inside_i64(at, low.i, high.i);
    case BG_REP_F32:
        return inside_f32(at, (float)low.f, (float)high.f);
    case BG_REP_F64:
        return inside_f64(at, low.f, high.f);
    default:
        return inside_i128(at, low.d, high.d);
    }
}

BG_AVX2 BG_INLINE size_t mark_words(enum bg_rep rep, const uint8_t *values, size_t count,
                                    struct bg_value low, struct bg_value high, uint8_t *bits)
{
    size_t lanes = width_of(rep) == 4 ? 8 : 4;
    size_t row = 0;
    for (; count - row >= 64; row += 64) {
        uint64_t word = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < 64; i += lanes) {
            word |= (uint64_t)inside(rep, values + (row + i) * width_of(rep), low, high) << i;
        }
        merge_word(bits, row, word);
    }
    return row;
}

/* Handles the whole words, and returns how many values that was. */
BG_AVX2 static size_t mark_avx2(enum bg_rep rep, const uint8_t *values, size_t count,
                                struct bg_value low, struct bg_value high, uint8_t *bits)
{
    switch (rep) {
    case BG_REP_I32:
        return mark_words(BG_REP_I32, values, count, low, high, bits);
    case BG_REP_I64:
        return mark_words(BG_REP_I64, values, count, low, high, bits);
    case BG_REP_F32:
        return mark_words(BG_REP_F32, values, count, low, high, bits);
    case BG_REP_F64:
        return mark_words(BG_REP_F64, values, count, low, high, bits);
    default:
        return mark_words(BG_REP_I128, values, count, low, high, bits);
    }
}

#endif

void bg_mark_range(enum bg_rep rep, const uint8_t *values, size_t count, const struct bg_value *low,
                   const struct bg_value *high, uint8_t *bits)
{
    size_t row = 0;
#if BG_X86
    if (bg_cpu_avx2()) {
        row = mark_avx2(rep, values, count, *low, *high, bits);
    }
#endif
    switch (rep) {
    case BG_REP_I32:
        mark_scalar(BG_REP_I32, values, row, count, *low, *high, bits);
        break;
    case BG_REP_I64:
        mark_scalar(BG_REP_I64, values, row, count, *low, *high, bits);
        break;
    case BG_REP_F32:
        mark_scalar(BG_REP_F32, values, row, count, *low, *high, bits);
        break;
    case BG_REP_F64:
        mark_scalar(BG_REP_F64, values, row, count, *low, *high, bits);
        break;
    default:
        mark_scalar(BG_REP_I128, values, row, count, *low, *high, bits);
        break;
    }
}
