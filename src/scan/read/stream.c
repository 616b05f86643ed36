/*
 * The scheduler of a scan.
 *
 * A unit is one part of one file, and units wait in the order of the output. A worker repeatedly
 * takes the earliest unit that is free and decodes one batch of it. When the batches that wait for
 * the caller fill their allowance, only the first unit goes on; the other workers return to the
 * pool, where they help to decode that unit's columns. No worker ever blocks on the caller.
 *
 * The rules of locking, which test builds assert:
 * - One lock guards the line of units, their waiting batches, and the counters. Whenever it is
 *   free, the units are in the order of the output, and each counter agrees with them.
 * - Nothing is read or decoded under the lock, and the caller's callback is not called under it.
 *   A thread marks a unit busy instead, and until it clears the mark it alone uses the unit's
 * reader.
 * - A thread holds the lock of at most one stream. It may take the pool's lock while it does, so
 *   it never waits for a running worker until it has let go.
 * - No more units are busy than there are workers, or one if there are none.
 */
#include "scan/read/stream.h"

#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/invariant.h"
#include "base/options.h"
#include "base/pool.h"
#include "scan/read/task_reader.h"

#define AHEAD_BYTES_PER_THREAD (12 * BG_MIB)
#define FIRST_UNIT_BATCHES 2
/* What a batch costs besides its values, so that tiny batches also fill the allowance. */
#define BYTES_PER_COLUMN 512
#define MAX_REMOTE_WORKERS 48
/* The most that a reader of a remote file holds of it, and what it needs besides. */
#define MAX_WINDOW_BYTES (64 * BG_MIB)
#define READER_BYTES (4 * BG_MIB)

struct ready {
    struct ready *next;
    struct bg_column batch;
    size_t bytes;
};

struct unit {
    struct unit *next;
    size_t task, part;
    /* These three belong to the thread that made the unit busy, and share no word with the rest. */
    bool is_started;
    struct bg_task_reader *reader;
    struct bg_source *source;
    bool is_busy, is_done;
    struct ready *first, *last;
    size_t ready_count;
};

struct worker {
    struct bg_job job;
    struct stream *stream;
    bool is_running;
};

struct stream {
    struct bg_source source;
    struct bg_arena arena;
    struct bg_plan *plan;
    struct bg_read_setup setup;
    bergy_runtime runtime;
    const struct bg_task *tasks;
    size_t last_task;
    size_t ahead_bytes;
    struct worker *workers;
    size_t worker_count;
    pid_t process;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    struct unit *units, *last_unit;
    struct unit *first_open; /* No unit before it has work left. NULL if none has. */
    size_t next_task, task_count;
    size_t busy_count;
    size_t ready_bytes;
    uint64_t ready_rows, rows_left;
    bool is_closing;
    /* The earliest failure, which the caller meets after all the rows that come before it. */
    const struct unit *failed_unit;
    bergy_error failure;
};

static bool comes_before(const struct unit *a, const struct unit *b)
{
    return b == NULL || a->task < b->task || (a->task == b->task && a->part < b->part);
}

/* The stream whose lock this thread holds. It is kept only where assertions are on. */
static _Thread_local const struct stream *held;

static void assert_line(const struct stream *stream)
{
    size_t busy_count = 0;
    size_t ready_bytes = 0;
    uint64_t ready_rows = 0;
    bool is_before_open = true;

    for (const struct unit *unit = stream->units; unit != NULL; unit = unit->next) {
        size_t ready_count = 0;
        for (const struct ready *ready = unit->first; ready != NULL; ready = ready->next) {
            ready_count++;
            ready_bytes += ready->bytes;
            ready_rows += ready->batch.length;
        }
        busy_count += unit->is_busy;
        is_before_open = is_before_open && unit != stream->first_open;
        BG_ASSERT(ready_count == unit->ready_count);
        BG_ASSERT(!(unit->is_busy && unit->is_done));
        BG_ASSERT(!is_before_open || unit->is_done);
        BG_ASSERT(unit->task < stream->next_task && comes_before(unit, unit->next));
        BG_ASSERT(unit->next != NULL || unit == stream->last_unit);
    }
    BG_ASSERT(is_before_open == (stream->first_open == NULL));
    BG_ASSERT(busy_count == stream->busy_count && busy_count <= BG_MAX(stream->worker_count, 1));
    BG_ASSERT(ready_bytes == stream->ready_bytes && ready_rows == stream->ready_rows);
}

