/* Where a stripe keeps each column, and in what encoding (ORC spec, "Stripe Footer"). */
#ifndef BG_ORC_DIRECTORY_H
#define BG_ORC_DIRECTORY_H

#include "format/orc/file.h"

enum orc_stream_kind {
    ORC_PRESENT = 0,
    ORC_DATA = 1,
    ORC_LENGTH = 2,
    ORC_DICTIONARY_DATA = 3,
    ORC_SECONDARY = 5,
    ORC_ROW_INDEX = 6,
    ORC_STREAM_KINDS
};

struct orc_extent {
    uint64_t offset; /* 0 if the stripe has no such stream. */
    uint64_t len;
};

struct orc_entry {
    struct orc_extent streams[ORC_STREAM_KINDS];
    bool has_dictionary, is_version_2;
    uint64_t dictionary_size;
};

struct orc_directory {
    struct bg_buf footer;
    struct orc_entry *columns; /* One for each of the file's. */
    struct bg_str zone_name;
};

/* Dispose of `out` also after a failure. */
BG_NODISCARD bergy_status orc_directory_read(const struct orc_file *file, size_t stripe,
                                             struct orc_directory *out, bergy_error *err);
void orc_directory_dispose(struct orc_directory *directory);

#endif
