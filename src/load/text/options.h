/* The options for reading text files. What the caller leaves unset is detected from each file. */
#ifndef BG_TEXT_OPTIONS_H
#define BG_TEXT_OPTIONS_H

#include "base/keyset.h"

#define BG_TEXT_MAX_RECORD_BYTES (256 * BG_MIB)
#define BG_TEXT_MAX_COLUMNS ((size_t)100000) /* Nested ones included. */

enum bg_date_order {
    BG_ORDER_UNKNOWN,
    BG_DAY_FIRST,
    BG_MONTH_FIRST
};

/* How a column writes dates and numbers, which one value cannot always show. Zero is unknown. */
struct bg_spelling {
    enum bg_date_order order;
    uint8_t mark; /* The decimal mark: '.' or ','. */
};

/* Takes from `other` whatever is still unknown. */
BG_INLINE void bg_spelling_fill(struct bg_spelling *known, struct bg_spelling other)
{
    known->order = known->order != BG_ORDER_UNKNOWN ? known->order : other.order;
    known->mark = known->mark != 0 ? known->mark : other.mark;
}

/* A coordinate reference system that a file names; empty if it names none. */
struct bg_crs_name {
    char text[96];
};

/* A quote or an escape that is "none". It is never part of UTF-8. */
#define BG_NO_CHARACTER 0xFF

/* Zero is the default throughout. All is borrowed. */
struct bg_text_options {
    const char *encoding;
    const char *crs;          /* The system of shapes whose file names none. */
    const char *shape_column; /* Where the geometries of features go. */
    const char *records;
    const struct bg_str *nulls;
    size_t null_count;
    struct bg_spelling spelling;
    uint8_t delimiter, quote, escape;
    bool escape_unquoted;
    bool header, no_header, no_title;
    bool truncate_timestamps, drop_leading_zeros;
    bool skips_tombstones; /* A JSON record that is `null`, as Kafka has after a delete, is no row.
                            */
    bool marks_missing;    /* The last column of the rows is BERGY_MISSING_COLUMN. */
    /* Inference does not fail at an ambiguous value. Converting it later may. */
    bool defers_faults;
    uint64_t skip_rows, skip_after_header;
    const struct bg_header_names *table_columns; /* NULL if there is no table yet. */
    /* The columns that the file's folders give a value. */
    const struct bg_keyset *folder_columns;
    const struct bg_choice *choice;
    size_t sheet_width; /* Not 0 for a workbook's sheet, whose quotes mark its cells of text. */
    struct bg_load_plan *plan;
    struct bg_rejects *rejects;
    struct bg_portion *portion; /* NULL unless the file is a part of a pipe. */
    size_t threads;
    size_t chunk_bytes; /* How much text one job takes. */
};

/* Whether the column gets its values from the file's folders. */
BG_INLINE bool bg_text_options_supply(const struct bg_text_options *options, const char *name)
{
    return options->folder_columns != NULL &&
           bg_keyset_has(options->folder_columns, bg_str_c(name));
}

#endif
