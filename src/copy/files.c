/* A file's place in the copy follows from its path, so a listing tells what has been sent. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/pool.h"
#include "catalog/owner/names.h"
#include "copy/job.h"
#include "format/parquet/reader.h"
#include "io/delivery.h"
#include "io/location.h"
#include "metadata/record.h"

#define CHUNK_BYTES (8 * BG_MIB)
#define MAX_KEPT_NAME_BYTES 120

/* On a disk, small files share a sync. An interruption loses at most one batch for each thread. */
#define BATCH_BYTES (64 * BG_MIB)
#define BATCH_FILES 1000
#define FILES_SYNCED_SINGLY 16

#define ABSENT (-1)

struct file {
    const char *from, *to;
    int64_t size_bytes, record_count; /* As recorded. */
    int64_t found_bytes;              /* In the copy, or ABSENT. */
    enum bg_content content;
    bool is_parquet, is_measured;
};

struct sending {
    struct bg_copy_job *job;
    struct bg_arena arena;
    struct bg_keyset places; /* Each file's `to`. */
    struct bg_buf files;     /* Numbered as those are, until only the missing ones are left. */
    struct bg_buf text;
    struct bg_buf batch_ends; /* size_t */
    uint64_t total_bytes;
    atomic_uint_fast64_t files_sent, bytes_sent, rows_sent;
    atomic_bool has_failed;
};

/* As writers name and place files. Cleanup takes these for the table's own, and no others. */
static bool is_usual(const char *rest)
{
    struct bg_str text = bg_str_c(rest);
    return bg_is_in_usual_folder(text, 0) && bg_is_writers_name(text) &&
           !bg_is_metadata_name(text) && strstr(rest, "/.") == NULL && strstr(rest, "//") == NULL &&
           strstr(rest + 1, "/metadata/") == NULL;
}

static const char *end_of_name(const char *location)
{
    const char *name = bg_location_name(location);
    size_t len = strlen(name);

    name += len - BG_MIN(len, MAX_KEPT_NAME_BYTES);
    while ((*name & 0xC0) == 0x80) { /* The rest of a character. */
        name++;
    }
    return name;
}

bool bg_copy_map_path(const void *context, const char *location, struct bg_buf *out)
{
    const struct bg_copy_job *job = context;
    const struct bg_metadata *source = job->source->metadata;
    struct bg_buf moved = { 0 };

    if (source->move != NULL && bg_move_apply(source->move, location, &moved)) {
        location = bg_buf_text(&moved);
    }
    const char *rest = bg_location_under(location, source->location);
    bg_buf_append_text(out, job->location != NULL ? job->location : "");
    if (rest != NULL && is_usual(rest)) {
        bg_buf_append_text(out, rest);
    } else {
        const char *path = bg_location_local_path(location);
        bg_buf_append_text(out, "/data/");
        bg_copy_derive_uuid(out, job->source_id, rest != NULL ? rest : path ? path : location);
        bg_buf_printf(out, "-%s", end_of_name(location));
    }
    bg_buf_dispose_into(&moved, out);
    return true;
}

static bergy_status add_file(struct sending *sending, struct file file, bergy_error *err)
{
    size_t count = sending->places.count;
    bergy_status rc;

    sending->text.len = 0;
    bg_copy_map_path(sending->job, file.from, &sending->text);
    BG_TRY(bg_buf_status(&sending->text, err));
    BG_TRY(bg_keyset_add(&sending->places, bg_buf_view(&sending->text), NULL, err));
    if (sending->places.count > count) {
        file.from = bg_arena_strdup(&sending->arena, file.from);
        file.found_bytes = ABSENT;
        BG_TRY(bg_allocated(file.from, err));
        bg_buf_append(&sending->files, &file, sizeof file);
        BG_TRY(bg_buf_status(&sending->files, err));
    }
done:
    return rc;
}

static bergy_status add_data_file(void *context, const struct bg_data_file *file, bergy_error *err)
{
    return add_file(context,
                    (struct file){ .from = file->path,
                                   .size_bytes = file->metrics.size_bytes,
                                   .record_count = file->metrics.record_count,
                                   .content = file->content,
                                   .is_parquet = file->format == BG_FORMAT_PARQUET,
                                   .is_measured = file->metrics.is_measured },
                    err);
}

static bergy_status add_statistics(struct sending *sending, const struct bg_statistics_file *files,
                                   size_t count, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < count && rc == BERGY_OK; i++) {
        rc = add_file(sending,
                      (struct file){ .from = files[i].location, .size_bytes = files[i].size_bytes },
                      err);
    }
    return rc;
}

