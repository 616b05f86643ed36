/* Inside a shared writer: the queue of callers' rows, and the thread that commits it. */
#ifndef BG_TABLE_SHARED_QUEUE_H
#define BG_TABLE_SHARED_QUEUE_H

#include <pthread.h>
#include <sys/types.h>

#include "bergy/writer.h"
#include "table/shared/group.h"

/* The caller owns it until it abandons it, and the writer frees it after that. */
struct bergy_ticket {
    struct bg_parcel parcel; /* The committing thread's alone, from the queue until `is_done`. */
    bergy_writer *writer;    /* Retained. */
    uint64_t bytes;
    bool is_done, is_abandoned;
    bool is_unheard;               /* It has failed, and no caller has been told. */
    bergy_ticket *earlier, *later; /* Its neighbours among the writer's unheard tickets. */
    size_t waiter_count;           /* The calls under way that will return its outcome. */
};

/* The parcels that wait for the next commit. */
struct bg_queue {
    struct bg_parcel *first, *last;
    size_t count;
    uint64_t rows, bytes;
    int64_t since_ms; /* When the first came. */
};

struct bergy_writer {
    struct bg_ref ref; /* The owner's, and one for each ticket. */
    struct bg_arena arena;
    bergy_writer_options options; /* Without its pointers, and with the defaults filled in. */
    bergy_change_options change;
    bergy_runtime runtime;
    pid_t process;
    pthread_t thread;

    pthread_mutex_t mutex;   /* Guards the rest, and the tickets' flags. */
    pthread_cond_t work;     /* The committing thread waits on it. */
    pthread_cond_t progress; /* Callers wait on it. */
    bergy_table *table;      /* The last version seen, which makes the next load cheap. */
    struct bg_queue queue;
    uint64_t pending_bytes; /* Of the queue and of the commit under way. */
    uint64_t commits_begun, commits_ended;
    bool is_urgent; /* Someone waits for the queue to be committed. */
    bool is_closed;
    bergy_ticket *first_unheard, *last_unheard;
    /* The failures that the next flush tells, whose tickets may be gone. */
    uint64_t untold_count;
    bergy_error first_untold;
};

/* A clock that never goes back. */
int64_t bg_writer_now_ms(void);

/* Waits for the condition or for `wait_ms`, and may return sooner. */
void bg_writer_sleep(bergy_writer *writer, pthread_cond_t *condition, int64_t wait_ms);

/* The committing thread. It ends when the writer is closed and its queue is empty. */
void *bg_writer_run(void *context);

/* The rest are called with the mutex held. */

void bg_queue_add(bergy_writer *writer, bergy_ticket *ticket);

/* False if the ticket's commit has begun. */
bool bg_queue_withdraw(bergy_writer *writer, bergy_ticket *ticket);

/* Notes that a caller has been told the ticket's outcome. */
void bg_ticket_hear(bergy_ticket *ticket);

/* Adds to the untold failures those of the unheard tickets that no call is waiting for. */
void bg_writer_gather_untold(bergy_writer *writer);

/* Frees a ticket that is done, noting an unheard failure. Its writer is the caller's to release. */
void bg_ticket_retire(bergy_ticket *ticket);

#endif
