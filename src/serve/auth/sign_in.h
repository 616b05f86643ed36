/* Finding out who is asking. */
#ifndef BG_SERVE_SIGN_IN_H
#define BG_SERVE_SIGN_IN_H

#include "serve/request.h"

/* Sets the request's caller, or refuses it with 401. */
BG_NODISCARD bergy_status bg_sign_in(struct bg_request *request, bergy_error *err);

/* The handler of OAuth 2's token endpoint. */
bergy_status bg_serve_token(struct bg_request *request, bergy_error *err);

#endif