static bergy_status note_present(void *context, const bergy_file_info *found, bergy_error *err)
{
    struct sending *sending = context;
    size_t index = bg_keyset_find(&sending->places, bg_str_c(found->location));

    (void)err;
    if (index != BG_KEY_ABSENT) {
        BG_BUF_ITEMS(&sending->files, struct file)[index].found_bytes = (int64_t)found->size_bytes;
    } else if (bg_is_undelivered(found->location) && !sending->job->options.dry_run) {
        bg_io_discard(sending->job->target.io, found->location);
    }
    return BERGY_OK;
}

static int by_place(const void *left, const void *right)
{
    return strcmp(((const struct file *)left)->to, ((const struct file *)right)->to);
}

/* One whose size is not the recorded one stays, as the record may be what is wrong. */
static bergy_status keep_missing(struct sending *sending, bergy_error *err)
{
    struct file *files = BG_BUF_ITEMS(&sending->files, struct file);
    size_t kept = 0;

    for (size_t i = 0; i < sending->places.count; i++) {
        if (files[i].found_bytes != ABSENT && files[i].found_bytes == files[i].size_bytes) {
            continue;
        }
        struct bg_str to = bg_keyset_key(&sending->places, i);
        files[kept] = files[i];
        files[kept].to = bg_arena_copy(&sending->arena, to.data, to.len);
        if (files[kept].to == NULL) {
            return bg_no_memory(err);
        }
        sending->total_bytes += (uint64_t)BG_MAX(files[kept].size_bytes, 0);
        kept++;
    }
    sending->files.len = kept * sizeof *files;
    if (kept > 1) {
        qsort(files, kept, sizeof *files, by_place);
    }
    return BERGY_OK;
}

static bergy_status find_missing(struct sending *sending, const struct bg_metadata *state,
                                 struct bg_repath *repath, bergy_error *err)
{
    const struct bg_copy_job *job = sending->job;
    bergy_status rc;

    BG_TRY(bg_repath_visit_plain_files(repath, add_data_file, sending, err));
    BG_TRY(add_statistics(sending, state->statistics, state->statistics_count, err));
    BG_TRY(add_statistics(sending, state->partition_statistics, state->partition_statistics_count,
                          err));
    if (job->location != NULL) {
        rc = bg_io_list(job->target.io, job->location, note_present, sending, err);
        BG_TRY(rc == BERGY_UNSUPPORTED ? BERGY_OK : rc);
    }
    BG_TRY(keep_missing(sending, err));
done:
    return rc;
}

/* Other writers misstate sizes. A Parquet file is whole if it ends in a footer with its rows. */
static bergy_status check_whole(const struct file *file, struct bg_input *input, bergy_error *err)
{
    const struct bg_data_file record = { .content = file->content,
                                         .metrics.record_count = file->record_count };
    bool is_short = (int64_t)bg_input_size(input) < file->size_bytes;
    struct bg_parquet_file *parquet = NULL;
    bergy_status rc;

    BG_TRY(bg_check_size(input, file->size_bytes,
                         file->is_measured || (is_short && !file->is_parquet), err));
    if (file->is_parquet && (int64_t)bg_input_size(input) != file->size_bytes) {
        BG_TRY(bg_parquet_open(bg_input_retain(input), &parquet, err));
        BG_TRY(bg_check_row_count(&record, bg_parquet_info(parquet)->row_count, err));
    }
done:
    if (rc == BERGY_CORRUPT) {
        bg_error_prefix(err, "%s is damaged", file->from);
    }
    bg_parquet_close(parquet);
    return rc;
}

static bergy_status report(struct sending *sending, size_t worker, bergy_error *err)
{
    bergy_progress progress = { .rows = sending->rows_sent,
                                .bytes = sending->bytes_sent,
                                .total_bytes = sending->total_bytes };

    progress.total_bytes = BG_MAX(progress.total_bytes, progress.bytes);
    return worker == 0 ? bg_runtime_report(&sending->job->runtime, &progress, err) : BERGY_OK;
}

