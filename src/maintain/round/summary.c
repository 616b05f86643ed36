/* Wording a round: a clause for each job that did something, and for each that could not. */
#include "maintain/round/summary.h"

#include <string.h>

#include "base/number_text.h"

const char *bg_outcome_words(uint64_t outcome)
{
    return outcome == BERGY_OUTCOME_FAILED    ? "failed"
           : outcome == BERGY_OUTCOME_PUT_OFF ? "put off"
                                              : "passed over";
}

static void begin_clause(struct bg_buf *out, const char *words)
{
    bg_buf_printf(out, "%s%s", out->len > 0 ? "; " : "", words);
}

static void put_count(struct bg_buf *out, uint64_t count, const char *noun)
{
    bg_buf_printf(out, " %s %s%s", bg_count_text(count).text, noun, count == 1 ? "" : "s");
}

static void put_rewrite(struct bg_buf *out, enum bg_job_kind job, const bergy_job_report *report,
                        bool is_dry)
{
    if (job == BG_JOB_COMPACTION) {
        begin_clause(out, is_dry ? "would compact" : "compacted");
        put_count(out, report->files_before, "data file");
        bg_buf_printf(out, " (%s)", bg_short_bytes_text(report->bytes_before).text);
    } else {
        begin_clause(out, is_dry ? "would rewrite" : "rewrote");
        put_count(out, report->files_before, job == BG_JOB_DELETES ? "delete file" : "manifest");
    }
    bg_buf_printf(out, " into %s%s", is_dry ? "about " : "",
                  bg_count_text(report->files_after).text);
}

static void put_expiry(struct bg_buf *out, const bergy_job_report *report, bool is_dry)
{
    begin_clause(out, is_dry ? "would expire" : "expired");
    put_count(out, report->snapshots_expired, "snapshot");
    if (report->refs_expired > 0) {
        bg_buf_append_text(out, " and");
        put_count(out, report->refs_expired, "ref");
    }
    bg_buf_append_text(out, ", freeing");
    put_count(out, report->files_deleted, "file");
    bg_buf_printf(out, " (%s)", bg_short_bytes_text(report->bytes_deleted).text);
}

static void put_work(struct bg_buf *out, enum bg_job_kind job, const bergy_job_report *report,
                     bool is_dry)
{
    if (job == BG_JOB_STATISTICS && report->files_after > 0) {
        begin_clause(out, is_dry ? "would update the statistics" : "updated the statistics");
    } else if (report->files_before > 0) {
        put_rewrite(out, job, report, is_dry);
    } else if (report->snapshots_expired + report->refs_expired > 0) {
        put_expiry(out, report, is_dry);
    } else if (report->files_deleted > 0) {
        begin_clause(out, is_dry ? "would delete" : "deleted");
        put_count(out, report->files_deleted,
                  job == BG_JOB_ORPHANS ? "orphan" : "old metadata file");
        bg_buf_printf(out, " (%s)", bg_short_bytes_text(report->bytes_deleted).text);
    }
}

static bool have_one_cause(const bergy_job_report *a, const bergy_job_report *b)
{
    return a->message != NULL && b->message != NULL && a->outcome == b->outcome &&
           strcmp(a->message, b->message) == 0;
}

/* The jobs that have the same cause share the clause of the first of them. */
static void put_cause(struct bg_buf *out, const bergy_job_report *jobs, const bergy_job_report *job)
{
    bool is_told = job->message == NULL || strcmp(job->message, BG_TURNED_OFF) == 0;

    for (const bergy_job_report *other = jobs; other < job; other++) {
        is_told |= have_one_cause(other, job);
    }
    if (is_told) {
        return;
    }
    begin_clause(out, job->job);
    for (const bergy_job_report *other = job + 1; other < jobs + BG_JOB_COUNT; other++) {
        if (have_one_cause(job, other)) {
            bg_buf_printf(out, ", %s", other->job);
        }
    }
    bg_buf_printf(out, " %s: %s", bg_outcome_words(job->outcome), job->message);
}

void bg_summarize_jobs(struct bg_buf *out, const bergy_job_report jobs[BG_JOB_COUNT], bool is_dry)
{
    for (int job = 0; job < BG_JOB_COUNT; job++) {
        put_work(out, (enum bg_job_kind)job, &jobs[job], is_dry);
    }
    for (int job = 0; job < BG_JOB_COUNT; job++) {
        put_cause(out, jobs, &jobs[job]);
    }
    bg_buf_append_text(out, out->len == 0 ? "nothing is due" : "");
}
