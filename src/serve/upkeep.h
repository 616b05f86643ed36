/* Maintenance in the background, and the diary of it that each table keeps. */
#ifndef BG_SERVE_UPKEEP_H
#define BG_SERVE_UPKEEP_H

#include "serve/state.h"
#include "serve/ticker.h"
#include "table/rebase/overtaken.h"

/* Start zeroed. */
struct bg_upkeep {
    struct bg_serve *serve;
    struct bg_ticker ticker;
    bergy_runtime runtime;
    uint64_t rounds;
};

/* Does nothing unless the server's options ask for maintenance. */
BG_NODISCARD bergy_status bg_upkeep_start(struct bg_upkeep *upkeep, struct bg_serve *serve,
                                          bergy_error *err);

/* Cancels the job that is under way, which then changes nothing, and waits for that. */
void bg_upkeep_stop(struct bg_upkeep *upkeep);

/*
 * Keeps a compaction from failing a client's commit: rebases one that is overtaken, with the means
 * of maintenance. It gives up at `until_us` on the steady clock.
 */
BG_NODISCARD bergy_status bg_upkeep_rebase(struct bg_serve *serve, struct bg_direct_commit *commit,
                                           int64_t until_us, bergy_error *err);

/*
 * Appends what servers have lately done to the table, oldest first. Each line has the time in
 * milliseconds since 1970, a space, and a summary.
 */
BG_NODISCARD bergy_status bg_upkeep_history(const bergy_table *table, struct bg_buf *out,
                                            bergy_error *err);

#endif
