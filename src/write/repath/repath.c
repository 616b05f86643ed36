/*
 * Finding the files that hold paths, each once however many snapshots share it. They are written
 * from the bottom up, since each level records the sizes of the one below.
 */
#include "base/alloc.h"
#include "metadata/manifest_list.h"
#include "write/repath/work.h"

/* Threads mostly wait: for a sync, or for a store, where an upload holds several parts. */
#define DISK_THREADS 4
#define STORE_THREADS 16
#define BYTES_PER_THREAD (64 * BG_MIB)

size_t bg_transfer_threads(const bergy_runtime *runtime, bool is_remote)
{
    uint64_t waiting = is_remote ? STORE_THREADS : runtime->threads > 1 ? DISK_THREADS : 1;

    return (size_t)BG_MIN(BG_MAX(runtime->threads, waiting),
                          runtime->memory_budget_bytes / BYTES_PER_THREAD + 1);
}

static size_t count_threads(const struct bg_repath_request *request)
{
    const struct bg_snapshot *head = request->table->snapshot;
    bool is_remote = bg_io_is_remote(request->to, request->table->location) ||
                     (head != NULL && head->manifest_list != NULL &&
                      bg_io_is_remote(request->from, head->manifest_list));

    return bg_transfer_threads(request->runtime, is_remote);
}

static bergy_status note_manifests(struct bg_repath *repath, struct bg_manifest_list list,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < list.count; i++) {
        struct bg_repathed_manifest noted = { .old = list.items[i] };
        if (bg_keyset_has(&repath->manifest_paths, bg_str_c(noted.old.path))) {
            continue;
        }
        if (noted.old.key_metadata.len > 0) {
            return bg_fail(err, BERGY_UNSUPPORTED, "the manifest %s is encrypted", noted.old.path);
        }
        noted.old.summaries = NULL;
        noted.old.summary_count = 0;
        noted.old.path = bg_arena_strdup(&repath->arena, noted.old.path);
        BG_TRY(bg_allocated(noted.old.path, err));
        bg_buf_append(&repath->manifests, &noted, sizeof noted);
        BG_TRY(bg_buf_status(&repath->manifests, err));
        BG_TRY(bg_keyset_add(&repath->manifest_paths, bg_str_c(noted.old.path), NULL, err));
    }
done:
    return rc;
}

static bergy_status read_list(struct bg_repath *repath, size_t index,
                              struct bg_repath_worker *worker, void *context, bergy_error *err)
{
    struct bg_manifest_list list;
    bergy_status rc = bg_snapshot_manifests(&repath->request.table->snapshots[index],
                                            repath->request.from, &worker->scratch, &list, err);

    (void)context;
    if (rc == BERGY_OK) {
        pthread_mutex_lock(&repath->lock);
        rc = note_manifests(repath, list, err);
        pthread_mutex_unlock(&repath->lock);
    }
    return rc;
}

bergy_status bg_repath_new(const struct bg_repath_request *request, struct bg_repath **out,
                           bergy_error *err)
{
    const struct bg_metadata *table = request->table;
    struct bg_repath *repath = BG_NEW(struct bg_repath);
    bergy_status rc;

    *out = NULL;
    if (repath == NULL) {
        return bg_no_memory(err);
    }
    pthread_mutex_init(&repath->lock, NULL);
    repath->request = *request;
    if (table->is_encrypted) {
        BG_TRY(bg_fail(err, BERGY_UNSUPPORTED, "the table is encrypted, which bergy cannot write"));
    }
    size_t threads = count_threads(request);
    repath->workers = BG_ARENA_ARRAY(&repath->arena, struct bg_repath_worker, threads);
    BG_TRY(bg_allocated(repath->workers, err));
    repath->threads = threads;
    repath->snapshots =
        BG_ARENA_ARRAY(&repath->arena, struct bg_repathed_snapshot, table->snapshot_count);
    BG_TRY(bg_allocated(repath->snapshots, err));
    BG_TRY(bg_paths_init(&repath->paths, table, err));
    BG_TRY(bg_repath_each(repath, table->snapshot_count, read_list, NULL, err));
    *out = repath;
    repath = NULL;
done:
    bg_repath_end(repath, rc);
    return rc;
}

struct search {
    bool wants_positions; /* Position deletes alone, or else all other files. */
    bg_repath_visitor visit;
    void *context;
};

