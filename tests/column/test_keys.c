#include "column/keys.h"

#include "support/edge_rows.h"

#define ROWS 2500

/* Adds the rows of one schema, and expects the numbers that rows of another find: '-' for none. */
static void expect_found(const char *added_columns, const char *added, const char *probed_columns,
                         const char *probed, const char *expected)
{
    struct bg_column from = test_batch(test_schema(added_columns)->type, added);
    struct bg_column probe = test_batch(test_schema(probed_columns)->type, probed);
    struct bg_keys keys = { 0 };
    uint32_t numbers[16];
    char text[17] = { 0 };

    assert_ok(bg_keys_add(&keys, &from, NULL, &test_error));
    assert_ok(bg_keys_find(&keys, &probe, numbers, &test_error));
    for (size_t row = 0; row < probe.length; row++) {
        text[row] = (char)(numbers[row] == BG_NO_KEY ? '-' : '0' + numbers[row]);
    }
    assert_string_equal(text, expected);
    bg_keys_dispose(&keys);
    bg_column_dispose(&from);
    bg_column_dispose(&probe);
}

static void expect_in(const char *columns, const char *added, const char *probed,
                      const char *expected)
{
    expect_found(columns, added, columns, probed, expected);
}

static void null_equals_null_and_nothing_else(void **state)
{
    (void)state;
    expect_in("x int", "[[2]]", "[[1],[2],[null]]", "-0-");
    expect_in("x int", "[[null]]", "[[0],[2],[null]]", "--0");
    expect_in("x int", "[]", "[[0],[null]]", "--");
    expect_in("x string", "[[\"\"],[null]]", "[[null],[\"null\"],[\"\"]]", "1-0");
    expect_in("x double", "[[\"NaN\"],[0.0]]", "[[-0.0],[0.0],[\"NaN\"],[null]]", "-10-");
}

static void compound_keys_are_unambiguous(void **state)
{
    (void)state;
    expect_in("a string, b string", "[[\"a\",\"bc\"],[\"ab\",\"c\"]]", "[[\"ab\",\"c\"]]", "1");
    expect_in("a int, b int", "[[null,0],[0,null]]", "[[0,null],[0,0],[null,0]]", "1-0");
    expect_in("a list<int>, b list<int>", "[[[1],[2]]]", "[[[1,2],[]],[[2],[1]],[[1],[2]]]", "--0");
    expect_in("s struct<a: int>", "[[null]]", "[[[null]],[null]]", "-0");
}

static void keys_survive_promotion(void **state)
{
    (void)state;
    expect_found("x int", "[[5],[-5]]", "x long", "[[-5],[5],[4294967301]]", "10-");
    expect_found("x float, y decimal(4, 2)", "[[1.5,\"-1.28\"]]", "x double, y decimal(30, 2)",
                 "[[1.5,\"-1.28\"],[1.5,\"1.28\"]]", "0-");
}

static void fields_are_chosen_by_id(void **state)
{
    const bergy_schema *schema = test_schema("other int, s struct<a: int, b: int>");
    struct bg_column batch =
        test_batch(schema->type, "[[1,[7,1]],[2,null],[3,[7,2]],[4,[null,1]]]");
    int32_t id = schema->type->fields[1].type->fields[0].id;
    struct bg_keys keys = { .field_ids = &id, .field_count = 1 };
    uint32_t numbers[4];
    (void)state;
    assert_ok(bg_keys_add(&keys, &batch, numbers, &test_error));
    assert_memory_equal(numbers, ((uint32_t[]){ 0, 1, 0, 1 }), sizeof numbers);
    id = 99;
    assert_fails(bg_keys_find(&keys, &batch, numbers, &test_error), BERGY_INVALID, "id 99");
    bg_keys_dispose(&keys);
    bg_column_dispose(&batch);
}

/* The model keys a row by its text. */
static uint32_t model_number(struct bg_keyset *model, const struct bg_column *batch, size_t row,
                             bool add)
{
    struct bg_column one;
    assert_ok(bg_column_slice(batch, row, 1, &one, &test_error));
    struct bg_str text = bg_str_c(test_rows(&one));
    bg_column_dispose(&one);
    if (add) {
        assert_ok(bg_keyset_add(model, text, NULL, &test_error));
    }
    return (uint32_t)bg_keyset_find(model, text);
}

static void check_against_model(const char *columns, uint64_t variety, uint64_t *seed)
{
    const struct bg_type *type = test_schema(columns)->type;
    struct bg_keys keys = { 0 };
    struct bg_keyset model = { 0 };
    uint32_t numbers[ROWS];
    uint8_t found[ROWS / 8 + 8];

    for (int round = 0; round < 2; round++) {
        struct bg_column batch = test_edge_batch(type, ROWS, variety, seed);
        memset(found, 0xFF, sizeof found);
        assert_ok(bg_keys_find(&keys, &batch, numbers, &test_error));
        assert_ok(bg_keys_match(&keys, &batch, found, &test_error));
        for (size_t row = 0; row < ROWS; row++) {
            assert_int_equal(numbers[row], model_number(&model, &batch, row, false));
            assert_int_equal(bg_bit_get(found, row), numbers[row] != BG_NO_KEY);
        }
        assert_ok(bg_keys_add(&keys, &batch, numbers, &test_error));
        for (size_t row = 0; row < ROWS; row++) {
            assert_int_equal(numbers[row], model_number(&model, &batch, row, true));
        }
        assert_ok(bg_keys_match(&keys, &batch, found, &test_error));
        assert_int_equal(bg_bits_count(found, 0, ROWS), ROWS);
        bg_column_dispose(&batch);
    }
    bg_keys_dispose(&keys);
    bg_keyset_dispose(&model);
}

static void random_keys_agree_with_a_model(void **state)
{
    uint64_t seed = 2;
    (void)state;
    check_against_model("x int", 5000, &seed);
    check_against_model("x long not null", 5000, &seed);
    check_against_model("x string, y boolean, z unknown", 500, &seed);
    check_against_model("x float, y double, z decimal(38, 0), u uuid", 7, &seed);
    check_against_model(TEST_NESTED_COLUMNS, 2, &seed);
}

static bergy_status add_and_probe(void *context)
{
    struct bg_keys keys = { 0 };
    uint32_t numbers[300];
    bergy_status rc;

    BG_TRY(bg_keys_add(&keys, context, numbers, &test_error));
    BG_TRY(bg_keys_find(&keys, context, numbers, &test_error));
    for (size_t row = 0; row < BG_COUNT(numbers); row++) {
        assert_int_not_equal(numbers[row], BG_NO_KEY);
    }
done:
    bg_keys_dispose(&keys);
    return rc;
}

static void allocation_faults_are_reported(void **state)
{
    uint64_t seed = 3;
    struct bg_column batch = test_edge_batch(test_schema("a int, s string")->type, 300, 999, &seed);
    (void)state;
    test_each_allocation_fault(add_and_probe, &batch);
    bg_column_dispose(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_equals_null_and_nothing_else),
        cmocka_unit_test(compound_keys_are_unambiguous),
        cmocka_unit_test(keys_survive_promotion),
        cmocka_unit_test(fields_are_chosen_by_id),
        cmocka_unit_test(random_keys_agree_with_a_model),
        cmocka_unit_test(allocation_faults_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
