/* Cutting a text file into chunks of whole records, and working on them in parallel. */
#include "load/text/chunks.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/hint.h"
#include "load/plan.h"
#include "load/text/bad_records.h"
#include "load/text/lines.h"
#include "load/text/portion.h"

#define DEFAULT_CHUNK_BYTES (2 * BG_MIB)

/* More would cost memory and gain nothing, as one thread reads the file. */
#define MAX_JOBS ((size_t)32)

/* For failures that belong to no line. */
#define NOWHERE SIZE_MAX

void bg_chunks_blame(const struct bg_chunks *chunks, uint64_t line, bergy_error *err)
{
    bg_portion_blame(chunks->file.options->portion, line);
    bg_error_prefix(err, "%s, %s %" PRIu64, chunks->bad.location, chunks->bad.unit, line);
}

static bergy_status check_head(const struct bg_chunks *chunks, struct bg_text_head *head,
                               bergy_error *err)
{
    struct bg_str text = head->text;
    size_t stop = 0;

    if (text.len == 0 && !head->is_whole_file) {
        return bg_fail(err, BERGY_LIMIT, "%s reaches past the first MiB",
                       bg_hint(BG_HINT_SKIP_ROWS).text);
    }
    if (chunks->stream.encoding == NULL && text.len > 0 &&
        memchr(text.data, 0, bg_skip_line(text, 0)) != NULL) {
        return bg_fail(
            err, BERGY_INVALID,
            "the line holds a zero byte: if this is a text file, name its encoding, as with %s",
            bg_hint_text(BG_HINT_ENCODING, "utf-16le").text);
    }
    text.len = head->is_whole_file ? text.len : bg_last_line_end(text);
    bergy_status rc = bg_text_stream_check(&chunks->stream, text, &stop, err);
    head->stop = rc == BERGY_OK ? 0 : stop;
    return rc;
}

static void plan_encoding(const struct bg_chunks *chunks)
{
    const struct bg_text_options *options = chunks->file.options;
    const char *encoding = chunks->stream.encoding != NULL ? chunks->stream.encoding : "UTF-8";
    const char *expected = options->encoding != NULL ? options->encoding : "UTF-8";
    bool is_expected = chunks->stream.mark_len == 0 || bg_str_is_fold(bg_str_c(encoding), expected);

    if (options->sheet_width == 0) {
        bg_load_plan_set(options->plan, "encoding", "%s", encoding);
    }
    if (!is_expected) {
        bg_load_plan_tell(options->plan, "the text is %s, as its byte order mark says", encoding);
    }
}

static bergy_status open_parser(struct bg_chunks *chunks, bergy_error *err)
{
    struct bg_portion *portion = chunks->file.options->portion;
    bool is_apart = portion != NULL && portion->head.len > 0;
    struct bg_text_head head = { .text = is_apart ? portion->head
                                                  : bg_text_stream_peek(&chunks->stream),
                                 .is_whole_file = is_apart || chunks->stream.ended,
                                 .line = 1 };
    size_t skipped = 0;
    for (; head.line <= chunks->file.options->skip_rows && skipped < head.text.len; head.line++) {
        skipped = bg_skip_line(head.text, skipped);
    }
    head.text = bg_str_from(head.text, skipped);
    plan_encoding(chunks);
    bergy_status rc = check_head(chunks, &head, err);
    if (rc == BERGY_OK) {
        rc = chunks->file.open_parser(&head, chunks->file.options, &chunks->parser, err);
    }
    chunks->line = head.line + bg_count_lines(bg_str_of(head.text.data, head.stop));
    if (rc != BERGY_OK) {
        bg_chunks_blame(chunks, chunks->line, err);
        return rc;
    }
    chunks->header_line =
        head.line + bg_count_lines(bg_str_of(head.text.data, chunks->parser->header_offset));
    if (is_apart) {
        portion->records_offset = skipped + head.stop;
        chunks->line = portion->first_line;
    } else {
        chunks->stream.position += skipped + head.stop;
    }
    return BERGY_OK;
}

bergy_status bg_chunks_open(struct bg_chunks *chunks, bergy_error *err)
{
    const struct bg_text_options *options = chunks->file.options;
    bergy_status rc;

    chunks->bad.rejects = options->rejects;
    chunks->bad.location = bg_input_location(chunks->file.input);
    chunks->bad.unit = options->sheet_width > 0 ? "row" : "line";
    BG_TRY(bg_text_stream_init(&chunks->stream, chunks->file.input, options->encoding, err));
    BG_TRY(open_parser(chunks, err));
    size_t capacity = options->threads > 1 ? BG_MIN(options->threads + 1, MAX_JOBS) : 1;
    chunks->jobs = bg_alloc(capacity, sizeof *chunks->jobs);
    BG_TRY(bg_allocated(chunks->jobs, err));
    chunks->capacity = capacity;
done:
    return rc;
}

