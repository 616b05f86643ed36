/* Turning a task into a request for its file's reader, and finishing the batches. */
#include "scan/read/task_reader.h"

#include "base/alloc.h"
#include "scan/read/computed.h"

#define MASK_CHUNK_ROWS 4096

static void destroy(struct bg_ref *ref)
{
    struct bg_task_reader *reader = (struct bg_task_reader *)ref;
    bg_file_reader_close(&reader->file);
    bg_roaring_dispose(&reader->deleted);
    bg_metrics_check_dispose(&reader->given);
    bg_metrics_check_dispose(&reader->judged);
    bg_delete_cache_done(reader->setup->deletes, reader->task);
    bg_arena_dispose(&reader->arena);
    bg_free(reader);
}

static void mask_rows(const void *context, uint64_t first, size_t count, uint8_t *keep)
{
    const struct bg_task_reader *reader = context;
    bg_roaring_mask(&reader->deleted, first, count, keep);
    if (reader->task->excluded != NULL) {
        bg_roaring_mask(reader->task->excluded, first, count, keep);
    }
    for (size_t at = 0; reader->task->only != NULL && at < count; at += MASK_CHUNK_ROWS) {
        uint8_t others[MASK_CHUNK_ROWS / 8 + BG_BUF_SLACK];
        size_t rows = BG_MIN(count - at, MASK_CHUNK_ROWS);
        memset(others, 0xFF, sizeof others);
        bg_roaring_mask(reader->task->only, first + at, rows, others);
        bg_bits_and_not(keep + at / 8, others, rows);
    }
}

static bergy_status mask_keys(const void *context, const struct bg_column *keys, uint8_t *keep,
                              bergy_error *err)
{
    const struct bg_task_reader *reader = context;
    int64_t sequence_number = reader->task->file->data_sequence_number;
    bergy_status rc;

    /*
     * Keys are checked against the metrics first. A damaged key could match a delete, and its row
     * would vanish unchecked.
     */
    BG_TRY(bg_metrics_check_add(&reader->judged, keys, BG_UNSET, err));
    for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
        if (reader->keys[scope] != NULL) {
            BG_TRY(bg_key_deletes_mask(reader->keys[scope], sequence_number, keys, keep, err));
        }
    }
done:
    return rc;
}

static bergy_status load_deletes(struct bg_task_reader *reader, bergy_error *err)
{
    const struct bg_task *task = reader->task;
    struct bg_delete_cache *cache = reader->setup->deletes;
    bergy_status rc;

    BG_TRY(bg_delete_cache_positions(cache, task, &reader->deleted, err));
    for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
        if (task->deletes[scope] != NULL) {
            BG_TRY(bg_delete_cache_keys(cache, task, scope, &reader->keys[scope], &reader->deleted,
                                        err));
        }
        if (reader->keys[scope] != NULL) {
            reader->request.mask_keys = mask_keys;
        }
    }
    if (bg_roaring_next(&reader->deleted, 0) != BG_ROARING_END || task->excluded != NULL ||
        task->only != NULL) {
        reader->request.mask_deleted = mask_rows;
    }
done:
    return rc;
}

bergy_status bg_task_reader_open(const struct bg_read_setup *setup, const struct bg_task *task,
                                 struct bg_task_reader **out, bergy_error *err)
{
    const struct bg_plan *plan = setup->plan;
    struct bg_task_reader *reader = BG_NEW(struct bg_task_reader);
    bergy_status rc;

    *out = NULL;
    if (reader == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&reader->ref, destroy);
    reader->setup = setup;
    reader->task = task;
    reader->computed = bg_filter_computed_part(task->residual, &reader->arena);
    BG_TRY(bg_allocated(reader->computed, err));
    struct bg_read_request *request = &reader->request;
    BG_TRY(bg_task_request(plan, task, &reader->arena, request, err));
    request->projection = setup->columns.stored;
    request->key_fields = setup->columns.keys;
    request->mask_context = reader;
    request->batch_rows = setup->batch_rows;
    request->threads = setup->threads;
    request->layout = task->residual->has_computed ? BERGY_LAYOUT_DEFAULT : setup->layout;
    request->counts = setup->counts;
    if (setup->checks_rows) {
        BG_TRY(bg_metrics_check_init(&reader->given, task->file, err));
        BG_TRY(bg_metrics_check_init(&reader->judged, task->file, err));
    }
    BG_TRY(load_deletes(reader, err));
    BG_TRY(bg_file_reader_open(&reader->file, plan->io, plan->metadata, task->file,
                               &reader->request, err));
    bg_file_reader_narrow(&reader->file, task->first_part, task->end_part);
    if (setup->counts != NULL) {
        atomic_fetch_add(&setup->counts->files_read, 1);
    }
    *out = reader;
    reader = NULL;
done:
    bg_ref_release((struct bg_ref *)reader);
    return rc;
}

bergy_status bg_task_reader_next(const struct bg_task_reader *reader, struct bg_source *part,
                                 struct bg_column *batch, bergy_error *err)
{
    bergy_status rc;

    do {
        bg_column_dispose(batch);
        BG_TRY(bg_file_reader_next(&reader->file, part, batch, err));
        if (batch->length == 0) {
            break;
        }
        BG_TRY(bg_file_blame(reader->task->file,
                             bg_metrics_check_add(&reader->given, batch, BG_UNSET, err), err));
        BG_TRY(bg_scan_columns_finish(&reader->setup->columns, reader->task->file, batch, err));
        BG_TRY(bg_keep_matching(reader->computed, reader->setup->columns.output, batch, err));
    } while (batch->length == 0);
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
    }
    return rc;
}
