/* The SQL catalog, in the tables that Java's JDBC catalog and PyIceberg use. */
#ifndef BG_SQL_H
#define BG_SQL_H

#include "bergy/sys/catalog.h"

extern const bergy_catalog_backend bg_sql_backend;

/* The same, on a database that lasts as long as the catalog's handle. */
extern const bergy_catalog_backend bg_memory_backend;

#endif
