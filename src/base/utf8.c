/* UTF-8 decoding, encoding and validation (RFC 3629). */
#include "base/utf8.h"

#include "base/bytes.h"
#include "base/cpu.h"

#if BG_X86
#include <immintrin.h>
#endif

size_t bg_utf8_decode(struct bg_str text, uint32_t *code_point)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    *code_point = text.len > 0 ? text.data[0] : 0;
    if (*code_point < 0x80) {
        return text.len > 0;
    }
    size_t len = (size_t)__builtin_clz(~(*code_point << 24));
    if (len < 2 || len > 4 || len > text.len) {
        return 0;
    }
    uint32_t c = *code_point & (0x7FU >> len);
    for (size_t i = 1; i < len; i++) {
        if (!bg_utf8_is_continuation(text.data[i])) {
            return 0;
        }
        c = c << 6 | (text.data[i] & 0x3FU);
    }
    *code_point = c;
    return c >= smallest[len] && c <= 0x10FFFF && (c < 0xD800 || c > 0xDFFF) ? len : 0;
}

size_t bg_utf8_encode(uint32_t code_point, uint8_t out[4])
{
    static const uint8_t leads[] = { 0, 0, 0xC0, 0xE0, 0xF0 };
    size_t len = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = len - 1; i > 0; i--) {
        out[i] = (uint8_t)(0x80 | (code_point & 0x3F));
        code_point >>= 6;
    }
    out[0] = (uint8_t)(leads[len] | code_point);
    return len;
}

BG_INLINE bool is_ascii_32(const uint8_t *p)
{
    uint64_t any = bg_load_u64(p) | bg_load_u64(p + 8) | bg_load_u64(p + 16) | bg_load_u64(p + 24);
    return (any & UINT64_C(0x8080808080808080)) == 0;
}

#if BG_X86
/*
 * The method of Keiser and Lemire, "Validating UTF-8 in less than one instruction per byte": each
 * fault of a pair of bytes is a bit, which survives if three of the pair's nibbles all allow it.
 */
enum {
    CUT = 1,     /* A lead, then no continuation. */
    STRAY = 2,   /* ASCII, then a continuation. */
    LONG_2 = 4,  /* C0 or C1. */
    LONG_3 = 8,  /* E0, then below A0. */
    HALF = 16,   /* ED, then from A0: a surrogate. */
    F_LOW = 32,  /* F0 or from F5, then below 90. */
    F_HIGH = 64, /* From F4, then from 90. */
    LATER = 128, /* Two continuations: a fault only if no lead before them asks for it. */
    ANY = CUT | STRAY | LATER,
    PAST = ANY | F_LOW | F_HIGH,
    TAIL = STRAY | LONG_2 | LATER
};

/* clang-format off */
static const uint8_t nibble_faults[3][16] = {
    { STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, LATER, LATER, LATER, LATER,
      CUT | LONG_2, CUT, CUT | LONG_3 | HALF, CUT | F_LOW | F_HIGH },
    { ANY | LONG_2 | LONG_3 | F_LOW, ANY | LONG_2, ANY, ANY, ANY | F_HIGH, PAST, PAST, PAST,
      PAST, PAST, PAST, PAST, PAST, PAST | HALF, PAST, PAST },
    { CUT, CUT, CUT, CUT, CUT, CUT, CUT, CUT, TAIL | LONG_3 | F_LOW, TAIL | LONG_3 | F_HIGH,
      TAIL | HALF | F_HIGH, TAIL | HALF | F_HIGH, CUT, CUT, CUT, CUT },
};
/* clang-format on */

BG_AVX2 BG_INLINE __m256i load_32(const uint8_t *p)
{
    return _mm256_loadu_si256((const __m256i *)p);
}

BG_AVX2 BG_INLINE __m256i faults_of(size_t table, __m256i bytes, int shift)
{
    __m128i entries = _mm_loadu_si128((const __m128i *)nibble_faults[table]);
    __m256i nibbles = _mm256_and_si256(_mm256_srli_epi16(bytes, shift), _mm256_set1_epi8(0x0F));
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), nibbles);
}

/* Checks 32 bytes against the three before each. */
BG_AVX2 BG_INLINE bool block_is_valid(const uint8_t *p)
{
    __m256i bytes = load_32(p);
    __m256i three_back = load_32(p - 3);
    if (_mm256_movemask_epi8(_mm256_or_si256(bytes, three_back)) == 0) {
        return true;
    }
    __m256i before = load_32(p - 1);
    __m256i faults = _mm256_and_si256(faults_of(0, before, 4), faults_of(1, before, 0));
    faults = _mm256_and_si256(faults, faults_of(2, bytes, 4));
    __m256i asked =
        _mm256_or_si256(_mm256_subs_epu8(load_32(p - 2), _mm256_set1_epi8(0xE0 - LATER)),
                        _mm256_subs_epu8(three_back, _mm256_set1_epi8(0xF0 - LATER)));
    faults = _mm256_xor_si256(faults, _mm256_and_si256(asked, _mm256_set1_epi8((char)LATER)));
    return _mm256_testz_si256(faults, faults);
}

/* Returns the start of a character that has only valid text before it. */
BG_AVX2 static size_t skip_valid_avx2(struct bg_str text)
{
    uint8_t first[3 + 32] = { 0 };
    size_t at = 32;
    memcpy(first + 3, text.data, 32);
    if (!block_is_valid(first + 3)) {
        return 0;
    }
    while (at + 32 <= text.len && block_is_valid(text.data + at)) {
        at += 32;
    }
    do {
        at--;
    } while (bg_utf8_is_continuation(text.data[at]));
    return at;
}
#endif

size_t bg_utf8_valid_prefix(struct bg_str text)
{
    size_t at = 0;
#if BG_X86
    if (text.len >= 96 && bg_cpu_avx2()) {
        at = skip_valid_avx2(text);
    }
#endif
    while (at < text.len) {
        while (at + 32 <= text.len && is_ascii_32(text.data + at)) {
            at += 32;
        }
        for (size_t end = BG_MIN(at + 32, text.len); at < end;) {
            uint32_t code_point;
            size_t len =
                text.data[at] < 0x80 ? 1 : bg_utf8_decode(bg_str_from(text, at), &code_point);
            if (len == 0) {
                return at;
            }
            at += len;
        }
    }
    return at;
}

struct bg_str bg_utf8_truncate(struct bg_str text, size_t count)
{
    for (size_t at = 0; at < text.len; at++) {
        if (!bg_utf8_is_continuation(text.data[at]) && count-- == 0) {
            return bg_str_of(text.data, at);
        }
    }
    return text;
}
