/* Commits for every catalog that keeps only a pointer for each table, through `swap_table`. */
#ifndef BG_METASTORE_H
#define BG_METASTORE_H

#include "catalog/handle.h"

/* As bg_catalog_commit. `creates` tells whether the requirements hold `assert-create`. */
BG_NODISCARD bergy_status bg_metastore_commit(bergy_catalog *catalog, bergy_identifier name,
                                              const struct bg_metadata *known, bool creates,
                                              struct bg_str requirements, struct bg_str updates,
                                              struct bg_table_state *out, bergy_error *err);

/* As bg_catalog_register. */
BG_NODISCARD bergy_status bg_metastore_register(bergy_catalog *catalog, bergy_identifier name,
                                                const char *metadata_location,
                                                struct bg_table_state *out, bergy_error *err);

#endif
