/*
 * A catalog's site is where it is kept: the address that tells it from every other catalog, and the
 * folders that move with it.
 */
#ifndef BG_CATALOG_SITE_H
#define BG_CATALOG_SITE_H

#include "base/arena.h"

/* All Hadoop catalogs share one address, since a folder is the same table to each of them. */
#define BG_HADOOP_ADDRESS "hadoop"

enum bg_site_kind {
    BG_SITE_SQL,
    BG_SITE_MEMORY,
    BG_SITE_HADOOP,
    BG_SITE_OTHER
};

/* No member holds a secret, because sites are written in records and shown in messages. */
struct bg_site {
    const char *address;   /* For a SQLite database, its location. */
    const char *name;      /* A SQL catalog's name in its rows; otherwise empty. */
    const char *folder;    /* The folder of a SQLite database; otherwise NULL. */
    const char *warehouse; /* As an absolute location; NULL if it is not set. */
    /* NULL unless a server writes the tables' records. It is then the address that they name. */
    const char *record_keeper;
};

/* The setting by which a server says so. */
#define BG_RECORD_KEEPER "bergy.record-keeper"

static inline const char *bg_site_recorded_address(const struct bg_site *site)
{
    return site->record_keeper != NULL ? site->record_keeper : site->address;
}

/* It lives in `arena`, and borrows `name`. */
BG_NODISCARD bergy_status bg_site_describe(enum bg_site_kind kind, const char *name,
                                           bergy_properties properties, struct bg_arena *arena,
                                           struct bg_site *out, bergy_error *err);

#endif
