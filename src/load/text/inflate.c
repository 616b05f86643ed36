#include "load/text/inflate.h"

#include <zlib.h>

#include "base/alloc.h"
#include "encoding/compress.h"

#define PACKED_BYTES (256 * BG_KIB)
#define GZIP_WINDOW (16 + MAX_WBITS)

static void *zlib_alloc(void *context, unsigned count, unsigned size)
{
    (void)context;
    return bg_alloc(count, size);
}

static void zlib_free(void *context, void *memory)
{
    (void)context;
    bg_free(memory);
}

static bergy_status take(struct bg_inflater *inflater, size_t len, struct bg_buf *out,
                         bergy_error *err)
{
    uint64_t offset = inflater->offset;
    uint64_t count = BG_MIN(len, bg_input_size(inflater->input) - offset);
    inflater->offset += count;
    return count > 0 ? bg_input_read_into(inflater->input, offset, count, out, err) : BERGY_OK;
}

static bergy_status start(struct bg_inflater *inflater, bergy_error *err)
{
    uint8_t magic[2];
    if (bg_input_size(inflater->input) < sizeof magic) {
        return BERGY_OK;
    }
    bergy_status rc = bg_input_read(inflater->input, 0, magic, sizeof magic, err);
    if (rc != BERGY_OK || !bg_is_gzip(bg_str_of(magic, sizeof magic))) {
        return rc;
    }
    inflater->gzip = BG_NEW(z_stream);
    if (inflater->gzip == NULL) {
        return bg_no_memory(err);
    }
    inflater->gzip->zalloc = zlib_alloc;
    inflater->gzip->zfree = zlib_free;
    return inflateInit2(inflater->gzip, GZIP_WINDOW) == Z_OK ? BERGY_OK : bg_no_memory(err);
}

static bergy_status damaged(const struct bg_inflater *inflater, const char *why, bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "%s: the gzip data is damaged (%s)",
                   bg_input_location(inflater->input), why != NULL ? why : "cause unknown");
}

static bergy_status fill_output(struct bg_inflater *inflater, bergy_error *err)
{
    z_stream *gzip = inflater->gzip;
    while (gzip->avail_out > 0) {
        if (gzip->avail_in == 0) {
            inflater->packed.len = 0;
            bergy_status rc = take(inflater, PACKED_BYTES, &inflater->packed, err);
            if (rc != BERGY_OK) {
                return rc;
            }
            if (inflater->packed.len == 0) {
                return inflater->in_member ? damaged(inflater, "it is cut short", err) : BERGY_OK;
            }
            gzip->next_in = inflater->packed.data;
            gzip->avail_in = (uInt)inflater->packed.len;
        }
        int result = inflate(gzip, Z_NO_FLUSH);
        inflater->in_member = result != Z_STREAM_END;
        if (result == Z_STREAM_END) {
            result = inflateReset(gzip);
        }
        if (result != Z_OK) {
            return result == Z_MEM_ERROR ? bg_no_memory(err) : damaged(inflater, gzip->msg, err);
        }
    }
    return BERGY_OK;
}

bergy_status bg_inflater_read(struct bg_inflater *inflater, size_t len, struct bg_buf *out,
                              bergy_error *err)
{
    bergy_status rc =
        inflater->offset == 0 && inflater->gzip == NULL ? start(inflater, err) : BERGY_OK;
    if (rc != BERGY_OK) {
        return rc;
    }
    if (inflater->gzip == NULL) {
        return take(inflater, len, out, err);
    }
    if (!bg_buf_reserve(out, len)) {
        return bg_buf_status(out, err);
    }
    inflater->gzip->next_out = out->data + out->len;
    inflater->gzip->avail_out = (uInt)len;
    rc = fill_output(inflater, err);
    out->len += len - inflater->gzip->avail_out;
    return rc;
}

void bg_inflater_dispose(struct bg_inflater *inflater)
{
    if (inflater->gzip != NULL) {
        inflateEnd(inflater->gzip);
        bg_free(inflater->gzip);
    }
    bg_buf_dispose(&inflater->packed);
    *inflater = (struct bg_inflater){ 0 };
}
