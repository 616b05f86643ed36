/*
 * Splitting text into cells. A quote counts only at the start of a cell, so 5" pipe is plain text.
 * So is "Hello" she said, as long as its quotes hide no delimiter or line end.
 */
#ifndef BG_CSV_SCAN_H
#define BG_CSV_SCAN_H

#include "base/buf.h"

struct csv_dialect {
    uint8_t delimiter;
    bool is_padded; /* Spaces at the start of a cell belong to the delimiter. */
};

#define CSV_QUOTED (UINT32_C(1) << 31)
#define CSV_ESCAPED (UINT32_C(1) << 30) /* It holds doubled quotes. */

/* What lies between the quotes, if there are any. */
struct csv_cell {
    uint32_t start;
    uint32_t size; /* The length and the flags; 0 for an empty cell without quotes. */
};

BG_INLINE struct bg_str csv_cell_text(const uint8_t *text, struct csv_cell cell)
{
    return bg_str_of(text + cell.start, cell.size & (CSV_ESCAPED - 1));
}

/* Appends the cell's value, with its doubled quotes made single. */
void csv_append_cell(struct bg_buf *out, const uint8_t *text, struct csv_cell cell);

struct csv_scanner {
    struct bg_str text; /* It ends in a line end, and BG_BUF_SLACK more bytes can be read. */
    struct csv_dialect dialect;
    size_t position; /* Of the next record, or of the quote that a failure is about. */
};

struct csv_record {
    size_t count;    /* Its cells, stored or not. */
    bool has_excess; /* Some cell that was not stored is not empty. */
};

/* Reads the record at `position`, which is before the end, storing at most `capacity` cells. */
BG_NODISCARD bergy_status csv_scan_record(struct csv_scanner *scanner, struct csv_cell *cells,
                                          size_t capacity, struct csv_record *out,
                                          bergy_error *err);

/* Where the last whole record ends, or 0. */
size_t csv_last_record_end(struct bg_str text, struct csv_dialect dialect);

#endif
