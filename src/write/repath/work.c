/* Running steps in parallel, and naming files. */
#include "write/repath/work.h"

#include "base/options.h"

struct loop {
    struct bg_repath *repath;
    bg_repath_step step;
    void *context;
};

static bergy_status run_step(void *context, size_t index, size_t number, bergy_error *err)
{
    const struct loop *loop = context;
    struct bg_repath_worker *worker = &loop->repath->workers[number];
    bergy_status rc = bg_stay_alive(loop->repath->request.runtime, number, err);

    bg_arena_reset(&worker->scratch);
    return rc == BERGY_OK ? loop->step(loop->repath, index, worker, loop->context, err) : rc;
}

bergy_status bg_repath_each(struct bg_repath *repath, size_t count, bg_repath_step step,
                            void *context, bergy_error *err)
{
    return bg_parallel_for(count, repath->threads, run_step,
                           &(struct loop){ repath, step, context }, err);
}

bergy_status bg_repath_map(const struct bg_repath *repath, struct bg_repath_worker *worker,
                           struct bg_arena *arena, const char *location, const char **out,
                           bergy_error *err)
{
    struct bg_buf *text = &worker->text;

    text->len = 0;
    bool moves = repath->request.map(repath->request.map_context, location, text);
    if (text->failure != BERGY_OK) {
        return bg_no_memory(err);
    }
    moves = moves && !bg_str_is(bg_buf_view(text), location);
    *out = moves ? bg_arena_copy(arena, text->data, text->len) : location;
    return bg_allocated(*out, err);
}

bergy_status bg_repath_claim(struct bg_repath_worker *worker, const char *location,
                             bergy_error *err)
{
    if (location == NULL) {
        return bg_no_memory(err);
    }
    bg_buf_append(&worker->created, (const void *)&location, sizeof location);
    return bg_buf_status(&worker->created, err);
}

bergy_status bg_repath_claim_metadata(const struct bg_repath *repath,
                                      struct bg_repath_worker *worker, const char *prefix,
                                      const char *suffix, const char **out, bergy_error *err)
{
    struct bg_buf location = { 0 };
    char uuid[BG_UUID_TEXT_SIZE];

    bg_uuid_new(uuid);
    bg_metadata_append_folder(&location, repath->request.table);
    bg_buf_printf(&location, "%s%s%s", prefix, uuid, suffix);
    *out = bg_arena_take(&worker->arena, &location);
    return bg_repath_claim(worker, *out, err);
}

bergy_status bg_repath_open_manifest(struct bg_manifest_reader **reader, bergy_io *io,
                                     const struct bg_manifest *manifest, bergy_error *err)
{
    const struct bg_manifest_request request = {
        .metrics = manifest->content == BG_MANIFEST_DELETES ? BG_METRICS_ALL : BG_METRICS_NONE,
        .with_deleted = true,
    };
    bergy_status rc = *reader == NULL ? bg_manifest_reader_new(reader, err) : BERGY_OK;
    return rc == BERGY_OK ? bg_manifest_reader_open(*reader, io, manifest, &request, err) : rc;
}

struct bg_repathed_manifest *bg_repath_find_manifest(const struct bg_repath *repath,
                                                     struct bg_str path)
{
    size_t index = bg_keyset_find(&repath->manifest_paths, path);
    return index != BG_KEY_ABSENT ? bg_repath_manifest(repath, index) : NULL;
}

struct bg_repathed_deletes *bg_repath_find_deletes(const struct bg_repath *repath, const char *path)
{
    size_t index = bg_keyset_find(&repath->delete_paths, bg_str_c(path));
    return index != BG_KEY_ABSENT ? bg_repath_deletes(repath, index) : NULL;
}
