/*
 * Where a catalog keeps the definitions of external and federated tables. Each is the properties of
 * an empty table, its holder, in one reserved namespace. These calls take a defined name, such as
 * `db.x`, and work on the inner catalog, where the holders can be seen.
 */
#ifndef BG_LAKE_HOLDER_H
#define BG_LAKE_HOLDER_H

#include "table/table.h"

/* Whether the name is the reserved namespace, or lies in it. */
bool bg_is_reserved_name(const bergy_catalog *catalog, bergy_identifier name);

/* Whether a table's name is spelt as a holder's own. */
bool bg_is_holder_name(const bergy_catalog *catalog, bergy_identifier name);

/* Sets `*out` to the holder for that name, or to NULL if there is none. */
BG_NODISCARD bergy_status bg_holder_find(bergy_catalog *catalog, bergy_identifier name,
                                         bergy_table **out, bergy_error *err);
BG_NODISCARD bergy_status bg_holder_exists(bergy_catalog *catalog, bergy_identifier name, bool *out,
                                           bergy_error *err);

/*
 * Fails unless a holder's name can spell this one, its namespace exists, and no table or view has
 * it.
 */
BG_NODISCARD bergy_status bg_holder_check_name(bergy_catalog *catalog, bergy_identifier name,
                                               bergy_error *err);

/* `pinned` is the source of an external table, and NULL for a federated one. */
BG_NODISCARD bergy_status bg_holder_add(bergy_catalog *catalog, bergy_identifier name,
                                        bergy_properties properties, const bergy_table *pinned,
                                        bergy_error *err);
BG_NODISCARD bergy_status bg_holder_remove(const bergy_table *holder, bergy_error *err);
BG_NODISCARD bergy_status bg_holder_rename(bergy_catalog *catalog, bergy_identifier from,
                                           bergy_identifier to, bergy_error *err);

/* Visits the defined names that the listing asks for. Its `after` is a defined name too. */
BG_NODISCARD bergy_status bg_holder_list(bergy_catalog *catalog, const struct bg_listing *listing,
                                         bergy_error *err);

#endif
