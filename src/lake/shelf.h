/*
 * Where a catalog keeps the definitions of external and federated tables: each as the properties of
 * an empty table, a record, in one reserved namespace.
 */
#ifndef BG_LAKE_SHELF_H
#define BG_LAKE_SHELF_H

#include "table/table.h"

/* Sets `*out` to the record of that name, or to NULL if there is none. */
BG_NODISCARD bergy_status bg_shelf_find(bergy_catalog *catalog, bergy_identifier name,
                                        bergy_table **out, bergy_error *err);
BG_NODISCARD bergy_status bg_shelf_has(bergy_catalog *catalog, bergy_identifier name, bool *out,
                                       bergy_error *err);

/* BERGY_EXISTS if a record has the name. */
BG_NODISCARD bergy_status bg_shelf_check_free(bergy_catalog *catalog, bergy_identifier name,
                                              bergy_error *err);

/* Fails unless the namespace exists, and no table, view or record has the name. */
BG_NODISCARD bergy_status bg_shelf_check_name(bergy_catalog *catalog, bergy_identifier name,
                                              bergy_error *err);

BG_NODISCARD bergy_status bg_shelf_add(bergy_catalog *catalog, bergy_identifier name,
                                       bergy_properties properties, bergy_error *err);
BG_NODISCARD bergy_status bg_shelf_remove(const bergy_table *record, bergy_error *err);
BG_NODISCARD bergy_status bg_shelf_rename(bergy_catalog *catalog, bergy_identifier from,
                                          bergy_identifier to, bergy_error *err);

/* Visits the names that are defined directly in `parent`. */
BG_NODISCARD bergy_status bg_shelf_list(bergy_catalog *catalog, bergy_identifier parent,
                                        bergy_name_visitor visit, void *context, bergy_error *err);

#endif
