/* Values of a fixed width are read side by side, and then moved apart to make room for nulls. */
#include "format/orc/values.h"

#include "base/number.h"
#include "column/build.h"
#include "column/spread.h"

/* A varint of 128 bits. */
#define MAX_DECIMAL_BYTES 19
#define MAX_SCALE 76
#define HIGH_BITS UINT64_C(0x8080808080808080)

static bergy_status read_ints(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                              uint8_t *out, bergy_error *err)
{
    bergy_status rc;

    if (decoder->data.coding == ORC_BYTES) {
        uint8_t *bytes = (uint8_t *)work->more;
        BG_TRY(orc_read_bytes(&decoder->data, count, &work->codecs, bytes, err));
        for (size_t i = 0; i < count; i++) {
            work->ints[i] = (bytes[i] ^ 0x80) - 0x80;
        }
    } else if (decoder->field->field->type->rep == BG_REP_I64) {
        return orc_read_ints(&decoder->data, count, &work->codecs, (int64_t *)(void *)out, err);
    } else {
        BG_TRY(orc_read_ints(&decoder->data, count, &work->codecs, work->ints, err));
    }
    rc = orc_store_ints(decoder, work->ints, count, out, err);
done:
    return rc;
}

/* Copies values that are stored as they are, or floats that become doubles. */
static bergy_status read_uncoded(struct orc_decoder *decoder, size_t count, size_t stored_width,
                                 struct orc_work *work, uint8_t *out, bergy_error *err)
{
    struct orc_stream *stream = &decoder->data.stream;
    bergy_status rc;

    BG_TRY(orc_stream_need(stream, count * stored_width, &work->codecs, err));
    const uint8_t *in = bg_cursor_take(&stream->in, count * stored_width).data;
    BG_TRY(stream->in.failed ? orc_stream_ended(err) : BERGY_OK);
    if (stored_width == (size_t)decoder->field->field->type->width) {
        bg_copy(out, in, count * stored_width);
        return BERGY_OK;
    }
    for (size_t i = 0; i < count; i++) {
        bg_store_f64(out + 8 * i, bg_load_f32(in + 4 * i));
    }
done:
    return rc;
}

