/* The SQL catalog, in the tables that Java's JDBC catalog and PyIceberg use. */
#ifndef BG_SQL_H
#define BG_SQL_H

#include "base/error.h"
#include "base/str.h"
#include "bergy/sys/catalog.h"
#include "catalog/listing.h"

extern const bergy_catalog_backend bg_sql_backend;

/* The same, on a database that lasts as long as the catalog's handle. */
extern const bergy_catalog_backend bg_memory_backend;

/* As bg_catalog_set_busy. */
void bg_sql_set_busy(void *catalog, bool is_busy);

/* Whether the database can start a listing of that kind at any name. */
bool bg_sql_lists_by_key(const void *catalog, bergy_name_kind kind);

/* For a listing whose `after` is set. It reads no more rows than the listing wants at a time. */
BG_NODISCARD bergy_status bg_sql_list_by_key(void *catalog, const struct bg_listing *listing,
                                             bergy_error *err);

/* A row, which is lent for one call. */
struct bg_sql_table {
    const char *catalog, *space, *name;
    const char *stored; /* Its metadata file, as the row has it. */
    const char *found;  /* Where that is, now that the database may have moved. */
};

typedef bergy_status (*bg_sql_table_visitor)(void *context, const struct bg_sql_table *table,
                                             bergy_error *err);

/*
 * Visits the tables of the whole database, under any catalog's name, whose metadata file lies in a
 * folder with that ending. `catalog` is either back end's context. The visitor must
 * not call the catalog.
 */
BG_NODISCARD bergy_status bg_sql_visit_tables(void *catalog, struct bg_str ending,
                                              bg_sql_table_visitor visit, void *context,
                                              bergy_error *err);

#endif
