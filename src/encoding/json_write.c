/* Writing compact JSON. */
#include "encoding/json.h"

#include "base/number.h"

static void put_comma(struct bg_buf *out)
{
    uint8_t last = out->len > 0 ? out->data[out->len - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != '\n') {
        bg_buf_append_byte(out, ',');
    }
}

static void put_escape(struct bg_buf *out, uint8_t byte)
{
    static const char bytes[] = "\"\\\n\r\t";
    const char *known = byte != 0 ? strchr(bytes, byte) : NULL;
    if (known != NULL) {
        bg_buf_append_byte(out, '\\');
        bg_buf_append_byte(out, (uint8_t) "\"\\nrt"[known - bytes]);
    } else {
        bg_buf_printf(out, "\\u%04x", byte);
    }
}

BG_INLINE bool needs_escape(uint8_t byte)
{
    return (byte < ' ') | (byte == '"') | (byte == '\\');
}

void bg_json_append_string(struct bg_buf *out, struct bg_str text)
{
    /* Escapes are rare, and a loop that does not stop at one vectorises. */
    uint8_t any = 0;
    for (size_t i = 0; i < text.len; i++) {
        any |= needs_escape(text.data[i]);
    }
    bg_buf_append_byte(out, '"');
    size_t start = 0;
    for (size_t i = 0; any && i < text.len; i++) {
        if (needs_escape(text.data[i])) {
            bg_buf_append(out, text.data + start, i - start);
            put_escape(out, text.data[i]);
            start = i + 1;
        }
    }
    bg_buf_append_str(out, bg_str_from(text, start));
    bg_buf_append_byte(out, '"');
}

void bg_json_put_key(struct bg_buf *out, struct bg_str key)
{
    put_comma(out);
    bg_json_append_string(out, key);
    bg_buf_append_byte(out, ':');
}

void bg_json_begin_value(struct bg_buf *out, const char *key)
{
    if (key != NULL) {
        bg_json_put_key(out, bg_str_c(key));
    } else {
        put_comma(out);
    }
}

void bg_json_begin_object(struct bg_buf *out, const char *key)
{
    bg_json_begin_value(out, key);
    bg_buf_append_byte(out, '{');
}

void bg_json_end_object(struct bg_buf *out)
{
    bg_buf_append_byte(out, '}');
}

void bg_json_begin_array(struct bg_buf *out, const char *key)
{
    bg_json_begin_value(out, key);
    bg_buf_append_byte(out, '[');
}

void bg_json_end_array(struct bg_buf *out)
{
    bg_buf_append_byte(out, ']');
}

void bg_json_put_null(struct bg_buf *out, const char *key)
{
    bg_json_begin_value(out, key);
    bg_buf_append_text(out, "null");
}

void bg_json_put_bool(struct bg_buf *out, const char *key, bool value)
{
    bg_json_begin_value(out, key);
    bg_buf_append_text(out, value ? "true" : "false");
}

void bg_json_put_int(struct bg_buf *out, const char *key, int64_t value)
{
    bg_json_begin_value(out, key);
    bg_format_int(out, value);
}

void bg_json_put_str(struct bg_buf *out, const char *key, struct bg_str value)
{
    bg_json_begin_value(out, key);
    bg_json_append_string(out, value);
}

void bg_json_put_text(struct bg_buf *out, const char *key, const char *value)
{
    bg_json_put_str(out, key, bg_str_c(value));
}

void bg_json_put_properties(struct bg_buf *out, const char *key, bergy_properties properties)
{
    bg_json_begin_object(out, key);
    for (size_t i = 0; i < properties.count; i++) {
        bg_json_put_text(out, properties.items[i].key, properties.items[i].value);
    }
    bg_json_end_object(out);
}

void bg_json_put(struct bg_buf *out, const char *key, const struct bg_json *value)
{
    switch (value->kind) {
    case BG_JSON_NULL:
        bg_json_put_null(out, key);
        break;
    case BG_JSON_FALSE:
    case BG_JSON_TRUE:
        bg_json_put_bool(out, key, value->kind == BG_JSON_TRUE);
        break;
    case BG_JSON_NUMBER:
        bg_json_begin_value(out, key);
        bg_buf_append_str(out, bg_json_str(value));
        break;
    case BG_JSON_STRING:
        bg_json_put_str(out, key, bg_json_str(value));
        break;
    case BG_JSON_ARRAY:
        bg_json_begin_array(out, key);
        for (size_t i = 0; i < value->count; i++) {
            bg_json_put(out, NULL, &value->items[i]);
        }
        bg_json_end_array(out);
        break;
    case BG_JSON_OBJECT:
        bg_json_begin_object(out, key);
        for (size_t i = 0; i < value->count; i++) {
            bg_json_put_key(out, value->members[i].key);
            bg_json_put(out, NULL, &value->members[i].value);
        }
        bg_json_end_object(out);
        break;
    }
}

void bg_json_put_other_members(struct bg_buf *out, const struct bg_json *object,
                               const char *const *written)
{
    for (size_t i = 0; bg_json_is(object, BG_JSON_OBJECT) && i < object->count; i++) {
        const struct bg_json_member *member = &object->members[i];
        const char *const *key = written;
        while (*key != NULL && !bg_str_is(member->key, *key)) {
            key++;
        }
        if (*key == NULL) {
            bg_json_put_key(out, member->key);
            bg_json_put(out, NULL, &member->value);
        }
    }
}
