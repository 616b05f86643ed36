/* The shared writer: who is told what, when it commits, and that it holds up under threads. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "bergy/writer.h"
#include "support/tables.h"

#define NEVER_MS 3600000
#define THREADS 8
#define CALLS 12

static atomic_bool is_in_swap, may_swap;

static void create(void)
{
    test_create((struct test_definition){ "id int not null",
                                          .properties = "commit.status-check.num-retries=0" });
}

static bergy_writer *open_writer(bergy_writer_options options)
{
    bergy_writer *writer = NULL;
    options.struct_size = sizeof options;
    assert_ok(bergy_writer_open(test_latest(), &options, &writer, &test_error));
    return writer;
}

static struct ArrowArrayStream *ids(const char *rows)
{
    return test_stream("id long", rows);
}

static bergy_ticket *submit(bergy_writer *writer, const char *rows)
{
    bergy_ticket *ticket = NULL;
    assert_ok(bergy_writer_submit(writer, ids(rows), NULL, &ticket, &test_error));
    return ticket;
}

/* Frees the ticket. */
static bergy_status redeem(bergy_ticket *ticket)
{
    bergy_status status = bergy_ticket_wait(ticket, NULL, NULL, &test_error);
    bergy_ticket_free(ticket);
    return status;
}

static size_t snapshot_count(void)
{
    return test_latest()->state.metadata->snapshot_count;
}

static bergy_status hold_the_swap(bergy_error *err)
{
    is_in_swap = true;
    while (!may_swap) {
        bg_sleep_ms(1);
    }
    return test_swap(err);
}

/* Returns once the writer is stuck in the commit of these rows. */
static bergy_ticket *submit_and_hold(bergy_writer *writer, const char *rows)
{
    is_in_swap = may_swap = false;
    test_next_swap = hold_the_swap;
    bergy_ticket *ticket = submit(writer, rows);
    while (!is_in_swap) {
        bg_sleep_ms(1);
    }
    return ticket;
}

static bool refuse(void *context, const bergy_progress *progress)
{
    (void)context;
    (void)progress;
    return false;
}

static const bergy_runtime impatient = { sizeof impatient, .progress = refuse };

static void what_comes_during_a_commit_is_the_next_one(void **state)
{
    bergy_change_report report = BERGY_INIT(bergy_change_report);
    (void)state;
    create();
    bergy_writer *writer = open_writer((bergy_writer_options){ 0 });
    bergy_ticket *tickets[4] = { submit_and_hold(writer, "[[1]]") };
    tickets[1] = submit(writer, "[[2],[3]]");
    tickets[2] = submit(writer, "[[4],[null]]");
    tickets[3] = submit(writer, "[[5]]");
    assert_false(bergy_ticket_is_done(tickets[0], 5));
    may_swap = true;
    bergy_writer_free(writer);
    assert_ok(bergy_ticket_wait(tickets[1], NULL, &report, &test_error));
    assert_int_equal(report.rows_inserted, 2);
    assert_int_equal(report.files_added, 1);
    assert_int_equal(report.snapshot_id, test_latest()->state.metadata->snapshot->id);
    assert_ok(redeem(tickets[0]));
    assert_ok(redeem(tickets[1]));
    assert_fails(redeem(tickets[2]), BERGY_INVALID, "row 2: column 'id'");
    assert_ok(redeem(tickets[3]));
    assert_string_equal(test_scan(NULL, NULL), "[[1],[2],[3],[5]]");
    assert_int_equal(snapshot_count(), 2);
}

static bergy_status lose_the_request(bergy_error *err)
{
    return bg_fail(err, BERGY_COMMIT_UNKNOWN, "timed out");
}

static bergy_status deny(bergy_error *err)
{
    return bg_fail(err, BERGY_DENIED, "not allowed");
}

