/* Reading a columnar file through windows: one for each column, of bounded size. */
#ifndef BG_FORMAT_WINDOW_H
#define BG_FORMAT_WINDOW_H

#include "io/io.h"

/* Appends the range to `out`. `tail` is the file's last bytes, which are not read again. */
BG_NODISCARD bergy_status bg_read_range(struct bg_input *input, struct bg_str tail, uint64_t offset,
                                        uint64_t len, struct bg_buf *out, bergy_error *err);

/* Puts the file's name before a message that lacks it, and returns `status`. */
bergy_status bg_blame_stored(const struct bg_input *input, bergy_status status, bergy_error *err);

/* How far each of so many windows on an object store may read ahead. */
size_t bg_remote_ahead_bytes(size_t windows);

/* The bytes of a file that a reader has at hand. Set the first two, and dispose of `bytes`. */
struct bg_window {
    struct bg_input *input;
    struct bg_str tail;
    struct bg_buf bytes;
    uint64_t offset;
    uint64_t bytes_read; /* In all its life. */
};

/* What the window holds from `offset` on. */
static inline struct bg_str bg_window_from(const struct bg_window *window, uint64_t offset)
{
    bool inside = offset >= window->offset && offset - window->offset < window->bytes.len;
    return inside ? bg_str_from(bg_buf_view(&window->bytes), offset - window->offset)
                  : bg_str_of(NULL, 0);
}

/* Makes the window hold `len` bytes from `offset`, and `hoped` of them if it has to read. */
BG_NODISCARD bergy_status bg_window_fetch(struct bg_window *window, uint64_t offset, size_t len,
                                          size_t hoped, bergy_error *err);

/* A range that a window's reader is going to need. */
struct bg_wanted_range {
    uint64_t start, end;
    struct bg_window *window;
};

/*
 * For an object store: fills the empty windows of small neighbouring spans, with one request for
 * several. `spans` is an array of struct bg_wanted_range of one file, and is disposed of.
 */
BG_NODISCARD bergy_status bg_coalesce_reads(struct bg_buf *spans, bergy_error *err);

#endif
