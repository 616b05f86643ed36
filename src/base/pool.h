/*
 * The one thread pool. It starts threads on first use, and again in a forked child.
 *
 * Whoever waits for a job that no worker has begun runs it. So work never depends on a free
 * worker, parallel loops may nest, and everything still works when no thread can be started.
 */
#ifndef BG_POOL_H
#define BG_POOL_H

#include "base/error.h"

/* Set `run` and `context`, and zero the rest. A job that was waited for may be started again. */
struct bg_job {
    void (*run)(void *context);
    void *context;
    struct bg_job *next;
    int state;
    unsigned generation;
};

/*
 * Queues the job, and grows the pool to `threads` workers. The pool does not limit an operation:
 * each keeps to its own thread count by the number of jobs that it has in flight.
 */
void bg_job_start(struct bg_job *job, size_t threads);

/*
 * Returns when the job has run, at once if it was never started. Returns false if the job was in
 * flight when the process forked, in which case it is lost, perhaps half done.
 */
bool bg_job_wait(struct bg_job *job);

/* As bg_job_wait, except that a job which no worker has begun is dropped. */
bool bg_job_cancel(struct bg_job *job);

/* `worker` is below the loop's thread count and names scratch space that no one else is using. */
typedef bergy_status (*bg_loop_body)(void *context, size_t index, size_t worker, bergy_error *err);

/*
 * Calls `body` for each index below `count`, handing them out in order to at most `threads`
 * threads, the caller's included as worker 0. After a failure no further index starts, and the
 * failure with the lowest index is reported.
 */
BG_NODISCARD bergy_status bg_parallel_for(size_t count, size_t threads, bg_loop_body body,
                                          void *context, bergy_error *err);

#define BG_MAX_THREADS 256

#endif
