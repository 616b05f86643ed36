#include "write/writer.h"

#include <stdlib.h>

#include "column/select.h"
#include "support/edge_rows.h"
#include "support/written.h"

#define TABLE(...) test_table_new((struct test_table_text){ .columns = __VA_ARGS__ })

/* One write and its result. */
struct write {
    struct test_table *table;
    struct bg_writer_options options;
    uint64_t threads, budget_bytes;
    bool (*progress)(void *context, const bergy_progress *progress);
    struct bg_column rows;
    size_t batch_rows; /* 0 for all at once. */
    struct bg_data_file *files;
    size_t count;
};

static bergy_status run(void *context)
{
    struct write *write = context;
    bergy_runtime runtime = { sizeof runtime, write->threads, write->budget_bytes, write->progress,
                              NULL };
    size_t step = write->batch_rows > 0 ? write->batch_rows : write->rows.length;
    struct bg_writer *writer = NULL;
    bergy_status rc;

    BG_TRY(bg_writer_open(write->table->io, write->table->metadata, &runtime, &write->options,
                          &writer, &test_error));
    for (size_t start = 0; start < write->rows.length; start += step) {
        struct bg_column batch;
        BG_TRY(bg_column_slice(&write->rows, start, BG_MIN(step, write->rows.length - start),
                               &batch, &test_error));
        BG_TRY(bg_writer_push(writer, &batch, &test_error));
    }
    rc = bg_writer_finish(writer, test_arena(), &write->files, &write->count, &test_error);
done:
    bg_writer_close(writer);
    return rc;
}

static const struct bg_type *row_type(const struct write *write)
{
    return write->options.type != NULL ? write->options.type : write->table->metadata->schema->type;
}

static bergy_status run_text(struct write *write, const char *rows)
{
    bg_column_dispose(&write->rows);
    write->rows = test_batch(row_type(write), rows);
    return run(write);
}

/* The first column numbers the rows. */
static void make_rows(struct write *write, size_t count, uint64_t variety, uint64_t seed)
{
    write->rows = test_edge_batch(row_type(write), count, variety, &seed);
    for (size_t row = 0; row < count; row++) {
        BG_BUF_ITEMS(&write->rows.children[0].values, int64_t)[row] = (int64_t)row;
    }
}

static void end(struct write *write)
{
    bg_column_dispose(&write->rows);
    test_table_free(write->table);
}

/* Each file as its folder under the table's `data`, and its rows. */
static const char *describe(const struct write *write)
{
    const char *root = TEST_TABLE_LOCATION "/data/";
    struct bg_buf text = { 0 };
    for (size_t i = 0; i < write->count; i++) {
        const char *path = write->files[i].path;
        assert_memory_equal(path, root, strlen(root));
        bg_buf_append(&text, path + strlen(root),
                      (size_t)(strrchr(path, '/') + 1 - path) - strlen(root));
        bg_buf_printf(&text, "%s ",
                      test_written_rows(write->table, &write->files[i], row_type(write)));
    }
    assert_int_equal(test_stored_files(write->table), write->count);
    return test_text(&text);
}

static void expect_files(const char *columns, const char *spec, const char *rows,
                         const char *expected)
{
    struct write write = { .table = TABLE(columns, .spec = spec), .batch_rows = 2 };
    assert_ok(run_text(&write, rows));
    assert_string_equal(describe(&write), expected);
    end(&write);
}

static void rows_are_grouped_by_typed_tuple(void **state)
{
    (void)state;
    expect_files("x int", "", "[]", "");
    expect_files("x int", "x", "[]", "");
    expect_files("x int", "", "[[2],[1],[3]]", "[[2],[1],[3]] ");
    expect_files("x int", "void(x)", "[[2],[1]]", "[[2],[1]] ");
    expect_files("p string", "p", "[[null],[\"null\"],[\"\"],[null]]",
                 "p=null/[[null],[null]] p=null/[[\"null\"]] p=/[[\"\"]] ");
    expect_files("p double", "p", "[[\"NaN\"],[0.0],[-0.0],[\"NaN\"]]",
                 "p=NaN/[[\"NaN\"],[\"NaN\"]] p=0.0/[[0.0]] p=-0.0/[[-0.0]] ");
    expect_files("a boolean, s struct<b: int>", "a, void(a), s.b as b", "[[false,[0]],[null,null]]",
                 "a=false/a_null=null/b=0/[[false,[0]]] a=null/a_null=null/b=null/[[null,null]] ");
    expect_files("t timestamp", "month(t)", "[[\"1969-12-31T23:59:59.999999\"]]",
                 "t_month=1969-12/[[\"1969-12-31T23:59:59.999999\"]] ");
    expect_files("p string", "p", "[[\"a/b c#?\"]]", "p=a%2Fb+c%23%3F/[[\"a/b c#?\"]] ");
}

