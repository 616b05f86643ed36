/* Giving out values a run at a time. A run goes straight to the caller if any run would fit. */
#include "format/orc/runs.h"

#include "base/bits.h"
#include "format/orc/integers.h"

#define MAX_BYTE_RUN 130

void orc_runs_dispose(struct orc_runs *runs)
{
    orc_stream_dispose(&runs->stream);
    bg_buf_dispose(&runs->rest);
}

static size_t decode_byte_run(struct bg_cursor *in, uint8_t *out)
{
    size_t header = bg_cursor_u8(in);
    if (header < 0x80) {
        memset(out, bg_cursor_u8(in), header + 3);
        return header + 3;
    }
    struct bg_str literals = bg_cursor_take(in, 0x100 - header);
    bg_copy(out, literals.data, literals.len);
    return literals.len;
}

/* `out` has room for the longest run. */
static bergy_status decode_run(struct orc_runs *runs, struct bg_codecs *codecs, void *out,
                               size_t *count, bergy_error *err)
{
    struct bg_cursor *in = &runs->stream.in;
    bergy_status rc;

    BG_TRY(orc_stream_need(&runs->stream, ORC_MAX_RUN_BYTES, codecs, err));
    if (runs->coding < ORC_UNSIGNED) {
        *count = decode_byte_run(in, out);
    } else if (runs->is_version_2) {
        *count = orc_decode_run_v2(in, runs->coding == ORC_SIGNED, out);
    } else {
        *count = orc_decode_run_v1(in, runs->coding == ORC_SIGNED, out);
    }
    rc = in->failed ? orc_stream_ended(err) : BERGY_OK;
done:
    return rc;
}

/* Passes over the values if `out` is NULL. */
BG_INLINE bergy_status read_values(struct orc_runs *runs, uint64_t count, size_t width,
                                   struct bg_codecs *codecs, uint8_t *out, bergy_error *err)
{
    size_t longest = width == 1 ? MAX_BYTE_RUN : ORC_MAX_RUN;
    bergy_status rc = BERGY_OK;

    for (size_t made = 0; count > 0; count -= made) {
        if (runs->given == runs->count && count >= longest && out != NULL) {
            BG_TRY(decode_run(runs, codecs, out, &made, err));
            out += made * width;
            continue;
        }
        if (runs->given == runs->count) {
            runs->given = runs->count = 0;
            BG_TRY(runs->rest.len > 0 ? BERGY_OK
                                      : bg_buf_resize(&runs->rest, longest * width, err));
            BG_TRY(decode_run(runs, codecs, runs->rest.data, &runs->count, err));
        }
        made = BG_MIN(count, runs->count - runs->given);
        if (out != NULL) {
            memcpy(out, runs->rest.data + runs->given * width, made * width);
            out += made * width;
        }
        runs->given += made;
    }
done:
    return rc;
}

bergy_status orc_read_ints(struct orc_runs *runs, size_t count, struct bg_codecs *codecs,
                           int64_t *out, bergy_error *err)
{
    return read_values(runs, count, sizeof *out, codecs, (uint8_t *)out, err);
}

bergy_status orc_read_bytes(struct orc_runs *runs, size_t count, struct bg_codecs *codecs,
                            uint8_t *out, bergy_error *err)
{
    return read_values(runs, count, 1, codecs, out, err);
}

static uint64_t mirror_each_byte(uint64_t bits)
{
    bits = (bits & 0x0F0F0F0F0F0F0F0FU) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0FU);
    bits = (bits & 0x3333333333333333U) << 2 | (bits >> 2 & 0x3333333333333333U);
    return (bits & 0x5555555555555555U) << 1 | (bits >> 1 & 0x5555555555555555U);
}

bergy_status orc_read_bits(struct orc_runs *runs, size_t count, struct bg_codecs *codecs,
                           uint8_t out[ORC_BLOCK_BITMAP], bergy_error *err)
{
    uint8_t bytes[1 + ORC_BLOCK_BITMAP] = { runs->last_byte };
    size_t len = bg_bits_bytes(count - BG_MIN(count, runs->spare_bits));
    bergy_status rc;

    BG_TRY(orc_read_bytes(runs, len, codecs, bytes + 1, err));
    for (size_t i = 0; i < len; i += 8) {
        bg_store_u64(bytes + 1 + i, mirror_each_byte(bg_load_u64(bytes + 1 + i)));
    }
    memset(out, 0, ORC_BLOCK_BITMAP);
    bg_bits_copy(out, 0, bytes, 8 - runs->spare_bits, count);
    runs->last_byte = bytes[len];
    runs->spare_bits = runs->spare_bits + 8 * len - count;
done:
    return rc;
}

bergy_status orc_runs_skip(struct orc_runs *runs, uint64_t count, struct bg_codecs *codecs,
                           bergy_error *err)
{
    uint8_t bits[ORC_BLOCK_BITMAP];
    bergy_status rc = BERGY_OK;

    if (runs->coding >= ORC_UNSIGNED) {
        return read_values(runs, count, sizeof(int64_t), codecs, NULL, err);
    }
    if (runs->coding == ORC_BYTES) {
        return orc_read_bytes(runs, count, codecs, NULL, err);
    }
    for (; rc == BERGY_OK && count > 0; count -= BG_MIN(count, ORC_BLOCK)) {
        rc = orc_read_bits(runs, BG_MIN(count, ORC_BLOCK), codecs, bits, err);
    }
    return rc;
}

size_t orc_runs_position_count(const struct orc_runs *runs)
{
    return orc_stream_position_count(runs->stream.file) + (runs->coding != ORC_UNCODED) +
           (runs->coding == ORC_BITS);
}

/* The positions give where a run starts, how many of its values to pass, and then how many bits. */
bergy_status orc_runs_seek(struct orc_runs *runs, const uint64_t *positions,
                           struct bg_codecs *codecs, bergy_error *err)
{
    const uint64_t *within = positions + orc_stream_position_count(runs->stream.file);
    bergy_status rc;

    runs->given = runs->count = runs->spare_bits = 0;
    BG_TRY(orc_stream_seek(&runs->stream, positions, codecs, err));
    if (runs->coding == ORC_BITS) {
        BG_TRY(orc_read_bytes(runs, within[0], codecs, NULL, err));
        rc = orc_runs_skip(runs, within[1], codecs, err);
    } else if (runs->coding != ORC_UNCODED) {
        rc = orc_runs_skip(runs, within[0], codecs, err);
    }
done:
    return rc;
}
