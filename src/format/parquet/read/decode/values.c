/* Picking, converting and gathering values, and then moving them apart to make room for nulls. */
#include "format/parquet/read/decode/values.h"

#include "base/cpu.h"
#include "column/build.h"
#include "column/narrow.h"
#include "column/spread.h"
#include "column/views.h"
#include "format/parquet/read/decode/strings.h"

#if BG_X86
#include <immintrin.h>
#endif

/* A batch is larger than the L2 cache, so its lines are asked for this far ahead of the stores. */
#define PREFETCH_BYTES 2048
/* Each batch gets a copy of a dictionary that is no larger than this. */
#define DICTIONARY_BYTES_PER_ROW 8
#define SMALL_DICTIONARY_BYTES 4096

static bergy_status too_few(bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "a page holds fewer values than it says");
}

bergy_status pqr_values_start_plain(const struct pqr_conversion *conversion, struct bg_str bytes,
                                    size_t count, struct pqr_values *out, bergy_error *err)
{
    size_t width = conversion->stored_width > 0 ? conversion->stored_width : sizeof(uint32_t);
    size_t least = conversion->kind == PQ_AS_BITS ? bg_bits_bytes(count) : count * width;
    *out = (struct pqr_values){ .conversion = conversion, .plain = bg_cursor_of(bytes) };
    return least <= bytes.len ? BERGY_OK : too_few(err);
}

bergy_status pqr_values_skip(struct pqr_values *values, size_t count, bergy_error *err)
{
    struct bg_cursor in = values->plain;
    if (values->dictionary != NULL) {
        return pqr_rle_skip(&values->codes, count) ? BERGY_OK : too_few(err);
    }
    if (values->conversion->kind == PQ_AS_BITS) {
        values->bit += count;
    } else if (values->conversion->stored_width > 0) {
        bg_cursor_take(&in, count * values->conversion->stored_width);
    } else {
        for (size_t i = 0; i < count; i++) {
            bg_cursor_take(&in, bg_cursor_u32(&in));
        }
    }
    values->plain = in;
    return in.failed ? too_few(err) : BERGY_OK;
}

BG_INLINE void gather_width(const uint8_t *from, const uint32_t *indices, uint32_t base,
                            size_t count, size_t width, uint8_t *out)
{
    size_t in_line = BG_LINE_BYTES / width;
    size_t i = 0;
    for (; i + in_line <= count; i += in_line) {
        __builtin_prefetch(out + i * width + PREFETCH_BYTES, 1);
#pragma GCC unroll 16
        for (size_t j = 0; j < in_line; j++) {
            memcpy(out + (i + j) * width, from + (size_t)(indices[i + j] - base) * width, width);
        }
    }
    for (; i < count; i++) {
        memcpy(out + i * width, from + (size_t)(indices[i] - base) * width, width);
    }
}

/* Plain loads beat the gather instruction, which microcode updates have made slow on many CPUs. */
BG_INLINE void gather(const uint8_t *from, const uint32_t *indices, uint32_t base, size_t count,
                      size_t width, uint8_t *out)
{
    if (width == 4) {
        gather_width(from, indices, base, count, 4, out);
    } else if (width == 8) {
        gather_width(from, indices, base, count, 8, out);
    } else if (width == 16) {
        gather_width(from, indices, base, count, 16, out);
    } else {
        for (size_t i = 0; i < count; i++) {
            memcpy(out + i * width, from + (size_t)(indices[i] - base) * width, width);
        }
    }
}

BG_INLINE uint32_t highest(const uint32_t *codes, size_t count)
{
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most = BG_MAX(most, codes[i]);
    }
    return most;
}

BG_AVX2 static uint32_t highest_avx2(const uint32_t *codes, size_t count)
{
    return highest(codes, count);
}

/* In place, which is safe because no pick lies before its own index. */
BG_INLINE void pick_codes(uint32_t *codes, const uint32_t *picks, uint32_t base, size_t start,
                          size_t end)
{
    for (size_t i = start; i < end; i++) {
        codes[i] = codes[picks[i] - base];
    }
}

/* Where few rows are dropped, as by deletes, eight picks lie within two vectors of codes. */
BG_AVX2 static void pick_codes_avx2(uint32_t *codes, const uint32_t *picks, uint32_t base,
                                    size_t count)
{
    size_t done = 0;
#if BG_X86
    for (; done + 8 <= count; done += 8) {
        uint32_t first = picks[done];
        if (picks[done + 7] - first >= 16) {
            pick_codes(codes, picks, base, done, done + 8);
            continue;
        }
        const float *from = (const float *)codes + (first - base);
        __m256i indices = _mm256_sub_epi32(_mm256_loadu_si256((const void *)(picks + done)),
                                           _mm256_set1_epi32((int)first));
        __m256 low = _mm256_permutevar8x32_ps(_mm256_loadu_ps(from), indices);
        __m256 high = _mm256_permutevar8x32_ps(_mm256_loadu_ps(from + 8), indices);
        __m256 is_high = _mm256_castsi256_ps(_mm256_slli_epi32(indices, 28));
        _mm256_storeu_ps((float *)codes + done, _mm256_blendv_ps(low, high, is_high));
    }
#endif
    pick_codes(codes, picks, base, done, count);
}

