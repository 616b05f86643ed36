/*
 * The SQLite driver.
 *
 * A connection must not cross a fork, so a fork waits until no transaction is open, and closes the
 * idle connections. Each transaction on a file has a connection of its own, which is closed after
 * it unless the catalog is busy. A database in memory has one connection, which transactions take
 * in turn.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/properties.h"
#include "catalog/sql/dialect.h"
#include "catalog/sql/sqlite_connection.h"
#include "catalog/sql/sqlite_queue.h"
#include "catalog/sql/sqlite_uri.h"
#include "io/backends.h"
#include "os/file.h"

#define DEFAULT_BUSY_TIMEOUT_MS 60000

struct database {
    char *path; /* Empty for one in memory. */
    bool read_only;
    int64_t busy_timeout_ms;
    struct bg_sqlite_connection *memory;
    atomic_int busy_count;
    struct bg_connections idle;
    struct bg_sqlite_queue queue;
    struct database *next_busy;
};

struct transaction {
    struct database *database;
    struct bg_sqlite_connection *connection;
    int64_t deadline_us; /* Its time in the queue counts towards the busy timeout. */
    bool is_queued;
    bool has_savepoint; /* In a transaction that earlier writers began. */
    bool is_exclusive;  /* It writes, or has the one connection of a database in memory. */
};

/* A fork closes the gate before it waits, so that new transactions cannot starve it. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static struct database *first_busy; /* The gate guards this list. */
static atomic_size_t open_transactions;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;

static void before_fork(void)
{
    pthread_mutex_lock(&gate);
    while (open_transactions > 0) {
        bg_sleep_ms(1);
    }
    for (struct database *busy = first_busy; busy != NULL; busy = busy->next_busy) {
        bg_connections_dispose(&busy->idle);
    }
}

static void after_fork(void)
{
    pthread_mutex_unlock(&gate);
}

static void install_fork_handlers(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void enter(void)
{
    pthread_once(&fork_handlers, install_fork_handlers);
    pthread_mutex_lock(&gate);
    open_transactions++;
    pthread_mutex_unlock(&gate);
}

static void leave(void)
{
    open_transactions--;
}

static void add_busy(struct database *database, int count)
{
    struct database **link = &first_busy;

    pthread_mutex_lock(&gate);
    while (*link != NULL && *link != database) {
        link = &(*link)->next_busy;
    }
    *link = *link != NULL ? database->next_busy : NULL;
    database->busy_count += count;
    if (database->busy_count > 0) {
        database->next_busy = first_busy;
        first_busy = database;
    }
    bg_connections_dispose(&database->idle);
    pthread_mutex_unlock(&gate);
}

static void set_busy(void *context, bool is_busy)
{
    add_busy(context, is_busy ? 1 : -1);
}

static void destroy(void *context)
{
    struct database *database = context;

    add_busy(database, -database->busy_count);
    enter();
    if (database->memory != NULL) {
        database->memory->base.close(&database->memory->base);
    }
    leave();
    bg_sqlite_queue_dispose(&database->queue);
    bg_free(database->path);
    bg_free(database);
}

static bergy_status open_database(const char *uri, bergy_properties properties, void **out,
                                  bergy_error *err)
{
    struct database *database = BG_NEW(struct database);
    struct bg_buf path = { 0 };
    bergy_status rc;

    if (database == NULL) {
        return bg_no_memory(err);
    }
    bg_sqlite_queue_init(&database->queue);
    database->busy_timeout_ms = DEFAULT_BUSY_TIMEOUT_MS;
    BG_TRY(bg_property_int(properties, "bergy.sql.busy-timeout-ms", 0, INT32_MAX,
                           &database->busy_timeout_ms, err));
    BG_TRY(bg_sqlite_uri_parse(uri, &path, &database->read_only, err));
    BG_TRY(bg_buf_finish_text(&path, &database->path, err));
    *out = database;
done:
    if (rc != BERGY_OK) {
        destroy(database);
    }
    bg_buf_dispose(&path);
    return rc;
}

static bergy_status connect_to_memory(struct transaction *transaction, bergy_error *err)
{
    struct database *database = transaction->database;
    bergy_status rc = database->memory == NULL
                          ? bg_sqlite_connect("", SQLITE_OPEN_READWRITE, &database->memory, err)
                          : BERGY_OK;

    transaction->connection = database->memory;
    return rc;
}

/* NULL if there is none to this very file: a backup may have been put in the old one's place. */
static struct bg_sqlite_connection *take_idle(struct database *database, const struct stat *file)
{
    struct bg_sqlite_connection *idle;

    while ((idle = (struct bg_sqlite_connection *)bg_connections_take(&database->idle)) != NULL &&
           (idle->file.st_dev != file->st_dev || idle->file.st_ino != file->st_ino)) {
        idle->base.close(&idle->base);
    }
    /* SQLite trusts its cached pages by a counter, which a restored backup may share. */
    if (idle != NULL && bg_os_modified_ms(&idle->file) != bg_os_modified_ms(file)) {
        sqlite3_db_release_memory(idle->handle);
    }
    return idle;
}

static bergy_status connect_to_file(struct transaction *transaction, enum bg_sql_access access,
                                    bergy_error *err)
{
    struct database *database = transaction->database;
    /* Even a reader asks to write: it may have to roll back what a crashed writer left. */
    int flags = database->read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    struct stat file = { 0 };
    bergy_status rc = BERGY_OK;

    if (stat(database->path, &file) != 0 && errno == ENOENT) {
        if (access != BG_SQL_CREATE || database->read_only) {
            return bg_fail(err, BERGY_NOT_FOUND, "the catalog %s does not exist", database->path);
        }
        rc = bg_local_make_parent(database->path, err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "cannot create %s", database->path);
            return bg_is_inconclusive(rc) ? rc : bg_error_recast(err, rc, rc, BERGY_IO);
        }
        flags |= SQLITE_OPEN_CREATE;
    }
    transaction->connection = take_idle(database, &file);
    if (transaction->connection == NULL) {
        BG_TRY(bg_sqlite_connect(database->path, flags, &transaction->connection, err));
    }
    int64_t left_ms = (transaction->deadline_us - bg_steady_us() + 999) / 1000;
    sqlite3_busy_timeout(transaction->connection->handle, (int)BG_MAX(left_ms, 0));
    transaction->connection->file = file;
done:
    return rc;
}

