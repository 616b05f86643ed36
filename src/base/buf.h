/*
 * The one growing buffer: for bytes, text and arrays of structs.
 *
 * A zeroed buffer is empty. Failure is sticky: once growth fails, appends do nothing, so a writer
 * can append freely and call bg_buf_status() once before it uses the result. A buffer that owns
 * its bytes has BG_BUF_SLACK more after its capacity, which kernels may read and scribble on.
 * One with `data` but no capacity borrows them, has no slack, and copies them when it grows.
 */
#ifndef BG_BUF_H
#define BG_BUF_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/str.h"

#define BG_BUF_SLACK 64
#define BG_BUF_MAX_BYTES (16 * BG_GIB)

struct bg_buf {
    uint8_t *data;
    size_t len;
    size_t capacity;
    bergy_status failure;
};

/* The buffer as an array of `type`, and how many it holds. */
#define BG_BUF_ITEMS(buf, type) ((type *)(buf)->data)
#define BG_BUF_COUNT(buf, type) ((buf)->len / sizeof(type))

/* Ensures room for `extra` more bytes; use bg_buf_reserve. */
bool bg_buf_grow(struct bg_buf *buf, size_t extra);

/* Makes room for `extra` bytes after `len`. On success `data` is owned and not NULL. */
BG_NODISCARD BG_INLINE bool bg_buf_reserve(struct bg_buf *buf, size_t extra)
{
    bool fits = buf->capacity > 0 && extra <= buf->capacity - buf->len && buf->failure == BERGY_OK;
    return fits || bg_buf_grow(buf, extra);
}

/* Adds `len` bytes for the caller to fill and returns them, or NULL on failure. */
BG_NODISCARD BG_INLINE void *bg_buf_extend(struct bg_buf *buf, size_t len)
{
    if (!bg_buf_reserve(buf, len)) {
        return NULL;
    }
    buf->len += len;
    return buf->data + buf->len - len;
}

BG_INLINE void bg_buf_append(struct bg_buf *buf, const void *data, size_t len)
{
    void *to = bg_buf_extend(buf, len);
    if (to != NULL) {
        bg_copy(to, data, len);
    }
}

BG_INLINE void bg_buf_append_byte(struct bg_buf *buf, uint8_t byte)
{
    bg_buf_append(buf, &byte, 1);
}

BG_INLINE void bg_buf_append_str(struct bg_buf *buf, struct bg_str str)
{
    bg_buf_append(buf, str.data, str.len);
}

BG_INLINE void bg_buf_append_text(struct bg_buf *buf, const char *text)
{
    bg_buf_append(buf, text, strlen(text));
}

/* Unsigned LEB128, as Avro, Thrift and Parquet use it. */
BG_INLINE void bg_buf_append_varint(struct bg_buf *buf, uint64_t value)
{
    if (!bg_buf_reserve(buf, 10)) {
        return;
    }
    for (; value >= 0x80; value >>= 7) {
        buf->data[buf->len++] = (uint8_t)(value | 0x80);
    }
    buf->data[buf->len++] = (uint8_t)value;
}

BG_INLINE void bg_buf_append_zigzag(struct bg_buf *buf, int64_t value)
{
    bg_buf_append_varint(buf, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

void bg_buf_append_repeated(struct bg_buf *buf, uint8_t byte, size_t count);

/* Not for floating point, which follows the locale: see base/number.h. */
void bg_buf_printf(struct bg_buf *buf, const char *format, ...) BG_PRINTF(2, 3);

BG_INLINE struct bg_str bg_buf_view(const struct bg_buf *buf)
{
    return bg_str_of(buf->data, buf->len);
}

BG_INLINE struct bg_buf bg_buf_borrow(const void *data, size_t len)
{
    return (struct bg_buf){ .data = (uint8_t *)data, .len = len };
}

/* Returns the contents with a NUL after them, valid until the next change; "" after a failure. */
const char *bg_buf_text(struct bg_buf *buf);

/* BERGY_OK, or the reason why the buffer stopped growing. */
BG_NODISCARD static inline bergy_status bg_buf_status(const struct bg_buf *buf, bergy_error *err)
{
    if (buf->failure == BERGY_LIMIT) {
        return bg_fail(err, BERGY_LIMIT, "one buffer would pass the limit of 16 GiB");
    }
    return buf->failure == BERGY_OK ? BERGY_OK : bg_no_memory(err);
}

/* Sets the length, keeping the bytes that were there and leaving new ones unset. */
BG_NODISCARD bergy_status bg_buf_resize(struct bg_buf *buf, size_t len, bergy_error *err);

/* Disposes of the buffer and gives its text to a caller of the public API, for bergy_free(). */
BG_NODISCARD bergy_status bg_buf_finish_text(struct bg_buf *buf, char **out, bergy_error *err);

void bg_buf_dispose(struct bg_buf *buf);

/* Disposes of a scratch buffer that helped to fill `out`, which fails if the scratch did. */
static inline void bg_buf_dispose_into(struct bg_buf *scratch, struct bg_buf *out)
{
    out->failure = out->failure != BERGY_OK ? out->failure : scratch->failure;
    bg_buf_dispose(scratch);
}

#endif
