/* Writes that are made once, and writes that are tied to a snapshot. */
#include "support/tables.h"
#include "table/rows/edit.h"

static void create(int32_t format_version, const char *properties)
{
    test_create((struct test_definition){
        "id int", NULL, NULL,
        bg_arena_printf(test_arena(), "commit.retry.min-wait-ms=1 %s", properties),
        format_version });
}

static bergy_change_report report;

static bergy_status try_append(bergy_transaction *transaction, bergy_change_options options,
                               const char *rows)
{
    options.struct_size = sizeof options;
    options.report = &report;
    report = (bergy_change_report)BERGY_INIT(bergy_change_report);
    return bergy_transaction_append(transaction, test_stream_for(transaction, rows), &options,
                                    &test_error);
}

static bergy_transaction *load(bergy_transaction *transaction, const char *key, const char *rows)
{
    assert_ok(try_append(transaction, (bergy_change_options){ .once = key }, rows));
    return transaction;
}

static int64_t commit_load(const char *key, const char *rows)
{
    test_finish(load(test_begin(), key, rows));
    return report.snapshot_id;
}

static bool is_used(const char *branch, const char *key)
{
    bergy_change_report found = BERGY_INIT(bergy_change_report);
    assert_ok(bergy_table_find_once(test_latest(), branch, key, &found, &test_error));
    return found.is_repeat != 0;
}

static void expire_all(void)
{
    bergy_expiry_options policy = { sizeof policy, .older_than_ms = INT64_MAX };
    assert_ok(bergy_table_expire_snapshots(test_latest(), &policy, NULL, NULL, &test_error));
}

static void move_branch(const char *name, int64_t snapshot_id)
{
    bergy_transaction *transaction = test_begin();
    bergy_ref ref = { sizeof ref, .name = name, .snapshot_id = snapshot_id };
    assert_ok(bergy_transaction_set_ref(transaction, &ref, true, &test_error));
    test_finish(transaction);
}

static void a_repeat_does_nothing_even_after_expiry(void **state)
{
    for (int32_t version = 1; version <= 3; version++) {
        create(version, "");
        int64_t first = commit_load("a", "[[1]]");
        assert_false(report.is_repeat);
        assert_int_equal(commit_load("a", "[[9]]"), first);
        assert_true(report.is_repeat);
        test_append("[[2]]");
        test_append("[[3]]");
        expire_all();
        assert_int_equal(commit_load("a", "[[9]]"), BERGY_NO_SNAPSHOT);
        assert_true(report.is_repeat);
        assert_string_equal(test_scan(NULL, NULL), "[[1],[2],[3]]");
        test_close_catalog(state);
    }
}

static void a_rollback_frees_the_key_and_undoing_it_does_not(void **state)
{
    for (int32_t version = 1; version <= 2; version++) {
        create(version, "");
        commit_load("a", "[[1]]");
        int64_t before = test_append("[[2]]");
        int64_t loaded = commit_load("b", "[[3]]");
        bergy_transaction *stale = load(test_begin(), "b", "[[3]]");
        move_branch("main", before);
        assert_false(is_used(NULL, "b"));
        assert_fails(bergy_transaction_commit(stale, NULL, &test_error), BERGY_CONFLICT, "undone");
        move_branch("main", loaded);
        assert_true(is_used(NULL, "b"));
        move_branch("main", before);
        test_append("[[4]]");
        expire_all();
        assert_true(is_used(NULL, "a"));
        assert_false(is_used(NULL, "b"));
        test_close_catalog(state);
    }
}

/* Other engines replace a table by removing main, and keep its properties. */
static void a_replaced_table_has_no_keys(void **state)
{
    (void)state;
    create(2, "");
    commit_load("a", "[[1]]");
    const char *name = "bergy.once.keys.main";
    bergy_property kept = { name,
                            bergy_properties_get(bergy_table_properties(test_latest()), name) };
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_update(
        transaction, "{\"action\":\"remove-snapshot-ref\",\"ref-name\":\"main\"}", &test_error));
    load(transaction, NULL, "[[2]]");
    assert_ok(bergy_transaction_set_properties(transaction, (bergy_properties){ &kept, 1 }, NULL, 0,
                                               &test_error));
    test_finish(transaction);
    assert_string_equal(test_scan(NULL, NULL), "[[2]]");
    assert_false(is_used(NULL, "a"));
}

