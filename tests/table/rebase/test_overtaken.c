/* Writes and maintenance that overtake each other. */
#include "maintain/tending.h"

#define QUICK "commit.retry.min-wait-ms=1 "
#define ALL_ON_READ MERGE_ON_READ "write.update.mode=merge-on-read "
#define assert_rows(expected) assert_string_equal(test_scan(NULL, NULL), expected)

static const bergy_compaction_options everything = { sizeof everything, .rewrite_all = true };
static const bergy_compaction_options reversed = { sizeof reversed, BERGY_STRATEGY_SORT, "k desc",
                                                   .rewrite_all = true };

/* Formats 1 to 3 in copy-on-write, and then 2 and 3 in merge-on-read. */
#define KINDS 5

static bool merges_on_read(int kind)
{
    return kind >= 3;
}

static void create_kind(int kind, const char *partition_by, const char *properties)
{
    test_create((struct test_definition){ "k int, v int", partition_by, NULL,
                                          bg_arena_printf(test_arena(), QUICK "%s%s",
                                                          merges_on_read(kind) ? ALL_ON_READ : "",
                                                          properties),
                                          merges_on_read(kind) ? kind - 1 : kind + 1 });
}

static bergy_transaction *delete_rows(bergy_transaction *transaction, const char *filter)
{
    assert_ok(bergy_transaction_delete(transaction, test_filter(filter), NULL, &test_error));
    return transaction;
}

static bergy_transaction *upsert(bergy_transaction *transaction, const char *rows)
{
    assert_ok(bergy_transaction_upsert(transaction, test_stream_for(transaction, rows),
                                       &(const char *){ "k" }, 1, NULL, &test_error));
    return transaction;
}

static bergy_transaction *compact(bergy_transaction *transaction,
                                  const bergy_compaction_options *options)
{
    assert_ok(bergy_transaction_compact(transaction, options, NULL, &test_error));
    return transaction;
}

static bergy_transaction *rewrite_deletes(bergy_transaction *transaction)
{
    assert_ok(bergy_transaction_rewrite_deletes(transaction, NULL, NULL, &test_error));
    return transaction;
}

static bergy_transaction *rewrite_manifests(bergy_transaction *transaction)
{
    assert_ok(bergy_transaction_rewrite_manifests(transaction, NULL, NULL, &test_error));
    return transaction;
}

static void expire_all(void)
{
    bergy_expiry_options all_old = { sizeof all_old, .older_than_ms = INT64_MAX };
    assert_ok(bergy_table_expire_snapshots(test_latest(), &all_old, NULL, NULL, &test_error));
}

/* The table verifies, and no attempt has left a file behind. */
static void assert_whole(void)
{
    bergy_verify_options deep = { sizeof deep, .deep = true };
    bergy_verify_report faults = BERGY_INIT(bergy_verify_report);
    bergy_cleanup_report found = BERGY_INIT(bergy_cleanup_report);
    bergy_orphan_options any_age = { sizeof any_age, .older_than_ms = INT64_MAX };
    bergy_cleanup_options look = { sizeof look, .dry_run = true, .report = &found };

    assert_ok(bergy_table_verify(test_latest(), &deep, &faults, &test_error));
    assert_int_equal(faults.faults, 0);
    assert_ok(bergy_table_remove_orphans(test_latest(), &any_age, &look, &test_error));
    assert_int_equal(found.files_deleted, 0);
}

