/* What every page has: its head, the bar at its top, links, and the columns of a schema. */
#ifndef BG_SERVE_FRAME_H
#define BG_SERVE_FRAME_H

#include "maintain/report/page.h"
#include "serve/request.h"

/* Reads the parameter `in`, a namespace, into the request's names, and also `name` if `has_name`.
 */
BG_NODISCARD bergy_status bg_frame_read_names(struct bg_request *request, bool has_name,
                                              bergy_error *err);

/* Starts the page, with links to a namespace and to those above it. */
void bg_frame_begin(struct bg_page *page, bergy_identifier space, const char *title,
                    const char *search);

/* Makes the page the answer if `status` is BERGY_OK, and disposes of it. Returns the outcome. */
BG_NODISCARD bergy_status bg_frame_end(struct bg_page *page, struct bg_request *request,
                                       bergy_status status, bergy_error *err);

/* Opens a link to the page at `path` for a table or a view, or with no path for a namespace. */
void bg_frame_link(struct bg_page *page, const char *path, bergy_identifier name);

void bg_frame_schema(struct bg_page *page, const bergy_schema *schema);

/* Ends a section's table, and tells how many rows were left out of it, if any. */
void bg_frame_end_table(struct bg_page *page, size_t count, size_t shown);

#endif
