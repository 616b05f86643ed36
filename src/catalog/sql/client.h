/* A database's client library: one connection, used by one thread at a time. */
#ifndef BG_SQL_CLIENT_H
#define BG_SQL_CLIENT_H

#include "catalog/connections.h"
#include "catalog/sql/address.h"

struct bg_sql_client {
    /* The time-out holds for connecting, and then for each answer. */
    bergy_status (*connect)(const struct bg_sql_address *address, int64_t timeout_ms,
                            struct bg_connection **out, bergy_error *err);
    /* Starts a transaction in which each statement sees all that was committed before it. */
    bergy_status (*begin)(struct bg_connection *connection, bergy_error *err);
    /* As the driver's. A failure has the status that bg_sql_status gives. */
    bergy_status (*execute)(struct bg_connection *connection,
                            const struct bg_sql_statement *statement, size_t *row_count,
                            bergy_error *err);
    /* Commits, or rolls back. */
    bergy_status (*end)(struct bg_connection *connection, bool commits, bergy_error *err);
};

extern const struct bg_sql_client bg_postgres_client, bg_mysql_client, bg_odbc_client;

/* What an SQLSTATE means to the catalog. BERGY_NOT_FOUND is a table or a column that is absent. */
static inline bergy_status bg_sql_status(const char *state)
{
    if (bg_sql_is_one_of(state, "23000 23505")) {
        return BERGY_EXISTS;
    }
    if (bg_sql_is_one_of(state, "40001 40P01")) {
        return BERGY_CONFLICT;
    }
    if (bg_sql_is_one_of(state, "42S02 42S22 S0002 S0022")) {
        return BERGY_NOT_FOUND;
    }
    return bg_sql_is_one_of(state, "22001") ? BERGY_LIMIT : BERGY_IO;
}

static inline size_t bg_sql_param_count(const struct bg_sql_statement *statement)
{
    size_t count = 0;
    while (statement->params != NULL && statement->params[count] != NULL) {
        count++;
    }
    return count;
}

/* Most client libraries count in whole seconds. */
static inline unsigned bg_sql_seconds(int64_t duration_ms)
{
    return (unsigned)((duration_ms + 999) / 1000);
}

#endif
