/* Taking locations apart and putting them together. */
#ifndef BG_LOCATION_H
#define BG_LOCATION_H

#include "base/buf.h"

/* The part before the colon, or nothing for a bare path. */
struct bg_str bg_location_scheme(const char *location);

/* The path of a bare or `file:` location, pointing into it; NULL for any other. */
const char *bg_location_local_path(const char *location);

/* The location without the slashes at its end. */
struct bg_str bg_location_trim(const char *location);

/* What follows the last slash. */
const char *bg_location_name(const char *location);

/* Appends `location`, as `file://` and an absolute path with no `..` if it is a bare path. */
BG_NODISCARD bergy_status bg_location_absolute(const char *location, struct bg_buf *out,
                                               bergy_error *err);

/*
 * Appends `name` as a single path segment, escaped as Java's URLEncoder does, and so that it is
 * never "." or "..": no name can lead out of its folder.
 */
void bg_location_append_escaped(struct bg_buf *out, struct bg_str name);

#endif
