/* Running a round. Each job is judged on the table as the one before has left it. */
#include "maintain/round/round.h"

#include <stdio.h>

#include "base/arguments.h"
#include "base/options.h"
#include "maintain/round/jobs.h"
#include "maintain/round/summary.h"

/*
 * Compaction and the rewrite of deletes can make each other due: only positions show how much of a
 * file is deleted. Beside a busy writer there is always more, which is left for the next round.
 */
#define MAX_PASSES 4

struct round {
    struct bg_shift *shift;
    bergy_table *table;
    struct bg_assessment assessment; /* Of `table`. */
    bool is_stale;                   /* A job has run since `table` was loaded. */
    bool has_met_damage;
    bergy_job_report jobs[BG_JOB_COUNT];
    char messages[BG_JOB_COUNT][sizeof(bergy_error)];
};

static void take_table(struct round *round, bergy_table *table)
{
    bg_assessment_dispose(&round->assessment);
    bergy_table_release(round->table);
    round->table = table;
    round->assessment = (struct bg_assessment){ .table = table,
                                                .runtime = &round->shift->runtime,
                                                .is_forecast = round->shift->options.dry_run != 0 };
    round->is_stale = false;
}

static bergy_status catch_up(struct round *round, bergy_error *err)
{
    bergy_table *latest = NULL;
    bergy_status rc = round->is_stale ? bergy_table_refresh(round->table, &latest, err) : BERGY_OK;

    if (latest != NULL) {
        take_table(round, latest);
    }
    return rc;
}

static void conclude(struct round *round, enum bg_job_kind job, bergy_outcome outcome,
                     const char *cause)
{
    bergy_job_report *report = &round->jobs[job];

    if (outcome > report->outcome) {
        (void)snprintf(round->messages[job], sizeof round->messages[job], "%s",
                       cause != NULL ? cause : "");
        report->outcome = outcome;
        report->message = cause != NULL ? round->messages[job] : NULL;
    }
}

/* Whether another program has expired a snapshot that the job may have been reading. */
static bool was_overtaken(const struct round *round)
{
    const struct bg_metadata *before = round->table->state.metadata;
    bergy_table *latest = NULL;
    bergy_status rc = bergy_table_refresh(round->table, &latest, NULL);
    bool found = bg_is_missing(rc);

    for (size_t i = 0; rc == BERGY_OK && i < before->snapshot_count && !found; i++) {
        found = bg_metadata_snapshot(latest->state.metadata, before->snapshots[i].id) == NULL;
    }
    bergy_table_release(latest);
    return found;
}

static void judge_failure(struct round *round, enum bg_job_kind job, const bergy_error *failure)
{
    bergy_status status = failure->status;

    if (status == BERGY_CANCELLED) {
        conclude(round, job, BERGY_OUTCOME_PUT_OFF,
                 round->shift->is_cancelled ? "it was interrupted" : BG_OUT_OF_TIME);
    } else if (status == BERGY_CONFLICT || (status == BERGY_NOT_FOUND && was_overtaken(round))) {
        conclude(round, job, BERGY_OUTCOME_PUT_OFF, "another commit came first");
    } else if (bg_is_missing(status)) {
        conclude(round, job, BERGY_OUTCOME_PASSED_OVER, "the table was dropped or renamed");
    } else {
        conclude(round, job, BERGY_OUTCOME_FAILED, failure->message);
        bg_shift_note_failure(round->shift, bergy_table_name(round->table), bg_job_name(job),
                              failure);
        round->has_met_damage |= status == BERGY_CORRUPT || status == BERGY_NOT_FOUND;
    }
}

static bool has_done_anything(const bergy_job_report *report)
{
    return report->commits + report->files_before + report->files_after + report->files_deleted +
               report->snapshots_expired + report->refs_expired >
           0;
}

static bergy_status do_if_due(struct round *round, enum bg_job_kind job, bergy_error *err)
{
    struct bg_due due;
    bergy_status rc;

    BG_TRY(bg_runtime_report(&round->shift->runtime, &(bergy_progress){ 0 }, err));
    BG_TRY(catch_up(round, err));
    BG_TRY(bg_assess(&round->assessment, job, &due, err));
    if (due.is_passed_over) {
        conclude(round, job, BERGY_OUTCOME_PASSED_OVER,
                 due.obstacle != NULL ? due.obstacle : BG_TURNED_OFF);
    } else if (due.is_due && job >= BG_JOB_EXPIRY && round->has_met_damage) {
        /* An old snapshot may be the only way to mend the table. */
        conclude(round, job, BERGY_OUTCOME_PASSED_OVER, "the table is damaged");
    } else if (due.is_due) {
        round->is_stale = !round->assessment.is_forecast;
        /* Once an expiry has committed, nothing records which files it has yet to delete. */
        round->shift->must_finish = job == BG_JOB_EXPIRY;
        rc = bg_job_run(job, &round->assessment, &due, &round->jobs[job], err);
        round->shift->must_finish = false;
    }
done:
    return rc;
}

