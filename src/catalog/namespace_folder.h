/* A namespace's `location`, in a SQLite catalog whose folder was copied or moved. */
#ifndef BG_CATALOG_NAMESPACE_FOLDER_H
#define BG_CATALOG_NAMESPACE_FOLDER_H

#include "catalog/catalog.h"

/*
 * Appends the absolute folder that `location` stands for, with no slash at its end. `*has_moved`
 * tells whether it lay in the folder that the catalog had before.
 */
BG_NODISCARD bergy_status bg_namespace_folder(bergy_catalog *catalog, bergy_identifier name,
                                              const char *location, struct bg_buf *out,
                                              bool *has_moved, bergy_error *err);

#endif
