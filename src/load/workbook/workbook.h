/*
 * One sheet of an Excel workbook (ECMA-376), turned into a text for the CSV reader.
 *
 * The text is UTF-8. Line N is row N, up to the last row with a value, and each line ends in LF.
 * Commas part the cells, and empty cells at a line's end are left out.
 *
 *     nothing                        an empty cell
 *     "a \"b\"\r\n\\"                text, always quoted, with only these four escapes
 *     12  0.1  1e-07                 numbers; a whole one of up to 38 digits has only digits
 *     true  false
 *     2024-01-31  12:30:00  2024-01-31T12:30:00.250
 *     "#N/A"  "00501"  "36:30:00"    an error, a number shown with leading zeros, a duration
 *
 * A cell that is merged down one column is repeated in its rows, as merged.h says.
 */
#ifndef BG_WORKBOOK_H
#define BG_WORKBOOK_H

#include "base/arena.h"
#include "load/archive/zip.h"

struct bg_workbook_options {
    const char *sheet; /* A name, or a number from 1. NULL is the only visible one with data. */
    size_t threads;
    size_t piece_bytes;   /* How much XML a thread takes at once. 0 is the default. */
    size_t strings_bytes; /* The memory for shared strings. 0 is the default. */
};

struct bg_sheet_text {
    struct bg_input *input; /* Owned. It goes by the workbook's location. */
    const char *name;
    size_t sheet_count; /* Of the whole workbook. */
    size_t width;       /* The last column that holds a value in any row. */
    bool is_filled;     /* A merged cell gave its value to another row. */
};

/* Whether the archive is one document, of Office or OpenDocument, and no collection of files. */
bool bg_zip_is_document(const struct bg_zip *zip);

/* Borrows `input`. The name lives in `arena`. */
BG_NODISCARD bergy_status bg_workbook_read(struct bg_input *input,
                                           const struct bg_workbook_options *options,
                                           struct bg_arena *arena, struct bg_sheet_text *out,
                                           bergy_error *err);

#endif
