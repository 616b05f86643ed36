/* Sending a list of files as they are, on many threads. */
#include "copy/send.h"

#include "base/options.h"
#include "base/pool.h"
#include "format/file_read.h"
#include "io/delivery.h"
#include "metadata/file_check.h"
#include "write/repath/repath.h"

#define CHUNK_BYTES (8 * BG_MIB)

/* On a disk, small files share a sync. An interruption loses at most one batch for each thread. */
#define BATCH_BYTES (64 * BG_MIB)
#define BATCH_FILES 1000
#define FILES_SYNCED_SINGLY 16

/*
 * Other writers misstate sizes, so a file counts as whole if its footer has the recorded number of
 * rows.
 */
bergy_status bg_copy_check_whole(const struct bg_copy_file *file, struct bg_input *input,
                                 bergy_error *err)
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

static bergy_status report(struct bg_sending *sending, size_t worker, bergy_error *err)
{
    bergy_progress progress = { .rows = sending->rows_sent,
                                .bytes = sending->bytes_sent,
                                .total_bytes = sending->total_bytes };

    progress.total_bytes = BG_MAX(progress.total_bytes, progress.bytes);
    return worker == 0 ? bg_runtime_report(sending->runtime, &progress, err) : BERGY_OK;
}

/* If another thread has failed, this sets `*gave_up` and returns no failure of its own. */
static bergy_status send_file(struct bg_sending *sending, const struct bg_copy_file *file,
                              size_t worker, struct bg_delivery *delivery, struct bg_buf *scratch,
                              bool *gave_up, bergy_error *err)
{
    struct bg_input *input = NULL;
    struct bg_output *output = NULL;
    bergy_status rc;

    BG_TRY(bg_input_open(sending->from, file->from, &input, err));
    BG_TRY(bg_copy_check_whole(file, input, err));
    uint64_t size = bg_input_size(input);
    if (file->found_bytes == (int64_t)size) {
        goto done;
    }
    BG_TRY(
        bg_delivery_create(delivery, file->to, file->found_bytes != BG_COPY_ABSENT, &output, err));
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
    struct bg_sending *sending = context;
    const struct bg_copy_file *files = BG_BUF_ITEMS(&sending->files, struct bg_copy_file);
    const size_t *ends = BG_BUF_ITEMS(&sending->batch_ends, size_t);
    size_t start = index > 0 ? ends[index - 1] : 0;
    struct bg_delivery delivery = { sending->to,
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
static void form_batches(struct bg_sending *sending, size_t max_files)
{
    const struct bg_copy_file *files = BG_BUF_ITEMS(&sending->files, struct bg_copy_file);
    size_t count = BG_BUF_COUNT(&sending->files, struct bg_copy_file);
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

bergy_status bg_sending_run(struct bg_sending *sending, bergy_error *err)
{
    const struct bg_copy_file *files = BG_BUF_ITEMS(&sending->files, struct bg_copy_file);
    size_t count = BG_BUF_COUNT(&sending->files, struct bg_copy_file);
    bool is_remote = count > 0 && bg_io_is_remote(sending->to, files[0].to);
    bool waits = is_remote || (count > 0 && bg_io_is_remote(sending->from, files[0].from));
    size_t threads = bg_transfer_threads(sending->runtime, waits);
    bergy_status rc;

    form_batches(sending, is_remote ? 1 : BG_MIN(count / threads + 1, BATCH_FILES));
    BG_TRY(bg_buf_status(&sending->batch_ends, err));
    BG_TRY(bg_parallel_for(BG_BUF_COUNT(&sending->batch_ends, size_t), threads, send_batch, sending,
                           err));
    BG_TRY(report(sending, 0, err));
done:
    return rc;
}

void bg_sending_dispose(struct bg_sending *sending)
{
    bg_buf_dispose(&sending->files);
    bg_buf_dispose(&sending->batch_ends);
}