static void lock(struct stream *stream)
{
    BG_ASSERT(held == NULL);
    pthread_mutex_lock(&stream->lock);
    if (BG_ASSERTS) {
        held = stream;
    }
}

static void unlock(struct stream *stream)
{
    BG_ASSERT(held == stream);
    if (BG_ASSERTS) {
        assert_line(stream);
        held = NULL;
    }
    pthread_mutex_unlock(&stream->lock);
}

/* Only a busy unit signals, so with none this would wait for ever. */
static void wait_for_change(struct stream *stream)
{
    BG_ASSERT(held == stream && stream->busy_count > 0);
    pthread_cond_wait(&stream->changed, &stream->lock);
}

static bool is_full(const struct stream *stream)
{
    return stream->ready_bytes >= stream->ahead_bytes || stream->ready_rows >= stream->rows_left;
}

/* Returns the unit that is worth a step now, starting on a new task if need be; or NULL. */
static struct unit *choose_unit(struct stream *stream)
{
    BG_ASSERT(held == stream);
    while (stream->first_open != NULL && stream->first_open->is_done) {
        stream->first_open = stream->first_open->next;
    }
    struct unit *unit = stream->first_open;
    while (unit != NULL && (unit->is_busy || unit->is_done)) {
        unit = unit->next;
    }
    if (stream->is_closing || (unit != NULL && !comes_before(unit, stream->failed_unit))) {
        return NULL;
    }
    if (is_full(stream)) {
        size_t allowed = stream->ready_rows >= stream->rows_left ? 1 : FIRST_UNIT_BATCHES;
        return unit != NULL && unit == stream->units && unit->ready_count < allowed ? unit : NULL;
    }
    if (unit != NULL || stream->failed_unit != NULL || stream->next_task == stream->task_count) {
        return unit;
    }
    unit = BG_NEW(struct unit);
    if (unit != NULL) {
        unit->task = stream->next_task++;
        *(stream->units != NULL ? &stream->last_unit->next : &stream->units) = unit;
        stream->last_unit = unit;
        stream->first_open = stream->first_open != NULL ? stream->first_open : unit;
    }
    return unit;
}

static void close_unit(struct unit *unit)
{
    bg_source_close(unit->source);
    bg_ref_release((struct bg_ref *)unit->reader);
    unit->source = NULL;
    unit->reader = NULL;
}

/*
 * Queues the file's next part, so that another thread can start on it. Parts that statistics rule
 * out are skipped here, since queueing a thousand of them would cost more than reading the few that
 * match.
 */
static bergy_status queue_next_part(struct stream *stream, struct unit *unit, bergy_error *err)
{
    size_t part = bg_file_reader_skip(&unit->reader->file, unit->part + 1);
    if (part == unit->reader->file.part_count) {
        return BERGY_OK;
    }
    struct unit *next = BG_NEW(struct unit);
    if (next == NULL) {
        return bg_no_memory(err);
    }
    next->task = unit->task;
    next->part = part;
    next->reader = (struct bg_task_reader *)bg_ref_retain(&unit->reader->ref);
    lock(stream);
    next->next = unit->next;
    unit->next = next;
    stream->last_unit = stream->last_unit == unit ? next : stream->last_unit;
    pthread_cond_signal(&stream->changed);
    unlock(stream);
    return BERGY_OK;
}

static bergy_status start_unit(struct stream *stream, struct unit *unit, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    unit->is_started = true;
    if (unit->reader == NULL) {
        BG_TRY(bg_task_reader_open(&stream->setup, &stream->tasks[unit->task], &unit->reader, err));
    }
    BG_TRY(queue_next_part(stream, unit, err));
    if (unit->part < unit->reader->file.part_count) {
        BG_TRY(bg_file_reader_part(&unit->reader->file, unit->part, &unit->source, err));
    }
done:
    return rc;
}

