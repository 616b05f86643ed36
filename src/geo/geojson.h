/* GeoJSON's geometry objects (RFC 7946, 3.1), to and from WKB. */
#ifndef BG_GEO_GEOJSON_H
#define BG_GEO_GEOJSON_H

#include "encoding/json.h"
#include "geo/wkb.h"

/* Both return NULL, or a static text that says what is wrong. They may have appended a part. */

/* Appends little-endian ISO WKB. A position's third number is Z, and a fourth is M. */
const char *bg_geojson_parse(const struct bg_json *geometry, struct bg_buf *out);

/* Appends an object, with the comma that it needs. GeoJSON cannot hold M, NaN or infinity. */
const char *bg_geojson_format(struct bg_buf *out, struct bg_str wkb);

#endif
