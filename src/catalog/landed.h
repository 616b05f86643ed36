/* What follows a commit that has landed. None of it can make that a failure. */
#ifndef BG_CATALOG_LANDED_H
#define BG_CATALOG_LANDED_H

#include "catalog/catalog.h"

/*
 * Records the table in folders that are new to it, and deletes the metadata files that have left
 * its log, if it asks for that. `base` is NULL for a new table.
 */
void bg_commit_landed(bergy_catalog *catalog, bergy_identifier name, const struct bg_metadata *base,
                      const struct bg_table_state *table);

#endif
