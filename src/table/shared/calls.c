/* What the callers of a shared writer do: handing rows in, and waiting for them. */
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "base/thread.h"
#include "column/arrow.h"
#include "table/rows/edit.h"
#include "table/shared/queue.h"

#define DEFAULT_EVERY_MS 10000
#define MAX_WAIT_MS ((uint64_t)INT64_MAX / 4)
#define CANCEL_CHECK_MS 50
/* How long a cancelled append still waits for a commit that has begun. */
#define GRACE_MS 5000

static void destroy_writer(struct bg_ref *ref)
{
    bergy_writer *writer = (bergy_writer *)ref;

    bergy_table_release(writer->table);
    pthread_cond_destroy(&writer->progress);
    pthread_cond_destroy(&writer->work);
    pthread_mutex_destroy(&writer->mutex);
    bg_arena_dispose(&writer->arena);
    bg_free(writer);
}

static bergy_writer_options resolve_limits(bergy_writer_options given, uint64_t budget_bytes)
{
    bool has_size = given.commit_rows > 0 || given.commit_bytes > 0;
    uint64_t every_ms = has_size ? DEFAULT_EVERY_MS : 0;
    uint64_t max_bytes = given.max_pending_bytes > 0 ? given.max_pending_bytes : budget_bytes / 4;

    /* A commit begins when the writer is half full, so that callers go on while it runs. */
    return (bergy_writer_options){
        .commit_every_ms =
            given.commit_every_ms > 0 ? BG_MIN(given.commit_every_ms, MAX_WAIT_MS) : every_ms,
        .commit_rows = given.commit_rows > 0 ? given.commit_rows : UINT64_MAX,
        .commit_bytes =
            BG_MIN(given.commit_bytes > 0 ? given.commit_bytes : UINT64_MAX, max_bytes / 2),
        .max_pending_bytes = BG_MAX(max_bytes, 1),
    };
}

static bergy_status read_options(bergy_writer *writer, const bergy_writer_options *options,
                                 bergy_error *err)
{
    bergy_change_options *change = &writer->change;
    bergy_writer_options given;
    bergy_status rc;

    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(BG_CHECK(BG_PAIRS(given.snapshot_properties)));
    BG_TRY(bg_runtime_resolve(given.runtime, &writer->runtime, err));
    writer->runtime.progress = NULL;
    writer->options = resolve_limits(given, writer->runtime.memory_budget_bytes);
    *change = (bergy_change_options){
        .struct_size = sizeof *change,
        .branch =
            bg_arena_strdup(&writer->arena, given.branch != NULL ? given.branch : BG_MAIN_BRANCH),
        .truncate_timestamps = given.truncate_timestamps,
        .drop_leading_zeros = given.drop_leading_zeros,
    };
    BG_TRY(bg_allocated(change->branch, err));
    BG_TRY(bg_properties_merge(given.snapshot_properties, (bergy_properties){ 0 }, &writer->arena,
                               &change->snapshot_properties, err));
done:
    return rc;
}

/* Refuses now what every commit would: a table that is read-only, or a tag as the branch. */
static bergy_status check_target(const bergy_writer *writer, bergy_error *err)
{
    bergy_transaction *transaction = NULL;
    struct bg_edit edit;
    bergy_status rc = bergy_transaction_begin(writer->table, NULL, &transaction, err);

    if (rc == BERGY_OK) {
        rc = bg_edit_begin(&edit, transaction, &writer->change, err);
        bergy_status undone = bg_edit_end(&edit, BERGY_CANCELLED, NULL);
        (void)undone;
    }
    bergy_transaction_free(transaction);
    return rc;
}

