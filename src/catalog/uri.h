/* A catalog's `uri`, which unlike a storage location need have no slash after its scheme. */
#ifndef BG_CATALOG_URI_H
#define BG_CATALOG_URI_H

#include "base/str.h"

/* Without the driver that SQLAlchemy names after a plus sign. Nothing for a bare path. */
static inline struct bg_str bg_uri_scheme(const char *uri)
{
    bool has_scheme = bg_is_alpha(uri[0]) && uri[strcspn(uri, ":/?@")] == ':';
    return bg_str_of(uri, has_scheme ? strcspn(uri, "+:") : 0);
}

#endif
