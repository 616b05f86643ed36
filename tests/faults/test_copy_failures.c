/*
 * A copy, an update of one and a relocation each meet a failure at their first allocation or call,
 * then at their second, and so on. The table is as before or whole, and a second try succeeds.
 */
#include "io/io.h"
#include "io/location.h"
#include "support/fragile.h"

#define COLUMNS "id int not null, s string"
#define OLD_ROWS "[[1,\"a\"],[2,\"b\"]]"
#define NEW_ROWS "[[1,\"a\"],[3,\"c\"]]"
#define MOVED "fragile:/lake/moved"

enum task {
    COPY,
    COPY_BY_TASKS,
    UPDATE,
    RELOCATE
};

struct scenario {
    const char *name;
    enum task task;
    int32_t format_version;
};

static const bergy_runtime runtime = { .struct_size = sizeof runtime, .threads = 1 };
static bergy_catalog *home, *fragile;
static bergy_table *source;
static bergy_identifier name;

static void commit(bergy_transaction *transaction, const char *rows, const char *deleted)
{
    assert_ok(bergy_transaction_append(transaction, test_stream(COLUMNS, rows), NULL, &test_error));
    assert_ok(bergy_transaction_delete(transaction, test_filter(deleted), NULL, &test_error));
    bergy_table_release(source);
    assert_ok(bergy_transaction_commit(transaction, &source, &test_error));
    bergy_transaction_free(transaction);
}

static void make_source(int32_t format_version)
{
    bergy_catalog_options options = { sizeof options, .properties = test_properties("type=memory"),
                                      .ignore_configuration = 1 };
    bergy_table_definition definition = test_define(
        (struct test_definition){ COLUMNS, .properties = "write.delete.mode=merge-on-read",
                                  .format_version = format_version });
    bergy_transaction *transaction = NULL;

    assert_ok(bergy_catalog_open(&options, &home, &test_error));
    assert_ok(bergy_catalog_create_namespace(home, test_name("db"), (bergy_properties){ 0 },
                                             &test_error));
    assert_ok(bergy_transaction_create(home, name, &definition, NULL, &transaction, &test_error));
    source = NULL;
    commit(transaction, "[[0,null],[1,\"a\"],[2,\"b\"]]", "id = 0");
}

static const char *moved(const char *location)
{
    return bg_arena_printf(test_arena(), MOVED "%s",
                           bg_location_under(location, bergy_table_location(source)));
}

static bergy_status carry_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct bg_buf bytes = { 0 };

    (void)context;
    assert_ok(bg_io_read_all(bergy_catalog_io(home), file->location, BG_MIB, &bytes, err));
    assert_ok(bg_io_write_all(bergy_catalog_io(fragile), moved(file->location), bg_buf_view(&bytes),
                              err));
    bg_buf_dispose(&bytes);
    return BERGY_OK;
}

static bergy_status run_tasks(void *context, const char *const *tasks, size_t count,
                              bergy_io *target, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    (void)context;
    for (size_t i = 0; i < count && rc == BERGY_OK; i++) {
        rc = bergy_copy_task_run(tasks[i], bergy_table_io(source), target, &runtime, err);
    }
    return rc;
}

static bergy_status run(enum task task, bergy_error *err)
{
    bergy_copy_options copying = { sizeof copying, .runtime = &runtime,
                                   .run_tasks = task == COPY_BY_TASKS ? run_tasks : NULL };
    bergy_relocate_options relocating = { sizeof relocating, .runtime = &runtime };
    bergy_table *table = NULL;

    if (task != RELOCATE) {
        return bergy_table_copy(source, fragile, name, &copying, NULL, NULL, err);
    }
    bergy_status rc = bergy_catalog_load_table(fragile, name, &table, err);
    rc = rc == BERGY_OK ? bergy_table_relocate(table, &relocating, NULL, err) : rc;
    bergy_table_release(table);
    return rc;
}

