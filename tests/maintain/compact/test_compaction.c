/* Rewriting data files, delete files and manifests, alone and against other writers. */
#include "format/puffin.h"
#include "maintain/tending.h"
#include "table/rows/edit.h"

#define assert_ids(expected) assert_string_equal(test_scan("id", NULL), expected)

static void rewrite_deletes(void)
{
    assert_ok(bergy_table_rewrite_deletes(test_latest(), NULL, &rewritten, NULL, &test_error));
}

static void rows_are_read_through_every_kind_of_delete(void **state)
{
    (void)state;
    for (int32_t version = 2; version <= 3; version++) {
        create(MERGE_ON_READ, version);
        test_append("[[1],[2],[3],[4]]");
        test_append("[[5],[6]]");
        test_delete("id = 1");
        test_delete("id = 2");
        delete_keys("[[5]]");
        assert_ok(run(plan_all(NULL, 0)));
        assert_ids("[[3],[4],[6]]");
        assert_int_equal(total("total-records"), 3);
        assert_int_equal(total("total-data-files"), 1);
        assert_int_equal(total("total-delete-files"), 0);
        assert_int_equal(rewritten.delete_files_removed, version == 2 ? 3 : 2);
    }
}

static void a_filter_chooses_whole_files(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1],[2]]");
    test_append("[[8],[9]]");
    assert_ok(run(plan_all("id = 1", 0)));
    assert_int_equal(rewritten.files_before, 1);
    assert_ids("[[1],[2],[8],[9]]");
}

static void a_delete_file_stays_while_it_covers_any_data_file(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1],[2]]");
    test_append("[[8],[9]]");
    delete_keys("[[1],[8]]");
    assert_ok(run(plan_all("id < 5", 0)));
    assert_int_equal(total("total-delete-files"), 1);
    assert_ids("[[2],[9]]");
    assert_ok(run(plan_all("id > 5", 0)));
    assert_int_equal(total("total-delete-files"), 0);
    assert_ids("[[2],[9]]");
}

static void losing_all_the_files_is_a_conflict(void **state)
{
    (void)state;
    for (int32_t version = 1; version <= 3; version++) {
        create("", version);
        test_append("[[1],[2]]");
        bergy_compaction *plan = plan_all(NULL, 0);
        test_delete("id = 1");
        size_t files = test_count_files("");
        assert_fails(run(plan), BERGY_CONFLICT, "another commit");
        assert_ids("[[2]]");
        assert_int_equal(test_count_files(""), files);
    }
}

static void a_vector_that_was_replaced_meanwhile_is_no_conflict(void **state)
{
    (void)state;
    for (int compacts = 0; compacts < 2; compacts++) {
        create(MERGE_ON_READ, 3);
        test_append("[[1],[2],[3]]");
        bergy_transaction *stale = test_begin();
        bergy_compaction_options all = { sizeof all, .rewrite_all = true };
        assert_ok(compacts
                      ? bergy_transaction_compact(stale, &all, NULL, &test_error)
                      : bergy_transaction_delete(stale, test_filter("true"), NULL, &test_error));
        test_delete("id = 1");
        test_delete("id = 2");
        test_finish(stale);
        assert_ids(compacts ? "[[3]]" : "[]");
        assert_int_equal(total("total-delete-files"), compacts);
    }
}

static void new_keys_and_rows_are_no_conflict(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1],[2]]");
    bergy_compaction *plan = plan_all(NULL, 0);
    delete_keys("[[1]]");
    test_append("[[3]]");
    assert_ok(run(plan));
    assert_ids("[[2],[3]]");
}

static void keys_of_a_partition_conflict_with_rows_that_leave_it(void **state)
{
    (void)state;
    test_create((struct test_definition){ "id int", "truncate(10, id)", NULL, NULL, 2 });
    test_append("[[1],[2]]");
    bergy_transaction *late = test_begin();
    assert_ok(bergy_transaction_row_delta(late, NULL, test_stream("id int", "[[1]]"),
                                          &(const char *){ "id" }, 1, NULL, &test_error));
    update("[{\"action\":\"add-spec\",\"spec\":{\"spec-id\":1,\"fields\":[]}},"
           "{\"action\":\"set-default-spec\",\"spec-id\":-1}]");
    bergy_compaction *plan = plan_all(NULL, 0);
    /* We refuse to commit such keys after a change of spec, but other writers do not. */
    update("[{\"action\":\"set-default-spec\",\"spec-id\":0}]");
    test_finish(late);
    assert_fails(run(plan), BERGY_CONFLICT, "between partitions");
    assert_ids("[[2]]");
}

