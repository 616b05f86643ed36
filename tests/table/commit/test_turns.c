/* Commits that wait for each other. The clock is the test's, so no test sleeps. */
#include <inttypes.h>

#include "base/clock.h"
#include "io/io.h"
#include "support/tables.h"

#define LEASE_MS 3000

static int64_t now_ms;
static void (*on_sleep)(void);

static int64_t read_clock(void)
{
    return now_ms;
}

static void sleep_by_clock(int64_t duration_ms)
{
    now_ms += duration_ms;
    if (on_sleep != NULL) {
        on_sleep();
    }
}

static int set_up(void **state)
{
    static const struct bg_clock clock = { read_clock, sleep_by_clock };
    (void)state;
    bg_clock_set(NULL);
    now_ms = bg_now_ms();
    on_sleep = NULL;
    bg_clock_set(&clock);
    test_create((struct test_definition){ .columns = "id int" });
    return 0;
}

static const char *rivals_note;
static int64_t joined_ms;

/* As a commit in another process would. */
static void join_the_queue(void)
{
    joined_ms = now_ms;
    rivals_note = bg_arena_printf(test_arena(), "%s/_bergy/turn-%015" PRId64 "-%016d-%05d.note",
                                  bergy_table_location(test_latest()), now_ms - 1, 7, LEASE_MS);
    assert_ok(
        bg_io_write_all(bergy_table_io(test_latest()), rivals_note, bg_str_c(""), &test_error));
}

static void commit_and_leave_after_a_second(void)
{
    if (now_ms - joined_ms >= 1000) {
        on_sleep = NULL;
        assert_int_equal(test_count_files("turn-"), 2);
        assert_string_equal(test_scan(NULL, NULL), "[]");
        bg_io_discard(bergy_table_io(test_latest()), rivals_note);
        test_append("[[2]]");
    }
}

static void a_commit_lets_those_in_the_queue_go_first(void **state)
{
    bergy_transaction_options once = { sizeof once, .no_retries = true };
    bergy_transaction *transaction = NULL;
    (void)state;

    assert_ok(bergy_transaction_begin(test_latest(), &once, &transaction, &test_error));
    assert_ok(
        bergy_transaction_append(transaction, test_stream("id int", "[[1]]"), NULL, &test_error));
    join_the_queue();
    on_sleep = commit_and_leave_after_a_second;
    const bergy_table *after = test_finish(transaction);
    bergy_transaction_free(transaction);
    assert_int_equal(bergy_snapshot_sequence_number(bergy_table_current_snapshot(after)), 2);
    assert_in_range(now_ms - joined_ms, 1000, LEASE_MS - 1);
    assert_int_equal(test_count_files("turn-"), 0);
}

static void a_program_that_died_in_the_queue_is_waited_for_once(void **state)
{
    (void)state;
    join_the_queue();
    test_append("[[1]]");
    assert_in_range(now_ms - joined_ms, LEASE_MS, LEASE_MS * 5 / 4);
    assert_int_equal(test_count_files("turn-"), 0);
    int64_t start_ms = now_ms;
    test_append("[[2]]");
    assert_int_equal(now_ms, start_ms);
}

static int attempts;

static bergy_status lose_once(bergy_error *err)
{
    assert_int_equal(test_count_files("turn-"), attempts > 0);
    if (attempts++ > 0) {
        return test_swap(err);
    }
    test_append("[[2]]");
    bergy_status status = test_swap(err);
    test_next_swap = lose_once;
    return status;
}

static void a_commit_that_has_lost_a_race_takes_a_turn(void **state)
{
    (void)state;
    test_next_swap = lose_once;
    test_append("[[1]]");
    assert_int_equal(attempts, 2);
    assert_int_equal(test_count_files("turn-"), 0);
    assert_string_equal(test_scan(NULL, NULL), "[[1],[2]]");
}

#define TURN_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, test_close_catalog)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TURN_TEST(a_commit_lets_those_in_the_queue_go_first),
        TURN_TEST(a_program_that_died_in_the_queue_is_waited_for_once),
        TURN_TEST(a_commit_that_has_lost_a_race_takes_a_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
