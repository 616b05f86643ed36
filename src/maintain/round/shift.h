/* A shift is one call that maintains any number of tables: its options, its time, and its result.
 */
#ifndef BG_MAINTAIN_ROUND_SHIFT_H
#define BG_MAINTAIN_ROUND_SHIFT_H

#include "base/error.h"
#include "bergy/maintain.h"

#define BG_OUT_OF_TIME "the time limit was reached"

/* It must not move, since `runtime` points to it. It holds nothing to dispose of. */
struct bg_shift {
    bergy_maintain_options options;
    bergy_runtime callers;
    bergy_runtime runtime; /* For the jobs: it also cancels them when time is up. */
    int64_t deadline_ms;
    /* Other jobs stop a little earlier, so that one which never finishes cannot starve cleanup. */
    bool is_cleaning;
    bool must_finish;  /* The time limit does not stop the job in hand. */
    bool is_cancelled; /* By the caller. */
    bergy_error first_failure;
};

BG_NODISCARD bergy_status bg_shift_begin(struct bg_shift *shift,
                                         const bergy_maintain_options *options, bergy_error *err);

bool bg_shift_is_over(const struct bg_shift *shift);

/* BERGY_CANCELLED if the caller has asked to stop, now or before. */
BG_NODISCARD bergy_status bg_shift_check(struct bg_shift *shift, bergy_error *err);

/* Keeps the first failure, for bg_shift_result. `job` may be NULL. */
void bg_shift_note_failure(struct bg_shift *shift, bergy_identifier name, const char *job,
                           const bergy_error *failure);

/* These tell the visitor, and fail only if it does. The last two are for a name with no jobs. */
BG_NODISCARD bergy_status bg_shift_tell(struct bg_shift *shift,
                                        const bergy_maintenance_report *report, bergy_error *err);
BG_NODISCARD bergy_status bg_shift_tell_why_not(struct bg_shift *shift, bergy_identifier name,
                                                bergy_outcome outcome, const char *cause,
                                                bergy_error *err);
BG_NODISCARD bergy_status bg_shift_tell_failure(struct bg_shift *shift, bergy_identifier name,
                                                const bergy_error *failure, bergy_error *err);

BG_NODISCARD bergy_status bg_shift_result(const struct bg_shift *shift, bergy_error *err);

#endif
