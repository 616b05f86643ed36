/* Running one job that is due, through the public call that does it. */
#ifndef BG_MAINTAIN_ROUND_JOBS_H
#define BG_MAINTAIN_ROUND_JOBS_H

#include "bergy/maintain.h"
#include "maintain/round/due.h"

/*
 * Adds to the report's figures, also after a failure. If the assessment is a forecast, it changes
 * nothing and adds what it would do.
 */
BG_NODISCARD bergy_status bg_job_run(enum bg_job_kind job, struct bg_assessment *assessment,
                                     const struct bg_due *due, bergy_job_report *report,
                                     bergy_error *err);

#endif
