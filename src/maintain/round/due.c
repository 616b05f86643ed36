/*
 * Telling what is due. The rules come from the planners themselves, so a job that is due has
 * something to do, and is not due once it has run.
 */
#include "maintain/round/due.h"

#include "base/properties.h"
#include "catalog/owner/verdict.h"
#include "maintain/cleanup/retention.h"
#include "maintain/cleanup/stale_versions.h"
#include "maintain/rewrite/deletes.h"
#include "maintain/round/census.h"
#include "maintain/round/last_search.h"
#include "maintain/statistics/upkeep.h"
#include "metadata/old_versions.h"
#include "table/snapshot/dead_deletes.h"
#include "table/snapshot/manifests.h"

/* Rewriting is due once there are this many manifests more than twice the number needed. */
#define SPARE_MANIFESTS 20

static const struct bg_metadata *metadata_of(const struct bg_assessment *assessment)
{
    return assessment->table->state.metadata;
}

bergy_status bg_assessment_read_files(struct bg_assessment *assessment, bergy_error *err)
{
    bergy_compaction_options options = { sizeof options, .runtime = assessment->runtime };
    return assessment->compaction == NULL
               ? bg_compaction_outline(assessment->table, &options, &assessment->compaction, err)
               : BERGY_OK;
}

bergy_status bg_assessment_read_manifests(struct bg_assessment *assessment, bergy_error *err)
{
    return assessment->manifests.count == 0
               ? bg_snapshot_manifests(metadata_of(assessment)->snapshot,
                                       assessment->table->state.io, &assessment->arena,
                                       &assessment->manifests, err)
               : BERGY_OK;
}

static bergy_status assess_compaction(struct bg_assessment *assessment, struct bg_due *out,
                                      bergy_error *err)
{
    bergy_compaction_options options = { sizeof options, .runtime = assessment->runtime };
    bergy_status rc;

    bergy_compaction_free(assessment->compaction);
    assessment->compaction = NULL;
    BG_TRY(bg_policy_compaction(metadata_of(assessment), &options, err));
    rc = bg_compaction_outline(assessment->table, &options, &assessment->compaction, err);
    if (rc == BERGY_INVALID) {
        bg_policy_name_order(metadata_of(assessment), err);
    }
    BG_TRY(rc);
    bergy_compaction_group sum = bg_compaction_totals(assessment->compaction);
    *out = (struct bg_due){ .is_due = sum.files > 0,
                            .files = sum.files,
                            .bytes = sum.bytes,
                            .expected_files = sum.expected_files,
                            .expected_bytes = sum.expected_bytes };
    assessment->compacts = out->is_due;
done:
    return rc;
}

static bergy_status mark_all_deletes(struct bg_keyset *marked, const struct bg_task *task,
                                     bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (int scope = 0; scope < BG_SCOPE_COUNT && rc == BERGY_OK; scope++) {
        rc = bg_mark_deletes(marked, task->deletes[scope], task->file, err);
    }
    return rc;
}

static bergy_status note_compacted(const bergy_compaction *plan, struct bg_keyset *out,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < bg_group_count(plan); i++) {
        const struct bg_file_group *group = bg_group_at(plan, i);
        for (size_t j = 0; j < group->facts.files && rc == BERGY_OK; j++) {
            rc = bg_keyset_add(out, bg_str_c(group->tasks[j].file->path), NULL, err);
        }
    }
    return rc;
}

/*
 * Every scan does the work that a rewrite of deletes does once, so it pays at the first scan. A
 * compaction drops the deletes of its own files, and those that apply to nothing.
 */
static bergy_status assess_deletes(struct bg_assessment *assessment, struct bg_due *out,
                                   bergy_error *err)
{
    bool follows_compaction = assessment->is_forecast && assessment->compacts;
    struct bg_keyset compacted = { 0 };
    struct bg_keyset used = { 0 };
    struct bg_keyset replaced = { 0 };
    bergy_status rc;

    BG_TRY(bg_assessment_read_files(assessment, err));
    const struct bg_plan *plan = assessment->compaction->files;
    BG_TRY(follows_compaction ? note_compacted(assessment->compaction, &compacted, err) : BERGY_OK);
    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        BG_TRY(mark_all_deletes(&used, task, err));
        if (bg_deletes_need_rewriting(task, plan->metadata->format_version) &&
            !bg_keyset_has(&compacted, bg_str_c(task->file->path))) {
            out->data_files++;
            BG_TRY(mark_all_deletes(&replaced, task, err));
        }
    }
    out->files = replaced.count + (follows_compaction ? 0 : plan->delete_file_count - used.count);
    out->expected_files = out->data_files;
    out->is_due = out->files > 0;
done:
    bg_keyset_dispose(&compacted);
    bg_keyset_dispose(&used);
    bg_keyset_dispose(&replaced);
    return rc;
}

/* Each spec needs a manifest for its data files, and another for its deletes. */
static bergy_status assess_manifests(struct bg_assessment *assessment, struct bg_due *out,
                                     bergy_error *err)
{
    struct bg_keyset kinds = { 0 };
    uint64_t target = 0;
    bergy_status rc;

    BG_TRY(bg_manifest_target_bytes(metadata_of(assessment), &target, err));
    BG_TRY(bg_assessment_read_manifests(assessment, err));
    for (size_t i = 0; i < assessment->manifests.count; i++) {
        const struct bg_manifest *manifest = &assessment->manifests.items[i];
        int32_t kind[] = { manifest->spec_id, (int32_t)manifest->content };
        if (bg_manifest_may_have_live_files(manifest) &&
            bg_manifest_can_copy(metadata_of(assessment), manifest)) {
            out->files++;
            out->bytes += (uint64_t)manifest->size_bytes;
            BG_TRY(bg_keyset_add(&kinds, bg_str_of(kind, sizeof kind), NULL, err));
        }
    }
    out->expected_files = kinds.count + out->bytes / target;
    out->is_due = out->files >= kinds.count + out->bytes / target * 2 + SPARE_MANIFESTS;
done:
    bg_keyset_dispose(&kinds);
    return rc;
}

