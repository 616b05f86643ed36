/*
 * Copying a table. Files that hold no paths are sent first, then those that do are rewritten, and
 * then one commit publishes the copy.
 */
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "catalog/commit.h"
#include "catalog/copies.h"
#include "catalog/owner/verdict.h"
#include "catalog/replace.h"
#include "copy/job.h"
#include "io/location.h"
#include "io/place.h"
#include "lake/resolve.h"
#include "table/commit/relocate.h"

static bergy_status check_location(const struct bg_copy_job *job, bergy_error *err)
{
    const char *location = job->target.metadata->location;
    struct bg_buf given = { 0 };
    bool is_same = true;
    bergy_status rc = BERGY_OK;

    if (job->options.location != NULL) {
        BG_TRY(bg_location_absolute(job->options.location, &given, err));
        BG_TRY(bg_same_place(job->target.io, bg_buf_text(&given), location, &is_same, err));
        BG_TRY(bg_buf_status(&given, err));
    }
    if (!is_same) {
        rc = bg_fail(err, BERGY_INVALID, "the copy '%s' already lies in %s",
                     bg_identifier_label(job->name).text, location);
    }
done:
    bg_buf_dispose(&given);
    return rc;
}

/* Relocates the copy first, if its folder has been moved since the last run. */
static bergy_status relocate_target(struct bg_copy_job *job, bergy_error *err)
{
    const bergy_relocate_options options = { .dry_run = job->options.dry_run,
                                             .runtime = &job->runtime };
    struct bg_relocated relocated = { 0 };
    bergy_status rc = bg_relocate_latest(job->catalog, job->name, job->target.metadata, &options,
                                         &relocated, err);

    bg_table_state_dispose(&relocated.before);
    bg_table_state_dispose(&job->target);
    job->target = relocated.after;
    return rc == BERGY_OK ? bg_copy_check_stamp(job, err) : rc;
}

static bergy_status find_target(struct bg_copy_job *job, bergy_error *err)
{
    bergy_status rc = bg_catalog_find(job->catalog, job->name, &job->target, err);

    if (bg_is_missing(rc)) {
        return bg_copy_choose_location(job, err);
    }
    BG_TRY(rc);
    BG_TRY(bg_copy_check_stamp(job, err));
    BG_TRY(check_location(job, err));
    BG_TRY(job->target.metadata->move != NULL ? relocate_target(job, err) : BERGY_OK);
    BG_TRY(bg_verdict_for_commit(job->catalog, job->name, &job->target, job->target.metadata, err));
    job->location = job->target.metadata->location;
    job->uuid = job->target.metadata->uuid;
done:
    return rc;
}

/*
 * Whether the copy drops the property. It keeps all its files in its own folder, and gets a new
 * stamp.
 */
static bool is_left_behind(const char *key)
{
    static const char *const keys[] = { BG_FOLDER_PROPERTIES, BG_SHARED_FOLDERS_PROPERTY };
    bool found = bg_copy_is_stamp(key);

    for (size_t i = 0; i < BG_COUNT(keys); i++) {
        found |= strcmp(key, keys[i]) == 0;
    }
    return found;
}

/* Makes `*out` a shallow copy of the state, with all that it will have but for the paths. */
static bergy_status describe_copy(struct bg_copy_job *job, const struct bg_metadata *state,
                                  struct bg_metadata *out, bergy_properties *stamp,
                                  bergy_error *err)
{
    bergy_property *kept = BG_ARENA_ARRAY(&job->arena, bergy_property, state->properties.count);
    struct bg_snapshot_log_entry *start = BG_ARENA_NEW(&job->arena, struct bg_snapshot_log_entry);
    bergy_status rc;

    BG_TRY(bg_allocated(kept != NULL ? start : NULL, err));
    *out = *state;
    out->uuid = job->uuid;
    out->location = job->location != NULL ? job->location : "/unplaced";
    out->metadata_log_count = 0;
    out->last_updated_ms = job->source->metadata->last_updated_ms;
    if (job->options.ref != NULL && state->snapshot != NULL) {
        *start = (struct bg_snapshot_log_entry){ state->snapshot->timestamp_ms, state->snapshot->id,
                                                 NULL };
        out->snapshot_log = start;
        out->snapshot_log_count = 1;
    }
    out->properties = (bergy_properties){ kept, 0 };
    for (size_t i = 0; i < state->properties.count; i++) {
        if (!is_left_behind(state->properties.items[i].key)) {
            kept[out->properties.count++] = state->properties.items[i];
        }
    }
    BG_TRY(bg_copy_stamp(job, out, stamp, err));
    BG_TRY(bg_properties_merge(out->properties, *stamp, &job->arena, &out->properties, err));
done:
    return rc;
}

/*
 * Publishes `wanted` as the target's next version. It is changed to continue the target's metadata
 * log, so nobody else may hold it.
 */
static bergy_status replace_target(struct bg_copy_job *job, struct bg_metadata *wanted,
                                   struct bg_table_state *out, bergy_error *err)
{
    const struct bg_metadata *now = job->target.metadata;
    struct bg_metadata *next = NULL;
    bergy_status rc;

    wanted->file_location = now->file_location;
    wanted->metadata_log = now->metadata_log;
    wanted->metadata_log_count = now->metadata_log_count;
    wanted->last_updated_ms = now->last_updated_ms;
    BG_TRY(bg_metadata_next_version(wanted, &next, err));
    /* The source's clock may be ahead, and a table is never older than its snapshots. */
    next->last_updated_ms = BG_MAX(next->last_updated_ms, job->source->metadata->last_updated_ms);
    BG_TRY(bg_catalog_replace(job->catalog, job->name, &job->target, next, out, err));
done:
    bg_metadata_release(next);
    return rc;
}

