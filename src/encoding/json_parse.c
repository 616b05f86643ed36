/*
 * Parsing JSON (RFC 8259). The text is copied to the arena once, and strings are unescaped in that
 * copy. A container's items wait on one shared stack until their number is known.
 */
#include "encoding/json.h"

#include "base/utf8.h"

struct parser {
    uint8_t *start;
    uint8_t *at; /* The copy ends in a NUL, which no token accepts, so no loop checks `end`. */
    uint8_t *end;
    struct bg_arena *arena;
    struct bg_buf stack;
    const char *problem;
    bergy_status status;
};

static bool reject(struct parser *p, const char *problem)
{
    p->problem = p->at >= p->end ? "the text ends too soon" : problem;
    p->status = BERGY_CORRUPT;
    return false;
}

BG_INLINE uint8_t peek(struct parser *p)
{
    while (*p->at == ' ' || *p->at == '\n' || *p->at == '\r' || *p->at == '\t') {
        p->at++;
    }
    return *p->at;
}

BG_INLINE bool accept(struct parser *p, uint8_t expected)
{
    bool found = peek(p) == expected;
    p->at += found;
    return found;
}

static bool take_hex4(struct parser *p, uint32_t *out)
{
    *out = 0;
    for (int i = 0; i < 4; i++, p->at++) {
        int digit = bg_hex_digit(*p->at);
        if (digit < 0) {
            return reject(p, "\\u needs four hexadecimal digits");
        }
        *out = *out * 16 + (uint32_t)digit;
    }
    return true;
}

static bool take_code_point(struct parser *p, uint32_t *out)
{
    uint32_t low = 0;
    if (!take_hex4(p, out)) {
        return false;
    }
    if (*out < 0xD800 || *out > 0xDFFF) {
        return true;
    }
    if (*out < 0xDC00 && p->at[0] == '\\' && p->at[1] == 'u') {
        p->at += 2;
        if (!take_hex4(p, &low)) {
            return false;
        }
    }
    *out = 0x10000 + ((*out - 0xD800) << 10) + (low - 0xDC00);
    return (low >= 0xDC00 && low <= 0xDFFF) || reject(p, "half of a surrogate pair");
}

/* Reads the escape after a backslash and writes its bytes at `*to`, which never passes `at`. */
static bool take_escape(struct parser *p, uint8_t **to)
{
    static const char names[] = "\"\\/bfnrt";
    static const char bytes[] = "\"\\/\b\f\n\r\t";
    const char *name = *p->at != 0 ? strchr(names, *p->at) : NULL;
    uint32_t code_point = name != NULL ? (uint8_t)bytes[name - names] : 0;
    if (name == NULL && *p->at != 'u') {
        return reject(p, "an unknown escape");
    }
    p->at++;
    if (name == NULL && !take_code_point(p, &code_point)) {
        return false;
    }
    *to += bg_utf8_encode(code_point, *to);
    return true;
}

/* Moves, eight bytes at a time, toward the next quote, backslash or control character. */
BG_INLINE void skip_plain_text(struct parser *p)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; p->end - p->at >= 8; p->at += 8) {
        uint64_t word = bg_load_u64(p->at);
        uint64_t below =
            ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        uint64_t special = below & ~word & ones * 0x80;
        if (special != 0) {
            p->at += __builtin_ctzll(special) / 8;
            return;
        }
    }
}

static bool take_string(struct parser *p, struct bg_str *out)
{
    uint8_t *start = p->at;
    skip_plain_text(p);
    uint8_t *to = p->at;
    while (*p->at != '"') {
        if (*p->at < ' ') {
            return reject(p, "a control character in a string");
        }
        if (*p->at++ != '\\') {
            *to++ = p->at[-1];
        } else if (!take_escape(p, &to)) {
            return false;
        }
    }
    p->at++;
    *to = '\0';
    *out = bg_str_of(start, (size_t)(to - start));
    return true;
}

static bool take_digits(struct parser *p)
{
    const uint8_t *start = p->at;
    while (bg_is_digit(*p->at)) {
        p->at++;
    }
    return p->at > start;
}

static bool take_number(struct parser *p, struct bg_json *out)
{
    const uint8_t *start = p->at;
    p->at += *p->at == '-';
    bool valid = (p->at[0] != '0' || !bg_is_digit(p->at[1])) && take_digits(p);
    if (valid && *p->at == '.') {
        p->at++;
        valid = take_digits(p);
    }
    if (valid && (*p->at == 'e' || *p->at == 'E')) {
        p->at += 1 + (p->at[1] == '+' || p->at[1] == '-');
        valid = take_digits(p);
    }
    *out = (struct bg_json){ BG_JSON_NUMBER, (uint32_t)(p->at - start), { (const char *)start } };
    return valid || reject(p, bg_is_digit(*start) ? "a malformed number" : "expected a value");
}

