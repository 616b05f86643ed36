/* Loading a view for a caller. */
#ifndef BG_SERVE_VIEWS_H
#define BG_SERVE_VIEWS_H

#include "bergy/view.h"
#include "serve/request.h"

/* The view that the request names, for a caller that may read its namespace. */
BG_NODISCARD bergy_status bg_request_view(struct bg_request *request, bergy_view **out,
                                          bergy_error *err);

#endif
