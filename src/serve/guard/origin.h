/* Keeping out the web pages of other sites, which a user's browser would run with its reach. */
#ifndef BG_SERVE_ORIGIN_H
#define BG_SERVE_ORIGIN_H

#include "serve/request.h"

BG_NODISCARD bergy_status bg_check_origin(const struct bg_request *request, bergy_error *err);

#endif
