/*
 * The order in which this process's transactions use one SQLite file. SQLite's own locks would give
 * the same safety, but whoever meets one of them sleeps for a millisecond or more and tries again.
 *
 * Writers that wait for each other share one transaction, and so its syncs. Each has a savepoint in
 * it, the last commits it, and none is told that it succeeded before that.
 */
#ifndef BG_SQLITE_QUEUE_H
#define BG_SQLITE_QUEUE_H

#include <pthread.h>
#include <stdatomic.h>

#include "catalog/sql/sqlite_connection.h"

struct bg_sqlite_queue {
    pthread_mutex_t writer; /* Held for the whole of a transaction that writes. */
    atomic_size_t waiting_writers;
    /* Those whose changes await the commit, and the connection that has them. Under `writer`. */
    struct bg_sqlite_rider *riders;
    struct bg_sqlite_connection *shared;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t readers_left, commit_ended, riders_told;
    size_t readers, waiting_readers;
    uint64_t commits;
    bool is_committing;
};

void bg_sqlite_queue_init(struct bg_sqlite_queue *queue);
void bg_sqlite_queue_dispose(struct bg_sqlite_queue *queue);

/* Around a transaction. One writes at a time, beside any number that read. */
void bg_sqlite_queue_enter(struct bg_sqlite_queue *queue, bool writes);
void bg_sqlite_queue_leave(struct bg_sqlite_queue *queue, bool writes);

/* Whether a writer that has made its changes should leave the commit to the next. */
bool bg_sqlite_queue_has_next(const struct bg_sqlite_queue *queue);

/* Leaves the queue, passing the connection on as `shared`, and waits for the commit's outcome. */
BG_NODISCARD bergy_status bg_sqlite_queue_ride(struct bg_sqlite_queue *queue,
                                               struct bg_sqlite_connection *connection,
                                               bergy_error *err);

/* Commits, while nobody can read, and tells the riders. */
BG_NODISCARD bergy_status bg_sqlite_queue_commit(struct bg_sqlite_queue *queue,
                                                 struct bg_sqlite_connection *connection,
                                                 bergy_error *err);

/* Tells the riders of another outcome. */
void bg_sqlite_queue_tell(struct bg_sqlite_queue *queue, const bergy_error *outcome);

#endif
