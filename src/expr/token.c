/* Cutting a filter's text into tokens, and showing positions in it. */
#include "expr/token.h"

#include "base/utf8.h"
#include "expr/literal.h"

#define CONTEXT_BYTES 40

static bool starts_word(uint8_t c)
{
    return bg_is_alpha(c) || c == '_' || c >= 0x80;
}

static bool continues_word(uint8_t c)
{
    return starts_word(c) || bg_is_digit(c) || c == '$';
}

static size_t word_length(struct bg_str text)
{
    size_t len = 0;
    while (len < text.len && (len > 0 ? continues_word : starts_word)(text.data[len])) {
        len++;
    }
    return len;
}

bool bg_is_plain_name(struct bg_str name)
{
    static const char *const keywords[] = { "and",      "between", "false",  "in",  "inf",
                                            "infinity", "is",      "like",   "nan", "not",
                                            "null",     "or",      "starts", "true" };
    for (size_t i = 0; i < BG_COUNT(keywords); i++) {
        if (bg_str_is_fold(name, keywords[i])) {
            return false;
        }
    }
    return name.len > 0 && word_length(name) == name.len;
}

/* Line breaks become spaces, so that the message stays on one line. */
static void append_context(bergy_error *err, struct bg_str text, size_t start, size_t end)
{
    uint8_t context[CONTEXT_BYTES + 1] = { 0 };
    for (size_t i = start; i < end; i++) {
        context[i - start] = bg_is_space(text.data[i]) ? ' ' : text.data[i];
    }
    bg_error_append(err, "%s", (const char *)context);
}

void bg_error_locate(bergy_error *err, const struct bg_filter_text *source, const uint8_t *at)
{
    struct bg_str text = source->text;
    size_t offset = (size_t)(at - text.data);
    size_t position = 1;
    for (size_t i = 0; i < offset; i++) {
        position += !bg_utf8_is_continuation(text.data[i]);
    }
    size_t start = offset - BG_MIN(offset, CONTEXT_BYTES);
    size_t end = BG_MIN(text.len, offset + CONTEXT_BYTES);
    while (start < offset && bg_utf8_is_continuation(text.data[start])) {
        start++;
    }
    while (end > offset && end < text.len && bg_utf8_is_continuation(text.data[end])) {
        end--;
    }
    bg_error_prefix(err, "cannot read the %s at position %zu", source->what, position);
    bg_error_append(err, ": %s", start > 0 ? "..." : "");
    append_context(err, text, start, offset);
    bg_error_append(err, "<HERE>");
    append_context(err, text, offset, end);
    bg_error_append(err, "%s", end < text.len ? "..." : "");
}

/* Returns the length up to and with the quote that closes the one at `open`; 0 if none does. */
static size_t quoted_length(struct bg_str text, size_t open, bool backslash_escapes)
{
    uint8_t quote = text.data[open];
    for (size_t at = open + 1; at < text.len; at++) {
        if (text.data[at] == quote && (at + 1 == text.len || text.data[at + 1] != quote)) {
            return at + 1;
        }
        at += text.data[at] == quote || (backslash_escapes && text.data[at] == '\\');
    }
    return 0;
}

static size_t symbol_length(struct bg_str text)
{
    static const char *const symbols[] = {
        "<=", ">=", "==", "!=", "<>", "//", "||", "::", "<", ">",
        "=",  "(",  ")",  ",",  ".",  "+",  "-",  "*",  "/", "%"
    };
    for (size_t i = 0; i < BG_COUNT(symbols); i++) {
        if (bg_str_starts_with(text, bg_str_c(symbols[i]))) {
            return strlen(symbols[i]);
        }
    }
    return 0;
}

/* Whether the text starts as 2026-01-31 or 31/01/2026 does, which nobody means as arithmetic. */
static bool starts_with_date(struct bg_str text)
{
    size_t digits[3] = { 0 };
    size_t part = 0;
    for (size_t at = 0; at < text.len; at++) {
        uint8_t c = text.data[at];
        if (bg_is_digit(c)) {
            digits[part]++;
        } else if (part < 2 && (c == '-' || c == '/') && c == text.data[digits[0]]) {
            part++;
        } else {
            break;
        }
    }
    size_t day = BG_MIN(digits[0], digits[2]);
    return BG_MAX(digits[0], digits[2]) == 4 && day >= 1 && day <= 2 && digits[1] >= 1 &&
           digits[1] <= 2;
}