static void prepare(const struct scenario *scenario)
{
    bergy_transaction *transaction = NULL;
    bergy_table *table = NULL;

    name = test_name("db.t");
    fragile = test_fragile_open();
    make_source(scenario->format_version);
    assert_ok(scenario->task == UPDATE ? run(COPY, &test_error) : BERGY_OK);
    assert_ok(bergy_transaction_begin(source, NULL, &transaction, &test_error));
    commit(transaction, "[[3,\"c\"]]", "id = 2");
    if (scenario->task == RELOCATE) {
        assert_ok(bg_io_list(bergy_catalog_io(home), bergy_table_location(source), carry_file, NULL,
                             &test_error));
        assert_ok(bergy_catalog_register_table(
            fragile, name, moved(bergy_table_metadata_location(source)), &table, &test_error));
        bergy_table_release(table);
    }
    test_fragile_save();
}

/* The source's storage is out of this catalog's reach. */
static void check_table(const char *rows)
{
    bergy_verify_options options = { sizeof options, .runtime = &runtime };
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    bergy_table *table = NULL;

    assert_ok(bergy_catalog_load_table(fragile, name, &table, &test_error));
    assert_string_equal(test_scan_with(table, (bergy_scan_options){ sizeof(bergy_scan_options),
                                                                    .runtime = &runtime }),
                        rows);
    assert_ok(bergy_table_verify(table, &options, &report, &test_error));
    assert_int_equal(report.faults, 0);
    bergy_table_release(table);
}

/* Returns whether the task met the fault. */
static bool attempt(enum task task, enum test_fault fault, long count, bool persists)
{
    static long last_left = -1;
    bergy_error err = { 0 };

    test_fragile_arm(fault, count, persists);
    bergy_status status = run(task, &err);
    bool was_met = test_fragile_disarm();
    bool has_landed = test_fragile_has_moved();
    bool is_refusal = status == (fault == TEST_NO_MEMORY ? BERGY_NO_MEMORY : BERGY_IO);
    bool is_true = status == BERGY_COMMIT_UNKNOWN || (has_landed ? status == BERGY_OK : is_refusal);
    bool has_strays =
        task == RELOCATE && is_refusal && !persists && test_fragile_files_added() != 0;

    if (!is_true || has_strays) {
        fail_msg("fault %d after %ld, persistent %d: status %d \"%s\", landed %d, strays %d", fault,
                 count, persists, status, err.message, has_landed, has_strays);
    }
    /* Failures in a row mostly leave the same files, and then one second try stands for all. */
    long left = test_fragile_files_added();
    if (has_landed || left != last_left) {
        if (!has_landed && task == UPDATE) {
            check_table(OLD_ROWS);
        }
        assert_ok(has_landed ? BERGY_OK : run(task, &test_error));
        check_table(NEW_ROWS);
    }
    last_left = left;
    test_fragile_restore();
    return was_met;
}

static void survives(void **state)
{
    const struct scenario *scenario = *state;
    /* Tasks call the storage just as the copy itself does. */
    enum test_fault last = scenario->task == COPY_BY_TASKS ? TEST_NO_MEMORY : TEST_REPLY_LOST;

    prepare(scenario);
    for (enum test_fault fault = TEST_NO_MEMORY; fault <= last; fault++) {
        for (int persists = 0; persists <= (fault == TEST_REPLY_LOST); persists++) {
            long count = 0;
            while (attempt(scenario->task, fault, count, persists)) {
                count++;
            }
            assert_true(count >= 10);
        }
    }
    bergy_table_release(source);
    bergy_catalog_release(home);
    bergy_catalog_release(fragile);
}

int main(void)
{
    struct scenario scenarios[] = {
        { "copy", COPY, 3 },
        { "tasks", COPY_BY_TASKS, 1 },
        { "update", UPDATE, 2 },
        { "relocate", RELOCATE, 2 },
    };
    struct CMUnitTest tests[BG_COUNT(scenarios)];

    for (size_t i = 0; i < BG_COUNT(scenarios); i++) {
        tests[i] = (struct CMUnitTest){ scenarios[i].name, survives, NULL, test_close_catalog,
                                        &scenarios[i] };
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
