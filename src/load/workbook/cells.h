/* The value of one cell, spelt as workbook.h says. */
#ifndef BG_WORKBOOK_CELLS_H
#define BG_WORKBOOK_CELLS_H

#include "base/buf.h"

enum bg_date_system {
    BG_DATES_1900, /* With the 29 February 1900 that never was. */
    BG_DATES_1900_EXACT,
    BG_DATES_1904
};

enum bg_shown_as {
    BG_AS_NUMBER,
    BG_AS_DATE,
    BG_AS_TIME,
    BG_AS_DURATION,
    BG_AS_PADDED
};

struct bg_number_format {
    enum bg_shown_as shown_as;
    uint32_t digits; /* If padded: 9 for `00000-0000`. */
    uint32_t dashes; /* Bit N: a dash follows digit N, counting from 0. */
};

/* Decodes `_x000D_` and its like. With `escapes` the result may stand between quotes. */
void bg_cell_append_text(struct bg_buf *out, struct bg_str stored, bool escapes);

/* False if the text is no number. */
bool bg_cell_append_number(struct bg_buf *out, struct bg_str stored, struct bg_number_format format,
                           enum bg_date_system dates);

/* For a cell of type `d`. False if the text is not ISO 8601. */
bool bg_cell_append_iso(struct bg_buf *out, struct bg_str stored, struct bg_number_format format,
                        enum bg_date_system dates);

#endif
