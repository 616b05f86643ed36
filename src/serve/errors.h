/* Failures as the spec's ErrorModel. */
#ifndef BG_SERVE_ERRORS_H
#define BG_SERVE_ERRORS_H

#include "serve/request.h"

/* Sets the answer's status and type, unless bg_refuse has, and rewords `err` as clients expect. */
void bg_error_classify(struct bg_request *request, bergy_status status, bergy_error *err);

/* Writes the body for a classified failure. */
void bg_error_put(struct bg_request *request, const char *message);

/* A name as Java's messages spell it: with dots, and no quotes. */
struct bg_name_label bg_plain_name(bergy_identifier name);

/* Whether it is a view that has a name which was found taken. */
bool bg_is_taken_by_view(const struct bg_request *request, bergy_identifier name);

#endif
