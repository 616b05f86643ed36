/*
 * Each operation meets a failure at its first allocation or call, then at its second, and so on,
 * once and for good. The table must be wholly old or wholly new, and the status must say which.
 */
#include <stdio.h>

#include "support/fragile.h"

#define COLUMNS "id int not null, s string"
#define OLD_ROWS "[[1,\"a\"],[2,\"b\"],[3,\"c\"]]"
#define INPUT "[[2,\"x\"],[4,\"y\"]]"
#define MERGED_ROWS "[[2,\"bx\"],[3,\"C\"],[4,\"y\"]]"
#define PADDING_BYTES 16000 /* Such a row outweighs a small budget, and goes to disk. */

struct operation {
    const char *name;
    bergy_status (*run)(const bergy_table *table, bergy_error *err);
    const char *new_rows;
    int32_t format_version;
    const char *properties;
};

static bergy_runtime runtime = { .struct_size = sizeof runtime, .threads = 1 };
static bergy_catalog *catalog;
static bergy_identifier name;
/* Made before the faults start. */
static struct ArrowArrayStream *input;
static const bergy_expr *filter;
static int64_t snapshot_id; /* To revert, or to pick. */
static bergy_clause *clauses[5];
static const char *records_path;
static bergy_table *overtaken; /* The table before its last commit, or NULL. */
/*
 * For merges and updates, which have thousands of allocations. Their loading and their commit are
 * those of an upsert, so only their own step meets faults, and few of those are persistent.
 */
static bool is_long;
static bool is_thorough; /* Otherwise the two longest merges fail at every fourth allocation. */

static bergy_status change(const bergy_table *table,
                           bergy_status (*step)(bergy_transaction *transaction, bergy_error *err),
                           bergy_error *err)
{
    bergy_transaction_options options = { .struct_size = sizeof options, .runtime = &runtime };
    bergy_transaction *transaction = NULL;
    bergy_table *after = NULL;
    bergy_status rc;

    BG_TRY(bergy_transaction_begin(table, &options, &transaction, err));
    BG_TRY(step(transaction, err));
    if (is_long) {
        test_fragile_disarm();
    }
    BG_TRY(bergy_transaction_commit(transaction, &after, err));
done:
    bergy_table_release(after);
    bergy_transaction_free(transaction);
    return rc;
}

static bergy_status overwrite_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_overwrite(transaction, input, filter, NULL, err);
}

static bergy_status delete_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_delete(transaction, filter, NULL, err);
}

static bergy_status upsert_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_upsert(transaction, input, &(const char *){ "id" }, 1, NULL, err);
}

static const char *const latest_by = "s";
static const bergy_merge statement = { sizeof statement, &(bergy_assignment){ .column = "id" }, 1,
                                       .clauses = (const bergy_clause *const *)clauses,
                                       .clause_count = BG_COUNT(clauses) };

static bergy_status merge_rows(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                               bergy_error *err)
{
    const bergy_change_options options = { sizeof options, .latest_by = &latest_by,
                                           .latest_by_count = 1 };
    return bergy_transaction_merge(transaction, rows, &statement, &options, err);
}

static bergy_status merge_step(bergy_transaction *transaction, bergy_error *err)
{
    return merge_rows(transaction, input, err);
}

static bergy_status merge_file_step(bergy_transaction *transaction, bergy_error *err)
{
    const bergy_files_read_options options = {
        sizeof options,      .schema = bergy_table_schema(bergy_transaction_table(transaction)),
        .runtime = &runtime, .mark_missing = 1,
        .merge = &statement, .latest_by = &latest_by,
        .latest_by_count = 1
    };
    struct ArrowArrayStream rows = { 0 };
    bergy_status rc = bergy_files_read(&records_path, 1, &options, &rows, err);
    return rc == BERGY_OK ? merge_rows(transaction, &rows, err) : rc;
}

static bergy_status update_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_update_rows(transaction, clauses[4]->assignments, 1, filter, NULL,
                                         err);
}

static bergy_status revert_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_revert(transaction, snapshot_id, NULL, err);
}

static bergy_status pick_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_cherry_pick(transaction, snapshot_id, NULL, err);
}

static bergy_status revert(const bergy_table *table, bergy_error *err)
{
    return change(table, revert_step, err);
}

