/* Where a catalog is kept: what tells it from every other, and the folders that travel with it. */
#ifndef BG_CATALOG_SITE_H
#define BG_CATALOG_SITE_H

#include "base/arena.h"

/* A folder is one table to every Hadoop catalog, wherever that has its warehouse. */
#define BG_HADOOP_ADDRESS "hadoop"

enum bg_site_kind {
    BG_SITE_SQL,
    BG_SITE_MEMORY,
    BG_SITE_HADOOP,
    BG_SITE_OTHER
};

/* No part holds a secret, as it is written down and shown in messages. */
struct bg_site {
    const char *address;   /* Of a SQLite database, its location. */
    const char *name;      /* A SQL catalog's name in its rows; otherwise empty. */
    const char *folder;    /* The one that holds a SQLite database; otherwise NULL. */
    const char *warehouse; /* As an absolute location; NULL if it is not set. */
};

/* It lives in `arena`, and borrows `name`. */
BG_NODISCARD bergy_status bg_site_describe(enum bg_site_kind kind, const char *name,
                                           bergy_properties properties, struct bg_arena *arena,
                                           struct bg_site *out, bergy_error *err);

#endif
