/* Catalog handles for work on behalf of others, who must not reach all that we can. */
#ifndef BG_CATALOG_CONFINE_H
#define BG_CATALOG_CONFINE_H

#include "bergy/catalog.h"
#include "io/fence.h"

/*
 * Another handle on the same catalog. All the storage that it uses or hands out has this fence, and
 * its messages suggest no other names.
 */
BG_NODISCARD bergy_status bg_catalog_confine(bergy_catalog *catalog, struct bg_fence *fence,
                                             bergy_catalog **out, bergy_error *err);

/*
 * Tells the catalog that calls will come without pause, or no longer will, so that it keeps its
 * database open between them. The two come in pairs.
 */
void bg_catalog_set_busy(bergy_catalog *catalog, bool is_busy);

#endif