bergy_status pqr_values_codes(struct pqr_values *values, const struct pqr_block *block,
                              struct pqr_scratch *scratch, bergy_error *err)
{
    uint32_t *codes = scratch->codes;
    size_t count = block->taken;

    if (!pqr_rle_read(&values->codes, block->stored, codes)) {
        return too_few(err);
    }
    if (block->picks != NULL && bg_cpu_avx2()) {
        pick_codes_avx2(codes, block->picks, block->base, count);
    } else if (block->picks != NULL) {
        pick_codes(codes, block->picks, block->base, 0, count);
    }
    uint32_t most = bg_cpu_avx2() ? highest_avx2(codes, count) : highest(codes, count);
    if (count > 0 && most >= values->dictionary->column.length) {
        return bg_fail(err, BERGY_CORRUPT, "a page refers to a value that its dictionary lacks");
    }
    return BERGY_OK;
}

/* Adds the values taken to the column's bytes, and their ends after `offsets[0]`. */
static bergy_status take_bytes(struct pqr_values *values, const struct pqr_block *block,
                               const uint32_t *codes, int32_t *offsets, struct bg_column *out,
                               bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (block->stored > 0 && values->dictionary != NULL) {
        BG_TRY(pqr_strings_gather(values->dictionary, codes, block, offsets, &out->values, err));
    } else if (block->stored > 0) {
        BG_TRY(pqr_strings_copy(&values->plain, block, offsets, &out->values, err));
        if (out->type->kind == BERGY_KIND_STRING) {
            BG_TRY(pqr_strings_check(out->values.data, offsets, block->taken, err));
        }
    }
done:
    return rc;
}

static bergy_status append_bytes(struct pqr_values *values, const struct pqr_block *block,
                                 const uint32_t *codes, struct bg_column *out, bergy_error *err)
{
    int32_t *offsets;
    bergy_status rc;

    if (out->offsets.len > block->byte_limit) {
        return pqr_too_large(err);
    }
    /* Room for the whole batch; the length then comes back to this block's. */
    BG_TRY(bg_column_extend_offsets(out, block->expected, &offsets, err));
    out->offsets.len -= (block->expected - block->slots) * sizeof(int32_t);
    BG_TRY(take_bytes(values, block, codes, offsets, out, err));
    if (block->taken < block->slots) {
        offsets[block->slots] = offsets[block->taken];
        bg_spread((uint8_t *)offsets, sizeof *offsets, block->taken, block->slots, block->validity);
    }
done:
    return rc;
}

/* Picking and spreading work on bytes, so that is what the booleans become for a moment. */
static void pick_bits(const struct pqr_values *values, const struct pqr_block *block,
                      struct pqr_scratch *scratch, uint8_t *out)
{
    uint8_t *bytes = scratch->slot_levels;
    const uint8_t *plain = values->plain.at;
    size_t count = block->taken;
    size_t first = values->bit;

    if (values->dictionary != NULL) {
        for (size_t i = 0; i < count; i++) {
            bytes[i] = bg_bit_get(values->dictionary->column.values.data, scratch->codes[i]);
        }
    } else if (block->picks != NULL) {
        for (size_t i = 0; i < count; i++) {
            bytes[i] = bg_bit_get(plain, first + block->picks[i] - block->base);
        }
    } else {
        for (size_t i = 0; i < count; i += 8) {
            /* Each byte of the product keeps one bit of the eight. */
            uint64_t bits = (uint8_t)(bg_load_u16(plain + (first + i) / 8) >> (first % 8));
            bg_store_u64(bytes + i, bits * 0x0101010101010101U & 0x8040201008040201U);
        }
    }
    bg_spread(bytes, 1, count, block->slots, block->validity);
    pqr_levels_reach(bytes, block->slots, 1, out);
}

static bergy_status append_bits(struct pqr_values *values, const struct pqr_block *block,
                                struct pqr_scratch *scratch, struct bg_column *out,
                                bergy_error *err)
{
    uint8_t picked[PQ_BLOCK / 8];
    bergy_status rc;

    BG_TRY(bg_column_extend_values(out, block->slots, err));
    if (values->dictionary == NULL && block->picks == NULL && block->taken == block->slots) {
        bg_bits_copy(out->values.data, out->length, values->plain.at, values->bit, block->slots);
    } else {
        pick_bits(values, block, scratch, picked);
        bg_bits_copy(out->values.data, out->length, picked, 0, block->slots);
    }
    values->bit += block->stored;
done:
    return rc;
}

