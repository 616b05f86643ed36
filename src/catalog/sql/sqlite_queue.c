/* Commits and reads take turns, so that neither can starve the other. */
#include "catalog/sql/sqlite_queue.h"

void bg_sqlite_queue_init(struct bg_sqlite_queue *queue)
{
    pthread_mutex_init(&queue->writer, NULL);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->readers_left, NULL);
    pthread_cond_init(&queue->commit_ended, NULL);
}

void bg_sqlite_queue_dispose(struct bg_sqlite_queue *queue)
{
    pthread_mutex_destroy(&queue->writer);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->readers_left);
    pthread_cond_destroy(&queue->commit_ended);
}

void bg_sqlite_queue_enter(struct bg_sqlite_queue *queue, bool writes)
{
    if (writes) {
        pthread_mutex_lock(&queue->writer);
        return;
    }
    pthread_mutex_lock(&queue->lock);
    if (queue->is_committing) {
        queue->waiting_readers++;
        for (uint64_t commits = queue->commits; commits == queue->commits;) {
            pthread_cond_wait(&queue->commit_ended, &queue->lock);
        }
    } else {
        queue->readers++;
    }
    pthread_mutex_unlock(&queue->lock);
}

void bg_sqlite_queue_leave(struct bg_sqlite_queue *queue, bool writes)
{
    if (writes) {
        pthread_mutex_unlock(&queue->writer);
        return;
    }
    pthread_mutex_lock(&queue->lock);
    if (--queue->readers == 0) {
        pthread_cond_signal(&queue->readers_left);
    }
    pthread_mutex_unlock(&queue->lock);
}

void bg_sqlite_queue_begin_commit(struct bg_sqlite_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_committing = true;
    while (queue->readers > 0) {
        pthread_cond_wait(&queue->readers_left, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
}

/* Those who waited are counted as readers at once, so that the next commit waits for them. */
void bg_sqlite_queue_end_commit(struct bg_sqlite_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_committing = false;
    queue->commits++;
    queue->readers = queue->waiting_readers;
    queue->waiting_readers = 0;
    pthread_cond_broadcast(&queue->commit_ended);
    pthread_mutex_unlock(&queue->lock);
}
