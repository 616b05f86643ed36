/* Starting one of the library's own threads. Work goes to the pool instead: see pool.h. */
#ifndef BG_THREAD_H
#define BG_THREAD_H

#include <pthread.h>

#include "base/compiler.h"

/* The thread is detached if `joinable` is NULL. False if the system refuses one. */
BG_NODISCARD bool bg_thread_start(void *(*run)(void *context), void *context, pthread_t *joinable);

/* As pthread_cond_timedwait, for a length of time. False if that has passed. */
bool bg_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t duration_ms);

#endif
