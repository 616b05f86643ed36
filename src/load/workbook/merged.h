/* Cells that are merged down one column (ECMA-376 part 1, 18.3.1.55). */
#ifndef BG_WORKBOOK_MERGED_H
#define BG_WORKBOOK_MERGED_H

#include "load/workbook/sheet.h"

/* All count from 1. */
struct bg_merged_cell {
    uint32_t column, first_row, last_row;
};

/*
 * Writes `sheet->text` again, with the value of each of `sheet->merged` in each of its rows.
 * A cell that holds a value keeps it. A row that holds none stays empty: it only makes the row
 * above it taller, as under a header whose cells all take two rows. In a sheet of one column
 * that is so only for the topmost cell.
 */
BG_NODISCARD bergy_status bg_sheet_fill_merged(struct bg_sheet *sheet, bergy_error *err);

#endif
