/* Commits that meet other commits, or lose their reply. */
#include "support/tables.h"

#define QUICK "commit.retry.min-wait-ms=1 commit.status-check.min-wait-ms=1 "
#define SNAPSHOT_ISOLATION                                                                         \
    "write.delete.isolation-level=snapshot write.merge.isolation-level=snapshot "

static void create(const char *properties, int32_t format_version)
{
    test_create((struct test_definition){ "id int", NULL, NULL,
                                          bg_arena_printf(test_arena(), QUICK "%s", properties),
                                          format_version });
}

static bergy_transaction *append(bergy_transaction *transaction, const char *branch,
                                 const char *rows)
{
    bergy_change_options options = { sizeof options, .branch = branch };
    assert_ok(bergy_transaction_append(transaction, test_stream_for(transaction, rows), &options,
                                       &test_error));
    return transaction;
}

static bergy_transaction *delete_rows(bergy_transaction *transaction, const char *branch,
                                      const char *filter)
{
    bergy_change_options options = { sizeof options, .branch = branch };
    assert_ok(bergy_transaction_delete(transaction, test_filter(filter), &options, &test_error));
    return transaction;
}

static bergy_transaction *upsert(bergy_transaction *transaction, const char *rows)
{
    assert_ok(bergy_transaction_upsert(transaction, test_stream_for(transaction, rows),
                                       &(const char *){ "id" }, 1, NULL, &test_error));
    return transaction;
}

#define assert_conflict(transaction, words)                                                        \
    assert_fails(bergy_transaction_commit(transaction, NULL, &test_error), BERGY_CONFLICT, words)

static bergy_status forced;

static bergy_status land_and_fail(bergy_error *err)
{
    assert_ok(test_swap(err));
    test_append("[[2]]");
    return bg_fail(err, forced, "the reply was lost");
}

static bergy_status lose_the_request(bergy_error *err)
{
    return bg_fail(err, BERGY_COMMIT_UNKNOWN, "timed out");
}

static bergy_status let_a_rival_in(bergy_error *err)
{
    test_append("[[2]]");
    return test_swap(err);
}

static void a_commit_that_landed_is_found_below_the_head(void **state)
{
    static const bergy_status replies[] = { BERGY_COMMIT_UNKNOWN, BERGY_CONFLICT };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(replies); i++) {
        create("", 2);
        forced = replies[i];
        test_next_swap = land_and_fail;
        test_finish(append(test_begin(), NULL, "[[1]]"));
        test_abandon_all();
        assert_string_equal(test_scan(NULL, NULL), "[[1],[2]]");
    }
}

static void an_unknown_outcome_deletes_nothing(void **state)
{
    (void)state;
    create("", 2);
    test_next_swap = lose_the_request;
    assert_fails(bergy_transaction_commit(append(test_begin(), NULL, "[[1]]"), NULL, &test_error),
                 BERGY_COMMIT_UNKNOWN, "timed out");
    test_abandon_all();
    assert_int_equal(test_count_files(".parquet"), 1);
    assert_int_equal(test_count_files(".avro"), 2);
    assert_string_equal(test_scan(NULL, NULL), "[]");
}

static void a_retry_builds_on_the_new_head_with_the_same_files(void **state)
{
    (void)state;
    create("", 3);
    test_next_swap = let_a_rival_in;
    const bergy_snapshot *head =
        bergy_table_current_snapshot(test_finish(append(test_begin(), NULL, "[[1]]")));
    assert_int_equal(bergy_snapshot_sequence_number(head), 2);
    assert_string_equal(bergy_properties_get(bergy_snapshot_summary(head), "total-records"), "2");
    assert_string_equal(test_scan("id,_row_id", NULL), "[[1,1],[2,0]]");
    assert_int_equal(test_count_files(".parquet"), 2);
    assert_int_equal(test_count_files("snap-"), 2);
}