static bergy_status cherry_pick(const bergy_table *table, bergy_error *err)
{
    return change(table, pick_step, err);
}

static bergy_status retype_step(bergy_transaction *transaction, bergy_error *err)
{
    bergy_expr *value = NULL;
    bergy_status rc;

    BG_TRY(bergy_expr_parse_value("id * 10", &value, err));
    BG_TRY(bergy_transaction_rewrite_column(transaction, "id", "string", value, NULL, err));
done:
    bergy_expr_release(value);
    return rc;
}

static bergy_status retype(const bergy_table *table, bergy_error *err)
{
    return change(table, retype_step, err);
}

static bergy_status append(const bergy_table *table, bergy_error *err)
{
    return bergy_table_append(table, input, NULL, &runtime, NULL, err);
}

static bergy_status append_once(const bergy_table *table, bergy_error *err)
{
    bergy_change_options options = { sizeof options, .once = "load" };
    return bergy_table_append(table, input, &options, &runtime, NULL, err);
}

static bergy_status overwrite(const bergy_table *table, bergy_error *err)
{
    return change(table, overwrite_step, err);
}

static bergy_status delete_rows(const bergy_table *table, bergy_error *err)
{
    return change(table, delete_step, err);
}

static bergy_status upsert(const bergy_table *table, bergy_error *err)
{
    return change(table, upsert_step, err);
}

static bergy_status merge(const bergy_table *table, bergy_error *err)
{
    return change(table, merge_step, err);
}

static bergy_status merge_spilling(const bergy_table *table, bergy_error *err)
{
    runtime.memory_budget_bytes = BG_KIB;
    bergy_status rc = change(table, merge_step, err);
    runtime.memory_budget_bytes = 0;
    return rc;
}

static bergy_status merge_file(const bergy_table *table, bergy_error *err)
{
    return change(table, merge_file_step, err);
}

static bergy_status update(const bergy_table *table, bergy_error *err)
{
    return change(table, update_step, err);
}

static bergy_status compact(const bergy_table *table, bergy_error *err)
{
    bergy_compaction_options options = { sizeof options, .rewrite_all = 1, .runtime = &runtime };
    bergy_compaction *plan = NULL;
    bergy_status rc;

    BG_TRY(bergy_compaction_plan(table, &options, &plan, err));
    BG_TRY(bergy_compaction_run(plan, NULL, NULL, err));
done:
    bergy_compaction_free(plan);
    return rc;
}

static bergy_status expire(const bergy_table *table, bergy_error *err)
{
    bergy_expiry_options policy = { sizeof policy, .older_than_ms = INT64_MAX };
    bergy_cleanup_options options = { sizeof options, .runtime = &runtime };
    return bergy_table_expire_snapshots(table, &policy, &options, NULL, err);
}

static bergy_status maintenance_steps(bergy_transaction *transaction, bergy_error *err)
{
    bergy_compaction_options options = { sizeof options, .rewrite_all = 1 };
    bergy_expiry_options policy = { sizeof policy, .older_than_ms = INT64_MAX, .keep_files = 1 };
    bergy_status rc = bergy_transaction_compact(transaction, &options, NULL, err);
    return rc == BERGY_OK ? bergy_transaction_expire_snapshots(transaction, &policy, NULL, err)
                          : rc;
}

static bergy_status maintain(const bergy_table *table, bergy_error *err)
{
    return change(table, maintenance_steps, err);
}

static bergy_status manifests_step(bergy_transaction *transaction, bergy_error *err)
{
    return bergy_transaction_rewrite_manifests(transaction, NULL, NULL, err);
}

static bergy_status rewrite_manifests(const bergy_table *table, bergy_error *err)
{
    return change(table, manifests_step, err);
}

static bergy_status scan(const bergy_table *table, bergy_error *err)
{
    bergy_scan_options options = { sizeof options, .filter = filter, .runtime = &runtime };
    struct ArrowArrayStream rows = { 0 };
    struct ArrowArray batch;
    int64_t count = 0;
    bergy_status rc = bergy_table_scan(table, &options, &rows, err);

    while (rc == BERGY_OK && (rc = bergy_stream_next(&rows, &batch, err)) == BERGY_OK &&
           batch.release != NULL) {
        count += batch.length;
        batch.release(&batch);
    }
    if (rows.release != NULL) {
        rows.release(&rows);
    }
    assert_true(rc != BERGY_OK || count == 1);
    return rc;
}

