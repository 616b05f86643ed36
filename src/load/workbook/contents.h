/* What a workbook says of itself: its sheets, its calendar and where its other parts are. */
#ifndef BG_WORKBOOK_CONTENTS_H
#define BG_WORKBOOK_CONTENTS_H

#include "base/arena.h"
#include "load/workbook/cells.h"
#include "load/workbook/parts.h"

struct bg_sheet_entry {
    const char *name;
    const char *part; /* NULL for a chart, or anything else that is no worksheet. */
    bool is_hidden;
};

/* Start zeroed. */
struct bg_book_contents {
    struct bg_buf sheets;     /* struct bg_sheet_entry, in the order of their tabs */
    const char *strings_part; /* Either may be NULL. */
    const char *styles_part;
    enum bg_date_system dates;
    bool is_uncalculated; /* Its writer asks for all formulas to be calculated on opening. */
    struct bg_arena arena;
};

BG_NODISCARD bergy_status bg_book_contents_read(struct bg_package *package,
                                                struct bg_book_contents *out, bergy_error *err);
void bg_book_contents_dispose(struct bg_book_contents *contents);

#endif
