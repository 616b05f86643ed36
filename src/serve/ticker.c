/* Calling a function at intervals, on a thread of its own. */
#include "serve/ticker.h"

#include "base/thread.h"

static void *run(void *context)
{
    struct bg_ticker *ticker = context;

    pthread_mutex_lock(&ticker->lock);
    while (!ticker->is_stopping) {
        if (!bg_wait_for(&ticker->woken, &ticker->lock, ticker->interval_ms)) {
            pthread_mutex_unlock(&ticker->lock);
            ticker->tick(ticker->context);
            pthread_mutex_lock(&ticker->lock);
        }
    }
    pthread_mutex_unlock(&ticker->lock);
    return NULL;
}

static void dispose(struct bg_ticker *ticker)
{
    pthread_mutex_destroy(&ticker->lock);
    pthread_cond_destroy(&ticker->woken);
}

bergy_status bg_ticker_start(struct bg_ticker *ticker, bergy_error *err)
{
    pthread_mutex_init(&ticker->lock, NULL);
    pthread_cond_init(&ticker->woken, NULL);
    ticker->is_running = bg_thread_start(run, ticker, &ticker->thread);
    if (!ticker->is_running) {
        dispose(ticker);
        return bg_fail(err, BERGY_IO, "the system refuses another thread");
    }
    return BERGY_OK;
}

void bg_ticker_stop(struct bg_ticker *ticker)
{
    if (!ticker->is_running) {
        return;
    }
    pthread_mutex_lock(&ticker->lock);
    ticker->is_stopping = true;
    pthread_cond_signal(&ticker->woken);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    ticker->is_running = false;
    dispose(ticker);
}
