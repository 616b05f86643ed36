/* From a request's method and target to its route. */
#ifndef BG_SERVE_MATCH_H
#define BG_SERVE_MATCH_H

#include "serve/request.h"

/* Sets the route, the query, and the names in the path. Refuses with 404 or 405. */
BG_NODISCARD bergy_status bg_match_route(struct bg_request *request, bergy_error *err);

#endif
