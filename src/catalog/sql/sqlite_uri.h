/* The ways that SQLAlchemy, JDBC and SQLite itself spell where a database is. */
#ifndef BG_SQLITE_URI_H
#define BG_SQLITE_URI_H

#include "base/buf.h"

bool bg_sqlite_uri_accepts(const char *uri);

/* Appends the database's absolute path, or nothing for one in memory. */
BG_NODISCARD bergy_status bg_sqlite_uri_parse(const char *uri, struct bg_buf *path, bool *read_only,
                                              bergy_error *err);

/* Appends the URI of the database at a local location. */
void bg_sqlite_uri_format(struct bg_buf *out, const char *location, bool read_only);

#endif
