/* The pages of one column chunk, read through a window of bounded size. */
#ifndef BG_PARQUET_READ_DECODE_PAGES_H
#define BG_PARQUET_READ_DECODE_PAGES_H

#include "encoding/compress.h"
#include "format/parquet/read/file.h"
#include "format/window.h"

struct pqr_page_header {
    uint64_t body_offset;
    int32_t type;
    int32_t size, stored_size;
    int32_t value_count; /* With nulls. */
    int32_t encoding, definition_encoding, repetition_encoding;
    int32_t definition_bytes, repetition_bytes; /* Of a version 2 page. */
    bool is_compressed, has_crc;
    int32_t crc;
    struct pqr_statistics statistics; /* Valid until the window moves. */
};

struct pqr_pages {
    const struct bg_parquet_file *file;
    enum bg_codec codec;
    uint64_t end;        /* Of the chunk. */
    uint64_t wanted_end; /* Nothing past this is read ahead. */
    size_t ahead_bytes;  /* How far a read of a page goes at least. */
    struct bg_window window;
};

/* `siblings` is the number of chunks that are read together, and so share the memory. */
BG_NODISCARD bergy_status pqr_pages_init(struct pqr_pages *pages,
                                         const struct bg_parquet_file *file,
                                         const struct pqr_chunk *chunk, size_t siblings,
                                         bergy_error *err);

BG_NODISCARD bergy_status pqr_pages_header(struct pqr_pages *pages, uint64_t offset,
                                           struct pqr_page_header *out, bergy_error *err);

/*
 * Checks and decompresses a page. `levels` are those that a version 2 page keeps apart. Both
 * results lie in the window or in `buffer`, and last until the next call.
 */
BG_NODISCARD bergy_status pqr_pages_body(struct pqr_pages *pages,
                                         const struct pqr_page_header *header,
                                         struct bg_codecs *codecs, struct bg_buf *buffer,
                                         struct bg_str *levels, struct bg_str *body,
                                         bergy_error *err);

#endif