static void check_tuple(const struct write *write, const struct bg_data_file *file,
                        const struct bg_column *rows, size_t row)
{
    const struct bg_spec *spec = write->table->metadata->spec;
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_column *source = bg_column_find(rows, spec->fields[i].source_id);
        struct bg_value value = bg_column_value(source, row);
        struct bg_value result = BG_NULL_VALUE;
        assert_true(value.is_null ||
                    bg_transform_apply(spec->fields[i].transform, source->type, &value, &result));
        assert_int_equal(
            bg_value_compare(file->partition_type->fields[i].type, &result, &file->partition[i]),
            0);
    }
}

/* Every row is there once, unchanged, in its partition and in order. Returns the partitions. */
static size_t check_files(const struct write *write)
{
    static const struct bg_sort_order unsorted;
    const struct bg_sort_order *order = write->options.sort_order;
    uint32_t *numbers = BG_ARENA_ARRAY(test_arena(), uint32_t, write->rows.length);
    bool *seen = BG_ARENA_ARRAY(test_arena(), bool, write->rows.length);
    struct bg_keyset partitions = { 0 };
    struct bg_column back;
    struct bg_column expected;

    assert_ok(bg_column_init(&back, row_type(write), &test_error));
    for (size_t i = 0, start = 0; i < write->count; i++) {
        struct bg_buf key = { 0 };
        size_t row = back.length;
        size_t known = partitions.count;
        size_t partition;
        bg_data_file_partition_key(&key, &write->files[i]);
        assert_ok(bg_keyset_add(&partitions, bg_buf_view(&key), &partition, &test_error));
        bg_buf_dispose(&key);
        assert_int_equal(partition, partitions.count - 1);
        assert_int_equal(write->files[i].sort_order_id, order != NULL ? order->id : BG_UNSET);
        start = partition == known ? row : start;
        for (test_read_written(write->table, &write->files[i], &back); row < back.length; row++) {
            numbers[row] = (uint32_t)bg_column_value(&back.children[0], row).i;
            assert_false(seen[numbers[row]]);
            seen[numbers[row]] = true;
            check_tuple(write, &write->files[i], &back, row);
            if (row > start) {
                int sign =
                    test_compare_rows(order != NULL ? order : &unsorted, &back, row - 1, row);
                assert_true(sign < 0 || (sign == 0 && numbers[row - 1] < numbers[row]));
            }
        }
    }
    assert_int_equal(back.length, write->rows.length);
    assert_ok(bg_column_init(&expected, row_type(write), &test_error));
    assert_ok(bg_column_take(&expected, &write->rows, numbers, back.length, &test_error));
    assert_true(strcmp(test_rows(&back), test_rows(&expected)) == 0);
    size_t count = partitions.count;
    bg_column_dispose(&back);
    bg_column_dispose(&expected);
    bg_keyset_dispose(&partitions);
    return count;
}

static void random_writes_keep_every_row_in_its_place(void **state)
{
    static const char *const specs[] = {
        "", "b", "bucket(5, s), f", "month(ts)", "st.a, b", "big"
    };
    static const char *const orders[] = { "", "d desc, s", "", "bucket(3, u), bin nulls last", "" };
    uint64_t seed = 9;
    (void)state;
    for (size_t round = 0; round < 30; round++) {
        struct write write = {
            .table = TABLE("n long not null, " TEST_ORDERED_COLUMNS ", " TEST_NESTED_COLUMNS,
                           .spec = specs[round % 6], .order = orders[round % 5]),
        };
        write.threads = 1 + test_random(&seed) % 4;
        write.budget_bytes = test_random(&seed) % 3 == 0 ? 0 : 512 * BG_KIB;
        write.batch_rows = test_random(&seed) % 400;
        write.options.target_file_bytes = test_random(&seed) % 2 * 20000;
        if (write.table->metadata->sort_order->field_count > 0) {
            write.options.sort_order = write.table->metadata->sort_order;
        }
        make_rows(&write, 1 + test_random(&seed) % 1500, 8, round + 1);
        assert_ok(run(&write));
        size_t partitions = check_files(&write);
        assert_true(write.options.target_file_bytes > 0 || write.count == partitions);
        end(&write);
    }
}