static bergy_table *load(void)
{
    bergy_table *table = NULL;
    assert_ok(bergy_catalog_load_table(catalog, name, &table, &test_error));
    return table;
}

static int64_t upsert_on(bergy_transaction *transaction, const char *branch, const char *rows)
{
    bergy_change_report report = BERGY_INIT(bergy_change_report);
    bergy_change_options options = { sizeof options, .branch = branch, .report = &report };
    assert_ok(bergy_transaction_upsert(transaction, test_stream(COLUMNS, rows),
                                       &(const char *){ "id" }, 1, &options, &test_error));
    return report.snapshot_id;
}

/* Adds the upsert to revert or pick, and after it changes to another row and a compaction. */
static void add_history(bergy_transaction *transaction, bool is_for_revert)
{
    bergy_compaction_options options = { sizeof options, .rewrite_all = 1 };

    if (is_for_revert) {
        upsert_on(transaction, NULL, "[[1,\"y\"],[2,\"x\"]]");
        snapshot_id = upsert_on(transaction, NULL, "[[2,\"b\"]]");
        upsert_on(transaction, NULL, "[[1,\"a\"]]");
    } else {
        snapshot_id = upsert_on(transaction, "audit", INPUT);
    }
    assert_ok(bergy_transaction_compact(transaction, &options, NULL, &test_error));
}

/* An upsert is overtaken by a compaction, and maintenance by the delete. */
static void overtake(const struct operation *operation)
{
    bergy_compaction_options all = { sizeof all, .rewrite_all = 1 };
    bergy_transaction *transaction = NULL;

    overtaken = load();
    assert_ok(bergy_transaction_begin(overtaken, NULL, &transaction, &test_error));
    assert_ok(
        operation->run == upsert
            ? bergy_transaction_compact(transaction, &all, NULL, &test_error)
            : bergy_transaction_delete(transaction, test_filter("id = 0"), NULL, &test_error));
    assert_ok(bergy_transaction_commit(transaction, NULL, &test_error));
    bergy_transaction_free(transaction);
}

/* Three snapshots: a file that has lost a row, and another. */
static void make_table(const struct operation *operation)
{
    bergy_table_definition definition =
        test_define((struct test_definition){ COLUMNS, .properties = operation->properties,
                                              .format_version = operation->format_version });
    bool is_overtaken = strstr(operation->name, "overtaken") != NULL;
    bergy_transaction *transaction = NULL;

    catalog = test_fragile_open();
    name = test_name("db.t");
    filter = test_filter("id = 2");
    assert_ok(
        bergy_transaction_create(catalog, name, &definition, NULL, &transaction, &test_error));
    assert_ok(bergy_transaction_append(
        transaction, test_stream(COLUMNS, "[[0,null],[1,\"a\"],[2,\"b\"]]"), NULL, &test_error));
    if (!is_overtaken || operation->run == upsert) {
        assert_ok(bergy_transaction_delete(transaction, test_filter("id = 0"), NULL, &test_error));
    }
    assert_ok(bergy_transaction_append(transaction, test_stream(COLUMNS, "[[3,\"c\"]]"), NULL,
                                       &test_error));
    if (operation->run == revert || operation->run == cherry_pick) {
        add_history(transaction, operation->run == revert);
    }
    if (operation->run == retype) {
        upsert_on(transaction, "audit", INPUT);
    }
    assert_ok(bergy_transaction_commit(transaction, NULL, &test_error));
    bergy_transaction_free(transaction);
    if (is_overtaken) {
        overtake(operation);
    }
    test_fragile_save();
}

static void check_table(const char *rows)
{
    bergy_verify_options options = { sizeof options, .runtime = &runtime };
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    bergy_table *table = load();

    assert_string_equal(test_scan_with(table, (bergy_scan_options){ sizeof(bergy_scan_options),
                                                                    .runtime = &runtime }),
                        rows);
    assert_ok(bergy_table_verify(table, &options, &report, &test_error));
    assert_int_equal(report.faults, 0);
    bergy_table_release(table);
}

