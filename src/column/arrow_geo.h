/* The extension metadata of geoarrow.wkb, which carries a column's CRS and edges. */
#ifndef BG_ARROW_GEO_H
#define BG_ARROW_GEO_H

#include "schema/type.h"

/* A column that names no CRS gets Iceberg's default. */
BG_NODISCARD bergy_status bg_geoarrow_read(struct bg_str metadata, struct bg_arena *arena,
                                           const struct bg_type **out, bergy_error *err);

/* Always names the CRS, since to GeoArrow an absent one is unknown. */
BG_NODISCARD bergy_status bg_geoarrow_write(struct bg_buf *out, const struct bg_type *type,
                                            bergy_error *err);

#endif