static void many_partitions_get_a_file_each_with_few_open(void **state)
{
    struct write write = { .table = TABLE("n long not null, s string", .spec = "bucket(500, n)"),
                           .threads = 2,
                           .budget_bytes = BG_MIB,
                           .batch_rows = 700 };
    (void)state;
    make_rows(&write, 40000, 1000, 1);
    assert_ok(run(&write));
    assert_int_equal(check_files(&write), 500);
    assert_int_equal(write.count, 500);
    assert_in_range(write.table->most_open_files, 1, 10);

    /* That write did spill: it fails where it cannot. */
    const char *folder = test_folder();
    assert_int_equal(setenv("TMPDIR", bg_arena_printf(test_arena(), "%s/absent", folder), 1), 0);
    bergy_status rc = run(&write);
    assert_int_equal(setenv("TMPDIR", folder, 1), 0);
    assert_int_equal(rc, BERGY_IO);
    assert_int_equal(test_stored_files(write.table), 500);
    end(&write);
}

static void a_streamed_first_partition_takes_its_later_rows(void **state)
{
    struct write write = { .table = TABLE("n long not null, p int not null", .spec = "p"),
                           .budget_bytes = BG_MIB,
                           .batch_rows = 999 };
    (void)state;
    make_rows(&write, 20000, 1, 1);
    for (int32_t row = 0; row < 20000; row++) {
        BG_BUF_ITEMS(&write.rows.children[1].values, int32_t)[row] = row < 8000 ? 2 : row % 3;
    }
    assert_ok(run(&write));
    assert_int_equal(check_files(&write), 3);
    assert_int_equal(write.count, 3);
    assert_int_equal(write.files[0].partition[0].i, 2);
    end(&write);
}

static void files_roll_near_their_target(void **state)
{
    struct write write = { .table =
                               TABLE("n long not null, x long not null",
                                     .properties = { { "write.target-file-size-bytes", "100000" },
                                                     { "write.parquet.page-row-limit", "500" } }) };
    uint64_t seed = 1;
    (void)state;
    make_rows(&write, 60000, 1, 1);
    for (size_t row = 0; row < 60000; row++) {
        BG_BUF_ITEMS(&write.rows.children[1].values, uint64_t)[row] = test_random(&seed);
    }
    assert_ok(run(&write));
    check_files(&write);
    assert_in_range(write.count, 5, 10);
    for (size_t i = 0; i + 1 < write.count; i++) {
        assert_in_range(write.files[i].metrics.size_bytes, 60000, 115000);
    }
    end(&write);
}

static void equality_deletes_take_a_fixed_partition(void **state)
{
    struct write write = { .table = TABLE("id int, p int, f float", .spec = "p") };
    int32_t id = 1;
    struct bg_value tuple = { .i = 7 };
    (void)state;
    write.options = (struct bg_writer_options){
        .type = bg_type_select(row_type(&write), &id, 1, test_arena()),
        .equality_ids = &id,
        .equality_id_count = 1,
    };
    assert_fails(run_text(&write, "[[2],[null]]"), BERGY_INVALID, "needs identity of the field");
    write.options.partition = &tuple;
    assert_ok(run(&write));
    assert_string_equal(describe(&write), "p=7/[[2],[null]] ");
    tuple.i = id = 3;
    assert_int_equal(write.files[0].content, BG_CONTENT_EQUALITY_DELETES);
    assert_int_equal(write.files[0].equality_ids[0], 1);
    assert_int_equal(write.files[0].partition[0].i, 7);
    assert_int_equal(bg_data_file_column(&write.files[0], 1)->null_count, 1);
    write.options.type = NULL;
    assert_fails(run_text(&write, "[]"), BERGY_INVALID, "cannot be an equality key");
    end(&write);
}

static void row_lineage_is_stored_and_metrics_modes_apply(void **state)
{
    struct write write = { .table = TABLE("s string", .format_version = 3) };
    bergy_field fields[] = {
        row_type(&write)->fields[0],
        { .id = BG_ID_ROW_ID, .name = "_row_id", .type = bg_type_of(BERGY_KIND_LONG) },
    };
    (void)state;
    write.options.type = bg_type_nested(test_arena(), BERGY_KIND_STRUCT, fields, 2);
    assert_ok(run_text(&write, "[[\"longer than sixteen\",5]]"));
    assert_string_equal(describe(&write), "[[\"longer than sixteen\",5]] ");
    assert_true(bg_str_is(bg_data_file_column(&write.files[0], 1)->lower, "longer than sixt"));
    end(&write);
}

