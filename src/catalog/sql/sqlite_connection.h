/* One connection to SQLite, with the statements that it has prepared. One thread at a time. */
#ifndef BG_SQLITE_CONNECTION_H
#define BG_SQLITE_CONNECTION_H

#include <sqlite3.h>
#include <sys/stat.h>

#include "catalog/connections.h"
#include "catalog/sql/driver.h"

#define BG_SQLITE_KEPT_STATEMENTS 24

struct bg_sqlite_connection {
    struct bg_connection base;
    sqlite3 *handle;
    const char *path; /* Borrowed. Empty for a database in memory. */
    struct stat file; /* As it was when the connection was last taken up. */
    int last_code;    /* SQLite's result for the last statement. */
    bool is_durable;  /* It has been told to sync its commits. */
    sqlite3_stmt *statements[BG_SQLITE_KEPT_STATEMENTS];
    size_t prepared_count;
};

/* `flags` are those of sqlite3_open_v2. Close it through `base`. */
BG_NODISCARD bergy_status bg_sqlite_connect(const char *path, int flags,
                                            struct bg_sqlite_connection **out, bergy_error *err);

/* As the driver's `execute`. */
BG_NODISCARD bergy_status bg_sqlite_execute(struct bg_sqlite_connection *connection,
                                            const struct bg_sql_statement *statement,
                                            size_t *row_count, bergy_error *err);

/* Runs one statement that has no parameters. */
BG_NODISCARD bergy_status bg_sqlite_run(struct bg_sqlite_connection *connection, const char *sql,
                                        bergy_error *err);

BG_NODISCARD bergy_status bg_sqlite_commit(struct bg_sqlite_connection *connection,
                                           bergy_error *err);

#endif
