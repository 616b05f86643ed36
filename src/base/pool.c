/* A first-in, first-out queue of jobs under one lock, and the parallel loop built on it. */
#include "base/pool.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/thread.h"

enum {
    IDLE,
    QUEUED,
    RUNNING
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t job_queued;
    pthread_cond_t job_finished;
    struct bg_job *first, *last;
    size_t workers;
    unsigned generation; /* Counts forks, to tell jobs of the parent's from ours. */
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER,
           .job_queued = PTHREAD_COND_INITIALIZER,
           .job_finished = PTHREAD_COND_INITIALIZER };

static void lock_pool(void)
{
    pthread_mutex_lock(&pool.lock);
}

static void unlock_pool(void)
{
    pthread_mutex_unlock(&pool.lock);
}

static void restart_in_child(void)
{
    pthread_cond_init(&pool.job_queued, NULL);
    pthread_cond_init(&pool.job_finished, NULL);
    pool.first = pool.last = NULL;
    pool.workers = 0;
    pool.generation++;
    unlock_pool();
}

static void install_fork_handlers(void)
{
    pthread_atfork(lock_pool, unlock_pool, restart_in_child);
}

static void dequeue(struct bg_job *job)
{
    struct bg_job *before = NULL;
    for (struct bg_job *at = pool.first; at != job; at = at->next) {
        before = at;
    }
    *(before != NULL ? &before->next : &pool.first) = job->next;
    if (pool.last == job) {
        pool.last = before;
    }
    job->state = IDLE;
}

/* Called with the lock held, which it drops while the job runs. */
static void run_queued(struct bg_job *job)
{
    dequeue(job);
    job->state = RUNNING;
    unlock_pool();
    job->run(job->context);
    lock_pool();
    job->state = IDLE;
    pthread_cond_broadcast(&pool.job_finished);
}

static void *work(void *unused)
{
    (void)unused;
    lock_pool();
    for (;;) {
        while (pool.first == NULL) {
            pthread_cond_wait(&pool.job_queued, &pool.lock);
        }
        run_queued(pool.first);
    }
    return NULL;
}

void bg_job_start(struct bg_job *job, size_t threads)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_fork_handlers);

    lock_pool();
    while (pool.workers < BG_MIN(threads, BG_MAX_THREADS) && bg_thread_start(work, NULL, NULL)) {
        pool.workers++;
    }
    job->next = NULL;
    job->state = QUEUED;
    job->generation = pool.generation;
    *(pool.last != NULL ? &pool.last->next : &pool.first) = job;
    pool.last = job;
    unlock_pool();
    pthread_cond_signal(&pool.job_queued);
}

static bool is_lost(const struct bg_job *job)
{
    return job->state != IDLE && job->generation != pool.generation;
}

static bool settle(struct bg_job *job, void (*if_queued)(struct bg_job *job))
{
    lock_pool();
    bool lost = is_lost(job);
    if (!lost && job->state == QUEUED) {
        if_queued(job);
    }
    while (!lost && job->state == RUNNING) {
        pthread_cond_wait(&pool.job_finished, &pool.lock);
    }
    unlock_pool();
    return !lost;
}

bool bg_job_wait(struct bg_job *job)
{
    return settle(job, run_queued);
}

bool bg_job_cancel(struct bg_job *job)
{
    return settle(job, dequeue);
}

struct loop {
    bg_loop_body body;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_size_t next_worker;
    size_t failed_index; /* With `error`, guarded by the pool's lock. */
    bergy_error error;
};

static void run_indices(struct loop *loop, size_t worker)
{
    bergy_error error;
    error.message[0] = '\0';
    for (size_t i; (i = atomic_fetch_add(&loop->next_index, 1)) < loop->count;) {
        bergy_status status = loop->body(loop->context, i, worker, &error);
        if (status != BERGY_OK) {
            atomic_store(&loop->next_index, loop->count);
            error.status = status;
            lock_pool();
            if (i < loop->failed_index) {
                loop->failed_index = i;
                loop->error = error;
            }
            unlock_pool();
        }
    }
}

static void help_loop(void *context)
{
    struct loop *loop = context;
    run_indices(loop, atomic_fetch_add(&loop->next_worker, 1));
}

bergy_status bg_parallel_for(size_t count, size_t threads, bg_loop_body body, void *context,
                             bergy_error *err)
{
    struct bg_job helpers[BG_MAX_THREADS];
    struct loop loop = {
        .body = body, .context = context, .count = count, .next_worker = 1, .failed_index = count
    };
    size_t used = BG_MIN(BG_MIN(threads, count), BG_MAX_THREADS);

    for (size_t i = 1; i < used; i++) {
        helpers[i] = (struct bg_job){ .run = help_loop, .context = &loop };
        bg_job_start(&helpers[i], used - 1);
    }
    run_indices(&loop, 0);
    for (size_t i = 1; i < used; i++) {
        bg_job_cancel(&helpers[i]);
    }
    return loop.failed_index < count ? bg_error_copy(err, &loop.error) : BERGY_OK;
}
