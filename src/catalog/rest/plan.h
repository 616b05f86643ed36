/* Having the server plan a scan. */
#ifndef BG_REST_PLAN_H
#define BG_REST_PLAN_H

#include "bergy/sys/catalog.h"

/* The back end's `plan_scan`. */
bergy_status bg_rest_plan_scan(void *context, bergy_identifier name, bergy_io *io,
                               const char *request, bergy_tasks_visitor visit, void *visit_context,
                               bergy_table_reply *reply, bergy_error *err);

#endif
