/*
 * The order in which this process's transactions use one SQLite file. SQLite's own locks would give
 * the same safety, but whoever meets one of them sleeps for a millisecond or more and tries again.
 */
#ifndef BG_SQLITE_QUEUE_H
#define BG_SQLITE_QUEUE_H

#include <pthread.h>

#include "base/compiler.h"

struct bg_sqlite_queue {
    pthread_mutex_t writer; /* Held for the whole of a transaction that writes. */
    pthread_mutex_t lock;
    pthread_cond_t readers_left, commit_ended;
    size_t readers, waiting_readers;
    uint64_t commits;
    bool is_committing;
};

void bg_sqlite_queue_init(struct bg_sqlite_queue *queue);
void bg_sqlite_queue_dispose(struct bg_sqlite_queue *queue);

/* Around a transaction. One writes at a time, beside any number that read. */
void bg_sqlite_queue_enter(struct bg_sqlite_queue *queue, bool writes);
void bg_sqlite_queue_leave(struct bg_sqlite_queue *queue, bool writes);

/* Around a writer's COMMIT, during which nobody can read. */
void bg_sqlite_queue_begin_commit(struct bg_sqlite_queue *queue);
void bg_sqlite_queue_end_commit(struct bg_sqlite_queue *queue);

#endif