static bool number_runs_on(struct bg_str text, size_t len)
{
    struct bg_str rest = bg_str_from(text, len);
    uint8_t next = rest.len > 0 ? rest.data[0] : ' ';
    return continues_word(next) || next == '.' || starts_with_date(text) ||
           (next == ':' && !bg_str_starts_with(rest, bg_str_c("::")));
}

/* Measures the token that starts `rest`. Returns what is wrong with it, or NULL. */
static const char *measure(struct bg_str rest, bool pyiceberg_quoting, struct bg_token *token)
{
    int first = bg_to_lower(rest.data[0]);
    bool prefixed = (first == 'x' || first == 'e') && rest.len > 1 && rest.data[1] == '\'';
    size_t *len = &token->text.len;
    if (first == '\'' || prefixed) {
        token->kind = first == 'x' ? BG_TOKEN_BYTES : BG_TOKEN_STRING;
        *len = quoted_length(rest, prefixed, first == 'e' || pyiceberg_quoting);
        return *len > 0 ? NULL : "this string has no closing quote";
    }
    if (first == '"' || first == '`') {
        token->kind = BG_TOKEN_QUOTED_NAME;
        *len = quoted_length(rest, 0, false);
        return *len > 0 ? NULL : "this name has no closing quote";
    }
    token->kind = BG_TOKEN_WORD;
    *len = word_length(rest);
    if (*len > 0) {
        return NULL;
    }
    token->kind = BG_TOKEN_NUMBER;
    *len = first == '-' || first == '+' ? 0 : bg_number_length(rest);
    if (*len > 0) {
        return number_runs_on(rest, *len)
                   ? "this is not a number; dates, times and text go in single quotes"
                   : NULL;
    }
    if (bg_str_starts_with(rest, bg_str_c("--"))) {
        return "there are no comments; put a space between two minus signs";
    }
    token->kind = BG_TOKEN_SYMBOL;
    *len = symbol_length(rest);
    return *len > 0 ? NULL : "this character has no meaning here";
}

bergy_status bg_tokenize(const struct bg_filter_text *source, struct bg_buf *tokens,
                         bergy_error *err)
{
    struct bg_str rest = source->text;
    struct bg_token token;
    do {
        while (rest.len > 0 && bg_is_space(rest.data[0])) {
            rest = bg_str_from(rest, 1);
        }
        token = (struct bg_token){ BG_TOKEN_END, bg_str_of(rest.data, 0) };
        const char *fault = rest.len > 0 ? measure(rest, source->pyiceberg_quoting, &token) : NULL;
        if (fault != NULL) {
            return bg_fail_at(err, source, rest.data, fault);
        }
        bg_buf_append(tokens, &token, sizeof token);
        rest = bg_str_from(rest, token.text.len);
    } while (token.kind != BG_TOKEN_END);
    return bg_buf_status(tokens, err);
}

/* Reads the escape whose backslash is at `*at`, and moves to its last character. -1 if unknown. */
static int unescape(struct bg_str body, size_t *at)
{
    uint8_t letter = body.data[++*at];
    switch (letter) {
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case 'x':
        *at += 2;
        return bg_hex_byte(body, *at - 1);
    default:
        return letter == '\\' || letter == '\'' ? letter : -1;
    }
}

bergy_status bg_token_decode(const struct bg_filter_text *source, const struct bg_token *token,
                             struct bg_buf *out, bergy_error *err)
{
    struct bg_str text = token->text;
    if (token->kind == BG_TOKEN_WORD || token->kind == BG_TOKEN_NUMBER) {
        bg_buf_append_str(out, text);
        return bg_buf_status(out, err);
    }
    bool prefixed = bg_is_alpha(text.data[0]);
    uint8_t quote = text.data[prefixed];
    struct bg_str body = bg_str_of(text.data + prefixed + 1, text.len - prefixed - 2);
    for (size_t at = 0; at < body.len; at++) {
        const uint8_t *start = body.data + at;
        int byte = *start;
        if (token->kind == BG_TOKEN_BYTES) {
            byte = bg_hex_byte(body, at++);
        } else if (byte == '\\' && prefixed) {
            byte = unescape(body, &at);
        } else if (byte == quote && at + 1 < body.len && start[1] == quote) {
            at++;
        }
        if (byte < 0) {
            return bg_fail_at(err, source, start,
                              token->kind == BG_TOKEN_BYTES
                                  ? "expected two hexadecimal digits"
                                  : "expected one of \\\\, \\', \\n, \\r, \\t and \\xHH");
        }
        bg_buf_append_byte(out, (uint8_t)byte);
    }
    return bg_buf_status(out, err);
}
