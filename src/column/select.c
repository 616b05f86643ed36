/* Take and filter, with a kernel for each width. */
#include "column/select.h"

#include "base/cpu.h"
#include "column/build.h"
#include "column/invariants.h"

#if BG_X86
#include <immintrin.h>
#endif

/* The rows to choose. A filter has `keep`, and gets indices only if some column needs them. */
struct choice {
    size_t count;
    const uint8_t *keep;
    size_t length; /* The bits in `keep`. */
    const uint32_t *rows;
    struct bg_buf indices;
    struct bg_buf bits; /* Scratch space. */
};

static bergy_status choose(struct bg_column *out, const struct bg_column *from,
                           struct choice *choice, bergy_error *err);

static bergy_status need_rows(struct choice *choice, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (choice->rows == NULL) {
        BG_TRY(bg_buf_resize(&choice->indices, choice->count * sizeof(uint32_t), err));
        uint32_t *rows = BG_BUF_ITEMS(&choice->indices, uint32_t);
        bg_bits_to_indices(choice->keep, choice->length, rows);
        choice->rows = rows;
    }
done:
    return rc;
}

#if BG_X86
/* Whether to work from the bitmap. Indices are quicker when few rows are kept. */
static bool is_dense(const struct choice *choice)
{
    return choice->keep != NULL && choice->count >= choice->length / 8 && bg_cpu_avx2();
}

BG_AVX2 static void filter_bits_avx2(uint8_t *to, const uint8_t *from, const struct choice *choice)
{
    uint64_t pending = 0;
    unsigned held = 0;
    for (size_t at = 0; at < choice->length; at += 64) {
        uint64_t mask = bg_bits_word(choice->keep, at, choice->length);
        uint64_t bits = _pext_u64(bg_load_u64(from + at / 8), mask);
        unsigned total = held + (unsigned)__builtin_popcountll(mask);
        pending |= bits << held;
        if (total >= 64) {
            bg_store_u64(to, pending);
            to += 8;
            pending = held > 0 ? bits >> (64 - held) : 0;
        }
        held = total % 64;
    }
    bg_store_u64(to, pending);
}

/* Stores the 32-bit lanes whose byte in `lanes` is 0xFF side by side, and junk after them. */
BG_AVX2 BG_INLINE void store_lanes(uint8_t *to, const uint8_t *from, uint64_t lanes)
{
    uint64_t order = _pext_u64(UINT64_C(0x0706050403020100), lanes);
    __m256i indices = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)order));
    __m256i values = _mm256_loadu_si256((const __m256i *)from);
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(values, indices));
}

BG_AVX2 BG_INLINE void filter_lanes(uint8_t *to, const uint8_t *from, const uint8_t *keep,
                                    size_t length, size_t width)
{
    size_t step = 32 / width;
    uint64_t ones = width == 4 ? UINT64_C(0x0101010101010101) : UINT64_C(0x0001000100010001);
    uint64_t fill = width == 4 ? 0xFF : 0xFFFF;
    size_t at = 0;
    for (; at + 64 <= length; at += 64) {
        uint64_t word = bg_load_u64(keep + at / 8);
        for (size_t i = at; word != 0; i += step, word >>= step) {
            store_lanes(to, from + i * width, _pdep_u64(word, ones) * fill);
            to += width * (size_t)__builtin_popcountll(word & ((1U << step) - 1));
        }
    }
    for (; at < length; at++) {
        memcpy(to, from + at * width, width);
        to += width * bg_bit_get(keep, at);
    }
}

BG_AVX2 static void filter_values_avx2(uint8_t *to, const uint8_t *from, size_t width,
                                       const struct choice *choice)
{
    if (width == 4) {
        filter_lanes(to, from, choice->keep, choice->length, 4);
    } else {
        filter_lanes(to, from, choice->keep, choice->length, 8);
    }
}
#endif

static void take_bits(uint8_t *to, const uint8_t *from, const uint32_t *rows, size_t count)
{
    for (size_t at = 0; at < count; at += 64) {
        uint64_t word = 0;
        for (size_t i = BG_MIN(at + 64, count); i-- > at;) {
            word = word << 1 | bg_bit_get(from, rows[i]);
        }
        bg_store_u64(to + at / 8, word);
    }
}

/* Leaves the chosen bits in the scratch space. */
static bergy_status choose_bits(const uint8_t *from, struct choice *choice, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_buf_resize(&choice->bits, bg_bits_bytes(choice->count), err));
#if BG_X86
    if (is_dense(choice)) {
        filter_bits_avx2(choice->bits.data, from, choice);
        return BERGY_OK;
    }
