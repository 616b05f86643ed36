/* Running statements in SQLite, and wording its failures. */
#include "catalog/sql/sqlite_connection.h"

#include <string.h>

#include "base/alloc.h"

static bergy_status check(struct bg_sqlite_connection *connection, int code, bergy_error *err)
{
    const char *path = connection->path;

    connection->last_code = code & 0xFF;
    switch (code & 0xFF) {
    case SQLITE_OK:
    case SQLITE_DONE:
        return BERGY_OK;
    case SQLITE_NOMEM:
        return bg_no_memory(err);
    case SQLITE_BUSY:
        return bg_fail(err, BERGY_IO,
                       "%s stayed locked by another program for all of bergy.sql.busy-timeout-ms",
                       path);
    default:
        break;
    }
    bergy_status status = BERGY_IO;
    if (code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE) {
        status = BERGY_EXISTS;
    } else if ((code & 0xFF) == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        status = BERGY_CORRUPT;
    }
    status =
        (code & 0xFF) == SQLITE_READONLY || (code & 0xFF) == SQLITE_PERM ? BERGY_DENIED : status;
    bg_error_set(err, status, "%s: %s", path[0] != '\0' ? path : "SQLite",
                 sqlite3_errmsg(connection->handle));
    if ((code & 0xFF) == SQLITE_CANTOPEN || (code & 0xFF) == SQLITE_IOERR) {
        int cause = sqlite3_system_errno(connection->handle);
        if (cause != 0) {
            bg_error_append_errno(err, cause);
        }
    }
    return status;
}

static void disconnect(struct bg_connection *base)
{
    struct bg_sqlite_connection *connection = (struct bg_sqlite_connection *)base;

    for (size_t i = 0; i < BG_SQLITE_KEPT_STATEMENTS; i++) {
        sqlite3_finalize(connection->statements[i]);
    }
    sqlite3_close(connection->handle);
    bg_free(connection);
}

bergy_status bg_sqlite_connect(const char *path, int flags, struct bg_sqlite_connection **out,
                               bergy_error *err)
{
    struct bg_sqlite_connection *connection = BG_NEW(struct bg_sqlite_connection);

    if (connection == NULL) {
        return bg_no_memory(err);
    }
    connection->base.close = disconnect;
    connection->path = path;
    int code = sqlite3_open_v2(path[0] != '\0' ? path : ":memory:", &connection->handle,
                               flags | SQLITE_OPEN_NOMUTEX, NULL);
    bergy_status rc = check(connection, code, err);
    if (rc != BERGY_OK) {
        disconnect(&connection->base);
        return rc;
    }
    sqlite3_extended_result_codes(connection->handle, 1);
    *out = connection;
    return BERGY_OK;
}

/* Lends the statement. A new one takes the place of the oldest. */
static bergy_status prepare(struct bg_sqlite_connection *connection, const char *sql,
                            sqlite3_stmt **out, bergy_error *err)
{
    for (size_t i = 0; i < BG_SQLITE_KEPT_STATEMENTS && connection->statements[i] != NULL; i++) {
        if (strcmp(sqlite3_sql(connection->statements[i]), sql) == 0) {
            *out = connection->statements[i];
            return BERGY_OK;
        }
    }
    bergy_status rc =
        check(connection, sqlite3_prepare_v2(connection->handle, sql, -1, out, NULL), err);
    if (rc == BERGY_OK) {
        size_t slot = connection->prepared_count++ % BG_SQLITE_KEPT_STATEMENTS;
        sqlite3_finalize(connection->statements[slot]);
        connection->statements[slot] = *out;
    }
    return rc;
}

static bergy_status visit_row(sqlite3_stmt *prepared, const struct bg_sql_statement *statement,
                              bergy_error *err)
{
    const char *row[BG_SQL_MAX_COLUMNS] = { 0 };

    for (int i = 0; i < sqlite3_column_count(prepared) && i < BG_SQL_MAX_COLUMNS; i++) {
        bool is_null = sqlite3_column_type(prepared, i) == SQLITE_NULL;
        row[i] = (const char *)sqlite3_column_text(prepared, i);
        if (row[i] == NULL && !is_null) {
            return bg_no_memory(err);
        }
    }
    return statement->visit(statement->context, row, err);
}

bergy_status bg_sqlite_execute(struct bg_sqlite_connection *connection,
                               const struct bg_sql_statement *statement, size_t *row_count,
                               bergy_error *err)
{
    sqlite3_stmt *prepared = NULL;
    int code;
    bergy_status rc;

    *row_count = 0;
    BG_TRY(prepare(connection, statement->sql, &prepared, err));
    for (int i = 0; statement->params != NULL && statement->params[i] != NULL; i++) {
        code = sqlite3_bind_text(prepared, i + 1, statement->params[i], -1, SQLITE_STATIC);
        BG_TRY(check(connection, code, err));
    }
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
        ++*row_count;
        if (statement->visit != NULL) {
            BG_TRY(visit_row(prepared, statement, err));
        }
    }
    BG_TRY(check(connection, code, err));
    if (!sqlite3_stmt_readonly(prepared)) {
        *row_count = (size_t)sqlite3_changes(connection->handle);
    }
done:
    if (prepared != NULL) {
        sqlite3_reset(prepared);
        sqlite3_clear_bindings(prepared);
    }
    return rc == BERGY_CANCELLED ? BERGY_OK : rc;
}

bergy_status bg_sqlite_run(struct bg_sqlite_connection *connection, const char *sql,
                           bergy_error *err)
{
    return bg_sqlite_execute(connection, &(struct bg_sql_statement){ .sql = sql }, &(size_t){ 0 },
                             err);
}

bergy_status bg_sqlite_commit(struct bg_sqlite_connection *connection, bergy_error *err)
{
    bergy_status rc = bg_sqlite_run(connection, "COMMIT", err);

    /* SQLITE_BUSY means that nothing changed. Any other failure may have come after the commit took
     * effect. */
    return rc != BERGY_OK && connection->last_code != SQLITE_BUSY
               ? bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN)
               : rc;
}
