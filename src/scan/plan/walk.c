/* Pruning by partition summaries, then partitions, then bounds (table spec, "Scan Planning"). */
#include "scan/plan/walk.h"

#include "base/options.h"
#include "base/pool.h"
#include "io/io.h"
#include "metadata/file_check.h"
#include "metadata/match.h"
#include "scan/plan/file_columns.h"

/* On an object store a thread mostly waits. */
#define REMOTE_MANIFEST_THREADS 32

/* One manifest's share of the work. */
struct visit {
    const struct bg_manifest *manifest;
    const struct bg_type *partition_type;
    const struct bg_projection *projection;
    struct bg_findings findings;
    struct bg_found *last;
};

struct worker {
    struct bg_manifest_reader *reader;
    struct bg_arena arena;
};

struct run {
    const struct bg_walk *walk;
    const struct bg_filter *filter;
    struct bg_manifest_list manifests;
    struct bg_buf field_ids; /* The filter's field ids, then that of a position delete's path. */
    struct visit *visits;
    size_t visit_count;
    struct worker *workers;
};

struct evidence {
    const struct bg_projection *projection;
    const struct bg_walk *walk;
    const struct bg_data_file *file;
};

static enum bg_match judge_summary(void *context, const struct bg_filter *leaf)
{
    const struct visit *visit = context;
    return bg_manifest_match(visit->manifest, visit->partition_type, leaf);
}

bool bg_walk_opens(const struct bg_projection *projection, const struct bg_manifest *manifest,
                   const struct bg_type *partition_type)
{
    struct visit visit = { .manifest = manifest, .partition_type = partition_type };
    return bg_filter_match(projection->inclusive, judge_summary, &visit) != BG_MATCH_NONE;
}

static bool metrics_speak_for(const struct bg_walk *walk, const struct bg_data_file *file,
                              int32_t field_id)
{
    bool is_key = false;
    for (size_t i = 0; i < file->equality_id_count; i++) {
        is_key |= file->equality_ids[i] == field_id;
    }
    return file->content == BG_CONTENT_DATA ||
           (file->content == BG_CONTENT_EQUALITY_DELETES && is_key && !walk->with_all_deletes);
}

static enum bg_match judge_file(void *context, const struct bg_filter *leaf)
{
    const struct evidence *evidence = context;
    const struct bg_data_file *file = evidence->file;
    if (leaf->op == BG_COMPUTED) {
        return bg_file_columns_match(evidence->walk->metadata, file, leaf);
    }
    enum bg_match match = bg_projection_match_leaf(evidence->projection, file->partition, leaf);
    if (match == BG_MATCH_SOME && metrics_speak_for(evidence->walk, file, leaf->field_id)) {
        return bg_data_file_match(file, evidence->walk->schema, leaf);
    }
    return match;
}

bool bg_walk_keeps(const struct bg_walk *walk, const struct bg_projection *projection,
                   const struct bg_data_file *file)
{
    struct evidence evidence = { projection, walk, file };
    return walk->filter == NULL ||
           bg_filter_match(walk->filter, judge_file, &evidence) != BG_MATCH_NONE;
}

struct bg_str bg_delete_bounded_target(const struct bg_data_file *file, int32_t path_id)
{
    const struct bg_column_metrics *path =
        file->content == BG_CONTENT_POSITION_DELETES ? bg_data_file_column(file, path_id) : NULL;

    return path != NULL && path->has_lower && path->has_upper &&
                   bg_str_equal(path->lower, path->upper)
               ? path->lower
               : bg_str_c("");
}

static bergy_status infer_target(const struct bg_data_file *read, struct bg_arena *arena,
                                 struct bg_data_file *kept, bergy_error *err)
{
    struct bg_str target = bg_delete_bounded_target(read, BG_ID_DELETE_FILE_PATH);

    if (target.len == 0 || read->referenced_data_file != NULL) {
        return BERGY_OK;
    }
    kept->referenced_data_file = bg_arena_copy(arena, target.data, target.len);
    return bg_allocated(kept->referenced_data_file, err);
}

