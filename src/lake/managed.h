/* Managed tables: ordinary ones, which a property marks. */
#ifndef BG_LAKE_MANAGED_H
#define BG_LAKE_MANAGED_H

#include "base/compiler.h"
#include "bergy/lake.h"

BG_NODISCARD bergy_status bg_managed_create(bergy_catalog *catalog, bergy_identifier name,
                                            const bergy_lake_definition *definition,
                                            bergy_table **out, bergy_error *err);

#endif
