/* Keeping a shift's time, and telling its caller. */
#include "maintain/round/shift.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/options.h"
#include "catalog/identifier.h"
#include "maintain/round/summary.h"

#define CLEANUP_SHARE 10 /* The last tenth of the time. */

static bool relay_progress(void *context, const bergy_progress *progress)
{
    struct bg_shift *shift = context;
    uint64_t kept_ms = shift->is_cleaning ? 0 : shift->options.time_limit_ms / CLEANUP_SHARE;

    shift->is_cancelled |= bg_runtime_report(&shift->callers, progress, NULL) != BERGY_OK;
    return !shift->is_cancelled &&
           (shift->must_finish || bg_now_ms() < shift->deadline_ms - (int64_t)kept_ms);
}

bergy_status bg_shift_begin(struct bg_shift *shift, const bergy_maintain_options *options,
                            bergy_error *err)
{
    bergy_status rc;

    *shift = (struct bg_shift){ .deadline_ms = INT64_MAX };
    BG_TRY(bg_options_copy(options, &shift->options, sizeof shift->options, err));
    BG_TRY(bg_runtime_resolve(shift->options.runtime, &shift->callers, err));
    shift->runtime = shift->callers;
    shift->runtime.progress = relay_progress;
    shift->runtime.progress_context = shift;
    if (shift->options.time_limit_ms > 0) {
        shift->deadline_ms =
            bg_now_ms() + (int64_t)BG_MIN(shift->options.time_limit_ms, INT64_MAX / 2);
    }
done:
    return rc;
}

bool bg_shift_is_over(const struct bg_shift *shift)
{
    return bg_now_ms() >= shift->deadline_ms;
}

bergy_status bg_shift_check(struct bg_shift *shift, bergy_error *err)
{
    (void)relay_progress(shift, &(bergy_progress){ 0 });
    return shift->is_cancelled
               ? bg_fail(err, BERGY_CANCELLED, "the maintenance that was finished stays done")
               : BERGY_OK;
}

void bg_shift_note_failure(struct bg_shift *shift, bergy_identifier name, const char *job,
                           const bergy_error *failure)
{
    if (shift->first_failure.status == BERGY_OK) {
        shift->first_failure = *failure;
        bg_error_prefix(&shift->first_failure, "%s of %s", job != NULL ? job : "maintenance",
                        name.count > 0 ? bg_identifier_label(name).text : "the table");
    }
}

bergy_status bg_shift_tell(struct bg_shift *shift, const bergy_maintenance_report *report,
                           bergy_error *err)
{
    bergy_error cause = { .message = "a callback failed" };

    if (shift->options.visit != NULL) {
        cause.status = shift->options.visit(shift->options.context, report, &cause);
    }
    return cause.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &cause);
}

bergy_status bg_shift_tell_why_not(struct bg_shift *shift, bergy_identifier name,
                                   bergy_outcome outcome, const char *cause, bergy_error *err)
{
    char summary[sizeof err->message + 32];
    bergy_maintenance_report report = { sizeof report, name, outcome, .summary = summary };

    (void)snprintf(summary, sizeof summary, "%s: %s", bg_outcome_words(outcome), cause);
    return bg_shift_tell(shift, &report, err);
}

bergy_status bg_shift_tell_failure(struct bg_shift *shift, bergy_identifier name,
                                   const bergy_error *failure, bergy_error *err)
{
    bg_shift_note_failure(shift, name, NULL, failure);
    return bg_shift_tell_why_not(shift, name, BERGY_OUTCOME_FAILED, failure->message, err);
}

bergy_status bg_shift_result(const struct bg_shift *shift, bergy_error *err)
{
    return shift->first_failure.status == BERGY_OK ? BERGY_OK
                                                   : bg_error_copy(err, &shift->first_failure);
}
