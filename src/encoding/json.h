/* JSON (RFC 8259): parsed into an arena, and written to a buffer. */
#ifndef BG_JSON_H
#define BG_JSON_H

#include "base/arena.h"

#define BG_JSON_MAX_DEPTH 400

enum bg_json_kind {
    BG_JSON_NULL,
    BG_JSON_FALSE,
    BG_JSON_TRUE,
    BG_JSON_NUMBER,
    BG_JSON_STRING,
    BG_JSON_ARRAY,
    BG_JSON_OBJECT
};

/* An immutable value. A number keeps its text, so that no digit is lost on the way through. */
struct bg_json {
    enum bg_json_kind kind;
    uint32_t count; /* Bytes of text, items or members. */
    union {
        const char *text; /* A string's ends in a NUL; a number's does not. */
        const struct bg_json *items;
        const struct bg_json_member *members;
    };
};

struct bg_json_member {
    struct bg_str key; /* Followed by a NUL. */
    struct bg_json value;
};

/* The result lives in `arena` and does not refer to `text`. Malformed text is BERGY_CORRUPT. */
BG_NODISCARD bergy_status bg_json_parse(struct bg_str text, struct bg_arena *arena,
                                        const struct bg_json **out, bergy_error *err);

/* Returns the member, or NULL if it is absent or null, or if `object` is NULL or not an object. */
const struct bg_json *bg_json_get(const struct bg_json *object, const char *key);

/* The text of a string or number. */
BG_INLINE struct bg_str bg_json_str(const struct bg_json *value)
{
    return bg_str_of(value->text, value->count);
}

BG_INLINE bool bg_json_is(const struct bg_json *value, enum bg_json_kind kind)
{
    return value != NULL && value->kind == kind;
}

/* The text of a member that is a string, or NULL. */
BG_INLINE const char *bg_json_find_text(const struct bg_json *object, const char *key)
{
    const struct bg_json *value = bg_json_get(object, key);
    return bg_json_is(value, BG_JSON_STRING) ? value->text : NULL;
}

/* False unless `value` is a whole number that fits. Accepts NULL. */
bool bg_json_to_int(const struct bg_json *value, int64_t *out);

/* Whether two values say the same, with members in any order. NULL equals only NULL. */
bool bg_json_equal(const struct bg_json *a, const struct bg_json *b);

/* Copies a value and all below it into `arena`. Returns NULL when memory is short. */
const struct bg_json *bg_json_copy(const struct bg_json *value, struct bg_arena *arena);

/*
 * Typed members. A wrong type is BERGY_CORRUPT with a message that names the key, and so is the
 * absence of a required one. An absent optional member leaves `*out`, the default, alone.
 */
enum bg_presence {
    BG_OPTIONAL,
    BG_REQUIRED
};

BG_NODISCARD bergy_status bg_json_get_kind(const struct bg_json *object, const char *key,
                                           enum bg_presence presence, enum bg_json_kind kind,
                                           const struct bg_json **out, bergy_error *err);
BG_NODISCARD bergy_status bg_json_get_text(const struct bg_json *object, const char *key,
                                           enum bg_presence presence, const char **out,
                                           bergy_error *err);
BG_NODISCARD bergy_status bg_json_get_i64(const struct bg_json *object, const char *key,
                                          enum bg_presence presence, int64_t *out,
                                          bergy_error *err);
BG_NODISCARD bergy_status bg_json_get_i32(const struct bg_json *object, const char *key,
                                          enum bg_presence presence, int32_t *out,
                                          bergy_error *err);
BG_NODISCARD bergy_status bg_json_get_bool(const struct bg_json *object, const char *key,
                                           enum bg_presence presence, bool *out, bergy_error *err);

/* An optional object of strings, borrowed from `object`. Numbers and booleans count as text. */
BG_NODISCARD bergy_status bg_json_get_properties(const struct bg_json *object, const char *key,
                                                 struct bg_arena *arena, bergy_properties *out,
                                                 bergy_error *err);

/*
 * Writing. Each call adds the comma that it needs, judging by the buffer's last byte, so the
 * buffer must be empty or end in JSON or a newline. `key` is NULL outside an object, or after
 * bg_json_put_key.
 */
void bg_json_put_key(struct bg_buf *out, struct bg_str key);
void bg_json_begin_object(struct bg_buf *out, const char *key);
void bg_json_end_object(struct bg_buf *out);
void bg_json_begin_array(struct bg_buf *out, const char *key);
void bg_json_end_array(struct bg_buf *out);
void bg_json_put_null(struct bg_buf *out, const char *key);
void bg_json_put_bool(struct bg_buf *out, const char *key, bool value);
void bg_json_put_int(struct bg_buf *out, const char *key, int64_t value);
void bg_json_put_str(struct bg_buf *out, const char *key, struct bg_str value);
void bg_json_put_text(struct bg_buf *out, const char *key, const char *value);
void bg_json_put_properties(struct bg_buf *out, const char *key, bergy_properties properties);
void bg_json_put(struct bg_buf *out, const char *key, const struct bg_json *value);

/* Writes the members of `object`, which may be NULL, but for those in the NULL-ended `written`. */
void bg_json_put_other_members(struct bg_buf *out, const struct bg_json *object,
                               const char *const *written);

/* Writes the comma and the key, for a caller that then appends a value's text itself. */
void bg_json_begin_value(struct bg_buf *out, const char *key);

/* Appends a quoted string, and no comma. */
void bg_json_append_string(struct bg_buf *out, struct bg_str text);

#endif