static void run(void *context)
{
    struct bg_chunk_job *job = context;
    struct bg_chunks *chunks = job->owner;
    struct bg_chunk *chunk = &job->chunk;
    job->error.status = BERGY_OK;
    job->bad.len = job->bad_text.len = 0;
    chunk->converter.wants_survey = chunk->converter.wants_setting = false;
    chunk->clues.seen = 0;
    if (!job->is_checked) {
        job->error.status = bg_text_stream_check(&chunks->stream, bg_buf_view(&chunk->text),
                                                 &chunk->stop, &job->error);
        if (job->error.status != BERGY_OK) {
            chunk->converter.wants_setting = true;
            return;
        }
        job->lines = bg_count_lines(bg_buf_view(&chunk->text));
        job->is_checked = true;
    }
    chunk->stop = chunk->start;
    job->error.status = chunks->work(chunks->context, job, &job->error);
    if (chunks->bad_rows != BG_STOP_AT_BAD_ROW &&
        bg_chunk_has_bad_record(chunk, job->error.status)) {
        bg_chunk_find_bad_records(job);
    }
}

static void start(struct bg_chunks *chunks, struct bg_chunk_job *job)
{
    job->owner = chunks;
    job->job.run = run;
    job->job.context = job;
    if (chunks->capacity == 1 || (job->chunk.is_last && chunks->count == 1)) {
        run(job);
    } else {
        bg_job_start(&job->job, chunks->file.options->threads);
    }
}

/* Reads on from the last cut until the text holds a whole record, and cuts after the last one. */
static bergy_status read_chunk(struct bg_chunks *chunks, struct bg_chunk *chunk, bergy_error *err)
{
    size_t step = chunks->file.options->chunk_bytes > 0 ? chunks->file.options->chunk_bytes
                                                        : DEFAULT_CHUNK_BYTES;
    struct bg_buf *text = &chunk->text;
    size_t cut = 0;
    bergy_status rc = BERGY_OK;

    chunk->stop = NOWHERE;
    text->len = 0;
    bg_buf_append_str(text, bg_buf_view(&chunks->carry));
    while (cut == 0) {
        if (text->len >= BG_TEXT_MAX_RECORD_BYTES) {
            chunk->stop = 0;
            return bg_fail(err, BERGY_LIMIT,
                           "the record is longer than the limit of %zu MiB: is a quote left open, "
                           "or is it a JSON document that needs %s?",
                           BG_TEXT_MAX_RECORD_BYTES / BG_MIB, bg_hint(BG_HINT_RECORDS).text);
        }
        /* Read one byte less than a step, to leave room for a line end at the end of the file. */
        size_t goal = BG_MIN(BG_MAX(step - 1, 2 * text->len + 1), BG_TEXT_MAX_RECORD_BYTES);
        BG_TRY(bg_text_stream_read(&chunks->stream, goal - text->len, text, err));
        if (text->len < goal) {
            chunk->is_last = true;
            if (text->len > 0 && !bg_is_line_end(text->data[text->len - 1])) {
                bg_buf_append_byte(text, '\n');
            }
            return bg_buf_reserve(text, 0) ? BERGY_OK : bg_buf_status(text, err);
        }
        cut = chunks->parser->cut(chunks->parser, bg_buf_view(text));
    }
    chunks->carry.len = 0;
    bg_buf_append_str(&chunks->carry, bg_str_from(bg_buf_view(text), cut));
    text->len = cut;
    rc = bg_buf_status(&chunks->carry, err);
done:
    return rc;
}

static struct bg_chunk_job *job_at(struct bg_chunks *chunks, size_t age)
{
    return &chunks->jobs[(chunks->oldest + age) % chunks->capacity];
}

/*
 * Reads chunks into the ring's free jobs. A failure to read takes its turn in the ring too, so that
 * the faults of earlier rows are reported first.
 */
static void fill(struct bg_chunks *chunks)
{
    while (chunks->count < chunks->capacity && !chunks->is_exhausted) {
        struct bg_chunk_job *job = job_at(chunks, chunks->count++);
        job->chunk.start = 0;
        job->is_checked = false;
        job->bad.len = 0;
        job->error.status = read_chunk(chunks, &job->chunk, &job->error);
        job->file_offset = chunks->stream.inflater.offset;
        chunks->is_exhausted = job->chunk.is_last || job->error.status != BERGY_OK;
        if (job->error.status == BERGY_OK) {
            start(chunks, job);
        }
    }
}