static void a_failed_commit_is_told_to_those_in_it(void **state)
{
    bergy_status (*const faults[])(bergy_error *) = { lose_the_request, deny };
    const bergy_status statuses[] = { BERGY_COMMIT_UNKNOWN, BERGY_DENIED };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(faults); i++) {
        create();
        bergy_writer *writer = open_writer((bergy_writer_options){ .commit_every_ms = NEVER_MS });
        bergy_ticket *first = submit(writer, "[[1]]");
        bergy_ticket *misfit = submit(writer, "[[null]]");
        bergy_ticket *second = submit(writer, "[[2]]");
        test_next_swap = faults[i];
        assert_fails(bergy_writer_flush(writer, NULL, &test_error), statuses[i], "3 of the writes");
        bergy_ticket *later = submit(writer, "[[3]]");
        assert_int_equal(redeem(first), statuses[i]);
        assert_int_equal(redeem(second), statuses[i]);
        assert_int_equal(redeem(misfit), BERGY_INVALID);
        assert_ok(bergy_writer_close(writer, NULL, &test_error));
        assert_ok(redeem(later));
        assert_string_equal(test_scan(NULL, NULL), "[[3]]");
        bergy_writer_free(writer);
    }
}

static void a_failure_that_nobody_waited_for_is_told_by_the_close(void **state)
{
    (void)state;
    create();
    bergy_writer *writer = open_writer((bergy_writer_options){ .commit_every_ms = NEVER_MS });
    assert_ok(bergy_writer_submit(writer, ids("[[null]]"), NULL, NULL, &test_error));
    assert_ok(bergy_writer_submit(writer, ids("[[1]]"), NULL, NULL, &test_error));
    assert_fails(bergy_writer_close(writer, NULL, &test_error), BERGY_INVALID, "1 of the writes");
    assert_ok(bergy_writer_close(writer, NULL, &test_error));
    assert_fails(bergy_writer_append(writer, ids("[[2]]"), NULL, NULL, &test_error), BERGY_INVALID,
                 "closed");
    assert_string_equal(test_scan(NULL, NULL), "[[1]]");
    bergy_writer_free(writer);
}

static void rows_wait_for_the_size_or_the_time(void **state)
{
    (void)state;
    create();
    bergy_writer *writer =
        open_writer((bergy_writer_options){ .commit_every_ms = NEVER_MS, .commit_rows = 3 });
    bergy_ticket *first = submit(writer, "[[1],[2]]");
    assert_false(bergy_ticket_is_done(first, 30));
    assert_ok(redeem(submit(writer, "[[3]]")));
    assert_ok(redeem(first));
    assert_int_equal(snapshot_count(), 1);
    bergy_writer_free(writer);

    writer = open_writer((bergy_writer_options){ .commit_every_ms = 20, .commit_rows = 1000 });
    assert_ok(redeem(submit(writer, "[[4]]")));
    bergy_writer_free(writer);
}

static void a_cancelled_append_takes_its_rows_back(void **state)
{
    (void)state;
    create();
    bergy_writer *writer = open_writer((bergy_writer_options){ .commit_every_ms = NEVER_MS });
    bergy_ticket *before = submit(writer, "[[1]]");
    assert_int_equal(bergy_writer_append(writer, ids("[[2]]"), &impatient, NULL, &test_error),
                     BERGY_CANCELLED);
    assert_int_equal(bergy_ticket_wait(before, &impatient, NULL, &test_error), BERGY_CANCELLED);
    bergy_ticket_free(submit(writer, "[[3]]"));
    bergy_writer_free(writer);
    assert_ok(redeem(before));
    assert_string_equal(test_scan(NULL, NULL), "[[1],[3]]");
}

static bool free_the_swap_and_refuse(void *context, const bergy_progress *progress)
{
    may_swap = is_in_swap;
    return !may_swap || refuse(context, progress);
}

static void an_append_that_is_cancelled_too_late_succeeds(void **state)
{
    const bergy_runtime runtime = { sizeof runtime, .progress = free_the_swap_and_refuse };
    (void)state;
    create();
    bergy_writer *writer = open_writer((bergy_writer_options){ 0 });
    is_in_swap = may_swap = false;
    test_next_swap = hold_the_swap;
    assert_ok(bergy_writer_append(writer, ids("[[1]]"), &runtime, NULL, &test_error));
    bergy_writer_free(writer);
    assert_string_equal(test_scan(NULL, NULL), "[[1]]");
}

