/* A thread that does one thing again and again, until it is told to stop. */
#ifndef BG_SERVE_TICKER_H
#define BG_SERVE_TICKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

/* Set the first three, and zero the rest. The first tick comes after one interval. */
struct bg_ticker {
    void (*tick)(void *context);
    void *context;
    int64_t interval_ms;
    atomic_bool is_stopping; /* A long tick should look at this. */
    bool is_running;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
};

BG_NODISCARD bergy_status bg_ticker_start(struct bg_ticker *ticker, bergy_error *err);

/* Waits for the tick that is under way. Accepts a ticker that was never started. */
void bg_ticker_stop(struct bg_ticker *ticker);

#endif
