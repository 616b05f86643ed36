/* Number formats, which alone tell a date from a number (ECMA-376 part 1, 18.8.30 and 18.8.31). */
#ifndef BG_WORKBOOK_STYLES_H
#define BG_WORKBOOK_STYLES_H

#include "load/workbook/cells.h"
#include "load/workbook/parts.h"

/* Appends a struct bg_number_format to `out` for each cell style. */
BG_NODISCARD bergy_status bg_styles_read(struct bg_package *package, const char *part,
                                         struct bg_buf *out, bergy_error *err);

#endif