static void what_cannot_be_written_is_refused_by_name(void **state)
{
    struct write write = { .table = TABLE("x int", .spec = "truncate(10, x) as tens") };
    struct bg_partition_field field = { 1000, 1, "z", bg_transform_parse("zorder"), NULL };
    struct bg_sort_field sort_field = { .source_id = 1, .transform = field.transform };
    (void)state;
    assert_fails(run_text(&write, "[[-2147483648]]"), BERGY_INVALID, "partition field 'tens'");
    bg_column_dispose(&write.rows);
    write.rows = test_batch(test_schema("x long")->type, "[[1]]");
    assert_fails(run(&write), BERGY_INVALID, "has long where the files need int");
    write.options.sort_order = &(struct bg_sort_order){ 1, 1, &sort_field };
    assert_fails(run(&write), BERGY_UNSUPPORTED, "sort order has the unknown transform 'zorder'");
    write.options.spec = &(struct bg_spec){ 0, 1, &field };
    assert_fails(run(&write), BERGY_UNSUPPORTED, "'z' has the unknown transform 'zorder'");
    write.table->metadata->is_encrypted = true;
    assert_fails(run(&write), BERGY_UNSUPPORTED, "encrypted");
    end(&write);

    write = (struct write){ .table = TABLE("x int",
                                           .properties = { { "write.format.default", "csv" } }) };
    assert_fails(run(&write), BERGY_UNSUPPORTED, "write.format.default is 'csv'");
    end(&write);
}

static bool stop_halfway(void *context, const bergy_progress *progress)
{
    (void)context;
    return progress->rows < progress->total_rows / 2;
}

static bergy_status run_leaving_nothing(void *context)
{
    struct write *write = context;
    bergy_status rc = run(write);
    for (size_t i = 0; rc == BERGY_OK && i < write->count; i++) {
        test_remove_stored(write->table, write->files[i].path);
    }
    return rc;
}

static void failed_and_cancelled_writes_leave_no_file(void **state)
{
    struct write write = { .table = TABLE("n long not null, b boolean", .spec = "bucket(9, n)"),
                           .options.target_file_bytes = 1500 };
    (void)state;
    make_rows(&write, 3000, 9, 1);
    for (write.threads = 1; write.threads <= 3; write.threads += 2) {
        write.table->calls = write.table->failing_call = 0;
        assert_ok(run_leaving_nothing(&write));
        for (long call = write.table->calls; call > 0; call--) {
            write.table->calls = 0;
            write.table->failing_call = call;
            assert_fails(run_leaving_nothing(&write), BERGY_IO, "the disk is full");
        }
    }
    write.table->failing_call = 0;
    write.threads = 1;
    write.progress = stop_halfway;
    assert_fails(run_leaving_nothing(&write), BERGY_CANCELLED, "cancelled");
    assert_int_equal(test_stored_files(write.table), 0);
    end(&write);
}

static void allocation_faults_leave_no_file(void **state)
{
    struct write write = { .table = TABLE("n long not null, s string", .spec = "bucket(2, n)",
                                          .order = "s"),
                           .threads = 1,
                           .budget_bytes = 1,
                           .batch_rows = 50 };
    (void)state;
    write.options.sort_order = write.table->metadata->sort_order;
    make_rows(&write, 200, 9, 1);
    test_each_allocation_fault(run_leaving_nothing, &write);
    assert_int_equal(test_stored_files(write.table), 0);
    end(&write);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_grouped_by_typed_tuple),
        cmocka_unit_test(random_writes_keep_every_row_in_its_place),
        cmocka_unit_test(many_partitions_get_a_file_each_with_few_open),
        cmocka_unit_test(a_streamed_first_partition_takes_its_later_rows),
        cmocka_unit_test(files_roll_near_their_target),
        cmocka_unit_test(equality_deletes_take_a_fixed_partition),
        cmocka_unit_test(row_lineage_is_stored_and_metrics_modes_apply),
        cmocka_unit_test(what_cannot_be_written_is_refused_by_name),
        cmocka_unit_test(failed_and_cancelled_writes_leave_no_file),
        cmocka_unit_test(allocation_faults_leave_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