static bergy_status search_manifest(struct bg_repath *repath, size_t index,
                                    struct bg_repath_worker *worker, void *context,
                                    bergy_error *err)
{
    const struct search *search = context;
    const struct bg_manifest *manifest = &bg_repath_manifest(repath, index)->old;
    const struct bg_manifest_entry *entry = NULL;
    bergy_status rc;

    if (search->wants_positions && manifest->content == BG_MANIFEST_DATA) {
        return BERGY_OK;
    }
    BG_TRY(bg_repath_open_manifest(&worker->reader, repath->request.from, manifest, err));
    BG_TRY(bg_manifest_reader_next(worker->reader, &entry, err));
    while (entry != NULL) {
        bool is_positions = entry->file.content == BG_CONTENT_POSITION_DELETES;
        if (entry->status != BG_ENTRY_DELETED && is_positions == search->wants_positions) {
            pthread_mutex_lock(&repath->lock);
            rc = search->visit(search->context, entry, err);
            pthread_mutex_unlock(&repath->lock);
            BG_TRY(rc);
        }
        BG_TRY(bg_manifest_reader_next(worker->reader, &entry, err));
    }
done:
    return rc;
}

bergy_status bg_repath_visit_plain_files(struct bg_repath *repath, bg_repath_visitor visit,
                                         void *context, bergy_error *err)
{
    return bg_repath_each(repath, repath->manifest_paths.count, search_manifest,
                          &(struct search){ false, visit, context }, err);
}

static bergy_status note_deletes(void *context, const struct bg_manifest_entry *entry,
                                 bergy_error *err)
{
    const struct bg_data_file *file = &entry->file;
    struct bg_repath *repath = context;
    struct bg_repathed_deletes noted = { 0 };
    bergy_status rc;

    if (bg_keyset_has(&repath->delete_paths, bg_str_c(file->path))) {
        return BERGY_OK;
    }
    BG_TRY(bg_data_file_copy(file, false, &repath->arena, &noted.old, err));
    bg_buf_append(&repath->deletes, &noted, sizeof noted);
    BG_TRY(bg_buf_status(&repath->deletes, err));
    BG_TRY(bg_keyset_add(&repath->delete_paths, bg_str_c(file->path), NULL, err));
done:
    return rc;
}

bergy_status bg_repath_run(struct bg_repath *repath, struct bg_metadata **out, bergy_error *err)
{
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_repath_each(repath, repath->manifest_paths.count, search_manifest,
                          &(struct search){ true, note_deletes, repath }, err));
    BG_TRY(repath->request.earlier != NULL ? bg_repath_reuse_earlier(repath, err) : BERGY_OK);
    BG_TRY(bg_repath_write_deletes(repath, err));
    BG_TRY(bg_repath_write_manifests(repath, err));
    BG_TRY(bg_repath_write_snapshots(repath, out, err));
done:
    return rc;
}

uint64_t bg_repath_files_written(const struct bg_repath *repath)
{
    return repath->files_written;
}

bool bg_repath_has_replaced(const struct bg_repath *repath, const char *location)
{
    const struct bg_repathed_manifest *manifest =
        bg_repath_find_manifest(repath, bg_str_c(location));
    const struct bg_repathed_deletes *deletes = bg_repath_find_deletes(repath, location);
    const struct bg_metadata *table = repath->request.table;

    if (manifest != NULL || deletes != NULL) {
        return (manifest != NULL ? manifest->fate : deletes->fate) == BG_FATE_WRITTEN;
    }
    bool is_avro = bg_str_ends_with(bg_str_c(location), bg_str_c(".avro"));
    for (size_t i = table->snapshot_count; is_avro && i > 0; i--) {
        const char *list = table->snapshots[i - 1].manifest_list;
        if (list != NULL && strcmp(list, location) == 0) {
            return repath->snapshots[i - 1].fate == BG_FATE_WRITTEN;
        }
    }
    return false;
}

static void dispose_worker(struct bg_repath_worker *worker, bergy_io *io, bool keeps_files)
{
    const char *const *created = BG_BUF_ITEMS(&worker->created, const char *const);

    for (size_t i = 0; !keeps_files && i < BG_BUF_COUNT(&worker->created, const char *); i++) {
        bg_io_discard(io, created[i]);
    }
    bg_manifest_reader_free(worker->reader);
    bg_manifest_reader_free(worker->earlier_reader);
    bg_buf_dispose(&worker->created);
    bg_buf_dispose(&worker->text);
    bg_arena_dispose(&worker->scratch);
    bg_arena_dispose(&worker->arena);
}

void bg_repath_end(struct bg_repath *repath, bergy_status outcome)
{
    if (repath == NULL) {
        return;
    }
    for (size_t i = 0; i < repath->threads; i++) {
        dispose_worker(&repath->workers[i], repath->request.to,
                       outcome == BERGY_OK || outcome == BERGY_COMMIT_UNKNOWN);
    }
    bg_keyset_dispose(&repath->manifest_paths);
    bg_keyset_dispose(&repath->delete_paths);
    bg_buf_dispose(&repath->manifests);
    bg_buf_dispose(&repath->deletes);
    bg_arena_dispose(&repath->arena);
    pthread_mutex_destroy(&repath->lock);
    bg_free(repath);
}
