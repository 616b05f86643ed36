/*
 * Sending a copy's files. A file has the same destination on every run, so a listing tells which
 * have been sent.
 */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/options.h"
#include "base/pool.h"
#include "catalog/owner/names.h"
#include "copy/job.h"
#include "format/file_read.h"
#include "io/delivery.h"
#include "io/place.h"
#include "metadata/file_check.h"

#define CHUNK_BYTES (8 * BG_MIB)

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
    enum bg_file_format format;
    bool is_measured;
};

struct sending {
    struct bg_copy_job *job;
    struct bg_arena arena;
    struct bg_keyset destinations; /* Each file's `to`. */
    struct bg_buf files;   /* Numbered as `destinations`, until only the missing ones are left. */
    struct bg_buf imports; /* struct file: they get their destinations once all are known. */
    struct bg_buf text;
    struct bg_buf batch_ends; /* size_t */
    uint64_t total_bytes;
    size_t destinations_held;
    atomic_uint_fast64_t files_sent, bytes_sent, rows_sent;
    atomic_bool has_failed;
};

/*
 * Other writers misstate sizes, so a file counts as whole if its footer has the recorded number of
 * rows.
 */
static bergy_status check_whole(const struct file *file, struct bg_input *input, bergy_error *err)
{
    const struct bg_data_file record = { .content = file->content,
                                         .metrics.record_count = file->record_count };
    bool is_short = (int64_t)bg_input_size(input) < file->size_bytes;
    bool has_footer = bg_formats[file->format].has_footer;
    struct bg_table_file opened = { 0 };
    bergy_status rc;

    BG_TRY(bg_check_size(input, file->size_bytes, file->is_measured || (is_short && !has_footer),
                         err));
    if (has_footer && (int64_t)bg_input_size(input) != file->size_bytes) {
        BG_TRY(bg_table_file_open_input(&opened, file->format, input, err));
        BG_TRY(bg_check_row_count(&record, opened.row_count, err));
    }
done:
    if (rc == BERGY_CORRUPT) {
        bg_error_prefix(err, "%s is damaged", file->from);
    }
    bg_table_file_close(&opened);
    return rc;
}

/*
 * If two records of one file give different sizes, checks both. A snapshot that has a wrong one
 * could not be read.
 */
static bergy_status check_if_other(const struct sending *sending, const struct file *file,
                                   const struct file *first, bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc = BERGY_OK;

    if (file->size_bytes != first->size_bytes) {
        BG_TRY(bg_input_open(sending->job->source->io, file->from, &input, err));
        BG_TRY(check_whole(first, input, err));
        BG_TRY(check_whole(file, input, err));
    }
done:
    bg_input_close(input);
    return rc;
}

/* Takes a copy of the file's path. */
static bergy_status keep_file(struct sending *sending, struct file file, struct bg_buf *list,
                              bergy_error *err)
{
    file.from = bg_arena_strdup(&sending->arena, file.from);
    file.found_bytes = ABSENT;
    if (file.from == NULL) {
        return bg_no_memory(err);
    }
    bg_buf_append(list, &file, sizeof file);
    return bg_buf_status(list, err);
}

static bergy_status add_file(struct sending *sending, struct file file, bergy_error *err)
{
    const struct file *files = BG_BUF_ITEMS(&sending->files, struct file);
    size_t index = 0;
    bergy_status rc;

    sending->text.len = 0;
    bg_copy_map_path(sending->job, file.from, &sending->text);
    BG_TRY(bg_buf_status(&sending->text, err));
    BG_TRY(bg_keyset_add(&sending->destinations, bg_buf_view(&sending->text), &index, err));
    rc = index < BG_BUF_COUNT(&sending->files, struct file)
             ? check_if_other(sending, &file, &files[index], err)
             : keep_file(sending, file, &sending->files, err);
done:
    return rc;
}

