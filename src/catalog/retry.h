/* The one loop in which a commit that has lost a race is tried again. */
#ifndef BG_CATALOG_RETRY_H
#define BG_CATALOG_RETRY_H

#include "base/error.h"
#include "catalog/owner/turn.h"

/* What is left of a `commit.retry.*` or `commit.status-check.*` policy. */
struct bg_backoff {
    int64_t retries, wait_ms, max_wait_ms, total_ms;
};

static inline bool bg_backoff_allows(const struct bg_backoff *backoff)
{
    return backoff->retries > 0 && backoff->total_ms > 0;
}

/* Uses up one retry, whose wait took that long. */
static inline void bg_backoff_spend(struct bg_backoff *backoff, int64_t waited_ms)
{
    backoff->retries--;
    backoff->wait_ms = BG_MIN(backoff->wait_ms, backoff->max_wait_ms) * 2;
    backoff->total_ms -= waited_ms;
}

/* Uses up one retry, and sleeps. The runtime's callback may cancel that. */
BG_NODISCARD bergy_status bg_backoff_wait(struct bg_backoff *backoff, const bergy_runtime *runtime,
                                          bergy_error *err);

/*
 * A commit can lose in two ways, and both are BERGY_CONFLICT.
 *
 * It loses the swap if another commit lands between our load and our swap of the table's pointer.
 * Our requirements may well hold still, so it is sent again as it is, as a REST server would do.
 *
 * Or a requirement fails. Only a caller that can make its updates anew may then go on.
 */
struct bg_retry {
    /*
     * On entry `*lost_swap` tells whether the last attempt lost the swap. This attempt then sets
     * it.
     */
    bergy_status (*attempt)(void *context, bool *lost_swap, bergy_error *err);
    void *context;
    /* Makes the updates anew on the latest table. If it is NULL, the members below may be too. */
    bergy_status (*catch_up)(void *context, bergy_error *err);
    struct bg_backoff *backoff;
    const bergy_runtime *runtime;
    /* Taken once the commit has lost a race. The caller may have taken it already, and ends it. */
    struct bg_turn *turn;
};

BG_NODISCARD bergy_status bg_retry_commit(const struct bg_retry *retry, bergy_error *err);

#endif
