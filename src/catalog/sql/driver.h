/* What the SQL catalog needs of a database. Every value is text, and is bound, never spliced. */
#ifndef BG_SQL_DRIVER_H
#define BG_SQL_DRIVER_H

#include "base/error.h"

#define BG_SQL_MAX_COLUMNS 4
#define BG_SQL_MAX_PARAMS 8

enum bg_sql_access {
    BG_SQL_READ,
    /* What it reads stays true until it ends, as far as the database can ensure that. */
    BG_SQL_WRITE,
    BG_SQL_CREATE /* As for writing, and a database that is one file is made if it is absent. */
};

/* Gets a row, with NULL for SQL's null. BERGY_CANCELLED ends the statement, without a failure. */
typedef bergy_status (*bg_sql_row_visitor)(void *context, const char *const *row, bergy_error *err);

/* The only changes that are ever made to a database's tables. */
enum bg_sql_definition {
    BG_SQL_CREATE_TABLES,
    BG_SQL_CREATE_NAMESPACES,
    BG_SQL_ADD_TYPE_COLUMN,
    BG_SQL_DEFINITION_COUNT
};

struct bg_sql_statement {
    const char *sql;           /* With a `?` for each parameter. */
    const char *const *params; /* Ends in NULL. May be NULL if there are none. */
    bg_sql_row_visitor visit;  /* May be NULL. */
    void *context;
    size_t max_rows; /* If not zero, the query is ordered and only this many rows are wanted. */
};

/* Threads and forked children share a database. A transaction belongs to one thread. */
struct bg_sql_driver {
    bool (*accepts)(const char *uri);
    /* Touches nothing yet. */
    bergy_status (*open)(const char *uri, bergy_properties properties, void **database,
                         bergy_error *err);
    void (*destroy)(void *database);
    /* As bg_catalog_set_busy. May be NULL. */
    void (*set_busy)(void *database, bool is_busy);

    /* BERGY_NOT_FOUND if the database is a file that has not been made. */
    bergy_status (*begin)(void *database, enum bg_sql_access access, void **transaction,
                          bergy_error *err);
    /* False also if the table is absent. */
    bergy_status (*has_column)(void *transaction, const char *table, const char *column, bool *out,
                               bergy_error *err);
    /* Comes before any change to a row, because it may end the transaction and begin another. */
    bergy_status (*define)(void *transaction, enum bg_sql_definition definition, bergy_error *err);
    /*
     * Gives the count of rows returned or changed. BERGY_EXISTS if a key is taken, and
     * BERGY_CONFLICT if the database gave the transaction up in favour of another.
     */
    bergy_status (*execute)(void *transaction, const struct bg_sql_statement *statement,
                            size_t *row_count, bergy_error *err);
    /* Durable when it returns. BERGY_COMMIT_UNKNOWN if it cannot tell whether it happened. */
    bergy_status (*commit)(void *transaction, bergy_error *err);
    /* Rolls back whatever was not committed, and frees the transaction. */
    void (*end)(void *transaction);
};

extern const struct bg_sql_driver bg_sqlite_driver;

/* PostgreSQL, MySQL, SQL Server and Oracle. */
extern const struct bg_sql_driver bg_sql_server_driver;

#endif
