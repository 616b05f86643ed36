/* The REST back end's listings, which come a page at a time. */
#ifndef BG_REST_LIST_H
#define BG_REST_LIST_H

#include "bergy/catalog.h"

bergy_status bg_rest_list_namespaces(void *context, bergy_identifier parent,
                                     bergy_name_visitor visit, void *visit_context,
                                     bergy_error *err);
bergy_status bg_rest_list_tables(void *context, bergy_identifier parent, bergy_name_visitor visit,
                                 void *visit_context, bergy_error *err);
bergy_status bg_rest_list_views(void *context, bergy_identifier parent, bergy_name_visitor visit,
                                void *visit_context, bergy_error *err);

#endif
