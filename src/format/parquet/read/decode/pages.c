/* Page headers, checksums and decompression. */
#include "format/parquet/read/decode/pages.h"

#include "encoding/thrift_read.h"
#include "format/parquet/seal.h"

#define HEADER_GUESS_BYTES BG_KIB
#define MAX_HEADER_BYTES (64 * BG_MIB)
#define LOCAL_AHEAD_BYTES (16 * BG_KIB)
/* Before 1.2.9, parquet-mr left the dictionary's header out of a chunk's size. */
#define UNCOUNTED_BYTES 100

bergy_status pqr_pages_init(struct pqr_pages *pages, const struct bg_parquet_file *file,
                            const struct pqr_chunk *chunk, size_t siblings, bergy_error *err)
{
    static const enum bg_codec codecs[] = {
        [PQ_UNCOMPRESSED] = BG_CODEC_NONE, [PQ_SNAPPY] = BG_CODEC_SNAPPY,
        [PQ_GZIP] = BG_CODEC_GZIP,         [PQ_BROTLI] = BG_CODEC_BROTLI,
        [PQ_LZ4] = BG_CODEC_LZ4_HADOOP,    [PQ_ZSTD] = BG_CODEC_ZSTD,
        [PQ_LZ4_RAW] = BG_CODEC_LZ4_RAW
    };

    if (chunk->codec == PQ_LZO) {
        return bg_fail(err, BERGY_UNSUPPORTED, "LZO compression is not supported");
    }
    if ((size_t)chunk->codec >= BG_COUNT(codecs)) {
        return bg_fail(err, BERGY_UNSUPPORTED, "compression codec %d is not known", chunk->codec);
    }
    pages->file = file;
    pages->window = (struct bg_window){ .input = file->input, .tail = bg_buf_view(&file->tail) };
    pages->codec = codecs[chunk->codec];
    pages->end = pages->wanted_end = (uint64_t)(chunk->pages.offset + chunk->pages.length);
    pages->ahead_bytes = file->is_remote ? bg_remote_ahead_bytes(siblings) : LOCAL_AHEAD_BYTES;
    return BERGY_OK;
}

static uint64_t hard_end(const struct pqr_pages *pages)
{
    return BG_MIN(pages->end + UNCOUNTED_BYTES, pages->file->size);
}

/* Makes the window hold `len` bytes from `offset`, and `hoped` of them if those are wanted. */
static bergy_status fetch(struct pqr_pages *pages, uint64_t offset, size_t len, size_t hoped,
                          bergy_error *err)
{
    size_t wanted = offset < pages->wanted_end ? pages->wanted_end - offset : 0;
    return bg_window_fetch(&pages->window, offset, len, BG_MIN(hoped, wanted), err);
}

/* Reads the fields of the header of one type of page, whose field id in PageHeader is `part`. */
static void parse_part(struct bg_cursor *in, int32_t part, struct pqr_page_header *out)
{
    int32_t *const first[] = { NULL,
                               &out->value_count,
                               &out->encoding,
                               &out->definition_encoding,
                               &out->repetition_encoding,
                               NULL,
                               NULL };
    int32_t *const second[] = { NULL,
                                &out->value_count,
                                NULL,
                                NULL,
                                &out->encoding,
                                &out->definition_bytes,
                                &out->repetition_bytes };
    int32_t *const *numbers = part == 8 ? second : first;

    for (struct bg_thrift_field field = { 0 }; bg_thrift_next(in, &field);) {
        if ((size_t)field.id < BG_COUNT(first) && numbers[field.id] != NULL) {
            *numbers[field.id] = bg_thrift_i32(in, field, -1);
        } else if (part == 8 && field.id == 7) {
            out->is_compressed = bg_thrift_bool(in, field, true);
        } else if (field.id != part) { /* Statistics are field 5 of part 5, and 8 of part 8. */
            bg_thrift_skip(in, field);
        } else if (bg_thrift_enter(in, field)) {
            pqr_parse_statistics(in, &out->statistics);
        }
    }
}

static void parse_header(struct bg_cursor *in, struct pqr_page_header *out)
{
    int32_t *const numbers[] = { &out->type, &out->size, &out->stored_size, &out->crc };

    *out = (struct pqr_page_header){ .type = -1,
                                     .size = -1,
                                     .stored_size = -1,
                                     .value_count = -1,
                                     .is_compressed = true,
                                     .statistics = PQ_NO_STATISTICS };
    for (struct bg_thrift_field field = { 0 }; bg_thrift_next(in, &field);) {
        if (field.id >= 1 && field.id <= 4) {
            *numbers[field.id - 1] = bg_thrift_i32(in, field, -1);
            out->has_crc |= field.id == 4;
        } else if (field.id != 5 && field.id != 7 && field.id != 8) {
            bg_thrift_skip(in, field);
        } else if (bg_thrift_enter(in, field)) {
            parse_part(in, field.id, out);
        }
    }
}