static void retire_oldest(struct bg_chunks *chunks)
{
    struct bg_chunk_job *job = job_at(chunks, 0);
    chunks->oldest_was_given = false;
    if (job->chunk.stop < job->chunk.text.len) {
        job->chunk.start = job->chunk.stop;
        start(chunks, job);
        return;
    }
    chunks->line += job->lines;
    chunks->oldest = (chunks->oldest + 1) % chunks->capacity;
    chunks->count--;
}

static bergy_status note_bad_rows(struct bg_chunks *chunks, const struct bg_chunk_job *job,
                                  bergy_error *err)
{
    const uint8_t *text = job->bad_text.data;
    bergy_status rc = BERGY_OK;

    /* The same rows will be found again, after a survey or by the pass that follows. */
    if (chunks->bad_rows == BG_DROP_BAD_ROWS || job->chunk.converter.wants_survey) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&job->bad, struct bg_bad_record) && rc == BERGY_OK; i++) {
        struct bg_bad_record record = BG_BUF_ITEMS(&job->bad, struct bg_bad_record)[i];
        if (chunks->bad.rejects == NULL) {
            bg_portion_blame(chunks->file.options->portion, chunks->line + record.line);
        }
        rc = bg_bad_rows_add(&chunks->bad, chunks->line + record.line,
                             bg_str_of(text, record.reason_len),
                             bg_str_of(text + record.reason_len, record.row_len), err);
        text += record.reason_len + record.row_len;
    }
    return rc;
}

static bergy_status next_job(struct bg_chunks *chunks, struct bg_chunk_job **out, bergy_error *err)
{
    *out = NULL;
    if (chunks->oldest_was_given) {
        retire_oldest(chunks);
    }
    fill(chunks);
    if (chunks->count == 0) {
        return BERGY_OK;
    }
    struct bg_chunk_job *job = job_at(chunks, 0);
    if (!bg_job_wait(&job->job)) {
        return bg_fail(err, BERGY_INVALID, "a stream cannot be read on after a fork");
    }
    *out = job;
    bergy_status rc = note_bad_rows(chunks, job, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    if (job->error.status == BERGY_OK) {
        chunks->oldest_was_given = true;
        return BERGY_OK;
    }
    rc = bg_error_copy(err, &job->error);
    if (job->chunk.stop != NOWHERE) {
        bg_chunks_blame(
            chunks, chunks->line + bg_count_lines(bg_str_of(job->chunk.text.data, job->chunk.stop)),
            err);
    }
    return rc;
}

bergy_status bg_chunks_next(struct bg_chunks *chunks, struct bg_chunk_job **out, bergy_error *err)
{
    bergy_status rc = next_job(chunks, out, err);
    if (!bg_bad_rows_are_fatal(&chunks->bad)) {
        return rc;
    }
    for (size_t bytes = 0; rc == BERGY_OK && *out != NULL && bytes < BG_MAX_COUNTED_BYTES &&
                           chunks->bad.count < BG_MAX_COUNTED_ROWS;) {
        bytes += (*out)->chunk.stop - (*out)->chunk.start;
        rc = next_job(chunks, out, err);
    }
    bool saw_all = rc == BERGY_OK && *out == NULL;
    *out = NULL;
    return rc == BERGY_NO_MEMORY ? rc : bg_bad_rows_refuse(&chunks->bad, saw_all, err);
}

void bg_chunks_pause(struct bg_chunks *chunks)
{
    for (size_t i = 0; i < chunks->count; i++) {
        bg_job_wait(&job_at(chunks, i)->job);
    }
}

void bg_chunks_redo(struct bg_chunks *chunks)
{
    chunks->oldest_was_given = false;
    for (size_t i = 0; i < chunks->count; i++) {
        if (job_at(chunks, i)->is_checked) {
            start(chunks, job_at(chunks, i));
        }
    }
}

void bg_chunks_dispose(struct bg_chunks *chunks)
{
    for (size_t i = 0; i < chunks->capacity; i++) {
        struct bg_chunk_job *job = &chunks->jobs[i];
        /* A job that a fork cut off may have left its memory half changed. */
        if (bg_job_cancel(&job->job)) {
            bg_buf_dispose(&job->chunk.text);
            bg_buf_dispose(&job->chunk.cells);
            bg_buf_dispose(&job->bad);
            bg_buf_dispose(&job->bad_text);
            bg_converter_dispose(&job->chunk.converter);
            bg_profile_dispose(&job->profile);
            bg_column_dispose(&job->batch);
        }
    }
    bg_free(chunks->jobs);
    if (chunks->parser != NULL) {
        chunks->parser->close(chunks->parser);
    }
    bg_text_stream_dispose(&chunks->stream);
    bg_buf_dispose(&chunks->carry);
    *chunks = (struct bg_chunks){ 0 };
}
