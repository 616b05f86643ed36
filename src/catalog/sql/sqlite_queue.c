/* Commits and reads take turns, so that neither can starve the other. */
#include "catalog/sql/sqlite_queue.h"

/* Other programs are locked out until the commit. */
#define MAX_RIDERS 15

struct bg_sqlite_rider {
    struct bg_sqlite_rider *earlier;
    size_t number;
    bool is_told;
    bergy_error outcome;
};

void bg_sqlite_queue_init(struct bg_sqlite_queue *queue)
{
    pthread_mutex_init(&queue->writer, NULL);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->readers_left, NULL);
    pthread_cond_init(&queue->commit_ended, NULL);
    pthread_cond_init(&queue->riders_told, NULL);
}

void bg_sqlite_queue_dispose(struct bg_sqlite_queue *queue)
{
    pthread_mutex_destroy(&queue->writer);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->readers_left);
    pthread_cond_destroy(&queue->commit_ended);
    pthread_cond_destroy(&queue->riders_told);
}

void bg_sqlite_queue_enter(struct bg_sqlite_queue *queue, bool writes)
{
    if (writes) {
        queue->waiting_writers++;
        pthread_mutex_lock(&queue->writer);
        queue->waiting_writers--;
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

static void stop_readers(struct bg_sqlite_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_committing = true;
    while (queue->readers > 0) {
        pthread_cond_wait(&queue->readers_left, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
}

/* Those who waited are counted as readers at once, so that the next commit waits for them. */
static void admit_readers(struct bg_sqlite_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_committing = false;
    queue->commits++;
    queue->readers = queue->waiting_readers;
    queue->waiting_readers = 0;
    pthread_cond_broadcast(&queue->commit_ended);
    pthread_mutex_unlock(&queue->lock);
}

bool bg_sqlite_queue_has_next(const struct bg_sqlite_queue *queue)
{
    return queue->waiting_writers > 0 &&
           (queue->riders == NULL || queue->riders->number < MAX_RIDERS);
}

bergy_status bg_sqlite_queue_ride(struct bg_sqlite_queue *queue,
                                  struct bg_sqlite_connection *connection, bergy_error *err)
{
    struct bg_sqlite_rider rider = { queue->riders, .number = queue->riders != NULL
                                                                  ? queue->riders->number + 1
                                                                  : 1 };

    queue->riders = &rider;
    queue->shared = connection;
    pthread_mutex_unlock(&queue->writer);
    pthread_mutex_lock(&queue->lock);
    while (!rider.is_told) {
        pthread_cond_wait(&queue->riders_told, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): whoever told it has emptied the list.
     */
    return rider.outcome.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &rider.outcome);
}

void bg_sqlite_queue_tell(struct bg_sqlite_queue *queue, const bergy_error *outcome)
{
    pthread_mutex_lock(&queue->lock);
    for (; queue->riders != NULL; queue->riders = queue->riders->earlier) {
        queue->riders->outcome = *outcome;
        queue->riders->is_told = true;
    }
    queue->shared = NULL;
    pthread_cond_broadcast(&queue->riders_told);
    pthread_mutex_unlock(&queue->lock);
}

bergy_status bg_sqlite_queue_commit(struct bg_sqlite_queue *queue,
                                    struct bg_sqlite_connection *connection, bergy_error *err)
{
    bergy_error outcome = { 0 };

    stop_readers(queue);
    outcome.status = bg_sqlite_commit(connection, &outcome);
    admit_readers(queue);
    bg_sqlite_queue_tell(queue, &outcome);
    return outcome.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &outcome);
}
