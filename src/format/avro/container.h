/* Avro's files of compressed blocks (Avro spec, "Object Container Files"). */
#ifndef BG_AVRO_CONTAINER_H
#define BG_AVRO_CONTAINER_H

#include "encoding/avro.h"
#include "encoding/compress.h"
#include "format/avro/seal.h"
#include "io/io.h"

#define BG_AVRO_MAX_HEADER_BYTES (256 * BG_MIB)
#define BG_AVRO_MAX_BLOCK_BYTES BG_GIB /* Both before and after decompression. */

/* Streams a file's records. Start zeroed. It can open one file after another, reusing memory. */
struct bg_avro_file {
    struct bg_cursor block; /* At the current record. */
    uint64_t records_left;  /* In the block, after the current one. */
    struct bg_input *input; /* Borrowed. */
    struct bg_buf window;   /* The bytes that were last read from the file. */
    size_t window_used;
    uint64_t window_end; /* The offset in the file that follows them. */
    struct bg_buf header;
    enum bg_avro_seal seal; /* Opening has checked it. */
    struct bg_buf inflated;
    enum bg_codec codec;
    struct bg_codecs codecs;
};

BG_NODISCARD bergy_status bg_avro_file_open(struct bg_avro_file *file, struct bg_input *input,
                                            bergy_error *err);

/* A value from the header, such as "avro.schema"; empty if it is absent. */
struct bg_str bg_avro_file_header(const struct bg_avro_file *file, const char *key);

/* Parses the schema, which must be a record that takes at least a byte. */
BG_NODISCARD bergy_status bg_avro_file_schema(const struct bg_avro_file *file,
                                              struct bg_arena *arena,
                                              const struct bg_avro_type **out, bergy_error *err);

/* Moves to the next block that has records, if there is one; use bg_avro_file_next. */
BG_NODISCARD bergy_status bg_avro_file_advance(struct bg_avro_file *file, bergy_error *err);

/* Finds the next record. The caller reads it from `block`, then calls bg_avro_file_check. */
BG_NODISCARD BG_INLINE bergy_status bg_avro_file_next(struct bg_avro_file *file, bool *found,
                                                      bergy_error *err)
{
    bergy_status rc = file->records_left > 0 ? BERGY_OK : bg_avro_file_advance(file, err);
    *found = file->records_left > 0;
    file->records_left -= *found;
    return rc;
}

BG_NODISCARD BG_INLINE bergy_status bg_avro_file_check(const struct bg_avro_file *file,
                                                       bergy_error *err)
{
    if (BG_UNLIKELY(file->block.failed)) {
        return bg_fail(err, BERGY_CORRUPT, "an Avro record is malformed or cut short");
    }
    return BERGY_OK;
}

/* The bytes of the file that have been consumed. */
BG_INLINE uint64_t bg_avro_file_position(const struct bg_avro_file *file)
{
    return file->window_end - (file->window.len - file->window_used);
}

void bg_avro_file_dispose(struct bg_avro_file *file);

/* Start zeroed. Append a record to `block`, then call bg_avro_writer_end_record. */
struct bg_avro_writer {
    struct bg_buf block;
    int64_t record_count; /* In the block. */
    struct bg_output *output;
    struct bg_buf compressed;
    struct bg_buf pending; /* The whole file, whose markers wait for its checksum. */
    size_t header_bytes;
    bool is_measured; /* The caller may set it: see BG_AVRO_MEASURED. */
    enum bg_codec codec;
    int32_t level;
    struct bg_codecs codecs;
};

/* `header` has all keys but the codec's, which comes from the table's `properties`. */
BG_NODISCARD bergy_status bg_avro_writer_open(struct bg_avro_writer *writer, bergy_io *io,
                                              const char *location, bergy_properties header,
                                              bergy_properties properties, bergy_error *err);
BG_NODISCARD bergy_status bg_avro_writer_end_record(struct bg_avro_writer *writer,
                                                    bergy_error *err);

/* Exact once it is finished. Until then the last block counts as if it did not compress. */
uint64_t bg_avro_writer_size(const struct bg_avro_writer *writer);
BG_NODISCARD bergy_status bg_avro_writer_finish(struct bg_avro_writer *writer, bergy_error *err);

/* Removes the file unless it was finished. */
void bg_avro_writer_dispose(struct bg_avro_writer *writer);

#endif