static void release_connection(struct database *database, struct bg_sqlite_connection *connection)
{
    if (!sqlite3_get_autocommit(connection->handle)) {
        sqlite3_exec(connection->handle, "ROLLBACK", NULL, NULL, NULL);
    }
    if (connection == database->memory) {
        return;
    }
    if (database->busy_count > 0 && sqlite3_get_autocommit(connection->handle)) {
        bg_connections_put(&database->idle, &connection->base);
    } else {
        connection->base.close(&connection->base);
    }
}

/* The changes of the writers before it must land, though this one has given up. */
static void finish_for_riders(struct transaction *transaction)
{
    struct bg_sqlite_queue *queue = &transaction->database->queue;
    bergy_error err = { 0 };

    if (transaction->has_savepoint) {
        err.status = bg_sqlite_run(transaction->connection, "ROLLBACK TO own", &err);
    }
    if (err.status == BERGY_OK) {
        bergy_status told = bg_sqlite_queue_commit(queue, transaction->connection, &err);
        (void)told;
    } else {
        bg_error_prefix(&err, "a change beside this one failed, and both were undone");
        bg_sqlite_queue_tell(queue, &err);
    }
}

static void end(void *context)
{
    struct transaction *transaction = context;

    if (transaction->is_queued && transaction->is_exclusive &&
        transaction->database->queue.riders != NULL) {
        finish_for_riders(transaction);
    }
    if (transaction->connection != NULL) {
        release_connection(transaction->database, transaction->connection);
    }
    if (transaction->is_queued) {
        bg_sqlite_queue_leave(&transaction->database->queue, transaction->is_exclusive);
    }
    leave();
    bg_free(transaction);
}

/*
 * EXTRA also syncs the folder once the journal is gone, without which a commit can be undone. Only
 * macOS heeds `fullfsync`, and there a commit is not durable without it.
 */