static bool take_word(struct parser *p, const char *word, enum bg_json_kind kind,
                      struct bg_json *out)
{
    if (strncmp((const char *)p->at, word, strlen(word)) != 0) {
        return reject(p, "expected a value");
    }
    p->at += strlen(word);
    *out = (struct bg_json){ .kind = kind };
    return true;
}

static bool take_value(struct parser *p, int depth, struct bg_json *out);

static bool push_member(struct parser *p, int depth)
{
    struct bg_json_member member;
    if (!accept(p, '"')) {
        return reject(p, "expected a key in double quotes");
    }
    if (!take_string(p, &member.key) || !(accept(p, ':') || reject(p, "expected ':'")) ||
        !take_value(p, depth, &member.value)) {
        return false;
    }
    bg_buf_append(&p->stack, &member, sizeof member);
    return true;
}

static bool push_item(struct parser *p, int depth)
{
    struct bg_json item;
    if (!take_value(p, depth, &item)) {
        return false;
    }
    bg_buf_append(&p->stack, &item, sizeof item);
    return true;
}

static bool take_container(struct parser *p, int depth, struct bg_json *out)
{
    bool is_object = *p->at++ == '{';
    uint8_t closer = is_object ? '}' : ']';
    size_t base = p->stack.len;
    *out = (struct bg_json){ .kind = is_object ? BG_JSON_OBJECT : BG_JSON_ARRAY };
    if (depth >= BG_JSON_MAX_DEPTH) {
        p->status = BERGY_LIMIT;
        return false;
    }
    if (accept(p, closer)) {
        return true;
    }
    do {
        if (!(is_object ? push_member(p, depth + 1) : push_item(p, depth + 1))) {
            return false;
        }
        out->count++;
    } while (accept(p, ','));
    if (!accept(p, closer)) {
        return reject(p, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    if (p->stack.failure == BERGY_OK) {
        out->items = bg_arena_copy(p->arena, p->stack.data + base, p->stack.len - base);
    }
    p->stack.len = base;
    p->status = out->items != NULL ? BERGY_OK : BERGY_NO_MEMORY;
    return out->items != NULL;
}

static bool take_value(struct parser *p, int depth, struct bg_json *out)
{
    struct bg_str text = { 0 };
    switch (peek(p)) {
    case '{':
    case '[':
        return take_container(p, depth, out);
    case '"':
        p->at++;
        if (!take_string(p, &text)) {
            return false;
        }
        *out = (struct bg_json){ BG_JSON_STRING, (uint32_t)text.len, { (const char *)text.data } };
        return true;
    case 't':
        return take_word(p, "true", BG_JSON_TRUE, out);
    case 'f':
        return take_word(p, "false", BG_JSON_FALSE, out);
    case 'n':
        return take_word(p, "null", BG_JSON_NULL, out);
    default:
        return take_number(p, out);
    }
}

static bergy_status report(const struct parser *p, bergy_error *err)
{
    if (p->status == BERGY_NO_MEMORY) {
        return bg_no_memory(err);
    }
    if (p->status == BERGY_LIMIT) {
        return bg_fail(err, BERGY_LIMIT, "JSON is nested more than %d deep", BG_JSON_MAX_DEPTH);
    }
    return bg_fail(err, BERGY_CORRUPT, "malformed JSON at byte %td: %s", p->at - p->start + 1,
                   p->problem);
}

bergy_status bg_json_parse(struct bg_str text, struct bg_arena *arena, const struct bg_json **out,
                           bergy_error *err)
{
    *out = NULL;
    if (text.len > INT32_MAX) {
        return bg_fail(err, BERGY_LIMIT, "a JSON text is longer than 2 GiB");
    }
    struct parser p = { .start = bg_arena_copy(arena, text.data, text.len), .arena = arena };
    struct bg_json *root = BG_ARENA_NEW(arena, struct bg_json);
    if (p.start == NULL || root == NULL) {
        return bg_no_memory(err);
    }
    p.end = p.start + text.len;
    p.at = p.start + bg_utf8_valid_prefix(text);
    if (p.at < p.end) {
        reject(&p, "it is not UTF-8");
    } else {
        p.at = p.start;
        if (take_value(&p, 0, root) && (peek(&p) != 0 || p.at < p.end)) {
            reject(&p, "more text follows the value");
        }
    }
    bg_buf_dispose(&p.stack);
    if (p.status != BERGY_OK) {
        return report(&p, err);
    }
    *out = root;
    return BERGY_OK;
}
