/* The storage for one table: what the server vends for it, and signing through the server. */
#ifndef BG_REST_ACCESS_H
#define BG_REST_ACCESS_H

#include "catalog/rest/client.h"

/*
 * Gives `base` with what a LoadTableResult or a planning result grants, or just `base` if that is
 * nothing. `plan_id` may be NULL. `*out` is owned.
 */
BG_NODISCARD bergy_status bg_rest_access(struct bg_rest *rest, bergy_io *base,
                                         bergy_identifier table, const char *plan_id,
                                         const struct bg_json *answer, bergy_io **out,
                                         bergy_error *err);

#endif
