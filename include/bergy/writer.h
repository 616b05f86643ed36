/**
 * A shared writer: it takes rows from many threads, and commits them together. See
 * docs/streaming.md.
 *
 * Each call's rows are appended whole or not at all, after those that its thread gave before. They
 * are matched by name to the columns that the table has at the commit, and rows that do not fit
 * fail their own call and no other. A failed commit fails the calls that were in it, and the writer
 * goes on.
 *
 * Any thread may use a writer or a ticket, but a forked child may not. Where a call takes a
 * `runtime`, its callback is called while the call waits, and can cancel the wait.
 */
#ifndef BERGY_WRITER_H
#define BERGY_WRITER_H

#include "bergy/transaction.h"

BERGY_BEGIN_DECLS

typedef struct bergy_writer bergy_writer;
typedef struct bergy_ticket bergy_ticket;

/** Zero or NULL in any field after `struct_size` selects the default. All is copied. */
typedef struct bergy_writer_options {
    uint64_t struct_size;
    /**
     * How long rows wait for others. Default: 10 seconds if one of the sizes below is given.
     * Otherwise an idle writer commits at once, and gathers what comes during a commit.
     */
    uint64_t commit_every_ms;
    /** Commit sooner, once so many rows, or so many bytes of memory, are waiting. */
    uint64_t commit_rows, commit_bytes;
    /**
     * Callers wait while the writer holds this much. A call with more than an eighth of it is not
     * held, but streamed to a commit of its own. Default: a quarter of the runtime's budget.
     */
    uint64_t max_pending_bytes;
    /** These four are as in bergy_change_options. */
    const char *branch;
    bergy_properties snapshot_properties;
    uint32_t truncate_timestamps, drop_leading_zeros;
    /** For the commits, which run on a thread of the writer's. Its callback is never called. */
    const bergy_runtime *runtime;
} bergy_writer_options;

/** @param out Owned; see bergy_writer_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_writer_open(const bergy_table *table,
                                                         const bergy_writer_options *options,
                                                         bergy_writer **out, bergy_error *err);

/**
 * Returns when the rows are durable.
 *
 * @param rows   Taken over and released before the call returns, also on failure.
 * @param report Its `rows_inserted` counts these rows, and the rest is of the whole commit.
 * @return BERGY_CANCELLED only if the rows were taken back. If they are already being committed, a
 *         cancelled call waits some seconds for the outcome, and then gives BERGY_COMMIT_UNKNOWN.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_writer_append(bergy_writer *writer,
                                                           struct ArrowArrayStream *rows,
                                                           const bergy_runtime *runtime,
                                                           bergy_change_report *report,
                                                           bergy_error *err);

/**
 * Returns when the writer has a copy of the rows. The ticket tells what becomes of them.
 *
 * @param rows Taken over and released before the call returns, also on failure.
 * @param out  Owned; see bergy_ticket_free(). It may outlive the writer. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_writer_submit(bergy_writer *writer,
                                                           struct ArrowArrayStream *rows,
                                                           const bergy_runtime *runtime,
                                                           bergy_ticket **out, bergy_error *err);

/**
 * Commits now, and waits for all the rows that were given before. So that no failure goes untold,
 * it then reports, once, those that no call has returned or is waiting to return. Their tickets
 * still give them too.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_writer_flush(bergy_writer *writer,
                                                          const bergy_runtime *runtime,
                                                          bergy_error *err);

/** Refuses further rows, and flushes. It may be called again. */
BERGY_API BERGY_NODISCARD bergy_status bergy_writer_close(bergy_writer *writer,
                                                          const bergy_runtime *runtime,
                                                          bergy_error *err);

/** Closes the writer, which tells of no failure, and frees it. No call may be using it. */
BERGY_API void bergy_writer_free(bergy_writer *writer);

/** Waits at most `wait_ms`, and tells whether the rows have been committed or have failed. */
BERGY_API bool bergy_ticket_is_done(bergy_ticket *ticket, uint64_t wait_ms);

/**
 * Waits, and gives the outcome as bergy_writer_append() does. It may be called again.
 *
 * @return BERGY_CANCELLED ends only the wait: the rows stay on their way.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_ticket_wait(bergy_ticket *ticket,
                                                         const bergy_runtime *runtime,
                                                         bergy_change_report *report,
                                                         bergy_error *err);

/** Does not wait, and does not take the rows back. */
BERGY_API void bergy_ticket_free(bergy_ticket *ticket);

BERGY_END_DECLS

#endif
