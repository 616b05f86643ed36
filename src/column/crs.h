/* The spellings of a coordinate reference system. */
#ifndef BG_COLUMN_CRS_H
#define BG_COLUMN_CRS_H

#include "encoding/json.h"
#include "schema/type.h"

/* Appends the identifier of a PROJJSON definition, as EPSG:5070. False if it has none. */
bool bg_crs_format_id(struct bg_buf *out, const struct bg_json *definition);

/* Whether two geometry or geography types are known to have one system, however it is spelled. */
bool bg_crs_same(const struct bg_type *a, const struct bg_type *b);

#endif