/* Picks and converts one value at a time: decimals of any length, or too wide for the scratch. */
static bergy_status decode_singly(struct pqr_values *values, const struct pqr_block *block,
                                  uint8_t *out, bergy_error *err)
{
    struct bg_cursor *in = &values->plain;
    size_t width = values->conversion->stored_width;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0, found = 0; i < block->stored; i++) {
        struct bg_str bytes = bg_cursor_take(in, width > 0 ? width : bg_cursor_u32(in));
        if (in->failed) {
            return too_few(err);
        }
        if (found < block->taken &&
            (block->picks == NULL || block->picks[found] - block->base == i)) {
            BG_TRY(pqr_convert_decimal(values->conversion, bytes, out + 16 * found++, err));
        }
    }
done:
    return rc;
}

static void take_as_stored(struct pqr_values *values, const struct pqr_block *block, uint8_t *out)
{
    size_t width = values->conversion->stored_width;
    const uint8_t *in = bg_cursor_take(&values->plain, block->stored * width).data;

    if (block->picks == NULL) {
        bg_copy(out, in, block->taken * width);
    } else {
        gather(in, block->picks, block->base, block->taken, width, out);
    }
}

static bergy_status decode_plain(struct pqr_values *values, const struct pqr_block *block,
                                 struct pqr_scratch *scratch, uint8_t *out, bergy_error *err)
{
    const struct pqr_conversion *conversion = values->conversion;
    size_t width = conversion->stored_width;

    if (conversion->kind == PQ_AS_DECIMAL && (width == 0 || width > PQ_MAX_PICKED_WIDTH)) {
        return decode_singly(values, block, out, err);
    }
    if (conversion->kind == PQ_AS_STORED) {
        take_as_stored(values, block, out);
        return BERGY_OK;
    }
    const uint8_t *in = bg_cursor_take(&values->plain, block->stored * width).data;
    if (block->picks == NULL) {
        return pqr_convert(conversion, in, block->taken, out, err);
    }
    for (size_t i = 0; i < block->taken; i++) {
        memcpy(scratch->picked + i * width, in + (block->picks[i] - block->base) * width,
               PQ_MAX_PICKED_WIDTH);
    }
    return pqr_convert(conversion, scratch->picked, block->taken, out, err);
}

/* Makes room for the block's slots, and for those that the rest of the batch is likely to need. */
static bergy_status extend_slots(struct bg_buf *slots, size_t width, const struct pqr_block *block,
                                 bergy_error *err)
{
    size_t start = slots->len;

    if (start + block->slots * width > block->byte_limit) {
        return pqr_too_large(err);
    }
    if (!bg_buf_reserve(slots, BG_MIN(block->expected * width, block->byte_limit - start))) {
        return bg_buf_status(slots, err);
    }
    slots->len += block->slots * width;
    return BERGY_OK;
}

static void spread_slots(uint8_t *slots, size_t width, const struct pqr_block *block)
{
    if (block->taken < block->slots) {
        memset(slots + block->taken * width, 0, width);
        bg_spread(slots, width, block->taken, block->slots, block->validity);
    }
}

static bergy_status append_fixed(struct pqr_values *values, const struct pqr_block *block,
                                 struct pqr_scratch *scratch, struct bg_column *out,
                                 bergy_error *err)
{
    size_t width = (size_t)out->type->width;
    size_t start = out->values.len;
    bergy_status rc;

    BG_TRY(extend_slots(&out->values, width, block, err));
    uint8_t *to = out->values.data + start;
    if (values->dictionary != NULL) {
        gather(values->dictionary->column.values.data, scratch->codes, 0, block->taken, width, to);
    } else {
        BG_TRY(decode_plain(values, block, scratch, to, err));
    }
    spread_slots(to, width, block);
done:
    return rc;
}

/* Whether the dictionary's views hold in this batch, which gets its bytes if they are few. */
static bool shares_words(const struct pqr_dictionary *dictionary, const struct pqr_block *block,
                         struct bg_buf *words)
{
    struct bg_str bytes = bg_buf_view(&dictionary->column.values);

    if (dictionary->longest <= BG_VIEW_INLINE_BYTES) {
        return true;
    }
    if (words->len == 0 && bytes.len <= block->expected * BG_VIEW_BYTES) {
        bg_buf_append_str(words, bytes);
    }
    return words->len > 0;
}

