/*
 * Decoding a field's rows, a block at a time. A column stores nothing where its parent is null, and
 * no value where it is null itself.
 */
#include "column/build.h"
#include "format/orc/values.h"

/* Gives the bits of `dense` to the block's valid slots, and clears the others. */
static void deposit(const uint8_t *dense, const struct orc_block *block,
                    uint8_t out[ORC_BLOCK_BITMAP])
{
    size_t next = 0;
    for (size_t start = 0; start < block->slots; start += 64) {
        uint64_t left = bg_bits_word(block->valid, start, block->slots);
        uint64_t bits = 0;
        for (; left != 0; left &= left - 1) {
            bits |= (uint64_t)bg_bit_get(dense, next++) << __builtin_ctzll(left);
        }
        bg_store_u64(out + start / 8, bits);
    }
}

/* Reads a bit for each valid slot of the block. */
static bergy_status read_slot_bits(struct orc_runs *runs, const struct orc_block *block,
                                   struct orc_work *work, uint8_t out[ORC_BLOCK_BITMAP],
                                   bergy_error *err)
{
    uint8_t *dense = block->taken < block->slots ? (uint8_t *)work->more : out;
    bergy_status rc = orc_read_bits(runs, block->taken, &work->codecs, dense, err);

    if (rc == BERGY_OK && block->taken < block->slots) {
        deposit(dense, block, out);
    }
    return rc;
}

static bergy_status append_booleans(struct orc_decoder *decoder, const struct orc_block *block,
                                    struct orc_work *work, struct bg_column *out, bergy_error *err)
{
    uint8_t bits[ORC_BLOCK_BITMAP];
    bergy_status rc;

    BG_TRY(read_slot_bits(&decoder->data, block, work, bits, err));
    BG_TRY(bg_column_extend_values(out, block->slots, err));
    bg_bits_copy(out->values.data, out->length, bits, 0, block->slots);
done:
    return rc;
}

/* A field that the file lacks is null where its parent is. */
static bergy_status fill(const struct orc_field *field, const struct orc_block *parent,
                         struct bg_column *out, bergy_error *err)
{
    bool has_nulls = parent->taken < parent->slots;
    bergy_status rc = BERGY_OK;

    for (size_t start = 0, end; start < parent->slots; start = end) {
        bool is_valid = !has_nulls || bg_bit_get(parent->valid, start);
        end = has_nulls ? bg_bits_next(parent->valid, start, parent->slots, !is_valid)
                        : parent->slots;
        if (!is_valid) {
            BG_TRY(bg_column_append_nulls(out, end - start, err));
        } else if (field->source == ORC_FROM_CONSTANT) {
            BG_TRY(bg_column_append_repeated(out, field->constant, end - start, err));
        } else {
            BG_TRY(
                bg_column_append_default(out, field->field, BG_INITIAL_DEFAULT, end - start, err));
        }
    }
done:
    return rc;
}

/* Narrows the parent's block to the rows that the field has. `valid` is room for their bits. */
static bergy_status find_present(struct orc_decoder *decoder, struct orc_block *block,
                                 struct orc_work *work, uint8_t valid[ORC_BLOCK_BITMAP],
                                 bergy_error *err)
{
    size_t offered = block->taken;
    bergy_status rc;

    BG_TRY(read_slot_bits(&decoder->present, block, work, valid, err));
    block->valid = valid;
    block->taken = bg_bits_count(valid, 0, block->slots);
    if (decoder->field->field->required && block->taken < offered) {
        rc = bg_fail(err, BERGY_INVALID,
                     decoder->field->column->parent->kind == ORC_MAP &&
                             decoder->field->column == decoder->field->column->parent->children
                         ? "a map's key is null, which Iceberg does not allow"
                         : "it is required and holds a null; make it optional to read this file");
    }
done:
    return rc;
}

/* Reads the column's own streams. `*elements` is the number that a list or a map then has. */
static bergy_status read_own(struct orc_decoder *decoder, struct orc_block *block,
                             struct orc_work *work, uint8_t valid[ORC_BLOCK_BITMAP],
                             struct bg_column *out, size_t *elements, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(decoder->has_present ? find_present(decoder, block, work, valid, err) : BERGY_OK);
    if (out->type->rep == BG_REP_LIST || out->type->rep == BG_REP_MAP) {
        rc = orc_append_offsets(decoder, block, sizeof(int32_t), work, out, elements, err);
    } else if (out->type->rep == BG_REP_BYTES) {
        rc = orc_append_strings(decoder, block, work, out, err);
    } else if (out->type->rep == BG_REP_BOOL) {
        rc = append_booleans(decoder, block, work, out, err);
    } else if (out->type->rep != BG_REP_STRUCT) {
        rc = orc_append_fixed(decoder, block, work, out, err);
    }
done:
    if (rc != BERGY_OK) {
        orc_column_blame(decoder->field->column, err);
    }
    return rc;
}

static bergy_status decode_block(struct orc_decoder *decoder, const struct orc_block *parent,
                                 struct orc_work *work, struct bg_column *out, bergy_error *err)
{
    const struct orc_field *field = decoder->field;
    struct orc_block block = *parent;
    uint8_t valid[ORC_BLOCK_BITMAP];
    size_t elements = 0;
    bergy_status rc;

    if (field->source == ORC_FROM_CONSTANT || field->source == ORC_FROM_DEFAULT) {
        return fill(field, parent, out, err);
    }
    BG_TRY(field->column != NULL ? read_own(decoder, &block, work, valid, out, &elements, err)
                                 : BERGY_OK);
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(out->type->rep == BG_REP_STRUCT
                   ? decode_block(&decoder->children[i], &block, work, &out->children[i], err)
                   : orc_decode(&decoder->children[i], elements, work, &out->children[i], err));
    }
    rc = bg_column_append_validity(out, block.taken < block.slots ? block.valid : NULL, 0,
                                   block.slots, err);
done:
    return rc;
}

bergy_status orc_decode(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                        struct bg_column *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t slots; rc == BERGY_OK && count > 0; count -= slots) {
        slots = BG_MIN(count, ORC_BLOCK);
        struct orc_block block = { .slots = slots, .taken = slots, .expected = count };
        rc = decode_block(decoder, &block, work, out, err);
    }
    return rc;
}
