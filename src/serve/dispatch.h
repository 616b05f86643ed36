/* A request's way through the server, in two steps, so that no stranger's body is ever read. */
#ifndef BG_SERVE_DISPATCH_H
#define BG_SERVE_DISPATCH_H

#include "serve/request.h"

/* Judges the request's head. If it returns false, the request has its answer. */
bool bg_request_admit(struct bg_request *request);

/* The most that an admitted request's body may hold. */
size_t bg_request_max_body(const struct bg_request *request);

/* Answers an admitted request, now that it has its body. */
void bg_request_run(struct bg_request *request);

/* Answers with a refusal, in place of either step. */
void bg_request_turn_away(struct bg_request *request, int code, const char *message);

#endif
