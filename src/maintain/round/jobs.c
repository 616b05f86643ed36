/* The jobs of a round. */
#include "maintain/round/jobs.h"

#include "bergy/cleanup.h"
#include "maintain/round/last_search.h"
#include "maintain/statistics/upkeep.h"

/* A long compaction commits as it goes, so that a time limit or a conflict loses little of it. */
#define BYTES_PER_COMMIT BG_GIB
#define MAX_COMMITS 1000

static bergy_status compact(bergy_compaction *plan, uint64_t bytes, bergy_rewrite_report *made,
                            bergy_error *err)
{
    bergy_status rc = bg_compaction_prepare(plan, err);

    plan->options.max_commits = BG_MIN(bytes / BYTES_PER_COMMIT + 1, MAX_COMMITS);
    return rc == BERGY_OK ? bergy_compaction_run(plan, made, NULL, err) : rc;
}

static bergy_status rewrite(enum bg_job_kind job, struct bg_assessment *assessment,
                            const struct bg_due *due, bergy_job_report *report, bergy_error *err)
{
    bergy_rewrite_options options = { sizeof options, .runtime = assessment->runtime };
    bergy_rewrite_report made = BERGY_INIT(bergy_rewrite_report);
    bergy_status rc = BERGY_OK;

    if (assessment->is_forecast) {
        made = (bergy_rewrite_report){ .files_before = due->files,
                                       .bytes_before = due->bytes,
                                       .files_after = due->expected_files,
                                       .bytes_after = due->expected_bytes };
    } else if (job == BG_JOB_COMPACTION) {
        rc = compact(assessment->compaction, due->bytes, &made, err);
    } else if (job == BG_JOB_DELETES) {
        rc = bergy_table_rewrite_deletes(assessment->table, &options, &made, NULL, err);
    } else {
        rc = bergy_table_rewrite_manifests(assessment->table, &options, &made, NULL, err);
    }
    report->commits += made.commits;
    report->files_before += made.files_before;
    report->bytes_before += made.bytes_before;
    report->files_after += made.files_after;
    report->bytes_after += made.bytes_after;
    return rc;
}

static bergy_status keep_statistics(const struct bg_assessment *assessment,
                                    const struct bg_due *due, bergy_job_report *report,
                                    bergy_error *err)
{
    bergy_statistics_report made = BERGY_INIT(bergy_statistics_report);

    if (assessment->is_forecast) {
        report->files_after = due->expected_files;
        return BERGY_OK;
    }
    bergy_status rc = bg_statistics_keep(assessment->table, assessment->runtime, &made, err);
    report->files_after = rc == BERGY_OK ? made.files_written : 0;
    report->commits = report->files_after > 0;
    return rc;
}

static bergy_status remove_orphans(const bergy_table *table, const bergy_cleanup_options *options,
                                   bergy_error *err)
{
    bergy_orphan_options search = BERGY_INIT(bergy_orphan_options);
    struct bg_orphan_policy policy;
    bergy_status rc;

    BG_TRY(bg_policy_orphans(table->state.metadata, &policy, err));
    int64_t cutoff_ms = bg_now_ms() - policy.min_age_ms;
    search.older_than_ms = BG_MAX(cutoff_ms, 1);
    BG_TRY(bergy_table_remove_orphans(table, &search, options, err));
    if (!options->dry_run) {
        bg_last_search_note(&table->state);
    }
done:
    return rc;
}

static bergy_status clean_up(enum bg_job_kind job, const struct bg_assessment *assessment,
                             bergy_job_report *report, bergy_error *err)
{
    bergy_cleanup_report made = BERGY_INIT(bergy_cleanup_report);
    bergy_cleanup_options options = { sizeof options, .dry_run = assessment->is_forecast,
                                      .runtime = assessment->runtime, .report = &made };
    bergy_status rc = job == BG_JOB_EXPIRY ? bergy_table_expire_snapshots(assessment->table, NULL,
                                                                          &options, NULL, err)
                                           : remove_orphans(assessment->table, &options, err);

    report->commits += !options.dry_run && made.snapshots_expired + made.refs_expired > 0;
    report->snapshots_expired += made.snapshots_expired;
    report->refs_expired += made.refs_expired;
    report->files_deleted += made.files_deleted;
    report->bytes_deleted += made.bytes_deleted;
    return rc;
}

bergy_status bg_job_run(enum bg_job_kind job, struct bg_assessment *assessment,
                        const struct bg_due *due, bergy_job_report *report, bergy_error *err)
{
    if (job == BG_JOB_STATISTICS) {
        return keep_statistics(assessment, due, report, err);
    }
    return job >= BG_JOB_EXPIRY ? clean_up(job, assessment, report, err)
                                : rewrite(job, assessment, due, report, err);
}