static bergy_status assess_statistics(struct bg_assessment *assessment, struct bg_due *out,
                                      bergy_error *err)
{
    struct bg_statistics_due due = { 0 };
    bergy_status rc = bg_statistics_find_due(metadata_of(assessment), &due, err);

    out->expected_files = (uint64_t)due.distinct_values + due.partitions;
    out->is_due = out->expected_files > 0;
    return rc;
}

/* A table that may delete nothing is in good order all the same, so that is no failure. */
static bergy_status check_may_delete(struct bg_assessment *assessment, struct bg_due *due,
                                     bergy_error *err)
{
    const bergy_table *table = assessment->table;
    struct bg_verdict verdict = { 0 };
    bergy_error refusal;
    bool collects = true;
    bergy_status rc;

    BG_TRY(bg_property_bool(table->state.metadata->properties, "gc.enabled", &collects, err));
    if (!collects) {
        due->obstacle = "gc.enabled is false";
    } else if (table->catalog != NULL) {
        rc =
            bg_verdict_for_deletion(table->catalog, table->name, &table->state, &verdict, &refusal);
        if (rc == BERGY_INVALID) {
            due->obstacle = bg_arena_strdup(&assessment->arena, refusal.message);
            BG_TRY(bg_allocated(due->obstacle, err));
        }
        BG_TRY(rc != BERGY_OK ? bg_error_copy(err, &refusal) : BERGY_OK);
    }
    due->is_passed_over = due->obstacle != NULL;
    due->is_due = !due->is_passed_over;
done:
    bg_verdict_dispose(&verdict);
    return rc;
}

/* A table whose commits do not prune leaves its old metadata files to expiry. */
static bergy_status count_stale_versions(const struct bg_assessment *assessment, struct bg_due *out,
                                         bergy_error *err)
{
    const struct bg_metadata *metadata = metadata_of(assessment);
    struct bg_census census = { 0 };
    bergy_status rc = !bg_commits_prune(metadata) && bg_may_have_stale_versions(metadata)
                          ? bg_census_take(assessment->table, assessment->runtime, &census, err)
                          : BERGY_OK;

    out->files = census.stale_files;
    out->bytes = census.stale_bytes;
    return rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED ? BERGY_OK : rc;
}

static bergy_status assess_expiry(struct bg_assessment *assessment, struct bg_due *out,
                                  bergy_error *err)
{
    const struct bg_metadata *metadata = metadata_of(assessment);
    struct bg_retention retention;
    bergy_status rc;

    BG_TRY(bg_retention_decide(metadata, &(bergy_expiry_options){ 0 }, bg_now_ms(),
                               &assessment->arena, &retention, err));
    for (size_t i = 0; i < metadata->snapshot_count; i++) {
        out->snapshots += !retention.keeps_snapshot[i];
    }
    for (size_t i = 0; i < metadata->ref_count; i++) {
        out->refs += !retention.keeps_ref[i];
    }
    BG_TRY(out->snapshots + out->refs == 0 ? count_stale_versions(assessment, out, err) : BERGY_OK);
    if (out->snapshots + out->refs + out->files > 0) {
        BG_TRY(check_may_delete(assessment, out, err));
    }
done:
    return rc;
}

/* Only listing the whole folder shows orphans, so the search is due by the clock. */
static bergy_status assess_orphans(struct bg_assessment *assessment, struct bg_due *out,
                                   bergy_error *err)
{
    struct bg_orphan_policy policy;
    int64_t searched_ms = 0;
    bergy_status rc;

    BG_TRY(bg_policy_orphans(metadata_of(assessment), &policy, err));
    BG_TRY(bg_last_search_read(&assessment->table->state, &searched_ms, err));
    int64_t now_ms = bg_now_ms();
    /* The store's clock may be a little ahead of ours, or far. */
    int64_t apart_ms = BG_MAX(now_ms, searched_ms) - BG_MIN(now_ms, searched_ms);
    if (searched_ms == 0 || apart_ms >= policy.interval_ms) {
        BG_TRY(check_may_delete(assessment, out, err));
    }
done:
    return rc;
}

bergy_status bg_assess(struct bg_assessment *assessment, enum bg_job_kind job, struct bg_due *out,
                       bergy_error *err)
{
    static __typeof__(assess_compaction) *const rules[BG_JOB_COUNT] = {
        assess_compaction, assess_deletes, assess_manifests,
        assess_statistics, assess_expiry,  assess_orphans,
    };
    bool is_on = true;
    bergy_status rc = bg_policy_allows(metadata_of(assessment), job, &is_on, err);

    *out = (struct bg_due){ .is_passed_over = !is_on };
    return rc == BERGY_OK && is_on ? rules[job](assessment, out, err) : rc;
}

void bg_assessment_dispose(struct bg_assessment *assessment)
{
    bergy_compaction_free(assessment->compaction);
    bg_arena_dispose(&assessment->arena);
}