static void a_compaction_takes_in_what_others_have_deleted(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        create_kind(kind, NULL, "");
        test_append("[[1,0],[2,0],[3,0]]");
        test_append("[[4,0],[5,0]]");
        test_append("[[6,0]]");
        test_append("[[7,0]]");
        bergy_transaction *stale = compact(test_begin(), &reversed);
        test_finish(upsert(test_begin(), "[[2,1]]"));
        test_delete("k = 4 or k = 6");
        const char *columns =
            kind == 2 || kind == 4 ? "k,v,_row_id,_last_updated_sequence_number" : NULL;
        const char *rows = test_scan(columns, NULL);
        const bergy_snapshot *head = bergy_table_current_snapshot(test_finish(stale));
        assert_string_equal(test_scan(columns, NULL), rows);
        assert_string_equal(bergy_properties_get(bergy_snapshot_summary(head), "operation"),
                            "replace");
        assert_int_equal(total("total-delete-files"), merges_on_read(kind));
        assert_int_equal(total("total-data-files"), merges_on_read(kind) ? 2 : 3);
        assert_whole();
    }
}

static void a_write_follows_its_rows_through_a_compaction(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        create_kind(kind, NULL, "");
        test_append("[[1,0],[2,0],[3,0]]");
        test_append("[[4,0],[5,0]]");
        test_append("[[6,0]]");
        bergy_transaction *stale = delete_rows(upsert(test_begin(), "[[2,1],[8,1]]"), "k = 6");
        const char *columns = kind == 2 || kind == 4 ? "k,v,_row_id" : NULL;
        const char *rows =
            test_scan_with(bergy_transaction_table(stale), test_scan_options(columns, "k < 8"));
        test_finish(compact(test_begin(), &reversed));
        test_finish(compact(test_begin(), &everything));
        test_finish(stale);
        assert_rows("[[1,0],[2,1],[3,0],[4,0],[5,0],[8,1]]");
        assert_string_equal(test_scan(columns, "k < 8"), rows);
        assert_int_equal(total("total-delete-files") > 0, merges_on_read(kind));
        assert_whole();
    }
}

static void a_row_that_both_have_changed_is_still_a_conflict(void **state)
{
    (void)state;
    for (int i = 0; i < KINDS * 2; i++) {
        create_kind(i / 2, NULL, "write.merge.isolation-level=snapshot");
        test_append("[[1,0],[2,0]]");
        test_append("[[3,0]]");
        bergy_transaction *stale = upsert(test_begin(), "[[2,1]]");
        if (i % 2 == 0) {
            test_finish(compact(test_begin(), &everything));
        }
        test_finish(upsert(test_begin(), "[[2,2]]"));
        assert_fails(bergy_transaction_commit(stale, NULL, &test_error), BERGY_CONFLICT,
                     "another commit");
        assert_rows("[[1,0],[2,2],[3,0]]");
        assert_whole();
    }
}

static void a_delete_does_not_miss_a_row_that_was_updated_meanwhile(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        create_kind(kind, NULL, "write.delete.isolation-level=snapshot");
        test_append("[[1,0],[2,0],[3,0]]");
        bergy_transaction *stale = delete_rows(test_begin(), "k = 1");
        test_finish(upsert(test_begin(), "[[1,1]]"));
        assert_fails(bergy_transaction_commit(stale, NULL, &test_error), BERGY_CONFLICT,
                     "another commit");
        assert_rows("[[1,1],[2,0],[3,0]]");
    }
}

static void a_delete_by_place_does_not_guess_among_equal_rows(void **state)
{
    (void)state;
    create_kind(3, NULL, "");
    test_append("[[1,0],[1,0]]");
    bergy_transaction *stale = delete_rows(test_begin(), "_pos = 1");
    test_delete("_pos = 1");
    test_finish(compact(test_begin(), &everything));
    assert_fails(bergy_transaction_commit(stale, NULL, &test_error), BERGY_CONFLICT, "rewritten");
    assert_rows("[[1,0]]");
}

/* Of two equal rows, the older was deleted by key before the compaction began. */
static void a_row_that_was_never_copied_is_not_deleted_from_the_copy(void **state)
{
    (void)state;
    create(QUICK, 2);
    test_append("[[1],[2]]");
    delete_keys("[[1]]");
    test_append("[[1]]");
    bergy_transaction *stale = compact(test_begin(), &everything);
    test_finish(rewrite_deletes(test_begin()));
    test_finish(stale);
    assert_rows("[[1],[2]]");
}

