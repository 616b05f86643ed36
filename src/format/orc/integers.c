/* ORC spec, "Integer Run Length Encoding". Sums wrap, as the writer's differences did. */
#include "format/orc/integers.h"

#include "base/cpu.h"

#define MAX_PATCHES 31

enum {
    SHORT_REPEAT,
    DIRECT,
    PATCHED_BASE,
    DELTA
};

/* The bits that each code in a header stands for. */
static const uint8_t widths[32] = {
    1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64
};

BG_INLINE uint64_t unzigzag(uint64_t value)
{
    return (value >> 1) ^ (0 - (value & 1));
}

BG_INLINE uint64_t read_varint(struct bg_cursor *in, bool is_signed)
{
    uint64_t value = bg_cursor_varint(in);
    return is_signed ? unzigzag(value) : value;
}

BG_INLINE uint64_t read_big_endian(struct bg_cursor *in, size_t len)
{
    const uint8_t *bytes = bg_cursor_take(in, len).data;
    return in->failed ? 0 : bg_load_u64_be(bytes) >> (64 - 8 * len);
}

BG_INLINE void count_from(uint64_t first, uint64_t step, size_t count, uint64_t *out)
{
    for (size_t i = 0; i < count; i++, first += step) {
        out[i] = first;
    }
}

size_t orc_decode_run_v1(struct bg_cursor *in, bool is_signed, int64_t *out)
{
    size_t header = bg_cursor_u8(in);

    if (header < 0x80) {
        int64_t step = (int64_t)(bg_cursor_u8(in) ^ 0x80) - 0x80;
        count_from(read_varint(in, is_signed), (uint64_t)step, header + 3, (uint64_t *)out);
        return header + 3;
    }
    for (size_t i = 0; i < 0x100 - header; i++) {
        out[i] = (int64_t)read_varint(in, is_signed);
    }
    return 0x100 - header;
}

/* A value of over 32 bits starts at a whole byte, so each lies within the eight bytes loaded. */
BG_INLINE void unpack_width(const uint8_t *restrict in, unsigned width, size_t count,
                            uint64_t *restrict out)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8, in += width) {
#pragma GCC unroll 8
        for (unsigned j = 0; j < 8; j++) {
            out[i + j] = bg_load_u64_be(in + j * width / 8) << (j * width % 8) >> (64 - width);
        }
    }
    for (unsigned bit = 0; i < count; i++, bit += width) {
        out[i] = bg_load_u64_be(in + bit / 8) << (bit % 8) >> (64 - width);
    }
}

/* The usual widths get loops of their own, in which every shift is a constant. */
static void unpack(struct bg_cursor *in, unsigned width, size_t count, uint64_t *out)
{
    const uint8_t *bytes = bg_cursor_take(in, (count * width + 7) / 8).data;

    if (in->failed) {
        memset(out, 0, count * sizeof *out);
        return;
    }
#define CASE(constant)                                                                             \
    case constant:                                                                                 \
        unpack_width(bytes, constant, count, out);                                                 \
        break
    switch (width) {
        CASE(1);
        CASE(2);
        CASE(4);
        CASE(8);
        CASE(16);
        CASE(24);
        CASE(32);
    default:
        unpack_width(bytes, width, count, out);
    }
#undef CASE
}

/* The narrowest width that has a code and holds so many bits. */
static unsigned coded_width(unsigned bits)
{
    size_t code = 0;
    while (widths[code] < bits) {
        code++;
    }
    return widths[code];
}

static void decode_patched(struct bg_cursor *in, unsigned width, size_t count, uint64_t *out)
{
    unsigned third = bg_cursor_u8(in);
    unsigned fourth = bg_cursor_u8(in);
    unsigned patch_width = widths[third & 31];
    unsigned entry_width = patch_width + (fourth >> 5) + 1;
    size_t base_bytes = (third >> 5) + 1;
    uint64_t sign = UINT64_C(1) << (8 * base_bytes - 1);
    uint64_t base = read_big_endian(in, base_bytes);
    uint64_t patches[MAX_PATCHES];
    size_t patch_count = fourth & 31;

    unpack(in, width, count, out);
    if (entry_width > 64) {
        bg_cursor_fail(in);
        return;
    }
    unpack(in, coded_width(entry_width), patch_count, patches);
    for (size_t i = 0, at = 0; i < patch_count; i++) {
        uint64_t patch = patches[i] & ((UINT64_C(1) << patch_width) - 1);
        at += patches[i] >> patch_width;
        if (at >= count) {
            bg_cursor_fail(in);
            return;
        }
        out[at] |= width < 64 ? patch << width : 0;
    }
    base = (base & sign) != 0 ? 0 - (base & ~sign) : base;
    for (size_t i = 0; i < count; i++) {
        out[i] += base;
    }
}

/* `width` is 0 if every step is the first one. */
BG_INLINE void decode_deltas(struct bg_cursor *in, unsigned width, size_t count, bool is_signed,
                             uint64_t *out)
{
    uint64_t value = read_varint(in, is_signed);
    uint64_t step = read_varint(in, true);
    uint64_t sign = 0 - (step >> 63);

    if (width == 0 || count < 2) {
        count_from(value, step, count, out);
        return;
    }
    out[0] = value;
    out[1] = value += step;
    unpack(in, width, count - 2, out + 2);
    for (size_t i = 2; i < count; i++) {
        out[i] = value += (out[i] ^ sign) - sign;
    }
}

BG_INLINE size_t decode_v2(struct bg_cursor *in, bool is_signed, uint64_t *out)
{
    unsigned first = bg_cursor_u8(in);
    unsigned code = first >> 1 & 31;

    if (first >> 6 == SHORT_REPEAT) {
        uint64_t value = read_big_endian(in, (first >> 3 & 7) + 1);
        /* Writing the most that it can have takes no branch. */
        count_from(is_signed ? unzigzag(value) : value, 0, 10, out);
        return (first & 7) + 3;
    }
    size_t count = ((first & 1) << 8 | bg_cursor_u8(in)) + 1;
    if (first >> 6 == DELTA) {
        decode_deltas(in, code > 0 ? widths[code] : 0, count, is_signed, out);
    } else if (first >> 6 == PATCHED_BASE) {
        decode_patched(in, widths[code], count, out);
    } else {
        unpack(in, widths[code], count, out);
        for (size_t i = 0; is_signed && i < count; i++) {
            out[i] = unzigzag(out[i]);
        }
    }
    return count;
}

BG_AVX2 static size_t decode_v2_avx2(struct bg_cursor *in, bool is_signed, uint64_t *out)
{
    return decode_v2(in, is_signed, out);
}

size_t orc_decode_run_v2(struct bg_cursor *in, bool is_signed, int64_t *out)
{
    return bg_cpu_avx2() ? decode_v2_avx2(in, is_signed, (uint64_t *)out)
                         : decode_v2(in, is_signed, (uint64_t *)out);
}