static int64_t undo_key_of(int64_t snapshot_id)
{
    bergy_transaction *transaction = test_begin();
    struct bg_edit edit;

    assert_ok(bg_edit_begin(&edit, transaction, NULL, &test_error));
    assert_ok(
        bg_edit_forget_once(&edit, bg_metadata_snapshot(edit.metadata, snapshot_id), &test_error));
    assert_ok(bg_edit_end(&edit, BERGY_OK, &test_error));
    test_finish(transaction);
    return edit.report.snapshot_id;
}

static void an_undo_forgets_the_key(void **state)
{
    (void)state;
    create(2, "");
    int64_t undo = undo_key_of(commit_load("a", "[[1]]"));
    assert_false(is_used(NULL, "a"));
    int64_t redo = undo_key_of(undo);
    assert_true(is_used(NULL, "a"));
    undo_key_of(redo);
    test_append("[[2]]");
    expire_all();
    assert_false(is_used(NULL, "a"));
}

static void keys_follow_a_branch(void **state)
{
    (void)state;
    create(2, "");
    commit_load("old", "[[1]]");
    int64_t fork = test_append("[[2]]");
    expire_all();
    move_branch("audit", fork);
    commit_load("main's", "[[3]]");
    bergy_transaction *transaction = test_begin();
    assert_ok(try_append(transaction, (bergy_change_options){ .branch = "audit", .once = "new" },
                         "[[4]]"));
    test_finish(transaction);
    assert_true(is_used("audit", "old") && is_used("audit", "new"));
    assert_false(is_used("audit", "main's") || is_used(NULL, "new"));

    transaction = test_begin();
    assert_ok(bergy_transaction_cherry_pick(transaction, report.snapshot_id, NULL, &test_error));
    assert_ok(bergy_transaction_remove_ref(transaction, "audit", false, &test_error));
    test_finish(transaction);
    test_append("[[5]]");
    expire_all();
    assert_true(is_used(NULL, "new") && is_used(NULL, "main's") && is_used(NULL, "old"));
    assert_null(
        bergy_properties_get(bergy_table_properties(test_latest()), "bergy.once.keys.audit"));
}

static void only_the_latest_keys_outlive_their_snapshots(void **state)
{
    (void)state;
    create(2, "bergy.once.max-keys=2");
    commit_load("a", "[[1]]");
    commit_load("b", "[]");
    commit_load("c", "[[3]]");
    test_append("[[4]]");
    assert_true(is_used(NULL, "a"));
    expire_all();
    assert_true(!is_used(NULL, "a") && is_used(NULL, "b") && is_used(NULL, "c"));
    bergy_properties properties = bergy_table_properties(test_latest());
    assert_int_equal(strlen(bergy_properties_get(properties, "bergy.once.keys.main")), 40);
}

static bergy_status let_a_rival_in(bergy_error *err)
{
    bergy_change_options options = { sizeof options, .once = "a" };
    assert_ok(bergy_table_append(test_latest(), test_stream("id int", "[[1]]"), &options, NULL,
                                 NULL, &test_error));
    return test_swap(err);
}

static void the_loser_of_a_race_is_a_repeat(void **state)
{
    bergy_change_report lost = BERGY_INIT(bergy_change_report);
    bergy_change_options options = { sizeof options, .report = &lost, .once = "a" };

    (void)state;
    create(2, "");
    test_next_swap = let_a_rival_in;
    assert_ok(bergy_table_append(test_latest(), test_stream("id int", "[[9]]"), &options, NULL,
                                 NULL, &test_error));
    assert_true(lost.is_repeat && lost.rows_inserted == 0);
    assert_int_equal(lost.snapshot_id,
                     bergy_snapshot_id(bergy_table_current_snapshot(test_latest())));
    assert_string_equal(test_scan(NULL, NULL), "[[1]]");
    assert_int_equal(test_count_files(".parquet"), 1);
    assert_int_equal(test_count_files(".avro"), 2);
}

