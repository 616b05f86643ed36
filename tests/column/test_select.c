/* Building, slicing and choosing rows, against the same rows copied one at a time. */
#include "support/rows.h"

#include "column/build.h"
#include "column/select.h"

#define EVERY_LAYOUT                                                                               \
    "b boolean, i int, l long, f float, d double, m decimal(20,2), x fixed[3], s string, "         \
    "t string, u unknown, n struct<a long, v list<string>>, p map<string, list<int>>"

static void add_random(struct bg_column *column, uint64_t *seed, uint64_t null_percent)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz"
                                  "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz";
    enum bg_rep rep = column->type->rep;
    uint64_t n = test_random(seed) % 100000;
    struct bg_value value = { .i = rep == BG_REP_BOOL ? (int64_t)(n & 1) : (int64_t)n };

    value.is_null = rep == BG_REP_NONE || test_random(seed) % 100 < null_percent;
    if (!value.is_null && column->child_count > 0) {
        for (size_t items = rep == BG_REP_STRUCT ? 1 : n % 3; items > 0; items--) {
            for (size_t i = 0; i < column->child_count; i++) {
                add_random(&column->children[i], seed, null_percent);
            }
        }
        assert_ok(bg_column_finish_row(column, &test_error));
        return;
    }
    if (bg_type_is_float(column->type)) {
        value.f = (double)n;
    } else if (rep == BG_REP_FIXED || rep == BG_REP_BYTES) {
        value.s = bg_str_of(letters + n % 26, rep == BG_REP_FIXED ? 3 : n % (n % 5 ? 20 : 78));
    } else if (rep == BG_REP_I128) {
        value.d = (bg_i128)n << 40;
    }
    assert_ok(bg_column_append(column, &value, &test_error));
}

static void check_choices(const struct bg_column *from, uint64_t *seed, uint64_t keep_percent)
{
    struct bg_column made[4];
    uint64_t keep[4] = { 0 };
    uint32_t rows[256];
    for (size_t i = 0; i < BG_COUNT(made); i++) {
        assert_ok(bg_column_init(&made[i], from->type, &test_error));
    }
    /* The second round appends to columns that end in the middle of a byte. */
    for (size_t round = 0; round < 2; round++) {
        for (size_t row = 0; row < from->length; row++) {
            bool kept = test_random(seed) % 100 < keep_percent;
            bg_bit_put((uint8_t *)keep, row, kept);
            assert_ok(bg_column_append_rows(&made[0], from, row, kept, &test_error));
            rows[row] = (uint32_t)(test_random(seed) % from->length);
            assert_ok(bg_column_append_rows(&made[2], from, rows[row], 1, &test_error));
        }
        assert_ok(bg_column_filter(&made[1], from, (uint8_t *)keep, &test_error));
        assert_ok(bg_column_take(&made[3], from, rows, from->length, &test_error));
    }
    assert_string_equal(test_rows(&made[1]), test_rows(&made[0]));
    assert_string_equal(test_rows(&made[3]), test_rows(&made[2]));
    for (size_t i = 0; i < BG_COUNT(made); i++) {
        bg_column_dispose(&made[i]);
    }
}

static void take_and_filter_agree_with_single_copies(void **state)
{
    static const uint64_t percents[] = { 0, 5, 50, 95, 100 };
    const struct bg_type *type = test_schema(EVERY_LAYOUT)->type;
    uint64_t seed = 7;
    (void)state;
    for (size_t trial = 0; trial < 50; trial++) {
        struct bg_column column;
        struct bg_column slice;
        size_t count = test_random(&seed) % 250;
        assert_ok(bg_column_init(&column, type, &test_error));
        for (size_t row = 0; row < count + 5; row++) {
            add_random(&column, &seed, trial % 3 * 15);
        }
        assert_ok(bg_column_slice(&column, trial % 6, count, &slice, &test_error));
        check_choices(trial % 2 ? &column : &slice, &seed, percents[trial % 5]);
        bg_column_dispose(&slice);
        bg_column_dispose(&column);
    }
}

