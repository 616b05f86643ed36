/* The pages for a browser. They have no script, load nothing, and change nothing. */
#ifndef BG_SERVE_PAGES_H
#define BG_SERVE_PAGES_H

#include "serve/request.h"

/* The handlers. Names come as parameters, since a browser would resolve one such as `..` in a path.
 */
bergy_status bg_serve_catalog_page(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_table_page(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_report_page(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_view_page(struct bg_request *request, bergy_error *err);

/* Makes the answer a page that tells of a failure. */
void bg_page_put_error(struct bg_request *request, const char *message);

#endif
