/* Variants: Apache Parquet's samples, JSON in and out, and damaged bytes. */
#include "support/check.h"

#include "base/alloc.h"
#include "encoding/variant.h"
#include "io/io.h"

#define BYTES(text) bg_str_of(text, sizeof(text) - 1)

static const char *printed(struct bg_str metadata, struct bg_str value)
{
    struct bg_buf text = { 0 };
    assert_ok(bg_variant_validate(metadata, value, &test_error));
    assert_ok(bg_variant_to_json(&text, metadata, value, &test_error));
    return test_text(&text);
}

static const struct bg_json *json_of(const char *text)
{
    const struct bg_json *json;
    assert_ok(bg_json_parse(bg_str_c(text), test_arena(), &json, &test_error));
    return json;
}

static struct bg_str kept(struct bg_buf *buf)
{
    size_t len = buf->len;
    return bg_str_of(test_text(buf), len);
}

static struct bg_str sample(const char *name, const char *part)
{
    const char *path =
        test_corpus_path(bg_arena_printf(test_arena(), "parquet/variant/%s.%s", name, part));
    struct bg_buf bytes = { 0 };
    bergy_io *io;
    assert_ok(bergy_io_new((bergy_properties){ 0 }, &io, &test_error));
    assert_ok(bg_io_read_all(io, path, BG_MIB, &bytes, &test_error));
    bergy_io_release(io);
    return kept(&bytes);
}

static void parquets_samples_give_their_published_values(void **state)
{
    /* Those whose published answer is rounded, or spelled in another way. */
    const struct bg_json *respelled =
        json_of("{\"primitive_decimal16\":12345678912345678.90,\"primitive_decimal8\":12345678.90,"
                "\"primitive_float\":1234568000.0,\"primitive_time\":\"12:33:54.123456\","
                "\"primitive_timestamp\":\"2025-04-16T16:34:56.780000+00:00\","
                "\"primitive_timestampntz\":\"2025-04-16T12:34:56.780000\"}");
    struct bg_str answers = sample("data_dictionary", "json");
    (void)state;
    *strrchr((char *)answers.data, ',') = ' ';
    const struct bg_json *published = json_of((const char *)answers.data);
    assert_true(published->count >= 28);
    for (size_t i = 0; i < published->count; i++) {
        const char *name = (const char *)published->members[i].key.data;
        const struct bg_json *other = bg_json_get(respelled, name);
        const char *text = printed(sample(name, "metadata"), sample(name, "value"));
        if (!bg_json_equal(json_of(text), other != NULL ? other : &published->members[i].value)) {
            fail_msg("%s gave %s", name, text);
        }
    }
}

struct parts {
    struct bg_str metadata, value;
};

static struct parts build(const char *text)
{
    struct bg_buf metadata = { 0 };
    struct bg_buf value = { 0 };
    assert_ok(bg_variant_from_json(json_of(text), &metadata, &value, &test_error));
    return (struct parts){ kept(&metadata), kept(&value) };
}

static bergy_status attempt(void *json)
{
    struct bg_buf metadata = { 0 };
    struct bg_buf value = { 0 };
    bergy_status rc = bg_variant_from_json(json, &metadata, &value, &test_error);
    bg_buf_dispose(&metadata);
    bg_buf_dispose(&value);
    return rc;
}

static void json_loses_no_digit(void **state)
{
    static const struct {
        const char *text, *printed;
        enum bg_variant_kind kind;
    } cases[] = {
        { "-128", NULL, BG_VARIANT_INT8 },
        { "128", NULL, BG_VARIANT_INT16 },
        { "-32769", NULL, BG_VARIANT_INT32 },
        { "9007199254740993", NULL, BG_VARIANT_INT64 },
        { "18446744073709551616", NULL, BG_VARIANT_DECIMAL16 },
        { "1.50", NULL, BG_VARIANT_DECIMAL4 },
        { "0.0000000001", NULL, BG_VARIANT_DECIMAL8 },
        { "0.12345678901234567890123456789012345678", NULL, BG_VARIANT_DECIMAL16 },
        { "12e2", "1200", BG_VARIANT_DECIMAL4 },
        { "1.5e+300", NULL, BG_VARIANT_DOUBLE },
        { "-0.0", NULL, BG_VARIANT_DOUBLE },
        { "\"a\\\"\\u0000\"", NULL, BG_VARIANT_STRING },
        { "[[],{},null,true,false]", NULL, BG_VARIANT_ARRAY },
        /* By UTF-8 bytes, U+FF5E comes before U+1F600; by UTF-16 it would come after. */
        { "{\"\U0001F600\":1,\"\uFF5E\":{\"b\":2,\"\":3},\"b\":null}",
          "{\"b\":null,\"\uFF5E\":{\"\":3,\"b\":2},\"\U0001F600\":1}", BG_VARIANT_OBJECT },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        struct parts parts = build(cases[i].text);
        struct bg_variant value;
        assert_ok(bg_variant_read(parts.value, &value, &test_error));
        assert_int_equal(value.kind, cases[i].kind);
        assert_string_equal(printed(parts.metadata, parts.value),
                            cases[i].printed != NULL ? cases[i].printed : cases[i].text);
        test_each_allocation_fault(attempt, (void *)json_of(cases[i].text));
    }
    assert_fails(attempt((void *)json_of("1e999")), BERGY_INVALID, "1e999");
    assert_fails(attempt((void *)json_of("1.00000000000000000001e300")), BERGY_INVALID, "exactly");
    assert_fails(attempt((void *)json_of("{\"a\":1,\"a\":2}")), BERGY_INVALID, "'a' appears twice");
}

