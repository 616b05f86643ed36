/* Well-known text (OGC Simple Features, 7.2), to and from WKB. */
#ifndef BG_GEO_WKT_H
#define BG_GEO_WKT_H

#include "geo/wkb.h"

/* Both return NULL, or a static text that says what is wrong. They may have appended a part. */

/*
 * Appends little-endian ISO WKB. Takes any case, a third and fourth coordinate with no Z or M
 * before them, and PostGIS's `SRID=4326;`, whose number goes to `srid`; that is otherwise 0.
 */
const char *bg_wkt_parse(struct bg_str text, struct bg_buf *out, int32_t *srid);

/* Appends text such as `POINT Z (1 2.5 3)`, with the fewest digits that read back the same. */
const char *bg_wkt_format(struct bg_buf *out, struct bg_str wkb);

#endif
