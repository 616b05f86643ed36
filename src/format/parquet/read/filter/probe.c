/*
 * Probing a column. The filter is evaluated once on the dictionary, and each row is then one
 * look-up in a bitmap.
 */
#include "format/parquet/read/filter/probe.h"

#include "base/cpu.h"
#include "column/spread.h"
#include "expr/evaluate.h"
#include "format/parquet/read/footer/stats.h"

#if BG_X86
#include <immintrin.h>
#endif

#define REGISTER_BITS 256

void pqr_probe_dispose(struct pqr_probe *probe)
{
    pqr_leaf_dispose(&probe->own);
    bg_buf_dispose(&probe->table);
    bg_column_dispose(&probe->values);
    bg_buf_dispose(&probe->matches);
}

static bergy_status evaluate(const struct bg_filter *filter, const bergy_field *field,
                             struct bg_column *column, struct bg_buf *out, bergy_error *err)
{
    struct bg_type type = {
        .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT, .field_count = 1, .fields = field
    };
    struct bg_column batch = {
        .type = &type, .length = column->length, .children = column, .child_count = 1
    };
    return bg_filter_evaluate(filter, &batch, out, err);
}

static enum bg_match judge_null(void *context, const struct bg_filter *leaf)
{
    (void)context;
    return leaf->op == BG_IS_NULL ? BG_MATCH_ALL : BG_MATCH_NONE;
}

static bergy_status build_table(struct pqr_probe *probe, bergy_error *err)
{
    struct pqr_leaf *leaf = probe->leaf;
    bergy_status rc = BERGY_OK;

    if (!probe->has_table) {
        BG_TRY(evaluate(leaf->test, probe->field->field, &leaf->dictionary.column, &probe->table,
                        err));
        BG_TRY(bg_buf_resize(&probe->table, BG_MAX(probe->table.len, REGISTER_BITS / 8), err));
        probe->null_matches = bg_filter_match(leaf->test, judge_null, NULL) == BG_MATCH_ALL;
        probe->has_table = true;
    }
done:
    return rc;
}

bergy_status pqr_probe_rules_out(struct pqr_probe *probe, struct pqr_scratch *scratch, bool *out,
                                 bergy_error *err)
{
    struct pqr_leaf *leaf = probe->leaf;
    bergy_status rc;

    *out = false;
    if (!leaf->chunk->all_coded) {
        return BERGY_OK;
    }
    BG_TRY(pqr_leaf_load_dictionary(leaf, scratch, err));
    BG_TRY(build_table(probe, err));
    size_t count = leaf->dictionary.column.length;
    int64_t nulls = pqr_null_count(leaf->node, &leaf->chunk->statistics, leaf->chunk->value_count);
    *out = bg_bits_next(probe->table.data, 0, count, true) == count &&
           (!probe->null_matches || nulls == 0);
done:
    return rc;
}

/* The scalar and the AVX2 form work in whole bytes, so the codes are padded with zeros. */
static void look_up(const uint8_t *table, const uint32_t *codes, size_t count, uint8_t *out)
{
    for (size_t done = 0; done < count; done += 8) {
        unsigned bits = 0;
        for (unsigned i = 0; i < 8; i++) {
            bits |= (unsigned)bg_bit_get(table, codes[done + i]) << i;
        }
        out[done / 8] = (uint8_t)bits;
    }
}

#if BG_X86
/* Fetches the word of the table that holds each code's bit, and shifts that bit into the sign. */
BG_AVX2 static void look_up_avx2(const uint8_t *table, size_t table_bits, const uint32_t *codes,
                                 size_t count, uint8_t *out)
{
    __m256i whole = _mm256_loadu_si256((const void *)table);
    for (size_t done = 0; done < count; done += 8) {
        __m256i some = _mm256_loadu_si256((const void *)(codes + done));
        __m256i index = _mm256_srli_epi32(some, 5);
        __m256i words = table_bits <= REGISTER_BITS
                            ? _mm256_permutevar8x32_epi32(whole, index)
                            : _mm256_i32gather_epi32((const void *)table, index, 4);
        __m256i signs = _mm256_sllv_epi32(words, _mm256_andnot_si256(some, _mm256_set1_epi32(31)));
        out[done / 8] = (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs));
    }
}
#else
#define look_up_avx2(table, table_bits, codes, count, out) look_up(table, codes, count, out)
#endif

