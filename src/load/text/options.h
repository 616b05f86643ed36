/* How to read text files: what the caller has said, where the rest is left to the files. */
#ifndef BG_TEXT_OPTIONS_H
#define BG_TEXT_OPTIONS_H

#include "base/str.h"

#define BG_TEXT_MAX_RECORD_BYTES (256 * BG_MIB)
#define BG_TEXT_MAX_COLUMNS ((size_t)100000) /* Nested ones included. */

enum bg_date_order {
    BG_ORDER_UNKNOWN,
    BG_DAY_FIRST,
    BG_MONTH_FIRST
};

/* The two habits that one value cannot always show. Zero is "not known". */
struct bg_spelling {
    enum bg_date_order order;
    uint8_t mark; /* The decimal mark: '.' or ','. */
};

/* A coordinate reference system that a file names; empty if it names none. */
struct bg_crs_name {
    char text[96];
};

/* Zero is the default throughout. Text is borrowed. */
struct bg_text_options {
    const char *encoding;
    const char *crs;          /* Of shapes, where their file names none. */
    const char *shape_column; /* Where the geometries of features go. */
    struct bg_str null_text;
    struct bg_spelling spelling;
    uint8_t delimiter;
    bool no_header;
    bool truncate_timestamps;
    bool defers_faults; /* Inference leaves a value of two readings to the column that reads it. */
    uint64_t skip_rows;
    size_t threads;
    size_t chunk_bytes; /* How much text one job takes. */
};

#endif
