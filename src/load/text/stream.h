/*
 * A file as text: inflated, without its byte-order mark, and turned into UTF-8 if the mark or the
 * caller names another encoding. Nothing is guessed: which encoding a file has cannot be known from
 * it.
 */
#ifndef BG_TEXT_STREAM_H
#define BG_TEXT_STREAM_H

#include <iconv.h>

#include "load/text/inflate.h"

/* How much of its start a file is judged by. */
#define BG_TEXT_HEAD_BYTES BG_MIB

struct bg_text_stream {
    struct bg_inflater inflater;
    const char *encoding; /* NULL if nothing named it. */
    size_t mark_len;
    bool has_decoder;
    iconv_t decoder;
    struct bg_buf undecoded;
    struct bg_buf ready; /* Text that is waiting to be read, from `position` on. */
    size_t position;
    bool was_fed;
    bool ended; /* Nothing follows `ready`. */
};

/* Borrows `input`. `encoding` may be NULL. Dispose of the stream even after a failure. */
BG_NODISCARD bergy_status bg_text_stream_init(struct bg_text_stream *stream, struct bg_input *input,
                                              const char *encoding, bergy_error *err);

/*
 * For a zeroed stream, which is given its bytes and has no file: takes all of `bytes`, unless they
 * are too few to tell the encoding, and appends their text to `out`.
 */
BG_NODISCARD bergy_status bg_text_stream_feed(struct bg_text_stream *stream, struct bg_buf *bytes,
                                              const char *encoding, bool is_end, struct bg_buf *out,
                                              bergy_error *err);

/* What is waiting. At first that is the file's head, or all of it if `ended`. */
BG_INLINE struct bg_str bg_text_stream_peek(const struct bg_text_stream *stream)
{
    return bg_str_from(bg_buf_view(&stream->ready), stream->position);
}

/* Appends `len` bytes to `out`, and fewer only at the end. */
BG_NODISCARD bergy_status bg_text_stream_read(struct bg_text_stream *stream, size_t len,
                                              struct bg_buf *out, bergy_error *err);

/* Fails, with `*stop` at the fault, unless what was read is valid. Any thread. */
BG_NODISCARD bergy_status bg_text_stream_check(const struct bg_text_stream *stream,
                                               struct bg_str text, size_t *stop, bergy_error *err);
void bg_text_stream_dispose(struct bg_text_stream *stream);

#endif
