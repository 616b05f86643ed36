/*
 * A SQLite catalog's rows hold absolute locations, so after its folder is copied or moved they
 * still point to the old one. This finds the files that came along.
 */
#ifndef BG_SQL_MOVED_H
#define BG_SQL_MOVED_H

#include "catalog/sql/session.h"

/*
 * Gives the file that a row's `stored` location stands for: `stored` itself, or a copy in `arena`
 * if the catalog's folder or its warehouse has that file.
 */
BG_NODISCARD bergy_status bg_sql_find_moved(const struct bg_sql_catalog *catalog, const char *space,
                                            const char *table, const char *stored,
                                            struct bg_arena *arena, const char **out,
                                            bergy_error *err);

#endif
