/* The stages that hold rows: packing, the partition store and the external sort. */
#include "column/build.h"
#include "support/edge_rows.h"
#include "write/pack.h"
#include "write/sorter.h"
#include "write/store.h"

static bergy_status collect(void *context, const struct bg_column *batch, bergy_error *err)
{
    return bg_column_append_rows(context, batch, 0, batch->length, err);
}

static void packed_rows_come_back_the_same(void **state)
{
    const struct bg_type *type =
        test_schema(TEST_ORDERED_COLUMNS ", " TEST_NESTED_COLUMNS ", n unknown, "
                                         "r long not null, rd decimal(20, 0) not null")
            ->type;
    uint64_t seed = 6;
    (void)state;
    for (uint64_t variety = 1; variety < 2000; variety *= 3) {
        struct bg_column batch = test_edge_batch(type, 400, variety, &seed);
        struct bg_column back;
        struct bg_buf packed = { 0 };
        for (size_t start = 0, rows; start < batch.length; start += rows) {
            rows = test_random(&seed) % 4 == 0 ? 150 : 3;
            rows = 1 + test_random(&seed) % BG_MIN(rows, batch.length - start);
            bg_pack_rows(&packed, &batch, start, rows);
        }
        assert_ok(bg_column_init(&back, type, &test_error));
        for (struct bg_str blocks = bg_buf_view(&packed); blocks.len > 0;) {
            assert_ok(bg_unpack_rows(&back, &blocks, &test_error));
        }
        assert_string_equal(test_rows(&back), test_rows(&batch));
        bg_column_dispose(&back);
        bg_column_dispose(&batch);
        bg_buf_dispose(&packed);
    }
}

static void pieces_fit_their_bytes_however_rows_differ(void **state)
{
    struct bg_column batch =
        test_batch(test_schema("s string")->type, "[[\"0123456789012345678901234567890123456789\"],"
                                                  "[\"a\"],[\"b\"],[\"c\"],[\"d\"],[\"e\"]]");
    (void)state;
    assert_int_equal(bg_rows_within(&batch, 0, 100, 30), 1);
    assert_int_equal(bg_rows_within(&batch, 1, 100, 30), 5);
    assert_int_equal(bg_rows_within(&batch, 1, 100, 16), 3);
    assert_int_equal(bg_rows_within(&batch, 1, 2, 30), 2);
    bg_column_dispose(&batch);
}

static void the_store_keeps_each_partition_in_order_across_spills(void **state)
{
    const struct bg_type *type = test_schema("l long, s string")->type;
    struct bg_store store = { .type = type, .threads = 3, .generation_bytes = 400000 };
    struct bg_column expected[3];
    struct bg_column scratch = { 0 };
    uint64_t seed = 7;
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        assert_ok(bg_column_init(&expected[i], type, &test_error));
    }
    for (uint32_t round = 0; round < 11; round++) {
        struct bg_column batch = test_edge_batch(type, 20000, 9999, &seed);
        struct bg_span spans[] = { { 2, 0, 19990 }, { round % 2, 19990, 10 } };
        assert_ok(bg_store_add(&store, &batch, spans, 2, &test_error));
        for (size_t i = 0; i < 2; i++) {
            assert_ok(bg_column_append_rows(&expected[spans[i].partition], &batch, spans[i].start,
                                            spans[i].count, &test_error));
        }
        if (round % 8 == 0) {
            size_t limit = round == 0 ? 0 : bg_store_memory_bytes(&store) - 1;
            assert_ok(bg_store_shrink(&store, limit, &test_error));
            assert_in_range(bg_store_memory_bytes(&store), round == 8, limit);
        }
        bg_column_dispose(&batch);
    }
    for (size_t i = 0; i < 3; i++) {
        struct bg_column actual;
        assert_ok(bg_column_init(&actual, type, &test_error));
        assert_ok(bg_store_read(&store, i, 4096, &scratch, (struct bg_sink){ collect, &actual },
                                &test_error));
        assert_true(strcmp(test_rows(&actual), test_rows(&expected[i])) == 0);
        bg_column_dispose(&actual);
        bg_column_dispose(&expected[i]);
    }
    bg_column_dispose(&scratch);
    bg_store_dispose(&store);
}

/* Returns how many runs had been spilled before the merge. */
static size_t check_sorter(struct bg_sorter *sorter, size_t rows, uint64_t variety, uint64_t *seed)
{
    struct bg_column batch = test_edge_batch(sorter->type, rows, variety, seed);
    struct bg_column out;
    size_t *positions = BG_BUF_ITEMS(&batch.children[0].values, size_t);

    for (size_t row = 0; row < rows; row++) {
        positions[row] = row;
    }
    assert_ok(bg_column_init(&out, sorter->type, &test_error));
    assert_ok(bg_sorter_add(sorter, &batch, &test_error));
    size_t runs = BG_BUF_COUNT(&sorter->run_ends, uint64_t);
    assert_ok(bg_sorter_drain(sorter, (struct bg_sink){ collect, &out }, &test_error));
    assert_int_equal(out.length, rows);
    positions = BG_BUF_ITEMS(&out.children[0].values, size_t);
    for (size_t row = 1; row < rows; row++) {
        int sign = test_compare_rows(sorter->order, &batch, positions[row - 1], positions[row]);
        assert_true(sign < 0 || (sign == 0 && positions[row - 1] < positions[row]));
        assert_int_equal(test_compare_rows(sorter->order, &out, row - 1, row), sign);
    }
    bg_column_dispose(&out);
    bg_column_dispose(&batch);
    return runs;
}

static void the_sort_is_stable_in_memory_and_through_merge_passes(void **state)
{
    const bergy_schema *schema = test_schema("n long not null, s string, d double");
    struct bg_sort_order order;
    struct bg_sorter sorter = {
        .type = schema->type, .order = &order, .threads = 2, .memory_bytes = 64 * BG_KIB
    };
    uint64_t seed = 8;
    (void)state;
    assert_ok(bg_sort_order_parse("d desc, s", schema, test_arena(), &order, &test_error));
    assert_int_equal(check_sorter(&sorter, 100, 50, &seed), 0);
    assert_in_range(check_sorter(&sorter, 3000, 3, &seed), 2, 63);
    assert_true(check_sorter(&sorter, 45000, 40, &seed) > 64);
    assert_int_equal(check_sorter(&sorter, 0, 1, &seed), 0);
    sorter.memory_bytes = BG_MIB;
    assert_in_range(check_sorter(&sorter, 30000, 5, &seed), 2, 63);
    bg_sorter_dispose(&sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_rows_come_back_the_same),
        cmocka_unit_test(pieces_fit_their_bytes_however_rows_differ),
        cmocka_unit_test(the_store_keeps_each_partition_in_order_across_spills),
        cmocka_unit_test(the_sort_is_stable_in_memory_and_through_merge_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
