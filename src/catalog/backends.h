/* The built-in back ends, besides those of catalog/sql/sql.h. */
#ifndef BG_CATALOG_BACKENDS_H
#define BG_CATALOG_BACKENDS_H

#include "bergy/sys/catalog.h"

extern const bergy_catalog_backend bg_rest_backend, bg_glue_backend, bg_hive_backend,
    bg_hadoop_backend;

#endif
