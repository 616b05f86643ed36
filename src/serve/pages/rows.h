/* A table's first rows, on its page. */
#ifndef BG_SERVE_PAGES_ROWS_H
#define BG_SERVE_PAGES_ROWS_H

#include "maintain/report/page.h"

/* A failure to read them is told in their place. */
void bg_page_first_rows(struct bg_page *page, const bergy_table *table,
                        const bergy_runtime *runtime);

#endif