#endif
    BG_TRY(need_rows(choice, err));
    take_bits(choice->bits.data, from, choice->rows, choice->count);
done:
    return rc;
}

/* Brings the bytes into the cache, when most rows are taken and in another order. */
static void warm(const struct choice *choice, const struct bg_column *from, const uint8_t *bytes,
                 size_t len)
{
    if (choice->keep == NULL && choice->count >= from->length / 2) {
        bg_warm(bytes, len);
    }
}

BG_INLINE void take_width(uint8_t *to, const uint8_t *from, const uint32_t *rows, size_t count,
                          size_t width)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * width, from + rows[i] * width, width);
    }
}

static bergy_status choose_values(struct bg_column *out, const struct bg_column *from,
                                  struct choice *choice, bergy_error *err)
{
    bergy_status rc;
    size_t width = (size_t)out->type->width;

    BG_TRY(bg_column_extend_values(out, choice->count, err));
    uint8_t *to = out->values.data + out->length * width;
#if BG_X86
    if ((width == 4 || width == 8) && is_dense(choice)) {
        filter_values_avx2(to, from->values.data, width, choice);
        return BERGY_OK;
    }
#endif
    BG_TRY(need_rows(choice, err));
    warm(choice, from, from->values.data, from->length * width);
    if (width == 4) {
        take_width(to, from->values.data, choice->rows, choice->count, 4);
    } else if (width == 8) {
        take_width(to, from->values.data, choice->rows, choice->count, 8);
    } else if (width == 16) {
        take_width(to, from->values.data, choice->rows, choice->count, 16);
    } else {
        take_width(to, from->values.data, choice->rows, choice->count, width);
    }
done:
    return rc;
}

/* Appends the offsets of the chosen rows, and points `*offsets` at the first. */
static bergy_status choose_offsets(struct bg_column *out, const struct bg_column *from,
                                   struct choice *choice, int32_t **offsets, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(need_rows(choice, err));
    BG_TRY(bg_column_extend_offsets(out, choice->count, offsets, err));
    const int32_t *source = bg_column_offsets(from);
    const uint32_t *rows = choice->rows;
    int32_t *to = *offsets;
    size_t end = (size_t)to[0];
    warm(choice, from, from->offsets.data, from->length * sizeof *source);
    for (size_t i = 0, count = choice->count; i < count; i++) {
        const int32_t *span = source + rows[i];
        end += (size_t)(span[1] - span[0]);
        to[i + 1] = (int32_t)end;
    }
    BG_TRY(bg_column_check_offset(end, err));
done:
    return rc;
}

/* Short strings go by one copy of a fixed size, which the next one overwrites. */
BG_INLINE void take_strings(uint8_t *to, const int32_t *offsets, const struct bg_column *from,
                            const uint32_t *rows, size_t count, size_t block)
{
    const int32_t *source = bg_column_offsets(from);
    const uint8_t *bytes = from->values.data;
    size_t readable = from->values.len + (from->values.capacity > 0 ? BG_BUF_SLACK : 0);
    for (size_t i = 0; i < count; i++) {
        size_t start = (size_t)source[rows[i]];
        size_t len = (size_t)(offsets[i + 1] - offsets[i]);
        if (BG_UNLIKELY(len > block || start + block > readable)) {
            memcpy(to + offsets[i], bytes + start, len);
        } else {
            memcpy(to + offsets[i], bytes + start, block);
        }
    }
}

static bergy_status choose_strings(struct bg_column *out, const struct bg_column *from,
                                   struct choice *choice, bergy_error *err)
{
    bergy_status rc;
    int32_t *offsets;
    size_t count = choice->count;

    BG_TRY(choose_offsets(out, from, choice, &offsets, err));
    BG_TRY(bg_buf_resize(&out->values, (size_t)offsets[count], err));
    size_t total = (size_t)(offsets[count] - offsets[0]);
    const int32_t *source = bg_column_offsets(from);
    if (total > 0) {
        warm(choice, from, from->values.data + source[0],
             (size_t)(source[from->length] - source[0]));
    }
    if (total > count * 20) {
        take_strings(out->values.data, offsets, from, choice->rows, count, BG_BUF_SLACK);
    } else if (total > count * 8) {
        take_strings(out->values.data, offsets, from, choice->rows, count, 32);
    } else if (total > 0) {
        take_strings(out->values.data, offsets, from, choice->rows, count, 16);
    }
done:
    return rc;
}