static void an_abandoned_transaction_takes_its_files_with_it(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1],[2]]");
    size_t before = test_count_files("");
    upsert(delete_rows(append(test_begin(), NULL, "[[3]]"), NULL, "id = 1"), "[[2]]");
    assert_true(test_count_files("") > before);
    test_abandon_all();
    assert_int_equal(test_count_files(""), before);
}

static void a_rewrite_fails_if_its_file_went_or_gained_a_delete(void **state)
{
    static const char *const rivals[] = { "write.delete.mode=copy-on-write",
                                          "write.delete.mode=merge-on-read" };
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        create(bg_arena_printf(test_arena(), SNAPSHOT_ISOLATION "%s", rivals[i % 2]),
               2 + (int32_t)i / 2);
        test_append("[[1],[2],[3]]");
        bergy_transaction *stale = upsert(test_begin(), "[[1]]");
        test_delete("id = 2");
        assert_conflict(stale, i % 2 == 0 ? "removed or rewritten" : "meanwhile deleted rows");
        assert_string_equal(test_scan(NULL, NULL), "[[1],[3]]");
    }
}

static void a_position_delete_holds_if_its_target_went_or_gained_a_vector(void **state)
{
    (void)state;
    create(SNAPSHOT_ISOLATION "write.delete.mode=merge-on-read", 3);
    test_append("[[1],[2],[3],[4]]");
    bergy_transaction *stale = delete_rows(test_begin(), NULL, "id = 1");
    test_delete("id = 2");
    test_finish(stale);
    assert_string_equal(test_scan(NULL, NULL), "[[3],[4]]");
    stale = delete_rows(test_begin(), NULL, "id = 4");
    test_finish(upsert(test_begin(), "[[3]]"));
    test_finish(stale);
    assert_string_equal(test_scan(NULL, NULL), "[[3]]");
}

static void new_rows_that_may_match_conflict_only_if_serializable(void **state)
{
    (void)state;
    for (int serializable = 0; serializable < 2; serializable++) {
        create(serializable ? "" : SNAPSHOT_ISOLATION, 2);
        test_append("[[1],[20]]");
        bergy_transaction *elsewhere = delete_rows(test_begin(), NULL, "id > 10");
        test_append("[[2]]");
        test_finish(elsewhere);
        bergy_transaction *stale = delete_rows(test_begin(), NULL, "id < 10");
        test_append("[[3]]");
        test_append("[[30]]");
        assert_int_equal(bergy_transaction_commit(stale, NULL, NULL),
                         serializable ? BERGY_CONFLICT : BERGY_OK);
        assert_string_equal(test_scan(NULL, NULL),
                            serializable ? "[[1],[2],[30],[3]]" : "[[30],[3]]");
    }
}

/* Two runs of one job, each of which clears its rows and loads them again. */
static void a_delete_that_found_nothing_still_guards_its_rows(void **state)
{
    (void)state;
    for (int late = 0; late < 2; late++) {
        create("", 2);
        bergy_transaction *stale =
            append(delete_rows(test_begin(), NULL, "id = 2"), late ? "other" : NULL, "[[2]]");
        if (late) {
            test_next_swap = let_a_rival_in;
        } else {
            test_append("[[2]]");
        }
        assert_conflict(stale, "added rows that may match");
        assert_string_equal(test_scan(NULL, NULL), "[[2]]");
    }
}

static void a_new_branch_is_checked_against_what_slips_under_its_start(void **state)
{
    (void)state;
    create("", 2);
    bergy_transaction *stale =
        delete_rows(append(test_begin(), NULL, "[[1],[9]]"), "side", "id < 5");
    test_append("[[2]]");
    assert_conflict(stale, "added rows that may match");
}

static void a_rollback_meanwhile_leaves_no_history_to_check(void **state)
{
    (void)state;
    create("", 2);
    int64_t first = test_append("[[1]]");
    test_append("[[2]]");
    bergy_transaction *stale = delete_rows(test_begin(), NULL, "id = 1");
    bergy_transaction *rival = test_begin();
    assert_ok(bergy_transaction_rollback(rival, NULL, first, &test_error));
    test_finish(rival);
    assert_conflict(stale, "cannot tell what has happened");
}

