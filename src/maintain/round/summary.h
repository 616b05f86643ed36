/* A table's round in one line, for people. */
#ifndef BG_MAINTAIN_ROUND_SUMMARY_H
#define BG_MAINTAIN_ROUND_SUMMARY_H

#include "base/buf.h"
#include "bergy/maintain.h"
#include "maintain/round/policy.h"

/* The message of a job that a property turns off. The summary leaves such a job out. */
#define BG_TURNED_OFF "it is turned off"

/* Such as "passed over", for an outcome that has a message. */
const char *bg_outcome_words(uint64_t outcome);

void bg_summarize_jobs(struct bg_buf *out, const bergy_job_report jobs[BG_JOB_COUNT], bool is_dry);

#endif