/* Returns whether the job has committed. One that has failed or lost is not tried again. */
static bool take_turn(struct round *round, enum bg_job_kind job)
{
    bergy_job_report *report = &round->jobs[job];
    uint64_t commits = report->commits;
    bergy_error failure;

    if (report->outcome > BERGY_OUTCOME_DONE) {
        return false;
    }
    round->shift->is_cleaning = job >= BG_JOB_EXPIRY;
    failure.status = do_if_due(round, job, &failure);
    if (failure.status != BERGY_OK) {
        round->is_stale = true;
        judge_failure(round, job, &failure);
    } else if (has_done_anything(report)) {
        conclude(round, job, BERGY_OUTCOME_DONE, NULL);
    }
    return report->commits > commits;
}

static void run_jobs(struct round *round)
{
    bool has_committed = true;

    for (int job = 0; job < BG_JOB_COUNT; job++) {
        round->jobs[job] = (bergy_job_report){ .struct_size = sizeof(bergy_job_report),
                                               .job = bg_job_name((enum bg_job_kind)job) };
    }
    for (int pass = 0; pass < MAX_PASSES && has_committed; pass++) {
        has_committed = take_turn(round, BG_JOB_COMPACTION);
        has_committed |= take_turn(round, BG_JOB_DELETES);
    }
    for (int job = BG_JOB_MANIFESTS; job < BG_JOB_COUNT; job++) {
        (void)take_turn(round, (enum bg_job_kind)job);
    }
}

static bergy_status tell(struct round *round, bergy_error *err)
{
    const bergy_job_report *jobs[BG_JOB_COUNT];
    bergy_maintenance_report report = { sizeof report, bergy_table_name(round->table), .jobs = jobs,
                                        .job_count = BG_JOB_COUNT };
    struct bg_buf summary = { 0 };
    bergy_status rc;

    for (int job = 0; job < BG_JOB_COUNT; job++) {
        jobs[job] = &round->jobs[job];
        report.outcome = BG_MAX(report.outcome, jobs[job]->outcome);
    }
    bg_summarize_jobs(&summary, round->jobs, round->shift->options.dry_run != 0);
    report.summary = bg_buf_text(&summary);
    BG_TRY(bg_buf_status(&summary, err));
    BG_TRY(bg_shift_tell(round->shift, &report, err));
done:
    bg_buf_dispose(&summary);
    return rc;
}

bergy_status bg_round_run(struct bg_shift *shift, const bergy_table *table, bergy_table **out,
                          bergy_error *err)
{
    bergy_identifier name = bergy_table_name(table);
    struct round round = { .shift = shift };
    const char *excuse = NULL;
    bergy_error failure;
    bergy_status rc;

    take_table(&round, bergy_table_retain(table));
    failure.status = bg_policy_excuse(table, &excuse, &failure);
    if (failure.status == BERGY_OK && excuse == NULL) {
        failure.status = bg_table_check_writable(table, &failure);
    }
    if (failure.status == BERGY_OK && excuse == NULL) {
        failure.status = bg_policy_check_namespaces(table, &failure);
    }
    if (failure.status != BERGY_OK) {
        BG_TRY(bg_shift_tell_failure(shift, name, &failure, err));
    } else if (excuse != NULL) {
        BG_TRY(bg_shift_tell_why_not(shift, name, BERGY_OUTCOME_PASSED_OVER, excuse, err));
    } else {
        run_jobs(&round);
        BG_TRY(tell(&round, err));
    }
    BG_TRY(bg_shift_check(shift, err));
    BG_TRY(out != NULL ? catch_up(&round, err) : BERGY_OK);
    bg_table_give(&round.table, out);
done:
    take_table(&round, NULL);
    return rc;
}

bergy_status bergy_table_maintain(const bergy_table *table, const bergy_maintain_options *options,
                                  bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_MAYBE_OUT(out));
    bergy_table *latest = NULL;
    bergy_table *after = NULL;
    struct bg_shift shift;
    bergy_status rc;

    bg_table_give(&after, out);
    BG_TRY(bg_shift_begin(&shift, options, err));
    BG_TRY(bergy_table_refresh(table, &latest, err));
    BG_TRY(bg_round_run(&shift, latest, out != NULL ? &after : NULL, err));
    BG_TRY(bg_shift_result(&shift, err));
    bg_table_give(&after, out);
done:
    bergy_table_release(after);
    bergy_table_release(latest);
    return rc;
}
