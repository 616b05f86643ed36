/* JSON by RFC 8259. */
#include "encoding/json.h"
#include "support/check.h"

static bergy_status parse(const char *text, const struct bg_json **out)
{
    return bg_json_parse(bg_str_c(text), test_arena(), out, &test_error);
}

static void digits_and_escapes_survive(void **state)
{
    const struct bg_json *json = NULL;
    struct bg_buf out = { 0 };
    (void)state;
    assert_ok(parse(" {\"id\": 3051729675574597004, \"s\": \"\\ud83d\\ude00\\u0000\\n\\/\", \"a\": "
                    "[1e-400, null]} ",
                    &json));
    bg_json_put(&out, NULL, json);
    assert_string_equal(test_text(&out),
                        "{\"id\":3051729675574597004,\"s\":\"😀\\u0000\\n/\",\"a\":[1e-400,null]}");
}

static void malformed_text_is_refused(void **state)
{
    static const char *const texts[] = { "",    "{",       "[1,]",   "{\"a\" 1}", "01",  "1.",
                                         "tru", "\"\\x\"", "\"\n\"", "\"\xff\"",  "1 2", "\"abc" };
    const struct bg_json *json = NULL;
    struct bg_buf deep = { 0 };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        assert_fails(parse(texts[i], &json), BERGY_CORRUPT, "");
    }
    bg_buf_append_repeated(&deep, '[', 100000);
    assert_fails(parse(test_text(&deep), &json), BERGY_LIMIT, "nested");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_and_escapes_survive),
        cmocka_unit_test(malformed_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
