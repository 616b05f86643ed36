/* A stream's bytes, inflated a chunk at a time (ORC spec, "Compression"). */
#ifndef BG_ORC_STREAM_H
#define BG_ORC_STREAM_H

#include "base/cursor.h"
#include "format/orc/file.h"
#include "format/window.h"

struct orc_stream {
    const struct orc_file *file;
    uint64_t start, end; /* In the file. */
    uint64_t next;       /* Where the first chunk starts that is not inflated yet. */
    size_t ahead_bytes;
    struct bg_window window;
    struct bg_buf plain;
    struct bg_cursor in; /* The unread part of `plain`, whose slack may be read too. */
    /* The chunk that was inflated last, and where in `plain` it begins. 0 if there is none. */
    uint64_t last_chunk;
    size_t last_start;
};

/* `siblings` is the number of streams that are read together, and so share the memory. */
void orc_stream_init(struct orc_stream *stream, const struct orc_file *file, uint64_t offset,
                     uint64_t len, size_t siblings);
void orc_stream_dispose(struct orc_stream *stream);

BG_NODISCARD bergy_status orc_stream_refill(struct orc_stream *stream, size_t len,
                                            struct bg_codecs *codecs, bergy_error *err);

/* Makes `in` hold at least `len` bytes, or all that are left. */
BG_NODISCARD BG_INLINE bergy_status orc_stream_need(struct orc_stream *stream, size_t len,
                                                    struct bg_codecs *codecs, bergy_error *err)
{
    return bg_cursor_left(&stream->in) >= len || stream->next == stream->end
               ? BERGY_OK
               : orc_stream_refill(stream, len, codecs, err);
}

static inline bergy_status orc_stream_ended(bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "a stream is damaged, or ends before its rows do");
}

/* Appends exactly `len` bytes to `out`, or passes over them if that is NULL. */
BG_NODISCARD bergy_status orc_stream_read(struct orc_stream *stream, uint64_t len,
                                          struct bg_codecs *codecs, struct bg_buf *out,
                                          bergy_error *err);

/* How many of a row index entry's positions orc_stream_seek takes. */
static inline size_t orc_stream_position_count(const struct orc_file *file)
{
    return file->codec == BG_CODEC_NONE ? 1 : 2;
}

BG_NODISCARD bergy_status orc_stream_seek(struct orc_stream *stream, const uint64_t *positions,
                                          struct bg_codecs *codecs, bergy_error *err);

/* Makes `in` all of a stream that holds one message of Protocol Buffers. `what` names it. */
BG_NODISCARD bergy_status orc_stream_message(struct orc_stream *stream, const char *what,
                                             struct bg_codecs *codecs, bergy_error *err);

/* The same for a range of the file, into the empty `out`. */
BG_NODISCARD bergy_status orc_read_message(const struct orc_file *file, uint64_t offset,
                                           uint64_t len, const char *what, struct bg_buf *out,
                                           bergy_error *err);

#endif
