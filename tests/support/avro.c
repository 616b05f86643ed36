#include "support/avro.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "encoding/json.h"
#include "format/avro/container.h"

static bergy_io *shared_io;

static void release_io(void)
{
    bergy_io_release(shared_io);
}

bergy_io *test_io(void)
{
    if (shared_io == NULL) {
        assert_ok(bergy_io_new((bergy_properties){ 0 }, &shared_io, &test_error));
        assert_int_equal(atexit(release_io), 0);
    }
    return shared_io;
}

const char *test_new_location(void)
{
    static char locations[20000][24];
    static unsigned count;
    assert_true(count < BG_COUNT(locations));
    (void)snprintf(locations[count], sizeof locations[0], "memory:/files/%u", count);
    return locations[count++];
}

struct bg_str test_file_bytes(const char *location)
{
    struct bg_buf bytes = { 0 };
    assert_ok(bg_io_read_all(test_io(), location, BG_GIB, &bytes, &test_error));
    size_t len = bytes.len;
    return bg_str_of(test_text(&bytes), len);
}

const char *test_file_of(struct bg_str bytes)
{
    const char *location = test_new_location();
    assert_ok(bg_io_write_all(test_io(), location, bytes, &test_error));
    return location;
}

const char *test_unsealed_file(const char *location)
{
    struct bg_str bytes = test_file_bytes(location);
    uint8_t *copy = bg_arena_copy(test_arena(), bytes.data, bytes.len);
    const uint8_t *marker = bytes.data + bytes.len - BG_AVRO_SYNC_BYTES;
    for (size_t at = 0; at + BG_AVRO_SYNC_BYTES <= bytes.len; at++) {
        if (bytes.data[at] == *marker && memcmp(bytes.data + at, marker, BG_AVRO_SYNC_BYTES) == 0) {
            copy[at] ^= 0x55;
        }
    }
    return test_file_of(bg_str_of(copy, bytes.len));
}

const char *test_damaged_file(struct bg_str bytes, uint64_t *random)
{
    static const uint8_t TELLING[] = { 0, 1, 2, 3, 0x7F, 0x80, 0xFE, 0xFF };
    uint8_t *copy = bg_arena_copy(test_arena(), bytes.data, bytes.len);
    for (uint64_t left = 1 + test_random(random) % 3; left > 0; left--) {
        /* Headers are long, so the end of the file gets more than its share. */
        size_t back = test_random(random) % bytes.len;
        back = test_random(random) % 2 ? back : back % 300;
        uint64_t choice = test_random(random);
        copy[bytes.len - 1 - back] = choice % 2 ? (uint8_t)(choice >> 8) : TELLING[choice / 2 % 8];
    }
    bool is_cut = test_random(random) % 16 == 0;
    return test_file_of(bg_str_of(copy, is_cut ? test_random(random) % bytes.len : bytes.len));
}

const char *test_quotes(const char *json)
{
    char *copy = bg_arena_strdup(test_arena(), json);
    for (char *quote = copy; (quote = strchr(quote, '\'')) != NULL;) {
        *quote = '"';
    }
    return copy;
}

static void put(struct bg_buf *out, const struct bg_avro_type *type, const struct bg_json *json,
                bool sized);

static void put_fields(struct bg_buf *out, const struct bg_avro_type *type,
                       const struct bg_json *values, size_t count, bool sized)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const struct bg_avro_field *field = &type->fields[i];
        bool is_null = i >= count || values[i].kind == BG_JSON_NULL;
        assert_true(!is_null || field->is_optional || field->type->kind == BG_AVRO_NULL);
        if (field->is_optional) {
            bg_buf_append_byte(out, is_null ? 2 - field->value_tag : field->value_tag);
        }
        if (!is_null) {
            put(out, field->type, &values[i], sized);
        }
    }
}

