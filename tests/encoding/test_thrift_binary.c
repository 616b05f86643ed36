/* Replies in Thrift's binary protocol. Real servers check the calls, in tests/interop. */
#include "encoding/thrift_binary.h"
#include "support/check.h"

/* A reply to "m": field 0 is { 1: "ab", 2: -2 as i32, 9: { "k": "v" }, 77: [1 as i16] }. */
static const char REPLY[] = "\x80\x01\0\x02\0\0\0\x01m\0\0\0\0"
                            "\x0C\0\0"
                            "\x0B\0\x01\0\0\0\x02"
                            "ab"
                            "\x08\0\x02\xFF\xFF\xFF\xFE"
                            "\x0D\0\x09\x0B\x0B\0\0\0\x01\0\0\0\x01k\0\0\0\x01v"
                            "\x0F\0\x4D\x06\0\0\0\x01\0\x01"
                            "\0";

static bergy_status take(void *context, void *out, size_t len, bergy_error *err)
{
    struct bg_str *rest = context;

    if (len > rest->len) {
        return bg_fail(err, BERGY_IO, "it ends");
    }
    bg_copy(out, rest->data, len);
    *rest = bg_str_from(*rest, len);
    return BERGY_OK;
}

static bergy_status read_reply(struct bg_str bytes, struct bg_wire_tree *tree, struct bg_wire **out)
{
    return bg_wire_read_reply((struct bg_wire_input){ take, &bytes }, "m", tree, out,
                              &(bool){ false }, &test_error);
}

static void unknown_fields_are_written_back(void **state)
{
    struct bg_wire_tree tree = { 0 };
    struct bg_wire *reply = NULL;
    struct bg_buf again = { 0 };

    (void)state;
    assert_ok(read_reply(bg_str_of(REPLY, sizeof REPLY), &tree, &reply));
    const struct bg_wire *result = bg_wire_get(reply, 0, BG_WIRE_STRUCT);
    assert_string_equal(bg_wire_text(result, 1), "ab");
    assert_int_equal(bg_wire_get(result, 2, BG_WIRE_I32)->number, -2);
    assert_string_equal(bg_wire_lookup(bg_wire_get(result, 9, BG_WIRE_MAP), "k"), "v");
    bg_wire_write_call(&again, "m", reply);
    assert_int_equal(again.len, sizeof REPLY);
    assert_memory_equal(bg_buf_text(&again) + 4, REPLY + 4, sizeof REPLY - 4);
    bg_buf_dispose(&again);
    bg_arena_dispose(&tree.arena);
}

static void damage_is_an_error(void **state)
{
    struct bg_wire_tree tree = { 0 };
    struct bg_wire *reply = NULL;
    char damaged[sizeof REPLY];

    (void)state;
    for (size_t len = 0; len < sizeof REPLY; len++) {
        assert_int_equal(read_reply(bg_str_of(REPLY, len), &tree, &reply), BERGY_IO);
    }
    const struct {
        size_t at;
        char value;
        bergy_status status;
    } cases[] = { { 0, 'H', BERGY_CORRUPT },
                  { 8, 'n', BERGY_CORRUPT },
                  { 16, 7, BERGY_CORRUPT },
                  { 19, '\xFF', BERGY_CORRUPT },
                  { 19, 0x7F, BERGY_LIMIT } };
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        memcpy(damaged, REPLY, sizeof REPLY);
        damaged[cases[i].at] = cases[i].value;
        assert_int_equal(read_reply(bg_str_of(damaged, sizeof damaged), &tree, &reply),
                         cases[i].status);
    }
    bg_arena_dispose(&tree.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_fields_are_written_back),
        cmocka_unit_test(damage_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
