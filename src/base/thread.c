/*
 * Starting threads. They block signals, so that the host program's handlers run on its own threads.
 */
#include "base/thread.h"

#include <signal.h>
#include <time.h>

#define STACK_BYTES (8 * BG_MIB)

bool bg_thread_start(void *(*run)(void *context), void *context, pthread_t *joinable)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigset_t previous;

    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    pthread_attr_setdetachstate(&attributes, joinable != NULL ? PTHREAD_CREATE_JOINABLE
                                                              : PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started =
        pthread_create(joinable != NULL ? joinable : &thread, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

bool bg_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t duration_ms)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    int64_t ns = until.tv_nsec + duration_ms % 1000 * 1000000;
    until.tv_sec += duration_ms / 1000 + ns / 1000000000;
    until.tv_nsec = ns % 1000000000;
    return pthread_cond_timedwait(condition, lock, &until) == 0;
}
