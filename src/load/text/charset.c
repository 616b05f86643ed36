#include "load/text/charset.h"

#include "base/utf8.h"

/* Western words have few accents in a row, and words of other scripts have nothing else. */
#define MAX_ACCENT_RUN 3

/* The bytes 0x80 to 0x9F; 0 where none is assigned. The rest equal their code points. */
static const uint16_t windows_1252[32] = {
    0x20AC, 0,      0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0,      0x017D, 0,      0,      0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0,      0x017E, 0x0178,
};

static uint32_t code_point_of(uint8_t byte)
{
    return byte >= 0x80 && byte < 0xA0 ? windows_1252[byte - 0x80] : byte;
}

static size_t ascii_prefix(struct bg_str text)
{
    size_t i = 0;
    for (; i + 32 <= text.len; i += 32) {
        const uint8_t *p = text.data + i;
        uint64_t bits =
            bg_load_u64(p) | bg_load_u64(p + 8) | bg_load_u64(p + 16) | bg_load_u64(p + 24);
        if ((bits & UINT64_C(0x8080808080808080)) != 0) {
            break;
        }
    }
    while (i < text.len && text.data[i] < 0x80) {
        i++;
    }
    return i;
}

static bool looks_western(struct bg_str text)
{
    size_t run = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.data[i];
        uint32_t unused;
        if (byte < 0x80) {
            run = 0;
            continue;
        }
        run += i == 0 || byte != text.data[i - 1];
        if (run > MAX_ACCENT_RUN || code_point_of(byte) == 0 ||
            bg_utf8_decode(bg_str_from(text, i), &unused) > 0) {
            return false;
        }
    }
    return true;
}

static bergy_status transcode(struct bg_buf *text, bergy_error *err)
{
    struct bg_buf out = { 0 };
    struct bg_str rest = bg_buf_view(text);
    while (rest.len > 0) {
        size_t plain = ascii_prefix(rest);
        bg_buf_append(&out, rest.data, plain);
        if (plain < rest.len) {
            uint8_t bytes[4];
            size_t len = bg_utf8_encode(code_point_of(rest.data[plain++]), bytes);
            bg_buf_append(&out, bytes, len);
        }
        rest = bg_str_from(rest, plain);
    }
    bergy_status rc = bg_buf_status(&out, err);
    bg_buf_dispose(rc == BERGY_OK ? text : &out);
    if (rc == BERGY_OK) {
        *text = out;
    }
    return rc;
}

bergy_status bg_charset_mend(struct bg_buf *text, bool may_guess, struct bg_charset_finding *out,
                             bergy_error *err)
{
    *out = (struct bg_charset_finding){ BG_CHARSET_ASCII, ascii_prefix(bg_buf_view(text)) };
    struct bg_str rest = bg_str_from(bg_buf_view(text), out->offset);
    if (rest.len == 0) {
        return BERGY_OK;
    }
    size_t valid = bg_utf8_valid_prefix(rest);
    if (valid == rest.len) {
        out->charset = BG_CHARSET_UTF8;
        return BERGY_OK;
    }
    if (may_guess && looks_western(rest)) {
        out->charset = BG_CHARSET_WINDOWS_1252;
        return transcode(text, err);
    }
    out->offset += valid;
    if (!may_guess) {
        return bg_fail(err, BERGY_INVALID,
                       "the text is not valid in the encoding that its start or --encoding gives");
    }
    return bg_fail(err, BERGY_INVALID,
                   "the byte 0x%02X is not UTF-8, and the file does not look like Windows-1252: "
                   "name its encoding with --encoding",
                   rest.data[valid]);
}

bergy_status bg_charset_agree(enum bg_charset *file, enum bg_charset piece, bergy_error *err)
{
    if (piece == BG_CHARSET_ASCII) {
        return BERGY_OK;
    }
    if (*file != BG_CHARSET_ASCII && *file != piece) {
        return bg_fail(
            err, BERGY_INVALID,
            "some of the file is UTF-8 and some is not: name its encoding with --encoding");
    }
    *file = piece;
    return BERGY_OK;
}