/* Gives the unit's next batch, or NULL at its end. */
static bergy_status decode(struct stream *stream, struct unit *unit, struct ready **out,
                           bergy_error *err)
{
    struct ready *ready = BG_NEW(struct ready);
    bergy_status rc;

    BG_ASSERT(held == NULL && unit->is_busy);
    BG_TRY(bg_allocated(ready, err));
    BG_TRY(unit->is_started ? BERGY_OK : start_unit(stream, unit, err));
    if (unit->source != NULL) {
        BG_TRY(bg_task_reader_next(unit->reader, unit->source, &ready->batch, err));
    }
    if (ready->batch.length > 0) {
        ready->bytes =
            bg_column_bytes(&ready->batch) + (ready->batch.child_count + 1) * BYTES_PER_COLUMN;
        *out = ready;
        return BERGY_OK;
    }
done:
    bg_free(ready);
    close_unit(unit);
    return rc;
}

/* Called with the lock held, which it drops while it decodes. */
static void step(struct stream *stream, struct unit *unit)
{
    struct ready *ready = NULL;
    bergy_error error;

    BG_ASSERT(held == stream && !unit->is_busy && !unit->is_done);
    unit->is_busy = true;
    stream->busy_count++;
    unlock(stream);
    error.status = decode(stream, unit, &ready, &error);
    lock(stream);
    stream->busy_count--;
    unit->is_busy = false;
    unit->is_done = ready == NULL;

    if (ready != NULL) {
        *(unit->first != NULL ? &unit->last->next : &unit->first) = ready;
        unit->last = ready;
        unit->ready_count++;
        stream->ready_bytes += ready->bytes;
        stream->ready_rows += ready->batch.length;
    } else if (error.status != BERGY_OK && comes_before(unit, stream->failed_unit)) {
        stream->failed_unit = unit;
        stream->failure = error;
    }
    pthread_cond_signal(&stream->changed);
}

static void work(void *context)
{
    struct worker *worker = context;
    struct stream *stream = worker->stream;
    struct unit *unit;

    lock(stream);
    while (stream->busy_count < stream->worker_count && (unit = choose_unit(stream)) != NULL) {
        step(stream, unit);
    }
    worker->is_running = false;
    unlock(stream);
}

/*
 * Starts the idle workers if there is work. Returns the unit that they would take first, or NULL.
 */
static struct unit *wake_workers(struct stream *stream)
{
    struct unit *unit = choose_unit(stream);
    for (size_t i = 0; unit != NULL && i < stream->worker_count; i++) {
        struct worker *worker = &stream->workers[i];
        if (!worker->is_running) {
            bg_job_wait(&worker->job);
            worker->is_running = true;
            bg_job_start(&worker->job, stream->worker_count);
        }
    }
    return unit;
}

static void take_batch(struct stream *stream, struct unit *unit, struct bg_column *batch)
{
    struct ready *ready = unit->first;
    BG_ASSERT(held == stream);
    unit->first = ready->next;
    unit->ready_count--;
    stream->ready_bytes -= ready->bytes;
    stream->ready_rows -= ready->batch.length;
    stream->last_task = unit->task;
    *batch = ready->batch;
    bg_free(ready);
}

static void retire_first_unit(struct stream *stream)
{
    struct unit *unit = stream->units;
    BG_ASSERT(held == stream);
    stream->units = unit->next;
    stream->first_open = stream->first_open == unit ? unit->next : stream->first_open;
    if (unit->part == 0) {
        stream->source.progress.bytes +=
            (uint64_t)stream->tasks[unit->task].file->metrics.size_bytes;
    }
    bg_free(unit);
}

