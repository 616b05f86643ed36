/* A catalog's `uri`, which unlike a storage location need have no slash after its scheme. */
#ifndef BG_CATALOG_URI_H
#define BG_CATALOG_URI_H

#include "base/buf.h"

/* Without the driver that SQLAlchemy names after a plus sign. Nothing for a bare path. */
static inline struct bg_str bg_uri_scheme(const char *uri)
{
    bool has_scheme = bg_is_alpha(uri[0]) && uri[strcspn(uri, ":/?@")] == ':';
    return bg_str_of(uri, has_scheme ? strcspn(uri, "+:") : 0);
}

/* Steps over `prefix`, if the text starts with it in any case. */
bool bg_uri_skip(const char **text, const char *prefix);

/* Splits `host`, `host:port` or `[address]:port`. False if the port is not one. */
bool bg_uri_split_host(struct bg_str text, struct bg_str *host, struct bg_str *port);

#endif