static void large_values_get_wide_tables(void **state)
{
    struct bg_buf buf = { 0 };
    (void)state;
    bg_json_begin_object(&buf, NULL);
    for (size_t i = 0; i < 300; i++) {
        bg_json_put_text(&buf, bg_arena_printf(test_arena(), "k%03zu", i),
                         bg_arena_printf(test_arena(), "%*s", (int)i * 2, ""));
    }
    bg_json_begin_array(&buf, "list");
    for (int64_t i = 0; i < 256; i++) {
        bg_json_put_int(&buf, NULL, i);
    }
    bg_buf_append_text(&buf, "]}");
    const char *text = test_text(&buf);
    struct parts parts = build(text);
    assert_string_equal(printed(parts.metadata, parts.value), text);
}

static bergy_status check(struct bg_str value)
{
    return bg_variant_validate(BYTES("\1\2\0\1\2ab"), value, &test_error);
}

static void faults_are_named(void **state)
{
    struct bg_buf deep = { 0 };
    struct bg_variant_builder builder = { .out = &deep };
    (void)state;
    assert_fails(check(BYTES("")), BERGY_CORRUPT, "cut short");
    assert_fails(check(BYTES("\xFC")), BERGY_CORRUPT, "unknown type 63");
    assert_fails(check(BYTES("\5\xFF")), BERGY_CORRUPT, "UTF-8");
    assert_fails(check(BYTES("\x20\x27\0\0\0\0")), BERGY_CORRUPT, "38 digits");
    assert_fails(check(BYTES("\2\1\2\0\1\0")), BERGY_CORRUPT, "not in its metadata");
    assert_fails(check(BYTES("\2\2\1\0\0\1\2\0\0")), BERGY_CORRUPT, "out of order");
    assert_fails(check(BYTES("\3\2\0\0\1\0")), BERGY_CORRUPT, "overlap");
    assert_fails(bg_variant_validate(BYTES("\2\0\0"), BYTES("\0"), &test_error), BERGY_CORRUPT,
                 "version 2");
    bg_buf_append_byte(&deep, 0);
    for (size_t i = 0; i <= BG_VARIANT_MAX_DEPTH; i++) {
        size_t len = deep.len;
        deep.len = 0;
        struct bg_variant_mark mark = bg_variant_open(&builder);
        bg_variant_begin_member(&builder, BYTES(""), 0);
        deep.len = len;
        assert_ok(bg_variant_close(&builder, mark, BG_VARIANT_ARRAY, &test_error));
    }
    bg_buf_dispose(&builder.members);
    assert_fails(check(kept(&deep)), BERGY_LIMIT, "deeper");
}

static struct bg_str damaged(struct bg_str bytes, uint64_t *seed)
{
    size_t len = test_random(seed) % 8 > 0 ? bytes.len : test_random(seed) % bytes.len + 1;
    uint8_t *copy = bg_alloc(len, 1);
    assert_non_null(copy);
    memcpy(copy, bytes.data, len);
    copy[test_random(seed) % len] ^= test_random(seed) % 2 ? (uint8_t)test_random(seed) : 0;
    return bg_str_of(copy, len);
}

static void damaged_bytes_give_an_error_or_json(void **state)
{
    struct parts whole = build("{\"a\":[1,2.5,{\"b\":\"text\",\"c\":1e300}],\"d\":123456789012}");
    uint64_t seed = 3;
    size_t refused = 0;
    (void)state;
    for (size_t i = 0; i < 5000; i++) {
        struct parts parts = { damaged(whole.metadata, &seed), damaged(whole.value, &seed) };
        if (bg_variant_validate(parts.metadata, parts.value, &test_error) == BERGY_OK) {
            json_of(printed(parts.metadata, parts.value));
        } else {
            refused++;
        }
        bg_free((void *)parts.metadata.data);
        bg_free((void *)parts.value.data);
    }
    assert_in_range(refused, 1000, 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parquets_samples_give_their_published_values),
        cmocka_unit_test(json_loses_no_digit),
        cmocka_unit_test(large_values_get_wide_tables),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(damaged_bytes_give_an_error_or_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