static bergy_status append_views(struct pqr_values *values, const struct pqr_block *block,
                                 struct pqr_scratch *scratch, struct bg_column *out,
                                 bergy_error *err)
{
    const struct pqr_dictionary *dictionary = values->dictionary;
    size_t start = out->views->views.len;
    bergy_status rc;

    BG_TRY(extend_slots(&out->views->views, BG_VIEW_BYTES, block, err));
    uint8_t *to = out->views->views.data + start;
    if (dictionary != NULL && shares_words(dictionary, block, &out->views->words)) {
        gather(dictionary->views.data, scratch->codes, 0, block->taken, BG_VIEW_BYTES, to);
    } else {
        BG_TRY(bg_buf_status(&out->views->words, err));
        scratch->offsets[0] = (int32_t)out->values.len;
        BG_TRY(take_bytes(values, block, scratch->codes, scratch->offsets, out, err));
        bg_views_write(out->values.data, scratch->offsets, block->taken, BG_VIEW_VALUES, to);
    }
    spread_slots(to, BG_VIEW_BYTES, block);
done:
    return rc;
}

static bergy_status append_narrow_decimals(struct pqr_values *values, const struct pqr_block *block,
                                           struct pqr_scratch *scratch, struct bg_column *out,
                                           bergy_error *err)
{
    size_t width = sizeof(int64_t);
    size_t start = out->values.len;
    bergy_status rc;

    BG_TRY(extend_slots(&out->values, width, block, err));
    uint8_t *to = out->values.data + start;
    if (values->dictionary != NULL) {
        gather(values->dictionary->narrow.data, scratch->codes, 0, block->taken, width, to);
    } else if (pqr_stores_narrow_decimals(values->conversion)) {
        take_as_stored(values, block, to);
        BG_TRY(pqr_check_narrow_decimals(values->conversion, to, block->taken, err));
    } else {
        BG_TRY(decode_plain(values, block, scratch, scratch->wide, err));
        bg_narrow_decimals(scratch->wide, block->taken, to);
    }
    spread_slots(to, width, block);
done:
    return rc;
}

/* Starts the batch's words with the file's dictionary, unless that outweighs the batch's rows. */
static bergy_status offer_dictionary(const struct pqr_dictionary *dictionary,
                                     const struct pqr_block *block, struct bg_narrow *narrow,
                                     bergy_error *err)
{
    size_t room = BG_MAX(block->expected * DICTIONARY_BYTES_PER_ROW, SMALL_DICTIONARY_BYTES);

    if (narrow->words.length > 0 || bg_column_bytes(&dictionary->column) > room) {
        return BERGY_OK;
    }
    narrow->stored_count = dictionary->column.length;
    return bg_column_append_rows(&narrow->words, &dictionary->column, 0, narrow->stored_count, err);
}

static bergy_status append_indices(struct pqr_values *values, const struct pqr_block *block,
                                   struct pqr_scratch *scratch, struct bg_column *out,
                                   bergy_error *err)
{
    struct bg_narrow *narrow = out->narrow;
    size_t width = sizeof(int32_t);
    size_t start = out->values.len;
    bergy_status rc;

    BG_TRY(extend_slots(&out->values, width, block, err));
    uint8_t *to = out->values.data + start;
    if (values->dictionary != NULL) {
        BG_TRY(offer_dictionary(values->dictionary, block, narrow, err));
    }
    if (values->dictionary != NULL && narrow->stored_count > 0) {
        bg_copy(to, scratch->codes, block->taken * width);
        spread_slots(to, width, block);
    } else {
        bg_narrow_number(narrow->words.length, block->slots, to);
        BG_TRY(append_bytes(values, block, scratch->codes, &narrow->words, err));
        BG_TRY(bg_column_append_validity(&narrow->words, NULL, 0, block->slots, err));
    }
done:
    return rc;
}

bergy_status pqr_values_append(struct pqr_values *values, const struct pqr_block *block,
                               struct pqr_scratch *scratch, struct bg_column *out, bergy_error *err)
{
    bergy_status rc;

    if (block->slots == 0) {
        return pqr_values_skip(values, block->stored, err);
    }
    if (values->dictionary != NULL) {
        BG_TRY(pqr_values_codes(values, block, scratch, err));
    }
    if (out->narrow != NULL && values->conversion->kind == PQ_AS_DECIMAL) {
        BG_TRY(append_narrow_decimals(values, block, scratch, out, err));
    } else if (out->narrow != NULL) {
        BG_TRY(append_indices(values, block, scratch, out, err));
    } else if (out->views != NULL) {
        BG_TRY(append_views(values, block, scratch, out, err));
    } else if (values->conversion->kind == PQ_AS_BYTES) {
        BG_TRY(append_bytes(values, block, scratch->codes, out, err));
    } else if (values->conversion->kind == PQ_AS_BITS) {
        BG_TRY(append_bits(values, block, scratch, out, err));
    } else {
        BG_TRY(append_fixed(values, block, scratch, out, err));
    }
    rc = bg_column_append_validity(out, block->taken < block->slots ? block->validity : NULL, 0,
                                   block->slots, err);
done:
    return rc;
}