static void put_items(struct bg_buf *out, const struct bg_avro_type *type,
                      const struct bg_json *json, bool sized)
{
    if (!sized && json->count > 0) {
        bg_buf_append_zigzag(out, json->count);
    }
    for (size_t i = 0; i < json->count; i++) {
        const struct bg_json *item = &json->items[i];
        struct bg_buf bytes = { 0 };
        put_fields(sized ? &bytes : out, type, type->kind == BG_AVRO_MAP ? item->items : item,
                   type->field_count, sized);
        if (sized) {
            bg_buf_append_zigzag(out, -1);
            bg_avro_put_bytes(out, bg_buf_view(&bytes));
        }
        bg_buf_dispose(&bytes);
    }
    bg_buf_append_zigzag(out, 0);
}

static void put(struct bg_buf *out, const struct bg_avro_type *type, const struct bg_json *json,
                bool sized)
{
    int64_t number = 0;
    double real = 0;

    if (type->kind == BG_AVRO_BOOLEAN) {
        bg_buf_append_byte(out, json->kind == BG_JSON_TRUE);
    } else if (bg_avro_is_integer(type) || type->kind == BG_AVRO_ENUM) {
        assert_true(bg_json_to_int(json, &number));
        bg_buf_append_zigzag(out, number);
    } else if (type->kind == BG_AVRO_FLOAT || type->kind == BG_AVRO_DOUBLE) {
        assert_true(bg_parse_double(bg_json_str(json), &real));
        float narrow = (float)real;
        bool is_float = type->kind == BG_AVRO_FLOAT;
        bg_buf_append(out, is_float ? (void *)&narrow : (void *)&real, is_float ? 4 : 8);
    } else if (type->kind == BG_AVRO_STRING) {
        bg_avro_put_bytes(out, bg_json_str(json));
    } else if (type->kind == BG_AVRO_BYTES || type->kind == BG_AVRO_FIXED) {
        if (type->kind == BG_AVRO_BYTES) {
            bg_buf_append_zigzag(out, json->count / 2);
        }
        for (const char *hex = json->text; *hex != 0; hex += 2) {
            bg_buf_append_byte(out, (uint8_t)(bg_hex_digit(hex[0]) * 16 + bg_hex_digit(hex[1])));
        }
    } else if (type->kind == BG_AVRO_RECORD) {
        put_fields(out, type, json->items, json->count, sized);
    } else if (type->kind == BG_AVRO_UNION) {
        assert_true(bg_json_to_int(&json->items[0], &number));
        bg_buf_append_zigzag(out, number);
        put(out, type->fields[number].type, &json->items[1], sized);
    } else if (type->kind != BG_AVRO_NULL) {
        put_items(out, type, json, sized);
    }
}

const char *test_avro_file(const char *schema, const char *records, struct test_avro_style style)
{
    const bergy_property header = { "avro.schema", test_quotes(schema) };
    const bergy_property codec = { "write.avro.compression-codec",
                                   style.codec != NULL ? style.codec : "uncompressed" };
    const char *location = test_new_location();
    const struct bg_avro_type *type = NULL;
    const struct bg_json *json = NULL;
    struct bg_avro_writer writer = { 0 };

    assert_ok(bg_avro_schema_parse(bg_str_c(header.value), test_arena(), &type, &test_error));
    assert_ok(bg_json_parse(bg_str_c(test_quotes(records)), test_arena(), &json, &test_error));
    assert_ok(bg_avro_writer_open(&writer, test_io(), location, (bergy_properties){ &header, 1 },
                                  (bergy_properties){ &codec, 1 }, &test_error));
    for (size_t i = 0; i < json->count * BG_MAX(style.copies, 1); i++) {
        put(&writer.block, type, &json->items[i % json->count], style.sized_blocks);
        assert_ok(bg_avro_writer_end_record(&writer, &test_error));
    }
    assert_ok(bg_avro_writer_finish(&writer, &test_error));
    bg_avro_writer_dispose(&writer);
    return test_unsealed_file(location);
}
