/* Finding a table that has imported the file that an export would replace. */
#ifndef BG_IMPORTERS_H
#define BG_IMPORTERS_H

#include "api/target.h"
#include "catalog/owner/parties.h"

/*
 * Asks the record of a table's folder that the file lies in, and for a local file the catalog of
 * `exported`. `*out` names the importer, or is empty. docs/files.md says which ones are not found.
 */
BG_NODISCARD bergy_status bg_find_importer(struct bg_target *target, bergy_io *io,
                                           const bergy_table *exported,
                                           const bergy_runtime *runtime, struct bg_party_label *out,
                                           bergy_error *err);

#endif