bergy_status bergy_writer_open(const bergy_table *table, const bergy_writer_options *options,
                               bergy_writer **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_writer *writer = BG_NEW(bergy_writer);
    bergy_status rc;

    *out = NULL;
    if (writer == NULL) {
        return bg_no_memory(err);
    }
    *writer = (bergy_writer){ .process = getpid(),
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .work = PTHREAD_COND_INITIALIZER,
                              .progress = PTHREAD_COND_INITIALIZER,
                              .table = bergy_table_retain(table) };
    bg_ref_init(&writer->ref, destroy_writer);
    BG_TRY(read_options(writer, options, err));
    BG_TRY(check_target(writer, err));
    BG_TRY(bg_thread_start(bg_writer_run, writer, &writer->thread)
               ? BERGY_OK
               : bg_fail(err, BERGY_NO_MEMORY, "the system has no thread for the writer"));
    *out = writer;
    return BERGY_OK;
done:
    bg_ref_release(&writer->ref);
    return rc;
}

/* A forked child has no committing thread, and may have inherited the mutex locked. */
static bool is_ours(const bergy_writer *writer)
{
    return writer->process == getpid();
}

static bergy_status enter(const bergy_writer *writer, const bergy_runtime *given,
                          bergy_runtime *runtime, bergy_error *err)
{
    bergy_status rc = bg_options_copy(given, runtime, sizeof *runtime, err);
    return rc != BERGY_OK || is_ours(writer)
               ? rc
               : bg_fail(err, BERGY_INVALID,
                         "the writer was opened before a fork: open another in this process");
}

/* Waits for something to change, with the mutex held. The callback runs without it. */
static bergy_status wait_for_progress(bergy_writer *writer, const bergy_runtime *runtime,
                                      int64_t *next_check_ms, bergy_error *err)
{
    int64_t now_ms = bg_writer_now_ms();

    *next_check_ms = *next_check_ms > 0 ? *next_check_ms : now_ms + CANCEL_CHECK_MS;
    if (now_ms < *next_check_ms) {
        bg_writer_sleep(writer, &writer->progress, *next_check_ms - now_ms);
        return BERGY_OK;
    }
    *next_check_ms = 0;
    pthread_mutex_unlock(&writer->mutex);
    bergy_status rc = bg_runtime_report(runtime, &(bergy_progress){ 0 }, err);
    pthread_mutex_lock(&writer->mutex);
    return rc;
}

static void hurry(bergy_writer *writer)
{
    writer->is_urgent = writer->queue.count > 0;
    pthread_cond_signal(&writer->work);
}

static bergy_status check_open(const bergy_writer *writer, bergy_error *err)
{
    return writer->is_closed ? bg_fail(err, BERGY_INVALID, "the writer is closed") : BERGY_OK;
}

/* This comes before the rows are copied, so that callers who wait take no memory. */
static bergy_status wait_for_room(bergy_writer *writer, const bergy_runtime *runtime,
                                  bergy_error *err)
{
    int64_t next_check_ms = 0;
    bergy_status rc = BERGY_OK;

    pthread_mutex_lock(&writer->mutex);
    while (rc == BERGY_OK && writer->pending_bytes >= writer->options.max_pending_bytes) {
        rc = wait_for_progress(writer, runtime, &next_check_ms, err);
    }
    rc = rc == BERGY_OK ? check_open(writer, err) : rc;
    pthread_mutex_unlock(&writer->mutex);
    return rc;
}

/* Waits, with the mutex held, for all the rows that have been given so far. */
static bergy_status drain(bergy_writer *writer, const bergy_runtime *runtime, bergy_error *err)
{
    uint64_t goal = writer->commits_begun + (writer->queue.count > 0);
    int64_t next_check_ms = 0;
    bergy_status rc = BERGY_OK;

    hurry(writer);
    /* The last commit never comes if its rows are all taken back. */
    while (rc == BERGY_OK && writer->commits_ended < goal && writer->pending_bytes > 0) {
        rc = wait_for_progress(writer, runtime, &next_check_ms, err);
    }
    return rc;
}

static bergy_status commit_alone(bergy_ticket *ticket, struct bg_column *excess,
                                 struct bg_source *rest, const bergy_runtime *runtime,
                                 bergy_error *err)
{
    bergy_writer *writer = ticket->writer;
    bergy_runtime resources = writer->runtime;

    pthread_mutex_lock(&writer->mutex);
    bergy_status rc = drain(writer, runtime, err);
    bergy_table *table = bergy_table_retain(writer->table);
    pthread_mutex_unlock(&writer->mutex);
    resources.progress = runtime->progress;
    resources.progress_context = runtime->progress_context;
    if (rc == BERGY_OK) {
        rc = bg_group_commit_alone(&(struct bg_group_target){ table, &writer->change, &resources },
                                   &ticket->parcel, excess, rest, err);
    }
    bergy_table_release(table);
    return rc;
}

