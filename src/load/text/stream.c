/* Decoding a file's bytes to UTF-8 as they are read. */
#include "load/text/stream.h"

#include <errno.h>

#include "base/hint.h"
#include "base/utf8.h"

/* No encoding takes more bytes of UTF-8 for one of its own. */
#define MAX_GROWTH 4

/* Never valid in UTF-8. It stands for what cannot be decoded, so that the error gets a line. */
#define UNDECODABLE 0xFF

static const struct {
    const char *bytes;
    size_t len;
    const char *encoding;
} byte_order_marks[] = {
    { "\xEF\xBB\xBF", 3, "UTF-8" },    { "\xFF\xFE\0\0", 4, "UTF-32LE" },
    { "\0\0\xFE\xFF", 4, "UTF-32BE" }, { "\xFF\xFE", 2, "UTF-16LE" },
    { "\xFE\xFF", 2, "UTF-16BE" },
};

/*
 * A byte-order mark outranks the option `encoding`, which may be meant for other files of the load.
 */
static const char *find_encoding(struct bg_str head, const char *given, size_t *mark_len)
{
    for (size_t i = 0; i < BG_COUNT(byte_order_marks); i++) {
        if (bg_str_starts_with(head,
                               bg_str_of(byte_order_marks[i].bytes, byte_order_marks[i].len))) {
            *mark_len = byte_order_marks[i].len;
            return byte_order_marks[i].encoding;
        }
    }
    return given != NULL && bg_str_is_fold(bg_str_c(given), "latin-1") ? "ISO-8859-1" : given;
}

/* Replaces `ready` by the text of `undecoded`, which keeps a character that is not yet whole. */
static bergy_status decode(struct bg_text_stream *stream, size_t skip, bergy_error *err)
{
    size_t left = stream->undecoded.len - skip;
    size_t capacity = (left + 1) * MAX_GROWTH;
    stream->ready.len = stream->position = 0;
    if (!bg_buf_reserve(&stream->ready, capacity + 1)) {
        return bg_buf_status(&stream->ready, err);
    }
    char *from = left > 0 ? (char *)stream->undecoded.data + skip : NULL;
    char *to = (char *)stream->ready.data;
    size_t room = capacity;
    bool failed = left > 0 && iconv(stream->decoder, &from, &left, &to, &room) == (size_t)-1;
    /* Some decoders hold a letter back, in case a combining mark follows. */
    if (!failed && stream->ended) {
        failed = iconv(stream->decoder, NULL, NULL, &to, &room) == (size_t)-1;
    }
    stream->ready.len = capacity - room;
    if (failed && (errno != EINVAL || stream->ended)) {
        bg_buf_append_byte(&stream->ready, UNDECODABLE);
        stream->ended = true;
    }
    if (left > 0) {
        memmove(stream->undecoded.data, from, left);
    }
    stream->undecoded.len = left;
    return BERGY_OK;
}

static bergy_status read_bytes(struct bg_text_stream *stream, size_t len, struct bg_buf *out,
                               bergy_error *err)
{
    size_t before = out->len;
    bergy_status rc = bg_inflater_read(&stream->inflater, len, out, err);
    stream->ended = out->len - before < len;
    return rc;
}

/* Once `ready` holds the first bytes. */
static bergy_status start_decoding(struct bg_text_stream *stream, const char *encoding,
                                   bergy_error *err)
{
    encoding = find_encoding(bg_buf_view(&stream->ready), encoding, &stream->mark_len);
    stream->position = stream->mark_len;
    stream->encoding = encoding;
    if (encoding == NULL || bg_str_is_fold(bg_str_c(encoding), "utf-8")) {
        return BERGY_OK;
    }
    /* A suffix such as //IGNORE would have iconv drop characters. */
    if (strchr(encoding, '/') == NULL && encoding[0] != '\0') {
        stream->decoder = iconv_open("UTF-8", encoding);
        stream->has_decoder = (intptr_t)stream->decoder != -1;
    }
    if (!stream->has_decoder) {
        return bg_fail(err, BERGY_INVALID,
                       "the encoding \"%s\" is not known: %s takes names such as utf-8, utf-16le, "
                       "windows-1252 and shift_jis",
                       encoding, bg_hint(BG_HINT_ENCODING).text);
    }
    stream->undecoded = stream->ready;
    stream->ready = (struct bg_buf){ 0 };
    return decode(stream, stream->position, err);
}

