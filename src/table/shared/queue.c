/* When a shared writer commits. */
#include "table/shared/queue.h"

#include "base/clock.h"
#include "base/thread.h"

#include "base/alloc.h"

/* A timed wait goes by the time of day, which may be set back. So none is longer than this. */
#define MAX_SLEEP_MS 1000
#define MAX_LINGER_MS 50

int64_t bg_writer_now_ms(void)
{
    return bg_steady_us() / 1000;
}

void bg_writer_sleep(bergy_writer *writer, pthread_cond_t *condition, int64_t wait_ms)
{
    bg_wait_for(condition, &writer->mutex, BG_MIN(wait_ms, MAX_SLEEP_MS));
}

void bg_queue_add(bergy_writer *writer, bergy_ticket *ticket)
{
    struct bg_queue *queue = &writer->queue;

    if (queue->count++ == 0) {
        queue->first = &ticket->parcel;
        queue->since_ms = bg_writer_now_ms();
    } else {
        queue->last->next = &ticket->parcel;
    }
    queue->last = &ticket->parcel;
    queue->rows += ticket->parcel.rows.length;
    queue->bytes += ticket->bytes;
    writer->pending_bytes += ticket->bytes;
    pthread_cond_signal(&writer->work);
}

bool bg_queue_withdraw(bergy_writer *writer, bergy_ticket *ticket)
{
    struct bg_queue *queue = &writer->queue;
    struct bg_parcel **link = &queue->first;
    struct bg_parcel *before = NULL;

    for (; *link != NULL && *link != &ticket->parcel; link = &before->next) {
        before = *link;
    }
    if (*link == NULL) {
        return false;
    }
    *link = ticket->parcel.next;
    queue->last = *link == NULL ? before : queue->last;
    queue->count--;
    queue->rows -= ticket->parcel.rows.length;
    queue->bytes -= ticket->bytes;
    writer->pending_bytes -= ticket->bytes;
    ticket->is_done = true;
    pthread_cond_broadcast(&writer->progress);
    return true;
}

static void add_unheard(bergy_writer *writer, bergy_ticket *ticket)
{
    ticket->is_unheard = true;
    ticket->earlier = writer->last_unheard;
    *(ticket->earlier != NULL ? &ticket->earlier->later : &writer->first_unheard) = ticket;
    writer->last_unheard = ticket;
}

void bg_ticket_hear(bergy_ticket *ticket)
{
    bergy_writer *writer = ticket->writer;

    if (ticket->is_unheard) {
        ticket->is_unheard = false;
        *(ticket->earlier != NULL ? &ticket->earlier->later : &writer->first_unheard) =
            ticket->later;
        *(ticket->later != NULL ? &ticket->later->earlier : &writer->last_unheard) =
            ticket->earlier;
    }
}

static void leave_to_flush(bergy_ticket *ticket)
{
    bergy_writer *writer = ticket->writer;
    const bergy_error *outcome = &ticket->parcel.outcome;

    /* An unknown outcome comes first, since it forbids giving the rows again. */
    if (++writer->untold_count == 1 || outcome->status == BERGY_COMMIT_UNKNOWN) {
        writer->first_untold = *outcome;
    }
    bg_ticket_hear(ticket);
}

void bg_writer_gather_untold(bergy_writer *writer)
{
    for (bergy_ticket *ticket = writer->first_unheard; ticket != NULL; ticket = ticket->later) {
        if (ticket->waiter_count == 0) {
            leave_to_flush(ticket);
        }
    }
}

void bg_ticket_retire(bergy_ticket *ticket)
{
    if (ticket->is_unheard) {
        leave_to_flush(ticket);
    }
    bg_parcel_empty(&ticket->parcel);
    bg_free(ticket);
}

/*
 * Callers that wait for durability come back with more rows just after a commit. To begin the next
 * one with the first of them would split them into two groups, which take turns at half the rate.
 * So the writer lingers until they are all back, for at most half as long as the commit took.
 */
struct linger {
    size_t expected_count;
    int64_t until_ms;
};

/* How long the queue, which is not empty, may still wait. */
static int64_t time_left_ms(const bergy_writer *writer, struct linger linger)
{
    const bergy_writer_options *options = &writer->options;
    const struct bg_queue *queue = &writer->queue;

    if (writer->is_urgent || writer->is_closed || queue->rows >= options->commit_rows ||
        queue->bytes >= options->commit_bytes) {
        return 0;
    }
    if (options->commit_every_ms > 0) {
        return queue->since_ms + (int64_t)options->commit_every_ms - bg_writer_now_ms();
    }
    return queue->count < linger.expected_count ? linger.until_ms - bg_writer_now_ms() : 0;
}

/* False if there will never be another commit. */
static bool wait_until_due(bergy_writer *writer, struct linger linger)
{
    while (writer->queue.count > 0 || !writer->is_closed) {
        if (writer->queue.count == 0) {
            writer->is_urgent = false;
            pthread_cond_wait(&writer->work, &writer->mutex);
            continue;
        }
        int64_t left_ms = time_left_ms(writer, linger);
        if (left_ms <= 0) {
            return true;
        }
        bg_writer_sleep(writer, &writer->work, left_ms);
    }
    return false;
}

static void finish_tickets(bergy_writer *writer, struct bg_queue group)
{
    for (struct bg_parcel *parcel = group.first; parcel != NULL;) {
        bergy_ticket *ticket = (bergy_ticket *)parcel;
        parcel = parcel->next;
        ticket->is_done = true;
        if (ticket->parcel.outcome.status != BERGY_OK) {
            add_unheard(writer, ticket);
        }
        if (ticket->is_abandoned) {
            bg_ticket_retire(ticket);
            /* Never the last reference: the owner keeps its own until this thread has ended. */
            bg_ref_release(&writer->ref);
        }
    }
    writer->pending_bytes -= group.bytes;
    writer->commits_ended++;
    pthread_cond_broadcast(&writer->progress);
}

/* Takes the whole queue, and lets callers fill the next one meanwhile. */
static struct linger commit_queue(bergy_writer *writer)
{
    struct bg_group_target target = { writer->table, &writer->change, &writer->runtime };
    struct bg_queue group = writer->queue;
    int64_t start_ms = bg_writer_now_ms();
    bergy_table *latest = NULL;

    writer->queue = (struct bg_queue){ 0 };
    writer->is_urgent = false;
    writer->commits_begun++;
    pthread_mutex_unlock(&writer->mutex);
    bg_group_commit(&target, group.first, group.count, &latest);
    for (struct bg_parcel *parcel = group.first; parcel != NULL; parcel = parcel->next) {
        bg_parcel_empty(parcel);
    }
    pthread_mutex_lock(&writer->mutex);
    if (latest != NULL) {
        bergy_table_release(writer->table);
        writer->table = latest;
    }
    finish_tickets(writer, group);
    int64_t end_ms = bg_writer_now_ms();
    return (struct linger){ group.count + writer->queue.count,
                            end_ms + BG_MIN((end_ms - start_ms) / 2 + 1, MAX_LINGER_MS) };
}

void *bg_writer_run(void *context)
{
    bergy_writer *writer = context;
    struct linger linger = { 0 };

    pthread_mutex_lock(&writer->mutex);
    while (wait_until_due(writer, linger)) {
        linger = commit_queue(writer);
    }
    pthread_mutex_unlock(&writer->mutex);
    return NULL;
}