/* Once another thread has failed it gives up, and is no failure itself. */
static bergy_status send_file(struct sending *sending, const struct file *file, size_t worker,
                              struct bg_delivery *delivery, struct bg_buf *scratch, bool *gave_up,
                              bergy_error *err)
{
    struct bg_input *input = NULL;
    struct bg_output *output = NULL;
    bergy_status rc;

    BG_TRY(bg_input_open(sending->job->source->io, file->from, &input, err));
    BG_TRY(check_whole(file, input, err));
    uint64_t size = bg_input_size(input);
    if (file->found_bytes == (int64_t)size) {
        goto done;
    }
    BG_TRY(bg_delivery_create(delivery, file->to, file->found_bytes != ABSENT, &output, err));
    for (uint64_t offset = 0; offset < size; offset += CHUNK_BYTES) {
        size_t len = (size_t)BG_MIN(size - offset, CHUNK_BYTES);
        *gave_up = sending->has_failed;
        if (*gave_up) {
            goto done;
        }
        BG_TRY(bg_output_copy(output, input, offset, len, scratch, err));
        sending->bytes_sent += len;
        BG_TRY(report(sending, worker, err));
    }
    BG_TRY(bg_output_finish(output, err));
    sending->files_sent++;
    sending->rows_sent += (uint64_t)BG_MAX(file->record_count, 0);
done:
    bg_output_close(output);
    bg_input_close(input);
    return rc;
}

static bergy_status send_batch(void *context, size_t index, size_t worker, bergy_error *err)
{
    struct sending *sending = context;
    const struct file *files = BG_BUF_ITEMS(&sending->files, struct file);
    const size_t *ends = BG_BUF_ITEMS(&sending->batch_ends, size_t);
    size_t start = index > 0 ? ends[index - 1] : 0;
    struct bg_delivery delivery = { sending->job->target.io,
                                    .is_many = ends[index] - start > FILES_SYNCED_SINGLY };
    struct bg_buf scratch = { 0 };
    bool gave_up = false;
    size_t whole = 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = start; i < ends[index] && !gave_up; i++) {
        BG_TRY(send_file(sending, &files[i], worker, &delivery, &scratch, &gave_up, err));
        whole = gave_up ? whole : bg_delivery_count(&delivery);
    }
done:
    if (rc != BERGY_OK) {
        sending->has_failed = true;
    }
    /* What is whole stays, so that the next run need not send it. */
    bg_delivery_keep(&delivery, whole);
    bergy_status delivered = bg_delivery_finish(&delivery, rc == BERGY_OK ? err : NULL);
    rc = rc == BERGY_OK ? delivered : rc;
    bg_delivery_dispose(&delivery);
    bg_buf_dispose(&scratch);
    return rc;
}

/* A kill loses the batches under way, so they start small and grow with what has been sent. */
static void form_batches(struct sending *sending, size_t max_files)
{
    const struct file *files = BG_BUF_ITEMS(&sending->files, struct file);
    size_t count = BG_BUF_COUNT(&sending->files, struct file);
    uint64_t bytes = 0;

    for (size_t start = 0, end = 1; end <= count; end++) {
        bytes += (uint64_t)BG_MAX(files[end - 1].size_bytes, 0);
        if (end == count || end - start >= BG_MIN(max_files, start / 2 + 1) ||
            bytes >= BATCH_BYTES) {
            bg_buf_append(&sending->batch_ends, &end, sizeof end);
            start = end;
            bytes = 0;
        }
    }
}

static bergy_status send_missing(struct sending *sending, size_t threads, bergy_error *err)
{
    const struct bg_copy_job *job = sending->job;
    size_t count = BG_BUF_COUNT(&sending->files, struct file);
    bool is_remote = bg_io_is_remote(job->target.io, job->location);
    bergy_status rc;

    form_batches(sending, is_remote ? 1 : BG_MIN(count / threads + 1, BATCH_FILES));
    BG_TRY(bg_buf_status(&sending->batch_ends, err));
    BG_TRY(bg_parallel_for(BG_BUF_COUNT(&sending->batch_ends, size_t), threads, send_batch, sending,
                           err));
    BG_TRY(report(sending, 0, err));
done:
    return rc;
}

bergy_status bg_copy_files(struct bg_copy_job *job, const struct bg_metadata *state,
                           struct bg_repath *repath, bergy_error *err)
{
    struct sending sending = { .job = job };
    bergy_status rc;

    BG_TRY(find_missing(&sending, state, repath, err));
    if (job->options.dry_run) {
        sending.files_sent = BG_BUF_COUNT(&sending.files, struct file);
        sending.bytes_sent = sending.total_bytes;
    } else {
        BG_TRY(job->target.metadata == NULL ? bg_copy_leave_note(job, err) : BERGY_OK);
        rc = send_missing(&sending, bg_repath_threads(repath), err);
    }
    job->report.files_sent = sending.files_sent;
    job->report.bytes_sent = sending.bytes_sent;
    job->report.files_present = sending.places.count - sending.files_sent;
done:
    bg_keyset_dispose(&sending.places);
    bg_buf_dispose(&sending.files);
    bg_buf_dispose(&sending.text);
    bg_buf_dispose(&sending.batch_ends);
    bg_arena_dispose(&sending.arena);
    return rc;
}