static void a_shared_slice_outlives_its_column_and_can_grow(void **state)
{
    const struct bg_type *type = test_schema("s string, l list<int>, b boolean")->type;
    struct bg_column column = test_batch(
        type, "[[\"a\",[1],true],[\"bc\",null,false],[null,[2,null],null],[\"d\",[],true]]");
    struct bg_column slice;
    (void)state;
    assert_ok(bg_column_share(&column, &test_error));
    assert_ok(bg_column_slice(&column, 1, 2, &slice, &test_error));
    assert_ok(bg_column_append_rows(&slice, &column, 0, 1, &test_error));
    bg_column_dispose(&column);
    assert_string_equal(test_rows(&slice),
                        "[[\"bc\",null,false],[null,[2,null],null],[\"a\",[1],true]]");
    bg_column_dispose(&slice);
}

static void masking_reaches_every_depth(void **state)
{
    const struct bg_type *type = test_schema("n struct<a int, l list<int>>")->type;
    struct bg_column column = test_batch(type, "[[[1,[1,2]]],[[2,[3]]],[[3,[4,5]]]]");
    uint64_t valid = 5;
    (void)state;
    assert_ok(bg_column_mask(column.children, (uint8_t *)&valid, &test_error));
    assert_string_equal(test_rows(&column), "[[[1,[1,2]]],[null],[[3,[4,5]]]]");
    assert_string_equal(test_rows(&column.children->children[1].children[0]), "[1,2,4,5]");
    bg_column_dispose(&column);
}

static void nested_defaults_take_those_of_their_fields(void **state)
{
    static const char text[] =
        "{\"type\":\"struct\",\"fields\":[{\"id\":1,\"name\":\"p\",\"required\":false,"
        "\"write-default\":{},\"type\":{\"type\":\"struct\",\"fields\":["
        "{\"id\":2,\"name\":\"x\",\"required\":false,\"type\":\"int\",\"write-default\":7},"
        "{\"id\":3,\"name\":\"m\",\"required\":false,"
        "\"write-default\":{\"keys\":[\"k\"],\"values\":[1]},\"type\":{\"type\":\"map\","
        "\"key-id\":4,\"key\":\"string\",\"value-id\":5,\"value\":\"int\",\"value-required\":true}}"
        "]}}]}";
    bergy_schema *schema;
    struct bg_column column;
    (void)state;
    assert_ok(bergy_schema_parse(text, &schema, &test_error));
    const bergy_field *field = schema->type->fields;
    assert_ok(bg_column_init(&column, field->type, &test_error));
    assert_ok(bg_column_append_default(&column, field, BG_WRITE_DEFAULT, 2, &test_error));
    assert_ok(bg_column_append_default(&column, field, BG_INITIAL_DEFAULT, 1, &test_error));
    assert_string_equal(test_rows(&column), "[[7,[[\"k\",1]]],[7,[[\"k\",1]]],null]");
    bg_column_dispose(&column);
    bergy_schema_free(schema);
}

static void offsets_stop_at_their_limit(void **state)
{
    struct bg_column column;
    struct bg_value value = { .s = bg_str_c("sixteen bytes...") };
    (void)state;
    value.s.len = BG_GIB;
    assert_ok(bg_column_init(&column, bg_type_of(BERGY_KIND_BINARY), &test_error));
    assert_fails(bg_column_append_repeated(&column, &value, 2, &test_error), BERGY_LIMIT, "limit");
    bg_column_dispose(&column);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(take_and_filter_agree_with_single_copies),
        cmocka_unit_test(a_shared_slice_outlives_its_column_and_can_grow),
        cmocka_unit_test(masking_reaches_every_depth),
        cmocka_unit_test(nested_defaults_take_those_of_their_fields),
        cmocka_unit_test(offsets_stop_at_their_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