/* Looks only at the rows that are still kept. */
static void look_up_kept(const uint8_t *table, const uint32_t *codes, size_t count,
                         const uint8_t *keep, uint8_t *out)
{
    for (size_t start = 0; start < count; start += 64) {
        uint64_t bits = 0;
        for (uint64_t left = bg_bits_word(keep, start, count); left != 0; left &= left - 1) {
            size_t row = (size_t)__builtin_ctzll(left);
            bits |= (uint64_t)bg_bit_get(table, codes[start + row]) << row;
        }
        bg_store_u64(out + start / 8, bits);
    }
}

static bergy_status test_coded_block(struct pqr_probe *probe, size_t count,
                                     struct pqr_scratch *scratch, uint8_t *keep, bergy_error *err)
{
    struct pqr_leaf *leaf = probe->leaf;
    size_t stored = pqr_leaf_count_values(leaf, count);
    struct pqr_block block = { .stored = stored, .taken = stored };
    uint8_t matches[PQ_BLOCK / 8];
    bergy_status rc;

    BG_TRY(pqr_values_codes(&leaf->at.values, &block, scratch, err));
    if (stored < count) {
        bg_bits_copy(scratch->validity, 0, leaf->validity.data, leaf->at.entry, count);
        scratch->codes[stored] = 0;
        bg_spread((uint8_t *)scratch->codes, sizeof(uint32_t), stored, count, scratch->validity);
    }
    memset(scratch->codes + count, 0, PQ_RLE_OVERRUN * sizeof(uint32_t));
    size_t table_bits = leaf->dictionary.column.length;
    if (table_bits > REGISTER_BITS && bg_bits_count(keep, 0, count) < count / 5) {
        look_up_kept(probe->table.data, scratch->codes, count, keep, matches);
    } else if (bg_cpu_avx2()) {
        look_up_avx2(probe->table.data, table_bits, scratch->codes, count, matches);
    } else {
        look_up(probe->table.data, scratch->codes, count, matches);
    }
    if (stored < count && probe->null_matches) {
        bg_bits_invert(scratch->validity, count);
        bg_bits_or(matches, scratch->validity, count);
    } else if (stored < count) {
        bg_bits_and(matches, scratch->validity, count);
    }
    bg_bits_and(keep, matches, count);
    leaf->at.entry += count;
    leaf->at.row += count;
done:
    return rc;
}

static bergy_status test_coded(struct pqr_probe *probe, uint64_t first, size_t count,
                               struct pqr_scratch *scratch, uint8_t *keep, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(build_table(probe, err));
    for (size_t start = 0; start < count; start += PQ_BLOCK) {
        size_t end = BG_MIN(start + PQ_BLOCK, count);
        if (bg_bits_next(keep, start, end, true) < end) {
            BG_TRY(pqr_leaf_seek(probe->leaf, first + start, scratch, err));
            BG_TRY(test_coded_block(probe, end - start, scratch, keep + start / 8, err));
        }
    }
done:
    return rc;
}

static bergy_status test_plain(struct pqr_probe *probe, uint64_t first, size_t count,
                               struct pqr_scratch *scratch, uint8_t *keep, bergy_error *err)
{
    struct pqr_rows rows = {
        .first = first, .count = count, .picked = count, .byte_limit = BG_MAX_OFFSET
    };
    bergy_status rc;

    if (probe->values.type == NULL) {
        BG_TRY(bg_column_init(&probe->values, probe->field->field->type, err));
    }
    bg_column_clear(&probe->values);
    BG_TRY(pqr_decode_flat(probe->leaf, &rows, scratch, &probe->values, err));
    BG_TRY(evaluate(probe->leaf->test, probe->field->field, &probe->values, &probe->matches, err));
    bg_bits_and(keep, probe->matches.data, count);
done:
    return rc;
}

bergy_status pqr_probe_test(struct pqr_probe *probe, uint64_t first, size_t count,
                            struct pqr_scratch *scratch, uint8_t *keep, bergy_error *err)
{
    struct pqr_leaf *leaf = probe->leaf;
    bergy_status rc;

    BG_TRY(pqr_leaf_seek(leaf, first, scratch, err));
    struct pqr_position start = leaf->at;
    rc = start.values.dictionary != NULL ? test_coded(probe, first, count, scratch, keep, err)
                                         : test_plain(probe, first, count, scratch, keep, err);
    leaf->at = start;
done:
    return rc;
}
