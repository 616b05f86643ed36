#include "encoding/avro.h"
#include "support/avro.h"

static bergy_status parse(const char *text, const struct bg_avro_type **out)
{
    return bg_avro_schema_parse(bg_str_c(test_quotes(text)), test_arena(), out, &test_error);
}

static void longs_of_every_length_read_and_skip_as_the_plain_decoder_does(void **state)
{
    (void)state;
    uint64_t random = 1;
    struct bg_buf bytes = { 0 };
    size_t ends[300] = { 0 };
    for (size_t i = 1; i < BG_COUNT(ends); i++) {
        bg_buf_append_varint(&bytes, test_random(&random) >> test_random(&random) % 64);
        ends[i] = bytes.len;
    }
    struct bg_cursor quick = bg_cursor_of(bg_buf_view(&bytes));
    struct bg_cursor plain = quick;
    for (size_t i = 0; i < BG_COUNT(ends); i++) {
        for (size_t count = 0; i + count <= BG_COUNT(ends); count++) {
            struct bg_cursor skipper = quick;
            bg_avro_skip_longs(&skipper, count);
            assert_int_equal(skipper.failed, i + count == BG_COUNT(ends));
            assert_true(skipper.failed || skipper.at == bytes.data + ends[i + count]);
        }
        assert_int_equal(bg_avro_long(&quick), bg_cursor_zigzag(&plain));
        assert_ptr_equal(quick.at, plain.at);
    }
    assert_true(quick.failed);
    bg_buf_dispose(&bytes);
}

static void keyed_bytes_are_skipped_at_every_length(void **state)
{
    (void)state;
    struct bg_buf bytes = { 0 };
    for (int64_t i = 0; i < 300; i++) {
        bg_buf_append_zigzag(&bytes, i * 7 % 100);
        bg_buf_append_zigzag(&bytes, i % 130);
        bg_buf_append_repeated(&bytes, 0xFF, (size_t)(i % 130));
    }
    struct bg_cursor cursor = bg_cursor_of(bg_buf_view(&bytes));
    bg_avro_skip_keyed_bytes(&cursor, 300);
    assert_true(!cursor.failed && bg_cursor_left(&cursor) == 0);

    bytes.data[1] = 1; /* A length of -1. */
    cursor = bg_cursor_of(bg_buf_view(&bytes));
    bg_avro_skip_keyed_bytes(&cursor, 1);
    assert_true(cursor.failed);
    bg_buf_dispose(&bytes);
}

static void names_resolve_within_namespaces(void **state)
{
    (void)state;
    const struct bg_avro_type *type = NULL;
    assert_ok(parse("{'type':'record','name':'a.r','fields':["
                    "{'name':'x','field-id':7,'type':{'type':'fixed','name':'f','size':1}},"
                    "{'name':'y','type':{'type':'fixed','name':'f','namespace':'b','size':2}},"
                    "{'name':'z','type':['f','null']},{'name':'w','type':{'type':'b.f'}}]}",
                    &type));
    assert_int_equal(type->fields[0].id, 7);
    assert_int_equal(type->fields[1].id, BG_AVRO_NO_ID);
    assert_true(type->fields[2].is_optional && type->fields[2].value_tag == 0);
    assert_int_equal(type->fields[2].type->size, 1);
    assert_int_equal(type->fields[3].type->size, 2);
}

static void unsound_schemas_are_refused(void **state)
{
    (void)state;
    const struct bg_avro_type *type = NULL;
    assert_fails(parse("'lng'", &type), BERGY_CORRUPT, "no type is named 'lng'");
    assert_fails(parse("{'type':'array'}", &type), BERGY_CORRUPT, "missing");
    assert_fails(parse("{'type':'fixed','name':'f','size':-1}", &type), BERGY_CORRUPT, "negative");
    assert_fails(
        parse("{'type':'record','name':'r','fields':[{'name':'n','type':['null','r']}]}", &type),
        BERGY_UNSUPPORTED, "contains itself");

    /* Each record holds the one before it twice. */
    struct bg_buf text = { 0 };
    bg_buf_append_text(&text, "[{'type':'fixed','name':'t0','size':1}");
    for (int i = 0; i < 40; i++) {
        bg_buf_printf(&text,
                      ",{'type':'record','name':'t%d','fields':[{'name':'a','type':'t%d'},"
                      "{'name':'b','type':'t%d'}]}",
                      i + 1, i, i);
    }
    bg_buf_append_byte(&text, ']');
    assert_fails(parse(test_text(&text), &type), BERGY_LIMIT, "limit");
}

static void a_count_beyond_the_bytes_fails_at_once(void **state)
{
    (void)state;
    static const char *const ARRAYS[] = { "{'type':'array','items':'null'}",
                                          "{'type':'array','items':'string'}",
                                          "{'type':'map','values':'null'}" };
    for (size_t i = 0; i < BG_COUNT(ARRAYS); i++) {
        const struct bg_avro_type *type = NULL;
        struct bg_cursor cursor = bg_cursor_of(bg_str_of("\xFE\xFF\xFF\xFF\xFF\xFF\x7F\0", 8));
        assert_ok(parse(ARRAYS[i], &type));
        bg_avro_skip(&cursor, type);
        assert_true(cursor.failed);
    }
}

static void names_are_sanitised_as_java_does(void **state)
{
    (void)state;
    static const char *const NAMES[][2] = { { "a.b", "a_x2Eb" },
                                            { "my col", "my_x20col" },
                                            { "1st", "_1st" },
                                            { "_ok9", "_ok9" },
                                            { "€", "_x20AC" } };
    for (size_t i = 0; i < BG_COUNT(NAMES); i++) {
        struct bg_buf name = { 0 };
        bg_avro_append_name(&name, NAMES[i][0]);
        assert_string_equal(test_text(&name), NAMES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(longs_of_every_length_read_and_skip_as_the_plain_decoder_does),
        cmocka_unit_test(keyed_bytes_are_skipped_at_every_length),
        cmocka_unit_test(names_resolve_within_namespaces),
        cmocka_unit_test(unsound_schemas_are_refused),
        cmocka_unit_test(a_count_beyond_the_bytes_fails_at_once),
        cmocka_unit_test(names_are_sanitised_as_java_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