/* ORC has no fixed type, and leaves it to the reader to check each length. */
static bergy_status read_fixed(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                               uint8_t *out, bergy_error *err)
{
    int32_t width = decoder->field->field->type->width;
    bergy_status rc;

    BG_TRY(orc_read_ints(&decoder->second, count, &work->codecs, work->ints, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(work->ints[i] == width ? BERGY_OK : orc_misfit(decoder, err));
    }
    rc = read_uncoded(decoder, count, (size_t)width, work, out, err);
done:
    return rc;
}

static bg_i128 read_long_varint(struct bg_cursor *in)
{
    bg_u128 value = 0;
    for (unsigned shift = 0; shift < 128 && !in->failed; shift += 7) {
        uint8_t byte = bg_cursor_u8(in);
        value |= (bg_u128)(byte & 0x7F) << shift;
        if (byte < 0x80 && (shift < 126 || byte < 4)) {
            return (bg_i128)((value >> 1) ^ (0 - (value & 1)));
        }
    }
    bg_cursor_fail(in);
    return 0;
}

/* A varint of up to eight bytes takes no branch: its bytes' low bits are pushed together. */
static void read_varints(struct bg_cursor *cursor, size_t count, uint8_t *out)
{
    struct bg_cursor in = *cursor;

    for (size_t i = 0; i < count; i++) {
        uint64_t word = bg_cursor_left(&in) >= 8 ? bg_load_u64(in.at) : HIGH_BITS;
        uint64_t ends = ~word & HIGH_BITS;
        if (BG_UNLIKELY(ends == 0)) {
            *cursor = in;
            bg_store_i128(out + 16 * i, read_long_varint(cursor));
            in = *cursor;
            continue;
        }
        in.at += (__builtin_ctzll(ends) + 1) / 8;
        word &= (ends ^ (ends - 1)) & ~HIGH_BITS;
        word = (word & 0x007F007F007F007FU) | (word >> 1 & 0x3F803F803F803F80U);
        word = (word & 0x00003FFF00003FFFU) | (word >> 2 & 0x0FFFC0000FFFC000U);
        word = (word & 0x000000000FFFFFFFU) | (word >> 4 & 0x00FFFFFFF0000000U);
        bg_store_u64(out + 16 * i, (word >> 1) ^ (0 - (word & 1)));
        bg_store_u64(out + 16 * i + 8, 0 - (word & 1));
    }
    *cursor = in;
}

/* Each value has a scale of its own, since Hive leaves out the zeros at its end. */
static bergy_status read_decimals(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                                  uint8_t *out, bergy_error *err)
{
    const struct bg_type *type = decoder->field->field->type;
    bg_i128 limit = bg_power_of_ten(type->precision);
    struct orc_stream *stream = &decoder->data.stream;
    bergy_status rc;

    BG_TRY(orc_read_ints(&decoder->second, count, &work->codecs, work->ints, err));
    BG_TRY(orc_stream_need(stream, count * MAX_DECIMAL_BYTES, &work->codecs, err));
    read_varints(&stream->in, count, out);
    BG_TRY(stream->in.failed ? orc_stream_ended(err) : BERGY_OK);
    for (size_t i = 0; i < count; i++) {
        bg_i128 value = bg_load_i128(out + 16 * i);
        int64_t scale = work->ints[i];
        if (BG_UNLIKELY(scale != type->scale)) {
            bg_i128 scaled = value;
            if (scale < -MAX_SCALE || scale > MAX_SCALE ||
                !bg_decimal_rescale(&scaled, (int32_t)scale, type->scale)) {
                return orc_misfit(decoder, err);
            }
            value = scaled;
            bg_store_i128(out + 16 * i, value);
        }
        if (BG_UNLIKELY(value <= -limit || value >= limit)) {
            return orc_misfit(decoder, err);
        }
    }
done:
    return rc;
}

static bergy_status read_values(struct orc_decoder *decoder, size_t count, struct orc_work *work,
                                uint8_t *out, bergy_error *err)
{
    switch (decoder->field->column->kind) {
    case ORC_FLOAT:
        return read_uncoded(decoder, count, sizeof(float), work, out, err);
    case ORC_DOUBLE:
        return read_uncoded(decoder, count, sizeof(double), work, out, err);
    case ORC_BINARY:
        return read_fixed(decoder, count, work, out, err);
    case ORC_DECIMAL:
        return read_decimals(decoder, count, work, out, err);
    case ORC_DATE:
        return orc_read_dates(decoder, count, work, out, err);
    case ORC_TIMESTAMP:
    case ORC_TIMESTAMP_INSTANT:
        return orc_read_timestamps(decoder, count, work, out, err);
    default:
        return read_ints(decoder, count, work, out, err);
    }
}

bergy_status orc_append_fixed(struct orc_decoder *decoder, const struct orc_block *block,
                              struct orc_work *work, struct bg_column *out, bergy_error *err)
{
    size_t width = (size_t)out->type->width;
    size_t start = out->length * width;
    bergy_status rc;

    if (start + block->slots * width > work->byte_limit) {
        return orc_too_large(err);
    }
    if (!bg_buf_reserve(&out->values, BG_MIN(block->expected * width, work->byte_limit - start))) {
        return bg_buf_status(&out->values, err);
    }
    BG_TRY(bg_column_extend_values(out, block->slots, err));
    uint8_t *to = out->values.data + start;
    BG_TRY(read_values(decoder, block->taken, work, to, err));
    if (block->taken < block->slots) {
        memset(to + block->taken * width, 0, width);
        bg_spread(to, width, block->taken, block->slots, block->valid);
    }
done:
    return rc;
}