static void partial_progress_loses_only_what_conflicts(void **state)
{
    (void)state;
    test_create((struct test_definition){ "id int", "truncate(10, id)", NULL, MERGE_ON_READ, 3 });
    test_append("[[1],[2],[11],[12],[21],[22]]");
    test_append("[[3],[13],[23]]");
    const char *lineage =
        test_scan("id,_row_id,_last_updated_sequence_number", "id < 10 or id > 19");
    bergy_compaction *plan = plan_all(NULL, 10);
    test_delete("id >= 10 and id <= 19");
    assert_ok(run(plan));
    assert_int_equal(rewritten.commits, 2);
    assert_int_equal(rewritten.groups_failed, 1);
    assert_int_equal(total("total-data-files"), 2);
    assert_int_equal(test_count_files(".parquet"), 8);
    assert_string_equal(test_scan("id,_row_id,_last_updated_sequence_number", NULL), lineage);
}

static void a_result_is_committed_once_and_to_its_own_plan(void **state)
{
    char *group = NULL;
    char *result = NULL;
    (void)state;

    create("", 2);
    test_append("[[1]]");
    bergy_compaction *plan = plan_all(NULL, 0);
    bergy_compaction *other = plan_all(NULL, 0);
    assert_ok(bergy_compaction_export(plan, 0, &group, &test_error));
    assert_ok(
        bergy_compaction_rewrite(group, bergy_table_io(test_latest()), NULL, &result, &test_error));
    const char *twice[] = { result, result };
    assert_fails(bergy_compaction_commit(other, twice, 1, NULL, NULL, &test_error), BERGY_INVALID,
                 "another");
    assert_fails(bergy_compaction_commit(plan, twice, 2, NULL, NULL, &test_error), BERGY_INVALID,
                 "two");
    assert_ok(bergy_compaction_commit(plan, twice, 1, NULL, NULL, &test_error));
    assert_fails(bergy_compaction_commit(plan, twice, 1, NULL, NULL, &test_error), BERGY_CONFLICT,
                 NULL);
    assert_ids("[[1]]");
    bergy_free(group);
    bergy_free(result);
    bergy_compaction_free(plan);
    bergy_compaction_free(other);
}

static void deletes_become_one_set_of_positions_for_each_file(void **state)
{
    (void)state;
    for (int32_t version = 2; version <= 3; version++) {
        create(MERGE_ON_READ, 2);
        test_append("[[1],[2],[3],[4],[5]]");
        test_append("[[6]]");
        test_delete("id = 1");
        test_delete("id = 2");
        delete_keys("[[3],[5],[7]]");
        update(version == 3 ? "[{\"action\":\"upgrade-format-version\",\"format-version\":3}]"
                            : "[]");
        rewrite_deletes();
        assert_int_equal(rewritten.files_before, 3);
        assert_int_equal(total("total-delete-files"), 1);
        assert_int_equal(total("total-position-deletes"), 4);
        assert_int_equal(total("added-dvs"), version == 3);
        assert_ids("[[4],[6]]");
        rewrite_deletes();
        assert_int_equal(rewritten.commits, 0);
    }
}

static void keys_that_become_positions_are_carried_over(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1],[2]]");
    bergy_compaction *plan = plan_all(NULL, 0);
    delete_keys("[[1]]");
    rewrite_deletes();
    assert_ok(run(plan));
    assert_ids("[[2]]");
}