static void rows_rewritten_without_ids_cannot_follow_the_commit_that_gives_them(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1],[2]]");
    bergy_transaction *upgrade = test_begin();
    assert_ok(bergy_transaction_upgrade(upgrade, 3, &test_error));
    test_finish(upgrade);
    bergy_transaction *stale = delete_rows(test_begin(), NULL, "id = 1");
    test_append("[[9]]");
    assert_conflict(stale, "given the rows their ids");
}

static void a_branch_goes_its_own_way_and_keeps_its_retention(void **state)
{
    bergy_ref side = { sizeof side, .name = "side", .min_snapshots_to_keep = 7 };
    bergy_ref tag = { sizeof tag, .name = "v1", .is_tag = 1 };
    bergy_scan_options on_side = { sizeof on_side, .ref = "side" };
    (void)state;
    create("", 2);
    test_append("[[1]]");
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_set_ref(transaction, &side, false, &test_error));
    assert_ok(bergy_transaction_set_ref(transaction, &tag, false, &test_error));
    test_finish(transaction);
    transaction = append(delete_rows(test_begin(), "side", "id < 5"), "side", "[[3]]");
    test_append("[[2]]");
    test_finish(transaction);
    assert_string_equal(test_scan_with(test_latest(), on_side), "[[3]]");
    assert_string_equal(test_scan(NULL, NULL), "[[1],[2]]");
    assert_string_equal(test_inspect("refs", "name,min_snapshots_to_keep"),
                        "[[\"main\",null],[\"side\",7],[\"v1\",null]]");
    assert_string_equal(test_inspect("history", "is_current_ancestor"), "[[true],[true]]");
    assert_int_equal(test_latest()->state.metadata->last_sequence_number, 4);
    bergy_change_options on_tag = { sizeof on_tag, .branch = "v1" };
    assert_fails(bergy_transaction_delete(test_begin(), test_filter("true"), &on_tag, &test_error),
                 BERGY_INVALID, "is a tag");
}

static void two_new_columns_cannot_both_take_one_id(void **state)
{
    bergy_schema_edit edit = { sizeof edit, BERGY_SCHEMA_ADD_COLUMN, .name = "a", .type = "int" };
    (void)state;
    create("", 2);
    bergy_transaction *first = test_begin();
    bergy_transaction *second = test_begin();
    assert_ok(bergy_transaction_update_schema(first, &edit, 1, NULL, &test_error));
    edit.name = "b";
    assert_ok(bergy_transaction_update_schema(second, &edit, 1, NULL, &test_error));
    test_finish(first);
    assert_conflict(second, "");
    assert_null(bergy_schema_find(bergy_table_schema(test_latest()), "b", false));
}

static bergy_status require_the_id(bergy_error *err)
{
    bergy_schema_edit edit = { sizeof edit, BERGY_SCHEMA_SET_REQUIRED, .column = "id" };
    bergy_transaction *rival = test_begin();
    assert_ok(bergy_transaction_update_schema(rival, &edit, 1, NULL, &test_error));
    test_finish(rival);
    return test_swap(err);
}

static void a_null_cannot_slip_into_a_column_as_it_becomes_required(void **state)
{
    (void)state;
    create("", 2);
    test_next_swap = require_the_id;
    assert_conflict(append(test_begin(), NULL, "[[null]]"), "'id' has meanwhile become required");
    assert_string_equal(test_scan(NULL, NULL), "[]");
}