static bergy_status consider(const struct run *run, struct visit *visit,
                             const struct bg_manifest_entry *entry, struct bg_arena *arena,
                             bergy_error *err)
{
    const struct bg_walk *walk = run->walk;
    struct evidence evidence = { visit->projection, walk, &entry->file };
    bool is_data = entry->file.content == BG_CONTENT_DATA;
    bergy_status rc;

    if (is_data != (visit->manifest->content == BG_MANIFEST_DATA)) {
        return bg_fail(err, BERGY_CORRUPT, "manifest %s mixes data files and delete files",
                       visit->manifest->path);
    }
    if (walk->checks_summaries &&
        bg_check_summaries(visit->manifest, &entry->file, err) != BERGY_OK) {
        bg_error_prefix(err, "manifest %s", visit->manifest->path);
        return BERGY_CORRUPT;
    }
    if (walk->wants != NULL && !walk->wants(walk->context, visit->manifest, entry)) {
        return BERGY_OK;
    }
    if (!bg_walk_keeps(walk, visit->projection, &entry->file)) {
        visit->findings.counts.files_skipped += is_data;
        visit->findings.counts.bytes_skipped +=
            is_data ? (uint64_t)entry->file.metrics.size_bytes : 0;
        return BERGY_OK;
    }
    struct bg_found *found = BG_ARENA_NEW(arena, struct bg_found);
    BG_TRY(bg_allocated(found, err));
    found->entry = *entry;
    found->manifest_index = (size_t)(visit->manifest - run->manifests.items);
    found->residual = bg_filter_residual(run->filter, judge_file, &evidence, arena);
    BG_TRY(bg_allocated(found->residual, err));
    BG_TRY(bg_data_file_copy(&entry->file, walk->with_metrics, arena, &found->entry.file, err));
    BG_TRY(infer_target(&entry->file, arena, &found->entry.file, err));
    *(visit->last != NULL ? &visit->last->next : &visit->findings.first) = found;
    visit->last = found;
    visit->findings.count++;
done:
    return rc;
}

static bergy_status read_manifest(void *context, size_t index, size_t worker_index,
                                  bergy_error *err)
{
    struct run *run = context;
    struct visit *visit = &run->visits[index];
    struct worker *worker = &run->workers[worker_index];
    size_t id_count =
        BG_BUF_COUNT(&run->field_ids, int32_t) - (visit->manifest->content == BG_MANIFEST_DATA);
    enum bg_metrics_choice needed = id_count > 0 ? BG_METRICS_SOME : BG_METRICS_NONE;
    struct bg_manifest_request request = {
        .partition_type = visit->partition_type,
        .metrics = run->walk->with_metrics ? BG_METRICS_ALL : needed,
        .field_ids = BG_BUF_ITEMS(&run->field_ids, int32_t),
        .field_id_count = id_count,
        .with_deleted = run->walk->with_deleted,
        .kept = run->walk->kept,
    };
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    BG_TRY(bg_stay_alive(run->walk->runtime, worker_index, err));
    BG_TRY(worker->reader == NULL ? bg_manifest_reader_new(&worker->reader, err) : BERGY_OK);
    BG_TRY(bg_manifest_reader_open(worker->reader, run->walk->io, visit->manifest, &request, err));
    BG_TRY(bg_manifest_reader_next(worker->reader, &entry, err));
    while (entry != NULL) {
        BG_TRY(consider(run, visit, entry, &worker->arena, err));
        BG_TRY(bg_manifest_reader_next(worker->reader, &entry, err));
    }
done:
    return rc;
}

static void count_skipped(const struct bg_manifest *manifest, struct bg_walk_counts *counts)
{
    counts->manifests_skipped++;
    for (int status = BG_ENTRY_EXISTING; status <= BG_ENTRY_ADDED; status++) {
        if (manifest->content == BG_MANIFEST_DATA && manifest->file_counts[status] > 0) {
            counts->files_skipped += (uint64_t)manifest->file_counts[status];
        }
    }
}