/* The updates are tried here first, since manifests name specs by the ids that they will get. */
static bergy_status plan_updates(struct bg_copy_job *job, const struct bg_metadata *wanted,
                                 struct bg_updates *updates, bergy_properties *stamp,
                                 bergy_error *err)
{
    const struct bg_metadata *now = job->target.metadata;
    struct bg_metadata *made = NULL;
    bergy_status rc;

    BG_TRY(bg_copy_updates(now, wanted, updates, err));
    BG_TRY(bg_updates_apply(now, updates, &made, err));
    if (!bg_copy_numbers_alike(made, wanted)) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "its schemas, specs or orders would get other ids"));
    }
    BG_TRY(bg_copy_stamp(job, made, stamp, err));
    bg_update_set_properties(updates, *stamp);
done:
    if (rc == BERGY_INVALID || rc == BERGY_CONFLICT) {
        bg_error_prefix(err,
                        "its catalog cannot bring the copy up to date, so copy to another name");
        rc = bg_error_recast(err, rc, rc, BERGY_UNSUPPORTED);
    }
    bg_metadata_release(made);
    return rc;
}

static bergy_status update_target(struct bg_copy_job *job, const struct bg_metadata *wanted,
                                  struct bg_table_state *out, bergy_error *err)
{
    struct bg_updates updates = { 0 };
    bergy_properties stamp = { 0 };
    bergy_status rc;

    BG_TRY(plan_updates(job, wanted, &updates, &stamp, err));
    BG_TRY(bg_copy_has_stamp(job, stamp) ? BERGY_OK : bg_copy_commit(job, &updates, out, err));
done:
    bg_updates_dispose(&updates);
    return rc;
}

/* Leaves `out` empty if there is nothing to commit. */
static bergy_status publish(struct bg_copy_job *job, struct bg_repath *repath,
                            bergy_properties stamp, struct bg_table_state *out, bergy_error *err)
{
    struct bg_metadata *wanted = NULL;
    bergy_status rc;

    BG_TRY(bg_repath_run(repath, &wanted, err));
    if (job->target.metadata == NULL) {
        rc = bg_copy_create(job, wanted, out, err);
    } else if (!bg_copy_has_stamp(job, stamp) || bg_repath_files_written(repath) > 0) {
        rc = bg_catalog_replaces(job->catalog) ? replace_target(job, wanted, out, err)
                                               : update_target(job, wanted, out, err);
    }
done:
    bg_metadata_release(wanted);
    return rc;
}

static bergy_status run(struct bg_copy_job *job, struct bg_table_state *out, bergy_error *err)
{
    struct bg_metadata *state = NULL;
    struct bg_metadata copy;
    struct bg_repath *repath = NULL;
    bergy_properties stamp;
    bergy_status rc;

    BG_TRY(bg_copy_choose_state(job, &state, err));
    BG_TRY(find_target(job, err));
    BG_TRY(describe_copy(job, state, &copy, &stamp, err));
    BG_TRY(job->target.metadata == NULL ? bg_copy_check_creation(job, &copy, err) : BERGY_OK);
    const struct bg_repath_request request = { .table = &copy,
                                               .from = job->source->io,
                                               .to = job->target.io,
                                               .runtime = &job->runtime,
                                               .map = bg_copy_map_path,
                                               .map_context = job,
                                               .earlier = job->target.metadata };
    BG_TRY(bg_repath_new(&request, &repath, err));
    job->report.snapshots = state->snapshot_count;
    bool is_current = bg_copy_has_stamp(job, stamp);
    BG_TRY(bg_copy_files(job, state, repath, is_current, err));
    if (!job->options.dry_run) {
        BG_TRY(publish(job, repath, stamp, out, err));
        bg_copy_remove_note(job);
        is_current = out->metadata == NULL;
    }
    job->report.was_current = is_current && job->report.files_sent == 0;
done:
    bg_intent_withdraw(&job->intent);
    bg_repath_end(repath, rc);
    bg_metadata_release(state);
    return rc;
}

bergy_status bergy_table_copy(const bergy_table *table, bergy_catalog *catalog,
                              bergy_identifier name, const bergy_copy_options *options,
                              bergy_copy_report *report, bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(catalog), BG_NAME(name), BG_MAYBE_OUT(out));
    struct bg_copy_job job = { .source = &table->state,
                               .source_id = bg_source_id(table),
                               .catalog = catalog,
                               .name = name,
                               .report = { sizeof job.report } };
    bergy_table *result = NULL;
    bergy_status rc;

    bg_table_give(&result, out);
    BG_TRY(bg_options_copy(options, &job.options, sizeof job.options, err));
    BG_TRY(bg_runtime_resolve(job.options.runtime, &job.runtime, err));
    BG_TRY(bg_table_new(catalog, name, &result, err));
    BG_TRY(run(&job, &result->state, err));
    if (result->state.metadata == NULL) {
        result->state = job.target;
        job.target = (struct bg_table_state){ 0 };
    }
    bg_table_give(&result, job.options.dry_run ? NULL : out);
done:
    if (rc != BERGY_OK && rc != BERGY_COMMIT_UNKNOWN && job.report.files_sent > 0) {
        bg_error_append(err, "; what was sent stays in %s, and copying again goes on from there",
                        job.location);
    }
    if (report != NULL) {
        bg_report_copy(&job.report, report);
    }
    bergy_table_release(result);
    bg_table_state_dispose(&job.target);
    bg_copy_imports_dispose(&job.imports);
    bg_arena_dispose(&job.arena);
    return rc;
}