/* Deletes the first row of every data file, by vectors in one Puffin file as other writers do. */
static void delete_by_shared_vectors(void)
{
    bergy_transaction *transaction = test_begin();
    const char *path =
        bg_arena_printf(test_arena(), "%s/data/shared.puffin", bergy_table_location(test_latest()));
    struct bg_data_file *files = BG_ARENA_ARRAY(test_arena(), struct bg_data_file, 2);
    struct bg_puffin_writer *writer = NULL;
    struct bg_roaring first = { 0 };
    struct bg_plan *plan = NULL;
    struct bg_edit edit;

    assert_ok(bg_edit_begin(&edit, transaction, NULL, &test_error));
    assert_ok(bg_edit_plan(&edit, &bg_filter_true, &plan, &test_error));
    assert_ok(bg_roaring_add(&first, 0, &test_error));
    assert_ok(bg_puffin_writer_new(edit.io, path, &writer, &test_error));
    for (size_t i = 0; i < 2; i++) {
        struct bg_blob_range range;
        files[i] = BG_DATA_FILE_INIT;
        files[i].content = BG_CONTENT_POSITION_DELETES;
        files[i].format = BG_FORMAT_PUFFIN;
        files[i].path = path;
        files[i].partition_type = edit.metadata->partition_type;
        files[i].referenced_data_file = bg_arena_strdup(test_arena(), plan->tasks[i].file->path);
        assert_ok(bg_puffin_write_deletion_vector(writer, files[i].referenced_data_file, &first,
                                                  &range, &test_error));
        files[i].content_offset = range.offset;
        files[i].content_size_bytes = range.size_bytes;
        files[i].metrics.record_count = 1;
    }
    assert_ok(bg_puffin_writer_finish(writer, false, &files[0].metrics.size_bytes, &test_error));
    files[1].metrics.size_bytes = files[0].metrics.size_bytes;
    assert_ok(bg_edit_end(&edit, bg_edit_adopt(&edit, files, 2, &test_error), &test_error));
    test_finish(transaction);
    bg_puffin_writer_free(writer);
    bg_roaring_dispose(&first);
    bg_plan_release(plan);
}

static void a_shared_puffin_file_stays_until_its_last_vector_goes(void **state)
{
    static const char *const filters[] = { "id < 5", "id > 5" };
    bergy_expiry_options everything = { sizeof everything, .older_than_ms = INT64_MAX };
    (void)state;

    create("", 3);
    test_append("[[1],[2]]");
    test_append("[[8],[9]]");
    delete_by_shared_vectors();
    for (size_t i = 0; i < BG_COUNT(filters); i++) {
        assert_ok(run(plan_all(filters[i], 0)));
        assert_ok(
            bergy_table_expire_snapshots(test_latest(), &everything, NULL, NULL, &test_error));
        assert_int_equal(total("total-delete-files"), 1 - i);
        assert_int_equal(test_count_files("shared.puffin"), 1 - i);
        assert_ids("[[2],[9]]");
    }
}

static bergy_status append_first(bergy_error *err)
{
    test_append("[[9]]");
    return test_swap(err);
}

static bergy_status delete_first(bergy_error *err)
{
    test_delete("id = 1");
    return test_swap(err);
}

static void manifests_are_rewritten_around_other_commits(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        create("commit.retry.min-wait-ms=1", 3);
        test_append("[[1]]");
        test_append("[[2]]");
        test_append("[[3]]");
        test_next_swap = i == 0 ? append_first : delete_first;
        assert_ok(
            bergy_table_rewrite_manifests(test_latest(), NULL, &rewritten, NULL, &test_error));
        assert_int_equal(rewritten.files_after, 1);
        assert_string_equal(test_scan("id,_row_id", NULL),
                            i == 0 ? "[[1,0],[2,1],[3,2],[9,3]]" : "[[2,1],[3,2]]");
        assert_int_equal(test_count_files("-m0.avro"), 5);
    }
}

/* The 64 points of a cube of side 4, in the order of the curve. */
static void order_cube(bergy_strategy strategy, int points[64])
{
    bergy_compaction_options options = { sizeof options, strategy, "x, y, z", .rewrite_all = true };
    bergy_compaction *plan = NULL;
    struct bg_buf rows = { 0 };

    test_create((struct test_definition){ .columns = "x int, y long, z string" });
    for (int i = 0; i < 64; i++) {
        bg_buf_printf(&rows, "%c[%d,%d,\"common prefix %d\"]", i == 0 ? '[' : ',', i / 16 - 2,
                      1 << (i / 4 % 4 * 9), i % 4);
    }
    bg_buf_append_text(&rows, "]");
    test_append(test_text(&rows));
    assert_ok(bergy_compaction_plan(test_latest(), &options, &plan, &test_error));
    assert_ok(run(plan));
    for (int i = 0; i < 64; i++) {
        const char *filter =
            bg_arena_printf(test_arena(), "x = %d AND y = %d AND z = 'common prefix %d'",
                            i / 16 - 2, 1 << (i / 4 % 4 * 9), i % 4);
        points[strtol(test_scan("_pos", filter) + 2, NULL, 10)] = i;
    }
}

