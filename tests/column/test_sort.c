#include "column/sort.h"

#include "column/build.h"
#include "column/select.h"
#include "support/edge_rows.h"

static const uint32_t *sort(const struct bg_column *batch, const struct bg_sort_order *order)
{
    uint32_t *rows = BG_ARENA_ARRAY(test_arena(), uint32_t, batch->length);
    struct bg_column keys;
    assert_ok(bg_column_init(&keys, bg_type_of(BERGY_KIND_BINARY), &test_error));
    assert_ok(bg_sort_keys_append(&keys, batch, order, &test_error));
    assert_ok(bg_sort_rows(&keys, 3, rows, &test_error));
    bg_column_dispose(&keys);
    return rows;
}

static struct bg_sort_order parse(const bergy_schema *schema, const char *text)
{
    struct bg_sort_order order;
    assert_ok(bg_sort_order_parse(text, schema, test_arena(), &order, &test_error));
    return order;
}

static void expect_sorted(const char *columns, const char *text, const char *rows,
                          const char *expected)
{
    const bergy_schema *schema = test_schema(columns);
    struct bg_sort_order order = parse(schema, text);
    struct bg_column batch = test_batch(schema->type, rows);
    struct bg_column out;
    assert_ok(bg_column_init(&out, schema->type, &test_error));
    assert_ok(bg_column_take(&out, &batch, sort(&batch, &order), batch.length, &test_error));
    assert_string_equal(test_rows(&out), expected);
    bg_column_dispose(&batch);
    bg_column_dispose(&out);
}

static void floats_and_nulls_take_their_places(void **state)
{
    const char *rows = "[[\"NaN\"],[0.0],[null],[\"Infinity\"],[-0.0],[-1.5]]";
    (void)state;
    expect_sorted("x double", "x asc nulls last", rows,
                  "[[-1.5],[-0.0],[0.0],[\"Infinity\"],[\"NaN\"],[null]]");
    expect_sorted("x float", "x desc nulls first", rows,
                  "[[null],[\"NaN\"],[\"Infinity\"],[0.0],[-0.0],[-1.5]]");
    expect_sorted("x int", "x", "[]", "[]");
}

static void a_short_string_does_not_run_into_the_next_field(void **state)
{
    (void)state;
    expect_sorted("a string, b string", "a desc, b", "[[\"a\",\"z\"],[\"ab\",\"a\"],[\"a\",\"b\"]]",
                  "[[\"ab\",\"a\"],[\"a\",\"b\"],[\"a\",\"z\"]]");
}

/* A strict order, with ties broken by position, also shows that no row is lost or repeated. */
static void check_stable(const struct bg_column *batch, const struct bg_sort_order *order)
{
    const uint32_t *rows = sort(batch, order);
    for (size_t i = 1; i < batch->length; i++) {
        int sign = test_compare_rows(order, batch, rows[i - 1], rows[i]);
        assert_true(rows[i] < batch->length);
        assert_true(sign < 0 || (sign == 0 && rows[i - 1] < rows[i]));
    }
}

static void random_orders_agree_with_comparing_values(void **state)
{
    static const char *const transforms[] = { "identity", "identity", "bucket[5]", "month" };
    const bergy_schema *schema = test_schema(TEST_ORDERED_COLUMNS);
    uint64_t seed = 4;
    (void)state;
    for (size_t round = 0; round < 96; round++) {
        uint64_t variety = UINT64_C(2) << test_random(&seed) % 11;
        size_t rows = test_random(&seed) % 900;
        struct bg_column batch = test_edge_batch(schema->type, rows, variety, &seed);
        struct bg_sort_field fields[3];
        struct bg_sort_order order = { 1, 1 + round % 3, fields };
        for (size_t i = 0; i < order.field_count; i++) {
            size_t column = (i == 0 ? round : test_random(&seed)) % batch.child_count;
            const bergy_field *source = &schema->type->fields[column];
            uint64_t dice = test_random(&seed);
            struct bg_transform transform = bg_transform_parse(transforms[dice % 4]);
            if (!bg_transform_accepts(transform, source->type)) {
                transform = bg_transform_parse("identity");
            }
            fields[i] = (struct bg_sort_field){ source->id, transform, dice & 4, dice & 8, NULL };
        }
        check_stable(&batch, &order);
        bg_column_dispose(&batch);
    }
}

static void many_rows_sort_in_parallel(void **state)
{
    const bergy_schema *schema = test_schema("s string, l long");
    struct bg_sort_order order = parse(schema, "truncate(21, s) desc, l");
    uint64_t seed = 5;
    struct bg_column batch = test_edge_batch(schema->type, 80000, 3000, &seed);
    (void)state;
    check_stable(&batch, &order);
    bg_column_dispose(&batch);
}

/* Each byte splits off one key, which would be a level of recursion each. */
static void keys_that_part_one_by_one_need_little_stack(void **state)
{
    const bergy_schema *schema = test_schema("s string");
    struct bg_sort_order order = parse(schema, "s");
    struct bg_column batch;
    char text[3000];
    (void)state;
    memset(text, 'a', sizeof text);
    assert_ok(bg_column_init(&batch, schema->type, &test_error));
    for (size_t len = sizeof text; len > 0; len--) {
        struct bg_value value = { .s = bg_str_of(text, len) };
        assert_ok(bg_column_append(&batch.children[0], &value, &test_error));
        assert_ok(bg_column_finish_row(&batch, &test_error));
    }
    check_stable(&batch, &order);
    bg_column_dispose(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_and_nulls_take_their_places),
        cmocka_unit_test(a_short_string_does_not_run_into_the_next_field),
        cmocka_unit_test(random_orders_agree_with_comparing_values),
        cmocka_unit_test(many_rows_sort_in_parallel),
        cmocka_unit_test(keys_that_part_one_by_one_need_little_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