/* Lists the manifests that are worth reading. */
static bergy_status choose_visits(struct run *run, struct bg_arena *scratch,
                                  struct bg_walk_counts *counts, bergy_error *err)
{
    const struct bg_metadata *metadata = run->walk->metadata;
    struct bg_projection *projections =
        BG_ARENA_ARRAY(scratch, struct bg_projection, metadata->spec_count);
    bergy_status rc;

    run->visits = BG_ARENA_ARRAY(scratch, struct visit, run->manifests.count);
    BG_TRY(bg_allocated(projections, err));
    BG_TRY(bg_allocated(run->visits, err));
    for (size_t i = 0; i < run->manifests.count; i++) {
        const struct bg_manifest *manifest = &run->manifests.items[i];
        const struct bg_spec *spec = bg_metadata_spec(metadata, manifest->spec_id);
        if (!run->walk->with_deleted && !bg_manifest_may_have_live_files(manifest)) {
            count_skipped(manifest, counts);
            continue;
        }
        if (spec == NULL) {
            return bg_fail(err, BERGY_CORRUPT,
                           "manifest %s has partition spec %d, which the table lacks",
                           manifest->path, manifest->spec_id);
        }
        struct bg_projection *projection = &projections[spec - metadata->specs];
        if (projection->filter == NULL) {
            BG_TRY(bg_filter_project(run->filter, spec, scratch, projection, err));
        }
        struct visit visit = { .manifest = manifest,
                               .partition_type = metadata->partition_types[spec - metadata->specs],
                               .projection = projection };
        if (!bg_walk_opens(projection, manifest, visit.partition_type)) {
            count_skipped(manifest, counts);
        } else {
            run->visits[run->visit_count++] = visit;
        }
    }
    counts->manifests_read = run->visit_count;
done:
    return rc;
}

static void join_findings(const struct run *run, struct bg_findings *out)
{
    struct bg_found **end = &out->first;
    for (size_t i = 0; i < run->visit_count; i++) {
        const struct visit *visit = &run->visits[i];
        if (visit->last != NULL) {
            *end = visit->findings.first;
            end = &visit->last->next;
        }
        out->count += visit->findings.count;
        out->counts.files_skipped += visit->findings.counts.files_skipped;
        out->counts.bytes_skipped += visit->findings.counts.bytes_skipped;
    }
}

bergy_status bg_walk_manifests(const struct bg_walk *walk, struct bg_manifest_list manifests,
                               struct bg_arena *arena, struct bg_findings *out, bergy_error *err)
{
    struct run run = { .walk = walk,
                       .filter = walk->filter != NULL ? walk->filter : &bg_filter_true,
                       .manifests = manifests };
    struct bg_arena scratch = { 0 };
    bool is_remote = manifests.count > 1 && bg_io_is_remote(walk->io, manifests.items[0].path);
    size_t threads = BG_MAX(walk->runtime->threads, is_remote ? REMOTE_MANIFEST_THREADS : 1);
    bergy_status rc;

    *out = (struct bg_findings){ 0 };
    bg_filter_field_ids(run.filter, &run.field_ids);
    bg_buf_append(&run.field_ids, &(int32_t){ BG_ID_DELETE_FILE_PATH }, sizeof(int32_t));
    run.workers = BG_ARENA_ARRAY(&scratch, struct worker, threads);
    BG_TRY(bg_allocated(run.workers, err));
    BG_TRY(bg_buf_status(&run.field_ids, err));
    BG_TRY(choose_visits(&run, &scratch, &out->counts, err));
    BG_TRY(bg_parallel_for(run.visit_count, threads, read_manifest, &run, err));
    join_findings(&run, out);
done:
    for (size_t i = 0; run.workers != NULL && i < threads; i++) {
        bg_manifest_reader_free(run.workers[i].reader);
        bg_arena_adopt(arena, &run.workers[i].arena);
    }
    bg_buf_dispose(&run.field_ids);
    bg_arena_dispose(&scratch);
    return rc;
}