static void a_path_is_live_only_once_however_it_is_added(void **state)
{
    bergy_data_files *files = NULL;
    (void)state;
    create("", 2);
    assert_ok(bergy_data_files_write(test_latest(), test_stream("id int", "[[1]]"), NULL, NULL,
                                     &files, &test_error));
    const bergy_data_file *records[] = { bergy_data_files_at(files, 0),
                                         bergy_data_files_at(files, 0) };
    bergy_file_swap swap = { sizeof swap, .add_files = records, .add_file_count = 2 };
    bergy_transaction *first = test_begin();
    bergy_transaction *second = test_begin();
    assert_fails(bergy_transaction_swap_files(first, &swap, NULL, &test_error), BERGY_EXISTS,
                 "named twice");
    swap.add_file_count = 1;
    assert_ok(bergy_transaction_swap_files(first, &swap, NULL, &test_error));
    assert_ok(bergy_transaction_swap_files(second, &swap, NULL, &test_error));
    test_finish(first);
    assert_int_not_equal(bergy_transaction_commit(second, NULL, NULL), BERGY_OK);
    assert_fails(bergy_transaction_swap_files(test_begin(), &swap, NULL, &test_error), BERGY_EXISTS,
                 "already");
    test_abandon_all();
    assert_string_equal(test_scan(NULL, NULL), "[[1]]");
    bergy_data_files_free(files);
}

static void an_old_version_commits_as_the_stale_handle_that_it_is(void **state)
{
    bergy_transaction *stale = NULL;
    bergy_table *old = NULL;
    (void)state;
    create("", 2);
    test_append("[[1]]");
    const char *location = bergy_table_metadata_location(test_latest());
    test_append("[[2]]");
    assert_ok(bergy_table_at_version(test_latest(), location, &old, &test_error));
    assert_string_equal(test_scan_with(old, test_scan_options(NULL, NULL)), "[[1]]");
    assert_ok(bergy_transaction_begin(old, NULL, &stale, &test_error));
    assert_conflict(delete_rows(stale, NULL, "id < 5"), "added rows that may match");
    bergy_transaction_free(stale);
    bergy_table_release(old);
    create("", 2);
    assert_fails(bergy_table_at_version(test_latest(), location, &old, &test_error),
                 BERGY_NO_SUCH_TABLE, "another table's");
}

static void with_no_retries_a_lost_race_is_a_conflict(void **state)
{
    bergy_transaction_options options = { sizeof options, .no_retries = true };
    bergy_transaction *transaction = NULL;

    (void)state;
    create("commit.retry.num-retries=10", 2);
    assert_ok(bergy_transaction_begin(test_latest(), &options, &transaction, &test_error));
    append(transaction, NULL, "[[1]]");
    test_next_swap = let_a_rival_in;
    assert_conflict(transaction, "created 'main'");
    bergy_transaction_free(transaction);
    assert_string_equal(test_scan(NULL, NULL), "[[2]]");
    assert_int_equal(test_count_files(".parquet"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(a_commit_that_landed_is_found_below_the_head),
        TABLE_TEST(an_unknown_outcome_deletes_nothing),
        TABLE_TEST(a_retry_builds_on_the_new_head_with_the_same_files),
        TABLE_TEST(with_no_retries_a_lost_race_is_a_conflict),
        TABLE_TEST(an_abandoned_transaction_takes_its_files_with_it),
        TABLE_TEST(a_rewrite_fails_if_its_file_went_or_gained_a_delete),
        TABLE_TEST(a_position_delete_holds_if_its_target_went_or_gained_a_vector),
        TABLE_TEST(new_rows_that_may_match_conflict_only_if_serializable),
        TABLE_TEST(a_delete_that_found_nothing_still_guards_its_rows),
        TABLE_TEST(a_new_branch_is_checked_against_what_slips_under_its_start),
        TABLE_TEST(a_rollback_meanwhile_leaves_no_history_to_check),
        TABLE_TEST(rows_rewritten_without_ids_cannot_follow_the_commit_that_gives_them),
        TABLE_TEST(a_branch_goes_its_own_way_and_keeps_its_retention),
        TABLE_TEST(two_new_columns_cannot_both_take_one_id),
        TABLE_TEST(a_null_cannot_slip_into_a_column_as_it_becomes_required),
        TABLE_TEST(a_path_is_live_only_once_however_it_is_added),
        TABLE_TEST(an_old_version_commits_as_the_stale_handle_that_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