static bergy_status begin_writing(struct bg_sqlite_connection *connection, bergy_error *err)
{
    bergy_status rc;

    if (!connection->is_durable) {
        BG_TRY(bg_sqlite_run(connection, "PRAGMA synchronous=EXTRA", err));
        BG_TRY(bg_sqlite_run(connection, "PRAGMA fullfsync=ON", err));
        connection->is_durable = true;
    }
    BG_TRY(bg_sqlite_run(connection, "BEGIN IMMEDIATE", err));
done:
    return rc;
}

static bergy_status begin(void *context, enum bg_sql_access access, void **out, bergy_error *err)
{
    struct database *database = context;
    struct transaction *transaction = BG_NEW(struct transaction);
    bool is_in_memory = database->path[0] == '\0';
    bergy_status rc;

    if (transaction == NULL) {
        return bg_no_memory(err);
    }
    enter();
    *transaction =
        (struct transaction){ database,
                              .deadline_us = bg_steady_us() + database->busy_timeout_ms * 1000,
                              .is_queued = is_in_memory || database->busy_count > 0,
                              .is_exclusive = is_in_memory || access != BG_SQL_READ };
    if (transaction->is_queued) {
        bg_sqlite_queue_enter(&database->queue, transaction->is_exclusive);
    }
    if (transaction->is_queued && transaction->is_exclusive && database->queue.shared != NULL) {
        transaction->connection = database->queue.shared;
        BG_TRY(bg_sqlite_run(transaction->connection, "SAVEPOINT own", err));
        transaction->has_savepoint = true;
    } else {
        BG_TRY(is_in_memory ? connect_to_memory(transaction, err)
                            : connect_to_file(transaction, access, err));
        BG_TRY(access == BG_SQL_READ ? bg_sqlite_run(transaction->connection, "BEGIN", err)
                                     : begin_writing(transaction->connection, err));
    }
    *out = transaction;
done:
    if (rc != BERGY_OK) {
        end(transaction);
    }
    return rc;
}

static bergy_status execute(void *transaction, const struct bg_sql_statement *statement,
                            size_t *row_count, bergy_error *err)
{
    return bg_sqlite_execute(((struct transaction *)transaction)->connection, statement, row_count,
                             err);
}

/* The two names are our own constants. */
static bergy_status has_column(void *transaction, const char *table, const char *column, bool *out,
                               bergy_error *err)
{
    struct bg_sqlite_connection *connection = ((struct transaction *)transaction)->connection;
    bergy_error cause;
    char sql[128];

    (void)snprintf(sql, sizeof sql, "SELECT %s FROM %s LIMIT 0", column, table);
    *out = bg_sqlite_run(connection, sql, &cause) == BERGY_OK;
    return *out || (connection->last_code == SQLITE_ERROR && strstr(cause.message, "no such "))
               ? BERGY_OK
               : bg_error_copy(err, &cause);
}

static bergy_status define(void *transaction, enum bg_sql_definition definition, bergy_error *err)
{
    return bg_sqlite_run(((struct transaction *)transaction)->connection,
                         bg_sql_standard_definitions[definition], err);
}

static bergy_status commit(void *context, bergy_error *err)
{
    struct transaction *transaction = context;
    struct bg_sqlite_connection *connection = transaction->connection;
    struct bg_sqlite_queue *queue = &transaction->database->queue;

    if (!transaction->is_queued || !transaction->is_exclusive) {
        return bg_sqlite_commit(connection, err);
    }
    if (connection == transaction->database->memory || !bg_sqlite_queue_has_next(queue) ||
        sqlite3_get_autocommit(connection->handle)) {
        return bg_sqlite_queue_commit(queue, connection, err);
    }
    transaction->connection = NULL;
    transaction->is_queued = false;
    return bg_sqlite_queue_ride(queue, connection, err);
}

const struct bg_sql_driver bg_sqlite_driver = {
    .accepts = bg_sqlite_uri_accepts,
    .open = open_database,
    .destroy = destroy,
    .set_busy = set_busy,
    .begin = begin,
    .has_column = has_column,
    .define = define,
    .execute = execute,
    .commit = commit,
    .end = end,
};
