/* A row for each manifest, or for each entry of the manifests that the filter keeps. */
#include "base/options.h"
#include "scan/inspect/rows.h"

bergy_status bg_next_manifest(struct bg_rows *rows, bool *ended, bergy_error *err)
{
    const struct bg_plan *plan = rows->plan;
    bergy_status rc;

    BG_TRY(bg_runtime_report(rows->runtime, &(bergy_progress){ 0 }, err));
    while (rows->list_index == rows->list.count) {
        if (rows->snapshots_begun ==
            (rows->of_all_snapshots ? plan->metadata->snapshot_count : 1)) {
            *ended = true;
            return BERGY_OK;
        }
        rows->subject.snapshot = rows->of_all_snapshots
                                     ? &plan->metadata->snapshots[rows->snapshots_begun]
                                     : plan->snapshot;
        rows->snapshots_begun++;
        rows->list_index = 0;
        bg_arena_reset(&rows->list_arena);
        BG_TRY(bg_snapshot_manifests(rows->subject.snapshot, plan->io, &rows->list_arena,
                                     &rows->list, err));
    }
    rows->subject.manifest = &rows->list.items[rows->list_index++];
done:
    return rc;
}

/* Starts to read the subject's manifest, unless it was read before or has nothing to show. */
static bergy_status open_manifest(struct bg_rows *rows, bergy_error *err)
{
    const struct bg_plan *plan = rows->plan;
    const struct bg_manifest *manifest = rows->subject.manifest;
    const struct bg_spec *spec = bg_metadata_spec(plan->metadata, manifest->spec_id);
    unsigned data = BG_CONTENT_BIT(BG_CONTENT_DATA);
    size_t known = rows->manifests_read.count;
    struct bg_manifest_request request = {
        .partition_type = bg_metadata_partition_type(plan->metadata, manifest->spec_id),
        .metrics =
            rows->with_metrics || plan->filter->op != BG_TRUE ? BG_METRICS_ALL : BG_METRICS_NONE,
        .with_deleted = rows->with_deleted,
    };
    bergy_status rc;

    BG_TRY(bg_keyset_add(&rows->manifests_read, bg_str_c(manifest->path), NULL, err));
    if ((rows->of_all_snapshots && rows->manifests_read.count == known) ||
        (rows->contents & (manifest->content == BG_MANIFEST_DATA ? data : ~data)) == 0 ||
        (!rows->with_deleted && !bg_manifest_may_have_live_files(manifest))) {
        return BERGY_OK;
    }
    if (spec == NULL) {
        return bg_fail(err, BERGY_CORRUPT,
                       "manifest %s has partition spec %d, which the table lacks", manifest->path,
                       manifest->spec_id);
    }
    bg_arena_reset(&rows->filter_arena);
    BG_TRY(bg_filter_project(plan->filter, spec, &rows->filter_arena, &rows->projection, err));
    if (bg_walk_opens(&rows->projection, manifest, request.partition_type)) {
        BG_TRY(rows->reader == NULL ? bg_manifest_reader_new(&rows->reader, err) : BERGY_OK);
        BG_TRY(bg_manifest_reader_open(rows->reader, plan->io, manifest, &request, err));
        rows->is_reading = true;
    }
done:
    return rc;
}

bergy_status bg_next_entry(struct bg_rows *rows, bool *ended, bergy_error *err)
{
    struct bg_walk walk = { .metadata = rows->plan->metadata,
                            .filter = rows->plan->filter,
                            .schema = rows->plan->schema };
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    do {
        while (!rows->is_reading) {
            BG_TRY(bg_next_manifest(rows, ended, err));
            if (*ended) {
                return BERGY_OK;
            }
            BG_TRY(open_manifest(rows, err));
        }
        BG_TRY(bg_manifest_reader_next(rows->reader, &entry, err));
        rows->is_reading = entry != NULL;
    } while (entry == NULL || (rows->contents & BG_CONTENT_BIT(entry->file.content)) == 0 ||
             !bg_walk_keeps(&walk, &rows->projection, &entry->file));
    rows->subject.status = entry->status;
    rows->subject.snapshot_id = entry->snapshot_id;
    rows->subject.file = &entry->file;
done:
    return rc;
}
