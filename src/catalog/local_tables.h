/* A catalog's tables that lie on local disk and have changed lately, found at little cost. */
#ifndef BG_CATALOG_LOCAL_TABLES_H
#define BG_CATALOG_LOCAL_TABLES_H

#include "catalog/catalog.h"

struct bg_local_search {
    int64_t since_ms; /* Tables that were last committed to before this are passed over. */
    /* Whether there is a sign of such tables. Without one, only a SQL catalog is asked. */
    bool expects_some;
    /* Gets a name for messages. Any status but BERGY_OK ends the search and becomes its result. */
    bergy_status (*visit)(void *context, const char *name, const struct bg_table_state *table,
                          bergy_error *err);
    void *context;
};

/*
 * Passes over what cannot be listed or loaded. A catalog that is neither SQL nor Hadoop takes a
 * request for each table, and is given up after a hundred listings and loads.
 */
BG_NODISCARD bergy_status bg_catalog_visit_local_tables(bergy_catalog *catalog,
                                                        const struct bg_local_search *search,
                                                        bergy_error *err);

#endif
