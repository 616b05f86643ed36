/* Picking, converting and gathering values, and then moving them apart to make room for nulls. */
#include "format/parquet/read/values.h"

#include "base/cpu.h"
#include "column/build.h"
#include "format/parquet/read/strings.h"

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
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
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

bergy_status pqr_values_codes(struct pqr_values *values, const struct pqr_block *block,
                              struct pqr_scratch *scratch, bergy_error *err)
{
    uint32_t *codes = scratch->codes;
    size_t count = block->taken;

    if (!pqr_rle_read(&values->codes, block->stored, codes)) {
        return too_few(err);
    }
    if (block->picks != NULL) {
        gather_width((uint8_t *)codes, block->picks, block->base, count, 4, scratch->picked);
        bg_copy(codes, scratch->picked, count * 4);
    }
    uint32_t most = bg_cpu_avx2() ? highest_avx2(codes, count) : highest(codes, count);
    if (count > 0 && most >= values->dictionary->column.length) {
        return bg_fail(err, BERGY_CORRUPT, "a page refers to a value that its dictionary lacks");
    }
    return BERGY_OK;
}

BG_INLINE void spread_width(uint8_t *values, size_t width, size_t taken, size_t slots,
                            const uint8_t *validity)
{
    /* From the end, until what is left is all in place or all null. */
    while (taken > 0 && taken < slots) {
        slots--;
        memcpy(values + slots * width, values + (taken - 1) * width, width);
        taken -= bg_bit_get(validity, slots);
    }
    memset(values + taken * width, 0, (slots - taken) * width);
}

void pqr_spread(uint8_t *values, size_t width, size_t taken, size_t slots, const uint8_t *validity)
{
    if (width == 4) {
        spread_width(values, 4, taken, slots, validity);
    } else if (width == 8) {
        spread_width(values, 8, taken, slots, validity);
    } else if (width == 16) {
        spread_width(values, 16, taken, slots, validity);
    } else {
        spread_width(values, width, taken, slots, validity);
    }
}

static void spread_offsets(int32_t *offsets, const struct pqr_block *block)
{
    const uint8_t *validity = block->validity;
    for (size_t taken = block->taken, slots = block->slots; taken < slots; slots--) {
        offsets[slots] = offsets[taken];
        taken -= bg_bit_get(validity, slots - 1);
    }
}

static bergy_status append_bytes(struct pqr_values *values, const struct pqr_block *block,
                                 const uint32_t *codes, struct bg_column *out, bergy_error *err)
{
    int32_t *offsets;
    bergy_status rc;

    /* Room for the whole batch; the length then comes back to this block's. */
    BG_TRY(bg_column_extend_offsets(out, block->expected, &offsets, err));
    out->offsets.len -= (block->expected - block->slots) * sizeof(int32_t);
    if (block->stored > 0 && values->dictionary != NULL) {
        BG_TRY(pqr_strings_gather(values->dictionary, codes, block, offsets, &out->values, err));
    } else if (block->stored > 0) {
        BG_TRY(pqr_strings_copy(&values->plain, block, offsets, &out->values, err));
        if (out->type->kind == BERGY_STRING) {
            BG_TRY(pqr_strings_check(out->values.data, offsets, block->taken, err));
        }
    }
    spread_offsets(offsets, block);
done:
    return rc;
}

static bergy_status append_bits(struct pqr_values *values, const struct pqr_block *block,
                                const uint32_t *codes, struct bg_column *out, bergy_error *err)
{
    const struct pqr_dictionary *dictionary = values->dictionary;
    const uint8_t *from = dictionary != NULL ? dictionary->column.values.data : values->plain.at;
    bool has_nulls = block->taken < block->slots;
    bergy_status rc;

    BG_TRY(bg_column_extend_values(out, block->slots, err));
    if (dictionary == NULL && block->picks == NULL && !has_nulls) {
        bg_bits_copy(out->values.data, out->length, from, values->bit, block->slots);
    } else {
        bg_bits_fill(out->values.data, out->length, block->slots, false);
        for (size_t slot = 0, i = 0; i < block->taken; slot++) {
            size_t index = values->bit + (block->picks != NULL ? block->picks[i] - block->base : i);
            bg_bit_put(out->values.data, out->length + slot,
                       bg_bit_get(from, dictionary != NULL ? codes[i] : index));
            i += !has_nulls || bg_bit_get(block->validity, slot);
        }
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

static bergy_status decode_plain(struct pqr_values *values, const struct pqr_block *block,
                                 struct pqr_scratch *scratch, uint8_t *out, bergy_error *err)
{
    const struct pqr_conversion *conversion = values->conversion;
    size_t width = conversion->stored_width;

    if (conversion->kind == PQ_AS_DECIMAL && (width == 0 || width > PQ_MAX_PICKED_WIDTH)) {
        return decode_singly(values, block, out, err);
    }
    const uint8_t *in = bg_cursor_take(&values->plain, block->stored * width).data;
    if (block->picks == NULL) {
        return pqr_convert(conversion, in, block->taken, out, err);
    }
    if (conversion->kind == PQ_AS_STORED) {
        gather(in, block->picks, block->base, block->taken, width, out);
        return BERGY_OK;
    }
    for (size_t i = 0; i < block->taken; i++) {
        memcpy(scratch->picked + i * width, in + (block->picks[i] - block->base) * width,
               PQ_MAX_PICKED_WIDTH);
    }
    return pqr_convert(conversion, scratch->picked, block->taken, out, err);
}

static bergy_status append_fixed(struct pqr_values *values, const struct pqr_block *block,
                                 struct pqr_scratch *scratch, struct bg_column *out,
                                 bergy_error *err)
{
    size_t width = (size_t)out->type->width;
    size_t start = out->values.len;
    bergy_status rc = BERGY_OK;

    if (start + block->slots * width > block->byte_limit) {
        return bg_fail(err, BERGY_LIMIT, "one row holds more than 2 GiB");
    }
    if (!bg_buf_reserve(&out->values, BG_MIN(block->expected * width, block->byte_limit - start))) {
        return bg_buf_status(&out->values, err);
    }
    out->values.len += block->slots * width;
    uint8_t *to = out->values.data + start;
    if (values->dictionary != NULL) {
        gather(values->dictionary->column.values.data, scratch->codes, 0, block->taken, width, to);
    } else {
        BG_TRY(decode_plain(values, block, scratch, to, err));
    }
    if (block->taken < block->slots) {
        pqr_spread(to, width, block->taken, block->slots, block->validity);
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
    if (values->conversion->kind == PQ_AS_BYTES) {
        BG_TRY(append_bytes(values, block, scratch->codes, out, err));
    } else if (values->conversion->kind == PQ_AS_BITS) {
        BG_TRY(append_bits(values, block, scratch->codes, out, err));
    } else {
        BG_TRY(append_fixed(values, block, scratch, out, err));
    }
    rc = bg_column_append_validity(out, block->taken < block->slots ? block->validity : NULL, 0,
                                   block->slots, err);
done:
    return rc;
}
