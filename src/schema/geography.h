/* A geography's coordinates are longitudes and latitudes (table spec, "CRS"). */
#ifndef BG_SCHEMA_GEOGRAPHY_H
#define BG_SCHEMA_GEOGRAPHY_H

#include "schema/schema.h"

/*
 * Refuses a geography whose system is known to be projected, by its definition or its code.
 * Geographies that `base` has already are passed over; it may be NULL. `properties` may hold
 * definitions.
 */
BG_NODISCARD bergy_status bg_check_geographies(const bergy_schema *schema, const bergy_schema *base,
                                               bergy_properties properties, struct bg_arena *arena,
                                               bergy_error *err);

#endif