bergy_status bg_text_stream_init(struct bg_text_stream *stream, struct bg_input *input,
                                 const char *encoding, bergy_error *err)
{
    *stream = (struct bg_text_stream){ .inflater.input = input };
    bergy_status rc = read_bytes(stream, BG_TEXT_HEAD_BYTES, &stream->ready, err);
    return rc == BERGY_OK ? start_decoding(stream, encoding, err) : rc;
}

static bool may_become_mark(struct bg_str start)
{
    bool found = false;
    for (size_t i = 0; i < BG_COUNT(byte_order_marks); i++) {
        struct bg_str mark = bg_str_of(byte_order_marks[i].bytes, byte_order_marks[i].len);
        found |= start.len < mark.len && bg_str_starts_with(mark, start);
    }
    return found;
}

bergy_status bg_text_stream_feed(struct bg_text_stream *stream, struct bg_buf *bytes,
                                 const char *encoding, bool is_end, struct bg_buf *out,
                                 bergy_error *err)
{
    struct bg_buf *into = stream->has_decoder ? &stream->undecoded : &stream->ready;
    bergy_status rc;

    if (!stream->was_fed && !is_end && may_become_mark(bg_buf_view(bytes))) {
        return BERGY_OK;
    }
    stream->ready.len = stream->position = 0;
    stream->ended |= is_end;
    bg_buf_append_str(into, bg_buf_view(bytes));
    bytes->len = 0;
    BG_TRY(bg_buf_status(into, err));
    if (!bg_buf_reserve(&stream->ready, 0) || stream->ready.data == NULL) {
        return bg_no_memory(err);
    }
    if (!stream->was_fed) {
        stream->was_fed = true;
        BG_TRY(start_decoding(stream, encoding, err));
    } else if (stream->has_decoder) {
        BG_TRY(decode(stream, 0, err));
    }
    bg_buf_append_str(out, bg_text_stream_peek(stream));
    rc = bg_buf_status(out, err);
done:
    return rc;
}

bergy_status bg_text_stream_read(struct bg_text_stream *stream, size_t len, struct bg_buf *out,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (;;) {
        struct bg_str waiting = bg_text_stream_peek(stream);
        size_t count = waiting.data != NULL ? BG_MIN(len, waiting.len) : 0;
        bg_buf_append_str(out, bg_str_of(waiting.data, count));
        BG_TRY(bg_buf_status(out, err));
        stream->position += count;
        len -= count;
        if (len == 0 || stream->ended) {
            break;
        }
        if (!stream->has_decoder) {
            return read_bytes(stream, len, out, err);
        }
        BG_TRY(read_bytes(stream, BG_TEXT_HEAD_BYTES, &stream->undecoded, err));
        BG_TRY(decode(stream, 0, err));
    }
done:
    return rc;
}

bergy_status bg_text_stream_check(const struct bg_text_stream *stream, struct bg_str text,
                                  size_t *stop, bergy_error *err)
{
    *stop = bg_utf8_valid_prefix(text);
    if (*stop == text.len) {
        return BERGY_OK;
    }
    if (stream->encoding != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "the text is not valid in %s, which its start or %s gives", stream->encoding,
                       bg_hint(BG_HINT_ENCODING).text);
    }
    return bg_fail(err, BERGY_INVALID,
                   "the byte 0x%02X is not UTF-8: name the file's encoding, as %s does for what "
                   "Excel saves in western Europe and the Americas",
                   text.data[*stop], bg_hint_text(BG_HINT_ENCODING, "windows-1252").text);
}

void bg_text_stream_dispose(struct bg_text_stream *stream)
{
    if (stream->has_decoder) {
        iconv_close(stream->decoder);
    }
    bg_inflater_dispose(&stream->inflater);
    bg_buf_dispose(&stream->undecoded);
    bg_buf_dispose(&stream->ready);
    *stream = (struct bg_text_stream){ 0 };
}