static void keys_stay_for_a_compaction_that_overtook_their_conversion(void **state)
{
    (void)state;
    for (int32_t version = 2; version <= 3; version++) {
        create(QUICK MERGE_ON_READ, version);
        test_append("[[1],[2]]");
        test_append("[[11],[12],[13],[14]]");
        bergy_compaction *plan = plan_all("id < 10", 0);
        delete_keys("[[1]]");
        test_delete("id = 11");
        test_delete("id = 12");
        delete_keys("[[13]]");
        bergy_transaction *stale = rewrite_deletes(test_begin());
        assert_ok(run(plan));
        test_finish(stale);
        assert_rows("[[14],[2]]");
        assert_whole();
    }
}

static void position_delete_files_do_not_pile_up(void **state)
{
    struct bg_buf rows = { 0 };
    (void)state;
    create_kind(3, NULL, "");
    for (int k = 0; k < 42; k++) {
        bg_buf_printf(&rows, "%s[%d,0]", k > 0 ? "," : "", k);
    }
    test_append(bg_arena_printf(test_arena(), "[%s]", test_text(&rows)));
    for (int k = 0; k < 40; k += 2) {
        bergy_transaction *stale =
            upsert(test_begin(), bg_arena_printf(test_arena(), "[[%d,1]]", k));
        test_delete(bg_arena_printf(test_arena(), "k = %d", k + 1));
        test_finish(stale);
        assert_in_range(total("total-delete-files"), 1, 13);
    }
    assert_string_equal(test_scan("k", "v = 0"), "[[40],[41]]");
    assert_whole();
}

static bergy_status delete_another_row(bergy_error *err)
{
    int64_t left = 4 - total("total-position-deletes");
    test_delete(bg_arena_printf(test_arena(), "k = %d", (int)left));
    bergy_status status = test_swap(err);
    test_next_swap = left > 1 ? delete_another_row : NULL;
    return status;
}

static void each_retry_carries_what_has_come_since_the_last(void **state)
{
    (void)state;
    for (int kind = 3; kind < KINDS; kind++) {
        create_kind(kind, "truncate(10, k)", "");
        test_append("[[1,0],[2,0],[3,0],[4,0],[5,0]]");
        test_append("[[6,0]]");
        bergy_transaction *stale = compact(test_begin(), &reversed);
        test_next_swap = delete_another_row;
        test_finish(stale);
        assert_rows("[[5,0],[6,0]]");
        assert_int_equal(total("total-data-files"), 1);
        assert_int_equal(total("total-position-deletes"), 4);
        assert_whole();
    }
}

static bergy_status append_and_expire(bergy_error *err)
{
    static int left = 3;
    test_append("[[9,0]]");
    expire_all();
    bergy_status status = test_swap(err);
    test_next_swap = --left > 0 ? append_and_expire : NULL;
    return status;
}

/* The commits that earlier tries have checked are gone, so they cannot be checked again. */
static void a_retry_checks_only_the_commits_since_its_last_try(void **state)
{
    (void)state;
    create_kind(1, NULL, "");
    test_append("[[1,0],[2,0]]");
    test_next_swap = append_and_expire;
    test_finish(delete_rows(test_begin(), "k = 1"));
    assert_rows("[[2,0],[9,0],[9,0],[9,0]]");
}

static void manifests_are_rewritten_beside_commits_that_replace_them(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        create_kind(kind, "k", "commit.manifest.min-count-to-merge=5");
        test_append("[[1,0],[2,0]]");
        test_append("[[3,0],[4,0]]");
        test_append("[[5,0],[5,1]]");
        bergy_transaction *stale = rewrite_manifests(test_begin());
        test_delete("k = 1 or v = 1");
        test_append("[[6,0]]");
        test_append("[[7,0]]");
        const char *files = test_inspect("files", "file_path");
        test_finish(stale);
        assert_string_equal(test_inspect("files", "file_path"), files);
        assert_rows("[[2,0],[3,0],[4,0],[5,0],[6,0],[7,0]]");
        assert_whole();
    }
}

