/*
 * Making a new copy known to its catalog. Its own metadata file keeps every detail, so that is
 * tried first. A server may not let a client write or register one, and then a commit creates the
 * table.
 */
#include "catalog/commit.h"
#include "catalog/replace.h"
#include "catalog/site.h"
#include "copy/job.h"
#include "io/access.h"

/* The format version that the oldest snapshot was made in. */
static int32_t first_version(const struct bg_metadata *table)
{
    int32_t version = table->format_version;

    for (size_t i = 0; i < table->snapshot_count; i++) {
        version = BG_MIN(version, bg_copy_version_of(&table->snapshots[i]));
    }
    return version;
}

static bergy_status list_updates(const struct bg_metadata *wanted, struct bg_updates *out,
                                 bergy_error *err)
{
    const struct bg_table_definition first = { wanted->schemas[0],
                                               &wanted->specs[0],
                                               &wanted->sort_orders[0],
                                               .location = wanted->location,
                                               .format_version = first_version(wanted),
                                               .uuid = wanted->uuid };
    struct bg_metadata *empty = NULL;
    bergy_status rc;

    BG_TRY(bg_update_create(out, &first, err));
    BG_TRY(bg_updates_apply(NULL, out, &empty, err));
    BG_TRY(bg_copy_updates(empty, wanted, out, err));
done:
    bg_metadata_release(empty);
    return rc;
}

/* The updates are tried here first, since data files and manifests depend on the ids. */
static bergy_status plan_commit(struct bg_copy_job *job, const struct bg_metadata *wanted,
                                struct bg_updates *updates, bergy_error *err)
{
    struct bg_metadata *made = NULL;
    bergy_properties stamp;
    bergy_status rc;

    BG_TRY(list_updates(wanted, updates, err));
    BG_TRY(bg_updates_apply(NULL, updates, &made, err));
    if (!bg_copy_numbers_alike(made, wanted) || made->last_column_id < wanted->last_column_id) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "its schemas, specs or orders would get other ids"));
    }
    BG_TRY(bg_copy_stamp(job, made, &stamp, err));
    bg_update_set_properties(updates, stamp);
done:
    if (rc == BERGY_INVALID || rc == BERGY_CONFLICT) {
        bg_error_prefix(err, "the server lets this client register no metadata file, and a commit "
                             "cannot make this table, so copy to the catalog behind the server");
        rc = bg_error_recast(err, rc, rc, BERGY_UNSUPPORTED);
    }
    bg_metadata_release(made);
    return rc;
}

/* What our own server grants never lets a client write a metadata file. */
static bergy_status needs_commit(const struct bg_copy_job *job, bool *out, bergy_error *err)
{
    struct bg_io_access access = { 0 };
    bergy_status rc = job->location != NULL && bg_catalog_site(job->catalog)->record_keeper != NULL
                          ? bg_io_access_at(job->target.io, job->location, &access, err)
                          : BERGY_OK;

    *out = access.is_vended || access.is_signed;
    return rc;
}

bergy_status bg_copy_check_creation(struct bg_copy_job *job, const struct bg_metadata *copy,
                                    bergy_error *err)
{
    struct bg_updates updates = { 0 };
    bool commits = false;
    bergy_status rc;

    BG_TRY(needs_commit(job, &commits, err));
    BG_TRY(commits ? plan_commit(job, copy, &updates, err) : BERGY_OK);
done:
    bg_updates_dispose(&updates);
    return rc;
}

bergy_status bg_copy_commit(struct bg_copy_job *job, struct bg_updates *updates,
                            struct bg_table_state *out, bergy_error *err)
{
    struct bg_requirements required = { 0 };

    bg_require_for_updates(&required, job->target.metadata, updates);
    bergy_status rc = bg_catalog_commit(
        job->catalog, &(struct bg_table_change){ job->name, &job->target, &required, updates, out },
        err);
    bg_requirements_dispose(&required);
    return rc;
}

static bergy_status commit(struct bg_copy_job *job, const struct bg_metadata *wanted,
                           struct bg_table_state *out, bergy_error *err)
{
    struct bg_updates updates = { 0 };
    bergy_status rc = plan_commit(job, wanted, &updates, err);

    rc = rc == BERGY_OK ? bg_copy_commit(job, &updates, out, err) : rc;
    bg_updates_dispose(&updates);
    return rc;
}

bergy_status bg_copy_create(struct bg_copy_job *job, const struct bg_metadata *wanted,
                            struct bg_table_state *out, bergy_error *err)
{
    bool commits = false;
    bergy_status rc;

    BG_TRY(needs_commit(job, &commits, err));
    if (!commits) {
        rc = bg_catalog_replace(job->catalog, job->name, &job->target, wanted, out, err);
        commits = rc == BERGY_DENIED && !bg_catalog_replaces(job->catalog);
    }
    BG_TRY(commits ? commit(job, wanted, out, err) : rc);
done:
    return rc;
}