static bergy_status enqueue(bergy_ticket *ticket, bergy_error *err)
{
    bergy_writer *writer = ticket->writer;

    ticket->bytes = bg_parcel_bytes(&ticket->parcel);
    pthread_mutex_lock(&writer->mutex);
    bergy_status rc = check_open(writer, err);
    if (rc == BERGY_OK) {
        ticket->is_done = false;
        bg_queue_add(writer, ticket);
    }
    pthread_mutex_unlock(&writer->mutex);
    return rc;
}

/* With `will_wait`, the ticket has a waiter from the start, so no flush takes its failure. */
static bergy_status submit(bergy_writer *writer, struct ArrowArrayStream *rows, bool will_wait,
                           const bergy_runtime *runtime, bergy_ticket **out, bergy_error *err)
{
    uint64_t max_bytes = BG_MIN(writer->options.max_pending_bytes / 8, BG_GIB);
    struct bg_source *source = NULL;
    struct bg_column excess = { 0 };
    bergy_ticket *ticket = NULL;
    bergy_runtime waiting;
    bergy_status rc;

    BG_TRY(enter(writer, runtime, &waiting, err));
    BG_TRY(wait_for_room(writer, &waiting, err));
    ticket = BG_NEW(bergy_ticket);
    BG_TRY(bg_allocated(ticket, err));
    ticket->writer = (bergy_writer *)bg_ref_retain(&writer->ref);
    ticket->is_done = true; /* Until it is queued, nobody else will finish it. */
    ticket->waiter_count = will_wait;
    BG_TRY(bg_source_from_arrow(rows, writer->runtime.threads, &source, err));
    BG_TRY(bg_parcel_fill(&ticket->parcel, source, max_bytes, &excess, err));
    BG_TRY(excess.length > 0 ? commit_alone(ticket, &excess, source, &waiting, err)
                             : enqueue(ticket, err));
done:
    bg_column_dispose(&excess);
    bg_source_close(source);
    bg_rows_release(rows);
    if (rc != BERGY_OK || out == NULL) {
        bergy_ticket_free(ticket);
        ticket = NULL;
    }
    if (out != NULL) {
        *out = ticket;
    }
    return rc;
}

bergy_status bergy_writer_submit(bergy_writer *writer, struct ArrowArrayStream *rows,
                                 const bergy_runtime *runtime, bergy_ticket **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(writer), BG_STREAM(rows), BG_MAYBE_OUT(out));
    return submit(writer, rows, false, runtime, out, err);
}

bool bergy_ticket_is_done(bergy_ticket *ticket, uint64_t wait_ms)
{
    if (ticket == NULL || !is_ours(ticket->writer)) {
        return false;
    }
    bergy_writer *writer = ticket->writer;
    int64_t left_ms = (int64_t)BG_MIN(wait_ms, MAX_WAIT_MS);
    int64_t end_ms = bg_writer_now_ms() + left_ms;

    pthread_mutex_lock(&writer->mutex);
    for (; !ticket->is_done && left_ms > 0; left_ms = end_ms - bg_writer_now_ms()) {
        bg_writer_sleep(writer, &writer->progress, left_ms);
    }
    bool is_done = ticket->is_done;
    pthread_mutex_unlock(&writer->mutex);
    return is_done;
}

