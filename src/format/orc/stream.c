/* Chunks are inflated behind the unread bytes, so that a run never straddles two buffers. */
#include "format/orc/stream.h"

#include "encoding/protobuf.h"

#define HEADER_BYTES 3
#define LOCAL_AHEAD_BYTES (64 * BG_KIB)
#define MAX_MESSAGE_BYTES (128 * BG_MIB)

void orc_stream_init(struct orc_stream *stream, const struct orc_file *file, uint64_t offset,
                     uint64_t len, size_t siblings)
{
    bool is_remote = bg_input_is_remote(file->input);
    *stream = (struct orc_stream){
        .file = file,
        .start = offset,
        .end = offset + len,
        .next = offset,
        .ahead_bytes = is_remote ? bg_remote_ahead_bytes(siblings) : LOCAL_AHEAD_BYTES,
        .window = { .input = file->input, .tail = bg_buf_view(&file->tail) },
        .in = bg_cursor_of(bg_str_of(NULL, 0)),
    };
}

void orc_stream_dispose(struct orc_stream *stream)
{
    bg_buf_dispose(&stream->window.bytes);
    bg_buf_dispose(&stream->plain);
}

/* Takes the next `len` bytes as they are stored. The header after them comes in the same read. */
static bergy_status take_stored(struct orc_stream *stream, size_t len, struct bg_str *out,
                                bergy_error *err)
{
    uint64_t left = stream->end - stream->next;
    size_t hoped = BG_MIN(BG_MAX(len + HEADER_BYTES, stream->ahead_bytes), left);
    bergy_status rc;

    BG_TRY(len <= left ? BERGY_OK : orc_stream_ended(err));
    BG_TRY(bg_window_fetch(&stream->window, stream->next, len, hoped, err));
    *out = bg_str_of(bg_window_from(&stream->window, stream->next).data, len);
    stream->next += len;
done:
    return rc;
}

static bergy_status inflate(struct orc_stream *stream, struct bg_str stored,
                            struct bg_codecs *codecs, bergy_error *err)
{
    const struct orc_file *file = stream->file;
    /* These two cannot tell too little room from damage. */
    bool needs_room = file->codec == BG_CODEC_LZ4_RAW || file->codec == BG_CODEC_BROTLI;

    if (needs_room && !bg_buf_reserve(&stream->plain, file->chunk_bytes)) {
        return bg_buf_status(&stream->plain, err);
    }
    bergy_status rc =
        bg_decompress(codecs, file->codec, stored, file->chunk_bytes, &stream->plain, err);
    return bg_error_recast(err, rc, BERGY_LIMIT, BERGY_CORRUPT);
}

static bergy_status add_chunk(struct orc_stream *stream, struct bg_codecs *codecs, bergy_error *err)
{
    size_t len = BG_MIN(stream->end - stream->next, LOCAL_AHEAD_BYTES);
    bool is_original = true;
    struct bg_str stored = { 0 };
    bergy_status rc;

    if (stream->file->codec != BG_CODEC_NONE) {
        stream->last_chunk = stream->next;
        stream->last_start = stream->plain.len;
        BG_TRY(take_stored(stream, HEADER_BYTES, &stored, err));
        struct bg_cursor in = bg_cursor_of(stored);
        uint64_t header = bg_cursor_uint(&in, HEADER_BYTES);
        len = header >> 1;
        is_original = (header & 1) != 0 || len == 0;
    }
    BG_TRY(take_stored(stream, len, &stored, err));
    if (is_original) {
        bg_buf_append_str(&stream->plain, stored);
        rc = bg_buf_status(&stream->plain, err);
    } else {
        rc = inflate(stream, stored, codecs, err);
    }
done:
    return rc;
}

bergy_status orc_stream_refill(struct orc_stream *stream, size_t len, struct bg_codecs *codecs,
                               bergy_error *err)
{
    struct bg_str unread = bg_cursor_rest(&stream->in);
    bergy_status rc = BERGY_OK;

    if (unread.len > 0) {
        memmove(stream->plain.data, unread.data, unread.len);
    }
    stream->plain.len = unread.len;
    while (rc == BERGY_OK && stream->plain.len < len && stream->next < stream->end) {
        rc = add_chunk(stream, codecs, err);
    }
    stream->in = bg_cursor_of(bg_buf_view(&stream->plain));
    return rc;
}

bergy_status orc_stream_read(struct orc_stream *stream, uint64_t len, struct bg_codecs *codecs,
                             struct bg_buf *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (len > 0) {
        BG_TRY(orc_stream_need(stream, 1, codecs, err));
        struct bg_str some = bg_cursor_take(&stream->in, BG_MIN(len, bg_cursor_left(&stream->in)));
        BG_TRY(some.len > 0 ? BERGY_OK : orc_stream_ended(err));
        if (out != NULL) {
            bg_buf_append_str(out, some);
            BG_TRY(bg_buf_status(out, err));
        }
        len -= some.len;
    }
done:
    return rc;
}

bergy_status orc_stream_seek(struct orc_stream *stream, const uint64_t *positions,
                             struct bg_codecs *codecs, bergy_error *err)
{
    bool has_chunks = stream->file->codec != BG_CODEC_NONE;

    if (positions[0] > stream->end - stream->start) {
        return bg_fail(err, BERGY_CORRUPT, "its row index points outside a stream");
    }
    /* One chunk may hold many row groups, and is not inflated again for each. */
    if (has_chunks && stream->start + positions[0] == stream->last_chunk) {
        stream->in = bg_cursor_of(bg_str_from(bg_buf_view(&stream->plain), stream->last_start));
    } else {
        stream->next = stream->start + positions[0];
        stream->in = bg_cursor_of(bg_str_of(NULL, 0));
        stream->last_chunk = 0;
    }
    return has_chunks ? orc_stream_read(stream, positions[1], codecs, NULL, err) : BERGY_OK;
}

bergy_status orc_stream_message(struct orc_stream *stream, const char *what,
                                struct bg_codecs *codecs, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(orc_stream_need(stream, MAX_MESSAGE_BYTES + 1, codecs, err));
    if (bg_cursor_left(&stream->in) > MAX_MESSAGE_BYTES) {
        rc = bg_fail(err, BERGY_LIMIT, "the %s passes the limit of 128 MiB", what);
    } else if (!bg_proto_is_whole(bg_cursor_rest(&stream->in))) {
        rc = bg_fail(err, BERGY_CORRUPT, "the %s is damaged", what);
    }
done:
    return rc;
}

bergy_status orc_read_message(const struct orc_file *file, uint64_t offset, uint64_t len,
                              const char *what, struct bg_buf *out, bergy_error *err)
{
    struct bg_codecs codecs = { 0 };
    struct orc_stream stream;

    orc_stream_init(&stream, file, offset, len, 1);
    bergy_status rc = orc_stream_message(&stream, what, &codecs, err);
    *out = stream.plain;
    bg_buf_dispose(&stream.window.bytes);
    bg_codecs_dispose(&codecs);
    return rc;
}
