/* The rows and cells of a worksheet (ECMA-376 part 1, 18.3.1). */
#ifndef BG_WORKBOOK_SHEET_H
#define BG_WORKBOOK_SHEET_H

#include "load/workbook/contents.h"
#include "load/workbook/strings.h"

/* Set `contents`, fill the next two, and zero the rest. */
struct bg_sheet {
    const struct bg_book_contents *contents;
    struct bg_buf formats; /* struct bg_number_format, by style */
    struct bg_shared_strings strings;

    struct bg_spill text;
    struct bg_buf merged; /* struct bg_merged_cell */
    bool is_filled;       /* A merged cell gave its value to another row. */
    size_t width;
    uint64_t packed_bytes;
    uint32_t last_row;  /* The last that was begun. */
    uint32_t last_line; /* The last that has text. */
};

/* Writes the sheet to `sheet->text`, as workbook.h says, but only lists its merged cells. */
BG_NODISCARD bergy_status bg_sheet_read(struct bg_sheet *sheet, struct bg_package *package,
                                        const char *part, bergy_error *err);

/* Whether any cell holds a value or a formula. It reads no further than the first that does. */
BG_NODISCARD bergy_status bg_sheet_has_data(struct bg_package *package, const char *part, bool *out,
                                            bergy_error *err);
void bg_sheet_dispose(struct bg_sheet *sheet);

#endif
