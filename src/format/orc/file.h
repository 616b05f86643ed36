/* An open ORC file: what its tail says (ORC spec, "File Tail"). It never changes. */
#ifndef BG_ORC_FILE_H
#define BG_ORC_FILE_H

#include "encoding/compress.h"
#include "format/orc/types.h"
#include "format/window.h"

#define ORC_REMOTE_TAIL_BYTES (256 * BG_KIB)
#define ORC_WRITER_JAVA 0

struct orc_stripe {
    uint64_t offset;
    uint64_t index_bytes, data_bytes, footer_bytes;
    uint64_t first_row, row_count;
};

struct orc_file {
    struct bg_input *input;
    struct bg_buf tail; /* Its last bytes, as stored. */
    struct bg_arena arena;
    enum bg_codec codec;
    size_t chunk_bytes; /* The most that one compressed chunk holds. */
    uint64_t writer, writer_version;
    uint64_t metadata_offset, metadata_bytes; /* Of the stripes' statistics. */
    struct bg_buf footer;
    struct orc_types types;
    const struct orc_stripe *stripes;
    size_t stripe_count;
    uint64_t row_count;
    uint64_t group_rows; /* The rows of each entry in a row index; 0 if there is none. */
    /*
     * Its days before 15 October 1582 are the Julian calendar's. Iceberg's own writer says so too,
     * but converts nothing, so this is false for a file with field ids.
     */
    bool has_julian_days;
};

/* Takes over `input`, also on failure. Errors name the file. */
BG_NODISCARD bergy_status orc_file_open(struct bg_input *input, struct orc_file **out,
                                        bergy_error *err);

/* Accepts NULL. */
void orc_file_close(struct orc_file *file);

#endif