bergy_status bergy_ticket_wait(bergy_ticket *ticket, const bergy_runtime *runtime,
                               bergy_change_report *report, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(ticket));
    bergy_writer *writer = ticket->writer;
    int64_t next_check_ms = 0;
    bergy_runtime waiting;
    bergy_status rc;

    BG_TRY(enter(writer, runtime, &waiting, err));
    pthread_mutex_lock(&writer->mutex);
    ticket->waiter_count++;
    while (rc == BERGY_OK && !ticket->is_done) {
        rc = wait_for_progress(writer, &waiting, &next_check_ms, err);
    }
    ticket->waiter_count--;
    if (rc == BERGY_OK) {
        bg_ticket_hear(ticket);
    }
    pthread_mutex_unlock(&writer->mutex);
    if (rc == BERGY_OK && ticket->parcel.outcome.status != BERGY_OK) {
        rc = bg_error_copy(err, &ticket->parcel.outcome);
    } else if (rc == BERGY_OK && report != NULL) {
        bg_report_copy(&ticket->parcel.report, report);
    }
done:
    return rc;
}

/* After a cancelled wait, so that the caller is never told "cancelled" of rows that land. */
static bergy_status take_back(bergy_ticket *ticket, bergy_change_report *report, bergy_error *err)
{
    pthread_mutex_lock(&ticket->writer->mutex);
    bool is_back = bg_queue_withdraw(ticket->writer, ticket);
    pthread_mutex_unlock(&ticket->writer->mutex);
    if (is_back) {
        return BERGY_CANCELLED;
    }
    return bergy_ticket_is_done(ticket, GRACE_MS)
               ? bergy_ticket_wait(ticket, NULL, report, err)
               : bg_fail(err, BERGY_COMMIT_UNKNOWN,
                         "the wait was cancelled while the rows were being committed");
}

bergy_status bergy_writer_append(bergy_writer *writer, struct ArrowArrayStream *rows,
                                 const bergy_runtime *runtime, bergy_change_report *report,
                                 bergy_error *err)
{
    BG_REQUIRE(BG_ARG(writer), BG_STREAM(rows));
    bergy_ticket *ticket = NULL;
    bergy_status rc;

    BG_TRY(submit(writer, rows, true, runtime, &ticket, err));
    rc = bergy_ticket_wait(ticket, runtime, report, err);
    rc = rc == BERGY_CANCELLED ? take_back(ticket, report, err) : rc;
done:
    bergy_ticket_free(ticket);
    return rc;
}

void bergy_ticket_free(bergy_ticket *ticket)
{
    if (ticket == NULL || !is_ours(ticket->writer)) {
        return;
    }
    bergy_writer *writer = ticket->writer;

    pthread_mutex_lock(&writer->mutex);
    bool is_done = ticket->is_done;
    ticket->is_abandoned = true;
    if (is_done) {
        bg_ticket_retire(ticket);
    }
    pthread_mutex_unlock(&writer->mutex);
    bg_ref_release(is_done ? &writer->ref : NULL);
}

static bergy_status flush(bergy_writer *writer, bool closes, const bergy_runtime *runtime,
                          bergy_error *err)
{
    bergy_runtime waiting;
    bergy_status rc;

    BG_TRY(enter(writer, runtime, &waiting, err));
    pthread_mutex_lock(&writer->mutex);
    writer->is_closed |= closes;
    rc = drain(writer, &waiting, err);
    if (rc == BERGY_OK) {
        bg_writer_gather_untold(writer);
    }
    if (rc == BERGY_OK && writer->untold_count > 0) {
        rc = bg_error_copy(err, &writer->first_untold);
        bg_error_prefix(err, "%" PRIu64 " of the writes that nobody waited for failed",
                        writer->untold_count);
        writer->untold_count = 0;
    }
    pthread_mutex_unlock(&writer->mutex);
done:
    return rc;
}

bergy_status bergy_writer_flush(bergy_writer *writer, const bergy_runtime *runtime,
                                bergy_error *err)
{
    BG_REQUIRE(BG_ARG(writer));
    return flush(writer, false, runtime, err);
}

bergy_status bergy_writer_close(bergy_writer *writer, const bergy_runtime *runtime,
                                bergy_error *err)
{
    BG_REQUIRE(BG_ARG(writer));
    return flush(writer, true, runtime, err);
}

void bergy_writer_free(bergy_writer *writer)
{
    if (writer == NULL || !is_ours(writer)) {
        return;
    }
    bergy_status untold = flush(writer, true, NULL, NULL);
    (void)untold;
    pthread_join(writer->thread, NULL);
    bg_ref_release(&writer->ref);
}
