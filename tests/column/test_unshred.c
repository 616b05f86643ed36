/* Shredded variants, as the examples of VariantShredding.md store them. */
#include "support/rows.h"

#include "column/unshred.h"
#include "encoding/variant.h"

/* The keys "b", "a" and "c", in that order. */
#define KEYS "\"010300010203626163\""
#define OBJECT                                                                                     \
    "metadata binary, value binary, typed_value struct<c struct<value binary, typed_value int>, "  \
    "a struct<typed_value list<struct<value binary, typed_value string>>>>"

struct stored {
    struct bg_column column;
    const uint8_t *widths;
    struct bg_buf text;
};

static bergy_status unshred(void *context)
{
    struct stored *stored = context;
    struct bg_arena arena = { 0 };
    struct bg_column column = { 0 };
    const struct bg_shredding *shredding;
    bergy_status rc;

    bg_buf_dispose(&stored->text);
    BG_TRY(bg_shredding_new(stored->column.type, stored->widths, &arena, &shredding, &test_error));
    BG_TRY(bg_column_slice(&stored->column, 0, stored->column.length, &column, &test_error));
    BG_TRY(bg_column_unshred(&column, shredding, &test_error));
    for (size_t row = 0; row < column.length; row++) {
        struct bg_str metadata = bg_column_str(&column.children[0], row);
        struct bg_str value = bg_column_str(&column.children[1], row);
        if (bg_column_is_null(&column, row)) {
            bg_buf_append_text(&stored->text, "NULL");
        } else {
            BG_TRY(bg_variant_validate(metadata, value, &test_error));
            BG_TRY(bg_variant_to_json(&stored->text, metadata, value, &test_error));
        }
        bg_buf_append_byte(&stored->text, ' ');
    }
    BG_TRY(bg_buf_status(&stored->text, &test_error));
done:
    bg_column_dispose(&column);
    bg_arena_dispose(&arena);
    return rc;
}

static const char *as_json(const char *columns, const char *rows)
{
    struct stored stored = { .column = test_batch(test_schema(columns)->type, rows) };
    test_each_allocation_fault(unshred, &stored);
    bg_column_dispose(&stored.column);
    return test_text(&stored.text);
}

static bergy_status attempt(const char *columns, const char *rows, const uint8_t *widths)
{
    struct stored stored = { test_batch(test_schema(columns)->type, rows), widths, { 0 } };
    bergy_status rc = unshred(&stored);
    bg_column_dispose(&stored.column);
    bg_buf_dispose(&stored.text);
    return rc;
}

static void a_missing_key_and_the_two_nulls_all_differ(void **state)
{
    (void)state;
    assert_string_equal(as_json(OBJECT, "[null,[" KEYS ",\"00\",null],[" KEYS ",null,null],"
                                        "[" KEYS ",null,[[null,null],[null]]],"
                                        "[" KEYS ",null,[[\"00\",null],[null]]]]"),
                        "NULL null null {} {\"c\":null} ");
    assert_string_equal(as_json("value binary, metadata binary", "[[\"0c01\",\"010000\"],null]"),
                        "1 NULL ");
}

static void typed_fields_merge_with_the_rest_in_order(void **state)
{
    (void)state;
    assert_string_equal(as_json(OBJECT, "[[" KEYS ",\"020100000104\",[[null,5],"
                                        "[[[null,\"x\"],[\"0c02\",null],[null,null]]]]],"
                                        "[\"0101000163\",\"020100000104\",[[null,6],[null]]]]"),
                        "{\"a\":[\"x\",2,null],\"b\":true,\"c\":5} {\"c\":6} ");
}

static void stored_widths_choose_the_kind(void **state)
{
    static const struct {
        const char *columns, *rows, *value;
        uint8_t width;
    } cases[] = {
        { "metadata binary, typed_value int", "[[\"\",-2]]", "[\"0cfe\"]", 1 },
        { "metadata binary, typed_value int", "[[\"\",-2]]", "[\"14feffffff\"]", 0 },
        { "metadata binary, typed_value decimal(3,1)", "[[\"\",\"0.1\"]]", "[\"200101000000\"]",
          0 },
        { "metadata binary, typed_value decimal(3,1)", "[[\"\",\"0.1\"]]",
          "[\"24010100000000000000\"]", 8 },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        struct bg_column column = test_batch(test_schema(cases[i].columns)->type, cases[i].rows);
        const uint8_t widths[] = { 0, cases[i].width };
        const struct bg_shredding *shredding;
        assert_ok(bg_shredding_new(column.type, widths, test_arena(), &shredding, &test_error));
        assert_ok(bg_column_unshred(&column, shredding, &test_error));
        assert_string_equal(test_rows(&column.children[1]), cases[i].value);
        bg_column_dispose(&column);
    }
}

static void what_the_spec_forbids_is_refused(void **state)
{
    const char *number = "metadata binary, value binary, typed_value int";
    const uint8_t unsigned_int[] = { 0, 0, BG_WIDTH_UNSUITABLE };
    (void)state;
    assert_fails(attempt(number, "[[" KEYS ",\"00\",1]]", NULL), BERGY_CORRUPT, "both");
    assert_fails(attempt(number, "[[null,null,1]]", NULL), BERGY_CORRUPT, "metadata is null");
    assert_fails(attempt(number, "[]", unsigned_int), BERGY_CORRUPT, "shredded as");
    assert_fails(attempt("metadata binary, typed_value fixed[4]", "[]", NULL), BERGY_CORRUPT,
                 "fixed[4]");
    assert_fails(attempt("value binary", "[]", NULL), BERGY_CORRUPT, "lacks");
    assert_fails(attempt(OBJECT, "[[" KEYS ",\"0c01\",[[null,1],[null]]]]", NULL), BERGY_CORRUPT,
                 "no object");
    assert_fails(attempt(OBJECT, "[[\"010000\",null,[[null,1],[null]]]]", NULL), BERGY_CORRUPT,
                 "'c' is not in its variant's metadata");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_key_and_the_two_nulls_all_differ),
        cmocka_unit_test(typed_fields_merge_with_the_rest_in_order),
        cmocka_unit_test(stored_widths_choose_the_kind),
        cmocka_unit_test(what_the_spec_forbids_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