/* Does one thing toward the next batch, and sets `*at_end` if none is left. */
static bergy_status advance(struct stream *stream, struct bg_column *batch, bool *at_end,
                            bergy_error *err)
{
    struct unit *first = stream->units;
    BG_ASSERT(held == stream);
    if (first != NULL && first->first != NULL) {
        take_batch(stream, first, batch);
    } else if (first != NULL && first == stream->failed_unit) {
        return bg_error_copy(err, &stream->failure);
    } else if (first != NULL && first->is_done) {
        retire_first_unit(stream);
    } else if (first == NULL && stream->next_task == stream->task_count) {
        *at_end = true;
    } else {
        struct unit *unit = wake_workers(stream);
        if (stream->busy_count > 0) {
            wait_for_change(stream);
        } else if (unit != NULL) {
            /* The pool may be busy with others' work, or unable to start a thread. */
            step(stream, unit);
        } else {
            return bg_no_memory(err);
        }
    }
    return BERGY_OK;
}

static bergy_status cut_to(struct bg_column *batch, size_t rows, bergy_error *err)
{
    struct bg_column head = { 0 };
    bergy_status rc;

    BG_TRY(bg_column_share(batch, err));
    BG_TRY(bg_column_slice(batch, 0, rows, &head, err));
done:
    bg_column_dispose(batch);
    *batch = head;
    return rc;
}

static bergy_status stream_next(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct stream *stream = (struct stream *)source;
    uint64_t wanted = stream->rows_left;
    bool at_end = wanted == 0;
    bergy_status rc = BERGY_OK;

    if (stream->process != getpid()) {
        return bg_fail(err, BERGY_INVALID, "a scan cannot go on in a forked process: start anew");
    }
    /* Reporting at each turn lets the caller cancel a scan that finds no rows for a long time. */
    while (rc == BERGY_OK && !at_end && batch->length == 0) {
        BG_ASSERT(held == NULL);
        BG_TRY(bg_runtime_report(&stream->runtime, &source->progress, err));
        lock(stream);
        rc = advance(stream, batch, &at_end, err);
        if (batch->length > 0) {
            stream->rows_left -= BG_MIN(wanted, batch->length);
            wake_workers(stream);
        }
        unlock(stream);
    }
    if (batch->length > wanted) {
        BG_TRY(cut_to(batch, wanted, err));
    }
    source->progress.rows += batch->length;
done:
    return rc;
}

static void stream_close(struct bg_source *source)
{
    struct stream *stream = (struct stream *)source;
    /* After a fork the workers are gone, perhaps halfway through changing any of this. */
    if (stream->process != getpid()) {
        return;
    }
    lock(stream);
    stream->is_closing = true;
    unlock(stream);
    for (size_t i = 0; i < stream->worker_count; i++) {
        BG_ASSERT(held == NULL);
        bg_job_cancel(&stream->workers[i].job);
    }
    lock(stream);
    BG_ASSERT(stream->busy_count == 0);
    while (stream->units != NULL) {
        while (stream->units->first != NULL) {
            struct bg_column batch;
            take_batch(stream, stream->units, &batch);
            bg_column_dispose(&batch);
        }
        close_unit(stream->units);
        retire_first_unit(stream);
    }
    unlock(stream);
    bg_delete_cache_free(stream->setup.deletes);
    bg_plan_release(stream->plan);
    bg_arena_dispose(&stream->arena);
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    bg_free(stream);
}

size_t bg_stream_last_task(const struct bg_source *source)
{
    return ((const struct stream *)source)->last_task;
}

/* Sets the totals, and returns whether they are exact because no row can be left out. */
static bool measure(struct stream *stream)
{
    bergy_progress *progress = &stream->source.progress;
    bool is_exact = true;
    for (size_t i = 0; i < stream->task_count; i++) {
        const struct bg_task *task = &stream->tasks[i];
        progress->total_bytes += (uint64_t)task->file->metrics.size_bytes;
        progress->total_rows += (uint64_t)task->file->metrics.record_count;
        is_exact &= bg_task_is_whole(task);
    }
    progress->total_rows = is_exact ? BG_MIN(progress->total_rows, stream->rows_left) : 0;
    return is_exact;
}