static bool is_sound(const struct pqr_pages *pages, const struct pqr_page_header *header)
{
    int64_t level_bytes = (int64_t)header->definition_bytes + header->repetition_bytes;
    bool has_values = header->type == PQ_DATA_PAGE || header->type == PQ_DATA_PAGE_V2 ||
                      header->type == PQ_DICTIONARY_PAGE;
    return header->type >= 0 && (!has_values || header->value_count >= 0) &&
           header->definition_bytes >= 0 && header->repetition_bytes >= 0 &&
           (level_bytes == 0 || header->type == PQ_DATA_PAGE_V2) && level_bytes <= header->size &&
           level_bytes <= header->stored_size &&
           header->body_offset + (uint64_t)header->stored_size <= hard_end(pages);
}

bergy_status pqr_pages_header(struct pqr_pages *pages, uint64_t offset, struct pqr_page_header *out,
                              bergy_error *err)
{
    size_t most = offset < hard_end(pages) ? BG_MIN(hard_end(pages) - offset, MAX_HEADER_BYTES) : 0;
    /* On a disk the page may well be skipped, so only a request is worth filling up. */
    size_t hoped = pages->file->is_remote ? pages->ahead_bytes : HEADER_GUESS_BYTES;
    bergy_status rc;

    if (most == 0) {
        return bg_fail(err, BERGY_CORRUPT, "its pages end before its rows do");
    }
    /* A header has no stated length: try what is at hand, and then more and more. */
    for (size_t len = 1;;) {
        BG_TRY(fetch(pages, offset, len, hoped, err));
        struct bg_str bytes = bg_window_from(&pages->window, offset);
        struct bg_cursor in = bg_cursor_of(bytes);
        parse_header(&in, out);
        out->body_offset = offset + (size_t)(in.at - bytes.data);
        if (!in.failed && is_sound(pages, out)) {
            break;
        }
        if (!in.failed || bytes.len >= most) {
            return bg_fail(err, BERGY_CORRUPT, "the page header at byte %zu is damaged",
                           (size_t)offset);
        }
        len = BG_MIN(bytes.len * 4, most);
    }
    struct bg_str header =
        bg_str_of(bg_window_from(&pages->window, offset).data, out->body_offset - offset);
    if (pages->file->is_sealed && !pq_seal_holds(header)) {
        return pqr_fail_checksum("page header", offset, err);
    }
    if (out->value_count > PQ_MAX_PAGE_VALUES) {
        rc = bg_fail(err, BERGY_LIMIT, "a page has more than %d values", PQ_MAX_PAGE_VALUES);
    }
done:
    return rc;
}

/* The most that a codec can make of so many bytes, so that a false size allocates nothing. */
static size_t most_inflated(enum bg_codec codec, size_t len)
{
    switch (codec) {
    case BG_CODEC_BROTLI:
        return len << 22;
    case BG_CODEC_ZSTD:
        return len << 15;
    default:
        return len * 1100;
    }
}

bergy_status pqr_pages_body(struct pqr_pages *pages, const struct pqr_page_header *header,
                            struct bg_codecs *codecs, struct bg_buf *buffer, struct bg_str *levels,
                            struct bg_str *body, bergy_error *err)
{
    size_t stored_size = (size_t)header->stored_size;
    size_t level_bytes = (size_t)header->definition_bytes + (size_t)header->repetition_bytes;
    size_t size = (size_t)header->size - level_bytes;
    bergy_status rc;

    BG_TRY(fetch(pages, header->body_offset, stored_size,
                 BG_MAX(stored_size + HEADER_GUESS_BYTES, pages->ahead_bytes), err));
    struct bg_str stored =
        bg_str_of(bg_window_from(&pages->window, header->body_offset).data, stored_size);
    if (header->has_crc && !bg_crc32_matches(stored, (uint32_t)header->crc)) {
        return pqr_fail_checksum("page", header->body_offset, err);
    }
    *levels = bg_str_of(stored.data, level_bytes);
    *body = bg_str_from(stored, level_bytes);
    if (pages->codec == BG_CODEC_NONE || !header->is_compressed) {
        return BERGY_OK;
    }
    if (size > most_inflated(pages->codec, body->len)) {
        return bg_fail(err, BERGY_CORRUPT, "the page at byte %zu claims an impossible size",
                       (size_t)header->body_offset);
    }
    buffer->len = 0;
    BG_TRY(bg_buf_resize(buffer, size, err));
    if (size > 0) {
        BG_TRY(bg_decompress_exact(codecs, pages->codec, *body, buffer->data, size, err));
    }
    *body = bg_buf_view(buffer);
done:
    return rc;
}