static bergy_status add_entry(void *context, const struct bg_manifest_entry *entry,
                              bergy_error *err)
{
    struct sending *sending = context;
    const struct bg_data_file *record = &entry->file;
    const struct file file = { .from = record->path,
                               .size_bytes = record->metrics.size_bytes,
                               .record_count = record->metrics.record_count,
                               .content = record->content,
                               .format = record->format,
                               .is_measured = record->metrics.is_measured };
    bool is_new = false;

    if (bg_is_writers_name(bg_str_c(record->path))) {
        return add_file(sending, file, err);
    }
    bergy_status rc = bg_copy_note_import(sending->job, entry, &is_new, err);
    return rc == BERGY_OK && is_new ? keep_file(sending, file, &sending->imports, err) : rc;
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

/* A file's share follows from its destination alone, so that all processes agree on it. */
static bool is_ours(const struct bg_copy_job *job, struct bg_str to)
{
    uint64_t count = job->options.share_count;
    return count == 0 || bg_murmur3(bg_place_name(to)) % count == job->options.share;
}

static bergy_status note_present(void *context, const bergy_file_info *found, bergy_error *err)
{
    struct sending *sending = context;
    size_t index = bg_keyset_find(&sending->destinations, bg_str_c(found->location));

    (void)err;
    if (index != BG_KEY_ABSENT) {
        BG_BUF_ITEMS(&sending->files, struct file)[index].found_bytes = (int64_t)found->size_bytes;
    } else if (bg_is_undelivered(found->location) && !sending->job->options.dry_run &&
               sending->job->options.share_count == 0) {
        /* Beside a share, it may be one that another is still sending. */
        bg_io_discard(sending->job->target.io, found->location);
    }
    return BERGY_OK;
}

static int by_destination(const void *left, const void *right)
{
    return strcmp(((const struct file *)left)->to, ((const struct file *)right)->to);
}

/*
 * Keeps only the files that must be sent. A file whose size in the copy is not the recorded one is
 * kept too, since the record may be what is wrong.
 */
static bergy_status keep_missing(struct sending *sending, bergy_error *err)
{
    struct file *files = BG_BUF_ITEMS(&sending->files, struct file);
    size_t kept = 0;

    for (size_t i = 0; i < sending->destinations.count; i++) {
        struct bg_str to = bg_keyset_key(&sending->destinations, i);
        if ((files[i].found_bytes != ABSENT && files[i].found_bytes == files[i].size_bytes) ||
            !is_ours(sending->job, to)) {
            continue;
        }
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
        qsort(files, kept, sizeof *files, by_destination);
    }
    return BERGY_OK;
}

static bergy_status find_missing(struct sending *sending, const struct bg_metadata *state,
                                 struct bg_repath *repath, bergy_error *err)
{
    const struct bg_copy_job *job = sending->job;
    bergy_status rc;

    BG_TRY(bg_repath_visit_plain_files(repath, add_entry, sending, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&sending->imports, struct file); i++) {
        BG_TRY(add_file(sending, BG_BUF_ITEMS(&sending->imports, struct file)[i], err));
    }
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

static bergy_status report(struct sending *sending, size_t worker, bergy_error *err)
{
    bergy_progress progress = { .rows = sending->rows_sent,
                                .bytes = sending->bytes_sent,
                                .total_bytes = sending->total_bytes };

    progress.total_bytes = BG_MAX(progress.total_bytes, progress.bytes);
    return worker == 0 ? bg_runtime_report(&sending->job->runtime, &progress, err) : BERGY_OK;
}

/* If another thread has failed, this sets `*gave_up` and returns no failure of its own. */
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
    /* Files that were sent whole stay, so that the next run need not send them. */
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

static bergy_status count_held(void *context, const bergy_file_info *found, bergy_error *err)
{
    struct sending *sending = context;

    (void)err;
    sending->destinations_held += bg_keyset_has(&sending->destinations, bg_str_c(found->location));
    return BERGY_OK;
}

/*
 * Declares the intent to add the files, and checks that all are still there. Until the commit, the
 * copy's own cleanup would take what an earlier run sent for old orphans.
 */
static bergy_status hold_files(struct sending *sending, bergy_error *err)
{
    struct bg_copy_job *job = sending->job;
    struct bg_keyset names = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < sending->destinations.count; i++) {
        BG_TRY(bg_keyset_add(&names, bg_place_name(bg_keyset_key(&sending->destinations, i)), NULL,
                             err));
    }
    BG_TRY(bg_intent_to_add(&job->intent, job->target.io, job->location, &names, err));
    rc = bg_io_list(job->target.io, job->location, count_held, sending, err);
    if (rc == BERGY_OK && sending->destinations_held < sending->destinations.count) {
        rc = bg_fail(
            err, BERGY_NOT_FOUND,
            "nothing was committed, because files were deleted from %s meanwhile: copy again",
            job->location);
    }
done:
    bg_keyset_dispose(&names);
    return rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

bergy_status bg_copy_files(struct bg_copy_job *job, const struct bg_metadata *state,
                           struct bg_repath *repath, bool is_current, bergy_error *err)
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
        if (rc == BERGY_OK && job->target.metadata != NULL && !is_current &&
            job->options.share_count == 0) {
            rc = hold_files(&sending, err);
        }
    }
    job->report.files_sent = sending.files_sent;
    job->report.bytes_sent = sending.bytes_sent;
    job->report.files_present = sending.destinations.count - sending.files_sent;
done:
    bg_keyset_dispose(&sending.destinations);
    bg_buf_dispose(&sending.files);
    bg_buf_dispose(&sending.imports);
    bg_buf_dispose(&sending.text);
    bg_buf_dispose(&sending.batch_ends);
    bg_arena_dispose(&sending.arena);
    return rc;
}
