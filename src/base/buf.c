/* Growing and releasing buffers. */
#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"

static void free_data(struct bg_buf *buf)
{
    if (buf->capacity > 0) {
        bg_block_free(buf->data, buf->capacity + BG_BUF_SLACK);
    }
}

bool bg_buf_grow(struct bg_buf *buf, size_t extra)
{
    if (buf->failure != BERGY_OK) {
        return false;
    }
    if (extra > BG_BUF_MAX_BYTES || buf->len + extra > BG_BUF_MAX_BYTES) {
        buf->failure = BERGY_LIMIT;
        return false;
    }
    size_t doubled = BG_MAX(buf->capacity * 2, 64);
    size_t size = BG_MAX(buf->len + extra, doubled) + BG_BUF_SLACK;
    uint8_t *data = bg_block_alloc(&size);
    if (data == NULL) {
        buf->failure = BERGY_NO_MEMORY;
        return false;
    }
    bg_copy(data, buf->data, buf->len);
    free_data(buf);
    buf->data = data;
    buf->capacity = size - BG_BUF_SLACK;
    return true;
}

void bg_buf_append_repeated(struct bg_buf *buf, uint8_t byte, size_t count)
{
    void *to = bg_buf_extend(buf, count);
    if (to != NULL) {
        memset(to, byte, count);
    }
}

void bg_buf_printf(struct bg_buf *buf, const char *format, ...)
{
    /* The slack holds the NUL, and a second pass is needed only when the text does not fit. */
    for (size_t wanted = 0; bg_buf_reserve(buf, wanted);) {
        size_t room = buf->capacity - buf->len;
        va_list arguments;
        va_start(arguments, format);
        int len = vsnprintf((char *)buf->data + buf->len, room + 1, format, arguments);
        va_end(arguments);
        wanted = len < 0 ? SIZE_MAX : (size_t)len;
        if (wanted <= room) {
            buf->len += wanted;
            return;
        }
    }
}

const char *bg_buf_text(struct bg_buf *buf)
{
    if (!bg_buf_reserve(buf, 0)) {
        return "";
    }
    buf->data[buf->len] = '\0';
    return (const char *)buf->data;
}

bergy_status bg_buf_resize(struct bg_buf *buf, size_t len, bergy_error *err)
{
    if (!bg_buf_reserve(buf, len > buf->len ? len - buf->len : 0)) {
        return bg_buf_status(buf, err);
    }
    buf->len = len;
    return BERGY_OK;
}

bergy_status bg_buf_finish_text(struct bg_buf *buf, char **out, bergy_error *err)
{
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_buf_status(buf, err));
    *out = bg_alloc(buf->len + 1, 1);
    BG_TRY(bg_allocated(*out, err));
    bg_copy(*out, buf->data, buf->len);
done:
    bg_buf_dispose(buf);
    return rc;
}

void bg_buf_dispose(struct bg_buf *buf)
{
    free_data(buf);
    *buf = (struct bg_buf){ 0 };
}