static void an_append_outlives_the_snapshot_that_it_began_on(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        create_kind(kind, NULL, "");
        test_append("[[1,0]]");
        bergy_transaction *appends = test_begin();
        bergy_transaction *deletes = test_begin();
        test_finish(upsert(test_begin(), "[[1,1]]"));
        expire_all();
        for (int i = 0; i < 2; i++) {
            assert_ok(bergy_transaction_append(appends, test_stream_for(appends, "[[2,0]]"), NULL,
                                               &test_error));
        }
        assert_fails(bergy_transaction_delete(appends, test_filter("k = 1"), NULL, &test_error),
                     BERGY_CONFLICT, "has expired");
        assert_fails(bergy_transaction_delete(deletes, test_filter("k = 1"), NULL, &test_error),
                     BERGY_CONFLICT, "has expired");
        test_finish(appends);
        assert_rows("[[1,1],[2,0],[2,0]]");
        assert_int_equal(total("total-records"), 3);
        assert_whole();
    }
}

/* Few values, so that the table is full of equal rows. */
#define KEYS 6
#define VALUES 2

struct tally {
    int counts[KEYS][VALUES];
    uint64_t random;
};

static int draw(struct tally *tally, int count)
{
    return (int)(test_random(&tally->random) % (uint64_t)count);
}

static void append_some(struct tally *tally)
{
    struct bg_buf rows = { 0 };
    for (int i = 1 + draw(tally, 6); i > 0; i--) {
        int k = draw(tally, KEYS);
        int v = draw(tally, VALUES);
        tally->counts[k][v]++;
        bg_buf_printf(&rows, "%s[%d,%d]", rows.len > 0 ? "," : "", k, v);
    }
    test_append(bg_arena_printf(test_arena(), "[%s]", test_text(&rows)));
}

static bergy_transaction *write_some(struct tally *tally, bergy_transaction *transaction)
{
    int k = draw(tally, KEYS);
    int v = draw(tally, VALUES);
    int *counts = tally->counts[k];

    if (draw(tally, 2) == 0) {
        counts[v] = 0;
        return delete_rows(transaction, bg_arena_printf(test_arena(), "k = %d and v = %d", k, v));
    }
    counts[v] = BG_MAX(counts[0] + counts[1], 1);
    counts[!v] = 0;
    if (counts[v] == 1) {
        return upsert(transaction, bg_arena_printf(test_arena(), "[[%d,%d]]", k, v));
    }
    bergy_assignment set = { "v", test_filter(v == 0 ? "k - k" : "k - k + 1") };
    assert_ok(bergy_transaction_update_rows(transaction, &set, 1,
                                            test_filter(bg_arena_printf(test_arena(), "k = %d", k)),
                                            NULL, &test_error));
    return transaction;
}

static void delete_a_key(struct tally *tally)
{
    int k = draw(tally, KEYS);
    bergy_transaction *transaction = test_begin();

    tally->counts[k][0] = tally->counts[k][1] = 0;
    assert_ok(bergy_transaction_row_delta(
        transaction, NULL, test_stream("k int", bg_arena_printf(test_arena(), "[[%d]]", k)),
        &(const char *){ "k" }, 1, NULL, &test_error));
    test_finish(transaction);
}

static bergy_transaction *maintain_some(struct tally *tally, bergy_transaction *transaction)
{
    int choice = draw(tally, 5);
    bergy_compaction_options some = everything;

    some.filter = test_filter(bg_arena_printf(test_arena(), "k = %d", draw(tally, KEYS)));
    return choice == 0   ? rewrite_deletes(transaction)
           : choice == 1 ? rewrite_manifests(transaction)
                         : compact(transaction,
                                   choice == 2 ? &reversed : (choice == 3 ? &some : &everything));
}