static bergy_status choose_children(struct bg_column *out, const struct bg_column *from,
                                    struct choice *choice, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < out->child_count && rc == BERGY_OK; i++) {
        rc = choose(&out->children[i], &from->children[i], choice, err);
    }
    return rc;
}

static void dispose_choice(struct choice *choice)
{
    bg_buf_dispose(&choice->indices);
    bg_buf_dispose(&choice->bits);
}

static bergy_status choose_lists(struct bg_column *out, const struct bg_column *from,
                                 struct choice *choice, bergy_error *err)
{
    struct choice elements = { 0 };
    bergy_status rc;
    int32_t *offsets;

    BG_TRY(choose_offsets(out, from, choice, &offsets, err));
    elements.count = (size_t)(offsets[choice->count] - offsets[0]);
    BG_TRY(bg_buf_resize(&elements.indices, elements.count * sizeof(uint32_t), err));
    uint32_t *to = BG_BUF_ITEMS(&elements.indices, uint32_t);
    elements.rows = to;
    for (size_t i = 0; i < choice->count; i++) {
        const int32_t *span = bg_column_offsets(from) + choice->rows[i];
        for (int32_t at = span[0], end = span[1]; at < end; at++) {
            *to++ = (uint32_t)at;
        }
    }
    BG_TRY(choose_children(out, from, &elements, err));
done:
    dispose_choice(&elements);
    return rc;
}

static bergy_status choose(struct bg_column *out, const struct bg_column *from,
                           struct choice *choice, bergy_error *err)
{
    bergy_status rc;
    enum bg_rep rep = out->type->rep;

    if (choice->count == 0 || from->null_count == from->length) {
        return bg_column_append_nulls(out, choice->count, err);
    }
    if (rep == BG_REP_BOOL) {
        BG_TRY(choose_bits(from->values.data, choice, err));
        BG_TRY(bg_column_extend_values(out, choice->count, err));
        bg_bits_copy(out->values.data, out->length, choice->bits.data, 0, choice->count);
    } else if (rep == BG_REP_BYTES) {
        BG_TRY(choose_strings(out, from, choice, err));
    } else if (rep == BG_REP_STRUCT) {
        BG_TRY(choose_children(out, from, choice, err));
    } else if (rep == BG_REP_LIST || rep == BG_REP_MAP) {
        BG_TRY(choose_lists(out, from, choice, err));
    } else if (out->type->width > 0) {
        BG_TRY(choose_values(out, from, choice, err));
    }
    if (from->null_count > 0) {
        BG_TRY(choose_bits(from->validity.data, choice, err));
    }
    BG_TRY(bg_column_append_validity(out, from->null_count > 0 ? choice->bits.data : NULL, 0,
                                     choice->count, err));
done:
    return rc;
}

static bergy_status append_choice(struct bg_column *out, const struct bg_column *from,
                                  struct choice *choice, bergy_error *err)
{
    bergy_status rc = choose(out, from, choice, err);

    /* Checking a long column again after each short addition would take quadratic time. */
    if (rc == BERGY_OK && choice->count >= out->length / 2) {
        BG_ASSERT_COLUMN(out);
    }
    dispose_choice(choice);
    return rc;
}

static bool is_one_run(const uint32_t *rows, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (rows[i] != rows[0] + i) {
            return false;
        }
    }
    return count > 0;
}

bergy_status bg_column_take(struct bg_column *out, const struct bg_column *from,
                            const uint32_t *rows, size_t count, bergy_error *err)
{
    struct choice choice = { .count = count, .rows = rows };
    return is_one_run(rows, count) ? bg_column_append_rows(out, from, rows[0], count, err)
                                   : append_choice(out, from, &choice, err);
}

bergy_status bg_column_filter(struct bg_column *out, const struct bg_column *from,
                              const uint8_t *keep, bergy_error *err)
{
    struct choice choice = { .count = bg_bits_count(keep, 0, from->length),
                             .keep = keep,
                             .length = from->length };
    if (choice.count == from->length) {
        return bg_column_append_rows(out, from, 0, from->length, err);
    }
    return append_choice(out, from, &choice, err);
}

bergy_status bg_column_keep(struct bg_column *column, const uint8_t *keep, bergy_error *err)
{
    struct bg_column kept = { 0 };
    bergy_status rc;

    if (bg_bits_count(keep, 0, column->length) == column->length) {
        return BERGY_OK;
    }
    BG_TRY(bg_column_init(&kept, column->type, err));
    BG_TRY(bg_column_filter(&kept, column, keep, err));
    bg_column_dispose(column);
    *column = bg_column_move(&kept);
done:
    bg_column_dispose(&kept);
    return rc;
}