static bool tells_the_truth(const struct operation *operation, enum test_fault fault,
                            bergy_status status)
{
    bool has_moved = test_fragile_has_moved();

    if (status == BERGY_OK) {
        return has_moved == (operation->run != scan);
    }
    /* An expiry deletes files after its commit, and reports a failure to. */
    return status == BERGY_COMMIT_UNKNOWN ||
           (status == (fault == TEST_NO_MEMORY ? BERGY_NO_MEMORY : BERGY_IO) &&
            (!has_moved || operation->run == expire));
}

/* Whatever became of the first run, a second with the same key leaves the rows there once. */
static void check_repeat(const struct operation *operation)
{
    bergy_table *table = load();

    input = test_stream(COLUMNS, INPUT);
    assert_ok(operation->run(table, &test_error));
    bergy_table_release(table);
    check_table(operation->new_rows);
}

/* For a merge, `op` says what to do with each row, and its length may make the rows heavy. */
static struct ArrowArrayStream *input_for(const struct operation *operation)
{
    static const char *rows[2];
    bool spills = operation->run == merge_spilling;
    int width = spills ? PADDING_BYTES : 1;

    if (operation->run != merge && !spills) {
        return test_stream(COLUMNS, INPUT);
    }
    if (rows[spills] == NULL) {
        rows[spills] = bg_arena_printf(
            test_arena(),
            "[[2,\"x\",\"%-*s\"],[4,\"y\",\"%-*s\"],[2,\"w\",\"%-*s\"],[1,null,\"%-*s\"]]", width,
            "U", width, "U", width, "D", width, "D");
    }
    return test_stream(COLUMNS ", op string", rows[spills]);
}

/* Returns whether the operation met the fault. */
static bool attempt(const struct operation *operation, enum test_fault fault, long count,
                    bool persists)
{
    bergy_table *table = NULL;
    bergy_error err = { 0 };

    input = input_for(operation);
    table = is_long ? load() : NULL;
    test_fragile_arm(fault, count, persists);
    bergy_status status =
        is_long ? BERGY_OK : bergy_catalog_load_table(catalog, name, &table, &err);
    status =
        status == BERGY_OK ? operation->run(overtaken != NULL ? overtaken : table, &err) : status;
    bergy_table_release(table);
    bool was_met = test_fragile_disarm();
    if (input->release != NULL) {
        input->release(input);
    }
    long strays = test_fragile_has_moved() ? 0 : test_fragile_files_added();
    bool is_told =
        status == BERGY_OK || (was_met && err.status == status && err.message[0] != '\0');
    if (!tells_the_truth(operation, fault, status) || !is_told || strays < 0 ||
        (strays > 0 && !persists)) {
        fail_msg("fault %d after %ld, persistent %d: status %d \"%s\", moved %d, %ld files left",
                 fault, count, persists, status, err.message, test_fragile_has_moved(), strays);
    }
    /* Files never change, so with the same pointer and the same files it is the same table. */
    if (test_fragile_has_moved() || strays > 0) {
        check_table(test_fragile_has_moved() ? operation->new_rows : OLD_ROWS);
        if (operation->run == append_once) {
            assert_true(status != BERGY_COMMIT_UNKNOWN || strstr(err.message, "same key") != NULL);
            check_repeat(operation);
        }
        test_fragile_restore();
    }
    return was_met;
}

static long allocation_stride(const struct operation *operation, bool persists)
{
    bool is_sampled =
        !is_thorough && (operation->run == merge_spilling || operation->run == merge_file);
    return (is_long || overtaken != NULL) && persists ? 16 : is_sampled ? 4 : 1;
}

static void survives(void **state)
{
    const struct operation *operation = *state;
    long total = 0;

    is_long = strncmp(operation->name, "merge", strlen("merge")) == 0 || operation->run == update;
    make_table(operation);
    for (enum test_fault fault = TEST_NO_MEMORY;
         fault <= (is_long ? TEST_CALL_FAILS : TEST_REPLY_LOST); fault++) {
        for (int persists = 0; persists < 2; persists++) {
            long stride = fault == TEST_NO_MEMORY ? allocation_stride(operation, persists) : 1;
            long count = 0;
            while (attempt(operation, fault, count * stride, persists)) {
                count++;
            }
            assert_true(count >= 10);
            check_table(OLD_ROWS);
            total += count;
        }
    }
    print_message("met %ld faults\n", total);
    bergy_table_release(overtaken);
    overtaken = NULL;
    bergy_catalog_release(catalog);
}

