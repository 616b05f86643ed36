/* The files that an export must not replace. */
#ifndef BG_OVERWRITE_H
#define BG_OVERWRITE_H

#include "base/error.h"

/* Refuses a local file that is a SQLite database, as a catalog's is, or the journal of one. */
BG_NODISCARD bergy_status bg_check_not_database(const char *path, bergy_error *err);

#endif
