/* Going through all the names of a catalog. */
#ifndef BG_SERVE_WALK_H
#define BG_SERVE_WALK_H

#include "serve/auth/roster.h"

/* Visits what lies directly in a namespace, as far as the caller may see: namespaces come last. */
BG_NODISCARD bergy_status bg_walk_namespace(bergy_catalog *catalog, const struct bg_caller *caller,
                                            bergy_identifier space, bergy_list_visitor visit,
                                            void *context, bergy_error *err);

/* The same at every depth, from the root. Each namespace comes before what it holds. */
BG_NODISCARD bergy_status bg_walk_catalog(bergy_catalog *catalog, const struct bg_caller *caller,
                                          bergy_list_visitor visit, void *context,
                                          bergy_error *err);

#endif
