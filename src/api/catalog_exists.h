/* For the calls that work through a whole catalog. */
#ifndef BG_API_CATALOG_EXISTS_H
#define BG_API_CATALOG_EXISTS_H

#include "catalog/catalog.h"

/*
 * BERGY_NOT_FOUND for a catalog that is yet to be made. It reads as empty, and so would one whose
 * folder is mistyped.
 */
BG_NODISCARD bergy_status bg_check_catalog_exists(bergy_catalog *catalog, bergy_error *err);

#endif
