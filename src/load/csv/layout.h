/* Working out from a file's first records its delimiter, its header and where its rows begin. */
#ifndef BG_CSV_LAYOUT_H
#define BG_CSV_LAYOUT_H

#include "load/csv/scan.h"
#include "load/text/parser.h"

struct csv_layout {
    struct csv_dialect dialect;
    size_t header_offset;
    /* One for each column. A missing one is "column3", and a repeated one ends in "_2". */
    struct bg_keyset names;
    struct bg_buf is_unnamed; /* A byte for each column: whether its header cell is empty. */
    size_t min_cells;         /* A row may leave out the unnamed columns at its end. */
};

/* `usual` is the delimiter to expect. Dispose of the zeroed `layout` even after a failure. */
BG_NODISCARD bergy_status csv_layout_find(struct bg_text_head *head,
                                          const struct bg_text_options *options, uint8_t usual,
                                          struct csv_layout *layout, bergy_error *err);
void csv_layout_dispose(struct csv_layout *layout);

#endif
