/* A file's bytes from start to end, inflated on the way if it is gzipped (RFC 1952). */
#ifndef BG_TEXT_INFLATE_H
#define BG_TEXT_INFLATE_H

#include "io/io.h"

/* Set `input`, which is borrowed, and zero the rest. */
struct bg_inflater {
    struct bg_input *input;
    uint64_t offset; /* How much of the file has been taken. */
    struct z_stream_s *gzip;
    struct bg_buf packed;
    bool in_member;
};

/* Appends `len` bytes to `out`, and fewer only at the end. */
BG_NODISCARD bergy_status bg_inflater_read(struct bg_inflater *inflater, size_t len,
                                           struct bg_buf *out, bergy_error *err);
void bg_inflater_dispose(struct bg_inflater *inflater);

#endif