/* On an object store a worker mostly waits, so there are as many as half the budget can feed. */
static size_t count_workers(const struct stream *stream)
{
    uint64_t largest = 0;

    if (stream->task_count == 0 ||
        !bg_io_is_remote(stream->plan->io, stream->tasks[0].file->path)) {
        return stream->runtime.threads;
    }
    for (size_t i = 0; i < stream->task_count; i++) {
        largest = BG_MAX(largest, (uint64_t)stream->tasks[i].file->metrics.size_bytes);
    }
    uint64_t fed = stream->runtime.memory_budget_bytes / 2 /
                   (BG_MIN(largest, MAX_WINDOW_BYTES) + READER_BYTES);
    return BG_MAX(stream->runtime.threads, BG_MIN(fed, MAX_REMOTE_WORKERS));
}

static bergy_status choose_resources(struct stream *stream, const struct bg_stream_options *options,
                                     bergy_error *err)
{
    size_t threads = stream->runtime.threads;
    size_t batch_rows = options->batch_rows > 0 ? options->batch_rows : BG_BATCH_ROWS;
    /* A peek at the first rows should neither decode more nor read ahead. */
    bool is_peek = measure(stream) && stream->rows_left <= batch_rows;
    stream->setup.batch_rows = is_peek ? BG_MAX(stream->rows_left, 1) : batch_rows;
    stream->setup.threads = threads;
    stream->ahead_bytes = options->keeps_all ? SIZE_MAX
                                             : BG_MIN(threads * AHEAD_BYTES_PER_THREAD,
                                                      stream->runtime.memory_budget_bytes / 4 + 1);
    size_t count = count_workers(stream);
    if (count == 1 || is_peek) {
        return BERGY_OK;
    }
    stream->workers = BG_ARENA_ARRAY(&stream->arena, struct worker, count);
    if (stream->workers == NULL) {
        return bg_no_memory(err);
    }
    for (; stream->worker_count < count; stream->worker_count++) {
        struct worker *worker = &stream->workers[stream->worker_count];
        *worker = (struct worker){ .job = { .run = work, .context = worker }, .stream = stream };
    }
    return BERGY_OK;
}

bergy_status bg_stream_open(const struct bg_plan *plan, const struct bg_task *tasks,
                            size_t task_count, const struct bg_stream_options *options,
                            struct bg_source **out, bergy_error *err)
{
    struct stream *stream = BG_NEW(struct stream);
    bergy_status rc;

    *out = NULL;
    if (stream == NULL) {
        return bg_no_memory(err);
    }
    *stream = (struct stream){
        .source = { .type = options->type, .next = stream_next, .close = stream_close },
        .plan = bg_plan_retain(plan),
        /* A batch in another layout cannot be cut short at the limit. */
        .setup = { .plan = plan,
                   .layout = options->has_limit ? BERGY_LAYOUT_DEFAULT : options->layout,
                   .checks_rows = options->checks_rows,
                   .counts = options->counts },
        .runtime = *options->runtime,
        .process = getpid(),
        .task_count = task_count,
        .rows_left = options->has_limit ? options->limit : UINT64_MAX,
    };
    pthread_mutex_init(&stream->lock, NULL);
    pthread_cond_init(&stream->changed, NULL);
    stream->tasks = bg_arena_copy(&stream->arena, tasks, task_count * sizeof *tasks);
    BG_TRY(bg_allocated(stream->tasks, err));
    BG_TRY(bg_scan_columns_new(plan, tasks, task_count, options->type, &stream->arena,
                               &stream->setup.columns, err));
    BG_TRY(bg_delete_cache_new(plan, stream->tasks, task_count, &stream->setup.deletes, err));
    bg_delete_cache_limit(stream->setup.deletes, stream->runtime.memory_budget_bytes,
                          options->checks_rows);
    BG_TRY(choose_resources(stream, options, err));
    *out = &stream->source;
    return BERGY_OK;
done:
    stream_close(&stream->source);
    return rc;
}
