/* Working out a file's delimiter and its header from its first records, or refusing to guess. */
#ifndef BG_CSV_DIALECT_H
#define BG_CSV_DIALECT_H

#include "load/csv/scan.h"
#include "load/text/parser.h"

struct csv_start {
    struct csv_dialect dialect;
    size_t offset; /* Of the header, or of the first row if there is none. */
    size_t width;  /* That record's cells, or 0 if the file has no record. */
};

/* `text` is the head as a scanner takes it, and `usual` the delimiter to expect. */
BG_NODISCARD bergy_status csv_start_find(struct bg_text_head *head, struct bg_str text,
                                         const struct bg_text_options *options, uint8_t usual,
                                         struct csv_start *out, bergy_error *err);

#endif