static void a_full_writer_makes_callers_wait(void **state)
{
    bergy_status status = BERGY_OK;
    size_t taken = 0;
    (void)state;
    create();
    bergy_writer *writer = open_writer((bergy_writer_options){ .max_pending_bytes = 100000 });
    bergy_ticket_free(submit_and_hold(writer, "[[0]]"));
    for (; taken < 1000 && status == BERGY_OK; taken++) {
        status = bergy_writer_submit(writer, ids("[[1]]"), &impatient, NULL, &test_error);
    }
    assert_int_equal(status, BERGY_CANCELLED);
    assert_in_range(taken, 2, 100);
    may_swap = true;
    assert_ok(bergy_writer_append(writer, ids("[[2]]"), NULL, NULL, &test_error));
    bergy_writer_free(writer);
    assert_int_equal(strlen(test_scan(NULL, "id = 1")), (taken - 1) * strlen("[1],") + 1);
}

struct caller {
    pthread_t thread;
    bergy_writer *writer;
    struct ArrowArrayStream *rows[CALLS];
    bergy_status statuses[CALLS];
};

static void *call_in_turn(void *context)
{
    struct caller *caller = context;
    for (size_t i = 0; i < CALLS; i++) {
        caller->statuses[i] =
            bergy_writer_append(caller->writer, caller->rows[i], NULL, NULL, NULL);
    }
    return NULL;
}

static bool is_bad(size_t id)
{
    return id % 7 == 0;
}

static void many_threads_get_their_own_outcomes(void **state)
{
    struct caller callers[THREADS];
    struct bg_buf expected = { 0 };
    (void)state;
    create();
    bergy_writer *writer = open_writer((bergy_writer_options){ 0 });
    bg_buf_append_text(&expected, "[[0]");
    for (size_t n = 0; n < (size_t)THREADS * CALLS; n++) {
        char rows[32];
        snprintf(rows, sizeof rows, is_bad(n) ? "[[%zu],[4000000000]]" : "[[%zu]]", n + 100);
        callers[n / CALLS].rows[n % CALLS] = ids(rows);
        if (!is_bad(n)) {
            bg_buf_printf(&expected, ",[%zu]", n + 100);
        }
    }
    bg_buf_append_text(&expected, "]");
    for (struct caller *caller = callers; caller < callers + THREADS; caller++) {
        caller->writer = writer;
        assert_int_equal(pthread_create(&caller->thread, NULL, call_in_turn, caller), 0);
    }
    assert_ok(bergy_table_append(test_latest(), ids("[[0]]"), NULL, NULL, NULL, &test_error));
    for (size_t t = 0; t < THREADS; t++) {
        pthread_join(callers[t].thread, NULL);
        for (size_t i = 0; i < CALLS; i++) {
            assert_int_equal(callers[t].statuses[i],
                             is_bad(t * CALLS + i) ? BERGY_INVALID : BERGY_OK);
        }
    }
    assert_ok(bergy_writer_close(writer, NULL, &test_error));
    bergy_writer_free(writer);
    assert_string_equal(test_scan(NULL, NULL), test_text(&expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(what_comes_during_a_commit_is_the_next_one),
        TABLE_TEST(a_failed_commit_is_told_to_those_in_it),
        TABLE_TEST(a_failure_that_nobody_waited_for_is_told_by_the_close),
        TABLE_TEST(rows_wait_for_the_size_or_the_time),
        TABLE_TEST(a_cancelled_append_takes_its_rows_back),
        TABLE_TEST(an_append_that_is_cancelled_too_late_succeeds),
        TABLE_TEST(a_full_writer_makes_callers_wait),
        TABLE_TEST(many_threads_get_their_own_outcomes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