static void a_transaction_is_never_half_a_repeat(void **state)
{
    (void)state;
    create(2, "");
    bergy_transaction *half = load(load(test_begin(), "a", "[[8]]"), "b", "[[9]]");
    bergy_transaction *whole = load(load(test_begin(), "a", "[[8]]"), "b", "[[9]]");
    bergy_transaction *mixed = load(load(test_begin(), "a", "[[8]]"), NULL, "[[9]]");
    assert_fails(try_append(half, (bergy_change_options){ .once = "a" }, "[[7]]"), BERGY_INVALID,
                 "give each its own");
    commit_load("a", "[[1]]");
    assert_fails(bergy_transaction_commit(half, NULL, &test_error), BERGY_CONFLICT, "key 'a'");
    assert_fails(bergy_transaction_commit(mixed, NULL, &test_error), BERGY_CONFLICT, "key 'a'");
    test_finish(load(load(test_begin(), "a", "[[8]]"), "b", "[[2]]"));
    assert_ok(bergy_transaction_commit(whole, NULL, &test_error));
    assert_true(bergy_transaction_was_repeat(whole));
    assert_string_equal(test_scan(NULL, NULL), "[[1],[2]]");
    assert_int_equal(test_count_files(".parquet"), 2);
}

static void a_write_can_be_tied_to_a_snapshot(void **state)
{
    bergy_compaction_options all = { sizeof all, .rewrite_all = 1 };

    (void)state;
    create(2, "write.delete.isolation-level=snapshot");
    bergy_change_options tied = { .if_unchanged_since = test_append("[[1],[2]]") };
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_compact(transaction, &all, NULL, &test_error));
    test_finish(load(transaction, "no rows", "[]"));

    bergy_transaction *early = test_begin();
    bergy_transaction *idle = test_begin();
    assert_ok(try_append(early, tied, "[[9]]"));
    assert_ok(try_append(idle, tied, "[]"));
    test_delete("id = 1");
    assert_fails(bergy_transaction_commit(early, NULL, &test_error), BERGY_CONFLICT, "has changed");
    assert_fails(bergy_transaction_commit(idle, NULL, &test_error), BERGY_CONFLICT, "has changed");
    assert_fails(try_append(test_begin(), tied, "[[9]]"), BERGY_CONFLICT, "has changed");
    expire_all();
    assert_fails(try_append(test_begin(), tied, "[[9]]"), BERGY_NOT_FOUND, "cannot tell");
    assert_string_equal(test_scan(NULL, NULL), "[[2]]");
}

static int64_t resolve(const char *name)
{
    int64_t id = 0;
    assert_ok(bergy_table_resolve_snapshot(test_latest(), name, &id, &test_error));
    return id;
}

static void a_ref_stands_for_its_snapshot(void **state)
{
    (void)state;
    create(2, "");
    int64_t first = test_append("[[1]]");
    int64_t second = test_append("[[2]]");
    const char *digits = bg_arena_printf(test_arena(), "%lld", (long long)second);
    move_branch("2026", first);
    move_branch(digits, first);
    assert_int_equal(resolve("main"), second);
    assert_int_equal(resolve("2026"), first);
    assert_int_equal(resolve(digits), second);
    assert_fails(bergy_table_resolve_snapshot(test_latest(), "mian", &first, &test_error),
                 BERGY_NOT_FOUND, "main");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_repeat_does_nothing_even_after_expiry, test_close_catalog),
        cmocka_unit_test_teardown(a_rollback_frees_the_key_and_undoing_it_does_not,
                                  test_close_catalog),
        cmocka_unit_test_teardown(a_replaced_table_has_no_keys, test_close_catalog),
        cmocka_unit_test_teardown(an_undo_forgets_the_key, test_close_catalog),
        cmocka_unit_test_teardown(keys_follow_a_branch, test_close_catalog),
        cmocka_unit_test_teardown(only_the_latest_keys_outlive_their_snapshots, test_close_catalog),
        cmocka_unit_test_teardown(the_loser_of_a_race_is_a_repeat, test_close_catalog),
        cmocka_unit_test_teardown(a_transaction_is_never_half_a_repeat, test_close_catalog),
        cmocka_unit_test_teardown(a_write_can_be_tied_to_a_snapshot, test_close_catalog),
        cmocka_unit_test_teardown(a_ref_stands_for_its_snapshot, test_close_catalog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
