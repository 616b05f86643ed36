/* Measuring compressed data must agree with decompressing it. */
#include "encoding/measure.h"
#include "support/check.h"

static const enum bg_codec CODECS[] = { BG_CODEC_ZSTD, BG_CODEC_SNAPPY, BG_CODEC_GZIP,
                                        BG_CODEC_DEFLATE, BG_CODEC_LZ4_FRAME };

/* Appends `len` bytes that repeat a random line, compressed. */
static void compress(enum bg_codec codec, size_t len, struct bg_buf *out)
{
    struct bg_codecs codecs = { 0 };
    struct bg_buf plain = { 0 };
    uint64_t seed = len;

    for (size_t i = 0; i < BG_MIN(len, 1000); i++) {
        bg_buf_append_byte(&plain, (uint8_t)test_random(&seed));
    }
    bg_buf_append_repeated(&plain, 7, len - plain.len);
    assert_ok(bg_compress(&codecs, codec, 1, bg_buf_view(&plain), out, &test_error));
    bg_buf_dispose(&plain);
    bg_codecs_dispose(&codecs);
}

static void sizes_are_exact_and_limits_hold(void **state)
{
    static const size_t sizes[] = { 1, 32 * BG_KIB, 64 * BG_KIB + 1, 3 * BG_MIB };

    (void)state;
    for (size_t n = 0; n < BG_COUNT(CODECS) * BG_COUNT(sizes); n++) {
        enum bg_codec codec = CODECS[n % BG_COUNT(CODECS)];
        size_t len = sizes[n / BG_COUNT(CODECS)];
        struct bg_buf bytes = { 0 };
        size_t size = 0;
        compress(codec, len, &bytes);
        assert_ok(bg_measure_decompressed(codec, bg_buf_view(&bytes), len, &size));
        assert_int_equal(size, len);
        assert_int_equal(bg_measure_decompressed(codec, bg_buf_view(&bytes), len - 1, &size),
                         BERGY_LIMIT);
        bytes.len--;
        assert_int_equal(bg_measure_decompressed(codec, bg_buf_view(&bytes), len, &size),
                         BERGY_CORRUPT);
        bg_buf_dispose(&bytes);
    }
}

static void a_large_result_of_several_members_comes_whole(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        enum bg_codec codec = i == 0 ? BG_CODEC_ZSTD : BG_CODEC_GZIP;
        struct bg_codecs codecs = { 0 };
        struct bg_buf bytes = { 0 };
        struct bg_buf plain = { 0 };
        compress(codec, 65 * BG_MIB, &bytes);
        compress(codec, 5, &bytes);
        assert_fails(
            bg_decompress(&codecs, codec, bg_buf_view(&bytes), 65 * BG_MIB, &plain, &test_error),
            BERGY_LIMIT, "more than 68157440 bytes");
        assert_ok(bg_decompress(&codecs, codec, bg_buf_view(&bytes), BG_GIB, &plain, &test_error));
        assert_int_equal(plain.len, 65 * BG_MIB + 5);
        bg_buf_dispose(&bytes);
        bg_buf_dispose(&plain);
        bg_codecs_dispose(&codecs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_exact_and_limits_hold),
        cmocka_unit_test(a_large_result_of_several_members_comes_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
