/* Retrying a commit. Each wait is random, or writers that have collided would collide again. */
#include "catalog/retry.h"

#include "base/clock.h"
#include "base/options.h"

#define MAX_LOST_SWAPS 50 /* In a row. */
#define MAX_PAUSE_MS 100
#define SLEEP_SLICE_MS 50

bergy_status bg_backoff_wait(struct bg_backoff *backoff, const bergy_runtime *runtime,
                             bergy_error *err)
{
    int64_t usual = BG_MIN(backoff->wait_ms, backoff->max_wait_ms);
    int64_t left = usual / 2 + (int64_t)(bg_random_u64() % ((uint64_t)usual + 1));
    bergy_status rc = BERGY_OK;

    bg_backoff_spend(backoff, left);
    for (; left > 0 && rc == BERGY_OK; left -= SLEEP_SLICE_MS) {
        bg_sleep_ms(BG_MIN(left, SLEEP_SLICE_MS));
        rc = bg_runtime_report(runtime, &(bergy_progress){ 0 }, err);
    }
    return rc;
}

static bergy_status wait_after_lost_swaps(const struct bg_retry *retry, uint64_t count,
                                          bergy_error *err)
{
    if (count > 1 && retry->turn != NULL && !retry->turn->is_taken) {
        return bg_turn_take(retry->turn, retry->runtime, err);
    }
    if (count > 1) {
        bg_sleep_ms((int64_t)(bg_random_u64() % BG_MIN(count * 10, MAX_PAUSE_MS)));
    }
    return BERGY_OK;
}

/*
 * A commit that was under way when our turn began may still beat us, so a turn is good for two
 * attempts. If both lose, the winner does not take turns, and nobody should wait while we do.
 */
static bergy_status wait_after_conflict(const struct bg_retry *retry, bool *is_second_try,
                                        bergy_error *err)
{
    bergy_status rc;

    *is_second_try = retry->turn->is_taken && !*is_second_try;
    if (*is_second_try) {
        bg_backoff_spend(retry->backoff, 0);
        return BERGY_OK;
    }
    bg_turn_end(retry->turn);
    BG_TRY(bg_backoff_wait(retry->backoff, retry->runtime, err));
    BG_TRY(bg_turn_take(retry->turn, retry->runtime, err));
done:
    return rc;
}

bergy_status bg_retry_commit(const struct bg_retry *retry, bergy_error *err)
{
    uint64_t lost_swaps = 0;
    bool is_second_try = false;
    bergy_status rc;

    for (;;) {
        bool lost_swap = lost_swaps > 0;
        rc = retry->attempt(retry->context, &lost_swap, err);
        if (rc != BERGY_CONFLICT) {
            return rc;
        }
        if (lost_swap && ++lost_swaps < MAX_LOST_SWAPS) {
            BG_TRY(wait_after_lost_swaps(retry, lost_swaps, err));
            continue;
        }
        if (retry->catch_up == NULL || !bg_backoff_allows(retry->backoff)) {
            return rc;
        }
        lost_swaps = 0;
        BG_TRY(wait_after_conflict(retry, &is_second_try, err));
        BG_TRY(retry->catch_up(retry->context, err));
    }
done:
    return rc;
}