static void assert_tally(const struct tally *tally)
{
    struct bg_buf rows = { 0 };
    for (int i = 0; i < KEYS * VALUES; i++) {
        for (int left = tally->counts[i / VALUES][i % VALUES]; left > 0; left--) {
            bg_buf_printf(&rows, "%s[%d,%d]", rows.len > 0 ? "," : "", i / VALUES, i % VALUES);
        }
    }
    assert_rows(bg_arena_printf(test_arena(), "[%s]", test_text(&rows)));
}

static void overtake_a_write(struct tally *tally)
{
    bergy_transaction *stale = write_some(tally, test_begin());

    if (draw(tally, 3) == 0) {
        write_some(tally, stale);
    }
    for (int i = 1 + draw(tally, 2); i > 0; i--) {
        test_finish(maintain_some(tally, test_begin()));
    }
    test_finish(stale);
}

/* It may lose only if nothing is left for it to do. */
static void overtake_maintenance(struct tally *tally, int kind)
{
    bergy_transaction *stale = maintain_some(tally, test_begin());

    for (int i = 1 + draw(tally, 3); i > 0; i--) {
        int choice = draw(tally, 6);
        if (choice == 0) {
            test_finish(maintain_some(tally, test_begin()));
        } else if (choice == 1 && merges_on_read(kind)) {
            delete_a_key(tally);
        } else if (choice == 2) {
            append_some(tally);
        } else {
            test_finish(write_some(tally, test_begin()));
        }
    }
    bergy_status status = bergy_transaction_commit(stale, NULL, &test_error);
    if (status != BERGY_CONFLICT || (strstr(test_error.message, "all the files") == NULL &&
                                     strstr(test_error.message, "the delete files") == NULL)) {
        assert_ok(status);
    }
}

static uint64_t first_seed = 1;
static uint64_t seed_count = 15;

static void random_races_lose_and_revive_no_row(void **state)
{
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        struct tally tally = { .random = seed };
        int kind = (int)(seed % KINDS);
        create_kind(kind, draw(&tally, 2) ? "truncate(3, k)" : NULL,
                    "commit.manifest.min-count-to-merge=4");
        for (int round = 0; round < 12; round++) {
            append_some(&tally);
            if (draw(&tally, 2) == 0) {
                overtake_a_write(&tally);
            } else {
                overtake_maintenance(&tally, kind);
            }
            assert_tally(&tally);
        }
        assert_whole();
        test_close_catalog(state);
    }
}

/* For a longer search, give a first seed and a count. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(a_compaction_takes_in_what_others_have_deleted),
        TABLE_TEST(a_write_follows_its_rows_through_a_compaction),
        TABLE_TEST(a_row_that_both_have_changed_is_still_a_conflict),
        TABLE_TEST(a_delete_does_not_miss_a_row_that_was_updated_meanwhile),
        TABLE_TEST(a_delete_by_place_does_not_guess_among_equal_rows),
        TABLE_TEST(a_row_that_was_never_copied_is_not_deleted_from_the_copy),
        TABLE_TEST(keys_stay_for_a_compaction_that_overtook_their_conversion),
        TABLE_TEST(position_delete_files_do_not_pile_up),
        TABLE_TEST(each_retry_carries_what_has_come_since_the_last),
        TABLE_TEST(a_retry_checks_only_the_commits_since_its_last_try),
        TABLE_TEST(manifests_are_rewritten_beside_commits_that_replace_them),
        TABLE_TEST(an_append_outlives_the_snapshot_that_it_began_on),
        TABLE_TEST(random_races_lose_and_revive_no_row),
    };
    if (argc > 2) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = strtoull(argv[2], NULL, 10);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