static int prepare_merges(void **state)
{
    static const char *const texts[BG_COUNT(clauses)] = {
        "matched and starts_with(op, 'D') then delete",
        "matched and op like 'U%' then update set s = t.s || s.s",
        "matched then update set *",
        "not matched then insert *",
        "not matched by source and id > 2 then update set s = upper(s)",
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(clauses); i++) {
        assert_ok(bergy_clause_parse(texts[i], &clauses[i], &test_error));
    }
    records_path = bg_arena_printf(test_arena(), "%s/changes.jsonl", test_folder());
    FILE *file = fopen(records_path, "w");
    assert_non_null(file);
    (void)fputs("{\"id\":1}\n{\"id\":2,\"s\":\"x\"}\n{\"id\":3,\"op\":\"D\"}\n{\"id\":4}\n", file);
    return fclose(file);
}

static int free_clauses(void **state)
{
    (void)state;
    for (size_t i = 0; i < BG_COUNT(clauses); i++) {
        bergy_clause_free(clauses[i]);
    }
    return 0;
}

/*
 * An argument is a pattern for the names of the operations to try, thoroughly. Or `--even` and
 * `--odd` each take every second operation, so that two cores can share the work.
 */
int main(int argc, char **argv)
{
    const char *on_read = "write.delete.mode=merge-on-read write.merge.mode=merge-on-read "
                          "write.update.mode=merge-on-read";
    struct operation operations[] = {
        { "append", append, "[[1,\"a\"],[2,\"b\"],[2,\"x\"],[3,\"c\"],[4,\"y\"]]", 1, NULL },
        { "append once", append_once, "[[1,\"a\"],[2,\"b\"],[2,\"x\"],[3,\"c\"],[4,\"y\"]]", 2,
          NULL },
        { "overwrite", overwrite, "[[1,\"a\"],[2,\"x\"],[3,\"c\"],[4,\"y\"]]", 2, NULL },
        { "delete", delete_rows, "[[1,\"a\"],[3,\"c\"]]", 3, on_read },
        { "upsert", upsert, "[[1,\"a\"],[2,\"x\"],[3,\"c\"],[4,\"y\"]]", 2, on_read },
        { "merge", merge, MERGED_ROWS, 3, NULL },
        { "merge, spilling", merge_spilling, MERGED_ROWS, 3, on_read },
        { "merge a file", merge_file, "[[1,\"a\"],[2,\"x\"],[4,null]]", 2, on_read },
        { "update", update, "[[1,\"a\"],[2,\"B\"],[3,\"c\"]]", 1, NULL },
        { "revert", revert, "[[1,\"a\"],[2,\"x\"],[3,\"c\"]]", 3, on_read },
        { "cherry-pick", cherry_pick, "[[1,\"a\"],[2,\"x\"],[3,\"c\"],[4,\"y\"]]", 2, NULL },
        { "rewrite a column", retype, "[[\"10\",\"a\"],[\"20\",\"b\"],[\"30\",\"c\"]]", 3,
          on_read },
        { "compact", compact, OLD_ROWS, 3, on_read },
        { "expire", expire, OLD_ROWS, 2, NULL },
        { "maintain in steps", maintain, OLD_ROWS, 2, on_read },
        { "upsert, overtaken", upsert, "[[1,\"a\"],[2,\"x\"],[3,\"c\"],[4,\"y\"]]", 2, NULL },
        { "compact, overtaken", compact, OLD_ROWS, 3, on_read },
        { "rewrite manifests, overtaken", rewrite_manifests, OLD_ROWS, 2, NULL },
        { "scan", scan, OLD_ROWS, 2, on_read },
    };
    struct CMUnitTest tests[BG_COUNT(operations)] = { 0 }; /* cmocka passes over zeroed ones. */
    bool is_odd = argc > 1 && strcmp(argv[1], "--odd") == 0;
    bool is_half = is_odd || (argc > 1 && strcmp(argv[1], "--even") == 0);

    for (size_t i = is_odd; i < BG_COUNT(operations); i += is_half ? 2 : 1) {
        tests[i] = (struct CMUnitTest){ operations[i].name, survives, NULL, test_close_catalog,
                                        &operations[i] };
    }
    if (argc > 1 && !is_half) {
        cmocka_set_test_filter(argv[1]);
        is_thorough = true;
    }
    return cmocka_run_group_tests(tests, prepare_merges, free_clauses);
}