static void curves_weigh_columns_alike_whatever_their_values(void **state)
{
    int points[64] = { 0 };
    (void)state;

    order_cube(BERGY_STRATEGY_Z_ORDER, points);
    for (int i = 0; i < 64; i++) {
        int x = (i >> 4 & 2) | (i >> 2 & 1);
        int y = (i >> 3 & 2) | (i >> 1 & 1);
        assert_int_equal(points[i], x * 16 + y * 4 + ((i >> 2 & 2) | (i & 1)));
    }
    order_cube(BERGY_STRATEGY_HILBERT, points);
    for (int i = 1; i < 64; i++) {
        int a = points[i - 1];
        int b = points[i];
        assert_int_equal(abs(a / 16 - b / 16) + abs(a / 4 % 4 - b / 4 % 4) + abs(a % 4 - b % 4), 1);
    }
}

static bergy_status lose_the_reply(bergy_error *err)
{
    assert_ok(test_swap(err));
    return bg_fail(err, BERGY_COMMIT_UNKNOWN, "the reply was lost");
}

static void a_lost_reply_loses_no_file(void **state)
{
    (void)state;
    create("", 2);
    test_append("[[1]]");
    test_next_swap = lose_the_reply;
    assert_ok(run(plan_all(NULL, 0)));
    assert_ids("[[1]]");
}

static const bergy_runtime one_thread = { sizeof one_thread, .threads = 1 };

static bergy_status compact_along_a_curve(void *table)
{
    bergy_compaction_options options = { sizeof options, BERGY_STRATEGY_HILBERT,
                                         "id, truncate(2, id)", .rewrite_all = true,
                                         .runtime = &one_thread };
    bergy_compaction *plan = NULL;
    bergy_table *latest = NULL;
    /* A fault that comes after the commit, in keeping the record, leaves a compacted table. */
    bergy_status status = bergy_table_refresh(table, &latest, &test_error);

    status =
        status == BERGY_OK ? bergy_compaction_plan(latest, &options, &plan, &test_error) : status;
    bergy_table_release(latest);
    return status == BERGY_OK ? run(plan) : status;
}

static bergy_status rewrite_both(void *table)
{
    bergy_rewrite_options options = { sizeof options, .runtime = &one_thread };
    bergy_status status = bergy_table_rewrite_deletes(table, &options, NULL, NULL, &test_error);
    return status == BERGY_OK
               ? bergy_table_rewrite_manifests(table, &options, NULL, NULL, &test_error)
               : status;
}

static void no_row_is_lost_when_memory_runs_out(void **state)
{
    (void)state;
    create(MERGE_ON_READ, 3);
    test_append("[[1],[2]]");
    test_append("[[3]]");
    delete_keys("[[1]]");
    test_each_allocation_fault(rewrite_both, (void *)test_latest());
    assert_int_equal(total("total-equality-deletes"), 0);
    test_each_allocation_fault(compact_along_a_curve, (void *)test_latest());
    assert_int_equal(total("total-data-files"), 1);
    assert_ids("[[2],[3]]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TABLE_TEST(rows_are_read_through_every_kind_of_delete),
        TABLE_TEST(a_filter_chooses_whole_files),
        TABLE_TEST(a_delete_file_stays_while_it_covers_any_data_file),
        TABLE_TEST(losing_all_the_files_is_a_conflict),
        TABLE_TEST(a_vector_that_was_replaced_meanwhile_is_no_conflict),
        TABLE_TEST(new_keys_and_rows_are_no_conflict),
        TABLE_TEST(keys_of_a_partition_conflict_with_rows_that_leave_it),
        TABLE_TEST(partial_progress_loses_only_what_conflicts),
        TABLE_TEST(a_result_is_committed_once_and_to_its_own_plan),
        TABLE_TEST(deletes_become_one_set_of_positions_for_each_file),
        TABLE_TEST(keys_that_become_positions_are_carried_over),
        TABLE_TEST(a_shared_puffin_file_stays_until_its_last_vector_goes),
        TABLE_TEST(manifests_are_rewritten_around_other_commits),
        TABLE_TEST(curves_weigh_columns_alike_whatever_their_values),
        TABLE_TEST(a_lost_reply_loses_no_file),
        TABLE_TEST(no_row_is_lost_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
